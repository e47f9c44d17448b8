//! Spells out terms, fields, `from` and relationships with keys.

use smallvec::SmallVec;

use super::super::relationships::spell_out;
use super::draft::{Draft, Site};
use super::predicates::Meaning;
use super::{Holds, Place, Scope};
use crate::base::{Diagnostic, Span, Var};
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
