//! Proposals that would let two tables with no common key speak of one object.

use itertools::Itertools;

use crate::base::Map;
use crate::mediator::holdings::{Field, Holding};

use super::needs::Survey;
use super::proposal::Proposal;

/// Tables that share more attributes than this share more than an identifier.
const MAX_PARTS: usize = 4;

impl Survey<'_> {
    /// A holding is paired with itself too, since it can stand for several tables, or for two rows of one.
    pub fn links(&self) -> impl Iterator<Item = Vec<Proposal>> {
        let others = self.holdings.iter().array_combinations();
        let pairs = others.chain(self.holdings.iter().map(|holding| [holding, holding]));
        let unlinked = pairs.filter(|[one, other]| one.family == other.family && !one.shares_key(other));
        // Pairs with the same keys lack one and the same link.
        let mut by_keys: Map<_, Vec<(usize, Proposal)>> = Map::default();
        for (place, mut pair) in unlinked.enumerate() {
            pair.sort_by_key(|holding| &holding.keys);
            let keys = (pair.map(|holding| &holding.keys), pair[0].keys.is_empty().then_some(place));
            by_keys.entry(keys).or_default().extend(self.link(pair[0], pair[1]).into_iter().enumerate());
        }
        let ranked = by_keys.into_values().map(|options| options.into_iter().sorted_by_key(|(rank, _)| *rank));
        ranked.map(|options| options.map(|(_, option)| option).unique().collect())
    }

    fn link(&self, one: &Holding, other: &Holding) -> Vec<Proposal> {
        let shared = one.fields.iter().copied().filter(|field| other.field(field.0).is_some()).collect_vec();
        let values = shared.iter().copied().filter(|field| field.1.is_some()).collect_vec();
        let spare = values.iter().copied().filter(|field| self.is_spare(field)).collect_vec();
        let key = |fields: &[Field]| {
            (!fields.is_empty()).then(|| Proposal::Key(fields.iter().map(|field| field.0).collect()))
        };
        let [ones, others] = [one, other].map(|holding| self.identifiers(holding));
        let adopted = ones.iter().chain(&others).filter(|parts| parts.iter().all(|part| has(&shared, part)));
        // A weak entity is told apart within its owner, and a key that left the owner out would merge far too much.
        let owned = if one != other && values.len() < shared.len() { &shared[..] } else { &[] };
        let sure_keys = adopted.map(Vec::as_slice).chain([owned, &spare]).filter_map(key);
        let singles = spare.iter().chain(&values).unique().map(std::slice::from_ref);
        let other_keys = singles.take(2).chain((shared.len() <= MAX_PARTS).then_some(&shared[..])).filter_map(key);

        let conversions = self.between(one, &others).chain(self.between(other, &ones));
        let conversions =
            conversions.sorted_by_key(|(_, to)| !to.iter().any(|field| self.wants(field.0))).collect_vec();
        let matched = match conversions.first() {
            _ if one == other => None,
            _ if (1..=MAX_PARTS).contains(&values.len()) => Some((values.clone(), other_side(other, &values))),
            first => first.cloned(),
        };
        let matching = matched.map(|(first, second)| Proposal::Match(first, second));
        let (before, after) = if conversions.is_empty() { (None, matching) } else { (matching, None) };
        let conversions = conversions.into_iter().map(|(from, to)| Proposal::Derive(from, to));
        sure_keys.chain(conversions).chain(before).chain(other_keys).chain(after).unique().collect()
    }

    /// Conversions from an identifier of `holding`, or with none from its spare values, to what it lacks of each of these.
    fn between(&self, holding: &Holding, wanted: &[Vec<Field>]) -> impl Iterator<Item = (Vec<Field>, Vec<Field>)> {
        let mut own = self.identifiers(holding);
        if own.is_empty() {
            own.push(holding.fields.iter().copied().filter(|field| self.is_spare(field)).collect());
        }
        own.into_iter().cartesian_product(wanted).filter_map(|(from, to)| {
            let is_new = !from.is_empty() && !to.iter().all(|part| has(&holding.fields, part));
            let to = to.iter().copied().filter(|part| !has(&from, part)).collect();
            is_new.then_some((from, to))
        })
    }
}

fn has(fields: &[Field], field: &Field) -> bool {
    fields.iter().any(|own| own.0 == field.0)
}

/// The same attributes, in the domains of `holding`.
fn other_side(holding: &Holding, fields: &[Field]) -> Vec<Field> {
    fields.iter().filter_map(|field| holding.field(field.0)).collect()
}
