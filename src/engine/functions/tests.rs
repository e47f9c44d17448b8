//! The embedded engine against the scalar definitions, and each operator against rows worked out by hand.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::datasource::MemTable;
use datafusion::prelude::{SessionConfig, SessionContext};
use itertools::Itertools;
use quickcheck::Gen;

use super::arrays::{Cells, collect};
use super::{arrow_type, register, register_external};
use crate::base::samples::{self, constant};
use crate::base::scalar::Scalar;
use crate::base::{Expr, Op, Type, Value, Var};
use crate::plan::{Column, JoinKind, Plan, Rel, SortKey, Stage, StageId, Summary, Window};
use crate::sql::{self, Dialect, Names};

struct Session {
    context: SessionContext,
    plan: Plan,
}

impl Session {
    fn new() -> Self {
        let context = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(2));
        register(&context);
        Self { context, plan: Plan::default() }
    }

    fn var(&mut self) -> Var {
        self.plan.names.push(["Same \"name\"", "same name"][self.plan.names.len() % 2].into());
        Var::new(self.plan.names.len() - 1)
    }

    /// The rows are shared between two partitions.
    fn table(&mut self, types: &[Type], rows: &[Vec<Value>]) -> Rel {
        let columns = types.iter().map(|ty| ("a.b".into(), *ty)).collect();
        self.plan.stages.push(Stage { name: "Select".into(), about: String::new(), columns });
        let (stage, names) = (StageId::new(self.plan.stages.len() - 1), Names::new(&self.plan));
        let batches = <[_; 2]>::from(rows.split_at(rows.len() / 2)).map(|rows| {
            let columns = names.columns(stage).iter().zip(types).enumerate().map(|(position, (name, ty))| {
                (name, collect(*ty, rows.iter().map(|row| Scalar::of(&row[position])?.cast(*ty))), true)
            });
            vec![RecordBatch::try_from_iter_with_nullable(columns).unwrap()]
        });
        let table = MemTable::try_new(batches[0][0].schema(), batches.into()).unwrap();
        self.context.register_table(names.stage(stage), Arc::new(table)).unwrap();
        Rel::Scan(stage, types.iter().map(|&ty| Column { var: self.var(), ty }).enumerate().collect())
    }

    /// Rows are parted by `;` and cells by spaces.
    fn spelled<const N: usize>(&mut self, types: [Type; N], rows: &str) -> (Rel, [Expr; N]) {
        let rows = rows.split(';').map(|row| row.split_whitespace().map(constant).collect()).collect_vec();
        let rel = self.table(&types, &rows);
        let columns = rel.columns();
        (rel, std::array::from_fn(|position| columns[position].expr()))
    }

    fn project(&mut self, rel: &Rel, exprs: impl IntoIterator<Item = Expr>) -> Rel {
        rel.clone().project(exprs.into_iter().map(|expr| (self.var(), expr)).collect())
    }

    fn group(&mut self, rel: &Rel, keys: usize, summaries: impl IntoIterator<Item = Summary>) -> Rel {
        rel.clone()
            .group(rel.columns()[..keys].to_vec(), summaries.into_iter().map(|summary| (self.var(), summary)).collect())
    }

    fn sql(&self, rel: &Rel) -> String {
        sql::query(&self.plan, &Names::new(&self.plan), rel, Dialect::Embedded)
    }

    fn batches(&self, sql: &str) -> Vec<RecordBatch> {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime
            .block_on(async { self.context.sql(sql).await?.collect().await })
            .unwrap_or_else(|error| panic!("{error}\n{sql}"))
    }

    /// Sorted. A cell is `None` if no [`Value`] holds it.
    fn rows(&self, rel: &Rel) -> Vec<Vec<Option<Value>>> {
        let (columns, batches) = (rel.columns(), self.batches(&self.sql(rel)));
        let rows =
            batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row))).map(|(batch, row)| {
                let cells = batch.columns().iter().zip(&columns).map(|(array, column)| {
                    assert_eq!(*array.data_type(), arrow_type(column.ty), "{}", self.sql(rel));
                    Cells::new(array).unwrap().get(row).map_or(Some(Value::Null), |cell| cell.into_value(column.ty))
                });
                cells.collect_vec()
            });
        rows.sorted().collect()
    }

    #[track_caller]
    fn expect(&self, rel: &Rel, expected: &str) {
        let rows = self.rows(rel).into_iter().map(|row| row.into_iter().flatten().join(" ")).join("; ");
        assert_eq!(rows, expected, "{}", self.sql(rel));
    }
}

