//! Why a target has some rows, or lacks them.

mod findings;
#[cfg(test)]
mod tests;
mod text;

use std::path::PathBuf;

use serde::Serialize;

pub use findings::{Findings, Sample};

/// The reasons for the rows of a target that have some key. It displays as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The target's name.
    pub target: String,
    /// As in `sku = 'A1'`.
    pub key: String,
    /// The rows that have the key, which may be none.
    pub rows: Evidence,
    /// The source rows, conversions and reconciliations behind those rows, in the order of their cells.
    pub behind: Vec<Evidence>,
    /// The keys and matches that made one object of several source rows, where no key is common to all.
    pub merges: Vec<Evidence>,
    /// If there is no row, where each alternative of the target's body stops.
    pub absences: Vec<Absence>,
    /// The source rows that spell the key and were ignored, were left out, or lost a value.
    pub lost: Evidence,
    /// What would fail the load. The rest then shows what the data gives regardless.
    pub faults: Vec<String>,
}

/// The first rows of a table that explains something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The target's columns that it bears on.
    pub cells: Vec<String>,
    /// An attribute, an atom, a computation, a key or a match.
    pub title: String,
    /// One for each cell of a row.
    pub headings: Vec<String>,
    /// At most ten.
    pub rows: Vec<Vec<Cell>>,
    /// How many rows there are in all.
    pub total: usize,
}

/// In JSON it is null, a string or an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// No value, or a row that is derived rather than read.
    Null,
    /// Spelled as in CSV output.
    Value(String),
    /// A row of a source.
    Row(Place),
}

/// Where a source row is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// With its schema, as in `crm.customer`.
    pub table: String,
    /// Relative to the folder of the model's file.
    pub file: PathBuf,
    /// From 1. In a Parquet file, the row's number.
    pub line: usize,
}

/// The search for an absent row in one alternative of a body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Absence {
    /// The first atom or condition that found nothing. `None` if the body holds and its rows were replaced or totalled.
    pub fails: Option<String>,
    /// Those that held before it.
    pub holds: Vec<String>,
    /// What they found.
    pub found: Evidence,
}
