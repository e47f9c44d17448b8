//! MiniCon (Pottinger and Halevy, 2001), as plainly as it can be written. It shares nothing with the product.

use std::collections::BTreeSet;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::rule::{Atom, Rule, Variable};

/// One use of a view, for some atoms of the query.
#[derive(Clone)]
struct Description<'a> {
    view: &'a Rule,
    /// Places in the query's body.
    covered: BTreeSet<usize>,
    /// Each variable of those atoms, with a variable of the view that it maps to.
    pairs: BTreeSet<(Variable, Variable)>,
}

/// The maximally contained rewriting.
pub fn minicon(query: &Rule, views: &[Rule]) -> Vec<Rule> {
    let starting_at = |goal| {
        let empty = views.iter().map(|view| Description { view, covered: BTreeSet::new(), pairs: BTreeSet::new() });
        let found = empty.flat_map(|description| description.cover(query, goal));
        found.filter(|description| description.covered.first() == Some(&goal)).collect()
    };
    let by_first_goal: Vec<Vec<Description>> = (0..query.body.len()).map(starting_at).collect();
    partitions(&by_first_goal, &BTreeSet::new()).iter().map(|chosen| combine(query, chosen)).collect()
}

impl Description<'_> {
    /// Every way to add this goal, and the goals that it forces.
    fn cover(&self, query: &Rule, goal: usize) -> Vec<Self> {
        let wanted = &query.body[goal];
        let mapped_to = |atom: &Atom| {
            let mut next = self.clone();
            next.covered.insert(goal);
            next.pairs.extend(wanted.terms.iter().copied().zip(atom.terms.iter().copied()));
            next.close(query)
        };
        self.view.body.iter().filter(|atom| atom.predicate == wanted.predicate).flat_map(mapped_to).collect()
    }

    /// What the view hides can be neither output, nor made equal to something else, nor joined with another view.
    fn close(self, query: &Rule) -> Vec<Self> {
        let hidden = self.pairs.iter().filter(|(_, image)| !self.view.head.terms.contains(image));
        let hidden = hidden.map(|(variable, _)| variable).collect_vec();
        let images = |variable: &Variable| self.pairs.iter().filter(|(from, _)| from == variable).count();
        if hidden.iter().any(|variable| query.head.terms.contains(variable) || images(variable) > 1) {
            return Vec::new();
        }
        let is_forced = |goal: &usize| query.body[*goal].terms.iter().any(|term| hidden.contains(&term));
        match (0..query.body.len()).filter(|goal| !self.covered.contains(goal)).find(is_forced) {
            Some(goal) => self.cover(query, goal),
            None => vec![self],
        }
    }
}

/// The sets of descriptions that cover each goal outside `covered` exactly once.
fn partitions<'a>(by_first_goal: &'a [Vec<Description>], covered: &BTreeSet<usize>) -> Vec<Vec<&'a Description<'a>>> {
    let Some(goal) = (0..by_first_goal.len()).find(|goal| !covered.contains(goal)) else { return vec![Vec::new()] };
    let with = |first: &'a Description| {
        partitions(by_first_goal, &(covered | &first.covered)).into_iter().update(move |rest| rest.push(first))
    };
    by_first_goal[goal].iter().filter(|description| description.covered.is_disjoint(covered)).flat_map(with).collect()
}

fn combine(query: &Rule, chosen: &[&Description]) -> Rule {
    // Each use of a view has variables of its own, numbered after the query's.
    let stride = chosen.iter().map(|description| description.view.variables()).fold(query.variables(), usize::max);
    let uses = chosen.iter().zip((stride..).step_by(stride));
    let mut equal = UnionFind::new(stride * (chosen.len() + 1));
    for (description, offset) in uses.clone() {
        for &(variable, image) in &description.pairs {
            equal.union(variable, offset + image);
        }
    }
    let renamed = |atom: &Atom, offset: usize| Atom {
        predicate: atom.predicate.clone(),
        terms: atom.terms.iter().map(|term| equal.find(offset + term)).collect(),
    };
    let body = uses.map(|(description, offset)| renamed(&description.view.head, offset)).collect();
    Rule { head: renamed(&query.head, 0), body }
}
