//! The account that a successful load gives of itself.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::layout::{aligned, counted};

/// What a load read and wrote. It displays as a short table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sources and lookups, in the order in which they were read.
    pub tables: Vec<TableReport>,
    /// The files that were written.
    pub outputs: Vec<OutputReport>,
}

/// What became of one table's rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TableReport {
    /// With its schema, as in `crm.customer`.
    pub name: String,
    /// The rows of its files, without headers, title rows and empty rows. `None` if it has no file.
    pub rows_read: Option<usize>,
    /// The rows that were skipped because they stand above a header.
    pub title_rows: usize,
    /// How many rows were used, ignored or left out, and why.
    pub fates: Vec<Fate>,
}

/// A number of rows that met the same end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fate {
    /// What became of them, such as "ignored by `where`".
    pub fate: String,
    /// How many they are.
    pub rows: usize,
}

/// One target, as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OutputReport {
    /// The target's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// Its rows, without the header.
    pub rows: usize,
}

impl TableReport {
    fn account(&self) -> String {
        let read = self.rows_read.map(|rows| format!("{} read", counted(rows, "row")));
        let fates = self.fates.iter().filter(|fate| fate.rows > 0).map(|fate| format!("{} {}", fate.rows, fate.fate));
        let titles =
            (self.title_rows > 0).then(|| format!("{} above the header skipped", counted(self.title_rows, "row")));
        read.into_iter().chain(fates).chain(titles).collect::<Vec<_>>().join(", ")
    }
}

impl OutputReport {
    fn account(&self) -> String {
        format!("{} written to {}", counted(self.rows, "row"), self.path.display())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.tables.iter().map(|table| (&table.name, table.account()));
        let outputs = self.outputs.iter().map(|output| (&output.name, output.account()));
        let lines = tables.chain(outputs).filter(|(_, account)| !account.is_empty());
        let lines: Vec<_> = lines.map(|(name, account)| vec![name.clone(), account]).collect();
        writeln!(f, "{}", aligned(&lines))
    }
}
