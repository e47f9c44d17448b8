//! From a relation to its term.

use egg::Id;
use hashbrown::HashMap;

use crate::base::{Expr, Var};
use crate::plan::{JoinKind, Rel};

use super::term::{Node, Operator, Term, column};
use super::walk::{map_summary, map_window};

pub fn lower(rel: &Rel) -> Term {
    let mut term = Term::default();
    add(rel, &mut term);
    term
}

/// Gives the variable of each column too.
fn add(rel: &Rel, term: &mut Term) -> (Id, Vec<Var>) {
    let (mut ids, mut inputs): (Vec<_>, Vec<_>) = inputs(rel).into_iter().map(|input| add(input, term)).unzip();
    match rel {
        Rel::Scan(stage, _) => ids.push(term.add(Node::new(Operator::Scan(*stage), &[]))),
        Rel::Union(_) => inputs.truncate(1),
        _ => {}
    }
    let id = term.add(Node::new(operator(rel, &inputs), &ids));
    (id, variables(rel, inputs))
}

fn inputs(rel: &Rel) -> Vec<&Rel> {
    match rel {
        Rel::Scan(..) | Rel::Unit | Rel::Empty(_) => Vec::new(),
        Rel::Filter(input, _)
        | Rel::Project(input, _)
        | Rel::Distinct(input)
        | Rel::Group(input, ..)
        | Rel::Window(input, _)
        | Rel::Split(input, ..) => vec![input],
        Rel::Join(_, left, right, _) => vec![left, right],
        Rel::Union(inputs) => inputs.iter().collect(),
    }
}

fn operator(rel: &Rel, inputs: &[Vec<Var>]) -> Operator {
    let positions: HashMap<Var, usize> = inputs.iter().flatten().copied().zip(0..).collect();
    let place = |expr: &Expr| expr.rename(|var| Var::new(positions[&var]));
    match rel {
        Rel::Scan(_, columns) => Operator::Project(columns.iter().map(|(at, read)| column(*at, read.ty)).collect()),
        Rel::Unit => Operator::Unit,
        Rel::Empty(columns) => Operator::Empty(columns.iter().map(|column| column.ty).collect()),
        Rel::Filter(_, condition) => Operator::Filter(place(condition)),
        Rel::Project(_, cells) => Operator::Project(cells.iter().map(|(_, cell)| place(cell)).collect()),
        Rel::Join(kind, _, _, on) => Operator::Join(*kind, place(on)),
        Rel::Union(inputs) if inputs.is_empty() => Operator::Empty(Vec::new()),
        Rel::Union(_) => Operator::Union,
        Rel::Distinct(_) => Operator::Distinct,
        Rel::Group(_, keys, summaries) => Operator::Group(
            keys.iter().map(|key| positions[&key.var]).collect(),
            summaries.iter().map(|(_, summary)| map_summary(summary, place)).collect(),
        ),
        Rel::Window(_, added) => Operator::Window(added.iter().map(|(_, window)| map_window(window, place)).collect()),
        Rel::Split(_, _, text, separator) => Operator::Split(place(text), separator.clone()),
    }
}

/// As [`Rel::columns`], without going down the inputs again.
fn variables(rel: &Rel, inputs: Vec<Vec<Var>>) -> Vec<Var> {
    let sides = if matches!(rel, Rel::Join(JoinKind::Inner | JoinKind::Left, ..)) { 2 } else { 1 };
    let kept = inputs.into_iter().take(sides).flatten();
    match rel {
        Rel::Filter(..) | Rel::Join(..) | Rel::Union(_) | Rel::Distinct(_) => kept.collect(),
        Rel::Window(_, added) => kept.chain(added.iter().map(|(var, _)| *var)).collect(),
        Rel::Split(_, part, ..) => kept.chain([*part]).collect(),
        Rel::Scan(..) | Rel::Unit | Rel::Empty(_) | Rel::Project(..) | Rel::Group(..) => {
            rel.columns().iter().map(|column| column.var).collect()
        }
    }
}
