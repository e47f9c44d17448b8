//! Makes one list of cells out of several.

use egg::Id;
use itertools::Itertools;

use crate::base::{Expr, Type};
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::scalar::fused;
use crate::plan::optimise::term::{Node, Operator, position};

use super::{form, project, types, union};

pub fn changes_nothing(cells: &[Expr], input: &[Type]) -> bool {
    cells.iter().map(position).eq((0..input.len()).map(Some))
}

pub fn fuse(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Project(outer) = &*node.operator else { return None };
    if changes_nothing(outer, types(graph, node.inputs[0])) {
        return Some(node.inputs[0]);
    }
    let below = form(graph, node.inputs[0]);
    let Operator::Project(inner) = &*below.operator else { return None };
    Some(project(graph, below.inputs[0], fused(outer, inner)?))
}

/// Only one that calls nothing, since each input gets a copy.
pub fn push_into_union(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Project(cells) = &*node.operator else { return None };
    let below = form(graph, node.inputs[0]);
    if *below.operator != Operator::Union || cells.iter().any(|cell| matches!(cell, Expr::Call(..))) {
        return None;
    }
    let inputs = below.inputs.iter().map(|input| project(graph, *input, cells.clone())).collect_vec();
    Some(union(graph, &inputs))
}
