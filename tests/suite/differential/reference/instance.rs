//! A set of facts, with labelled nulls or without, and the ways in which atoms match it.

use std::collections::{BTreeMap, BTreeSet};

use super::order::Comparison;
use crate::differential::body::{Atom, Name, Term, Value, Variable};

pub type Binding = BTreeMap<Variable, Value>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub predicate: Name,
    pub values: Vec<Value>,
}

/// No world has these facts.
#[derive(Debug)]
pub struct Contradiction;

#[derive(Clone, Debug, Default)]
pub struct Instance {
    pub facts: BTreeSet<Fact>,
    /// Facts that are stated to be false.
    pub denied: BTreeSet<Fact>,
    /// What is stated about unknown numbers.
    pub comparisons: Vec<Comparison>,
    labels: usize,
}

pub fn value_of(term: Term, binding: &Binding) -> Option<Value> {
    match term {
        Term::Variable(variable) => binding.get(&variable).copied(),
        Term::Constant(value) => Some(value),
    }
}

impl Fact {
    pub fn of(atom: &Atom, binding: &Binding) -> Fact {
        let values = atom.terms.iter().map(|term| value_of(*term, binding).expect("the atom's variables are bound"));
        Fact { predicate: atom.predicate, values: values.collect() }
    }
}

impl Instance {
    pub fn unknown(&mut self) -> Value {
        self.labels += 1;
        Value::Unknown(self.labels)
    }

    /// Gives a new unknown to each of the variables that has no value.
    pub fn invent(&mut self, variables: impl IntoIterator<Item = Variable>, binding: &mut Binding) {
        for variable in variables {
            binding.entry(variable).or_insert_with(|| self.unknown());
        }
    }

    /// The facts of a predicate whose first values are `start`.
    pub fn starting(&self, predicate: Name, start: Vec<Value>) -> impl Iterator<Item = &[Value]> {
        let from = self.facts.range(Fact { predicate, values: start.clone() }..);
        from.take_while(move |fact| fact.predicate == predicate && fact.values.starts_with(&start))
            .map(|fact| fact.values.as_slice())
    }

    /// Every extension of the binding that makes the atom a fact.
    pub fn matches(&self, atom: &Atom, binding: &Binding) -> Vec<Binding> {
        let extend = |values: &[Value]| {
            let mut extended = binding.clone();
            let fits = atom.terms.iter().zip(values).all(|(term, value)| match term {
                Term::Variable(variable) => extended.entry(*variable).or_insert(*value) == value,
                Term::Constant(constant) => constant == value,
            });
            fits.then_some(extended)
        };
        let start = atom.terms.iter().map_while(|term| value_of(*term, binding)).collect();
        self.starting(atom.predicate, start).filter_map(extend).collect()
    }

    pub fn join(&self, atoms: &[Atom], binding: Binding) -> Vec<Binding> {
        atoms
            .iter()
            .fold(vec![binding], |bindings, atom| bindings.iter().flat_map(|each| self.matches(atom, each)).collect())
    }

    /// Makes the two values of each pair one value, everywhere.
    pub fn merge(&mut self, pairs: Vec<(Value, Value)>) -> Result<(), Contradiction> {
        let mut replaced = BTreeMap::new();
        let resolve = |replaced: &BTreeMap<Value, Value>, mut value| {
            while let Some(next) = replaced.get(&value) {
                value = *next;
            }
            value
        };
        for (left, right) in pairs {
            let (left, right) = (resolve(&replaced, left), resolve(&replaced, right));
            if left == right {
                continue;
            }
            // Known values sort first, so they are the ones that stay.
            let (stays, goes) = (left.min(right), left.max(right));
            if goes.is_known() {
                return Err(Contradiction);
            }
            replaced.insert(goes, stays);
        }
        let resolve = |value| resolve(&replaced, value);
        let rewrite = |fact: &Fact| Fact { values: fact.values.iter().copied().map(resolve).collect(), ..*fact };
        self.facts = self.facts.iter().map(rewrite).collect();
        self.denied = self.denied.iter().map(rewrite).collect();
        for Comparison(left, _, right) in &mut self.comparisons {
            (*left, *right) = (resolve(*left), resolve(*right));
        }
        Ok(())
    }
}
