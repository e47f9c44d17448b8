//! Turns a table's files into typed rows, or says exactly why it cannot.

mod cell;
mod csv;
mod inputs;
mod json;
mod names;
mod origins;
mod parquet;
mod part;
#[cfg(test)]
mod tests;
mod text;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::base::Diagnostic;
use crate::plan::Table;

use super::batch::Batch;
use super::parallel;

pub use inputs::Inputs;
pub use origins::Origins;
use part::Part;

type Faults = Vec<Diagnostic>;

/// Parses one piece of a file. Pieces are cut one after the other, and parsed side by side.
type Job<'a> = Box<dyn FnOnce() -> Result<Part<'a>, Faults> + Send + 'a>;

type Jobs<'a> = Box<dyn Iterator<Item = Result<Job<'a>, Faults>> + Send + 'a>;

/// The rows of a table, laid out as its stage is.
pub struct Contents {
    pub batches: Vec<Batch>,
    pub origins: Origins,
    pub title_rows: usize,
}

pub fn read(table: &Table, paths: &[PathBuf], bar: &ProgressBar) -> Result<Contents, Faults> {
    let jobs = paths.iter().flat_map(|path| {
        Source { table, path, bar }.jobs().unwrap_or_else(|faults| Box::new(std::iter::once(Err(faults))))
    });
    let parts = parallel::try_map(jobs, |job| job?())?;
    json::require_keys(table, &parts)?;
    Ok(part::assemble(table, parts))
}

/// One file of a table.
#[derive(Clone, Copy)]
struct Source<'a> {
    table: &'a Table,
    path: &'a Path,
    bar: &'a ProgressBar,
}

impl<'a> Source<'a> {
    fn jobs(self) -> Result<Jobs<'a>, Faults> {
        match self.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("parquet") => parquet::jobs(self),
            Some("jsonl" | "ndjson" | "json") => json::jobs(self),
            _ => csv::jobs(self),
        }
    }

    fn unreadable(self, cause: impl Display) -> Faults {
        let message = format!("cannot read {} from {}: {cause}", self.table.name, self.path.display());
        vec![Diagnostic::error(message).at(self.table.file.span, "")]
    }

    fn fault(self, line: usize, cause: impl Display, help: &str) -> Faults {
        let message = format!("{} {}:{line}: {cause}", self.table.name, self.path.display());
        vec![Diagnostic::error(message).at(self.table.file.span, "").help(help)]
    }
}
