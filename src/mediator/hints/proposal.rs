//! A declaration that might help, and its text.

use itertools::Itertools;

use crate::base::{Map, Var};
use crate::mediator::holdings::Field;
use crate::mediator::names::Names;
use crate::mediator::{Designer, Hint, HintKind};
use crate::model::{Atom, AttributeId, Choice, DomainId, Notation, Pred, Schema, SourceId, quoted, quoted_table};

use super::sources::NewSource;

/// What stands for the program that only the user can write.
pub(super) const PROGRAM: &str = "through ...;";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Proposal {
    Convert(DomainId, DomainId),
    Derive(Vec<Field>, Vec<Field>),
    Match(Vec<Field>, Vec<Field>),
    Key(Vec<AttributeId>),
    Complete(SourceId),
    Source(NewSource),
    Reconcile(AttributeId, Vec<SourceId>),
}

impl Proposal {
    /// Whether it says which objects are one, rather than what they are like.
    pub fn is_link(&self, schema: &Schema) -> bool {
        match self {
            Proposal::Derive(_, results) => results.iter().all(|field| schema.is_key_part(field.0)),
            _ => matches!(self, Proposal::Match(..) | Proposal::Key(_)),
        }
    }
}

/// Gives each proposal one text, under a name that neither the model nor another proposal has.
pub(super) struct Writer<'a> {
    designer: &'a Designer<'a>,
    names: Names,
    written: Map<Proposal, Hint>,
}

impl Designer<'_> {
    pub(in crate::mediator) fn conversion_between(&self, from: DomainId, to: DomainId) -> String {
        Writer::new(self).hint(&Proposal::Convert(from, to)).declaration
    }

    pub(super) fn spelled_domain(&self, id: DomainId) -> String {
        let domain = &self.model.schema.domains[id];
        let is_bare = domain.ty.is_some_and(|ty| ty.to_string() == domain.name);
        if is_bare { domain.name.to_string() } else { quoted(&domain.name) }
    }
}

impl<'a> Writer<'a> {
    pub fn new(designer: &'a Designer<'a>) -> Self {
        let taken = designer.model.correspondences.iter().map(|it| it.name.to_string());
        Self { designer, names: Names::avoiding(taken), written: Map::default() }
    }

    /// With no gain yet.
    pub fn hint(&mut self, proposal: &Proposal) -> Hint {
        let hint = self.written.get(proposal).cloned().unwrap_or_else(|| self.write(proposal));
        self.written.insert(proposal.clone(), hint.clone());
        hint
    }

    fn write(&mut self, proposal: &Proposal) -> Hint {
        let (designer, model) = (self.designer, self.designer.model);
        let qualified = |fields: &[Field]| fields.iter().map(|field| model.schema.qualified(field.0)).collect_vec();
        let table = |id: &SourceId| model.sources[*id].name.to_string();
        let (kind, from, to, declaration) = match proposal {
            Proposal::Convert(from, to) => {
                let [from_name, to_name] = [from, to].map(|&id| vec![model.schema.domains[id].name.to_string()]);
                (HintKind::Convert, from_name, to_name, self.conversion(*from, *to))
            }
            Proposal::Derive(from, to) => {
                (HintKind::Convert, qualified(from), qualified(to), self.derivation(from, to))
            }
            Proposal::Match(one, other) => {
                (HintKind::Match, qualified(one), qualified(other), self.matching(one, other))
            }
            Proposal::Key(parts) => {
                let fields = parts.iter().map(|&part| (part, None)).collect_vec();
                (HintKind::Key, qualified(&fields), Vec::new(), self.key(&fields))
            }
            Proposal::Complete(id) => {
                let declaration = format!("complete {};", designer.texts.slice(model.sources[*id].declaration));
                (HintKind::Complete, vec![table(id)], Vec::new(), declaration)
            }
            Proposal::Source(source) => (HintKind::Source, Vec::new(), source.gives(designer), source.text(designer)),
            Proposal::Reconcile(id, tables) => {
                let attribute = &model.schema.attributes[*id];
                let (entity, name) = (quoted(&model.schema.entities[attribute.entity].name), quoted(&attribute.name));
                let declaration =
                    format!("reconcile {entity}.{name} by {};", Choice::Prefer(tables.clone()).display(model));
                (
                    HintKind::Reconcile,
                    tables.iter().map(table).collect(),
                    vec![model.schema.qualified(*id)],
                    declaration,
                )
            }
        };
        let replaces = if let Proposal::Complete(id) = proposal { Some(quoted_table(&table(id))) } else { None };
        Hint { kind, from, to, declaration, replaces, gain: String::new(), needs: Vec::new() }
    }

