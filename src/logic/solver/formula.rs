//! Three-valued conditions as two-valued `and` and `or` over comparisons and null tests.

use chrono::NaiveDate;

use super::point::Point;
use crate::base::{Expr, Op, Set, Type, Value};

#[derive(Debug)]
pub enum Formula {
    Fact(Constraint),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// Numbers are positions in [`Terms::exprs`].
#[derive(Debug)]
pub enum Constraint {
    Null(usize, bool),
    Bound { term: usize, point: Point, lower: bool, strict: bool },
    Is(usize, Point),
    IsNot(usize, Point),
    Before { first: usize, second: usize, strict: bool },
}

impl Formula {
    fn constant(truth: bool) -> Formula {
        if truth { Formula::All(Vec::new()) } else { Formula::Any(Vec::new()) }
    }

    /// All of `parts`, or else any of them.
    pub fn join(all: bool, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut flat = Vec::new();
        for part in parts {
            match (part, all) {
                (Formula::All(inner), true) | (Formula::Any(inner), false) => flat.extend(inner),
                (Formula::All(inner) | Formula::Any(inner), _) if inner.is_empty() => return Formula::constant(!all),
                (part, _) => flat.push(part),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if all => Formula::All(flat),
            _ => Formula::Any(flat),
        }
    }
}

/// The variables and unknown terms of one question.
pub struct Terms<'a> {
    pub exprs: Set<&'a Expr>,
    /// Everything that occurs inside a null test.
    tested: Set<&'a Expr>,
}

impl<'a> Terms<'a> {
    pub fn new(conditions: impl Iterator<Item = &'a Expr>) -> Self {
        let mut terms = Terms { exprs: Set::default(), tested: Set::default() };
        conditions.for_each(|condition| terms.find_tested(condition, false));
        terms
    }

    fn find_tested(&mut self, expr: &'a Expr, tested: bool) {
        if tested {
            self.tested.insert(expr);
        }
        if let Expr::Call(op, args, _) = expr {
            for arg in args {
                let defaulted = *op == Op::Coalesce && (arg.ty() != Type::Boolean || arg.as_var().is_some());
                self.find_tested(arg, tested || defaulted || matches!(op, Op::IsNull | Op::Same));
            }
        }
    }

    fn term(&mut self, expr: &'a Expr) -> usize {
        self.exprs.insert_full(expr).0
    }

    /// That `condition` is `truth`; or, unless `wanted`, that it is the opposite or null.
    pub fn is(&mut self, condition: &'a Expr, truth: bool, wanted: bool) -> Formula {
        let Expr::Call(op, args, _) = condition else { return self.flag(condition, truth, wanted) };
        match (op, args.as_slice()) {
            (Op::Not, [inner]) => self.is(inner, !truth, wanted),
            (Op::And | Op::Or, _) => {
                let all = ((*op == Op::And) == truth) == wanted;
                Formula::join(all, args.iter().map(|arg| self.is(arg, truth, wanted)))
            }
            (Op::IsNull, [inner]) => self.null(inner, truth == wanted),
            (Op::Coalesce, [inner, Expr::Const(Value::Boolean(default), _)]) => {
                self.is(inner, !default, (truth != *default) == wanted)
            }
            (Op::In, [value, list @ ..]) if list.iter().all(|item| comparable(value, item)) => {
                let items = list.iter().map(|item| self.comparison(value, &Op::Equal, item, truth, wanted));
                Formula::join(truth != wanted, items)
            }
            (Op::Same, [left, right]) if comparable(left, right) => {
                let same = truth == wanted;
                let nulls = Formula::join(same, [self.null(left, same), self.null(right, same)]);
                Formula::join(!same, [nulls, self.comparison(left, &Op::Equal, right, true, same)])
            }
            (_, [left, right]) if outcomes(op).is_some() && comparable(left, right) => {
                self.comparison(left, op, right, truth, wanted)
            }
            _ => self.flag(condition, truth, wanted),
        }
    }

    fn flag(&mut self, condition: &'a Expr, truth: bool, wanted: bool) -> Formula {
        self.comparison(condition, &Op::Equal, &Expr::TRUE, truth, wanted)
    }

    fn comparison(&mut self, left: &'a Expr, op: &Op, right: &'a Expr, truth: bool, wanted: bool) -> Formula {
        let allowed = outcomes(op).unwrap_or_default().map(|outcome| outcome == (truth == wanted));
        let order = self.order(unwidened(left), allowed, unwidened(right));
        Formula::join(wanted, [self.null(left, !wanted), self.null(right, !wanted), order])
    }

