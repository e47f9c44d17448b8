//! Takes the rows of a plan's exhibits, and sorts them into an explanation.

use std::path::Path;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::arrow::util::display::ArrayFormatter;
use datafusion::error::Result;
use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::Map;
use crate::engine::batch::{Batch, SPELLING, count_rows};
use crate::engine::database::{Database, Order};
use crate::engine::evidence::{row_at, title};
use crate::engine::ledger::Ledger;
use crate::engine::read::Origins;
use crate::plan::{Exhibit, Heading, Rel, StageId, Topic};

use super::{Absence, Cell, Evidence, Explanation, Place};

const ROWS_SHOWN: usize = 10;

/// The least rows of a relation.
pub struct Sample {
    batches: Vec<Batch>,
    total: usize,
}

impl Sample {
    pub fn take(rel: &Rel, headings: &[Heading], database: &Database) -> Result<Sample> {
        let keys = (0..headings.len()).map(|position| (position, false)).collect();
        let batches = database.rows(rel, &Order { keys, limit: Some(ROWS_SHOWN) })?;
        let shown = count_rows(&batches);
        Ok(Sample { batches, total: if shown < ROWS_SHOWN { shown } else { database.count(rel)? } })
    }
}

pub struct Findings {
    exhibits: Vec<(Topic, Evidence)>,
    lost: Evidence,
    faults: Vec<String>,
}

impl Findings {
    pub fn gather(ledger: Ledger, origins: &HashMap<StageId, Origins>, faults: Vec<String>) -> Result<Findings> {
        let exhibits = ledger.exhibits.iter().sorted_by_key(|(exhibit, _)| exhibit.order);
        let exhibits =
            exhibits.map(|(exhibit, sample)| Ok((exhibit.topic.clone(), evidence(exhibit, sample, origins)?)));
        let line = |(stage, row, fate)| vec![place(&origins[&stage], row), Cell::Value(fate)];
        let lost = Evidence {
            title: "source rows with this key that were not used whole".into(),
            headings: vec!["row".into(), "fate".into()],
            rows: ledger.lost_suspects().take(ROWS_SHOWN).map(line).collect(),
            total: ledger.lost_suspects().count(),
            ..Evidence::default()
        };
        Ok(Findings { exhibits: exhibits.collect::<Result<_>>()?, lost, faults })
    }

    pub fn explanation(self, target: &str, key: String) -> Explanation {
        let mut told =
            Explanation { target: target.into(), key, lost: self.lost, faults: self.faults, ..Explanation::default() };
        let mut searches: Map<usize, Vec<Evidence>> = Map::default();
        for (topic, evidence) in self.exhibits {
            match topic {
                Topic::Picked => told.rows = evidence,
                Topic::Trial(search) => searches.entry(search).or_default().push(evidence),
                _ if evidence.total == 0 => {}
                Topic::Cells(_) if !told.behind.contains(&evidence) => told.behind.push(evidence),
                Topic::Identity if !told.merges.contains(&evidence) => told.merges.push(evidence),
                Topic::Cells(_) | Topic::Identity => {}
            }
        }
        let columns = &told.rows.headings;
        let position = |cell: &String| columns.iter().position(|column| column == cell);
        told.behind.sort_by_key(|it| (it.cells.is_empty(), it.cells.iter().map(position).collect_vec()));
        if told.rows.total == 0 {
            told.absences = searches.into_values().map(absence).dedup().collect();
        }
        told
    }
}

fn absence(mut trials: Vec<Evidence>) -> Absence {
    let first_empty = trials.iter().position(|trial| trial.total == 0);
    let fails = first_empty.and_then(|place| trials.drain(place..).next()).map(|trial| trial.title);
    let holds = trials.iter().map(|trial| trial.title.clone()).dedup().collect();
    Absence { fails, holds, found: Evidence { title: String::new(), ..trials.pop().unwrap_or_default() } }
}

fn evidence(exhibit: &Exhibit, sample: &Sample, origins: &HashMap<StageId, Origins>) -> Result<Evidence> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for batch in &sample.batches {
        for row in 0..batch[0].len() {
            let cells = exhibit.headings.iter().zip(batch).map(|(heading, column)| cell(heading, column, row, origins));
            rows.push(cells.collect::<Result<_>>()?);
        }
    }
    let heading =
        |heading: &Heading| if let Heading::Value(name) = heading { name.to_string() } else { title(heading) };
    let cells = if let Topic::Cells(cells) = &exhibit.topic { &cells[..] } else { &[] };
    Ok(Evidence {
        cells: cells.iter().map(ToString::to_string).collect(),
        title: exhibit.title.clone(),
        headings: exhibit.headings.iter().map(heading).collect(),
        rows,
        total: sample.total,
    })
}

fn cell(heading: &Heading, column: &ArrayRef, row: usize, origins: &HashMap<StageId, Origins>) -> Result<Cell> {
    Ok(match (heading, column.as_primitive_opt::<Int64Type>()) {
        _ if column.is_null(row) => Cell::Null,
        (Heading::Place | Heading::Object(_), Some(places)) => {
            row_at(places.value(row), origins).map_or(Cell::Null, |(origins, row)| place(origins, row))
        }
        _ => Cell::Value(ArrayFormatter::try_new(column, &SPELLING)?.value(row).try_to_string()?),
    })
}

fn place(origins: &Origins, row: usize) -> Cell {
    let found = |(file, line): (&Path, _)| Place { table: origins.table.to_string(), file: file.into(), line };
    origins.locate_beside_model(row).map(found).map_or(Cell::Null, Cell::Row)
}
