//! Which arguments each operation takes, and the type that it gives.

use super::coercion::{is_moment, unify};
use super::scalar::calendar::{Format, pieces};
use super::scalar::pattern;
use super::{Expr, Op, Type, Value, Width};

/// The most places, on either side of the point, that `round` takes.
const MOST_PLACES: i64 = 38;

impl Expr {
    /// A checked call, with the casts that its arguments need.
    pub fn call(op: Op, mut args: Vec<Expr>) -> Result<Expr, String> {
        match op {
            Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder => {
                let [left, right] = args.try_into().map_err(|args: Vec<Expr>| wrong_count(&op, "2", args.len()))?;
                arithmetic(op, left, right)
            }
            Op::Negate | Op::Abs | Op::Sign | Op::Round | Op::Floor | Op::Ceil => on_number(op, args),
            Op::Concat => Ok(Expr::Call(op, args.into_iter().map(|arg| arg.widen(Type::Text)).collect(), Type::Text)),
            Op::And | Op::Or => {
                let parts = args.into_iter().map(|arg| condition(&op, arg)).collect::<Result<Vec<_>, _>>()?;
                Ok(if op == Op::And { Expr::all(parts) } else { Expr::any(parts) })
            }
            Op::Not => Ok(condition(&op, counted(&op, args, 1, 1)?.remove(0))?.negated()),
            Op::IsNull => Ok(counted(&op, args, 1, 1)?.remove(0).null_test()),
            Op::Case => case(args),
            Op::Coalesce | Op::Least | Op::Greatest | Op::NullIf => {
                args = if op == Op::NullIf { counted(&op, args, 2, 2) } else { counted(&op, args, 1, usize::MAX) }?;
                let (mut args, ty) = unify(&op, args)?;
                Ok(if args.len() == 1 { args.remove(0) } else { Expr::Call(op, args, ty) })
            }
            _ if op.is_comparison() || matches!(op, Op::Same | Op::In) => {
                let (args, _) = unify(&op, counted(&op, args, 2, if op == Op::In { usize::MAX } else { 2 })?)?;
                Ok(Expr::Call(op, args, Type::Boolean))
            }
            Op::ToDate if args.len() == 1 => args.remove(0).explicit_cast(Type::Date),
            Op::ToTimestamp if args.len() == 1 => args.remove(0).explicit_cast(Type::Timestamp),
            _ => function(op, args),
        }
    }
}

fn counted(op: &Op, args: Vec<Expr>, least: usize, most: usize) -> Result<Vec<Expr>, String> {
    let wanted = match most {
        _ if (least..=most).contains(&args.len()) => return Ok(args),
        usize::MAX => format!("at least {least}"),
        _ if least == most => least.to_string(),
        _ => format!("{least} or {most}"),
    };
    Err(wrong_count(op, &wanted, args.len()))
}

fn wrong_count(op: &Op, wanted: &str, given: usize) -> String {
    let noun = if wanted.ends_with('1') { "argument" } else { "arguments" };
    format!("`{}` takes {wanted} {noun}, not {given}", op.name())
}

fn condition(op: &Op, arg: Expr) -> Result<Expr, String> {
    if arg.adapts_to(Type::Boolean) {
        return Ok(arg.cast(Type::Boolean));
    }
    Err(format!("`{}` needs a condition, and this is {}", op.name(), arg.ty()))
}

fn number(op: &Op, arg: Expr) -> Result<Expr, String> {
    match arg.ty() {
        ty if ty.is_number() => Ok(arg),
        _ if arg.adapts_to(Type::Integer) => Ok(Expr::null(Type::Integer)),
        Type::Text => {
            Err(format!("`{}` needs a number, and this is text; give it a number type with `::` or `cast`", op.name()))
        }
        ty => Err(format!("`{}` needs a number, and this is {ty}", op.name())),
    }
}

fn case(mut args: Vec<Expr>) -> Result<Expr, String> {
    if args.len().is_multiple_of(2) {
        args.push(Expr::null(Type::Text));
    }
    let results = args.chunks(2).filter_map(|arm| arm.last().cloned()).collect();
    let (results, ty) = unify(&Op::Case, results)?;
    let conditions = args.chunks_exact(2).map(|arm| condition(&Op::Case, arm[0].clone()));
    let mut arms: Vec<Expr> = Vec::new();
    for (condition, result) in conditions.zip(&results) {
        arms.extend([condition?, result.clone()]);
    }
    arms.extend(results.last().cloned());
    Ok(Expr::Call(Op::Case, arms, ty))
}

