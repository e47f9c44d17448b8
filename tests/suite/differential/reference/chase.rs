//! Applies rules to facts, the plain way, until they all hold.

use itertools::iproduct;

use super::instance::{Binding, Contradiction, Fact, Instance};
use super::order::Comparison;
use super::rules::invent_without_end;
use crate::differential::body::{Operator, Sort, VALUES, Value};
use crate::differential::model::{Conclusion, Rule};

/// Where a chase that would not end is cut: further from a source's row than any target reaches.
const DEPTH: usize = 5;

pub fn chase(instance: &mut Instance, rules: &[Rule]) -> Result<(), Contradiction> {
    let (plain, inventing): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| rule.existentials().is_empty());
    let depth = if invent_without_end(rules) { DEPTH } else { usize::MAX };
    saturate(instance, &plain)?;
    for _ in 0..depth {
        if !apply_each(instance, &inventing)? {
            break;
        }
        saturate(instance, &plain)?;
    }
    Ok(())
}

/// The matches of a rule's premise for which its conclusion does not hold.
pub fn violations(instance: &Instance, rule: &Rule) -> Vec<Binding> {
    let mut matches = instance.join(&rule.premise, Binding::new());
    matches.retain(|binding| !concludes(instance, rule, binding));
    matches
}

pub fn concludes(instance: &Instance, rule: &Rule, binding: &Binding) -> bool {
    match &rule.conclusion {
        Conclusion::Atoms(atoms) => !instance.join(atoms, binding.clone()).is_empty(),
        Conclusion::Equal(left, right) => binding[left] == binding[right],
        Conclusion::False => false,
    }
}

fn saturate(instance: &mut Instance, rules: &[&Rule]) -> Result<(), Contradiction> {
    while apply_each(instance, rules)? || pin_numbers(instance)? {}
    if instance.facts.is_disjoint(&instance.denied) { Ok(()) } else { Err(Contradiction) }
}

/// Says whether any rule had something to add.
fn apply_each(instance: &mut Instance, rules: &[&Rule]) -> Result<bool, Contradiction> {
    let mut changed = false;
    for rule in rules {
        let violations = violations(instance, rule);
        if violations.is_empty() {
            continue;
        }
        changed = true;
        match &rule.conclusion {
            Conclusion::False => return Err(Contradiction),
            Conclusion::Equal(left, right) => {
                instance.merge(violations.iter().map(|binding| (binding[left], binding[right])).collect())?;
            }
            Conclusion::Atoms(atoms) => {
                for mut binding in violations {
                    if !concludes(instance, rule, &binding) {
                        instance.invent(rule.existentials(), &mut binding);
                        instance.facts.extend(atoms.iter().map(|atom| Fact::of(atom, &binding)));
                    }
                }
            }
        }
    }
    Ok(changed)
}

/// Integers are discrete: one that is above 1 and below 3 is not unknown.
fn pin_numbers(instance: &mut Instance) -> Result<bool, Contradiction> {
    let given = &instance.comparisons;
    let unknowns = given.iter().flat_map(|comparison| comparison.unknowns());
    let pinned: Vec<(Value, Value)> = iproduct!(unknowns, (0..VALUES).map(|index| Sort::Number.value(index)))
        .filter(|(unknown, number)| Comparison(*unknown, Operator::Equal, *number).follows_from(given))
        .collect();
    if pinned.is_empty() {
        return Ok(false);
    }
    instance.merge(pinned).map(|()| true)
}
