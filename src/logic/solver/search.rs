//! Tries the alternatives of a formula, the narrowest `or` first.

use super::formula::{Constraint, Formula, Terms};
use super::order::Order;
use super::point::Point;
use crate::base::{Expr, Value};

/// After this many steps the formula is taken to be satisfiable.
const STEPS: usize = 200_000;

pub fn may_hold(formula: &Formula, terms: &Terms) -> bool {
    let order = Order::new(terms.exprs.iter().map(|term| term.ty()));
    Search { terms, steps: 0 }.explore(order, formula, Vec::new())
}

struct Search<'a> {
    terms: &'a Terms<'a>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn explore(&mut self, mut order: Order, formula: &'a Formula, mut choices: Vec<&'a [Formula]>) -> bool {
        self.steps += order.size() + choices.len();
        if self.steps > STEPS {
            return true;
        }
        if !assume(&mut order, formula, &mut choices) || !self.evaluate_terms(&mut order) {
            return false;
        }
        choices.retain(|options| !options.iter().any(|option| self.decides(&order, option) == Some(true)));
        let mut open = |options: &'a [Formula]| -> Vec<&'a Formula> {
            options.iter().filter(|option| self.decides(&order, option).is_none()).collect()
        };
        let narrowest = choices.iter().map(|options| open(options)).enumerate().min_by_key(|(_, open)| open.len());
        let Some((position, options)) = narrowest else { return true };
        choices.swap_remove(position);
        options.into_iter().any(|option| self.explore(order.clone(), option, choices.clone()))
    }

    fn decides(&mut self, order: &Order, formula: &Formula) -> Option<bool> {
        self.steps += 1;
        let (parts, decisive) = match formula {
            Formula::Fact(constraint) => return order.decides(constraint),
            Formula::All(parts) => (parts, false),
            Formula::Any(parts) => (parts, true),
        };
        let mut outcome = Some(!decisive);
        for part in parts {
            match self.decides(order, part) {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => outcome = None,
            }
        }
        outcome
    }

    /// Gives each unknown term its value, if its variables have theirs. False if that value was ruled out.
    fn evaluate_terms(&self, order: &mut Order) -> bool {
        self.terms.exprs.iter().enumerate().filter(|(_, expr)| matches!(expr, Expr::Call(..))).all(|(term, expr)| {
            match self.pinned(order, expr).and_then(|pinned| pinned.evaluate(&|_| Value::Null)) {
                None => true,
                Some(Value::Null) => order.add(&Constraint::Null(term, true)),
                Some(value) => {
                    order.add(&Constraint::Null(term, false))
                        && Point::of(&value).is_none_or(|point| order.add(&Constraint::Is(term, point)))
                }
            }
        })
    }

    /// `expr` with the one value of each variable in its place.
    fn pinned(&self, order: &Order, expr: &Expr) -> Option<Expr> {
        match expr {
            Expr::Const(..) => Some(expr.clone()),
            Expr::Var(_, ty) => {
                let term = self.terms.exprs.get_index_of(&expr)?;
                let value = if order.is_null(term) { Value::Null } else { order.only(term)?.value(*ty)? };
                Some(Expr::Const(value, *ty))
            }
            Expr::Call(op, args, ty) => {
                let args = args.iter().map(|arg| self.pinned(order, arg)).collect::<Option<_>>()?;
                Some(Expr::Call(op.clone(), args, *ty))
            }
        }
    }
}

/// Adds what `formula` says outright to `order`, and each `or` in it to `choices`.
fn assume<'a>(order: &mut Order, formula: &'a Formula, choices: &mut Vec<&'a [Formula]>) -> bool {
    match formula {
        Formula::Fact(constraint) => order.add(constraint),
        Formula::All(parts) => parts.iter().all(|part| assume(order, part, choices)),
        Formula::Any(options) => {
            choices.push(options);
            true
        }
    }
}
