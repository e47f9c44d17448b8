//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Derives, proves and runs the load of a warehouse table from descriptions of its sources.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 done, 1 the model or the data is at fault, 2 wrong usage.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report every mistake in a model
    Check {
        /// A .med file, or a folder of them
        path: PathBuf,
    },
    /// Print each target's mediator: its rewriting, verdict, hints and checks
    Design {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_enum, default_value_t)]
        format: Style,
        /// Stream the rewriting as a flat union, one rule a line
        #[arg(long, conflicts_with = "format")]
        expand: bool,
    },
    /// Say how the rows of two sources or targets relate, whatever the data
    Compare {
        /// A .med file, or a folder of them
        path: PathBuf,
        /// A source or a target
        #[arg(value_name = "A")]
        first: String,
        /// Another; `contained` means that it has every row of A
        #[arg(value_name = "B")]
        second: String,
        #[arg(long, value_enum, default_value_t)]
        format: Style,
    },
    /// Load the targets from their sources' files
    #[cfg(feature = "engine")]
    Run {
        #[command(flatten)]
        selection: Selection,
        /// The folder for the tables
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: TableFormat,
    },
    /// Explain the rows of a target that have a key, or why there is none
    #[cfg(feature = "engine")]
    Why {
        /// A .med file, or a folder of them
        path: PathBuf,
        /// The target
        target: String,
        /// Values for the target's first key, else for its leading columns; or column=value
        #[arg(allow_negative_numbers = true)]
        key: Vec<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Style,
    },
    /// Print a script that loads the targets in a database
    Sql {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_enum)]
        dialect: DialectName,
    },
}

#[derive(Args)]
pub struct Selection {
    /// A .med file, or a folder of them
    pub path: PathBuf,
    /// Only this target; may be given several times
    #[arg(long = "target", value_name = "TARGET")]
    pub targets: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Style {
    #[default]
    Text,
    Json,
}

#[cfg(feature = "engine")]
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum TableFormat {
    #[default]
    Csv,
    Parquet,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DialectName {
    Duckdb,
}
