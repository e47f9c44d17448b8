//! The rows that a source holds when it holds all that it describes of a world.

use super::form::{Child, Pattern, Table};
use super::world::{Binding, Claim, Leads, World, unbound};
use crate::base::Expr;

#[derive(Clone)]
pub struct Row<'t> {
    pub binding: Binding,
    /// The numbers of the patterns that hold for it.
    pub patterns: Vec<usize>,
    /// Conditions of its alternatives that wait for a later part of the body.
    postponed: Vec<&'t Expr>,
}

pub struct Scan<'s, 'l, 'a> {
    pub world: &'s World<'a>,
    pub table: &'s Table,
    /// Whether optional cells are filled in. Otherwise they are null, as they always may be.
    pub fills_optional: bool,
    pub leads: &'l mut Leads,
}

impl<'s> Scan<'s, '_, '_> {
    pub fn rows(&mut self) -> Vec<Row<'s>> {
        let shape = &self.table.shape;
        let start = Row { binding: unbound(&shape.variables), patterns: Vec::new(), postponed: Vec::new() };
        self.extend(&shape.root, &start)
    }

    /// The ways in which `pattern` holds as well.
    fn extend(&mut self, pattern: &'s Pattern, row: &Row<'s>) -> Vec<Row<'s>> {
        let mut rows = Vec::new();
        let kept = &self.table.parts[pattern.number].kept;
        self.world.find(&pattern.clause.atoms, &row.binding, Some(kept), &mut |binding| {
            self.world.inquiry.spend(1 + binding.len() / 32);
            let patterns = [&row.patterns[..], &[pattern.number]].concat();
            let postponed = if pattern.optional { Vec::new() } else { row.postponed.clone() };
            rows.push(Row { binding: binding.clone(), patterns, postponed });
            false
        });
        for child in &pattern.children {
            rows = rows.into_iter().flat_map(|row| self.extend_by(child, row)).collect();
        }
        rows.retain_mut(|row| self.passes(pattern, row));
        if pattern.optional {
            rows.iter_mut().for_each(|extended| extended.postponed.clone_from(&row.postponed));
        }
        rows
    }

    fn extend_by(&mut self, child: &'s Child, row: Row<'s>) -> Vec<Row<'s>> {
        match child {
            Child::Choice(alternatives) => alternatives.iter().flat_map(|one| self.extend(one, &row)).collect(),
            Child::Optional(part) if self.table.parts[part.number].nullable && !self.fills_optional => vec![row],
            Child::Optional(part) => {
                let rows = self.extend(part, &row);
                if rows.is_empty() { vec![row] } else { rows }
            }
        }
    }

    fn passes(&mut self, pattern: &Pattern, row: &mut Row<'s>) -> bool {
        let (world, Row { binding, postponed, .. }) = (self.world, row);
        let is_alternative = pattern.number > 0 && !pattern.optional;
        postponed.extend(&self.table.parts[pattern.number].conditions);
        let is_due = |test: &mut &Expr| !is_alternative || test.vars().iter().all(|var| binding[var.index()].is_some());
        let due: Vec<&Expr> = postponed.extract_if(.., is_due).collect();
        let truth = world.truth(due.iter().map(|test| world.instantiate(test, &pattern.clause.variables, binding)));
        self.leads.accepts(world, truth)
            && pattern.clause.negations.iter().all(|not| world.rules_out(Claim::new(not, binding), self.leads))
    }
}
