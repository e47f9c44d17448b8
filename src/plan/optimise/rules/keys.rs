//! Drops work on duplicates where there are none, or where they make no difference.

use egg::Id;
use itertools::Itertools;

use crate::base::{Expr, Op, Type};
use crate::plan::optimise::facts::fixed_columns;
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::term::{Node, Operator, column, identity, position, positions};
use crate::plan::{JoinKind, Summary, Window};

use super::{add, facts, form, project, types, with_inputs};

/// How many operators down a `Distinct` looks for another.
const DISTINCT_REACH: usize = 4;

pub fn drop_operator(graph: &mut Graph, node: &Node) -> Option<Id> {
    let input = *node.inputs.first()?;
    let (known, columns) = (facts(graph, input), types(graph, input));
    match &*node.operator {
        Operator::Distinct => known.has_key().then_some(input),
        Operator::Group(keys, summaries) if !keys.is_empty() => {
            let grouping = keys.iter().map(|key| column(*key, columns[*key]));
            if known.is_unique_on(keys.iter().copied()) {
                let cells = grouping.chain(summaries.iter().map(of_one_row)).collect();
                return Some(project(graph, input, cells));
            }
            let cells = summaries.is_empty().then(|| grouping.collect())?;
            let projected = project(graph, input, cells);
            Some(add(graph, Operator::Distinct, &[projected]))
        }
        Operator::Window(windows) => {
            let is_alone = |(Window::Count(peers) | Window::Rank(peers, _)): &Window| {
                known.is_unique_on(peers.iter().filter_map(position))
            };
            let ones = windows.iter().map(|_| Expr::integer(1));
            let cells = windows.iter().all(is_alone).then(|| identity(columns).into_iter().chain(ones).collect())?;
            Some(project(graph, input, cells))
        }
        _ => None,
    }
}

fn of_one_row(summary: &Summary) -> Expr {
    match summary {
        Summary::Count(expr) | Summary::CountDistinct(expr) => {
            Expr::Call(Op::Case, vec![expr.clone().null_test(), Expr::integer(0), Expr::integer(1)], Type::Integer)
        }
        Summary::Min(expr) | Summary::Max(expr) | Summary::First(expr, _) => expr.clone(),
        Summary::Sum(expr, ty) | Summary::Avg(expr, ty) => expr.clone().cast(*ty),
    }
}

/// A left join that finds at most one partner, of which nothing is read.
pub fn drop_unused_join(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Project(cells) = &*node.operator else { return None };
    let below = form(graph, node.inputs[0]);
    let Operator::Join(JoinKind::Left, on) = &*below.operator else { return None };
    let width = types(graph, below.inputs[0]).len();
    let fixed = fixed_columns(on, |at| at >= width).into_iter().map(|at| at - width);
    let is_unused = cells.iter().flat_map(positions).all(|at| at < width);
    (is_unused && facts(graph, below.inputs[1]).is_unique_on(fixed))
        .then(|| project(graph, below.inputs[0], cells.clone()))
}

pub fn drop_inner_distinct(graph: &mut Graph, node: &Node) -> Option<Id> {
    let counts_rows = |summary: &Summary| matches!(summary, Summary::Count(_) | Summary::Sum(..) | Summary::Avg(..));
    let side = match &*node.operator {
        Operator::Distinct => 0,
        Operator::Group(_, summaries) if !summaries.iter().any(counts_rows) => 0,
        Operator::Join(JoinKind::Semi | JoinKind::Anti, _) => 1,
        _ => return None,
    };
    let mut inputs = node.inputs.clone();
    inputs[side] = with_duplicates(graph, inputs[side], DISTINCT_REACH)?;
    Some(with_inputs(graph, node, &inputs))
}

/// The same set of rows with a `Distinct` less. One below a join stays, since it keeps the join small.
fn with_duplicates(graph: &mut Graph, id: Id, reach: usize) -> Option<Id> {
    let node = form(graph, id);
    match &*node.operator {
        Operator::Distinct => Some(node.inputs[0]),
        Operator::Filter(_) | Operator::Project(_) | Operator::Union if reach > 0 => {
            let relaxed = |input: &Id| with_duplicates(graph, *input, reach - 1).unwrap_or(*input);
            let inputs = node.inputs.iter().map(relaxed).collect_vec();
            (*inputs != *node.inputs).then(|| with_inputs(graph, &node, &inputs))
        }
        _ => None,
    }
}
