//! Remembers the file and line of every row, in space that grows only with the irregular ones.

use std::path::{Path, PathBuf};

use crate::base::Name;
use crate::plan::Table;

/// The lines on which some consecutive rows start.
#[derive(Default)]
pub struct Lines {
    /// Each row, from 0, that is not on the line after the row before it, with its line.
    jumps: Vec<(usize, usize)>,
    rows: usize,
}

impl Lines {
    pub fn consecutive(first_line: usize, rows: usize) -> Self {
        Self { jumps: vec![(0, first_line)], rows }
    }

    pub fn push(&mut self, line: usize) {
        if self.jumps.last().is_none_or(|(row, start)| start + (self.rows - row) != line) {
            self.jumps.push((self.rows, line));
        }
        self.rows += 1;
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    fn line(&self, row: usize) -> Option<usize> {
        let (first, line) = self.jumps[..self.jumps.partition_point(|(first, _)| *first <= row)].last()?;
        (row < self.rows).then(|| line + (row - first))
    }
}

pub struct Origins {
    pub table: Name,
    folder: PathBuf,
    pieces: Vec<(PathBuf, Lines)>,
}

impl Origins {
    pub fn new(table: &Table) -> Self {
        Self { table: table.name.clone(), folder: table.file.folder.clone(), pieces: Vec::new() }
    }

    pub fn push(&mut self, path: &Path, lines: Lines) {
        self.pieces.push((path.to_owned(), lines));
    }

    /// The row with this number, from 1, as `table file:line`.
    pub fn describe(&self, number: usize) -> Option<String> {
        self.locate(number).map(|(path, line)| format!("{} {}:{line}", self.table, path.display()))
    }

    /// The row's file, relative to the folder of the model's file, and its line.
    pub fn locate_beside_model(&self, number: usize) -> Option<(&Path, usize)> {
        self.locate(number).map(|(path, line)| (path.strip_prefix(&self.folder).unwrap_or(path), line))
    }

    fn locate(&self, number: usize) -> Option<(&Path, usize)> {
        let mut row = number.checked_sub(1)?;
        for (path, lines) in &self.pieces {
            match lines.line(row) {
                Some(line) => return Some((path, line)),
                None => row -= lines.rows,
            }
        }
        None
    }
}
