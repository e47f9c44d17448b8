//! What the rules need to know of an expression: how it treats nulls, what it equates and what it costs.

use crate::base::{Expr, Op, Type, Value};

use super::term::{position, positions};

/// The most parts that an expression may have and still be copied.
const CHEAP_SIZE: usize = 8;

/// A condition could grow with each projection that it passes, so it stops at this many parts.
const GROWN_SIZE: usize = 256;

/// Databases parse and plan expressions recursively, so fusing stops at this depth.
const FUSED_DEPTH: usize = 16;

pub fn is_null(expr: &Expr) -> bool {
    matches!(expr, Expr::Const(Value::Null, _))
}

/// `present` says of each column whether it is never null. Arithmetic and casts can fail, so they may be.
pub fn never_null(expr: &Expr, present: &[bool]) -> bool {
    let holds = |arg: &Expr| never_null(arg, present);
    match expr {
        Expr::Var(var, _) => present[var.index()],
        Expr::Const(..) => !is_null(expr),
        Expr::Call(Op::IsNull | Op::Same, ..) => true,
        Expr::Call(Op::Coalesce, args, _) => args.iter().any(holds),
        Expr::Call(Op::Case, args, _) => args.chunks(2).filter_map(<[Expr]>::last).all(holds),
        Expr::Call(Op::And | Op::Or | Op::Not | Op::Concat | Op::Lower | Op::Upper | Op::Trim, args, _) => {
            args.iter().all(holds)
        }
        Expr::Call(op, args, _) => op.is_comparison() && args.iter().all(holds),
    }
}

/// The arguments of which any one, if null, makes the call null.
pub fn strict_arguments<'a>(op: &Op, args: &'a [Expr]) -> &'a [Expr] {
    match op {
        Op::In | Op::NullIf => &args[..1],
        _ if op.is_strict() => args,
        _ => &[],
    }
}

/// Columns that are not null in any row for which the condition is true.
pub fn required_columns(condition: &Expr) -> Vec<usize> {
    let mut pending: Vec<&Expr> =
        condition.conjuncts().iter().map(|part| tested_for_presence(part).unwrap_or(part)).collect();
    let mut required = Vec::new();
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::Call(op, args, _) => pending.extend(strict_arguments(op, args)),
            _ => required.extend(position(expr)),
        }
    }
    required
}

/// The `x` of `x is not null`.
fn tested_for_presence(condition: &Expr) -> Option<&Expr> {
    let Expr::Call(Op::Not, negated, _) = condition else { return None };
    let [Expr::Call(Op::IsNull, tested, _)] = negated.as_slice() else { return None };
    tested.first()
}

/// Each column that the condition allows only one value, with that value.
pub fn equalities(condition: &Expr) -> impl Iterator<Item = (usize, &Expr)> {
    let sides = condition.conjuncts().iter().filter_map(|part| match part {
        // Several values of one type can equal one of another, and floats have two zeros.
        Expr::Call(Op::Equal | Op::Same, args, _) if args[0].ty() == args[1].ty() && args[0].ty() != Type::Float => {
            Some([(&args[0], &args[1]), (&args[1], &args[0])])
        }
        _ => None,
    });
    sides.flatten().filter_map(|(column, value)| Some((position(column)?, value)))
}

pub fn size(expr: &Expr) -> usize {
    if let Expr::Call(_, args, _) = expr { 1 + args.iter().map(size).sum::<usize>() } else { 1 }
}

fn depth(expr: &Expr) -> usize {
    if let Expr::Call(_, args, _) = expr { 1 + args.iter().map(depth).max().unwrap_or(0) } else { 0 }
}

/// Whether working it out twice costs next to nothing.
pub fn is_cheap(expr: &Expr) -> bool {
    size(expr) <= CHEAP_SIZE && only_tests(expr)
}

/// Whether it only compares and chooses among values that are there already.
pub fn only_tests(expr: &Expr) -> bool {
    let Expr::Call(op, args, _) = expr else { return true };
    let is_logic = matches!(op, Op::And | Op::Or | Op::Not | Op::IsNull | Op::Same | Op::In | Op::Case | Op::Coalesce);
    (is_logic || op.is_comparison()) && args.iter().all(only_tests)
}

/// The expression over a projection's input, given it over the projection's `cells`.
fn through(expr: &Expr, cells: &[Expr]) -> Expr {
    expr.substitute(&mut |var, _| cells[var.index()].clone())
}

/// As [`through`], unless that would copy a costly cell which the projection works out too, or grow too far.
pub fn cheaply_through(expr: &Expr, cells: &[Expr]) -> Option<Expr> {
    let whole = positions(expr).all(|at| is_cheap(&cells[at])).then(|| through(expr, cells))?;
    (size(&whole) <= GROWN_SIZE.max(size(expr))).then_some(whole)
}

/// One projection that does the work of two, unless it would repeat a costly cell or nest too deeply.
pub fn fused(outer: &[Expr], inner: &[Expr]) -> Option<Vec<Expr>> {
    let mut used = vec![false; inner.len()];
    for at in outer.iter().flat_map(positions) {
        if std::mem::replace(&mut used[at], true) && !is_cheap(&inner[at]) {
            return None;
        }
    }
    let fuse = |cell: &Expr| {
        let whole = through(cell, inner);
        (position(cell).is_some() || depth(&whole) <= FUSED_DEPTH.max(depth(cell))).then_some(whole)
    };
    outer.iter().map(fuse).collect()
}
