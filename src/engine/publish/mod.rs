//! Puts every output in its place, or none.

mod csv;
mod parquet;

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use tempfile::TempPath;

use crate::base::{Diagnostic, Set};
use crate::plan::{Output, Plan, Step};

use super::batch::{Batch, count_rows};
use super::layout::quoted;
use super::read::Inputs;
use super::{Format, OutputReport, RunOptions, survey};

/// An output with its rows, sorted.
pub struct Finished<'a> {
    pub output: &'a Output,
    pub batches: Vec<Batch>,
}

/// Refuses, before any work is done, the outputs that cannot or must not be written.
pub fn vet_destinations(plan: &Plan, options: &RunOptions, inputs: &Inputs) -> Result<(), Vec<Diagnostic>> {
    let inputs: Set<PathBuf> = inputs.paths().filter_map(|path| path.canonicalize().ok()).collect();
    let refusals = survey::flatten(&plan.steps).into_iter().filter_map(|step| match step {
        Step::Publish(output) => refusal(output, options, &inputs),
        _ => None,
    });
    let refusals = refusals.collect_vec();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

fn refusal(output: &Output, options: &RunOptions, inputs: &Set<PathBuf>) -> Option<Diagnostic> {
    let (name, file) = (quoted(&output.name), file_name(output, options));
    let is_plain = matches!(Path::new(&file).components().exactly_one(), Ok(Component::Normal(part)) if *part == *file);
    if !is_plain {
        let message = format!("the target {name} cannot be written: its name is a path");
        return Some(Diagnostic::error(message).help("rename the target"));
    }
    let path = options.out_dir.join(&file);
    // `new/../x` leads nowhere until `new` is created, and then to `x`.
    let existing = path.components().fold(PathBuf::from("."), |mut known, part| {
        if part == Component::ParentDir && !known.exists() {
            known.pop();
        } else {
            known.push(part);
        }
        known
    });
    let obstacle = match existing.canonicalize() {
        Ok(real) if inputs.contains(&real) => "which this load reads".into(),
        Ok(real) if real.is_dir() => "which is a folder".into(),
        Err(error) if error.kind() != io::ErrorKind::NotFound => format!("which cannot be reached: {error}"),
        _ => return None,
    };
    let message = format!("the target {name} would be written to {}, {obstacle}", path.display());
    Some(Diagnostic::error(message).help("choose another output folder, or rename the target"))
}

fn file_name(output: &Output, options: &RunOptions) -> String {
    format!("{}.{}", output.name, options.format.extension())
}

pub fn publish(outputs: &[Finished], options: &RunOptions) -> Result<Vec<OutputReport>, Diagnostic> {
    let folder = &options.out_dir;
    let new_folders = folder.ancestors().take_while(|ancestor| !ancestor.exists()).collect_vec();
    let created = fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error));
    created.and_then(|()| replace_files(outputs, options)).inspect_err(|_| {
        // The error that matters is the first one.
        new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    })
}

fn replace_files(outputs: &[Finished], options: &RunOptions) -> Result<Vec<OutputReport>, Diagnostic> {
    let report = |Finished { output, batches }: &Finished| OutputReport {
        name: output.name.to_string(),
        path: options.out_dir.join(file_name(output, options)),
        rows: count_rows(batches),
    };
    let reports = outputs.iter().map(report).collect_vec();
    let drafts = outputs.iter().zip(&reports);
    let drafts =
        drafts.map(|(output, report)| draft(output, options).map_err(|error| unwritable(&report.path, &error)));
    for (draft, report) in drafts.collect::<Result<Vec<_>, _>>()?.into_iter().zip(&reports) {
        draft.persist(&report.path).map_err(|failure| unwritable(&report.path, &failure.error))?;
    }
    Ok(reports)
}

/// A complete file beside its destination, which is removed unless it is renamed.
fn draft(finished: &Finished, options: &RunOptions) -> io::Result<TempPath> {
    // `File::create_new` gives ordinary permissions, where a temporary file would be private.
    let draft =
        tempfile::Builder::new().prefix(".mediant-").make_in(&options.out_dir, |path| File::create_new(path))?;
    match options.format {
        Format::Csv => csv::write(finished, draft.as_file())?,
        Format::Parquet => parquet::write(finished, draft.as_file())?,
    }
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check that the output folder can be written to and has room")
}
