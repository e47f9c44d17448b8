//! What the caller chooses about a load.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::{Map, Name, Value};

use super::functions::External;

/// The kind of file that a target is written to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// UTF-8 text with a header, commas between cells and empty cells for null.
    #[default]
    Csv,
    /// Parquet, compressed with Snappy.
    Parquet,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Format::Csv => "csv",
            Format::Parquet => "parquet",
        }
    }
}

/// Where a load writes, and how.
#[derive(Clone)]
pub struct RunOptions {
    pub(super) out_dir: PathBuf,
    pub(super) format: Format,
    pub(super) progress: bool,
    pub(super) externals: Map<Name, External>,
}

impl RunOptions {
    /// Writes each target as a CSV file in `out_dir`, which is created if need be, and shows no progress.
    pub fn new(out_dir: impl Into<PathBuf>) -> Self {
        Self { out_dir: out_dir.into(), format: Format::default(), progress: false, externals: Map::default() }
    }

    /// Chooses the kind of file to write.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Shows a progress bar during a long load, if standard error is a terminal.
    #[must_use]
    pub fn progress(self, progress: bool) -> Self {
        Self { progress, ..self }
    }

    /// Supplies the function that the model calls as `external NAME`.
    ///
    /// It maps a row's inputs, none of them null, to its outputs. A null output is a value that cannot be converted,
    /// and an error stops the load. It may be called more than once for a row, and must always give the same answer.
    #[must_use]
    pub fn external(
        mut self,
        name: &str,
        function: impl Fn(&[Value]) -> Result<Vec<Value>, String> + Send + Sync + 'static,
    ) -> Self {
        self.externals.insert(name.into(), Arc::new(function));
        self
    }
}

impl fmt::Debug for RunOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunOptions")
            .field("out_dir", &self.out_dir)
            .field("format", &self.format)
            .field("progress", &self.progress)
            .field("externals", &self.externals.keys())
            .finish()
    }
}
