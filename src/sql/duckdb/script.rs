//! A whole load as one transaction: a temporary table for each stage, an error for each failed check, then the targets.

use itertools::Itertools;

use super::read::{self, qualified};
use super::{DuckDb, Refusal, macros, string, type_name};
use crate::base::Diagnostic;
use crate::plan::{Check, Heading, Output, Plan, ROWS_PER_TABLE, Rel, StageId, Step};
use crate::sql::lower::lower;
use crate::sql::names::{FILLER, Names, column_names};
use crate::sql::print::print;
use crate::sql::term::quote;

/// How many of the rows at fault an error shows.
const ROWS_SHOWN: usize = 5;

const OPENING: &str = "\
-- Written by Mediant for DuckDB 2. Any error aborts the transaction, and no target changes.
-- A step that needs more than 38 digits raises an error; nothing is approximated.
BEGIN TRANSACTION;";

pub fn script(plan: &Plan) -> Result<String, Diagnostic> {
    let writer = Writer { plan, names: Names::new(plan) };
    let tables = plan.steps.iter().filter_map(|step| match step {
        Step::Read(_, table) => Some(table.name.as_str()),
        Step::Publish(output) => Some(output.name.as_str()),
        _ => None,
    });
    told_apart(tables.unique()).map_err(|refusal| refused(&refusal))?;
    let (outputs, work): (Vec<&Step>, Vec<&Step>) =
        plan.steps.iter().partition(|step| matches!(step, Step::Publish(_)));
    let statements = work
        .into_iter()
        .chain(outputs)
        .filter_map(|step| writer.step(step).map_err(|refusal| writer.refuse(step, &refusal)).transpose());
    let statements: Vec<String> = writer.place_macro().map(Ok).into_iter().chain(statements).try_collect()?;
    let drops =
        plan.steps.iter().filter_map(stage_of).map(|stage| format!("DROP TABLE temp.{};\n", writer.table(stage)));
    let closing = format!("{}COMMIT;\n", drops.format(""));
    Ok([OPENING.to_owned()]
        .into_iter()
        .chain(macros::needed_by(&statements))
        .chain(statements)
        .chain([closing])
        .join("\n\n"))
}

fn refused(refusal: &str) -> Diagnostic {
    Diagnostic::error(format!("DuckDB cannot express {refusal}")).help("load the target with `mediant run`")
}

fn stage_of(step: &Step) -> Option<StageId> {
    match step {
        Step::Read(stage, _) | Step::Define(stage, _) | Step::Components(stage, _) | Step::Grow(stage, _) => {
            Some(*stage)
        }
        Step::Repeat(steps) => steps.iter().find_map(stage_of),
        Step::Check(_) | Step::Count(_) | Step::Publish(_) => None,
    }
}

struct Writer<'a> {
    plan: &'a Plan,
    names: Names,
}

