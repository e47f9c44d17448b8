//! Plans as SQL: lowered to one small tree, and printed in the words of a dialect.

pub mod embedded;
mod lower;
mod names;
mod print;
mod term;
mod tree;

pub use names::Names;

use crate::plan::{Plan, Rel};

/// An engine that SQL is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The engine inside Mediant.
    Embedded,
}

/// A `SELECT` of the relation's columns, in order. A relation with none gets one that means nothing.
pub fn query(plan: &Plan, names: &Names, rel: &Rel, dialect: Dialect) -> String {
    let query = lower::lower(plan, names, rel, None);
    match dialect {
        Dialect::Embedded => print::print(&query, &mut embedded::Embedded),
    }
}

/// The function that gives one of an external function's results.
pub fn external_name(name: &str, result: u8) -> String {
    format!("{name}_{}", u32::from(result) + 1)
}
