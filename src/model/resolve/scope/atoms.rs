//! Finds each atom's predicate, and spells out fields and relationships with keys.

use smallvec::SmallVec;

use super::super::Resolver;
use super::super::names::{id, words};
use super::super::relationships::spell_out;
use super::draft::{Draft, Site};
use super::{Holds, Place, Scope};
use crate::base::{Diagnostic, Op, Span, Var, counted, ticked};
use crate::model::{Atom, EntityId, Pred, RelationshipId, SourceId};
use crate::syntax::{self, Field, Ident, Term, Verb};

/// One atom of a body.
pub struct Use<'s> {
    /// `None` if it has an error, or until the entities of its first argument choose an attribute.
    pub pred: Option<Pred>,
    pub name: &'s Ident,
    pub args: SmallVec<[Var; 4]>,
    pub spans: SmallVec<[Span; 4]>,
    pub region: usize,
    pub negated: bool,
}

impl Use<'_> {
    pub fn atom(&self) -> Option<Atom> {
        Some(Atom { pred: self.pred?, args: self.args.clone() })
    }
}

type Arguments = SmallVec<[(Var, Span); 4]>;

#[derive(Clone, Copy)]
enum Meaning {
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

impl<'s> Scope<'_, '_, 's> {
    pub(super) fn atom(&mut self, atom: &'s syntax::Atom, site: Site, drafts: &mut Vec<Draft<'s>>) {
        let args: Arguments = atom.terms.iter().map(|term| self.term(term)).collect();
        let (subject, first) = (args[0], drafts.len());
        let meaning = self.meaning(atom).filter(|meaning| self.fits(meaning, atom));
        match meaning {
            Some(Meaning::Attribute) => drafts.push(Draft::Atom(self.attribute(&atom.name, None, args, site))),
            Some(Meaning::Pred(Pred::Relationship(id))) => self.relationship(id, &atom.name, args, site, drafts),
            Some(Meaning::Pred(pred)) => drafts.push(Draft::Atom(self.add_use(Some(pred), &atom.name, args, site))),
            None => drafts.push(Draft::Atom(self.add_use(None, &atom.name, args, site))),
        }
        let entity = if let Some(Meaning::Pred(Pred::Entity(entity))) = meaning { Some(entity) } else { None };
        let table = atom.table.as_ref().and_then(|table| self.stating_table(table));
        for draft in drafts[first..].iter_mut() {
            *draft = self.stated_by(draft.atom().unwrap_or_default(), table);
        }
        for field in &atom.fields {
            let index = self.field(field, entity, subject, site);
            let draft = self.stated_by(index, table);
            drafts.push(if field.optional { self.optional(vec![draft], field.name.span) } else { draft });
        }
        if let (Some(name), Some(_), true) = (&atom.table, table, meaning.is_some()) {
            self.require_stated(name, &drafts[first..]);
        }
    }

    pub(super) fn add_use(
        &mut self,
        pred: Option<Pred>,
        name: &'s Ident,
        args: impl IntoIterator<Item = (Var, Span)>,
        Site { region, negated }: Site,
    ) -> usize {
        let (args, spans) = args.into_iter().unzip();
        self.uses.push(Use { pred, name, args, spans, region, negated });
        self.uses.len() - 1
    }

    fn term(&mut self, term: &Term) -> (Var, Span) {
        match term {
            Term::Variable(Ident { text, span }) => {
                let is_constant = ["true", "false", "null"].iter().any(|word| text.eq_ignore_ascii_case(word));
                let is_shouted = is_constant && self.named(text).is_none();
                let var = self.variable(text, *span);
                if is_shouted {
                    let error = Diagnostic::error(format!("keywords are lower case, so `{text}` would be a variable"));
                    self.fail(var, error.at(*span, format!("write `{}`", text.to_lowercase())));
                }
                (var, *span)
            }
            Term::Anonymous(span) => (self.fresh(*span, Holds::Unknown), *span),
            Term::Constant(constant) => {
                let var = self.fresh(constant.span, Holds::Unknown);
                self.slots[var.index()].constant = Some(constant.value.clone());
                (var, constant.span)
            }
        }
    }

