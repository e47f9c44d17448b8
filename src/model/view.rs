//! Tables as views over the conceptual model.

use crate::base::{DataFile, Expr, Header, Name, Span, Var, ids};

use super::{Body, Variables};

ids! {
    SourceId => Source;
    TargetId => Target;
}

/// A `source` or a `warehouse` table.
#[derive(Clone, Debug)]
pub struct Source {
    /// With its schema, as in `crm.customer`.
    pub name: Name,
    pub span: Span,
    /// All of it but the `;`.
    pub declaration: Span,
    pub note: Option<String>,
    pub warehouse: bool,
    pub complete: bool,
    /// Column `n` is `Var(n)`.
    pub columns: Vec<Header>,
    pub variables: Variables,
    pub file: DataFile,
    /// The `where` clause.
    pub filter: Option<Expr>,
    /// `identify([...], x)` is an atom of an [`super::EntityKind::Identified`] entity, beside the attributes it names.
    pub body: Body,
    /// The objects of `identify(row, x)`.
    pub row_objects: Vec<Var>,
    /// The objects of `known(x)`.
    pub references: Vec<Var>,
    pub keys: Vec<(Vec<Var>, Span)>,
    /// The product of its `quality` scores.
    pub quality: f64,
}

impl Source {
    pub fn is_column(&self, var: Var) -> bool {
        var.index() < self.columns.len()
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    /// Column `n` is `Var(n)`. It has its aggregate here, if it is one.
    pub columns: Vec<Option<Aggregate>>,
    pub variables: Variables,
    pub body: Body,
    pub keys: Vec<(Vec<Var>, Span)>,
    pub without: Vec<SourceId>,
    pub mergings: Vec<Merging>,
}

#[derive(Clone, Debug)]
pub enum Aggregate {
    /// Distinct objects or values. Any other expression is computed in the body first.
    Count(Var),
    Min(Expr),
    Max(Expr),
    /// With the variable after `per`.
    Sum(Expr, Option<Var>),
    Avg(Expr, Option<Var>),
}

/// In its expressions, column `c` of part `p` is `Var(p * columns + c)`.
#[derive(Clone, Debug)]
pub struct Merging {
    pub span: Span,
    pub parts: Vec<(Name, Vec<SourceId>)>,
    pub condition: Expr,
    /// Each cell has its column's type.
    pub rows: Vec<Vec<Expr>>,
}

impl Aggregate {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Aggregate::Count(_) => None,
            Aggregate::Min(expr) | Aggregate::Max(expr) | Aggregate::Sum(expr, _) | Aggregate::Avg(expr, _) => {
                Some(expr)
            }
        }
    }
}
