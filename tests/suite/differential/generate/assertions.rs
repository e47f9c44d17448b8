//! Draws inclusions, recursive rules, functional dependencies and disjointness.

use quickcheck::Gen;

use super::dice::Dice;
use super::literals::Draft;
use super::profile::{Feature, Profile};
use crate::differential::body::{Atom, Literal, atoms};
use crate::differential::model::{Conclusion, Kind, Model, Rule};
use crate::differential::reference::rules::dependency;

pub fn assertions(dice: &mut Gen, profile: Profile, model: &Model) -> Vec<Rule> {
    let mut rules = Vec::new();
    for _ in 0..dice.one_of(1..=3) {
        if profile.has(Feature::Assertions) {
            rules.extend(match dice.one_of(0..6) {
                0 | 1 => inclusion(dice, model, 1),
                2 | 3 => inclusion(dice, model, 2),
                4 => transitivity(dice, model),
                _ => functional_dependency(dice, model),
            });
        } else if profile.has(Feature::Negation) && (rules.is_empty() || dice.chance(40)) {
            rules.extend(disjointness(dice, model));
        } else if profile.has(Feature::Negation) || profile.has(Feature::Cycles) {
            rules.extend(inclusion(dice, model, 1));
        }
    }
    rules
}

fn atoms_of(draft: &Draft) -> Vec<Atom> {
    atoms(&draft.literals).cloned().collect()
}

/// Existential where the conclusion draws a new variable, and recursive where it draws a predicate of the premise.
fn inclusion(dice: &mut Gen, model: &Model, premise_atoms: usize) -> Option<Rule> {
    let mut premise = Draft::new(model);
    premise.add_atoms(dice, premise_atoms);
    let mut conclusion = premise.nested();
    let percent_reused = dice.one_of([20, 100]);
    for _ in 0..dice.one_of([1, 1, 2]) {
        let predicate = dice.pick(model.predicates.iter().filter(|each| !model.is_identifying(each.name)))?;
        conclusion.add_atom(dice, predicate, percent_reused);
    }
    let is_tied = conclusion.literals.iter().flat_map(Literal::mentions).any(|each| premise.usable.contains(&each));
    let is_new = conclusion.literals.iter().all(|literal| !premise.literals.contains(literal));
    (is_tied && is_new)
        .then(|| Rule { premise: atoms_of(&premise), conclusion: Conclusion::Atoms(atoms_of(&conclusion)) })
}

fn transitivity(dice: &mut Gen, model: &Model) -> Option<Rule> {
    let closed = model.predicates.iter().filter(|each| matches!(each.ranges[..], [from, to] if from.sort == to.sort));
    let predicate = dice.pick(closed)?;
    let step = |ends: [usize; 2]| Atom::new(predicate.name, ends.map(|index| predicate.ranges[0].sort.variable(index)));
    Some(Rule { premise: vec![step([0, 1]), step([1, 2])], conclusion: Conclusion::Atoms(vec![step([0, 2])]) })
}

fn functional_dependency(dice: &mut Gen, model: &Model) -> Option<Rule> {
    let relationships = model.predicates.iter().filter(|each| matches!(each.kind, Kind::Relationship { .. }));
    let predicate = dice.pick(relationships.filter(|each| each.ranges.len() > 1))?;
    let roles = dice.shuffled(0..predicate.ranges.len());
    Some(dependency(predicate, [roles[0]], roles[1]))
}

fn disjointness(dice: &mut Gen, model: &Model) -> Option<Rule> {
    let mut draft = Draft::new(model);
    draft.add_atoms(dice, 1);
    let premise = vec![atoms_of(&draft).pop()?, draft.test_atom(dice)?];
    Some(Rule { premise, conclusion: Conclusion::False })
}
