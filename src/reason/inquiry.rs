//! What all the worlds of one question share: its budget, its limits and its names for values.

use std::cell::{Cell, RefCell};

use super::Reasoner;
use super::world::Node;
use crate::base::{Set, Var};
use crate::logic::RuleId;
use crate::model::{DomainId, Literal, Pred, Schema, visit_literals};

/// How many objects a world may invent at first, before [`Limit::fold`] decides what happens.
pub const FIRST_ALLOWANCE: usize = 16;

/// A value in one representation.
pub type Slot = (Node, Option<DomainId>);

#[derive(Clone, Copy)]
pub struct Limit {
    pub allowance: usize,
    /// Past the allowance, rules reuse one object of each kind. That gives a finite world in which every rule holds, with all
    /// the facts that must hold and more. Otherwise invention stops, which gives only facts that must hold.
    pub fold: bool,
}

pub struct Inquiry<'a> {
    pub reasoner: &'a Reasoner<'a>,
    pub limit: Cell<Limit>,
    /// Whether some world has stopped inventing.
    pub cut: Cell<bool>,
    /// What the question is about, and what its sources show besides.
    pub asked: Set<Pred>,
    pub shown: Set<Pred>,
    /// Rules that are set aside, to see whether a conclusion needs them.
    pub disabled: Set<RuleId>,
    pub applied: RefCell<Set<RuleId>>,
    budget: usize,
    spent: Cell<usize>,
    slots: RefCell<Set<Slot>>,
}

impl<'a> Inquiry<'a> {
    pub fn new(reasoner: &'a Reasoner<'a>, budget: usize) -> Self {
        Inquiry {
            reasoner,
            limit: Cell::new(Limit { allowance: FIRST_ALLOWANCE, fold: false }),
            cut: Cell::new(false),
            asked: Set::default(),
            shown: Set::default(),
            disabled: Set::default(),
            applied: RefCell::default(),
            budget,
            spent: Cell::new(0),
            slots: RefCell::default(),
        }
    }

    pub fn schema(&self) -> &'a Schema {
        &self.reasoner.model.schema
    }

    pub fn spend(&self, steps: usize) {
        self.spent.set(self.spent.get() + steps);
        self.reasoner.steps.set(self.reasoner.steps() + steps);
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > self.budget
    }

    /// Why a question has no answer.
    pub fn reason(&self) -> String {
        if self.is_exhausted() {
            format!("reasoning stopped at its budget of {} steps", self.budget)
        } else {
            "the answer depends on conditions or cases that are beyond the reasoner".into()
        }
    }

    /// The variable that stands for `slot` in conditions.
    pub fn name(&self, slot: Slot) -> Var {
        Var::new(self.slots.borrow_mut().insert_full(slot).0)
    }

    pub fn slot(&self, var: Var) -> Slot {
        self.slots.borrow()[var.index()]
    }
}

/// Adds the predicates of `body`, negated or not, to `preds`.
pub fn collect_preds(body: &[Literal], preds: &mut Set<Pred>) {
    visit_literals(body, &mut |literal| match literal {
        Literal::Atom(atom) => drop(preds.insert(atom.pred)),
        Literal::Not(atoms, _) => preds.extend(atoms.iter().map(|atom| atom.pred)),
        _ => {}
    });
}
