//! Draws facts, and keeps each one whose consequences break no rule.

use itertools::Itertools;
use quickcheck::Gen;

use super::dice::{Dice, OBJECTS};
use crate::differential::body::Value;
use crate::differential::model::{Count, Model, Predicate, Rule};
use crate::differential::reference::chase::{concludes, violations};
use crate::differential::reference::instance::{Fact, Instance};
use crate::differential::reference::rules::{key, rules};

/// How many values are tried for something that must exist.
const ATTEMPTS: usize = 12;

pub fn world(dice: &mut Gen, model: &Model) -> Instance {
    let mut rules = rules(model);
    if !model.identifier.is_empty() {
        rules.push(key(model, model.predicate("Person"), &model.identifier));
    }
    let (limits, demands): (Vec<_>, Vec<_>) = rules.into_iter().partition(|rule| rule.concluded().is_empty());
    let laws = Laws { limits, demands };
    let drawn = model.predicates.iter().flat_map(|predicate| facts(dice, predicate)).collect_vec();
    dice.shuffled(drawn).into_iter().fold(Instance::default(), |world, fact| {
        if world.facts.contains(&fact) {
            return world;
        }
        laws.admit(&world, vec![fact]).and_then(|grown| laws.complete(dice, grown)).unwrap_or(world)
    })
}

fn facts(dice: &mut Gen, predicate: &Predicate) -> Vec<Fact> {
    let fact = |values: Vec<Value>| Fact { predicate: predicate.name, values };
    if predicate.is_root() {
        return (0..OBJECTS).map(|index| fact(vec![predicate.ranges[0].sort.value(index)])).collect();
    }
    let count = match (predicate.count(), predicate.ranges.len()) {
        (Some(Count::One), _) => 0,
        (None, 1) => 3,
        (Some(Count::Optional), _) => 4,
        _ => 7,
    };
    (0..count).map(|_| fact(predicate.ranges.iter().map(|range| dice.value(range.sort)).collect())).collect()
}

struct Laws {
    /// Rules that facts can break: equalities and disjointness.
    limits: Vec<Rule>,
    /// Rules that ask for more facts.
    demands: Vec<Rule>,
}

impl Laws {
    fn admit(&self, world: &Instance, facts: Vec<Fact>) -> Option<Instance> {
        let reads_them =
            |rule: &&Rule| rule.premise.iter().any(|atom| facts.iter().any(|fact| fact.predicate == atom.predicate));
        let mut grown = world.clone();
        grown.facts.extend(facts.iter().cloned());
        self.limits.iter().filter(reads_them).all(|rule| violations(&grown, rule).is_empty()).then_some(grown)
    }

    /// Meets every demand. It ends, since witnesses come from the few values and objects that there are.
    fn complete(&self, dice: &mut Gen, mut world: Instance) -> Option<Instance> {
        loop {
            let size = world.facts.len();
            for rule in &self.demands {
                for mut binding in violations(&world, rule) {
                    if concludes(&world, rule, &binding) {
                        continue;
                    }
                    let existentials = rule.existentials();
                    world = (0..if existentials.is_empty() { 1 } else { ATTEMPTS }).find_map(|_| {
                        binding.extend(existentials.iter().map(|variable| (*variable, dice.value(variable.sort))));
                        self.admit(&world, rule.concluded().iter().map(|atom| Fact::of(atom, &binding)).collect())
                    })?;
                }
            }
            if world.facts.len() == size {
                return Some(world);
            }
        }
    }
}
