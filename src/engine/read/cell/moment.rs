//! Reads dates and timestamps in the declared format, or in any spelling that has only one meaning.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use chrono::format::{Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::Misfit;

/// From 0001-01-01 to 9999-12-31, counted from 1970.
pub const DAYS: RangeInclusive<i64> = -719_162..=2_932_896;
pub const MICROS_PER_DAY: i64 = 86_400_000_000;

type Format<'a> = Vec<Item<'a>>;

/// The year comes first or the month is a word. `%B` takes a short name too, and a space any padding or none.
static DATES: LazyLock<[Format; 8]> = LazyLock::new(|| {
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%d/%B/%Y", "%B %d, %Y", "%B %d %Y"].map(compile)
});
static TIMES: LazyLock<[Format; 4]> =
    LazyLock::new(|| ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"].map(compile));

fn compile(format: &str) -> Format<'_> {
    StrftimeItems::new(format).collect()
}

pub struct Calendar<'a> {
    declared: Option<Format<'a>>,
    /// Under a format such as `%Y-%d-%m`, an ISO date no longer has only one meaning.
    allows_others: bool,
}

impl<'a> Calendar<'a> {
    pub fn new(format: Option<&'a str>) -> Self {
        let swaps =
            |format: &str| format.starts_with("%Y") && format.find('d').is_some_and(|day| Some(day) < format.find('m'));
        Self { declared: format.map(compile), allows_others: !format.is_some_and(swaps) }
    }

    /// In days from 1970.
    pub fn date(&self, text: &str) -> Result<i32, Misfit> {
        let moment = self.moment(text)?;
        if moment.time() == NaiveTime::MIN { Ok(moment.date().to_epoch_days()) } else { Err(Misfit::TimeOfDay) }
    }

    /// In microseconds from 1970.
    pub fn timestamp(&self, text: &str, round: bool) -> Result<i64, Misfit> {
        let moment = self.moment(text)?;
        let nanos = moment.nanosecond() % 1000;
        if nanos != 0 && !round {
            return Err(Misfit::TooPrecise);
        }
        Ok(moment.and_utc().timestamp_micros() + i64::from(nanos >= 500))
    }

    fn moment(&self, text: &str) -> Result<NaiveDateTime, Misfit> {
        let moment = match &self.declared {
            None => unambiguous(text)?,
            Some(format) => declared(text, format).or_else(|misfit| match misfit {
                Misfit::OtherFormat if self.allows_others => unambiguous(text).map_err(|_| misfit),
                _ => Err(misfit),
            })?,
        };
        let is_leap_second = moment.nanosecond() >= 1_000_000_000;
        if DAYS.contains(&moment.date().to_epoch_days().into()) && !is_leap_second {
            Ok(moment)
        } else {
            Err(Misfit::TooLarge)
        }
    }
}

fn declared(text: &str, format: &Format) -> Result<NaiveDateTime, Misfit> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, text, format.iter()).map_err(|_| Misfit::OtherFormat)?;
    if parsed.hour_mod_12().is_none() && parsed.timestamp().is_none() {
        let day = full_date(&parsed, text).ok_or(Misfit::OtherFormat)?;
        return Ok(day.and_time(time_after_date(rest)?));
    }
    let moment = match parsed.offset() {
        Some(_) => parsed.to_datetime().map(|moment| moment.naive_utc()),
        None => parsed.to_naive_datetime_with_offset(0),
    };
    moment.ok().filter(|moment| rest.is_empty() && has_full_year(moment.date(), text)).ok_or(Misfit::OtherFormat)
}

fn unambiguous(text: &str) -> Result<NaiveDateTime, Misfit> {
    let in_format = |format: &Format| {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, format.iter()).ok()?;
        Some((full_date(&parsed, text)?, rest))
    };
    match iso_date(text).or_else(|| DATES.iter().find_map(in_format)) {
        Some((day, rest)) => Ok(day.and_time(time_after_date(rest)?)),
        None if lacks_order(text) => Err(Misfit::DayOrder),
        None => Err(Misfit::Malformed),
    }
}

/// Nearly every date is written so, and chrono's general parser takes several times as long.
fn iso_date(text: &str) -> Option<(NaiveDate, &str)> {
    let (month, day, length) = match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _, ..] => (5, 8, 10),
        [b'1' | b'2', _, _, _, _, _, _, _] => (4, 6, 8),
        _ => return None,
    };
    let number = |start: usize, length: usize| digits(&text.as_bytes()[start..start + length]);
    Some((NaiveDate::from_ymd_opt(number(0, 4)? as i32, number(month, 2)?, number(day, 2)?)?, &text[length..]))
}

fn digits(bytes: &[u8]) -> Option<u32> {
    bytes.iter().try_fold(0, |number, byte| Some(number * 10 + char::from(*byte).to_digit(10)?))
}

fn full_date(parsed: &Parsed, text: &str) -> Option<NaiveDate> {
    parsed.to_naive_date().ok().filter(|day| has_full_year(*day, text))
}

/// chrono would read the `24` of `9 Mar 24` as the year 24.
fn has_full_year(day: NaiveDate, text: &str) -> bool {
    day.year() >= 1000 || text.contains(&format!("{:04}", day.year()))
}

/// Whether it has three parts, and starts with one that could be a day or a month.
fn lacks_order(text: &str) -> bool {
    let mut parts = text.split(['/', '.', '-', ' ']);
    parts.next().is_some_and(|first| first.len() <= 2 && digits(first.as_bytes()).is_some()) && parts.count() >= 2
}

/// Nothing is midnight. The only time zone that may be named is UTC.
fn time_after_date(rest: &str) -> Result<NaiveTime, Misfit> {
    if rest.is_empty() {
        return Ok(NaiveTime::MIN);
    }
    let text = rest.strip_prefix(['T', 't', ' ']).ok_or(Misfit::Malformed)?;
    let (clock, zone) = text.split_at(text.find(['Z', 'z', 'U', '+', '-']).unwrap_or(text.len()));
    let in_format = |format: &Format| {
        let mut parsed = Parsed::new();
        parse(&mut parsed, clock.trim(), format.iter()).and_then(|()| parsed.to_naive_time()).ok()
    };
    let time = iso_time(clock).or_else(|| TIMES.iter().find_map(in_format)).ok_or(Misfit::Malformed)?;
    if matches!(zone, "" | "Z" | "z" | "UTC" | "+00" | "+0000" | "+00:00") { Ok(time) } else { Err(Misfit::TimeZone) }
}

fn iso_time(clock: &str) -> Option<NaiveTime> {
    let bytes @ [_, _, b':', _, _, b':', _, _] = clock.as_bytes() else { return None };
    NaiveTime::from_hms_opt(digits(&bytes[..2])?, digits(&bytes[3..5])?, digits(&bytes[6..])?)
}
