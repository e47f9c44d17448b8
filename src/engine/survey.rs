//! What a plan needs, found before it runs.

use crate::base::{Expr, Name, Op, Set, Type};
use crate::plan::{Plan, Rel, SortKey, StageId, Step, Summary, Window};

/// The steps, with those of each [`Step::Repeat`] in its place.
pub fn flatten(steps: &[Step]) -> Vec<&Step> {
    steps.iter().flat_map(|step| if let Step::Repeat(inner) = step { flatten(inner) } else { vec![step] }).collect()
}

/// For each step, the stages that no later one needs.
pub fn last_uses(plan: &Plan) -> Vec<Vec<StageId>> {
    let mut needed = Set::default();
    let last_used_by = |step| {
        let steps = flatten(std::slice::from_ref(step));
        let scanned = steps.iter().flat_map(|step| relations(step)).flat_map(Rel::stages);
        scanned.chain(steps.iter().filter_map(|step| filled(step))).filter(|stage| needed.insert(*stage)).collect()
    };
    let mut uses: Vec<_> = plan.steps.iter().rev().map(last_used_by).collect();
    uses.reverse();
    uses
}

fn filled(step: &Step) -> Option<StageId> {
    match step {
        Step::Read(stage, _) | Step::Define(stage, _) | Step::Components(stage, _) | Step::Grow(stage, _) => {
            Some(*stage)
        }
        Step::Repeat(_) | Step::Check(_) | Step::Count(_) | Step::Publish(_) => None,
    }
}

/// Each external function that is called, with the number and the type of the result that is taken.
pub fn externals(plan: &Plan) -> Set<(Name, u8, Type)> {
    let mut rels: Vec<&Rel> = flatten(&plan.steps).into_iter().flat_map(relations).collect();
    let mut exprs = Vec::new();
    while let Some(rel) = rels.pop() {
        take_apart(rel, &mut rels, &mut exprs);
    }
    let mut found = Set::default();
    while let Some(expr) = exprs.pop() {
        if let Expr::Call(op, args, ty) = expr {
            if let Op::External(name, result) = op {
                found.insert((name.clone(), *result, *ty));
            }
            exprs.extend(args);
        }
    }
    found
}

fn relations(step: &Step) -> Vec<&Rel> {
    match step {
        Step::Read(..) | Step::Repeat(_) => Vec::new(),
        Step::Define(_, rel) | Step::Components(_, rel) | Step::Grow(_, rel) => vec![rel],
        Step::Check(check) => std::iter::once(&check.faults).chain(&check.evidence).collect(),
        Step::Count(count) => vec![&count.rows],
        Step::Publish(output) => vec![&output.rows],
    }
}

fn take_apart<'a>(rel: &'a Rel, inputs: &mut Vec<&'a Rel>, exprs: &mut Vec<&'a Expr>) {
    let sorted_by = |keys: &'a [SortKey]| keys.iter().map(|key| &key.expr);
    match rel {
        Rel::Scan(..) | Rel::Unit | Rel::Empty(_) => {}
        Rel::Distinct(input) => inputs.push(input),
        Rel::Union(parts) => inputs.extend(parts),
        Rel::Filter(input, expr) | Rel::Split(input, _, expr, _) => {
            inputs.push(input);
            exprs.push(expr);
        }
        Rel::Project(input, cells) => {
            inputs.push(input);
            exprs.extend(cells.iter().map(|(_, expr)| expr));
        }
        Rel::Join(_, left, right, condition) => {
            inputs.extend([&**left, right]);
            exprs.push(condition);
        }
        Rel::Group(input, _, summaries) => {
            inputs.push(input);
            for (_, summary) in summaries {
                match summary {
                    Summary::Count(expr)
                    | Summary::CountDistinct(expr)
                    | Summary::Min(expr)
                    | Summary::Max(expr)
                    | Summary::Sum(expr, _)
                    | Summary::Avg(expr, _) => exprs.push(expr),
                    Summary::First(expr, keys) => exprs.extend(sorted_by(keys).chain([expr])),
                }
            }
        }
        Rel::Window(input, added) => {
            inputs.push(input);
            for (_, window) in added {
                match window {
                    Window::Count(agreeing) => exprs.extend(agreeing),
                    Window::Rank(agreeing, keys) => exprs.extend(sorted_by(keys).chain(agreeing)),
                }
            }
        }
    }
}
