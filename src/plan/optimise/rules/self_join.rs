//! A join that looks up, by its key, a row that the other side was made from reads that row at once instead.

use egg::Id;
use itertools::Itertools;

use crate::base::{Expr, Set};
use crate::plan::JoinKind;
use crate::plan::optimise::graph::Graph;
use crate::plan::optimise::scalar::{cheaply_through, equalities, only_tests};
use crate::plan::optimise::term::{Node, Operator, column, identity, moved, position, positions};

use super::{Selection, facts, form, join, project, types, with_inputs};

/// How many operators down the first scan may be.
const REACH: usize = 12;

pub fn merge(graph: &mut Graph, node: &Node) -> Option<Id> {
    let Operator::Join(kind, on) = &*node.operator else { return None };
    let (left, right) = (node.inputs[0], node.inputs[1]);
    let merged = absorb_right(graph, *kind, left, right, on);
    if merged.is_some() || *kind != JoinKind::Inner {
        return merged;
    }
    let (left_width, right_width) = (types(graph, left).len(), types(graph, right).len());
    let on = moved(on, |at| if at < left_width { at + right_width } else { at - left_width });
    let swapped = absorb_right(graph, *kind, right, left, &on)?;
    let mut cells = identity(types(graph, swapped));
    cells.rotate_left(right_width);
    Some(project(graph, swapped, cells))
}

fn absorb_right(graph: &mut Graph, kind: JoinKind, left: Id, right: Id, on: &Expr) -> Option<Id> {
    let width = types(graph, left).len();
    let Selection { source, condition, cells } = Selection::of(graph, right);
    let links = equalities(on).filter(|(at, _)| *at < width).filter_map(|(at, other)| {
        Some(Link { column: at, in_source: position(&cells[position(other)?.checked_sub(width)?])? })
    });
    let links = links.collect_vec();
    let lookup = Lookup { source, columns: cells.iter().chain([&condition]).flat_map(positions).collect() };
    let widened = lookup.widen(graph, left, &links, REACH)?;

    let relocated = |expr: &Expr| moved(expr, |at| width + lookup.columns.get_index_of(&at).unwrap_or_default());
    let mut cells = identity(types(graph, left)).into_iter().chain(cells.iter().map(relocated)).collect_vec();
    let matched = Expr::all([relocated(&condition), cheaply_through(on, &cells)?]);
    let condition = match kind {
        JoinKind::Inner | JoinKind::Semi => matched,
        JoinKind::Anti => matched.untrue(),
        // Each right cell repeats the condition.
        JoinKind::Left if only_tests(&matched) => {
            cells[width..].iter_mut().for_each(|cell| *cell = cell.clone().only_if(matched.clone()));
            Expr::TRUE
        }
        JoinKind::Left => return None,
    };
    if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
        cells.truncate(width);
    }
    Some(Selection { source: widened, condition, cells }.add(graph))
}

/// A column that the join equates with one of the source.
#[derive(Clone, Copy)]
struct Link {
    column: usize,
    in_source: usize,
}

/// The columns that a join fetches from a relation.
struct Lookup {
    source: Id,
    columns: Set<usize>,
}

impl Lookup {
    /// The relation with the fetched columns added, if each of its rows has a source row's key in the linked columns.
    fn widen(&self, graph: &mut Graph, id: Id, links: &[Link], reach: usize) -> Option<Id> {
        if reach == 0 || !facts(graph, self.source).is_unique_on(links.iter().map(|link| link.in_source)) {
            return None;
        }
        if graph.find(id) == self.source {
            return self.widen_source(graph, links);
        }
        let node = form(graph, id);
        match &*node.operator {
            Operator::Filter(_) | Operator::Distinct => {
                let input = self.widen(graph, node.inputs[0], links, reach - 1)?;
                Some(with_inputs(graph, &node, &[input]))
            }
            Operator::Project(cells) => {
                let width = types(graph, node.inputs[0]).len();
                let input = self.widen(graph, node.inputs[0], &follow(links, |at| position(&cells[at])), reach - 1)?;
                let cells = [cells, &identity(types(graph, input))[width..]].concat();
                Some(project(graph, input, cells))
            }
            Operator::Join(kind, on) => self.widen_join(graph, *kind, &node.inputs, on, links, reach - 1),
            _ => None,
        }
    }

    fn widen_source(&self, graph: &mut Graph, links: &[Link]) -> Option<Id> {
        let same = links.iter().filter(|link| link.column == link.in_source).map(|link| link.column);
        facts(graph, self.source).is_unique_on(same).then(|| {
            let types = types(graph, self.source);
            let fetched = self.columns.iter().map(|at| column(*at, types[*at]));
            let cells = identity(types).into_iter().chain(fetched).collect();
            project(graph, self.source, cells)
        })
    }

    fn widen_join(
        &self,
        graph: &mut Graph,
        kind: JoinKind,
        sides: &[Id],
        on: &Expr,
        links: &[Link],
        reach: usize,
    ) -> Option<Id> {
        let (width, added) = (types(graph, sides[0]).len(), self.columns.len());
        if let Some(left) = self.widen(graph, sides[0], &follow(links, |at| (at < width).then_some(at)), reach) {
            let joined = join(graph, kind, left, sides[1], moved(on, |at| if at < width { at } else { at + added }));
            let mut cells = identity(types(graph, joined));
            cells[width..].rotate_left(added);
            return Some(project(graph, joined, cells));
        }
        // The right columns of a left join may come from no row at all.
        if kind != JoinKind::Inner {
            return None;
        }
        let right = self.widen(graph, sides[1], &follow(links, |at| at.checked_sub(width)), reach)?;
        Some(join(graph, kind, sides[0], right, on.clone()))
    }
}

/// The links whose columns are copies of an input's.
fn follow(links: &[Link], origin: impl Fn(usize) -> Option<usize>) -> Vec<Link> {
    links.iter().filter_map(|link| Some(Link { column: origin(link.column)?, ..*link })).collect()
}
