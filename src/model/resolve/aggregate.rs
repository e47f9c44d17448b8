//! The aggregate columns of a target, and the domains that they read and give.

use itertools::Itertools;

use super::all;
use super::scope::{Bindings, Holds, Scope, Typed};
use crate::base::{Diagnostic, Expr, Span, Type, Var};
use crate::model::{Aggregate, Body, DomainId, Literal, Pred};
use crate::syntax::{self, AggregateFunction as Function, Column, MAX_DIGITS};

/// The mean of integers that have no domain to round to.
const MEAN: Type = Type::Decimal { precision: MAX_DIGITS, scale: 6 };

/// The type of an aggregate over values of a bare type.
fn result_type(function: Function, argument: Type) -> Type {
    match (function, argument) {
        (Function::Sum, Type::Decimal { scale, .. }) => Type::Decimal { precision: MAX_DIGITS, scale },
        (Function::Avg, Type::Integer) => MEAN,
        _ => argument,
    }
}

/// Repeats each atom that holds `var`, with `twin` in its place.
fn add_twin(body: &mut Body, var: Var, twin: Var) {
    let mut copies = Vec::new();
    for literal in body.iter_mut() {
        match literal {
            Literal::Atom(atom) if atom.args.contains(&var) => {
                copies.push(Literal::Atom(atom.rename(|arg| if arg == var { twin } else { arg })));
            }
            Literal::Optional(inner) => add_twin(inner, var, twin),
            Literal::Or(alternatives) => alternatives.iter_mut().for_each(|inner| add_twin(inner, var, twin)),
            _ => {}
        }
    }
    body.extend(copies);
}

