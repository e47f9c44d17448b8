//! Explains some rows of a target, or their absence, with more steps over the stages of its load.

mod absence;
mod identity;
mod statement;
mod suspects;
mod trace;
mod wording;

use crate::base::{Expr, Map, Name, Op, Type, Value, Var};
use crate::model::Target;
use crate::plan::{Exhibit, Heading, JoinKind, Plan, Rel, StageId, Step, Tally, Topic};
use crate::rewrite::{Rewriting, grain};

use super::rows::{Rows, agree};
use super::{Builder, Errand, Mediation};
use trace::Trace;

/// The value that is asked for in each of some columns.
type Key = Map<Var, Expr>;

impl Builder<'_> {
    /// The key that is asked for, if this is the target to explain.
    fn key_in(&self, target: &Target) -> Option<Key> {
        let Errand::Why(id, key) = &self.errand else { return None };
        let constant = |(var, value): &(Var, Value)| {
            Some((*var, Expr::Const(value.clone(), self.model.schema.type_of(&target.variables[*var])?)))
        };
        (self.model.targets[*id].name == target.name).then(|| key.iter().filter_map(constant).collect())
    }

    /// If this is the target to explain, a stage for some rows of it or of a part, which is filled once they are built.
    pub(super) fn wanted_rows(&mut self, target: &Target) -> Option<StageId> {
        self.key_in(target)?;
        let columns = target.variables[..target.columns.len()].iter();
        let columns = columns.map(|it| (it.name.clone(), self.model.schema.type_of(it).unwrap_or(Type::Text)));
        Some(self.plan.stage("wanted", "The rows to explain.".into(), columns.collect()))
    }

    fn scan_rows(&mut self, stage: StageId) -> Rows {
        let (rel, cells) = self.plan.scan(stage);
        Rows { rel, slots: (0..).map(Var).zip(cells.into_iter().map(|cell| vec![cell])).collect() }
    }

    fn fill_wanted(&mut self, wanted: StageId, inputs: Vec<(Rel, Vec<Expr>)>) {
        let columns = self.plan.scan(wanted).0.columns();
        let cast = |cells: Vec<Expr>| cells.into_iter().zip(&columns).map(|(cell, it)| cell.cast(it.ty)).collect();
        let inputs = inputs.into_iter().map(|(rel, cells)| (rel, cast(cells))).collect();
        self.plan.steps.push(Step::Define(wanted, Plan::stack(inputs, &columns).distinct()));
    }

    /// Picks the `wanted` rows from the finished target.
    pub(super) fn pick(&mut self, target: &Target, finished: StageId, wanted: Option<StageId>) {
        let Some((key, wanted)) = self.key_in(target).zip(wanted) else { return };
        let rows = with_key(self.scan_rows(finished), &key);
        self.fill_wanted(wanted, vec![(rows.rel.clone(), rows.slots.values().flatten().cloned().collect())]);
        self.exhibit_columns(Topic::Picked, String::new(), target, rows);
    }

    /// Picks a part's `own` rows: those that become `wanted` ones. Each of the `ways` has rows, their cells in the part,
    /// and the cells that they give the merging.
    pub(super) fn pick_in_part(
        &mut self,
        target: &Target,
        part: &str,
        [wanted, own]: [StageId; 2],
        ways: Vec<(Rel, Vec<Expr>, Vec<Expr>)>,
    ) {
        let mut inputs = Vec::new();
        for (rel, before, after) in ways {
            let (rows, cells) = self.plan.scan(wanted);
            inputs.push((rel.join(JoinKind::Semi, rows, agree(&after, &cells, Op::Same)), before));
        }
        self.fill_wanted(own, inputs);
        let rows = self.scan_rows(own);
        self.exhibit_columns(Topic::Cells(Vec::new()), format!("the part {part}, before `merging`"), target, rows);
    }

    fn exhibit_columns(&mut self, topic: Topic, title: String, target: &Target, rows: Rows) {
        let column = |var: Var| (Heading::Value(target.variables[var].name.clone()), rows.slots[&var][0].clone());
        let shown = (0..target.columns.len()).map(Var::new).map(column).collect();
        self.exhibit(topic, title, rows.rel, shown);
    }

    fn exhibit(&mut self, topic: Topic, title: String, rel: Rel, shown: Vec<(Heading, Expr)>) {
        let (rows, headings) = self.plan.show(rel, shown);
        let exhibit = Exhibit { order: self.next_number(), topic, title, headings };
        self.plan.count("the explanation", Tally::Exhibit(exhibit), rows.distinct());
    }
}

impl<'a> Mediation<'a, '_> {
    /// `wanted` has some of the rows that this rewriting gives the target.
    pub(super) fn explain(&mut self, target: &'a Target, wanted: Option<StageId>) {
        let Some((mut key, wanted)) = self.builder.key_in(target).zip(wanted) else { return };
        let mut picked = self.builder.scan_rows(wanted);
        let is_plain = |var: &Var| target.columns.get(var.index()).is_some_and(Option::is_none);
        key.retain(|var, _| is_plain(var));
        picked.slots.retain(|var, _| is_plain(var));

        let question = self.rewriting.answer();
        let mut trace = Trace::of(target, question);
        // The key narrows the joins early, but a `merging` may have changed it.
        let narrowing = if target.mergings.is_empty() { key.clone() } else { Key::default() };
        self.exhibit_facts(target, &narrowing, &picked);
        self.trace(Rewriting::ANSWER, &narrowing, &picked, &mut trace);
        self.exhibit_links(&trace.objects);
        self.exhibit_statements(trace.statements);
        question.blocks.iter().for_each(|block| self.search(question, block, &key));
        self.count_suspects(question, &key);
    }

    fn exhibit_facts(&mut self, target: &Target, key: &Key, picked: &Rows) {
        let question = self.rewriting.answer();
        for (column, aggregate) in target.variables.iter().zip(&target.columns) {
            let Some(aggregate) = aggregate else { continue };
            let facts = with_key(self.again(|this| this.answers(Rewriting::ANSWER)), key);
            let facts = self.agreeing(facts, picked);
            let counted = grain(target, aggregate);
            let shown =
                self.show_found(question, &facts, |var| counted.contains(&var) || picked.slots.contains_key(&var));
            let title = format!("the facts of {}", wording::notation(self.model, question).aggregate(aggregate));
            self.builder.exhibit(Topic::Cells(vec![column.name.clone()]), title, facts.rel, shown);
        }
    }

    /// The same slots, computed once.
    fn kept(&mut self, rows: Rows) -> Rows {
        let mut rows = self.builder.plan.copy(&rows);
        rows.rel = self.builder.plan.keep("explained", "Rows that are being explained.".into(), rows.rel);
        rows
    }

    /// The `rows` that agree with one of the `others` on all that they share.
    fn agreeing(&mut self, rows: Rows, others: &Rows) -> Rows {
        rows.join(JoinKind::Semi, self.builder.plan.copy(others), Op::Same)
    }
}

fn with_key(rows: Rows, key: &Key) -> Rows {
    let test = |(var, value): (&Var, &Expr)| {
        let cell = rows.slots.get(var)?[0].clone().cast(value.ty());
        Some(if value.clone().null_test() == Expr::TRUE { cell.null_test() } else { cell.equals(value.clone()) })
    };
    let tests = Expr::all(key.iter().filter_map(test));
    rows.filter(tests)
}

fn value(name: impl Into<Name>, cell: Expr) -> (Heading, Expr) {
    (Heading::Value(name.into()), cell)
}
