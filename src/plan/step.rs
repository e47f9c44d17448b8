//! A load as a list of steps, each of which fills a stage or looks at some.

use crate::base::{DataFile, Diagnostic, Header, Name, Span, Type, ids};

use super::Rel;

ids! {
    StageId => Stage;
}

/// Every step runs, even after a failed check, so that one load reports every fault.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// A readable name for each column's [`crate::base::Var`]. Several may have the same.
    pub names: Vec<Name>,
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
}

/// A named intermediate table. Neither its name nor those of its columns need be unique.
#[derive(Clone, Debug)]
pub struct Stage {
    pub name: Name,
    /// Where it comes from, for a reader of the SQL.
    pub about: String,
    pub columns: Vec<(Name, Type)>,
}

/// The relation of a step that fills a stage has that stage's columns, in order.
#[derive(Clone, Debug)]
pub enum Step {
    Read(StageId, Table),
    Define(StageId, Rel),
    /// From pairs of linked integers, each of them with the least that it is connected to.
    Components(StageId, Rel),
    /// Runs its steps again and again until no [`Step::Grow`] adds a row.
    Repeat(Vec<Step>),
    /// Adds the rows that the stage lacks, nulls counting as equal. The stage is empty when its [`Step::Repeat`] starts.
    /// It has one column more than the relation, first: a number from 1 that each row gets as it is added.
    Grow(StageId, Rel),
    Check(Check),
    Count(Count),
    Publish(Output),
}

/// A source or a lookup. Its stage has the row's number, from 1 and below [`ROWS_PER_TABLE`]; then the columns, null
/// where a cell does not fit its type; then, for each column that is not text, why its cell does not fit, or null.
#[derive(Clone, Debug)]
pub struct Table {
    /// With its schema, as in `crm.customer`.
    pub name: Name,
    pub file: DataFile,
    pub columns: Vec<TableColumn>,
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: Name,
    pub header: Header,
    pub ty: Type,
    pub span: Span,
}

/// A row of a [`Step::Read`] is known throughout a plan as `stage * ROWS_PER_TABLE + number`: its place.
pub const ROWS_PER_TABLE: i64 = 1 << 36;

#[derive(Clone, Debug)]
pub struct Check {
    /// The load fails if this has a row.
    pub faults: Rel,
    /// What to show then, if not `faults` itself. It runs only after the check has failed.
    pub evidence: Option<Rel>,
    /// One for each column that is shown. The least rows are shown, so the order of the columns matters.
    pub headings: Vec<Heading>,
    /// Lacks only the rows.
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Heading {
    Value(Name),
    /// A place (see [`ROWS_PER_TABLE`]), shown as table, file and line. Null if the row is derived.
    Place,
    /// An object with no key, shown as the place of its first row.
    Object(Name),
    /// A number of rows. The greatest come first.
    Frequency,
}

/// Something for the account that a load gives of itself.
#[derive(Clone, Debug)]
pub struct Count {
    /// A table, an entity, an attribute or a correspondence.
    pub subject: Name,
    pub tally: Tally,
    pub rows: Rel,
}

/// What the rows of a [`Count`] are. Several steps may count the same thing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tally {
    /// The places of the rows that `where` ignores.
    Ignored,
    /// The places of rows that one use of a table gets nothing from. A row is left out if every use drops it.
    Dropped { usage: usize, cause: Cause },
    /// The places of rows that lose a value, and why.
    Missed(String),
    /// One row: how many rows share their object with another, and how many objects those are.
    Merged,
    /// The objects whose values of an attribute differ, and the choices that settle it.
    Settled(String),
    /// The objects for which these words hold.
    Objects(String),
    /// The places of rows that have the key which is being explained.
    Suspects,
    /// Rows to show to the caller.
    Exhibit(Exhibit),
}

/// One table of an explanation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exhibit {
    /// Its place among the others, whenever its step runs.
    pub order: usize,
    pub topic: Topic,
    pub title: String,
    pub headings: Vec<Heading>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// The target's rows that have the key.
    Picked,
    /// What is behind these cells of them. With none, what else they need.
    Cells(Vec<Name>),
    /// Why source rows are one object.
    Identity,
    /// What is found once one more literal holds, in the search with this number.
    Trial(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The row has something to give, and this stops it.
    Stopped(String),
    /// The row lacks what is asked of it, perhaps because a value was missed.
    Idle(String),
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: Name,
    pub columns: Vec<Name>,
    /// Distinct already.
    pub rows: Rel,
}
