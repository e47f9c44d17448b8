//! A target's table: its answers, less the padded rows that fuller ones cover.

use crate::base::{Expr, Op, Var};
use crate::model::{Pred, Target};
use crate::plan::JoinKind;
use crate::rewrite::{Block, Rewriting, Step};

use super::Mediation;
use super::rows::{Rows, agree};
use super::supply::ANONYMOUS;

impl<'a> Mediation<'a, '_> {
    /// The target's distinct rows, with a slot for each column.
    pub(super) fn table(&mut self, target: &'a Target) -> Rows {
        match &self.rewriting.padding {
            _ if target.columns.iter().any(Option::is_some) => self.totals(target),
            Some(objects) => self.without_covered_rows(objects),
            None => self.answers(Rewriting::ANSWER),
        }
    }

    fn without_covered_rows(&mut self, objects: &[Var]) -> Rows {
        let question = self.rewriting.answer();
        let columns = &question.outputs;
        // One more variable, a copy of the first column's kind, says that a row was padded.
        let mut marked = question.clone();
        let padded = Var::new(marked.variables.len());
        marked.variables.push(crate::model::Variable {
            name: "padded".into(),
            domain: None,
            constant: None,
            span: question.span,
        });
        let mut inputs = Vec::new();
        for block in &question.blocks {
            let mut rows = self.block(question, block, Rows::unit());
            let lacking = columns.iter().filter(|&&var| !always_has(block, var));
            let is_padded = Expr::any(
                lacking.map(|var| rows.slots.get(var).map_or(Expr::TRUE, |slot| slot[0].clone().null_test())),
            );
            rows.slots.insert(padded, vec![Expr::integer(1).only_if(is_padded)]);
            for &object in objects {
                let is_numbered = self
                    .builder
                    .catalog
                    .family_of(object, question.atoms())
                    .is_none_or(|it| self.rewriting.key(it).is_none());
                if let Some(slot) = rows.slots.get_mut(&object).filter(|_| is_numbered) {
                    slot[0] = slot[0].clone().only_if(slot[0].clone().compare(Op::Less, Expr::integer(ANONYMOUS)));
                }
            }
            inputs.push(rows);
        }
        let mut rows = self.union(&marked, inputs, &[columns, objects, &[padded]].concat());
        rows.rel =
            self.builder.plan.keep("padded", "The answers, before fuller rows replace padded ones.".into(), rows.rel);

        let all = rows.clone();
        let cell = |rows: &Rows, var: &Var| rows.slots[var][0].clone();
        let sure: Vec<Var> =
            columns.iter().copied().filter(|&var| question.blocks.iter().all(|block| is_joined(block, var))).collect();
        // A join needs an equality. With no column that is always there, each row is found by the first that it has.
        let anchors: Vec<Option<usize>> =
            if sure.is_empty() { (0..=columns.len()).map(Some).collect() } else { vec![None] };
        let mut kept = vec![all.clone().filter(cell(&all, &padded).null_test())];
        for anchor in anchors {
            let (fuller, before) = (self.builder.plan.copy(&all), &columns[..anchor.unwrap_or(0)]);
            let equal = anchor.map_or(&sure[..], |first| &columns[first..columns.len().min(first + 1)]);
            let nulls = before.iter().map(|var| cell(&all, var).null_test());
            let own = all
                .clone()
                .filter(Expr::all(nulls.chain(equal.iter().chain([&padded]).map(|var| cell(&all, var).present()))));
            let agrees = |var: &Var| {
                let same = cell(&all, var).equals(cell(&fuller, var));
                if equal.contains(var) { same } else { Expr::any([cell(&all, var).null_test(), same]) }
            };
            let adds = Expr::any(
                columns.iter().map(|var| Expr::all([cell(&all, var).null_test(), cell(&fuller, var).present()])),
            );
            let apart =
                Expr::any(objects.iter().map(|var| agree(&all.slots[var], &fuller.slots[var], Op::Equal).negated()));
            let on = Expr::all(columns.iter().map(agrees).chain([adds, apart.untrue()]));
            kept.push(Rows { rel: own.rel.join(JoinKind::Anti, fuller.rel, on), ..own });
        }
        self.union(question, kept, columns)
    }
}

/// Whether the variable's value, null or not, never comes from an optional part of the block.
fn always_has(block: &Block, var: Var) -> bool {
    let computes = |step: &Step| {
        step.binds().contains(&var)
            && step.expr().is_some_and(|expr| expr.vars().iter().all(|&input| input == var || always_has(block, input)))
    };
    is_joined(block, var) || block.steps.iter().any(computes)
}

/// Whether the block's atoms give the variable a value that is never null.
fn is_joined(block: &Block, var: Var) -> bool {
    block.atoms.iter().any(|atom| !matches!(atom.pred, Pred::Target(_)) && atom.args.contains(&var))
}
