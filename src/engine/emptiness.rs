//! Sees from counts alone that a relation has no rows, which spares most checks their query.

use hashbrown::HashSet;

use crate::base::{Expr, Op, Value, Var};
use crate::plan::{JoinKind, Rel, StageId};

/// The number of rows in a stage, and of nulls in each of its columns.
#[derive(Clone, Default)]
pub struct Census {
    pub rows: usize,
    pub nulls: Vec<usize>,
}

pub fn is_surely_empty(rel: &Rel, stages: &[Census]) -> bool {
    known(rel, stages).is_none()
}

/// What is sure about every row of a relation.
#[derive(Default)]
struct Known {
    always_null: HashSet<Var>,
    never_null: HashSet<Var>,
}

/// `None` if there is no row.
fn known(rel: &Rel, stages: &[Census]) -> Option<Known> {
    let of = |rel| known(rel, stages);
    match rel {
        Rel::Empty(_) => None,
        Rel::Scan(stage, columns) => scanned(*stage, columns.iter().map(|(at, column)| (*at, column.var)), stages),
        Rel::Filter(input, condition) => of(input).filter(|known| known.may_be(true, condition)),
        Rel::Project(input, cells) => of(input).map(|known| {
            let vars = |null: bool| {
                cells.iter().filter(|(_, expr)| !known.may_be_null(!null, expr)).map(|cell| cell.0).collect()
            };
            Known { always_null: vars(true), never_null: vars(false) }
        }),
        Rel::Distinct(input) | Rel::Window(input, _) | Rel::Split(input, ..) => of(input),
        Rel::Join(JoinKind::Left | JoinKind::Anti, left, ..) => of(left),
        Rel::Join(JoinKind::Inner | JoinKind::Semi, left, right, _) => of(right).and_then(|_| of(left)),
        Rel::Union(inputs) => inputs.iter().find_map(of).map(|_| Known::default()),
        Rel::Group(input, keys, _) if !keys.is_empty() => of(input).map(|_| Known::default()),
        Rel::Group(..) | Rel::Unit => Some(Known::default()),
    }
}

fn scanned(stage: StageId, columns: impl Iterator<Item = (usize, Var)> + Clone, stages: &[Census]) -> Option<Known> {
    let Census { rows, nulls } = &stages[stage.index()];
    let with_nulls = |count| columns.clone().filter(|(at, _)| nulls[*at] == count).map(|(_, var)| var).collect();
    (*rows > 0).then(|| Known { always_null: with_nulls(*rows), never_null: with_nulls(0) })
}

impl Known {
    /// Whether the condition can have this truth value.
    fn may_be(&self, truth: bool, condition: &Expr) -> bool {
        match condition {
            Expr::Const(value, _) => *value == Value::Boolean(truth),
            Expr::Call(Op::Not, args, _) => self.may_be(!truth, &args[0]),
            Expr::Call(Op::IsNull, args, _) => self.may_be_null(truth, &args[0]),
            Expr::Call(op @ (Op::And | Op::Or), args, _) => {
                let mut parts = args.iter().map(|arg| self.may_be(truth, arg));
                if (*op == Op::And) == truth { parts.all(|may| may) } else { parts.any(|may| may) }
            }
            _ => true,
        }
    }

    /// Whether the expression can be null or, if `null` is false, can be anything else.
    fn may_be_null(&self, null: bool, expr: &Expr) -> bool {
        match expr {
            Expr::Var(var, _) => !if null { &self.never_null } else { &self.always_null }.contains(var),
            Expr::Const(value, _) => (*value == Value::Null) == null,
            Expr::Call(Op::Coalesce, args, _) => {
                let mut parts = args.iter().map(|arg| self.may_be_null(null, arg));
                if null { parts.all(|may| may) } else { parts.any(|may| may) }
            }
            Expr::Call(..) => true,
        }
    }
}
