//! One parser for each kind of declaration, up to its `;`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::sequence::{preceded, separated_pair};

use super::body::{adornments, applied, body, column, settings, tuple};
use super::constant::{range, string, ty};
use super::cursor::{Cursor, Expected, Parsed, after, between, brackets, dotted_name, flag, list, list_or_none, name};
use super::cursor::{separated, spanned, token};
use super::expression::expression;
use super::token::Kind;
use super::tree::*;
use crate::base::Diagnostic;

/// The words that a declaration can start with.
pub const OPENERS: [&str; 13] = [
    "domain",
    "entity",
    "relationship",
    "assert",
    "source",
    "warehouse",
    "target",
    "convert",
    "match",
    "reconcile",
    "merging",
    "complete",
    "partial",
];

pub fn item(input: Cursor<'_>) -> Parsed<'_, Item> {
    let rest = input.skip(1);
    match input.text() {
        "domain" => domain(rest),
        "entity" => entity(rest),
        "relationship" => relationship(rest),
        "assert" => assertion(rest),
        "source" | "warehouse" => source(input, false),
        "complete" => source(rest, true),
        "target" => target(rest),
        "convert" => correspondence(rest, Verb::Convert, false),
        "partial" => correspondence(token("convert")(rest)?.0, Verb::Convert, true),
        "match" => correspondence(rest, Verb::Match, false),
        "reconcile" if rest.skip(1).text() == "(" => correspondence(rest, Verb::Reconcile, false),
        "reconcile" => preference(rest),
        "merging" => merging(rest),
        _ => input.expected(Expected::Phrase("a declaration")),
    }
}

fn domain(input: Cursor<'_>) -> Parsed<'_, Item> {
    let (rest, (declared, combination)) = (name, after("=", expression)).parse(input)?;
    let (rest, (parent, ty, condition)) = match combination {
        Some(_) => (rest, (None, None, None)),
        None => (after("isa", name), after(":", spanned(ty)), after("where", expression)).parse(rest)?,
    };
    Ok((rest, Item::Domain(Domain { name: declared, parent, ty, condition, combination })))
}

fn entity(input: Cursor<'_>) -> Parsed<'_, Item> {
    let parents = after("isa", list(name)).map(Option::unwrap_or_default);
    let members = opt(between("{", list_or_none(member), "}")).map(Option::unwrap_or_default);
    (name, parents, members)
        .map(|(name, parents, members)| Item::Entity(Entity { name, parents, members }))
        .parse(input)
}

fn member(input: Cursor<'_>) -> Parsed<'_, Member> {
    if input.text() == "key" && !matches!(input.skip(1).text(), ":" | "?") {
        return key.map(Member::Key).parse(input);
    }
    let (rest, (name, optional, ())) = (name, flag("?"), cut(token(":"))).parse(input)?;
    let many = rest.text() == "many" && rest.skip(1).token().is_name();
    let (rest, range) = cut(range).parse(rest.skip(many.into()))?;
    Ok((rest, Member::Attribute(Attribute { name, note: input.note(), optional, many, range })))
}

fn key(input: Cursor<'_>) -> Parsed<'_, Key> {
    spanned(applied("key", list(name))).map(|(names, span)| Key { names, span }).parse(input)
}

fn relationship(input: Cursor<'_>) -> Parsed<'_, Item> {
    let roles = brackets(list(separated_pair(name, token(":"), range)));
    let (mut rest, (name, roles, parent)) = (name, roles, after("isa", name)).parse(input)?;
    let mut keys = Vec::new();
    while let (next, Some(key)) = opt(key).parse(rest)? {
        keys.push(key);
        rest = next;
    }
    Ok((rest, Item::Relationship(Relationship { name, roles, parent, keys })))
}

fn assertion(input: Cursor<'_>) -> Parsed<'_, Item> {
    let (rest, (left, both_ways)) = (body, alt((value(false, token("->")), value(true, token("<->"))))).parse(input)?;
    let is_denial = !both_ways && rest.text() == "false" && !rest.skip(1).token().is_operator();
    let (rest, right) = if is_denial { (rest.skip(1), None) } else { body.map(Some).parse(rest)? };
    Ok((rest, Item::Assertion(Assertion { left, right, both_ways })))
}

fn source(input: Cursor<'_>, complete: bool) -> Parsed<'_, Item> {
    let (rest, warehouse) = alt((value(false, token("source")), value(true, token("warehouse")))).parse(input)?;
    let (rest, (name, columns)) = (dotted_name, brackets(list(column))).parse(rest)?;
    let (rest, (file, filter)) = (after("from", file), after("where", expression.map(Box::new))).parse(rest)?;
    let (rest, view) = view(rest, name, columns)?;
    Ok((rest, Item::Source(Source { complete, warehouse, view, file, filter })))
}

fn view(input: Cursor<'_>, name: Ident, columns: Vec<Column>) -> Parsed<'_, View> {
    let (rest, ((), body, adornments)) = (token(":-"), body, adornments).parse(input)?;
    Ok((rest, View { name, columns, body, adornments }))
}

fn file(input: Cursor<'_>) -> Parsed<'_, Box<File>> {
    let (rest, ((path, span), options)) = (spanned(string), after("with", settings)).parse(input)?;
    Ok((rest, Box::new(File { path, span, options: options.unwrap_or_default() })))
}

fn target(input: Cursor<'_>) -> Parsed<'_, Item> {
    let column = (column, after("=", aggregate)).map(|(column, aggregate)| Column { aggregate, ..column });
    let (rest, (name, columns)) = (dotted_name, brackets(list_or_none(column))).parse(input)?;
    view(rest, name, columns).map(|(rest, view)| (rest, Item::Target(view)))
}

fn aggregate(input: Cursor<'_>) -> Parsed<'_, Box<Aggregate>> {
    let function = alt((
        value(AggregateFunction::Sum, token("sum")),
        value(AggregateFunction::Avg, token("avg")),
        value(AggregateFunction::Min, token("min")),
        value(AggregateFunction::Max, token("max")),
        value(AggregateFunction::Count, token("count")),
    ));
    let (rest, (function, (argument, per))) = (function, brackets((expression, after("per", name)))).parse(input)?;
    Ok((rest, Box::new(Aggregate { function, argument, per, span: input.span_until(rest) })))
}

fn correspondence(input: Cursor<'_>, verb: Verb, partial: bool) -> Parsed<'_, Item> {
    let (rest, (name, (tuples, span))) = (name, spanned(brackets(list(tuple)))).parse(input)?;
    let (counts, shape) = match verb {
        Verb::Convert => (2..=2, "a conversion takes two tuples: `([inputs], [outputs])`"),
        Verb::Match => (2..=usize::MAX, "a match takes two tuples or more: `([a], [b])`"),
        Verb::Reconcile => (3..=usize::MAX, "`reconcile` takes three tuples or more: `([a], [b], [result])`"),
    };
    if !counts.contains(&tuples.len()) {
        return rest.refuse(Diagnostic::error(shape).at(span, format!("this has {}", tuples.len())));
    }
    let body = after(":-", body).map(Option::unwrap_or_default);
    let (rest, (body, adornments, program)) = (body, adornments, after("through", spanned(program))).parse(rest)?;
    Ok((rest, Item::Correspondence(Correspondence { verb, partial, name, tuples, body, adornments, program })))
}

fn program(input: Cursor<'_>) -> Parsed<'_, Program> {
    let next = input.skip(1);
    let is_keyword = !matches!(next.token().kind, Kind::Symbol | Kind::End) && !next.token().is_operator();
    match input.text() {
        "lookup" if is_keyword => file.map(Program::Lookup).parse(next),
        "external" if is_keyword => name.map(Program::External).parse(next),
        _ => list(expression).map(Program::Expressions).parse(input),
    }
}

fn preference(input: Cursor<'_>) -> Parsed<'_, Item> {
    (name, after(".", name), preceded(token("by"), list(spanned(choice))))
        .map(|(subject, attribute, choices)| Item::Preference(Preference { subject, attribute, choices }))
        .parse(input)
}

fn choice(input: Cursor<'_>) -> Parsed<'_, Choice> {
    alt((
        applied("prefer", list(dotted_name)).map(Choice::Prefer),
        applied("latest", name).map(Choice::Latest),
        value(Choice::Quality, token("quality")),
        value(Choice::Min, token("min")),
        value(Choice::Max, token("max")),
        value(Choice::Avg, token("avg")),
        value(Choice::Longest, token("longest")),
        value(Choice::MostFrequent, token("most_frequent")),
    ))
    .parse(input)
}

fn merging(input: Cursor<'_>) -> Parsed<'_, Item> {
    let parts = separated("and", separated_pair(name, token("from"), list(dotted_name)));
    let (rest, (target, parts)) = separated_pair(dotted_name, token(":"), parts).parse(input)?;
    let (rest, condition) = preceded((token("such"), token("that")), expression).parse(rest)?;
    let (rest, rows) = preceded(token("into"), separated("and", spanned(brackets(list(expression))))).parse(rest)?;
    Ok((rest, Item::Merging(Merging { target, parts, condition, rows })))
}
