//! Samples a source's rows from the world, and makes sources disagree.

use itertools::Itertools;
use quickcheck::Gen;

use super::dice::Dice;
use super::profile::{Feature, Profile};
use crate::differential::body::{Literal, Name, Variable, atoms, leaves, occurrences};
use crate::differential::case::Case;
use crate::differential::model::{Choice, Count, Kind, Model, Predicate, Row, Source};

const MOST_ROWS: usize = 12;
/// Each row that leaves alternatives open doubles the work of the reference.
const MOST_OPEN_ROWS: usize = 3;

pub fn sample(dice: &mut Gen, profile: Profile, case: &Case, mut source: Source, percent_kept: u8) -> Source {
    let has_alternatives = source.body.iter().any(|literal| matches!(literal, Literal::Either(_)));
    let most = if has_alternatives && profile.has(Feature::OpenAlternatives) { MOST_OPEN_ROWS } else { MOST_ROWS };
    let described = dice.shuffled(case.described(&source));
    source.rows = described.into_iter().filter(|_| dice.chance(percent_kept)).take(most).collect();
    match source.columns.iter().position(|column| column.variable.sort.is_object()) {
        Some(object) => {
            source.rows = source
                .rows
                .into_iter()
                .sorted_by_key(|row| row[object])
                .dedup_by(|one, next| one[object] == next[object])
                .collect()
        }
        None => source.rows.extend(source.rows.first().cloned().filter(|_| !has_alternatives && dice.chance(15))),
    }
    if profile.has(Feature::Tags) && dice.chance(25) {
        source.ignored = (0..2).map(|_| junk(dice, &source)).collect();
    }
    source
}

fn junk(dice: &mut Gen, source: &Source) -> Row {
    source.columns.iter().map(|column| dice.chance(85).then(|| dice.value(column.variable.sort))).collect()
}

/// Declares a `reconcile` for each attribute that can have one, and falsifies half of the cells that fill it.
pub fn disagree(dice: &mut Gen, model: &mut Model) {
    for at in model.predicates.iter().positions(|predicate| can_differ(model, predicate)).collect_vec() {
        let attribute = model.predicates[at].name;
        let choices = choices(dice, model.stating(attribute));
        if let Kind::Attribute { reconcile, .. } = &mut model.predicates[at].kind {
            *reconcile = choices;
        }
        for source in &mut model.sources {
            let filling = filling(source, attribute);
            for (position, column) in
                source.columns.iter().enumerate().filter(|(_, each)| filling.contains(&each.variable))
            {
                for cell in source.rows.iter_mut().filter_map(|row| row[position].as_mut()) {
                    if dice.chance(50) {
                        *cell = dice.value(column.variable.sort);
                    }
                }
            }
        }
    }
}

fn filling(source: &Source, attribute: Name) -> Vec<Variable> {
    let stated = atoms(leaves(&source.body)).filter(|atom| atom.predicate == attribute);
    stated.filter_map(|atom| atom.terms[1].variable()).collect()
}

/// A false value must not spread to another atom, nor make one row disagree with itself.
fn can_differ(model: &Model, predicate: &Predicate) -> bool {
    let stands_alone = |source: &Source| {
        let stated = atoms(leaves(&source.body)).filter(|atom| atom.predicate == predicate.name);
        stated.map(|atom| atom.terms[0].variable()).all_unique()
            && filling(source, predicate.name).iter().all(|each| occurrences(&source.body, *each) == 1)
    };
    matches!(predicate.count(), Some(Count::One | Count::Optional))
        && !predicate.ranges[1].sort.is_object()
        && !model.is_identifying(predicate.name)
        && model.stating(predicate.name).len() > 1
        && model.sources.iter().all(stands_alone)
}

fn choices(dice: &mut Gen, stating: Vec<Name>) -> Vec<Choice> {
    let extreme = dice.one_of([Choice::Min, Choice::Max]);
    let mut tables = dice.shuffled(stating);
    match dice.one_of(0..3) {
        0 => vec![extreme],
        1 => vec![Choice::Prefer(tables)],
        _ => {
            tables.truncate(dice.one_of(1..=tables.len()));
            vec![Choice::Prefer(tables), extreme]
        }
    }
}
