//! Relationships: a key turns one into an entity of tuples, and `isa` into an assertion.

use itertools::Itertools;

use super::names::{Declared, id};
use super::{Resolver, all};
use crate::base::{Diagnostic, Name, Span, Var, counted};
use crate::model::{Assertion, Atom, EntityKind, Literal, Pred, Range, Relationship, RelationshipId, Schema, Variable};
use crate::syntax::{self, Ident};

impl Resolver<'_> {
    pub(super) fn relationships(&mut self, declared: &[Declared<'_, syntax::Relationship>]) {
        declared.iter().for_each(|relationship| self.relationship(relationship));
        let parent = |index: usize| id(&self.names.relationships, &declared[index].parent.as_ref()?.text);
        let edges = (0..declared.len()).filter_map(|index| Some((index, parent(index)?.index()))).collect();
        let names = declared.iter().map(|relationship| &relationship.name).collect_vec();
        for index in self.order(&names, edges, "`isa`").into_iter().sorted() {
            if let Some(parent) = &declared[index].parent {
                let assertion = self.inclusion(RelationshipId::new(index), parent, declared[index].span);
                self.model.assertions.extend(assertion);
            }
        }
    }

    fn relationship(&mut self, declared: &Declared<'_, syntax::Relationship>) {
        let (id, Ident { text: name, span }) =
            (RelationshipId::new(self.model.schema.relationships.len()), &declared.name);
        self.distinct("declared", declared.roles.iter().map(|(role, _)| role));
        let roles = all(declared.roles.iter().map(|(role, range)| Some((role.text.clone(), self.range(range)?))));
        if roles.is_none() {
            self.names.failed.insert(name.clone());
        }
        let (roles, note) = (roles.unwrap_or_default(), declared.note.clone());
        let tuple = (!declared.keys.is_empty()).then(|| self.add_entity(name.clone(), *span, EntityKind::Tuple(id)));
        if let Some(tuple) = tuple {
            for ((role, _), (_, range)) in declared.roles.iter().zip(&roles) {
                self.add_attribute(tuple, role, *range);
            }
            declared.keys.iter().for_each(|key| self.key(tuple, key));
        }
        self.model.schema.relationships.push(Relationship { name: name.clone(), span: *span, note, roles, tuple });
    }

    /// `child isa parent`, role by role in order.
    fn inclusion(&mut self, child: RelationshipId, name: &Ident, span: Span) -> Option<Assertion> {
        let parent = self.find("relationship", name, |names| &names.relationships)?;
        self.sound(&self.model.schema.relationships[child].name.clone())?;
        let schema = &self.model.schema;
        let (lower, upper) = (&schema.relationships[child], &schema.relationships[parent]);
        if let Some(reason) = misfit(lower, upper) {
            let error = Diagnostic::error(format!("`{}` cannot be a kind of `{}`", lower.name, upper.name));
            return self.refuse(error.at(name.span, reason).help("`isa` pairs the roles in order"));
        }
        let variable = |name: Name, domain| Variable { name, span, domain, constant: None };
        let mut variables =
            lower.roles.iter().map(|(role, range)| variable(role.clone(), range.domain())).collect_vec();
        let roles = (0..variables.len()).map(Var::new).collect_vec();
        let [left, right] = [child, parent].map(|id| {
            let fresh = || {
                variables.push(variable("_".into(), None));
                Var::new(variables.len() - 1)
            };
            spell_out(schema, id, &roles, fresh).into_iter().map(Literal::Atom).collect()
        });
        Some(Assertion { span, variables, left, right: Some(right) })
    }
}

fn misfit(child: &Relationship, parent: &Relationship) -> Option<String> {
    if child.roles.len() != parent.roles.len() {
        return Some(format!("this has {}, not {}", counted(parent.roles.len(), "role"), child.roles.len()));
    }
    let is_object = |(_, range): &(Name, Range)| range.domain().is_none();
    let (own, other) = child.roles.iter().zip(&parent.roles).find(|(own, other)| is_object(own) != is_object(other))?;
    Some(format!("of `{}` and this one's `{}`, one holds objects and one values", own.0, other.0))
}

/// The atoms that `R(args)` stands for. `tuple` gives a variable for the tuple, if `R` has a key.
pub fn spell_out(schema: &Schema, id: RelationshipId, args: &[Var], tuple: impl FnOnce() -> Var) -> Vec<Atom> {
    let Some(entity) = schema.relationships[id].tuple else {
        return vec![Atom::new(Pred::Relationship(id), args.iter().copied())];
    };
    let tuple = tuple();
    let roles = schema.entities[entity].attributes.iter().zip(args);
    let roles = roles.map(|(&role, &arg)| Atom::new(Pred::Attribute(role), [tuple, arg]));
    [Atom::new(Pred::Entity(entity), [tuple])].into_iter().chain(roles).collect()
}
