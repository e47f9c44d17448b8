//! Says why a declaration did not parse, and finds where the next one starts.

use itertools::Itertools;

use super::cursor::{Cursor, Expected, Failure, dotted_name, token};
use super::declaration::{OPENERS, item};
use super::token::{Kind, Token};
use super::{Declaration, Item};
use crate::base::{Diagnostic, Name, Span, listed, nearest, ticked};

/// Keywords that a failure does not list among what it expected.
const INNER_KEYWORDS: [&str; 15] = [
    "and",
    "or",
    "not",
    "optional",
    "in",
    "like",
    "is",
    "between",
    "case",
    "when",
    "date",
    "timestamp",
    "lookup",
    "external",
    "many",
];

/// The declaration at `start`, what follows it short of a `;`, and what is wrong with it.
pub fn declaration(start: Cursor<'_>) -> (Declaration, Cursor<'_>, Option<Diagnostic>) {
    let (rest, item, diagnostic) = match item(start) {
        Ok((rest, item)) if token(";")(rest).is_ok() => (rest, item, None),
        Ok((rest, item)) if rest.token().kind == Kind::End || starts_declaration(rest) => {
            (rest, item, Some(missing_semicolon(start.span_until(rest))))
        }
        _ => {
            let failure = start.take_failure();
            let mut rest = start.skip(failure.position.saturating_sub(start.position() + 1).max(1));
            while !(rest.token().ends_statement() || starts_declaration(rest) && rest.lead().contains('\n')) {
                rest = rest.skip(1);
            }
            (rest, Item::Broken(declared_names(start, rest)), Some(explain(start, failure)))
        }
    };
    (Declaration { span: start.span_until(rest), note: start.note(), item }, rest, diagnostic)
}

fn starts_declaration(input: Cursor<'_>) -> bool {
    let next = input.skip(1).token();
    let is_opener = OPENERS.iter().any(|opener| opener.eq_ignore_ascii_case(input.text()));
    is_opener && next.is_name() && !next.is_operator() && next.text != "from"
}

fn missing_semicolon(declaration: Span) -> Diagnostic {
    Diagnostic::error("missing `;`").at(Span { start: declaration.end, ..declaration }, "end the declaration here")
}

/// The name after the keyword, and whatever looks like an attribute. Using them is then no further error.
fn declared_names(start: Cursor<'_>, rest: Cursor<'_>) -> Vec<Name> {
    let keyword = start.text().to_lowercase();
    let named = start.skip(if matches!(&*keyword, "complete" | "partial") { 2 } else { 1 });
    let mut names: Vec<_> = match &*keyword {
        "assert" | "merging" => Vec::new(),
        "reconcile" if named.skip(1).text() != "(" => Vec::new(),
        _ => dotted_name(named).or_else(|_| dotted_name(start)).into_iter().map(|(_, name)| name.text).collect(),
    };
    if keyword == "entity" || !OPENERS.contains(&&*keyword) {
        let pairs = start.until(rest).iter().tuple_windows();
        let members = pairs.filter(|(before, token)| matches!(before.text, "{" | "," | "}") && token.is_name());
        names.extend(members.map(|(_, token)| token.content()));
        let typed = start.until(rest).iter().tuple_windows().filter(|(_, after)| matches!(after.text, ":" | "?"));
        names.extend(typed.map(|(token, _)| token.content()));
    }
    names
}

fn explain(start: Cursor<'_>, failure: Failure) -> Diagnostic {
    if let Some(diagnostic) = failure.diagnostic {
        return diagnostic;
    }
    let place = start.skip(failure.position.saturating_sub(start.position()));
    let (found, expected) = (place.token(), failure.expected.as_slice());
    if found.kind == Kind::Unclosed {
        return unclosed(found);
    }
    if let Some(word) = [Some(found), place.previous()].into_iter().flatten().find(|word| is_shouted(word, expected)) {
        return Diagnostic::error(format!("keywords are lower case, and `{}` is not", word.text))
            .at(word.span, format!("write `{}`", word.text.to_lowercase()));
    }
    let options = expected.iter().unique().map(|option| match option {
        Expected::Token(text) => format!("`{text}`"),
        Expected::Phrase(phrase) => (*phrase).to_owned(),
    });
    let (what, span) = match (found.kind, place.previous()) {
        (Kind::End, Some(last)) => ("the end of the file".to_owned(), Span { start: last.span.end, ..last.span }),
        _ => (format!("`{}`", found.text), found.span),
    };
    let error = Diagnostic::error(format!("expected {}, found {what}", listed(options, "or"))).at(span, "");
    Diagnostic { help: advice(place, expected), ..error }
}

