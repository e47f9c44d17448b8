//! Each rule fires where it should and holds back where it must.

use crate::base::{Expr, Op, Type};
use crate::plan::JoinKind::{Anti, Inner, Left, Semi};
use crate::plan::{Rel, Summary, Window};

use super::sketch::{Sketch, above, cells, equal, opened, plus};

#[test]
fn filters_merge_and_pass_unions_and_distinct() {
    let mut sketch = Sketch::default();
    let inputs = [sketch.source().0, sketch.source().0];
    let (union, [_, key]) = opened(sketch.union(2, inputs).distinct());
    sketch.expect(union.filter(above(&key, 0)).filter(above(&key, 1)), "distinct(union(filter(s0), filter(s1)))");
}

#[test]
fn a_filter_passes_a_projection_unless_it_would_copy_a_costly_cell() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let (rel, [key, sum]) = opened(sketch.select(scan, [key.clone(), plus(&key, &amount)]));
    sketch.expect(rel.filter(Expr::all([above(&key, 1), above(&sum, 2)])), "filter(project(filter(s0)))");
}

#[test]
fn a_filter_passes_a_group_or_window_only_on_its_keys() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let window = Rel::Window(Box::new(scan.clone()), vec![(sketch.var(), Window::Count(vec![key.clone()]))]);
    sketch.expect(window.clone().filter(above(&key, 1)), "window(filter(s0))");
    sketch.expect(window.filter(above(&amount, 2)), "filter(window(s0))");
    let (group, [key, most]) = opened(sketch.group(scan, &[key], [Summary::Max(amount)]));
    sketch.expect(group.filter(Expr::all([above(&key, 1), above(&most, 2)])), "filter(group(filter(s0)))");
}

#[test]
fn conditions_reach_the_sides_of_a_join_that_they_may() {
    let mut sketch = Sketch::default();
    let ((left, [_, ours, _]), (right, [_, theirs, amount])) = (sketch.source(), sketch.source());
    let join = |kind, more| left.clone().join(kind, right.clone(), Expr::all([equal(&ours, &theirs), more]));
    let both = Expr::all([above(&ours, 1), above(&amount, 2)]);
    sketch.expect(join(Inner, Expr::TRUE).filter(both.clone()), "inner(filter(s0), filter(s1))");
    sketch.expect(join(Left, Expr::TRUE).filter(both.clone()), "inner(filter(s0), filter(s1))");
    sketch.expect(join(Left, Expr::TRUE).filter(above(&ours, 1)), "left(filter(s0), s1)");
    sketch.expect(join(Left, Expr::TRUE).filter(amount.null_test()), "filter(left(s0, s1))");
    sketch.expect(join(Semi, both.clone()), "semi(filter(s0), filter(s1))");
    sketch.expect(join(Left, both.clone()), "left(s0, filter(s1))");
    sketch.expect(join(Anti, both), "anti(s0, filter(s1))");
}

#[test]
fn projections_fuse_unless_a_costly_cell_is_read_twice() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let (rel, [sum]) = opened(sketch.select(scan, [plus(&key, &amount)]));
    let once = sketch.select(rel.clone(), [plus(&sum, &Expr::integer(1))]);
    sketch.expect(once, "project(s0)");
    let twice = sketch.select(rel, [plus(&sum, &sum)]);
    sketch.expect(twice, "project(project(s0))");
}

#[test]
fn only_an_exact_cast_is_dropped_from_a_chain() {
    let decimal = |precision, scale| Type::Decimal { precision, scale };
    for (between, last, casts) in [
        (decimal(12, 4), decimal(9, 1), 2),
        (decimal(9, 2), decimal(9, 1), 3),
        (decimal(4, 3), decimal(9, 1), 3),
        (decimal(12, 4), Type::Text, 3),
    ] {
        let mut sketch = Sketch::default();
        let (mut rel, _) = sketch.source();
        for ty in [decimal(9, 3), between, last] {
            let converted = cells(&rel).remove(0).cast(ty);
            rel = sketch.select(rel, [converted]);
        }
        assert_eq!(format!("{:?}", sketch.result(rel)).matches("Cast").count(), casts);
    }
}

#[test]
fn keys_make_distinct_group_and_window_needless() {
    let mut sketch = Sketch::default();
    let (scan, [number, key, amount]) = sketch.source();
    sketch.expect(scan.clone().distinct(), "s0");
    let summaries = [Summary::Count(amount.clone()), Summary::Sum(amount.clone(), Type::Float)];
    let group = sketch.group(scan.clone(), std::slice::from_ref(&number), summaries);
    sketch.expect(group, "project(s0)");
    let window = Rel::Window(Box::new(scan.clone()), vec![(sketch.var(), Window::Count(vec![number]))]);
    sketch.expect(window, "project(s0)");
    let keyless = sketch.select(scan, [key, amount]);
    sketch.expect(keyless.distinct(), "distinct(s0)");
}

#[test]
fn a_key_survives_a_join_with_at_most_one_partner() {
    let mut sketch = Sketch::default();
    let ((left, [number, ours, _]), (right, [their_number, theirs, amount])) = (sketch.source(), sketch.source());
    let mut lookup = |to, cell: &Expr| {
        sketch.select(left.clone().join(Left, right.clone(), equal(&ours, to)), [number.clone(), cell.clone()])
    };
    let (one, many) = (lookup(&their_number, &amount), lookup(&theirs, &amount));
    let (unused, multiplying) = (lookup(&their_number, &ours), lookup(&theirs, &ours));
    sketch.expect(one.distinct(), "left(s0, s1)");
    sketch.expect(many.distinct(), "distinct(left(s0, s1))");
    sketch.expect(unused, "s0");
    sketch.expect(multiplying, "left(s0, s1)");
}

