//! Runs a plan: files in, SQL on DataFusion, tables published.

mod batch;
mod components;
mod database;
mod emptiness;
mod evidence;
mod explain;
#[cfg(test)]
mod fixtures;
mod functions;
mod growth;
mod layout;
mod ledger;
mod load;
mod options;
mod parallel;
mod progress;
mod publish;
mod read;
mod report;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::mpsc;
use std::{panic, thread};

use indicatif::ProgressBar;

use crate::base::Diagnostic;
use crate::plan::Plan;

pub use explain::{Absence, Cell, Evidence, Explanation, Place};
pub use options::{Format, RunOptions};
pub use report::{Fate, MergeReport, ObjectsReport, OutputReport, Report, SettlementReport, TableReport};

/// Writes every output of the plan, or none and says why.
pub fn run(plan: &Plan, options: &RunOptions) -> Result<Report, Vec<Diagnostic>> {
    apart(options, |bar| load::load(plan, options, bar))
}

/// Runs a plan that explains the rows of `target` with this `key`, and writes nothing.
pub fn explain(plan: &Plan, options: &RunOptions, target: &str, key: String) -> Result<Explanation, Vec<Diagnostic>> {
    Ok(apart(options, |bar| load::explain(plan, options, bar))?.explanation(target, key))
}

fn apart<T: Send>(
    options: &RunOptions,
    work: impl FnOnce(&ProgressBar) -> Result<T, Vec<Diagnostic>> + Send,
) -> Result<T, Vec<Diagnostic>> {
    let bar = ProgressBar::hidden();
    let (alive, running) = mpsc::channel();
    thread::scope(|scope| {
        // A thread of its own has a deep stack, and is outside any asynchronous runtime of the caller's.
        let loader = thread::Builder::new().stack_size(database::STACK_BYTES).spawn_scoped(scope, || {
            let _alive = alive;
            work(&bar)
        });
        let loader = loader.map_err(|error| vec![Diagnostic::error(format!("cannot start the load: {error}"))])?;
        if options.progress {
            progress::show(&bar, &running);
        }
        loader.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}
