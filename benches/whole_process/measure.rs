//! The time and memory of one process.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use itertools::Itertools;

use crate::case::Outcome;

pub struct Cost {
    wall_seconds: f64,
    cpu_seconds: f64,
    peak_mib: f64,
}

pub fn measure(program: &Path, arguments: &[OsString], printed: &Path) -> Outcome<Cost> {
    // A child's peak starts at its parent's size, so the parent must be a small program and not this one.
    let mut command = Command::new("/usr/bin/time");
    command.args(["--format", "%U %S %M"]).arg(program).args(arguments).stdout(File::create(printed)?);
    let start = Instant::now();
    let output = command.output().map_err(|error| format!("cannot start /usr/bin/time: {error}"))?;
    let wall_seconds = start.elapsed().as_secs_f64();

    let diagnostics = String::from_utf8(output.stderr)?;
    if !output.status.success() {
        return Err(diagnostics.into());
    }
    let figures: Vec<f64> = diagnostics.split_whitespace().tail(3).map(str::parse).try_collect()?;
    let [user, system, peak_kib] = figures[..] else { return Err(format!("no figures in: {diagnostics}").into()) };
    Ok(Cost { wall_seconds, cpu_seconds: user + system, peak_mib: peak_kib / 1024.0 })
}

impl Cost {
    /// The times of the median run, and the highest peak of any.
    pub fn typical(mut runs: Vec<Cost>) -> Cost {
        runs.sort_by(|one, other| one.wall_seconds.total_cmp(&other.wall_seconds));
        Cost { peak_mib: runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max), ..runs[runs.len() / 2] }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>8.3} s {:>8.2} s {:>6.0} MiB", self.wall_seconds, self.cpu_seconds, self.peak_mib)
    }
}
