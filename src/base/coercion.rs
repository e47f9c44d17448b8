//! Bringing expressions into a type: a column's, one that the user names, or one that they share.

use super::scalar::Scalar;
use super::{Expr, Op, Type, Value, Width};

impl Expr {
    /// A constant in the narrowest type that holds it. A null is text until it meets another type.
    pub fn literal(value: Value) -> Expr {
        let ty = match value {
            Value::Null | Value::Text(_) => Type::Text,
            Value::Integer(_) => Type::Integer,
            Value::Decimal { digits, scale } => Width::of_digits(digits, scale).decimal(),
            Value::Float(_) => Type::Float,
            Value::Boolean(_) => Type::Boolean,
            Value::Date(_) => Type::Date,
            Value::Timestamp(_) => Type::Timestamp,
        };
        Expr::Const(value, ty)
    }

    /// Into a column's type. Numbers are rounded; other kinds of value need a `cast`.
    pub fn assign(self, ty: Type) -> Result<Expr, String> {
        let from = self.ty();
        if self.adapts_to(ty) || from.is_number() && ty.is_number() || (from, ty) == (Type::Date, Type::Timestamp) {
            return self.explicit_cast(ty);
        }
        let hint = if castable(from, ty) { format!("; write `cast(... as {ty})`") } else { String::new() };
        Err(format!("this is {from}, where {ty} is needed{hint}"))
    }

    pub fn explicit_cast(self, ty: Type) -> Result<Expr, String> {
        match (self, Width::of_type(ty)) {
            (Expr::Const(Value::Null, _), _) => Ok(Expr::null(ty)),
            (expr, _) if !castable(expr.ty(), ty) => Err(format!("{} cannot be cast to {ty}", expr.ty())),
            (Expr::Const(value, _), _) => constant_as(&value, ty).ok_or_else(|| format!("{value} does not fit {ty}")),
            (Expr::Call(Op::Divide, args, _), None) if ty == Type::Float => Ok(Expr::Call(Op::Divide, args, ty)),
            // The cast stays even if it changes nothing, to show that the quotient has been rounded.
            (expr @ Expr::Call(Op::Divide, ..), Some(width)) => {
                Ok(Expr::Call(Op::Cast, vec![expr.quotient_to(width.scale)], ty))
            }
            (expr, _) => Ok(expr.cast(ty)),
        }
    }

    /// Makes a quotient that is about to be rounded round straight to that scale, so that it is rounded once.
    pub(super) fn quotient_to(self, scale: u32) -> Expr {
        match (Width::of(&self), self) {
            (Some(width), Expr::Call(Op::Divide, args, _)) => {
                Expr::Call(Op::Divide, args, width.rounded(scale).decimal())
            }
            (_, expr) => expr,
        }
    }

    /// Whether it has the type, or is a null or a quoted date, which take the type of what they meet.
    pub(super) fn adapts_to(&self, ty: Type) -> bool {
        match self {
            Expr::Const(Value::Null, _) => true,
            Expr::Const(text @ Value::Text(_), _) if is_moment(ty) => constant_as(text, ty).is_some(),
            _ => self.ty() == ty,
        }
    }

    /// Into a type that is known to hold it.
    pub(super) fn widen(self, ty: Type) -> Expr {
        let folded = if let Expr::Const(value, _) = &self { constant_as(value, ty) } else { None };
        folded.unwrap_or_else(|| self.cast(ty))
    }
}

fn constant_as(value: &Value, ty: Type) -> Option<Expr> {
    Some(Expr::Const(Scalar::of(value)?.into_value(ty)?, ty))
}

pub(super) fn is_moment(ty: Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp)
}

fn castable(from: Type, to: Type) -> bool {
    let either = |ty| from == ty || to == ty;
    let alike = from == to || from.is_number() && to.is_number() || is_moment(from) && is_moment(to);
    alike || either(Type::Text) || either(Type::Boolean) && either(Type::Integer)
}

/// Brings expressions into one type. Constants give way where they can, so that a compared variable stays bare.
pub(super) fn unify(op: &Op, args: Vec<Expr>) -> Result<(Vec<Expr>, Type), String> {
    let (constants, others): (Vec<&Expr>, Vec<&Expr>) = args.iter().partition(|arg| matches!(arg, Expr::Const(..)));
    let mut shared = None;
    for arg in others.into_iter().chain(constants).filter(|arg| !matches!(arg, Expr::Const(Value::Null, _))) {
        let ty = shared.unwrap_or(arg.ty());
        let mismatch = || format!("`{}` needs values of one type, and these are {ty} and {}", op.name(), arg.ty());
        shared = Some(stretch(ty, arg).ok_or_else(mismatch)?);
    }
    let ty = shared.unwrap_or(Type::Text);
    Ok((args.into_iter().map(|arg| arg.widen(ty)).collect(), ty))
}

/// The narrowest type that holds both a type and an expression.
fn stretch(ty: Type, arg: &Expr) -> Option<Type> {
    let holds_constant = matches!(arg, Expr::Const(value, _) if value.exactly_as(ty).is_some());
    match (Width::of_type(ty), Width::of(arg)) {
        _ if holds_constant => Some(ty),
        (Some(left), Some(right)) if ty != arg.ty() => Some(left.or(right).decimal()),
        _ if arg.adapts_to(ty) => Some(ty),
        _ if ty.is_number() && arg.ty().is_number() => Some(Type::Float),
        _ => (is_moment(ty) && is_moment(arg.ty())).then_some(Type::Timestamp),
    }
}
