//! What expressions mean, against values worked out by hand.

use quickcheck::Gen;

use super::samples::{self, constant};
use super::{Expr, Op, Type, Value, Var};

/// A call's name, its arguments and its result.
const CALLS: &str = r"
    + | 9223372036854775807 | 1 | null
    + | 0.1 | 0.25 | 0.35
    + | date '2024-02-28' | 2 | date '2024-03-01'
    + | date '9999-12-31' | 1 | null
    - | date '2024-03-01' | date '2023-03-01' | 366
    * | 1e308 | 10 | null
    * | -1.5 | 0.25 | -0.375
    / | 7 | 2 | 3.50000000000000000000
    / | -2 | 3 | -0.66666666666666666667
    / | 1 | 0 | null
    % | -7 | 2 | -1
    % | 7.5 | -2 | 1.5
    % | -9223372036854775808 | -1 | 0
    abs | -9223372036854775808 | null
    round | -2.5 | -3.
    round | 9.995 | 2 | 10.00
    round | -25 | -1 | -30
    round | 1.005e0 | 2 | 1.01e0
    floor | -0.1 | -1.
    ceil | 9.01 | 10.
    sqrt | -1 | null
    power | 2 | 10 | 1024e0
    < | 'Z' | 'a' | true
    < | '￿' | '😀' | true
    = | 2 | 2.00 | true
    = | date '2024-01-01' | '2024-01-01' | true
    in | 1 | 2 | null | null
    and | null | false | false
    least | 2 | null | 1.5 | 1.5
    nullif | 1 | null | 1
    || | 'it's ' | 1.50 | 'it's 1.50'
    || | 'a' | null | null
    like | 'a\b' | 'a\_' | true
    like | 'aab' | '%a_' | true
    like | 'é' | '__' | false
    upper | 'straße' | 'STRASSE'
    trim | '　 a b ' | 'a b'
    ltrim | '0070' | '0' | '70'
    length | 'é😀' | 2
    substring | 'caféine' | 4 | 2 | 'éi'
    substring | 'abc' | -1 | 3 | 'a'
    substring | 'abc' | 1 | -1 | null
    left | 'éab' | -1 | 'éa'
    right | 'abé' | 2 | 'bé'
    strpos | 'éab' | 'b' | 3
    split_part | 'a,,b' | ',' | -1 | 'b'
    split_part | 'a,b' | ',' | 3 | ''
    replace | 'ab' | '' | 'x' | 'ab'
    lpad | 'é' | 4 | 'xy' | 'xyxé'
    rpad | 'abc' | 2 | 'ab'
    regexp_replace | 'a1 é2' | '(\w)(\d)' | '\2\1$1' | '1a$1 é2'
    regexp_replace | 'a[&b' | '[[&&]' | '' | 'ab'
    regexp_extract | 'no 12' | '\d+' | '12'
    jaro_winkler | 'ébéa' | 'éaéba' | 0.805e0
    levenshtein | 'café' | 'cafe' | 1
    to_date | '31/12/69' | '%d/%m/%y' | date '1969-12-31'
    to_date | 'Mar 2024' | '%b %Y' | date '2024-03-01'
    to_date | '1/2/24' | '%d/%m/%Y' | null
    to_date | '30/02/2024' | '%d/%m/%Y' | null
    to_timestamp | '2024-01-02 1:05:00.25 PM' | '%F %I:%M:%S.%f %p' | timestamp '2024-01-02 13:05:00.25'
    format_date | date '2024-03-01' | '%-d %B %Y' | '1 March 2024'
    make_date | 2023 | 2 | 29 | null
    quarter | date '2024-10-01' | 4";

const CENTS: Type = Type::Decimal { precision: 18, scale: 2 };

fn call<const N: usize>(op: Op, args: [Expr; N]) -> Expr {
    Expr::call(op, args.into()).unwrap()
}

fn literal(spelling: &str) -> Expr {
    Expr::literal(constant(spelling))
}

fn shown(expr: &Expr) -> String {
    expr.evaluate(&|_| Value::Null).unwrap().to_string()
}

fn variables(ty: Type) -> [Expr; 3] {
    [0, 1, 2].map(|index| Expr::Var(Var(index), ty))
}

#[test]
fn calls_give_known_values() {
    for line in CALLS.trim().lines() {
        let cells: Vec<&str> = line.trim().split(" | ").collect();
        let [name, args @ .., expected] = &cells[..] else { unreachable!() };
        let named = |op: &Op| op.name() == *name;
        let op = samples::operations().into_iter().find(named).unwrap();
        let expr = Expr::call(op, args.iter().map(|arg| literal(arg)).collect()).unwrap();
        assert_eq!(shown(&expr), constant(expected).to_string(), "{line}");
    }
}

#[test]
fn casts_round_half_away_from_zero_or_fail() {
    for (from, ty, expected) in [
        ("-2.5", Type::Integer, "-3"),
        ("1.005e0", CENTS, "1.01"),
        ("' 1.5e2 '", CENTS, "150.00"),
        ("'1_0'", CENTS, "null"),
        ("9999999999999999.995", CENTS, "null"),
        ("'inf'", Type::Float, "null"),
        ("0.1234567890123456789", Type::Float, "0.12345678901234568"),
        ("'2024-2-3'", Type::Date, "null"),
        ("timestamp '1969-12-31 23:59:59.5'", Type::Text, "'1969-12-31 23:59:59.5'"),
    ] {
        assert_eq!(shown(&literal(from).cast(ty)), expected, "{from}");
    }
}

