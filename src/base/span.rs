//! Places in the `.med` files of a project.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// A range of bytes in one of a project's [`Texts`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The `.med` files of a project, in path order.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    files: Vec<(PathBuf, String)>,
}

impl Texts {
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<String>) {
        self.files.push((path.into(), text.into()));
    }

    /// Each file's number, as [`Span::file`] has it, with its text.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(self.files.iter().map(|(_, text)| text.as_str()))
    }

    pub fn path(&self, file: u32) -> &Path {
        &self.files[file as usize].0
    }

    pub fn text(&self, file: u32) -> &str {
        &self.files[file as usize].1
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }
}
