//! A `merging` clause: rows of its parts that meet the condition are replaced, and all others stay.

use itertools::izip;

use crate::base::{Diagnostic, Expr, Map, Op, Type, Var};
use crate::model::{Merging, Target};
use crate::plan::{Column, Heading, JoinKind, Plan, Rel, StageId, Window};

use super::Builder;
use super::rows::{Rows, agree, exprs};

impl Builder<'_> {
    /// Each part, and the result, has a slot for each of the target's columns, in order.
    pub(super) fn apply_merging(
        &mut self,
        target: &Target,
        clause: &Merging,
        parts: Vec<Rows>,
        explained: Vec<[StageId; 2]>,
    ) -> Rows {
        let width = target.columns.len();
        let cells = |rows: &Rows| rows.slots.values().map(|slot| slot[0].clone()).collect::<Vec<_>>();
        let keep = |(rows, (name, _)): (Rows, &(_, _))| {
            let about = format!("The rows of {} in the part `{name}`.", target.name);
            Rows { rel: self.plan.keep(format!("{}_{name}", target.name), about, rows.rel), ..rows }
        };
        let parts: Vec<Rows> = parts.into_iter().zip(&clause.parts).map(keep).collect();

        let mut together = Rows::unit();
        for (place, part) in parts.iter().enumerate() {
            let copy = self.plan.copy(part);
            let slots =
                copy.slots.into_values().zip(place * width..).map(|(slot, var)| (Var::new(var), slot)).collect();
            together = together.join(JoinKind::Inner, Rows { rel: copy.rel, slots }, Op::Equal);
        }
        let all = cells(&together);
        let headings = clause.parts.iter().flat_map(|(part, _)| {
            target.variables[..width].iter().map(move |column| format!("{part}.{}", column.name))
        });
        let shown: Vec<_> = headings.map(|name| Heading::Value(name.into())).zip(all.iter().cloned()).collect();
        let fails = |what: &str, help: &str| {
            Diagnostic::error(format!("in a merging of `{}`, {what}", target.name)).at(clause.span, "").help(help)
        };
        let guard = "it overflows, divides by zero or casts what does not fit; guard it with `case`";
        if clause.condition.failure() != Expr::FALSE {
            let faults = together.rel.clone().filter(together.evaluate(&clause.condition.failure()));
            self.plan.check(faults, shown.clone(), fails("the condition cannot be computed", guard));
        }

        let partners: Vec<Column> = parts.iter().map(|_| self.plan.column("partners", Type::Integer)).collect();
        let counts = partners
            .iter()
            .zip(all.chunks(width.max(1)))
            .map(|(count, row)| (count.var, Window::Count(row.to_vec())))
            .collect();
        let matched = Rel::Window(Box::new(together.rel.clone().filter(together.evaluate(&clause.condition))), counts);
        let matched = self.plan.keep(
            format!("{}_matched", target.name),
            format!("The rows of {} that merge.", target.name),
            matched,
        );
        let torn = Expr::any(partners.iter().map(|count| count.expr().compare(Op::Greater, Expr::integer(1))));
        self.plan.check(
            matched.clone().filter(torn),
            shown.clone(),
            fails("a row has several partners", "narrow the condition after `such that`"),
        );
        let failure = Expr::any(clause.rows.iter().flatten().map(|cell| together.evaluate(&cell.failure())));
        self.plan.check(matched.clone().filter(failure), shown, fails("a row after `into` cannot be computed", guard));

        let merged =
            clause.rows.iter().map(|row| (matched.clone(), row.iter().map(|cell| together.evaluate(cell)).collect()));
        let alone = parts.iter().zip(all.chunks(width.max(1))).map(|(part, row)| {
            (part.rel.clone().join(JoinKind::Anti, matched.clone(), agree(&cells(part), row, Op::Same)), cells(part))
        });
        let inputs: Vec<(Rel, Vec<Expr>)> = merged.chain(alone).collect();
        let (merged, alone) = inputs.split_at(clause.rows.len());
        for (stages, (part, _), own, (rel, cells)) in izip!(explained, &clause.parts, all.chunks(width.max(1)), alone) {
            let ways = merged.iter().map(|(rel, after)| (rel.clone(), own.to_vec(), after.clone()));
            self.pick_in_part(
                target,
                part,
                stages,
                ways.chain([(rel.clone(), cells.clone(), cells.clone())]).collect(),
            );
        }
        let columns: Vec<Column> = target
            .variables
            .iter()
            .zip(&all[..width])
            .map(|(column, cell)| self.plan.column(column.name.clone(), cell.ty()))
            .collect();
        let slots: Map<Var, _> = (0..).map(Var).zip(exprs(&columns).into_iter().map(|cell| vec![cell])).collect();
        Rows { rel: Plan::stack(inputs, &columns).distinct(), slots }
    }
}
