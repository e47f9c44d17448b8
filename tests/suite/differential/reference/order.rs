//! What follows from comparisons between integers, some of them unknown, found by trying every value.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::differential::body::{Operator, VALUES, Value};

/// Wide enough for a chain of unknowns to fit on either side of every constant.
const CANDIDATES: RangeInclusive<i64> = -4..=VALUES as i64 + 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison(pub Value, pub Operator, pub Value);

type Guesses = BTreeMap<Value, i64>;

impl Comparison {
    pub fn unknowns(self) -> impl Iterator<Item = Value> {
        [self.0, self.2].into_iter().filter(|value| !value.is_known())
    }

    pub fn follows_from(self, given: &[Comparison]) -> bool {
        !self.can_fail(given, &mut Guesses::new())
    }

    /// Whether the guesses extend to values for which `given` holds and this does not.
    fn can_fail(self, given: &[Comparison], guesses: &mut Guesses) -> bool {
        if self.truth(guesses) == Some(true) || given.iter().any(|each| each.truth(guesses) == Some(false)) {
            return false;
        }
        // Unknowns that no chain of comparisons ties to this one cannot matter.
        let tied = given.iter().filter(|each| each.unknowns().any(|unknown| guesses.contains_key(&unknown)));
        let mut unknowns = self.unknowns().chain(tied.flat_map(|each| each.unknowns()));
        let Some(next) = unknowns.find(|unknown| !guesses.contains_key(unknown)) else { return true };
        let fails = CANDIDATES.into_iter().any(|guess| {
            guesses.insert(next, guess);
            self.can_fail(given, guesses)
        });
        guesses.remove(&next);
        fails
    }

    fn truth(self, guesses: &Guesses) -> Option<bool> {
        let number = |value| match value {
            Value::Number(number) => Some(number),
            unknown => guesses.get(&unknown).copied(),
        };
        let (left, right) = (number(self.0)?, number(self.2)?);
        Some(match self.1 {
            Operator::Equal => left == right,
            Operator::Unequal => left != right,
            Operator::Less => left < right,
            Operator::AtMost => left <= right,
            Operator::Greater => left > right,
            Operator::AtLeast => left >= right,
        })
    }
}
