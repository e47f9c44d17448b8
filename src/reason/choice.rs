//! Which tables are enough: `warehouse` tables first, then the best `complete` sources.

use itertools::Itertools;

use super::{Reach, Reasoner, least};
use crate::model::{Literal, Source, SourceId, TargetId};

/// How many smaller sets are tried once a set with no spare table is found.
const MAX_SMALLER_SETS: usize = 300;

/// Alternatives are counted in the target's top-level `or`; a body with none has the one alternative 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// The alternatives that `warehouse` tables answer equivalently, and tables that do so with none to spare.
    pub answered: Vec<usize>,
    pub warehouse: Vec<SourceId>,
    pub remainder: Vec<usize>,
    /// The best set of `complete` sources that answers the remainder equivalently, if there is one.
    pub complete: Option<Vec<SourceId>>,
}

impl Reasoner<'_> {
    pub fn choose_tables(&self, target: TargetId, reach: &Reach) -> Choice {
        let count = match self.model.targets[target].body.as_slice() {
            [Literal::Or(alternatives)] => alternatives.len(),
            _ => 1,
        };
        let alternatives = reach.alternatives.clone().unwrap_or_else(|| (0..count).collect());
        let suffice = |tables: &[SourceId], alternatives: &[usize]| {
            let (lost, alternatives) = (reach.lost.clone(), Some(alternatives.to_vec()));
            !tables.is_empty()
                && self.verdict(target, &Reach { tables: tables.to_vec(), lost, alternatives }).is_equivalent()
        };
        let ranked = |keep: fn(&Source) -> bool| {
            let tables = reach.tables.iter().copied().filter(|&id| keep(&self.model.sources[id]));
            tables
                .sorted_by(|&one, &other| self.score(other).total_cmp(&self.score(one)).then(one.cmp(&other)))
                .collect_vec()
        };

        let loaded = ranked(|source| source.warehouse);
        let (answered, remainder): (Vec<_>, Vec<_>) =
            alternatives.into_iter().partition(|&one| suffice(&loaded, &[one]));
        let best = |tables: Vec<SourceId>, alternatives: &[usize]| {
            let is_enough = |tables: &[SourceId]| suffice(tables, alternatives);
            (!alternatives.is_empty() && is_enough(&tables)).then(|| self.best(tables, &is_enough))
        };
        let warehouse = best(loaded, &answered).unwrap_or_default();
        Choice { warehouse, complete: best(ranked(|source| source.complete), &remainder), answered, remainder }
    }

    fn score(&self, table: SourceId) -> f64 {
        self.model.sources[table].quality
    }

    /// Of `ranked`, which are enough, the set whose worst table is best, and then the smallest.
    fn best(&self, mut ranked: Vec<SourceId>, is_enough: &dyn Fn(&[SourceId]) -> bool) -> Vec<SourceId> {
        let grades = ranked.chunk_by(|&one, &other| self.score(one) == self.score(other));
        let ends = grades.scan(0, |end, grade| Some(*end + grade.len()).inspect(|next| *end = *next)).collect_vec();
        let too_few = ends[..ends.len() - 1].partition_point(|&end| !is_enough(&ranked[..end]));
        ranked.truncate(ends[too_few]);

        let sparing = least(ranked.clone(), is_enough);
        let smaller = (1..sparing.len()).flat_map(|size| ranked.iter().copied().combinations(size));
        let best = smaller.take(MAX_SMALLER_SETS).find(|tables| is_enough(tables)).unwrap_or(sparing);
        best.into_iter().sorted().collect()
    }
}