fn arithmetic(op: Op, left: Expr, right: Expr) -> Result<Expr, String> {
    if left.ty() == Type::Date || right.ty() == Type::Date {
        return on_dates(op, left, right);
    }
    let (left, right) = (number(&op, left)?, number(&op, right)?);
    let Some((left_width, right_width)) = Width::of(&left).zip(Width::of(&right)) else {
        return Ok(Expr::Call(op, vec![left.assign(Type::Float)?, right.assign(Type::Float)?], Type::Float));
    };
    // Dividing last keeps `x / 12 * 3` exact.
    match (op, quotient(&left), quotient(&right)) {
        (Op::Multiply, Some((top, bottom)), _) => arithmetic(Op::Divide, product(top, right)?, bottom),
        (Op::Multiply, _, Some((top, bottom))) => arithmetic(Op::Divide, product(left, top)?, bottom),
        (Op::Divide, Some((top, bottom)), _) => arithmetic(Op::Divide, top, product(bottom, right)?),
        (op, ..) => {
            let whole = op != Op::Divide && left.ty() == Type::Integer && right.ty() == Type::Integer;
            let ty = if whole { Type::Integer } else { Width::of_result(&op, left_width, right_width).decimal() };
            Ok(Expr::Call(op, vec![left, right], ty))
        }
    }
}

fn quotient(expr: &Expr) -> Option<(Expr, Expr)> {
    if let Expr::Call(Op::Divide, args, _) = expr { Some((args[0].clone(), args[1].clone())) } else { None }
}

/// A decimal even for two integers, since the user did not write this product and it must not overflow.
fn product(left: Expr, right: Expr) -> Result<Expr, String> {
    match Width::of(&left).zip(Width::of(&right)) {
        Some((left_width, right_width)) if left.ty() == Type::Integer && right.ty() == Type::Integer => {
            let ty = Width::of_result(&Op::Multiply, left_width, right_width).decimal();
            Ok(Expr::Call(Op::Multiply, vec![left, right], ty))
        }
        _ => arithmetic(Op::Multiply, left, right),
    }
}

fn on_dates(op: Op, left: Expr, right: Expr) -> Result<Expr, String> {
    let (wanted, ty) = match op {
        Op::Subtract if right.adapts_to(Type::Date) => ([Type::Date, Type::Date], Type::Integer),
        Op::Add if left.ty() != Type::Date => return on_dates(op, right, left),
        _ => ([Type::Date, Type::Integer], Type::Date),
    };
    let given = format!("{} {} {}", left.ty(), op.name(), right.ty());
    match (&op, argument(left, wanted[0]), argument(right, wanted[1])) {
        (Op::Add | Op::Subtract, Some(left), Some(right)) => Ok(Expr::Call(op, vec![left, right], ty)),
        _ => Err(format!("{given} has no meaning; add or subtract a whole number of days, or subtract two dates")),
    }
}

fn on_number(op: Op, args: Vec<Expr>) -> Result<Expr, String> {
    let mut args = counted(&op, args, 1, if op == Op::Round { 2 } else { 1 })?;
    let places = match args.get(1) {
        None => 0,
        Some(Expr::Const(Value::Integer(places), _)) if (-MOST_PLACES..=MOST_PLACES).contains(places) => *places,
        Some(_) => return Err(format!("`round` needs a constant number of places, at most {MOST_PLACES}")),
    };
    let mut operand = number(&op, args.remove(0))?;
    if op == Op::Round && places >= 0 {
        operand = operand.quotient_to(places as u32);
    }
    let ty = match (&op, Width::of_type(operand.ty())) {
        (Op::Sign, _) => Type::Integer,
        (Op::Round | Op::Floor | Op::Ceil, Some(width)) if operand.ty() != Type::Integer => {
            Width { whole: width.whole + 1, scale: width.scale.min(places.max(0) as u32) }.decimal()
        }
        _ => operand.ty(),
    };
    let signed_constant = op == Op::Negate && matches!(operand, Expr::Const(..));
    args.insert(0, operand);
    let call = Expr::Call(op, args, ty);
    let folded = signed_constant.then(|| call.evaluate(&|_| Value::Null)).flatten();
    Ok(folded.filter(|value| *value != Value::Null).map_or(call, |value| Expr::Const(value, ty)))
}