impl Writer<'_> {
    fn step(&self, step: &Step) -> Result<Option<String>, Refusal> {
        Ok(Some(match step {
            Step::Read(stage, table) => {
                told_apart(table.columns.iter().map(|column| column.name.as_str()))?;
                self.create(*stage, &read::select(table, self.names.columns(*stage))?)
            }
            Step::Define(stage, rel) => self.create(*stage, &self.query(rel, self.names.columns(*stage))?),
            Step::Components(stage, links) => self.create(*stage, &self.components(*stage, links)?),
            Step::Repeat(_) | Step::Grow(..) => return Err("rules that repeat until they add no row".to_owned()),
            Step::Check(check) => self.check(check)?,
            Step::Count(_) => return Ok(None),
            Step::Publish(output) => self.publish(output)?,
        }))
    }

    fn refuse(&self, step: &Step, refusal: &str) -> Diagnostic {
        let mut diagnostic = refused(refusal);
        diagnostic.notes.extend(match step {
            Step::Check(check) => Some(format!("needed to find out whether {}", check.diagnostic.message)),
            Step::Publish(output) => Some(format!("needed for `{}`", output.name)),
            _ => stage_of(step).map(|stage| format!("needed for this step: {}", self.plan.stages[stage].about)),
        });
        diagnostic
    }

    fn query(&self, rel: &Rel, headings: &[String]) -> Result<String, Refusal> {
        let mut dialect = DuckDb::default();
        let text = print(&lower(self.plan, &self.names, rel, Some(headings)), &mut dialect);
        dialect.refusal.map_or(Ok(text), Err)
    }

    fn table(&self, stage: StageId) -> String {
        quote(self.names.stage(stage))
    }

    fn create(&self, stage: StageId, query: &str) -> String {
        format!("{}CREATE TEMP TABLE {} AS\n{query};", comment(&self.plan.stages[stage].about), self.table(stage))
    }

    /// Each round hands every label that fell to the neighbours that it improves.
    fn components(&self, stage: StageId, links: &Rel) -> Result<String, Refusal> {
        let links = self.query(links, &["one".to_owned(), "other".to_owned()])?;
        let columns = self.names.columns(stage).iter().map(|name| quote(name)).join(", ");
        Ok(format!(
            "WITH RECURSIVE _links AS (\n{links}\n), _edges AS (
  SELECT one, other FROM _links UNION SELECT other, one FROM _links
), _labels (node, label) USING KEY (node) AS (
  SELECT one, least(one, min(other)) FROM _edges WHERE one IS NOT NULL GROUP BY one
  UNION ALL
  SELECT _edges.other, min(fallen.label)
  FROM _labels AS fallen
  JOIN _edges ON _edges.one = fallen.node
  JOIN recurring._labels AS known ON known.node = _edges.other AND known.label > fallen.label
  GROUP BY _edges.other
)
SELECT * FROM _labels AS _ ({columns})"
        ))
    }

    fn check(&self, check: &Check) -> Result<String, Refusal> {
        let shown = check.evidence.as_ref().unwrap_or(&check.faults);
        let columns = (1..=shown.columns().len().max(1)).map(|position| format!("cell_{position}")).collect_vec();
        let cells = check.headings.iter().zip(&columns).map(|(heading, column)| cell(heading, column));
        let cells = if check.headings.is_empty() {
            "NULL".to_owned()
        } else {
            format!("concat_ws(', ', {})", cells.format(", "))
        };
        let failed = match check.evidence {
            Some(_) => format!("EXISTS (\n{}\n)", self.query(&check.faults, &[FILLER.to_owned()])?),
            None => "count(*) > 0".to_owned(),
        };
        let message = &check.diagnostic.message;
        Ok(format!(
            "{}SELECT error(concat({}, string_agg(chr(10) || {cells}, '')))\n\
             FROM (FROM (\n{}\n) ORDER BY ALL LIMIT {ROWS_SHOWN})\nHAVING {failed};",
            comment(&format!("Fails if {message}")),
            string(message),
            self.query(shown, &columns)?,
        ))
    }

    fn place_macro(&self) -> Option<String> {
        let tables = self.plan.steps.iter().filter_map(|step| {
            let Step::Read(stage, table) = step else { return None };
            Some(format!("\n  WHEN {} THEN {}", stage.0, string(&table.name)))
        });
        let tables = Some(tables.format("").to_string()).filter(|tables| !tables.is_empty())?;
        Some(format!(
            "-- The table and row that a number stands for.\n\
             CREATE OR REPLACE TEMP MACRO mediant_place(n) AS CASE n // {ROWS_PER_TABLE}{tables}\n\
             END || ' row ' || (n % {ROWS_PER_TABLE});"
        ))
    }

    fn publish(&self, output: &Output) -> Result<String, Refusal> {
        told_apart(output.columns.iter().map(|name| name.as_str()))?;
        let mut columns = Vec::new();
        for (name, column) in output.columns.iter().zip(output.rows.columns()) {
            columns.push((name.to_string(), type_name(column.ty)?));
        }
        if columns.is_empty() {
            columns.push((FILLER.to_owned(), "BOOLEAN".to_owned()));
        }
        let schema =
            output.name.split_once('.').map(|(schema, _)| format!("CREATE SCHEMA IF NOT EXISTS {};\n", quote(schema)));
        let table = qualified(&output.name);
        let rows = self.query(&output.rows, &column_names(columns.iter().map(|(name, _)| name.as_str())))?;
        Ok(format!(
            "{}{}CREATE OR REPLACE TABLE {table} ({});\nINSERT INTO {table}\n{rows};",
            comment(&format!("The target {}.", output.name)),
            schema.unwrap_or_default(),
            columns.iter().map(|(name, ty)| format!("{} {ty}", quote(name))).format(", "),
        ))
    }
}

fn cell(heading: &Heading, column: &str) -> String {
    match heading {
        Heading::Value(name) => format!("{} || {column}", string(&format!("{name}: "))),
        Heading::Frequency => format!("{column} || ' rows'"),
        Heading::Place => format!("mediant_place({column})"),
        Heading::Object(name) => format!("{} || mediant_place({column})", string(&format!("{name} of "))),
    }
}

fn told_apart<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), Refusal> {
    let twin = names.duplicates_by(|name| name.to_ascii_lowercase()).next();
    twin.map_or(Ok(()), |name| Err(format!("`{name}` beside a name that differs from it only in letter case")))
}

/// Every line gets its own mark, whatever ends it.
fn comment(text: &str) -> String {
    let lines = text.split(|letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}'));
    lines.filter(|line| !line.is_empty()).map(|line| format!("-- {line}\n")).join("")
}
