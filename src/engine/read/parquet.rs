//! Reads typed files. A column that is not of its declared type already is checked value by value, as text would be.

use std::error::Error;
use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Date32Type, Float64Type, TimeUnit, TimestampMicrosecondType};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::util::display::ArrayFormatter;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use itertools::Itertools;

use crate::base::{ReadOptions, Type};
use crate::engine::batch::SPELLING;
use crate::engine::functions::arrow_type;
use crate::engine::layout::quoted;

use super::cell::{Cells, ColumnBuilder, DAYS, MICROS_PER_DAY};
use super::names::locate;
use super::origins::Lines;
use super::{Faults, Job, Jobs, Part, Source};

struct Opened<'a> {
    source: Source<'a>,
    metadata: ArrowReaderMetadata,
    /// For each column of the table, its position in the file.
    positions: Vec<usize>,
}

/// One job for each row group.
pub fn jobs(source: Source) -> Result<Jobs, Faults> {
    let file = File::open(source.path).map_err(|error| source.unreadable(error))?;
    // Without the writer's Arrow metadata there are no dictionaries or named time zones to undo.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let metadata = ArrowReaderMetadata::load(&file, options).map_err(|error| source.unreadable(error))?;
    let fields = metadata.schema().fields();
    let positions = locate(source, &fields.iter().map(|field| field.name()).collect_vec())?;
    if let Some(nested) =
        positions.iter().map(|position| &fields[*position]).find(|field| field.data_type().is_nested())
    {
        return Err(source.unreadable(format!("the column {} holds nested values; flatten it", quoted(nested.name()))));
    }
    let sizes = metadata.metadata().row_groups().iter().map(|group| usize::try_from(group.num_rows()).unwrap_or(0));
    let groups = sizes.enumerate().filter(|(_, rows)| *rows > 0).collect_vec();
    let (opened, mut before) = (Arc::new(Opened { source, metadata, positions }), 0usize);
    Ok(Box::new(groups.into_iter().map(move |(group, rows)| {
        let (opened, lines) = (opened.clone(), Lines::consecutive(before.saturating_add(1), rows));
        before = before.saturating_add(rows);
        Ok(Box::new(move || opened.part(group, lines).map_err(|error| source.unreadable(error))) as Job)
    })))
}

impl<'a> Opened<'a> {
    fn part(&self, group: usize, lines: Lines) -> Result<Part<'a>, Box<dyn Error>> {
        let Source { table, path, bar } = self.source;
        let read = self.positions.iter().copied().sorted().dedup().collect_vec();
        let batch = ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(path)?, self.metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), read.iter().copied()))
            .with_row_groups(vec![group])
            .with_batch_size(lines.rows())
            .build()?
            .next()
            .transpose()?
            .filter(|batch| batch.num_rows() == lines.rows())
            .ok_or("it has fewer rows than it claims")?;
        bar.inc(self.metadata.metadata().row_group(group).compressed_size().unsigned_abs());
        let columns = table.columns.iter().zip(&self.positions).map(|(column, position)| {
            let stored = batch.column(read.partition_point(|other| other < position));
            convert(stored, column.ty, &table.file.options).map_err(|error| format!("in `{}`, {error}", column.name))
        });
        Ok(Part::new(path, lines, columns.try_collect()?))
    }
}

fn convert(stored: &ArrayRef, ty: Type, options: &ReadOptions) -> Result<Cells, ArrowError> {
    let cast = |to: &DataType| cast_with_options(stored, to, &CastOptions { safe: false, ..CastOptions::default() });
    let is_string = matches!(stored.data_type(), DataType::Utf8 | DataType::Binary);
    let is_kept =
        if is_string { ty == Type::Text && !options.trim && options.null.is_none() } else { fits(stored, ty) };
    if is_kept {
        return Ok(Cells { values: cast(&arrow_type(ty))?, reasons: None });
    }
    let mut column = ColumnBuilder::new(ty, options);
    if is_string {
        for string in cast(&DataType::Utf8)?.as_string::<i32>() {
            match string {
                Some(string) => column.push_string(string),
                None => column.push_null(),
            }
        }
    } else {
        push_spelled(stored, &mut column)?;
    }
    Ok(column.finish())
}

/// Whether every value is one of the type, so that a cast loses nothing.
fn fits(stored: &ArrayRef, ty: Type) -> bool {
    match (stored.data_type(), ty) {
        (DataType::Boolean, Type::Boolean) => true,
        (stored, Type::Integer) => stored.is_integer() && *stored != DataType::UInt64,
        (DataType::Decimal128(digits, decimals), Type::Decimal { precision, scale }) => u8::try_from(*decimals)
            .is_ok_and(|decimals| decimals <= scale && digits.saturating_sub(decimals) <= precision - scale),
        (DataType::Float64, Type::Float) => {
            let is_plain = |number: f64| number.is_finite() && (number != 0.0 || number.is_sign_positive());
            stored.as_primitive::<Float64Type>().iter().flatten().all(is_plain)
        }
        (DataType::Date32, Type::Date) => {
            stored.as_primitive::<Date32Type>().iter().flatten().all(|day| DAYS.contains(&day.into()))
        }
        (DataType::Timestamp(TimeUnit::Microsecond, _), Type::Timestamp) => {
            let mut moments = stored.as_primitive::<TimestampMicrosecondType>().iter().flatten();
            moments.all(|moment| DAYS.contains(&moment.div_euclid(MICROS_PER_DAY)))
        }
        _ => false,
    }
}

fn push_spelled(stored: &ArrayRef, column: &mut ColumnBuilder) -> Result<(), ArrowError> {
    // A value that has no spelling, such as a date at infinity, becomes a description, which fits no date.
    let spelling = SPELLING.with_display_error(true);
    let (formatter, nulls, mut text) =
        (ArrayFormatter::try_new(stored, &spelling)?, stored.logical_nulls(), String::new());
    for row in 0..stored.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            column.push_null();
        } else {
            text.clear();
            std::fmt::write(&mut text, format_args!("{}", formatter.value(row)))
                .map_err(|error| ArrowError::CastError(error.to_string()))?;
            column.push_literal(&text);
        }
    }
    Ok(())
}
