//! `identify([...], x)`: membership of an entity whose key is those attributes.

use itertools::Itertools;

use super::scope::{Holds, Scope};
use super::{Resolver, all};
use crate::base::{Diagnostic, Span, Var};
use crate::model::{Atom, AttributeId, Body, EntityId, EntityKind, Key, Literal, Pred};
use crate::syntax::Ident;

pub struct Identifier {
    object: Var,
    values: Vec<Var>,
    span: Span,
}

/// For each value of an identifier, the attribute that it is known to fill.
type Found = Vec<Option<AttributeId>>;

impl Identifier {
    /// Adds what the atoms of `body` itself say.
    fn found_in(&self, body: &[Literal], outer: &Found) -> Found {
        let attribute = |value: Var| {
            body.iter().find_map(|literal| match literal {
                Literal::Atom(Atom { pred: Pred::Attribute(id), args }) if args[..] == [self.object, value] => {
                    Some(*id)
                }
                _ => None,
            })
        };
        self.values.iter().zip(outer).map(|(&value, known)| known.or_else(|| attribute(value))).collect()
    }
}

impl Scope<'_, '_, '_> {
    /// Checks that each value fills an attribute of the object.
    pub(super) fn identifier(&mut self, values: &[Ident], name: &Ident, span: Span) -> Option<Identifier> {
        self.resolver.distinct("listed", values);
        let object = self.object(name);
        let values = all(values.iter().map(|value| {
            let (var, object) = (self.existing(&value.text, value.span)?, object?);
            let mut uses = self.uses.iter().filter(|used| !used.negated && used.args[..] == [object, var]);
            if uses.any(|used| matches!(used.pred, Some(Pred::Attribute(_)) | None)) {
                return Some(var);
            }
            if self.slots[var.index()].holds == Holds::Failed {
                return None;
            }
            let error = Diagnostic::error(format!("`{}` fills no attribute of `{}`", value.text, name.text));
            self.resolver.refuse(error.at(value.span, "").help("an object is identified by its own attributes"))
        }));
        Some(Identifier { object: object?, values: values?, span })
    }

    pub(super) fn identify(&mut self, body: &mut Body, values: &[Ident], object: &Ident, span: Span) {
        let Some(identifier) = self.identifier(values, object, span).filter(|_| !self.has_failed()) else { return };
        if !self.resolver.place_identifier(body, &identifier, &vec![None; values.len()]) {
            let error =
                Diagnostic::error(format!("no row states all of these attributes of `{}` together", object.text));
            self.resolver.report(error.at(span, "").help("write one `identify` for each alternative"));
        }
    }
}

impl Resolver<'_> {
    /// Adds the atom wherever the last of the attributes comes into view. False if that is nowhere.
    fn place_identifier(&mut self, body: &mut Body, identifier: &Identifier, outer: &Found) -> bool {
        let found = identifier.found_in(body, outer);
        if let Some(attributes) = found.iter().copied().collect() {
            let entity = self.identified(attributes, identifier.span);
            body.extend(entity.map(|entity| Literal::Atom(Atom::new(Pred::Entity(entity), [identifier.object]))));
            return true;
        }
        let groups = body.iter_mut().flat_map(|literal| match literal {
            Literal::Optional(inner) => std::slice::from_mut(inner),
            Literal::Or(alternatives) => alternatives,
            _ => &mut [],
        });
        groups.filter_map(|inner| self.place_identifier(inner, identifier, &found).then_some(())).count() > 0
            || self.place_across_optionals(body, identifier, &found)
    }

    /// For `{ a?, b? }`: a further `optional` that holds when both do.
    fn place_across_optionals(&mut self, body: &mut Body, identifier: &Identifier, outer: &Found) -> bool {
        let (mut joint, mut found) = (Body::new(), outer.clone());
        for literal in body.iter() {
            let Literal::Optional(inner) = literal else { continue };
            let more = identifier.found_in(inner, &found);
            if more != found {
                joint.extend(inner.iter().cloned());
                found = more;
            }
        }
        let (length, placed) =
            (joint.len(), !found.contains(&None) && self.place_identifier(&mut joint, identifier, outer));
        if joint.len() > length {
            body.push(Literal::Optional(joint));
        }
        placed
    }

    /// `None` if a declared key already covers every object that has these attributes.
    fn identified(&mut self, attributes: Vec<AttributeId>, span: Span) -> Option<EntityId> {
        let sorted = attributes.iter().copied().sorted().dedup().collect_vec();
        if let Some(known) = self.identified.get(&sorted) {
            return *known;
        }
        let schema = &self.model.schema;
        let covers = |key: &Key| {
            key.attributes.iter().sorted().eq(&sorted)
                && sorted.iter().any(|&id| schema.is_a(schema.attributes[id].entity, key.entity))
        };
        let name = format!("identify({})", sorted.iter().map(|&id| schema.qualified(id)).join(", "));
        let entity =
            (!schema.keys.iter().any(covers)).then(|| self.add_entity(name.into(), span, EntityKind::Identified));
        let attributes = attributes.into_iter().unique().collect();
        self.model.schema.keys.extend(entity.map(|entity| Key { entity, attributes, span }));
        self.identified.insert(sorted, entity);
        entity
    }
}
