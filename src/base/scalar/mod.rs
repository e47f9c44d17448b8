//! What each function does to one row. Constant folding and the embedded engine both run this code.

pub mod calendar;
mod cast;
mod exact;
mod function;
pub mod pattern;
mod text;

use std::borrow::Cow;
use std::cmp::Ordering;

use chrono::{NaiveDate, NaiveDateTime};

pub use exact::Exact;
pub use function::Function;
pub use text::{LONGEST_PADDING, split};

use super::{Type, Value};

/// A value that is not null. Unlike a [`Value`], it can borrow its text and hold any number of digits.
#[derive(Clone, Debug)]
pub enum Scalar<'a> {
    Text(Cow<'a, str>),
    /// An integer or a decimal.
    Exact(Exact),
    Float(f64),
    Boolean(bool),
    Date(NaiveDate),
    Timestamp(NaiveDateTime),
}

impl<'a> Scalar<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Text(text) => Scalar::Text(text.as_str().into()),
            Value::Integer(number) => Scalar::integer(*number),
            Value::Decimal { digits, scale } => Scalar::Exact(Exact::Small(*digits, *scale)),
            Value::Float(number) => Scalar::Float(number.0),
            Value::Boolean(truth) => Scalar::Boolean(*truth),
            Value::Date(day) => Scalar::Date(*day),
            Value::Timestamp(moment) => Scalar::Timestamp(*moment),
        })
    }

    pub fn integer(number: impl Into<i128>) -> Self {
        Scalar::Exact(Exact::Small(number.into(), 0))
    }

    /// `None` if it does not fit the type, or has more digits than a [`Value`] holds.
    pub fn into_value(self, ty: Type) -> Option<Value> {
        Some(match self.cast(ty)? {
            Scalar::Text(text) => Value::Text(text.into()),
            Scalar::Exact(number) if ty == Type::Integer => Value::Integer(number.to_integer()?),
            Scalar::Exact(Exact::Small(digits, scale)) => Value::Decimal { digits, scale },
            Scalar::Exact(Exact::Big(_)) => return None,
            Scalar::Float(number) => Value::Float(number.into()),
            Scalar::Boolean(truth) => Value::Boolean(truth),
            Scalar::Date(day) => Value::Date(day),
            Scalar::Timestamp(moment) => Value::Timestamp(moment),
        })
    }

    pub fn into_owned(self) -> Scalar<'static> {
        match self {
            Scalar::Text(text) => Scalar::Text(text.into_owned().into()),
            Scalar::Exact(number) => Scalar::Exact(number),
            Scalar::Float(number) => Scalar::Float(number),
            Scalar::Boolean(truth) => Scalar::Boolean(truth),
            Scalar::Date(day) => Scalar::Date(day),
            Scalar::Timestamp(moment) => Scalar::Timestamp(moment),
        }
    }

    /// `None` if the two are different kinds of thing.
    pub fn compare(&self, other: &Scalar) -> Option<Ordering> {
        match (self, other) {
            (Scalar::Text(left), Scalar::Text(right)) => Some(left.cmp(right)),
            (Scalar::Exact(left), Scalar::Exact(right)) => Some(left.compare(right)),
            (Scalar::Boolean(left), Scalar::Boolean(right)) => Some(left.cmp(right)),
            (Scalar::Float(_), _) | (_, Scalar::Float(_)) => self.float()?.partial_cmp(&other.float()?),
            _ => Some(self.moment()?.cmp(&other.moment()?)),
        }
    }

    fn float(&self) -> Option<f64> {
        match self {
            Scalar::Exact(number) => Some(number.to_float()),
            Scalar::Float(number) => Some(*number),
            _ => None,
        }
    }

    fn moment(&self) -> Option<NaiveDateTime> {
        match self {
            Scalar::Date(day) => Some((*day).into()),
            Scalar::Timestamp(moment) => Some(*moment),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        if let Scalar::Text(text) = self { Some(text) } else { None }
    }

    fn whole(&self) -> Option<i64> {
        if let Scalar::Exact(number) = self { number.to_integer() } else { None }
    }
}
