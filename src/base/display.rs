//! Writing an expression as the language spells it.

use itertools::Itertools;

use super::{Expr, Op, Type, Value, Var, Width};

/// How tightly an operator holds its operands, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Or,
    And,
    Not,
    Comparison,
    Concat,
    Sum,
    Product,
    Sign,
    Atom,
}

impl Expr {
    /// Leaves out the casts that the language inserts by itself.
    pub fn display(&self, name_of: &impl Fn(Var) -> String) -> String {
        let shown = match self {
            Expr::Call(Op::Cast, args, ty) if ty.is_number() && args[0].ty().is_number() => &args[0],
            _ => self,
        };
        Writer(name_of).operand(shown, Binding::Or)
    }
}

struct Writer<'a>(&'a dyn Fn(Var) -> String);

impl Writer<'_> {
    /// In brackets if it binds more loosely than `least`.
    fn operand(&self, expr: &Expr, least: Binding) -> String {
        let (text, binding) = match expr {
            Expr::Var(var, _) => (self.0(*var), Binding::Atom),
            Expr::Const(value, _) if value.compare(&Value::Integer(0)).is_some_and(|order| order.is_lt()) => {
                (value.to_string(), Binding::Sign)
            }
            Expr::Const(value, _) => (value.to_string(), Binding::Atom),
            Expr::Call(Op::Cast, args, ty) if is_implicit(&args[0], *ty) => return self.operand(&args[0], least),
            Expr::Call(op, args, ty) => self.call(op, args, *ty),
        };
        if binding < least { format!("({text})") } else { text }
    }

    fn call(&self, op: &Op, args: &[Expr], ty: Type) -> (String, Binding) {
        let infix = |binding, rest| {
            let least = |position| if position == 0 { binding } else { rest };
            let mut operands = args.iter().enumerate().map(|(position, arg)| self.operand(arg, least(position)));
            (operands.join(&format!(" {} ", op.name())), binding)
        };
        match (op, args) {
            (Op::Or, _) => infix(Binding::Or, Binding::Or),
            (Op::And, _) => infix(Binding::And, Binding::And),
            (Op::Concat, _) => infix(Binding::Concat, Binding::Concat),
            (Op::Add | Op::Subtract, _) => infix(Binding::Sum, Binding::Product),
            (Op::Multiply | Op::Divide | Op::Remainder, _) => infix(Binding::Product, Binding::Sign),
            (Op::Negate, [value]) => (format!("-{}", self.operand(value, Binding::Atom)), Binding::Sign),
            (Op::Not, [Expr::Call(test @ (Op::IsNull | Op::In | Op::Like), args, _)]) => self.test(test, args, "not "),
            (Op::Not, [value]) => (format!("not {}", self.operand(value, Binding::Not)), Binding::Not),
            _ if op.is_comparison() || matches!(op, Op::Same | Op::IsNull | Op::In | Op::Like) => {
                self.test(op, args, "")
            }
            (Op::Case, _) => (self.case(args), Binding::Atom),
            (Op::Cast, _) => (format!("cast({} as {ty})", self.list(args)), Binding::Atom),
            _ => (format!("{}({})", op.name(), self.list(args)), Binding::Atom),
        }
    }

    fn test(&self, op: &Op, args: &[Expr], not: &str) -> (String, Binding) {
        let subject = self.operand(&args[0], Binding::Concat);
        let text = match op {
            Op::IsNull => format!("{subject} is {not}null"),
            Op::In => format!("{subject} {not}in ({})", self.list(&args[1..])),
            _ => format!("{subject} {not}{} {}", op.name(), self.operand(&args[1], Binding::Concat)),
        };
        (text, Binding::Comparison)
    }

    fn case(&self, args: &[Expr]) -> String {
        let arms = args.chunks(2).map(|arm| match arm {
            [Expr::Const(Value::Null, _)] => String::new(),
            [_] => format!(" else {}", self.list(arm)),
            _ => format!(" when {} then {}", self.list(&arm[..1]), self.list(&arm[1..])),
        });
        format!("case{} end", arms.format(""))
    }

    fn list(&self, args: &[Expr]) -> String {
        args.iter().map(|arg| self.operand(arg, Binding::Or)).join(", ")
    }
}

/// Whether the cast changes only the type, and so needs no mention.
fn is_implicit(value: &Expr, ty: Type) -> bool {
    match (Width::of(value), Width::of_type(ty)) {
        (Some(from), Some(_)) if matches!(value, Expr::Call(Op::Divide, ..)) && from.scale < Width::QUOTIENT_SCALE => {
            false
        }
        (Some(from), Some(to)) => from.scale <= to.scale,
        (Some(_), None) => ty == Type::Float,
        (None, _) => (value.ty(), ty) == (Type::Date, Type::Timestamp),
    }
}
