//! The meaning of every operation that gives null for null.

use std::borrow::Cow;
use std::cmp::Ordering;

use chrono::{Datelike, NaiveDate, TimeDelta, Timelike};
use regex::Regex;

use super::calendar::Format;
use super::{Exact, Scalar, pattern, text};
use crate::base::{Op, Type, Width};

/// An operation with its result type, to be applied to one row after another.
pub struct Function {
    op: Op,
    ty: Type,
    regex: Compiled<Regex>,
    format: Compiled<Format>,
}

/// The last pattern or format, which is nearly always the next one too.
struct Compiled<T>(Option<(String, Option<T>)>);

impl<T> Compiled<T> {
    fn get(&mut self, source: &str, compile: fn(&str) -> Result<T, String>) -> Option<&T> {
        self.0.take_if(|(last, _)| last != source);
        self.0.get_or_insert_with(|| (source.to_owned(), compile(source).ok())).1.as_ref()
    }
}

impl Function {
    pub fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, regex: Compiled(None), format: Compiled(None) }
    }

    /// `None` if it fails.
    pub fn apply<'a>(&mut self, args: &[Scalar<'a>]) -> Option<Scalar<'a>> {
        match (&self.op, args) {
            (Op::Cast, [value]) => value.clone(),
            (Op::Not, [Scalar::Boolean(truth)]) => Scalar::Boolean(!truth),
            (op, [left, right]) if op.is_comparison() => Scalar::Boolean(holds(op, left.compare(right)?)),
            (Op::MakeDate, [year, month, day]) => {
                let part = |part: &Scalar| u16::try_from(part.whole()?).ok();
                Scalar::Date(NaiveDate::from_ymd_opt(part(year)?.into(), part(month)?.into(), part(day)?.into())?)
            }
            (Op::Divide, [Scalar::Exact(left), Scalar::Exact(right)]) if self.ty == Type::Float => {
                Scalar::Float(left.ratio(right)?)
            }
            (op, [Scalar::Exact(left), Scalar::Exact(right)]) => Scalar::Exact(Self::exact(op, left, right, self.ty)?),
            (op, [Scalar::Exact(number)]) => Scalar::Exact(on_exact(op, number)?),
            (op, [Scalar::Float(number), rest @ ..]) => Scalar::Float(on_float(op, *number, rest)?),
            (_, [Scalar::Text(Cow::Borrowed(subject)), rest @ ..]) => self.on_text(subject, rest)?,
            (_, [Scalar::Text(Cow::Owned(subject)), rest @ ..]) => self.on_text(subject, rest)?.into_owned(),
            (_, [moment, rest @ ..]) => self.on_moment(moment, rest)?,
            (_, []) => return None,
        }
        .cast(self.ty)
    }

    /// Arithmetic on two integers or decimals, before the result is fitted to its type.
    #[inline]
    pub fn exact(op: &Op, left: &Exact, right: &Exact, ty: Type) -> Option<Exact> {
        match op {
            Op::Add => Some(left.plus(right)),
            Op::Subtract => Some(left.minus(right)),
            Op::Multiply => Some(left.times(right)),
            Op::Divide => left.over(right, Width::of_type(ty)?.scale as u8),
            Op::Remainder => left.remainder(right),
            Op::Round => Some(left.round(right.to_integer()?)),
            _ => None,
        }
    }

    fn on_text<'a>(&mut self, subject: &'a str, rest: &[Scalar]) -> Option<Scalar<'a>> {
        let word = |position: usize| rest.get(position)?.text();
        let whole = |position: usize| rest.get(position)?.whole();
        let compiled = &mut self.regex;
        let regex = || { compiled }.get(word(0)?, pattern::compile);
        Some(match self.op {
            Op::Length => Scalar::integer(text::length(subject)),
            Op::Strpos => {
                Scalar::integer(subject.find(word(0)?).map_or(0, |start| text::length(&subject[..start]) + 1))
            }
            Op::Levenshtein => Scalar::integer(strsim::levenshtein(subject, word(0)?) as u64),
            Op::JaroWinkler => Scalar::Float(text::jaro_winkler(subject, word(0)?)),
            Op::Like => Scalar::Boolean(text::like(subject, word(0)?)),
            Op::StartsWith => Scalar::Boolean(subject.starts_with(word(0)?)),
            Op::EndsWith => Scalar::Boolean(subject.ends_with(word(0)?)),
            Op::Contains => Scalar::Boolean(subject.contains(word(0)?)),
            Op::RegexpLike => Scalar::Boolean(regex()?.is_match(subject)),
            Op::RegexpExtract => Scalar::Text(pattern::extract(regex()?, subject, whole(1)?)?.into()),
            Op::RegexpReplace => Scalar::Text(pattern::replace(regex()?, subject, word(1)?)?),
            Op::ToDate | Op::ToTimestamp => Scalar::Timestamp(self.format.get(word(0)?, Format::new)?.read(subject)?),
            _ => Scalar::Text(reshape(&self.op, subject, rest)?),
        })
    }

    fn on_moment(&mut self, value: &Scalar, rest: &[Scalar]) -> Option<Scalar<'static>> {
        let moment = value.moment()?;
        Some(match (&self.op, rest) {
            (Op::Year, []) => Scalar::integer(moment.year()),
            (Op::Quarter, []) => Scalar::integer(moment.quarter()),
            (Op::Month, []) => Scalar::integer(moment.month()),
            (Op::Day, []) => Scalar::integer(moment.day()),
            (Op::Hour, []) => Scalar::integer(moment.hour()),
            (Op::Minute, []) => Scalar::integer(moment.minute()),
            (Op::Second, []) => Scalar::integer(moment.second()),
            (Op::Add, [days]) => shifted(moment.date(), days.whole()?)?,
            (Op::Subtract, [Scalar::Date(earlier)]) => Scalar::integer((moment.date() - *earlier).num_days()),
            (Op::Subtract, [days]) => shifted(moment.date(), days.whole()?.checked_neg()?)?,
            (Op::FormatDate, [Scalar::Text(format)]) => {
                Scalar::Text(self.format.get(format, Format::new)?.write(moment)?.into())
            }
            _ => return None,
        })
    }
}

