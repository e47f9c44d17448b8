//! The language's types, and constants of them.

use std::fmt;

use chrono::{NaiveDate, NaiveDateTime};

use super::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Text,
    Integer,
    /// A declared type has at most 38 digits; a step inside an expression may have 76.
    Decimal {
        precision: u8,
        scale: u8,
    },
    Float,
    Boolean,
    Date,
    /// In microseconds, with no time zone.
    Timestamp,
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Type::Integer | Type::Decimal { .. } | Type::Float)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Text => "text",
            Type::Integer => "integer",
            Type::Decimal { precision, scale } => return write!(f, "decimal({precision}, {scale})"),
            Type::Float => "float",
            Type::Boolean => "boolean",
            Type::Date => "date",
            Type::Timestamp => "timestamp",
        })
    }
}

/// A constant. The derived order and equality are structural: `1.0` and `1` differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// No value.
    Null,
    /// A `text`.
    Text(Name),
    /// An `integer`.
    Integer(i64),
    /// `digits` divided by ten to the power of `scale`.
    Decimal {
        /// The number without its point.
        digits: i128,
        /// How many of its digits follow the point.
        scale: u8,
    },
    /// A `float`.
    Float(ordered_float::OrderedFloat<f64>),
    /// A `boolean`.
    Boolean(bool),
    /// A `date`.
    Date(NaiveDate),
    /// A `timestamp`, which has no time zone.
    Timestamp(NaiveDateTime),
}

impl Value {
    /// Itself and, for an integer, those on either side.
    pub(crate) fn with_neighbours(&self) -> Vec<Value> {
        match self {
            Value::Integer(number) => [0, -1, 1].map(|step| Value::Integer(number.saturating_add(step))).to_vec(),
            _ => vec![self.clone()],
        }
    }
}

/// Writes the constant as the language spells it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Value::Integer(number) => write!(f, "{number}"),
            Value::Decimal { digits, scale } => {
                bigdecimal::BigDecimal::new((*digits).into(), i64::from(*scale)).write_plain_string(f)
            }
            Value::Float(number) => write!(f, "{:?}", number.0),
            Value::Boolean(truth) => write!(f, "{truth}"),
            Value::Date(day) => write!(f, "date '{day}'"),
            Value::Timestamp(moment) => write!(f, "timestamp '{moment}'"),
        }
    }
}
