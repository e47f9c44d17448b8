//! Times the `mediant` program from its start to its exit, and checks what it gives.
//!
//!     cargo bench [-- NAME]
//!
//! runs the cases whose names contain NAME. `MEDIANT` is another program to time, and `MEDIANT_BENCH_DIR` the folder
//! for the generated inputs, which stay there. Peak memory comes from GNU time, at `/usr/bin/time`.
//! `cargo test --bench whole_process` runs each kind of case once, at a small size.

mod case;
mod designs;
#[path = "../../tests/suite/generate.rs"]
mod generate;
mod loads;
mod measure;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use case::{Outcome, Scale};

const RUNS: usize = 5;

fn main() -> Outcome<ExitCode> {
    let (flags, names): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument.starts_with('-'));
    // Only `cargo bench` passes this flag.
    let (scale, runs) =
        if flags.iter().any(|flag| flag == "--bench") { (Scale::Full, RUNS) } else { (Scale::Trial, 1) };
    let setting = |name, default: &str| env::var_os(name).map_or(default.into(), PathBuf::from);
    let program = setting("MEDIANT", env!("CARGO_BIN_EXE_mediant"));
    let inputs = setting("MEDIANT_BENCH_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/bench"));

    let mut cases = designs::cases(scale);
    cases.extend(loads::cases(scale));
    cases.retain(|case| names.is_empty() || names.iter().any(|name| case.name.contains(name)));
    if cases.is_empty() {
        return Err(format!("no case is named like {}", names.join(" or ")).into());
    }

    println!("{:<22} {:>10} {:>10} {:>10}  result", "case", "median", "CPU", "peak");
    let mut status = ExitCode::SUCCESS;
    for case in &cases {
        match case.run(&program, &inputs.join(&case.name), runs) {
            Ok((cost, result)) => println!("{:<22} {cost}  {result}", case.name),
            Err(cause) => {
                println!("{:<22} failed: {cause}", case.name);
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
