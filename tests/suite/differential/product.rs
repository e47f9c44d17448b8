//! Loads a case with Mediant, as a user of the library would.

use std::error::Error;
use std::{fs, panic};

use mediant::{Project, RunOptions, Verdict};

use super::case::Case;
use super::print::{TARGET, files};
use super::property::{Load, Outcome};

/// A panic is a failure like any other, so that its case is shrunk.
pub fn load(case: &Case) -> Outcome {
    panic::catch_unwind(|| try_load(case).map_err(|error| error.to_string()))
        .unwrap_or_else(|_| Err("a panic".to_owned()))
}

fn try_load(case: &Case) -> Result<Load, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files(&case.model) {
        fs::write(folder.path().join(name), text)?;
    }
    let project = Project::open(folder.path().join("model.med")).map_err(|error| error.to_string())?;
    let mediator = project.mediator(TARGET).map_err(|error| error.to_string())?;
    let mut rows = None;
    if !matches!(mediator.verdict, Verdict::Empty) {
        let out = folder.path().join("out");
        project.run(&[TARGET], &RunOptions::new(&out)).map_err(|error| error.to_string())?;
        let records = csv::Reader::from_path(out.join(format!("{TARGET}.csv")))?.into_deserialize();
        rows = Some(records.collect::<Result<_, _>>()?);
    }
    let is_equivalent = matches!(mediator.verdict, Verdict::Equivalent);
    Ok(Load { rows, is_equivalent, tables: mediator.tables, caveats: mediator.caveats })
}
