//! Finds the rows that reach no target, beside the steps that load the targets and without changing them.
//!
//! A row is used if it gives a fact to a target, or to a rule or a conversion that a target reads, and that fact has all
//! that the body requires of its object and a partner in each join. Conditions are the user's own choice, so they leave
//! no row out. Nor does anything but `known` in a table that only serves keys, matches or checks.

mod leaves;
mod merging;
mod partners;

use crate::base::{Expr, Map, Name, Op, Set, Var};
use crate::model::SourceId;
use crate::plan::{Cause, Count, JoinKind, Plan, Rel, Step, Tally};
use crate::rewrite::{self, Block, Question, QuestionId, Rewriting, ViewOrigin};

use super::rows::agree;
use super::supply::Supplier;
use super::{Errand, Mediation};
use leaves::{Factor, Leaf};

/// For each reference of a source, the places of the rows that `known` refuses.
pub(super) type Unknowns = Map<SourceId, Map<String, Rel>>;

impl Plan {
    pub(super) fn count(&mut self, subject: &str, tally: Tally, rows: Rel) {
        self.steps.push(Step::Count(Count { subject: subject.into(), tally, rows }));
    }

    pub(super) fn places(&mut self, rel: Rel, place: &Expr) -> Rel {
        self.select(rel, [("place".into(), place.clone())]).0
    }

    /// The places of split rows, less those that have a part among the `spared`.
    fn unless_spared(&mut self, places: Rel, spared: Rel, place: &Expr) -> Rel {
        let spared = self.places(spared, place);
        let same = places.columns()[0].expr().equals(spared.columns()[0].expr());
        places.join(JoinKind::Anti, spared, same)
    }
}

