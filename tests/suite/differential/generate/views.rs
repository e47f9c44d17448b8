//! Draws the bodies and columns of sources and targets.

use itertools::Itertools;
use quickcheck::Gen;

use super::dice::Dice;
use super::literals::Draft;
use super::profile::{Feature, Profile};
use crate::differential::body::{Literal, Operator, Sort, Term, Value, Variable, bound, leaves, occurrences, showable};
use crate::differential::domain::Domain;
use crate::differential::model::{Aggregate, Column, Function, Model, Source, Target, shown};

/// A source without its rows.
pub fn source(dice: &mut Gen, profile: Profile, model: &Model) -> Source {
    let has_totals = profile.has(Feature::Aggregates);
    let mut draft = Draft::new(model);
    let count = dice.one_of([1, 1, 2, 2, 3]);
    draft.add_atoms(dice, count);
    draft.add_keys(dice, draft.usable.clone(), if has_totals { 100 } else { 80 });
    if profile.has(Feature::Identity) {
        // A second key makes the source a crosswalk.
        draft.add_keys(dice, draft.usable.clone(), 50);
    }
    add_conditions(dice, profile, &mut draft, 55, 25);
    if profile.has(Feature::Tags) && dice.chance(25) {
        let tag = draft.fresh(Sort::Number);
        add_alternatives(dice, profile, &mut draft, Some(tag));
    } else if profile.has(Feature::OpenAlternatives) && (model.sources.is_empty() || dice.chance(15)) {
        add_alternatives(dice, profile, &mut draft, None);
    }
    add_optionals(dice, profile, &mut draft, 30);

    let body = draft.literals;
    let domains = [Domain::Centimetre, Domain::Notch, Domain::Label, Domain::Alias];
    let mut columns = columns(dice, profile, &body, if has_totals { 100 } else { 75 }, &domains);
    if has_totals {
        columns.extend(identified_by_row(model, &body).map(|variable| Column { variable, domain: None }));
    }
    let name = format!("s{}", model.sources.len()).leak();
    Source { name, columns, body, identifies: dice.chance(80), rows: Vec::new(), ignored: Vec::new() }
}

/// An object without a key, unless another source has one: the two could not say which rows are the same object.
fn identified_by_row(model: &Model, body: &[Literal]) -> Option<Variable> {
    let has_key = |sort| model.keys().any(|key| model.predicate(key[0]).ranges[0].sort == sort);
    let is_first = !model.sources.iter().flat_map(|source| shown(&source.columns)).any(|each| each.sort.is_object());
    bound(body).into_iter().find(|variable| is_first && variable.sort.is_object() && !has_key(variable.sort))
}

pub fn target(dice: &mut Gen, profile: Profile, model: &Model, atoms: usize) -> Target {
    let conjunction = |dice: &mut Gen, atoms| {
        let mut draft = Draft::new(model);
        draft.add_atoms(dice, atoms);
        draft.add_keys(dice, draft.usable.clone(), 40);
        add_conditions(dice, profile, &mut draft, 85, 90);
        draft
    };
    let mut draft = conjunction(dice, atoms);
    if profile.has(Feature::Aggregates) {
        return totals(dice, draft.literals);
    }
    if dice.chance(12) {
        let alternatives = vec![draft.literals, conjunction(dice, atoms.min(2)).literals];
        draft = Draft::new(model);
        draft.push(Literal::Either(alternatives));
    } else if dice.chance(10) {
        add_alternatives(dice, profile, &mut draft, None);
    }
    add_optionals(dice, profile, &mut draft, 60);
    let columns = columns(dice, profile, &draft.literals, 60, &[Domain::Centimetre]);
    Target { columns, aggregates: Vec::new(), body: draft.literals }
}

fn add_conditions(dice: &mut Gen, profile: Profile, draft: &mut Draft, percent_compared: u8, percent_negated: u8) {
    if profile.has(Feature::Comparisons) && dice.chance(percent_compared) {
        for _ in 0..dice.one_of([1, 1, 2]) {
            draft.add_comparison(dice);
        }
    }
    if profile.has(Feature::Negation)
        && dice.chance(percent_negated)
        && let Some(atom) = draft.test_atom(dice)
    {
        draft.push(Literal::Not(atom));
    }
}

fn add_alternatives(dice: &mut Gen, profile: Profile, draft: &mut Draft, tag: Option<Variable>) {
    let alternatives = (0..2).map(|number| {
        let mut inner = draft.nested();
        inner.add_atoms(dice, 1);
        add_conditions(dice, profile, &mut inner, 30, 30);
        let decider = tag.map(|tag| Literal::Compare(tag, Operator::Equal, Term::Constant(Value::Number(number))));
        decider.into_iter().chain(inner.literals).collect()
    });
    draft.push(Literal::Either(alternatives.collect()));
}

fn add_optionals(dice: &mut Gen, profile: Profile, draft: &mut Draft, percent: u8) {
    if profile.has(Feature::Optionals) && dice.chance(percent) {
        for _ in 0..dice.one_of([1, 1, 2]) {
            draft.add_optional(dice, if profile.has(Feature::Comparisons) { 30 } else { 0 });
        }
    }
}

fn columns(dice: &mut Gen, profile: Profile, body: &[Literal], percent_shown: u8, domains: &[Domain]) -> Vec<Column> {
    let mut columns = Vec::new();
    for variable in dice.shuffled(showable(body)) {
        if !variable.sort.is_object() && dice.chance(percent_shown) {
            let may_convert = profile.has(Feature::Conversions) && !is_tied_to_its_domain(body, variable);
            let domain = dice.pick(domains.iter().copied().filter(|domain| domain.sort() == variable.sort));
            columns.push(Column { variable, domain: domain.filter(|_| may_convert && dice.chance(45)) });
        }
    }
    columns
}

/// A tag has no attribute to be converted to, and two variables are compared in one domain.
fn is_tied_to_its_domain(body: &[Literal], variable: Variable) -> bool {
    leaves(body).into_iter().any(|leaf| {
        matches!(leaf, Literal::Compare(_, Operator::Equal, _) | Literal::Compare(_, _, Term::Variable(_)))
            && leaf.mentions().contains(&variable)
    })
}

fn totals(dice: &mut Gen, body: Vec<Literal>) -> Target {
    let (groups, rest): (Vec<_>, Vec<_>) =
        bound(&body).into_iter().partition(|each| !each.sort.is_object() && dice.chance(35));
    let objects = rest.iter().copied().filter(|variable| variable.sort.is_object()).collect_vec();
    let mut aggregates = Vec::new();
    for variable in dice.shuffled(rest).into_iter().take(3) {
        // A variable that joins two atoms has no one fact behind it.
        let can_add = variable.sort == Sort::Number && occurrences(&body, variable) == 1;
        let function = if variable.sort.is_object() {
            Function::Count
        } else if can_add && dice.chance(75) {
            dice.one_of([Function::Sum, Function::Sum, Function::Avg])
        } else {
            dice.one_of([Function::Count, Function::Min, Function::Max])
        };
        let adds = matches!(function, Function::Sum | Function::Avg);
        let per = dice.pick(objects.iter().copied()).filter(|_| adds && dice.chance(30));
        aggregates.push(Aggregate { function, variable, per });
    }
    Target { columns: groups.into_iter().map(|variable| Column { variable, domain: None }).collect(), aggregates, body }
}
