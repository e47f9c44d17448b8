//! Gives cells their column's type, and keeps the reason for each that does not fit.

mod moment;
mod number;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayBuilder, ArrayRef, BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder,
    StringViewBuilder, TimestampMicrosecondBuilder,
};

use crate::base::{ReadOptions, Type};
use crate::engine::functions::arrow_type;
use crate::engine::layout::quoted;
use crate::plan::Table;

use moment::Calendar;
pub use moment::{DAYS, MICROS_PER_DAY};

/// One column of some rows.
pub struct Cells {
    /// Null where a cell does not fit.
    pub values: ArrayRef,
    /// Why each cell does not fit, unless all do.
    pub reasons: Option<ArrayRef>,
}

/// Why a cell does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Misfit {
    Malformed,
    Blank,
    TooLarge,
    TooPrecise,
    Comma,
    Point,
    DayOrder,
    OtherFormat,
    TimeOfDay,
    TimeZone,
}

impl Misfit {
    fn explain(self, cell: &str, ty: Type) -> String {
        let detail = match self {
            Misfit::Malformed if ty == Type::Boolean => ": write true or false",
            Misfit::Malformed => "",
            Misfit::Blank => ": `trim = true` reads blanks as null",
            Misfit::TooLarge => ": it is out of range",
            Misfit::TooPrecise => ": it has too many decimals; `round = true` rounds it",
            Misfit::Comma => ": `decimal = ','` reads a decimal comma; remove any thousands separators",
            Misfit::Point => ": `decimal = ','` allows no point; remove any thousands separators",
            Misfit::DayOrder => ": give the order of its parts, as in `date_format = '%d/%m/%Y'`",
            Misfit::OtherFormat => " in the table's `date_format`",
            Misfit::TimeOfDay => ": it has a time of day, which needs a timestamp",
            Misfit::TimeZone => ": it has a time zone; a `date_format` with `%z` converts it to UTC",
        };
        format!("{} is not {} {ty}{detail}", quoted(cell), if ty == Type::Integer { "an" } else { "a" })
    }
}

/// How numbers and dates are written.
struct Notation<'a> {
    point: u8,
    round: bool,
    calendar: Calendar<'a>,
}

enum Values {
    Text(StringViewBuilder),
    Integer(Int64Builder),
    Decimal { builder: Decimal128Builder, precision: u8, scale: u8 },
    Float(Float64Builder),
    Boolean(BooleanBuilder),
    Date(Date32Builder),
    Timestamp(TimestampMicrosecondBuilder),
}

impl Values {
    fn new(ty: Type) -> Self {
        match ty {
            Type::Text => Values::Text(StringViewBuilder::new()),
            Type::Integer => Values::Integer(Int64Builder::new()),
            Type::Decimal { precision, scale } => {
                Values::Decimal { builder: Decimal128Builder::new().with_data_type(arrow_type(ty)), precision, scale }
            }
            Type::Float => Values::Float(Float64Builder::new()),
            Type::Boolean => Values::Boolean(BooleanBuilder::new()),
            Type::Date => Values::Date(Date32Builder::new()),
            Type::Timestamp => Values::Timestamp(TimestampMicrosecondBuilder::new()),
        }
    }

    fn push(&mut self, cell: &str, notation: &Notation) -> Result<(), Misfit> {
        let Notation { point, round, ref calendar } = *notation;
        match self {
            Values::Text(builder) => builder.append_value(cell),
            Values::Integer(builder) => builder.append_value(number::integer(unpadded(cell)?, point, round)?),
            Values::Decimal { builder, precision, scale } => {
                builder.append_value(number::decimal(unpadded(cell)?, point, *precision, *scale, round)?);
            }
            Values::Float(builder) => builder.append_value(number::float(unpadded(cell)?, point)?),
            Values::Boolean(builder) => builder.append_value(boolean(unpadded(cell)?)?),
            Values::Date(builder) => builder.append_value(calendar.date(unpadded(cell)?)?),
            Values::Timestamp(builder) => builder.append_value(calendar.timestamp(unpadded(cell)?, round)?),
        }
        Ok(())
    }

