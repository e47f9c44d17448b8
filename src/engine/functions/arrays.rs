//! Between Arrow's arrays and the language's values.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use chrono::{DateTime, NaiveDate};
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Date32Array, Decimal128Array, Decimal256Array, Float64Array, Int64Array,
    StringViewArray, TimestampMicrosecondArray,
};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, TimeUnit, i256};
use datafusion::common::{Result, internal_err};
use num_bigint::BigInt;

use crate::base::Type;
use crate::base::scalar::{Exact, Scalar};

pub fn arrow_type(ty: Type) -> DataType {
    match ty {
        Type::Text => DataType::Utf8View,
        Type::Integer => DataType::Int64,
        Type::Decimal { precision: precision @ ..=38, scale } => DataType::Decimal128(precision, scale as i8),
        Type::Decimal { precision, scale } => DataType::Decimal256(precision, scale as i8),
        Type::Float => DataType::Float64,
        Type::Boolean => DataType::Boolean,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
    }
}

pub fn language_type(data_type: &DataType) -> Result<Type> {
    Ok(match *data_type {
        DataType::Utf8View => Type::Text,
        DataType::Int64 => Type::Integer,
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            Type::Decimal { precision, scale: scale as u8 }
        }
        DataType::Float64 => Type::Float,
        DataType::Boolean => Type::Boolean,
        DataType::Date32 => Type::Date,
        DataType::Timestamp(TimeUnit::Microsecond, None) => Type::Timestamp,
        _ => return internal_err!("{data_type} is not a type of the language"),
    })
}

/// An array, read by row. An array of one cell stands for a constant, which every row has.
pub struct Cells<'a> {
    values: Values<'a>,
    nulls: Option<&'a NullBuffer>,
    last: usize,
}

enum Values<'a> {
    Text(&'a StringViewArray),
    Integer(&'a Int64Array),
    Decimal(&'a Decimal128Array, u8),
    Wide(&'a Decimal256Array, u8),
    Float(&'a Float64Array),
    Boolean(&'a BooleanArray),
    Date(&'a Date32Array),
    Timestamp(&'a TimestampMicrosecondArray),
}

impl<'a> Cells<'a> {
    pub fn new(array: &'a ArrayRef) -> Result<Self> {
        let values = match language_type(array.data_type())? {
            Type::Text => Values::Text(array.as_string_view()),
            Type::Integer => Values::Integer(array.as_primitive()),
            Type::Decimal { scale, .. } => match array.as_primitive_opt() {
                Some(decimals) => Values::Decimal(decimals, scale),
                None => Values::Wide(array.as_primitive(), scale),
            },
            Type::Float => Values::Float(array.as_primitive()),
            Type::Boolean => Values::Boolean(array.as_boolean()),
            Type::Date => Values::Date(array.as_primitive()),
            Type::Timestamp => Values::Timestamp(array.as_primitive()),
        };
        Ok(Self { values, nulls: array.nulls(), last: array.len().saturating_sub(1) })
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.values, Values::Integer(_) | Values::Decimal(..) | Values::Wide(..))
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<Scalar<'a>> {
        let row = self.present(row)?;
        Some(match self.values {
            Values::Text(array) => Scalar::Text(array.value(row).into()),
            Values::Integer(_) | Values::Decimal(..) | Values::Wide(..) => Scalar::Exact(self.exact(row)?),
            Values::Float(array) => Scalar::Float(array.value(row)),
            Values::Boolean(array) => Scalar::Boolean(array.value(row)),
            Values::Date(array) => Scalar::Date(NaiveDate::from_epoch_days(array.value(row))?),
            Values::Timestamp(array) => {
                Scalar::Timestamp(DateTime::from_timestamp_micros(array.value(row))?.naive_utc())
            }
        })
    }

    /// A float counts as its shortest decimal spelling.
    #[inline]
    pub fn exact(&self, row: usize) -> Option<Exact> {
        let row = self.present(row)?;
        match self.values {
            Values::Integer(array) => Some(Exact::Small(array.value(row).into(), 0)),
            Values::Decimal(array, scale) => Some(Exact::Small(array.value(row), scale)),
            Values::Wide(array, scale) => Some(from_wide(array.value(row), scale)),
            Values::Float(array) => Exact::from_float(array.value(row)),
            _ => None,
        }
    }

    #[inline]
    fn present(&self, row: usize) -> Option<usize> {
        Some(row.min(self.last)).filter(|row| self.nulls.is_none_or(|nulls| nulls.is_valid(*row)))
    }
}

fn from_wide(digits: i256, scale: u8) -> Exact {
    match digits.to_i128() {
        Some(digits) => Exact::Small(digits, scale),
        None => BigDecimal::new(BigInt::from_signed_bytes_le(&digits.to_le_bytes()), scale.into()).into(),
    }
}

/// An array of values that have the type already.
pub fn collect<'a>(ty: Type, values: impl Iterator<Item = Option<Scalar<'a>>>) -> ArrayRef {
    macro_rules! pick {
        ($variant:ident($value:ident) => $cell:expr) => {
            values.map(|value| if let Some(Scalar::$variant($value)) = value { Some($cell) } else { None })
        };
    }
    match ty {
        Type::Text => Arc::new(StringViewArray::from_iter(pick!(Text(text) => text))),
        Type::Integer | Type::Decimal { .. } => collect_exact(ty, pick!(Exact(number) => number)),
        Type::Float => Arc::new(Float64Array::from_iter(pick!(Float(number) => number))),
        Type::Boolean => Arc::new(BooleanArray::from(Vec::from_iter(pick!(Boolean(truth) => truth)))),
        Type::Date => Arc::new(Date32Array::from_iter(pick!(Date(day) => day.to_epoch_days()))),
        Type::Timestamp => Arc::new(TimestampMicrosecondArray::from_iter(
            pick!(Timestamp(moment) => moment.and_utc().timestamp_micros()),
        )),
    }
}

/// An array of numbers that fit an integer or decimal type already.
pub fn collect_exact(ty: Type, numbers: impl Iterator<Item = Option<Exact>>) -> ArrayRef {
    let narrow = |number| if let Some(Exact::Small(digits, _)) = number { Some(digits) } else { None };
    let wide = |number| match number? {
        Exact::Small(digits, _) => Some(i256::from_i128(digits)),
        Exact::Big(number) => i256::from_string(&number.as_bigint_and_scale().0.to_string()),
    };
    match arrow_type(ty) {
        ty @ DataType::Decimal128(..) => Arc::new(Decimal128Array::from_iter(numbers.map(narrow)).with_data_type(ty)),
        ty @ DataType::Decimal256(..) => Arc::new(Decimal256Array::from_iter(numbers.map(wide)).with_data_type(ty)),
        _ => Arc::new(Int64Array::from_iter(numbers.map(|number| number?.to_integer()))),
    }
}
