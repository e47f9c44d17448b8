//! Whole loads, from plans that are built by hand.

use std::fs;

use itertools::Itertools;
use tempfile::{TempDir, tempdir};

use crate::base::{Diagnostic, Expr, Op, Type, Value, Var};
use crate::plan::{Check, Column, Heading, JoinKind, Output, Plan, ROWS_PER_TABLE, Rel, Stage, StageId, Step, Summary};

use super::fixtures::{relative, table, told};
use super::{Format, RunOptions, run};

const PAIR: &[(&str, Type)] = &[("a", Type::Integer), ("b", Type::Integer)];

struct Bench {
    folder: TempDir,
    plan: Plan,
}

impl Bench {
    fn new() -> Self {
        Self { folder: tempdir().unwrap(), plan: Plan::default() }
    }

    fn stage(&mut self, types: impl IntoIterator<Item = Type>) -> StageId {
        let columns = types.into_iter().map(|ty| ("c".into(), ty)).collect();
        self.plan.stages.push(Stage { name: "s".into(), about: String::new(), columns });
        StageId::new(self.plan.stages.len() - 1)
    }

    fn read(&mut self, file: &str, columns: &[(&str, Type)]) -> StageId {
        let types = columns.iter().map(|(_, ty)| *ty);
        let reasons = types.clone().filter(|ty| *ty != Type::Text).map(|_| Type::Text);
        let stage = self.stage([Type::Integer].into_iter().chain(types).chain(reasons));
        self.plan.steps.push(Step::Read(stage, table(self.folder.path(), file, columns)));
        stage
    }

    fn source(&mut self, text: &str, columns: &[(&str, Type)]) -> StageId {
        fs::write(self.folder.path().join("in.csv"), text).unwrap();
        self.read("in.csv", columns)
    }

    fn var(&mut self) -> Var {
        self.plan.names.push("v".into());
        Var::new(self.plan.names.len() - 1)
    }

    fn scan<const N: usize>(&mut self, stage: StageId, positions: [usize; N]) -> (Rel, [Column; N]) {
        let columns = positions.map(|at| Column { var: self.var(), ty: self.plan.stages[stage].columns[at].1 });
        (Rel::Scan(stage, positions.into_iter().zip(columns).collect()), columns)
    }

    fn publish<const N: usize>(&mut self, name: &str, stage: StageId, positions: [usize; N]) {
        let (rows, columns) = (self.scan(stage, positions).0, positions.map(|at| format!("c{at}").into()).into());
        self.plan.steps.push(Step::Publish(Output { name: name.into(), columns, rows }));
    }

    fn check(&mut self, faults: Rel, headings: Vec<Heading>) {
        self.plan.steps.push(Step::Check(Check {
            faults,
            evidence: None,
            headings,
            diagnostic: Diagnostic::error("bad"),
        }));
    }

    fn options(&self) -> RunOptions {
        RunOptions::new(self.folder.path().join("out"))
    }

    /// The report, or else the faults.
    fn run(&self, options: &RunOptions) -> String {
        let folder = self.folder.path();
        run(&self.plan, options)
            .map_or_else(|faults| told(&faults, folder), |report| relative(&report.to_string(), folder))
    }

    fn written(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join("out").join(file)).unwrap()
    }
}

#[test]
fn every_type_survives_both_formats() {
    let money = Type::Decimal { precision: 9, scale: 2 };
    let types = [Type::Text, Type::Integer, money, Type::Float, Type::Boolean, Type::Date, Type::Timestamp];
    let columns = ["c1", "c2", "c3", "c4", "c5", "c6", "c7"].into_iter().zip(types).collect_vec();
    let header = "c1,c2,c3,c4,c5,c6,c7\n";
    let first = "\"a,\"\"\",-1,0.50,0.1,true,2024-03-09,2024-03-09 01:02:03\n";
    let mut bench = Bench::new();
    let stage = bench.source(&format!("{header},2,,,,,\n{first}"), &columns);
    bench.publish("all", stage, [1, 2, 3, 4, 5, 6, 7]);
    bench.run(&bench.options().format(Format::Parquet));
    bench.plan.steps.clear();
    let stage = bench.read("out/all.parquet", &columns);
    bench.publish("all", stage, [1, 2, 3, 4, 5, 6, 7]);
    bench.publish("lone", stage, [5]);
    let report = bench.run(&bench.options()).replace('\\', "/");
    assert!(
        report.ends_with("all   2 rows written to out/all.csv\nlone  2 rows written to out/lone.csv\n"),
        "{report}"
    );
    assert_eq!(bench.written("all.csv"), format!("{header}{first},2,,,,,\n"));
    assert_eq!(bench.written("lone.csv"), "c5\ntrue\n\"\"\n");
}

#[test]
fn every_failed_check_shows_its_rows_and_nothing_is_written() {
    let mut bench = Bench::new();
    let stage = bench.source("a,b\n1,1\n\n2,x\t\n2,\n3,\n4,\n5,\n6,\n", PAIR);
    bench.publish("early", stage, [1]);
    for position in [3, 4] {
        let (rows, [number, reason]) = bench.scan(stage, [0, position]);
        let place = vec![Expr::integer(i64::from(stage.0) * ROWS_PER_TABLE), number.expr()];
        let cells = vec![(bench.var(), Expr::Call(Op::Add, place, Type::Integer)), (reason.var, reason.expr())];
        bench.check(
            rows.filter(reason.expr().present()).project(cells),
            vec![Heading::Place, Heading::Value("b".into())],
        );
    }
    let (rows, [key]) = bench.scan(stage, [1]);
    let groups = rows.group(vec![key], vec![(bench.var(), Summary::Count(key.expr()))]);
    bench.check(groups, vec![Heading::Value("a".into()), Heading::Frequency]);
    let padding = " ".repeat(bench.folder.path().join("t in.csv:4").as_os_str().len() - "row".len());
    let misfit = format!("bad\n1 row:\nrow{padding}  b\nt in.csv:4  `x\\t` is not an integer");
    let repeats = "bad\n6 rows, of which the first 5:\na  rows\n2  2\n1  1\n3  1\n4  1\n5  1";
    assert_eq!(bench.run(&bench.options()), format!("{misfit}\n{repeats}"));
    assert!(!bench.folder.path().join("out").exists());
}

