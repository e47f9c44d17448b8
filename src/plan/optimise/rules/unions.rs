//! Flattens unions, and does once what several of their inputs do.

use egg::Id;
use itertools::Itertools;

use crate::base::{Expr, Map, Type};
use crate::plan::JoinKind;
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::term::{Node, Operator};

use super::{Selection, add, form, join, types, union};

pub fn flatten(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Union = &*node.operator else { return None };
    let parts = |input: &Id| {
        let below = form(graph, *input);
        if *below.operator == Operator::Union { below.inputs.to_vec() } else { vec![*input] }
    };
    let inputs = node.inputs.iter().flat_map(parts).collect_vec();
    (inputs.len() == 1 || *inputs != *node.inputs).then(|| union(graph, &inputs))
}

/// Under `Distinct`, the same cells of one relation under several conditions take one pass.
pub fn merge_selections(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Distinct = &*node.operator else { return None };
    let below = form(graph, node.inputs[0]);
    let Operator::Union = &*below.operator else { return None };
    let mut conditions: Map<(Id, Vec<Expr>), Vec<Expr>> = Map::default();
    for input in &below.inputs {
        let Selection { source, condition, cells } = Selection::of(graph, *input);
        conditions.entry((source, cells)).or_default().push(condition);
    }
    if conditions.len() == below.inputs.len() {
        return None;
    }
    let merge =
        |((source, cells), conditions)| Selection { source, condition: Expr::any(conditions), cells }.add(graph);
    let inputs = conditions.into_iter().map(merge).collect_vec();
    let united = union(graph, &inputs);
    Some(add(graph, Operator::Distinct, &[united]))
}

/// Joins that differ only in one side become a join with the union of those sides.
pub fn factor_joins(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Union = &*node.operator else { return None };
    [0, 1].into_iter().find_map(|varying| factor_side(graph, &node.inputs, varying))
}

fn factor_side(graph: &mut Graph, inputs: &[Id], varying: usize) -> Option<Id> {
    let mut sides: Map<Frame, Vec<Id>> = Map::default();
    let mut factored = Vec::new();
    for input in inputs {
        match Frame::around(graph, *input, varying) {
            Some((frame, side)) => sides.entry(frame).or_default().push(side),
            None => factored.push(*input),
        }
    }
    if sides.values().all(|sides| sides.len() == 1) {
        return None;
    }
    for (frame, sides) in sides {
        let united = union(graph, &sides);
        factored.push(frame.filled(graph, united, varying));
    }
    Some(union(graph, &factored))
}

/// A selection of a join, with a gap for one side.
#[derive(PartialEq, Eq, Hash)]
struct Frame {
    kind: JoinKind,
    on: Expr,
    shared: Id,
    gap: Vec<Type>,
    condition: Expr,
    cells: Vec<Expr>,
}

impl Frame {
    /// Gives the side that was in the gap too.
    fn around(graph: &Graph, id: Id, varying: usize) -> Option<(Frame, Id)> {
        let Selection { source, condition, cells } = Selection::of(graph, id);
        let node = form(graph, source);
        let Operator::Join(kind, on) = &*node.operator else { return None };
        let (side, shared) = (node.inputs[varying], graph.find(node.inputs[1 - varying]));
        // The other kinds ask whether a partner exists, which a union of right sides changes.
        (varying == 0 || *kind == JoinKind::Inner).then(|| {
            (Frame { kind: *kind, on: on.clone(), shared, gap: types(graph, side).to_vec(), condition, cells }, side)
        })
    }

    fn filled(self, graph: &mut Graph, side: Id, varying: usize) -> Id {
        let (left, right) = if varying == 0 { (side, self.shared) } else { (self.shared, side) };
        let source = join(graph, self.kind, left, right, self.on);
        Selection { source, condition: self.condition, cells: self.cells }.add(graph)
    }
}
