//! Identifiers that are readable, and distinct even to an engine that ignores letter case.

use hashbrown::{HashMap, HashSet};

use crate::plan::{Plan, StageId, Step};

/// The column of a table that would otherwise have none.
pub(super) const FILLER: &str = "present";

/// The most characters taken from a name, before any number is added.
const LONGEST_STEM: usize = 48;

/// What each stage and its columns are called. The names hold only lower-case letters, digits and `_`.
pub struct Names {
    stages: Vec<(String, Vec<String>)>,
    tables: Namer,
}

impl Names {
    pub fn new(plan: &Plan) -> Self {
        // A stage must not hide a table that the database holds.
        let taken = plan.steps.iter().filter_map(|step| match step {
            Step::Read(_, table) => Some(table.name.to_lowercase()),
            Step::Publish(output) => Some(output.name.to_lowercase()),
            _ => None,
        });
        let mut tables = Namer { taken: taken.collect(), ..Namer::default() };
        let stages = plan.stages.iter().map(|stage| {
            (tables.fresh(&stage.name), column_names(stage.columns.iter().map(|(name, _)| name.as_str())))
        });
        Self { stages: stages.collect(), tables }
    }

    pub fn stage(&self, stage: StageId) -> &str {
        &self.stages[stage.index()].0
    }

    /// A stage with no columns has one here.
    pub fn columns(&self, stage: StageId) -> &[String] {
        &self.stages[stage.index()].1
    }

    /// A new name from `local` that hides no table.
    pub(super) fn beside(&self, local: &mut Namer, wish: &str) -> String {
        loop {
            let name = local.fresh(wish);
            if !self.tables.taken.contains(&name) {
                return name;
            }
        }
    }
}

pub(super) fn column_names<'a>(wishes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut namer = Namer::default();
    let names: Vec<String> = wishes.map(|wish| namer.fresh(wish)).collect();
    if names.is_empty() { vec![FILLER.to_owned()] } else { names }
}

#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    attempts: HashMap<String, usize>,
}

impl Namer {
    pub fn fresh(&mut self, wish: &str) -> String {
        let lower = wish.to_lowercase();
        let words: Vec<&str> =
            lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem =
            if words.is_empty() { "value".to_owned() } else { words.join("_").chars().take(LONGEST_STEM).collect() };
        let attempts = self.attempts.entry_ref(&stem).or_default();
        loop {
            *attempts += 1;
            let name = if *attempts == 1 { stem.clone() } else { format!("{stem}_{attempts}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}
