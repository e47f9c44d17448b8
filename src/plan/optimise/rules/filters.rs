//! Moves each part of a condition as near to the scans as it can go.

use egg::Id;
use itertools::Itertools;

use crate::base::Expr;
use crate::plan::JoinKind;
use crate::plan::Window;
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::scalar::{cheaply_through, required_columns};
use crate::plan::optimise::term::{Node, Operator, moved, position, positions};

use super::{filter, form, join, types, with_inputs};

pub fn push(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Filter(condition) = &*node.operator else { return None };
    let below = form(graph, node.inputs[0]);
    let input = *below.inputs.first()?;
    let width = types(graph, input).len();
    match &*below.operator {
        Operator::Filter(earlier) => Some(filter(graph, input, Expr::all([earlier.clone(), condition.clone()]))),
        Operator::Union | Operator::Distinct => {
            let inputs = below.inputs.iter().map(|input| filter(graph, *input, condition.clone())).collect_vec();
            Some(with_inputs(graph, &below, &inputs))
        }
        Operator::Project(cells) => push_parts(graph, condition, &below, |part| cheaply_through(part, cells)),
        Operator::Group(keys, _) if !keys.is_empty() => push_parts(graph, condition, &below, |part| {
            positions(part).all(|at| at < keys.len()).then(|| moved(part, |at| keys[at]))
        }),
        Operator::Window(windows) => push_parts(graph, condition, &below, |part| {
            positions(part).all(|at| windows.iter().all(|window| partitions_by(window, at))).then(|| part.clone())
        }),
        Operator::Join(JoinKind::Inner, on) => {
            Some(join(graph, JoinKind::Inner, input, below.inputs[1], Expr::all([on.clone(), condition.clone()])))
        }
        // The rows that only a left join has are null on the right.
        Operator::Join(JoinKind::Left, on) if required_columns(condition).iter().any(|at| *at >= width) => {
            Some(join(graph, JoinKind::Inner, input, below.inputs[1], Expr::all([on.clone(), condition.clone()])))
        }
        Operator::Join(..) | Operator::Split(..) => push_parts(graph, condition, &below, |part| on_left(part, width)),
        _ => None,
    }
}

/// Filters the first input of `below` by the parts that `lowered` can put in its terms.
fn push_parts(
    graph: &mut Graph,
    condition: &Expr,
    below: &Node,
    lowered: impl Fn(&Expr) -> Option<Expr>,
) -> Option<Id> {
    let (pushed, rest) = separate(condition, lowered);
    if rest == *condition {
        return None;
    }
    let mut inputs = below.inputs.clone();
    inputs[0] = filter(graph, inputs[0], pushed);
    let operator = with_inputs(graph, below, &inputs);
    Some(filter(graph, operator, rest))
}

pub fn push_join_condition(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Join(kind, on) = &*node.operator else { return None };
    let width = types(graph, node.inputs[0]).len();
    // A left row that fails the condition of a left or anti join is in the result.
    let drops_unmatched = matches!(kind, JoinKind::Inner | JoinKind::Semi);
    let (of_left, rest) = separate(on, |part| on_left(part, width).filter(|_| drops_unmatched));
    let (of_right, rest) =
        separate(&rest, |part| positions(part).all(|at| at >= width).then(|| moved(part, |at| at - width)));
    if rest == *on {
        return None;
    }
    let left = filter(graph, node.inputs[0], of_left);
    let right = filter(graph, node.inputs[1], of_right);
    Some(join(graph, *kind, left, right, rest))
}

/// The parts that `lowered` accepts, as it gives them, and the others.
fn separate(condition: &Expr, lowered: impl Fn(&Expr) -> Option<Expr>) -> (Expr, Expr) {
    let parts = condition.conjuncts().iter().map(|part| lowered(part).ok_or_else(|| part.clone()));
    let (accepted, others): (Vec<_>, Vec<_>) = parts.partition_result();
    (Expr::all(accepted), Expr::all(others))
}

fn on_left(part: &Expr, width: usize) -> Option<Expr> {
    positions(part).all(|at| at < width).then(|| part.clone())
}

fn partitions_by(window: &Window, at: usize) -> bool {
    let (Window::Count(peers) | Window::Rank(peers, _)) = window;
    peers.iter().any(|peer| position(peer) == Some(at))
}
