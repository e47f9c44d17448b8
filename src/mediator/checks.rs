//! What the data must satisfy, in a few lines. The plan has the checks themselves.

use itertools::Itertools;

use crate::base::{Set, listed};
use crate::logic::Origin;
use crate::model::{Choice, CorrespondenceKind, Notation, Program, SourceId, quoted, quoted_table};
use crate::rewrite::{Probe, Reading, Rewriting};

use super::{Derivation, Designer};

/// With more tables than this, their checks are not listed table by table.
const MAX_TABLES: usize = 12;

impl Designer<'_> {
    pub(super) fn checks(&self, derivation: &Derivation) -> Vec<String> {
        let (rewriting, target) = (&derivation.rewriting, &self.model.targets[derivation.target]);
        if rewriting.is_empty() {
            return Vec::new();
        }
        let mut checks = Set::from_iter(["every cell fits its type and domain, and no computation fails".to_owned()]);
        if rewriting.tables.len() > MAX_TABLES {
            checks.insert(
                "every row meets its table's description: no null where a value is stated, its conditions and its keys"
                    .into(),
            );
        } else {
            checks.extend(rewriting.tables.iter().filter_map(|&source| self.table_checks(source)));
        }
        for conversion in rewriting.correspondences.iter().map(|&id| &self.model.correspondences[id]) {
            let is_conversion =
                matches!(conversion.kind, CorrespondenceKind::Convert { .. } | CorrespondenceKind::Derive(_));
            let looks_up =
                matches!(conversion.program, Program::Lookup(_) | Program::None) || !conversion.body.is_empty();
            let results = match (conversion.partial, looks_up) {
                (false, false) => "a result",
                (false, true) => "exactly one result",
                (true, _) => "at most one result",
            };
            checks.extend(is_conversion.then(|| format!("{} has {results} for each value", quoted(&conversion.name))));
        }
        let leaves = rewriting.leaves();
        checks.extend(leaves.iter().flat_map(|leaf| self.agreements(leaf)));
        checks.extend(rewriting.merging.iter().map(|_| "no row has two partners in a merging".to_owned()));
        for link in leaves.iter().flat_map(|leaf| leaf.links.iter().filter(|link| leaf.key(link.family).is_some())) {
            let rule = &self.catalog.logic.rules[link.rule];
            checks.insert(match rule.origin {
                Origin::Key(id) => {
                    let parts =
                        self.model.schema.keys[id].attributes.iter().map(|&part| self.model.schema.qualified(part));
                    format!("no two objects share {}", parts.format(" and "))
                }
                _ => self.declaration(rule.span),
            });
        }
        for probe in leaves.iter().flat_map(|leaf| &leaf.probes) {
            if let Probe::Breach(claim, _) = probe {
                let stated = claim.source.map(|source| format!(", as {} states it", self.model.sources[source].name));
                checks.insert(format!(
                    "nothing contradicts `{}`{}",
                    self.declaration(claim.span),
                    stated.unwrap_or_default()
                ));
            }
        }
        let notation = Notation::new(self.model, &target.variables);
        checks.extend(
            target
                .keys
                .iter()
                .map(|(key, _)| format!("no two rows of {} share {}", quoted_table(&target.name), notation.vars(key))),
        );
        checks.into_iter().collect()
    }

    fn table_checks(&self, id: SourceId) -> Option<String> {
        let (source, description) = (&self.model.sources[id], self.catalog.logic.description(id));
        let notation = Notation::new(self.model, &source.variables);
        let required = description
            .required()
            .into_iter()
            .filter(|(var, guards)| source.is_column(*var) && guards.iter().any(|guard| guard.is_empty()));
        let required: Vec<String> = required.map(|(var, _)| var).sorted().map(|var| notation.var(var)).collect();
        let nulls = (!required.is_empty()).then(|| format!("no null in {}", listed(&required, "or")));
        let conditions = description.conditions.iter().map(|(test, _)| notation.expr(test));
        let keys = source.keys.iter().map(|(key, _)| format!("key({})", notation.vars(key)));
        let all = nulls.into_iter().chain(conditions).chain(keys).join("; ");
        (!all.is_empty()).then(|| format!("{}: {all}", quoted_table(&source.name)))
    }

    /// The values that several rows of one object can state.
    pub(super) fn compared_readings<'r>(
        &self,
        rewriting: &'r Rewriting,
    ) -> impl Iterator<Item = &'r Reading> + use<'r> {
        let merges = rewriting
            .questions
            .iter()
            .flat_map(|question| question.all_blocks())
            .flat_map(|block| block.cover.merges());
        let merges = merges.filter(|merge| {
            rewriting.key(merge.family).is_some() || rewriting.links.iter().any(|link| link.family == merge.family)
        });
        merges.flat_map(|merge| &merge.readings).filter(|reading| reading.value.is_some() && reading.key_part.is_none())
    }

    fn agreements(&self, rewriting: &Rewriting) -> Vec<String> {
        let schema = &self.model.schema;
        let readings = self.compared_readings(rewriting);
        let is_decided = |id: &crate::model::AttributeId| {
            schema.attributes[*id].choices.iter().any(|it| matches!(it, Choice::Min | Choice::Max | Choice::Avg))
        };
        let open = readings.filter_map(|reading| reading.attribute()).filter(|id| !is_decided(id)).unique();
        let (tied, plain): (Vec<_>, Vec<_>) = open.partition(|&id| schema.attributes[id].is_reconciled());
        let line = |(attributes, says): (Vec<_>, &str)| {
            let names: Vec<String> = attributes.into_iter().map(|id| schema.qualified(id)).collect();
            (!names.is_empty()).then(|| format!("{says} {}", listed(&names, "and")))
        };
        [(plain, "rows of one object agree on"), (tied, "`reconcile` leaves no tie in")]
            .into_iter()
            .filter_map(line)
            .collect()
    }
}
