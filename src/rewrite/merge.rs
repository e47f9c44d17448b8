//! Gathers what all views say of one object, so that it is merged and reconciled in one pass.

use hashbrown::HashMap;

use crate::base::{Set, Var};
use crate::logic::Guard;
use crate::model::{Atom, AttributeId, Choice, Pred};

use super::closure::covers;
use super::{Block, Entry, Family, NodeKind, Occurrence, Purpose, Question, Rewriter, Step, Supply};

/// One row for each object, with a cell for each reading.
#[derive(Clone, Debug)]
pub struct Merge {
    pub object: Var,
    pub family: Family,
    pub readings: Vec<Reading>,
}

#[derive(Clone, Debug)]
pub struct Reading {
    /// A membership, or a single-valued attribute.
    pub atom: Atom,
    /// `None` if it only matters that the atom holds.
    pub value: Option<Var>,
    pub optional: bool,
    /// Its value is this part of the object's key. Any entries then only say which objects there are.
    pub key_part: Option<usize>,
    pub entries: Vec<Entry>,
    /// For each `latest` of its attribute, where each object has the time.
    pub times: Vec<(AttributeId, HashMap<Occurrence, Supply>)>,
}

impl Merge {
    /// Whether it reads no table, and only takes apart the key of an object that is found elsewhere.
    pub fn is_unpacking(&self) -> bool {
        self.readings.iter().all(|reading| reading.entries.is_empty())
    }
}

impl Reading {
    pub fn attribute(&self) -> Option<AttributeId> {
        if let Pred::Attribute(id) = self.atom.pred { Some(id) } else { None }
    }

    /// The object that an entry speaks of.
    pub fn subject(&self, entry: &Entry) -> Occurrence {
        (entry.view, entry.bindings[0].1.term)
    }

    pub fn value_of<'e>(&self, entry: &'e Entry) -> Option<&'e Supply> {
        self.value.and_then(|_| entry.bindings.last()).map(|(_, supply)| supply)
    }
}

