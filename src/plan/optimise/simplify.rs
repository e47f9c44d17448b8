//! Folds constants, null tests and exact casts. `present` says of each column whether it is never null.

use itertools::Itertools;

use crate::base::{Expr, Op, Type, Value};

use super::scalar::{is_null, never_null, required_columns, strict_arguments};
use super::term::position;

/// The digits of the greatest integer.
const INTEGER_DIGITS: u8 = 19;

/// Has the same value and type in every row.
pub fn value(expr: &Expr, present: &[bool]) -> Expr {
    let Expr::Call(op, args, ty) = expr else { return expr.clone() };
    let mut args = args.iter().map(|arg| value(arg, present)).collect_vec();
    if strict_arguments(op, &args).iter().any(is_null) {
        return Expr::null(*ty);
    }
    let simpler = match op {
        Op::And => Expr::all(args),
        Op::Or => Expr::any(args),
        Op::Not => args.remove(0).negated(),
        Op::IsNull if never_null(&args[0], present) => Expr::FALSE,
        Op::Same if args[0] == args[1] => Expr::TRUE,
        Op::Same if args.iter().all(|arg| never_null(arg, present)) => Expr::Call(Op::Equal, args, *ty),
        Op::Coalesce => coalesce(args, *ty, present),
        Op::Case => case(&args, *ty, present),
        Op::Cast => cast(args.remove(0), *ty),
        _ => Expr::Call(op.clone(), args, *ty),
    };
    constant(&simpler).unwrap_or(simpler)
}

/// Is true in the same rows, but may be false where the condition is null.
pub fn condition(expr: &Expr, present: &[bool]) -> Expr {
    truth(&value(expr, present), present)
}

fn truth(expr: &Expr, present: &[bool]) -> Expr {
    match expr {
        Expr::Const(..) if is_null(expr) => Expr::FALSE,
        Expr::Call(Op::And, parts, _) if is_contradiction(expr, parts) => Expr::FALSE,
        Expr::Call(Op::And, parts, _) => Expr::all(parts.iter().map(|part| truth(part, present))),
        Expr::Call(Op::Or, parts, _) => Expr::any(parts.iter().map(|part| truth(part, present))),
        Expr::Call(op, args, _) if op.is_comparison() && args[0] == args[1] && args[0].ty() != Type::Float => {
            match op {
                Op::NotEqual | Op::Less | Op::Greater => Expr::FALSE,
                _ if never_null(&args[0], present) => Expr::TRUE,
                _ => args[0].clone().present(),
            }
        }
        _ => expr.clone(),
    }
}

/// Whether one part asks for a null where another allows none.
fn is_contradiction(whole: &Expr, parts: &[Expr]) -> bool {
    let required: hashbrown::HashSet<usize> = required_columns(whole).into_iter().collect();
    parts.iter().any(|part| match part {
        Expr::Call(Op::IsNull, tested, _) => position(&tested[0]).is_some_and(|at| required.contains(&at)),
        _ => false,
    })
}

fn constant(expr: &Expr) -> Option<Expr> {
    let Expr::Call(_, args, ty) = expr else { return None };
    if !args.iter().all(|arg| matches!(arg, Expr::Const(..))) {
        return None;
    }
    Some(Expr::Const(expr.evaluate(&|_| Value::Null)?, *ty))
}

fn coalesce(options: Vec<Expr>, ty: Type, present: &[bool]) -> Expr {
    let reached = options.into_iter().filter(|option| !is_null(option));
    let mut reached = reached.take_while_inclusive(|option| !never_null(option, present)).collect_vec();
    if reached.len() == 1 { reached.remove(0).cast(ty) } else { Expr::first_of(reached, ty) }
}

fn case(args: &[Expr], ty: Type, present: &[bool]) -> Expr {
    let mut kept = Vec::new();
    let mut otherwise = &args[args.len() - 1];
    for (test, result) in args.iter().tuples() {
        let test = truth(test, present);
        if test == Expr::TRUE {
            otherwise = result;
            break;
        }
        if test != Expr::FALSE {
            kept.extend([test, result.clone()]);
        }
    }
    match kept.as_slice() {
        _ if kept.iter().tuples().all(|(_, result)| result == otherwise) => otherwise.clone().cast(ty),
        [test, result] if is_null(otherwise) && result.ty() == ty => result.clone().only_if(test.clone()),
        _ => Expr::Call(Op::Case, [kept, vec![otherwise.clone()]].concat(), ty),
    }
}

/// Drops an inner cast that neither rounds nor fails.
fn cast(expr: Expr, ty: Type) -> Expr {
    match expr {
        Expr::Call(Op::Cast, mut args, between) if digits(ty).is_some() && holds_all(between, args[0].ty()) => {
            args.remove(0).cast(ty)
        }
        _ => expr.cast(ty),
    }
}

fn holds_all(wide: Type, narrow: Type) -> bool {
    // Not every number of 19 digits is an integer.
    let sizes = digits(wide).zip(digits(narrow)).filter(|_| wide != Type::Integer);
    sizes.is_some_and(|(wide, narrow)| wide.0 >= narrow.0 && wide.1 >= narrow.1)
}

/// Those before the point and after it, of an exact number.
fn digits(ty: Type) -> Option<(u8, u8)> {
    match ty {
        Type::Integer => Some((INTEGER_DIGITS, 0)),
        Type::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    }
}
