//! How many digits integers and decimals need, through arithmetic.

use super::{Expr, Op, Type, Value};

/// The most digits that a step inside an expression has.
const WIDEST: u32 = 76;

/// The digits before and after the point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    pub whole: u32,
    pub scale: u32,
}

impl Width {
    /// The fewest decimals of a quotient that is not rounded to a declared type at once.
    pub const QUOTIENT_SCALE: u32 = 20;

    /// `None` unless it is an integer or a decimal.
    #[inline]
    pub fn of_type(ty: Type) -> Option<Width> {
        match ty {
            Type::Integer => Some(Width { whole: 19, scale: 0 }),
            Type::Decimal { precision, scale } => {
                Some(Width { whole: precision.saturating_sub(scale).into(), scale: scale.into() })
            }
            _ => None,
        }
    }

    /// A constant is as wide as it is written, whatever its type.
    pub fn of(expr: &Expr) -> Option<Width> {
        match expr {
            Expr::Const(Value::Integer(number), _) => Some(Width::of_digits((*number).into(), 0)),
            Expr::Const(Value::Decimal { digits, scale }, _) => Some(Width::of_digits(*digits, *scale)),
            _ => Width::of_type(expr.ty()),
        }
    }

    pub(super) fn of_digits(digits: i128, scale: u8) -> Width {
        let count = digits.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        Width { whole: count.saturating_sub(scale.into()), scale: scale.into() }
    }

    /// What holds every result of an arithmetic operator.
    pub fn of_result(op: &Op, left: Width, right: Width) -> Width {
        let either = left.or(right);
        match op {
            Op::Multiply => Width { whole: left.whole + right.whole, scale: left.scale + right.scale },
            Op::Divide => Width { whole: left.whole + right.scale, scale: (left.scale + 6).max(Self::QUOTIENT_SCALE) },
            Op::Remainder => Width { whole: left.whole.min(right.whole), ..either },
            _ => Width { whole: either.whole + 1, ..either },
        }
    }

    pub fn or(self, other: Width) -> Width {
        Width { whole: self.whole.max(other.whole), scale: self.scale.max(other.scale) }
    }

    /// With room for the carry, if digits are dropped.
    pub fn rounded(self, scale: u32) -> Width {
        Width { whole: self.whole + u32::from(scale < self.scale), scale }
    }

    pub fn digits(self) -> u32 {
        self.whole + self.scale
    }

    /// Whether every number this wide fits the type, once it is rounded.
    pub fn fits(self, ty: Type) -> bool {
        let spare = u32::from(ty == Type::Integer);
        Width::of_type(ty).is_none_or(|room| self.rounded(room.scale).whole + spare <= room.whole)
    }

    /// Past the widest type, decimals give way first, down to half of it.
    pub fn decimal(self) -> Type {
        let scale = self.scale.min(WIDEST.saturating_sub(self.whole).max(WIDEST / 2));
        Type::Decimal { precision: (self.whole + scale).clamp(1, WIDEST) as u8, scale: scale as u8 }
    }
}
