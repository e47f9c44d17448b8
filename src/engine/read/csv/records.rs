//! Splits text into cells without copying it. Unlike the usual parsers, it refuses broken quotes, which swallow rows.

use std::borrow::Cow;

use memchr::{memchr, memchr3};

use crate::engine::read::text::line_ends;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: char,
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
        let mut delimiter = [0; 4];
        let delimiter = self.delimiter.encode_utf8(&mut delimiter).as_bytes();
        let mut after_closing = None;
        for quote in memchr::memchr_iter(b'"', lines) {
            if open {
                (open, after_closing) = (false, Some(quote + 1));
            } else {
                let padding = lines[..quote].iter().rev().take_while(|byte| self.is_padding(**byte)).count();
                let before = &lines[..quote - padding];
                open = after_closing == Some(quote)
                    || matches!(before.last(), None | Some(b'\n' | b'\r'))
                    || before.ends_with(delimiter);
            }
        }
        open
    }

    fn is_padding(self, byte: u8) -> bool {
        self.padded && byte == b' ' && self.delimiter != ' '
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
        let delimiter = self.dialect.delimiter;
        let lead = delimiter.encode_utf8(&mut [0; 4]).as_bytes()[0];
        loop {
            let cell_line = self.line;
            cells.push(match self.unpadded().strip_prefix('"') {
                Some(inside) => self.quoted(inside)?,
                None => Cow::Borrowed(self.plain(lead)),
            });
            if self.at_delimiter(self.rest, lead) {
                self.rest = &self.rest[delimiter.len_utf8()..];
            } else if self.rest.is_empty() || self.rest.starts_with(['\n', '\r']) {
                self.skip_line();
                return Ok(Some(first_line));
            } else {
                return Err(BrokenQuote::TextAfter(cell_line));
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

    /// `lead` is the first byte of the delimiter, and usually all of it.
    fn at_delimiter(&self, text: &str, lead: u8) -> bool {
        text.as_bytes().first() == Some(&lead) && (lead.is_ascii() || text.starts_with(self.dialect.delimiter))
    }

    fn plain(&mut self, lead: u8) -> &'a str {
        let bytes = self.rest.as_bytes();
        let stop_from =
            |start: usize| memchr3(lead, b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |at| start + at);
        let mut end = stop_from(0);
        while bytes.get(end) == Some(&lead) && !self.at_delimiter(&self.rest[end..], lead) {
            end = stop_from(end + 1);
        }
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
        if memchr::memchr2(b'\n', b'\r', cell.as_bytes()).is_some() {
            self.line += line_ends(cell.as_bytes());
        }
        self.rest = &inside[end + 1..];
        self.rest = self.unpadded();
        Ok(if has_quotes { Cow::Owned(cell.replace("\"\"", "\"")) } else { Cow::Borrowed(cell) })
    }
}
