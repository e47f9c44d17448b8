//! What conversions, matches and general reconciliations share: tuples, a body and a program.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::names::{Declared, id};
use super::scope::{Bindings, Holds, Place, Scope};
use super::{Resolver, all};
use crate::base::{Diagnostic, Expr, Op, Span, Type, Var, counted};
use crate::model::{Atom, Correspondence, CorrespondenceId, CorrespondenceKind as Kind, Pred, Program};
use crate::syntax::{self, AdornmentKind, Ident, LiteralKind, Verb};

/// [`Op::External`] numbers its results in a byte.
const MAX_EXTERNAL_RESULTS: usize = 256;

/// The variables of the tuples, and of what they are for.
pub struct Signature {
    pub tuples: Vec<Vec<Var>>,
    pub inputs: Vec<Var>,
    pub outputs: Vec<Var>,
}

impl Resolver<'_> {
    pub(super) fn correspondences(&mut self, declared: &[Declared<'_, syntax::Correspondence>]) {
        let calls = declared.iter().enumerate().flat_map(|(index, caller)| {
            let callees = syntax::literals(&caller.body).filter_map(|literal| match literal {
                LiteralKind::Call(name, _) => id(&self.names.correspondences, &name.text),
                _ => None,
            });
            callees.map(move |callee| (index, callee.index()))
        });
        let calls = calls.collect_vec();
        let called: HashSet<_> = calls.iter().map(|(_, callee)| *callee).collect();
        let names = declared.iter().map(|correspondence| &correspondence.name).collect_vec();
        self.correspondences = vec![None; declared.len()];
        for index in self.order(&names, calls, "correspondences") {
            self.correspondences[index] = self.correspondence(&declared[index]);
        }
        self.register_reconcilers();
        self.diagnostics.extend(idle(&self.correspondences, &called));
    }

    fn register_reconcilers(&mut self) {
        for (index, correspondence) in self.correspondences.iter().enumerate() {
            let Some(Correspondence { kind: Kind::Reconcile(atoms), .. }) = correspondence else { continue };
            for pred in atoms.iter().map(|atom| atom.pred).unique() {
                if let Pred::Attribute(attribute) = pred {
                    self.model.schema.attributes[attribute].reconcilers.push(CorrespondenceId::new(index));
                }
            }
        }
    }

    fn correspondence(&mut self, declared: &Declared<'_, syntax::Correspondence>) -> Option<Correspondence> {
        let mut scope = Scope::new(self, Place::Correspondence(declared.verb));
        let signature = scope.signature(declared);
        let mut drafts = scope.draft(&declared.body);
        scope.declare_domains(&declared.adornments);
        scope.infer_domains();
        scope.require_tuple_domains(&signature, declared);
        if scope.has_failed() {
            return None;
        }
        let (kind, given) = match declared.verb {
            Verb::Convert => scope.conversion(&signature, declared, &mut drafts)?,
            Verb::Match => scope.matching(&signature, declared)?,
            Verb::Reconcile => scope.reconciliation(&signature, &mut drafts)?,
        };
        for adornment in &declared.adornments {
            match (&adornment.kind, &kind) {
                (AdornmentKind::Domain(..), _)
                | (AdornmentKind::OneToOne | AdornmentKind::Best(_), Kind::MatchObjects { .. }) => {}
                _ => scope.misplaced(adornment),
            }
        }
        let mut bindings = scope.bindings(given);
        let drafts = scope.schedule(drafts, &mut bindings);
        scope.infer_computed(&drafts);
        scope.require_inputs(&signature, &kind, &bindings);
        let (body, program) = (scope.build(&drafts), scope.program(declared, &signature, &bindings)?);
        let (name, span, note) = (declared.name.text.clone(), declared.name.span, declared.note.clone());
        let (variables, tuples) = (scope.finish()?, signature.tuples);
        Some(Correspondence { name, span, note, kind, partial: declared.partial, variables, tuples, body, program })
    }
}

/// The correspondences that nothing calls and that can do nothing by themselves.
fn idle(correspondences: &[Option<Correspondence>], called: &HashSet<usize>) -> Vec<Diagnostic> {
    let (mut matches, mut diagnostics) = (HashMap::new(), Vec::new());
    for (index, found) in correspondences.iter().enumerate().filter_map(|(index, found)| Some((index, found.as_ref()?)))
    {
        let unused =
            |help| Diagnostic::warning(format!("`{}` is never used", found.name)).at(found.span, "").help(help);
        let first = found.matched_domain().map(|domain| *matches.entry(domain).or_insert(found.span));
        diagnostics.extend(match (&found.kind, first) {
            _ if called.contains(&index) => None,
            (Kind::Function, _) => Some(unused("say which attributes its variables fill, after `:-`")),
            (Kind::MatchValues, None) if found.matched_pair().is_none() => {
                Some(unused("match one value with another, or say which attributes its variables fill, after `:-`"))
            }
            (_, Some(first)) if first != found.span => {
                let error = Diagnostic::error("two matches say when values of one domain are the same");
                Some(error.at(found.span, "").at(first, "").help("make them one, with `or`"))
            }
            _ => None,
        });
    }
    diagnostics
}

