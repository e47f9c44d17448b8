//! Finds what a join loses without running it: each side's distinct keys are compared, and only losses are followed.

use crate::base::{Op, Set, Var};
use crate::plan::JoinKind;
use crate::plan::build::Mediation;
use crate::plan::build::rows::{Rows, agree};
use crate::rewrite::Question;

use super::leaves::{Factor, Leaf};

impl Factor {
    fn vars(&self) -> Set<Var> {
        self.leaves.iter().flat_map(|leaf| leaf.rows.slots.keys().copied()).collect()
    }

    fn shared_with(&self, other: &Factor) -> Vec<Var> {
        let mut shared: Vec<Var> = self.vars().intersection(&other.vars()).copied().collect();
        shared.sort_unstable();
        shared
    }

    fn leaves_with<'f>(&'f self, vars: &'f [Var]) -> impl Iterator<Item = &'f Leaf> {
        self.leaves.iter().filter(|leaf| vars.iter().all(|var| leaf.has(var)))
    }

    /// Whether its leaves show every combination of these variables that it can have.
    fn shows(&self, vars: &[Var]) -> bool {
        self.leaves.iter().all(|leaf| vars.iter().all(|var| leaf.has(var) == leaf.has(&vars[0])))
    }
}

impl Mediation<'_, '_> {
    /// Losses go from the ends of the join to its first factor and back, which finds all unless the join has a cycle.
    pub(super) fn find_partners(&mut self, question: &Question, factors: &mut [Factor], outer: &[&Factor]) {
        for (factor, partner) in itertools::iproduct!(0..factors.len(), outer) {
            self.require(question, &mut factors[factor], partner);
        }
        let edges = edges(factors);
        let inward = edges.iter().rev().copied();
        for (own, other) in inward.chain(edges.iter().map(|&(earlier, later)| (later, earlier))) {
            if let Ok([factor, partner]) = factors.get_disjoint_mut([own, other]) {
                self.require(question, factor, partner);
            }
        }
    }

    fn require(&mut self, question: &Question, factor: &mut Factor, partner: &Factor) {
        let shared = factor.shared_with(partner);
        if shared.is_empty() || !partner.shows(&shared) {
            return;
        }
        let [own, offered] = [&*factor, partner].map(|side| {
            let rows = side.leaves_with(&shared).map(|leaf| leaf.rows.clone()).collect();
            self.keys(question, rows, &shared)
        });
        let mut wanting =
            vec![(format!("it joins no `{}`", partner.atoms), own.join(JoinKind::Anti, offered, Op::Equal))];
        let reason = format!("it joins only left-out rows of `{}`", partner.atoms);
        wanting.extend(self.stranded_keys(question, partner, &shared, &factor.atoms).map(|keys| (reason, keys)));
        for (reason, mut keys) in wanting {
            keys.rel = self.builder.plan.keep("unpartnered", "Keys that a join finds no partner for.".into(), keys.rel);
            for leaf in factor.leaves.iter_mut().filter(|leaf| shared.iter().all(|var| leaf.has(var))) {
                let rows = leaf.rows.clone().join(JoinKind::Semi, keys.clone(), Op::Equal);
                let lost = self.lost(rows.rel, &leaf.subject);
                leaf.losses.push((reason.clone(), lost));
                leaf.strays.push((partner.atoms.clone(), lost));
            }
        }
    }

    /// The keys that only lost rows of the factor have. What it lost for want of the `asking` atoms is no news to them.
    fn stranded_keys(&mut self, question: &Question, factor: &Factor, vars: &[Var], asking: &str) -> Option<Rows> {
        let (mut lost, mut left) = (Vec::new(), Vec::new());
        for leaf in factor.leaves_with(vars) {
            let mut rest = leaf.rows.clone();
            for (_, stage) in leaf.strays.iter().filter(|(wanted, _)| wanted != asking) {
                let (subjects, cells) = self.builder.plan.scan(*stage);
                let same = agree(&leaf.subject, &cells, Op::Equal);
                let rel = leaf.rows.rel.clone().join(JoinKind::Semi, subjects.clone(), same.clone());
                lost.push(Rows { rel, ..leaf.rows.clone() });
                rest.rel = rest.rel.join(JoinKind::Anti, subjects, same);
            }
            left.push(rest);
        }
        if lost.is_empty() {
            return None;
        }
        let (lost, left) = (self.keys(question, lost, vars), self.union(question, left, vars));
        Some(lost.join(JoinKind::Anti, left, Op::Equal))
    }

    fn keys(&mut self, question: &Question, inputs: Vec<Rows>, vars: &[Var]) -> Rows {
        let mut keys = self.union(question, inputs, vars);
        keys.rel = self.builder.plan.keep("keys", "The keys of one side of a join.".into(), keys.rel);
        keys
    }
}

/// Pairs of factors that are joined, the one nearer to the first factor first. A variable ties each factor to one other.
fn edges(factors: &[Factor]) -> Vec<(usize, usize)> {
    let mut pending: Vec<usize> = (0..factors.len()).collect();
    let (mut placed, mut edges): (Vec<usize>, _) = (Vec::new(), Vec::new());
    while !pending.is_empty() {
        let shared = |one: usize, other: usize| factors[one].shared_with(&factors[other]);
        let is_joined = |&factor: &usize| placed.iter().any(|&other| !shared(factor, other).is_empty());
        let next = pending.remove(pending.iter().position(is_joined).unwrap_or(0));
        let mut partners: Vec<(usize, Vec<Var>)> = placed.iter().map(|&other| (other, shared(next, other))).collect();
        partners.sort_by_key(|(_, vars)| std::cmp::Reverse(vars.len()));
        let mut tied = Set::default();
        for (other, vars) in partners {
            if vars.iter().any(|var| !tied.contains(var)) {
                tied.extend(vars);
                edges.push((other, next));
            }
        }
        placed.push(next);
    }
    edges
}
