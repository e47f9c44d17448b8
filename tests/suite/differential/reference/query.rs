//! Evaluates a body from left to right, with an unknown as a value that equals only itself.

use super::instance::{Binding, Fact, Instance, value_of};
use super::order::Comparison;
use crate::differential::body::{Literal, Operator, Variables};

pub struct Query<'a> {
    pub instance: &'a Instance,
    /// Whether a fact is false, for `not`.
    pub refutes: &'a dyn Fn(Fact) -> bool,
    /// The variables for which an unknown is no answer.
    pub shown: Variables,
}

impl Query<'_> {
    /// A variable of an `optional` that has no answer is left out of the binding.
    pub fn answers(&self, body: &[Literal], binding: &Binding) -> Vec<Binding> {
        let mut answers = body.iter().fold(vec![binding.clone()], |bindings, literal| {
            bindings.into_iter().flat_map(|each| self.step(literal, each)).collect()
        });
        answers
            .retain(|answer| answer.iter().all(|(variable, value)| value.is_known() || !self.shown.contains(variable)));
        answers
    }

    fn step(&self, literal: &Literal, mut binding: Binding) -> Vec<Binding> {
        let holds = match literal {
            Literal::Atom(atom) => return self.instance.matches(atom, &binding),
            Literal::Either(alternatives) => {
                return alternatives.iter().flat_map(|inner| self.answers(inner, &binding)).collect();
            }
            Literal::Optional(inner) => {
                let answers = self.answers(inner, &binding);
                return if answers.is_empty() { vec![binding] } else { answers };
            }
            Literal::Not(atom) => (self.refutes)(Fact::of(atom, &binding)),
            Literal::Compare(left, operator, right) => {
                let right = value_of(*right, &binding).expect("comparisons come after the atoms that bind them");
                if *operator == Operator::Equal {
                    binding.entry(*left).or_insert(right);
                }
                Comparison(binding[left], *operator, right).follows_from(&self.instance.comparisons)
            }
        };
        if holds { vec![binding] } else { Vec::new() }
    }
}