    fn conversion(&mut self, from: DomainId, to: DomainId) -> String {
        let [from_stem, to_stem] = [from, to].map(|id| stem(&self.designer.model.schema.domains[id].name));
        let name = self.names.fresh(&format!("{from_stem}_to_{to_stem}"));
        let [from, to] = [from, to].map(|id| self.designer.spelled_domain(id));
        format!("convert {name}([a :: {from}], [b :: {to}]) {PROGRAM}")
    }

    fn derivation(&mut self, from: &[Field], to: &[Field]) -> String {
        let attributes = &self.designer.model.schema.attributes;
        let stems = |fields: &[Field]| fields.iter().map(|field| stem(&attributes[field.0].name)).join("_");
        let name = self.names.fresh(&format!("{}_to_{}", stems(from), stems(to)));
        let mut body = Body::new(self.designer);
        let object = body.variable("x");
        let [inputs, outputs] = [from, to].map(|fields| body.tuple(object, fields));
        format!("convert {name}({inputs}, {outputs})\n  :- {} {PROGRAM}", body.text())
    }

    fn matching(&mut self, one: &[Field], other: &[Field]) -> String {
        let schema = &self.designer.model.schema;
        let name =
            self.names.fresh(&format!("same_{}", stem(&schema.entities[schema.attributes[one[0].0].entity].name)));
        let mut body = Body::new(self.designer);
        let [first, second] = [("x", one), ("y", other)].map(|(object, fields)| {
            let object = body.variable(object);
            body.tuple(object, fields)
        });
        format!("match {name}({first}, {second})\n  :- {} {PROGRAM}", body.text())
    }

    fn key(&self, fields: &[Field]) -> String {
        let mut body = Body::new(self.designer);
        let [one, other] = ["x", "y"].map(|object| body.variable(object));
        body.tuple(one, fields);
        let twins = body.atoms.iter().map(|atom| Atom::new(atom.pred, [other, atom.args[1]])).collect_vec();
        body.atoms.extend(twins);
        format!("assert {} -> x = y;", body.text())
    }
}

/// Atoms that are being written, with a name for each variable.
struct Body<'a> {
    designer: &'a Designer<'a>,
    names: Names,
    variables: Vec<String>,
    atoms: Vec<Atom>,
}

impl<'a> Body<'a> {
    fn new(designer: &'a Designer<'a>) -> Self {
        Self { designer, names: Names::default(), variables: Vec::new(), atoms: Vec::new() }
    }

    fn variable(&mut self, wish: &str) -> Var {
        self.variables.push(self.names.fresh(wish));
        Var::new(self.variables.len() - 1)
    }

    /// Gives `object` these attributes, and lists their values.
    fn tuple(&mut self, object: Var, fields: &[Field]) -> String {
        let schema = &self.designer.model.schema;
        let mut columns = fields.iter().map(|&(id, domain)| {
            let (attribute, value) = (&schema.attributes[id], self.variable(&schema.attributes[id].name));
            self.atoms.push(Atom::new(Pred::Attribute(id), [object, value]));
            let own = attribute.range.domain().map(|own| schema.representation(own));
            match domain.map(|domain| schema.representation(domain)).filter(|&domain| Some(domain) != own) {
                Some(domain) => {
                    format!("{} :: {}", self.variables[value.index()], self.designer.spelled_domain(domain))
                }
                None => self.variables[value.index()].clone(),
            }
        });
        format!("[{}]", columns.join(", "))
    }

    fn text(&self) -> String {
        Notation::with_names(self.designer.model, |var| self.variables[var.index()].clone())
            .atoms(&self.atoms)
            .join(", ")
    }
}

/// A name as a part of another: in lower case, and with no type's brackets.
pub(super) fn stem(name: &str) -> String {
    let plain = name.split('(').next().unwrap_or_default().to_lowercase();
    plain.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).join("_")
}
