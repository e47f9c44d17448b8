//! Adds to a view everything that local rules make of its facts.

use hashbrown::{HashMap, HashSet};

use crate::base::{Set, Var};
use crate::logic::{Fact, Guard, Origin, RuleId};
use crate::model::{Atom, Pred};

use super::catalog::LocalRule;
use super::{Catalog, Term, View, Visibility};

/// The most terms that rules may invent in one view.
pub(super) const MAX_INVENTIONS: usize = 5_000;

/// What the questions at hand can make of invented terms. Nothing else is invented.
#[derive(Default)]
pub(super) struct Interest {
    pub asked: Set<Pred>,
    /// The predicates from which local rules give an asked one.
    pub leading: Set<Pred>,
    /// The positions in which questions ask for objects.
    pub positions: Set<(Pred, usize)>,
    /// The positions in which some question accepts an unknown.
    pub open: HashSet<(Pred, usize)>,
    /// The most unknowns that one question accepts, and so the longest chain of inventions that it can follow.
    pub depth: usize,
    /// Some question has a part that could match anywhere, even far from the view's own terms.
    pub floating: bool,
}

/// Which arguments of an atom are older than the invention being weighed.
type Ages = Vec<bool>;

pub(super) struct Closer<'a> {
    catalog: &'a Catalog<'a>,
    interest: &'a Interest,
    worthwhile: HashMap<RuleId, bool>,
}

impl<'a> Closer<'a> {
    pub fn new(catalog: &'a Catalog<'a>, interest: &'a Interest) -> Self {
        Self { catalog, interest, worthwhile: HashMap::new() }
    }

    /// Gives `view` the asked facts that follow from `stated` and not from `given` alone. Returns whether that is all.
    pub fn close(&mut self, view: &mut View, given: &[Fact], stated: &[Fact]) -> bool {
        let mut state = Closure { depths: vec![0; view.terms.len()], ..Closure::default() };
        self.saturate(view, &mut state, given);
        let known = state.facts.len();
        self.saturate(view, &mut state, stated);
        view.facts = state.facts.drain(known..).filter(|fact| self.interest.asked.contains(&fact.atom.pred)).collect();
        state.inventions < MAX_INVENTIONS
    }

    fn saturate(&mut self, view: &mut View, state: &mut Closure, facts: &[Fact]) {
        let mut next = state.facts.len();
        // The view's own facts come first, so that they keep their order.
        facts.iter().for_each(|fact| state.add(fact.clone()));
        facts.iter().for_each(|fact| self.add_with_implied(state, fact));
        while let Some(fact) = state.facts.get(next).cloned() {
            next += 1;
            for rule in self.catalog.local_rules(fact.atom.pred).iter().filter(|rule| rule.invents()) {
                self.invent(view, state, rule, &fact);
            }
        }
    }

    fn add_with_implied(&self, state: &mut Closure, fact: &Fact) {
        for atom in std::iter::once(fact.atom.clone()).chain(self.catalog.implied(&fact.atom)) {
            if self.interest.leading.contains(&atom.pred) {
                state.add(Fact { guard: fact.guard.clone(), atom });
            }
        }
    }

