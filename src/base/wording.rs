//! Pieces of sentences that many messages need.

use std::fmt::Display;

/// As in "a, b or c".
pub fn listed(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// As in "`a`, `b` or `c`".
pub fn ticked(names: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    listed(names.into_iter().map(|name| format!("`{name}`")), conjunction)
}

/// As in "1 role" and "2 roles".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `name` is most likely a slip for: one edit in three characters at most, letter case aside.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    const LONGEST_NAME: usize = 100;
    let (lower, length) = (name.to_lowercase(), name.chars().count());
    let allowed = (length + usize::from(length > 2)) / 3;
    let close = |candidate: &&str| length <= LONGEST_NAME && candidate.chars().count().abs_diff(length) <= allowed;
    let others = candidates.into_iter().filter(|candidate| *candidate != name).filter(close);
    let scored = others.map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate));
    scored.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, found)| found)
}
