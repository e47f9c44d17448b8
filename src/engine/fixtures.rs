//! Tables and messages for the engine's tests.

use std::path::Path;

use itertools::Itertools;
use tempfile::TempDir;

use crate::Project;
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

/// A model in a folder with its data.
pub fn project(model: &str, files: &[(&str, &str)]) -> (TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let project = Project::from_text(folder.path().join("model.med"), model).unwrap();
    (folder, project)
}

/// Everything that the faults say, with paths relative to the folder.
pub fn told(faults: &[Diagnostic], folder: &Path) -> String {
    let mut parts = faults.iter().flat_map(|fault| [&fault.message].into_iter().chain(&fault.notes).chain(&fault.help));
    relative(&parts.join("\n"), folder)
}

pub fn relative(text: &str, folder: &Path) -> String {
    text.replace(&folder.join("").display().to_string(), "")
}
