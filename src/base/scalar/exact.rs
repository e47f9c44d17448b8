//! Arithmetic that loses no digit. It allocates only for numbers that outgrow 128 bits.

use std::cmp::Ordering;
use std::fmt;
use std::io::{Cursor, Write};

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};

use crate::base::Type;

/// Beyond the range of any type, and small enough to expand.
const GREATEST_EXPONENT: u32 = 999;

/// A float holds every integer up to this.
const FLOAT_INTEGERS: u128 = 1 << 53;

const POWERS_OF_TEN: [i128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[derive(Clone, Debug)]
pub enum Exact {
    /// The digits, and how many of them follow the point.
    Small(i128, u8),
    Big(Box<BigDecimal>),
}

impl From<BigDecimal> for Exact {
    fn from(number: BigDecimal) -> Self {
        let (digits, scale) = number.as_bigint_and_scale();
        match (digits.to_i128(), u8::try_from(scale)) {
            (Some(digits), Ok(scale)) => Exact::Small(digits, scale),
            _ => Exact::Big(Box::new(number)),
        }
    }
}

impl Exact {
    /// Reads a sign, digits around a point, and an exponent.
    pub fn parse(text: &str) -> Option<Exact> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent = exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() <= GREATEST_EXPONENT)?;
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (digits, count) = (whole.bytes().chain(fraction.bytes()), whole.len() + fraction.len());
        if count == 0 || !digits.clone().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let scale = fraction.len() as i64 - i64::from(exponent);
        let small = (count < POWERS_OF_TEN.len()).then(|| {
            let digits = digits.fold(0, |number, digit| number * 10 + i128::from(digit - b'0'));
            let digits = shift(digits, (-scale).max(0) as usize)?;
            Some(Exact::Small(if text.starts_with('-') { -digits } else { digits }, scale.max(0).try_into().ok()?))
        });
        small.flatten().or_else(|| text.parse::<BigDecimal>().ok().map(Exact::from))
    }

    /// The shortest decimal that reads back as this float.
    pub fn from_float(number: f64) -> Option<Exact> {
        let mut spelling = Cursor::new([0; 32]);
        write!(spelling, "{number:e}").ok()?;
        Exact::parse(str::from_utf8(&spelling.get_ref()[..spelling.position() as usize]).ok()?)
    }

    pub fn to_float(&self) -> f64 {
        self.ratio(&Exact::Small(1, 0)).unwrap_or(f64::INFINITY)
    }

    pub fn to_integer(&self) -> Option<i64> {
        if let Exact::Small(digits, 0) = self { (*digits).try_into().ok() } else { None }
    }

    pub fn to_big(&self) -> BigDecimal {
        match self {
            Exact::Small(digits, scale) => BigDecimal::new((*digits).into(), i64::from(*scale)),
            Exact::Big(number) => (**number).clone(),
        }
    }

    /// The digits of both at the greater of their scales, and that scale.
    #[inline]
    fn align(&self, other: &Exact) -> Option<(i128, i128, u8)> {
        let (&Exact::Small(left, left_scale), &Exact::Small(right, right_scale)) = (self, other) else { return None };
        let scale = left_scale.max(right_scale);
        Some((shift(left, (scale - left_scale).into())?, shift(right, (scale - right_scale).into())?, scale))
    }

    pub fn compare(&self, other: &Exact) -> Ordering {
        self.align(other).map_or_else(|| self.to_big().cmp(&other.to_big()), |(left, right, _)| left.cmp(&right))
    }

    /// -1, 0 or 1.
    #[inline]
    pub fn sign(&self) -> i128 {
        match self {
            Exact::Small(digits, _) => digits.signum(),
            Exact::Big(number) => i128::from(number.is_positive()) - i128::from(number.is_negative()),
        }
    }

    #[inline]
    pub fn plus(&self, other: &Exact) -> Exact {
        let small = self.align(other).and_then(|(left, right, scale)| Some((left.checked_add(right)?, scale)));
        small.map_or_else(|| self.widely(other, |left, right| left + right), Exact::small)
    }

    #[inline]
    pub fn minus(&self, other: &Exact) -> Exact {
        let small = self.align(other).and_then(|(left, right, scale)| Some((left.checked_sub(right)?, scale)));
        small.map_or_else(|| self.widely(other, |left, right| left - right), Exact::small)
    }

    #[inline]
    pub fn times(&self, other: &Exact) -> Exact {
        let small = match (self, other) {
            (&Exact::Small(left, left_scale), &Exact::Small(right, right_scale)) => {
                left.checked_mul(right).zip(left_scale.checked_add(right_scale))
            }
            _ => None,
        };
        small.map_or_else(|| self.widely(other, |left, right| left * right), Exact::small)
    }

    /// It has the sign of `self`.
    #[inline]
    pub fn remainder(&self, divisor: &Exact) -> Option<Exact> {
        let small = self.align(divisor).and_then(|(left, right, scale)| Some((left.checked_rem(right)?, scale)));
        let wide = || self.widely(divisor, |left, right| left % right);
        (divisor.sign() != 0).then(|| small.map_or_else(wide, Exact::small))
    }

    /// The quotient to `scale` decimals, rounded half away from zero.
    #[inline]
    pub fn over(&self, divisor: &Exact, scale: u8) -> Option<Exact> {
        let small = self.align(divisor).and_then(|(left, right, _)| divide(shift(left, scale.into())?, right));
        // The first digit past the scale decides the rounding, so a quotient that is cut after it rounds alike.
        let wide = || self.cut_quotient(divisor, i64::from(scale) + 1).round(scale.into());
        (divisor.sign() != 0).then(|| small.map_or_else(wide, |digits| Exact::Small(digits, scale)))
    }

    /// The float nearest to the quotient.
    pub fn ratio(&self, divisor: &Exact) -> Option<f64> {
        match self.align(divisor) {
            _ if divisor.sign() == 0 => None,
            Some((left, right, _)) if left.unsigned_abs().max(right.unsigned_abs()) <= FLOAT_INTEGERS => {
                Some(left as i64 as f64 / right as i64 as f64)
            }
            _ => {
                let magnitude = self.to_big().order_of_magnitude() - divisor.to_big().order_of_magnitude();
                self.cut_quotient(divisor, (60 - magnitude).max(0)).to_string().parse().ok()
            }
        }
    }

    #[cold]
    fn cut_quotient(&self, divisor: &Exact, scale: i64) -> Exact {
        let (digits, divisor_scale) = divisor.to_big().into_bigint_and_scale();
        let (dividend, _) = self.to_big().with_scale(scale + divisor_scale).into_bigint_and_scale();
        BigDecimal::new(dividend / digits, scale).into()
    }

    /// To `places` decimals, half away from zero. Fewer than none rounds to tens, hundreds and so on.
    #[inline]
    pub fn round(&self, places: i64) -> Exact {
        let small = match (self, u8::try_from(places)) {
            (&Exact::Small(digits, scale), Ok(places)) => match places.checked_sub(scale) {
                Some(more) => shift(digits, more.into()),
                None => POWERS_OF_TEN.get(usize::from(scale - places)).and_then(|unit| divide(digits, *unit)),
            }
            .map(|digits| (digits, places)),
            _ => None,
        };
        small.map_or_else(|| self.round_widely(places), Exact::small)
    }

    #[cold]
    fn round_widely(&self, places: i64) -> Exact {
        self.to_big().with_scale_round(places, RoundingMode::HalfUp).with_scale(places.max(0)).into()
    }

    /// The nearest whole number that is not on the given side of this one.
    pub fn whole_not(&self, side: Ordering) -> Exact {
        let nearest = self.round(0);
        if nearest.compare(self) == side { nearest.minus(&Exact::Small(side as i128, 0)) } else { nearest }
    }

    /// Rounded to an integer or decimal type, if it fits.
    #[inline]
    pub fn fit(&self, ty: Type) -> Option<Exact> {
        let Type::Decimal { precision, scale } = ty else {
            return Some(self.round(0)).filter(|whole| whole.to_integer().is_some());
        };
        Some(self.round(scale.into())).filter(|rounded| match rounded {
            Exact::Small(digits, _) => {
                POWERS_OF_TEN.get(usize::from(precision)).is_none_or(|limit| digits.unsigned_abs() < *limit as u128)
            }
            Exact::Big(number) => number.digits() <= precision.into(),
        })
    }

    #[inline]
    fn small((digits, scale): (i128, u8)) -> Exact {
        Exact::Small(digits, scale)
    }

    #[cold]
    fn widely(&self, other: &Exact, combine: fn(BigDecimal, BigDecimal) -> BigDecimal) -> Exact {
        combine(self.to_big(), other.to_big()).into()
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exact::Small(digits, 0) => write!(f, "{digits}"),
            _ => self.to_big().write_plain_string(f),
        }
    }
}

#[inline]
fn shift(digits: i128, places: usize) -> Option<i128> {
    if places == 0 { Some(digits) } else { digits.checked_mul(*POWERS_OF_TEN.get(places)?) }
}

/// Rounds half away from zero.
#[inline]
fn divide(dividend: i128, divisor: i128) -> Option<i128> {
    let (top, bottom) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let magnitude = i128::try_from((top + bottom / 2).checked_div(bottom)?).ok()?;
    Some(if (dividend < 0) == (divisor < 0) { magnitude } else { -magnitude })
}
