//! The equivalences, each of which keeps the bag of rows and the order of the columns, and what they share.

mod constants;
mod filters;
mod keys;
mod projections;
mod self_join;
mod unions;

use egg::{Id, Rewrite};

use crate::base::{Expr, Type};
use crate::plan::JoinKind;

use super::facts::Facts;
use super::graph::{Graph, Rule, Rules};
use super::term::{Node, Operator, identity};

/// In the order in which each round tries them: those that remove an operator come before those that move one.
pub fn all() -> Rules {
    let rules = [
        ("fold-expressions", Rule(constants::fold_expressions)),
        ("propagate-empty", Rule(constants::propagate_empty)),
        ("fuse-projections", Rule(projections::fuse)),
        ("flatten-union", Rule(unions::flatten)),
        ("drop-by-key", Rule(keys::drop_operator)),
        ("drop-unused-join", Rule(keys::drop_unused_join)),
        ("merge-self-join", Rule(self_join::merge)),
        ("push-filter", Rule(filters::push)),
        ("push-join-condition", Rule(filters::push_join_condition)),
        ("push-projection", Rule(projections::push_into_union)),
        ("drop-inner-distinct", Rule(keys::drop_inner_distinct)),
        ("merge-selections", Rule(unions::merge_selections)),
        ("factor-joins", Rule(unions::factor_joins)),
    ];
    // egg refuses only a rule with an unbound pattern variable, and these have no variables.
    rules.into_iter().flat_map(|(name, rule)| Rewrite::new(name, rule, rule)).collect()
}

fn form(graph: &Graph, id: Id) -> Node {
    graph[id].data.newest.clone()
}

fn types(graph: &Graph, id: Id) -> &[Type] {
    &graph[id].data.types
}

fn facts(graph: &Graph, id: Id) -> &Facts {
    &graph[id].data.facts
}

fn add(graph: &mut Graph, operator: Operator, inputs: &[Id]) -> Id {
    graph.add(Node::new(operator, inputs))
}

/// The node's operator over other inputs.
fn with_inputs(graph: &mut Graph, node: &Node, inputs: &[Id]) -> Id {
    graph.add(Node { operator: node.operator.clone(), inputs: inputs.into() })
}

fn filter(graph: &mut Graph, input: Id, condition: Expr) -> Id {
    if condition == Expr::TRUE { input } else { add(graph, Operator::Filter(condition), &[input]) }
}

fn project(graph: &mut Graph, input: Id, cells: Vec<Expr>) -> Id {
    if projections::changes_nothing(&cells, types(graph, input)) {
        return input;
    }
    add(graph, Operator::Project(cells), &[input])
}

fn join(graph: &mut Graph, kind: JoinKind, left: Id, right: Id, on: Expr) -> Id {
    add(graph, Operator::Join(kind, on), &[left, right])
}

fn union(graph: &mut Graph, inputs: &[Id]) -> Id {
    if let [only] = inputs { *only } else { add(graph, Operator::Union, inputs) }
}

/// Any relation, seen as a projection of a filter of another. Either may do nothing.
struct Selection {
    source: Id,
    condition: Expr,
    cells: Vec<Expr>,
}

impl Selection {
    fn of(graph: &Graph, id: Id) -> Selection {
        let top = form(graph, id);
        let (below, cells) = match &*top.operator {
            Operator::Project(cells) => (top.inputs[0], cells.clone()),
            _ => (id, identity(types(graph, id))),
        };
        let next = form(graph, below);
        let (source, condition) = match &*next.operator {
            Operator::Filter(condition) => (next.inputs[0], condition.clone()),
            _ => (below, Expr::TRUE),
        };
        Selection { source: graph.find(source), condition, cells }
    }

    fn add(self, graph: &mut Graph) -> Id {
        let filtered = filter(graph, self.source, self.condition);
        project(graph, filtered, self.cells)
    }
}
