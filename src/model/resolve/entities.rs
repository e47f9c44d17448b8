//! Entities with their ISA hierarchy, attributes and keys.

use itertools::Itertools;

use super::names::{Declared, id, twice};
use super::{Resolver, all};
use crate::base::{Diagnostic, Name, Span, ticked};
use crate::model::closure::reachable;
use crate::model::{Attribute, AttributeId, Cardinality, Entity, EntityId, EntityKind, Key, Range};
use crate::syntax::{self, Ident, Member};

impl Resolver<'_> {
    pub(super) fn entities(&mut self, declared: &[Declared<'_, syntax::Entity>]) {
        let mut edges = Vec::new();
        for entity in declared {
            let child = self.add_entity(entity.name.text.clone(), entity.name.span, EntityKind::Declared);
            let parents = entity.parents.iter().filter_map(|name| id(&self.names.entities, &name.text)).collect_vec();
            edges.extend(parents.iter().map(|parent| (child.index(), parent.index())));
            self.model.schema.entities[child].parents = parents;
            self.model.schema.entities[child].note = entity.note.clone();
        }
        for (entity, ancestors) in self.model.schema.entities.iter_mut().zip(reachable(declared.len(), edges.clone())) {
            entity.ancestors = ancestors.into_iter().map(EntityId::new).collect();
        }
        let names = declared.iter().map(|entity| &entity.name).collect_vec();
        for index in self.order(&names, edges, "`isa`") {
            self.distinct("listed", &declared[index].parents);
            if all(declared[index].parents.iter().map(|parent| self.entity(parent))).is_none() {
                self.names.failed.insert(names[index].text.clone());
            }
        }
        for (index, entity) in declared.iter().enumerate() {
            entity.attributes().for_each(|attribute| self.attribute(EntityId::new(index), attribute));
            if self.names.failed.contains(&entity.name.text) {
                self.names.abandon(entity);
            }
        }
        for (index, entity) in declared.iter().enumerate() {
            self.refuse_redeclared(EntityId::new(index));
            for member in &entity.members {
                if let Member::Key(key) = member {
                    self.key(EntityId::new(index), key);
                }
            }
        }
    }

    pub(super) fn add_entity(&mut self, name: Name, span: Span, kind: EntityKind) -> EntityId {
        let id = EntityId::new(self.model.schema.entities.len());
        let (parents, ancestors, attributes) = (Vec::new(), vec![id], Vec::new());
        self.model.schema.entities.push(Entity { name, span, note: None, kind, parents, ancestors, attributes });
        id
    }

    /// Adds an attribute with exactly one value.
    pub(super) fn add_attribute(&mut self, entity: EntityId, name: &Ident, range: Range) -> AttributeId {
        let schema = &mut self.model.schema;
        let id = AttributeId::new(schema.attributes.len());
        schema.attributes.push(Attribute {
            name: name.text.clone(),
            span: name.span,
            note: None,
            entity,
            range,
            cardinality: Cardinality::One,
            choices: Vec::new(),
            reconcilers: Vec::new(),
        });
        schema.entities[entity].attributes.push(id);
        self.names.members.insert((entity, name.text.clone()), id);
        id
    }

    fn attribute(&mut self, entity: EntityId, declared: &syntax::Attribute) {
        let name = &declared.name;
        if let Some(&first) = self.names.members.get(&(entity, name.text.clone())) {
            return self.report(twice("declared", name, self.model.schema.attributes[first].span));
        }
        let Some(range) = self.range(&declared.range) else {
            self.names.failed.insert(name.text.clone());
            return;
        };
        let id = self.add_attribute(entity, name, range);
        self.names.attributes.entry(name.text.clone()).or_default().push(id);
        let attribute = &mut self.model.schema.attributes[id];
        attribute.note = declared.note.clone();
        attribute.cardinality = match (declared.many, declared.optional) {
            (true, _) => Cardinality::Many,
            (false, true) => Cardinality::Optional,
            (false, false) => Cardinality::One,
        };
    }

    /// A second attribute of an inherited name would split one fact in two, in silence.
    fn refuse_redeclared(&mut self, entity: EntityId) {
        for own in self.model.schema.entities[entity].attributes.clone() {
            let schema = &self.model.schema;
            let Attribute { name, span, .. } = &schema.attributes[own];
            let inherited = self.attributes_named(entity, name).find(|other| *other != own);
            let Some(inherited) = inherited.filter(|_| !self.names.failed.contains(name)) else { continue };
            let error = format!("`{}` already has `{}`", schema.entities[entity].name, schema.qualified(inherited));
            let error =
                Diagnostic::error(error).at(*span, "").at(schema.attributes[inherited].span, "inherited from here");
            let help = format!(
                "remove it; to make it mandatory, `assert {}(x) -> {name}(x, _);`",
                schema.entities[entity].name
            );
            self.names.failed.insert(name.clone());
            self.report(error.help(help));
        }
    }

    /// Those of the entity and of its ancestors.
    pub(super) fn attributes_named(&self, entity: EntityId, name: &Name) -> impl Iterator<Item = AttributeId> {
        let ancestors = self.model.schema.entities[entity].ancestors.iter();
        ancestors.filter_map(|owner| self.names.members.get(&(*owner, name.clone())).copied())
    }

    pub(super) fn attribute_of(&mut self, entity: EntityId, name: &Ident) -> Option<AttributeId> {
        self.sound(&name.text)?;
        let found = self.attributes_named(entity, &name.text).collect_vec();
        match found[..] {
            [attribute] => Some(attribute),
            [] => {
                self.sound(&self.model.schema.entities[entity].name.clone())?;
                self.refuse(self.no_such_attribute(entity, name))
            }
            _ => self.refuse(self.ambiguous_attribute(name, &found)),
        }
    }

    pub(super) fn no_such_attribute(&self, entity: EntityId, name: &Ident) -> Diagnostic {
        const MOST_LISTED: usize = 12;
        let schema = &self.model.schema;
        let entity = &schema.entities[entity];
        let owned = entity.ancestors.iter().flat_map(|&owner| &schema.entities[owner].attributes);
        let known = owned.map(|&id| schema.attributes[id].name.as_str()).collect_vec();
        let what = if entity.kind == EntityKind::Declared { "attribute" } else { "role" };
        let error = Diagnostic::error(format!("`{}` has no {what} named `{}`", entity.name, name.text));
        let list = (1..=MOST_LISTED).contains(&known.len()).then(|| format!("it has {}", ticked(&known, "and")));
        Diagnostic { help: self.suggest(&name.text, known).or(list), ..error.at(name.span, "") }
    }

    pub(super) fn ambiguous_attribute(&self, name: &Ident, candidates: &[AttributeId]) -> Diagnostic {
        const MOST_LISTED: usize = 6;
        let mut options = candidates.iter().take(MOST_LISTED).map(|&id| self.model.schema.qualified(id)).collect_vec();
        let help = format!("say which, as in `{}(x, v)`, or give the object an entity that has just one", options[0]);
        options.extend((candidates.len() > MOST_LISTED).then(|| "...".to_owned()));
        Diagnostic::error(format!("`{}` could be {}", name.text, ticked(options, "or"))).at(name.span, "").help(help)
    }

    pub(super) fn key(&mut self, entity: EntityId, key: &syntax::Key) {
        self.distinct("listed", &key.names);
        let Some(attributes) = all(key.names.iter().map(|name| self.attribute_of(entity, name))) else { return };
        let mut siblings = self.model.schema.keys.iter().rev().take_while(|other| other.entity == entity);
        if let Some(first) = siblings.find(|other| other.attributes.iter().sorted().eq(attributes.iter().sorted())) {
            let error = Diagnostic::error("this key is declared twice").at(key.span, "again here");
            return self.report(error.at(first.span, "first here"));
        }
        self.model.schema.keys.push(Key { entity, attributes, span: key.span });
    }
}
