//! The input of the `nom` parsers: a position among tokens, which remembers the furthest failure.

use std::cell::RefCell;

use nom::combinator::{cut, opt};
use nom::error::{ErrorKind, ParseError};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use smallvec::SmallVec;

use super::Ident;
use super::token::{Kind, Token};
use crate::base::{Diagnostic, Span};

/// How deep brackets, calls, `not` and `optional` may nest.
pub const MAX_NESTING: usize = 50;

pub struct Context<'t> {
    text: &'t str,
    /// The last one ends the statement.
    tokens: &'t [Token<'t>],
    furthest: RefCell<Failure>,
}

impl<'t> Context<'t> {
    pub fn new(text: &'t str, tokens: &'t [Token<'t>]) -> Self {
        Self { text, tokens, furthest: RefCell::default() }
    }
}

#[derive(Default)]
pub struct Failure {
    pub position: usize,
    pub expected: SmallVec<[Expected; 12]>,
    /// Set when more is known than what was expected.
    pub diagnostic: Option<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expected {
    Token(&'static str),
    /// As in "a name".
    Phrase(&'static str),
}

/// A parser did not match. The reason is in the [`Context`].
pub struct Mismatch;

impl ParseError<Cursor<'_>> for Mismatch {
    fn from_error_kind(_: Cursor<'_>, _: ErrorKind) -> Self {
        Mismatch
    }

    fn append(_: Cursor<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub type Parsed<'t, T> = IResult<Cursor<'t>, T, Mismatch>;

/// Shorthand for a `nom` parser of tokens.
pub trait Rule<'t, T>: Parser<Cursor<'t>, Output = T, Error = Mismatch> {}

impl<'t, T, P: Parser<Cursor<'t>, Output = T, Error = Mismatch>> Rule<'t, T> for P {}

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    context: &'t Context<'t>,
    position: u32,
    nesting: u32,
}

impl<'t> Cursor<'t> {
    pub fn new(context: &'t Context<'t>, position: usize) -> Self {
        Self { context, position: position as u32, nesting: 0 }
    }

    pub fn position(self) -> usize {
        self.position as usize
    }

    pub fn token(self) -> &'t Token<'t> {
        &self.context.tokens[self.position()]
    }

    pub fn text(self) -> &'t str {
        self.token().text
    }

    pub fn previous(self) -> Option<&'t Token<'t>> {
        self.context.tokens[..self.position()].last()
    }

    /// Never moves past the end of the statement.
    pub fn skip(self, count: usize) -> Self {
        Self { position: (self.position() + count).min(self.context.tokens.len() - 1) as u32, ..self }
    }

    /// The tokens from here up to `rest`.
    pub fn until(self, rest: Self) -> &'t [Token<'t>] {
        &self.context.tokens[self.position()..rest.position()]
    }

    pub fn span_until(self, rest: Self) -> Span {
        self.token().span.to(self.until(rest).last().unwrap_or(self.token()).span)
    }

    /// What follows the bracket that closes the one here.
    pub fn after_brackets(self) -> Self {
        let mut depth = 0;
        let inside = self.context.tokens[self.position()..].iter().take_while(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth > 0
        });
        self.skip(inside.count() + 1)
    }

    /// The space and comments before the token.
    pub fn lead(self) -> &'t str {
        &self.context.text[self.token().lead as usize..self.token().span.start as usize]
    }

    /// The `///` lines before the token.
    pub fn note(self) -> Option<String> {
        let lines = self.lead().lines().filter_map(|line| line.trim().strip_prefix("///"));
        let lines: Vec<_> = lines.filter(|line| !line.starts_with('/')).map(str::trim).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn expected<T>(self, expected: Expected) -> Parsed<'t, T> {
        let mut furthest = self.context.furthest.borrow_mut();
        if self.position() > furthest.position {
            furthest.position = self.position();
            furthest.expected.clear();
        }
        if self.position() == furthest.position {
            furthest.expected.push(expected);
        }
        Err(nom::Err::Error(Mismatch))
    }

