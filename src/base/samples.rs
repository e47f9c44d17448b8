//! Awkward values, and seeded expressions over them, for tests.

use quickcheck::Gen;

use super::scalar::{Exact, Scalar};
use super::{Expr, Op, Type, Value, Var};

/// Reads a constant as the language spells it; a float has an exponent.
pub fn constant(spelling: &str) -> Value {
    let read = |text: &str, ty| Scalar::Text(text.into()).into_value(ty).unwrap();
    match spelling.strip_suffix('\'').and_then(|rest| rest.split_once('\'')) {
        Some(("date ", text)) => read(text, Type::Date),
        Some(("timestamp ", text)) => read(text, Type::Timestamp),
        Some((_, text)) => Value::Text(text.into()),
        None if spelling == "null" => Value::Null,
        None if matches!(spelling, "true" | "false") => read(spelling, Type::Boolean),
        None if spelling.contains('e') => read(spelling, Type::Float),
        None => match Exact::parse(spelling).unwrap() {
            Exact::Small(digits, scale @ 1..) => Value::Decimal { digits, scale },
            _ => read(spelling, Type::Integer),
        },
    }
}

const POOLS: [(Type, &str); 11] = [
    (
        Type::Text,
        "|a|A b|it's|a\\b|%|_%b|café|straße ﬁ|ΟΔΟΣ İ|\u{a0} x\t|a,,b,|,|😀é|martha|marhta|a rather long text, é",
    ),
    (
        Type::Text,
        "12| -3.505 |1e3|0x10|1_0|.5|TRUE|no|2024-02-29|2023-02-29|2024-02-29T10:00:00.25|31/12/69|1/2/2020|inf",
    ),
    (
        Type::Text,
        "20240229|202411|mar2024|March 2024|2023 366|2024 60| 1/ 2/2020|2024-2-9|3 Jul 2000, 12:30 am|0000-01-01",
    ),
    (Type::Integer, "0|1|2|3|-1|-2|5|12|31|2024"),
    (Type::Integer, "0|7|-7|15|-25|4000000000|9223372036854775807|-9223372036854775808"),
    (Type::Decimal { precision: 10, scale: 2 }, "0|0.01|0.5|-0.5|2.5|-1.25|1936.27|99999999.99|-99999999.95"),
    (Type::Decimal { precision: 38, scale: 6 }, "0|0.000001|-3|0.125|99999999999999999999999999999999.999999"),
    (Type::Float, "0|0.1|-2.5|1.005|3|1e-7|1e19|1.7e308|-1e-300"),
    (Type::Boolean, "true|false"),
    (Type::Date, "2024-02-29|1969-12-31|2021-01-03|0001-01-01|9999-12-31"),
    (Type::Timestamp, "2024-02-29|1969-12-31 23:59:59.5|2000-07-04 12:30:05.000001|9999-12-31 23:59:59"),
];

const PATTERNS: [&str; 9] = [r"\w+", r"(a)|\s", "[^a-c]*", r"\0$0\\", r"\b", "(?i)É$", "%a%", "%%_", "_%b"];

const FORMATS: [&str; 8] =
    ["%d/%m/%y", "%d/%m/%Y", "%F", "%-d %B %Y, %I:%M %p", "%FT%T.%f", "%Y%m%d", "%b %Y", "%Y %j"];

/// The type of each [`Var`].
pub fn types() -> Vec<Type> {
    POOLS.iter().chain(&POOLS).map(|(ty, _)| *ty).collect()
}

fn pick<T: Clone>(random: &mut Gen, options: impl IntoIterator<Item = T>) -> T {
    random.choose(&Vec::from_iter(options)).unwrap().clone()
}

fn value(random: &mut Gen, column: usize) -> Value {
    let (ty, pool) = POOLS[column % POOLS.len()];
    let text = pick(random, pool.split('|').map(Some).chain([None]));
    text.map_or(Value::Null, |text| Scalar::Text(text.into()).into_value(ty).unwrap())
}

pub fn row(random: &mut Gen) -> Vec<Value> {
    (0..types().len()).map(|column| value(random, column)).collect()
}

pub fn operations() -> Vec<Op> {
    use Op::*;
    let arithmetic = [Add, Subtract, Multiply, Divide, Negate, Concat, Cast];
    let logic =
        [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Same, And, Or, Not, IsNull, In, Like, Case];
    Op::function_names().filter_map(Op::function).chain(arithmetic).chain(logic).collect()
}

/// A well-typed call whose arguments may be calls too, `depth` deep.
pub fn call(random: &mut Gen, op: &Op, depth: usize) -> Expr {
    let inner: Vec<Expr> = (0..depth * 2)
        .map(|_| {
            let op = pick(random, operations());
            call(random, &op, depth - 1)
        })
        .collect();
    loop {
        let count = pick(random, if *op == Op::Case { 3..6 } else { 1..4 });
        let mut args: Vec<Expr> = (0..count).map(|_| argument(random, &inner)).collect();
        let patterns = match op {
            Op::ToDate | Op::ToTimestamp | Op::FormatDate => &FORMATS[..],
            Op::RegexpLike | Op::RegexpExtract | Op::RegexpReplace | Op::Like => &PATTERNS,
            _ => &[],
        };
        for arg in args.iter_mut().skip(1) {
            if let Some(pattern) = random.choose(patterns).filter(|_| pick(random, 0..4) > 0) {
                *arg = Expr::text(pattern);
            }
        }
        let built = if *op == Op::Cast {
            args.remove(0).explicit_cast(pick(random, types()))
        } else {
            Expr::call(op.clone(), args)
        };
        if let Ok(expr @ Expr::Call(..)) = built {
            return expr;
        }
    }
}

fn argument(random: &mut Gen, inner: &[Expr]) -> Expr {
    let column = pick(random, 0..types().len());
    match pick(random, 0..10) {
        0 | 1 => Expr::Const(value(random, column), types()[column]),
        2..5 if !inner.is_empty() => pick(random, inner).clone(),
        _ => Expr::Var(Var::new(column), types()[column]),
    }
}
