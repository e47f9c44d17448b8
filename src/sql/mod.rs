//! Plans as SQL: lowered to one small tree, and printed in the words of a dialect.

mod duckdb;
pub mod embedded;
mod lower;
mod names;
mod print;
mod term;
mod tree;

pub use names::Names;

use crate::base::Diagnostic;
use crate::plan::{Plan, Rel};

/// An engine that SQL is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The engine inside Mediant.
    Embedded,
    /// DuckDB 2.
    DuckDb,
}

/// A `SELECT` of the relation's columns, in order. A relation with none gets one that means nothing.
pub fn query(plan: &Plan, names: &Names, rel: &Rel, dialect: Dialect) -> String {
    let query = lower::lower(plan, names, rel, None);
    match dialect {
        Dialect::Embedded => print::print(&query, &mut embedded::Embedded),
        Dialect::DuckDb => print::print(&query, &mut duckdb::DuckDb::default()),
    }
}

/// A script that builds each target from tables that are named as in the model.
pub fn script(plan: &Plan, dialect: Dialect) -> Result<String, Diagnostic> {
    match dialect {
        Dialect::Embedded => Err(Diagnostic::error("the embedded engine runs no scripts").help("use `mediant run`")),
        Dialect::DuckDb => duckdb::script(plan),
    }
}

/// The function that gives one of an external function's results: `name` for the first, then `name_2` and so on.
pub fn external_name(name: &str, result: u8) -> String {
    if result == 0 { name.to_owned() } else { format!("{name}_{}", u32::from(result) + 1) }
}
