//! One line of the table: inputs to write, a command to time and a result to check.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::measure::{Cost, measure};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
pub enum Scale {
    /// The sizes that are reported.
    Full,
    /// Small enough for a debug build.
    Trial,
}

impl Scale {
    pub fn sizes(self, trial: usize, full: &[usize]) -> Vec<usize> {
        match self {
            Scale::Full => full.to_vec(),
            Scale::Trial => vec![trial],
        }
    }
}

/// Works on a case's folder.
type Step<T> = Box<dyn Fn(&Path) -> Outcome<T>>;

pub struct Case {
    pub name: String,
    /// Writes the inputs, and gives the program's arguments.
    pub prepare: Step<Vec<OsString>>,
    /// Fails if the result is wrong, and otherwise describes it. What the program printed is in `PRINTED`.
    pub check: Step<String>,
}

pub const PRINTED: &str = "printed.txt";

impl Case {
    pub fn run(&self, program: &Path, folder: &Path, runs: usize) -> Outcome<(Cost, String)> {
        fs::create_dir_all(folder)?;
        let arguments = (self.prepare)(folder)?;
        let costs = (0..runs).map(|_| measure(program, &arguments, &folder.join(PRINTED))).collect::<Outcome<_>>()?;
        Ok((Cost::typical(costs), (self.check)(folder)?))
    }
}
