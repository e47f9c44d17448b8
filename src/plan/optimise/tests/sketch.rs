//! Shorthand for writing small plans and looking at what becomes of them.

use itertools::Itertools;

use crate::base::{DataFile, Diagnostic, Expr, Op, Type, Value, Var};
use crate::plan::optimise::walk::relations;
use crate::plan::{Check, Column, JoinKind, Output, Plan, Rel, Stage, StageId, Step, Summary, Table, optimise};

use super::interpreter::{Tables, run};

#[derive(Clone, Debug, Default)]
pub struct Sketch {
    pub plan: Plan,
    tables: Tables,
}

impl Sketch {
    pub fn var(&mut self) -> Var {
        self.plan.names.push("cell".into());
        Var::new(self.plan.names.len() - 1)
    }

    pub fn stage(&mut self, types: impl IntoIterator<Item = Type>) -> StageId {
        let columns = types.into_iter().map(|ty| ("column".into(), ty)).collect();
        self.plan.stages.push(Stage { name: "stage".into(), about: String::new(), columns });
        StageId::new(self.plan.stages.len() - 1)
    }

    /// Has the row's number and two integers, of which 0 stands for null.
    pub fn read(&mut self, rows: &[[i64; 2]]) -> StageId {
        let stage = self.stage([Type::Integer; 3]);
        let cell = |number| if number == 0 { Value::Null } else { Value::Integer(number) };
        self.tables.insert(stage, (1..).zip(rows).map(|(at, row)| [at, row[0], row[1]].map(cell).into()).collect());
        let (folder, options, span) = Default::default();
        let file = DataFile { folder, candidates: Vec::new(), options, span };
        self.plan.steps.push(Step::Read(stage, Table { name: "table".into(), file, columns: Vec::new() }));
        stage
    }

    pub fn table(&mut self) -> StageId {
        self.read(&[[1, 2], [1, 2], [1, 3], [2, 0], [0, 1], [0, 0], [0, 0], [3, 3], [2, 4]])
    }

    pub fn define(&mut self, rel: Rel) -> StageId {
        let stage = self.stage(rel.columns().iter().map(|column| column.ty));
        self.plan.steps.push(Step::Define(stage, rel));
        stage
    }

    pub fn scan(&mut self, stage: StageId) -> Rel {
        let types = self.plan.stages[stage].columns.iter().map(|(_, ty)| *ty).collect_vec();
        Rel::Scan(stage, types.into_iter().map(|ty| Column { var: self.var(), ty }).enumerate().collect())
    }

    pub fn open<const N: usize>(&mut self, stage: StageId) -> (Rel, [Expr; N]) {
        opened(self.scan(stage))
    }

    /// A scan of a new table.
    pub fn source(&mut self) -> (Rel, [Expr; 3]) {
        let table = self.table();
        self.open(table)
    }

    pub fn select(&mut self, rel: Rel, cells: impl IntoIterator<Item = Expr>) -> Rel {
        rel.project(cells.into_iter().map(|cell| (self.var(), cell)).collect())
    }

    pub fn group(&mut self, rel: Rel, keys: &[Expr], summaries: impl IntoIterator<Item = Summary>) -> Rel {
        let keys = keys.iter().map(|key| Column { var: key.as_var().unwrap(), ty: key.ty() }).collect();
        rel.group(keys, summaries.into_iter().map(|summary| (self.var(), summary)).collect())
    }

    /// Of the first `width` columns of each.
    pub fn union(&mut self, width: usize, inputs: impl IntoIterator<Item = Rel>) -> Rel {
        let vars = (0..width).map(|_| self.var()).collect_vec();
        let renamed = |input: Rel| {
            let cells = vars.iter().copied().zip(cells(&input)).collect();
            input.project(cells)
        };
        Rel::Union(inputs.into_iter().map(renamed).collect())
    }

    pub fn check(&mut self, message: &str, faults: Rel, evidence: Option<Rel>) {
        let diagnostic = Diagnostic::error(message);
        self.plan.steps.push(Step::Check(Check { faults, evidence, headings: Vec::new(), diagnostic }));
    }

