//! Tries seeded cases, and shrinks and describes the first one that fails.

use std::fmt::{self, Display};
use std::ops::Range;

use itertools::Itertools;
use quickcheck::{Arbitrary, Gen};

use super::body::VALUES;
use super::case::Case;
use super::generate::Profile;
use super::print::files;
use super::property::{Fault, Outcome, Pass, expected, judge};
use super::reference::answer::Cells;

pub struct Failure {
    pub seed: u64,
    pub fault: Fault,
    pub case: Case,
    outcome: Outcome,
}

pub fn dice(seed: u64) -> Gen {
    Gen::from_size_and_seed(VALUES.into(), seed)
}

/// One case for each seed, so that a failure can be run again by itself.
pub fn search(profile: Profile, seeds: Range<u64>, subject: fn(&Case) -> Outcome) -> Result<Vec<Pass>, Box<Failure>> {
    let attempt = |seed, case: Case| {
        let outcome = subject(&case);
        judge(&case, &outcome).map_err(|fault| Box::new(Failure { seed, fault, case, outcome }))
    };
    let shrink = |mut failure: Box<Failure>| {
        // Steps that did not help seldom help after the next one, so each pass goes on from where the last one was.
        let mut start = 0;
        loop {
            let mut steps = failure.case.shrink().enumerate().skip(start);
            let fails_alike = |case| attempt(failure.seed, case).err().filter(|next| next.fault == failure.fault);
            match steps.find_map(|(at, case)| Some((at, fails_alike(case)?))) {
                Some(found) => (start, failure) = found,
                None if start > 0 => start = 0,
                None => return failure,
            }
        }
    };
    seeds.map(|seed| attempt(seed, Case::draw(&mut dice(seed), profile)).map_err(shrink)).collect()
}

fn listed<'a>(rows: impl IntoIterator<Item = &'a Cells>) -> String {
    rows.into_iter().map(|row| format!("({})", row.join(","))).sorted().join(" ")
}

impl Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{:?}, shrunk from MEDIANT_SEED={} MEDIANT_CASES=1", self.fault, self.seed)?;
        for (name, text) in files(&self.case.model) {
            write!(out, "--- {name}\n{text}")?;
        }
        if matches!(self.fault, Fault::FalseRow | Fault::NotEquivalent) {
            let facts = self.case.world.facts.iter();
            let facts = facts.map(|fact| format!("{}({})", fact.predicate, fact.values.iter().format(", ")));
            writeln!(out, "--- world\n{}\ntrue:     {}", facts.format(" "), listed(&self.case.true_answer().rows))?;
        }
        let expected = expected(&self.case);
        writeln!(out, "---\nexpected: {}", listed(&expected.rows))?;
        if !expected.undetermined.is_empty() {
            writeln!(out, "allowed:  {}", listed(&expected.undetermined))?;
        }
        match &self.outcome {
            Err(message) => writeln!(out, "failed:   {message}"),
            Ok(load) => {
                writeln!(out, "actual:   {}", load.rows.as_ref().map_or("the verdict is `empty`".to_owned(), listed))?;
                writeln!(
                    out,
                    "tables: {:?}, equivalent: {}, caveats: {:?}",
                    load.tables, load.is_equivalent, load.caveats
                )
            }
        }
    }
}