const CENTS: Type = Type::Decimal { precision: 18, scale: 2 };

#[test]
fn every_operation_agrees_with_its_definition() {
    let (random, mut session) = (&mut Gen::from_size_and_seed(0, 2), Session::new());
    let rows = (0..60).map(|number| [samples::row(random), vec![Value::Integer(number)]].concat()).collect_vec();
    let table = session.table(&[samples::types(), vec![Type::Integer]].concat(), &rows);
    let number = Expr::Var(Var::new(samples::types().len()), Type::Integer);
    for op in samples::operations() {
        let calls = [0, 0, 0, 0, 0, 0, 1, 1, 2].map(|depth| samples::call(random, &op, depth));
        let exprs = [number.clone(), calls[8].failure()].into_iter().chain(calls).collect_vec();
        let computed = session.project(&table, exprs.clone());
        for (row, found) in rows.iter().zip_eq(session.rows(&computed)) {
            for (expr, found) in exprs.iter().zip(found) {
                let value_of = |var: Var| row[var.index()].clone();
                assert_eq!(found, expr.evaluate(&value_of), "{}", expr.display(&|var| value_of(var).to_string()));
            }
        }
    }
}

#[test]
fn joins_treat_nulls_as_each_condition_says() {
    let mut session = Session::new();
    let (left, [a, b]) = session.spelled([Type::Integer, Type::Text], "1 null; null 'x'; 2 'y'; 3 '0'");
    let (right, [c, d]) = session.spelled([Type::Integer, Type::Text], "1 null; null 'x'; 2 'y'; 3 null");
    let on = Expr::all([a.equals(c.clone()), b.compare(Op::Same, d)]);
    let right = right.filter(c.compare(Op::Less, Expr::integer(9)));
    let join = |kind| left.clone().join(kind, right.clone(), on.clone());
    session.expect(&join(JoinKind::Inner), "1 null 1 null; 2 'y' 2 'y'");
    session.expect(&join(JoinKind::Left), "null 'x' null null; 1 null 1 null; 2 'y' 2 'y'; 3 '0' null null");
    session.expect(&join(JoinKind::Semi), "1 null; 2 'y'");
    session.expect(&join(JoinKind::Anti), "null 'x'; 3 '0'");
    let explained = format!("{:?}", session.batches(&format!("EXPLAIN {}", session.sql(&join(JoinKind::Anti)))));
    assert!(explained.contains("HashJoinExec") && !explained.contains("filter="), "{explained}");
}

#[test]
fn a_left_join_makes_constants_null_too() {
    let mut session = Session::new();
    let (left, [a]) = session.spelled([Type::Integer], "1; 2");
    let flag = session.project(&Rel::Unit, [Expr::TRUE]);
    session.expect(&left.join(JoinKind::Left, flag, a.equals(Expr::integer(2))), "1 null; 2 true");
}

#[test]
fn relations_need_no_columns() {
    let mut session = Session::new();
    let (table, [a]) = session.spelled([Type::Integer], "1; 2; 3");
    let (bare, counted) = (session.project(&table, []), session.group(&table, 0, [Summary::Count(a)]));
    let (one, none) = (session.project(&counted, []), Rel::Empty(Vec::new()));
    let united = Rel::Union(vec![bare.clone(), Rel::Unit, none.clone()]);
    let [semi, anti] = [JoinKind::Semi, JoinKind::Anti].map(|kind| table.clone().join(kind, none.clone(), Expr::TRUE));
    let counts = [bare.distinct(), one, none, united, semi, anti].map(|rel| session.rows(&rel).len());
    assert_eq!(counts, [1, 1, 0, 4, 0, 3]);
}

