//! Runs once the steps that differ only in the names of their variables and stages.

use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Name, Severity, Span};
use crate::plan::{Plan, StageId, Step, Tally};

use super::lower::lower;
use super::term::{Operator, Term};
use super::walk::{filled_stage, for_each_scan, relations, simple_steps};

pub fn share(plan: &mut Plan) {
    let mut first_with: HashMap<Signature, Vec<StageId>> = HashMap::new();
    let mut twins: HashMap<StageId, StageId> = HashMap::new();
    // The steps of a loop see other rows in each round, so a loop is shared whole or not at all.
    plan.steps.retain_mut(|step| {
        for_each_scan(step, |stage, _| *stage = *twins.get(stage).unwrap_or(stage));
        let filled: Vec<StageId> = simple_steps(step).into_iter().filter_map(filled_stage).collect();
        let Some(signature) = Signature::of(step, &filled) else { return true };
        if let Some(earlier) = first_with.get(&signature) {
            twins.extend(filled.into_iter().zip(earlier.iter().copied()));
            return false;
        }
        first_with.insert(signature, filled);
        true
    });
}

#[derive(PartialEq, Eq, Hash)]
struct Signature {
    mark: Mark,
    terms: Vec<Term>,
}

/// What there is to a step besides its relations.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Fill(Discriminant<Step>),
    Repeat(Vec<Mark>),
    Check { message: String, labels: Vec<(Span, String)>, has_evidence: bool, severity: Discriminant<Severity> },
    Count(Name, Tally),
}

impl Signature {
    fn of(step: &mut Step, filled: &[StageId]) -> Option<Signature> {
        let mark = Mark::of(step)?;
        // A loop scans its own stages. They get ids that no stage has, by their order in it.
        let own: HashMap<StageId, StageId> = filled.iter().copied().zip((0..=u32::MAX).rev().map(StageId)).collect();
        let mut terms = relations(step).into_iter().map(|rel| lower(rel)).collect_vec();
        for node in terms.iter_mut().flat_map(|term| term.iter_mut()) {
            if let Operator::Scan(stage) = *node.operator
                && let Some(stand_in) = own.get(&stage)
            {
                node.operator = Rc::new(Operator::Scan(*stand_in));
            }
        }
        Some(Signature { mark, terms })
    }
}

impl Mark {
    /// None for a step that is never shared.
    fn of(step: &Step) -> Option<Mark> {
        match step {
            Step::Read(..) | Step::Publish(_) => None,
            Step::Define(..) | Step::Components(..) | Step::Grow(..) => Some(Mark::Fill(discriminant(step))),
            Step::Repeat(steps) => steps.iter().map(Mark::of).collect::<Option<_>>().map(Mark::Repeat),
            Step::Check(check) => Some(Mark::Check {
                message: check.diagnostic.message.clone(),
                labels: check.diagnostic.labels.clone(),
                has_evidence: check.evidence.is_some(),
                severity: discriminant(&check.diagnostic.severity),
            }),
            Step::Count(count) => Some(Mark::Count(count.subject.clone(), count.tally.clone())),
        }
    }
}
