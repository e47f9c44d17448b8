//! Other representations of numbers and texts, and the conversions that lead back from them.
//!
//! Every chain is exact. So the reference never converts: a value is written out in its column's domain, and the
//! product has to find the way back.

use super::body::{Sort, VALUES, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Centimetre,
    /// Two conversions away from `Metre`.
    Notch,
    /// Has two spellings for each `Code`.
    Label,
    /// Two lookups away from `Code`.
    Alias,
}

impl Domain {
    pub fn sort(self) -> Sort {
        match self {
            Domain::Centimetre | Domain::Notch => Sort::Number,
            Domain::Label | Domain::Alias => Sort::Text,
        }
    }
}

pub const DECLARATIONS: &str = "\
domain Metre: integer;
domain Centimetre: integer;
domain Notch: decimal(10, 1);
domain Code: text;
domain Label: text;
domain Alias: text;
convert to_metre([c :: Centimetre], [m :: Metre]) through c / 100;
convert to_centimetre([m :: Metre], [c :: Centimetre]) through m * 100;
convert from_notch([n :: Notch], [c :: Centimetre]) through (n - 3) * 8;
convert from_label([label :: Label], [code :: Code]) through lookup 'labels.csv';
convert from_alias([alias :: Alias], [label :: Label]) through lookup 'aliases.csv';
";

/// A value as a cell of row number `row`.
pub fn cell(value: Value, domain: Option<Domain>, row: usize) -> String {
    match (value, domain) {
        (Value::Number(metres), None) => metres.to_string(),
        (Value::Number(metres), Some(Domain::Centimetre)) => (metres * 100).to_string(),
        (Value::Number(metres), Some(Domain::Notch)) => (metres as f64 * 12.5 + 3.0).to_string(),
        (Value::Text(code), None) => code.to_string(),
        (Value::Text(code), Some(Domain::Label)) => format!("label_{code}{}", row % 2),
        (Value::Text(code), Some(Domain::Alias)) => format!("alias_{code}"),
        _ => panic!("{value:?} has no spelling in {domain:?}"),
    }
}

/// The name and the text of each lookup file.
pub fn lookups() -> [(String, String); 2] {
    let lines = |from, to, row| -> String {
        let codes = (0..VALUES).map(|index| Sort::Text.value(index));
        codes.map(|code| format!("{},{}\n", cell(code, Some(from), row), cell(code, to, row))).collect()
    };
    [
        (
            "labels.csv".into(),
            format!("label,code\n{}{}", lines(Domain::Label, None, 0), lines(Domain::Label, None, 1)),
        ),
        ("aliases.csv".into(), format!("alias,label\n{}", lines(Domain::Alias, Some(Domain::Label), 0))),
    ]
}
