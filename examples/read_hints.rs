//! Reads what a model lacks, adds the best hint to it, and designs again.
//!
//!     cargo run --example read_hints

use mediant::{Error, Project};

const MODEL: &str = "
domain Celsius: decimal(5, 1);
domain Fahrenheit: decimal(5, 1);
entity Reading { station: text, day: date, high: Celsius, key (station, day) };

source us_readings(station, day, high :: Fahrenheit) :- Reading(r) { station, day, high };

target highs(station, day, high) :- Reading(r) { station, day, high };
";

fn main() -> Result<(), Error> {
    let before = Project::from_text("weather.med", MODEL)?.mediator("highs")?;
    println!("As it stands: {:?}", before.verdict);
    for hint in &before.hints {
        println!("{:?}: {}\n  {}", hint.kind, hint.gain, hint.declaration);
    }

    // A hint lacks only its program.
    if let Some(best) = before.hints.first() {
        let mended = format!("{MODEL}{}", best.declaration.replace("...", "(a - 32) / 1.8"));
        println!("With the first hint: {:?}", Project::from_text("weather.med", mended)?.mediator("highs")?.verdict);
    }
    Ok(())
}
