//! Finds plain values that meet conditions, by trying those near the conditions' constants.

use bigdecimal::BigDecimal;
use itertools::Itertools;

use super::may_hold;
use super::point::{Point, spacing};
use crate::base::{Expr, Map, Op, Set, Type, Value, Var};

/// How many values are tried for one set of conditions.
const TRIES: usize = 2_000;
const MANY_CONSTANTS: usize = 16;
/// The longest text that is made up to meet a condition on its length.
const LONGEST_TEXT: i64 = 300;
/// The first day of 2024, counted from 1970.
const PLAIN_DAY: i64 = 19_723;

/// A value for each of `vars`, which include those of `conditions`, that makes every condition true. Values in `taken`
/// are used only where nothing else fits. `None` if no such values were found, which does not prove that there are none.
pub fn example(conditions: &[Expr], vars: &[(Var, Type)], taken: &Set<Value>) -> Option<Map<Var, Value>> {
    let mut search = Search { conditions: conditions.to_vec(), taken, found: Map::default(), tries: 0 };
    (may_hold(conditions) && search.assign(vars)).then_some(search.found)
}

struct Search<'a> {
    /// With an equality for each variable that has its value.
    conditions: Vec<Expr>,
    taken: &'a Set<Value>,
    found: Map<Var, Value>,
    tries: usize,
}

impl Search<'_> {
    fn assign(&mut self, vars: &[(Var, Type)]) -> bool {
        let Some((&(var, ty), rest)) = vars.split_first() else { return true };
        let mut candidates = self.candidates(ty, vars.len());
        candidates.sort_by_key(|value| self.taken.contains(value) || self.found.values().contains(value));
        for value in candidates {
            if self.plainly_fails(var, &value) {
                continue;
            }
            self.tries += 1;
            if self.tries > TRIES {
                return false;
            }
            self.conditions.push(match &value {
                Value::Null => Expr::Var(var, ty).null_test(),
                _ => Expr::Var(var, ty).equals(Expr::Const(value.clone(), ty)),
            });
            self.found.insert(var, value);
            if may_hold(&self.conditions) && self.assign(rest) {
                return true;
            }
            self.conditions.pop();
            self.found.pop();
        }
        false
    }

    /// Whether a condition on `var` alone rules `value` out, which takes no search to see.
    fn plainly_fails(&self, var: Var, value: &Value) -> bool {
        let mut own = self.conditions.iter().filter(|test| test.vars().iter().all(|&other| other == var));
        own.any(|test| test.evaluate(&|_| value.clone()).is_some_and(|outcome| outcome != Value::Boolean(true)))
    }

    /// The plainest first. `room` is how many variables may have to fit between a candidate and a constant.
    fn candidates(&self, ty: Type, room: usize) -> Vec<Value> {
        let mut constants = Set::default();
        self.conditions.iter().for_each(|condition| collect_constants(condition, &mut constants));
        let plain = (0..=room as i64).map(|offset| plain(ty, self.taken.len() as i64 + offset));
        let points: Vec<Point> = match ty {
            Type::Boolean => vec![Point::whole(1), Point::whole(0)],
            Type::Text => plain.chain(texts(&constants)).collect(),
            _ if ty.is_number() => numbers(&constants, ty, room).into_iter().chain(plain).chain(small(ty)).collect(),
            _ => numbers(&constants, ty, room).into_iter().chain(plain).chain(through_the_year()).collect(),
        };
        let null = self.conditions.iter().any(tests_null).then_some(Value::Null);
        let points = points.iter().filter_map(|point| point.value(ty));
        self.results(ty).into_iter().chain(points).chain(null).unique().collect()
    }

    /// The values of the computations that are compared with something, once their variables have theirs.
    fn results(&self, ty: Type) -> Vec<Value> {
        let sides =
            self.conditions.iter().flat_map(|test| if let Expr::Call(_, sides, _) = test { &sides[..] } else { &[] });
        let ready = sides.filter(|side| {
            matches!(side, Expr::Call(..)) && side.vars().iter().all(|var| self.found.contains_key(var))
        });
        let results = ready.filter_map(|side| side.evaluate(&|var| self.found[&var].clone())?.exactly_as(ty));
        results.filter(|result| *result != Value::Null).collect()
    }
}

