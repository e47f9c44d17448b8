//! Turns the counts of a plan into an account in which each row stands once.

mod sheet;
#[cfg(test)]
mod tests;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Int64Type;
use datafusion::arrow::error::ArrowError;
use datafusion::error::Result;
use hashbrown::HashMap;

use crate::base::Map;
use crate::plan::{Count, Exhibit, ROWS_PER_TABLE, StageId, Table, Tally};

use super::batch::Batch;
use super::database::{Database, Order};
use super::explain::Sample;
use super::read::{Contents, Origins};
use super::{MergeReport, ObjectsReport, Report, SettlementReport};
pub use sheet::LEFT_OUT_COLUMNS;
use sheet::Sheet;

/// Where several steps count the same objects, each for its own target, the greatest count stands.
#[derive(Default)]
pub struct Ledger<'a> {
    sheets: Map<&'a str, Sheet<'a>>,
    merged: Map<&'a str, (usize, usize)>,
    settled: Map<(&'a str, &'a str), usize>,
    objects: Map<(&'a str, &'a str), usize>,
    pub exhibits: Vec<(&'a Exhibit, Sample)>,
}

impl<'a> Ledger<'a> {
    pub fn open(&mut self, stage: StageId, table: &'a Table, contents: &Contents) {
        self.sheets.insert(&table.name, Sheet::new(stage, table, contents));
    }

    pub fn enter(&mut self, Count { subject, tally, rows }: &'a Count, database: &Database) -> Result<()> {
        let integers = |position: usize, batches: &[Batch]| -> Vec<i64> {
            batches.iter().flat_map(|batch| batch[position].as_primitive::<Int64Type>()).flatten().collect()
        };
        let numbers = || -> Result<Vec<usize>> {
            let places = integers(0, &database.rows(rows, &Order::default())?);
            Ok(places.into_iter().map(|place| (place % ROWS_PER_TABLE) as usize).collect())
        };
        match (tally, self.sheets.get_mut(subject.as_str())) {
            (Tally::Ignored, Some(sheet)) => sheet.ignored.extend(numbers()?),
            (Tally::Suspects, Some(sheet)) => sheet.suspects.extend(numbers()?),
            (Tally::Dropped { usage, cause }, Some(sheet)) => sheet.drop_rows(*usage, cause, numbers()?),
            (Tally::Missed(reason), Some(sheet)) => sheet.miss(reason, numbers()?),
            (Tally::Ignored | Tally::Suspects | Tally::Dropped { .. } | Tally::Missed(_), None) => {}
            (Tally::Exhibit(exhibit), _) => {
                self.exhibits.push((exhibit, Sample::take(rows, &exhibit.headings, database)?))
            }
            (Tally::Merged, _) => {
                let totals = database.rows(rows, &Order::default())?;
                let total = |position| integers(position, &totals).iter().sum::<i64>() as usize;
                raise(self.merged.entry(subject).or_default(), (total(0), total(1)));
            }
            (Tally::Settled(rule), _) => raise(self.settled.entry((subject, rule)).or_default(), database.count(rows)?),
            (Tally::Objects(fate), _) => raise(self.objects.entry((subject, fate)).or_default(), database.count(rows)?),
        }
        Ok(())
    }

    /// The rows with the key that is being explained that were not used whole: each one's stage, number and fate.
    pub fn lost_suspects(&self) -> impl Iterator<Item = (StageId, usize, String)> {
        self.sheets.values().flat_map(|sheet| sheet.lost_suspects().map(|(row, fate)| (sheet.stage, row, fate)))
    }

    /// The report, without its outputs, and the rows that are left out, in [`LEFT_OUT_COLUMNS`].
    pub fn close(self, origins: &HashMap<StageId, Origins>) -> Result<(Report, Vec<Batch>), ArrowError> {
        let (mut report, mut left_out) = (Report::default(), Vec::new());
        for sheet in self.sheets.into_values() {
            let origins = &origins[&sheet.stage];
            report.tables.push(sheet.close(origins, &mut left_out)?);
        }
        for (entity, (rows, objects)) in self.merged.into_iter().filter(|(_, (rows, _))| *rows > 0) {
            report.merged.push(MergeReport { entity: entity.into(), rows, objects });
        }
        for ((attribute, rule), conflicts) in self.settled {
            report.settled.push(SettlementReport { attribute: attribute.into(), rule: rule.into(), conflicts });
        }
        for ((name, fate), objects) in self.objects.into_iter().filter(|(_, objects)| *objects > 0) {
            report.unresolved.push(ObjectsReport { name: name.into(), fate: fate.into(), objects });
        }
        Ok((report, left_out))
    }
}

fn raise<T: Ord + Copy>(known: &mut T, found: T) {
    *known = found.max(*known);
}
