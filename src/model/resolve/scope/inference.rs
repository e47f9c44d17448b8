//! Gives each variable its domain: from `::`, else from the positions it fills, else from what computes it.

use itertools::Itertools;

use super::super::all;
use super::{Draft, Holds, Scope, Typed};
use crate::base::{Diagnostic, Expr, Map, Op, Span, Type, Value, Var};
use crate::model::{CorrespondenceId, DomainId, Pred};
use crate::syntax;

/// Where a variable got what it holds: the region and the place.
type Origin = Option<(usize, Span)>;

impl<'s> Scope<'_, '_, 's> {
    pub fn infer_domains(&mut self) {
        self.choose_attributes();
        let mut origins: Vec<Origin> = vec![None; self.slots.len()];
        for index in 0..self.uses.len() {
            for position in 0..self.uses[index].args.len() {
                let used = &self.uses[index];
                let (var, origin) = (used.args[position], (used.region, used.spans[position]));
                let holds = used.pred.map_or(Holds::Failed, |pred| self.position(pred, position));
                self.fill(var, holds, origin, &mut origins[var.index()]);
            }
        }
        for (callee, position, var, span) in std::mem::take(&mut self.calls) {
            self.pass(callee, position, var, span);
        }
        for var in (0..self.slots.len()).map(Var::new) {
            if let Some(value) = self.slots[var.index()].constant.take() {
                self.slots[var.index()].constant = self.constant(var, &value);
            }
        }
    }

    fn position(&self, pred: Pred, position: usize) -> Holds {
        let domain = match pred {
            Pred::Target(id) => {
                self.resolver.targets[id.index()].as_ref().and_then(|found| found.variables[position].domain)
            }
            _ => self.resolver.model.schema.range(pred, position).and_then(|range| range.domain()),
        };
        domain.map_or(Holds::Object, Holds::Value)
    }

    fn fill(&mut self, var: Var, holds: Holds, (region, span): (usize, Span), first: &mut Origin) {
        let (first_region, first_span) = *first.get_or_insert((region, span));
        let slot = &self.slots[var.index()];
        self.slots[var.index()].holds = match (slot.holds, holds) {
            (Holds::Unknown, _) | (_, Holds::Failed) => holds,
            (Holds::Value(old), Holds::Value(new)) if old != new && slot.declared.is_none() => {
                Holds::Value(self.reconciled(old, new, self.encloses(first_region, region)))
            }
            (Holds::Object, Holds::Value(_)) | (Holds::Value(_), Holds::Object) => {
                let (here, there) =
                    if holds == Holds::Object { ("an object", "a value") } else { ("a value", "an object") };
                let error = Diagnostic::error(format!("`{}` is used both as an object and as a value", slot.name));
                let error = error.at(span, here).at(slot.declared.unwrap_or(first_span), there);
                return self.fail(var, error.help("use two variables, as in `customer: c` and `Customer(c) { no }`"));
            }
            (known, _) => known,
        };
    }

    /// The domain of a variable that fills a position in `first`, then one in `second`.
    fn reconciled(&self, first: DomainId, second: DomainId, first_always_holds: bool) -> DomainId {
        let domains = &self.resolver.model.schema.domains;
        if domains[first].ty.is_none() && domains[second].ty.is_some() {
            return second;
        }
        if first_always_holds {
            return first;
        }
        // One alternative's subset must not filter the rows of another.
        let shared = domains[first].ancestors.iter().copied().filter(|id| domains[second].ancestors.contains(id));
        let nearest = shared.filter(|&id| domains[id].ty.is_some()).max_by_key(|&id| domains[id].ancestors.len());
        nearest.or(domains[first].representation).unwrap_or(first)
    }

    /// An argument of a call is not converted, so it must be in the representation that the callee takes.
    fn pass(&mut self, callee: CorrespondenceId, position: usize, var: Var, span: Span) {
        let Some(callee) = &self.resolver.correspondences[callee.index()] else { return };
        let Some(&parameter) = callee.tuples.iter().flatten().nth(position) else { return };
        let wanted = callee.variables[parameter].domain.map_or(Holds::Object, Holds::Value);
        let (slot, domains) = (&self.slots[var.index()], &self.resolver.model.schema.domains);
        let describe =
            |holds| if let Holds::Value(domain) = holds { domains[domain].name.as_str() } else { "an object" };
        match (slot.holds, wanted) {
            (Holds::Unknown, _) => self.slots[var.index()].holds = wanted,
            (Holds::Value(own), _) if domains[own].ty.is_none() && slot.declared.is_none() => {
                self.slots[var.index()].holds = wanted;
            }
            (Holds::Value(own), Holds::Value(other))
                if domains[own].ty == domains[other].ty
                    && [own, other].iter().filter_map(|&id| self.resolver.named_representation(id)).all_equal() => {}
            (Holds::Object, Holds::Object) => {}
            (own, _) => {
                let (own, wanted) = (describe(own), describe(wanted));
                let error =
                    Diagnostic::error(format!("`{}` takes {wanted} here, and `{}` is {own}", callee.name, slot.name));
                let help = format!("read it in that domain, with `{} :: {wanted}`", slot.name);
                self.fail(var, error.at(span, "").help(help));
            }
        }
    }

