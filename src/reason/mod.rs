//! Proofs over all worlds: whether tables give all of a target, how views relate, and what can never hold.
//!
//! Every question is put to a few small worlds. A body is frozen into one, the rules are applied to it, and what stays
//! open is split into cases. A budget counts the steps, and a question that outruns it gets no answer.

mod choice;
mod compare;
mod consistency;
mod counterexample;
mod cycles;
mod example;
mod form;
mod gap;
mod goal;
mod image;
mod inquiry;
mod overlap;
mod prove;
mod rows;
#[cfg(test)]
mod tests;
mod verdict;
mod world;

use std::cell::{Cell, OnceCell};

use hashbrown::{HashMap, HashSet};

pub use choice::Choice;
pub use compare::{Comparison, Relation, View};
pub use consistency::check;
pub use counterexample::{Counterexample, Gap};
pub use cycles::inventing_cycles;
pub use verdict::{Reach, Verdict};

use crate::logic::{Logic, Origin, RuleId};
use crate::model::{Model, Pred, SourceId, TargetId};
use form::{Law, Query, Shape, Table};

const TOO_MANY_CASES: &str = "its alternatives and optional parts make too many cases";

type Lazy<T> = Vec<OnceCell<Box<T>>>;

/// Prepares each rule and view when a question first needs it.
pub struct Reasoner<'m> {
    model: &'m Model,
    logic: &'m Logic,
    /// The rules that a new fact can set off, each with the place of the atom that the fact would match.
    readers: HashMap<Pred, Vec<(RuleId, usize)>>,
    /// What is read by rules other than those that the schema implies.
    asserted: HashSet<Pred>,
    laws: Lazy<Law>,
    tables: Lazy<Table>,
    source_cases: Lazy<Option<Vec<Query>>>,
    targets: Lazy<Option<(Shape, Vec<Query>)>>,
    steps: Cell<usize>,
    verdict_steps: usize,
}

impl<'m> Reasoner<'m> {
    pub fn new(model: &'m Model, logic: &'m Logic) -> Self {
        let (mut readers, mut asserted) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (id, rule) in RuleId::enumerate(&logic.rules) {
            let is_partial = rule.body.calls.iter().any(|(called, _)| model.correspondences[*called].partial);
            if is_partial || matches!(rule.origin, Origin::Reconciliation(_)) {
                continue;
            }
            let atoms = match rule.origin {
                // The two halves of these rules mirror each other.
                Origin::Key(_) | Origin::SingleValued(_) => &rule.body.atoms[..rule.body.atoms.len() / 2],
                Origin::Membership | Origin::Mandatory(_) => &rule.body.atoms,
                _ => {
                    asserted.extend(rule.body.atoms.iter().map(|atom| atom.pred));
                    &rule.body.atoms
                }
            };
            for (place, atom) in atoms.iter().enumerate() {
                readers.entry(atom.pred).or_default().push((id, place));
            }
        }
        let (laws, targets) = (lazy(logic.rules.len()), lazy(model.targets.len()));
        let (tables, source_cases) = (lazy(model.sources.len()), lazy(model.sources.len()));
        Reasoner {
            model,
            logic,
            readers,
            asserted,
            laws,
            tables,
            source_cases,
            targets,
            steps: Cell::new(0),
            verdict_steps: verdict::STEPS,
        }
    }

    /// With a smaller budget for each verdict.
    pub fn within(self, steps: usize) -> Self {
        Self { verdict_steps: steps.min(self.verdict_steps), ..self }
    }

    /// What all questions so far have spent.
    pub fn steps(&self) -> usize {
        self.steps.get()
    }

    fn readers(&self, pred: Pred) -> &[(RuleId, usize)] {
        self.readers.get(&pred).map_or(&[], |readers| readers)
    }

    fn is_asserted(&self, pred: Pred) -> bool {
        self.asserted.contains(&pred)
    }

    fn law(&self, id: RuleId) -> &Law {
        self.laws[id.index()].get_or_init(|| Box::new(Law::new(self.model, &self.logic.rules[id])))
    }

    fn table(&self, id: SourceId) -> &Table {
        let table = || Box::new(Table::new(self.model, &self.model.sources[id], self.logic.description(id)));
        self.tables[id.index()].get_or_init(table)
    }

    /// `None` if it has too many cases.
    fn target(&self, id: TargetId) -> Option<(&Shape, &[Query])> {
        let spell_out = || {
            let shape = Shape::of_target(self.model, &self.model.targets[id])?;
            let cases = shape.cases(&self.model.schema)?;
            Some((shape, cases))
        };
        let (shape, cases) = self.targets[id.index()].get_or_init(|| Box::new(spell_out())).as_ref().as_ref()?;
        Some((shape, cases))
    }

    fn spelled_out(&self, view: View) -> Option<(&Shape, &[Query])> {
        match view {
            View::Target(id) => self.target(id),
            View::Source(id) => {
                let shape = &self.table(id).shape;
                let cases = self.source_cases[id.index()].get_or_init(|| Box::new(shape.cases(&self.model.schema)));
                Some((shape, cases.as_deref()?))
            }
        }
    }
}

fn lazy<T>(count: usize) -> Lazy<T> {
    std::iter::repeat_with(OnceCell::new).take(count).collect()
}

/// A part of `items`, which are enough, that is enough and has none to spare. Earlier items are preferred.
fn least<T: Clone>(mut items: Vec<T>, is_enough: impl Fn(&[T]) -> bool) -> Vec<T> {
    let mut width = items.len().div_ceil(2);
    while width > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(width);
            let rest = [&items[..start], &items[end..]].concat();
            if is_enough(&rest) {
                items = rest;
            }
            end = start;
        }
        width /= 2;
    }
    items
}
