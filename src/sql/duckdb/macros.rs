//! The macros that give DuckDB the language's meaning. A script defines only those that it calls.

use itertools::Itertools;

/// One for each paragraph. Each calls only those above it.
const DEFINITIONS: &str = include_str!("macros.sql");

/// What Unicode skips when it looks for the end of a word.
const IGNORABLE: &str = r"\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}''.:·‘’";

pub fn needed_by(statements: &[String]) -> Vec<String> {
    let mut needed: Vec<String> = Vec::new();
    for definition in DEFINITIONS.trim_end().rsplit("\n\n") {
        let opening = definition.split_once("MACRO ").and_then(|(_, rest)| rest.split_inclusive('(').next());
        if opening.is_some_and(|opening| statements.iter().chain(&needed).any(|text| text.contains(opening))) {
            needed.insert(0, with_unicode(definition));
        }
    }
    needed
}

fn with_unicode(definition: &str) -> String {
    let expanding = ('\0'..='\u{ffff}').filter(|letter| letter.to_uppercase().len() > 1).collect_vec();
    definition
        .replace("$IGNORABLE", &format!("[{IGNORABLE}]"))
        .replace("$UNCASED", &format!(r"[^\p{{Lu}}\p{{Ll}}\p{{Lt}}{IGNORABLE}]"))
        .replace("$EXPANDING", &String::from_iter(&expanding))
        .replace("$EXPANDED", &expanding.iter().map(|letter| letter.to_uppercase()).join(" "))
}
