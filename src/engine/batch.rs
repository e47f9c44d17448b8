//! Rows as they pass between the readers, the database and the writers.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::util::display::FormatOptions;

/// Columns of equal length. There is at least one.
pub type Batch = Vec<ArrayRef>;

/// How values are spelled in CSV output and in messages.
pub const SPELLING: FormatOptions =
    FormatOptions::new().with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.f")).with_display_error(false);

pub fn count_rows(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch[0].len()).sum()
}

/// The numbers of `rows` rows that follow `before` others, counting from 1.
pub fn row_numbers(before: usize, rows: usize) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values((before + 1..before + rows + 1).map(|number| number as i64)))
}
