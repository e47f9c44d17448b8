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

impl Literal {
    pub fn rename(&self, name: &dyn Fn(Var) -> Var) -> Literal {
        let body = |body: &Body| body.iter().map(|literal| literal.rename(name)).collect();
        match self {
            Literal::Atom(atom) => Literal::Atom(atom.rename(name)),
            Literal::Not(atoms, span) => Literal::Not(atoms.iter().map(|atom| atom.rename(name)).collect(), *span),
            Literal::Optional(part) => Literal::Optional(body(part)),
            Literal::Or(parts) => Literal::Or(parts.iter().map(body).collect()),
            Literal::Condition(test, span) => Literal::Condition(test.rename(name), *span),
            Literal::Compute(var, expr, span) => Literal::Compute(name(*var), expr.rename(name), *span),
            Literal::Split(var, text, separator) => Literal::Split(name(*var), text.rename(name), separator.clone()),
            Literal::Call(id, tuples) => {
                Literal::Call(*id, tuples.iter().map(|tuple| tuple.iter().copied().map(name).collect()).collect())
            }
            Literal::StatedBy(atom, source) => Literal::StatedBy(atom.rename(name), *source),
            Literal::Equal(one, other) => Literal::Equal(name(*one), name(*other)),
        }
    }

    /// The literal as one condition, if it has nothing but conditions.
    pub fn as_condition(&self) -> Option<Expr> {
        let all = |body: &Body| body.iter().map(Literal::as_condition).collect::<Option<Vec<_>>>().map(Expr::all);
        match self {
            Literal::Condition(test, _) => Some(test.clone()),
            Literal::Or(alternatives) => alternatives.iter().map(all).collect::<Option<Vec<_>>>().map(Expr::any),
            _ => None,
        }
    }
}
