//! Reads files with one JSON object on each line.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::{Header, Map, Set};
use crate::engine::layout::quoted;
use crate::plan::Table;

use super::cell::ColumnBuilder;
use super::names::{Wanted, missing};
use super::origins::Lines;
use super::text::{Block, TextFile};
use super::{Faults, Job, Jobs, Part, Source};

const LINES_HELP: &str = "write one whole object on each line, with no brackets or commas around it";

pub fn jobs(source: Source) -> Result<Jobs, Faults> {
    if let Some(column) = source.table.columns.iter().find(|column| matches!(column.header, Header::Position(_))) {
        return Err(source.unreadable(format!("`{}` is declared by position, but JSON has only keys", column.name)));
    }
    let mut file = TextFile::open(source)?;
    let mut next_job = move || {
        let block = file.block()?;
        Ok((!block.bytes.is_empty()).then(|| Box::new(move || parse(source, &block)) as Job))
    };
    Ok(Box::new(std::iter::from_fn(move || next_job().transpose())))
}

/// A key that a line lacks is null, but one that every line lacks is more likely misspelled.
pub fn require_keys(table: &Table, parts: &[Part]) -> Result<(), Faults> {
    let parts = parts.iter().filter(|part| part.keys.is_some() && part.lines.rows() > 0);
    let Some(first) = parts.clone().next() else { return Ok(()) };
    let keys = Vec::from_iter(parts.flat_map(|part| part.keys.iter().flatten()).collect::<Set<_>>());
    let wanted = Wanted::new(table);
    let filled: Set<usize> = keys.iter().flat_map(|key| wanted.filled_by(key)).copied().collect();
    let file = format!("{} {}", table.name, first.path.display());
    let faults = table.columns.iter().enumerate().filter_map(|(position, column)| match &column.header {
        Header::Named(name) if !filled.contains(&position) => Some(missing(&file, column, name, &keys, &wanted)),
        _ => None,
    });
    let faults: Faults = faults.collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn parse<'a>(source: Source<'a>, block: &Block) -> Result<Part<'a>, Faults> {
    let wanted = Wanted::new(source.table);
    let mut keys: Map<Cow<str>, &[usize]> = Map::default();
    let mut columns = ColumnBuilder::for_each_column(source.table);
    let (mut row, mut lines) = (vec![None; columns.len()], Lines::default());
    let texts = block.text(source)?.lines().flat_map(|line| line.split('\r'));
    for (line, text) in (block.line..).zip(texts).filter(|(_, text)| !text.trim().is_empty()) {
        let malformed = |error: serde_json::Error| {
            source.fault(
                line,
                format!("{} is not a JSON object: see character {}", quoted(text), error.column().max(1)),
                LINES_HELP,
            )
        };
        for (Text(key), value) in serde_json::from_str::<Members>(text).map_err(malformed)?.0 {
            for column in *keys.entry(key.clone()).or_insert_with(|| wanted.filled_by(&key)) {
                if row[*column].replace(value).is_some() {
                    return Err(source.fault(line, format!("the key {} is there twice", quoted(&key)), "remove one"));
                }
                if value.get().starts_with(['[', '{']) {
                    let help = "flatten it: a column holds a text, a number, a boolean or null";
                    return Err(source.fault(line, format!("{} holds a nested value", quoted(&key)), help));
                }
            }
        }
        columns
            .iter_mut()
            .zip(&mut row)
            .try_for_each(|(column, value)| push(column, value.take()))
            .map_err(malformed)?;
        lines.push(line);
    }
    let columns = columns.into_iter().map(ColumnBuilder::finish).collect();
    Ok(Part { keys: Some(keys.into_keys().map(Cow::into_owned).collect()), ..Part::new(source.path, lines, columns) })
}

fn push(column: &mut ColumnBuilder, value: Option<&RawValue>) -> serde_json::Result<()> {
    match value.map(RawValue::get) {
        None | Some("null") => column.push_null(),
        Some(string) if string.starts_with('"') => column.push_string(&serde_json::from_str::<Text>(string)?.0),
        Some(literal) => column.push_literal(literal),
    }
    Ok(())
}

/// Borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object with its values unparsed. A map would hide a repeated key.
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut object: M) -> Result<Self, M::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
