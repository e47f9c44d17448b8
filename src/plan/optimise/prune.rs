//! Drops the stages and the columns that nothing uses, working from the last step to the first.

use std::collections::BTreeSet;
use std::mem::take;

use crate::base::{Map, Name, Var};
use crate::plan::{Plan, Rel, Stage, StageId, Step};

use super::lower::lower;
use super::raise::raise;
use super::walk::{filled_stage, for_each_scan, relations, simple_steps};

pub fn prune(plan: &mut Plan) {
    let mut pruner = Pruner {
        stages: &plan.stages,
        old_names: &plan.names,
        names: Vec::new(),
        scanned: Map::default(),
        narrowed: Map::default(),
    };
    pruner.steps(&mut plan.steps);
    let Pruner { names, narrowed, .. } = pruner;
    plan.names = names;
    for (stage, kept) in &narrowed {
        let columns = take(&mut plan.stages[*stage].columns);
        plan.stages[*stage].columns = kept.iter().map(|at| columns[*at].clone()).collect();
    }
    for step in &mut plan.steps {
        for_each_scan(step, |stage, columns| {
            let Some(kept) = narrowed.get(stage) else { return };
            for (at, _) in columns {
                *at = kept.partition_point(|other| other < at);
            }
        });
    }
}

struct Pruner<'a> {
    stages: &'a [Stage],
    old_names: &'a [Name],
    names: Vec<Name>,
    /// The columns that later steps read, for each stage that they scan.
    scanned: Map<StageId, BTreeSet<usize>>,
    /// The columns that each `Define` keeps, in order.
    narrowed: Map<StageId, Vec<usize>>,
}

impl Pruner<'_> {
    fn steps(&mut self, steps: &mut Vec<Step>) {
        steps.reverse();
        steps.retain_mut(|step| {
            // A loop may scan a growing stage before its step, so that stays as long as the loop does.
            let needed = matches!(step, Step::Grow(..)) || simple_steps(step).into_iter().any(|step| self.needs(step));
            if needed {
                self.step(step);
            }
            needed
        });
        steps.reverse();
    }

    fn needs(&self, step: &Step) -> bool {
        matches!(step, Step::Read(..)) || filled_stage(step).is_none_or(|stage| self.scanned.contains_key(&stage))
    }

    fn step(&mut self, step: &mut Step) {
        match step {
            Step::Repeat(steps) => return self.steps(steps),
            Step::Define(stage, rel) => {
                let mut kept: Vec<usize> = self.scanned[&*stage].iter().copied().collect();
                // SQL has no table without columns.
                if kept.is_empty() && !self.stages[stage.index()].columns.is_empty() {
                    kept.push(0);
                }
                self.narrow(rel, |at| kept.binary_search(&at).is_ok());
                self.narrowed.insert(*stage, kept);
            }
            _ => relations(step).into_iter().for_each(|rel| self.narrow(rel, |_| true)),
        }
        for_each_scan(step, |stage, columns| {
            self.scanned.entry(*stage).or_default().extend(columns.iter().map(|(at, _)| *at));
        });
    }

    fn narrow(&mut self, rel: &mut Rel, keeps: impl Fn(usize) -> bool) {
        let kept = rel.columns().into_iter().enumerate().filter(|(at, _)| keeps(*at));
        let wanted = kept.map(|(at, column)| {
            self.names.push(self.old_names[column.var.index()].clone());
            (at, Var::new(self.names.len() - 1))
        });
        *rel = raise(&lower(rel), wanted.collect(), self.stages, &mut self.names);
    }
}
