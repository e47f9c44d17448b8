//! `reconcile ... by ...`, handed down from domains and entities to the attributes that they serve.

use hashbrown::HashMap;
use itertools::Itertools;

use super::names::{Declared, id, words};
use super::{Resolver, all};
use crate::base::{Diagnostic, Span, Type};
use crate::model::{AttributeId, Choice, DomainId, EntityId, Range};
use crate::syntax::{self, Ident, Preference};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Attribute(AttributeId),
    Domain(DomainId),
    Entity(EntityId),
}

impl Resolver<'_> {
    pub(super) fn preferences(&mut self, declared: &[Declared<'_, Preference>]) {
        let mut rules: HashMap<Subject, &Declared<'_, Preference>> = HashMap::new();
        for rule in declared {
            for (choice, _) in &rule.choices {
                if let syntax::Choice::Prefer(tables) = choice {
                    self.tables(tables);
                }
            }
            let Some(subject) = self.subject(rule) else { continue };
            if let Some(first) = rules.insert(subject, rule) {
                let error = Diagnostic::error("this is reconciled twice").at(rule.span, "again here");
                self.report(error.at(first.span, "first here").help("list all the choices in one declaration"));
            }
        }
        for attribute in (0..self.model.schema.attributes.len()).map(AttributeId::new) {
            let Some(rule) = self.subjects(attribute).iter().find_map(|subject| rules.get(subject)) else { continue };
            let choices = all(rule.choices.iter().map(|(choice, span)| self.choice(attribute, choice, *span)));
            self.model.schema.attributes[attribute].choices = choices.unwrap_or_default();
        }
    }

    fn subject(&mut self, rule: &Preference) -> Option<Subject> {
        let name = &rule.subject;
        self.sound(&name.text)?;
        match (id(&self.names.domains, &name.text), &rule.attribute) {
            (Some(domain), None) => Some(Subject::Domain(domain)),
            (_, None) => self.owner(name).map(Subject::Entity),
            (_, Some(attribute)) => {
                let owner = self.owner(name)?;
                let id = self.attribute_of(owner, attribute)?;
                self.require_single(id, attribute.span)?;
                self.warn_if_inherited(owner, id, name.span.to(attribute.span));
                Some(Subject::Attribute(id))
            }
        }
    }

    /// An entity, or the tuples of a relationship.
    fn owner(&mut self, name: &Ident) -> Option<EntityId> {
        let names = &self.names;
        if let Some(relationship) = id(&names.relationships, &name.text) {
            return self.model.schema.relationships[relationship].tuple.or_else(|| {
                let error = Diagnostic::error(format!("`{}` has no key, so its roles never conflict", name.text));
                self.refuse(error.at(name.span, "").help("add `key (...)` to the relationship"))
            });
        }
        id(&names.entities, &name.text).or_else(|| {
            let names = &self.names;
            let known = words(&names.entities).chain(words(&names.domains)).chain(words(&names.relationships));
            let mut error = self.unknown("entity, relationship or domain", name, known);
            if let Some(&attribute) = names.attributes.get(&name.text).and_then(|ids| ids.first()) {
                error = error.help(format!("name its entity too: `{}`", self.model.schema.qualified(attribute)));
            }
            self.refuse(error)
        })
    }

    pub(super) fn require_single(&mut self, id: AttributeId, span: Span) -> Option<()> {
        if self.model.schema.attributes[id].is_single() {
            return Some(());
        }
        let error = format!("`{}` has many values, so they never conflict", self.model.schema.qualified(id));
        self.refuse(Diagnostic::error(error).at(span, "").help("remove this rule, or the attribute's `many`"))
    }

    /// A rule serves an attribute for all objects, though it may seem to speak of some only.
    fn warn_if_inherited(&mut self, entity: EntityId, id: AttributeId, span: Span) {
        if self.model.schema.attributes[id].entity == entity {
            return;
        }
        let name = self.model.schema.qualified(id);
        let warning = Diagnostic::warning(format!("this rule serves `{name}` for every object that has it"));
        self.report(warning.at(span, "an inherited attribute").help(format!("write `reconcile {name} by ...`")));
    }

    /// Whose rule would serve the attribute, the first to apply first.
    fn subjects(&self, id: AttributeId) -> Vec<Subject> {
        let schema = &self.model.schema;
        let attribute = &schema.attributes[id];
        if !attribute.is_single() {
            return Vec::new();
        }
        let domains = attribute.range.domain().into_iter().flat_map(|domain| &schema.domains[domain].ancestors);
        let domains = domains.sorted_by_key(|&&id| schema.domains[id].ancestors.len()).rev();
        let entities = schema.entities[attribute.entity].ancestors.iter();
        let entities = entities.sorted_by_key(|&&id| schema.entities[id].ancestors.len()).rev();
        let wider = domains.copied().map(Subject::Domain).chain(entities.copied().map(Subject::Entity));
        [Subject::Attribute(id)].into_iter().chain(wider).collect()
    }

    fn choice(&mut self, id: AttributeId, choice: &syntax::Choice, span: Span) -> Option<Choice> {
        let (choice, fits, needs): (_, fn(Type) -> bool, _) = match choice {
            syntax::Choice::Prefer(tables) => return self.tables(tables).map(Choice::Prefer),
            syntax::Choice::Latest(name) => return self.clock(id, name).map(Choice::Latest),
            syntax::Choice::Quality => return Some(Choice::Quality),
            syntax::Choice::MostFrequent => return Some(Choice::MostFrequent),
            syntax::Choice::Min => (Choice::Min, |_| true, "values"),
            syntax::Choice::Max => (Choice::Max, |_| true, "values"),
            syntax::Choice::Avg => (Choice::Avg, Type::is_number, "numbers"),
            syntax::Choice::Longest => (Choice::Longest, |ty| ty == Type::Text, "text"),
        };
        let schema = &self.model.schema;
        let holds = match schema.attributes[id].range {
            Range::Object(_) => "objects".to_owned(),
            Range::Value(domain) => match schema.domains[domain].ty.filter(|ty| !fits(*ty)) {
                Some(ty) => ty.to_string(),
                None => return Some(choice),
            },
        };
        let (word, name) = (self.texts.slice(span), schema.qualified(id));
        let error = Diagnostic::error(format!("`{word}` needs {needs}, and `{name}` holds {holds}"));
        self.refuse(
            error.at(span, "").help(format!("choose otherwise for it, as in `reconcile {name} by prefer(...)`")),
        )
    }

    /// The attribute that `latest` goes by.
    fn clock(&mut self, served: AttributeId, name: &Ident) -> Option<AttributeId> {
        let schema = &self.model.schema;
        let entity = schema.attributes[served].entity;
        let named = self.names.attributes.get(&name.text).into_iter().flatten();
        let below = named.filter(|&&id| schema.is_a(schema.attributes[id].entity, entity)).exactly_one().ok().copied();
        let clock = below.or_else(|| self.attribute_of(entity, name))?;
        if self.model.schema.attributes[clock].range.domain().is_some() {
            return Some(clock);
        }
        let error = Diagnostic::error(format!("`latest` needs values to compare, and `{}` holds objects", name.text));
        self.refuse(error.at(name.span, "").help("use an attribute such as a date or a version number"))
    }
}