    /// Gives up on the declaration.
    pub fn refuse<T>(self, diagnostic: Diagnostic) -> Parsed<'t, T> {
        let failure = Failure { position: self.position(), diagnostic: Some(diagnostic), ..Failure::default() };
        self.context.furthest.replace(failure);
        Err(nom::Err::Failure(Mismatch))
    }

    pub fn take_failure(self) -> Failure {
        self.context.furthest.take()
    }

    /// Runs a parser that may come back to itself.
    pub fn nested<T>(self, parser: impl FnOnce(Self) -> Parsed<'t, T>) -> Parsed<'t, T> {
        if self.nesting as usize >= MAX_NESTING {
            let error = Diagnostic::error(format!("this is nested more than {MAX_NESTING} levels deep"));
            return self.refuse(error.at(self.token().span, "").help("compute a part first, with `v = ...`"));
        }
        let (rest, output) = parser(Self { nesting: self.nesting + 1, ..self })?;
        Ok((Self { nesting: self.nesting, ..rest }, output))
    }

    /// Whether a comma before this token was a trailing one.
    fn ends_list(self) -> bool {
        let next = self.skip(1).token();
        match self.text() {
            ")" | "]" | "}" | "{" | "|" | "->" | "<->" => true,
            "or" | "and" | "such" | "through" => {
                (next.kind != Kind::Symbol || next.text == "(") && !matches!(next.text, "from" | "in" | "is" | "like")
            }
            _ => self.token().ends_statement(),
        }
    }
}

/// A keyword or a symbol.
pub fn token<'t>(text: &'static str) -> impl Fn(Cursor<'t>) -> Parsed<'t, ()> {
    move |input| if input.text() == text { Ok((input.skip(1), ())) } else { input.expected(Expected::Token(text)) }
}

pub fn flag<'t>(text: &'static str) -> impl Rule<'t, bool> {
    opt(token(text)).map(|found| found.is_some())
}

/// `rule`, if `text` comes to announce it.
pub fn after<'t, T>(text: &'static str, rule: impl Rule<'t, T>) -> impl Rule<'t, Option<T>> {
    opt(preceded(token(text), cut(rule)))
}

pub fn name(input: Cursor<'_>) -> Parsed<'_, Ident> {
    let token = input.token();
    if !token.is_name() {
        return input.expected(Expected::Phrase("a name"));
    }
    if token.text == "\"\"" {
        return input.refuse(Diagnostic::error("a name cannot be empty").at(token.span, "").help("empty text is `''`"));
    }
    Ok((input.skip(1), Ident { text: token.content(), span: token.span }))
}

/// `NAME` or `NAME.NAME`, as one name.
pub fn dotted_name(input: Cursor<'_>) -> Parsed<'_, Ident> {
    let (rest, first) = name(input)?;
    if rest.text() != "." {
        return Ok((rest, first));
    }
    let (rest, last) = cut(name).parse(rest.skip(1))?;
    Ok((rest, first.dot(&last)))
}

pub fn spanned<'t, T>(mut rule: impl Rule<'t, T>) -> impl Rule<'t, (T, Span)> {
    move |input: Cursor<'t>| rule.parse(input).map(|(rest, output)| (rest, (output, input.span_until(rest))))
}

/// One or more, with `separator` between them. A comma may also come last.
pub fn separated<'t, T>(separator: &'static str, mut item: impl Rule<'t, T>) -> impl Rule<'t, Vec<T>> {
    move |input: Cursor<'t>| {
        let (mut rest, first) = item.parse(input)?;
        let mut items = Vec::with_capacity(if rest.text() == separator { 4 } else { 1 });
        items.push(first);
        while let Ok((next, ())) = token(separator)(rest) {
            if separator == "," && next.ends_list() {
                return Ok((next, items));
            }
            let (next, output) = item.parse(next).map_err(|_| nom::Err::Failure(Mismatch))?;
            items.push(output);
            rest = next;
        }
        Ok((rest, items))
    }
}

pub fn list<'t, T>(item: impl Rule<'t, T>) -> impl Rule<'t, Vec<T>> {
    separated(",", item)
}

pub fn list_or_none<'t, T>(item: impl Rule<'t, T>) -> impl Rule<'t, Vec<T>> {
    opt(list(item)).map(Option::unwrap_or_default)
}

pub fn between<'t, T>(open: &'static str, rule: impl Rule<'t, T>, close: &'static str) -> impl Rule<'t, T> {
    delimited(token(open), cut(rule), cut(token(close)))
}

pub fn brackets<'t, T>(rule: impl Rule<'t, T>) -> impl Rule<'t, T> {
    between("(", rule, ")")
}
