//! How values convert, match and reconcile.

use crate::base::{DataFile, Expr, Name, Span, Var, ids};

use super::{Atom, Body, DomainId, Literal, Schema, Variables, visit_vars};

ids! {
    CorrespondenceId => Correspondence;
}

#[derive(Clone, Debug)]
pub struct Correspondence {
    pub name: Name,
    pub span: Span,
    pub note: Option<String>,
    pub kind: CorrespondenceKind,
    pub partial: bool,
    pub variables: Variables,
    /// As declared: a conversion has its inputs, then its outputs; a reconciliation has its outputs last.
    pub tuples: Vec<Vec<Var>>,
    /// Without the atoms that `kind` holds.
    pub body: Body,
    pub program: Program,
}

impl Correspondence {
    pub fn is_match(&self) -> bool {
        matches!(self.kind, CorrespondenceKind::MatchValues | CorrespondenceKind::MatchObjects { .. })
    }

    /// What a conversion between representations has before it looks anything up.
    pub fn given(&self) -> Vec<Var> {
        match &self.kind {
            CorrespondenceKind::Convert { anchor: Some(anchor), .. } => anchor.args.to_vec(),
            CorrespondenceKind::Convert { input, .. } => vec![*input],
            _ => Vec::new(),
        }
    }

    /// Whether the variable's value matters to its body or its program.
    pub fn reads(&self, var: Var) -> bool {
        let mut found = self.variables[var].constant.is_some() || self.tuples.iter().flatten().any(|&own| own == var);
        visit_vars(&self.body, &mut |used| found |= used == var);
        found
            || matches!(&self.program, Program::Expressions(program) if program.iter().any(|it| it.vars().contains(&var)))
    }

    /// A match of two values that looks nothing up, as a condition on `Var(0)` and `Var(1)`.
    pub fn as_test(&self) -> Option<Expr> {
        let mut tests = self.body.iter().map(Literal::as_condition).collect::<Option<Vec<_>>>()?;
        match &self.program {
            Program::Expressions(program) => tests.extend_from_slice(program),
            Program::None => {}
            Program::Lookup(_) => return None,
        }
        Some(Expr::all(tests).rename(|var| Var(u32::from(var != self.tuples[0][0]))))
    }

    /// The variables of its last tuple; none for a match.
    pub fn outputs(&self) -> &[Var] {
        match (&self.kind, self.tuples.last()) {
            (CorrespondenceKind::MatchValues | CorrespondenceKind::MatchObjects { .. }, _) | (_, None) => &[],
            (_, Some(outputs)) => outputs,
        }
    }

    /// The two representations, if it matches one value with one of another.
    pub fn bridged(&self, schema: &Schema) -> Option<[DomainId; 2]> {
        let [one, other] = self.matched_pair()?.map(|domain| schema.representation(domain));
        (one != other).then_some([one, other])
    }

    pub fn matched_pair(&self) -> Option<[DomainId; 2]> {
        let (CorrespondenceKind::MatchValues, [left, right]) = (&self.kind, &self.tuples[..]) else { return None };
        let ([left], [right]) = (&left[..], &right[..]) else { return None };
        Some([self.variables[*left].domain?, self.variables[*right].domain?])
    }

    /// The domain whose equality it replaces, if it matches one value with another of the same domain.
    pub fn matched_domain(&self) -> Option<DomainId> {
        self.matched_pair().filter(|[one, other]| one == other).map(|[domain, _]| domain)
    }
}

#[derive(Clone, Debug)]
pub enum CorrespondenceKind {
    /// Turns `input` into another representation. With an `anchor`, the atom that holds the value being converted, it
    /// serves that attribute or role alone, and the body may use the anchor's other arguments.
    Convert {
        input: Var,
        anchor: Option<Atom>,
    },
    /// A conversion of several inputs that nothing ties together, or a `reconcile` with no atoms. Only other
    /// correspondences can use it, by name.
    Function,
    /// A conversion that gives these atoms, which hold its outputs.
    Derive(Vec<Atom>),
    MatchValues,
    /// One object for each tuple.
    MatchObjects {
        objects: Vec<Var>,
        one_to_one: bool,
        /// The variable of `best`: of an object's candidates, only those for which it is greatest count.
        score: Option<Var>,
    },
    /// The general `reconcile`, which gives these atoms.
    Reconcile(Vec<Atom>),
}

#[derive(Clone, Debug)]
pub enum Program {
    /// The body does all the work.
    None,
    /// One for each output, in its type; one condition for a match. `external` is an [`crate::base::Op::External`].
    Expressions(Vec<Expr>),
    /// Its columns are named like the variables of the tuples.
    Lookup(DataFile),
}

/// One conversion on the way from one representation to another, with the output that is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hop {
    pub conversion: CorrespondenceId,
    pub output: Var,
}

pub type Chain = Vec<Hop>;
