//! Scheduled drafts become literals, with their expressions typed.

use super::{Draft, Holds, Place, Scope};
use crate::base::{Diagnostic, Name, Type, Var};
use crate::model::{Body, Literal};
use crate::syntax::Expr;

impl<'s> Scope<'_, '_, 's> {
    /// Leaves out the literals that have errors.
    pub fn build(&mut self, drafts: &[Draft<'s>]) -> Body {
        let mut body = Vec::with_capacity(drafts.len());
        body.extend(drafts.iter().filter_map(|draft| self.built(draft)));
        body
    }

    fn built(&mut self, draft: &Draft<'s>) -> Option<Literal> {
        Some(match draft {
            Draft::Atom(index) => Literal::Atom(self.uses[*index].atom()?),
            Draft::StatedBy(index, table) => Literal::StatedBy(self.uses[*index].atom()?, *table),
            Draft::Not(atoms, span) => {
                Literal::Not(atoms.iter().filter_map(|&at| self.uses[at].atom()).collect(), *span)
            }
            Draft::Optional(inner) => Literal::Optional(self.build(inner)),
            Draft::Or(alternatives) => Literal::Or(alternatives.iter().map(|inner| self.build(inner)).collect()),
            Draft::Condition(expr) => match self.identity(draft) {
                Some((left, right)) if self.are_objects(left, right) => Literal::Equal(left, right),
                Some((left, right)) => self.condition(expr).map(|_| Literal::Equal(left, right))?,
                None => Literal::Condition(self.condition(expr)?, expr.span),
            },
            Draft::Negation(expr) => Literal::Condition(self.condition(expr)?.negated(), expr.span),
            Draft::Compute(var, expr, span) => Literal::Compute(*var, self.computation(expr, *var)?, *span),
            Draft::Split(part, text, separator) => self.split(*part, text, separator)?,
            Draft::Call(call) => Literal::Call(call.callee, call.tuples.clone()),
        })
    }

    /// The variables of `x = y` on the right of an assertion.
    fn identity(&self, draft: &Draft<'s>) -> Option<(Var, Var)> {
        let (left, right) = draft.equations().next().filter(|_| self.place == Place::Conclusion)?;
        self.named(left).zip(self.named(right.as_name()?))
    }

    fn are_objects(&self, left: Var, right: Var) -> bool {
        [left, right].iter().all(|var| matches!(self.slots[var.index()].holds, Holds::Object | Holds::Failed))
    }

    fn split(&mut self, part: Var, text: &Expr, separator: &Name) -> Option<Literal> {
        let (whole, ty) = (self.expression(text)?.expr, self.type_of(part, self.slots[part.index()].span)?);
        let name = &self.slots[part.index()].name;
        let error = if whole.ty() != Type::Text {
            Diagnostic::error(format!("`split` needs text, and this is {}", whole.ty()))
        } else if ty != Type::Text {
            Diagnostic::error(format!("`split` gives text, and `{name}` is {ty}"))
                .help(format!("write `part in split(...), {name} = cast(part as {ty})`"))
        } else if self.place == Place::Source && part.index() < self.column_count {
            Diagnostic::error(format!("`split` gives a new variable, and `{name}` is a column"))
                .help("give the parts a name of their own")
        } else {
            return Some(Literal::Split(part, whole, separator.clone()));
        };
        self.resolver.refuse(error.at(text.span, ""))
    }
}