    fn push_null(&mut self) {
        match self {
            Values::Text(builder) => builder.append_null(),
            Values::Integer(builder) => builder.append_null(),
            Values::Decimal { builder, .. } => builder.append_null(),
            Values::Float(builder) => builder.append_null(),
            Values::Boolean(builder) => builder.append_null(),
            Values::Date(builder) => builder.append_null(),
            Values::Timestamp(builder) => builder.append_null(),
        }
    }

    fn builder(&mut self) -> &mut dyn ArrayBuilder {
        match self {
            Values::Text(builder) => builder,
            Values::Integer(builder) => builder,
            Values::Decimal { builder, .. } => builder,
            Values::Float(builder) => builder,
            Values::Boolean(builder) => builder,
            Values::Date(builder) => builder,
            Values::Timestamp(builder) => builder,
        }
    }
}

fn unpadded(cell: &str) -> Result<&str, Misfit> {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => Ok(cell),
        _ => Some(cell.trim()).filter(|cell| !cell.is_empty()).ok_or(Misfit::Blank),
    }
}

fn boolean(cell: &str) -> Result<bool, Misfit> {
    let is_true = cell.eq_ignore_ascii_case("true");
    if is_true || cell.eq_ignore_ascii_case("false") { Ok(is_true) } else { Err(Misfit::Malformed) }
}

pub struct ColumnBuilder<'a> {
    ty: Type,
    options: &'a ReadOptions,
    /// For text in the file, as its options say.
    declared: Notation<'a>,
    /// For values that the file's format spells.
    standard: Notation<'a>,
    values: Values,
    /// Up to the last cell that does not fit.
    reasons: Option<StringViewBuilder>,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(ty: Type, options: &'a ReadOptions) -> Self {
        let notation = |point, format| Notation { point, round: options.round, calendar: Calendar::new(format) };
        let declared = notation(if options.decimal == Some(',') { b',' } else { b'.' }, options.date_format.as_deref());
        Self { ty, options, declared, standard: notation(b'.', None), values: Values::new(ty), reasons: None }
    }

    pub fn for_each_column(table: &'a Table) -> Vec<Self> {
        table.columns.iter().map(|column| Self::new(column.ty, &table.file.options)).collect()
    }

    /// A cell of a CSV file, which is null if it is empty.
    pub fn push_cell(&mut self, cell: &str) {
        let cell = if self.options.trim { cell.trim() } else { cell };
        if cell.is_empty() || self.options.null.as_deref() == Some(cell) {
            self.push_null();
        } else if let Err(misfit) = self.values.push(cell, &self.declared) {
            self.reject(cell, misfit);
        }
    }

    /// A string from a format that has a null of its own, so that an empty text stays one.
    pub fn push_string(&mut self, string: &str) {
        let is_empty = if self.options.trim { string.trim().is_empty() } else { string.is_empty() };
        match &mut self.values {
            Values::Text(builder) if is_empty && self.options.null.as_deref() != Some("") => builder.append_value(""),
            _ => self.push_cell(string),
        }
    }

    /// A number, boolean or date in its standard spelling.
    pub fn push_literal(&mut self, literal: &str) {
        // An integer such as 31122024 may be a date in the declared format.
        let is_dated =
            matches!(self.ty, Type::Date | Type::Timestamp) && literal.bytes().all(|byte| byte.is_ascii_digit());
        if self.options.null.as_deref() == Some(literal) {
            self.push_null();
        } else if let Err(misfit) = self.values.push(literal, if is_dated { &self.declared } else { &self.standard }) {
            self.reject(literal, misfit);
        }
    }

    pub fn push_null(&mut self) {
        self.values.push_null();
    }

    #[cold]
    fn reject(&mut self, cell: &str, misfit: Misfit) {
        let reasons = self.reasons.get_or_insert_default();
        pad(reasons, self.values.builder().len());
        reasons.append_value(misfit.explain(cell, self.ty));
        self.push_null();
    }

    pub fn finish(mut self) -> Cells {
        let mut values = self.values.builder().finish();
        values.shrink_to_fit();
        let reasons = self.reasons.map(|mut reasons| {
            pad(&mut reasons, values.len());
            Arc::new(reasons.finish()) as ArrayRef
        });
        Cells { values, reasons }
    }
}

fn pad(reasons: &mut StringViewBuilder, rows: usize) {
    (reasons.len()..rows).for_each(|_| reasons.append_null());
}
