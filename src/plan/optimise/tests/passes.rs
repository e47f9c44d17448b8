//! What happens across steps, and to plans that are very wide, long or deep.

use itertools::Itertools;

use crate::base::{Expr, Type};
use crate::plan::JoinKind::{Inner, Left};
use crate::plan::{StageId, Step, Summary, optimise};

use super::sketch::{Sketch, above, cells, equal, opened, outline, plus};

/// The least and the greatest amount of each key.
fn entity(sketch: &mut Sketch, table: StageId) -> StageId {
    let (scan, [_, key, amount]) = sketch.open(table);
    let group = sketch.group(scan, &[key], [Summary::Min(amount.clone()), Summary::Max(amount)]);
    sketch.define(group)
}

/// Adds a loop that finds each pair that a path of the table's rows connects.
fn paths(sketch: &mut Sketch, table: StageId) -> StageId {
    let paths = sketch.stage([Type::Integer; 3]);
    let (known, [_, start, middle]) = sketch.open(paths);
    let (edges, [_, from, to]) = sketch.open(table);
    let longer = sketch.select(known.join(Inner, edges.clone(), equal(&middle, &from)), [start, to.clone()]);
    let edges = sketch.select(edges, [from, to]);
    let found = sketch.union(2, [edges, longer]);
    sketch.plan.steps.push(Step::Repeat(vec![Step::Grow(paths, found)]));
    paths
}

#[test]
fn equal_stages_and_checks_are_shared() {
    let mut sketch = Sketch::default();
    let table = sketch.table();
    for (message, shown) in [("conflict", 1), ("conflict", 2), ("another conflict", 2)] {
        let entity = entity(&mut sketch, table);
        let (scan, columns) = sketch.open::<3>(entity);
        sketch.check(message, scan.clone().filter(equal(&columns[1], &columns[2]).negated()), None);
        let rows = sketch.select(scan, [columns[shown].clone()]);
        sketch.publish(rows);
    }
    let expected = "s1 = group(s0); check filter(s1); publish s1; publish s1; check filter(s1); publish s1";
    assert_eq!(outline(&sketch.optimised().steps), expected);
}

#[test]
fn equal_loops_are_shared_and_unused_ones_dropped() {
    let mut sketch = Sketch::default();
    let (table, other) = (sketch.table(), sketch.table());
    for stage in [table, table].map(|table| paths(&mut sketch, table)) {
        let rows = sketch.scan(stage);
        sketch.publish(rows.distinct());
    }
    paths(&mut sketch, other);
    assert_eq!(outline(&sketch.optimised().steps), "repeat [s2 += union(s0, inner(s2, s0))]; publish s2; publish s2");
}

#[test]
fn a_stage_is_not_inlined_into_or_out_of_a_loop() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, _]) = sketch.source();
    let edges = sketch.define(scan.filter(above(&key, 0)));
    let paths = paths(&mut sketch, edges);
    let rows = sketch.scan(paths);
    let earlier = sketch.stage([Type::Integer; 3]);
    let Some(Step::Repeat(steps)) = sketch.plan.steps.last_mut() else { unreachable!() };
    steps.insert(0, Step::Define(earlier, rows));
    let rows = sketch.scan(earlier);
    sketch.publish(rows);
    let expected = "s1 = filter(s0); repeat [s3 = s2; s2 += union(s1, inner(s2, s1))]; publish s3";
    assert_eq!(outline(&sketch.optimised().steps), expected);
}

#[test]
fn renamings_and_selections_with_one_scan_are_inlined() {
    let mut sketch = Sketch::default();
    let (scan, [_, key, amount]) = sketch.source();
    let renaming = sketch.select(scan.clone(), [amount.clone(), key.clone()]);
    let [renaming, once, twice] =
        [renaming, scan.clone().filter(above(&key, 1)), scan.filter(above(&amount, 1))].map(|rel| sketch.define(rel));
    for stage in [renaming, renaming, once, twice, twice] {
        let rows = sketch.scan(stage);
        sketch.publish(rows);
    }
    let expected = "s3 = filter(s0); publish s0; publish s0; publish filter(s0); publish s3; publish s3";
    assert_eq!(outline(&sketch.optimised().steps), expected);
}

