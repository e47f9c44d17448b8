//! Writes rows with their types, in a form that any reader of the format takes.

use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::BatchCoalescer;
use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use datafusion::parquet::basic::Compression;
use datafusion::parquet::errors::{ParquetError, Result};
use datafusion::parquet::file::properties::WriterProperties;

use crate::engine::functions::arrow_type;

use super::Finished;

/// Pages end where batches do, so the same rows give the same bytes only if they come in the same batches.
const BATCH_ROWS: usize = 8192;

pub fn write(Finished { output, batches }: &Finished, file: &File) -> Result<()> {
    if output.columns.is_empty() {
        return Err(ParquetError::General("a Parquet file needs at least one column".into()));
    }
    let fields = output.columns.iter().zip(output.rows.columns());
    let fields = fields.map(|(name, column)| Field::new(name.as_str(), arrow_type(column.ty), true));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    // Arrow's own metadata would ask readers for string views, which older ones lack.
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(file, schema.clone(), options)?;
    let mut even = BatchCoalescer::new(schema.clone(), BATCH_ROWS);
    for (position, batch) in batches.iter().enumerate() {
        even.push_batch(RecordBatch::try_new(schema.clone(), batch.clone())?)?;
        if position + 1 == batches.len() {
            even.finish_buffered_batch()?;
        }
        std::iter::from_fn(|| even.next_completed_batch()).try_for_each(|batch| writer.write(&batch))?;
    }
    writer.close().map(drop)
}
