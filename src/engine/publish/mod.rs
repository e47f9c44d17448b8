//! Puts every output in its place, or none.

mod csv;
mod parquet;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use tempfile::TempPath;

use crate::base::{Diagnostic, Set};
use crate::plan::{Output, Plan, Step};

use super::batch::{Batch, count_rows};
use super::layout::quoted;
use super::ledger::LEFT_OUT_COLUMNS;
use super::read::Inputs;
use super::{Format, OutputReport, Report, RunOptions, survey};

const ACCOUNT: &str = "_account.json";
const LEFT_OUT: &str = "_left_out.csv";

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
    let own = [ACCOUNT, LEFT_OUT].into_iter().filter_map(|file| obstacle("the account", file, options, &inputs));
    let refusals = refusals.chain(own.map(|refusal| refusal.help("choose another output folder"))).collect_vec();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

fn refusal(output: &Output, options: &RunOptions, inputs: &Set<PathBuf>) -> Option<Diagnostic> {
    let (name, file) = (quoted(&output.name), file_name(output, options));
    let is_plain = matches!(Path::new(&file).components().exactly_one(), Ok(Component::Normal(part)) if *part == *file);
    if !is_plain {
        let message = format!("the target {name} cannot be written: its name is a path");
        return Some(Diagnostic::error(message).help("rename the target"));
    }
    // Some file systems do not tell letter cases apart.
    if file.eq_ignore_ascii_case(LEFT_OUT) {
        let message = format!("the target {name} cannot be written: {LEFT_OUT} lists the rows that a load leaves out");
        return Some(Diagnostic::error(message).help("rename the target"));
    }
    let refusal = obstacle(&format!("the target {name}"), &file, options, inputs)?;
    Some(refusal.help("choose another output folder, or rename the target"))
}

fn obstacle(contents: &str, file: &str, options: &RunOptions, inputs: &Set<PathBuf>) -> Option<Diagnostic> {
    let path = options.out_dir.join(file);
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
    Some(Diagnostic::error(format!("{contents} would be written to {}, {obstacle}", path.display())))
}

fn file_name(output: &Output, options: &RunOptions) -> String {
    format!("{}.{}", output.name, options.format.extension())
}

/// Writes the outputs and their account, and completes the report with their names.
pub fn publish(
    outputs: &[Finished],
    mut report: Report,
    left_out: &[Batch],
    options: &RunOptions,
) -> Result<Report, Diagnostic> {
    let written = |Finished { output, batches }: &Finished| OutputReport {
        name: output.name.to_string(),
        path: options.out_dir.join(file_name(output, options)),
        rows: count_rows(batches),
    };
    report.outputs = outputs.iter().map(written).collect();
    report.left_out_file = options.out_dir.join(LEFT_OUT);
    let folder = &options.out_dir;
    let new_folders = folder.ancestors().take_while(|ancestor| !ancestor.exists()).collect_vec();
    let created = fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error));
    created.and_then(|()| replace_files(outputs, &report, left_out, options)).inspect_err(|_| {
        // The error that matters is the first one.
        new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    })?;
    Ok(report)
}

fn replace_files(
    outputs: &[Finished],
    report: &Report,
    left_out: &[Batch],
    options: &RunOptions,
) -> Result<(), Diagnostic> {
    let (folder, account) = (&options.out_dir, options.out_dir.join(ACCOUNT));
    let mut drafts = Vec::new();
    for (finished, OutputReport { path, .. }) in outputs.iter().zip(&report.outputs) {
        drafts.push(draft(folder, path, |file| match options.format {
            Format::Csv => csv::write(&finished.output.columns, &finished.batches, file),
            Format::Parquet => Ok(parquet::write(finished, file)?),
        })?);
    }
    drafts.push(draft(folder, &report.left_out_file, |file| csv::write(&LEFT_OUT_COLUMNS, left_out, file))?);
    drafts.push(draft(folder, &account, |mut file| writeln!(file, "{}", serde_json::to_string_pretty(report)?))?);
    drafts.into_iter().try_for_each(|(draft, path)| draft.persist(path).map_err(|it| unwritable(path, &it.error)))
}

/// A complete file beside its destination, which is removed unless it is renamed.
fn draft<'p>(
    folder: &Path,
    path: &'p Path,
    write: impl FnOnce(&File) -> io::Result<()>,
) -> Result<(TempPath, &'p Path), Diagnostic> {
    // `File::create_new` gives ordinary permissions, where a temporary file would be private.
    let draft = tempfile::Builder::new().prefix(".mediant-").make_in(folder, |path| File::create_new(path));
    let written = draft.and_then(|draft| {
        write(draft.as_file())?;
        draft.as_file().sync_all()?;
        Ok((draft.into_temp_path(), path))
    });
    written.map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", path.display()))
        .help("check that the output folder can be written to and has room")
}
