//! A relation whose cells are known by the variables of a question or a view.

use crate::base::{Diagnostic, Expr, Map, Name, Op, Type, Var};
use crate::plan::{Check, Column, Heading, JoinKind, Plan, Rel, Stage, StageId, Step, Summary};

/// A value, or the cells that identify an object.
pub(super) type Slot = Vec<Expr>;

#[derive(Clone)]
pub(super) struct Rows {
    pub rel: Rel,
    pub slots: Map<Var, Slot>,
}

impl Rows {
    pub fn unit() -> Rows {
        Rows { rel: Rel::Unit, slots: Map::default() }
    }

    pub fn filter(self, condition: Expr) -> Rows {
        Rows { rel: self.rel.filter(condition), ..self }
    }

    /// An expression over variables as one over cells. A variable that nothing has given is null.
    pub fn evaluate(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |var, ty| self.slots.get(&var).map_or(Expr::null(ty), |slot| slot[0].clone().cast(ty)))
    }

    /// Gives `var` a slot or, if it has one, keeps the rows where the two are equal.
    pub fn bind(mut self, var: Var, slot: Slot) -> Rows {
        match self.slots.get(&var) {
            Some(known) => {
                let equal = agree(known, &slot, Op::Equal);
                self.filter(equal)
            }
            None => {
                self.slots.insert(var, slot);
                self
            }
        }
    }

    /// Joins on the shared variables. The slots of `other` must be plain columns if the join is a left one.
    pub fn join(mut self, kind: JoinKind, other: Rows, comparison: Op) -> Rows {
        let mut on = Vec::new();
        for (var, slot) in other.slots {
            match self.slots.get(&var) {
                Some(known) => on.push(agree(known, &slot, comparison.clone())),
                None if matches!(kind, JoinKind::Inner | JoinKind::Left) => _ = self.slots.insert(var, slot),
                None => {}
            }
        }
        if self.rel == Rel::Unit && kind == JoinKind::Inner {
            return Rows { rel: other.rel.filter(Expr::all(on)), ..self };
        }
        Rows { rel: self.rel.join(kind, other.rel, Expr::all(on)), ..self }
    }
}

pub(super) fn agree(one: &[Expr], other: &[Expr], comparison: Op) -> Expr {
    Expr::all(one.iter().zip(other).map(|(one, other)| one.clone().compare(comparison.clone(), other.clone())))
}

pub(super) fn exprs(columns: &[Column]) -> Vec<Expr> {
    columns.iter().map(|column| column.expr()).collect()
}

/// A database may inline a column wherever it is used, which doubles with each step of a chain. Past this many parts,
/// the chain so far is kept in a stage.
const MAX_INLINED: usize = 300;

/// Whether the expression, with the definitions of its columns spelled out, has at most `parts` parts.
fn fits_inlined(mut rel: &Rel, expr: &Expr, parts: &mut usize) -> bool {
    let Some(left) = parts.checked_sub(1) else { return false };
    *parts = left;
    let var = match expr {
        Expr::Const(..) => return true,
        Expr::Call(_, args, _) => return args.iter().all(|arg| fits_inlined(rel, arg, parts)),
        Expr::Var(var, _) => *var,
    };
    loop {
        rel = match rel {
            Rel::Project(input, cells) => match cells.iter().rfind(|(own, _)| *own == var) {
                Some((_, definition)) if definition != expr => return fits_inlined(input, definition, parts),
                _ => input,
            },
            Rel::Filter(input, _) | Rel::Join(_, input, ..) => input,
            _ => return true,
        }
    }
}

/// The operations that make new columns, and so need the plan's names.
impl Plan {
    pub(super) fn column(&mut self, name: impl Into<Name>, ty: Type) -> Column {
        self.names.push(name.into());
        Column { var: Var::new(self.names.len() - 1), ty }
    }

    pub(super) fn name_of(&self, expr: &Expr) -> Name {
        expr.vars().first().map_or("value".into(), |var| self.names[var.index()].clone())
    }

    /// These cells alone, as new columns.
    pub(super) fn select(&mut self, rel: Rel, cells: impl IntoIterator<Item = (Name, Expr)>) -> (Rel, Vec<Column>) {
        let cells: Vec<(Column, Expr)> =
            cells.into_iter().map(|(name, expr)| (self.column(name, expr.ty()), expr)).collect();
        let columns = cells.iter().map(|(column, _)| *column).collect();
        (rel.project(cells.into_iter().map(|(column, expr)| (column.var, expr)).collect()), columns)
    }

    /// Adds a column, so that using the expression twice does not spell it twice.
    pub(super) fn extend(&mut self, rel: &mut Rel, name: impl Into<Name>, expr: Expr) -> Expr {
        if !matches!(expr, Expr::Call(..)) {
            return expr;
        }
        let added = self.column(name, expr.ty());
        if !expr.vars().is_empty() && !fits_inlined(rel, &expr, &mut { MAX_INLINED }) && !matches!(rel, Rel::Scan(..)) {
            *rel = self.keep(
                "so_far",
                "Values that further ones are computed from.".into(),
                std::mem::replace(rel, Rel::Unit),
            );
        }
        let kept = rel.columns().into_iter().map(|column| (column.var, column.expr()));
        let cells = kept.chain([(added.var, expr)]).collect();
        *rel = std::mem::replace(rel, Rel::Unit).project(cells);
        added.expr()
    }

