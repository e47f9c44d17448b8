//! Runs a plan by nested loops, and panics if it is ill formed.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use crate::base::{Expr, Op, Type, Value, Var};
use crate::plan::{JoinKind, Plan, Rel, SortKey, StageId, Step, Summary, Window};

pub type Rows = Vec<Vec<Value>>;
pub type Tables = BTreeMap<StageId, Rows>;
type Row = BTreeMap<Var, Value>;

/// The sorted rows of each output, count and failed check, by name.
pub fn run(plan: &Plan, tables: &Tables) -> BTreeMap<String, Rows> {
    let mut machine = Machine { plan, tables, stages: Tables::new(), shown: BTreeMap::new() };
    machine.steps(&plan.steps);
    machine.shown
}

struct Machine<'a> {
    plan: &'a Plan,
    tables: &'a Tables,
    stages: Tables,
    shown: BTreeMap<String, Rows>,
}

impl Machine<'_> {
    /// Whether a stage grew.
    fn steps(&mut self, steps: &[Step]) -> bool {
        let mut grew = false;
        for step in steps {
            match step {
                Step::Read(stage, _) => drop(self.stages.insert(*stage, self.tables[stage].clone())),
                Step::Define(stage, rel) => drop(self.stages.insert(*stage, self.table(rel))),
                Step::Components(stage, links) => drop(self.stages.insert(*stage, components(&self.table(links)))),
                Step::Repeat(steps) => self.repeat(steps),
                Step::Grow(stage, rel) => grew |= self.grow(*stage, rel),
                Step::Check(check) if self.rows(&check.faults).is_empty() => {}
                Step::Check(check) => {
                    self.show(&check.diagnostic.message, check.evidence.as_ref().unwrap_or(&check.faults));
                }
                Step::Count(count) => self.show(&count.subject, &count.rows),
                Step::Publish(output) => self.show(&output.name, &output.rows),
            }
        }
        grew
    }

    fn repeat(&mut self, steps: &[Step]) {
        for step in steps {
            if let Step::Grow(stage, _) = step {
                self.stages.insert(*stage, Rows::new());
            }
        }
        while self.steps(steps) {}
    }

    fn grow(&mut self, stage: StageId, rel: &Rel) -> bool {
        let found = self.table(rel);
        let rows = self.stages.get_mut(&stage).unwrap();
        let before = rows.len();
        for row in found {
            if rows.iter().all(|known| known[1..] != row) {
                rows.push([vec![count(rows.len() + 1)], row].concat());
            }
        }
        rows.len() > before
    }

    fn show(&mut self, name: &str, rel: &Rel) {
        self.shown.insert(name.into(), self.table(rel));
    }

    fn table(&self, rel: &Rel) -> Rows {
        let columns = rel.columns();
        assert!(columns.iter().all(|column| column.var.index() < self.plan.names.len()));
        self.rows(rel).iter().map(|row| columns.iter().map(|cell| row[&cell.var].clone()).collect()).sorted().collect()
    }

    fn rows(&self, rel: &Rel) -> Vec<Row> {
        match rel {
            Rel::Scan(stage, columns) => {
                assert!(columns.iter().all(|(at, column)| self.plan.stages[*stage].columns[*at].1 == column.ty));
                let read = |row: &Vec<Value>| columns.iter().map(|(at, cell)| (cell.var, row[*at].clone())).collect();
                self.stages[stage].iter().map(read).collect()
            }
            Rel::Unit => vec![Row::new()],
            Rel::Empty(_) => Vec::new(),
            Rel::Filter(input, condition) => self.rows(input).into_iter().filter(|row| holds(condition, row)).collect(),
            Rel::Project(input, cells) => {
                let project = |row: &Row| cells.iter().map(|(var, cell)| (*var, value(cell, row))).collect();
                self.rows(input).iter().map(project).collect()
            }
            Rel::Join(kind, left, right, on) => self.join(*kind, left, right, on),
            Rel::Union(inputs) => {
                assert!(inputs.iter().map(Rel::columns).all_equal());
                inputs.iter().flat_map(|input| self.rows(input)).collect()
            }
            Rel::Distinct(input) => self.rows(input).into_iter().unique().collect(),
            Rel::Group(input, keys, summaries) => {
                let key = |row: &Row| keys.iter().map(|key| (key.var, row[&key.var].clone())).collect::<Row>();
                let mut groups = self.rows(input).into_iter().into_group_map_by(key);
                if keys.is_empty() {
                    groups.entry(Row::new()).or_default();
                }
                let sum_up = |(key, rows): (Row, Vec<Row>)| {
                    with(&key, summaries.iter().map(|(var, summary)| (*var, summarise(summary, &rows))))
                };
                groups.into_iter().map(sum_up).collect()
            }
            Rel::Window(input, added) => {
                let rows = self.rows(input);
                let extend = |row| with(row, added.iter().map(|(var, window)| (*var, look(window, row, &rows))));
                rows.iter().map(extend).collect()
            }
            Rel::Split(input, var, text, separator) => {
                let split = |row: &Row| {
                    let Value::Text(text) = value(text, row) else { return Vec::new() };
                    let parts = text.split(separator.as_str()).filter(|part| !part.is_empty());
                    parts.map(|part| with(row, [(*var, Value::Text(part.into()))])).collect()
                };
                self.rows(input).iter().flat_map(split).collect()
            }
        }
    }

    fn join(&self, kind: JoinKind, left: &Rel, right: &Rel, on: &Expr) -> Vec<Row> {
        assert!([left.columns(), right.columns()].concat().iter().map(|column| column.var).all_unique());
        let nulls = right.columns().into_iter().map(|column| (column.var, Value::Null));
        let others = self.rows(right);
        let partners = |row: Row| {
            let pairs = others.iter().map(|other| with(&row, other.clone())).filter(|pair| holds(on, pair));
            let pairs = pairs.collect_vec();
            match (kind, pairs.is_empty()) {
                (JoinKind::Left, true) => vec![with(&row, nulls.clone())],
                (JoinKind::Inner | JoinKind::Left, _) => pairs,
                (JoinKind::Semi, false) | (JoinKind::Anti, true) => vec![row],
                _ => Vec::new(),
            }
        };
        self.rows(left).into_iter().flat_map(partners).collect()
    }
}

