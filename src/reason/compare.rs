//! How the rows of two views relate, over all worlds.

use std::mem::discriminant;

use itertools::Itertools;

use super::counterexample::{Counterexample, Gap, Teller};
use super::form::{Query, Shape};
use super::goal::Frozen;
use super::inquiry::{Inquiry, collect_preds};
use super::prove::{Outcome, prove};
use super::world::{Leads, World};
use super::{Reasoner, TOO_MANY_CASES};
use crate::base::{Diagnostic, Set, Span, Type};
use crate::model::{Aggregate, Literal, Model, Schema, SourceId, TargetId, Variable};

/// The budget of one comparison.
const STEPS: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Source(SourceId),
    Target(TargetId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relation {
    Equivalent,
    /// Every row of the first is a row of the second.
    Contained,
    Contains,
    Disjoint,
    Incomparable,
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub relation: Relation,
    /// A world in which the first view has a row that the second has not, and the other way round.
    pub only_in_first: Option<Counterexample>,
    pub only_in_second: Option<Counterexample>,
}

/// What sources and targets have in common.
struct Heading<'m> {
    name: &'m str,
    span: Span,
    columns: &'m [Variable],
    aggregates: &'m [Option<Aggregate>],
    body: &'m [Literal],
}

struct Side<'m> {
    heading: Heading<'m>,
    shape: &'m Shape,
    cases: &'m [Query],
}

enum Containment {
    Holds,
    Fails(Counterexample),
    Open,
}

impl Reasoner<'_> {
    /// Fails if the columns of the two views do not correspond.
    pub fn compare(&self, first: View, second: View) -> Result<Comparison, Diagnostic> {
        let headings = [first, second].map(|view| Heading::new(self.model, view));
        check_columns(&self.model.schema, &headings)?;
        let unknown = |reason: &str| {
            let relation = Relation::Unknown { reason: reason.into() };
            Ok(Comparison { relation, only_in_first: None, only_in_second: None })
        };
        let (Some(one), Some(other)) = (self.spelled_out(first), self.spelled_out(second)) else {
            return unknown(TOO_MANY_CASES);
        };
        let [first, second] = headings;
        let first = Side { heading: first, shape: one.0, cases: one.1 };
        let second = Side { heading: second, shape: other.0, cases: other.1 };
        let aggregates = first.shape.head.len() != first.heading.columns.len() || !first.heading.kinds().is_empty();
        let not_comparable = "views with aggregates can only be shown to be equivalent";
        if first.heading.kinds() != second.heading.kinds() || first.shape.head.len() != second.shape.head.len() {
            return unknown(not_comparable);
        }

        let mut inquiry = Inquiry::new(self, STEPS);
        for side in [&first, &second] {
            let unfolded = side.shape.unfolded.iter().map(|&id| &self.model.targets[id].body[..]);
            unfolded.chain([side.heading.body]).for_each(|body| collect_preds(body, &mut inquiry.asked));
        }
        let (forward, backward) = (containment(&inquiry, &first, &second), containment(&inquiry, &second, &first));
        let relation = match (&forward, &backward) {
            (Containment::Holds, Containment::Holds) => Relation::Equivalent,
            _ if aggregates => return unknown(not_comparable),
            (Containment::Open, _) | (_, Containment::Open) => Relation::Unknown { reason: inquiry.reason() },
            (Containment::Holds, _) => Relation::Contained,
            (_, Containment::Holds) => Relation::Contains,
            _ => overlap(&inquiry, &first, &second),
        };
        let example = |outcome| if let Containment::Fails(example) = outcome { Some(example) } else { None };
        Ok(Comparison { relation, only_in_first: example(forward), only_in_second: example(backward) })
    }
}

impl<'m> Heading<'m> {
    fn new(model: &'m Model, view: View) -> Self {
        match view {
            View::Source(id) => {
                let source = &model.sources[id];
                let columns = &source.variables[..source.columns.len()];
                Heading { name: &source.name, span: source.span, columns, aggregates: &[], body: &source.body }
            }
            View::Target(id) => {
                let target = &model.targets[id];
                let columns = &target.variables[..target.columns.len()];
                Heading {
                    name: &target.name,
                    span: target.span,
                    columns,
                    aggregates: &target.columns,
                    body: &target.body,
                }
            }
        }
    }

    /// Each aggregate, by its place and function.
    fn kinds(&self) -> Vec<(usize, std::mem::Discriminant<Aggregate>)> {
        self.aggregates
            .iter()
            .enumerate()
            .filter_map(|(at, column)| Some((at, discriminant(column.as_ref()?))))
            .collect()
    }
}