    fn constant(&mut self, var: Var, value: &Value) -> Option<Value> {
        let (span, holds) = (self.slots[var.index()].span, self.slots[var.index()].holds);
        let (message, help) = match (value, holds) {
            (_, Holds::Failed) => return None,
            (Value::Null, _) => {
                ("`null` cannot fill an atom".to_owned(), "leave the attribute out, or write `_` for an unknown value")
            }
            (_, Holds::Object) => (
                "a constant cannot stand for an object".to_owned(),
                "name the object by an attribute, as in `Customer(c) { no: 7 }`",
            ),
            _ => {
                let ty = self.type_of(var, span)?;
                let is_quoted_date = matches!((value, ty), (Value::Text(_), Type::Date | Type::Timestamp));
                match (value.exactly_as(ty), Expr::literal(value.clone()).assign(ty)) {
                    (Some(value), _) => return Some(value),
                    (_, Ok(Expr::Const(value, _))) if is_quoted_date => return Some(value),
                    _ => (
                        format!("{value} does not fit {ty}"),
                        "a constant must fit the type of its attribute or role exactly",
                    ),
                }
            }
        };
        self.fail(var, Diagnostic::error(message).at(span, "").help(help));
        None
    }

    /// Types the variables that only computations and `split` give a value.
    pub fn infer_computed<'d>(&mut self, drafts: impl IntoIterator<Item = &'d Draft<'s>>)
    where
        's: 'd,
    {
        let mut open: Map<Var, Vec<&syntax::Expr>> = Map::default();
        for draft in drafts.into_iter().flat_map(Draft::walk) {
            match draft {
                Draft::Compute(var, expr, _) if self.is_untyped(*var) => open.entry(*var).or_default().push(expr),
                Draft::Split(var, ..) if self.is_untyped(*var) => {
                    self.slots[var.index()].holds = Holds::Value(self.resolver.bare(Type::Text));
                }
                _ => {}
            }
        }
        while !open.is_empty() {
            let before = open.len();
            open.retain(|&var, exprs| !self.try_to_type(var, exprs));
            if let Some((var, _)) = (open.len() == before).then(|| open.shift_remove_index(0)).flatten() {
                let slot = &self.slots[var.index()];
                let error =
                    Diagnostic::error(format!("the type of `{}` depends on itself", slot.name)).at(slot.span, "");
                self.fail(var, error.help(format!("give it one, with `| {} :: Domain`", slot.name)));
            }
        }
    }

    fn is_untyped(&self, var: Var) -> bool {
        self.slots[var.index()].holds == Holds::Unknown
    }

    /// False if it must wait for one of its inputs.
    fn try_to_type(&mut self, var: Var, exprs: &[&syntax::Expr]) -> bool {
        let mut inputs = exprs.iter().flat_map(|expr| expr.names()).filter_map(|(name, _)| self.named(name));
        if inputs.any(|input| self.is_untyped(input)) {
            return false;
        }
        let shared = all(exprs.iter().map(|expr| self.expression(expr))).and_then(|values| self.shared(var, values));
        self.slots[var.index()].holds = shared.map_or(Holds::Failed, |value| Holds::Value(self.natural_domain(&value)));
        true
    }

    /// A value of the type that holds what each alternative computes.
    fn shared(&mut self, var: Var, values: Vec<Typed>) -> Option<Typed> {
        let (name, span) = (self.slots[var.index()].name.clone(), self.slots[var.index()].span);
        let unit = self.common_unit(values.iter(), span)?;
        let types = values.iter().map(|value| value.expr.ty()).unique().join(" and as ");
        match Expr::call(Op::Coalesce, values.into_iter().map(|value| value.expr).collect()) {
            Ok(expr) => Some(Typed { expr, unit }),
            Err(_) => {
                let error = Diagnostic::error(format!("`{name}` is computed as {types}")).at(span, "");
                self.resolver.refuse(error.help("`cast` the alternatives to one type"))
            }
        }
    }
}
