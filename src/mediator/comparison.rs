//! How two views relate. These types are the JSON that `mediant compare` prints.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::model::quoted_table;
use crate::reason;

use super::Counterexample;

/// How the rows of two views relate, over all worlds. Its `Display` is the text that `mediant compare` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The name of a source or a target.
    pub first: String,
    /// The name of another.
    pub second: String,
    /// How the first relates to the second.
    pub relation: Relation,
    /// Why the relation is `unknown`.
    pub reason: Option<String>,
    /// A world in which the first has a row that the second has not.
    pub only_in_first: Option<Counterexample>,
    /// A world in which the second has a row that the first has not.
    pub only_in_second: Option<Counterexample>,
}

/// How the first view of a [`Comparison`] relates to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    /// They always have the same rows.
    Equivalent,
    /// Every row of the first is a row of the second.
    Contained,
    /// Every row of the second is a row of the first.
    Contains,
    /// They never share a row.
    Disjoint,
    /// They can share a row, and each can have one that the other lacks.
    Incomparable,
    /// Reasoning did not decide it.
    Unknown,
}

impl Comparison {
    pub(crate) fn new(first: &str, second: &str, found: reason::Comparison) -> Self {
        let (relation, reason) = match found.relation {
            reason::Relation::Equivalent => (Relation::Equivalent, None),
            reason::Relation::Contained => (Relation::Contained, None),
            reason::Relation::Contains => (Relation::Contains, None),
            reason::Relation::Disjoint => (Relation::Disjoint, None),
            reason::Relation::Incomparable => (Relation::Incomparable, None),
            reason::Relation::Unknown { reason } => (Relation::Unknown, Some(reason)),
        };
        let [only_in_first, only_in_second] = [found.only_in_first, found.only_in_second].map(|it| it.map(Into::into));
        Self { first: first.to_owned(), second: second.to_owned(), relation, reason, only_in_first, only_in_second }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (first, second) = (quoted_table(&self.first), quoted_table(&self.second));
        match self.relation {
            Relation::Equivalent => writeln!(f, "equivalent: {first} and {second} always have the same rows"),
            Relation::Contained => writeln!(f, "contained: every row of {first} is a row of {second}"),
            Relation::Contains => writeln!(f, "contains: every row of {second} is a row of {first}"),
            Relation::Disjoint => return writeln!(f, "disjoint: {first} and {second} never share a row"),
            Relation::Incomparable => {
                writeln!(f, "incomparable: {first} and {second} overlap, and neither holds the other")
            }
            Relation::Unknown => writeln!(f, "unknown: {}", self.reason.as_deref().unwrap_or_default()),
        }?;
        for (name, example) in [(first, &self.only_in_first), (second, &self.only_in_second)] {
            example.iter().try_for_each(|example| write!(f, "\nOnly in {name}\n{example}"))?;
        }
        Ok(())
    }
}
