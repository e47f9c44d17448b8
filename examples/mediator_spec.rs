//! Asks how a target would be loaded. This reads no data.
//!
//!     cargo run --example mediator_spec

use mediant::{Error, Project};

fn main() -> Result<(), Error> {
    let project = Project::open(concat!(env!("CARGO_MANIFEST_DIR"), "/models/coverage"))?;
    let mediator = project.mediator("invoices")?;

    // As text, it is what `mediant design` prints.
    println!("{mediator}");

    // It is plain data too, and `serde` can write it.
    println!("{} reads {} and is {:?}.", mediator.name, mediator.tables.join(" and "), mediator.verdict);
    if let Some(gap) = &mediator.counterexample {
        println!("It would miss ({}): {}.", gap.row.join(", "), gap.sentence);
    }
    Ok(())
}
