//! The half of a case that reads data: the rows that `run` writes, in any order, or the way that it fails.

use std::path::Path;

use itertools::Itertools;
use tempfile::TempDir;

use super::{Finding, check_every_case, require_status, require_words};
use crate::support::{command, entries, file_name, finish};

#[test]
fn every_case_loads_as_expected() {
    check_every_case(|case, expectation| {
        let out = TempDir::new().unwrap();
        let run = |selection: &str| finish(command(case, &format!("run . {selection} --out")).arg(out.path()));
        if let Some(words) = &expectation.run_fails {
            require_words(&require_status(run(""), 1)?.stderr, words)?;
            if let Some(table) = entries(out.path()).iter().find(|path| is_target(file_name(path))) {
                return Err(format!("a failed load wrote {}", file_name(table)));
            }
        }
        let expected = case.join("expected");
        if !expected.exists() {
            return Ok(());
        }
        if expectation.run_targets.is_empty() {
            require_status(run(""), 0)?;
        }
        for target in &expectation.run_targets {
            require_status(run(&format!("--target {target}")), 0)?;
        }
        entries(&expected).iter().try_for_each(|wanted| check_rows(&out.path().join(file_name(wanted)), wanted))
    });
}

/// Reports on a load start with an underscore.
fn is_target(name: &str) -> bool {
    name.ends_with(".csv") && !name.starts_with('_')
}

fn check_rows(written: &Path, wanted: &Path) -> Finding {
    let (given_rows, wanted_rows) = (read_table(written)?, read_table(wanted)?);
    if given_rows == wanted_rows {
        return Ok(());
    }
    Err(format!("{} is\n  {given_rows:?}, not\n  {wanted_rows:?}", file_name(wanted)))
}

/// The header, and then the rows in order.
fn read_table(path: &Path) -> Finding<Vec<Vec<String>>> {
    let unreadable = |error: csv::Error| format!("{}: {error}", file_name(path));
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_path(path).map_err(unreadable)?;
    let mut rows: Vec<Vec<String>> = reader.deserialize().try_collect().map_err(unreadable)?;
    if let [_header, body @ ..] = rows.as_mut_slice() {
        body.sort();
    }
    Ok(rows)
}