fn check_columns(schema: &Schema, [first, second]: &[Heading; 2]) -> Result<(), Diagnostic> {
    let refusal =
        || Diagnostic::error(format!("the columns of `{}` and `{}` do not correspond", first.name, second.name));
    let help = "views are compared column by column; declare a target that has the columns that you mean";
    if first.columns.len() != second.columns.len() {
        let count = |heading: &Heading| format!("this has {}", heading.columns.len());
        return Err(refusal().at(first.span, count(first)).at(second.span, count(second)).help(help));
    }
    for (one, other) in first.columns.iter().zip(second.columns) {
        let Some([left, right]) =
            one.domain.zip(other.domain).map(|(left, right)| [left, right].map(|id| &schema.domains[id]))
        else {
            continue;
        };
        let are_numbers = [left, right].iter().all(|domain| domain.ty.is_some_and(Type::is_number));
        if left.ty != right.ty && !are_numbers && !left.ancestors.iter().any(|id| right.ancestors.contains(id)) {
            let [left, right] = [left, right].map(|domain| format!("this holds {}", domain.name));
            return Err(refusal().at(one.span, left).at(other.span, right).help(help));
        }
    }
    Ok(())
}

/// Whether `view` has the frozen row, or one that also fills its blanks.
fn has_row<'a>(world: &World<'a>, view: &Side, frozen: &Frozen) -> Option<Outcome<'a>> {
    let goals = view.shape.goals(world.inquiry.schema(), frozen.query)?;
    let goals = view.cases.iter().filter(|case| case.cells == frozen.query.cells).chain(&goals).collect_vec();
    Some(prove(world, &|world, leads| {
        let rules_out = |claim, leads: &mut Leads| world.rules_out(claim, leads);
        goals.iter().any(|goal| frozen.is_given_by(goal, world, leads, &rules_out))
    }))
}

fn containment(inquiry: &Inquiry, inner: &Side, outer: &Side) -> Containment {
    let blanks = |query: &Query| query.cells.iter().map(|cell| cell.is_blank()).collect_vec();
    // Where the inner view leaves a cell blank, the outer one must not fill it.
    let required = inner.cases.iter().filter(|case| case.focus.is_empty());
    let fuller = required
        .cartesian_product(outer.cases)
        .filter(|(own, theirs)| blanks(own).into_iter().zip(blanks(theirs)).any(|(own, theirs)| own && !theirs));
    let questions = inner.cases.iter().map(|case| (case, None)).chain(fuller.map(|(own, theirs)| (own, Some(theirs))));
    let mut containment = Containment::Holds;
    for (case, fuller) in questions {
        let mut world = World::new(inquiry);
        let frozen = Frozen::new(&mut world, case);
        let outcome = match fuller {
            None => has_row(&world, outer, &frozen),
            Some(fuller) => {
                let fuller = Frozen::new(&mut world, fuller);
                frozen.equate(&fuller, &mut world);
                has_row(&world, inner, &fuller)
            }
        };
        match outcome {
            Some(Outcome::Proved(_)) => {}
            Some(Outcome::Refuted(found)) => {
                let teller = Teller::new(&found.0, &found.1, &frozen);
                let (inner, outer) = (&inner.heading, &outer.heading);
                let sentence = format!(
                    "{} gives `{}` a row that `{}` lacks",
                    teller.subject(&Set::default()),
                    inner.name,
                    outer.name
                );
                return Containment::Fails(teller.tell(sentence, &vec![None; inner.columns.len()], Gap::default()));
            }
            _ if inquiry.is_exhausted() => return Containment::Open,
            _ => containment = Containment::Open,
        }
    }
    containment
}

fn overlap(inquiry: &Inquiry, first: &Side, second: &Side) -> Relation {
    let mut relation = Relation::Disjoint;
    for (one, other) in first.cases.iter().cartesian_product(second.cases) {
        let mut world = World::new(inquiry);
        let (one, other) = (Frozen::new(&mut world, one), Frozen::new(&mut world, other));
        one.equate(&other, &mut world);
        match prove(&world, &|_, _| false) {
            Outcome::Proved(_) => {}
            Outcome::Refuted(_) => return Relation::Incomparable,
            Outcome::Open if inquiry.is_exhausted() => return Relation::Unknown { reason: inquiry.reason() },
            Outcome::Open => relation = Relation::Unknown { reason: inquiry.reason() },
        }
    }
    relation
}
