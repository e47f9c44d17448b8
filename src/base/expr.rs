//! Typed expressions, shared by views, rules and plans.

use super::{Op, Type, Value};

/// A variable of one view or rule, or a column of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

impl Var {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An expression never raises an error: a step that fails gives null, and [`Expr::failure`] says when one does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Expr {
    Var(Var, Type),
    Const(Value, Type),
    Call(Op, Vec<Expr>, Type),
}

impl Expr {
    pub const TRUE: Expr = Expr::Const(Value::Boolean(true), Type::Boolean);
    pub const FALSE: Expr = Expr::Const(Value::Boolean(false), Type::Boolean);

    pub fn null(ty: Type) -> Expr {
        Expr::Const(Value::Null, ty)
    }

    pub fn integer(number: i64) -> Expr {
        Expr::Const(Value::Integer(number), Type::Integer)
    }

    pub fn text(text: &str) -> Expr {
        Expr::Const(Value::Text(text.into()), Type::Text)
    }

    pub fn ty(&self) -> Type {
        match self {
            Expr::Var(_, ty) | Expr::Const(_, ty) | Expr::Call(_, _, ty) => *ty,
        }
    }

    pub fn as_var(&self) -> Option<Var> {
        if let Expr::Var(var, _) = self { Some(*var) } else { None }
    }

    /// Its variables, left to right, with repeats.
    pub fn vars(&self) -> Vec<Var> {
        let (mut vars, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Var(var, _) => vars.push(*var),
                Expr::Const(..) => {}
                Expr::Call(_, args, _) => pending.extend(args.iter().rev()),
            }
        }
        vars
    }

    pub fn substitute(&self, replace: &mut impl FnMut(Var, Type) -> Expr) -> Expr {
        match self {
            Expr::Var(var, ty) => replace(*var, *ty),
            Expr::Const(..) => self.clone(),
            Expr::Call(op, args, ty) => {
                Expr::Call(op.clone(), args.iter().map(|arg| arg.substitute(replace)).collect(), *ty)
            }
        }
    }

    pub fn rename(&self, mut rename: impl FnMut(Var) -> Var) -> Expr {
        self.substitute(&mut |var, ty| Expr::Var(rename(var), ty))
    }

    /// The parts that `and` joins; none for `true`.
    pub fn conjuncts(&self) -> &[Expr] {
        match self {
            Expr::Call(Op::And, parts, _) => parts,
            Expr::Const(Value::Boolean(true), _) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Self::connect(Op::And, Expr::TRUE, Expr::FALSE, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Self::connect(Op::Or, Expr::FALSE, Expr::TRUE, parts)
    }

    fn connect(op: Op, neutral: Expr, decisive: Expr, parts: impl IntoIterator<Item = Expr>) -> Expr {
        let mut flat = super::Set::default();
        for part in parts {
            match part {
                Expr::Call(inner, args, _) if inner == op => flat.extend(args),
                _ if part == decisive => return decisive,
                _ if part == neutral => {}
                _ => _ = flat.insert(part),
            }
        }
        if flat.len() > 1 {
            Expr::Call(op, flat.into_iter().collect(), Type::Boolean)
        } else {
            flat.pop().unwrap_or(neutral)
        }
    }

    pub fn compare(self, op: Op, other: Expr) -> Expr {
        Expr::Call(op, vec![self, other], Type::Boolean)
    }

    /// Of two integers.
    pub fn plus(self, other: Expr) -> Expr {
        if self == Expr::integer(0) { other } else { Expr::Call(Op::Add, vec![self, other], Type::Integer) }
    }

    pub fn equals(self, other: Expr) -> Expr {
        self.compare(Op::Equal, other)
    }

    /// Three-valued `not`: null stays null.
    pub fn negated(self) -> Expr {
        match self {
            Expr::Const(Value::Boolean(truth), ty) => Expr::Const(Value::Boolean(!truth), ty),
            Expr::Call(Op::Not, mut args, _) => args.remove(0),
            _ => Expr::Call(Op::Not, vec![self], Type::Boolean),
        }
    }

    /// True when `self` is false or null.
    pub fn untrue(self) -> Expr {
        if self.is_two_valued() {
            return self.negated();
        }
        Expr::Call(Op::Coalesce, vec![self, Expr::FALSE], Type::Boolean).negated()
    }

    fn is_two_valued(&self) -> bool {
        match self {
            Expr::Const(value, _) => *value != Value::Null,
            Expr::Call(Op::And | Op::Or | Op::Not, args, _) => args.iter().all(Expr::is_two_valued),
            Expr::Call(op, ..) => matches!(op, Op::IsNull | Op::Same),
            Expr::Var(..) => false,
        }
    }

    pub fn null_test(self) -> Expr {
        match self {
            Expr::Const(value, _) => Expr::Const(Value::Boolean(value == Value::Null), Type::Boolean),
            _ => Expr::Call(Op::IsNull, vec![self], Type::Boolean),
        }
    }

    pub fn present(self) -> Expr {
        self.null_test().negated()
    }

    /// `self` where `condition` is true, else null.
    pub fn only_if(self, condition: Expr) -> Expr {
        if condition == Expr::TRUE || condition == self.clone().present() {
            return self;
        }
        let ty = self.ty();
        Expr::Call(Op::Case, vec![condition, self, Expr::null(ty)], ty)
    }

    /// The first of `options` that is not null.
    pub fn first_of(mut options: Vec<Expr>, ty: Type) -> Expr {
        if options.len() > 1 { Expr::Call(Op::Coalesce, options, ty) } else { options.pop().unwrap_or(Expr::null(ty)) }
    }

    pub fn cast(self, ty: Type) -> Expr {
        match self {
            _ if self.ty() == ty => self,
            Expr::Const(Value::Null, _) => Expr::null(ty),
            _ => Expr::Call(Op::Cast, vec![self], ty),
        }
    }
}
