//! All that a schema says, as rules of one form.

use std::collections::BTreeSet;

use itertools::chain;

use crate::differential::body::{Atom, Name, Sort, Term, Variable, Variables};
use crate::differential::model::{Conclusion, Count, Derivation, Kind, Model, Predicate, Rule};

/// The predicate of a person and the values by which a source says that it identifies that person.
pub const IDENTIFIED: Name = "identified by";

pub fn rules(model: &Model) -> Vec<Rule> {
    let mut rules = Vec::new();
    for predicate in &model.predicates {
        rules.extend(memberships(predicate));
        match &predicate.kind {
            Kind::Entity { keys } => rules.extend(keys.iter().map(|attributes| key(model, predicate, attributes))),
            Kind::Relationship { key } => rules.extend(key.iter().flat_map(|length| determined(predicate, *length))),
            Kind::Attribute { count, .. } => {
                if *count != Count::Many {
                    rules.extend(determined(predicate, 1));
                }
                // Ahead of the next rule, so that a world derives the value rather than draws it.
                rules.extend(model.derivation.iter().filter(|each| each.to == predicate.name).flat_map(derived));
                if *count == Count::One {
                    rules.push(mandatory(predicate));
                }
            }
        }
    }
    chain!(rules, identification(model), model.assertions.clone()).collect()
}

/// One variable for each position, numbered from `first`.
pub fn variables(predicate: &Predicate, first: usize) -> Vec<Variable> {
    predicate.ranges.iter().enumerate().map(|(at, range)| range.sort.variable(first + at)).collect()
}

fn implies(premise: Atom, conclusion: Atom) -> Rule {
    Rule { premise: vec![premise], conclusion: Conclusion::Atoms(vec![conclusion]) }
}

/// `Pupil(x) -> Person(x)`, and likewise for attributes and roles.
fn memberships(predicate: &Predicate) -> impl Iterator<Item = Rule> {
    predicate.ranges.iter().zip(variables(predicate, 0)).filter_map(|(range, member)| {
        Some(implies(Atom::new(predicate.name, variables(predicate, 0)), Atom::new(range.entity?, [member])))
    })
}

/// `Person(x) -> name(x, _)`
fn mandatory(attribute: &Predicate) -> Rule {
    let (entity, pair) = (attribute.ranges[0].entity.expect("attributes have an entity"), variables(attribute, 0));
    implies(Atom::new(entity, [pair[0]]), Atom::new(attribute.name, pair))
}

/// `R(x, y), R(x, z) -> y = z`, where the `given` position of R holds x and the `dependent` one y.
pub fn dependency(predicate: &Predicate, given: impl IntoIterator<Item = usize>, dependent: usize) -> Rule {
    let (first, mut second) = (variables(predicate, 0), variables(predicate, predicate.ranges.len()));
    for at in given {
        second[at] = first[at];
    }
    let conclusion = Conclusion::Equal(first[dependent], second[dependent]);
    Rule { premise: vec![Atom::new(predicate.name, first), Atom::new(predicate.name, second)], conclusion }
}

fn determined(predicate: &Predicate, leading: usize) -> impl Iterator<Item = Rule> {
    (leading..predicate.ranges.len()).map(move |dependent| dependency(predicate, 0..leading, dependent))
}

/// `id(x, v), id(y, v), Person(x), Person(y) -> x = y`
pub fn key(model: &Model, entity: &Predicate, attributes: &[Name]) -> Rule {
    let objects = [0, 1].map(|index| entity.ranges[0].sort.variable(index));
    let agreements = attributes.iter().enumerate().flat_map(|(at, name)| {
        let value = model.predicate(name).ranges[1].sort.variable(2 + at);
        objects.map(|object| Atom::new(name, [object, value]))
    });
    let premise = agreements.chain(objects.map(|object| Atom::new(entity.name, [object]))).collect();
    Rule { premise, conclusion: Conclusion::Equal(objects[0], objects[1]) }
}

/// A key among the persons that sources identify.
fn identification(model: &Model) -> Option<Rule> {
    let persons = [0, 1].map(|index| Sort::Person.variable(index));
    let values =
        model.identifier.iter().enumerate().map(|(at, name)| model.predicate(name).ranges[1].sort.variable(at));
    let premise = persons.map(|person| Atom::new(IDENTIFIED, chain!([person], values.clone()))).to_vec();
    (!model.identifier.is_empty()).then_some(Rule { premise, conclusion: Conclusion::Equal(persons[0], persons[1]) })
}

/// `from(x, 0) -> to(x, 1)`, and so on for each value.
fn derived(derivation: &Derivation) -> impl Iterator<Item = Rule> {
    let person = Term::Variable(Sort::Person.variable(0));
    let atom = move |predicate, value| Atom { predicate, terms: vec![person, Term::Constant(value)] };
    Derivation::pairs().map(move |(given, result)| implies(atom(derivation.from, given), atom(derivation.to, result)))
}

impl Rule {
    pub fn concluded(&self) -> &[Atom] {
        match &self.conclusion {
            Conclusion::Atoms(atoms) => atoms,
            Conclusion::Equal(..) | Conclusion::False => &[],
        }
    }

    pub fn existentials(&self) -> Variables {
        let variables = |atoms: &[Atom]| atoms.iter().flat_map(Atom::variables).collect::<Variables>();
        &variables(self.concluded()) - &variables(&self.premise)
    }
}

type Position = (Name, usize);

fn positions(atoms: &[Atom]) -> impl Iterator<Item = (Position, Variable)> {
    atoms.iter().flat_map(|atom| {
        atom.terms.iter().enumerate().filter_map(|(at, term)| Some(((atom.predicate, at), term.variable()?)))
    })
}

/// Whether something invented can lead to inventing another in the same place: the rules are not weakly acyclic.
pub fn invent_without_end(rules: &[Rule]) -> bool {
    let (mut flows, mut inventions) = (Vec::new(), Vec::new());
    for rule in rules {
        let existentials = rule.existentials();
        let is_carried = |variable| positions(rule.concluded()).any(|(_, other)| other == variable);
        for (from, carried) in positions(&rule.premise).filter(|(_, variable)| is_carried(*variable)) {
            for (to, variable) in positions(rule.concluded()) {
                if existentials.contains(&variable) {
                    inventions.push((from, to));
                } else if variable == carried {
                    flows.push((from, to));
                }
            }
        }
    }
    inventions.iter().any(|(cause, invented)| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![*invented]);
        while let Some(position) = pending.pop() {
            if reached.insert(position) {
                pending.extend(chain!(&flows, &inventions).filter(|(from, _)| *from == position).map(|(_, to)| *to));
            }
        }
        reached.contains(cause)
    })
}
