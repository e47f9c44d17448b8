//! What a `convert` or a general `reconcile` gives, read off the atoms that hold its inputs and outputs.

use itertools::Itertools;

use super::correspondence::Signature;
use super::scope::{Draft, Scope};
use crate::base::{Diagnostic, Var};
use crate::model::{Atom, CorrespondenceKind as Kind, DomainId, Pred};
use crate::syntax::{self, Program};

/// A kind, with the variables that have values before the body is read.
pub type Classified = Option<(Kind, Vec<Var>)>;

impl<'s> Scope<'_, '_, 's> {
    pub(super) fn conversion(
        &mut self,
        signature: &Signature,
        declared: &syntax::Correspondence,
        drafts: &mut Vec<Draft<'s>>,
    ) -> Classified {
        let Signature { inputs, outputs, .. } = signature;
        let is_computed =
            |var: &Var| declared.program.is_some() || drafts.iter().any(|draft| self.may_give(draft, *var));
        if outputs.iter().any(|var| is_computed(var) && self.is_held(*var)) {
            return Some((Kind::Derive(self.take_outputs(outputs, drafts, true)?), Vec::new()));
        }
        let result = self.representation(outputs[0]);
        let input = inputs.iter().copied().find(|&var| self.representation(var) != result).unwrap_or(inputs[0]);
        if !inputs.iter().all(|&var| var == input || self.is_held(var)) {
            return Some((Kind::Function, inputs.clone()));
        }
        outputs.iter().try_for_each(|&output| self.require_two_representations(input, output))?;
        let anchor = self.take_anchor(input, outputs, declared, drafts);
        let given = anchor.iter().flat_map(|atom| atom.args.iter().copied()).chain([input]).collect();
        Some((Kind::Convert { input, anchor }, given))
    }

    pub(super) fn reconciliation(&mut self, signature: &Signature, drafts: &mut Vec<Draft<'s>>) -> Classified {
        if self.uses.is_empty() {
            return Some((Kind::Function, signature.inputs.clone()));
        }
        let atoms = self.take_outputs(&signature.outputs, drafts, false)?;
        for atom in &atoms {
            let span = self.slots[atom.args[atom.args.len() - 1].index()].span;
            let Pred::Attribute(attribute) = atom.pred else {
                let error = Diagnostic::error("only an attribute, or a role that a key determines, is reconciled");
                return self.resolver.refuse(error.at(span, "").help("add `key (...)` to the relationship"));
            };
            self.resolver.require_single(attribute, span)?;
        }
        Some((Kind::Reconcile(atoms), Vec::new()))
    }

    pub fn is_held(&self, var: Var) -> bool {
        self.uses.iter().any(|used| !used.negated && used.args.contains(&var))
    }

    fn representation(&self, var: Var) -> Option<DomainId> {
        self.slots[var.index()].domain().map(|domain| self.resolver.model.schema.representation(domain))
    }

    fn require_two_representations(&mut self, input: Var, output: Var) -> Option<()> {
        let (from, to) = (&self.slots[input.index()], &self.slots[output.index()]);
        let shared = self.representation(input)?;
        if from.domain() == to.domain() || self.representation(output) != Some(shared) {
            return Some(());
        }
        let name = |domain: DomainId| &self.resolver.model.schema.domains[domain].name;
        let (source, result, shared) = (name(from.domain()?), name(to.domain()?), name(shared));
        let error = format!("`{source}` and `{result}` are both in the representation `{shared}`, so nothing converts");
        let help = format!(
            "a subset passes for its parent unconverted; if these are different units, declare `domain {shared};` with \
             no type, and give each child its own"
        );
        self.resolver.refuse(Diagnostic::error(error).at(to.span, "").at(from.span, "").help(help))
    }

    /// Takes the atoms that hold the outputs out of the body; with `whole_tuples`, their tuples' other roles too.
    fn take_outputs(&mut self, outputs: &[Var], drafts: &mut Vec<Draft<'s>>, whole_tuples: bool) -> Option<Vec<Atom>> {
        let holders = self.uses.iter().filter(|used| used.args.iter().any(|arg| outputs.contains(arg))).collect_vec();
        let subjects = holders.iter().map(|used| used.args[0]);
        let tuples = subjects.filter(|var| whole_tuples && self.slots[var.index()].is_tuple);
        let moving = outputs.iter().copied().chain(tuples).collect_vec();
        let moves = |index: usize| self.uses[index].args.iter().any(|arg| moving.contains(arg));
        let taken = drafts.extract_if(.., |draft| matches!(draft, Draft::Atom(index) if moves(*index)));
        let taken = taken.filter_map(|draft| draft.atom()).collect_vec();
        let stray = (0..self.uses.len()).find(|index| moves(*index) && !taken.contains(index));
        if let Some(index) = stray {
            let error = Diagnostic::error("an atom that holds an output must stand by itself in the body");
            let label = "not under `or`, `not` or `optional`, and with no `from`";
            return self.resolver.refuse(error.at(self.uses[index].name.span, label));
        }
        if let Some(output) = outputs.iter().find(|&&output| !self.is_held(output)) {
            let slot = &self.slots[output.index()];
            let error = Diagnostic::error(format!("no atom says what `{}` is", slot.name)).at(slot.span, "");
            return self.resolver.refuse(error.help("let each output fill an attribute or a role in the body"));
        }
        taken.into_iter().map(|index| self.uses[index].atom()).collect()
    }

    fn take_anchor(
        &self,
        input: Var,
        outputs: &[Var],
        declared: &syntax::Correspondence,
        drafts: &mut Vec<Draft<'s>>,
    ) -> Option<Atom> {
        let slot = &self.slots[input.index()];
        let is_read = match &declared.program {
            Some((Program::Expressions(exprs), _)) => {
                exprs.iter().flat_map(syntax::Expr::names).any(|(name, _)| *name == slot.name)
            }
            Some(_) => true,
            // Equations and calls do a program's work, unless atoms give the outputs.
            None => slot.is_read && !outputs.iter().any(|&output| self.is_held(output)),
        };
        let schema = &self.resolver.model.schema;
        let anchors = |atom: &Atom| {
            let ranges = atom.args.iter().positions(|arg| *arg == input).filter_map(|at| schema.range(atom.pred, at));
            let mut held_in = ranges.filter_map(|range| range.domain()).map(|domain| schema.representation(domain));
            held_in.any(|representation| is_read || Some(representation) != self.representation(input))
        };
        let (position, anchor) = drafts.iter().enumerate().find_map(|(position, draft)| match draft {
            Draft::Atom(index) => Some((position, self.uses[*index].atom().filter(anchors)?)),
            _ => None,
        })?;
        drafts.remove(position);
        Some(anchor)
    }
}
