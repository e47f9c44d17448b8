//! Whether a query gives a certain row.

use itertools::Itertools;

use super::form::{Cell, Query};
use super::world::{Binding, Claim, Leads, World, unbound};
use crate::base::{Expr, Value, Var};

/// The row that `query` gives under `binding`.
pub struct Frozen<'q> {
    pub query: &'q Query,
    pub binding: Binding,
}

impl<'q> Frozen<'q> {
    /// Makes the body of `query` true in `world`, with a new node for each variable.
    pub fn new(world: &mut World, query: &'q Query) -> Self {
        let mut binding = world.freeze(&query.clause, unbound(&query.clause.variables));
        for var in query.cells.iter().flat_map(Cell::vars) {
            binding[var.index()].get_or_insert_with(|| world.fresh_cell());
        }
        Frozen { query, binding }
    }

    pub fn value(&self, world: &World, expr: &Expr) -> Expr {
        world.instantiate(expr, &self.query.clause.variables, &self.binding)
    }

    /// Makes this row and `other` agree wherever neither is blank.
    pub fn equate(&self, other: &Frozen, world: &mut World) {
        for cells in self.query.cells.iter().zip(&other.query.cells) {
            match cells {
                (own, theirs) if own.is_blank() || theirs.is_blank() => {}
                (
                    Cell::Value(Expr::Var(own, _), _) | Cell::Thing(own),
                    Cell::Value(Expr::Var(theirs, _), _) | Cell::Thing(theirs),
                ) => {
                    if let (Some(own), Some(theirs)) = (self.binding[own.index()], other.binding[theirs.index()]) {
                        world.merge(own, theirs);
                    }
                }
                (Cell::Value(own, _), Cell::Value(theirs, _)) => {
                    world.require(&same(self.value(world, own), other.value(world, theirs)));
                }
                _ => {}
            }
        }
    }

    /// The variables of `goal` that the row fixes, and the pairs of cells that are left to compare.
    pub fn anchor<'g>(&self, world: &World, goal: &'g Query) -> (Binding, Vec<(&'q Cell, &'g Cell)>) {
        let mut binding = unbound(&goal.clause.variables);
        let mut rest = self.query.cells.iter().zip(&goal.cells).filter(|(own, _)| !own.is_blank()).collect_vec();
        rest.retain(|cells| {
            let (Cell::Value(Expr::Var(own, _), _), Cell::Value(Expr::Var(theirs, _), _)) = cells else { return true };
            let (node, place) = (self.binding[own.index()], &mut binding[theirs.index()]);
            *place = place.or(node);
            !world.are_same(*place, node)
        });
        (binding, rest)
    }

    /// Whether `goal` certainly gives this row in `world`, or one that also fills its blanks.
    pub fn is_given_by(
        &self,
        goal: &Query,
        world: &World,
        leads: &mut Leads,
        rules_out: &dyn Fn(Claim, &mut Leads) -> bool,
    ) -> bool {
        let clause = &goal.clause;
        let (binding, rest) = self.anchor(world, goal);
        let kept: Vec<Var> = clause.tested_vars().chain(rest.iter().flat_map(|(_, cell)| cell.vars())).collect();
        world.find(&clause.atoms, &binding, Some(&kept), &mut |found| {
            let agree = |cells: &(&Cell, &Cell)| match *cells {
                (Cell::Value(own, _), Cell::Value(theirs, _)) => {
                    let theirs = world.instantiate(theirs, &clause.variables, found);
                    if world.knows(&theirs) { same(self.value(world, own), theirs) } else { Expr::FALSE }
                }
                (Cell::Thing(own), Cell::Thing(theirs)) => {
                    let origin = found[theirs.index()].and_then(|node| world.origin(node));
                    if world.are_same(self.binding[own.index()], origin) { Expr::TRUE } else { Expr::FALSE }
                }
                _ => Expr::FALSE,
            };
            let conditions = clause.conditions.iter().map(|test| world.instantiate(test, &clause.variables, found));
            leads.accepts(world, world.truth(rest.iter().map(agree).chain(conditions)))
                && clause.negations.iter().all(|negation| rules_out(Claim::new(negation, found), leads))
        })
    }
}

fn same(one: Expr, other: Expr) -> Expr {
    let is_null = |expr: &Expr| matches!(expr, Expr::Const(Value::Null, _));
    if one == other || is_null(&one) && is_null(&other) { Expr::TRUE } else { one.equals(other) }
}
