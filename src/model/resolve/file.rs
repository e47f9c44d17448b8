//! The files of sources and lookups, and the options after `with`.

use std::path::Path;

use chrono::format::{Item, StrftimeItems};
use itertools::Itertools;

use super::Resolver;
use crate::base::{DataFile, Diagnostic, Header, Name, ReadOptions, Span, Value, ticked};
use crate::syntax::{self, Column, Constant, Ident};

/// Each option, with what it takes.
const OPTIONS: [(&str, &str); 8] = [
    ("delimiter", "one ASCII character other than a quote, such as `';'`, or `'\\t'` for a tab"),
    ("header", "`true` or `false`"),
    ("null", "a string, such as `'NA'`"),
    ("encoding", "a string, such as `'windows-1252'`"),
    ("date_format", "a strftime format, such as `'%d/%m/%Y'`"),
    ("decimal", "`'.'` or `','`"),
    ("round", "`true` or `false`"),
    ("trim", "`true` or `false`"),
];

/// The files that a table without `from` may be.
const EXTENSIONS: [&str; 3] = ["csv", "parquet", "jsonl"];

/// `None` if the value is not one that the option takes.
fn set(options: &mut ReadOptions, name: &str, value: &Value) -> Option<()> {
    match (name, value) {
        ("delimiter", Value::Text(text)) => options.delimiter = Some(delimiter(text)?),
        ("header", Value::Boolean(header)) => options.headerless = !header,
        ("null", Value::Text(text)) => options.null = Some(text.clone()),
        ("encoding", Value::Text(text)) => options.encoding = Some(text.clone()),
        ("date_format", Value::Text(text)) if is_format(text) => options.date_format = Some(text.clone()),
        ("decimal", Value::Text(text)) if text == "." || text == "," => options.decimal = text.chars().next(),
        ("round", Value::Boolean(round)) => options.round = *round,
        ("trim", Value::Boolean(trim)) => options.trim = *trim,
        _ => return None,
    }
    Some(())
}

fn delimiter(text: &str) -> Option<char> {
    // A tab is hard to see in a model, and two characters can be no other delimiter.
    if text == "\\t" {
        return Some('\t');
    }
    text.chars().exactly_one().ok().filter(|found| found.is_ascii() && !matches!(found, '"' | '\r'))
}

fn is_format(text: &str) -> bool {
    text.contains('%') && StrftimeItems::new(text).all(|item| item != Item::Error)
}

impl Resolver<'_> {
    pub(super) fn default_file(&self, table: &Ident) -> DataFile {
        let candidates = EXTENSIONS.iter().map(|extension| [&table.text, ".", extension].concat()).collect();
        self.data_file(candidates, ReadOptions::default(), table.span)
    }

    pub(super) fn file(&mut self, file: &syntax::File) -> DataFile {
        if file.path.is_empty() {
            self.report(Diagnostic::error("the file's name is empty").at(file.span, ""));
        }
        let mut options = ReadOptions::default();
        self.distinct("set", file.options.iter().map(|(name, _)| name));
        for (name, Constant { value, span }) in &file.options {
            let Some((_, takes)) = OPTIONS.iter().find(|(known, _)| *known == name.text) else {
                self.report(self.not_among("option", name, &OPTIONS.map(|(known, _)| known)));
                continue;
            };
            if set(&mut options, &name.text, value).is_none() {
                self.report(Diagnostic::error(format!("`{}` takes {takes}", name.text)).at(*span, ""));
            }
        }
        self.data_file(vec![file.path.to_string()], options, file.span)
    }

    fn data_file(&self, candidates: Vec<String>, options: ReadOptions, span: Span) -> DataFile {
        let folder = self.texts.path(span.file).parent().map(Path::to_owned).unwrap_or_default();
        DataFile { folder, candidates, options, span }
    }

    /// For a name that must be one of a few.
    pub(super) fn not_among(&self, what: &str, name: &Ident, known: &[&str]) -> Diagnostic {
        let help = self.suggest(&name.text, known.iter().copied());
        let help = help.unwrap_or_else(|| format!("choose from {}", ticked(known, "and")));
        Diagnostic::error(format!("there is no {what} named `{}`", name.text)).at(name.span, "").help(help)
    }

    pub(super) fn header(&mut self, position: usize, column: &Column, options: &ReadOptions) -> Option<Header> {
        let named = |name: &Name| Some(Header::Named(name.clone()));
        let Some(Constant { value, span }) = column.header.as_deref() else {
            return if options.headerless { Some(Header::Position(position)) } else { named(&column.name.text) };
        };
        let message = match value {
            Value::Text(name) if !options.headerless => return named(name),
            Value::Text(_) => "with `header = false`, a column is found by its position",
            Value::Integer(number @ 1..) => return Some(Header::Position(usize::try_from(number - 1).ok()?)),
            _ => "a column comes `from` a header in quotes, or from a position counted from 1",
        };
        self.refuse(Diagnostic::error(message).at(*span, ""))
    }
}
