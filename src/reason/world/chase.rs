//! Applies the rules to a world: first those that invent nothing, then the others, nearest to the question first.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::matching::unify;
use super::{Assumption, Binding, Claim, Leads, Truth, World, unbound};
use crate::base::Var;
use crate::logic::{Origin, RuleId};
use crate::model::{Pred, Range};
use crate::reason::form::{Clause, Effect, Law};

/// How much further away an invention counts as when the question does not ask for what it adds.
const DETOUR: u32 = 3;

/// A rule with a match of its atoms.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trigger {
    pub rule: RuleId,
    pub binding: Binding,
}

/// A folded world has one invention of each kind.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    In(Vec<Pred>),
    Of(RuleId, Var),
}

impl World<'_> {
    fn is_over(&self) -> bool {
        self.impossible || self.inquiry.is_exhausted()
    }

    pub fn saturate(&mut self) {
        let mut reviewed = None;
        loop {
            self.propagate();
            if self.is_over() {
                return;
            }
            if let Some(Reverse((depth, _, trigger))) = self.inventions.pop() {
                self.invent(trigger, depth);
            } else if reviewed.replace((self.revision, self.facts.len())) == Some((self.revision, self.facts.len())) {
                return;
            } else {
                self.review();
            }
        }
    }

    /// Applies the rules that invent nothing.
    pub fn propagate(&mut self) {
        let reasoner = self.inquiry.reasoner;
        let mut matches = Vec::new();
        while let Some(fact) = self.facts.get_index(self.seen).filter(|_| !self.is_over()).cloned() {
            self.seen += 1;
            for &(rule, position) in reasoner.readers(fact.pred) {
                if !self.is_current(&fact) {
                    break;
                }
                if !self.is_relevant(rule) {
                    continue;
                }
                let body = &reasoner.law(rule).body;
                let mut binding = unbound(&body.variables);
                if !unify(&body.atoms[position], &fact, &mut binding, &mut SmallVec::new()) {
                    continue;
                }
                if body.atoms.len() == 1 {
                    self.apply(Trigger { rule, binding });
                    continue;
                }
                self.find(&body.atoms, &binding, None, &mut |binding| {
                    matches.push(binding.clone());
                    false
                });
                matches.drain(..).for_each(|binding| self.apply(Trigger { rule, binding }));
            }
        }
    }

    /// A mandatory value that nothing reads need not be invented.
    fn is_relevant(&self, rule: RuleId) -> bool {
        let inquiry = self.inquiry;
        let Origin::Mandatory(attribute) = inquiry.reasoner.logic.rules[rule].origin else {
            return inquiry.disabled.is_empty() || !inquiry.disabled.contains(&rule);
        };
        let pred = Pred::Attribute(attribute);
        matches!(inquiry.schema().attributes[attribute].range, Range::Object(_))
            || inquiry.asked.contains(&pred)
            || inquiry.reasoner.is_asserted(pred)
            || self.inherited.is_none() && inquiry.shown.contains(&pred)
    }

    fn apply(&mut self, trigger: Trigger) {
        self.inquiry.spend(1);
        let law = self.inquiry.reasoner.law(trigger.rule);
        let truth = self.test(&law.body, &trigger.binding);
        if truth != Truth::No && matches!(law.origin, Origin::Assertion | Origin::Key(_) | Origin::Denial(_)) {
            self.inquiry.applied.borrow_mut().insert(trigger.rule);
        }
        match (truth, &law.effect) {
            (Truth::No, _) => {}
            (Truth::Open(condition), Effect::Deny) => self.require(&condition.untrue()),
            (Truth::Open(_), _) => drop(self.waiting.insert(trigger)),
            (Truth::Yes, _) if law.inputs.is_some() && self.inherited.is_some() => self.deferred.push(trigger),
            (Truth::Yes, _) => self.take_effect(law, trigger),
        }
    }

    fn take_effect(&mut self, law: &Law, mut trigger: Trigger) {
        match &law.effect {
            Effect::Add(head) => self.establish(head, &mut trigger.binding, 0),
            Effect::Invent(head) => {
                let is_asked = |pred| !matches!(pred, Pred::Entity(_)) && self.inquiry.asked.contains(&pred);
                let step = if head.atoms.iter().any(|atom| is_asked(atom.pred)) { 1 } else { DETOUR };
                let depth = self.depth(&trigger.binding) + if self.is_limited(law) { step } else { 0 };
                self.inventions.push(Reverse((depth, self.seen, trigger)));
            }
            Effect::OneOf(_) if self.inherited.is_some() => {}
            Effect::OneOf(_) => drop(self.coverings.insert(trigger)),
            // A match's program tells the objects of a world apart.
            Effect::Equate(..) if law.inputs.is_some() => {}
            Effect::Equate(one, other) => {
                if let (Some(one), Some(other)) = (trigger.binding[one.index()], trigger.binding[other.index()]) {
                    self.merge(one, other);
                }
            }
            Effect::Deny => self.impossible = true,
        }
    }

    /// Whether what it invents can lead to more inventions, and so counts against the allowance.
    fn is_limited(&self, law: &Law) -> bool {
        match law.origin {
            Origin::Mandatory(id) => matches!(self.inquiry.schema().attributes[id].range, Range::Object(_)),
            origin => !matches!(origin, Origin::Conversion(_)),
        }
    }

    fn invent(&mut self, Trigger { rule, mut binding }: Trigger, depth: u32) {
        let law = self.inquiry.reasoner.law(rule);
        let Effect::Invent(head) = &law.effect else { return };
        let limit = self.inquiry.limit.get();

        let is_spent = self.is_limited(law) && self.invented >= limit.allowance;
        if is_spent && !limit.fold && self.inquiry.cut.get() || self.meets(head, &binding) == Truth::Yes {
            return;
        }
        if !is_spent {
            self.invented += usize::from(self.is_limited(law));

            self.establish(head, &mut binding, depth);
        } else if limit.fold {
            self.reuse(rule, head, binding, depth);
        } else {
            self.inquiry.cut.set(true);
        }
    }

    fn reuse(&mut self, rule: RuleId, head: &Clause, mut binding: Binding, depth: u32) {
        for var in head.atom_vars().filter(|var| head.variables[*var].constant.is_none()) {
            if binding[var.index()].is_none() {
                let memberships = head.atoms.iter().filter(|atom| atom.args[..] == [var]);
                let entities: Vec<Pred> = memberships.map(|atom| atom.pred).collect();
                let kind = if entities.is_empty() { Kind::Of(rule, var) } else { Kind::In(entities) };
                let witness = self.witnesses.get(&kind).copied().unwrap_or_else(|| self.fresh(depth, None));
                self.witnesses.insert(kind, witness);
                binding[var.index()] = Some(witness);
            }
        }
        self.establish(head, &mut binding, depth);
    }

    /// Looks again at what was open, and at what must not hold.
    fn review(&mut self) {
        for Trigger { rule, binding } in std::mem::take(&mut self.waiting) {
            self.apply(Trigger { rule, binding: self.rooted(&binding) });
        }
        for Claim { clause, binding } in self.denied.clone() {
            match self.meets(&clause, &binding) {
                Truth::Yes => self.impossible = true,
                Truth::Open(condition) => self.require(&condition.untrue()),
                Truth::No => {}
            }
        }
    }

    /// Notes the rules that may yet apply, and the coverings that no alternative meets.
    pub fn add_leads(&self, leads: &mut Leads) {
        let reasoner = self.inquiry.reasoner;
        for Trigger { rule, binding } in &self.waiting {
            leads.accepts(self, self.test(&reasoner.law(*rule).body, binding));
        }
        for Trigger { rule, binding } in &self.coverings {
            if let Effect::OneOf(options) = &reasoner.law(*rule).effect
                && options.iter().all(|option| self.meets(option, binding) != Truth::Yes)
            {
                let binding = self.rooted(binding);
                leads.splits.insert(options.iter().map(|at| Assumption::Holds(Claim::new(at, &binding))).collect());
            }
        }
    }
}
