//! Cutting and padding text, with positions that count characters from 1.

/// The most characters that `lpad` and `rpad` give. Asking for more fails.
pub const LONGEST_PADDING: i64 = 1 << 16;

/// The number of bytes in the first `count` characters.
pub fn offset(text: &str, count: i64) -> usize {
    text.char_indices().nth(count.max(0) as usize).map_or(text.len(), |(offset, _)| offset)
}

pub fn length(text: &str) -> i64 {
    text.chars().count() as i64
}

/// Positions before the first use up the count, as in standard SQL. A negative count fails.
pub fn substring(text: &str, from: i64, count: i64) -> Option<&str> {
    let rest = &text[offset(text, from.saturating_sub(1))..];
    (count >= 0).then(|| &rest[..offset(rest, count.saturating_add(from.saturating_sub(1).min(0)))])
}

/// A negative count leaves that many off the other end.
pub fn left(text: &str, count: i64) -> &str {
    &text[..offset(text, if count < 0 { length(text) + count } else { count })]
}

/// A negative count leaves that many off the other end.
pub fn right(text: &str, count: i64) -> &str {
    &text[offset(text, if count < 0 { count.saturating_neg() } else { length(text) - count })..]
}

/// An empty separator cuts nothing.
pub fn split<'a>(text: &'a str, separator: &str) -> impl Iterator<Item = &'a str> {
    text.splitn(if separator.is_empty() { 1 } else { usize::MAX }, separator)
}

/// Empty if there is no such part. A negative position counts from the end, and 0 fails.
pub fn split_part<'a>(text: &'a str, separator: &str, position: i64) -> Option<&'a str> {
    let index = if position < 0 { split(text, separator).count() as i64 + position } else { position - 1 };
    (position != 0)
        .then(|| usize::try_from(index).ok().and_then(|index| split(text, separator).nth(index)).unwrap_or(""))
}

/// The text, cut to `width`, and the filling that brings it up to that.
pub fn padding<'a>(text: &'a str, width: i64, fill: &str) -> Option<(&'a str, String)> {
    let missing = width.saturating_sub(length(text)).max(0) as usize;
    (width <= LONGEST_PADDING).then(|| (&text[..offset(text, width)], fill.chars().cycle().take(missing).collect()))
}

/// To 12 places, since the last bits of a float depend on how the processor multiplies and adds.
pub fn jaro_winkler(left: &str, right: &str) -> f64 {
    (strsim::jaro_winkler(left, right) * 1e12).round() / 1e12
}

/// `%` stands for any text and `_` for one character. Nothing escapes them.
pub fn like(text: &str, pattern: &str) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    let mut last_wildcard = None;
    loop {
        match pattern.next() {
            Some('%') => last_wildcard = Some((text.clone(), pattern.clone())),
            wanted => match (wanted, text.next(), &mut last_wildcard) {
                (None, None, _) => return true,
                (Some(wanted), Some(found), _) if wanted == '_' || wanted == found => {}
                (_, Some(_), Some((start, rest))) => {
                    start.next();
                    (text, pattern) = (start.clone(), rest.clone());
                }
                _ => return false,
            },
        }
    }
}
