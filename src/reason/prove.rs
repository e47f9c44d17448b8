//! Shows that something is true of every world like a given one, case by case, or finds a world where it is not.

use itertools::Itertools;

use super::example::{Values, choose_values};
use super::inquiry::{FIRST_ALLOWANCE, Limit};
use super::world::{Assumption, Leads, Split, World};
use crate::base::{Expr, Set};

/// How many cases may lie inside one another.
const MAX_NESTING: usize = 100;
/// By how much the allowance of invented objects grows while it leaves the answer open.
const GROWTH: usize = 4;

/// Whether the goal is certain in a saturated world. It stays so when the world gains facts and conditions.
pub type Goal<'g, 'a> = &'g dyn Fn(&World<'a>, &mut Leads) -> bool;

pub enum Outcome<'a> {
    /// With the assumptions that its cases make.
    Proved(Set<Assumption>),
    /// In this world, with these values, every rule holds and the goal does not.
    Refuted(Box<(World<'a>, Values)>),
    Open,
}

/// A proof in a world that stopped inventing is a proof, and a failure in a folded one is a failure. Where neither
/// comes, both are tried again with a larger allowance.
pub fn prove<'a>(world: &World<'a>, goal: Goal<'_, 'a>) -> Outcome<'a> {
    let inquiry = world.inquiry;
    let run = |allowance, fold| {
        inquiry.limit.set(Limit { allowance, fold });
        inquiry.cut.set(false);
        let outcome = Prover { goal, refutes: true }.cases(world.fork(), None, 0);
        if inquiry.is_exhausted() { Outcome::Open } else { outcome }
    };
    let mut allowance = FIRST_ALLOWANCE;
    loop {
        match run(allowance, false) {
            Outcome::Open if inquiry.cut.get() && !inquiry.is_exhausted() => {}
            outcome => return outcome,
        }
        if let refuted @ Outcome::Refuted(_) = run(allowance, true) {
            return refuted;
        }
        allowance *= GROWTH;
    }
}

/// True only if no real world is like `world`.
pub fn is_impossible(world: World) -> bool {
    matches!(Prover { goal: &|_, _| false, refutes: false }.cases(world, None, 0), Outcome::Proved(_))
}

struct Prover<'g, 'a> {
    goal: Goal<'g, 'a>,
    /// Whether to look for a counterexample where no proof is found.
    refutes: bool,
}

impl<'a> Prover<'_, 'a> {
    /// Saturates `world`. `None` if the goal is certain in it.
    fn attempt(&self, world: &mut World<'a>) -> Option<Leads> {
        world.saturate();
        let mut leads = Leads::default();
        if world.impossible || (self.goal)(world, &mut leads) {
            return None;
        }
        world.add_leads(&mut leads);
        Some(leads)
    }

    /// Makes no assumption outside `only`, if that is given.
    fn cases(&self, mut world: World<'a>, only: Option<&Set<Assumption>>, nesting: usize) -> Outcome<'a> {
        let Some(mut leads) = self.attempt(&mut world) else { return Outcome::Proved(Set::default()) };
        if nesting > MAX_NESTING || world.inquiry.is_exhausted() {
            return Outcome::Open;
        }
        if let Some(only) = only {
            leads.conditions.retain(|condition| only.contains(&Assumption::Condition(condition.clone())));
            leads.splits.retain(|split| split.iter().all(|option| only.contains(option)));
        } else if nesting == 0
            && leads.splits.len() > 1
            && let Some(outcome) = self.dive(world.fork(), &leads.splits)
        {
            return outcome;
        }
        match unavoidable(&world, &leads.conditions).or_else(|| leads.splits.first().cloned()) {
            Some(split) => self.split(&world, split, only, nesting),
            None if only.is_none() => self.conclude(world, &leads.conditions, nesting),
            None => Outcome::Open,
        }
    }

    fn split(&self, world: &World<'a>, split: Split, only: Option<&Set<Assumption>>, nesting: usize) -> Outcome<'a> {
        let mut used = Set::default();
        for option in &split {
            let mut case = world.fork();
            case.assume(option);
            let below = match self.cases(case, only, nesting + 1) {
                Outcome::Proved(below) => below,
                outcome => return outcome,
            };
            // If the cases below are a proof by themselves, this split is beside the point.
            if only.is_none()
                && !below.is_empty()
                && let proved @ Outcome::Proved(_) = self.cases(world.fork(), Some(&below), nesting + 1)
            {
                return proved;
            }
            used.extend(below);
        }
        used.extend(split);
        Outcome::Proved(used)
    }

    /// Takes the first case of all open splits at once, which is the short way to most counterexamples.
    fn dive(&self, mut world: World<'a>, splits: &Set<Split>) -> Option<Outcome<'a>> {
        let mut splits = splits.clone();
        for _ in 0..MAX_NESTING {
            splits.iter().flat_map(|split| split.first()).for_each(|option| world.assume(option));
            splits = self.attempt(&mut world)?.splits;
            if splits.is_empty() || world.inquiry.is_exhausted() {
                return Some(self.cases(world, None, 1)).filter(|outcome| !matches!(outcome, Outcome::Proved(_)));
            }
        }
        None
    }

    /// Gives the values in `world` examples that avoid the open conditions, and tries the goal on those.
    fn conclude(&self, world: World<'a>, avoided: &Set<Expr>, nesting: usize) -> Outcome<'a> {
        if !self.refutes || world.inquiry.cut.get() {
            return Outcome::Open;
        }
        let Some(values) = choose_values(&world, avoided) else { return Outcome::Open };
        let mut example = world.fork();
        if values.pin(&mut example) {
            let leads = self.attempt(&mut example);
            if leads.as_ref().is_none_or(|leads| !leads.splits.is_empty()) {
                if let Some(refuted @ Outcome::Refuted(_)) = leads.map(|_| self.cases(example, None, nesting + 1)) {
                    return refuted;
                }
                // The example may be a bad one only because two of its values happen to be equal.
                let Some(equal) = values.coincidence(&world) else { return Outcome::Open };
                let split = [equal.clone().negated(), equal].map(Assumption::Condition);
                return self.split(&world, split.into(), None, nesting);
            }
        }
        if world.inquiry.cut.get() { Outcome::Open } else { Outcome::Refuted(Box::new((example, values))) }
    }
}

/// Some of `conditions` of which one must be true. The others are no reason to split: they can all be false together,
/// and then the goal fails if it does now.
fn unavoidable(world: &World, conditions: &Set<Expr>) -> Option<Split> {
    let avoids = |conditions: &[&Expr]| {
        world.inquiry.is_exhausted()
            || world.allows(&conditions.iter().map(|&test| test.clone().untrue()).collect_vec())
    };
    let all = conditions.iter().collect_vec();
    if all.is_empty() || avoids(&all) {
        return None;
    }
    let needed = super::least(all, |some| !avoids(some));
    Some(needed.into_iter().cloned().map(Assumption::Condition).collect())
}
