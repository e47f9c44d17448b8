//! What a table shows of each of its objects, and by which keys other tables can meet them.

use crate::base::{Map, Set, Var};
use crate::logic::{Head, Logic, Origin};
use crate::model::{Atom, AttributeId, DomainId, EntityId, EntityKind, Model, Pred, SourceId};
use crate::rewrite::Family;

use super::Designer;

/// An attribute, with the domain that its value is held in. An object has none.
pub(super) type Field = (AttributeId, Option<DomainId>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Holding {
    pub family: Family,
    /// Sorted.
    pub fields: Vec<Field>,
    /// The attributes of each key that it has whole.
    pub keys: Vec<Vec<AttributeId>>,
}

/// Attributes by which objects turn out to be one.
pub(super) struct Tie {
    attributes: Vec<AttributeId>,
    kind: TieKind,
}

#[derive(PartialEq, Eq)]
enum TieKind {
    /// A key, declared or asserted.
    Key,
    /// A key of those objects alone that a table says to be in this entity.
    Identified(EntityId),
    /// One side of a match, or of a conversion that gives a part of a key.
    Correspondence,
}

fn ties(model: &Model, logic: &Logic) -> Vec<Tie> {
    let schema = &model.schema;
    let mut ties = Vec::new();
    for key in &schema.keys {
        let is_identified = schema.entities[key.entity].kind == EntityKind::Identified;
        let kind = if is_identified { TieKind::Identified(key.entity) } else { TieKind::Key };
        ties.push(Tie { attributes: key.attributes.clone(), kind });
    }
    for rule in &logic.rules {
        let atoms = &rule.body.atoms;
        match (rule.origin, &rule.head) {
            (Origin::Assertion, &Head::Equal(one, other)) if rule.variables[one].domain.is_none() => {
                let is_shared = |atom: &&Atom| {
                    atom.args[0] == one && atoms.contains(&atom.rename(|var| if var == one { other } else { var }))
                };
                ties.push(Tie { attributes: attributes(atoms.iter().filter(is_shared)), kind: TieKind::Key });
            }
            (Origin::Conversion(id) | Origin::Match(id), head) => {
                let results = if let Head::All(head) = head { &head.atoms[..] } else { &[] };
                if matches!(head, Head::Equal(..))
                    || attributes(results.iter()).iter().any(|&it| schema.is_key_part(it))
                {
                    ties.extend(model.correspondences[id].tuples.iter().map(|tuple| {
                        let holds = |atom: &&Atom| atom.args.last().is_some_and(|value| tuple.contains(value));
                        Tie {
                            attributes: attributes(atoms.iter().chain(results).filter(holds)),
                            kind: TieKind::Correspondence,
                        }
                    }));
                }
            }
            _ => {}
        }
    }
    ties.retain(|tie| !tie.attributes.is_empty());
    ties
}

fn attributes<'a>(atoms: impl Iterator<Item = &'a Atom>) -> Vec<AttributeId> {
    atoms.filter_map(|atom| if let Pred::Attribute(id) = atom.pred { Some(id) } else { None }).collect()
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
            let mut holding = Holding { family, keys: Vec::new(), fields: fields.into_iter().collect() };
            let keys = self.ties_of(&holding).filter(|tie| match tie.kind {
                TieKind::Key => true,
                TieKind::Identified(entity) => preds.contains(&Pred::Entity(entity)),
                TieKind::Correspondence => false,
            });
            holding.keys = keys.map(|tie| tie.attributes.clone()).collect();
            holding
        };
        objects.into_values().map(holding).collect()
    }

    /// Whether a match or a conversion can lead from the holding to objects that have another identifier.
    pub(super) fn is_tied(&self, holding: &Holding) -> bool {
        self.ties_of(holding).any(|tie| tie.kind == TieKind::Correspondence)
    }

    fn ties_of(&self, holding: &Holding) -> impl Iterator<Item = &Tie> {
        let ties = self.ties.get_or_init(|| ties(self.model, self.catalog.logic));
        ties.iter().filter(|tie| tie.attributes.iter().all(|&part| holding.field(part).is_some()))
    }
}
