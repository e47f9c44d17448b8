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
    /// The declared correspondences that it uses.
    pub correspondences: Vec<String>,
    /// The factorised rewriting. The first rule is the target's.
    pub rules: Vec<Rule>,
    /// How many rules the flat union has, in decimal digits, since it can pass any integer type.
    pub flat_rules: String,
    /// One template for each two alternatives that may describe the same thing.
    pub merging: Vec<MergingTemplate>,
    /// Declarations that would help, best first.
    pub hints: Vec<Hint>,
    /// What the data must satisfy. A load fails otherwise.
    pub checks: Vec<String>,
    /// Why the rewriting may not be maximal, or the verdict is `unknown`.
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

/// A `merging` clause to fill in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MergingTemplate {
    /// Ready to paste.
    pub declaration: String,
}

/// A declaration that would help.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hint {
    /// What it declares.
    pub kind: HintKind,
    /// The domains, or attributes such as `Customer.name`, that it starts from.
    pub from: Vec<String>,
    /// Those that it leads to.
    pub to: Vec<String>,
    /// Ready to paste, but for the `...` that stands for a program.
    pub declaration: String,
    /// What it would change.
    pub gain: String,
}

/// What a [`Hint`] declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HintKind {
    /// A conversion.
    Convert,
}