impl Rewriter<'_> {
    /// `None` if no object can have all the atoms. `is_found` says that another factor gives the object.
    pub(super) fn merge(
        &self,
        question: &Question,
        block: &Block,
        atoms: Vec<(usize, Vec<Entry>)>,
        is_found: bool,
    ) -> Option<Merge> {
        let first = &block.atoms[atoms.first()?.0];
        let readings =
            atoms.into_iter().map(|(atom, entries)| self.reading(question, &block.atoms[atom], entries)).collect();
        let mut merge = Merge { object: first.args[0], family: self.catalog.family_at(first.pred, 0)?, readings };
        self.drop_excluded(question, block, &mut merge);
        if merge.readings.iter().any(|reading| reading.entries.is_empty()) {
            return None;
        }
        let only_keys = merge.readings.iter().all(|reading| reading.key_part.is_some());
        let keys = merge.readings.iter_mut().filter(|reading| reading.key_part.is_some());
        keys.skip(usize::from(only_keys && !is_found)).for_each(|reading| reading.entries.clear());
        Some(merge)
    }

    fn reading(&self, question: &Question, atom: &Atom, entries: Vec<Entry>) -> Reading {
        let value = atom.args.get(1).copied().filter(|&var| var == atom.args[0] || entries[0].supply(var).is_some());
        let mut reading = Reading {
            atom: atom.clone(),
            value,
            optional: false,
            key_part: self.key_part(question, atom),
            entries,
            times: Vec::new(),
        };
        let attributes = &self.catalog.model.schema.attributes;
        for choice in reading.attribute().filter(|_| value.is_some()).into_iter().flat_map(|id| &attributes[id].choices)
        {
            let Choice::Latest(time) = *choice else { continue };
            let supply = |(id, term): Occurrence| {
                let view = &self.setting.views[id];
                let fact = view.atoms().position(|it| {
                    it.pred == Pred::Attribute(time) && it.args[0] == term && !view.is_hidden(it.args[1])
                })?;
                Some(((id, term), self.router.supply(view, fact, 1, attributes[time].range.domain())))
            };
            reading
                .times
                .push((time, reading.entries.iter().filter_map(|entry| supply(reading.subject(entry))).collect()));
        }
        reading
    }

    /// The part of the object's shared key that is this atom's value, in the same form.
    fn key_part(&self, question: &Question, atom: &Atom) -> Option<usize> {
        let key = self.identities.get(&self.catalog.family_at(atom.pred, 0)?)?.key.as_ref()?;
        let place = key.parts.iter().position(|part| Pred::Attribute(part.attribute) == atom.pred)?;
        let (model, compared) = (self.catalog.model, key.parts[place].domain);
        let representation = |domain: Option<_>| domain.map(|domain| model.schema.representation(domain));
        let as_read = representation(compared) == representation(question.variables[atom.args[1]].domain);
        (as_read && compared.is_none_or(|domain| model.value_match(domain).is_none())).then_some(place)
    }

    /// Drops the rows whose own values rule their object out.
    fn drop_excluded(&self, question: &Question, block: &Block, merge: &mut Merge) {
        let mut excluded: Set<Occurrence> = Set::default();
        for reading in &mut merge.readings {
            // Once a table is read, a value that fails a condition must still meet the others, as a conflict.
            if reading.key_part.is_some() || self.purpose == Purpose::Selecting && !self.is_reconciled(reading) {
                let (kept, dropped): (Vec<Entry>, _) =
                    reading.entries.drain(..).partition(|entry| self.may_pass(question, block, entry));
                excluded
                    .extend(dropped.iter().filter(|entry| entry.guard.is_empty()).map(|entry| reading.subject(entry)));
                reading.entries = kept;
            }
        }
        for reading in &mut merge.readings {
            let entries = std::mem::take(&mut reading.entries);
            reading.entries = entries.into_iter().filter(|entry| !excluded.contains(&reading.subject(entry))).collect();
        }
    }

    fn is_reconciled(&self, reading: &Reading) -> bool {
        let model = self.catalog.model;
        let attribute = reading.attribute().filter(|_| reading.value.is_some()).map(|id| &model.schema.attributes[id]);
        attribute.is_some_and(|it| {
            it.is_reconciled() || it.range.domain().is_some_and(|domain| model.value_match(domain).is_some())
        })
    }

    /// Makes each `optional attribute(x, v)` a reading of the merge of x, so that no attribute costs a join.
    pub(super) fn absorb_optionals(&self, block: &mut Block, outer: &Set<Var>) {
        let mut bound: Set<Var> = outer.iter().copied().chain(block.joined_vars()).collect();
        let mut hosts: HashMap<Var, usize> = HashMap::new();
        let factors = block.cover.factors();
        for step in std::mem::take(&mut block.steps) {
            let lone =
                lone_reading(&step).filter(|(merge, value)| bound.contains(&merge.object) && !bound.contains(value));
            bound.extend(step.binds());
            let Some((merge, value)) = lone else {
                block.steps.push(step);
                continue;
            };
            let is_host = |kind: &NodeKind| matches!(kind, NodeKind::Merge(host) if host.object == merge.object && !host.is_unpacking());
            let (host, node) = match (
                factors.iter().find(|&&node| is_host(&block.cover.nodes[node].kind)),
                hosts.get(&merge.object),
            ) {
                (Some(&node), _) => (&mut *block, node.index()),
                (None, Some(&place)) => (&mut block.steps[place].blocks_mut()[0], 0),
                (None, None) => {
                    hosts.insert(merge.object, block.steps.len());
                    block.steps.push(step);
                    continue;
                }
            };
            if let NodeKind::Merge(target) = &mut host.cover.nodes[node].kind {
                // A left join of its own says all that its first reading's presence did.
                target.readings[0].optional |= hosts.contains_key(&merge.object);
                target.readings.push(Reading { optional: true, ..merge.readings[0].clone() });
            }
            let root = host.cover.nodes.len() - 1;
            Set::from_iter([node, root]).into_iter().for_each(|node| host.cover.nodes[node].exports.push(value));
            host.optionals.push(merge.readings[0].atom.clone());
        }
    }

    /// Drops the rows that can add nothing: whatever they state, every object that has another reading has it too.
    pub(super) fn drop_needless(&self, merge: &mut Merge) {
        let is_total = |reading: &Reading, entry: &Entry| {
            reading
                .value_of(entry)
                .and_then(|supply| supply.route.as_ref())
                .is_none_or(|route| !route.chains.is_empty() && !route.is_partial(self.catalog.model))
        };
        let guards: Vec<HashMap<Occurrence, Guard>> = merge
            .readings
            .iter()
            .map(|reading| {
                reading
                    .entries
                    .iter()
                    .filter(|entry| is_total(reading, entry))
                    .map(|entry| (reading.subject(entry), entry.guard.clone()))
                    .collect()
            })
            .collect();
        let mut implied = vec![false; merge.readings.len()];
        for (place, reading) in merge.readings.iter().enumerate() {
            let brings_it = |(other, required): (usize, &Reading)| {
                let states_it = |entry: &Entry| {
                    guards[place].get(&required.subject(entry)).is_some_and(|guard| covers(guard, &entry.guard))
                };
                other != place
                    && !implied[other]
                    && !required.optional
                    && !required.entries.is_empty()
                    && required.entries.iter().all(states_it)
            };
            // Once a table is read, its values must meet the others, as a conflict.
            let may_differ =
                reading.value.is_some() && (self.purpose != Purpose::Selecting || self.is_reconciled(reading));
            implied[place] = !may_differ && merge.readings.iter().enumerate().any(brings_it);
        }
        let others = merge.readings.iter().zip(&implied).filter(|(_, implied)| !**implied);
        let useful: Set<Occurrence> =
            others.flat_map(|(reading, _)| reading.entries.iter().map(|entry| reading.subject(entry))).collect();
        for reading in &mut merge.readings {
            let entries = std::mem::take(&mut reading.entries);
            reading.entries = entries.into_iter().filter(|entry| useful.contains(&reading.subject(entry))).collect();
        }
    }
}

/// The merge of an optional part that is one attribute of one object and nothing else, with the attribute's value.
fn lone_reading(step: &Step) -> Option<(&Merge, Var)> {
    let Step::Optional(blocks) = step else { return None };
    let [block] = &blocks[..] else { return None };
    let [node] = &block.cover.nodes[..] else { return None };
    let NodeKind::Merge(merge) = &node.kind else { return None };
    let [reading] = &merge.readings[..] else { return None };
    (block.steps.is_empty() && block.conditions.is_empty() && block.lookups.is_empty())
        .then_some((merge, reading.value?))
}