fn unclosed(found: &Token<'_>) -> Diagnostic {
    let quote = &found.text[..1];
    let what = if quote == "'" { "string" } else { "quoted name" };
    Diagnostic::error(format!("this {what} is not closed"))
        .at(found.span, format!("its line has no closing `{quote}`"))
        .help(format!("for a quote inside it, write `{quote}{quote}`; a backslash is an ordinary character"))
}

fn keywords(expected: &[Expected]) -> impl Iterator<Item = &'static str> {
    let lists = expected.iter().flat_map(|option| match option {
        Expected::Token(text) => std::slice::from_ref(text),
        Expected::Phrase("a declaration") => &OPENERS,
        Expected::Phrase("a type") => &super::TYPE_NAMES,
        Expected::Phrase("a constant") => &["true", "false"],
        Expected::Phrase(_) => &[],
    });
    lists.copied().filter(|text| text.starts_with(char::is_alphabetic))
}

fn is_shouted(word: &Token<'_>, expected: &[Expected]) -> bool {
    let lower = word.text.to_lowercase();
    // `Date` and `Case` are likelier names than mistyped keywords.
    let is_inner = word.text == word.text.to_uppercase() && INNER_KEYWORDS.contains(&&*lower);
    lower != word.text && (is_inner || keywords(expected).any(|keyword| keyword == lower))
}

/// The way out of the mistakes that habits from other languages cause.
fn advice(place: Cursor<'_>, expected: &[Expected]) -> Option<String> {
    let (found, previous) = (place.token(), place.previous().map_or("", |token| token.text));
    let wants = |text| expected.contains(&Expected::Token(text));
    let wants_a = |phrase| expected.contains(&Expected::Phrase(phrase));
    let advice = match found.text {
        "!=" => "\"not equal\" is `<>`",
        "==" => "\"equal\" is `=`",
        "=>" => "an assertion's arrow is `->`",
        "#" | "/*" => "a comment starts with `//`",
        "-" if wants_a("a declaration") => "a comment starts with `//`",
        "and" if wants("or") => "in a body, `,` means \"and\"",
        "*" if previous == "(" => "name what to count, as in `count(c)`; it counts distinct objects or values",
        ":" if wants("::") => "a column's domain follows `::`",
        "=" if wants(":") && wants("}") => "a field is written `attribute: variable`",
        "?" if wants("}") => "`?` follows the attribute's name, as in `price?: ...`",
        "‘" | "’" | "“" | "”" | "`" => {
            "text goes in straight single quotes, and a name in straight double quotes"
        }
        _ if found.kind == Kind::QuotedName && (wants_a("a string") || wants_a("a constant")) => {
            "text goes in single quotes; double quotes make a name"
        }
        _ if found.kind == Kind::String && wants_a("a name") => "a name goes in double quotes; single quotes make text",
        _ if found.kind == Kind::Word && !OPENERS.contains(&found.text) => return word_advice(found.text, expected),
        _ => return None,
    };
    Some(advice.to_owned())
}

fn word_advice(word: &str, expected: &[Expected]) -> Option<String> {
    if let Some(keyword) = nearest(word, keywords(expected).filter(|keyword| keyword.len() > 2)) {
        return Some(format!("did you mean `{keyword}`?"));
    }
    match expected {
        [Expected::Phrase("a declaration")] => Some(format!("a declaration starts with {}", ticked(OPENERS, "or"))),
        [Expected::Phrase("a type")] => Some(format!("a type is {}", ticked(super::TYPE_NAMES, "or"))),
        [Expected::Token("sum"), ..] => Some("compute other columns in the body, with `column = ...`".to_owned()),
        _ => expected.contains(&Expected::Token(",")).then(|| format!("is a `,` missing before `{word}`?")),
    }
}