#[test]
fn a_distinct_goes_where_duplicates_do_not_count() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let (pairs, [key, amount]) = opened(sketch.select(scan, [key, amount]).distinct());
    let keys = sketch.select(pairs.clone(), [key.clone()]);
    sketch.expect(keys.distinct(), "distinct(s0)");
    let most = sketch.group(pairs.clone(), std::slice::from_ref(&key), [Summary::Max(amount.clone())]);
    sketch.expect(most, "group(s0)");
    let counted = sketch.group(pairs, &[key], [Summary::Count(amount)]);
    sketch.expect(counted, "group(distinct(s0))");
}

#[test]
fn a_self_join_on_a_key_is_one_scan() {
    let mut sketch = Sketch::default();
    let table = sketch.table();
    let ((left, [ours, key, _]), (right, [theirs, their_key, amount])) = (sketch.open(table), sketch.open(table));
    let right = right.filter(above(&amount, 2));
    for (kind, expected) in [(Inner, "filter(s0)"), (Left, "project(s0)"), (Semi, "filter(s0)"), (Anti, "filter(s0)")] {
        sketch.expect(left.clone().join(kind, right.clone(), equal(&ours, &theirs)), expected);
    }
    sketch.expect(left.clone().join(Inner, right.clone(), equal(&key, &their_key)), "inner(s0, filter(s0))");

    let (other, [_, other_key, _]) = sketch.source();
    let pairs = left.join(Inner, other, equal(&key, &other_key));
    sketch.expect(pairs.clone().join(Left, right.clone(), equal(&ours, &theirs)), "project(inner(s0, s1))");
    sketch.expect(right.join(Inner, pairs, equal(&ours, &theirs)), "inner(filter(s0), s1)");
}

#[test]
fn a_null_key_does_not_find_itself() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let group = sketch.group(scan, &[key], [Summary::Max(amount)]);
    let entity = sketch.define(group);
    let ((left, [ours, _]), (right, [theirs, _])) = (sketch.open(entity), sketch.open(entity));
    sketch.expect(left.join(Inner, right, equal(&ours, &theirs)), "filter(s1)");
}

#[test]
fn unions_flatten() {
    let mut sketch = Sketch::default();
    let [first, second, third] = [(); 3].map(|()| sketch.source().0);
    let inner = sketch.union(3, [first, second]);
    let outer = sketch.union(2, [inner, third]);
    sketch.expect(outer, "union(s0, s1, s2)");
}

#[test]
fn joins_that_share_a_side_are_factored() {
    for (kind, shares_left, expected) in [
        (Inner, true, "inner(s0, union(s1, s2))"),
        (Left, false, "left(union(s1, s2), s0)"),
        (Left, true, "union(left(s0, s1), left(s0, s2))"),
    ] {
        let mut sketch = Sketch::default();
        let table = sketch.table();
        let joins = [(); 2].map(|()| {
            let ((shared, [_, key, _]), (own, [_, own_key, _])) = (sketch.open(table), sketch.source());
            let (left, right) = if shares_left { (shared, own) } else { (own, shared) };
            left.join(kind, right, equal(&key, &own_key))
        });
        let union = sketch.union(6, joins);
        sketch.expect(union, expected);
    }
}

#[test]
fn selections_of_one_stage_merge_only_under_distinct() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let union = sketch.union(2, [scan.clone().filter(above(&key, 1)), scan.filter(above(&amount, 2))]);
    sketch.expect(union.clone().distinct(), "filter(s0)");
    sketch.expect(union, "union(filter(s0), filter(s0))");
}

#[test]
fn null_tests_and_constants_fold() {
    let mut sketch = Sketch::default();
    let (scan, [number, key, _]) = sketch.source();
    let two = plus(&Expr::integer(1), &Expr::integer(1));
    sketch.expect(scan.clone().filter(Expr::all([number.clone().present(), above(&two, 1)])), "s0");
    sketch.expect(scan.clone().filter(Expr::all([key.clone().null_test(), above(&key, 1)])), "empty");
    sketch.expect(scan.clone().filter(equal(&key, &Expr::null(Type::Integer))), "empty");
    let failing = Expr::Call(Op::Remainder, vec![number.clone(), Expr::integer(0)], Type::Integer);
    sketch.expect(scan.clone().filter(failing.null_test()), "filter(s0)");
    let first = sketch.select(scan, [Expr::first_of(vec![number, key], Type::Integer)]);
    sketch.expect(first, "s0");
}

#[test]
fn emptiness_spreads() {
    let mut sketch = Sketch::default();
    let ((some, [key, ..]), (none, [other, ..])) = (sketch.source(), sketch.source());
    let none = none.filter(Expr::FALSE);
    for (kind, expected) in [(Inner, "empty"), (Semi, "empty"), (Left, "project(s0)"), (Anti, "s0")] {
        sketch.expect(some.clone().join(kind, none.clone(), equal(&key, &other)), expected);
    }
    let union = sketch.union(3, [none.clone(), some]);
    sketch.expect(union, "s0");
    let total = sketch.group(none, &[], [Summary::Count(other)]);
    sketch.expect(total, "group(empty)");
}
