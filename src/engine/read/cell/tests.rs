//! Every spelling that is accepted, with its value, and every one that is refused, with its reason.

use datafusion::arrow::util::display::ArrayFormatter;

use crate::base::{ReadOptions, Type};
use crate::engine::batch::SPELLING;

use super::ColumnBuilder;

const MONEY: Type = Type::Decimal { precision: 5, scale: 2 };

/// An expectation that starts with `!` is part of the reason why the cell does not fit.
#[track_caller]
fn expect(ty: Type, options: &ReadOptions, cases: &[(&str, &str)]) {
    let mut column = ColumnBuilder::new(ty, options);
    cases.iter().for_each(|(cell, _)| column.push_cell(cell));
    let cells = column.finish();
    for (row, (cell, expected)) in cases.iter().enumerate() {
        let spell = |column| ArrayFormatter::try_new(column, &SPELLING).unwrap().value(row).to_string();
        let (value, reason) = (spell(&cells.values), cells.reasons.as_deref().map(spell).unwrap_or_default());
        match expected.strip_prefix('!') {
            Some(part) => assert!(value.is_empty() && reason.contains(part), "{cell}: {value}{reason}"),
            None => assert_eq!((&*value, &*reason), (*expected, ""), "{cell}"),
        }
    }
}

fn dated(format: &str) -> ReadOptions {
    ReadOptions { date_format: Some(format.into()), ..ReadOptions::default() }
}

#[test]
fn integers() {
    let plain = ReadOptions::default();
    expect(Type::Integer, &plain, &[(" 007 ", "7"), ("+1", "1"), ("12.0", "12"), ("1.5E3", "1500"), ("", "")]);
    expect(Type::Integer, &plain, &[("12x", "!`12x` is not an integer"), ("1.5", "!round"), (" ", "!trim")]);
    expect(Type::Integer, &plain, &[("-9223372036854775808.0", "-9223372036854775808"), ("0e999", "0")]);
    expect(Type::Integer, &plain, &[("9223372036854775808", "!range"), ("1e999999999", "!range"), ("-", "!not")]);
}

#[test]
fn decimals() {
    let plain = ReadOptions::default();
    expect(MONEY, &plain, &[(".5", "0.50"), ("-1.2300", "-1.23"), ("999.99", "999.99"), ("1200e-3", "1.20")]);
    expect(MONEY, &plain, &[("1000", "!range"), ("0.001", "!round"), ("1,234", "!decimal = ','"), (".", "!not")]);
    let round = ReadOptions { round: true, ..ReadOptions::default() };
    expect(MONEY, &round, &[("0.005", "0.01"), ("-1.005", "-1.01"), ("0.0009", "0.00"), ("999.995", "!range")]);
    let comma = ReadOptions { decimal: Some(','), ..ReadOptions::default() };
    expect(MONEY, &comma, &[("1,5", "1.50"), ("1.234", "!no point")]);
    expect(Type::Float, &comma, &[("1,5e2", "150.0")]);
    let nines = "9".repeat(38);
    expect(Type::Decimal { precision: 38, scale: 0 }, &round, &[(&nines, &nines), (&format!("{nines}.5"), "!range")]);
}

#[test]
fn floats_booleans_and_text() {
    let plain = ReadOptions::default();
    expect(Type::Float, &plain, &[("0.1", "0.1"), ("-0", "0.0"), ("NaN", "!not"), ("1e999", "!range")]);
    expect(Type::Boolean, &plain, &[(" TRUE", "true"), ("False", "false"), ("2", "!true or false")]);
    expect(Type::Text, &plain, &[(" 007", " 007"), ("NA", "NA")]);
    let lenient = ReadOptions { trim: true, null: Some("NA".into()), ..ReadOptions::default() };
    expect(Type::Integer, &lenient, &[(" NA ", ""), (" ", "")]);
}

#[test]
fn dates() {
    let plain = ReadOptions::default();
    let spellings = ["2024/03/09", "2024-3-9", "20240309", "9 Mar 2024", "09-MAR-2024", "March 9, 2024"];
    for spelling in spellings.into_iter().chain(["2024-03-09", "2024-03-09 00:00:00", "2024-03-09T00:00:00.000Z"]) {
        expect(Type::Date, &plain, &[(spelling, "2024-03-09")]);
    }
    for ambiguous in ["03/04/2026", "03/04/05", "9 Mar 24", "1.2.2024"] {
        expect(Type::Date, &plain, &[(ambiguous, "!date_format")]);
    }
    expect(Type::Date, &plain, &[("2023-02-29", "!not a date"), ("2024-03-09 10:00", "!time of day")]);
    expect(Type::Date, &plain, &[("Mar 2024", "!not a date"), ("2024-03-091", "!not a date"), ("é€é", "!not")]);
    expect(Type::Date, &dated("%d/%m/%Y"), &[("03/04/2026", "2026-04-03"), ("03/04/26", "!date_format")]);
    expect(Type::Date, &dated("%Y-%d-%m"), &[("2024-03-09", "2024-09-03"), ("2024-03-19", "!date_format")]);
}

#[test]
fn timestamps() {
    let plain = ReadOptions::default();
    expect(Type::Timestamp, &plain, &[("2024-03-09", "2024-03-09 00:00:00"), ("2024-03-09 25:00:00", "!not")]);
    expect(Type::Timestamp, &plain, &[("2024-03-09T01:02:03.5Z", "2024-03-09 01:02:03.500")]);
    expect(Type::Timestamp, &plain, &[("9 Mar 2024 1:02 PM", "2024-03-09 13:02:00")]);
    expect(Type::Timestamp, &plain, &[("2024-03-09 01:02:03.0000001", "!round"), ("2024-03-09 01:02+02", "!zone")]);
    expect(Type::Timestamp, &dated("%d/%m/%Y"), &[("03/04/2026 10:30", "2026-04-03 10:30:00")]);
    expect(Type::Timestamp, &dated("%FT%T%z"), &[("2024-03-09T01:00:00+02:00", "2024-03-08 23:00:00")]);
}