/// The parameters of a function, how many of them must be given, and its result. A timestamp may be a date.
fn signature(op: &Op) -> Option<(&'static [Type], usize, Type)> {
    use Type::{Boolean, Date, Float, Integer, Text, Timestamp};
    Some(match op {
        Op::Lower | Op::Upper => (&[Text], 1, Text),
        Op::Trim | Op::Ltrim | Op::Rtrim => (&[Text, Text], 1, Text),
        Op::Length => (&[Text], 1, Integer),
        Op::Substring => (&[Text, Integer, Integer], 2, Text),
        Op::Left | Op::Right => (&[Text, Integer], 2, Text),
        Op::Strpos | Op::Levenshtein => (&[Text, Text], 2, Integer),
        Op::JaroWinkler => (&[Text, Text], 2, Float),
        Op::Like | Op::StartsWith | Op::EndsWith | Op::Contains | Op::RegexpLike => (&[Text, Text], 2, Boolean),
        Op::Replace | Op::RegexpReplace => (&[Text, Text, Text], 3, Text),
        Op::SplitPart => (&[Text, Text, Integer], 3, Text),
        Op::RegexpExtract => (&[Text, Text, Integer], 2, Text),
        Op::Lpad | Op::Rpad => (&[Text, Integer, Text], 2, Text),
        Op::Power => (&[Float, Float], 2, Float),
        Op::Sqrt => (&[Float], 1, Float),
        Op::Year | Op::Quarter | Op::Month | Op::Day | Op::Hour | Op::Minute | Op::Second => (&[Timestamp], 1, Integer),
        Op::MakeDate => (&[Integer, Integer, Integer], 3, Date),
        Op::ToDate => (&[Text, Text], 1, Date),
        Op::ToTimestamp => (&[Text, Text], 1, Timestamp),
        Op::FormatDate => (&[Timestamp, Text], 2, Text),
        _ => return None,
    })
}

fn function(op: Op, args: Vec<Expr>) -> Result<Expr, String> {
    let (parameters, required, ty) = signature(&op).ok_or_else(|| format!("`{}` needs a result type", op.name()))?;
    let mut checked = Vec::new();
    for (arg, &wanted) in counted(&op, args, required, parameters.len())?.into_iter().zip(parameters) {
        let (given, position) = (arg.ty(), checked.len() + 1);
        checked.push(argument(arg, wanted).ok_or_else(|| {
            let wanted = if wanted == Type::Timestamp { Type::Date } else { wanted };
            format!(
                "argument {position} of `{}` must be {wanted}, not {given}; write `cast(... as {wanted})`",
                op.name()
            )
        })?);
    }
    match (&op, checked.len()) {
        (Op::Lpad | Op::Rpad, 2) => checked.push(Expr::text(" ")),
        (Op::RegexpExtract, 2) => checked.push(Expr::integer(0)),
        _ => {}
    }
    check_pattern(&op, &checked)?;
    Ok(Expr::Call(op, checked, ty))
}

fn argument(arg: Expr, wanted: Type) -> Option<Expr> {
    match (arg.ty(), wanted) {
        (given, Type::Timestamp) if is_moment(given) => Some(arg),
        (Type::Decimal { scale: 1.., .. } | Type::Float, Type::Integer) if !arg.adapts_to(wanted) => None,
        _ => arg.assign(wanted).ok(),
    }
}

/// Finds the faults in a constant pattern or format now, rather than in the middle of a load.
fn check_pattern(op: &Op, args: &[Expr]) -> Result<(), String> {
    let Some(Expr::Const(Value::Text(source), _)) = args.get(1) else { return Ok(()) };
    match (op, args.get(2)) {
        (Op::ToDate | Op::ToTimestamp | Op::FormatDate, _) if !source.contains('%') => {
            Err(format!("'{source}' has no date field; write a format like '%d/%m/%Y'"))
        }
        (Op::ToDate | Op::ToTimestamp, _)
            if !pieces(source).any(|piece| piece.starts_with('%') && piece.ends_with(['Y', 'y', 'G', 'F', 'D'])) =>
        {
            Err(format!("'{source}' has no year; write a format like '%d/%m/%Y'"))
        }
        (Op::ToDate | Op::ToTimestamp | Op::FormatDate, _) => Format::new(source).map(drop),
        (Op::RegexpReplace, Some(Expr::Const(Value::Text(replacement), _)))
            if !pattern::is_replacement(&pattern::compile(source)?, replacement) =>
        {
            Err(format!(r"in '{replacement}', a backslash must come before a group's number or another backslash"))
        }
        (Op::RegexpExtract, Some(Expr::Const(Value::Integer(group), _)))
            if !(0..pattern::compile(source)?.captures_len() as i64).contains(group) =>
        {
            Err(format!("'{source}' has no group {group}"))
        }
        (Op::RegexpLike | Op::RegexpReplace | Op::RegexpExtract, _) => pattern::compile(source).map(drop),
        _ => Ok(()),
    }
}
