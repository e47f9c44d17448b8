//! Declares sources and a target as views over one model, and shows how a mistake is reported.
//!
//!     cargo run --example declare_views

use mediant::{Error, Project};

const MODEL: &str = "
entity Book { isbn: text, title: text, year: integer, key (isbn) };

source catalogue(isbn, year) :- Book(b) { isbn, year };
source new_books(isbn, year) :- Book(b) { isbn, year }, year >= 2020;

target years(isbn, year) :- Book(b) { isbn, year };
";

fn main() -> Result<(), Error> {
    let project = Project::from_text("library.med", MODEL)?;
    for source in project.sources() {
        println!("{}", project.compare(source, "years")?);
    }

    // A project is always a checked one, so a view with a mistake never gets further than this.
    let misspelt = format!("{MODEL}source shelf(isbn, title) :- Book(b) {{ isbn, titel: title }};");
    if let Err(error) = Project::from_text("library.med", misspelt) {
        println!("{error}");
    }
    Ok(())
}
