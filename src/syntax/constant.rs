//! Literal values and the names of types.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use nom::Parser;
use nom::sequence::separated_pair;

use super::cursor::{Cursor, Expected, Parsed, brackets, name, spanned, token};
use super::token::Kind;
use super::{Constant, Range};
use crate::base::{Diagnostic, Name, Type, Value};

/// Of a declared decimal.
pub const MAX_DIGITS: u8 = 38;

pub const TYPE_NAMES: [&str; 7] = ["text", "integer", "decimal", "float", "boolean", "date", "timestamp"];

pub fn starts_constant(input: Cursor<'_>) -> bool {
    match input.text() {
        "true" | "false" | "null" => true,
        "date" | "timestamp" => input.skip(1).token().kind == Kind::String,
        "-" => input.skip(1).token().kind == Kind::Number,
        _ => matches!(input.token().kind, Kind::String | Kind::Number),
    }
}

pub fn constant(input: Cursor<'_>) -> Parsed<'_, Constant> {
    if !starts_constant(input) {
        return input.expected(Expected::Phrase("a constant"));
    }
    let second = input.skip(1).token();
    let (length, value) = match input.text() {
        "true" => (1, Ok(Value::Boolean(true))),
        "false" => (1, Ok(Value::Boolean(false))),
        "null" => (1, Ok(Value::Null)),
        "date" => (2, date(&second.content()).map(Value::Date).ok_or_else(bad_date)),
        "timestamp" => (2, timestamp(&second.content()).map(Value::Timestamp).ok_or_else(bad_timestamp)),
        "-" => (2, number(&format!("-{}", second.text))),
        _ if input.token().kind == Kind::String => (1, Ok(Value::Text(input.token().content()))),
        digits => (1, number(digits)),
    };
    let rest = input.skip(length);
    let span = input.span_until(rest);
    match value {
        Ok(value) => Ok((rest, Constant { value, span })),
        Err(error) => input.refuse(error.at(span, "")),
    }
}

fn date(text: &str) -> Option<NaiveDate> {
    // A year of two digits is more likely a day in the wrong place.
    NaiveDate::parse_from_str(text, "%Y-%m-%d").ok().filter(|day| text.find('-') == Some(4) && day.year() > 0)
}

fn timestamp(text: &str) -> Option<NaiveDateTime> {
    let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let time = NaiveTime::parse_from_str(time, "%H:%M:%S%.f").or_else(|_| NaiveTime::parse_from_str(time, "%H:%M"));
    let time = time.ok().filter(|time| time.nanosecond() % 1000 == 0 && time.nanosecond() < 1_000_000_000)?;
    Some(date(day)?.and_time(time))
}

fn bad_date() -> Diagnostic {
    Diagnostic::error("this is not a date").help("write a day that exists, year first: `date '2024-12-31'`")
}

fn bad_timestamp() -> Diagnostic {
    Diagnostic::error("this is not a timestamp")
        .help("write it like `timestamp '2024-12-31 23:59:00'`, with at most 6 decimals and no time zone")
}

fn number(text: &str) -> Result<Value, Diagnostic> {
    let Ok(float) = text.parse::<f64>() else {
        return Err(Diagnostic::error(format!("`{text}` is not a number"))
            .help(format!("a name that starts with a digit needs quotes: `\"{text}\"`")));
    };
    if text.contains(['e', 'E']) {
        let value = float.is_finite().then_some(Value::Float(float.into()));
        return value.ok_or_else(|| Diagnostic::error("this number is too large for a float"));
    }
    text.parse().ok().map(Value::Integer).or_else(|| decimal(text)).ok_or_else(|| {
        Diagnostic::error(format!("this number has more than {MAX_DIGITS} digits"))
            .help("round it, or make it a float with an exponent, as in `1.5e40`")
    })
}

fn decimal(text: &str) -> Option<Value> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits: i128 = [whole, fraction].concat().parse().ok()?;
    let scale = u8::try_from(fraction.len()).ok()?;
    (scale <= MAX_DIGITS && digits.unsigned_abs() < 10_u128.pow(MAX_DIGITS.into()))
        .then_some(Value::Decimal { digits, scale })
}

pub fn string(input: Cursor<'_>) -> Parsed<'_, Name> {
    match input.token().kind {
        Kind::String => Ok((input.skip(1), input.token().content())),
        _ => input.expected(Expected::Phrase("a string")),
    }
}

pub fn ty(input: Cursor<'_>) -> Parsed<'_, Type> {
    let ty = match input.text() {
        "text" => Type::Text,
        "integer" => Type::Integer,
        "float" => Type::Float,
        "boolean" => Type::Boolean,
        "date" => Type::Date,
        "timestamp" => Type::Timestamp,
        "decimal" => return decimal_type(input),
        _ => return input.expected(Expected::Phrase("a type")),
    };
    Ok((input.skip(1), ty))
}

fn decimal_type(input: Cursor<'_>) -> Parsed<'_, Type> {
    let help = "`decimal(18, 2)` has 18 digits, 2 of them after the point";
    let Ok((rest, sizes)) = brackets(separated_pair(constant, token(","), constant)).parse(input.skip(1)) else {
        let error = Diagnostic::error("`decimal` needs a precision and a scale");
        return input.refuse(error.at(input.token().span, "").help(help));
    };
    match (sizes.0.value, sizes.1.value) {
        (Value::Integer(precision), Value::Integer(scale))
            if (1..=MAX_DIGITS.into()).contains(&precision) && (0..=precision).contains(&scale) =>
        {
            Ok((rest, Type::Decimal { precision: precision as u8, scale: scale as u8 }))
        }
        _ => {
            let error = format!("a decimal has 1 to {MAX_DIGITS} digits, and its scale is from 0 to that number");
            input.refuse(Diagnostic::error(error).at(input.span_until(rest), "").help(help))
        }
    }
}

pub fn range(input: Cursor<'_>) -> Parsed<'_, Range> {
    spanned(ty).map(|(ty, span)| Range::Bare(ty, span)).or(name.map(Range::Named)).parse(input)
}