    fn invent(&mut self, view: &mut View, state: &mut Closure, rule: &LocalRule, fact: &Fact) {
        let attached = self.is_worthwhile(rule);
        let floating =
            self.interest.floating && rule.head.iter().any(|atom| self.interest.leading.contains(&atom.pred));
        if !(attached || floating) || state.inventions >= MAX_INVENTIONS {
            return;
        }
        let in_head = |var: &Var| rule.head.iter().any(|atom| atom.args.contains(var));
        let mut terms: Vec<(Var, Var)> = rule.given.args.iter().copied().zip(fact.atom.args.iter().copied()).collect();
        terms.retain(|(var, _)| in_head(var));
        let frontier: Vec<Var> = terms.iter().map(|&(_, term)| term).collect();
        if state.satisfies(rule, &terms, &fact.guard)
            || !state.fired.insert((rule.id, frontier.clone(), fact.guard.clone()))
        {
            return;
        }
        // Inventions of one kind look alike, so past the depth that a question can follow only a new kind matters.
        let kind = frontier.iter().map(|&term| view.term(term).inventor.is_none().then_some(term)).collect();
        let is_new_kind = state.kinds.insert((rule.id, kind, fact.guard.clone()));
        let below = frontier.iter().map(|term| state.depths[term.index()]).max().unwrap_or(0) + 1;
        if !(is_new_kind || attached && below <= self.interest.depth) {
            return;
        }
        let depth = if is_new_kind && floating { 1 } else { below };
        let declared = &self.catalog.logic.rules[rule.id];
        for &var in rule.head.iter().flat_map(|atom| &atom.args) {
            if terms.iter().all(|&(known, _)| known != var) {
                terms.push((var, Var::new(view.terms.len())));
                let bare = matches!(declared.origin, Origin::Mandatory(_));
                view.terms.push(Term { visibility: Visibility::Hidden, bare, inventor: Some(rule.id) });
                view.variables.push(declared.variables[var].clone());
                state.depths.push(depth);
                state.inventions += 1;
            }
        }
        for atom in rule.head {
            let atom = atom.rename(|var| terms.iter().find(|(known, _)| *known == var).map_or(var, |&(_, term)| term));
            self.add_with_implied(state, &Fact { guard: fact.guard.clone(), atom });
        }
    }

    /// Whether what `rule` invents can end up in an asked fact beside an older term, in a position that is open.
    fn is_worthwhile(&mut self, rule: &LocalRule) -> bool {
        *self.worthwhile.entry(rule.id).or_insert_with(|| {
            let ages = |atom: &Atom| atom.args.iter().map(|&var| rule.is_given(var)).collect();
            let mut seen: Set<(Pred, Ages)> = rule.head.iter().map(|atom| (atom.pred, ages(atom))).collect();
            let mut next = 0;
            while let Some((pred, old)) = seen.get_index(next).cloned() {
                next += 1;
                if !(old.contains(&true) && old.contains(&false)) {
                    continue;
                }
                if old.iter().enumerate().all(|(position, &old)| old || self.interest.open.contains(&(pred, position)))
                {
                    return true;
                }
                for later in self.catalog.local_rules(pred) {
                    let is_old =
                        |var: &Var| later.given.args.iter().position(|arg| arg == var).is_some_and(|at| old[at]);
                    seen.extend(later.head.iter().map(|atom| (atom.pred, atom.args.iter().map(is_old).collect())));
                }
            }
            false
        })
    }
}

#[derive(Default)]
struct Closure {
    facts: Vec<Fact>,
    by_pred: HashMap<Pred, Vec<usize>>,
    guards: HashMap<Atom, Vec<Guard>>,
    /// For each term, the number of inventions that led to it.
    depths: Vec<usize>,
    inventions: usize,
    fired: HashSet<(RuleId, Vec<Var>, Guard)>,
    kinds: HashSet<(RuleId, Vec<Option<Var>>, Guard)>,
}

impl Closure {
    fn add(&mut self, fact: Fact) {
        let guards = self.guards.entry(fact.atom.clone()).or_default();
        if !guards.iter().any(|guard| covers(guard, &fact.guard)) {
            guards.push(fact.guard.clone());
            self.by_pred.entry(fact.atom.pred).or_default().push(self.facts.len());
            self.facts.push(fact);
        }
    }

    /// Whether the rule's head, if it is one atom, is there already.
    fn satisfies(&self, rule: &LocalRule, terms: &[(Var, Var)], guard: &Guard) -> bool {
        let [head] = rule.head else { return false };
        self.by_pred.get(&head.pred).into_iter().flatten().map(|&place| &self.facts[place]).any(|fact| {
            let pairs = || head.args.iter().copied().zip(fact.atom.args.iter().copied());
            let agrees = |(var, term)| {
                terms.iter().copied().chain(pairs()).all(|(other, theirs)| other != var || theirs == term)
            };
            covers(&fact.guard, guard) && pairs().all(agrees)
        })
    }
}

/// Whether every row that meets `narrow` meets `wide`.
pub fn covers(wide: &Guard, narrow: &Guard) -> bool {
    wide.iter().all(|test| narrow.contains(test))
}
