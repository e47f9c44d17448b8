//! The `mediant` program.

mod arguments;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::eprintln;
use clap::Parser;
use mediant::{Dialect, Error, Project};

use arguments::{Arguments, Command, DialectName, Selection, Style};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

enum Failure {
    Project(Error),
    Output(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Project(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Output(error)
    }
}

/// Each stage of a load needs the memory that the last one freed. Giving it back to the system and faulting it in again
/// takes a quarter of a large load's time.
fn keep_freed_memory() {
    // The bindings do not name `mi_option_purge_delay`.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    const NEVER: std::ffi::c_long = -1;
    // SAFETY: setting an option is only unsafe beside other threads, and none has started.
    unsafe { libmimalloc_sys::mi_option_set_default(PURGE_DELAY, NEVER) };
}

fn main() -> ExitCode {
    keep_freed_memory();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match execute(Arguments::parse().command, &mut out).and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(Failure::Output(error)) => {
            eprintln!("error: cannot write the output: {error}");
            ExitCode::FAILURE
        }
        Err(Failure::Project(error)) => {
            eprintln!("{}", error.render(true));
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    }
}

fn execute(command: Command, out: &mut dyn Write) -> Result<(), Failure> {
    match command {
        Command::Check { path } => {
            let project = open(&path)?;
            project.design_warnings(true).iter().for_each(|warning| eprintln!("{warning}\n"));
            let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
            writeln!(
                out,
                "ok: {}, {}",
                count(project.sources().count(), "source"),
                count(project.targets().count(), "target")
            )?;
        }
        Command::Design { selection, expand: true, .. } => {
            let project = open(&selection.path)?;
            let targets = if selection.targets.is_empty() { project.targets().collect() } else { selection.names() };
            for target in targets {
                project.expand(target, out)??;
            }
        }
        Command::Design { selection, format, .. } => {
            print(&open(&selection.path)?.design(&selection.names())?, format, out)?
        }
        Command::Compare { path, first, second, format } => {
            print(&open(&path)?.compare(&first, &second)?, format, out)?
        }
        Command::Sql { selection, dialect: DialectName::Duckdb } => {
            write!(out, "{}", open(&selection.path)?.sql(&selection.names(), Dialect::DuckDb)?)?;
        }
        #[cfg(feature = "engine")]
        Command::Why { path, target, key, format } => {
            let key: Vec<&str> = key.iter().map(String::as_str).collect();
            print(&open(&path)?.why(&target, &key)?, format, out)?
        }
        #[cfg(feature = "engine")]
        Command::Run { selection, out: folder, format } => {
            let format = match format {
                arguments::TableFormat::Csv => mediant::Format::Csv,
                arguments::TableFormat::Parquet => mediant::Format::Parquet,
            };
            let options = mediant::RunOptions::new(folder).format(format).progress(true);
            write!(out, "{}", open(&selection.path)?.run(&selection.names(), &options)?)?;
        }
    }
    Ok(())
}

fn open(path: &Path) -> Result<Project, Error> {
    let project = Project::open(path)?;
    project.warnings(true).iter().for_each(|warning| eprintln!("{warning}\n"));
    Ok(project)
}

fn print(value: &(impl Display + serde::Serialize), style: Style, out: &mut dyn Write) -> io::Result<()> {
    match style {
        Style::Text => write!(out, "{value}"),
        Style::Json => {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        }
    }
}

impl Selection {
    fn names(&self) -> Vec<&str> {
        self.targets.iter().map(String::as_str).collect()
    }
}
