//! The solver against known answers and against trying every value.

use itertools::Itertools;
use quickcheck::Gen;

use super::{example, implies, may_hold};
use crate::base::{Expr, Op, Set, Type, Value, Var};

const MONEY: Type = Type::Decimal { precision: 30, scale: 2 };

fn var(index: u32, ty: Type) -> Expr {
    Expr::Var(Var(index), ty)
}

fn money(cents: i128) -> Expr {
    Expr::Const(Value::Decimal { digits: cents, scale: 2 }, MONEY)
}

fn date(text: &str) -> Expr {
    Expr::Const(Value::Date(text.parse().unwrap()), Type::Date)
}

fn between(value: &Expr, low: Expr, high: Expr) -> [Expr; 2] {
    [value.clone().compare(Op::Greater, low), value.clone().compare(Op::Less, high)]
}

#[test]
fn only_discrete_types_have_neighbours() {
    assert!(!may_hold(&between(&var(0, Type::Integer), Expr::integer(17), Expr::integer(18))));
    assert!(!may_hold(&between(&var(0, Type::Date), date("1969-12-30"), date("1969-12-31"))));
    assert!(!may_hold(&between(&var(0, Type::Integer).cast(MONEY), money(-199), money(-101))));
    assert!(may_hold(&between(&var(0, MONEY), money(100), money(101))));
    assert!(may_hold(&between(&var(0, Type::Text), Expr::text("a"), Expr::text("b"))));
}

#[test]
fn unknown_terms_are_evaluated_on_lists() {
    let code = var(0, Type::Text);
    let listed = Expr::Call(Op::In, vec![code.clone(), Expr::text("BE"), Expr::text("NL")], Type::Boolean);
    let short = Expr::Call(Op::Length, vec![code], Type::Integer).equals(Expr::integer(2));
    assert!(implies(std::slice::from_ref(&listed), &short));
    assert!(!implies(std::slice::from_ref(&short), &listed));
    let found = example(&[short, listed.negated()], &[(Var(0), Type::Text)], &Set::default()).unwrap();
    assert_eq!(found[&Var(0)], Value::Text("AA".into()));
}

#[test]
fn a_year_is_a_range_of_days() {
    let day = var(0, Type::Date);
    let in_2020 = Expr::Call(Op::Year, vec![day.clone()], Type::Integer).equals(Expr::integer(2020));
    assert!(implies(&between(&day, date("2019-12-31"), date("2021-01-01")), &in_2020));
    assert!(!implies(&between(&day, date("2019-12-30"), date("2021-01-01")), &in_2020));
}

fn random_condition(random: &mut Gen, depth: u32, nulls: bool) -> Expr {
    let operand = |random: &mut Gen| match *random.choose(&[0, 1, 2, 3, 4, 5]).unwrap() {
        index @ 0..3 => var(index, Type::Integer),
        number => Expr::integer(i64::from(number) - 3),
    };
    let inner = |random: &mut Gen| random_condition(random, depth - 1, nulls);
    let comparisons = [Op::Equal, Op::NotEqual, Op::Less, Op::LessOrEqual, Op::Greater, Op::GreaterOrEqual];
    match random.choose(&[0, 1, 2, 3, 4, 5, 6, 7]).unwrap() {
        0 if depth > 0 => Expr::all([inner(random), inner(random)]),
        1 if depth > 0 => Expr::any([inner(random), inner(random)]),
        2 if depth > 0 => inner(random).negated(),
        3 if depth > 0 => inner(random).untrue(),
        4 => Expr::Call(Op::In, vec![operand(random), operand(random), operand(random)], Type::Boolean),
        5 if nulls => operand(random).null_test(),
        _ => operand(random).compare(random.choose(&comparisons).unwrap().clone(), operand(random)),
    }
}

#[test]
fn agrees_with_trying_every_value() {
    let mut random = Gen::from_size_and_seed(10, 1);
    for round in 0..300 {
        let nulls = round % 2 == 0;
        let mut conditions: Vec<Expr> = (0..4).map(|_| random_condition(&mut random, 2, nulls)).collect();
        let vars = [0, 1, 2].map(|index| (Var(index), Type::Integer));
        if nulls {
            let tests = vars.map(|(index, ty)| Expr::Var(index, ty).null_test());
            conditions.push(Expr::any(tests.into_iter().flat_map(|test| [test.clone().negated(), test])));
        }
        let holds = |condition: &Expr, row: &[Value]| {
            condition.evaluate(&|var: Var| row[var.index()].clone()) == Some(Value::Boolean(true))
        };
        let values = (-3..=5).map(Value::Integer).chain(nulls.then_some(Value::Null));
        let (conclusion, premises) = conditions.split_first().unwrap();
        let rows = std::iter::repeat_n(values, 3).multi_cartesian_product();
        let rows = rows.filter(|row| premises.iter().all(|premise| holds(premise, row))).collect_vec();
        assert_eq!(may_hold(premises), !rows.is_empty(), "{premises:?}");
        assert_eq!(implies(premises, conclusion), rows.iter().all(|row| holds(conclusion, row)), "{conditions:?}");
        if !nulls && !rows.is_empty() {
            let row = example(premises, &vars, &Set::default()).unwrap().into_values().collect_vec();
            assert!(premises.iter().all(|premise| holds(premise, &row)), "{premises:?}");
        }
    }
}
