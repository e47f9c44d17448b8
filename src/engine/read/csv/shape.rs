//! Works out a file's delimiter, header and columns from its first lines and the declared names.

use std::borrow::Cow;

use itertools::Itertools;

use crate::base::Header;
use crate::engine::layout::quoted;
use crate::engine::read::names::{Wanted, locate};
use crate::engine::read::{Faults, Source};

use super::records::{Dialect, Records};
use super::{broken_quote, is_blank};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// How many lines are searched for a header, or compared to find the delimiter of a file without one.
const LINES_SAMPLED: usize = 100;

pub struct Shape {
    pub dialect: Dialect,
    /// The lines above the header that have something on them.
    pub title_rows: usize,
    /// Empty if the file has none.
    pub header: Vec<String>,
    /// For each column of the table, its position in a row.
    pub positions: Vec<usize>,
    /// The number of cells in the header, or else in the first row.
    pub width: usize,
    /// A row may stop after this many cells, since the header has no names beyond them.
    pub least_width: usize,
}

/// The shape of the file that starts with `text`, and a reader at its first row.
pub fn find<'a>(source: Source, text: &'a str) -> Result<(Shape, Records<'a>), Faults> {
    let options = &source.table.file.options;
    let readers = readers(source, text);
    let wanted = Wanted::new(source.table);
    let by_name = !options.headerless && wanted.len() > 0;
    let start = if by_name { at_header(&readers, &wanted) } else { most_regular(source, &readers)? };
    let (mut after, mut cells) = (start.clone(), Vec::new());
    while after.read(&mut cells).map_err(|quote| broken_quote(source, &quote))?.is_some() && is_blank(&cells) {}
    let (dialect, width) = (start.dialect, cells.len());
    if options.headerless {
        let positions = positions(source).collect_vec();
        let width = width.max(needed_width(source));
        return Ok((Shape { dialect, title_rows: 0, header: Vec::new(), positions, width, least_width: width }, start));
    }
    let positions = locate(source, &cells)?;
    let last_named = cells.iter().rposition(|cell| !cell.trim().is_empty());
    let least_width = positions.iter().copied().chain(last_named).max().map_or(0, |last| last + 1);
    let (title_rows, header) = (title_rows(&readers[0], &start), cells.into_iter().map(Cow::into_owned).collect());
    Ok((Shape { dialect, title_rows, header, positions, width, least_width }, after))
}

fn title_rows(top: &Records, header: &Records) -> usize {
    let above = &top.rest[..top.rest.len() - header.rest.len()];
    let is_content = |letter: char| !letter.is_whitespace() && letter != char::from(header.dialect.delimiter);
    above.split(['\n', '\r']).filter(|line| line.contains(is_content)).count()
}

/// One for each delimiter that the file may have, the likeliest first.
fn readers<'a>(source: Source, text: &'a str) -> Vec<Records<'a>> {
    let options = &source.table.file.options;
    let reader = |delimiter| Records { rest: text, line: 1, dialect: Dialect { delimiter, padded: options.trim } };
    let announced = announced_delimiter(text);
    let mut readers = match options.delimiter.and_then(|delimiter| u8::try_from(delimiter).ok()).or(announced) {
        Some(delimiter) => vec![reader(delimiter)],
        None => DELIMITERS
            .into_iter()
            .sorted_by_key(|delimiter| Some(char::from(*delimiter)) == options.decimal)
            .map(reader)
            .collect(),
    };
    if announced.is_some() {
        readers.iter_mut().for_each(Records::skip_line);
    }
    readers
}

/// Excel reads and writes a first line such as `sep=;`.
fn announced_delimiter(text: &str) -> Option<u8> {
    let line = text.split(['\n', '\r']).next()?.trim_matches('"');
    line.strip_prefix("sep=").or_else(|| line.strip_prefix("SEP="))?.bytes().exactly_one().ok()
}

/// A reader at the first line that has every wanted name. Failing that, at the one that looks most like a header.
fn at_header<'a>(readers: &[Records<'a>], wanted: &Wanted) -> Records<'a> {
    let (mut readers, mut cells) = (readers.to_vec(), Vec::new());
    let mut best = ((usize::MAX, 0), readers[0].clone());
    for _ in 0..LINES_SAMPLED {
        for reader in &mut readers {
            if let Ok(Some(_)) = reader.clone().read(&mut cells) {
                let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
                let flaws = (wanted.lacking(&cells), usize::MAX - filled);
                if flaws < best.0 {
                    best = (flaws, reader.clone());
                }
            }
            // A title is not bound by the rules for quotes.
            reader.skip_line();
        }
        if best.0.0 == 0 {
            break;
        }
    }
    best.1
}

/// With no names to go by, the reader that finds the same number of cells, and enough, on every line.
fn most_regular<'a>(source: Source, readers: &[Records<'a>]) -> Result<Records<'a>, Faults> {
    let needed = needed_width(source);
    let merit = |reader: &&Records| {
        let widths = widths((*reader).clone());
        let first = widths.first().copied().unwrap_or(0);
        let splits = first >= needed.max(2);
        (splits, splits && widths.iter().all_equal(), splits && first == needed)
    };
    match readers.iter().max_set_by_key(merit)[..] {
        [first, second, ..] if merit(&first).0 => {
            let [one, other] = [first, second].map(|reader| quoted(&char::from(reader.dialect.delimiter).to_string()));
            let cause = format!("the delimiter may be {one} or {other}");
            Err(source.fault(first.line, cause, "say which, as in `with (delimiter = ';')`"))
        }
        [best] => Ok(best.clone()),
        // No delimiter gives enough cells. The one that gives most makes for the clearest message.
        _ => Ok(readers
            .iter()
            .rev()
            .max_by_key(|reader| widths((*reader).clone()).first().copied())
            .unwrap_or(&readers[0])
            .clone()),
    }
}

fn widths(mut reader: Records) -> Vec<usize> {
    let (mut widths, mut cells) = (Vec::new(), Vec::new());
    while widths.len() < LINES_SAMPLED && matches!(reader.read(&mut cells), Ok(Some(_))) {
        widths.extend((!is_blank(&cells)).then_some(cells.len()));
    }
    widths
}

/// Where the columns are if no header says so.
fn positions(source: Source) -> impl Iterator<Item = usize> {
    source.table.columns.iter().enumerate().map(|(declared, column)| match column.header {
        Header::Position(position) => position,
        Header::Named(_) => declared,
    })
}

fn needed_width(source: Source) -> usize {
    positions(source).max().map_or(0, |last| last.saturating_add(1))
}
