//! Literals, columns and adornments: the parts that views and correspondences share.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::{preceded, separated_pair};

use super::constant::{constant, range, starts_constant, string};
use super::cursor::{Cursor, Expected, Parsed, Rule, after, between, brackets, dotted_name, flag, list, list_or_none};
use super::cursor::{name, separated, spanned, token};
use super::expression::{condition, expression};
use super::token::Kind;
use super::{Adornment, AdornmentKind, Atom, Body, Column, Constant, Field, Ident, Literal, LiteralKind, Term};

pub fn body(input: Cursor<'_>) -> Parsed<'_, Body> {
    separated("or", list(literal)).parse(input)
}

/// Looks ahead to choose the kind of literal, so that none is parsed twice.
fn literal(input: Cursor<'_>) -> Parsed<'_, Literal> {
    let second = input.skip(1);
    let is_prefix = !second.token().is_operator() || second.text() == "not";
    let (rest, kind) = match (input.text(), second.text()) {
        ("not", _) if is_prefix => prefixed(second, LiteralKind::Not)?,
        ("optional", _) if is_prefix => prefixed(second, LiteralKind::Optional)?,
        ("(", _) if !input.after_brackets().token().is_operator() => group(input)?,
        (_, "in") if second.skip(1).text() == "split" => split(input)?,
        (_, "(") if second.skip(1).text() == "[" => call(input)?,
        _ if starts_atom(input) => atom(input)?,
        (first, _) if matches!(input.token().kind, Kind::Symbol | Kind::End) && !matches!(first, "(" | "-") => {
            return input.expected(Expected::Phrase("an atom or a condition"));
        }
        _ => condition.map(LiteralKind::Condition).parse(input)?,
    };
    Ok((rest, Literal { kind, span: input.span_until(rest) }))
}

fn starts_atom(input: Cursor<'_>) -> bool {
    let open = input.skip(if input.skip(1).text() == "." { 3 } else { 1 });
    let is_case = || input.text() == "case" && open.after_brackets().text() == "when";
    input.token().is_name() && open.text() == "(" && !open.after_brackets().token().is_operator() && !is_case()
}

fn prefixed(input: Cursor<'_>, wrap: fn(Box<Literal>) -> LiteralKind) -> Parsed<'_, LiteralKind> {
    input.nested(literal).map(|(rest, inner)| (rest, wrap(Box::new(inner))))
}

fn group(input: Cursor<'_>) -> Parsed<'_, LiteralKind> {
    input.nested(|input| brackets(body).map(LiteralKind::Group).parse(input))
}

fn split(input: Cursor<'_>) -> Parsed<'_, LiteralKind> {
    let arguments = brackets((expression, token(","), string, flag(",")));
    let (rest, (part, (), (), (text, (), separator, _))) =
        (name, token("in"), token("split"), arguments).parse(input)?;
    Ok((rest, LiteralKind::Split(part, Box::new(text), separator)))
}

fn call(input: Cursor<'_>) -> Parsed<'_, LiteralKind> {
    (name, brackets(list(tuple))).map(|(callee, tuples)| LiteralKind::Call(callee, tuples)).parse(input)
}

fn atom(input: Cursor<'_>) -> Parsed<'_, LiteralKind> {
    let (rest, (first, second, terms)) = (name, after(".", name), brackets(list(term))).parse(input)?;
    let (qualifier, name) = match second {
        Some(second) => (Some(Box::new(first)), second),
        None => (None, first),
    };
    let (rest, fields) = opt(between("{", list_or_none(field), "}")).parse(rest)?;
    let (rest, table) = after("from", dotted_name.map(Box::new)).parse(rest)?;
    Ok((rest, LiteralKind::Atom(Atom { qualifier, name, terms, fields: fields.unwrap_or_default(), table })))
}

fn field(input: Cursor<'_>) -> Parsed<'_, Field> {
    (name, flag("?"), after(":", term)).map(|(name, optional, term)| Field { name, optional, term }).parse(input)
}

fn term(input: Cursor<'_>) -> Parsed<'_, Term> {
    match input.text() {
        "_" => Ok((input.skip(1), Term::Anonymous(input.token().span))),
        _ if starts_constant(input) => constant.map(Box::new).map(Term::Constant).parse(input),
        _ if input.token().is_name() => name.map(Term::Variable).parse(input),
        _ => input.expected(Expected::Phrase("a variable or a constant")),
    }
}

pub fn column(input: Cursor<'_>) -> Parsed<'_, Column> {
    (name, after("from", constant.map(Box::new)), after("::", range.map(Box::new)))
        .map(|(name, header, range)| Column { name, header, range, aggregate: None })
        .parse(input)
}

pub fn tuple(input: Cursor<'_>) -> Parsed<'_, Vec<Column>> {
    between("[", list(column), "]").parse(input)
}

/// `(name = constant, ...)`
pub fn settings(input: Cursor<'_>) -> Parsed<'_, Vec<(Ident, Constant)>> {
    brackets(list(separated_pair(name, token("="), constant))).parse(input)
}

/// `keyword(...)`
pub fn applied<'t, T>(keyword: &'static str, arguments: impl Rule<'t, T>) -> impl Rule<'t, T> {
    preceded(token(keyword), cut(brackets(arguments)))
}

pub fn adornments(input: Cursor<'_>) -> Parsed<'_, Vec<Adornment>> {
    let adornment = spanned(adornment).map(|(kind, span)| Adornment { kind, span });
    after("|", list(adornment)).map(Option::unwrap_or_default).parse(input)
}

fn adornment(input: Cursor<'_>) -> Parsed<'_, AdornmentKind> {
    if input.skip(1).text() == "::" {
        let (rest, (variable, range)) = separated_pair(name, token("::"), range).parse(input)?;
        return Ok((rest, AdornmentKind::Domain(variable, range)));
    }
    let identifier = alt((between("[", list(name), "]").map(Some), token("row").map(|()| None)));
    alt((
        applied("identify", separated_pair(identifier, token(","), name)).map(|(values, object)| match values {
            Some(values) => AdornmentKind::Identify(values, object),
            None => AdornmentKind::IdentifyRow(object),
        }),
        applied("key", list(name)).map(AdornmentKind::Key),
        preceded(token("quality"), cut(settings)).map(AdornmentKind::Quality),
        applied("without", list(dotted_name)).map(AdornmentKind::Without),
        applied("known", name).map(AdornmentKind::Known),
        applied("best", name).map(AdornmentKind::Best),
        token("one_to_one").map(|()| AdornmentKind::OneToOne),
        |input| Cursor::expected(input, Expected::Token("variable :: Domain")),
    ))
    .parse(input)
}
