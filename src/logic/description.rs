//! A source's inverse rules: the facts that each of its rows states.

use smallvec::SmallVec;

use crate::base::{Expr, Name, Span, Var, ids};
use crate::model::Atom;

ids! {
    BranchId => Branch;
}

/// Its variables are the source's.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// For each variable, whether a row gives its value: as a column, a constant or a computation.
    pub shown: Vec<bool>,
    pub facts: Vec<Fact>,
    /// What the body says of values that the row does not show.
    pub bounds: Vec<(Guard, Expr)>,
    /// Values that follow from the columns, each after those that it uses. One variable may be given under several
    /// guards.
    pub computed: Vec<(Guard, Var, Computation)>,
    /// Conditions on shown values, outside every `optional` and alternative, that each row must meet.
    pub conditions: Vec<(Expr, Span)>,
    /// Each `optional` part and each alternative, in the order in which the body opens them.
    pub branches: Vec<Branch>,
    /// The alternatives of each `or`, of which one must remain in every row where the guard holds.
    pub choices: Vec<(Guard, Vec<BranchId>)>,
    /// Some row may fit several alternatives, and then states only what they share.
    pub undecided: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    pub guard: Guard,
    pub atom: Atom,
}

#[derive(Clone, Debug)]
pub enum Computation {
    Expr(Expr),
    Split(Expr, Name),
}

#[derive(Clone, Debug)]
pub struct Branch {
    /// Over shown values: the optional part holds, or the alternative remains, where this is true.
    pub test: Expr,
    pub optional: bool,
}

/// The rows for which something is stated: those in which each branch's test is true, or is not, as listed. Sorted.
pub type Guard = SmallVec<[(BranchId, bool); 2]>;
