//! What local rules invent from one fact, as far as the questions at hand can see it.

use hashbrown::{HashMap, HashSet};

use crate::base::{Set, Var};
use crate::logic::{Origin, RuleId};
use crate::model::{Atom, Pred};

use super::Catalog;
use super::catalog::LocalRule;
use super::relevance::Interest;

/// The most terms that rules may invent from one fact.
pub(super) const MAX_INVENTIONS: usize = 50_000;

/// The most tries to show that some invented facts only repeat others.
const MAX_FOLDING_STEPS: usize = 2_000;

const FAR: usize = usize::MAX;

/// The first variables are the fact's own arguments; the rest are invented.
#[derive(Default)]
pub(super) struct Template {
    /// The asked facts that hold an invented term.
    pub facts: Vec<Atom>,
    /// The rule and variable that each term comes from.
    pub inventors: Vec<Option<(RuleId, Var)>>,
    pub cut: Option<Cut>,
}

/// Why rules were not followed to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// A cycle was followed to this depth, and a join could have used more.
    Depth(usize),
    Size,
}

/// A term as far as it matters to what a rule would invent from it.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Itself(Var),
    InventedBy(Option<(RuleId, Var)>),
    Unseen,
}

pub(super) struct Chase<'a> {
    catalog: &'a Catalog<'a>,
    interest: &'a Interest,
    facts: Set<Atom>,
    facts_with: Vec<Vec<usize>>,
    /// For each term, how many asked facts lead to it from the fact's own arguments.
    distances: Vec<usize>,
    pending: Vec<usize>,
    fired: HashSet<(RuleId, Vec<Var>)>,
    kinds: HashSet<(RuleId, Vec<Likeness>)>,
    rooted: HashSet<RuleId>,
    template: Template,
}

impl<'a> Chase<'a> {
    /// From `fact` by every rule but the mandatory attributes of its own arguments, or by `only` that rule.
    pub fn template(
        catalog: &'a Catalog<'a>,
        interest: &'a Interest,
        fact: &Atom,
        only: Option<&LocalRule>,
    ) -> Template {
        let mut chase = Chase {
            catalog,
            interest,
            facts: Set::default(),
            facts_with: vec![Vec::new(); fact.args.len()],
            distances: vec![0; fact.args.len()],
            pending: Vec::new(),
            fired: HashSet::new(),
            kinds: HashSet::new(),
            rooted: HashSet::new(),
            template: Template { inventors: vec![None; fact.args.len()], ..Template::default() },
        };
        match only {
            Some(rule) => chase.fire(rule, fact),
            None => chase.add(fact),
        }
        let mut next = 0;
        while let Some(fact) = chase.pending.get(next).map(|&fact| chase.facts[fact].clone()) {
            next += 1;
            let is_own = fact.args.iter().all(|term| chase.template.inventors[term.index()].is_none());
            let is_due = |rule: &&LocalRule| {
                rule.invents() && !(is_own && matches!(catalog.logic.rules[rule.id].origin, Origin::Mandatory(_)))
            };
            catalog.local_rules(fact.pred).iter().filter(is_due).for_each(|rule| chase.fire(rule, &fact));
        }
        let is_seen = |fact: &&Atom| {
            chase.is_visible(fact)
                && fact.args.iter().all(|term| chase.distances[term.index()] != FAR)
                && fact.args.iter().any(|&term| chase.is_invented(term))
        };
        let facts = folded(chase.facts.iter().filter(is_seen).cloned().collect(), &chase.template.inventors);
        Template { facts, ..chase.template }
    }

    fn is_invented(&self, term: Var) -> bool {
        self.template.inventors.get(term.index()).is_none_or(Option::is_some)
    }

    /// Whether some question could match the fact.
    fn is_visible(&self, fact: &Atom) -> bool {
        let is_accepted = |(position, &term): (usize, &Var)| {
            !self.is_invented(term) || self.interest.open.contains(&(fact.pred, position))
        };
        self.interest.asked.contains(&fact.pred) && fact.args.iter().enumerate().all(is_accepted)
    }

