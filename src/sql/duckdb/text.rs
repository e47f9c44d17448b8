//! Functions on text. DuckDB's own serve where constant arguments rule out the cases in which they differ.

use itertools::Itertools;

use super::Refusal;
use crate::base::scalar::LONGEST_PADDING;
use crate::base::{Expr, Op, Value};
use crate::sql::term::Term;

pub fn call(op: &Op, args: &[Expr], terms: &[Term]) -> Result<Term, Refusal> {
    let is_ordinary = |arg: &Expr| match arg {
        Expr::Const(Value::Integer(number), _) => (1..=LONGEST_PADDING).contains(number),
        Expr::Const(Value::Text(text), _) => !text.is_empty(),
        _ => false,
    };
    let own = |name: &str| Term::call(&format!("mediant_{name}"), terms);
    Ok(match (op, terms) {
        (Op::Concat, _) => Term::operation(terms.iter().join(" || ")),
        (Op::Like, [text, pattern]) => Term::operation(format!("{text} LIKE {pattern}")),
        (Op::Lower | Op::Upper | Op::Trim | Op::Ltrim | Op::Rtrim, [_]) => own(op.name()),
        (Op::JaroWinkler, _) => own(op.name()),
        (Op::RegexpLike | Op::RegexpReplace | Op::RegexpExtract, _) => with_regex(op, args, terms)?,
        _ if args[1..].iter().all(is_ordinary) => Term::call(op.name(), terms),
        (Op::Substring, [text, from]) => Term::atom(format!("mediant_substring({text}, {from}, {})", u64::MAX)),
        (Op::Substring | Op::SplitPart, _) => own(op.name()),
        (Op::Left | Op::Right, [text, count]) => Term::call(op.name(), [text, &Term::call("mediant_clamp", [count])]),
        (Op::Lpad | Op::Rpad, [text, width, fill]) => Term::atom(format!(
            "CASE WHEN {width} > {LONGEST_PADDING} THEN NULL WHEN {fill} = '' THEN mediant_substring({text}, 1, \
             CASE WHEN {width} < 0 THEN 0 ELSE {width} END) ELSE {}({text}, mediant_clamp({width}), {fill}) END",
            op.name()
        )),
        _ => Term::call(op.name(), terms),
    })
}

/// DuckDB raises an error for a bad pattern, so only constants, which have been checked, are safe.
fn with_regex(op: &Op, args: &[Expr], terms: &[Term]) -> Result<Term, Refusal> {
    if !args[1..].iter().all(|arg| matches!(arg, Expr::Const(..))) {
        return Err(format!("`{}` with a pattern, replacement or group that is not a constant", op.name()));
    }
    Ok(match op {
        _ if args[1..].iter().any(|arg| matches!(arg, Expr::Const(Value::Null, _))) => {
            Term::atom("NULL").cast(if *op == Op::RegexpLike { "BOOLEAN" } else { "VARCHAR" })
        }
        Op::RegexpLike => Term::call("regexp_matches", terms),
        Op::RegexpReplace => Term::call("regexp_replace", terms.iter().chain([&Term::text("g")])),
        _ => Term::call("regexp_extract", terms),
    })
}