    /// That `left` is less than, equal to or greater than `right`, as far as `allowed` lets each be.
    fn order(&mut self, left: &'a Expr, allowed: [bool; 3], right: &'a Expr) -> Formula {
        let [less, equal, greater] = allowed;
        match (point(left), point(right)) {
            (Some(left), Some(right)) => Formula::constant(allowed[(left.cmp(&right) as i8 + 1) as usize]),
            (Some(_), None) => self.order(right, [greater, equal, less], left),
            (None, Some(point)) => self.years(left, allowed, right).unwrap_or_else(|| {
                let term = self.term(left);
                Formula::Fact(match (less == greater, equal) {
                    (true, true) => Constraint::Is(term, point),
                    (true, false) => Constraint::IsNot(term, point),
                    (false, _) => Constraint::Bound { term, point, lower: greater, strict: !equal },
                })
            }),
            (None, None) => {
                let (left, right) = (self.term(left), self.term(right));
                let before = |first, second| Formula::Fact(Constraint::Before { first, second, strict: !equal });
                match (less, greater) {
                    (true, false) => before(left, right),
                    (false, true) => before(right, left),
                    _ => Formula::join(equal, [before(left, right), before(right, left)]),
                }
            }
        }
    }

    /// A comparison of `year(moment)` with a constant, as a range of moments.
    fn years(&mut self, left: &'a Expr, [less, equal, greater]: [bool; 3], right: &Expr) -> Option<Formula> {
        let (Expr::Call(Op::Year, args, _), Expr::Const(Value::Integer(year), _)) = (left, right) else { return None };
        let start = |year: i64| Point::of(&Value::Date(NaiveDate::from_ymd_opt(year.try_into().ok()?, 1, 1)?));
        let (this, next) = (start(*year)?, start(year + 1)?);
        let term = self.term(unwidened(args.first()?));
        let bound = |point, lower: bool| Formula::Fact(Constraint::Bound { term, point, lower, strict: !lower });
        let ends = [(less != equal).then(|| bound(this, equal)), (greater != equal).then(|| bound(next, greater))];
        Some(Formula::join(equal, ends.into_iter().flatten()))
    }

    /// That `expr` is null; or, unless `wanted`, that it is not.
    fn null(&mut self, expr: &'a Expr, wanted: bool) -> Formula {
        let expr = unwidened(expr);
        let (args, by_itself) = match expr {
            Expr::Const(value, _) => return Formula::constant((*value == Value::Null) == wanted),
            Expr::Var(..) => (&[][..], self.tested.contains(expr)),
            Expr::Call(op, args, _) => match op {
                Op::Lower | Op::Upper | Op::Trim | Op::Length | Op::Concat | Op::Like => (&args[..], false),
                Op::Left | Op::Right | Op::StartsWith | Op::EndsWith | Op::Contains => (&args[..], false),
                Op::Year | Op::Quarter | Op::Month | Op::Day => (&args[..], false),
                // An overflow fails the load, so it matters only to a test for it.
                Op::Add | Op::Subtract | Op::Multiply | Op::Negate | Op::Abs => (&args[..], self.tested.contains(expr)),
                Op::Divide | Op::Remainder if args.last().and_then(point).is_some_and(|by| by != Point::whole(0)) => {
                    (&args[..], self.tested.contains(expr))
                }
                Op::Substring if args[1..].iter().all(|arg| point(arg) > Some(Point::whole(0))) => (&args[..], false),
                Op::Coalesce => return Formula::join(wanted, args.iter().map(|arg| self.null(arg, wanted))),
                _ => (&[][..], true),
            },
        };
        let own = by_itself.then(|| Formula::Fact(Constraint::Null(self.term(expr), wanted)));
        Formula::join(!wanted, args.iter().map(|arg| self.null(arg, wanted)).chain(own))
    }
}

/// Whether the comparison is true when its left side is less, equal and greater.
fn outcomes(op: &Op) -> Option<[bool; 3]> {
    Some(match op {
        Op::Equal => [false, true, false],
        Op::NotEqual => [true, false, true],
        Op::Less => [true, false, false],
        Op::LessOrEqual => [true, true, false],
        Op::Greater => [false, false, true],
        Op::GreaterOrEqual => [false, true, true],
        _ => return None,
    })
}

/// A number that is compared with a float is rounded first.
fn comparable(left: &Expr, right: &Expr) -> bool {
    (left.ty() == Type::Float) == (right.ty() == Type::Float)
}

fn point(expr: &Expr) -> Option<Point> {
    if let Expr::Const(value, _) = expr { Point::of(value) } else { None }
}

/// Without the casts that change no value.
fn unwidened(expr: &Expr) -> &Expr {
    let Expr::Call(Op::Cast, args, to) = expr else { return expr };
    let digits = |ty| match ty {
        Type::Integer => Some((19, 0)),
        Type::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    };
    let widens = match (args[0].ty(), *to) {
        (Type::Date, Type::Timestamp) => true,
        (from, Type::Decimal { .. }) => {
            digits(from).zip(digits(*to)).is_some_and(|(from, to)| from.0 <= to.0 && from.1 <= to.1)
        }
        (from, to) => from == to,
    };
    if widens { unwidened(&args[0]) } else { expr }
}