impl Scope<'_, '_, '_> {
    pub(super) fn aggregates(
        &mut self,
        columns: &[Column],
        body: &mut Body,
        bound: &Bindings,
    ) -> Vec<Option<Aggregate>> {
        let mut aggregates = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            aggregates.push(column.aggregate.as_ref().and_then(|declared| {
                let is_alone = self.read_in_one_domain(columns, declared);
                let aggregate = self.aggregate(Var::new(index), declared, is_alone, body, bound);
                if aggregate.is_none() {
                    self.slots[index].holds = Holds::Failed;
                }
                aggregate
            }));
        }
        aggregates
    }

    /// Whether every aggregate that reads this one's variable takes it whole, and asks for the same domain.
    fn read_in_one_domain(&self, columns: &[Column], declared: &syntax::Aggregate) -> bool {
        let Some(name) = declared.argument.as_name() else { return false };
        let mut readers = columns.iter().zip(&self.slots).filter_map(|(column, slot)| {
            let aggregate = column.aggregate.as_ref()?;
            let reads = aggregate.argument.names().any(|(read, _)| read == name)
                || aggregate.per.as_ref().is_some_and(|per| per.text == *name);
            reads.then_some((aggregate.argument.as_name(), slot.holds))
        });
        readers.all_equal()
    }

    fn aggregate(
        &mut self,
        column: Var,
        declared: &syntax::Aggregate,
        is_alone: bool,
        body: &mut Body,
        bound: &Bindings,
    ) -> Option<Aggregate> {
        let syntax::Aggregate { function, argument, span, .. } = declared;
        let per = declared.per.as_ref().map(|per| self.per(*function, per, bound));
        all(argument.names().map(|(name, span)| self.bound(name, span, bound)))?;
        if *function == Function::Count {
            let counted = self.counted(argument, body)?;
            self.give(column, *function, &Typed { expr: Expr::integer(0), unit: None }, *span)?;
            return Some(Aggregate::Count(counted));
        }
        let value = match self.converted(column, argument, is_alone, body) {
            Some(var) => self.value_of(var, argument.span)?,
            None => self.expression(argument)?,
        };
        if matches!(function, Function::Sum | Function::Avg) && !value.expr.ty().is_number() {
            let error = Diagnostic::error(format!("only numbers can be added up, and this is {}", value.expr.ty()));
            return self.resolver.refuse(error.at(argument.span, ""));
        }
        self.give(column, *function, &value, *span)?;
        Some(match function {
            Function::Sum => Aggregate::Sum(value.expr, per.flatten()),
            Function::Avg => Aggregate::Avg(value.expr, per.flatten()),
            Function::Min => Aggregate::Min(value.expr),
            _ => Aggregate::Max(value.expr),
        })
    }

    fn bound(&mut self, name: &str, span: Span, bindings: &Bindings) -> Option<Var> {
        let var = self.existing(name, span)?;
        self.require_bound(var, span, bindings);
        (self.slots[var.index()].holds != Holds::Failed).then_some(var)
    }

    fn per(&mut self, function: Function, name: &syntax::Ident, bindings: &Bindings) -> Option<Var> {
        if !matches!(function, Function::Sum | Function::Avg) {
            let error = Diagnostic::error("`per` belongs to `sum` and `avg`").at(name.span, "");
            return self.resolver.refuse(error.help("the other aggregates do not depend on how often a value comes"));
        }
        let var = self.bound(&name.text, name.span, bindings)?;
        self.object_or_value(var, name.span)
    }

    fn object_or_value(&mut self, var: Var, span: Span) -> Option<Var> {
        if self.slots[var.index()].holds == Holds::Object { Some(var) } else { self.value_of(var, span).map(|_| var) }
    }

    fn counted(&mut self, argument: &syntax::Expr, body: &mut Body) -> Option<Var> {
        if let Some(name) = argument.as_name() {
            let var = self.existing(name, argument.span)?;
            return self.object_or_value(var, argument.span);
        }
        let value = self.expression(argument)?;
        let domain = self.natural_domain(&value);
        let var = self.fresh(argument.span, Holds::Value(domain));
        body.push(Literal::Compute(var, self.assign(value, var, argument.span)?, argument.span));
        Some(var)
    }

    /// A variable that holds the argument in the column's domain, if that is another and the atoms can be read in it.
    fn converted(&mut self, column: Var, argument: &syntax::Expr, is_alone: bool, body: &mut Body) -> Option<Var> {
        let (var, wanted) = (self.named(argument.as_name()?)?, self.slots[column.index()].domain()?);
        let (slot, unit) = (&self.slots[var.index()], self.resolver.named_representation(wanted)?);
        let schema = &self.resolver.model.schema;
        let is_other = |own: DomainId| {
            schema.domains[own].ty.is_none() || self.resolver.named_representation(own).is_some_and(|own| own != unit)
        };
        let mut holders = self.uses.iter().filter(|used| used.args.contains(&var)).peekable();
        if slot.declared.is_some() || !is_other(slot.domain()?) || holders.peek().is_none() {
            return None;
        }
        if is_alone && !slot.is_read && var.index() >= self.column_count {
            self.slots[var.index()].holds = Holds::Value(unit);
            return Some(var);
        }
        // The variable is needed as it is too. Reading a single-valued attribute twice gives one value in two domains.
        let is_single = |pred| matches!(pred, Some(Pred::Attribute(id)) if schema.attributes[id].is_single());
        (!slot.is_computed && holders.all(|used| is_single(used.pred))).then(|| {
            let twin = self.fresh(argument.span, Holds::Value(unit));
            self.slots[twin.index()].name = self.slots[var.index()].name.clone();
            add_twin(body, var, twin);
            twin
        })
    }

    /// Gives the column its natural domain, or checks that its own can hold the result.
    fn give(&mut self, column: Var, function: Function, value: &Typed, span: Span) -> Option<()> {
        if self.slots[column.index()].holds == Holds::Unknown {
            let natural = self.natural_domain(value);
            let domain = self.resolver.named_representation(natural).unwrap_or_else(|| {
                let ty = self.resolver.model.schema.domains[natural].ty.unwrap_or(value.expr.ty());
                self.resolver.bare(result_type(function, ty))
            });
            self.slots[column.index()].holds = Holds::Value(domain);
        }
        let result = Typed { expr: Expr::Var(column, value.expr.ty()), unit: value.unit };
        self.assign(result, column, span).map(drop)
    }
}
