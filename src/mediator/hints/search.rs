//! Finds the smallest sets of proposals that gain something, with as few trials as it can.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::base::{Map, Set};
use crate::mediator::{Designer, Reason, Study};
use crate::model::{SourceId, TargetId};

use super::needs::Need;
use super::proposal::{Proposal, Writer};
use super::trial::Goal;

/// The work that the trials for one target may take together, so the larger the model, the fewer they are.
const BUDGET: usize = 3_000_000;
const MAX_TRIALS: usize = 80;
/// A larger set is a plan for another model rather than a hint.
const MAX_MEMBERS: usize = 5;

/// Proposals that gain something together, and of which none can be spared.
pub(super) struct Finding {
    pub members: Vec<Proposal>,
    pub gains: Set<Goal>,
}

pub(super) struct Search<'a> {
    designer: &'a Designer<'a>,
    target: TargetId,
    pub writer: Writer<'a>,
    reached: Set<Goal>,
    unread: &'a Map<SourceId, Reason>,
    read: &'a [SourceId],
    /// The gains of each set that was tried. `None` if it breaks the model or loses something.
    tried: Map<Vec<Proposal>, Option<Set<Goal>>>,
    /// The work of the dearest trial so far, and of them all.
    dearest: usize,
    spent: usize,
    pub is_cut_short: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        designer: &'a Designer<'a>,
        study: &'a Study,
        reached: Set<Goal>,
        unread: &'a Map<SourceId, Reason>,
    ) -> Self {
        Self {
            designer,
            target: study.derivation().target,
            writer: Writer::new(designer),
            reached,
            unread,
            read: &study.reach.tables,
            tried: Map::default(),
            dearest: designer.work(study),
            spent: 0,
            is_cut_short: false,
        }
    }

    /// Best first. The likeliest option of each need is tried alone, then with the others, before any other option is.
    pub fn run(&mut self, needs: &[Need]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut likeliest = needs.iter().map(|need| need.options[0].clone()).collect_vec();
        for proposal in &likeliest {
            if self.spent < BUDGET / 2 {
                findings.extend(self.finding(vec![proposal.clone()], None));
            }
        }
        self.combine(needs, &likeliest, &mut findings);
        for (_, option) in
            needs.iter().flat_map(|need| need.options.iter().enumerate()).sorted_by_key(|(rank, _)| *rank)
        {
            if !findings.iter().any(|finding| finding.members == [option.clone()]) {
                findings.extend(self.finding(vec![option.clone()], None));
            }
        }
        for (need, chosen) in needs.iter().zip(&mut likeliest) {
            let helps = |option: &&Proposal| findings.iter().any(|finding| finding.members.contains(option));
            chosen.clone_from(need.options.iter().find(helps).unwrap_or(&need.options[0]));
        }
        self.combine(needs, &likeliest, &mut findings);
        findings.retain(|finding| finding.members.len() <= MAX_MEMBERS);
        findings.sort_by_cached_key(|finding| rank(needs, finding));
        findings
    }

    /// Adds a set for each goal that all of `proposals` reach and no finding does, and its variants.
    fn combine(&mut self, needs: &[Need], proposals: &[Proposal], findings: &mut Vec<Finding>) {
        if proposals.len() < 2 {
            return;
        }
        let together = match self.gains(proposals) {
            Some(_) => proposals.to_vec(),
            None => self.compatible(proposals),
        };
        for goal in self.gains(&together).unwrap_or_default() {
            if findings.iter().any(|finding| finding.gains.contains(&goal) && guesses(needs, finding) == 0) {
                continue;
            }
            let Some(members) = self.least(together.clone(), goal) else { continue };
            findings.extend(self.finding(members.clone(), Some(goal)));
            for (place, member) in members.iter().enumerate().filter(|_| (2..=MAX_MEMBERS).contains(&members.len())) {
                let options = needs.iter().filter(|need| need.options.contains(member)).flat_map(|need| &need.options);
                for option in options.filter(|&option| option != member) {
                    let mut variant = members.clone();
                    variant[place] = option.clone();
                    if self.reaches(&variant, goal) && self.least(variant.clone(), goal).as_ref() == Some(&variant) {
                        findings.extend(self.finding(variant, Some(goal)));
                    }
                }
            }
        }
    }

    /// Those that can be added one after another with no harm.
    fn compatible(&mut self, proposals: &[Proposal]) -> Vec<Proposal> {
        let mut kept = Vec::new();
        for proposal in proposals {
            kept.push(proposal.clone());
            if self.gains(&kept).is_none() {
                kept.pop();
            }
        }
        kept
    }

    /// A part of `members` that reaches `goal` with none to spare. `None` if the budget does not allow showing that.
    fn least(&mut self, mut members: Vec<Proposal>, goal: Goal) -> Option<Vec<Proposal>> {
        for place in (0..members.len()).rev() {
            let rest = [&members[..place], &members[place + 1..]].concat();
            if self.reaches(&rest, goal) {
                members = rest;
            } else if !rest.is_empty() && !self.tried.contains_key(&rest) {
                return None;
            }
        }
        Some(members)
    }

    /// The first of these that gains anything.
    pub fn last_resort(&mut self, proposals: Vec<Proposal>) -> Option<Finding> {
        proposals.into_iter().find_map(|proposal| self.finding(vec![proposal], None))
    }

    /// Advice is not worth a word about the budget.
    pub fn is_harmless(&mut self, proposal: &Proposal) -> bool {
        self.can_try() && self.gains(std::slice::from_ref(proposal)).is_some()
    }

    fn finding(&mut self, members: Vec<Proposal>, goal: Option<Goal>) -> Option<Finding> {
        let gains = self.gains(&members)?;
        goal.map_or(!gains.is_empty(), |goal| gains.contains(&goal)).then_some(Finding { members, gains })
    }

    fn reaches(&mut self, members: &[Proposal], goal: Goal) -> bool {
        !members.is_empty() && self.gains(members).is_some_and(|gains| gains.contains(&goal))
    }

    fn can_try(&self) -> bool {
        self.tried.len() < MAX_TRIALS && self.spent + self.dearest <= BUDGET
    }

    fn gains(&mut self, members: &[Proposal]) -> Option<Set<Goal>> {
        if let Some(known) = self.tried.get(members) {
            return known.clone();
        }
        if !self.can_try() {
            self.is_cut_short = true;
            return None;
        }
        let outcome = self.designer.trial(self.target, members, &mut self.writer);
        let work = outcome.as_ref().map_or(self.dearest, |(_, work)| *work);
        (self.dearest, self.spent) = (self.dearest.max(work), self.spent + work);
        let keeps =
            |goals: &Set<Goal>| self.reached.iter().all(|it| matches!(it, Goal::Reads(_)) || goals.contains(it));
        let gains = outcome.map(|(goals, _)| goals).filter(keeps);
        let gains = gains.map(|goals| goals.into_iter().filter(|goal| self.is_gain(goal, members)).collect());
        self.tried.insert(members.to_vec(), gains.clone());
        gains
    }

    fn is_gain(&self, goal: &Goal, members: &[Proposal]) -> bool {
        let is_wanted = |table| match self.unread.get(table) {
            // A new link draws in tables that only pass identities on, which gains the target nothing.
            Some(Reason::NoRow) => {
                !self.reached.contains(&Goal::Rows) || !members.iter().all(|it| it.is_link(&self.designer.model.schema))
            }
            Some(reason) => reason.may_be_mended(),
            None => self.read.contains(table),
        };
        !self.reached.contains(goal) && if let Goal::Reads(table) = goal { is_wanted(table) } else { true }
    }
}

fn guesses(needs: &[Need], finding: &Finding) -> usize {
    finding.members.iter().filter(|member| needs.iter().any(|need| need.guesses.contains(member))).count()
}

/// Sets with no guess come first, then small ones, those that gain most, and those whose options are likeliest.
fn rank(needs: &[Need], finding: &Finding) -> impl Ord + use<> {
    let places = finding.members.iter().filter_map(|member| {
        needs
            .iter()
            .enumerate()
            .find_map(|(place, need)| Some((need.options.iter().position(|it| it == member)?, place)))
    });
    let (options, places): (Vec<_>, Vec<_>) = places.unzip();
    (guesses(needs, finding), options.len(), Reverse(finding.gains.len()), options.iter().sum::<usize>(), places)
}
