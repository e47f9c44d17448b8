//! The ways through a view's alternatives and optional parts, each as one conjunction.

use std::rc::Rc;

use itertools::Itertools;

use super::clause::{Clause, Definitions, value};
use super::{Child, Pattern, Shape};
use crate::base::{Expr, Set, Type, Value, Var};
use crate::model::{Pred, Schema};

/// The most ways that one view is spelled out in.
const MAX_WAYS: usize = 4096;

pub struct Query {
    pub clause: Rc<Clause>,
    /// One for each variable of [`Shape::head`].
    pub cells: Vec<Cell>,
    /// Its place in the top-level `or`.
    pub alternative: usize,
    /// What the optional part that it is about asks for. Empty if it is about the required columns.
    pub focus: Vec<Pred>,
    /// Whether any optional part holds in it.
    pub has_optional: bool,
}

#[derive(Clone, PartialEq)]
pub enum Cell {
    /// With whether it uses an optional part that was left out.
    Value(Expr, bool),
    /// An object, or a value that has no type.
    Thing(Var),
}

impl Cell {
    /// Null for want of an optional part.
    pub fn is_blank(&self) -> bool {
        matches!(self, Cell::Value(Expr::Const(Value::Null, _), true))
    }

    pub fn vars(&self) -> Vec<Var> {
        match self {
            Cell::Value(expr, _) => expr.vars(),
            Cell::Thing(var) => vec![*var],
        }
    }
}

type Way<'a> = Vec<&'a Pattern>;

impl Shape {
    /// Each way with only what is required, then each with one optional part. `None` if there are too many.
    pub fn cases(&self, schema: &Schema) -> Option<Vec<Query>> {
        let (parts, tested) = (self.optional_parts(), self.tested_parts());
        let required = ways(&self.root, &Set::default(), &tested)?;
        let mut cases = required.iter().map(|way| self.query(schema, way, Vec::new())).collect_vec();
        let shown = self.inputs_of(self.head.iter().copied());
        for (part, _) in parts.iter().filter(|(_, own)| !own.is_disjoint(&shown)) {
            let taken = parts_for(&parts, Set::default(), Some(part.number));
            let focus = part.all().iter().flat_map(|inner| &inner.clause.atoms).map(|atom| atom.pred).collect_vec();
            let ways = ways(&self.root, &taken, &tested)?.into_iter();
            let ways = ways.filter(|way| way.iter().any(|pattern| pattern.number == part.number));
            cases.extend(ways.map(|way| self.query(schema, &way, focus.clone())));
        }
        Some(cases)
    }

    /// The ways that can give a row like the one of `case`.
    pub fn goals(&self, schema: &Schema, case: &Query) -> Option<Vec<Query>> {
        let (parts, tested) = (self.optional_parts(), self.tested_parts());
        let filled = |whole: bool| {
            let cells = self.head.iter().zip(&case.cells).filter(|(_, cell)| match cell {
                Cell::Value(Expr::Const(Value::Null, _), _) => false,
                Cell::Value(_, partial) => !(whole && *partial),
                Cell::Thing(_) => true,
            });
            parts_for(&parts, self.inputs_of(cells.map(|(var, _)| *var)), None)
        };
        let mut goals = Vec::new();
        for taken in [filled(true), filled(false)].iter().dedup() {
            goals.extend(ways(&self.root, taken, &tested)?.iter().map(|way| self.query(schema, way, Vec::new())));
        }
        Some(goals)
    }

