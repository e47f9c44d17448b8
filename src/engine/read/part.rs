//! The rows of one piece of a file, and how pieces become a stage.

use std::path::Path;

use datafusion::arrow::array::new_null_array;
use datafusion::arrow::datatypes::DataType;

use crate::base::{Set, Type};
use crate::engine::batch::row_numbers;
use crate::plan::Table;

use super::Contents;
use super::cell::Cells;
use super::origins::{Lines, Origins};

pub struct Part<'a> {
    pub path: &'a Path,
    pub lines: Lines,
    pub columns: Vec<Cells>,
    /// For JSON Lines, the keys that occur.
    pub keys: Option<Set<String>>,
    /// For the first piece of a CSV file, the rows above its header.
    pub title_rows: usize,
}

impl<'a> Part<'a> {
    pub fn new(path: &'a Path, lines: Lines, columns: Vec<Cells>) -> Self {
        Self { path, lines, columns, keys: None, title_rows: 0 }
    }
}

pub fn assemble(table: &Table, parts: Vec<Part>) -> Contents {
    // Nearly always every cell fits, and then all columns of reasons share these nulls.
    let longest = parts.iter().map(|part| part.lines.rows()).max().unwrap_or(0);
    let no_reasons = new_null_array(&DataType::Utf8View, longest);
    let title_rows = parts.iter().map(|part| part.title_rows).sum();
    let mut contents = Contents { batches: Vec::new(), origins: Origins::new(table), title_rows };
    let mut before = 0;
    for part in parts {
        let rows = part.lines.rows();
        let mut batch = vec![row_numbers(before, rows)];
        batch.extend(part.columns.iter().map(|cells| cells.values.clone()));
        let fallible = part.columns.into_iter().zip(&table.columns).filter(|(_, column)| column.ty != Type::Text);
        batch.extend(fallible.map(|(cells, _)| cells.reasons.unwrap_or_else(|| no_reasons.slice(0, rows))));
        contents.batches.push(batch);
        contents.origins.push(part.path, part.lines);
        before += rows;
    }
    contents
}
