//! Tells which equations compute a variable, and puts each literal after those that give it its inputs.

use hashbrown::HashSet;
use itertools::Itertools;

use super::{Draft, Place, Scope};
use crate::base::{Span, Var};
use crate::syntax::Expr;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Free,
    /// A source's atoms speak of it, but its rows do not hold it.
    Hidden,
    Known,
}

/// How each variable is bound at some point of a body.
#[derive(Clone)]
pub struct Bindings(Vec<Binding>);

impl Bindings {
    pub fn is_bound(&self, var: Var) -> bool {
        self.0.get(var.index()).is_some_and(|binding| *binding > Binding::Free)
    }

    pub(super) fn is_known(&self, var: Var) -> bool {
        self.0[var.index()] == Binding::Known
    }

    fn raise(&mut self, var: Var, binding: Binding) {
        self.0[var.index()] = self.0[var.index()].max(binding);
    }
}

impl<'s> Scope<'_, '_, 's> {
    /// Constants and `given` are known from the start.
    pub fn bindings(&self, given: impl IntoIterator<Item = Var>) -> Bindings {
        let initial =
            self.slots.iter().map(|slot| if slot.constant.is_some() { Binding::Known } else { Binding::Free });
        let mut bindings = Bindings(initial.collect());
        given.into_iter().for_each(|var| bindings.raise(var, Binding::Known));
        bindings
    }

    /// Gives the atoms, then computations and groups in an order that works, then conditions.
    pub fn schedule(&mut self, mut ordered: Vec<Draft<'s>>, bindings: &mut Bindings) -> Vec<Draft<'s>> {
        let mut waiting = ordered.extract_if(.., |draft| draft.atom().is_none()).collect_vec();
        let by_atom = if self.place == Place::Source { Binding::Hidden } else { Binding::Known };
        for index in ordered.iter().filter_map(Draft::atom) {
            self.uses[index].args.iter().for_each(|&var| bindings.raise(var, by_atom));
        }
        while !waiting.is_empty() {
            let before = ordered.len();
            self.take_ready(&mut waiting, &mut ordered, bindings);
            if ordered.len() == before {
                let Some(position) = self.next_group(&waiting, bindings) else { break };
                ordered.push(self.group(waiting.remove(position), bindings));
            }
        }
        self.require_inputs_bound(&waiting, bindings);
        ordered.extend(waiting);
        ordered
    }

    /// Moves the computations, calls and splits whose inputs are known.
    fn take_ready(&mut self, waiting: &mut Vec<Draft<'s>>, ordered: &mut Vec<Draft<'s>>, bindings: &mut Bindings) {
        // What a group's atoms are about to bind is compared, not computed. A source's atoms bind nothing readable.
        let compares = self.place != Place::Source && waiting.iter().any(|draft| draft.equations().next().is_some());
        let promised: HashSet<_> = waiting.iter().filter(|_| compares).flat_map(|draft| self.promised(draft)).collect();
        for draft in std::mem::take(waiting) {
            let equation = draft.equations().find_map(|(name, expr)| {
                let var = self.named(name).filter(|var| !bindings.is_known(*var) && !promised.contains(var))?;
                self.is_computable(expr, bindings).then_some((var, expr))
            });
            let (draft, given) = match (draft, equation) {
                (Draft::Condition(whole), Some((var, expr))) => {
                    if expr.as_name().is_some() || std::ptr::eq(expr, &whole.args[0]) {
                        self.compared.push(var);
                    }
                    (Draft::Compute(var, expr, whole.span), vec![var])
                }
                (draft @ Draft::Split(var, text, _), _) if self.is_computable(text, bindings) => (draft, vec![var]),
                (Draft::Call(call), _) if call.inputs.iter().all(|(var, _)| bindings.is_known(*var)) => {
                    let outputs = call.outputs.clone();
                    (Draft::Call(call), outputs)
                }
                (draft, _) => {
                    waiting.push(draft);
                    continue;
                }
            };
            for var in given {
                bindings.raise(var, Binding::Known);
                self.slots[var.index()].is_computed = true;
            }
            ordered.push(draft);
        }
    }

    fn is_computable(&self, expr: &Expr, bindings: &Bindings) -> bool {
        self.inputs(expr).all(|(var, _)| bindings.is_known(var))
    }

    pub(super) fn inputs(&self, expr: &Expr) -> impl Iterator<Item = (Var, Span)> {
        expr.names().filter_map(|(name, span)| Some((self.named(name)?, span)))
    }

    /// The variables that the atoms of a draft bind in all of its alternatives.
    fn promised(&self, draft: &Draft<'s>) -> HashSet<Var> {
        let conjunction = |drafts: &Vec<Draft<'s>>| drafts.iter().flat_map(|draft| self.promised(draft)).collect();
        match draft {
            Draft::Optional(inner) => conjunction(inner),
            Draft::Or(alternatives) => {
                let sets = alternatives.iter().map(conjunction);
                sets.reduce(|left: HashSet<Var>, right| &left & &right).unwrap_or_default()
            }
            _ => draft.atom().into_iter().flat_map(|index| self.uses[index].args.iter().copied()).collect(),
        }
    }

    /// The first group that needs nothing from another, else the first.
    fn next_group(&self, waiting: &[Draft<'s>], bindings: &Bindings) -> Option<usize> {
        let mut groups = waiting.iter().positions(|draft| matches!(draft, Draft::Optional(_) | Draft::Or(_)));
        let is_ready = |group: &Draft<'s>| {
            let holds = |var| group.walk().filter_map(Draft::atom).any(|index| self.uses[index].args.contains(&var));
            let mut reads = group.walk().flat_map(|draft| self.reads(draft));
            reads.all(|(var, _)| bindings.is_bound(var) || holds(var) || self.may_give(group, var))
        };
        groups.clone().find(|&position| is_ready(&waiting[position])).or_else(|| groups.next())
    }

    fn group(&mut self, group: Draft<'s>, bindings: &mut Bindings) -> Draft<'s> {
        let alternatives = match group {
            Draft::Optional(inner) => return Draft::Optional(self.schedule(inner, bindings)),
            Draft::Or(alternatives) => alternatives,
            other => return other,
        };
        let outer = bindings.clone();
        bindings.0.fill(Binding::Known);
        let scheduled = alternatives.into_iter().map(|alternative| {
            let mut inner = outer.clone();
            let alternative = self.schedule(alternative, &mut inner);
            bindings.0.iter_mut().zip(inner.0).for_each(|(shared, own)| *shared = own.min(*shared));
            alternative
        });
        Draft::Or(scheduled.collect())
    }
}
