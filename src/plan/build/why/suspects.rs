//! The source rows that spell the key that is asked for, before `where` or anything else has dropped them.

use itertools::Itertools;

use crate::base::{Expr, Set, Var};
use crate::model::{Pred, SourceId};
use crate::plan::build::Mediation;
use crate::plan::build::source::place;
use crate::plan::{Step, Tally};
use crate::rewrite::Question;

use super::Key;

impl Mediation<'_, '_> {
    pub(super) fn count_suspects(&mut self, question: &Question, key: &Key) {
        for &id in &self.rewriting.tables {
            let source = &self.model.sources[id];
            let read = self.builder.plan.steps.iter().find_map(|step| match step {
                Step::Read(stage, table) if table.name == source.name => Some(*stage),
                _ => None,
            });
            let Some(stage) = read else { continue };
            let (rel, cells) = self.builder.plan.scan(stage);
            let spells = |(&var, value): (&Var, &Expr)| {
                let columns = self.columns_filling(id, question, var);
                let is_equal = |column: &Var| cells[1 + column.index()].clone().equals(value.clone());
                let is_alike = |column: &&Var| cells[1 + column.index()].ty() == value.ty();
                Some(Expr::any(columns.iter().filter(is_alike).map(is_equal))).filter(|test| *test != Expr::FALSE)
            };
            let tests: Vec<Expr> = key.iter().filter_map(spells).collect();
            if !tests.is_empty() {
                let places = self.builder.plan.places(rel.filter(Expr::all(tests)), &place(stage, cells[0].clone()));
                self.builder.plan.count(&source.name, Tally::Suspects, places);
            }
        }
    }

    /// The source's columns that fill an attribute or a role which the variable fills.
    fn columns_filling(&self, id: SourceId, question: &Question, var: Var) -> Set<Var> {
        let filled = question
            .atoms()
            .flat_map(|atom| atom.args.iter().positions(move |&it| it == var).map(|at| (atom.pred, at)));
        let filled: Set<(Pred, usize)> = filled.collect();
        let atoms = self.builder.logic.description(id).facts.iter().map(|fact| &fact.atom);
        let terms =
            atoms.flat_map(|atom| atom.args.iter().enumerate().filter(|(at, _)| filled.contains(&(atom.pred, *at))));
        terms.map(|(_, &term)| term).filter(|&term| self.model.sources[id].is_column(term)).collect()
    }
}
