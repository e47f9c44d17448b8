//! Visits to the relations of a step, the scans of a relation and the expressions of a summary or window.

use crate::base::Expr;
use crate::plan::{Column, Rel, SortKey, StageId, Step, Summary, Window};

/// Those of a loop's steps too.
pub fn relations(step: &mut Step) -> Vec<&mut Rel> {
    match step {
        Step::Read(..) => Vec::new(),
        Step::Define(_, rel) | Step::Components(_, rel) | Step::Grow(_, rel) => vec![rel],
        Step::Repeat(steps) => steps.iter_mut().flat_map(relations).collect(),
        Step::Check(check) => std::iter::once(&mut check.faults).chain(&mut check.evidence).collect(),
        Step::Count(count) => vec![&mut count.rows],
        Step::Publish(output) => vec![&mut output.rows],
    }
}

/// The step itself or, for a loop, all that it repeats.
pub fn simple_steps(step: &Step) -> Vec<&Step> {
    match step {
        Step::Repeat(steps) => steps.iter().flat_map(simple_steps).collect(),
        _ => vec![step],
    }
}

pub fn filled_stage(step: &Step) -> Option<StageId> {
    match step {
        Step::Read(stage, _) | Step::Define(stage, _) | Step::Components(stage, _) | Step::Grow(stage, _) => {
            Some(*stage)
        }
        Step::Repeat(_) | Step::Check(_) | Step::Count(_) | Step::Publish(_) => None,
    }
}

pub fn for_each_scan(step: &mut Step, mut visit: impl FnMut(&mut StageId, &mut [(usize, Column)])) {
    let mut pending = relations(step);
    while let Some(rel) = pending.pop() {
        match rel {
            Rel::Scan(stage, columns) => visit(stage, columns),
            Rel::Unit | Rel::Empty(_) => {}
            Rel::Filter(input, _)
            | Rel::Project(input, _)
            | Rel::Distinct(input)
            | Rel::Group(input, ..)
            | Rel::Window(input, _)
            | Rel::Split(input, ..) => pending.push(input),
            Rel::Join(_, left, right, _) => pending.extend([&mut **left, &mut **right]),
            Rel::Union(inputs) => pending.extend(inputs),
        }
    }
}

pub fn map_summary(summary: &Summary, mut map: impl FnMut(&Expr) -> Expr) -> Summary {
    match summary {
        Summary::Count(expr) => Summary::Count(map(expr)),
        Summary::CountDistinct(expr) => Summary::CountDistinct(map(expr)),
        Summary::Min(expr) => Summary::Min(map(expr)),
        Summary::Max(expr) => Summary::Max(map(expr)),
        Summary::Sum(expr, ty) => Summary::Sum(map(expr), *ty),
        Summary::Avg(expr, ty) => Summary::Avg(map(expr), *ty),
        Summary::First(expr, order) => Summary::First(map(expr), map_order(order, map)),
    }
}

pub fn map_window(window: &Window, mut map: impl FnMut(&Expr) -> Expr) -> Window {
    match window {
        Window::Count(peers) => Window::Count(peers.iter().map(map).collect()),
        Window::Rank(peers, order) => Window::Rank(peers.iter().map(&mut map).collect(), map_order(order, map)),
    }
}

fn map_order(order: &[SortKey], mut map: impl FnMut(&Expr) -> Expr) -> Vec<SortKey> {
    order.iter().map(|key| SortKey { expr: map(&key.expr), descending: key.descending }).collect()
}
