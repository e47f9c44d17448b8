//! Moving a value into a type.

use std::borrow::Cow;

use super::{Exact, Scalar, calendar};
use crate::base::Type;

impl<'a> Scalar<'a> {
    /// Rounds half away from zero. `None` if the value does not fit, which no infinite float or far-off date does.
    pub fn cast(self, ty: Type) -> Option<Scalar<'a>> {
        Some(match (self, ty) {
            (value, Type::Text) => Scalar::Text(value.spell()),
            (Scalar::Text(text), _) => return read(text.trim(), ty)?.cast(ty),
            // Adding zero turns a negative zero into the one zero that the language has.
            (value, Type::Float) => Scalar::Float(value.float().filter(|number| number.is_finite())? + 0.0),
            (Scalar::Exact(number), Type::Integer | Type::Decimal { .. }) => Scalar::Exact(number.fit(ty)?),
            (Scalar::Float(number), Type::Integer | Type::Decimal { .. }) => {
                Scalar::Exact(Exact::from_float(number)?.fit(ty)?)
            }
            (Scalar::Exact(number), Type::Boolean) => Scalar::Boolean(number.sign() != 0),
            (Scalar::Boolean(truth), Type::Boolean) => Scalar::Boolean(truth),
            (Scalar::Boolean(truth), Type::Integer) => Scalar::integer(truth),
            (Scalar::Date(day), Type::Date) => Scalar::Date(Some(day).filter(calendar::in_range)?),
            (value, Type::Date) => return Scalar::Date(value.moment()?.date()).cast(ty),
            (value, Type::Timestamp) => Scalar::Timestamp(value.moment().filter(calendar::in_range)?),
            _ => return None,
        })
    }

    fn spell(self) -> Cow<'a, str> {
        match self {
            Scalar::Text(text) => text,
            Scalar::Exact(number) => number.to_string().into(),
            Scalar::Float(number) => format!("{number:?}").into(),
            Scalar::Boolean(truth) => if truth { "true" } else { "false" }.into(),
            Scalar::Date(day) => day.to_string().into(),
            Scalar::Timestamp(moment) => {
                let spelling = moment.to_string();
                if spelling.contains('.') { spelling.trim_end_matches('0').to_owned() } else { spelling }.into()
            }
        }
    }
}

fn read(text: &str, ty: Type) -> Option<Scalar<'static>> {
    match ty {
        Type::Float => text.parse().ok().map(Scalar::Float),
        Type::Boolean if text.eq_ignore_ascii_case("true") => Some(Scalar::Boolean(true)),
        Type::Boolean => text.eq_ignore_ascii_case("false").then_some(Scalar::Boolean(false)),
        Type::Date | Type::Timestamp => calendar::read_iso(text).map(Scalar::Timestamp),
        _ => Exact::parse(text).map(Scalar::Exact),
    }
}
