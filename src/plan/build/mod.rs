//! Turns rewritings into a plan. It is written plainly; the optimiser removes what is redundant.

mod account;
mod answer;
mod convert;
mod derived;
mod identity;
mod merge;
mod merging;
mod one_to_one;
mod reconcile;
mod rows;
mod schedule;
mod source;
mod supply;
mod target;
mod totals;
mod why;

use hashbrown::{HashMap, HashSet};

use crate::base::{Diagnostic, Map, Span, Value, Var};
use crate::logic::Logic;
use crate::model::{CorrespondenceId, Model, SourceId, Target, TargetId};
use crate::rewrite::{Catalog, Family, QuestionId, Rewriting, Stop};

use super::{Heading, Output, Plan, StageId, Step};
use account::Unknowns;
use rows::Rows;
use source::TableRows;

/// What a plan is for.
#[derive(Clone, PartialEq, Eq)]
pub enum Errand {
    /// The targets alone.
    Script,
    /// The targets, and an account of every row.
    Load,
    /// The reasons for the rows of a target that have these values in these columns.
    Why(TargetId, Vec<(Var, Value)>),
}

/// The plan that publishes `published`. Each rewriting comes after those of the targets that it reads.
pub fn build(
    catalog: &Catalog,
    rewritings: &[(TargetId, &Rewriting)],
    published: &[TargetId],
    errand: Errand,
) -> Result<Plan, Vec<Diagnostic>> {
    let mut builder = Builder {
        errand,
        numbers: 0,
        catalog,
        model: catalog.model,
        logic: catalog.logic,
        plan: Plan::default(),
        sources: HashMap::new(),
        lookups: HashMap::new(),
        targets: HashMap::new(),
        reconciling: HashMap::new(),
        numbered: HashSet::new(),
        refusals: Vec::new(),
    };
    for &(target, rewriting) in rewritings {
        builder.target(target, rewriting);
    }
    for &id in published {
        let target = &builder.model.targets[id];
        let columns = target.variables[..target.columns.len()].iter().map(|column| column.name.clone()).collect();
        let rows = builder.plan.scan(builder.targets[&id]).0;
        builder.plan.steps.push(Step::Publish(Output { name: target.name.clone(), columns, rows }));
    }
    builder.plan.steps.retain(|step| builder.errand != Errand::Script || !matches!(step, Step::Count(_)));
    builder.schedule();
    if builder.refusals.is_empty() { Ok(builder.plan) } else { Err(builder.refusals) }
}

/// What the targets of one load share.
struct Builder<'a> {
    errand: Errand,
    /// How many [`Self::next_number`] has given.
    numbers: usize,
    catalog: &'a Catalog<'a>,
    model: &'a Model,
    logic: &'a Logic,
    plan: Plan,
    sources: HashMap<SourceId, TableRows>,
    lookups: HashMap<CorrespondenceId, Rows>,
    targets: HashMap<TargetId, StageId>,
    /// The stages that choose among values, which a loop cannot take back.
    reconciling: HashMap<StageId, Span>,
    /// The stages of rules whose rows need numbers.
    numbered: HashSet<StageId>,
    refusals: Vec<Diagnostic>,
}

/// The building of one rewriting.
struct Mediation<'a, 'b> {
    builder: &'b mut Builder<'a>,
    model: &'a Model,
    rewriting: &'a Rewriting,
    /// The stages that are named and will be built later, and whether each grows.
    stages: Map<QuestionId, (StageId, bool)>,
    components: Map<(Family, Option<Stop>), StageId>,
    unknowns: Unknowns,
}

impl<'a> Builder<'a> {
    /// A slot for each of the target's columns, in order.
    fn assemble(&mut self, target: &'a Target, rewriting: &'a Rewriting, wanted: Option<StageId>) -> Rows {
        if let Some((clause, parts)) = &rewriting.merging {
            let own: Vec<_> = parts.iter().map(|_| self.wanted_rows(target)).collect();
            let parts = parts.iter().zip(&own).map(|(part, own)| self.assemble(target, part, *own)).collect();
            let explained = own.into_iter().filter_map(|own| Some([wanted?, own?])).collect();
            return self.apply_merging(target, &target.mergings[*clause], parts, explained);
        }
        // Every row of a table that is read is checked, whatever becomes of it.
        rewriting.tables.iter().for_each(|&source| _ = self.source_rows(source));
        let mut mediation = Mediation {
            model: self.model,
            builder: self,
            rewriting,
            stages: Map::default(),
            components: Map::default(),
            unknowns: Map::default(),
        };
        let mut table = mediation.table(target);
        rewriting.probes.iter().for_each(|probe| mediation.probe(probe));
        rewriting.links.iter().for_each(|link| mediation.check_other_key(link));
        mediation.define_named_stages();
        mediation.account(&target.name);
        mediation.explain(target, wanted);
        table.slots.sort_keys();
        table
    }

    fn target(&mut self, id: TargetId, rewriting: &'a Rewriting) {
        let target = &self.model.targets[id];
        let wanted = self.wanted_rows(target);
        let table = self.assemble(target, rewriting, wanted);
        let cells = (0..target.columns.len())
            .map(Var::new)
            .map(|var| (target.variables[var].name.clone(), table.slots[&var][0].clone()));
        let (rel, _) = self.plan.select(table.rel.clone(), cells);
        let stage = self.plan.define(
            format!("{}_rows", target.name.replace('.', "_")),
            format!("The rows of {}.", target.name),
            rel,
        );
        self.targets.insert(id, stage);
        self.pick(target, stage, wanted);
        for (key, span) in &target.keys {
            let (rel, cells) = self.plan.scan(stage);
            let repeated = self.plan.repeated(rel, key.iter().map(|var| cells[var.index()].clone()).collect());
            let others = (0..cells.len()).map(Var::new).filter(|var| !key.contains(var)).take(SHOWN_BESIDE_KEY);
            let shown = key
                .iter()
                .copied()
                .chain(others)
                .map(|var| (Heading::Value(target.variables[var].name.clone()), cells[var.index()].clone()));
            let diagnostic = Diagnostic::error(format!("rows of `{}` share their key", target.name)).at(*span, "");
            self.plan.check(
                repeated,
                shown.collect(),
                diagnostic.help("narrow the target, aggregate it, or add columns to its key"),
            );
        }
    }

    /// Tells apart the uses of tables, and the parts of an explanation.
    fn next_number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    fn refuse(&mut self, refusal: Diagnostic) {
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }
}

const SHOWN_BESIDE_KEY: usize = 6;

impl Mediation<'_, '_> {
    /// Building a stage may name more.
    fn define_named_stages(&mut self) {
        let (mut questions, mut families) = (0, 0);
        loop {
            if let Some((&question, &(stage, grows))) = self.stages.get_index(questions) {
                questions += 1;
                self.define_answers(question, stage, grows);
            } else if let Some((&(family, before), &stage)) = self.components.get_index(families) {
                families += 1;
                self.define_components(family, before, stage);
            } else {
                return;
            }
        }
    }
}
