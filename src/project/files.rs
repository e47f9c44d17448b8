//! Finds and reads the `.med` files of a project.

use std::fs;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::base::{Diagnostic, Texts};

/// A model of 100,000 sources takes 25 MB.
const MAX_FILE_BYTES: u64 = 256 << 20;

pub(super) fn read(path: &Path) -> Result<Texts, Diagnostic> {
    let unreadable = |path: &Path, cause: &dyn std::fmt::Display| {
        Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
    };
    // Editors keep their backups and locks in hidden files.
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut texts = Texts::default();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| {
            let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
            unreadable(error.path().unwrap_or(path), &cause)
                .help("give the path of a `.med` file, or of a folder that has some")
        })?;
        let is_model = entry.depth() == 0
            || entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("med"));
        if entry.file_type().is_dir() || !is_model {
            continue;
        }
        if entry.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            return Err(unreadable(entry.path(), &"a model file may have at most 256 MiB")
                .help("split it into several files in one folder"));
        }
        let text = fs::read_to_string(entry.path())
            .map_err(|error| unreadable(entry.path(), &error).help("a model is a readable text file in UTF-8"))?;
        texts.add(entry.path(), text);
    }
    if texts.iter().next().is_none() {
        return Err(Diagnostic::error(format!("there is no `.med` file under {}", path.display()))
            .help("give the path of a `.med` file, or of a folder that has some"));
    }
    Ok(texts)
}
