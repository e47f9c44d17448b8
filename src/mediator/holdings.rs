//! What a table shows of each of its objects, and by which keys other tables can meet them.

use crate::base::{Map, Set, Var};
use crate::model::{AttributeId, DomainId, EntityKind, KeyId, Pred, SourceId};
use crate::rewrite::Family;

use super::Designer;

/// An attribute, with the domain that its value is held in. An object has none.
pub(super) type Field = (AttributeId, Option<DomainId>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Holding {
    pub family: Family,
    /// Sorted.
    pub fields: Vec<Field>,
    pub keys: Vec<KeyId>,
}

impl Holding {
    pub fn field(&self, attribute: AttributeId) -> Option<Field> {
        self.fields.iter().copied().find(|field| field.0 == attribute)
    }

    pub fn shares_key(&self, other: &Holding) -> bool {
        self.keys.iter().any(|key| other.keys.contains(key))
    }
}

impl Designer<'_> {
    /// One for each object of the table that is not the tuple of a relationship.
    pub(super) fn holdings(&self, id: SourceId) -> Vec<Holding> {
        let (schema, source) = (&self.model.schema, &self.model.sources[id]);
        let description = self.catalog.logic.description(id);
        let mut objects: Map<Var, (Family, Set<Field>, Set<Pred>)> = Map::default();
        for atom in description.facts.iter().map(|fact| &fact.atom) {
            for (position, &var) in atom.args.iter().enumerate() {
                let Some(family) = self.catalog.family_at(atom.pred, position) else { continue };
                let (_, fields, preds) = objects.entry(var).or_insert((family, Set::default(), Set::default()));
                preds.insert(atom.pred);
                if let (Pred::Attribute(attribute), 0) = (atom.pred, position) {
                    let domain = source.variables[atom.args[1]].domain;
                    let is_shown = domain.is_none() || description.shown[atom.args[1].index()];
                    fields.extend(is_shown.then_some((attribute, domain)));
                }
            }
        }
        objects.retain(|_, (family, ..)| !matches!(schema.entities[family.0].kind, EntityKind::Tuple(_)));
        let holding = |(family, mut fields, preds): (Family, Set<Field>, Set<Pred>)| {
            fields.sort_unstable();
            let keys = KeyId::enumerate(&schema.keys).filter(|(_, key)| {
                let applies = schema.entities[key.entity].kind != EntityKind::Identified
                    || preds.contains(&Pred::Entity(key.entity));
                applies && key.attributes.iter().all(|&part| fields.iter().any(|field| field.0 == part))
            });
            Holding { family, keys: keys.map(|(id, _)| id).collect(), fields: fields.into_iter().collect() }
        };
        objects.into_values().map(holding).collect()
    }
}