#[test]
fn sums_are_exact_and_null_when_they_do_not_fit() {
    let mut session = Session::new();
    let rows =
        "1 9223372036854775807 1e300; 2 9223372036854775807 1e-1; 1 1 1e-300; 3 null null; 1 -6 -1e300; 2 1 2e-1";
    let (table, [_, whole, float]) = session.spelled([Type::Integer, Type::Integer, Type::Float], rows);
    let sums =
        [Summary::Sum(whole.clone(), Type::Integer), Summary::Sum(float, Type::Float), Summary::Sum(whole, CENTS)];
    let grouped = session.group(&table, 1, sums);
    session.expect(&grouped, "1 9223372036854775802 1e-300 null; 2 null 0.3 null; 3 null null null");
    let (table, [price]) = session.spelled([CENTS], "-0.01; null; -0.02");
    let means = session.group(&table, 0, [Summary::Avg(price.clone(), CENTS), Summary::Avg(price, Type::Float)]);
    session.expect(&means, "-0.02 -0.015");
}

#[test]
fn first_skips_nulls_and_breaks_ties_by_value() {
    let mut session = Session::new();
    let rows = "1 'b' 5; 1 null 9; 2 null 1; 1 'z' null; 1 'a' 5; 1 'c' 2; 3 'n' null; 1 'c' 3";
    let (table, [_, name, seen]) = session.spelled([Type::Integer, Type::Text, Type::Integer], rows);
    let first = |descending| Summary::First(name.clone(), vec![SortKey { expr: seen.clone(), descending }]);
    let late = seen.clone().compare(Op::Greater, Expr::integer(4));
    let summaries = [first(true), first(false), Summary::CountDistinct(name.clone()), Summary::Max(late)];
    let [grouped, whole] = [1, 0].map(|keys| session.group(&table, keys, summaries.clone()));
    session.expect(&grouped, "1 'a' 'c' 4 true; 2 null null 0 false; 3 'n' 'n' 1 null");
    session.expect(&whole, "'a' 'c' 5 true");
    let having = grouped.clone().filter(grouped.columns()[4].expr());
    assert_eq!(session.sql(&having).matches("SELECT").count(), 1);
    session.expect(&having, "1 'a' 'c' 4 true");
}

#[test]
fn windows_count_and_rank() {
    let mut session = Session::new();
    let (table, [key, score]) = session.spelled([Type::Integer; 2], "1 5; 1 null; 1 5; 1 2; null 0");
    let rank = Window::Rank(vec![key.clone(), Expr::integer(7)], vec![SortKey { expr: score, descending: true }]);
    let windows = [Window::Count(vec![key]), rank].map(|window| (session.var(), window));
    session.expect(&Rel::Window(Box::new(table), windows.into()), "null 0 1 1; 1 null 4 4; 1 2 4 3; 1 5 4 1; 1 5 4 1");
}

#[test]
fn split_gives_the_parts_that_are_not_empty() {
    let mut session = Session::new();
    let (table, [_, text]) = session.spelled([Type::Integer, Type::Text], "1 'é,,b,'; 2 ''; 3 null");
    let parts = Rel::Split(Box::new(table), session.var(), text, ",".into());
    session.expect(&parts, "1 'é,,b,' 'b'; 1 'é,,b,' 'é'");
    let (table, [number, text]) = session.spelled([Type::Integer, Type::Text], "1 'a,b'; 2 null");
    let swapped = session.project(&table.distinct(), [text, number]);
    let text = swapped.columns()[0].expr();
    let parts = Rel::Split(Box::new(swapped), session.var(), text, "".into());
    session.expect(&parts, "'a,b' 1 'a,b'");
}

#[test]
fn long_unions_and_conditions_stay_shallow() {
    let mut session = Session::new();
    let (table, [a]) = session.spelled([Type::Integer], "1; 2");
    let united = Rel::Union(vec![table; 1000]);
    let others = Expr::all((2..600).map(|limit| a.clone().compare(Op::NotEqual, Expr::integer(limit))));
    let marked = session.project(&united.distinct(), [a]);
    let others = others.rename(|_| marked.columns()[0].var);
    let counted = session.group(&marked, 0, [Summary::Count(Expr::TRUE.only_if(others))]);
    session.expect(&counted, "1");
}

#[test]
fn external_functions_see_no_nulls() {
    let mut session = Session::new();
    let (table, [text]) = session.spelled([Type::Text], "'ab'; null");
    let describe = |inputs: &[Value]| Ok(vec![Value::Null, Value::Integer(inputs[0].to_string().len() as i64)]);
    register_external(&session.context, "My \"size\"", 1, CENTS, Arc::new(describe));
    let sizes = session.project(&table, [Expr::Call(Op::External("My \"size\"".into(), 1), vec![text], CENTS)]);
    session.expect(&sizes, "null; 4.00");
}