    pub fn publish(&mut self, rows: Rel) {
        let name = format!("output {}", self.plan.steps.len()).into();
        self.plan.steps.push(Step::Publish(Output { name, columns: Vec::new(), rows }));
    }

    pub fn count_rows(&self, rel: &Rel) -> usize {
        let mut sketch = self.clone();
        sketch.publish(rel.clone());
        run(&sketch.plan, &sketch.tables).values().map(Vec::len).sum()
    }

    /// Asserts that it shows the same rows.
    pub fn optimised(&self) -> Plan {
        let better = optimise(self.plan.clone());
        assert_eq!(run(&better, &self.tables), run(&self.plan, &self.tables), "{:?}\n\n{better:?}", self.plan);
        better
    }

    /// What the relation is optimised to.
    pub fn result(&self, rel: Rel) -> Rel {
        let mut sketch = self.clone();
        sketch.publish(rel);
        relations(sketch.optimised().steps.last_mut().unwrap())[0].clone()
    }

    #[track_caller]
    pub fn expect(&self, rel: Rel, expected: &str) {
        assert_eq!(shape(&self.result(rel)), expected);
    }
}

pub fn cells(rel: &Rel) -> Vec<Expr> {
    rel.columns().into_iter().map(Column::expr).collect()
}

pub fn opened<const N: usize>(rel: Rel) -> (Rel, [Expr; N]) {
    let cells = cells(&rel).try_into().unwrap();
    (rel, cells)
}

pub fn equal(one: &Expr, other: &Expr) -> Expr {
    one.clone().equals(other.clone())
}

pub fn above(expr: &Expr, bound: i64) -> Expr {
    expr.clone().compare(Op::Greater, Expr::integer(bound))
}

pub fn plus(one: &Expr, other: &Expr) -> Expr {
    Expr::Call(Op::Add, vec![one.clone(), other.clone()], Type::Integer)
}

/// Its operators, but for projections that only pick columns.
pub fn shape(rel: &Rel) -> String {
    match rel {
        Rel::Scan(stage, _) => format!("s{}", stage.0),
        Rel::Unit => "unit".into(),
        Rel::Empty(_) => "empty".into(),
        Rel::Filter(input, _) => format!("filter({})", shape(input)),
        Rel::Project(input, cells) if cells.iter().all(|(_, cell)| cell.as_var().is_some()) => shape(input),
        Rel::Project(input, _) => format!("project({})", shape(input)),
        Rel::Join(kind, left, right, _) => format!("{}({}, {})", join_name(*kind), shape(left), shape(right)),
        Rel::Union(inputs) => format!("union({})", inputs.iter().map(shape).join(", ")),
        Rel::Distinct(input) => format!("distinct({})", shape(input)),
        Rel::Group(input, ..) => format!("group({})", shape(input)),
        Rel::Window(input, _) => format!("window({})", shape(input)),
        Rel::Split(input, ..) => format!("split({})", shape(input)),
    }
}

fn join_name(kind: JoinKind) -> String {
    format!("{kind:?}").to_lowercase()
}

/// The steps, but for those that read tables.
pub fn outline(steps: &[Step]) -> String {
    let line = |step: &Step| match step {
        Step::Read(..) => None,
        Step::Define(stage, rel) => Some(format!("s{} = {}", stage.0, shape(rel))),
        Step::Components(stage, rel) => Some(format!("s{} = components({})", stage.0, shape(rel))),
        Step::Repeat(steps) => Some(format!("repeat [{}]", outline(steps))),
        Step::Grow(stage, rel) => Some(format!("s{} += {}", stage.0, shape(rel))),
        Step::Check(check) => Some(format!("check {}", shape(&check.faults))),
        Step::Count(count) => Some(format!("count {}", shape(&count.rows))),
        Step::Publish(output) => Some(format!("publish {}", shape(&output.rows))),
    };
    steps.iter().filter_map(line).join("; ")
}
