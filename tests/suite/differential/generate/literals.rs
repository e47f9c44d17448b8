//! Draws a body literal by literal, each tied to the ones before it.

use itertools::{Itertools, chain};
use quickcheck::Gen;

use super::dice::Dice;
use crate::differential::body::{Atom, Literal, Name, Operator, Sort, Term, Variable, Variables, atoms};
use crate::differential::model::{Count, Model, Predicate};

#[derive(Clone)]
pub struct Draft<'a> {
    model: &'a Model,
    pub literals: Vec<Literal>,
    /// Variables that are bound here or around here.
    pub usable: Variables,
    /// Those, and the ones that are local to an `optional` or an alternative.
    taken: Variables,
}

impl<'a> Draft<'a> {
    pub fn new(model: &'a Model) -> Self {
        Draft { model, literals: Vec::new(), usable: Variables::new(), taken: Variables::new() }
    }

    /// A draft for a part in brackets. Two of them name their new variables alike, and so may bind the same columns.
    pub fn nested(&self) -> Self {
        Draft { literals: Vec::new(), ..self.clone() }
    }

    pub fn push(&mut self, literal: Literal) {
        self.usable.extend(literal.binds());
        self.taken.extend(literal.mentions());
        self.literals.push(literal);
    }

    pub fn fresh(&mut self, sort: Sort) -> Variable {
        let mut candidates = (0..).map(|index| sort.variable(index));
        candidates.find(|variable| self.taken.insert(*variable)).expect("indices do not run out")
    }

    fn existing(&self, dice: &mut Gen, sort: Sort) -> Option<Variable> {
        dice.pick(self.usable.iter().copied().filter(|variable| variable.sort == sort))
    }

    fn can_join(&self, sort: Sort) -> bool {
        self.usable.iter().any(|variable| variable.sort == sort)
    }

    pub fn add_atoms(&mut self, dice: &mut Gen, count: usize) {
        let (model, length) = (self.model, self.literals.len() + count);
        for _ in 0..3 * count {
            let repeated = dice.pick(atoms(&self.literals)).map(|atom| model.predicate(atom.predicate));
            let joinable =
                model.predicates.iter().filter(|each| each.ranges.iter().any(|range| self.can_join(range.sort)));
            let predicate =
                repeated.filter(|each| !each.is_entity() && dice.chance(25)).or_else(|| dice.pick(joinable));
            let predicate = predicate.unwrap_or_else(|| dice.one_of(&model.predicates));
            self.add_atom(dice, predicate, 20);
            if self.literals.len() == length {
                break;
            }
        }
    }

    /// One position joins the atom to the rest, an object if it can. Each other one reuses a variable by that chance.
    pub fn add_atom(&mut self, dice: &mut Gen, predicate: &Predicate, percent_reused: u8) {
        let sorts = predicate.ranges.iter().map(|range| range.sort).collect_vec();
        let joinable = sorts.iter().positions(|sort| self.can_join(*sort));
        let on_object = dice.pick(joinable.clone().filter(|at| sorts[*at].is_object())).filter(|_| dice.chance(85));
        let joint = on_object.or_else(|| dice.pick(joinable));
        let mut terms: Vec<Term> = Vec::new();
        for (at, sort) in sorts.into_iter().enumerate() {
            let earlier = dice.pick(terms.iter().filter_map(|term| term.variable()).filter(|each| each.sort == sort));
            let reused = self.existing(dice, sort).filter(|_| joint == Some(at) || dice.chance(percent_reused));
            terms.push(match reused.or(earlier.filter(|_| dice.chance(8))) {
                Some(variable) => Term::Variable(variable),
                None if !sort.is_object() && dice.chance(8) => Term::Constant(dice.value(sort)),
                None => Term::Variable(self.fresh(sort)),
            });
        }
        // What the schema implies of the atoms so far is worth a few cases, but not as many as chance gives it.
        let is_implied = match predicate.count() {
            Some(Count::One | Count::Optional) => self.states(predicate.name, terms[0]),
            _ => predicate.is_root() && joint.is_some(),
        };
        let atom = Literal::Atom(Atom { predicate: predicate.name, terms });
        if !self.literals.contains(&atom) && (!is_implied || dice.chance(15)) {
            self.push(atom);
        }
    }

    fn states(&self, attribute: Name, object: Term) -> bool {
        atoms(&self.literals).any(|atom| atom.predicate == attribute && atom.terms[0] == object)
    }

    /// Gives each of the objects, by that chance, the attributes of one of its keys; and so on for the owners of weak ones.
    pub fn add_keys(&mut self, dice: &mut Gen, objects: Variables, percent: u8) {
        let model = self.model;
        for object in objects {
            let is_its =
                |key: &&Vec<Name>| key.first().is_some_and(|name| model.predicate(name).ranges[0].sort == object.sort);
            let key = dice.pick(chain!(model.keys(), [&model.identifier]).filter(is_its));
            for name in key.filter(|_| dice.chance(percent)).into_iter().flatten() {
                if self.states(name, Term::Variable(object)) {
                    continue;
                }
                let value = self.fresh(model.predicate(name).ranges[1].sort);
                self.push(Literal::Atom(Atom::new(name, [object, value])));
                self.add_keys(dice, Variables::from([value]), percent);
            }
        }
    }

    pub fn add_comparison(&mut self, dice: &mut Gen) {
        let Some(left) = self.existing(dice, Sort::Number) else { return };
        let other = self.existing(dice, Sort::Number).filter(|other| *other != left && dice.chance(40));
        let right = other.map_or_else(|| Term::Constant(dice.value(Sort::Number)), Term::Variable);
        let operators = [Operator::Unequal, Operator::Less, Operator::AtMost, Operator::Greater, Operator::AtLeast];
        self.push(Literal::Compare(left, dice.one_of(operators), right));
    }

    /// An atom of a child entity or a relationship, over variables that are bound already.
    pub fn test_atom(&self, dice: &mut Gen) -> Option<Atom> {
        let fitting = self.model.predicates.iter().filter(|each| {
            each.count().is_none() && !each.is_root() && each.ranges.iter().all(|range| self.can_join(range.sort))
        });
        let predicate = dice.pick(fitting)?;
        let variables: Option<Vec<_>> = predicate.ranges.iter().map(|range| self.existing(dice, range.sort)).collect();
        Some(Atom::new(predicate.name, variables?))
    }

    /// An `optional` of an atom or two, with the keys of the objects that it brings in.
    pub fn add_optional(&mut self, dice: &mut Gen, percent_compared: u8) {
        let mut inner = self.nested();
        let count = dice.one_of([1, 1, 2]);
        inner.add_atoms(dice, count);
        inner.add_keys(dice, &inner.usable - &self.usable, 80);
        if dice.chance(percent_compared) {
            inner.add_comparison(dice);
        }
        self.push(Literal::Optional(inner.literals));
    }
}
