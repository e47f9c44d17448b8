//! The rows of a target over one set of facts.

use std::collections::BTreeSet;

use itertools::chain;

use super::aggregate::totals;
use super::instance::{Binding, Fact, Instance};
use super::query::Query;
use crate::differential::body::{Literal, Value, Variable, Variables, bound, optionals};
use crate::differential::domain::cell;
use crate::differential::model::{Count, Model, Target, shown};

/// A row as it is loaded. An empty cell is null.
pub type Cells = Vec<String>;
pub type Table = BTreeSet<Cells>;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub rows: Table,
    /// Rows with nulls that may be loaded or dropped. A fuller row drops them unless the two come from "differently
    /// identified objects", and the language leaves open whether, say, a key and no key, or two unlinked keys, are that.
    pub undetermined: Table,
    /// Whether the body has an answer. Totals without groups have a row even if not.
    pub matched: bool,
}

/// Whether `full` agrees with `row` wherever `row` is not null.
pub fn covers(full: &Cells, row: &Cells) -> bool {
    row.iter().zip(full).all(|(cell, other)| cell.is_empty() || cell == other)
}

pub fn cells(target: &Target, binding: &Binding) -> Cells {
    let values = target.columns.iter().map(|column| Some(cell(*binding.get(&column.variable)?, column.domain, 0)));
    values.map(Option::unwrap_or_default).collect()
}

pub fn answer(model: &Model, instance: &Instance, refutes: &dyn Fn(Fact) -> bool) -> Answer {
    let target = &model.target;
    let aggregated = target.aggregates.iter().map(|each| each.variable).filter(|variable| !variable.sort.is_object());
    let query = Query { instance, refutes, shown: chain!(shown(&target.columns), aggregated).collect() };
    let answers = query.answers(&target.body, &Binding::new());
    let matched = !answers.is_empty();
    if !target.aggregates.is_empty() {
        return Answer { rows: totals(target, &answers), undetermined: Table::new(), matched };
    }

    let objects: Variables = bound(&target.body).into_iter().filter(|variable| variable.sort.is_object()).collect();
    let anchors = &objects & &optionals(&target.body).flatten().flat_map(Literal::mentions).collect();
    let answers: Vec<(Cells, &Binding)> = answers.iter().map(|binding| (cells(target, binding), binding)).collect();
    let (mut rows, mut undetermined) = (Table::new(), Table::new());
    for (row, own) in &answers {
        let fuller = answers.iter().filter(|(other, _)| other != row && covers(other, row));
        let stands_apart = |variables: &Variables, test: fn(&Model, &Instance, [Value; 2]) -> bool| {
            let apart = |other: &Binding, each: &Variable| test(model, instance, [own[each], other[each]]);
            fuller.clone().all(|(_, other)| variables.iter().any(|each| apart(other, each)))
        };
        if !row.contains(&String::new()) || stands_apart(&anchors, differ_in_a_key) {
            rows.insert(row.clone());
        } else if stands_apart(&objects, may_be_told_apart) {
            undetermined.insert(row.clone());
        }
    }
    Answer { rows, undetermined, matched }
}

fn differ_in_a_key(model: &Model, instance: &Instance, objects: [Value; 2]) -> bool {
    let value = |name, object| instance.starting(name, vec![object]).map(|pair| pair[1]).find(|each| each.is_known());
    let mut single_valued =
        model.keys().filter(|key| key.iter().all(|name| model.predicate(name).count() != Some(Count::Many)));
    single_valued.any(|key| {
        let [first, second] =
            objects.map(|object| key.iter().map(|name| value(*name, object)).collect::<Option<Vec<_>>>());
        first.is_some() && second.is_some() && first != second
    })
}

fn may_be_told_apart(model: &Model, instance: &Instance, objects: [Value; 2]) -> bool {
    let identifying = model.predicates.iter().filter(|each| model.is_identifying(each.name));
    let is_identified =
        |object| identifying.clone().any(|each| instance.starting(each.name, vec![object]).next().is_some());
    objects[0] != objects[1] && objects.into_iter().any(is_identified)
}
