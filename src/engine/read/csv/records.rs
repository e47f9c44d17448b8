//! Splits text into cells without copying it. Unlike the usual parsers, it refuses broken quotes, which swallow rows.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::engine::read::text::line_ends;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// An ASCII character.
    pub delimiter: u8,
    /// Spaces may stand around a quoted cell.
    pub padded: bool,
}

/// A quote, opened on this line, that does not end its cell.
pub enum BrokenQuote {
    Unclosed(usize),
    TextAfter(usize),
}

impl Dialect {
    /// Whether a quoted cell is open at the end of these whole lines, given whether one was at their start.
    pub fn ends_in_quote(self, lines: &[u8], mut open: bool) -> bool {
        let mut after_closing = None;
        for quote in memchr_iter(b'"', lines) {
            if open {
                (open, after_closing) = (false, Some(quote + 1));
            } else {
                let padding = lines[..quote].iter().rev().take_while(|byte| self.is_padding(**byte)).count();
                let before = lines[..quote - padding].last();
                open = after_closing == Some(quote) || before.is_none_or(|byte| self.ends_cell(*byte));
            }
        }
        open
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    fn is_padding(self, byte: u8) -> bool {
        self.padded && byte == b' ' && self.delimiter != b' '
    }
}

#[derive(Clone)]
pub struct Records<'a> {
    /// What is still to be read.
    pub rest: &'a str,
    /// The line on which that starts.
    pub line: usize,
    pub dialect: Dialect,
}

impl<'a> Records<'a> {
    /// Replaces `cells` with those of the next record, and gives its line. `None` at the end of the text.
    pub fn read(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<Option<usize>, BrokenQuote> {
        cells.clear();
        if self.rest.is_empty() {
            return Ok(None);
        }
        let first_line = self.line;
        loop {
            let cell_line = self.line;
            cells.push(match self.unpadded().strip_prefix('"') {
                Some(inside) => self.quoted(inside)?,
                None => Cow::Borrowed(self.plain()),
            });
            match self.rest.bytes().next() {
                Some(byte) if byte == self.dialect.delimiter => self.rest = &self.rest[1..],
                None | Some(b'\n' | b'\r') => {
                    self.skip_line();
                    return Ok(Some(first_line));
                }
                Some(_) => return Err(BrokenQuote::TextAfter(cell_line)),
            }
        }
    }

    /// Goes to the start of the next line, whatever quotes there are.
    pub fn skip_line(&mut self) {
        let bytes = self.rest.as_bytes();
        let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let next = end.map_or(bytes.len(), |end| end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 });
        self.rest = &self.rest[next..];
        self.line += 1;
    }

    fn unpadded(&self) -> &'a str {
        &self.rest[self.rest.bytes().take_while(|byte| self.dialect.is_padding(*byte)).count()..]
    }

    fn plain(&mut self) -> &'a str {
        let end = memchr3(self.dialect.delimiter, b'\n', b'\r', self.rest.as_bytes()).unwrap_or(self.rest.len());
        let cell;
        (cell, self.rest) = self.rest.split_at(end);
        cell
    }

    fn quoted(&mut self, inside: &'a str) -> Result<Cow<'a, str>, BrokenQuote> {
        let bytes = inside.as_bytes();
        let (mut end, mut has_quotes) = (0, false);
        loop {
            end += memchr(b'"', &bytes[end..]).ok_or(BrokenQuote::Unclosed(self.line))?;
            if bytes.get(end + 1) != Some(&b'"') {
                break;
            }
            (end, has_quotes) = (end + 2, true);
        }
        let cell = &inside[..end];
        if memchr2(b'\n', b'\r', cell.as_bytes()).is_some() {
            self.line += line_ends(cell.as_bytes());
        }
        self.rest = &inside[end + 1..];
        self.rest = self.unpadded();
        Ok(if has_quotes { Cow::Owned(cell.replace("\"\"", "\"")) } else { Cow::Borrowed(cell) })
    }
}
