//! Mediant against a naive chase that shares no code with it, on seeded random models and data.
//!
//! `MEDIANT_CASES` sets how many cases each test tries, and `MEDIANT_SEED` the seed of the first.

mod body;
mod case;
mod domain;
mod generate;
mod model;
mod print;
mod product;
mod property;
mod reference;
mod search;
mod shrink;
mod teeth;

use std::env;
use std::ops::Range;

use self::generate::Profile;
use self::property::Pass;

const CASES: u64 = 12;

fn seeds() -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect("a whole number"));
    let first = setting("MEDIANT_SEED", 0);
    first..first + setting("MEDIANT_CASES", CASES)
}

/// At most one in ten, and two more for the luck of a short run.
fn assert_rare(what: &str, count: usize, cases: usize) {
    assert!(count <= cases / 10 + 2, "{count} of {cases} cases {what}");
}

fn check(profile: Profile) {
    let passes = search::search(profile, seeds(), product::load).unwrap_or_else(|failure| panic!("{failure}"));
    let count = |kind| passes.iter().filter(|pass| **pass == kind).count();
    assert_rare("have an empty target", count(Pass::Refused), passes.len());
    assert_rare("lack rows under a caveat", count(Pass::Excused), passes.len());
}

#[test]
fn relationships() {
    check(Profile::RELATIONSHIPS);
}

#[test]
fn entities() {
    check(Profile::ENTITIES);
}

#[test]
fn open_alternatives() {
    check(Profile::OPEN_ALTERNATIVES);
}

#[test]
fn conversions() {
    check(Profile::CONVERSIONS);
}

#[test]
fn comparisons() {
    check(Profile::COMPARISONS);
}

#[test]
fn value_assertions() {
    check(Profile::VALUE_ASSERTIONS);
}

#[test]
fn entity_assertions() {
    check(Profile::ENTITY_ASSERTIONS);
}

#[test]
fn cycles() {
    check(Profile::CYCLES);
}

#[test]
fn negation() {
    check(Profile::NEGATION);
}

#[test]
fn identity() {
    check(Profile::IDENTITY);
}

#[test]
fn reconciliation() {
    check(Profile::RECONCILIATION);
}

#[test]
fn aggregates() {
    check(Profile::AGGREGATES);
}

#[test]
fn mixed() {
    check(Profile::MIXED);
}
