//! Every folder under `tests/cases` holds a model, its data, `expected/TARGET.csv` and, optionally, `expect.json`.

mod design;
#[cfg(feature = "engine")]
mod load;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use crate::support::{Outcome, entries, file_name, in_repository};

/// The content of `expect.json`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expectation {
    /// Words that `check` must print as it exits 1.
    check_fails: Option<Vec<String>>,
    /// Words that `run` must print as it exits 1, writing no target.
    run_fails: Option<Vec<String>>,
    /// The targets to load, where the model has others that cannot be.
    run_targets: Vec<String>,
    /// By target.
    design: BTreeMap<String, design::Expectation>,
    /// Two views and their relation.
    compare: Vec<[String; 3]>,
}

/// What a case got wrong, if anything.
type Finding<T = ()> = Result<T, String>;

fn check_every_case(check: fn(&Path, &Expectation) -> Finding) {
    let cases = entries(&in_repository("tests/cases"));
    let failure = |case: &Path| {
        let file = case.join("expect.json");
        let text = if file.exists() { fs::read_to_string(file).unwrap() } else { "{}".to_owned() };
        let expectation = serde_json::from_str(&text).map_err(|error| format!("expect.json: {error}"));
        let cause = expectation.and_then(|expectation| check(case, &expectation)).err()?;
        Some(format!("{}: {cause}", file_name(case)))
    };
    let failures = cases.iter().filter_map(|case| failure(case)).collect_vec();
    assert!(!cases.is_empty());
    assert!(failures.is_empty(), "{} of {} cases fail:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

fn require_status(outcome: Outcome, status: i32) -> Finding<Outcome> {
    if outcome.status == Some(status) {
        return Ok(outcome);
    }
    Err(format!("the exit status is {:?}, not {status}\n{}", outcome.status, outcome.stderr))
}

fn require_words(text: &str, words: &[String]) -> Finding {
    let missing = words.iter().filter(|word| !text.contains(*word)).collect_vec();
    if missing.is_empty() { Ok(()) } else { Err(format!("{missing:?} not in:\n{text}")) }
}
