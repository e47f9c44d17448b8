//! What holds of a relation whatever the data: its keys, and the columns that are never null.

use hashbrown::{HashMap, HashSet};
use itertools::{Itertools, iproduct};

use crate::base::Expr;
use crate::plan::{JoinKind, StageId, Summary};

use super::scalar::{equalities, never_null, required_columns};
use super::term::{Operator, position, positions};

/// Joins multiply keys, so only this many of the shortest are kept.
const KEYS_KEPT: usize = 8;

/// Columns, in order, on which no two rows agree, nulls counting as equal. With none there is at most one row.
type Key = Vec<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    keys: Vec<Key>,
    /// For each column, whether it is never null.
    pub present: Vec<bool>,
}

impl Facts {
    fn new(keys: impl IntoIterator<Item = Key>, present: Vec<bool>) -> Facts {
        let keys = keys.into_iter().map(|key| key.into_iter().sorted_unstable().dedup().collect_vec());
        let mut least: Vec<Key> = Vec::new();
        for key in keys.sorted_by(|one, other| (one.len(), one).cmp(&(other.len(), other))) {
            let is_implied = least.iter().any(|shorter| shorter.iter().all(|at| key.binary_search(at).is_ok()));
            if !is_implied && least.len() < KEYS_KEPT {
                least.push(key);
            }
        }
        Facts { keys: least, present }
    }

    /// Of a stage whose first column numbers its rows.
    pub fn of_numbered(width: usize) -> Facts {
        Facts::new([vec![0]], (0..width).map(|at| at == 0).collect())
    }

    pub fn of_grown(width: usize) -> Facts {
        Facts::of_numbered(width).with_key((1..width).collect())
    }

    pub fn of_components(links: &Facts) -> Facts {
        Facts::new([vec![0]], vec![!links.present.contains(&false); 2])
    }

    pub fn of(operator: &Operator, inputs: &[&Facts], of_stage: impl Fn(StageId) -> Facts) -> Facts {
        let columns = || 0..inputs[0].present.len();
        match operator {
            Operator::Scan(stage) => of_stage(*stage),
            Operator::Unit => Facts::new([Key::new()], Vec::new()),
            Operator::Empty(types) => Facts::new([Key::new()], vec![true; types.len()]),
            Operator::Filter(condition) => inputs[0].filtered(condition),
            Operator::Project(cells) => inputs[0].projected(cells),
            Operator::Join(JoinKind::Semi | JoinKind::Anti, _) => inputs[0].clone(),
            Operator::Join(kind, on) => inputs[0].joined(*kind == JoinKind::Inner, inputs[1], on),
            Operator::Union => {
                Facts::new([], columns().map(|at| inputs.iter().all(|input| input.present[at])).collect())
            }
            Operator::Distinct => inputs[0].clone().with_key(columns().collect()),
            Operator::Group(keys, summaries) => inputs[0].grouped(keys, summaries),
            Operator::Window(added) => Facts {
                keys: inputs[0].keys.clone(),
                present: [inputs[0].present.as_slice(), &vec![true; added.len()]].concat(),
            },
            Operator::Split(..) => Facts::new([], [inputs[0].present.as_slice(), &[true]].concat()),
        }
    }

    /// All that is known of a relation of which both hold.
    pub fn and(&self, other: &Facts) -> Facts {
        let present = self.present.iter().zip(&other.present).map(|(one, other)| *one || *other).collect();
        Facts::new(self.keys.iter().chain(&other.keys).cloned(), present)
    }

    pub fn has_key(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn is_unique_on(&self, columns: impl IntoIterator<Item = usize>) -> bool {
        let columns: HashSet<usize> = columns.into_iter().collect();
        self.keys.iter().any(|key| key.iter().all(|at| columns.contains(at)))
    }

    fn with_key(self, key: Key) -> Facts {
        Facts::new(self.keys.into_iter().chain([key]), self.present)
    }

    fn filtered(&self, condition: &Expr) -> Facts {
        let constant = fixed_columns(condition, |_| true);
        Facts::new(self.keys.iter().map(|key| without(key, &constant)), passing(self.present.clone(), condition))
    }

    fn projected(&self, cells: &[Expr]) -> Facts {
        let keys = self.keys_among(cells.iter().map(position));
        Facts::new(keys, cells.iter().map(|cell| never_null(cell, &self.present)).collect())
    }

    fn joined(&self, inner: bool, right: &Facts, on: &Expr) -> Facts {
        let width = self.present.len();
        let right_keys = right.keys.iter().map(|key| key.iter().map(|at| at + width).collect_vec()).collect_vec();
        // One side's key picks its row, and so the values that the condition asks of the other side.
        let combine = |picking: &[Key], others: &[Key], fixed: HashSet<usize>| {
            iproduct!(picking, others).map(|(key, other)| [key.clone(), without(other, &fixed)].concat()).collect_vec()
        };
        let mut keys = combine(&self.keys, &right_keys, fixed_columns(on, |at| at >= width));
        if !inner {
            return Facts::new(keys, [self.present.clone(), vec![false; right.present.len()]].concat());
        }
        keys.extend(combine(&right_keys, &self.keys, fixed_columns(on, |at| at < width)));
        Facts::new(keys, passing([self.present.as_slice(), &right.present].concat(), on))
    }

    fn grouped(&self, keys: &[usize], summaries: &[Summary]) -> Facts {
        let summarised = summaries.iter().map(|summary| match summary {
            Summary::Count(_) | Summary::CountDistinct(_) => true,
            Summary::Min(expr) | Summary::Max(expr) | Summary::First(expr, _) => {
                !keys.is_empty() && never_null(expr, &self.present)
            }
            Summary::Sum(..) | Summary::Avg(..) => false,
        });
        let present = keys.iter().map(|key| self.present[*key]).chain(summarised).collect();
        Facts::new(self.keys_among(keys.iter().copied().map(Some)), present).with_key((0..keys.len()).collect())
    }

    /// The keys that survive in new columns, each given by the old one that it copies, if any.
    fn keys_among(&self, copies: impl Iterator<Item = Option<usize>>) -> Vec<Key> {
        let mut moved = HashMap::new();
        for (to, from) in copies.enumerate().filter_map(|(to, from)| Some((to, from?))) {
            moved.entry(from).or_insert(to);
        }
        self.keys.iter().filter_map(|key| key.iter().map(|at| moved.get(at).copied()).collect()).collect()
    }
}

/// The columns on one side that the condition equates with something that reads nothing of that side.
pub fn fixed_columns(condition: &Expr, on_side: impl Fn(usize) -> bool) -> HashSet<usize> {
    let fixed = equalities(condition).filter(|(at, value)| on_side(*at) && !positions(value).any(&on_side));
    fixed.map(|(at, _)| at).collect()
}

fn without(key: &Key, fixed: &HashSet<usize>) -> Key {
    key.iter().copied().filter(|at| !fixed.contains(at)).collect()
}

fn passing(mut present: Vec<bool>, condition: &Expr) -> Vec<bool> {
    required_columns(condition).into_iter().for_each(|at| present[at] = true);
    present
}
