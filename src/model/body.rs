//! The bodies of views, assertions and correspondences, with their shorthand spelled out.

use smallvec::SmallVec;

use crate::base::{Expr, Name, Span, Value, Var};

use super::{AttributeId, CorrespondenceId, DomainId, EntityId, RelationshipId, SourceId, TargetId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pred {
    Entity(EntityId),
    Attribute(AttributeId),
    Relationship(RelationshipId),
    Target(TargetId),
    /// The value was declared in a subset that has no `where`. Only `logic` writes it.
    InDomain(DomainId),
    /// A source says `not ...` of these arguments, and a rule denies the rest. Only `logic` writes it.
    Denied(u32),
}

/// Every argument is a variable: each `_` and each constant gets one of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom {
    pub pred: Pred,
    pub args: SmallVec<[Var; 4]>,
}

impl Atom {
    pub fn new(pred: Pred, args: impl IntoIterator<Item = Var>) -> Self {
        Self { pred, args: args.into_iter().collect() }
    }

    pub fn rename(&self, rename: impl FnMut(Var) -> Var) -> Atom {
        Atom::new(self.pred, self.args.iter().copied().map(rename))
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// `_` if the user gave it none.
    pub name: Name,
    /// Its column, else its first use.
    pub span: Span,
    /// `None` for an object. Abstract only if no column, expression or constant needs the value.
    pub domain: Option<DomainId>,
    /// The constant that it stands for, in the type of its domain.
    pub constant: Option<Value>,
}

/// The variables of one declaration, by [`Var`].
pub type Variables = Vec<Variable>;

impl std::ops::Index<Var> for Variables {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self[var.index()]
    }
}

/// Literals that all hold. A body with alternatives at its top is one [`Literal::Or`].
pub type Body = Vec<Literal>;

#[derive(Clone, Debug)]
pub enum Literal {
    Atom(Atom),
    /// These do not all hold. Variables that occur nowhere else mean "for no value".
    Not(Vec<Atom>, Span),
    Optional(Body),
    Or(Vec<Body>),
    Condition(Expr, Span),
    /// The expression has the variable's type. It comes after the literals of its body that compute its inputs.
    Compute(Var, Expr, Span),
    /// Once for each non-empty part of the text between the separators.
    Split(Var, Expr, Name),
    /// Another correspondence, by name, with a list of variables for each of its tuples.
    Call(CorrespondenceId, Vec<Vec<Var>>),
    /// An attribute as one table states it. Only a general `reconcile` has these.
    StatedBy(Atom, SourceId),
    /// Two objects or two values are one. Only the right side of an assertion has these.
    Equal(Var, Var),
}

/// `<->` becomes two of these, and so does a relationship's `isa` become one.
#[derive(Clone, Debug)]
pub struct Assertion {
    pub span: Span,
    pub variables: Variables,
    pub left: Body,
    /// `None` is `false`.
    pub right: Option<Body>,
}
