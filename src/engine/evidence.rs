//! Shows the rows that made a check fail.

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::arrow::util::display::ArrayFormatter;
use datafusion::error::Result;
use hashbrown::HashMap;

use crate::base::Diagnostic;
use crate::plan::{Check, Heading, ROWS_PER_TABLE, StageId};

use super::batch::SPELLING;
use super::database::{Database, Order};
use super::layout::{aligned, counted, visible};
use super::read::Origins;

const ROWS_SHOWN: usize = 5;

/// Long enough for the reason why a cell does not fit.
const CELL_LENGTH: usize = 160;

/// The check's diagnostic with its evidence, unless it passes.
pub fn failure(check: &Check, database: &Database, origins: &HashMap<StageId, Origins>) -> Result<Option<Diagnostic>> {
    let faults = database.count(&check.faults)?;
    if faults == 0 {
        return Ok(None);
    }
    let (shown, total) = match &check.evidence {
        Some(evidence) => (evidence, database.count(evidence)?),
        None => (&check.faults, faults),
    };
    if check.headings.is_empty() || total == 0 {
        return Ok(Some(check.diagnostic.clone()));
    }
    let mut table = vec![check.headings.iter().map(title).collect()];
    for batch in database.rows(shown, &least_first(&check.headings))? {
        for row in 0..batch[0].len() {
            let cells = check.headings.iter().zip(&batch).map(|(heading, column)| cell(heading, column, row, origins));
            table.push(cells.collect::<Result<_>>()?);
        }
    }
    let part = if total > ROWS_SHOWN { format!(", of which the first {ROWS_SHOWN}") } else { String::new() };
    Ok(Some(check.diagnostic.clone().note(format!("{}{part}:\n{}", counted(total, "row"), aligned(&table)))))
}

fn least_first(headings: &[Heading]) -> Order {
    let mut keys: Vec<_> = headings.iter().map(|heading| matches!(heading, Heading::Frequency)).enumerate().collect();
    keys.sort_by_key(|(_, descending)| !descending);
    Order { keys, limit: Some(ROWS_SHOWN) }
}

pub fn title(heading: &Heading) -> String {
    match heading {
        Heading::Value(name) => visible(name, CELL_LENGTH),
        Heading::Place => "row".into(),
        Heading::Object(name) => format!("{} (by its first row)", visible(name, CELL_LENGTH)),
        Heading::Frequency => "rows".into(),
    }
}

fn cell(heading: &Heading, column: &ArrayRef, row: usize, origins: &HashMap<StageId, Origins>) -> Result<String> {
    if let Heading::Place | Heading::Object(_) = heading {
        let places = column.as_primitive_opt::<Int64Type>().filter(|places| places.is_valid(row));
        return Ok(places.and_then(|places| place(places.value(row), origins)).unwrap_or_else(|| "(derived)".into()));
    }
    if column.is_null(row) {
        return Ok("(null)".into());
    }
    let text = visible(&ArrayFormatter::try_new(column, &SPELLING)?.value(row).try_to_string()?, CELL_LENGTH);
    Ok(if text.is_empty() || text.trim() != text { format!("'{text}'") } else { text })
}

fn place(place: i64, origins: &HashMap<StageId, Origins>) -> Option<String> {
    row_at(place, origins).and_then(|(origins, row)| origins.describe(row))
}

/// The table that a place is in, and the row's number there. `None` if the row is derived.
pub fn row_at(place: i64, origins: &HashMap<StageId, Origins>) -> Option<(&Origins, usize)> {
    let stage = StageId(u32::try_from(place / ROWS_PER_TABLE).ok()?);
    origins.get(&stage).zip(usize::try_from(place % ROWS_PER_TABLE).ok())
}
