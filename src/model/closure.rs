//! What a graph's edges imply: who reaches whom, and in which order its nodes can be worked out.

use datafrog::{Iteration, Relation};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// For each of `count` nodes: itself, then every other node that it reaches, in order.
pub fn reachable(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut iteration = Iteration::new();
    let (edge, reaches) = (iteration.variable("edge"), iteration.variable("reaches"));
    edge.insert(Relation::from_iter(edges));
    // reaches(x, x) :- node(x).
    reaches.extend((0..count).map(|node| (node, node)));
    while iteration.changed() {
        // reaches(x, z) :- reaches(x, y), edge(y, z).  Stored as (z, x), since the join is on its end.
        reaches.from_join(&reaches, &edge, |_, &start, &end| (end, start));
    }
    let mut reached: Vec<_> = (0..count).map(|node| vec![node]).collect();
    for &(end, start) in reaches.complete().iter().filter(|(end, start)| end != start) {
        reached[start].push(end);
    }
    reached
}

pub struct Order {
    /// The nodes on no cycle, each after those that it depends on.
    pub nodes: Vec<usize>,
    pub cycles: Vec<Vec<usize>>,
}

/// Each edge leads from a node to one that it depends on.
pub fn dependency_order(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Order {
    let mut graph = DiGraph::<(), ()>::new();
    let indices: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (indices[from], indices[to])));
    let mut order = Order { nodes: Vec::new(), cycles: Vec::new() };
    for mut component in kosaraju_scc(&graph) {
        component.sort();
        match component[..] {
            [node] if !graph.contains_edge(node, node) => order.nodes.push(node.index()),
            _ => order.cycles.push(component.into_iter().map(NodeIndex::index).collect()),
        }
    }
    order
}
