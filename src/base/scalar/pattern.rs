//! Regular expressions in RE2's syntax, run by the `regex` crate.

use std::borrow::Cow;

use regex::{Captures, Regex};

pub fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(&translate(pattern)).map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("'{pattern}' is not a regular expression: {cause}")
    })
}

/// RE2's `\d`, `\s`, `\w` and `\b` know ASCII only, and its classes neither nest nor have operators.
fn translate(pattern: &str) -> String {
    let (mut result, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' if rest.starts_with(r"\Q") => rest.find(r"\E").map_or(rest.len(), |end| end + 2),
            '\\' => super::text::offset(rest, 2),
            '[' if in_class && rest.starts_with("[:") => rest.find(":]").map_or(1, |end| end + 2),
            '[' if !in_class => {
                ["[^]", "[^", "[]"].iter().find(|start| rest.starts_with(**start)).map_or(1, |start| start.len())
            }
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match token {
            r"\d" => result.push_str("[0-9]"),
            r"\D" => result.push_str("[^0-9]"),
            r"\s" => result.push_str(r"[\t\n\f\r ]"),
            r"\S" => result.push_str(r"[^\t\n\f\r ]"),
            r"\w" => result.push_str("[0-9A-Za-z_]"),
            r"\W" => result.push_str("[^0-9A-Za-z_]"),
            r"\b" | r"\B" => result.extend(["(?-u:", token, ")"]),
            r"\<" | r"\>" => result.push_str(&token[1..]),
            "[" | "&" | "~" if in_class => result.extend(["\\", token]),
            "-" if in_class && result.ends_with('-') => result.push_str(r"\-"),
            _ if token.starts_with(r"\Q") => result.push_str(&regex::escape(token[2..].trim_end_matches(r"\E"))),
            _ => result.push_str(token),
        }
        in_class = first == '[' || in_class && first != ']';
    }
    result
}

/// In a replacement, `\1` to `\9` are groups, `\0` is the match and `\\` is a backslash.
pub fn is_replacement(regex: &Regex, replacement: &str) -> bool {
    let mut letters = replacement.chars();
    while letters.any(|letter| letter == '\\') {
        let is_group = |letter: char| letter.to_digit(10).is_some_and(|group| (group as usize) < regex.captures_len());
        if !letters.next().is_some_and(|letter| letter == '\\' || is_group(letter)) {
            return false;
        }
    }
    true
}

pub(super) fn replace<'a>(regex: &Regex, text: &'a str, replacement: &str) -> Option<Cow<'a, str>> {
    if !replacement.contains('\\') {
        return Some(regex.replace_all(text, regex::NoExpand(replacement)));
    }
    let expand = |groups: &Captures| {
        let (mut result, mut letters) = (String::new(), replacement.chars());
        while let Some(letter) = letters.next() {
            match (letter == '\\').then(|| letters.next()?.to_digit(10)).flatten() {
                Some(group) => result.extend(groups.get(group as usize).map(|found| found.as_str())),
                None => result.push(letter),
            }
        }
        result
    };
    is_replacement(regex, replacement).then(|| regex.replace_all(text, expand))
}

/// A group of the first match; empty if nothing matches.
pub(super) fn extract<'a>(regex: &Regex, text: &'a str, group: i64) -> Option<&'a str> {
    let group = usize::try_from(group).ok().filter(|group| *group < regex.captures_len())?;
    Some(regex.captures(text).and_then(|groups| groups.get(group)).map_or("", |found| found.as_str()))
}
