//! SQL's expressions, by precedence climbing.

use nom::Parser;
use nom::combinator::cut;
use nom::sequence::{preceded, separated_pair};

use super::constant::{constant, starts_constant, ty};
use super::cursor::{Cursor, Expected, Parsed, after, brackets, dotted_name, flag, list, list_or_none, name};
use super::cursor::{separated, token};
use super::token::Kind;
use super::{Expr, ExprKind};
use crate::base::{Diagnostic, Op};

/// How many operations an expression may stack. `a + b + c` stacks two; any number of `and`s or `or`s, one.
pub const MAX_DEPTH: usize = 100;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Or,
    And,
    Not,
    Comparison,
    Concat,
    Sum,
    Product,
    Sign,
}

pub fn expression(input: Cursor<'_>) -> Parsed<'_, Expr> {
    input.nested(|input| climb(input, Level::Or))
}

/// An expression that stops at `and` and `or`, which belong to the body.
pub fn condition(input: Cursor<'_>) -> Parsed<'_, Expr> {
    let (rest, expr) = climb(input, Level::Comparison)?;
    if expr.is_comparison() {
        return Ok((rest, expr));
    }
    if expr.as_name().is_some() {
        _ = token("(")(rest);
    }
    rest.expected(Expected::Phrase("a comparison"))
}

/// An expression whose operators all bind at least as tightly as `loosest`.
fn climb(input: Cursor<'_>, loosest: Level) -> Parsed<'_, Expr> {
    let (mut rest, mut left) = prefixed(input, loosest)?;
    let mut compared = false;
    while let Some(level) = level(rest).filter(|level| *level >= loosest) {
        (rest, left) = match level {
            Level::Or => connective(input, left, rest, Op::Or, Level::And)?,
            Level::And => connective(input, left, rest, Op::And, Level::Not)?,
            Level::Comparison if compared => break,
            Level::Comparison => comparison(input, left, rest)?,
            Level::Concat => binary(input, left, rest, Level::Sum)?,
            Level::Sum => binary(input, left, rest, Level::Product)?,
            _ => binary(input, left, rest, Level::Sign)?,
        };
        compared = level <= Level::Comparison;
    }
    Ok((rest, left))
}

fn level(input: Cursor<'_>) -> Option<Level> {
    Some(match input.text() {
        "or" => Level::Or,
        "and" => Level::And,
        "||" => Level::Concat,
        "+" | "-" => Level::Sum,
        "*" | "/" | "%" => Level::Product,
        _ if input.token().is_operator() => Level::Comparison,
        _ => return None,
    })
}

fn node<'t>(start: Cursor<'t>, rest: Cursor<'t>, kind: ExprKind, args: Vec<Expr>) -> Parsed<'t, Expr> {
    let (span, depth) = (start.span_until(rest), args.iter().map(|arg| arg.depth + 1).max().unwrap_or(0));
    if depth > MAX_DEPTH {
        let error = Diagnostic::error(format!("this expression stacks more than {MAX_DEPTH} operations"));
        return rest
            .refuse(error.at(start.token().span, "").help("group its terms with brackets: `(a + b) + (c + d)`"));
    }
    Ok((rest, Expr { kind, args, span, depth }))
}

fn operation<'t>(start: Cursor<'t>, rest: Cursor<'t>, op: Op, args: Vec<Expr>) -> Parsed<'t, Expr> {
    node(start, rest, ExprKind::Operator(op), args)
}

fn connective<'t>(start: Cursor<'t>, first: Expr, input: Cursor<'t>, op: Op, tighter: Level) -> Parsed<'t, Expr> {
    let word = if op == Op::Or { "or" } else { "and" };
    let (rest, mut args) = separated(word, |input| climb(input, tighter)).parse(input.skip(1))?;
    args.insert(0, first);
    operation(start, rest, op, args)
}

fn binary<'t>(start: Cursor<'t>, left: Expr, input: Cursor<'t>, tighter: Level) -> Parsed<'t, Expr> {
    let op = match input.text() {
        "+" => Op::Add,
        "-" => Op::Subtract,
        "*" => Op::Multiply,
        "/" => Op::Divide,
        "%" => Op::Remainder,
        "||" => Op::Concat,
        "=" => Op::Equal,
        "<>" => Op::NotEqual,
        "<" => Op::Less,
        "<=" => Op::LessOrEqual,
        ">" => Op::Greater,
        ">=" => Op::GreaterOrEqual,
        _ => Op::Like,
    };
    let (rest, right) = climb(input.skip(1), tighter)?;
    operation(start, rest, op, vec![left, right])
}

fn comparison<'t>(start: Cursor<'t>, left: Expr, input: Cursor<'t>) -> Parsed<'t, Expr> {
    let (negated, (rest, test)) = match input.text() {
        "is" => {
            let (rest, (negated, ())) = (flag("not"), token("null")).parse(input.skip(1))?;
            (negated, operation(start, rest, Op::IsNull, vec![left])?)
        }
        "not" => (true, word_comparison(start, left, input.skip(1))?),
        "in" | "like" | "between" => (false, word_comparison(start, left, input)?),
        _ => (false, binary(start, left, input, Level::Concat)?),
    };
    if negated { operation(start, rest, Op::Not, vec![test]) } else { Ok((rest, test)) }
}

fn word_comparison<'t>(start: Cursor<'t>, left: Expr, input: Cursor<'t>) -> Parsed<'t, Expr> {
    if let Ok((rest, ())) = token("in")(input) {
        let (rest, mut args) = brackets(list(expression)).parse(rest)?;
        args.insert(0, left);
        return operation(start, rest, Op::In, args);
    }
    if token("like")(input).is_ok() {
        return binary(start, left, input, Level::Concat);
    }
    let bound = |input| climb(input, Level::Concat);
    let (rest, (low, high)) = preceded(token("between"), separated_pair(bound, token("and"), bound)).parse(input)?;
    node(start, rest, ExprKind::Between, vec![left, low, high])
}

fn prefixed(input: Cursor<'_>, loosest: Level) -> Parsed<'_, Expr> {
    let (op, level) = match input.text() {
        "not" if loosest <= Level::Not => (Op::Not, Level::Not),
        "-" if !starts_constant(input) => (Op::Negate, Level::Sign),
        _ => return operand(input),
    };
    let (rest, operand) = input.skip(1).nested(|input| climb(input, level))?;
    operation(input, rest, op, vec![operand])
}

fn operand(input: Cursor<'_>) -> Parsed<'_, Expr> {
    match (input.text(), input.skip(1).text()) {
        ("(", _) => brackets(expression).parse(input),
        ("cast", "(") => cast(input),
        ("case", _) if starts_case(input.skip(1)) => case(input),
        _ if starts_constant(input) => leaf(input, constant.map(|found| ExprKind::Constant(found.value)).parse(input)),
        _ if !input.token().is_name() => input.expected(Expected::Phrase("an expression")),
        (_, "(") => call(input),
        _ => leaf(input, dotted_name.map(|name| ExprKind::Name(name.text)).parse(input)),
    }
}

fn leaf<'t>(start: Cursor<'t>, parsed: Parsed<'t, ExprKind>) -> Parsed<'t, Expr> {
    parsed.and_then(|(rest, kind)| node(start, rest, kind, Vec::new()))
}

fn call(input: Cursor<'_>) -> Parsed<'_, Expr> {
    let (rest, function) = name(input)?;
    let (rest, args) = brackets(list_or_none(expression)).parse(rest)?;
    node(input, rest, ExprKind::Function(Box::new(function)), args)
}

fn cast(input: Cursor<'_>) -> Parsed<'_, Expr> {
    let (rest, (operand, ty)) = brackets(separated_pair(expression, token("as"), ty)).parse(input.skip(1))?;
    node(input, rest, ExprKind::Cast(ty), vec![operand])
}

/// Whether what follows the word `case` makes it a keyword and not a variable.
fn starts_case(next: Cursor<'_>) -> bool {
    let ends_operand = matches!(next.text(), "and" | "or" | "then" | "else" | "end" | "as" | "per" | "through");
    let is_operand = next.token().kind != Kind::Symbol && !next.token().is_operator() && !ends_operand;
    is_operand || next.text() == "("
}

fn case(input: Cursor<'_>) -> Parsed<'_, Expr> {
    let (mut rest, mut args) = (input.skip(1), Vec::new());
    let subject = rest.text() != "when";
    if subject {
        let (next, subject) = expression(rest)?;
        args.push(subject);
        rest = next;
    }
    let arm = separated_pair(expression, token("then"), expression);
    let (rest, arms) = cut(preceded(token("when"), separated("when", arm))).parse(rest)?;
    let (rest, (otherwise, ())) = cut((after("else", expression), token("end"))).parse(rest)?;
    args.extend(arms.into_iter().flat_map(<[Expr; 2]>::from).chain(otherwise));
    node(input, rest, ExprKind::Case { subject }, args)
}
