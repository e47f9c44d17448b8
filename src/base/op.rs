//! The operators and functions of the expression language.

use super::Name;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// Numbers, or a date and then a number of days.
    Add,
    Subtract,
    Multiply,
    /// The exact quotient, rounded once to the type of the call.
    Divide,
    Remainder,
    Negate,
    Concat,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equal, or both null. Only plans use it.
    Same,
    /// Of any number of arguments.
    And,
    /// Of any number of arguments.
    Or,
    Not,
    IsNull,
    /// The value, then the list.
    In,
    Like,
    /// Pairs of a condition and a result, then the result when none holds.
    Case,
    /// To the type of the call, rounding half away from zero.
    Cast,
    Lower,
    Upper,
    Trim,
    Ltrim,
    Rtrim,
    Length,
    Substring,
    Left,
    Right,
    Strpos,
    StartsWith,
    EndsWith,
    Contains,
    Replace,
    SplitPart,
    Lpad,
    Rpad,
    RegexpLike,
    RegexpExtract,
    RegexpReplace,
    Levenshtein,
    JaroWinkler,
    Abs,
    Sign,
    Round,
    Floor,
    Ceil,
    Power,
    Sqrt,
    Coalesce,
    NullIf,
    Least,
    Greatest,
    Year,
    Quarter,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    MakeDate,
    ToDate,
    ToTimestamp,
    FormatDate,
    /// A function that the database or the library's caller supplies, and which of its results to take.
    External(Name, u8),
}

/// An operation's first name is the one that is printed.
const FUNCTIONS: &[(&str, Op)] = &[
    ("abs", Op::Abs),
    ("ceil", Op::Ceil),
    ("ceiling", Op::Ceil),
    ("coalesce", Op::Coalesce),
    ("contains", Op::Contains),
    ("day", Op::Day),
    ("ends_with", Op::EndsWith),
    ("floor", Op::Floor),
    ("format_date", Op::FormatDate),
    ("greatest", Op::Greatest),
    ("hour", Op::Hour),
    ("jaro_winkler", Op::JaroWinkler),
    ("least", Op::Least),
    ("left", Op::Left),
    ("length", Op::Length),
    ("levenshtein", Op::Levenshtein),
    ("lower", Op::Lower),
    ("lpad", Op::Lpad),
    ("ltrim", Op::Ltrim),
    ("make_date", Op::MakeDate),
    ("minute", Op::Minute),
    ("mod", Op::Remainder),
    ("month", Op::Month),
    ("nullif", Op::NullIf),
    ("power", Op::Power),
    ("quarter", Op::Quarter),
    ("regexp_extract", Op::RegexpExtract),
    ("regexp_like", Op::RegexpLike),
    ("regexp_replace", Op::RegexpReplace),
    ("replace", Op::Replace),
    ("right", Op::Right),
    ("round", Op::Round),
    ("rpad", Op::Rpad),
    ("rtrim", Op::Rtrim),
    ("second", Op::Second),
    ("sign", Op::Sign),
    ("split_part", Op::SplitPart),
    ("sqrt", Op::Sqrt),
    ("starts_with", Op::StartsWith),
    ("strpos", Op::Strpos),
    ("substring", Op::Substring),
    ("substr", Op::Substring),
    ("to_date", Op::ToDate),
    ("to_timestamp", Op::ToTimestamp),
    ("trim", Op::Trim),
    ("upper", Op::Upper),
    ("year", Op::Year),
];

impl Op {
    /// The function of this name, in any letter case.
    pub fn function(name: &str) -> Option<Op> {
        FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, op)| op.clone())
    }

    pub fn function_names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|(name, _)| *name)
    }

    /// As the language spells it.
    pub fn name(&self) -> &str {
        match self {
            Op::Add => "+",
            Op::Subtract | Op::Negate => "-",
            Op::Multiply => "*",
            Op::Divide => "/",
            Op::Remainder => "%",
            Op::Concat => "||",
            Op::Equal => "=",
            Op::NotEqual => "<>",
            Op::Less => "<",
            Op::LessOrEqual => "<=",
            Op::Greater => ">",
            Op::GreaterOrEqual => ">=",
            Op::Same => "is not distinct from",
            Op::And => "and",
            Op::Or => "or",
            Op::Not => "not",
            Op::IsNull => "is null",
            Op::In => "in",
            Op::Like => "like",
            Op::Case => "case",
            Op::Cast => "cast",
            Op::External(name, _) => name,
            _ => FUNCTIONS.iter().find(|(_, op)| op == self).map_or("", |(name, _)| name),
        }
    }

    /// Whether it is one of `= <> < <= > >=`.
    pub fn is_comparison(&self) -> bool {
        matches!(self, Op::Equal | Op::NotEqual | Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual)
    }

    /// Whether a null in any argument makes the result null.
    pub fn is_strict(&self) -> bool {
        let connects = matches!(self, Op::And | Op::Or | Op::In | Op::Same | Op::IsNull);
        !connects && !matches!(self, Op::Case | Op::Coalesce | Op::NullIf | Op::Least | Op::Greatest)
    }
}
