//! Puts steps in an order that works, and wraps those that depend on each other in a loop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::base::{Diagnostic, Expr, Set, Type};
use crate::plan::{Rel, SortKey, StageId, Step, Window};

use super::Builder;

impl Builder<'_> {
    pub(super) fn schedule(&mut self) {
        let mut steps: Vec<Option<Step>> = std::mem::take(&mut self.plan.steps).into_iter().map(Some).collect();
        let filler: HashMap<StageId, usize> =
            steps.iter().flatten().enumerate().filter_map(|(place, step)| Some((filled(step)?, place))).collect();
        let inputs: Vec<Set<usize>> =
            steps.iter().flatten().map(|step| scanned(step).iter().map(|stage| filler[stage]).collect()).collect();
        let mut graph = DiGraph::<(), ()>::new();
        steps.iter().for_each(|_| _ = graph.add_node(()));
        for (step, inputs) in inputs.iter().enumerate() {
            graph.extend_with_edges(inputs.iter().map(|&input| (NodeIndex::new(input), NodeIndex::new(step))));
        }
        let mut groups: Vec<Vec<usize>> = petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .map(|group| group.into_iter().map(NodeIndex::index).collect())
            .collect();
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_unstable();
        let group_of: HashMap<usize, usize> =
            groups.iter().enumerate().flat_map(|(place, group)| group.iter().map(move |&step| (step, place))).collect();
        let between = |(place, group): (usize, &Vec<usize>)| {
            group
                .iter()
                .flat_map(|&step| &inputs[step])
                .map(|input| group_of[input])
                .filter(|&other| other != place)
                .collect()
        };

        for group in in_order(groups.iter().enumerate().map(between).collect()).into_iter().map(|place| &groups[place])
        {
            if let [only] = group[..]
                && !inputs[only].contains(&only)
            {
                let step = steps[only].take().map(|step| self.once(step));
                self.plan.steps.extend(step);
                continue;
            }
            // What has grown so far can be read at any time, so those stages are where the cycle is cut.
            let is_cut = |step: usize| matches!(steps[step], Some(Step::Grow(..)));
            let within = |step: &usize| {
                inputs[*step]
                    .iter()
                    .filter(|&&input| !is_cut(input))
                    .filter_map(|input| group.binary_search(input).ok())
                    .collect()
            };
            let order = in_order(group.iter().map(within).collect());
            let body: Vec<Step> = order.iter().filter_map(|&place| steps[group[place]].take()).collect();
            let choosing = body.iter().find_map(|step| self.reconciling.get(&filled(step)?).copied());
            if let Some(span) = choosing {
                self.refuse(
                    Diagnostic::error("this reads a reconciled value that its own result could change")
                        .at(span, "")
                        .help("derive a separate attribute from the reconciled one, or drop the `reconcile`"),
                );
            }
            if order.len() < group.len() {
                self.refuse(
                    Diagnostic::error("a conversion looks up values that need that same conversion")
                        .help("read its lookup from a table of its own"),
                );
            }
            self.plan.steps.push(Step::Repeat(body));
        }
    }

    /// A stage that nothing feeds back into need not grow.
    fn once(&mut self, step: Step) -> Step {
        let Step::Grow(stage, mut rel) = step else { return step };
        let columns = rel.columns();
        let number = self.plan.column("row", Type::Integer);
        let mut first = Expr::integer(0);
        if self.numbered.contains(&stage) {
            let order = columns.iter().map(|column| SortKey { expr: column.expr(), descending: false }).collect();
            rel = Rel::Window(Box::new(rel), vec![(number.var, Window::Rank(Vec::new(), order))]);
            first = number.expr();
        }
        Step::Define(
            stage,
            rel.project(
                [(number.var, first)].into_iter().chain(columns.iter().map(|it| (it.var, it.expr()))).collect(),
            ),
        )
    }
}

/// The items, each after its inputs and otherwise as early as it stood. Those on a cycle are left out.
fn in_order(inputs: Vec<Set<usize>>) -> Vec<usize> {
    let mut users = vec![Vec::new(); inputs.len()];
    inputs.iter().enumerate().for_each(|(item, inputs)| inputs.iter().for_each(|&input| users[input].push(item)));
    let mut waiting: Vec<usize> = inputs.iter().map(Set::len).collect();
    let mut ready: BinaryHeap<_> = (0..inputs.len()).filter(|&item| waiting[item] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(item)) = ready.pop() {
        order.push(item);
        for &user in &users[item] {
            waiting[user] -= 1;
            ready.extend((waiting[user] == 0).then_some(Reverse(user)));
        }
    }
    order
}

fn filled(step: &Step) -> Option<StageId> {
    match step {
        Step::Read(stage, _) | Step::Define(stage, _) | Step::Components(stage, _) | Step::Grow(stage, _) => {
            Some(*stage)
        }
        Step::Repeat(_) | Step::Check(_) | Step::Count(_) | Step::Publish(_) => None,
    }
}

fn scanned(step: &Step) -> Vec<StageId> {
    match step {
        Step::Read(..) => Vec::new(),
        Step::Define(_, rel) | Step::Components(_, rel) | Step::Grow(_, rel) => rel.stages(),
        Step::Repeat(steps) => steps.iter().flat_map(scanned).collect(),
        Step::Check(check) => check.evidence.iter().chain([&check.faults]).flat_map(Rel::stages).collect(),
        Step::Count(count) => count.rows.stages(),
        Step::Publish(output) => output.rows.stages(),
    }
}
