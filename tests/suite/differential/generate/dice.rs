//! Even draws from a quickcheck generator, whose own numbers favour extremes.

use itertools::Itertools;
use quickcheck::Gen;

use crate::differential::body::{Sort, VALUES, Value};

/// How many objects of each sort a world can have.
pub const OBJECTS: u8 = 4;

pub trait Dice {
    fn pick<T: Clone>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T>;

    fn one_of<T: Clone>(&mut self, items: impl IntoIterator<Item = T>) -> T {
        self.pick(items).expect("there is something to pick")
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.one_of(0..100) < percent
    }

    fn value(&mut self, sort: Sort) -> Value {
        sort.value(self.one_of(0..if sort.is_object() { OBJECTS } else { VALUES }))
    }

    fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut left = items.into_iter().collect_vec();
        (1..=left.len()).rev().map(|length| left.swap_remove(self.one_of(0..length))).collect()
    }
}

impl Dice for Gen {
    fn pick<T: Clone>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.choose(&items.into_iter().collect_vec()).cloned()
    }
}
