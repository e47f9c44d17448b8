//! The account that a successful load gives of itself.

use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::layout::{aligned, counted};

/// What a load read and wrote. It displays as a short table, and is written to `_account.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sources and lookups, in the order in which they were read.
    pub tables: Vec<TableReport>,
    /// The entities of which several rows spoke of one object.
    pub merged: Vec<MergeReport>,
    /// The attributes that were read and have a `reconcile`.
    pub settled: Vec<SettlementReport>,
    /// The objects that a `one_to_one` match or a `partial` conversion had no answer for.
    pub unresolved: Vec<ObjectsReport>,
    /// The targets' files.
    pub outputs: Vec<OutputReport>,
    /// The file that lists the rows left out.
    #[serde(serialize_with = "file_name")]
    pub left_out_file: PathBuf,
}

/// What became of one table's rows: `read` is `ignored + used + left_out`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TableReport {
    /// With its schema, as in `crm.customer`.
    pub name: String,
    /// The rows of its files, without headers, title rows and empty rows.
    pub read: usize,
    /// The rows that `where` does not pick.
    pub ignored: usize,
    /// The rows that gave a fact to a target, or to a lookup, rule, key or match that a target needs, and whose fact had
    /// every attribute and partner that was required. A target's conditions or a `reconcile` may still pass it over.
    pub used: usize,
    /// All other rows.
    pub left_out: usize,
    /// Why they were left out, the commonest reason first. Each row has one.
    pub reasons: Vec<Fate>,
    /// The used rows that lost a value, for each reason.
    pub missed_values: Vec<Fate>,
    /// The rows that were skipped because they stand above a header.
    pub title_rows: usize,
}

/// A number of rows that met the same end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fate {
    /// Such as "its Product has no `title`, which `offers` needs".
    pub reason: String,
    /// How many they are.
    pub rows: usize,
}

/// The rows that speak of the same object as another row, for the target that merged most.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MergeReport {
    /// The entity's name.
    pub entity: String,
    /// A row that speaks of two objects counts twice.
    pub rows: usize,
    /// How many objects they speak of.
    pub objects: usize,
}

/// The work of one `reconcile`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SettlementReport {
    /// As in `Customer.name`.
    pub attribute: String,
    /// Its choices, as in `latest(seen), min`.
    pub rule: String,
    /// The objects whose candidates differed.
    pub conflicts: usize,
}

/// A number of objects that a correspondence had no answer for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ObjectsReport {
    /// The correspondence's name.
    pub name: String,
    /// Such as "left unmatched, with several candidates".
    pub fate: String,
    /// How many they are.
    pub objects: usize,
}

/// One target, as it was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OutputReport {
    /// The target's name.
    pub name: String,
    /// Its file.
    #[serde(rename = "file", serialize_with = "file_name")]
    pub path: PathBuf,
    /// Its rows, without the header.
    pub rows: usize,
}

/// The JSON lies beside the files that it names, wherever their folder is.
fn file_name<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.file_name().unwrap_or_default().display())
}

impl TableReport {
    fn remarks(&self) -> impl Iterator<Item = String> {
        let reasons = self.reasons.iter().map(|it| format!("{} left out: {}", counted(it.rows, "row"), it.reason));
        let missed = self
            .missed_values
            .iter()
            .map(|it| format!("{} used without a value: {}", counted(it.rows, "row"), it.reason));
        let titles =
            (self.title_rows > 0).then(|| format!("{} above the header skipped", counted(self.title_rows, "row")));
        reasons.chain(missed).chain(titles)
    }
}

impl Report {
    fn totals(&self) -> Vec<Vec<String>> {
        let headings = ["read", "ignored", "used", "left out"];
        let digits = self.tables.iter().map(|table| table.read.to_string().len()).max().unwrap_or(0);
        let line = |name: &str, cells: [String; 4]| {
            let cells = cells.iter().zip(headings).map(|(cell, it)| format!("{cell:>0$}", it.len().max(digits)));
            [name.to_owned()].into_iter().chain(cells).collect()
        };
        let numbers = |it: &TableReport| [it.read, it.ignored, it.used, it.left_out].map(|rows| rows.to_string());
        let tables = self.tables.iter().map(|table| line(&table.name, numbers(table)));
        [line("table", headings.map(String::from))].into_iter().chain(tables).collect()
    }

    fn remarks(&self) -> Vec<Vec<String>> {
        let tables = self.tables.iter().flat_map(|table| table.remarks().map(|remark| (&table.name, remark)));
        let merged = self.merged.iter();
        let merged =
            merged.map(|it| (&it.entity, format!("{} rows merged into {}", it.rows, counted(it.objects, "object"))));
        let settled = self.settled.iter().filter(|it| it.conflicts > 0);
        let settled =
            settled.map(|it| (&it.attribute, format!("{} settled by {}", counted(it.conflicts, "conflict"), it.rule)));
        let unresolved =
            self.unresolved.iter().map(|it| (&it.name, format!("{} {}", counted(it.objects, "object"), it.fate)));
        tables.chain(merged).chain(settled).chain(unresolved).map(|(name, text)| vec![name.clone(), text]).collect()
    }

    fn files(&self) -> Vec<Vec<String>> {
        let written = |name: &str, rows, path: &Path| {
            vec![name.to_owned(), format!("{} written to {}", counted(rows, "row"), path.display())]
        };
        let left_out = self.tables.iter().map(|table| table.left_out).sum();
        let left_out = (left_out > 0).then(|| written("left out", left_out, &self.left_out_file));
        self.outputs.iter().map(|output| written(&output.name, output.rows, &output.path)).chain(left_out).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [self.totals(), self.remarks(), self.files()];
        writeln!(f, "{}", parts.iter().filter(|lines| !lines.is_empty()).map(|lines| aligned(lines)).format("\n\n"))
    }
}
