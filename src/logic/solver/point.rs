//! Values as places on a line, so that numbers of any type compare, and so do dates with timestamps.

use bigdecimal::{BigDecimal, FromPrimitive, Signed, ToPrimitive, Zero};
use chrono::{DateTime, NaiveTime};

use crate::base::{Name, Type, Value};

const MICROSECONDS_IN_A_DAY: i64 = 86_400_000_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Point {
    Number(BigDecimal),
    Text(Name),
}

/// The distance between neighbours, if `ty` is discrete.
pub fn spacing(ty: Type) -> Option<i64> {
    match ty {
        Type::Integer | Type::Boolean | Type::Timestamp => Some(1),
        Type::Date => Some(MICROSECONDS_IN_A_DAY),
        Type::Text | Type::Decimal { .. } | Type::Float => None,
    }
}

impl Point {
    pub fn whole(number: i64) -> Point {
        Point::Number(number.into())
    }

    /// `None` for null and for a float that is no number.
    pub fn of(value: &Value) -> Option<Point> {
        Some(match value {
            Value::Null => return None,
            Value::Text(text) => Point::Text(text.clone()),
            Value::Integer(number) => Point::whole(*number),
            Value::Decimal { digits, scale } => Point::Number(BigDecimal::new((*digits).into(), i64::from(*scale))),
            Value::Float(number) => Point::Number(BigDecimal::from_f64(number.0)?),
            Value::Boolean(truth) => Point::whole(i64::from(*truth)),
            Value::Date(day) => Point::whole(day.and_time(NaiveTime::MIN).and_utc().timestamp_micros()),
            Value::Timestamp(moment) => Point::whole(moment.and_utc().timestamp_micros()),
        })
    }

    /// The value of `ty` at or near this point. A decimal keeps any digits past its type's scale.
    pub fn value(&self, ty: Type) -> Option<Value> {
        let number = match self {
            Point::Text(text) => return (ty == Type::Text).then(|| Value::Text(text.clone())),
            Point::Number(number) => number,
        };
        let moment = || Some(DateTime::from_timestamp_micros(number.to_i64()?)?.naive_utc());
        Some(match ty {
            Type::Text => return None,
            Type::Integer => Value::Integer(number.to_i64()?),
            Type::Decimal { scale, .. } => {
                let scale = number.normalized().fractional_digit_count().max(scale.into());
                let digits = number.with_scale(scale).into_bigint_and_scale().0.to_i128()?;
                Value::Decimal { digits, scale: scale.try_into().ok()? }
            }
            Type::Float => Value::Float(number.to_f64()?.into()),
            Type::Boolean => Value::Boolean(!number.is_zero()),
            Type::Date => Value::Date(moment()?.date()),
            Type::Timestamp => Value::Timestamp(moment()?),
        })
    }

    /// The nearest multiple of `spacing` above or below, which is this point itself only if not `strict`.
    pub fn snap(&self, spacing: i64, upward: bool, strict: bool) -> Point {
        let Point::Number(number) = self else { return self.clone() };
        let spacing = BigDecimal::from(spacing);
        let excess = number % &spacing;
        let toward_zero = number - &excess;
        let falls_short = if excess.is_zero() { strict } else { excess.is_positive() == upward };
        Point::Number(match (falls_short, upward) {
            (false, _) => toward_zero,
            (true, true) => toward_zero + spacing,
            (true, false) => toward_zero - spacing,
        })
    }
}