    fn with_implied<'s>(&'s self, fact: &'s Atom) -> impl Iterator<Item = Atom> + 's {
        std::iter::once(fact.clone())
            .chain(self.catalog.implied(fact))
            .filter(|fact| self.interest.leading.contains(&fact.pred))
    }

    fn add(&mut self, fact: &Atom) {
        for fact in self.with_implied(fact).collect::<Vec<_>>() {
            if let (place, true) = self.facts.insert_full(fact) {
                self.facts[place].args.iter().for_each(|term| self.facts_with[term.index()].push(place));
                self.pending.push(place);
                self.measure(place);
            }
        }
    }

    /// Brings the terms of a fact as near as it makes them, and looks again at what they take part in.
    fn measure(&mut self, fact: usize) {
        let mut facts = vec![fact];
        while let Some(fact) = facts.pop() {
            let atom = self.facts[fact].clone();
            let nearest = atom.args.iter().map(|term| self.distances[term.index()]).min().unwrap_or(FAR);
            if nearest >= self.interest.depth || !self.is_visible(&atom) {
                continue;
            }
            for (position, &term) in atom.args.iter().enumerate() {
                // Rules with joins may follow inventions any distance, so only a cycle counts against the depth.
                let is_free = self.interest.joins
                    && self.template.inventors[term.index()]
                        .is_some_and(|(rule, _)| !self.catalog.inventing_cycles.contains(&rule));
                let least = match self.interest.onward.get(&(atom.pred, position)) {
                    _ if self.interest.joins || self.interest.floating => 0,
                    Some(beyond) => self.interest.depth.saturating_sub(*beyond),
                    None => continue,
                };
                let distance = least.max(nearest + usize::from(!is_free));
                if distance < self.distances[term.index()] {
                    self.distances[term.index()] = distance;
                    facts.extend(&self.facts_with[term.index()]);
                    self.pending.extend(&self.facts_with[term.index()]);
                }
            }
        }
    }

    fn fire(&mut self, rule: &LocalRule, fact: &Atom) {
        if !rule.head.iter().any(|atom| self.interest.leading.contains(&atom.pred)) {
            return;
        }
        let vars: Set<Var> = rule.head.iter().flat_map(|atom| atom.args.iter().copied()).collect();
        let mut terms: HashMap<Var, Var> = rule.given.args.iter().copied().zip(fact.args.iter().copied()).collect();
        let frontier: Vec<Var> = vars.iter().filter_map(|var| terms.get(var).copied()).collect();
        let nearest = frontier.iter().map(|term| self.distances[term.index()]).min().unwrap_or(FAR);
        // A part of a question that nothing ties down may match at the first invention of any kind.
        let is_root = self.interest.floating && self.rooted.insert(rule.id);
        if !is_root && (nearest > self.interest.depth || nearest == self.interest.depth && !self.interest.joins)
            || self.fired.contains(&(rule.id, frontier.clone()))
        {
            return;
        }
        let invented: Vec<Var> = vars.into_iter().filter(|var| !terms.contains_key(var)).collect();
        terms.extend(invented.iter().copied().zip((self.distances.len()..).map(Var::new)));
        let head: Vec<Atom> = rule.head.iter().map(|atom| atom.rename(|var| terms[&var])).collect();
        let is_new = |fact: &Atom| fact.args.iter().any(|term| term.index() >= self.distances.len());
        let seen: Vec<Atom> = head
            .iter()
            .flat_map(|atom| self.with_implied(atom))
            .filter(|fact| is_new(fact) && self.is_visible(fact))
            .collect();
        if !is_root && nearest == self.interest.depth {
            self.template.cut = self.template.cut.or((!seen.is_empty()).then_some(Cut::Depth(nearest)));
            return;
        }
        let likeness = |&term: &Var| match self.distances[term.index()] {
            FAR if seen.iter().any(|fact| fact.args.contains(&term)) => {
                Likeness::InventedBy(self.template.inventors[term.index()])
            }
            FAR => Likeness::Unseen,
            _ => Likeness::Itself(term),
        };
        if !self.kinds.insert((rule.id, frontier.iter().map(likeness).collect())) && !is_root {
            return;
        }
        if self.distances.len() > MAX_INVENTIONS {
            self.template.cut = Some(Cut::Size);
            return;
        }
        self.fired.insert((rule.id, frontier));
        for var in invented {
            self.template.inventors.push(Some((rule.id, var)));
            self.distances.push(if is_root { 0 } else { FAR });
            self.facts_with.push(Vec::new());
        }
        head.iter().for_each(|atom| self.add(atom));
    }
}

