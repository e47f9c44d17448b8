//! Totals over the answers of a target's body.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::answer::{Cells, Table, cells};
use super::instance::Binding;
use crate::differential::body::{Value, Variable, atoms};
use crate::differential::domain::cell;
use crate::differential::model::{Aggregate, Function, Target};

pub fn totals(target: &Target, answers: &[Binding]) -> Table {
    let mut groups: BTreeMap<Cells, Vec<&Binding>> = BTreeMap::new();
    if target.columns.is_empty() {
        groups.insert(Cells::new(), Vec::new());
    }
    for answer in answers {
        groups.entry(cells(target, answer)).or_default().push(answer);
    }
    let row = |(mut row, group): (Cells, Vec<&Binding>)| {
        row.extend(target.aggregates.iter().map(|aggregate| total(target, aggregate, &group).unwrap_or_default()));
        row
    };
    groups.into_iter().map(row).collect()
}

fn total(target: &Target, aggregate: &Aggregate, group: &[&Binding]) -> Option<String> {
    let values: BTreeSet<Value> = group.iter().map(|answer| answer[&aggregate.variable]).collect();
    let terms = || Some(terms(target, aggregate, group)).filter(|terms| !terms.is_empty());
    match aggregate.function {
        Function::Count => Some(values.len().to_string()),
        Function::Min => values.first().map(|value| cell(*value, None, 0)),
        Function::Max => values.last().map(|value| cell(*value, None, 0)),
        Function::Sum => terms().map(|terms| terms.iter().sum::<i64>().to_string()),
        Function::Avg => terms().map(|terms| {
            // No number is negative, so half away from zero is half up.
            let count = terms.len() as i64;
            let hundredths = (200 * terms.iter().sum::<i64>() + count) / (2 * count);
            format!("{}.{:02}", hundredths / 100, hundredths % 100)
        }),
    }
}

/// The numbers to add: one for each fact that holds the variable, or for each object after `per`.
fn terms(target: &Target, aggregate: &Aggregate, group: &[&Binding]) -> Vec<i64> {
    let grain: Vec<Variable> = match aggregate.per {
        Some(object) => vec![object, aggregate.variable],
        None => {
            let holders = atoms(&target.body).filter(|atom| atom.variables().contains(&aggregate.variable));
            holders.flat_map(|atom| atom.variables()).collect()
        }
    };
    let once_each: BTreeMap<Vec<Value>, Value> = group
        .iter()
        .map(|answer| (grain.iter().map(|variable| answer[variable]).collect(), answer[&aggregate.variable]))
        .collect();
    let number = |value| match value {
        Value::Number(number) => number,
        other => panic!("{other} is summed"),
    };
    once_each.into_values().map(number).collect()
}
