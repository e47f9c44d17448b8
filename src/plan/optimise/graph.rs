//! The e-graph of one relation: its analysis, its run and the choice of the cheapest plan in it.
//!
//! Matching every form of every input would take cubic time on a stack of projections. So a rule sees only the newest
//! form of each class, while the extractor chooses among them all.

use egg::{
    Analysis, Applier, DidMerge, EGraph, Extractor, Id, Language, PatternAst, Rewrite, Runner, SearchMatches, Searcher,
    SimpleScheduler, Subst, Symbol,
};
use hashbrown::{HashMap, HashSet};

use crate::base::{Set, Type};
use crate::plan::{Stage, StageId};

use super::cost::{self, Cost};
use super::facts::Facts;
use super::term::{Node, Operator, Term, stage_types};

/// A filter goes down about one operator in each round.
const ROUNDS: usize = 40;

/// The graph may grow by this factor, and by [`SPARE_NODES`] more.
const GROWTH: usize = 8;
const SPARE_NODES: usize = 500;

pub type Graph = EGraph<Node, Properties>;
pub type Rules = Vec<Rewrite<Node, Properties>>;

/// What is known of the stages that earlier steps fill.
pub struct Catalogue<'a> {
    pub stages: &'a [Stage],
    pub facts: HashMap<StageId, Facts>,
    /// Terms that take the place of scans.
    pub inlined: HashMap<StageId, Term>,
}

pub fn cheapest(term: &Term, catalogue: &Catalogue, rules: &Rules) -> (Term, Facts) {
    let mut graph = Graph::default();
    let root = insert(term, catalogue, &mut graph);
    let runner = Runner::<Node, Properties>::new(Properties::default())
        .with_scheduler(SimpleScheduler)
        .with_iter_limit(ROUNDS)
        .with_node_limit(GROWTH * graph.total_size() + SPARE_NODES)
        .with_time_limit(std::time::Duration::MAX)
        .with_egraph(graph)
        .with_hook(move |runner| {
            let graph = &mut runner.egraph;
            graph.analysis.in_use = in_use(graph, root).or_else(|| untangled(graph, root)).unwrap_or_default();
            Ok(())
        })
        .run(rules);
    let (_, best) = Extractor::new(&runner.egraph, Cost(&runner.egraph)).find_best(root);
    (best, runner.egraph[root].data.facts.clone())
}

fn insert(term: &Term, catalogue: &Catalogue, graph: &mut Graph) -> Id {
    let mut ids: Vec<Id> = Vec::new();
    for node in term.iter() {
        if let Operator::Scan(stage) = &*node.operator {
            if let Some(inlined) = catalogue.inlined.get(stage) {
                ids.push(insert(inlined, catalogue, graph));
                continue;
            }
            let types = stage_types(&catalogue.stages[stage.index()]);
            graph.analysis.scanned.insert(*stage, (types, catalogue.facts[stage].clone()));
        }
        ids.push(graph.add(node.clone().map_children(|input| ids[usize::from(input)])));
    }
    ids[usize::from(term.root())]
}

/// The classes that the newest form of `root` is made of, inputs first. None if one is made of itself.
fn in_use(graph: &Graph, root: Id) -> Option<Vec<Id>> {
    let (mut finished, mut started) = (Set::default(), HashSet::new());
    let mut pending = vec![(graph.find(root), false)];
    while let Some((id, inputs_done)) = pending.pop() {
        if inputs_done {
            finished.insert(id);
        } else if started.insert(id) {
            pending.push((id, true));
            pending.extend(graph[id].data.newest.inputs.iter().map(|input| (graph.find(*input), false)));
        } else if !finished.contains(&id) {
            return None;
        }
    }
    Some(finished.into_iter().collect())
}

/// A class that turns out to equal one of its parts may be left with a form that rules would unfold for ever.
/// The cheapest forms have no such cycle, so the rules go on from those.
fn untangled(graph: &mut Graph, root: Id) -> Option<Vec<Id>> {
    let extractor = Extractor::new(graph, Cost(graph));
    let forms: Vec<_> = graph.classes().map(|class| (class.id, extractor.find_best_node(class.id).clone())).collect();
    drop(extractor);
    for (id, form) in forms {
        graph[id].data.newest = form;
    }
    in_use(graph, root)
}

#[derive(Default)]
pub struct Properties {
    scanned: HashMap<StageId, (Vec<Type>, Facts)>,
    in_use: Vec<Id>,
}

/// Of relations that have the same bag of rows, with the columns in the same order.
#[derive(Debug)]
pub struct Class {
    pub types: Vec<Type>,
    pub facts: Facts,
    /// A guess.
    pub rows: u64,
    pub newest: Node,
}

impl Analysis<Node> for Properties {
    type Data = Class;

    fn make(graph: &mut Graph, node: &Node, _: Id) -> Class {
        let inputs = || node.inputs.iter().map(|input| &graph[*input].data);
        let scanned = |stage| &graph.analysis.scanned[&stage];
        let input_types: Vec<&[Type]> = inputs().map(|input| input.types.as_slice()).collect();
        let types = node.operator.types(&input_types, |stage| scanned(stage).0.clone());
        let input_facts: Vec<&Facts> = inputs().map(|input| &input.facts).collect();
        let facts = Facts::of(&node.operator, &input_facts, |stage| scanned(stage).1.clone());
        Class { types, facts, rows: cost::rows(&node.operator, inputs().map(|input| input.rows)), newest: node.clone() }
    }

    fn merge(&mut self, kept: &mut Class, other: Class) -> DidMerge {
        let facts = kept.facts.and(&other.facts);
        let changed = DidMerge(facts != kept.facts, facts != other.facts);
        kept.facts = facts;
        kept.rows = kept.rows.min(other.rows);
        changed
    }
}

/// Gives a class with the same rows as the node, if it knows a better one.
#[derive(Clone, Copy)]
pub struct Rule(pub fn(&mut Graph, &Node) -> Option<Id>);

/// Columns and expressions are opaque to egg's patterns, so a rule is offered each class in use and matches by itself.
impl Searcher<Node, Properties> for Rule {
    fn search_eclass_with_limit(&self, _: &Graph, eclass: Id, _: usize) -> Option<SearchMatches<'_, Node>> {
        Some(SearchMatches { eclass, substs: vec![Subst::default()], ast: None })
    }

    fn search_with_limit(&self, graph: &Graph, limit: usize) -> Vec<SearchMatches<'_, Node>> {
        let offered = graph.analysis.in_use.iter().take(limit);
        offered.filter_map(|id| self.search_eclass(graph, *id)).collect()
    }

    fn vars(&self) -> Vec<egg::Var> {
        Vec::new()
    }
}

impl Applier<Node, Properties> for Rule {
    fn apply_one(&self, graph: &mut Graph, id: Id, _: &Subst, _: Option<&PatternAst<Node>>, _: Symbol) -> Vec<Id> {
        let node = graph[id].data.newest.clone();
        let Some(better) = self.0(graph, &node) else { return Vec::new() };
        let newest = graph[better].data.newest.clone();
        if !graph.union(id, better) {
            return Vec::new();
        }
        graph[id].data.newest = newest;
        vec![id]
    }
}
