//! Writes atoms and expressions back as a user would type them.

use itertools::Itertools;

use crate::base::{Expr, Map, Var};

use super::{Aggregate, Atom, AttributeId, Choice, EntityId, EntityKind, Model, Pred, Variables};

/// A name, in double quotes if it needs them.
pub fn quoted(name: &str) -> String {
    let plain = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// A table's name, which may have a schema.
pub fn quoted_table(name: &str) -> String {
    name.splitn(2, '.').map(quoted).join(".")
}

pub struct Notation<'a> {
    model: &'a Model,
    name_of: Box<dyn Fn(Var) -> String + 'a>,
}

/// Atoms that are written as one: an entity with its fields, or any other atom.
enum Phrase<'a> {
    Object(EntityId, Var, Vec<(AttributeId, Var, bool)>),
    Plain(&'a Atom),
}

impl<'a> Notation<'a> {
    pub fn new(model: &'a Model, variables: &'a Variables) -> Self {
        Self::with_names(model, |var| match &variables[var].constant {
            Some(constant) => constant.to_string(),
            None => quoted(&variables[var].name),
        })
    }

    pub fn with_names(model: &'a Model, name_of: impl Fn(Var) -> String + 'a) -> Self {
        Self { model, name_of: Box::new(name_of) }
    }

    pub fn var(&self, var: Var) -> String {
        (self.name_of)(var)
    }

    pub fn vars(&self, vars: &[Var]) -> String {
        vars.iter().map(|&var| self.var(var)).join(", ")
    }

    pub fn expr(&self, expr: &Expr) -> String {
        expr.display(&|var| self.var(var))
    }

    pub fn aggregate(&self, aggregate: &Aggregate) -> String {
        let (function, expr, per) = match aggregate {
            Aggregate::Count(var) => return format!("count({})", self.var(*var)),
            Aggregate::Min(expr) => ("min", expr, &None),
            Aggregate::Max(expr) => ("max", expr, &None),
            Aggregate::Sum(expr, per) => ("sum", expr, per),
            Aggregate::Avg(expr, per) => ("avg", expr, per),
        };
        format!(
            "{function}({}{})",
            self.expr(expr),
            per.map(|var| format!(" per {}", self.var(var))).unwrap_or_default()
        )
    }

    /// The literals that say these atoms, with attributes gathered as fields.
    pub fn atoms(&self, atoms: &[Atom]) -> Vec<String> {
        self.atoms_and_optionals(atoms, &[])
    }

    /// As [`Self::atoms`], with more attributes as `name?` fields.
    pub fn atoms_and_optionals(&self, atoms: &[Atom], optionals: &[Atom]) -> Vec<String> {
        let schema = &self.model.schema;
        let mut phrases: Vec<Phrase> = Vec::new();
        let mut by_object: Map<Var, Vec<usize>> = Map::default();
        let marked = atoms.iter().map(|atom| (atom, false)).chain(optionals.iter().map(|atom| (atom, true)));
        let (memberships, others): (Vec<_>, Vec<_>) =
            marked.partition(|(atom, _)| matches!(atom.pred, Pred::Entity(_)));
        for (atom, optional) in memberships.into_iter().chain(others) {
            let (entity, field) = match atom.pred {
                Pred::Entity(entity) if schema.entities[entity].kind == EntityKind::Identified => continue,
                Pred::Entity(entity) => (entity, None),
                Pred::Attribute(id) => (schema.attributes[id].entity, Some((id, atom.args[1], optional))),
                _ => {
                    phrases.push(Phrase::Plain(atom));
                    continue;
                }
            };
            let places = by_object.entry(atom.args[0]).or_default();
            let home = places.iter().copied().find(|&place| match &phrases[place] {
                Phrase::Object(member, _, fields) => {
                    schema.is_a(*member, entity)
                        && field.is_none_or(|(id, ..)| fields.iter().all(|other| other.0 != id))
                }
                Phrase::Plain(_) => false,
            });
            match home.map(|place| &mut phrases[place]) {
                Some(Phrase::Object(_, _, fields)) => fields.extend(field),
                _ => {
                    places.push(phrases.len());
                    phrases.push(Phrase::Object(entity, atom.args[0], field.into_iter().collect()));
                }
            }
        }
        phrases.iter().map(|phrase| self.phrase(phrase)).collect()
    }

    fn phrase(&self, phrase: &Phrase) -> String {
        let schema = &self.model.schema;
        let (entity, object, fields) = match phrase {
            Phrase::Plain(atom) => return format!("{}({})", self.pred(atom.pred), self.vars(&atom.args)),
            Phrase::Object(entity, object, fields) => (&schema.entities[*entity], *object, fields),
        };
        let name = quoted(&entity.name);
        if let EntityKind::Tuple(_) = entity.kind {
            let filler =
                |role| fields.iter().find(|field| field.0 == role).map_or("_".into(), |field| self.var(field.1));
            return format!("{name}({})", entity.attributes.iter().map(|&role| filler(role)).join(", "));
        }
        if fields.is_empty() {
            return format!("{name}({})", self.var(object));
        }
        let mut fields = fields.iter().map(|&(id, value, optional)| {
            let (attribute, value) = (quoted(&schema.attributes[id].name), self.var(value));
            let mark = if optional { "?" } else { "" };
            if attribute == value { format!("{attribute}{mark}") } else { format!("{attribute}{mark}: {value}") }
        });
        format!("{name}({}) {{ {} }}", self.var(object), fields.join(", "))
    }

    pub fn pred(&self, pred: Pred) -> String {
        let schema = &self.model.schema;
        match pred {
            Pred::Entity(id) => quoted(&schema.entities[id].name),
            Pred::Attribute(id) => schema.qualified(id),
            Pred::Relationship(id) => quoted(&schema.relationships[id].name),
            Pred::Target(id) => quoted_table(&self.model.targets[id].name),
            Pred::InDomain(id) => quoted(&schema.domains[id].name),
            Pred::Denied(number) => format!("stated_not{}", number + 1),
        }
    }
}

impl Choice {
    pub fn display(&self, model: &Model) -> String {
        match self {
            Choice::Prefer(sources) => format!(
                "prefer({})",
                sources.iter().map(|&source| quoted_table(&model.sources[source].name)).join(", ")
            ),
            Choice::Latest(time) => format!("latest({})", quoted(&model.schema.attributes[*time].name)),
            Choice::Quality => "quality".into(),
            Choice::Min => "min".into(),
            Choice::Max => "max".into(),
            Choice::Avg => "avg".into(),
            Choice::Longest => "longest".into(),
            Choice::MostFrequent => "most_frequent".into(),
        }
    }
}