#[test]
fn evidence_keeps_what_it_scans_and_the_rest_is_pruned() {
    let mut sketch = Sketch::default();
    let [first, second, third] = [(); 3].map(|()| sketch.table());
    let (shown, _unused) = (entity(&mut sketch, first), entity(&mut sketch, second));
    let (scan, [_, _, most]) = sketch.open(shown);
    let (evidence, faults) = (sketch.select(scan, [most]), sketch.scan(third));
    sketch.check("fault", faults, Some(evidence));
    let plan = sketch.optimised();
    assert_eq!(outline(&plan.steps), "s3 = group(s0); check s2");
    assert_eq!((plan.steps.len(), plan.stages[shown].columns.len()), (5, 1));
}

#[test]
fn a_check_that_the_facts_of_a_stage_rule_out_disappears() {
    let mut sketch = Sketch::default();
    let (scan, [_, from, to]) = sketch.source();
    let links = sketch.select(scan.filter(Expr::all([from.clone().present(), to.clone().present()])), [from, to]);
    let components = sketch.stage([Type::Integer; 2]);
    sketch.plan.steps.push(Step::Components(components, links));
    let (scan, [member, least]) = sketch.open(components);
    sketch.check("null", scan.clone().filter(least.clone().null_test()), None);
    let (counts, [_, count]) = opened(sketch.group(scan, &[member], [Summary::Count(least)]));
    sketch.check("twice", counts.filter(above(&count, 1)), None);
    assert_eq!(outline(&sketch.optimised().steps), "");
}

#[test]
fn a_wide_group_loses_the_columns_that_nothing_reads() {
    let mut sketch = Sketch::default();
    let inputs = (0..20).map(|source| {
        let (scan, [_, key, amount]) = sketch.source();
        let cells = (0..600).map(|at| if at % 20 == source { amount.clone() } else { Expr::null(Type::Integer) });
        sketch.select(scan, [key].into_iter().chain(cells))
    });
    let inputs = inputs.collect_vec();
    let union = sketch.union(601, inputs);
    let columns = cells(&union);
    let group = sketch.group(union, &columns[..1], columns[1..].iter().cloned().map(Summary::Max));
    let entity = sketch.define(group);
    let scan = sketch.scan(entity);
    let rows = sketch.select(scan.clone(), cells(&scan).into_iter().take(500));
    sketch.publish(rows.distinct());
    let plan = optimise(sketch.plan);
    assert_eq!(plan.stages[entity].columns.len(), 500);
    assert!(outline(&plan.steps).ends_with("project(s19))); publish s20"));
}

#[test]
fn a_filter_reaches_each_of_a_thousand_tables() {
    let mut sketch = Sketch::default();
    let inputs = [(); 1000].map(|()| {
        let (scan, [_, _, amount]) = sketch.source();
        sketch.define(scan.filter(above(&amount, 1)))
    });
    let inputs = inputs.map(|stage| sketch.scan(stage));
    let (union, [_, key]) = opened(sketch.union(2, inputs));
    sketch.publish(union.filter(above(&key, 1)).distinct());
    let tables = (0..1000).map(|table| format!("filter(s{})", 2 * table)).join(", ");
    assert_eq!(outline(&optimise(sketch.plan).steps), format!("publish distinct(union({tables}))"));
}

#[test]
fn deep_stacks_fit_the_stack() {
    let mut sketch = Sketch::default();
    let (table, other) = (sketch.read(&[[1, 2]]), sketch.read(&[[1, 3]]));
    let (mut sums, (mut joins, [_, key, _])) = (sketch.scan(table), sketch.open(table));
    let mut lookups = joins.clone();
    for _ in 0..200 {
        let next = plus(&cells(&sums)[0], &Expr::integer(1));
        sums = sketch.select(sums, [next]);
        let (right, [_, theirs, amount]) = sketch.open(other);
        joins = joins.join(Inner, right, equal(&key, &theirs)).filter(above(&amount, 1));
        let (right, [number, _, _]) = sketch.open(table);
        let on = equal(&cells(&lookups)[0], &number);
        lookups = lookups.join(Left, right, on);
    }
    let shape_of = |rel| {
        let mut sketch = sketch.clone();
        sketch.publish(rel);
        outline(&optimise(sketch.plan).steps)
    };
    assert_eq!(shape_of(sums).matches("project").count(), 13);
    assert_eq!(shape_of(joins).matches("filter(s1)").count(), 200);
    assert_eq!(shape_of(lookups), "publish s0");
}