    pub(super) fn summarise(
        &mut self,
        summaries: &mut Vec<(Var, Summary)>,
        name: impl Into<Name>,
        summary: Summary,
    ) -> Expr {
        let column = self.column(name, summary.ty());
        summaries.push((column.var, summary));
        column.expr()
    }

    /// All the rows of the inputs, whose cells are in the order of `columns`.
    pub(super) fn stack(inputs: Vec<(Rel, Vec<Expr>)>, columns: &[Column]) -> Rel {
        let aligned =
            |(rel, cells): (Rel, Vec<Expr>)| rel.project(columns.iter().map(|column| column.var).zip(cells).collect());
        let mut inputs: Vec<Rel> = inputs.into_iter().map(aligned).collect();
        if inputs.len() > 1 { Rel::Union(inputs) } else { inputs.pop().unwrap_or(Rel::Empty(columns.to_vec())) }
    }

    pub(super) fn stage(&mut self, name: impl Into<Name>, about: String, columns: Vec<(Name, Type)>) -> StageId {
        self.stages.push(Stage { name: name.into(), about, columns });
        StageId::new(self.stages.len() - 1)
    }

    pub(super) fn define(&mut self, name: impl Into<Name>, about: String, rel: Rel) -> StageId {
        let columns =
            rel.columns().into_iter().map(|column| (self.names[column.var.index()].clone(), column.ty)).collect();
        let stage = self.stage(name, about, columns);
        self.steps.push(Step::Define(stage, rel));
        stage
    }

    /// Computes `rel` once. The result has the same columns, and may be cloned into several steps.
    pub(super) fn keep(&mut self, name: impl Into<Name>, about: String, rel: Rel) -> Rel {
        let columns = rel.columns();
        Rel::Scan(self.define(name, about, rel), columns.into_iter().enumerate().collect())
    }

    /// A stage under new columns.
    pub(super) fn scan(&mut self, stage: StageId) -> (Rel, Vec<Expr>) {
        let declared = self.stages[stage].columns.clone();
        let columns: Vec<Column> = declared.into_iter().map(|(name, ty)| self.column(name, ty)).collect();
        (Rel::Scan(stage, columns.iter().copied().enumerate().collect()), exprs(&columns))
    }

    /// The same rows under new columns, so that they can be joined to themselves.
    pub(super) fn copy(&mut self, rows: &Rows) -> Rows {
        let cells: Vec<(Name, Expr)> =
            rows.slots.values().flatten().map(|cell| (self.name_of(cell), cell.clone())).collect();
        let (rel, columns) = self.select(rows.rel.clone(), cells);
        let mut cells = exprs(&columns).into_iter();
        Rows {
            rel,
            slots: rows.slots.iter().map(|(&var, slot)| (var, cells.by_ref().take(slot.len()).collect())).collect(),
        }
    }

    /// Fails the load if `faults` has a row, and shows these cells of it.
    pub(super) fn check(&mut self, faults: Rel, shown: Vec<(Heading, Expr)>, diagnostic: Diagnostic) {
        let (faults, headings) = self.show(faults, shown);
        self.steps.push(Step::Check(Check { faults, evidence: None, headings, diagnostic }));
    }

    /// As [`Self::check`], showing each value once, the most frequent first, with the first place that has it.
    pub(super) fn check_values(
        &mut self,
        faults: Rel,
        values: Vec<(Name, Expr)>,
        place: Option<Expr>,
        diagnostic: Diagnostic,
    ) {
        let (faults, columns) =
            self.select(faults, values.iter().cloned().chain(place.map(|place| ("place".into(), place))));
        let (keys, place) = columns.split_at(values.len());
        let mut summaries = Vec::new();
        let count = self.summarise(&mut summaries, "rows", Summary::Count(Expr::integer(1)));
        let first = place
            .first()
            .map(|place| (Heading::Place, self.summarise(&mut summaries, "place", Summary::Min(place.expr()))));
        let values = values.into_iter().map(|(name, _)| Heading::Value(name)).zip(exprs(keys));
        let shown = [(Heading::Frequency, count.clone())].into_iter().chain(values).chain(first).collect();
        self.check(
            faults.group(keys.to_vec(), summaries).filter(count.compare(Op::Greater, Expr::integer(0))),
            shown,
            diagnostic,
        );
    }

    pub(super) fn show(&mut self, rel: Rel, shown: Vec<(Heading, Expr)>) -> (Rel, Vec<Heading>) {
        let name = |heading: &Heading| match heading {
            Heading::Value(name) | Heading::Object(name) => name.clone(),
            Heading::Place => "place".into(),
            Heading::Frequency => "rows".into(),
        };
        let cells: Vec<_> = shown.iter().map(|(heading, cell)| (name(heading), cell.clone())).collect();
        (self.select(rel, cells).0, shown.into_iter().map(|(heading, _)| heading).collect())
    }

    /// The rows that share these cells with another row.
    pub(super) fn repeated(&mut self, rel: Rel, cells: Vec<Expr>) -> Rel {
        let named: Vec<_> = cells.iter().map(|cell| (self.name_of(cell), cell.clone())).collect();
        let (keys, columns) = self.select(rel.clone(), named);
        let mut summaries = Vec::new();
        let count = self.summarise(&mut summaries, "rows", Summary::Count(Expr::integer(1)));
        let shared = keys.group(columns.clone(), summaries).filter(count.compare(Op::Greater, Expr::integer(1)));
        rel.join(JoinKind::Semi, shared, agree(&cells, &exprs(&columns), Op::Equal))
    }
}