fn with(row: &Row, cells: impl IntoIterator<Item = (Var, Value)>) -> Row {
    row.clone().into_iter().chain(cells).collect()
}

fn value(expr: &Expr, row: &Row) -> Value {
    expr.evaluate(&|var| row[&var].clone()).unwrap()
}

fn holds(condition: &Expr, row: &Row) -> bool {
    value(condition, row) == Value::Boolean(true)
}

fn count(number: usize) -> Value {
    Value::Integer(number as i64)
}

/// Sums and averages are of integers.
fn summarise(summary: &Summary, rows: &[Row]) -> Value {
    let values = |expr| rows.iter().map(move |row| value(expr, row)).filter(|value| *value != Value::Null);
    let total = |expr, divisor: usize, ty: Type| {
        let terms = values(expr).map(|value| Expr::Const(value, Type::Integer));
        let sum = terms.reduce(|sum, term| Expr::Call(Op::Add, vec![sum, term], Type::Integer))?;
        Some(value(&Expr::Call(Op::Divide, vec![sum, Expr::integer(divisor as i64)], ty), &Row::new()))
    };
    let result = match summary {
        Summary::Count(expr) => Some(count(values(expr).count())),
        Summary::CountDistinct(expr) => Some(count(values(expr).unique().count())),
        Summary::Min(expr) => values(expr).min(),
        Summary::Max(expr) => values(expr).max(),
        Summary::Sum(expr, ty) => total(expr, 1, *ty),
        Summary::Avg(expr, ty) => total(expr, values(expr).count(), *ty),
        Summary::First(expr, keys) => {
            let stated = rows.iter().filter(|row| value(expr, row) != Value::Null);
            stated.min_by(|one, other| order(keys, one, other)).map(|row| value(expr, row))
        }
    };
    result.unwrap_or(Value::Null)
}

fn look(window: &Window, row: &Row, rows: &[Row]) -> Value {
    let (Window::Count(shared) | Window::Rank(shared, _)) = window;
    let peers = rows.iter().filter(|other| shared.iter().all(|expr| value(expr, row) == value(expr, other)));
    match window {
        Window::Count(_) => count(peers.count()),
        Window::Rank(_, keys) => count(1 + peers.filter(|other| order(keys, other, row).is_lt()).count()),
    }
}

fn order(keys: &[SortKey], one: &Row, other: &Row) -> Ordering {
    let by = |key: &SortKey| {
        let (one, other) = (value(&key.expr, one), value(&key.expr, other));
        let nulls = (one == Value::Null).cmp(&(other == Value::Null));
        nulls.then(if key.descending { other.cmp(&one) } else { one.cmp(&other) })
    };
    keys.iter().map(by).fold(Ordering::Equal, Ordering::then)
}

fn components(links: &Rows) -> Rows {
    let mut least: BTreeMap<&Value, &Value> = links.iter().flatten().map(|end| (end, end)).collect();
    for (_, link) in iproduct!(links, links) {
        let lower = least[&link[0]].min(least[&link[1]]);
        least.extend(link.iter().map(|end| (end, lower)));
    }
    least.into_iter().map(|(end, least)| vec![end.clone(), least.clone()]).collect()
}
