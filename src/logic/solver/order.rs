//! What a conjunction of constraints leaves open for each term.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::formula::Constraint;
use super::point::{Point, spacing};
use crate::base::Type;

/// A point, and whether the point itself is left out.
type End = (Point, bool);

#[derive(Clone, Default)]
struct Range {
    spacing: Option<i64>,
    null: Option<bool>,
    /// The upper end, then the lower.
    ends: [Option<End>; 2],
    holes: Rc<BTreeSet<Point>>,
}

impl Range {
    fn new(ty: Type) -> Range {
        let ends = match ty {
            Type::Boolean => [Some((Point::whole(1), false)), Some((Point::whole(0), false))],
            Type::Text => [None, Some((Point::Text("".into()), false))],
            _ => [None, None],
        };
        Range { spacing: spacing(ty), ends, ..Range::default() }
    }

    fn is_within(&self, point: &Point, lower: bool, strict: bool) -> bool {
        self.ends[usize::from(lower)]
            .as_ref()
            .is_some_and(|(end, open)| if end == point { *open || !strict } else { (end > point) == lower })
    }

    fn excludes(&self, point: &Point) -> bool {
        self.is_within(point, true, true) || self.is_within(point, false, true) || self.holes.contains(point)
    }

    fn is_empty(&self) -> bool {
        self.ends[0].as_ref().is_some_and(|(upper, open)| self.is_within(upper, true, !open))
    }

    fn only(&self) -> Option<&Point> {
        let [Some((upper, _)), Some((lower, _))] = &self.ends else { return None };
        (upper == lower).then_some(upper)
    }

    /// Moves one end inward, to the first value that is left.
    fn cut(&mut self, point: &Point, lower: bool, strict: bool) {
        let end = match self.spacing {
            None => (point.clone(), strict || self.holes.contains(point)),
            Some(spacing) => {
                let mut point = point.snap(spacing, lower, strict);
                while self.holes.contains(&point) {
                    point = point.snap(spacing, lower, true);
                }
                (point, false)
            }
        };
        self.ends[usize::from(lower)] = Some(end);
    }
}

#[derive(Clone)]
pub struct Order {
    ranges: Vec<Range>,
    /// The first term is below the second, strictly or not.
    edges: Vec<(usize, usize, bool)>,
}

impl Order {
    pub fn new(types: impl Iterator<Item = Type>) -> Order {
        Order { ranges: types.map(Range::new).collect(), edges: Vec::new() }
    }

    /// What a copy or a new constraint costs, in steps.
    pub fn size(&self) -> usize {
        self.ranges.len() + self.edges.len()
    }

    pub fn is_null(&self, term: usize) -> bool {
        self.ranges[term].null == Some(true)
    }

    /// The one value that is left for `term`, unless it is null.
    pub fn only(&self, term: usize) -> Option<&Point> {
        self.ranges[term].only()
    }

    /// Whether `constraint` holds, if that is plain already.
    pub fn decides(&self, constraint: &Constraint) -> Option<bool> {
        let either = |holds: bool, fails: bool| (holds || fails).then_some(holds);
        match constraint {
            Constraint::Null(term, null) => self.ranges[*term].null.map(|known| known == *null),
            Constraint::Bound { term, point, lower, strict } => {
                let range = &self.ranges[*term];
                either(range.is_within(point, *lower, *strict), range.is_within(point, !lower, !strict))
            }
            Constraint::Is(term, point) => either(self.only(*term) == Some(point), self.ranges[*term].excludes(point)),
            Constraint::IsNot(term, point) => {
                either(self.ranges[*term].excludes(point), self.only(*term) == Some(point))
            }
            Constraint::Before { first, second, strict } => {
                either(self.leads(*first, *second, *strict), self.leads(*second, *first, !strict))
            }
        }
    }

    /// False if nothing is left.
    pub fn add(&mut self, constraint: &Constraint) -> bool {
        if let Some(holds) = self.decides(constraint) {
            return holds;
        }
        match constraint {
            Constraint::Null(term, null) => {
                self.ranges[*term].null = Some(*null);
                true
            }
            Constraint::Bound { term, point, lower, strict } => self.bound(*term, (point.clone(), *strict), *lower),
            Constraint::Is(term, point) => {
                [true, false].into_iter().all(|lower| self.bound(*term, (point.clone(), false), lower))
            }
            Constraint::IsNot(term, point) => {
                Rc::make_mut(&mut self.ranges[*term].holes).insert(point.clone());
                [true, false].into_iter().all(|lower| {
                    !self.ranges[*term].is_within(point, lower, false)
                        || self.bound(*term, (point.clone(), true), lower)
                })
            }
            &Constraint::Before { first, second, strict } => {
                self.edges.push((first, second, strict));
                [(first, second, true), (second, first, false)].into_iter().all(|(from, to, lower)| {
                    let end = self.ranges[from].ends[usize::from(lower)].clone();
                    end.is_none_or(|(point, open)| self.bound(to, (point, open || strict), lower))
                })
            }
        }
    }

    /// Narrows `term` and every term beyond it. No cycle of edges is strict, so this ends.
    fn bound(&mut self, term: usize, end: End, lower: bool) -> bool {
        let mut pending = vec![(term, end)];
        while let Some((term, (point, strict))) = pending.pop() {
            let range = &mut self.ranges[term];
            if range.is_within(&point, lower, strict) {
                continue;
            }
            range.cut(&point, lower, strict);
            if range.is_empty() {
                return false;
            }
            let Some((point, open)) = &range.ends[usize::from(lower)] else { continue };
            for &(first, second, strict) in &self.edges {
                let (from, to) = if lower { (first, second) } else { (second, first) };
                if from == term {
                    pending.push((to, (point.clone(), *open || strict)));
                }
            }
        }
        true
    }

    /// Whether edges lead from `start` to `goal`, with a strict one among them if `strict`.
    fn leads(&self, start: usize, goal: usize, strict: bool) -> bool {
        let mut seen = vec![(start, false)];
        let mut next = 0;
        while let Some(&(term, passed_strict)) = seen.get(next) {
            if term == goal && (passed_strict || !strict) {
                return true;
            }
            for &(_, second, edge_strict) in self.edges.iter().filter(|edge| edge.0 == term) {
                let reached = (second, passed_strict || edge_strict);
                if !seen.contains(&reached) {
                    seen.push(reached);
                }
            }
            next += 1;
        }
        false
    }
}
