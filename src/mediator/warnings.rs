//! What is doubtful about a model only in the light of its targets' designs.

use itertools::Itertools;

use crate::base::{Diagnostic, Set, counted};
use crate::model::{Atom, Literal, Notation, SourceId, TargetId, visit_literals};
use crate::rewrite::{TargetRewriter, ViewOrigin};

use super::Designer;

/// With more pairs of a source and a target than this, nothing is looked for.
const MAX_PAIRS: usize = 5_000;
/// The most sources that one warning points at.
const MAX_LABELS: usize = 8;

impl Designer<'_> {
    pub fn warnings(&self) -> Vec<Diagnostic> {
        if !(1..=MAX_PAIRS).contains(&self.model.sources.len().saturating_mul(self.model.targets.len())) {
            return Vec::new();
        }
        let targets = TargetId::enumerate(&self.model.targets);
        self.unused_sources().into_iter().chain(targets.flat_map(|(id, _)| self.narrow_sources(id))).collect()
    }

    fn unused_sources(&self) -> Option<Diagnostic> {
        // A warehouse table may be there for the targets to come.
        let sources = SourceId::enumerate(&self.model.sources).filter(|(_, source)| !source.warehouse);
        let mut unused: Set<SourceId> = sources.map(|(id, _)| id).collect();
        for (id, target) in TargetId::enumerate(&self.model.targets) {
            let tables = TargetRewriter::new(&self.catalog, id).select(&|_| true);
            let is_named = |table: &SourceId| {
                target.without.contains(table)
                    || self.model.sources[*table].complete && tables.relevant.contains(table)
                    || tables.gaps.iter().any(|gap| gap.view == ViewOrigin::Source(*table))
            };
            unused.retain(|table| !tables.read.contains(table) && !is_named(table));
            unused.first()?;
        }
        let which = match unused.iter().exactly_one() {
            Ok(&only) => format!("`{}`", self.model.sources[only].name),
            Err(_) => counted(unused.len(), "source"),
        };
        let warning = Diagnostic::warning(format!("no target uses {which}"));
        let warning = unused.iter().take(MAX_LABELS).fold(warning, |it, &id| it.at(self.model.sources[id].span, ""));
        Some(warning.help("`mediant design` says why a table that bears on a target is not read"))
    }

    /// The `complete` sources that speak of what a `not` of the target denies, yet leave it uncertain.
    fn narrow_sources(&self, id: TargetId) -> Vec<Diagnostic> {
        let target = &self.model.targets[id];
        let complete = |atoms: &[Atom]| {
            let stating = self.stating(atoms).into_iter();
            stating.filter(|table| self.model.sources[*table].complete && !target.without.contains(table)).collect_vec()
        };
        let mut negations = Vec::new();
        visit_literals(&target.body, &mut |literal| match literal {
            Literal::Not(atoms, span) if !complete(atoms).is_empty() => negations.push((atoms, *span)),
            _ => {}
        });
        let Some(gap) = negations.first().and_then(|_| self.gap(&self.study(id))) else { return Vec::new() };
        let preds = |atoms: &[Atom]| atoms.iter().map(|atom| atom.pred).collect::<Set<_>>();
        negations.retain(|(atoms, _)| gap.negations.iter().any(|uncertain| preds(uncertain) == preds(atoms)));
        let warning = |(atoms, span): (&Vec<Atom>, _)| {
            let source = &self.model.sources[complete(atoms)[0]];
            let denied = Notation::new(self.model, &target.variables).atoms(atoms).join(", ");
            Diagnostic::warning(format!("`{}` is too narrow to make `not {denied}` certain", source.name))
                .at(source.span, "this is complete only for the rows that its body describes")
                .at(span, format!("so `{}` can miss rows here", target.name))
                .help("if the table lists them all, drop the atoms and conditions that narrow its body, or make them `optional`")
        };
        negations.into_iter().map(warning).collect()
    }
}
