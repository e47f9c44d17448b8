//! What became of each row of one table.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, StringViewBuilder};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::util::display::ArrayFormatter;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::base::Map;
use crate::engine::batch::{Batch, SPELLING, count_rows};
use crate::engine::read::{Contents, Origins};
use crate::engine::{Fate, TableReport};
use crate::plan::{Cause, StageId, Table};

/// The cells are one JSON object, since each table has other columns.
pub const LEFT_OUT_COLUMNS: [&str; 5] = ["table", "file", "line", "reason", "cells"];

/// Each set holds the numbers of rows, from 1.
pub struct Sheet<'a> {
    pub stage: StageId,
    table: &'a Table,
    batches: Vec<Batch>,
    title_rows: usize,
    pub ignored: FixedBitSet,
    /// The rows that have the key which is being explained.
    pub suspects: FixedBitSet,
    /// The rows that each use of the table drops.
    usages: Map<usize, FixedBitSet>,
    causes: Map<&'a Cause, FixedBitSet>,
    misses: Map<&'a str, FixedBitSet>,
}

impl<'a> Sheet<'a> {
    pub fn new(stage: StageId, table: &'a Table, contents: &Contents) -> Self {
        let (batches, title_rows) = (contents.batches.clone(), contents.title_rows);
        let (ignored, suspects, usages, causes, misses) = Default::default();
        Self { stage, table, batches, title_rows, ignored, suspects, usages, causes, misses }
    }

    pub fn drop_rows(&mut self, usage: usize, cause: &'a Cause, rows: Vec<usize>) {
        self.usages.entry(usage).or_default().extend(rows.iter().copied());
        self.causes.entry(cause).or_default().extend(rows);
    }

    pub fn miss(&mut self, reason: &'a str, rows: Vec<usize>) {
        self.misses.entry(reason).or_default().extend(rows);
    }

    fn left_out(&self) -> FixedBitSet {
        self.usages.values().cloned().reduce(|all, rows| &all & &rows).unwrap_or_default()
    }

    /// The suspects that are not used as they stand, each with what became of it.
    pub fn lost_suspects(&self) -> impl Iterator<Item = (usize, String)> {
        let left_out = self.left_out();
        self.suspects.ones().filter_map(move |row| match self.missed(row) {
            _ if self.ignored.contains(row) => Some((row, "ignored by `where`".into())),
            _ if left_out.contains(row) => Some((row, format!("left out: {}", self.reason(row)))),
            missed => missed.map(|reason| (row, format!("used without a value: {reason}"))),
        })
    }

    /// Adds the rows that are left out to `listed`.
    pub fn close(mut self, origins: &Origins, listed: &mut Vec<Batch>) -> Result<TableReport, ArrowError> {
        let (left_out, ignored) = (self.left_out(), self.ignored.count_ones(..));
        self.causes.retain(|_, rows| !rows.is_disjoint(&left_out));
        let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
        let (mut rows, mut before) = (left_out.ones().peekable(), 0);
        for batch in &self.batches {
            let own = rows.peeking_take_while(|&row| row <= before + batch[0].len());
            let own: Vec<(usize, String)> = own.map(|row| (row, self.reason(row))).collect();
            listed.extend(self.list(batch, before, &own, origins)?);
            own.into_iter().for_each(|(_, reason)| *reasons.entry(reason).or_default() += 1);
            before += batch[0].len();
        }
        let missed = self.misses.iter().map(|(reason, rows)| (reason.to_string(), rows.difference_count(&left_out)));
        let (read, left_out) = (count_rows(&self.batches), reasons.values().sum());
        Ok(TableReport {
            name: self.table.name.to_string(),
            read,
            ignored,
            used: read - ignored - left_out,
            left_out,
            reasons: commonest_first(reasons),
            missed_values: commonest_first(missed),
            title_rows: self.title_rows,
        })
    }

    fn missed(&self, row: usize) -> Option<&str> {
        self.misses.iter().find(|(_, rows)| rows.contains(row)).map(|(reason, _)| *reason)
    }

    /// A missed value is the whole reason if it leaves the row with nothing to give, and else part of it.
    fn reason(&self, row: usize) -> String {
        let causes = || self.causes.iter().filter(|(_, rows)| rows.contains(row)).map(|(cause, _)| *cause);
        let missed = self.missed(row);
        let is_idle = |cause: &&Cause| matches!(cause, Cause::Idle(_));
        let cause = causes().min_by_key(is_idle).filter(|_| missed.is_none() || !causes().any(|it| is_idle(&it)));
        let cause = cause.map(|(Cause::Stopped(reason) | Cause::Idle(reason))| reason.as_str());
        cause.into_iter().chain(missed).dedup().join("; ")
    }

    /// Some rows of a batch that follows `before` other rows.
    fn list(
        &self,
        batch: &Batch,
        before: usize,
        rows: &[(usize, String)],
        origins: &Origins,
    ) -> Result<Option<Batch>, ArrowError> {
        let declared = self.table.columns.iter().zip(&batch[1..]);
        let spellers = declared.map(|(column, cells)| Ok((column, cells, ArrayFormatter::try_new(cells, &SPELLING)?)));
        let spellers: Vec<_> = spellers.collect::<Result<_, ArrowError>>()?;
        let mut columns = LEFT_OUT_COLUMNS.map(|_| StringViewBuilder::new());
        for (row, reason) in rows {
            let Some((path, line)) = origins.locate_beside_model(*row) else { continue };
            let file = path.to_string_lossy();
            let mut cells = serde_json::Map::new();
            for (column, array, speller) in &spellers {
                let cell = array.is_valid(row - before - 1).then(|| speller.value(row - before - 1).try_to_string());
                cells.insert(column.name.to_string(), cell.transpose()?.into());
            }
            let (line, cells) = (line.to_string(), serde_json::Value::Object(cells).to_string());
            let texts = [self.table.name.as_str(), &file, &line, reason, &cells];
            columns.iter_mut().zip(texts).for_each(|(column, text)| column.append_value(text));
        }
        Ok((!rows.is_empty()).then(|| columns.map(|mut column| Arc::new(column.finish()) as ArrayRef).into()))
    }
}

fn commonest_first(counts: impl IntoIterator<Item = (String, usize)>) -> Vec<Fate> {
    let fates = counts.into_iter().filter(|(_, rows)| *rows > 0).map(|(reason, rows)| Fate { reason, rows });
    fates.sorted_by_key(|fate| std::cmp::Reverse(fate.rows)).collect()
}
