//! The half of a case that needs no data: `check`, `design` and `compare`.

use std::fmt::Debug;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::{Finding, check_every_case, require_status, require_words};
use crate::support::mediant;

/// What one target's design must say. A field that is absent is not compared.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    verdict: Option<String>,
    tables: Option<Vec<String>>,
    correspondences: Option<Vec<String>>,
    /// How many templates there are.
    merging: Option<usize>,
    /// Each must be among those given.
    hints: Vec<Hint>,
    /// Words in the JSON.
    shows: Vec<String>,
}

#[derive(Deserialize)]
struct Mediator {
    verdict: String,
    tables: Vec<String>,
    correspondences: Vec<String>,
    merging: Vec<Value>,
    hints: Vec<Hint>,
}

#[derive(Debug, Deserialize)]
struct Hint {
    kind: String,
    from: Option<Vec<String>>,
    to: Option<Vec<String>>,
}

impl Hint {
    fn fits(&self, wanted: &Hint) -> bool {
        let agree = |given: &Option<Vec<String>>, wanted: &Option<Vec<String>>| {
            wanted.as_ref().is_none_or(|wanted| given.iter().flatten().sorted().eq(wanted.iter().sorted()))
        };
        self.kind == wanted.kind && agree(&self.from, &wanted.from) && agree(&self.to, &wanted.to)
    }
}

#[test]
fn every_case_is_checked_designed_and_compared_as_expected() {
    check_every_case(|case, expectation| {
        if let Some(words) = &expectation.check_fails {
            return require_words(&require_status(mediant(case, "check ."), 1)?.stderr, words);
        }
        require_status(mediant(case, "check ."), 0)?;
        for (target, wanted) in &expectation.design {
            let design = json(case, &format!("design . --target {target}"))?;
            check_design(&design["targets"][0], wanted).map_err(|cause| format!("{target}: {cause}"))?;
        }
        for [first, second, relation] in &expectation.compare {
            let call = format!("compare . {first} {second}");
            require_equal(&call, &json(case, &call)?["relation"], Some(&relation.as_str().into()))?;
        }
        Ok(())
    });
}

fn json(case: &Path, call: &str) -> Finding<Value> {
    let printed = require_status(mediant(case, &format!("{call} --format json")), 0)?.stdout;
    serde_json::from_str(&printed).map_err(|error| format!("{call}: {error}"))
}

fn check_design(json: &Value, wanted: &Expectation) -> Finding {
    let mut given = Mediator::deserialize(json).map_err(|error| error.to_string())?;
    given.tables.sort();
    given.correspondences.sort();
    require_equal("verdict", &given.verdict, wanted.verdict.as_ref())?;
    require_equal("tables", &given.tables, wanted.tables.as_ref())?;
    require_equal("correspondences", &given.correspondences, wanted.correspondences.as_ref())?;
    require_equal("merging", &given.merging.len(), wanted.merging.as_ref())?;
    if let Some(missing) = wanted.hints.iter().find(|wanted| !given.hints.iter().any(|hint| hint.fits(wanted))) {
        return Err(format!("no {missing:?} among {:?}", given.hints));
    }
    require_words(&json.to_string(), &wanted.shows)
}

fn require_equal<T: Debug + PartialEq>(what: &str, given: &T, wanted: Option<&T>) -> Finding {
    match wanted {
        Some(wanted) if wanted != given => Err(format!("{what} is {given:?}, not {wanted:?}")),
        _ => Ok(()),
    }
}