fn holds(comparison: &Op, order: Ordering) -> bool {
    match comparison {
        Op::Equal => order.is_eq(),
        Op::NotEqual => order.is_ne(),
        Op::Less => order.is_lt(),
        Op::LessOrEqual => order.is_le(),
        Op::Greater => order.is_gt(),
        _ => order.is_ge(),
    }
}

fn shifted(day: NaiveDate, days: i64) -> Option<Scalar<'static>> {
    day.checked_add_signed(TimeDelta::try_days(days)?).map(Scalar::Date)
}

fn on_exact(op: &Op, number: &Exact) -> Option<Exact> {
    Some(match op {
        Op::Negate => Exact::Small(0, 0).minus(number),
        Op::Abs => number.times(&Exact::Small(number.sign(), 0)),
        Op::Sign => Exact::Small(number.sign(), 0),
        Op::Round => number.round(0),
        Op::Floor => number.whole_not(Ordering::Greater),
        Op::Ceil => number.whole_not(Ordering::Less),
        _ => return None,
    })
}

fn on_float(op: &Op, number: f64, rest: &[Scalar]) -> Option<f64> {
    Some(match (op, rest) {
        (Op::Add, [other]) => number + other.float()?,
        (Op::Subtract, [other]) => number - other.float()?,
        (Op::Multiply, [other]) => number * other.float()?,
        (Op::Divide, [other]) => number / other.float()?,
        (Op::Remainder, [other]) => number % other.float()?,
        (Op::Power, [other]) => number.powf(other.float()?),
        (Op::Round, [places]) => Exact::from_float(number)?.round(places.whole()?).to_float(),
        (Op::Round, []) => number.round(),
        (Op::Negate, []) => -number,
        (Op::Abs, []) => number.abs(),
        (Op::Sign, []) => f64::from(number.partial_cmp(&0.0)? as i8),
        (Op::Floor, []) => number.floor(),
        (Op::Ceil, []) => number.ceil(),
        (Op::Sqrt, []) => number.sqrt(),
        _ => return None,
    })
}

/// The functions from text to text that need nothing compiled.
fn reshape<'a>(op: &Op, subject: &'a str, rest: &[Scalar]) -> Option<Cow<'a, str>> {
    Some(match (op, rest) {
        (Op::Concat, _) => rest.iter().try_fold(subject.to_owned(), |start, part| Some(start + part.text()?))?.into(),
        (Op::Lower, []) => subject.to_lowercase().into(),
        (Op::Upper, []) => subject.to_uppercase().into(),
        (Op::Trim, []) => subject.trim().into(),
        (Op::Ltrim, []) => subject.trim_start().into(),
        (Op::Rtrim, []) => subject.trim_end().into(),
        (Op::Trim, [Scalar::Text(set)]) => subject.trim_matches(|letter| set.contains(letter)).into(),
        (Op::Ltrim, [Scalar::Text(set)]) => subject.trim_start_matches(|letter| set.contains(letter)).into(),
        (Op::Rtrim, [Scalar::Text(set)]) => subject.trim_end_matches(|letter| set.contains(letter)).into(),
        (Op::Substring, [from]) => subject[text::offset(subject, from.whole()?.saturating_sub(1))..].into(),
        (Op::Substring, [from, count]) => text::substring(subject, from.whole()?, count.whole()?)?.into(),
        (Op::Left, [count]) => text::left(subject, count.whole()?).into(),
        (Op::Right, [count]) => text::right(subject, count.whole()?).into(),
        (Op::Replace, [Scalar::Text(old), _]) if old.is_empty() => subject.into(),
        (Op::Replace, [old, new]) => subject.replace(old.text()?, new.text()?).into(),
        (Op::SplitPart, [separator, part]) => text::split_part(subject, separator.text()?, part.whole()?)?.into(),
        (Op::Lpad | Op::Rpad, [width, fill]) => {
            let (kept, filling) = text::padding(subject, width.whole()?, fill.text()?)?;
            if *op == Op::Lpad { filling + kept } else { kept.to_owned() + &filling }.into()
        }
        _ => return None,
    })
}
