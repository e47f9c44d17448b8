//! Takes the steps of a plan in turn.

use datafusion::error::{DataFusionError, Result};
use hashbrown::HashMap;
use indicatif::ProgressBar;

use crate::base::{Diagnostic, Name, Set};
use crate::plan::{Output, Plan, Rel, StageId, Step, Table};

use super::batch::Batch;
use super::components::components;
use super::database::{Database, Order};
use super::explain::Findings;
use super::functions::register_external;
use super::growth::Growth;
use super::ledger::Ledger;
use super::publish::{self, Finished};
use super::read::{self, Inputs, Origins};
use super::{Report, RunOptions, evidence, survey};

/// A recursion that computes ever new values would never end.
const MAX_ROUNDS: usize = 100_000;

pub fn load(plan: &Plan, options: &RunOptions, bar: &ProgressBar) -> Result<Report, Vec<Diagnostic>> {
    let inputs = Inputs::find(plan);
    publish::vet_destinations(plan, options, &inputs)?;
    let Outcome { faults, finished, ledger, origins, .. } = take_all(plan, options, inputs, bar, false)?;
    if !faults.is_empty() {
        return Err(faults);
    }
    bar.set_message("writing");
    let (report, left_out) = ledger.close(&origins).map_err(|error| vec![breakdown("accounting", &error.into())])?;
    publish::publish(&finished, report, &left_out, options).map_err(|fault| vec![fault])
}

/// Takes every step for the sake of its exhibits, whatever the checks find.
pub fn explain(plan: &Plan, options: &RunOptions, bar: &ProgressBar) -> Result<Findings, Vec<Diagnostic>> {
    let outcome = take_all(plan, options, Inputs::find(plan), bar, true)?;
    if outcome.is_broken {
        return Err(outcome.faults);
    }
    let faults = outcome.faults.into_iter().map(|fault| fault.message).collect();
    Findings::gather(outcome.ledger, &outcome.origins, faults).map_err(|error| vec![breakdown("explaining", &error)])
}

fn take_all<'a>(
    plan: &'a Plan,
    options: &RunOptions,
    inputs: Inputs,
    bar: &'a ProgressBar,
    counts_on: bool,
) -> Result<Outcome<'a>, Vec<Diagnostic>> {
    let database = Database::new(plan).map_err(|error| vec![breakdown("starting", &error)])?;
    supply_externals(plan, options, &database)?;
    bar.set_length(inputs.bytes());
    let mut load = Load { plan, inputs, bar, database, counts_on, outcome: Outcome::default() };
    load.take_steps();
    Ok(load.outcome)
}

fn supply_externals(plan: &Plan, options: &RunOptions, database: &Database) -> Result<(), Vec<Diagnostic>> {
    let mut missing = Set::default();
    for (name, result, ty) in survey::externals(plan) {
        match options.externals.get(&name) {
            Some(function) => register_external(&database.context, &name, result, ty, function.clone()),
            None => drop(missing.insert(name)),
        }
    }
    let refusal = |name: Name| {
        Diagnostic::error(format!("the external function `{name}` is not supplied")).help(
            "pass it to `RunOptions::external` from Rust, or use `mediant sql` with a database that has the function",
        )
    };
    if missing.is_empty() { Ok(()) } else { Err(missing.into_iter().map(refusal).collect()) }
}

fn breakdown(activity: &str, error: &DataFusionError) -> Diagnostic {
    Diagnostic::error(format!("the load stopped while {activity}")).note(error.find_root().message())
}

struct Load<'a> {
    plan: &'a Plan,
    inputs: Inputs,
    bar: &'a ProgressBar,
    database: Database<'a>,
    /// Whether it still counts after a check has failed.
    counts_on: bool,
    outcome: Outcome<'a>,
}

/// What the steps so far have left.
#[derive(Default)]
struct Outcome<'a> {
    origins: HashMap<StageId, Origins>,
    growing: HashMap<StageId, Growth>,
    ledger: Ledger<'a>,
    finished: Vec<Finished<'a>>,
    faults: Vec<Diagnostic>,
    /// A table could not be read, so only other tables are still tried; or a step broke down.
    is_broken: bool,
}

