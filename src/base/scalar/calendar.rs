//! Reading and writing dates and times.

use std::fmt::Write;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, Timelike};

/// The strftime fields that need no time zone and no locale.
const FIELDS: &str = "YymdejbBhaAHIMSpfFTDRuwUWVG%";

pub(super) fn in_range(day: &impl Datelike) -> bool {
    (1..=9999).contains(&day.year())
}

/// Reads `2024-02-29`, then maybe `T` or a space and `23:59`, `23:59:59` or `23:59:59.5`.
pub(super) fn read_iso(text: &str) -> Option<NaiveDateTime> {
    const SHAPE: &[u8] = b"0000-00-00 00:00:00.";
    let fits = text.bytes().enumerate().all(|(position, byte)| match SHAPE.get(position) {
        Some(b'0') | None => byte.is_ascii_digit(),
        Some(b' ') => matches!(byte, b' ' | b'T'),
        Some(mark) => byte == *mark,
    });
    if !fits || !matches!(text.len(), 10 | 16 | 19 | 21..) {
        return None;
    }
    let digit = |position| text.as_bytes().get(position).map_or(0, |digit: &u8| u32::from(digit - b'0'));
    let number = |start: usize, end| (start..end).fold(0, |number, position| number * 10 + digit(position));
    let time = NaiveTime::from_hms_micro_opt(number(11, 13), number(14, 16), number(17, 19), number(20, 26))?;
    Some(NaiveDate::from_ymd_opt(number(0, 4) as i32, number(5, 7), number(8, 10))?.and_time(time))
}

/// A strftime format.
#[derive(Debug)]
pub struct Format {
    reading: Vec<Item<'static>>,
    writing: Vec<Item<'static>>,
}

impl Format {
    pub fn new(format: &str) -> Result<Format, String> {
        let (mut reading, mut writing) = (String::new(), String::new());
        for piece in pieces(format) {
            if piece.starts_with('%') && (piece.len() == 1 || !piece.ends_with(|letter| FIELDS.contains(letter))) {
                return Err(format!("`{piece}` is not a field of a date format; write one like '%d/%m/%Y %H:%M:%S'"));
            }
            // To strftime `%f` is microseconds, and to chrono nanoseconds.
            let field = if piece == "%f" { "%6f" } else { piece };
            writing.push_str(field);
            match reading.strip_suffix('.') {
                Some(start) if piece == "%f" => reading = format!("{start}%.f"),
                _ => reading.push_str(field),
            }
        }
        let items = |spelling: &str| {
            StrftimeItems::new(spelling).parse_to_owned().map_err(|_| format!("'{format}' is not a date format"))
        };
        Ok(Format { reading: items(&reading)?, writing: items(&writing)? })
    }

    /// A missing month or day is the first, and a missing time is midnight.
    pub(super) fn read(&self, text: &str) -> Option<NaiveDateTime> {
        let mut fields = Parsed::new();
        chrono::format::parse(&mut fields, text.trim(), self.reading.iter()).ok()?;
        // POSIX starts the century of two-digit years in 1969, and chrono in 1970.
        if fields.year().is_none() && fields.year_mod_100() == Some(69) {
            fields.set_year(1969).ok()?;
        }
        let by_week = fields.isoweek().or(fields.week_from_mon()).or(fields.week_from_sun());
        if fields.day().or(fields.ordinal()).or(by_week).is_none() {
            fields.set_month(fields.month().unwrap_or(1).into()).and(fields.set_day(1)).ok()?;
        }
        let hour = fields.hour_div_12().unwrap_or(0) * 12 + fields.hour_mod_12().unwrap_or(0);
        let time = NaiveTime::from_hms_opt(hour, fields.minute().unwrap_or(0), fields.second().unwrap_or(0))?;
        let time = time.with_nanosecond(fields.nanosecond().unwrap_or(0))?.trunc_subsecs(6);
        // chrono would read the `24` of `9 Mar 24` as the year 24.
        let is_whole = |day: &NaiveDate| day.year() >= 1000 || text.contains(&format!("{:04}", day.year()));
        Some(fields.to_naive_date().ok().filter(is_whole)?.and_time(time))
    }

    pub(super) fn write(&self, moment: NaiveDateTime) -> Option<String> {
        let mut text = String::new();
        write!(text, "{}", moment.format_with_items(self.writing.iter())).ok().map(|()| text)
    }
}

/// Cuts a format into fields, such as `%d` and `%-d`, and single other characters.
pub fn pieces(mut format: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let count = 1 + usize::from(format.starts_with('%')) + usize::from(format.starts_with("%-"));
        let piece;
        (piece, format) = format.split_at(super::text::offset(format, count as i64));
        (!piece.is_empty()).then_some(piece)
    })
}
