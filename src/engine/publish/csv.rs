//! Writes rows as text. Unlike the usual writers, it keeps an empty text apart from null.

use std::fs::File;
use std::io::{self, Write};

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::util::display::ArrayFormatter;

use crate::engine::batch::{Batch, SPELLING};
use crate::engine::parallel;

/// Bounds the text that is held in memory.
const BATCHES_AT_ONCE: usize = 64;

pub fn write(columns: &[impl AsRef<str>], batches: &[Batch], mut file: &File) -> io::Result<()> {
    let mut header = String::new();
    for name in columns {
        push_text(&mut header, name.as_ref());
        header.push(',');
    }
    end_line(&mut header, 0);
    file.write_all(header.as_bytes())?;
    let width = columns.len();
    for group in batches.chunks(BATCHES_AT_ONCE) {
        let texts = parallel::try_map(group.iter(), |batch| lines(&batch[..width], batch[0].len()));
        texts.map_err(io::Error::other)?.iter().try_for_each(|text| file.write_all(text.as_bytes()))?;
    }
    Ok(())
}

fn lines(columns: &[ArrayRef], rows: usize) -> Result<String, ArrowError> {
    let spellers =
        columns.iter().map(|column| Ok((column.as_string_view_opt(), ArrayFormatter::try_new(column, &SPELLING)?)));
    let spellers = spellers.collect::<Result<Vec<_>, ArrowError>>()?;
    let mut text = String::new();
    for row in 0..rows {
        let start = text.len();
        for (texts, formatter) in &spellers {
            match texts {
                Some(texts) if texts.is_valid(row) => push_text(&mut text, texts.value(row)),
                Some(_) => {}
                None => formatter.value(row).write(&mut text)?,
            }
            text.push(',');
        }
        end_line(&mut text, start);
    }
    Ok(text)
}

fn push_text(line: &mut String, text: &str) {
    if text.is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        line.extend(["\"", &text.replace('"', "\"\""), "\""]);
    } else {
        line.push_str(text);
    }
}

/// Replaces the comma after the last cell. A line with nothing on it would not be seen as a row.
fn end_line(text: &mut String, start: usize) {
    if text.len() > start {
        text.pop();
    }
    text.push_str(if text.len() == start { "\"\"\n" } else { "\n" });
}
