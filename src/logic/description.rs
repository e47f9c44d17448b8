//! A source's inverse rules: the facts that each of its rows states.

use smallvec::SmallVec;

use crate::base::{Expr, Map, Name, Set, Span, Var, ids};
use crate::model::{Atom, Pred};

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

impl Description {
    /// What a row must pass to meet `guard`.
    pub fn tests<'a>(&'a self, guard: &'a Guard) -> impl Iterator<Item = Expr> + 'a {
        let test = |&(branch, holds): &(BranchId, bool)| {
            let test = self.branches[branch].test.clone();
            if holds { test } else { test.untrue() }
        };
        guard.iter().map(test)
    }

    /// The shown values that must not be null, each with the rows that state it. A part of a split text may be missing.
    pub fn required(&self) -> Map<Var, Set<&Guard>> {
        let parts = self.parts();
        let mut required: Map<Var, Set<&Guard>> = Map::default();
        for fact in self.facts.iter().filter(|fact| !matches!(fact.atom.pred, Pred::InDomain(_))) {
            let is_tested = fact.guard.iter().any(|&(branch, holds)| holds && self.branches[branch].optional);
            for &var in
                fact.atom.args.iter().filter(|&var| self.shown[var.index()] && !is_tested && !parts.contains(var))
            {
                required.entry(var).or_default().insert(&fact.guard);
            }
        }
        required
    }

    /// The variables that differ from one part of a split text to the next.
    pub fn parts(&self) -> Set<Var> {
        let mut parts = Set::default();
        for (_, var, how) in &self.computed {
            if matches!(how, Computation::Split(..)) || how.expr().vars().iter().any(|input| parts.contains(input)) {
                parts.insert(*var);
            }
        }
        parts
    }

    /// Whether a row states its body once for each part of some text.
    pub fn splits(&self) -> bool {
        self.computed.iter().any(|(.., how)| matches!(how, Computation::Split(..)))
    }
}

impl Computation {
    pub fn expr(&self) -> &Expr {
        let (Computation::Expr(expr) | Computation::Split(expr, _)) = self;
        expr
    }
}
