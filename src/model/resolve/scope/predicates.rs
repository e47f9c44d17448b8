//! Finds what an atom's name stands for, and checks its arguments against that.

use super::super::Resolver;
use super::super::names::{id, words};
use super::{Place, Scope};
use crate::base::{Diagnostic, Op, counted, ticked};
use crate::model::Pred;
use crate::syntax::{self, Ident};

#[derive(Clone, Copy)]
pub enum Meaning {
    Pred(Pred),
    /// An attribute, to be chosen by name.
    Attribute,
}

impl Resolver<'_> {
    /// Whether the conceptual model has the atom's name. A target of the same name gives way to it.
    pub(in super::super) fn is_in_schema(&self, atom: &syntax::Atom) -> bool {
        let (names, name) = (&self.names, &atom.name.text);
        match &atom.qualifier {
            Some(qualifier) => names.entities.contains_key(&qualifier.text),
            None => {
                names.relationships.contains_key(name)
                    || names.entities.contains_key(name)
                    || names.attributes.contains_key(name) && atom.terms.len() == 2
            }
        }
    }
}

impl Scope<'_, '_, '_> {
    pub(super) fn meaning(&mut self, atom: &syntax::Atom) -> Option<Meaning> {
        let (resolver, name) = (&mut *self.resolver, &atom.name);
        resolver.sound(&name.text)?;
        if atom.qualifier.is_none() {
            let relationship = id(&resolver.names.relationships, &name.text).map(Pred::Relationship);
            if let Some(pred) = relationship.or_else(|| id(&resolver.names.entities, &name.text).map(Pred::Entity)) {
                return Some(Meaning::Pred(pred));
            }
        }
        let full_name = atom.full_name();
        resolver.sound(&full_name.text)?;
        match (id(&resolver.names.targets, &full_name.text).filter(|_| !resolver.is_in_schema(atom)), &atom.qualifier) {
            (Some(_), _) if self.place != Place::Target => {
                let error = Diagnostic::error(format!("a target cannot be used {}", self.place.phrase()));
                resolver.refuse(error.at(full_name.span, "").help("use the entities and relationships of its body"))
            }
            (Some(target), _) if resolver.targets[target.index()].is_none() => resolver.give_up(),
            (Some(target), _) => Some(Meaning::Pred(Pred::Target(target))),
            (None, None) if resolver.names.attributes.contains_key(&name.text) => Some(Meaning::Attribute),
            (None, Some(qualifier))
                if resolver.is_in_schema(atom) || resolver.names.failed.contains(&qualifier.text) =>
            {
                let entity = resolver.entity(qualifier)?;
                Some(Meaning::Pred(Pred::Attribute(resolver.attribute_of(entity, name)?)))
            }
            (None, _) => self.resolver.refuse(self.unknown_predicate(atom, &full_name)),
        }
    }

    fn unknown_predicate(&self, atom: &syntax::Atom, name: &Ident) -> Diagnostic {
        let names = &self.resolver.names;
        let targets = words(&names.targets).filter(|_| self.place == Place::Target);
        let known = words(&names.entities).chain(words(&names.relationships)).chain(words(&names.attributes));
        let error = match &atom.qualifier {
            Some(qualifier) if !names.sources.contains_key(&name.text) => {
                let error = self.resolver.unknown("entity", qualifier, words(&names.entities));
                return Diagnostic { help: self.resolver.suggest(&name.text, targets).or(error.help), ..error };
            }
            _ => self.resolver.unknown("entity, relationship or attribute", name, known.chain(targets)),
        };
        match name.text.as_str() {
            text if names.sources.contains_key(text) => {
                error.help("a body speaks of the conceptual model, and the sources to read are derived from that")
            }
            text if names.correspondences.contains_key(text) => {
                error.help(format!("call it with tuples: `{text}([a], [b])`"))
            }
            text if Op::function(text).is_some() && error.help.is_none() => {
                error.help(format!("a condition is a comparison, as in `{text}(...) = true`"))
            }
            _ => error,
        }
    }

    /// Checks the number of arguments, and that only an entity has fields.
    pub(super) fn fits(&mut self, meaning: &Meaning, atom: &syntax::Atom) -> bool {
        let resolver = &*self.resolver;
        let parameters: Vec<&str> = match *meaning {
            Meaning::Pred(Pred::Entity(_)) => ["the object"].into_iter().collect(),
            Meaning::Pred(Pred::Relationship(id)) => {
                resolver.model.schema.relationships[id].roles.iter().map(|(role, _)| role.as_str()).collect()
            }
            Meaning::Pred(Pred::Target(id)) => {
                let columns =
                    resolver.targets[id.index()].iter().flat_map(|found| &found.variables[..found.columns.len()]);
                columns.map(|column| column.name.as_str()).collect()
            }
            _ => ["the object", "its value"].into_iter().collect(),
        };
        let (name, is_entity) = (&atom.name, matches!(meaning, Meaning::Pred(Pred::Entity(_))));
        let message = match atom.terms.len() {
            given if given != parameters.len() => {
                format!("`{}` takes {}, not {given}", name.text, counted(parameters.len(), "argument"))
            }
            _ if !is_entity && !atom.fields.is_empty() => {
                format!("only an entity has fields, and `{}` is none", name.text)
            }
            _ => return true,
        };
        let help = match meaning {
            _ if is_entity => format!("attributes go in braces: `{}(x) {{ attribute: variable }}`", name.text),
            Meaning::Attribute | Meaning::Pred(Pred::Attribute(_)) => format!("write `{}(object, value)`", name.text),
            Meaning::Pred(_) => format!("give {} in the brackets, in order; `_` skips one", ticked(parameters, "and")),
        };
        self.resolver.report(Diagnostic::error(message).at(name.span, "").help(help));
        false
    }
}
