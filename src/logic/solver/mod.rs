//! Decides whether conditions can hold together.
//!
//! It understands `and`, `or`, `not`, comparisons, `in` lists and null tests. Any other expression is an unknown term
//! until its variables have one value each. A variable may be null only if a null test mentions it. Whatever the solver
//! cannot settle "may hold" and "is not implied".

mod example;
mod formula;
mod order;
mod point;
mod search;
#[cfg(test)]
mod tests;

pub use example::example;

use crate::base::Expr;
use formula::{Formula, Terms};

/// False only if `conditions` can never all be true.
pub fn may_hold(conditions: &[Expr]) -> bool {
    conditions.is_empty() || may_hold_without(conditions, None)
}

/// True only if `conclusion` is true wherever all of `premises` are.
pub fn implies(premises: &[Expr], conclusion: &Expr) -> bool {
    conclusion.conjuncts().iter().all(|part| premises.contains(part)) || !may_hold_without(premises, Some(conclusion))
}

fn may_hold_without(conditions: &[Expr], untrue: Option<&Expr>) -> bool {
    let mut terms = Terms::new(conditions.iter().chain(untrue));
    let mut parts: Vec<Formula> = conditions.iter().map(|condition| terms.is(condition, true, true)).collect();
    parts.extend(untrue.map(|condition| terms.is(condition, true, false)));
    search::may_hold(&Formula::join(true, parts), &terms)
}
