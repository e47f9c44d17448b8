//! Reads delimited text as people save it, and refuses any row that could be misread.

mod records;
mod shape;

use std::borrow::Cow;
use std::sync::Arc;

use crate::engine::layout::{counted, quoted};

use super::cell::ColumnBuilder;
use super::origins::Lines;
use super::text::{Block, TextFile};
use super::{Faults, Job, Jobs, Part, Source};
use records::{BrokenQuote, Dialect, Records};
use shape::Shape;

const QUOTE_HELP: &str = "put a cell that holds a quote in quotes, and double the quotes inside it";

pub fn jobs(source: Source) -> Result<Jobs, Faults> {
    let mut file = TextFile::open(source)?;
    let mut first = file.block()?;
    let (shape, rows) = shape::find(source, first.text(source)?)?;
    let (start, line) = (first.bytes.len() - rows.rest.len(), rows.line);
    first.bytes.drain(..start);
    first.line = line;
    let (shape, mut first) = (Arc::new(shape), Some(first));
    let mut next_job = move || {
        let is_first = first.is_some();
        let mut block = first.take().map_or_else(|| file.block(), Ok)?;
        complete_record(&mut file, &mut block, shape.dialect)?;
        let shape = shape.clone();
        let (title_rows, is_due) = (if is_first { shape.title_rows } else { 0 }, is_first || !block.bytes.is_empty());
        Ok(is_due.then(|| Box::new(move || Ok(Part { title_rows, ..parse(source, &shape, &block)? })) as Job))
    };
    Ok(Box::new(std::iter::from_fn(move || next_job().transpose())))
}

/// A block must not end inside a quoted cell.
fn complete_record(file: &mut TextFile, block: &mut Block, dialect: Dialect) -> Result<(), Faults> {
    let (mut scanned, mut open) = (0, false);
    loop {
        open = dialect.ends_in_quote(&block.bytes[scanned..], open);
        scanned = block.bytes.len();
        if !open || !file.extend(block, 0)? {
            return Ok(());
        }
    }
}

fn parse<'a>(source: Source<'a>, shape: &Shape, block: &Block) -> Result<Part<'a>, Faults> {
    let options = &source.table.file.options;
    let mut records = Records { rest: block.text(source)?, line: block.line, dialect: shape.dialect };
    let mut columns = ColumnBuilder::for_each_column(source.table);
    let (mut cells, mut lines) = (Vec::new(), Lines::default());
    while let Some(line) = records.read(&mut cells).map_err(|quote| broken_quote(source, &quote))? {
        let spaces_count = !options.trim && cells.len() >= shape.least_width;
        if if spaces_count { cells.iter().all(|cell| cell.is_empty()) } else { is_blank(&cells) } {
            continue;
        }
        vet_row(source, shape, &cells, line)?;
        lines.push(line);
        columns.iter_mut().zip(&shape.positions).for_each(|(column, position)| column.push_cell(&cells[*position]));
    }
    Ok(Part::new(source.path, lines, columns.into_iter().map(ColumnBuilder::finish).collect()))
}

fn is_blank(cells: &[Cow<str>]) -> bool {
    cells.iter().all(|cell| cell.trim().is_empty())
}

fn vet_row(source: Source, shape: &Shape, cells: &[Cow<str>], line: usize) -> Result<(), Faults> {
    if cells.len() < shape.least_width || !is_blank(cells.get(shape.width..).unwrap_or_default()) {
        return Err(ragged(source, shape, cells, line));
    }
    if repeats_header(shape, cells) {
        return Err(source.fault(
            line,
            "this row repeats the header",
            "remove it; a glob such as `*.csv` reads several files",
        ));
    }
    Ok(())
}

fn repeats_header(shape: &Shape, cells: &[Cow<str>]) -> bool {
    // Files that were joined end to end keep their byte-order marks.
    let same = |(name, cell): (&String, &Cow<str>)| {
        let (name, cell) = (name.trim_ascii(), cell.strip_prefix('\u{feff}').unwrap_or(cell).trim_ascii());
        if shape.width > 1 { name.eq_ignore_ascii_case(cell) } else { name == cell }
    };
    !shape.header.is_empty() && shape.header.iter().zip(cells).all(same)
}

fn ragged(source: Source, shape: &Shape, cells: &[Cow<str>], line: usize) -> Faults {
    let delimiter = char::from(shape.dialect.delimiter).to_string();
    let expected = if shape.header.is_empty() { "a row of this table" } else { "the header" };
    let (row, found) = (quoted(&cells.join(&delimiter)), counted(cells.len(), "cell"));
    let help = if cells.iter().any(|cell| cell.starts_with(" \"")) {
        "`with (trim = true)` allows spaces before a quoted cell".into()
    } else if cells.len() > shape.width {
        format!("put a cell that holds {} in quotes, or name another `delimiter`", quoted(&delimiter))
    } else {
        "complete the row or remove it; a cell that holds a line break needs quotes".into()
    };
    source.fault(line, format!("the row {row} has {found}, but {expected} has {}", shape.width), &help)
}

fn broken_quote(source: Source, quote: &BrokenQuote) -> Faults {
    match quote {
        BrokenQuote::Unclosed(line) => source.fault(*line, "a quote opens here and is never closed", QUOTE_HELP),
        BrokenQuote::TextAfter(line) => {
            source.fault(*line, "a quote opens here and is not closed at the end of its cell", QUOTE_HELP)
        }
    }
}
