//! Relations without names: `Var(n)` is column `n` of an operator's inputs, side by side.
//!
//! Two relations that differ only in their variables are therefore one term.

use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use egg::{Id, Language, RecExpr};
use smallvec::SmallVec;

use crate::base::{Expr, Name, Type, Var};
use crate::plan::{JoinKind, Stage, StageId, Summary, Window};

pub type Term = RecExpr<Node>;

/// A [`crate::plan::Rel`] without its inputs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// All of the stage's columns, so that any two scans of it are equal.
    Scan(StageId),
    Unit,
    Empty(Vec<Type>),
    Filter(Expr),
    Project(Vec<Expr>),
    Join(JoinKind, Expr),
    Union,
    Distinct,
    Group(Vec<usize>, Vec<Summary>),
    Window(Vec<Window>),
    Split(Expr, Name),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub operator: Rc<Operator>,
    pub inputs: SmallVec<[Id; 2]>,
}

impl Node {
    pub fn new(operator: Operator, inputs: &[Id]) -> Self {
        Self { operator: Rc::new(operator), inputs: inputs.into() }
    }
}

impl Language for Node {
    type Discriminant = Discriminant<Operator>;

    fn discriminant(&self) -> Self::Discriminant {
        discriminant(&*self.operator)
    }

    fn matches(&self, other: &Self) -> bool {
        self.inputs.len() == other.inputs.len() && self.operator == other.operator
    }

    fn children(&self) -> &[Id] {
        &self.inputs
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.inputs
    }
}

impl Operator {
    /// The types of its columns, given those of its inputs and of the stages.
    pub fn types(&self, inputs: &[&[Type]], of_stage: impl Fn(StageId) -> Vec<Type>) -> Vec<Type> {
        match self {
            Operator::Scan(stage) => of_stage(*stage),
            Operator::Unit => Vec::new(),
            Operator::Empty(types) => types.clone(),
            Operator::Project(cells) => cells.iter().map(Expr::ty).collect(),
            Operator::Join(JoinKind::Inner | JoinKind::Left, _) => inputs.concat(),
            Operator::Filter(_) | Operator::Join(..) | Operator::Union | Operator::Distinct => inputs[0].to_vec(),
            Operator::Group(keys, summaries) => {
                keys.iter().map(|key| inputs[0][*key]).chain(summaries.iter().map(Summary::ty)).collect()
            }
            Operator::Window(added) => [inputs[0], &vec![Type::Integer; added.len()]].concat(),
            Operator::Split(..) => [inputs[0], &[Type::Text]].concat(),
        }
    }
}

pub fn stage_types(stage: &Stage) -> Vec<Type> {
    stage.columns.iter().map(|(_, ty)| *ty).collect()
}

pub fn column(position: usize, ty: Type) -> Expr {
    Expr::Var(Var::new(position), ty)
}

/// The cells of a projection that changes nothing.
pub fn identity(types: &[Type]) -> Vec<Expr> {
    types.iter().enumerate().map(|(position, ty)| column(position, *ty)).collect()
}

pub fn position(expr: &Expr) -> Option<usize> {
    expr.as_var().map(Var::index)
}

/// The columns that it reads, with repeats.
pub fn positions(expr: &Expr) -> impl Iterator<Item = usize> + use<> {
    expr.vars().into_iter().map(Var::index)
}

pub fn moved(expr: &Expr, to: impl Fn(usize) -> usize) -> Expr {
    expr.rename(|var| Var::new(to(var.index())))
}