impl Scope<'_, '_, '_> {
    fn signature(&mut self, declared: &syntax::Correspondence) -> Signature {
        let names = |tuple| <[syntax::Column]>::iter(tuple).map(|column| &column.name);
        match declared.verb {
            Verb::Match => declared.tuples.iter().for_each(|tuple| self.resolver.distinct("listed", names(tuple))),
            _ => self.resolver.distinct("listed", declared.tuples.iter().flat_map(|tuple| names(tuple))),
        }
        let tuples = declared.tuples.iter().map(|tuple| self.tuple(tuple)).collect_vec();
        let (inputs, outputs) = tuples.split_at(tuples.len() - usize::from(declared.verb != Verb::Match));
        Signature { inputs: inputs.concat(), outputs: outputs.concat(), tuples }
    }

    fn require_tuple_domains(&mut self, signature: &Signature, declared: &syntax::Correspondence) {
        for &var in signature.inputs.iter().chain(&signature.outputs) {
            let slot = &self.slots[var.index()];
            match slot.holds {
                Holds::Unknown => {
                    let error = Diagnostic::error(format!("`{}` has no domain", slot.name)).at(slot.span, "");
                    let help = format!("write `{} :: Domain`, or let it fill an attribute in the body", slot.name);
                    self.fail(var, error.help(help));
                }
                Holds::Object if declared.verb == Verb::Match => {}
                _ => _ = self.value_of(var, slot.span),
            }
        }
    }

    /// The body must supply the inputs, and whatever else the atoms that it gives speak of.
    fn require_inputs(&mut self, signature: &Signature, kind: &Kind, bindings: &Bindings) {
        let given: &[Atom] = if let Kind::Derive(atoms) | Kind::Reconcile(atoms) = kind { atoms } else { &[] };
        let others = given.iter().flat_map(|atom| &atom.args).filter(|var| !signature.outputs.contains(var));
        for &var in signature.inputs.iter().chain(others) {
            if !self.slots[var.index()].is_tuple {
                self.require_bound(var, self.slots[var.index()].span, bindings);
            }
        }
    }

    fn program(
        &mut self,
        declared: &syntax::Correspondence,
        signature: &Signature,
        bound: &Bindings,
    ) -> Option<Program> {
        let Some((program, span)) = &declared.program else {
            if declared.body.is_empty() {
                let error = Diagnostic::error(format!("`{}` has no program", declared.name.text));
                let help = "add `through` and an expression, `through lookup 'file.csv'` or `through external name`";
                return self.resolver.refuse(error.at(declared.name.span, "").help(help));
            }
            signature.outputs.iter().for_each(|&var| self.require_bound(var, self.slots[var.index()].span, bound));
            return Some(Program::None);
        };
        if let Some(&var) = signature.outputs.iter().find(|&&var| bound.is_bound(var)) {
            let slot = &self.slots[var.index()];
            let error = Diagnostic::error(format!("both the body and the program give `{}`", slot.name));
            return self.resolver.refuse(error.at(*span, "").at(slot.span, "").help("keep one of the two"));
        }
        match program {
            syntax::Program::Lookup(file) => {
                self.arguments(signature)?;
                Some(Program::Lookup(self.resolver.file(file)))
            }
            syntax::Program::External(name) => self.external(name, signature).map(Program::Expressions),
            syntax::Program::Expressions(exprs) => {
                self.results(exprs, *span, signature, bound).map(Program::Expressions)
            }
        }
    }

    fn arguments(&mut self, signature: &Signature) -> Option<Vec<Expr>> {
        all(signature.inputs.iter().map(|&var| Some(self.value_of(var, self.slots[var.index()].span)?.expr)))
    }

    fn external(&mut self, name: &Ident, signature: &Signature) -> Option<Vec<Expr>> {
        let args = self.arguments(signature)?;
        let types = match signature.outputs.len() {
            0 => vec![Type::Boolean],
            1..=MAX_EXTERNAL_RESULTS => all(signature.outputs.iter().map(|&var| self.type_of(var, name.span)))?,
            _ => {
                let error = format!("an external function gives at most {MAX_EXTERNAL_RESULTS} results");
                return self.resolver.refuse(Diagnostic::error(error).at(name.span, ""));
            }
        };
        let call = |(index, ty)| Expr::Call(Op::External(name.text.clone(), index), args.clone(), ty);
        Some((0..=u8::MAX).zip(types).map(call).collect())
    }

    fn results(
        &mut self,
        exprs: &[syntax::Expr],
        span: Span,
        signature: &Signature,
        bound: &Bindings,
    ) -> Option<Vec<Expr>> {
        self.may_mix = true;
        for (name, span) in exprs.iter().flat_map(syntax::Expr::names) {
            if let Some(var) = self.named(name) {
                self.require_bound(var, span, bound);
            }
        }
        let message = match (exprs, &signature.outputs[..]) {
            ([condition], []) => return Some(vec![self.condition(condition)?]),
            (_, []) => "a match's program is one condition; join its parts with `and`".to_owned(),
            (_, outputs) if outputs.len() == exprs.len() => {
                return all(exprs.iter().zip(outputs).map(|(expr, &output)| self.computation(expr, output)));
            }
            (_, outputs) => format!("{} for {}", counted(exprs.len(), "expression"), counted(outputs.len(), "output")),
        };
        self.resolver.refuse(Diagnostic::error(message).at(span, ""))
    }
}
