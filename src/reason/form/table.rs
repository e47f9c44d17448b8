//! A source's body, sorted into what it asks of the world and what a row can arrange by itself.

use itertools::Itertools;

use super::clause::Definitions;
use super::{Pattern, Query, Shape};
use crate::base::{Expr, Set, Var};
use crate::logic::Description;
use crate::model::{Model, Source};

pub struct Table {
    pub shape: Shape,
    /// One for each pattern, by number.
    pub parts: Vec<Part>,
    /// The tests of the description's branches, and its bounds, over columns and the variables of atoms.
    pub tests: Vec<Expr>,
    pub bounds: Vec<Expr>,
    /// The columns that no atom holds.
    pub free: Vec<Var>,
    /// If the source is `complete`, the ways in which it comes to have a row.
    pub listings: Vec<Query>,
}

pub struct Part {
    /// The conditions on the world.
    pub conditions: Vec<Expr>,
    /// The conditions that use a free column, which takes whatever value they need.
    pub arranged: Vec<Expr>,
    /// The variables of its atoms that matter outside them.
    pub kept: Vec<Var>,
    /// It is optional and has cells of its own, which may be null whatever the world holds.
    pub nullable: bool,
}

impl Table {
    pub fn new(model: &Model, source: &Source, description: &Description) -> Table {
        let shape = Shape::of_source(model, source);
        let patterns = shape.root.all();
        let homes = patterns.iter().flat_map(|pattern| pattern.clause.atom_vars().unique()).counts();
        let bound: Set<Var> = patterns.iter().flat_map(|pattern| pattern.clause.atom_vars()).collect();
        let computed = || patterns.iter().flat_map(|pattern| &pattern.computed);
        let definitions = computed().map(|(var, _)| *var).counts();
        let once = computed().filter(|(var, _)| definitions[var] == 1 && !bound.contains(var));
        let mut inliner = Definitions::new(&shape.variables, &bound, once);

        let read = patterns.iter().flat_map(|pattern| pattern.clause.tested_vars());
        let read: Set<Var> = read.chain(computed().flat_map(|(_, expr)| expr.vars())).collect();
        let is_shown = |var: &Var| description.shown[var.index()];
        let matters = |var: &Var| is_shown(var) || read.contains(var) || homes[var] > 1;
        let is_cell = |var: &Var| is_shown(var) && bound.contains(var) && source.variables[*var].constant.is_none();
        let optional = shape.optional_parts().into_iter().filter(|(_, own)| own.iter().any(is_cell));
        let nullable: Set<usize> = optional.map(|(part, _)| part.number).collect();

        let part = |pattern: &&Pattern| {
            let equated = pattern.computed.iter().filter(|(var, _)| bound.contains(var));
            let equations = equated.map(|(var, expr)| Expr::Var(*var, expr.ty()).equals(expr.clone())).collect_vec();
            let all = inliner.conditions(pattern.clause.conditions.iter().chain(&equations)).into_iter();
            let (conditions, arranged) = all.partition(|test| test.vars().iter().all(|var| bound.contains(var)));
            let kept = pattern.clause.atom_vars().unique().filter(matters).collect();
            Part { conditions, arranged, kept, nullable: nullable.contains(&pattern.number) }
        };
        let parts = patterns.iter().map(part).collect();
        let tests = description.branches.iter().map(|branch| inliner.inline(&branch.test)).collect();
        let bounds = description.bounds.iter().map(|(_, bound)| inliner.inline(bound)).collect();
        drop(inliner);
        let free = shape.head.iter().copied().filter(|var| !bound.contains(var)).collect();
        let listings = source.complete.then(|| shape.cases(&model.schema)).flatten().unwrap_or_default();
        let listings = listings.into_iter().filter(|listing| listing.focus.is_empty()).collect();
        Table { shape, parts, tests, bounds, free, listings }
    }
}
