//! What can be assumed of a world, or asked of it.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use itertools::Itertools;

use super::{Binding, Node, Truth, World, unbound};
use crate::base::{Expr, Set};
use crate::reason::form::Clause;

/// A clause holds for some values of the variables that `binding` leaves out.
#[derive(Clone)]
pub struct Claim {
    pub clause: Rc<Clause>,
    pub binding: Binding,
}

impl Claim {
    /// Keeps only what `binding` says of the variables of `clause`.
    pub fn new(clause: &Rc<Clause>, binding: &Binding) -> Claim {
        let mut own = unbound(&clause.variables);
        clause.atom_vars().chain(clause.tested_vars()).for_each(|var| own[var.index()] = binding[var.index()]);
        Claim { clause: clause.clone(), binding: own }
    }
}

impl PartialEq for Claim {
    fn eq(&self, other: &Claim) -> bool {
        Rc::ptr_eq(&self.clause, &other.clause) && self.binding == other.binding
    }
}

impl Eq for Claim {}

impl Hash for Claim {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.clause.atoms, &self.binding).hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Assumption {
    Holds(Claim),
    Fails(Claim),
    Condition(Expr),
}

/// Assumptions of which one is true, the one that adds least first.
pub type Split = Vec<Assumption>;

/// What a world leaves open, and might have changed an outcome.
#[derive(Default)]
pub struct Leads {
    pub conditions: Set<Expr>,
    pub splits: Set<Split>,
}

impl Leads {
    /// Whether `truth` is certain. Notes it if it depends on values that are known.
    pub fn accepts(&mut self, world: &World, truth: Truth) -> bool {
        match truth {
            Truth::Open(condition) if world.knows(&condition) => {
                self.conditions.insert(condition);
                false
            }
            _ => truth == Truth::Yes,
        }
    }
}

impl World<'_> {
    pub fn assume(&mut self, assumption: &Assumption) {
        match assumption {
            Assumption::Holds(claim) => drop(self.freeze(&claim.clause, claim.binding.clone())),
            Assumption::Fails(claim) => self.denied.push(claim.clone()),
            Assumption::Condition(condition) => self.require(condition),
        }
    }

    /// Makes `clause` true, as part of this world's story unless it is about an invented object.
    pub fn freeze(&mut self, clause: &Rc<Clause>, mut binding: Binding) -> Binding {
        let depth = self.depth(&binding);
        self.establish(clause, &mut binding, depth);
        if depth == 0 {
            self.story.push(Claim { clause: clause.clone(), binding: binding.clone() });
        }
        binding
    }

    /// Makes `clause` true, with a new node for each variable that has none.
    pub fn establish(&mut self, clause: &Clause, binding: &mut Binding, depth: u32) {
        for var in clause.atom_vars() {
            binding[var.index()].get_or_insert_with(|| self.fresh(depth, None));
        }
        for condition in &clause.conditions {
            for var in condition.vars() {
                binding[var.index()].get_or_insert_with(|| self.fresh_cell());
            }
            self.require(&self.instantiate(condition, &clause.variables, binding));
        }
        for atom in &clause.atoms {
            self.add(atom.pred, atom.args.iter().filter_map(|var| binding[var.index()]));
        }
        self.denied.extend(clause.negations.iter().map(|negation| Claim::new(negation, binding)));
    }

    /// Of the conditions of `clause`.
    pub fn test(&self, clause: &Clause, binding: &Binding) -> Truth {
        self.truth(clause.conditions.iter().map(|condition| self.instantiate(condition, &clause.variables, binding)))
    }

    /// Whether the facts have the atoms of `clause` and meet its conditions.
    pub fn meets(&self, clause: &Clause, binding: &Binding) -> Truth {
        let tested = clause.tested_vars().collect_vec();
        let mut open = Vec::new();
        let certain =
            self.find(&clause.atoms, binding, Some(&tested), &mut |binding| match self.test(clause, binding) {
                Truth::Open(condition) => {
                    open.push(condition);
                    false
                }
                truth => truth == Truth::Yes,
            });
        match (certain, open.is_empty()) {
            (true, _) => Truth::Yes,
            (false, true) => Truth::No,
            (false, false) => Truth::Open(Expr::any(open)),
        }
    }

    /// This world with `claim`, and all that follows.
    pub fn supposing(&self, claim: &Claim) -> Self {
        let mut world = self.fork();
        world.invented = 0;
        world.establish(&claim.clause, &mut claim.binding.clone(), 0);
        world.saturate();
        world
    }

    /// Whether `claim` is certainly false. If it may go either way, that is a lead.
    pub fn rules_out(&self, claim: Claim, leads: &mut Leads) -> bool {
        if self.denied.contains(&claim) {
            return true;
        }
        if self.meets(&claim.clause, &claim.binding) == Truth::Yes {
            return false;
        }
        let impossible = self.supposing(&claim).impossible;
        if !impossible {
            leads.splits.insert(vec![Assumption::Fails(claim.clone()), Assumption::Holds(claim)]);
        }
        impossible
    }

    pub fn are_same(&self, one: Option<Node>, other: Option<Node>) -> bool {
        one.zip(other).is_some_and(|(one, other)| self.root(one) == self.root(other))
    }
}