impl<'a> Mediation<'a, '_> {
    pub(super) fn account(&mut self, target: &Name) {
        if self.builder.errand == Errand::Script {
            return;
        }
        let finished = self.components.iter().filter(|((_, before), _)| before.is_none());
        for (family, merges) in Vec::from_iter(finished.map(|(&(family, _), &merges)| (family, merges))) {
            self.count_linked(family, merges);
        }
        let mut asked: Set<SourceId> = Set::default();
        for id in self.feeding_questions() {
            let question = &self.rewriting.questions[id];
            let asker = if id == Rewriting::ANSWER { format!("`{target}`") } else { "a rule or a lookup".into() };
            let mut leaves = Vec::new();
            question.blocks.iter().for_each(|block| self.follow(question, block, &[], &mut leaves));
            for leaf in leaves {
                asked.extend(leaf.givers.iter().filter_map(|(giver, _)| self.rewriting.views[giver.view].source()));
                self.count_dropped(&leaf, &asker);
            }
        }
        for &source in self.rewriting.tables.difference(&asked) {
            let none = self.builder.plan.places(Rel::Empty(Vec::new()), &Expr::integer(0));
            self.count_usage(source, vec![(Cause::Idle(String::new()), none)]);
        }
    }

    /// Builds again what the load has built, less its checks. The optimiser then runs each stage once.
    pub(super) fn again<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.builder.plan.steps.len();
        let built = build(self);
        let repeats =
            self.builder.plan.steps.extract_if(before.., |step| matches!(step, Step::Check(_) | Step::Count(_)));
        repeats.for_each(drop);
        built
    }

    /// The target's question, and those whose answers become its facts or convert its values.
    fn feeding_questions(&self) -> Set<QuestionId> {
        let rewriting = self.rewriting;
        let lookups = rewriting.contexts.values().copied().filter(|id| self.stages.contains_key(id));
        let mut feeding: Set<QuestionId> = [Rewriting::ANSWER].into_iter().chain(lookups).collect();
        let mut next = 0;
        while let Some(&id) = feeding.get_index(next) {
            let question = &rewriting.questions[id];
            let views = question.all_blocks().flat_map(|block| block.cover.entries()).map(|entry| entry.view);
            let rules = views.filter(|&view| matches!(rewriting.views[view].origin, ViewOrigin::Rule(_)));
            feeding.extend(rules.map(|view| rewriting.derivations[&(view, question.scope.clone())]));
            next += 1;
        }
        feeding
    }

    /// Adds the leaves of a block, each with what it loses. The block extends the rows of the `outer` factors.
    fn follow(&mut self, question: &'a Question, block: &'a Block, outer: &[&Factor], leaves: &mut Vec<Leaf>) {
        let mut factors = self.factors(question, block);
        self.find_partners(question, &mut factors, outer);
        let around: Vec<&Factor> = outer.iter().copied().chain(&factors).collect();
        for step in &block.steps {
            // A row under `not` does its work by having no partner.
            let around = if matches!(step, rewrite::Step::Unless(_)) { &[][..] } else { &around };
            step.blocks().iter().for_each(|inner| self.follow(question, inner, around, leaves));
        }
        leaves.extend(factors.into_iter().flat_map(|factor| factor.leaves));
    }

    fn count_dropped(&mut self, leaf: &Leaf, asker: &str) {
        for (giver, idle) in &leaf.givers {
            let Some(source) = self.rewriting.views[giver.view].source() else { continue };
            let plan = &mut self.builder.plan;
            let mut spared = giver.rel.clone().filter(giver.gives.clone());
            let mut drops = Vec::new();
            for (reason, lost) in &leaf.losses {
                let (lost, cells) = plan.scan(*lost);
                let same = agree(&giver.subject, &cells, Op::Equal);
                let rows = giver.rel.clone().join(JoinKind::Semi, lost.clone(), same.clone());
                drops.push((Cause::Stopped(format!("{reason}, which {asker} needs")), plan.places(rows, &giver.place)));
                spared = spared.join(JoinKind::Anti, lost, same);
            }
            let idle = plan.places(idle.clone(), &giver.place);
            drops.push((Cause::Idle(format!("it states nothing that {asker} needs")), idle));
            if self.builder.logic.description(source).splits() {
                let whole = |(cause, places)| (cause, plan.unless_spared(places, spared.clone(), &giver.place));
                drops = drops.into_iter().map(whole).collect();
            }
            self.count_usage(source, drops);
        }
    }

    fn count_usage(&mut self, source: SourceId, drops: Vec<(Cause, Rel)>) {
        let unknown = self.unknowns.get(&source).into_iter().flatten();
        let unknown = unknown.map(|(reason, places)| (Cause::Stopped(reason.clone()), places.clone()));
        let usage = self.builder.next_number();
        for (cause, places) in unknown.chain(drops) {
            self.builder.plan.count(&self.model.sources[source].name, Tally::Dropped { usage, cause }, places);
        }
    }

    /// Remembers the `rows` that do not `count`, since the object that they refer to is not known.
    pub(super) fn note_unknown(&mut self, supplier: &Supplier, reference: Var, rows: &Rel, counts: &Expr) {
        // Before a `one_to_one` match, an object may yet turn out to be known.
        let Some(source) = supplier.view.source().filter(|_| supplier.scope.before.is_none()) else { return };
        let entity = self.builder.catalog.family_of(reference, supplier.view.atoms());
        let entity = entity.map_or("object", |family| &self.model.schema.entities[family.0].name);
        let reason = format!("its {entity} `{}` is not known", supplier.view.variables[reference].name);
        let (plan, place) = (&mut self.builder.plan, &supplier.table.place);
        let mut places = plan.places(rows.clone().filter(counts.clone().negated()), place);
        if self.builder.logic.description(source).splits() {
            plan.count(&self.model.sources[source].name, Tally::Missed(reason.clone()), places.clone());
            places = plan.unless_spared(places, rows.clone().filter(counts.clone()), place);
        }
        self.unknowns.entry(source).or_default().entry(reason).or_insert(places);
    }
}
