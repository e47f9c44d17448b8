//! Cycles of argument positions along which rules invent objects or values without end.

use std::collections::VecDeque;

use hashbrown::HashMap;
use itertools::Itertools;
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::base::{Diagnostic, Map, Set, Var};
use crate::logic::{Conjunction, Head, Logic, Origin, Rule, RuleId};
use crate::model::{Atom, EntityKind, Model, Notation, Pred, Range, Schema};

type Position = (Pred, usize);

/// A rule takes what is at one position to another, or invents something there.
#[derive(Clone, Copy)]
struct Step {
    rule: RuleId,
    invents: bool,
}

struct Positions {
    graph: DiGraph<Position, Step>,
    /// For each position on a cycle that invents, the number of its strongly connected part.
    part: HashMap<NodeIndex, usize>,
}

/// The rules that invent something on a cycle. Leaving them out makes the chase end.
pub fn inventing_cycles(logic: &Logic) -> Set<RuleId> {
    let positions = Positions::new(logic);
    let steps = positions.graph.edge_references().filter(|edge| positions.is_cyclic(edge)).map(|edge| *edge.weight());
    steps.filter(|step| step.invents).map(|step| step.rule).collect()
}

/// One error for each group of cycles that invent and pass through a join.
pub fn endless_cycles(model: &Model, logic: &Logic) -> Vec<Diagnostic> {
    let positions = Positions::new(logic);
    let mut refusals = Map::default();
    for edge in positions.graph.edge_references().filter(|edge| positions.is_cyclic(edge)) {
        let part = positions.part[&edge.source()];
        if !refusals.contains_key(&part)
            && left_atoms(&model.schema, &logic.rules[edge.weight().rule]) > 1
            && let Some(cycle) = positions.inventing_cycle(edge)
        {
            refusals.insert(part, positions.refusal(model, logic, &cycle));
        }
    }
    refusals.into_values().collect()
}

impl Positions {
    fn new(logic: &Logic) -> Positions {
        let (mut graph, mut nodes) = (DiGraph::new(), HashMap::new());
        for (id, rule) in RuleId::enumerate(&logic.rules) {
            let heads = match (&rule.head, rule.origin) {
                (_, Origin::Conversion(_) | Origin::Reconciliation(_)) => continue,
                (Head::All(head), _) => std::slice::from_ref(head),
                (Head::OneOf(heads), _) => heads,
                _ => continue,
            };
            for (from, to, invents) in heads.iter().flat_map(|head| steps(rule, head)) {
                let [from, to] = [from, to].map(|place| *nodes.entry(place).or_insert_with(|| graph.add_node(place)));
                graph.add_edge(from, to, Step { rule: id, invents });
            }
        }
        let parts = petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate();
        let part = parts.flat_map(|(number, nodes)| nodes.into_iter().map(move |node| (node, number))).collect();
        let mut positions = Positions { graph, part };
        let inventing =
            positions.graph.edge_references().filter(|edge| edge.weight().invents && positions.is_cyclic(edge));
        let inventing: Set<usize> = inventing.map(|edge| positions.part[&edge.source()]).collect();
        positions.part.retain(|_, number| inventing.contains(number));
        positions
    }

    fn is_cyclic(&self, edge: &EdgeReference<Step>) -> bool {
        self.part.get(&edge.source()).is_some_and(|part| self.part.get(&edge.target()) == Some(part))
    }

    /// A short cycle that starts with `first`, invents, and passes no position twice.
    fn inventing_cycle<'g>(&'g self, first: EdgeReference<'g, Step>) -> Option<Vec<EdgeReference<'g, Step>>> {
        let start = (first.target(), first.weight().invents);
        let mut reached_by: HashMap<_, _> = HashMap::from([(start, (first, None))]);
        let mut queue = VecDeque::from([start]);
        while let Some(state @ (node, invented)) = queue.pop_front() {
            if node == first.source() {
                let states = std::iter::successors(Some(state), |state| reached_by[state].1);
                let mut cycle = states.map(|state| reached_by[&state].0).collect_vec();
                cycle.reverse();
                if invented && cycle.iter().map(|edge| edge.source()).all_unique() {
                    return Some(cycle);
                }
                continue;
            }
            for edge in self.graph.edges(node).filter(|edge| self.is_cyclic(edge) && edge.target() != first.target()) {
                let next = (edge.target(), invented || edge.weight().invents);
                if reached_by.try_insert(next, (edge, Some(state))).is_ok() {
                    queue.push_back(next);
                }
            }
        }
        None
    }

    fn refusal(&self, model: &Model, logic: &Logic, cycle: &[EdgeReference<Step>]) -> Diagnostic {
        let notation = Notation::with_names(model, |_| String::new());
        let name = |node: NodeIndex| match self.graph[node] {
            (pred @ Pred::Relationship(id), at) => {
                format!("{}.{}", notation.pred(pred), model.schema.relationships[id].roles[at].0)
            }
            (pred, _) => notation.pred(pred),
        };
        let path = cycle.iter().chain(&cycle[..1]).map(|edge| name(edge.source())).join(" -> ");
        let mut refusal = Diagnostic::error(format!("the cycle {path} invents objects without end, through a join"));
        for (place, step) in cycle.iter().map(|edge| edge.weight()).enumerate().unique_by(|(_, step)| step.rule) {
            let label = match (place, step.invents) {
                (0, true) => "this joins several atoms, and invents an object that it then applies to",
                (0, false) => "this joins several atoms",
                (_, true) => "this invents an object",
                (_, false) if logic.rules[step.rule].origin == Origin::Membership => continue,
                (_, false) => "this passes it on",
            };
            refusal = refusal.at(logic.rules[step.rule].span, label);
        }
        refusal.help("give each assertion on the cycle one atom on its left, or make an attribute on it optional")
    }
}

/// The tuple of a keyed relationship that `atom` is part of.
fn tuple(schema: &Schema, atom: &Atom) -> Option<Var> {
    let Some(Range::Object(entity)) = schema.range(atom.pred, 0) else { return None };
    matches!(schema.entities[entity].kind, EntityKind::Tuple(_)).then(|| atom.args[0])
}

fn left_atoms(schema: &Schema, rule: &Rule) -> usize {
    rule.body.atoms.iter().enumerate().map(|(place, atom)| tuple(schema, atom).ok_or(place)).unique().count()
}

/// Where `rule` takes things from and to, and whether what arrives is new. The tuple of a keyed relationship is new
/// too, but no rule takes it any further.
fn steps(rule: &Rule, head: &Conjunction) -> Vec<(Position, Position, bool)> {
    let places = |atoms: &[Atom]| {
        let places = atoms.iter().flat_map(|atom| {
            let args = atom.args.iter().enumerate();
            args.map(|(position, &var)| (var, (atom.pred, position)))
        });
        places.filter(|(var, _)| rule.variables[*var].constant.is_none()).collect_vec()
    };
    let (sources, goals) = (places(&rule.body.atoms), places(&head.atoms));
    let mut passed: Set<Var> = goals.iter().map(|(var, _)| *var).collect();
    for (var, expr) in rule.body.computed.iter().chain(&head.computed).rev() {
        if passed.contains(var) {
            passed.extend(expr.vars());
        }
    }
    let is_given = |var: Var| sources.iter().any(|(given, _)| *given == var);
    let pairs = sources.iter().filter(|(var, _)| passed.contains(var)).cartesian_product(&goals);
    let pairs = pairs.filter(|((from, _), (to, _))| from == to || !is_given(*to));
    pairs.map(|((from, source), (to, goal))| (*source, *goal, from != to)).collect()
}
