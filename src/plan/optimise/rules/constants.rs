//! Works out what does not depend on the data.

use egg::Id;

use crate::base::Expr;
use crate::plan::JoinKind;
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::simplify;
use crate::plan::optimise::term::{Node, Operator, identity};

use super::{add, facts, filter, form, join, project, types, union};

pub fn fold_expressions(graph: &mut Graph, node: &Node) -> Option<Id> {
    let input = *node.inputs.first()?;
    let present = &facts(graph, input).present;
    match &*node.operator {
        Operator::Filter(condition) => {
            let simpler = simplify::condition(condition, present);
            (simpler != *condition || simpler == Expr::TRUE).then(|| filter(graph, input, simpler))
        }
        Operator::Project(cells) => {
            let simpler: Vec<Expr> = cells.iter().map(|cell| simplify::value(cell, present)).collect();
            (simpler != *cells).then(|| project(graph, input, simpler))
        }
        Operator::Join(kind, on) => {
            let right = node.inputs[1];
            let simpler = simplify::condition(on, &[present.as_slice(), &facts(graph, right).present].concat());
            (simpler != *on).then(|| join(graph, *kind, input, right, simpler))
        }
        _ => None,
    }
}

pub fn propagate_empty(graph: &mut Graph, node: &Node) -> Option<Id> {
    let first = *node.inputs.first()?;
    let has_no_row = match &*node.operator {
        Operator::Union => {
            let rest: Vec<Id> = node.inputs.iter().copied().filter(|input| !is_empty(graph, *input)).collect();
            if !rest.is_empty() {
                return (rest.len() < node.inputs.len()).then(|| union(graph, &rest));
            }
            true
        }
        Operator::Join(kind, on) if *on == Expr::FALSE || is_empty(graph, node.inputs[1]) => match kind {
            JoinKind::Inner | JoinKind::Semi => true,
            JoinKind::Anti => return Some(first),
            JoinKind::Left => return Some(padded(graph, first, node.inputs[1])),
        },
        Operator::Filter(condition) if *condition == Expr::FALSE => true,
        Operator::Group(keys, _) if keys.is_empty() => false,
        _ => is_empty(graph, first),
    };
    has_no_row.then(|| {
        let whole = graph.add(node.clone());
        add(graph, Operator::Empty(types(graph, whole).to_vec()), &[])
    })
}

fn is_empty(graph: &Graph, id: Id) -> bool {
    matches!(*form(graph, id).operator, Operator::Empty(_))
}

/// The left rows, with nulls for the right columns.
fn padded(graph: &mut Graph, left: Id, right: Id) -> Id {
    let mut cells = identity(types(graph, left));
    cells.extend(types(graph, right).iter().copied().map(Expr::null));
    project(graph, left, cells)
}
