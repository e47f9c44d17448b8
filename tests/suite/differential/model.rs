//! The part of the language that the test can draw: a schema, sources with their rows, and one target.

use super::body::{Atom, Literal, Name, Sort, Term, VALUES, Value, Variable, Variables, atoms};
use super::domain::Domain;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub predicates: Vec<Predicate>,
    pub assertions: Vec<Rule>,
    pub derivation: Option<Derivation>,
    /// Attributes that tell persons apart in the world but are no key: only `identify` says so.
    pub identifier: Vec<Name>,
    pub sources: Vec<Source>,
    pub target: Target,
}

/// An entity's one range is its parent. An attribute's two are its entity and what it holds.
#[derive(Clone, Debug)]
pub struct Predicate {
    pub name: Name,
    pub ranges: Vec<Range>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub sort: Sort,
    pub entity: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Entity {
        keys: Vec<Vec<Name>>,
    },
    Attribute {
        count: Count,
        reconcile: Vec<Choice>,
    },
    /// The key, if any, is that many leading roles.
    Relationship {
        key: Option<usize>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    One,
    Optional,
    Many,
}

#[derive(Clone, Debug)]
pub enum Choice {
    Prefer(Vec<Name>),
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub premise: Vec<Atom>,
    pub conclusion: Conclusion,
}

#[derive(Clone, Debug)]
pub enum Conclusion {
    Atoms(Vec<Atom>),
    Equal(Variable, Variable),
    False,
}

/// A conversion that derives one number of a person from another.
#[derive(Clone, Debug)]
pub struct Derivation {
    pub from: Name,
    pub to: Name,
    pub by_lookup: bool,
}

impl Derivation {
    pub fn pairs() -> impl Iterator<Item = (Value, Value)> {
        (0..VALUES).map(|index| (Sort::Number.value(index), Sort::Number.value((index + 1) % VALUES)))
    }
}

/// Cells are kept in the domain of their attribute or role, whatever domain the file has them in.
pub type Row = Vec<Option<Value>>;

#[derive(Clone, Debug)]
pub struct Source {
    pub name: Name,
    /// A column of objects is not in the file: it stands for `identify(row, ...)`.
    pub columns: Vec<Column>,
    pub body: Vec<Literal>,
    /// Whether it has `identify` for each person whose identifier it shows.
    pub identifies: bool,
    pub rows: Vec<Row>,
    /// Rows of the file that its `where` leaves out. They need not be true.
    pub ignored: Vec<Row>,
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub variable: Variable,
    pub domain: Option<Domain>,
}

pub fn shown(columns: &[Column]) -> Variables {
    columns.iter().map(|column| column.variable).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub columns: Vec<Column>,
    pub aggregates: Vec<Aggregate>,
    pub body: Vec<Literal>,
}

#[derive(Clone, Copy, Debug)]
pub struct Aggregate {
    pub function: Function,
    pub variable: Variable,
    pub per: Option<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Count,
    Sum,
    Avg,
    Min,
    Max,
}

impl Predicate {
    pub fn is_entity(&self) -> bool {
        matches!(self.kind, Kind::Entity { .. })
    }

    pub fn is_root(&self) -> bool {
        self.is_entity() && self.ranges[0].entity.is_none()
    }

    pub fn keys(&self) -> &[Vec<Name>] {
        match &self.kind {
            Kind::Entity { keys } => keys,
            _ => &[],
        }
    }

    pub fn count(&self) -> Option<Count> {
        match self.kind {
            Kind::Attribute { count, .. } => Some(count),
            _ => None,
        }
    }

    pub fn choices(&self) -> &[Choice] {
        match &self.kind {
            Kind::Attribute { reconcile, .. } => reconcile,
            _ => &[],
        }
    }
}

impl Model {
    pub fn predicate(&self, name: Name) -> &Predicate {
        self.predicates.iter().find(|predicate| predicate.name == name).expect("atoms use declared predicates")
    }

    pub fn keys(&self) -> impl Iterator<Item = &Vec<Name>> {
        self.predicates.iter().flat_map(Predicate::keys)
    }

    pub fn is_identifying(&self, attribute: Name) -> bool {
        self.keys().chain([&self.identifier]).any(|key| key.contains(&attribute))
    }

    /// Only then may a source's rows be false in the world.
    pub fn reconciles(&self) -> bool {
        self.predicates.iter().any(|predicate| !predicate.choices().is_empty())
    }

    /// The `identify` adornments of a source: each person, with the columns that identify it.
    pub fn identified(&self, source: &Source) -> Vec<(Variable, Vec<Variable>)> {
        let columns = shown(&source.columns);
        let column = |person: Variable, attribute: &Name| {
            atoms(&source.body)
                .filter(|atom| atom.predicate == *attribute && atom.terms[0] == Term::Variable(person))
                .find_map(|atom| atom.terms[1].variable().filter(|value| columns.contains(value)))
        };
        let variables: Variables = atoms(&source.body).flat_map(Atom::variables).collect();
        let identify =
            |person| Some((person, self.identifier.iter().map(|name| column(person, name)).collect::<Option<_>>()?));
        variables
            .into_iter()
            .filter(|_| source.identifies && !self.identifier.is_empty())
            .filter_map(identify)
            .collect()
    }
}
