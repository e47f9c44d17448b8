//! Lays an explanation out for a terminal.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::engine::layout::{aligned, counted, visible};

use super::{Absence, Cell, Evidence, Explanation};

const CELL_LENGTH: usize = 200;

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = if self.rows.total == 0 { "no row".into() } else { counted(self.rows.total, "row") };
        writeln!(f, "{} has {rows}{}{}", self.target, if self.key.is_empty() { "" } else { " with " }, self.key)?;
        self.rows.write_table(f, 2, |_| true)?;
        for group in self.behind.chunk_by(|one, other| one.cells == other.cells) {
            let cells = &group[0].cells;
            writeln!(f, "\n{}", if cells.is_empty() { "also needed".into() } else { cells.join(", ") })?;
            group.iter().try_for_each(|evidence| evidence.write(f, 2))?;
        }
        if !self.merges.is_empty() {
            writeln!(f, "\nmerged")?;
            self.merges.iter().try_for_each(|evidence| evidence.write(f, 2))?;
        }
        self.absences.iter().try_for_each(|absence| absence.write(f))?;
        if self.lost.total > 0 {
            writeln!(f)?;
            self.lost.write(f, 0)?;
        }
        if !self.faults.is_empty() {
            writeln!(
                f,
                "\nthe load would fail, and `mediant run` shows the rows\n  {}",
                self.faults.iter().format("\n  ")
            )?;
        }
        Ok(())
    }
}

impl Absence {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.fails {
            Some(literal) => writeln!(f, "\nnothing meets  {literal}")?,
            None => writeln!(f, "\nthe body holds, but a total, a fuller row or a `merging` gives other values")?,
        }
        for (position, literal) in self.holds.iter().enumerate() {
            writeln!(f, "  {:13}{literal}", if position == 0 { "after" } else { "" })?;
        }
        if self.found.total > 0 {
            writeln!(f, "  found")?;
        }
        self.found.write_table(f, 4, |_| true)
    }
}

impl Evidence {
    /// Leaves out the columns that are null throughout.
    fn write(&self, f: &mut Formatter<'_>, indent: usize) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", self.title)?;
        self.write_table(f, indent + 2, |column| self.rows.iter().any(|row| row[column] != Cell::Null))
    }

    fn write_table(&self, f: &mut Formatter<'_>, indent: usize, shows: impl Fn(usize) -> bool) -> fmt::Result {
        if self.total == 0 {
            return Ok(());
        }
        let columns = (0..self.headings.len()).filter(|&column| shows(column)).collect_vec();
        let headings = columns.iter().map(|&column| visible(&self.headings[column], CELL_LENGTH)).collect();
        let rows = self.rows.iter().map(|row| columns.iter().map(|&column| row[column].spelled()).collect());
        for line in aligned(&[headings].into_iter().chain(rows).collect_vec()).lines() {
            writeln!(f, "{:indent$}{line}", "")?;
        }
        match self.total - self.rows.len() {
            0 => Ok(()),
            more => writeln!(f, "{:indent$}... and {more} more, {} in all", "", self.total),
        }
    }
}

impl Cell {
    fn spelled(&self) -> String {
        match self {
            Cell::Null => "-".into(),
            Cell::Value(text) if text.is_empty() || text.trim() != text || text == "-" => {
                format!("'{}'", visible(text, CELL_LENGTH))
            }
            Cell::Value(text) => visible(text, CELL_LENGTH),
            Cell::Row(place) => format!("{} {}:{}", place.table, place.file.display(), place.line),
        }
    }
}
