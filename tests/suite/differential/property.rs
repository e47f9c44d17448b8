//! What a load must have in common with the reference and with the world.

use itertools::Itertools;

use super::case::Case;
use super::reference::Knowledge;
use super::reference::answer::{Answer, Cells, covers};

/// What the thing under test makes of a case.
#[derive(Debug, Default)]
pub struct Load {
    /// `None` if the verdict is `empty`, since that load is refused.
    pub rows: Option<Vec<Cells>>,
    pub is_equivalent: bool,
    pub tables: Vec<String>,
    pub caveats: Vec<String>,
}

/// A load, or the message that it failed with.
pub type Outcome = Result<Load, String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Exact,
    /// The verdict is `empty`, and rightly so.
    Refused,
    /// Certain rows are missing, and the design warns of that.
    Excused,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Every model is lawful and its data consistent, so nothing may fail.
    Failed,
    RepeatedRow,
    FalseRow,
    UncertainRow,
    MissingRow,
    /// The verdict is `equivalent` and the tables are whole, yet the world has other rows.
    NotEquivalent,
}

pub fn expected(case: &Case) -> Answer {
    Knowledge::of(&case.model).expect("the rows of a case agree, or are reconciled").answer(&case.model)
}

pub fn judge(case: &Case, outcome: &Outcome) -> Result<Pass, Fault> {
    let load = outcome.as_ref().or(Err(Fault::Failed))?;
    let expected = expected(case);
    let excuse = if load.caveats.is_empty() { Err(Fault::MissingRow) } else { Ok(Pass::Excused) };
    let Some(rows) = &load.rows else {
        return if expected.matched { excuse } else { Ok(Pass::Refused) };
    };
    require(rows.iter().all_unique(), Fault::RepeatedRow)?;
    if !case.model.reconciles() {
        agrees_with_world(case, load, rows)?;
    }

    let is_certain = |row| expected.rows.contains(row) || expected.undetermined.contains(row);
    if rows.iter().all(is_certain) {
        return if expected.rows.iter().all(|row| rows.contains(row)) { Ok(Pass::Exact) } else { excuse };
    }
    // With fewer facts, a row can have more nulls, and a total can be anything.
    let is_lesser = !case.model.target.aggregates.is_empty() || all_covered(rows, &expected.rows);
    require(is_lesser, Fault::UncertainRow)?;
    excuse.or(Err(if all_covered(&expected.rows, rows) { Fault::UncertainRow } else { Fault::MissingRow }))
}

fn agrees_with_world(case: &Case, load: &Load, rows: &[Cells]) -> Result<(), Fault> {
    let truth = case.true_answer().rows;
    // A total over some of the facts is not the total over all of them.
    require(!case.model.target.aggregates.is_empty() || all_covered(rows, &truth), Fault::FalseRow)?;
    let mut read = case.model.sources.iter().filter(|source| load.tables.iter().any(|table| table == source.name));
    let is_promised = load.is_equivalent && read.all(|source| case.is_whole(source));
    require(!is_promised || all_covered(&truth, rows), Fault::NotEquivalent)
}

fn all_covered<'a>(rows: impl IntoIterator<Item = &'a Cells>, by: impl IntoIterator<Item = &'a Cells> + Copy) -> bool {
    rows.into_iter().all(|row| by.into_iter().any(|full| covers(full, row)))
}

fn require(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}
