//! The shape of a query. Its expressions stay typed, and each of their variables is a [`Slot`].

use crate::base::{Expr, Name};
use crate::plan::{JoinKind, Summary, Window};

/// Subqueries are listed after `WITH`, each used once, so that nothing nests.
pub struct Query {
    pub slots: Vec<Slot>,
    pub with: Vec<(String, Vec<Select>)>,
    /// Joined by `UNION ALL`, as are those of a subquery.
    pub body: Vec<Select>,
}

pub enum Slot {
    Column {
        alias: String,
        name: String,
    },
    Summary(Summary),
    Window(Window),
    /// Each non-empty part of a text, on a row of its own.
    Part(Expr, Name),
}

#[derive(Default)]
pub struct Select {
    pub distinct: bool,
    pub columns: Vec<(String, Expr)>,
    pub from: Option<Source>,
    pub joins: Vec<(JoinKind, Source, Expr)>,
    pub filter: Vec<Expr>,
    pub group_by: Vec<Expr>,
    pub having: Vec<Expr>,
}

pub struct Source {
    pub table: String,
    pub alias: String,
}