#[test]
fn quotients_are_rounded_once() {
    let divide = |top, bottom| call(Op::Divide, [literal(top), literal(bottom)]);
    let just_below_a_tie = divide("0.5", "100.00000000000000000000001");
    assert_eq!(shown(&just_below_a_tie.clone().assign(CENTS).unwrap()), "0.00");
    assert_eq!(shown(&call(Op::Round, [just_below_a_tie, literal("2")])), "0.00");
    assert_eq!(shown(&call(Op::Multiply, [divide("0.01", "3"), literal("1.5")]).assign(CENTS).unwrap()), "0.01");
    assert_eq!(shown(&divide("0.3", "0.1").assign(Type::Float).unwrap()), "3.0");
    let wide = divide("99999999999999999999999999999999999.99", "-7.7");
    assert_eq!(
        shown(&wide.assign(Type::Decimal { precision: 38, scale: 3 }).unwrap()),
        "-12987012987012987012987012987012987.012"
    );
}

#[test]
fn faults_are_named_in_the_users_words() {
    let fault = |op, args: &[&str]| Expr::call(op, args.iter().map(|arg| literal(arg)).collect()).unwrap_err();
    assert_eq!(fault(Op::Lower, &[]), "`lower` takes 1 argument, not 0");
    assert_eq!(fault(Op::Equal, &["'a'", "1"]), "`=` needs values of one type, and these are text and integer");
    assert_eq!(fault(Op::RegexpLike, &["'a'", "'('"]), "'(' is not a regular expression: unclosed group");
    assert!(fault(Op::ToDate, &["'a'", "'%Y%z'"]).starts_with("`%z` is not a field"));
}

#[test]
fn a_compared_variable_stays_bare_where_the_constant_fits() {
    let [price, ..] = variables(CENTS);
    let five = Expr::Const(Value::Decimal { digits: 500, scale: 2 }, CENTS);
    assert_eq!(call(Op::Less, [literal("5"), price.clone()]), five.compare(Op::Less, price));
}

#[test]
fn notation_has_only_the_brackets_and_casts_that_matter() {
    let [a, b, c] = variables(Type::Integer);
    let display = |expr: Expr| expr.display(&|var| ["a", "b", "c"][var.index()].into());
    let difference = call(Op::Subtract, [a.clone(), call(Op::Subtract, [b.clone(), c])]);
    assert_eq!(display(call(Op::Multiply, [difference, literal("-2")]).assign(CENTS).unwrap()), "(a - (b - c)) * -2");
    let either = Expr::any([b.present(), call(Op::In, [a.clone(), literal("1"), literal("2")]).negated()]);
    assert_eq!(
        display(Expr::all([either, call(Op::Less, [a, literal("0.5")])])),
        "(b is not null or a not in (1, 2)) and a < 0.5"
    );
}

/// The definition of failure, followed step by step.
fn fails(expr: &Expr, row: &[Value]) -> bool {
    let Expr::Call(op, args, _) = expr else { return false };
    let value = |expr: &Expr| expr.evaluate(&|var| row[var.index()].clone());
    let (null, truth) =
        (|expr| value(expr) == Some(Value::Null), |expr, truth| value(expr) == Some(Value::Boolean(truth)));
    let any_fails = |args: &[Expr]| args.iter().any(|arg| fails(arg, row));
    match op {
        Op::And | Op::Or => any_fails(args) && !args.iter().any(|arg| truth(arg, *op == Op::Or) && !fails(arg, row)),
        Op::Coalesce => any_fails(&args[..args.iter().position(|arg| !null(arg)).map_or(args.len(), |last| last + 1)]),
        Op::Case => {
            let taken = args.chunks(2).position(|arm| arm.len() == 1 || truth(&arm[0], true)).unwrap();
            args.chunks(2)
                .take(taken + 1)
                .enumerate()
                .any(|(index, arm)| any_fails(if index == taken { arm } else { &arm[..1] }))
        }
        _ => any_fails(args) || op.is_strict() && null(expr) && !args.iter().any(null),
    }
}

#[test]
fn failure_is_true_exactly_when_a_needed_step_fails() {
    let random = &mut Gen::from_size_and_seed(0, 1);
    for (op, depth) in itertools::iproduct!(samples::operations(), [0, 0, 1, 1, 2]) {
        let expr = samples::call(random, &op, depth);
        let failure = expr.failure();
        for row in (0..20).map(|_| samples::row(random)) {
            let found = failure.evaluate(&|var| row[var.index()].clone());
            assert_eq!(found, Some(Value::Boolean(fails(&expr, &row))), "{expr:?} on {row:?}");
        }
    }
}

#[test]
fn safe_steps_need_no_test() {
    let [a, b, _] = variables(CENTS);
    assert_eq!(call(Op::Divide, [call(Op::Multiply, [a, b]), literal("3")]).failure(), Expr::FALSE);
}