#[test]
fn title_rows_are_accounted_for() {
    let mut bench = Bench::new();
    bench.source("sep=;\r\nPairs;\r\n;\r\na;b\r\n", PAIR);
    assert!(bench.run(&bench.options()).ends_with("t  1 row above the header skipped\n"));
}

#[test]
fn every_unreadable_table_is_reported() {
    let mut bench = Bench::new();
    let stage = bench.read("gone.csv", PAIR);
    bench.publish("pairs", stage, [1]);
    bench.source("a\n", PAIR);
    let told = bench.run(&bench.options());
    assert!(told.contains("there is no file gone.csv") && told.contains("has no column `b`"), "{told}");
}

#[test]
fn components_take_their_least_member() {
    let mut bench = Bench::new();
    let links = (2..20_000).rev().map(|node| format!("{node},{}\n", node - 2)).join("");
    let stage = bench.source(&format!("a,b\n{links}"), PAIR);
    let (components, links) = (bench.stage([Type::Integer; 2]), bench.scan(stage, [1, 2]).0);
    bench.plan.steps.push(Step::Components(components, links));
    bench.publish("least", components, [0, 1]);
    bench.run(&bench.options());
    let expected = (0..20_000).map(|node| format!("{node},{}\n", node % 2)).join("");
    assert_eq!(bench.written("least.csv"), format!("c0,c1\n{expected}"));
}

#[test]
fn recursion_numbers_rows_by_round_and_then_by_value() {
    let mut bench = Bench::new();
    let edges = bench.source("a,b\n3,\n2,3\n1,2\n1,2\n", PAIR);
    let paths = bench.stage([Type::Integer; 3]);
    let direct = bench.scan(edges, [1, 2]).0;
    let ((path, [start, middle]), (edge, [from, end])) = (bench.scan(paths, [1, 2]), bench.scan(edges, [1, 2]));
    let longer = path.join(JoinKind::Inner, edge, middle.expr().equals(from.expr()));
    let longer = longer.project(vec![(start.var, start.expr()), (end.var, end.expr())]);
    bench.plan.steps.push(Step::Repeat(vec![Step::Grow(paths, longer), Step::Grow(paths, direct)]));
    bench.publish("paths", paths, [0, 1, 2]);
    bench.run(&bench.options());
    assert_eq!(bench.written("paths.csv"), "c0,c1,c2\n1,1,2\n2,2,3\n3,3,\n4,1,3\n5,2,\n6,1,\n");
}

#[test]
fn stages_may_have_no_columns() {
    let mut bench = Bench::new();
    let (source, bare, grown) = (bench.source("a,b\n1,2\n3,4\n", PAIR), bench.stage([]), bench.stage([Type::Integer]));
    bench.plan.steps.push(Step::Define(bare, Rel::Scan(source, Vec::new())));
    bench.plan.steps.push(Step::Repeat(vec![Step::Grow(grown, Rel::Scan(bare, Vec::new()))]));
    bench.publish("grown", grown, [0]);
    bench.run(&bench.options());
    assert_eq!(bench.written("grown.csv"), "c0\n1\n");
}

#[test]
fn external_functions_must_be_supplied() {
    let mut bench = Bench::new();
    let stage = bench.source("a,b\n1,2\n", PAIR);
    let (rows, [input]) = bench.scan(stage, [1]);
    let rows =
        rows.project(vec![(bench.var(), Expr::Call(Op::External("name".into(), 0), vec![input.expr()], Type::Text))]);
    bench.plan.steps.push(Step::Publish(Output { name: "named".into(), columns: vec!["name".into()], rows }));
    assert!(bench.run(&bench.options()).starts_with("the external function `name` is not supplied"));
    assert!(bench.run(&bench.options().external("name", |_| Err("offline".into()))).ends_with("failed: offline"));
    bench.run(&bench.options().external("name", |inputs| Ok(vec![Value::Text(format!("no. {}", inputs[0]).into())])));
    assert_eq!(bench.written("named.csv"), "name\nno. 1\n");
}

#[test]
fn outputs_stay_in_their_folder_and_off_the_inputs() {
    let mut bench = Bench::new();
    let stage = bench.source("a,b\n1,2\n", PAIR);
    bench.publish("in", stage, [1]);
    bench.publish("../up", stage, [1]);
    let told = bench.run(&RunOptions::new(bench.folder.path().join("new/..")));
    assert!(told.contains("which this load reads") && told.contains("its name is a path"), "{told}");
}

#[test]
fn a_failed_write_leaves_earlier_output_and_nothing_else() {
    let mut bench = Bench::new();
    let stage = bench.source("a,b\n1,2\n", PAIR);
    bench.publish("first", stage, [1]);
    bench.publish("unwritable", stage, []);
    let (out, options) = (bench.folder.path().join("out"), bench.options().format(Format::Parquet));
    assert!(bench.run(&options).starts_with("cannot write") && !out.exists());
    fs::create_dir(&out).unwrap();
    fs::write(out.join("first.parquet"), "old").unwrap();
    bench.run(&options);
    assert_eq!((bench.written("first.parquet").as_str(), fs::read_dir(out).unwrap().count()), ("old", 1));
}