    fn meaning(&mut self, atom: &syntax::Atom) -> Option<Meaning> {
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
    fn fits(&mut self, meaning: &Meaning, atom: &syntax::Atom) -> bool {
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

    fn relationship(
        &mut self,
        id: RelationshipId,
        name: &'s Ident,
        args: Arguments,
        site: Site,
        drafts: &mut Vec<Draft<'s>>,
    ) {
        let Some(entity) = self.resolver.model.schema.relationships[id].tuple else {
            return drafts.push(Draft::Atom(self.add_use(Some(Pred::Relationship(id)), name, args, site)));
        };
        let vars: Vec<_> = args.iter().map(|(var, _)| *var).collect();
        let tuple = self.reconciled_tuple(entity, &vars).unwrap_or_else(|| self.fresh(name.span, Holds::Object));
        self.slots[tuple.index()].is_tuple = true;
        let spans = [name.span].into_iter().chain(args.iter().map(|(_, span)| *span));
        for (atom, span) in spell_out(&self.resolver.model.schema, id, &vars, || tuple).into_iter().zip(spans) {
            let args = atom.args.into_iter().zip([name.span, span]);
            drafts.push(Draft::Atom(self.add_use(Some(atom.pred), name, args, site)));
        }
    }

    /// In `reconcile`, atoms that agree on a key speak of one tuple, as attributes speak of one object.
    fn reconciled_tuple(&self, entity: EntityId, args: &[Var]) -> Option<Var> {
        if self.place != Place::Correspondence(Verb::Reconcile) {
            return None;
        }
        let schema = &self.resolver.model.schema;
        let has = |tuple: Var, role, arg: Var| {
            self.uses.iter().any(|used| used.pred == Some(Pred::Attribute(role)) && used.args[..] == [tuple, arg])
        };
        let mut tuples =
            self.uses.iter().filter(|used| used.pred == Some(Pred::Entity(entity))).map(|used| used.args[0]);
        tuples.find(|&tuple| {
            schema.keys.iter().filter(|key| key.entity == entity).any(|key| {
                let roles = schema.entities[entity].attributes.iter().zip(args);
                roles.filter(|(role, _)| key.attributes.contains(role)).all(|(&role, &arg)| has(tuple, role, arg))
            })
        })
    }

    /// `entity` is `None` if the atom that the field belongs to has an error.
    fn field(&mut self, field: &'s Field, entity: Option<EntityId>, subject: (Var, Span), site: Site) -> usize {
        let name = &field.name;
        let value = match &field.term {
            Some(term) => self.term(term),
            None => (self.variable(&name.text, name.span), name.span),
        };
        let args = Arguments::from_slice(&[subject, value]);
        match entity.filter(|_| self.resolver.sound(&name.text).is_some()) {
            Some(entity) if self.resolver.names.attributes.contains_key(&name.text) => {
                return self.attribute(name, Some(entity), args, site);
            }
            Some(entity) => self.resolver.report(self.resolver.no_such_attribute(entity, name)),
            None => {}
        }
        self.add_use(None, name, args, site)
    }

    fn attribute(&mut self, name: &'s Ident, entity: Option<EntityId>, args: Arguments, site: Site) -> usize {
        if let [only] = self.resolver.names.attributes[&name.text][..] {
            return self.add_use(Some(Pred::Attribute(only)), name, args, site);
        }
        self.overloaded.push((self.uses.len(), entity));
        self.add_use(None, name, args, site)
    }

    fn stating_table(&mut self, table: &Ident) -> Option<SourceId> {
        if self.place != Place::Correspondence(Verb::Reconcile) {
            let error = Diagnostic::error(format!("`from` a table has no meaning {}", self.place.phrase()));
            let help = "only `reconcile` tells the tables apart; a target leaves some out with `| without(...)`";
            return self.resolver.refuse(error.at(table.span, "").help(help));
        }
        self.resolver.table(table)
    }

    fn stated_by(&self, index: usize, table: Option<SourceId>) -> Draft<'s> {
        match (table, self.uses[index].pred) {
            (Some(table), Some(Pred::Attribute(_)) | None) => Draft::StatedBy(index, table),
            _ => Draft::Atom(index),
        }
    }

    fn require_stated(&mut self, table: &Ident, drafts: &[Draft<'s>]) {
        if !drafts.iter().flat_map(Draft::walk).any(|draft| matches!(draft, Draft::StatedBy(..))) {
            let error = Diagnostic::error("`from` follows an attribute, or a relationship that has a key");
            self.resolver.report(error.at(table.span, ""));
        }
    }
}
