//! Tables and messages for the engine's tests.

use std::path::Path;

use itertools::Itertools;

use crate::base::{DataFile, Diagnostic, Header, ReadOptions, Span, Type};
use crate::plan::{Table, TableColumn};

/// The table `t`, with its columns found by name.
pub fn table(folder: &Path, file: &str, columns: &[(&str, Type)]) -> Table {
    let span = Span::default();
    let column =
        |&(name, ty): &(&str, Type)| TableColumn { name: name.into(), header: Header::Named(name.into()), ty, span };
    let file = DataFile { folder: folder.into(), candidates: vec![file.into()], options: ReadOptions::default(), span };
    Table { name: "t".into(), file, columns: columns.iter().map(column).collect() }
}

/// Everything that the faults say, with paths relative to the folder.
pub fn told(faults: &[Diagnostic], folder: &Path) -> String {
    let mut parts = faults.iter().flat_map(|fault| [&fault.message].into_iter().chain(&fault.notes).chain(&fault.help));
    relative(&parts.join("\n"), folder)
}

pub fn relative(text: &str, folder: &Path) -> String {
    text.replace(&folder.join("").display().to_string(), "")
}
