//! Working out an expression on one row.

use std::cmp::Ordering;

use super::scalar::{Function, Scalar};
use super::{Expr, Op, Type, Value, Var};

impl Value {
    /// Numbers compare by size whatever their types. `None` for null, and for different kinds of value.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        Scalar::of(self)?.compare(&Scalar::of(other)?)
    }

    /// The same value in another type, if nothing is lost.
    pub fn exactly_as(&self, ty: Type) -> Option<Value> {
        let Some(scalar) = Scalar::of(self) else { return Some(Value::Null) };
        scalar.into_value(ty).filter(|moved| moved.compare(self) == Some(Ordering::Equal))
    }
}

impl Expr {
    /// `None` if it calls an external function, or if the result has more digits than any declared type.
    pub fn evaluate(&self, value_of: &impl Fn(Var) -> Value) -> Option<Value> {
        self.scalar(value_of)?.map_or(Some(Value::Null), |result| result.into_value(self.ty()))
    }

    /// `Some(None)` is null.
    fn scalar(&self, value_of: &impl Fn(Var) -> Value) -> Option<Option<Scalar<'static>>> {
        let (op, args, ty) = match self {
            Expr::Var(var, _) => return Some(Scalar::of(&value_of(*var)).map(Scalar::into_owned)),
            Expr::Const(value, _) => return Some(Scalar::of(value).map(Scalar::into_owned)),
            Expr::Call(Op::External(..), ..) => return None,
            Expr::Call(op, args, ty) => (op, args, *ty),
        };
        let args = args.iter().map(|arg| arg.scalar(value_of)).collect::<Option<Vec<_>>>()?;
        if !op.is_strict() {
            return Some(with_nulls(op, &args).and_then(|result| result.cast(ty)));
        }
        let args: Option<Vec<Scalar>> = args.into_iter().collect();
        Some(args.and_then(|args| Function::new(op.clone(), ty).apply(&args).map(Scalar::into_owned)))
    }
}

fn with_nulls<'a>(op: &Op, args: &[Option<Scalar<'a>>]) -> Option<Scalar<'a>> {
    let truth = |arg: &Option<Scalar>| if let Some(Scalar::Boolean(truth)) = arg { Some(*truth) } else { None };
    let equal = |left: &Option<Scalar>, right: &Option<Scalar>| Some(left.as_ref()?.compare(right.as_ref()?)?.is_eq());
    let order = |left: &&Scalar, right: &&Scalar| left.compare(right).unwrap_or(Ordering::Equal);
    match (op, args) {
        (Op::And, _) => decide(false, args.iter().map(truth)),
        (Op::Or, _) => decide(true, args.iter().map(truth)),
        (Op::In, [value, list @ ..]) => decide(true, list.iter().map(|item| equal(value, item))),
        (Op::IsNull, [value]) => Some(Scalar::Boolean(value.is_none())),
        (Op::Same, [left, right]) => {
            Some(Scalar::Boolean(equal(left, right).unwrap_or(left.is_none() && right.is_none())))
        }
        (Op::Case, _) => args.chunks(2).find(|arm| arm.len() == 1 || truth(&arm[0]) == Some(true))?.last()?.clone(),
        (Op::Coalesce, _) => args.iter().flatten().next().cloned(),
        (Op::NullIf, [value, other]) => value.clone().filter(|_| equal(value, other) != Some(true)),
        (Op::Least, _) => args.iter().flatten().min_by(order).cloned(),
        (Op::Greatest, _) => args.iter().flatten().max_by(order).cloned(),
        _ => None,
    }
}

/// Three-valued `or` if `decisive` is true, else `and`.
fn decide(decisive: bool, mut parts: impl Iterator<Item = Option<bool>> + Clone) -> Option<Scalar<'static>> {
    if parts.clone().any(|part| part == Some(decisive)) {
        return Some(Scalar::Boolean(decisive));
    }
    parts.all(|part| part.is_some()).then_some(Scalar::Boolean(!decisive))
}
