//! Holds the values of reconciled attributes back until objects are merged, then lets one win.

use itertools::Itertools;

use super::instance::{Fact, Instance};
use crate::differential::body::{Name, Value};
use crate::differential::model::{Choice, Model};

/// The predicate of an attribute's position, an object, a value for it, and the position of the source that gives it.
const CANDIDATE: Name = "candidate";

fn position(index: usize) -> Value {
    Value::Number(index as i64)
}

/// Adds a fact that a source states. Of a reconciled attribute, only that it has some value is a fact yet.
pub fn state(instance: &mut Instance, model: &Model, mut fact: Fact, source: usize) {
    let reconciled = model.predicates.iter().position(|each| each.name == fact.predicate && !each.choices().is_empty());
    if let Some(attribute) = reconciled.filter(|_| fact.values[1].is_known()) {
        let values = vec![position(attribute), fact.values[0], fact.values[1], position(source)];
        instance.facts.insert(Fact { predicate: CANDIDATE, values });
        fact.values[1] = instance.unknown();
    }
    instance.facts.insert(fact);
}

/// The candidates that the choices leave. Two for one object are a conflict, which the chase finds.
pub fn winners(instance: &Instance, model: &Model) -> Vec<Fact> {
    let mut winners = Vec::new();
    for (at, attribute) in model.predicates.iter().enumerate() {
        for (_, rivals) in &instance.starting(CANDIDATE, vec![position(at)]).chunk_by(|candidate| candidate[1]) {
            let left = attribute.choices().iter().fold(rivals.collect(), |left, choice| narrow(model, left, choice));
            winners.extend(left.iter().map(|winner| Fact { predicate: attribute.name, values: winner[1..3].to_vec() }));
        }
    }
    winners
}

fn narrow<'a>(model: &Model, candidates: Vec<&'a [Value]>, choice: &Choice) -> Vec<&'a [Value]> {
    let candidates = candidates.into_iter();
    match choice {
        Choice::Min => candidates.min_set_by_key(|candidate| candidate[2]),
        Choice::Max => candidates.max_set_by_key(|candidate| candidate[2]),
        Choice::Prefer(tables) => candidates.min_set_by_key(|candidate| {
            let is_its_source =
                |table| model.sources.iter().position(|each| each.name == table).map(position) == Some(candidate[3]);
            tables.iter().copied().position(is_its_source).unwrap_or(tables.len())
        }),
    }
}
