//! What a row of a source says.

use itertools::chain;

use super::instance::{Binding, Fact, Instance, value_of};
use super::order::Comparison;
use super::reconcile;
use super::rules::IDENTIFIED;
use crate::differential::body::{Atom, Literal, conjunctions};
use crate::differential::model::{Model, Row, Source, shown};

/// One alternative of a source's body, for the cells of one row.
#[derive(Clone)]
pub struct Statement {
    source: usize,
    literals: Vec<Literal>,
    cells: Binding,
}

/// For each row, the alternatives that its cells leave open. One of them is true.
pub fn statements(model: &Model) -> Vec<Vec<Statement>> {
    let sources = model.sources.iter().enumerate();
    sources.flat_map(|(at, source)| source.rows.iter().map(move |row| alternatives(at, source, row))).collect()
}

fn alternatives(position: usize, source: &Source, row: &Row) -> Vec<Statement> {
    let columns = shown(&source.columns);
    let cells: Binding =
        source.columns.iter().zip(row).filter_map(|(column, cell)| Some((column.variable, (*cell)?))).collect();
    let fits = |literals: &[Literal]| {
        let mut mentioned = literals.iter().flat_map(Literal::mentions);
        mentioned.all(|variable| cells.contains_key(&variable) || !columns.contains(&variable))
            && literals.iter().filter_map(|literal| comparison(literal, &cells)).all(|each| each.follows_from(&[]))
    };
    let open = conjunctions(&source.body, &fits).into_iter().filter(|literals| fits(literals));
    open.map(|literals| Statement { source: position, literals, cells: cells.clone() }).collect()
}

/// The literal as a comparison of values, if it is one and both its sides are bound.
fn comparison(literal: &Literal, binding: &Binding) -> Option<Comparison> {
    let Literal::Compare(left, operator, right) = literal else { return None };
    Some(Comparison(*binding.get(left)?, *operator, value_of(*right, binding)?))
}

impl Statement {
    pub fn add_to(&self, instance: &mut Instance, model: &Model) {
        let mut binding = self.cells.clone();
        instance.invent(self.literals.iter().flat_map(Literal::mentions), &mut binding);
        for literal in &self.literals {
            match literal {
                Literal::Atom(atom) => reconcile::state(instance, model, Fact::of(atom, &binding), self.source),
                Literal::Not(atom) => instance.denied.extend([Fact::of(atom, &binding)]),
                other => instance.comparisons.extend(comparison(other, &binding)),
            }
        }
        for (person, columns) in model.identified(&model.sources[self.source]) {
            instance.facts.insert(Fact::of(&Atom::new(IDENTIFIED, chain!([person], columns)), &binding));
        }
    }
}
