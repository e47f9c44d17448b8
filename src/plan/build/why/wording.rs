//! Names the parts of a question as its author knows them.

use itertools::Itertools;

use crate::base::{Expr, Op, Type, Var};
use crate::model::{Atom, Model, Notation, Pred, quoted};
use crate::plan::Heading;
use crate::plan::build::Mediation;
use crate::plan::build::rows::Rows;
use crate::rewrite::{Block, Question, Step};

/// A variable with no name of its own goes by that of the attribute which it fills.
pub(super) fn name(model: &Model, question: &Question, var: Var) -> String {
    let variable = &question.variables[var];
    let filled = question.atoms().find_map(|atom| match atom.pred {
        Pred::Attribute(id) if atom.args[1] == var => Some(&model.schema.attributes[id].name),
        _ => None,
    });
    quoted(filled.filter(|_| variable.constant.is_some() || variable.name == "_").unwrap_or(&variable.name))
}

pub(super) fn notation<'a>(model: &'a Model, question: &'a Question) -> Notation<'a> {
    Notation::with_names(model, move |var| name(model, question, var))
}

pub(super) fn atoms(model: &Model, question: &Question, atoms: &[Atom]) -> String {
    notation(model, question).atoms(atoms).join(", ")
}

pub(super) fn step(model: &Model, question: &Question, step: &Step) -> String {
    let notation = notation(model, question);
    let conjunction = |block: &Block| {
        let conditions = block.conditions.iter().map(|test| notation.expr(test));
        let steps = block.steps.iter().map(|inner| self::step(model, question, inner));
        notation.atoms(&block.atoms).into_iter().chain(conditions).chain(steps).join(", ")
    };
    let inner = step.blocks().iter().map(conjunction).join(" or ");
    match step {
        Step::Compute(var, expr) | Step::Convert(var, expr) => {
            format!("{} = {}", notation.var(*var), notation.expr(expr))
        }
        Step::Split(var, text, _) => format!("{} in split({}, ...)", notation.var(*var), notation.expr(text)),
        Step::Filter(test) => notation.expr(test),
        Step::Any(_) => inner,
        Step::Optional(_) => format!("optional ({inner})"),
        Step::Unless(_) => format!("not ({inner})"),
    }
}

pub(super) fn concat(pieces: impl IntoIterator<Item = Expr>) -> Expr {
    let joined = pieces.into_iter().reduce(|text, piece| Expr::Call(Op::Concat, vec![text, piece], Type::Text));
    joined.unwrap_or(Expr::null(Type::Text))
}

impl Mediation<'_, '_> {
    /// The `wanted` variables of the rows, less the objects whose key another column shows.
    pub(super) fn show_found(
        &self,
        question: &Question,
        rows: &Rows,
        wanted: impl Fn(Var) -> bool,
    ) -> Vec<(Heading, Expr)> {
        let (objects, values): (Vec<_>, Vec<_>) =
            rows.slots.iter().filter(|(var, _)| wanted(**var)).partition(|(var, _)| question.is_object(**var));
        let name = |var: &Var| name(self.model, question, *var);
        let values = values.into_iter().map(|(var, slot)| super::value(name(var), slot[0].clone()));
        let mut shown: Vec<_> = values.collect();
        for (var, slot) in objects {
            let family = self.builder.catalog.family_of(*var, question.atoms());
            let cells = family.into_iter().flat_map(|family| self.show_object(family, slot, &name(var)));
            let cells: Vec<_> = cells.filter(|(_, cell)| shown.iter().all(|(_, other)| other != cell)).collect();
            shown.extend(cells);
        }
        shown
    }
}
