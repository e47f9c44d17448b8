//! Relational operators over bags of rows.

use crate::base::{Expr, Name, Type, Var};

use super::StageId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    pub var: Var,
    pub ty: Type,
}

impl Column {
    pub fn expr(self) -> Expr {
        Expr::Var(self.var, self.ty)
    }
}

/// Columns are found by [`Var`]. The two sides of a join share none; the inputs of a union have the same ones, in the
/// same order. A relation may have no columns at all.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rel {
    /// Some of a stage's columns, each by its position there.
    Scan(StageId, Vec<(usize, Column)>),
    /// One row.
    Unit,
    Empty(Vec<Column>),
    Filter(Box<Rel>, Expr),
    Project(Box<Rel>, Vec<(Var, Expr)>),
    Join(JoinKind, Box<Rel>, Box<Rel>, Expr),
    /// Keeps duplicates.
    Union(Vec<Rel>),
    Distinct(Box<Rel>),
    /// The grouping columns, then the summaries. With no grouping column there is always one row.
    Group(Box<Rel>, Vec<Column>, Vec<(Var, Summary)>),
    /// Adds columns.
    Window(Box<Rel>, Vec<(Var, Window)>),
    /// Adds a column, with a row for each non-empty part of the text between the separators.
    Split(Box<Rel>, Var, Expr, Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JoinKind {
    Inner,
    Left,
    /// The left rows that have a partner.
    Semi,
    /// The left rows that have none.
    Anti,
}

/// Each skips the rows in which its argument is null.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Summary {
    Count(Expr),
    CountDistinct(Expr),
    Min(Expr),
    Max(Expr),
    /// Rounded once, to the type; null if it does not fit.
    Sum(Expr, Type),
    /// Rounded once, to the type; null if it does not fit.
    Avg(Expr, Type),
    First(Expr, Vec<SortKey>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Window {
    /// The number of rows that agree with this one on the expressions.
    Count(Vec<Expr>),
    /// This row's place, from 1, among those that agree on the expressions. Ties share a place.
    Rank(Vec<Expr>, Vec<SortKey>),
}

/// Nulls sort last in either direction.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

impl Summary {
    pub fn ty(&self) -> Type {
        match self {
            Summary::Count(_) | Summary::CountDistinct(_) => Type::Integer,
            Summary::Min(expr) | Summary::Max(expr) | Summary::First(expr, _) => expr.ty(),
            Summary::Sum(_, ty) | Summary::Avg(_, ty) => *ty,
        }
    }
}

impl Rel {
    pub fn columns(&self) -> Vec<Column> {
        let with = |mut columns: Vec<Column>, more: &mut dyn Iterator<Item = (Var, Type)>| {
            columns.extend(more.map(|(var, ty)| Column { var, ty }));
            columns
        };
        match self {
            Rel::Scan(_, columns) => columns.iter().map(|(_, column)| *column).collect(),
            Rel::Unit => Vec::new(),
            Rel::Empty(columns) => columns.clone(),
            Rel::Filter(input, _) | Rel::Distinct(input) | Rel::Join(JoinKind::Semi | JoinKind::Anti, input, ..) => {
                input.columns()
            }
            Rel::Project(_, cells) => with(Vec::new(), &mut cells.iter().map(|(var, expr)| (*var, expr.ty()))),
            Rel::Join(_, left, right, _) => [left.columns(), right.columns()].concat(),
            Rel::Union(inputs) => inputs.first().map(Rel::columns).unwrap_or_default(),
            Rel::Group(_, keys, summaries) => with(keys.clone(), &mut summaries.iter().map(|(var, s)| (*var, s.ty()))),
            Rel::Window(input, added) => with(input.columns(), &mut added.iter().map(|(var, _)| (*var, Type::Integer))),
            Rel::Split(input, var, ..) => with(input.columns(), &mut std::iter::once((*var, Type::Text))),
        }
    }

    pub fn filter(self, condition: Expr) -> Rel {
        if condition == Expr::TRUE { self } else { Rel::Filter(Box::new(self), condition) }
    }

    pub fn project(self, cells: Vec<(Var, Expr)>) -> Rel {
        Rel::Project(Box::new(self), cells)
    }

    pub fn join(self, kind: JoinKind, right: Rel, on: Expr) -> Rel {
        Rel::Join(kind, Box::new(self), Box::new(right), on)
    }

    pub fn distinct(self) -> Rel {
        Rel::Distinct(Box::new(self))
    }

    pub fn group(self, keys: Vec<Column>, summaries: Vec<(Var, Summary)>) -> Rel {
        Rel::Group(Box::new(self), keys, summaries)
    }

    /// The stages that it scans, with repeats.
    pub fn stages(&self) -> Vec<StageId> {
        match self {
            Rel::Scan(stage, _) => vec![*stage],
            Rel::Unit | Rel::Empty(_) => Vec::new(),
            Rel::Filter(input, _)
            | Rel::Project(input, _)
            | Rel::Distinct(input)
            | Rel::Group(input, ..)
            | Rel::Window(input, _)
            | Rel::Split(input, ..) => input.stages(),
            Rel::Join(_, left, right, _) => [left.stages(), right.stages()].concat(),
            Rel::Union(inputs) => inputs.iter().flat_map(Rel::stages).collect(),
        }
    }
}
