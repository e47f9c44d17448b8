//! Puts each relation through the rules, in the order of the steps, with what is known of the stages by then.

use hashbrown::{HashMap, HashSet};

use crate::base::Name;
use crate::plan::{Plan, Rel, StageId, Step};

use super::facts::Facts;
use super::graph::{Catalogue, Rules, cheapest};
use super::lower::lower;
use super::raise::raise;
use super::term::{Operator, Term, position};
use super::walk::{for_each_scan, relations, simple_steps};

/// The most operators that a stage may have and still be written out where it is scanned.
const INLINED_OPERATORS: usize = 6;

pub fn rewrite(plan: &mut Plan) {
    let mut rewriter = Rewriter {
        rules: super::rules::all(),
        catalogue: Catalogue { stages: &plan.stages, facts: numbered_stages(plan), inlined: HashMap::new() },
        names: &mut plan.names,
        reused: reused_stages(&mut plan.steps),
    };
    rewriter.steps(&mut plan.steps, false);
}

/// These facts need no relation, which matters since a growing stage may be scanned before its step.
fn numbered_stages(plan: &Plan) -> HashMap<StageId, Facts> {
    let facts = |step: &Step| match step {
        Step::Read(stage, _) => Some((*stage, Facts::of_numbered(plan.stages[*stage].columns.len()))),
        Step::Grow(stage, _) => Some((*stage, Facts::of_grown(plan.stages[*stage].columns.len()))),
        _ => None,
    };
    plan.steps.iter().flat_map(simple_steps).filter_map(facts).collect()
}

/// Those that are scanned twice, or in a loop.
fn reused_stages(steps: &mut [Step]) -> HashSet<StageId> {
    let (mut scanned, mut reused) = (HashSet::new(), HashSet::new());
    for step in steps {
        let repeats = matches!(step, Step::Repeat(_));
        for_each_scan(step, |stage, _| {
            if !scanned.insert(*stage) || repeats {
                reused.insert(*stage);
            }
        });
    }
    reused
}

struct Rewriter<'a> {
    rules: Rules,
    catalogue: Catalogue<'a>,
    names: &'a mut Vec<Name>,
    reused: HashSet<StageId>,
}

impl Rewriter<'_> {
    fn steps(&mut self, steps: &mut Vec<Step>, in_loop: bool) {
        steps.retain_mut(|step| {
            self.step(step, in_loop);
            !matches!(step, Step::Check(check) if matches!(check.faults, Rel::Empty(_)))
        });
    }

    fn step(&mut self, step: &mut Step, in_loop: bool) {
        match step {
            Step::Repeat(steps) => self.steps(steps, true),
            Step::Components(stage, links) => {
                let (_, links) = self.improve(links);
                self.catalogue.facts.insert(*stage, Facts::of_components(&links));
            }
            Step::Define(stage, rel) => {
                let (term, facts) = self.improve(rel);
                self.catalogue.facts.insert(*stage, facts);
                // In a loop a stage keeps the rows of one moment, which its relation may not give later.
                if !in_loop && self.is_worth_inlining(*stage, &term) {
                    self.catalogue.inlined.insert(*stage, term);
                }
            }
            _ => relations(step).into_iter().for_each(|rel| drop(self.improve(rel))),
        }
    }

    fn improve(&mut self, rel: &mut Rel) -> (Term, Facts) {
        let (term, facts) = cheapest(&lower(rel), &self.catalogue, &self.rules);
        let wanted = rel.columns().iter().map(|column| column.var).enumerate().collect();
        *rel = raise(&term, wanted, self.catalogue.stages, self.names);
        (term, facts)
    }

    /// A stage that joins, unites or groups stays, since its name tells a reader of the SQL what that is for.
    fn is_worth_inlining(&self, stage: StageId, term: &Term) -> bool {
        let used_once = !self.reused.contains(&stage);
        term.len() <= INLINED_OPERATORS
            && term.iter().all(|node| match &*node.operator {
                Operator::Scan(_) | Operator::Unit | Operator::Empty(_) => true,
                Operator::Project(cells) => used_once || cells.iter().all(|cell| position(cell).is_some()),
                Operator::Filter(_) => used_once,
                _ => false,
            })
    }
}
