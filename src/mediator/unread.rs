//! Why a table that bears on a target is not read.

use itertools::Itertools;

use crate::base::{Map, Set};
use crate::model::{AttributeId, Literal, Notation, SourceId};
use crate::rewrite::{Family, ViewOrigin};

use super::holdings::Holding;
use super::{Derivation, Designer, Reason, Study, Warehoused};

/// How many tables are tested against the target's conditions. The rest are only said to add no row.
const MAX_TESTED: usize = 200;

/// How many of some tables have objects of a family: at all, and by each key.
type Tally = Map<(Family, Option<Vec<AttributeId>>), usize>;

impl Designer<'_> {
    /// In the order of declaration.
    pub(super) fn unread(&self, study: &Study) -> Map<SourceId, Reason> {
        let mut unread = Map::default();
        for derivation in study.derivations.iter().rev() {
            let (target, candidates) = (derivation.target, &derivation.candidates);
            let without = &self.model.targets[target].without;
            let partners =
                if derivation.rewriting.is_empty() { &candidates.relevant } else { &derivation.rewriting.tables };
            let tally = self.tally(partners);
            let tables = without.iter().chain(&candidates.relevant).copied();
            for (place, table) in tables.filter(|table| study.reach.tables.binary_search(table).is_err()).enumerate() {
                unread.entry(table).or_insert_with(|| match self.superseded(derivation, table) {
                    _ if without.contains(&table) => Reason::Without,
                    _ if candidates.gaps.iter().any(|gap| gap.view == ViewOrigin::Source(table)) => {
                        Reason::NoConversion
                    }
                    _ if place < MAX_TESTED && self.reasoner.excludes(target, table) => Reason::Conditions,
                    Some(reason) => reason,
                    None if self.is_unlinked(table, &tally, partners.contains(&table)) => Reason::NoIdentifier,
                    None => Reason::NoRow,
                });
            }
        }
        unread.sort_unstable_keys();
        unread
    }

    fn superseded(&self, derivation: &Derivation, table: SourceId) -> Option<Reason> {
        let choice = &derivation.choice;
        let is_displaced = derivation.candidates.read.contains(&table);
        if choice.complete.is_some() {
            Some(Reason::Complete)
        } else {
            (!choice.answered.is_empty() && (is_displaced || choice.remainder.is_empty())).then_some(Reason::Warehouse)
        }
    }

    fn tally(&self, tables: &Set<SourceId>) -> Tally {
        let marks =
            |holding: Holding| holding.keys.into_iter().map(Some).chain([None]).map(move |key| (holding.family, key));
        let mut tally = Tally::default();
        for mark in tables.iter().flat_map(|&table| self.holdings(table).into_iter().flat_map(marks).unique()) {
            *tally.entry(mark).or_default() += 1;
        }
        tally
    }

    /// Whether the table has an object that other tables could meet, but for the lack of a common key.
    fn is_unlinked(&self, table: SourceId, tally: &Tally, is_counted: bool) -> bool {
        self.holdings(table).iter().any(|holding| {
            let others_have =
                |key| tally.get(&(holding.family, key)).is_some_and(|&count| count > usize::from(is_counted));
            others_have(None) && !holding.keys.iter().cloned().map(Some).any(others_have) && !self.is_tied(holding)
        })
    }

    pub(super) fn warehoused(&self, derivation: &Derivation) -> Option<Warehoused> {
        let (target, choice) = (&self.model.targets[derivation.target], &derivation.choice);
        let notation = Notation::new(self.model, &target.variables);
        let alternative = |&place: &usize| {
            let body = if let [Literal::Or(parts)] = &target.body[..] { &parts[place] } else { &target.body };
            let atoms =
                body.iter().filter_map(|it| if let Literal::Atom(atom) = it { Some(atom.clone()) } else { None });
            let conditions = body.iter().filter_map(Literal::as_condition).map(|test| notation.expr(&test));
            notation.atoms(&atoms.collect_vec()).into_iter().chain(conditions).join(", ")
        };
        (!choice.answered.is_empty()).then(|| Warehoused {
            tables: choice.warehouse.iter().map(|&table| self.model.sources[table].name.to_string()).collect(),
            answered: choice.answered.iter().map(alternative).collect(),
            remainder: choice.remainder.iter().map(alternative).collect(),
        })
    }
}
