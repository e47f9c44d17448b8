//! Puts users' data into messages: short, visible and aligned.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The most characters of a value that a sentence quotes.
const QUOTED_LENGTH: usize = 40;

/// At most `limit` characters of the text, with those that a terminal would hide or obey spelled out.
pub fn visible(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for (position, letter) in text.chars().enumerate() {
        if position == limit {
            shown.push('…');
            break;
        }
        // Marks such as accents have no width either, but they show on the letter before them.
        let is_mark = letter.width() == Some(0) && format!("a{letter}").escape_debug().count() == 2;
        if is_mark || matches!(letter, '\\' | '\'' | '"') {
            shown.push(letter);
        } else {
            shown.extend(letter.escape_debug());
        }
    }
    shown
}

pub fn quoted(text: &str) -> String {
    format!("`{}`", visible(text, QUOTED_LENGTH))
}

/// As in "1 row" and "2 rows".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Lines whose cells start one below the other.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    let widths: Vec<usize> = (0..columns).filter_map(widest).collect();
    let pad = |(cell, width): (&String, &usize)| format!("{cell}{}", " ".repeat(width - cell.width()));
    rows.iter().map(|row| row.iter().zip(&widths).map(pad).join("  ").trim_end().to_owned()).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(visible("a\n\u{1b}\u{a0}\u{200b}\u{202e}", 9), r"a\n\u{1b}\u{a0}\u{200b}\u{202e}");
        assert_eq!(visible("e\u{301} \\N 'é' 東", 20), "e\u{301} \\N 'é' 東");
        assert_eq!(visible("abcdef", 3), "abc…");
    }

    #[test]
    fn wide_characters_stay_aligned() {
        let rows = [vec!["東京".into(), "1".into()], vec!["a".into(), "2".into()]];
        assert_eq!(aligned(&rows), "東京  1\na     2");
    }
}
