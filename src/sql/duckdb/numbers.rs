//! Exact arithmetic. DuckDB divides decimals through floats, so quotients are worked out on their digits.

use super::{Refusal, cast, type_name};
use crate::base::{Expr, Op, Type, Value, Width};
use crate::sql::term::Term;

const MOST_DIGITS: u32 = 38;

/// DuckDB keeps a product of decimals this narrow within as many digits, unless an operand is wider.
const NARROW_DIGITS: u32 = 18;

/// The type of `mediant_summand`.
const SUMMAND: Type = Type::Decimal { precision: 38, scale: 22 };

/// A float that does not fit a decimal with this many places is too large to have any.
const MOST_FLOAT_PLACES: u32 = 20;

pub fn decimal(precision: u32, scale: u32) -> Result<String, Refusal> {
    if scale >= MOST_DIGITS {
        return Err(format!("a number with {scale} decimals"));
    }
    Ok(format!("DECIMAL({}, {scale})", precision.min(MOST_DIGITS)))
}

pub fn widest(scale: u32) -> Result<String, Refusal> {
    decimal(MOST_DIGITS, scale)
}

/// Null if it does not fit the type; an error if it might, and only DuckDB lacks the digits.
pub fn fit(number: &Term, ty: Type) -> Result<Term, Refusal> {
    let is_wider = Width::of_type(ty).is_some_and(|width| width.digits() > MOST_DIGITS);
    let name = type_name(ty)?;
    Ok(if is_wider { number.cast(&name) } else { Term::atom(format!("TRY_CAST({} AS {name})", number.bare())) })
}

pub fn call(op: &Op, args: &[Expr], terms: &[Term], ty: Type) -> Result<Term, Refusal> {
    let operand =
        |(arg, term): (&Expr, &Term)| Some(Operand { term: term.clone(), ty: arg.ty(), width: Width::of(arg)? });
    let places = if let Some(Expr::Const(Value::Integer(places), _)) = args.get(1) { *places } else { 0 };
    match (op, &args.iter().zip(terms).map_while(operand).collect::<Vec<_>>()[..]) {
        (Op::Sign, _) => Ok(Term::call("sign", terms).cast("BIGINT")),
        (_, []) => on_floats(op, terms, places),
        (Op::Round, [number, ..]) if places >= number.width.scale.into() => Ok(number.term.clone()),
        (Op::Round, [number, ..]) => fit(&Term::call("round", [&number.widened()?, &Term::number(places)]), ty),
        (Op::Floor | Op::Ceil, [number]) if number.width.scale == 0 => Ok(number.term.clone()),
        (Op::Negate, [number]) if ty == Type::Integer => fit(&Term::operation(format!("-{}", number.widened()?)), ty),
        (Op::Negate, [number]) => Ok(Term::operation(format!("-{}", number.term))),
        (Op::Abs, [number]) if ty == Type::Integer => fit(&Term::call("abs", [&number.widened()?]), ty),
        (Op::Divide, [top, bottom]) => quotient(top, bottom, ty),
        (_, [left, right]) => arithmetic(op, left, right, ty),
        _ => Ok(Term::call(op.name(), terms)),
    }
}

pub fn total(value: &Term, from: Type, ty: Type, mean: bool) -> Result<Term, Refusal> {
    let Some(Width { scale, .. }) = Width::of_type(from) else {
        return total(&Term::call("mediant_summand", [value]), SUMMAND, ty, mean);
    };
    let width = Width { whole: MOST_DIGITS.saturating_sub(scale), scale };
    let sum = Operand { term: Term::call("sum", [value]), ty: width.decimal(), width };
    let count = Operand { term: Term::call("count", [value]), ty: Type::Integer, width: Width { whole: 19, scale: 0 } };
    match ty {
        _ if mean => quotient(&sum, &count, ty),
        Type::Float => cast(&sum.term, sum.ty, ty),
        _ => fit(&sum.term, ty),
    }
}

/// An integer or a decimal. DuckDB's type for it has its scale, and may have another precision.
struct Operand {
    term: Term,
    ty: Type,
    width: Width,
}

impl Operand {
    fn widened(&self) -> Result<Term, Refusal> {
        Ok(self.term.cast(&widest(self.width.scale)?))
    }

