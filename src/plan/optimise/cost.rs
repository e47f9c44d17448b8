//! A rough price for a plan, which knows nothing of the data: the rows that each operator takes in, by its kind.

use egg::{CostFunction, Id};

use crate::plan::JoinKind;

use super::graph::Graph;
use super::scalar::size;
use super::term::{Node, Operator};

const STAGE_ROWS: u64 = 1 << 24;

/// Enough for one more operator to outweigh a longer expression.
const FEWEST_ROWS: u64 = 1 << 12;

pub fn rows(operator: &Operator, inputs: impl Iterator<Item = u64>) -> u64 {
    let rows = match operator {
        Operator::Scan(_) => STAGE_ROWS,
        Operator::Filter(_) => inputs.sum::<u64>() / 2,
        Operator::Union => inputs.fold(0, u64::saturating_add),
        _ => inputs.max().unwrap_or(0),
    };
    rows.max(FEWEST_ROWS)
}

pub struct Cost<'a>(pub &'a Graph);

impl CostFunction<Node> for Cost<'_> {
    type Cost = u128;

    fn cost<C: FnMut(Id) -> u128>(&mut self, node: &Node, mut cost_of: C) -> u128 {
        let (per_row, text) = match &*node.operator {
            Operator::Filter(condition) => (1, size(condition)),
            Operator::Project(cells) => (2, cells.iter().map(size).sum()),
            Operator::Join(JoinKind::Left, on) => (33, size(on)),
            Operator::Join(_, on) => (32, size(on)),
            Operator::Distinct => (16, 0),
            Operator::Group(..) | Operator::Window(_) | Operator::Split(..) => (24, 0),
            Operator::Scan(_) | Operator::Union => (1, 1),
            Operator::Unit | Operator::Empty(_) => (0, 0),
        };
        let inputs = node.inputs.iter().map(|input| cost_of(*input) + per_row * u128::from(self.0[*input].data.rows));
        1 + text as u128 + inputs.sum::<u128>()
    }
}
