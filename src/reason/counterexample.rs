//! A world in which a row is missing, told in the language's notation and in plain words.

use std::rc::Rc;

use itertools::Itertools;

use super::example::Values;
use super::form::Cell;
use super::goal::Frozen;
use super::world::{Claim, Node, World};
use crate::base::{Map, Set, Value, Var};
use crate::model::{Atom, AttributeId, EntityKind, Notation, Pred, Range, Variables};

/// The most values that a sentence lists.
const MAX_DETAILS: usize = 4;

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub sentence: String,
    /// What holds in that world, besides what the model then demands.
    pub facts: Vec<String>,
    /// One constant for each column, or its name if it is an aggregate.
    pub row: Vec<String>,
    pub gap: Gap,
}

/// What did not come back of a target. Empty in a comparison.
#[derive(Clone, Debug, Default)]
pub struct Gap {
    /// The target's variables, then those of the targets that it names.
    pub variables: Rc<Variables>,
    /// The atoms that no row gives, or that nothing joins to those that did come back.
    pub atoms: Vec<Atom>,
    /// The atoms that did come back together, those with a value of the row first.
    pub found: Vec<Atom>,
    /// The values that stay unknown although the row or a condition needs them.
    pub values: Vec<Var>,
    /// The negated atoms that do not become certain.
    pub negations: Vec<Vec<Atom>>,
}

pub struct Teller<'t, 'a> {
    world: &'t World<'a>,
    values: &'t Values,
    frozen: &'t Frozen<'t>,
    names_of_nodes: Map<Node, String>,
}

impl<'t, 'a> Teller<'t, 'a> {
    pub fn new(world: &'t World<'a>, values: &'t Values, frozen: &'t Frozen<'t>) -> Self {
        let (mut names_of_nodes, mut taken) = (Map::default(), Set::default());
        for Claim { clause, binding } in &world.story {
            for (variable, node) in clause.variables.iter().zip(binding).filter_map(|(at, node)| Some((at, (*node)?))) {
                let stem = if variable.name == "_" { "x" } else { &variable.name };
                let mut names = (1..).map(|number| if number == 1 { stem.into() } else { format!("{stem}{number}") });
                let name = || names.find(|name: &String| taken.insert(name.clone())).unwrap_or_default();
                names_of_nodes.entry(world.root(node)).or_insert_with(name);
            }
        }
        Teller { world, values, frozen, names_of_nodes }
    }

    /// `columns` has the name of each column that is an aggregate.
    pub fn tell(&self, sentence: String, columns: &[Option<&str>], gap: Gap) -> Counterexample {
        let denied = self.world.story.iter().flat_map(|claim| {
            claim.clause.negations.iter().map(|not| format!("not {}", self.phrase(claim, &not.atoms).join(", ")))
        });
        let name = |var| self.names_of_nodes.get(&self.world.root(self.world.inquiry.slot(var).0));
        let open = self.world.open_conditions().filter(|open| open.vars().into_iter().all(|var| name(var).is_some()));
        let open = open.map(|open| open.display(&|var| name(var).cloned().unwrap_or_default()));
        let mut cells = self.frozen.query.cells.iter().map(|cell| self.cell(cell));
        let row = columns.iter().filter_map(|name| name.map(str::to_owned).or_else(|| cells.next()));
        Counterexample {
            sentence,
            facts: self.held().into_iter().chain(denied).chain(open).unique().collect(),
            row: row.collect(),
            gap,
        }
    }

    fn value(&self, claim: &Claim, var: Var) -> Option<(&Value, bool)> {
        let slot = (claim.binding[var.index()]?, self.world.representation(&claim.clause.variables, var));
        self.values.get(self.world, slot)
    }

    fn term(&self, claim: &Claim, var: Var) -> String {
        let value = self.value(claim, var).map(|(value, _)| value).or(claim.clause.variables[var].constant.as_ref());
        let object = || self.names_of_nodes.get(&self.world.root(claim.binding[var.index()]?)).cloned();
        value.map(Value::to_string).or_else(object).unwrap_or("_".into())
    }

    /// The atoms of the story, and the values that matter among those that its objects must have.
    fn held(&self) -> Vec<String> {
        let mut terms: Set<String> = Set::default();
        let mut var = |term| Var::new(terms.insert_full(term).0);
        let mut atoms = Set::default();
        for claim in &self.world.story {
            atoms.extend(claim.clause.atoms.iter().map(|atom| atom.rename(|own| var(self.term(claim, own)))));
        }
        for (object, id, value) in self.telling_values() {
            let args = self.names_of_nodes.get(&object).map(|name| [var(name.clone()), var(value.to_string())]);
            atoms.extend(args.map(|args| Atom::new(Pred::Attribute(id), args)));
        }
        let notation = Notation::with_names(self.world.inquiry.reasoner.model, |var| terms[var.index()].clone());
        notation.atoms(&Vec::from_iter(atoms))
    }

    /// Each object's attributes for which not any value would do.
    fn telling_values(&self) -> impl Iterator<Item = (Node, AttributeId, &Value)> {
        let schema = self.world.inquiry.schema();
        self.world.facts().filter_map(|fact| {
            let Pred::Attribute(id) = fact.pred else { return None };
            let Range::Value(domain) = schema.attributes[id].range else { return None };
            let (value, matters) = self.values.get(self.world, (fact.args[1], Some(schema.representation(domain))))?;
            matters.then_some((fact.args[0], id, value))
        })
    }