/// Drops each invented term, with those invented after it that hang on it, if other facts say the same.
fn folded(facts: Vec<Atom>, inventors: &[Option<(RuleId, Var)>]) -> Vec<Atom> {
    let mut folder =
        Folder { facts: &facts, kept: vec![true; facts.len()], with_term: HashMap::new(), with_pred: HashMap::new() };
    for (place, fact) in facts.iter().enumerate() {
        fact.args.iter().for_each(|&term| folder.with_term.entry(term).or_default().push(place));
        folder.with_pred.entry(fact.pred).or_default().push(place);
    }
    for top in (0..inventors.len()).rev().filter(|&term| inventors[term].is_some()).map(Var::new) {
        let (mut terms, mut branch, mut next) = (Set::from_iter([top]), Set::<usize>::default(), 0);
        while let Some(term) = terms.get_index(next).copied().filter(|_| branch.len() < MAX_FOLDING_STEPS) {
            next += 1;
            for &fact in folder.with_term.get(&term).into_iter().flatten().filter(|&&fact| folder.kept[fact]) {
                branch.insert(fact);
                terms.extend(facts[fact].args.iter().filter(|&&other| other > top));
            }
        }
        let branch = Vec::from_iter(branch);
        branch.iter().for_each(|&fact| folder.kept[fact] = false);
        if next < terms.len() || !folder.maps(&branch, top, &mut Vec::new(), &mut { MAX_FOLDING_STEPS }) {
            branch.iter().for_each(|&fact| folder.kept[fact] = true);
        }
    }
    facts.iter().zip(&folder.kept).filter(|(_, kept)| **kept).map(|(fact, _)| fact.clone()).collect()
}

struct Folder<'a> {
    facts: &'a [Atom],
    kept: Vec<bool>,
    with_term: HashMap<Var, Vec<usize>>,
    with_pred: HashMap<Pred, Vec<usize>>,
}

impl Folder<'_> {
    /// Whether the terms from `top` on can be renamed so that the branch's facts are among the kept ones.
    fn maps(&self, branch: &[usize], top: Var, images: &mut Vec<(Var, Var)>, steps: &mut usize) -> bool {
        let Some((&first, rest)) = branch.split_first() else { return true };
        let (fact, known) = (&self.facts[first], images.len());
        let image = |images: &[(Var, Var)], term: Var| {
            if term < top { Some(term) } else { images.iter().find(|it| it.0 == term).map(|it| it.1) }
        };
        let anchor = fact.args.iter().find_map(|&term| image(images, term));
        let candidates = anchor.map_or(&self.with_pred[&fact.pred], |term| &self.with_term[&term]);
        for &other in candidates.iter().filter(|&&other| self.kept[other] && self.facts[other].pred == fact.pred) {
            let Some(left) = steps.checked_sub(1) else { return false };
            *steps = left;
            let fits = fact.args.iter().zip(&self.facts[other].args).all(|(&term, &theirs)| {
                image(images, term).unwrap_or_else(|| {
                    images.push((term, theirs));
                    theirs
                }) == theirs
            });
            if fits && self.maps(rest, top, images, steps) {
                return true;
            }
            images.truncate(known);
        }
        false
    }
}
