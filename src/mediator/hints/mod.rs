//! Declarations that would help.
//!
//! A few are proposed from what the target asks for and what the tables show. Each set of them is then pasted into the
//! model, which is designed afresh, so a hint promises only what it has been seen to deliver.

mod links;
mod needs;
mod proposal;
mod search;
mod sources;
#[cfg(test)]
mod tests;
mod trial;

use itertools::Itertools;

use crate::base::{Map, Set, listed};
use crate::model::{SourceId, quoted_table};

use super::{Designer, Hint, Reason, Study, abridged};
use needs::Survey;
use proposal::Proposal;
use search::{Finding, Search};
use trial::Goal;

const MAX_HINTS: usize = 8;
/// The most attributes for which a `reconcile` is advised.
const MAX_ADVICE: usize = 2;

#[derive(Default)]
pub(super) struct Hints {
    pub hints: Vec<Hint>,
    /// Whether the budget ran out before every proposal was tried.
    pub is_cut_short: bool,
}

impl Designer<'_> {
    pub(super) fn hints(&self, study: &Study, unread: &Map<SourceId, Reason>) -> Hints {
        let reached = self.goals(study);
        let is_left_out = |reason: &Reason| matches!(reason, Reason::NoConversion | Reason::NoIdentifier);
        if reached.contains(&Goal::Equivalent) && reached.contains(&Goal::Loadable) && !unread.values().any(is_left_out)
        {
            return Hints::default();
        }
        let survey = Survey::new(self, study, unread);
        let mut search = Search::new(self, study, reached, unread);
        let mut findings = search.run(&survey.needs());
        if findings.is_empty() {
            findings.extend(search.last_resort(survey.sources()));
        }
        let mut hints = self.present(&findings, &mut search);
        for advice in self.reconciliations(study).take(MAX_ADVICE.min(MAX_HINTS.saturating_sub(hints.len()))) {
            let gain = "would let the first table win where they disagree, which now fails the load".to_owned();
            hints.extend(search.is_harmless(&advice).then(|| Hint { gain, ..search.writer.hint(&advice) }));
        }
        Hints { hints, is_cut_short: search.is_cut_short }
    }

    /// Each proposal once, with the best set that it is in. A set is listed whole or not at all.
    fn present(&self, findings: &[Finding], search: &mut Search) -> Vec<Hint> {
        let mut hints: Map<&Proposal, Hint> = Map::default();
        for finding in findings {
            let new = finding.members.iter().filter(|member| !hints.contains_key(member)).collect_vec();
            if hints.len() + new.len() > MAX_HINTS && !hints.is_empty() {
                continue;
            }
            let gain = self.gain(&finding.gains);
            hints.extend(new.iter().map(|&member| (member, Hint { gain: gain.clone(), ..search.writer.hint(member) })));
            for member in new {
                let others = finding.members.iter().filter(|&other| other != member);
                hints[member].needs = others.filter_map(|other| hints.get_index_of(other)).sorted().collect();
            }
        }
        hints.into_values().collect()
    }

    fn gain(&self, gains: &Set<Goal>) -> String {
        let has = |goal| gains.contains(&goal);
        let tables = gains.iter().filter_map(|goal| match goal {
            Goal::Reads(table) => Some(quoted_table(&self.model.sources[*table].name)),
            _ => None,
        });
        let tables = abridged(tables.collect());
        let effects = [
            (has(Goal::Rows) && !has(Goal::Equivalent)).then(|| "give the target rows".to_owned()),
            (has(Goal::Loadable) && !has(Goal::Rows)).then(|| "let the target load".to_owned()),
            has(Goal::Equivalent).then(|| "make the rewriting equivalent".to_owned()),
            (!tables.is_empty()).then(|| format!("bring in {}", listed(tables, "and"))),
        ];
        format!("would {}", effects.into_iter().flatten().join(", and "))
    }

    /// The attributes that several tables state of one object, with no rule to choose among them.
    fn reconciliations(&self, study: &Study) -> impl Iterator<Item = Proposal> {
        let rewriting = &study.derivation().rewriting;
        let readings = self.compared_readings(rewriting).filter_map(|reading| {
            let attribute = reading.attribute().filter(|&id| !self.model.schema.attributes[id].is_reconciled())?;
            let tables = reading.entries.iter().filter_map(|entry| rewriting.views[entry.view].source());
            let tables = tables.sorted().dedup().collect_vec();
            (2..=super::MAX_LISTED).contains(&tables.len()).then_some((attribute, tables))
        });
        let open = readings.unique_by(|(attribute, _)| *attribute).filter(|(attribute, tables)| {
            let (schema, target) = (&self.model.schema, study.derivation().target);
            schema.attributes[*attribute].range.domain().is_some()
                && !schema.is_key_part(*attribute)
                && tables
                    .iter()
                    .array_combinations()
                    .any(|[&one, &other]| self.reasoner.may_overlap(target, &[one], &[other]))
        });
        open.map(|(attribute, tables)| Proposal::Reconcile(attribute, tables))
    }
}
