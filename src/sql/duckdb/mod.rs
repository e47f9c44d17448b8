//! SQL for DuckDB 2.
//!
//! A step that fails gives null through `TRY_CAST` or a guard, never through `TRY`. That leaves errors free to say
//! that DuckDB ran out of digits: it has 38, where a step may have 76, and then the script stops.

mod formats;
mod macros;
mod numbers;
mod read;
mod script;
#[cfg(test)]
mod tests;
mod text;

use itertools::Itertools;

pub use script::script;

use super::external_name;
use super::print::{Spelling, order_by};
use super::term::{Term, list, quote};
use crate::base::{Expr, Op, Type, Value, Width};
use crate::plan::Summary;

/// What cannot be expressed, as a noun phrase.
type Refusal = String;

#[derive(Default)]
pub struct DuckDb {
    /// The first, if there was any. The SQL then raises an error in its place.
    refusal: Option<Refusal>,
}

impl DuckDb {
    fn accept(&mut self, term: Result<Term, Refusal>) -> Term {
        term.unwrap_or_else(|refusal| {
            let raise = Term::call("error", [&string(&format!("DuckDB cannot express {refusal}"))]);
            self.refusal.get_or_insert(refusal);
            raise
        })
    }
}

impl Spelling for DuckDb {
    fn constant(&mut self, value: &Value, ty: Type) -> Term {
        self.accept(type_name(ty).map(|name| match value {
            Value::Text(text) => string(text),
            Value::Date(day) => Term::atom(format!("DATE '{day}'")),
            Value::Timestamp(moment) => Term::atom(format!("TIMESTAMP '{moment}'")),
            Value::Decimal { scale: 1.., .. } => Term::number(value),
            Value::Null => Term::atom("NULL").cast(&name),
            _ => Term::text(&value.to_string()).cast(&name),
        }))
    }

    fn call(&mut self, op: &Op, args: &[Expr], terms: &[Term], ty: Type) -> Term {
        self.accept(match (op, args.first().map(Expr::ty)) {
            (Op::External(name, result), _) => external(&external_name(name, *result), terms, ty),
            (Op::Cast, _) => cast(&terms[0], args[0].ty(), ty),
            (Op::ToDate | Op::ToTimestamp | Op::FormatDate, _) => formats::call(op, &terms[0], &args[1], ty),
            (_, Some(Type::Date | Type::Timestamp)) => Ok(on_moments(op, terms, ty)),
            _ if ty == Type::Date => Ok(on_moments(op, terms, ty)),
            (_, Some(Type::Text)) => text::call(op, args, terms),
            _ => numbers::call(op, args, terms, ty),
        })
    }

    fn same(&mut self, left: &Term, right: &Term, _: Type) -> Term {
        Term::operation(format!("{left} IS NOT DISTINCT FROM {right}"))
    }

    fn summary(&mut self, summary: &Summary, value: &Term, keys: &[Term]) -> Option<Term> {
        Some(match summary {
            Summary::Sum(expr, ty) => self.accept(numbers::total(value, expr.ty(), *ty, false)),
            Summary::Avg(expr, ty) => self.accept(numbers::total(value, expr.ty(), *ty, true)),
            Summary::First(_, order) => Term::atom(format!("any_value({value} {}, {value})", order_by(order, keys))),
            _ => return None,
        })
    }

    fn parts(&mut self, text: &Term, separator: &str) -> Term {
        let parts = Term::call("mediant_split", [text, &string(separator)]);
        Term::atom(format!("list_filter({parts}, lambda _part: _part <> '')"))
    }

    fn semi_join_side(&self) -> &'static str {
        ""
    }
}

fn type_name(ty: Type) -> Result<String, Refusal> {
    Ok(match ty {
        Type::Text => "VARCHAR",
        Type::Integer => "BIGINT",
        Type::Decimal { precision, scale } => return numbers::decimal(precision.into(), scale.into()),
        Type::Float => "DOUBLE",
        Type::Boolean => "BOOLEAN",
        Type::Date => "DATE",
        Type::Timestamp => "TIMESTAMP",
    }
    .to_owned())
}

/// A zero byte would end the script.
fn string(text: &str) -> Term {
    if text.contains('\0') {
        Term::operation(text.split('\0').map(Term::text).join(" || chr(0) || "))
    } else {
        Term::text(text)
    }
}

fn cast(value: &Term, from: Type, to: Type) -> Result<Term, Refusal> {
    let spelled = value.cast("VARCHAR");
    Ok(match (from, to) {
        _ if from == to => value.clone(),
        (Type::Text, _) => parse(&Term::call("mediant_trim", [value]), to)?,
        (Type::Float, Type::Text) => Term::atom(format!(r"regexp_replace({spelled}, 'e\+?(-?)0?', 'e\1')")),
        // With no room before the point, DuckDB writes no zero there.
        (Type::Decimal { scale, .. }, Type::Text) => value.cast(&numbers::widest(scale.into())?).cast("VARCHAR"),
        (Type::Float, _) => numbers::fit(&Term::call("mediant_plain", [&spelled]), to)?,
        (Type::Decimal { .. }, Type::Float) => spelled.cast("DOUBLE"),
        _ if Width::of_type(from).is_some_and(|width| !width.fits(to)) => numbers::fit(value, to)?,
        _ => value.cast(&type_name(to)?),
    })
}

/// Reads a text that has no padding.
fn parse(text: &Term, ty: Type) -> Result<Term, Refusal> {
    Ok(match ty {
        Type::Text => text.clone(),
        Type::Integer | Type::Decimal { .. } => numbers::fit(&Term::call("mediant_plain", [text]), ty)?,
        Type::Float => Term::call("mediant_float", [text]),
        Type::Boolean => Term::atom(format!("CASE lower({text}) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END")),
        Type::Date => Term::call("mediant_timestamp", [text]).cast("DATE"),
        Type::Timestamp => Term::call("mediant_timestamp", [text]),
    })
}

fn on_moments(op: &Op, terms: &[Term], ty: Type) -> Term {
    match (op, terms) {
        (Op::Add, _) => Term::call("mediant_add_days", terms),
        (Op::Subtract, [day, days]) if ty == Type::Date => {
            Term::atom(format!("mediant_add_days({day}, -{})", days.cast("HUGEINT")))
        }
        (Op::Subtract, [later, earlier]) => Term::operation(format!("{later} - {earlier}")),
        (Op::MakeDate, _) => {
            Term::atom(format!("mediant_timestamp(printf('%04d-%02d-%02d', {}))", list(terms))).cast("DATE")
        }
        _ => Term::call(op.name(), terms),
    }
}

fn external(name: &str, inputs: &[Term], ty: Type) -> Result<Term, Refusal> {
    let output = cast(&Term::call(&quote(name), inputs).cast("VARCHAR"), Type::Text, ty)?;
    let present = inputs.iter().map(|input| format!("{input} IS NOT NULL")).join(" AND ");
    Ok(Term::atom(format!("CASE WHEN {present} THEN {output} END")))
}