    /// Times ten to the power of `scale`, which is no less than its own, as a 128-bit integer.
    fn digits(&self, scale: u32) -> Result<Term, Refusal> {
        let own = match self.width.scale {
            0 => self.term.clone(),
            own if self.width.digits() + own <= MOST_DIGITS => shifted(&self.widened()?, own)?,
            _ => Term::atom(format!("replace({}, '.', '')", self.term.cast("VARCHAR"))),
        };
        shifted(&own.cast("HUGEINT"), scale - self.width.scale)
    }
}

fn shifted(number: &Term, places: u32) -> Result<Term, Refusal> {
    match places {
        0 => Ok(number.clone()),
        MOST_DIGITS.. => Err(format!("a division that needs {places} more decimals")),
        _ => Ok(Term::operation(format!("{number} * 1{}", "0".repeat(places as usize)))),
    }
}

/// The inverse of [`Operand::digits`].
fn from_digits(digits: &Term, scale: u32, ty: Type) -> Result<Term, Refusal> {
    let Some(zeros) = scale.checked_sub(1) else { return fit(digits, ty) };
    fit(&Term::operation(format!("{} * 0.{}1", digits.cast(&widest(0)?), "0".repeat(zeros as usize))), ty)
}

fn arithmetic(op: &Op, left: &Operand, right: &Operand, ty: Type) -> Result<Term, Refusal> {
    let width = Width::of_result(op, left.width, right.width);
    let integers = left.ty == Type::Integer && right.ty == Type::Integer;
    let combined = |left: &Term| Term::operation(format!("{left} {} {}", op.name(), right.term));
    widest(width.scale)?;
    match op {
        Op::Remainder => {
            let remainder = format!("{} % nullif({}, 0)", left.digits(width.scale)?, right.digits(width.scale)?.bare());
            from_digits(&Term::operation(remainder), width.scale, ty)
        }
        _ if integers => fit(&combined(&left.term.cast("HUGEINT")), ty),
        _ if ty != width.decimal() => fit(&combined(&left.widened()?), ty),
        _ if width.digits() > NARROW_DIGITS => Ok(combined(&left.widened()?)),
        _ => Ok(combined(&left.term)),
    }
}

fn quotient(top: &Operand, bottom: &Operand, ty: Type) -> Result<Term, Refusal> {
    let (top_scale, bottom_scale) = (top.width.scale, bottom.width.scale);
    let Some(Width { scale, .. }) = Width::of_type(ty) else {
        let exponent = Term::number(i64::from(bottom_scale) - i64::from(top_scale));
        return Ok(Term::call("mediant_ratio", [&top.digits(top_scale)?, &bottom.digits(bottom_scale)?, &exponent]));
    };
    let shift = top_scale.max(bottom_scale + scale);
    from_digits(&Term::call("mediant_divide", [&top.digits(shift)?, &bottom.digits(shift - scale)?]), scale, ty)
}

fn on_floats(op: &Op, terms: &[Term], places: i64) -> Result<Term, Refusal> {
    let result = match (op, terms) {
        (Op::Round, [number, ..]) if places != 0 => {
            let scale = u8::try_from(places).ok().filter(|scale| u32::from(*scale) <= MOST_FLOAT_PLACES);
            let scale = scale.ok_or_else(|| format!("`round` of a float to {places} places"))?;
            let ty = Type::Decimal { precision: MOST_DIGITS as u8, scale };
            Term::call("coalesce", [&cast(&cast(number, Type::Float, ty)?, ty, Type::Float)?, number])
        }
        (Op::Round, [number, ..]) => Term::call("round", [number]),
        (Op::Negate, [number]) => Term::operation(format!("-{number}")),
        (Op::Divide | Op::Remainder, [left, right]) => {
            Term::operation(format!("{left} {} nullif({right}, 0)", op.name()))
        }
        (Op::Add | Op::Subtract | Op::Multiply, [left, right]) => {
            Term::operation(format!("{left} {} {right}", op.name()))
        }
        _ => Term::call(op.name(), terms),
    };
    Ok(Term::call("mediant_finite", [&result]))
}
