//! Where a table's rows are, and how its cells are spelled.

use std::path::PathBuf;

use super::{Name, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataFile {
    /// The folder of the `.med` file that names it. Never a pattern.
    pub folder: PathBuf,
    /// Paths or globs under `folder`. The first that matches anything is read.
    pub candidates: Vec<String>,
    pub options: ReadOptions,
    pub span: Span,
}

/// The options after `with`. `None` leaves the choice to the reader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReadOptions {
    pub delimiter: Option<char>,
    pub headerless: bool,
    pub null: Option<Name>,
    pub encoding: Option<Name>,
    pub date_format: Option<Name>,
    pub decimal: Option<char>,
    pub round: bool,
    pub trim: bool,
}

/// How a column is found in its file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Header {
    Named(Name),
    /// Counted from 0.
    Position(usize),
}