    /// The ways with no optional part but those that hold `var`.
    pub fn ways_with(&self, var: Var) -> Option<Vec<Way<'_>>> {
        ways(&self.root, &parts_for(&self.optional_parts(), Set::from_iter([var]), None), &Set::default())
    }

    /// The alternatives of the top-level `or`, or none if the body has no such `or`.
    pub fn alternatives(&self) -> &[Pattern] {
        let root = &self.root;
        let bare = root.vars().next().is_none();
        match root.children.as_slice() {
            [Child::Choice(alternatives)] if bare && alternatives.iter().all(|pattern| pattern.own) => alternatives,
            _ => &[],
        }
    }

    /// What holds wherever `patterns` do. A variable that they leave without a value may have any.
    pub fn clause(&self, patterns: &[&Pattern]) -> Clause {
        self.spell_out(patterns, &[]).0
    }

    fn spell_out(&self, patterns: &[&Pattern], values: &[Expr]) -> (Clause, Vec<Expr>) {
        let clauses = || patterns.iter().map(|pattern| &pattern.clause);
        let bound: Set<Var> = clauses().flat_map(Clause::atom_vars).collect();
        let mut definitions = Definitions::new(&self.variables, &bound, patterns.iter().flat_map(|at| &at.computed));
        let clause = Clause {
            variables: self.variables.clone(),
            atoms: clauses().flat_map(|clause| &clause.atoms).cloned().collect(),
            conditions: definitions.conditions(clauses().flat_map(|clause| &clause.conditions)),
            negations: clauses().flat_map(|clause| &clause.negations).cloned().collect(),
        };
        (clause, values.iter().map(|value| definitions.inline(value)).collect())
    }

    fn query(&self, schema: &Schema, way: &[&Pattern], focus: Vec<Pred>) -> Query {
        let values = self.head.iter().map(|&var| value(schema, &self.variables, var)).collect_vec();
        let (mut clause, inlined) = self.spell_out(way, &values.iter().flatten().cloned().collect_vec());
        let bound: Set<Var> = clause.atom_vars().collect();
        let is_absent = |var: Var| !bound.contains(&var) && self.bindable.contains(&var);
        let nulled = |expr: &Expr| {
            expr.substitute(&mut |var, ty| if is_absent(var) { Expr::null(ty) } else { Expr::Var(var, ty) })
        };
        clause.conditions = clause.conditions.iter().map(nulled).collect();
        let mut inlined = inlined.iter();
        let cells =
            self.head.iter().zip(&values).map(|(&var, value)| match value.as_ref().and_then(|_| inlined.next()) {
                Some(expr) => Cell::Value(nulled(expr), expr.vars().into_iter().any(is_absent)),
                None if is_absent(var) => Cell::Value(Expr::null(Type::Text), true),
                None => Cell::Thing(var),
            });
        let is_taken = |alternative: &Pattern| way.iter().any(|pattern| pattern.number == alternative.number);
        let alternative = self.alternatives().iter().position(is_taken).unwrap_or(0);
        let has_optional = way.iter().any(|pattern| pattern.optional);
        Query { cells: cells.collect(), clause: Rc::new(clause), alternative, focus, has_optional }
    }

    /// Each optional part, with the variables that only it can give a value.
    pub fn optional_parts(&self) -> Vec<(&Pattern, Set<Var>)> {
        let mut parts = Vec::new();
        collect_optional(&self.root, &Set::default(), &mut parts);
        parts
    }

    /// The optional parts whose values a condition outside them looks at.
    fn tested_parts(&self) -> Set<usize> {
        let testing = self.root.all().into_iter().map(|pattern| {
            let equated = pattern.computed.iter().filter(|(var, _)| pattern.clause.atom_vars().contains(var));
            (pattern, pattern.clause.tested_vars().chain(equated.map(|(var, _)| *var)).collect_vec())
        });
        let testing = testing.filter(|(_, vars)| !vars.is_empty());
        let testing = testing.map(|(pattern, vars)| (pattern.number, self.inputs_of(vars))).collect_vec();
        let tested = self.optional_parts().into_iter().filter(|(part, own)| {
            let inside = part.number..part.number + part.all().len();
            testing.iter().any(|(number, vars)| !inside.contains(number) && !own.is_disjoint(vars))
        });
        tested.map(|(part, _)| part.number).collect()
    }

    /// `vars` and all that they are computed from.
    fn inputs_of(&self, vars: impl IntoIterator<Item = Var>) -> Set<Var> {
        let computed = self.root.all().into_iter().flat_map(|pattern| &pattern.computed);
        let computed = computed.map(|(var, expr)| (*var, expr)).into_group_map();
        let mut inputs: Set<Var> = vars.into_iter().collect();
        let mut next = 0;
        while let Some(var) = inputs.get_index(next) {
            inputs.extend(computed.get(var).into_iter().flatten().flat_map(|expr| expr.vars()));
            next += 1;
        }
        inputs
    }
}

fn collect_optional<'a>(pattern: &'a Pattern, outer: &Set<Var>, parts: &mut Vec<(&'a Pattern, Set<Var>)>) {
    if pattern.children.is_empty() {
        return;
    }
    let choices = pattern.children.iter().flat_map(Child::patterns).filter(|inner| !inner.optional);
    let bound: Set<Var> = outer.iter().copied().chain(pattern.binds()).collect();
    let chosen: Set<Var> = bound.iter().copied().chain(choices.flat_map(Pattern::binds)).collect();
    for inner in pattern.children.iter().flat_map(Child::patterns) {
        if inner.optional {
            let own = inner.all().into_iter().flat_map(Pattern::binds).filter(|var| !chosen.contains(var));
            parts.push((inner, own.collect()));
        }
        collect_optional(inner, if inner.optional { &chosen } else { &bound }, parts);
    }
}

/// The numbers of the optional parts that give `wanted`, of the `forced` one, and of those that these build on.
fn parts_for(parts: &[(&Pattern, Set<Var>)], mut wanted: Set<Var>, forced: Option<usize>) -> Set<usize> {
    let mut taken = Set::default();
    for (part, own) in parts.iter().rev() {
        let holds_forced = |forced| part.number <= forced && forced < part.number + part.all().len();
        if !own.is_disjoint(&wanted) || forced.is_some_and(holds_forced) {
            taken.insert(part.number);
            wanted.extend(part.vars());
        }
    }
    taken
}

/// With the optional parts in `taken`, with and without those in `either`, and without the rest.
fn ways<'a>(pattern: &'a Pattern, taken: &Set<usize>, either: &Set<usize>) -> Option<Vec<Way<'a>>> {
    let mut all = vec![vec![pattern]];
    for child in &pattern.children {
        let mut options = match child {
            Child::Optional(part) if taken.contains(&part.number) => Vec::new(),
            Child::Optional(part) if either.contains(&part.number) => vec![Way::new()],
            Child::Optional(_) => continue,
            Child::Choice(_) => Vec::new(),
        };
        for inner in child.patterns() {
            options.extend(ways(inner, taken, either)?);
        }
        if all.len() * options.len() > MAX_WAYS {
            return None;
        }
        all = all.iter().cartesian_product(&options).map(|(way, option)| [&way[..], option].concat()).collect();
    }
    Some(all)
}
