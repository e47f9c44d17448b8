//! Values, variables, and the literals that views and assertions are written in.

use std::collections::BTreeSet;

pub type Name = &'static str;

/// How many numbers, and how many texts, a world draws from. Few, so that joins hit.
pub const VALUES: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Number(i64),
    Text(char),
    /// An object of the world, different from every other.
    Object(Sort, u8),
    /// A labelled null: an object or a value that exists, and may equal any other.
    Unknown(usize),
}

impl Value {
    pub fn is_known(self) -> bool {
        !matches!(self, Value::Unknown(_))
    }
}

/// Each sort of object has a hierarchy of entities to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Number,
    Text,
    Person,
    Club,
}

impl Sort {
    pub fn is_object(self) -> bool {
        matches!(self, Sort::Person | Sort::Club)
    }

    pub fn value(self, index: u8) -> Value {
        match self {
            Sort::Number => Value::Number(index.into()),
            Sort::Text => Value::Text((b'a' + index).into()),
            Sort::Person | Sort::Club => Value::Object(self, index),
        }
    }

    pub fn variable(self, index: usize) -> Variable {
        Variable { sort: self, index }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable {
    pub sort: Sort,
    pub index: usize,
}

pub type Variables = BTreeSet<Variable>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    Variable(Variable),
    Constant(Value),
}

impl Term {
    pub fn variable(self) -> Option<Variable> {
        match self {
            Term::Variable(variable) => Some(variable),
            Term::Constant(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    pub predicate: Name,
    pub terms: Vec<Term>,
}

impl Atom {
    pub fn new(predicate: Name, variables: impl IntoIterator<Item = Variable>) -> Atom {
        Atom { predicate, terms: variables.into_iter().map(Term::Variable).collect() }
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.terms.iter().filter_map(|term| term.variable())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Atom(Atom),
    Not(Atom),
    /// On numbers only. `Equal` binds its variable: it is the tag that decides a source's alternative.
    Compare(Variable, Operator, Term),
    Optional(Vec<Literal>),
    Either(Vec<Vec<Literal>>),
}

impl Literal {
    /// Every occurrence of a variable, at any depth.
    pub fn mentions(&self) -> Vec<Variable> {
        match self {
            Literal::Atom(atom) | Literal::Not(atom) => atom.variables().collect(),
            Literal::Compare(left, _, right) => right.variable().into_iter().chain([*left]).collect(),
            Literal::Optional(inner) => inner.iter().flat_map(Literal::mentions).collect(),
            Literal::Either(alternatives) => alternatives.iter().flatten().flat_map(Literal::mentions).collect(),
        }
    }

    /// The variables that have a value wherever this holds.
    pub fn binds(&self) -> Variables {
        match self {
            Literal::Atom(atom) => atom.variables().collect(),
            Literal::Compare(tag, Operator::Equal, _) => Variables::from([*tag]),
            Literal::Either(alternatives) => {
                alternatives.iter().map(|inner| bound(inner)).reduce(|all, next| &all & &next).unwrap_or_default()
            }
            Literal::Not(_) | Literal::Compare(..) | Literal::Optional(_) => Variables::new(),
        }
    }
}

pub fn bound(body: &[Literal]) -> Variables {
    body.iter().flat_map(Literal::binds).collect()
}

/// The variables that could be columns: those that are bound, if only by an `optional`.
pub fn showable(body: &[Literal]) -> Variables {
    bound(body).into_iter().chain(optionals(body).flat_map(bound)).collect()
}

pub fn optionals(body: &[Literal]) -> impl Iterator<Item = &[Literal]> {
    body.iter().filter_map(|literal| match literal {
        Literal::Optional(inner) => Some(inner.as_slice()),
        _ => None,
    })
}

/// The atoms, negations and comparisons at any depth.
pub fn leaves(body: &[Literal]) -> Vec<&Literal> {
    body.iter()
        .flat_map(|literal| match literal {
            Literal::Optional(inner) => leaves(inner),
            Literal::Either(alternatives) => alternatives.iter().flat_map(|inner| leaves(inner)).collect(),
            leaf => vec![leaf],
        })
        .collect()
}

pub fn atoms<'a>(literals: impl IntoIterator<Item = &'a Literal>) -> impl Iterator<Item = &'a Atom> {
    literals.into_iter().filter_map(|literal| match literal {
        Literal::Atom(atom) => Some(atom),
        _ => None,
    })
}

pub fn occurrences(body: &[Literal], variable: Variable) -> usize {
    body.iter().flat_map(Literal::mentions).filter(|other| *other == variable).count()
}

/// The body as a union of flat conjunctions, with the `optional` parts that `taken` picks.
pub fn conjunctions(body: &[Literal], taken: &dyn Fn(&[Literal]) -> bool) -> Vec<Vec<Literal>> {
    body.iter().fold(vec![Vec::new()], |heads, literal| {
        let tails = match literal {
            Literal::Optional(inner) if taken(inner) => conjunctions(inner, taken),
            Literal::Optional(_) => vec![Vec::new()],
            Literal::Either(alternatives) => alternatives.iter().flat_map(|inner| conjunctions(inner, taken)).collect(),
            leaf => vec![vec![leaf.clone()]],
        };
        heads.iter().flat_map(|head| tails.iter().map(move |tail| [head.as_slice(), tail].concat())).collect()
    })
}