impl<'a> Load<'a> {
    fn take_steps(&mut self) {
        for (step, spent) in self.plan.steps.iter().zip(survey::last_uses(self.plan)) {
            let taken = self.take(step).and_then(|_| spent.iter().try_for_each(|stage| self.database.discard(*stage)));
            if let Err(error) = taken {
                self.outcome.is_broken = true;
                return self.outcome.faults.push(breakdown(&self.bar.message(), &error));
            }
        }
    }

    /// Says whether the step was a [`Step::Grow`] that added a row.
    fn take(&mut self, step: &'a Step) -> Result<bool> {
        self.bar.set_message(self.activity(step));
        match step {
            Step::Read(stage, table) => self.read(*stage, table)?,
            _ if self.outcome.is_broken => {}
            Step::Define(stage, rel) => self.database.store(*stage, &self.rows(rel)?)?,
            Step::Components(stage, links) => self.database.store(*stage, &[components(&self.rows(links)?)])?,
            Step::Repeat(steps) => self.repeat(steps)?,
            Step::Grow(stage, rel) => return self.grow(*stage, rel),
            Step::Check(check) => {
                self.outcome.faults.extend(evidence::failure(check, &self.database, &self.outcome.origins)?);
            }
            Step::Count(_) | Step::Publish(_) if !self.outcome.faults.is_empty() && !self.counts_on => {}
            Step::Count(count) => self.outcome.ledger.enter(count, &self.database)?,
            Step::Publish(output) => self.finish(output)?,
        }
        Ok(false)
    }

    fn activity(&self, step: &Step) -> String {
        match step {
            Step::Read(_, table) => format!("reading {}", table.name),
            Step::Define(stage, _) | Step::Components(stage, _) | Step::Grow(stage, _) => {
                format!("working out {}", self.plan.stages[*stage].name)
            }
            Step::Repeat(_) => "starting a recursion".into(),
            Step::Check(_) => "checking the data".into(),
            Step::Count(count) => format!("accounting for {}", count.subject),
            Step::Publish(output) => format!("working out {}", output.name),
        }
    }

    fn rows(&self, rel: &Rel) -> Result<Vec<Batch>> {
        self.database.rows(rel, &Order::default())
    }

    fn read(&mut self, stage: StageId, table: &'a Table) -> Result<()> {
        match self.inputs.of(stage).and_then(|paths| read::read(table, paths, self.bar)) {
            Ok(contents) => {
                self.outcome.ledger.open(stage, table, &contents);
                self.outcome.origins.insert(stage, contents.origins);
                self.database.store(stage, &contents.batches)
            }
            Err(faults) => {
                self.outcome.faults.extend(faults);
                self.outcome.is_broken = true;
                Ok(())
            }
        }
    }

    fn repeat(&mut self, steps: &'a [Step]) -> Result<()> {
        let growing =
            || steps.iter().filter_map(|step| if let Step::Grow(stage, _) = step { Some(*stage) } else { None });
        growing().try_for_each(|stage| self.database.store(stage, &[]))?;
        for _ in 0..MAX_ROUNDS {
            let mut grew = false;
            for step in steps {
                grew |= self.take(step)?;
            }
            if !grew {
                growing().for_each(|stage| drop(self.outcome.growing.remove(&stage)));
                return Ok(());
            }
        }
        Err(DataFusionError::Execution(format!("the recursion still finds new rows after {MAX_ROUNDS} rounds")))
    }

    fn grow(&mut self, stage: StageId, rel: &Rel) -> Result<bool> {
        let candidates = self.rows(rel)?;
        let growth = self.outcome.growing.entry(stage).or_default();
        let grew = growth.admit(&candidates)?;
        if grew {
            self.database.store(stage, growth.batches())?;
        }
        Ok(grew)
    }

    fn finish(&mut self, output: &'a Output) -> Result<()> {
        let keys = (0..output.columns.len()).map(|position| (position, false)).collect();
        let batches = self.database.rows(&output.rows, &Order { keys, limit: None })?;
        self.outcome.finished.push(Finished { output, batches });
        Ok(())
    }
}
