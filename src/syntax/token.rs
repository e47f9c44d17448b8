//! Splits text into words, quotations, numbers and symbols. It never fails: the parser refuses what it cannot use.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, recognize};
use nom::multi::{many0_count, many1_count};
use nom::{IResult, Parser};

use crate::base::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    QuotedName,
    String,
    /// A quotation that its line does not close.
    Unclosed,
    Number,
    /// Any other character, or one of the operators of several.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    /// With its quotes, so a quoted name never equals a keyword.
    pub text: &'t str,
    pub span: Span,
    /// Where the space and comments before it start.
    pub lead: u32,
}

impl Token<'_> {
    pub fn ends_statement(&self) -> bool {
        self.kind == Kind::End || self.text == ";"
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::QuotedName) && self.text != "_"
    }

    /// Whether it can follow an operand, which tells a variable from a keyword spelled the same.
    pub fn is_operator(&self) -> bool {
        matches!(self.text, "=" | "<>" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%" | "||")
            || matches!(self.text, "in" | "like" | "is" | "not" | "between")
    }

    /// Its text without quotes.
    pub fn content(&self) -> Name {
        if !matches!(self.kind, Kind::String | Kind::QuotedName) {
            return self.text.into();
        }
        let quote = &self.text[..1];
        self.text[1..self.text.len() - 1].replace(&quote.repeat(2), quote).into()
    }
}

pub struct Lexer<'t> {
    file: u32,
    length: usize,
    rest: &'t str,
}

impl<'t> Lexer<'t> {
    pub fn new(file: u32, text: &'t str) -> Self {
        Self { file, length: text.len(), rest: text.trim_start_matches('\u{feff}') }
    }

    /// Replaces `tokens` by those up to and including the next `;` or the end. False if there are no more.
    pub fn statement(&mut self, tokens: &mut Vec<Token<'t>>) -> bool {
        tokens.clear();
        loop {
            let token = self.token();
            tokens.push(token);
            if token.ends_statement() {
                return tokens[0].kind != Kind::End;
            }
        }
    }

    fn offset(&self) -> u32 {
        (self.length - self.rest.len()) as u32
    }

    fn token(&mut self) -> Token<'t> {
        let lead = self.offset();
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        let start = self.offset();
        let (kind, length) = classify(self.rest);
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        Token { kind, text, span: Span { file: self.file, start, end: self.offset() }, lead }
    }
}

type Lexed<'t> = IResult<&'t str, &'t str, ()>;

/// The kind and length of the token at the start of `text`.
fn classify(text: &str) -> (Kind, usize) {
    let Some(first) = text.chars().next() else { return (Kind::End, 0) };
    let (kind, lexed) = match first {
        '(' | ')' | ',' => return (Kind::Symbol, 1),
        '\'' => (Kind::String, quotation(first, text)),
        '"' => (Kind::QuotedName, quotation(first, text)),
        '0'..='9' => (Kind::Number, number(text)),
        _ if is_word_character(first) => (Kind::Word, take_while1(is_word_character)(text)),
        _ => (Kind::Symbol, long_symbol(text)),
    };
    match lexed {
        Ok((_, token)) => (kind, token.len()),
        Err(_) if kind == Kind::Symbol => (kind, first.len_utf8()),
        Err(_) => (Kind::Unclosed, text.find(['\r', '\n']).unwrap_or(text.len())),
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// A doubled quote reads as two quotations that touch.
fn quotation(quote: char, text: &str) -> Lexed<'_> {
    recognize(many1_count((char(quote), take_till(|c| c == quote || c == '\n'), char(quote)))).parse(text)
}

fn number(text: &str) -> Lexed<'_> {
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    // Letters that touch it are kept, so that `2nd` is refused whole.
    let letters = many0_count(take_while1(is_word_character));
    recognize((digit1, opt((char('.'), digit1)), opt(exponent), letters)).parse(text)
}

fn long_symbol(text: &str) -> Lexed<'_> {
    // In `{ qty:-1 }` the minus belongs to the number.
    if text.strip_prefix(":-").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        return tag(":")(text);
    }
    let mistakes = alt((tag("!="), tag("=="), tag("/*"), tag("=>")));
    alt((tag(":-"), tag("::"), tag("<->"), tag("->"), tag("<>"), tag("<="), tag(">="), tag("||"), mistakes)).parse(text)
}
