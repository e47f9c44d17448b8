//! Finds the files that each table's path or glob stands for.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use itertools::Itertools;

use crate::base::{Diagnostic, Map};
use crate::engine::survey;
use crate::plan::{Plan, StageId, Step, Table};

use super::Faults;

/// The files of each [`Step::Read`], sorted, or why it has none.
pub struct Inputs(Map<StageId, Result<Vec<PathBuf>, Diagnostic>>);

impl Inputs {
    pub fn find(plan: &Plan) -> Self {
        let reads = survey::flatten(&plan.steps).into_iter().filter_map(|step| match step {
            Step::Read(stage, table) => Some((*stage, files(table))),
            _ => None,
        });
        Self(reads.collect())
    }

    pub fn of(&self, stage: StageId) -> Result<&[PathBuf], Faults> {
        self.0[&stage].as_deref().map_err(|fault| vec![fault.clone()])
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values().flatten().flatten()
    }

    pub fn bytes(&self) -> u64 {
        self.paths().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum()
    }
}

pub fn files(table: &Table) -> Result<Vec<PathBuf>, Diagnostic> {
    let file = &table.file;
    let refusal = |cause: String| Diagnostic::error(format!("cannot read {}: {cause}", table.name)).at(file.span, "");
    for candidate in &file.candidates {
        let paths = matching(&file.folder, candidate).map_err(refusal)?;
        if !paths.is_empty() {
            return Ok(paths);
        }
    }
    let tried = file.candidates.iter().map(|candidate| file.folder.join(candidate).display().to_string()).join(" or ");
    Err(refusal(format!("there is no file {tried}"))
        .help("put the file there, or give its path, relative to the model's file; `folder/*.csv` reads several"))
}

fn matching(folder: &Path, candidate: &str) -> Result<Vec<PathBuf>, String> {
    let literal = folder.join(candidate);
    if literal.exists() {
        return Ok(if literal.is_dir() { Vec::new() } else { vec![literal] });
    }
    let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(candidate);
    let skip_hidden = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let paths = glob::glob_with(&pattern.to_string_lossy(), skip_hidden)
        .map_err(|error| format!("`{candidate}` is neither a file nor a glob: {}", error.msg))?;
    let paths: Vec<PathBuf> = paths.try_collect().map_err(|error| error.to_string())?;
    Ok(paths.into_iter().filter(|path| !path.is_dir()).sorted().dedup().collect())
}