fn collect_constants(expr: &Expr, constants: &mut Set<Value>) {
    match expr {
        Expr::Var(..) => {}
        Expr::Const(value, _) => drop(constants.insert(value.clone())),
        Expr::Call(op, args, _) => {
            if let (Op::Like, Some(Expr::Const(Value::Text(pattern), _))) = (op, args.get(1)) {
                constants.insert(Value::Text(pattern.replace('%', "").replace('_', "a").into()));
            }
            args.iter().for_each(|arg| collect_constants(arg, constants));
        }
    }
}

fn tests_null(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(op, args, _) if *op == Op::IsNull || args.iter().any(tests_null))
}

fn day() -> i64 {
    spacing(Type::Date).unwrap_or(1)
}

/// One of an endless row of different values.
fn plain(ty: Type, position: i64) -> Point {
    match ty {
        Type::Text if position < 26 => Point::Text(char::from(b'a' + position as u8).to_string().into()),
        Type::Text => Point::Text(format!("a{position}").into()),
        Type::Date | Type::Timestamp => Point::whole((PLAIN_DAY + position) * day()),
        _ => Point::whole(position + 1),
    }
}

fn small(ty: Type) -> impl Iterator<Item = Point> {
    let fractions = spacing(ty).is_none().then(|| Point::Number(BigDecimal::new(5.into(), 1)));
    (0..=12).chain([-1, 100, 1_000, 1_000_000]).map(Point::whole).chain(fractions)
}

fn through_the_year() -> impl Iterator<Item = Point> {
    (0..366).map(|offset| Point::whole((PLAIN_DAY + offset) * day()))
}

/// The constants, their neighbours and, where `ty` is dense, what lies between them.
fn numbers(constants: &Set<Value>, ty: Type, room: usize) -> Vec<Point> {
    let number = |value: &Value| {
        let point = match value {
            Value::Integer(year) if !ty.is_number() => {
                Point::of(&Value::Date(chrono::NaiveDate::from_ymd_opt((*year).try_into().ok()?, 1, 1)?))
            }
            Value::Date(_) | Value::Timestamp(_) if !ty.is_number() => Point::of(value),
            Value::Integer(_) | Value::Decimal { .. } | Value::Float(_) if ty.is_number() => Point::of(value),
            _ => None,
        };
        if let Some(Point::Number(number)) = point { Some(number) } else { None }
    };
    let anchors: Vec<BigDecimal> = constants.iter().filter_map(number).collect();
    let (unit, least) = match ty {
        Type::Decimal { scale, .. } => (BigDecimal::from(1), BigDecimal::new(1.into(), scale.into())),
        Type::Date => (day().into(), day().into()),
        Type::Timestamp => (day().into(), 1.into()),
        _ => (1.into(), 1.into()),
    };
    // Among many constants, what lies beyond them all is the quickest to fit.
    let beyond = anchors.iter().max().filter(|_| anchors.len() > MANY_CONSTANTS).map(|greatest| greatest + &unit);
    let mut numbers = beyond.into_iter().chain(anchors.clone()).collect_vec();
    for step in [unit, least].into_iter().dedup() {
        for distance in (1..=room as i64).map(|count| &step * count) {
            numbers.extend(anchors.iter().flat_map(|anchor| [anchor + &distance, anchor - &distance]));
        }
    }
    numbers.extend(anchors.iter().sorted().tuple_windows().map(|(low, high)| (low + high).half()));
    numbers.into_iter().map(Point::Number).collect()
}

/// The constants, what sorts right after them, and texts as long as the numbers among them.
fn texts(constants: &Set<Value>) -> Vec<Point> {
    let mut stems = vec![String::new()];
    let mut lengths = vec![1];
    for constant in constants {
        match constant {
            Value::Text(text) => stems.push(text.to_string()),
            Value::Integer(length @ 0..LONGEST_TEXT) => lengths.extend([*length as usize, *length as usize + 1]),
            _ => {}
        }
    }
    let mut texts = stems[1..].to_vec();
    for (stem, filler) in stems.iter().cartesian_product(["A", "a", "B", "1", "z", " "]) {
        let missing = lengths.iter().map(|length| length.saturating_sub(stem.chars().count()).max(1));
        texts.extend(missing.flat_map(|count| [stem.clone() + &filler.repeat(count), filler.repeat(count) + stem]));
    }
    texts.into_iter().chain([String::new()]).map(|text| Point::Text(text.into())).collect()
}
