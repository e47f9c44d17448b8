//! A stage that gains rows round by round, each row once.

use datafusion::arrow::compute::concat;
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::row::{RowConverter, SortField};
use hashbrown::HashSet;

use super::batch::{Batch, row_numbers};

/// Batches are joined up to this many rows, so that many small rounds do not leave many small batches.
const SMALL_BATCH: usize = 4096;

#[derive(Default)]
pub struct Growth {
    /// In Arrow's row format, whose bytes compare as the values do.
    seen: HashSet<Box<[u8]>>,
    batches: Vec<Batch>,
}

impl Growth {
    /// The rows so far, each after its number.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// Adds the candidates that are new, if any. They are sorted, so that numbers never depend on timing.
    pub fn admit(&mut self, candidates: &[Batch]) -> Result<bool, ArrowError> {
        let Some(first) = candidates.first() else { return Ok(false) };
        let format =
            RowConverter::new(first.iter().map(|column| SortField::new(column.data_type().clone())).collect())?;
        let before = self.seen.len();
        let mut fresh = format.empty_rows(0, 0);
        for batch in candidates {
            for row in &format.convert_columns(batch)? {
                if !self.seen.contains(row.data()) {
                    self.seen.insert(row.data().into());
                    fresh.push(row);
                }
            }
        }
        let mut sorted: Vec<_> = fresh.iter().collect();
        if sorted.is_empty() {
            return Ok(false);
        }
        sorted.sort_unstable();
        let mut added = [vec![row_numbers(before, sorted.len())], format.convert_rows(sorted)?].concat();
        if let Some(last) = self.batches.pop_if(|last| last[0].len() < SMALL_BATCH) {
            added = last.iter().zip(&added).map(|(old, new)| concat(&[old, new])).collect::<Result<_, _>>()?;
        }
        self.batches.push(added);
        Ok(true)
    }
}
