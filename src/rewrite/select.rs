//! Rewrites a target twice: over every table, to find those that can add a row, then over those alone.

use crate::base::{Diagnostic, Map, Set, Var};
use crate::model::{SourceId, Target, TargetId};
use crate::reason::Reasoner;

use super::caveats::{caveats, denied_objects, quadratic_matches};
use super::inquiry::Inquiry;
use super::normalise::Normaliser;
use super::rewriter::MAX_STEPS;
use super::{Catalog, Gap, Purpose, Question, Rewriter, Rewriting, Scope, probe, totals};

/// The tables that a target reads.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// In the order of declaration.
    pub read: Set<SourceId>,
    /// The only tables of those top-level alternatives that do not read them all.
    pub restricted: Map<usize, Vec<SourceId>>,
    /// Those that state something that the target asks for.
    pub relevant: Set<SourceId>,
    pub gaps: Set<Gap>,
    caveats: Set<String>,
}

pub struct TargetRewriter<'a> {
    pub(super) catalog: &'a Catalog<'a>,
    target: TargetId,
    pub(super) question: Question,
}

impl<'a> TargetRewriter<'a> {
    pub fn new(catalog: &'a Catalog<'a>, id: TargetId) -> Self {
        let target = &catalog.model.targets[id];
        let (outputs, soft) = totals::outputs(target);
        let question =
            Normaliser::new(catalog, &target.variables, None).question(&target.body, target.span, outputs, soft);
        Self { catalog, target: id, question }
    }

    pub(super) fn declared(&self) -> &'a Target {
        &self.catalog.model.targets[self.target]
    }

    /// The tables among `candidates` that can add a row.
    pub fn select(&self, candidates: &dyn Fn(SourceId) -> bool) -> Tables {
        let without = &self.declared().without;
        let readable = |source| candidates(source) && !without.contains(&source);
        let hopeful = self.select_once(&readable, true);
        if hopeful.gaps.is_empty() {
            hopeful
        } else {
            Tables { gaps: hopeful.gaps, ..self.select_once(&readable, false) }
        }
    }

    /// As [`Self::select`], for some of the top-level alternatives.
    pub fn select_for(&self, alternatives: &[usize], candidates: &dyn Fn(SourceId) -> bool) -> Tables {
        let mut question = self.question.clone();
        question.blocks.retain(|block| alternatives.contains(&block.alternative));
        Self { question, ..*self }.select(candidates)
    }

    /// The values of these tables that may not arrive, for want of a conversion or through a partial one.
    pub fn lost(&self, tables: &Set<SourceId>) -> Vec<(SourceId, Var)> {
        let rewriter =
            Rewriter::new(self.catalog, &[&self.question], &|source| tables.contains(&source), Purpose::Loading, true);
        let mut inquiry = Inquiry::new(&rewriter);
        inquiry.ask(self.prepared(&rewriter), Scope::default());
        inquiry.follow_links();
        inquiry.found.lost.into_iter().collect()
    }

    fn select_once(&self, readable: &dyn Fn(SourceId) -> bool, keeps_gaps: bool) -> Tables {
        let rewriter = Rewriter::new(self.catalog, &[&self.question], readable, Purpose::Selecting, keeps_gaps);
        let mut inquiry = Inquiry::new(&rewriter);
        inquiry.ask(self.prepared(&rewriter), Scope::default());
        inquiry.follow();
        let (direct, direct_gaps) = (inquiry.found.tables.clone(), inquiry.found.gaps.clone());
        inquiry.follow_links();
        let dead_ends = inquiry.dead_ends();
        let mut read: Set<SourceId> =
            inquiry.found.tables.iter().copied().filter(|it| direct.contains(it) || !dead_ends.contains(it)).collect();
        let mut gaps = inquiry.found.gaps;
        if read.len() > direct.len() && self.need_no_links(&direct, &inquiry.found.questions[0]) {
            (read, gaps) = (direct, direct_gaps);
        }
        read.sort_unstable();
        let relevant =
            rewriter.setting.views.iter().filter_map(|view| view.source().filter(|_| !view.facts.is_empty())).collect();
        // With no answer there is no telling what would have been read, so the next rewriting meets the same budget.
        if rewriter.is_exhausted() {
            return Tables {
                read: rewriter.setting.views.iter().filter_map(|view| view.source()).collect(),
                relevant,
                ..Tables::default()
            };
        }
        Tables { read, restricted: Map::default(), relevant, gaps, caveats: caveats(&rewriter, &self.question) }
    }

    /// Whether these tables share keys that no reconciliation overrules, so that other tables could merge nothing more.
    fn need_no_links(&self, tables: &Set<SourceId>, answered: &Question) -> bool {
        let rewriter = Rewriter::new(
            self.catalog,
            &[&self.question],
            &|source| tables.contains(&source),
            Purpose::Selecting,
            true,
        );
        let attributes = &self.catalog.model.schema.attributes;
        let is_firm = |identity: &super::Identity| {
            identity
                .key
                .as_ref()
                .is_some_and(|key| key.parts.iter().all(|part| !attributes[part.attribute].is_reconciled()))
        };
        !answered.blocks.is_empty() && rewriter.identities.values().all(is_firm)
    }

    fn prepared(&self, rewriter: &Rewriter) -> Question {
        let mut question = self.question.clone();
        let soft = question.soft.clone();
        rewriter.router.choose_domains(&rewriter.setting, &mut question, &|var| soft.contains(&var));
        question
    }

    /// The rewriting over `tables`, with the checks on what they hold.
    pub fn rewrite(&self, tables: &Tables, reasoner: &Reasoner) -> Rewriting {
        let target = self.declared();
        let breaches = probe::breaches(self.catalog, &tables.read);
        let questions: Vec<&Question> =
            std::iter::once(&self.question).chain(breaches.iter().map(|(_, question)| question)).collect();
        let rewriter =
            Rewriter::new(self.catalog, &questions, &|source| tables.read.contains(&source), Purpose::Loading, false);
        let mut question = self.prepared(&rewriter);
        for block in &mut question.blocks {
            restrict(block, tables.restricted.get(&block.alternative));
        }
        let is_total = target.columns.iter().any(Option::is_some);
        let padding = if is_total { None } else { rewriter.prepare_padding(&mut question) };

        let mut inquiry = Inquiry::new(&rewriter);
        inquiry.ask(question, Scope::default());
        inquiry.follow_links();
        inquiry.probe(&breaches);
        let mut found = inquiry.found;
        found.tables.sort_unstable();
        found.correspondences.sort_unstable();
        found.refusals.extend(rewriter.check_totals(reasoner, target, &found.questions[0]));
        if rewriter.is_exhausted() {
            found.refusals.push(
                Diagnostic::error(format!("the rewriting of `{}` takes more than {MAX_STEPS} steps", target.name))
                    .at(target.span, "")
                    .help("split the target into smaller ones, or give keys to the objects that sources hide"),
            );
        }
        found.caveats = &tables.caveats | &quadratic_matches(self.catalog, &found);
        found.caveats.extend(denied_objects(self.catalog, target));
        Rewriting {
            views: rewriter.setting.views,
            identities: rewriter.identities,
            padding,
            gaps: tables.gaps.clone(),
            ..found
        }
    }
}

fn restrict(block: &mut super::Block, only: Option<&Vec<SourceId>>) {
    block.only = block.only.take().or_else(|| only.cloned());
    block.steps.iter_mut().flat_map(super::Step::blocks_mut).for_each(|inner| restrict(inner, only));
}
