//! What a design says. These types are the JSON that `mediant design` prints.

use serde::Serialize;

use crate::reason;

/// The mediators of some targets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Design {
    /// In the order in which they were asked for.
    pub targets: Vec<Mediator>,
}

/// How one target is loaded, and how well. Its `Display` is the text that `mediant design` prints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mediator {
    /// The target's name.
    pub name: String,
    /// The `///` note on the target.
    pub note: Option<String>,
    /// The columns that it loads.
    pub columns: Vec<Column>,
    /// Whether rows can be missing.
    pub verdict: Verdict,
    /// What an `equivalent` verdict takes for granted.
    pub assumptions: Vec<String>,
    /// What shows a `contained` verdict.
    pub counterexample: Option<Counterexample>,
    /// The tables that it reads.
    pub tables: Vec<String>,
    /// The other tables that bear on it, and why each is not read.
    pub unread: Vec<Unread>,
    /// What `warehouse` tables answer of it, if anything.
    pub warehoused: Option<Warehoused>,
    /// The declared correspondences that it uses.
    pub correspondences: Vec<String>,
    /// The factorised rewriting. The first rule is the target's.
    pub rules: Vec<Rule>,
    /// How many rules the flat union has, in decimal digits, since it can pass any integer type.
    pub flat_rules: String,
    /// One template for each two alternatives that may describe the same thing, up to ten.
    pub merging: Vec<MergingTemplate>,
    /// At least this many more pairs of alternatives were not examined for a template.
    pub unexamined_pairs: usize,
    /// Declarations that would help, best first, up to eight.
    pub hints: Vec<Hint>,
    /// What the data must satisfy. A load fails otherwise.
    pub checks: Vec<String>,
    /// Why the rewriting may not be maximal or may be slow, or the verdict is `unknown`.
    pub caveats: Vec<String>,
    /// Why it cannot be loaded as it stands.
    pub refusals: Vec<String>,
}

/// A column of a target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// As declared.
    pub name: String,
    /// Its domain, or its type if it has none.
    pub domain: String,
    /// Such as `decimal(18, 2)`.
    pub r#type: String,
}

/// How a rewriting's rows relate to all that the target describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// If the tables hold all that they describe, no row or value is missing.
    Equivalent,
    /// Rows can be missing even then.
    Contained,
    /// No row can be derived.
    Empty,
    /// Reasoning ran out of steps.
    #[default]
    Unknown,
}

/// A small world in which a row is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// What is missing, in plain words.
    pub sentence: String,
    /// What holds in that world, in the language's notation.
    pub facts: Vec<String>,
    /// The missing row.
    pub row: Vec<String>,
}

impl From<reason::Counterexample> for Counterexample {
    fn from(found: reason::Counterexample) -> Self {
        Self { sentence: found.sentence, facts: found.facts, row: found.row }
    }
}

/// A rule of a rewriting: `head :- alternative or alternative`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// What it and the rules after it are for.
    pub comment: Option<String>,
    /// What it gives.
    pub head: String,
    /// Each is a list of literals that all hold.
    pub alternatives: Vec<Vec<String>>,
}

/// A table that bears on a target and is not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// Its name.
    pub table: String,
    /// Why not.
    pub reason: Reason,
}

/// Why a table is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// No conversion leads from the domain of one of its values.
    NoConversion,
    /// It shares no identifier with the tables that it would have to join.
    NoIdentifier,
    /// The target's `without` names it.
    Without,
    /// What it describes contradicts what the target asks for.
    Conditions,
    /// `warehouse` tables answer that part of the target.
    Warehouse,
    /// A better set of `complete` sources answers the target.
    Complete,
    /// It can add no row.
    NoRow,
}

impl Reason {
    pub(super) fn may_be_mended(self) -> bool {
        matches!(self, Reason::NoConversion | Reason::NoIdentifier | Reason::NoRow)
    }
}

/// The alternatives of a target, by whether `warehouse` tables answer them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warehoused {
    /// The `warehouse` tables that do.
    pub tables: Vec<String>,
    /// The atoms and conditions of each alternative that they answer equivalently.
    pub answered: Vec<String>,
    /// Those of each that is left to the sources.
    pub remainder: Vec<String>,
}

/// A `merging` clause to fill in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MergingTemplate {
    /// The tables of each alternative, but for those that both read.
    pub parts: [Vec<String>; 2],
    /// Ready to paste.
    pub declaration: String,
}

/// A declaration that would help.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hint {
    /// What it declares.
    pub kind: HintKind,
    /// The domains, tables, or attributes such as `Customer.name`, that it starts from.
    pub from: Vec<String>,
    /// Those that it leads to.
    pub to: Vec<String>,
    /// Ready to paste, but for the `...` that stands for a program.
    pub declaration: String,
    /// The table whose declaration it takes the place of. Otherwise it is added to the model.
    pub replaces: Option<String>,
    /// What it would change, together with those that it needs.
    pub gain: String,
    /// The positions, from 0, of the hints that must be pasted with it.
    pub needs: Vec<usize>,
}

/// What a [`Hint`] declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HintKind {
    /// A conversion.
    Convert,
    /// A match of objects.
    Match,
    /// A key, as an assertion.
    Key,
    /// A table that the model lacks.
    Source,
    /// That a source is `complete`.
    Complete,
    /// Which table wins a conflict. This is only advice.
    Reconcile,
}
