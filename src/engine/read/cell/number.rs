//! Reads numerals exactly: integers and decimals never pass through a float.

use super::Misfit;

/// The digits of the largest 64-bit integer.
const INTEGER_DIGITS: u8 = 19;

pub fn integer(text: &str, point: u8, round: bool) -> Result<i64, Misfit> {
    text.parse().or_else(|_| decimal(text, point, INTEGER_DIGITS, 0, round)?.try_into().map_err(|_| Misfit::TooLarge))
}

/// The number times ten to the power of `scale`.
pub fn decimal(text: &str, point: u8, precision: u8, scale: u8, round: bool) -> Result<i128, Misfit> {
    let Numeral { negative, whole, fraction, exponent } = Numeral::parse(text, point)?;
    let digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
    let zeros = digits.clone().take_while(|digit| *digit == 0).count();
    if zeros == whole.len() + fraction.len() {
        return Ok(0);
    }
    // How many digits, from the first that is not zero, the result has.
    let length = whole.len() as i64 - zeros as i64 + i64::from(exponent) + i64::from(scale);
    if length > i64::from(precision) {
        return Err(Misfit::TooLarge);
    }
    let mut digits = digits.skip(zeros);
    let mut scaled = (0..length).fold(0, |scaled, _| scaled * 10 + i128::from(digits.next().unwrap_or(0)));
    if !round && digits.any(|digit| digit != 0) {
        return Err(Misfit::TooPrecise);
    }
    if length >= 0 && digits.next() >= Some(5) {
        scaled += 1;
        if scaled == 10i128.pow(precision.into()) {
            return Err(Misfit::TooLarge);
        }
    }
    Ok(if negative { -scaled } else { scaled })
}

pub fn float(text: &str, point: u8) -> Result<f64, Misfit> {
    Numeral::parse(text, point)?;
    let parsed = if point == b'.' { text.parse() } else { text.replace(char::from(point), ".").parse() };
    let number: f64 = parsed.map_err(|_| Misfit::Malformed)?;
    // Adding zero turns -0 into 0, which must be one value in keys and joins.
    if number.is_finite() { Ok(number + 0.0) } else { Err(Misfit::TooLarge) }
}

struct Numeral<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i32,
}

impl<'a> Numeral<'a> {
    fn parse(text: &'a str, point: u8) -> Result<Self, Misfit> {
        let (negative, unsigned) = match text.as_bytes() {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let (whole, rest) = split_digits(unsigned);
        let (fraction, rest) = rest.strip_prefix(&[point]).map_or((&[][..], rest), split_digits);
        let exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => None,
            [] => Some(0),
            [b'e' | b'E', exponent @ ..] => text[text.len() - exponent.len()..].parse().ok(),
            _ => None,
        };
        exponent.map(|exponent| Self { negative, whole, fraction, exponent }).ok_or_else(|| diagnose(unsigned, point))
    }
}

fn split_digits(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(bytes.len()))
}

/// `1,234` is either a little over one or a little over a thousand.
fn diagnose(unsigned: &[u8], point: u8) -> Misfit {
    let is_numeric = unsigned.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
    match point {
        b'.' if is_numeric && unsigned.contains(&b',') => Misfit::Comma,
        b',' if is_numeric && unsigned.contains(&b'.') => Misfit::Point,
        _ => Misfit::Malformed,
    }
}
