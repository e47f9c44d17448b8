//! The operators and functions of the expression language.

use super::Name;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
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
    Length,
    Substring,
    Replace,
    SplitPart,
    Lpad,
    RegexpReplace,
    Levenshtein,
    Abs,
    Round,
    Floor,
    Ceil,
    Coalesce,
    NullIf,
    Least,
    Greatest,
    Year,
    Month,
    Day,
    ToDate,
    FormatDate,
    /// A function that the database or the library's caller supplies, and which of its results to take.
    External(Name, u8),
}
