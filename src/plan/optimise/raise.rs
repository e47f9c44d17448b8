//! From a term back to a relation that works out only the columns that are wanted of it.

use egg::Id;

use crate::base::{Expr, Map, Name, Type, Var};
use crate::plan::{Column, JoinKind, Rel, Stage, StageId, Summary, Window};

use super::term::{Operator, Term, position, stage_types};
use super::walk::{map_summary, map_window};

/// The variable under which each wanted column is to appear, by its position.
pub type Wanted = Map<usize, Var>;

/// The name of a column that is neither a stage's nor part of a named one.
const UNNAMED: &str = "value";

/// Has just the wanted columns, in that order. Variables for the columns within are added to `names`.
pub fn raise(term: &Term, wanted: Wanted, stages: &[Stage], names: &mut Vec<Name>) -> Rel {
    let mut types: Vec<Vec<Type>> = Vec::new();
    for node in term.iter() {
        let inputs: Vec<&[Type]> = node.inputs.iter().map(|input| types[usize::from(*input)].as_slice()).collect();
        types.push(node.operator.types(&inputs, |stage| stage_types(&stages[stage.index()])));
    }
    Raiser { term, types, stages, first_new: names.len(), names }.exactly(term.root(), wanted)
}

struct Raiser<'a> {
    term: &'a Term,
    types: Vec<Vec<Type>>,
    stages: &'a [Stage],
    names: &'a mut Vec<Name>,
    first_new: usize,
}

impl Raiser<'_> {
    fn exactly(&mut self, id: Id, wanted: Wanted) -> Rel {
        let columns = self.columns(id, &wanted);
        let rel = self.at_least(id, wanted);
        if rel.columns() == columns {
            return rel;
        }
        rel.project(columns.iter().map(|column| (column.var, column.expr())).collect())
    }

    fn at_least(&mut self, id: Id, mut wanted: Wanted) -> Rel {
        let node = &self.term[id];
        let inputs = &node.inputs;
        match &*node.operator {
            Operator::Scan(stage) => self.scan(id, *stage, &wanted),
            Operator::Unit => Rel::Unit,
            Operator::Empty(_) => Rel::Empty(self.columns(id, &wanted)),
            Operator::Filter(condition) => {
                let condition = self.name(condition, &mut wanted, None);
                self.at_least(inputs[0], wanted).filter(condition)
            }
            Operator::Project(cells) => self.project(inputs[0], cells, &wanted),
            Operator::Join(kind, on) => self.join(*kind, inputs[0], inputs[1], on, wanted),
            Operator::Union => Rel::Union(inputs.iter().map(|input| self.exactly(*input, wanted.clone())).collect()),
            Operator::Distinct => {
                let all = (0..self.width(id)).map(|at| (at, self.want(at, &mut wanted, None))).collect();
                self.exactly(inputs[0], all).distinct()
            }
            Operator::Group(keys, summaries) => self.group(inputs[0], keys, summaries, wanted),
            Operator::Window(added) => self.window(inputs[0], added, wanted),
            Operator::Split(text, separator) => self.split(inputs[0], text, separator, wanted),
        }
    }

    fn scan(&mut self, id: Id, stage: StageId, wanted: &Wanted) -> Rel {
        for (at, var) in wanted.iter().filter(|(_, var)| var.index() >= self.first_new) {
            self.names[var.index()] = self.stages[stage.index()].columns[*at].0.clone();
        }
        Rel::Scan(stage, wanted.keys().copied().zip(self.columns(id, wanted)).collect())
    }

    fn project(&mut self, input: Id, cells: &[Expr], wanted: &Wanted) -> Rel {
        // A column that only passes through keeps its variable.
        let mut below = Wanted::default();
        for (from, var) in wanted.iter().filter_map(|(at, var)| Some((position(&cells[*at])?, *var))) {
            below.entry(from).or_insert(var);
        }
        if below.len() == wanted.len() {
            return self.at_least(input, below);
        }
        let cells = wanted.iter().map(|(at, var)| (*var, self.name(&cells[*at], &mut below, Some(*var)))).collect();
        self.at_least(input, below).project(cells)
    }

    fn join(&mut self, kind: JoinKind, left: Id, right: Id, on: &Expr, mut wanted: Wanted) -> Rel {
        let on = self.name(on, &mut wanted, None);
        let width = self.width(left);
        wanted.sort_unstable_keys();
        let of_right = wanted.split_off(wanted.partition_point(|at, _| *at < width));
        let of_right = of_right.into_iter().map(|(at, var)| (at - width, var)).collect();
        self.exactly(left, wanted).join(kind, self.exactly(right, of_right), on)
    }

    fn group(&mut self, input: Id, keys: &[usize], summaries: &[Summary], mut wanted: Wanted) -> Rel {
        let mut below: Wanted = (0..).zip(keys).map(|(at, key)| (*key, self.want(at, &mut wanted, None))).collect();
        let grouping = self.columns(input, &below);
        let summaries: Vec<_> = added(summaries, keys.len(), &wanted)
            .map(|(var, summary)| (var, map_summary(summary, |expr| self.name(expr, &mut below, Some(var)))))
            .collect();
        if keys.is_empty() && summaries.is_empty() {
            return Rel::Unit;
        }
        self.at_least(input, below).group(grouping, summaries)
    }

    fn window(&mut self, input: Id, windows: &[Window], wanted: Wanted) -> Rel {
        let mut below = self.passed_on(input, &wanted);
        let windows: Vec<_> = added(windows, self.width(input), &wanted)
            .map(|(var, window)| (var, map_window(window, |expr| self.name(expr, &mut below, None))))
            .collect();
        let input = self.at_least(input, below);
        if windows.is_empty() { input } else { Rel::Window(Box::new(input), windows) }
    }

    fn split(&mut self, input: Id, text: &Expr, separator: &Name, mut wanted: Wanted) -> Rel {
        let part = self.want(self.width(input), &mut wanted, None);
        let mut below = self.passed_on(input, &wanted);
        let text = self.name(text, &mut below, Some(part));
        Rel::Split(Box::new(self.at_least(input, below)), part, text, separator.clone())
    }

    /// What is wanted of the input of an operator that adds columns.
    fn passed_on(&self, input: Id, wanted: &Wanted) -> Wanted {
        wanted.iter().map(|(at, var)| (*at, *var)).filter(|(at, _)| *at < self.width(input)).collect()
    }

    /// Puts variables for positions. Each column that it reads is wanted from then on.
    fn name(&mut self, expr: &Expr, wanted: &mut Wanted, namesake: Option<Var>) -> Expr {
        expr.rename(|at| self.want(at.index(), wanted, namesake))
    }

    fn want(&mut self, at: usize, wanted: &mut Wanted, namesake: Option<Var>) -> Var {
        *wanted.entry(at).or_insert_with(|| {
            self.names.push(namesake.map_or(Name::new_static(UNNAMED), |var| self.names[var.index()].clone()));
            Var::new(self.names.len() - 1)
        })
    }

    fn width(&self, id: Id) -> usize {
        self.types[usize::from(id)].len()
    }

    fn columns(&self, id: Id, wanted: &Wanted) -> Vec<Column> {
        wanted.iter().map(|(at, var)| Column { var: *var, ty: self.types[usize::from(id)][*at] }).collect()
    }
}

/// The wanted ones among columns that start at position `first`.
fn added<'a, T>(items: &'a [T], first: usize, wanted: &Wanted) -> impl Iterator<Item = (Var, &'a T)> {
    (first..).zip(items).filter_map(|(at, item)| Some((*wanted.get(&at)?, item)))
}
