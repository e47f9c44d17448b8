//! SQL for DataFusion, with Mediant's own functions wherever the built-in ones mean something else.
//!
//! Each of those takes a null as its last argument, whose type is that of the result.

use super::external_name;
use super::print::Spelling;
use super::term::{Term, quote};
use crate::base::scalar::Scalar;
use crate::base::{Expr, Op, Type, Value};
use crate::plan::Summary;

pub const SUM: &str = "mediant_sum";
pub const AVG: &str = "mediant_avg";
/// Takes the value, then each sort key followed by whether it descends.
pub const FIRST: &str = "mediant_first";
/// Takes a text and a separator, and gives a list.
pub const PARTS: &str = "mediant_parts";

/// The operations that may be printed as a call of [`function_name`].
pub fn own_functions() -> impl Iterator<Item = Op> {
    let operators = [Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Negate, Op::Like, Op::Cast];
    Op::function_names().filter_map(Op::function).filter(Op::is_strict).chain(operators)
}

pub fn function_name(op: &Op) -> String {
    match op {
        Op::External(name, result) => format!("external_{}", external_name(name, *result)),
        _ => format!("mediant_{op:?}").to_lowercase(),
    }
}

pub(super) struct Embedded;

impl Spelling for Embedded {
    fn constant(&mut self, value: &Value, ty: Type) -> Term {
        match Scalar::of(value).and_then(|scalar| scalar.cast(Type::Text)) {
            Some(Scalar::Text(text)) => typed(&Term::text(&text), ty),
            _ => null(ty),
        }
    }

    fn call(&mut self, op: &Op, args: &[Expr], terms: &[Term], ty: Type) -> Term {
        match (op, terms) {
            (Op::Cast, [value]) if args[0].ty() == ty => value.clone(),
            (Op::Concat, _) => Term::operation(terms.iter().map(Term::to_string).collect::<Vec<_>>().join(" || ")),
            (Op::Lower | Op::Upper, _) => Term::call(op.name(), terms).cast("TEXT"),
            (Op::Length, _) => Term::call("character_length", terms).cast("BIGINT"),
            // DataFusion takes a backslash for an escape.
            (Op::Like, [text, pattern]) if matches!(&args[1], Expr::Const(Value::Text(fixed), _) if !fixed.contains('\\')) => {
                Term::operation(format!("{text} LIKE {pattern}"))
            }
            (Op::External(..), _) => Term::call(&quote(&function_name(op)), terms.iter().chain([&null(ty)])),
            _ => Term::call(&function_name(op), terms.iter().chain([&null(ty)])),
        }
    }

    /// DataFusion has one rule for nulls among all the keys of a join. Beside `=`, its `IS NOT DISTINCT FROM` is
    /// either no key at all or makes the `=` match nulls too.
    fn same(&mut self, left: &Term, right: &Term, ty: Type) -> Term {
        let any = typed(&Term::text(if matches!(ty, Type::Date | Type::Timestamp) { "2000-01-01" } else { "0" }), ty);
        let [left_value, right_value] = [left, right].map(|side| Term::call("coalesce", [side, &any]));
        let tests = [format!("{left_value} = {right_value}"), format!("({left} IS NULL) = ({right} IS NULL)")];
        Term::connect("AND", &tests.map(Term::operation))
    }

    fn summary(&mut self, summary: &Summary, value: &Term, keys: &[Term]) -> Option<Term> {
        Some(match summary {
            Summary::Sum(_, ty) => Term::call(SUM, [value, &null(*ty)]),
            Summary::Avg(_, ty) => Term::call(AVG, [value, &null(*ty)]),
            Summary::First(_, order) => {
                let keys = keys
                    .iter()
                    .zip(order)
                    .flat_map(|(term, key)| [term.clone(), Term::atom(key.descending.to_string())]);
                let args: Vec<Term> = [value.clone()].into_iter().chain(keys).chain([null(summary.ty())]).collect();
                Term::call(FIRST, &args)
            }
            // DataFusion's `min` and `max` of truth values keep an object for each group.
            Summary::Min(expr) if expr.ty() == Type::Boolean => Term::call("bool_and", [value]),
            Summary::Max(expr) if expr.ty() == Type::Boolean => Term::call("bool_or", [value]),
            _ => return None,
        })
    }

    fn parts(&mut self, text: &Term, separator: &str) -> Term {
        Term::call(PARTS, [text, &typed(&Term::text(separator), Type::Text)])
    }

    fn semi_join_side(&self) -> &'static str {
        "LEFT "
    }
}

fn null(ty: Type) -> Term {
    typed(&Term::atom("NULL"), ty)
}

/// DataFusion tells summaries apart by their spelling, from which it drops any `CAST`.
fn typed(literal: &Term, ty: Type) -> Term {
    Term::call("arrow_cast", [literal, &Term::text(&arrow_name(ty))])
}

fn arrow_name(ty: Type) -> String {
    match ty {
        Type::Text => "Utf8View",
        Type::Integer => "Int64",
        Type::Decimal { precision: precision @ ..=38, scale } => return format!("Decimal128({precision}, {scale})"),
        Type::Decimal { precision, scale } => return format!("Decimal256({precision}, {scale})"),
        Type::Float => "Float64",
        Type::Boolean => "Boolean",
        Type::Date => "Date32",
        Type::Timestamp => "Timestamp(Microsecond, None)",
    }
    .to_owned()
}
