//! Every variable that is read must have a value, in every alternative.

use itertools::Itertools;

use super::{Bindings, Draft, Holds, Place, Scope};
use crate::base::{Diagnostic, Span, Var, ticked};

impl<'s> Scope<'_, '_, 's> {
    /// The variables that a draft needs values for, not counting the drafts inside it.
    pub(super) fn reads(&self, draft: &Draft<'s>) -> Vec<(Var, Span)> {
        match draft {
            Draft::Condition(expr) | Draft::Negation(expr) | Draft::Split(_, expr, _) => self.inputs(expr).collect(),
            Draft::Call(call) => call.inputs.clone(),
            Draft::Not(atoms, _) => {
                let args = atoms.iter().flat_map(|&index| self.arguments_of(index));
                args.filter(|(var, _)| self.slots[var.index()].name != "_").collect()
            }
            _ => Vec::new(),
        }
    }

    fn arguments_of(&self, index: usize) -> impl Iterator<Item = (Var, Span)> {
        self.uses[index].args.iter().copied().zip(self.uses[index].spans.iter().copied())
    }

    /// Checks the drafts that are left once everything that can be computed has been.
    pub(super) fn require_inputs_bound(&mut self, drafts: &[Draft<'s>], bindings: &Bindings) {
        let stuck = drafts.iter().filter_map(|draft| self.stuck(draft, bindings)).collect_vec();
        let is_result = |var: Var| stuck.iter().any(|(result, _)| *result == var);
        for draft in drafts {
            for (var, span) in
                self.reads(draft).into_iter().filter(|(var, _)| !is_result(*var) && !bindings.is_bound(*var))
            {
                let error = self.unbound(var, span);
                let under_not = "bind it outside the `not`, or write `_` for \"no value at all\"";
                self.fail(var, if matches!(draft, Draft::Not(..)) { error.help(under_not) } else { error });
            }
        }
        if let Some(error) = self.why_stuck(&stuck, bindings).filter(|_| !self.has_failed()) {
            self.resolver.report(error);
        }
        stuck.iter().for_each(|(var, _)| self.slots[var.index()].holds = Holds::Failed);
    }

    /// The variable that a draft would give a value, with what it waits for.
    fn stuck(&self, draft: &Draft<'s>, bindings: &Bindings) -> Option<(Var, Vec<(Var, Span)>)> {
        let (result, inputs) = match draft {
            Draft::Split(part, ..) => (*part, self.reads(draft)),
            Draft::Call(call) => (*call.outputs.first()?, call.inputs.clone()),
            _ => draft.equations().find_map(|(name, expr)| {
                let result = self.named(name).filter(|var| !bindings.is_bound(*var))?;
                Some((result, self.inputs(expr).collect_vec()))
            })?,
        };
        Some((result, inputs.into_iter().filter(|(var, _)| !bindings.is_known(*var)).collect()))
    }

    fn why_stuck(&self, stuck: &[(Var, Vec<(Var, Span)>)], bindings: &Bindings) -> Option<Diagnostic> {
        let name = |var: &Var| &self.slots[var.index()].name;
        let inputs = stuck.iter().flat_map(|(_, inputs)| inputs);
        if let Some((var, span)) = inputs.clone().find(|(var, _)| bindings.is_bound(*var)) {
            let error =
                Diagnostic::error(format!("nothing can be computed from `{}`, since no column holds it", name(var)));
            return Some(error.at(*span, "").help("compute from columns and constants"));
        }
        let (_, span) = inputs.clone().next()?;
        let cycle = inputs.map(|(var, _)| var).sorted().dedup().map(name).collect_vec();
        let what = if cycle.len() == 1 { "is computed from itself" } else { "are computed from each other" };
        let error = Diagnostic::error(format!("{} {what}", ticked(cycle, "and"))).at(*span, "");
        Some(error.help("give the result a name of its own, and bind the input with an atom"))
    }

    pub fn require_bound(&mut self, var: Var, span: Span, bindings: &Bindings) {
        if !bindings.is_bound(var) {
            self.fail(var, self.unbound(var, span));
        }
    }

    fn unbound(&self, var: Var, span: Span) -> Diagnostic {
        let slot = &self.slots[var.index()];
        let name = &slot.name;
        let what = if var.index() < self.column_count { format!("column `{name}`") } else { format!("`{name}`") };
        if self.regions.len() > 1 && (slot.is_computed || self.is_held(var)) {
            let error = Diagnostic::error(format!("{what} has no value in some alternatives")).at(span, "");
            let or_null =
                if self.place == Place::Target { format!(", or write `{name} = null` there") } else { String::new() };
            return error.help(format!("bind it in each of them{or_null}"));
        }
        let help = match self.column_named(name).filter(|column| *column != var) {
            Some(_) => format!("`{name}` is an aggregate; filter or compute with it in a target that reads this one"),
            None if self.resolver.texts.slice(span).starts_with('"') => {
                "text goes in single quotes; double quotes make a name".to_owned()
            }
            None => {
                self.similar(name).unwrap_or_else(|| format!("let it fill an atom, or compute it with `{name} = ...`"))
            }
        };
        Diagnostic::error(format!("nothing gives {what} a value")).at(span, "").help(help)
    }

    /// A variable on both sides of an assertion must have a value however its left side holds.
    pub fn require_shared(&mut self, right: &[Draft<'s>], on_the_left: usize, bindings: &Bindings) {
        let atoms = right.iter().flat_map(Draft::walk).filter_map(Draft::atom);
        let shared = atoms.flat_map(|index| self.arguments_of(index)).filter(|(var, _)| var.index() < on_the_left);
        for (var, span) in shared.collect_vec() {
            self.require_bound(var, span, bindings);
        }
    }

    /// `city = Bern` would compute a variable that nothing reads, and so pass every row.
    pub(super) fn refuse_empty_comparisons(&mut self) {
        for var in std::mem::take(&mut self.compared) {
            let slot = &self.slots[var.index()];
            if !slot.is_repeated {
                let error = Diagnostic::error(format!("`{}` occurs nowhere else, so this tests nothing", slot.name));
                let help = self.similar(&slot.name).unwrap_or_else(|| format!("for text, write `'{}'`", slot.name));
                self.fail(var, error.at(slot.span, "this is a variable").help(help));
            }
        }
    }

    /// A column holds values, in one representation.
    pub fn require_column(&mut self, var: Var) {
        let slot = &self.slots[var.index()];
        if slot.holds != Holds::Object {
            self.type_of(var, slot.span);
            return;
        }
        let error = Diagnostic::error(format!("column `{}` would hold an object, and a table holds values", slot.name));
        let help = "give the object its own variable, and let the column hold an attribute that identifies it, as in \
                    `customer: c` with `Customer(c) { no: customer }`";
        self.fail(var, error.at(slot.span, "").help(help));
    }
}