    /// The attributes among `needed` that `object` could have and has not.
    fn lacking(&self, object: Option<Node>, needed: &Set<Pred>) -> Vec<AttributeId> {
        let facts = self.world.facts().filter(|fact| self.world.are_same(fact.args.first().copied(), object));
        let own: Set<Pred> = facts.map(|fact| fact.pred).collect();
        let attributes = AttributeId::enumerate(&self.world.inquiry.schema().attributes);
        let possible =
            attributes.filter(|(_, attribute)| own.contains(&Pred::Entity(attribute.entity))).map(|(id, _)| id);
        possible.filter(|&id| needed.contains(&Pred::Attribute(id)) && !own.contains(&Pred::Attribute(id))).collect()
    }

    fn phrase(&self, claim: &Claim, atoms: &[Atom]) -> Vec<String> {
        Notation::with_names(self.world.inquiry.reasoner.model, |var| self.term(claim, var)).atoms(atoms)
    }

    fn claim(&self) -> Claim {
        Claim { clause: self.frozen.query.clause.clone(), binding: self.frozen.binding.clone() }
    }

    /// Atoms of the view, with this world's values.
    pub fn atoms(&self, atoms: &[Atom]) -> String {
        self.phrase(&self.claim(), atoms).join(", ")
    }

    fn cell(&self, cell: &Cell) -> String {
        let claim = self.claim();
        let expr = match cell {
            Cell::Value(expr, _) => expr,
            Cell::Thing(var) => return self.term(&claim, *var),
        };
        let value = expr.evaluate(&|var| self.value(&claim, var).map_or(Value::Null, |(value, _)| value.clone()));
        let value = value.filter(|_| expr.vars().into_iter().all(|var| self.value(&claim, var).is_some()));
        value.map_or_else(|| expr.display(&|var| self.term(&claim, var)), |value| value.to_string())
    }

    /// As in "the price of this Product".
    pub fn name(&self, atom: &Atom) -> String {
        match (atom.pred, self.kind(atom.args[0])) {
            (Pred::Attribute(id), Some(kind)) => {
                format!("the {} of this {kind}", self.world.inquiry.schema().attributes[id].name)
            }
            _ => self.atoms(std::slice::from_ref(atom)),
        }
    }

    /// The entity that the view gives `object`.
    fn kind(&self, object: Var) -> Option<&str> {
        let schema = self.world.inquiry.schema();
        let atoms = self.frozen.query.clause.atoms.iter().sorted_by_key(|atom| !matches!(atom.pred, Pred::Entity(_)));
        let mut places =
            atoms.filter_map(|atom| schema.range(atom.pred, atom.args.iter().position(|&var| var == object)?));
        places.find_map(|range| match range {
            Range::Object(entity) => Some(schema.entities[entity].name.as_str()),
            Range::Value(_) => None,
        })
    }

    /// What the row is about, as in "an Invoice with day 2020-01-01". It names what it lacks of `needed`.
    pub fn subject(&self, needed: &Set<Pred>) -> String {
        let (schema, claim) = (self.world.inquiry.schema(), self.claim());
        let atoms = &claim.clause.atoms;
        let Some(first) = atoms.first() else { return "this row".into() };
        let kind = match first.pred {
            Pred::Entity(id) if schema.entities[id].kind == EntityKind::Declared => self.kind(first.args[0]),
            Pred::Attribute(_) => self.kind(first.args[0]),
            _ => None,
        };
        let Some(kind) = kind else { return self.phrase(&claim, atoms).swap_remove(0) };
        let is_subject = |node: Option<Node>| self.world.are_same(node, claim.binding[first.args[0].index()]);
        let values = self.telling_values().filter(|(object, ..)| is_subject(Some(*object)));
        let values = values.map(|(_, id, value)| format!("{} {}", schema.attributes[id].name, bare(value)));
        let lacking = self.lacking(claim.binding[first.args[0].index()], needed);
        let lacking = lacking.into_iter().map(|id| format!("no {}", schema.attributes[id].name));
        let details = values.chain(lacking).take(MAX_DETAILS).join(" and ");
        let cases = self.world.story.iter().skip(1).flat_map(|case| {
            case.clause.atoms.iter().filter_map(move |atom| match atom.pred {
                Pred::Entity(id) if is_subject(case.binding[atom.args[0].index()]) => Some(&schema.entities[id].name),
                _ => None,
            })
        });
        let cases = cases.filter(|name| *name != kind).unique().map(|name| with_article(name)).join(" and ");
        let parts = [("with", details), ("that is", cases)].into_iter().filter(|(_, part)| !part.is_empty());
        std::iter::once(with_article(kind)).chain(parts.map(|(link, part)| format!("{link} {part}"))).join(" ")
    }
}

pub fn with_article(name: &str) -> String {
    let article = if name.starts_with(|first| "AEIOaeio".contains(first)) { "an" } else { "a" };
    format!("{article} {name}")
}

fn bare(value: &Value) -> String {
    match value {
        Value::Date(day) => day.to_string(),
        Value::Timestamp(moment) => moment.to_string(),
        _ => value.to_string(),
    }
}
