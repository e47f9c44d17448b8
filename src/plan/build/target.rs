//! A target's table: its answers, less the padded rows that fuller ones cover, or totalled.

use crate::base::{Diagnostic, Expr, Map, Op, Set, Type, Var};
use crate::model::{Aggregate, Pred, Target};
use crate::plan::{Column, Heading, JoinKind, Rel, Summary};
use crate::rewrite::{Block, Question, Rewriting, Step, grain};

use super::Mediation;
use super::rows::{Rows, agree, exprs};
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

    fn totals(&mut self, target: &'a Target) -> Rows {
        let question = self.rewriting.answer();
        let mut facts = self.answers(Rewriting::ANSWER);
        facts.rel = self.builder.plan.keep(
            format!("{}_facts", target.name),
            format!("What {} totals.", target.name),
            facts.rel,
        );
        self.check_counted(target, question, &facts);
        let columns = || (0..).map(Var).zip(&target.columns);
        let groups: Vec<Var> = columns().filter(|(_, aggregate)| aggregate.is_none()).map(|(var, _)| var).collect();
        let aggregates: Vec<(Var, &Aggregate)> =
            columns().filter_map(|(var, aggregate)| Some((var, aggregate.as_ref()?))).collect();
        let mut failures = aggregates
            .iter()
            .filter_map(|(_, aggregate)| aggregate.expr())
            .filter(|it| it.failure() != Expr::FALSE)
            .collect();
        facts = self.check_failures(question, facts, &mut failures);

        // Each aggregate sees each of its own facts once, so a join to other facts cannot inflate it.
        let mut grains: Map<Vec<Var>, Vec<(Var, &Aggregate)>> = Map::default();
        let (extremes, counted): (Vec<_>, Vec<_>) =
            aggregates.into_iter().partition(|(_, it)| matches!(it, Aggregate::Min(_) | Aggregate::Max(_)));
        for (column, aggregate) in counted {
            grains
                .entry(self.determined(question, groups.iter().copied().chain(grain(target, aggregate)).collect()))
                .or_default()
                .push((column, aggregate));
        }
        for (column, aggregate) in extremes {
            let read = grain(target, aggregate);
            let host = grains.keys().find(|vars| read.iter().all(|var| vars.contains(var))).cloned();
            grains.entry(host.unwrap_or_else(|| question.outputs.clone())).or_default().push((column, aggregate));
        }
        let mut table = Rows::unit();
        for (vars, aggregates) in grains {
            let once_each = self.union(question, vec![facts.clone()], &vars);
            table = table.join(JoinKind::Inner, self.summarise(target, once_each, &groups, &aggregates), Op::Same);
        }
        table
    }

    /// These variables, and the outputs that they decide. Taking those along splits no fact.
    fn determined(&self, question: &Question, mut vars: Set<Var>) -> Vec<Var> {
        let is_single = |pred| self.model.schema.is_single(pred);
        if let [block] = &question.blocks[..] {
            let is_new = |vars: &Set<Var>, var: &Var| {
                !vars.contains(var) && block.needed.contains(var) && question.outputs.contains(var)
            };
            while let Some(atom) = block
                .atoms
                .iter()
                .find(|it| is_single(it.pred) && vars.contains(&it.args[0]) && is_new(&vars, &it.args[1]))
            {
                vars.insert(atom.args[1]);
            }
        }
        vars.sort_unstable();
        vars.into_iter().collect()
    }

    fn summarise(&mut self, target: &Target, facts: Rows, groups: &[Var], aggregates: &[(Var, &Aggregate)]) -> Rows {
        let plan = &mut self.builder.plan;
        let keys = groups
            .iter()
            .filter_map(|var| facts.slots[var][0].as_var().map(|it| Column { var: it, ty: facts.slots[var][0].ty() }));
        let keys: Vec<Column> = keys.collect();
        let mut slots: Map<Var, _> =
            groups.iter().copied().zip(exprs(&keys).into_iter().map(|cell| vec![cell])).collect();
        let (mut summaries, mut overflows) = (Vec::new(), Vec::new());
        for &(column, aggregate) in aggregates {
            let variable = &target.variables[column];
            let ty = self.model.schema.type_of(variable).unwrap_or(Type::Integer);
            let summary = match aggregate {
                Aggregate::Count(var) => Summary::Count(facts.slots[var][0].clone()),
                Aggregate::Min(expr) => Summary::Min(facts.evaluate(expr)),
                Aggregate::Max(expr) => Summary::Max(facts.evaluate(expr)),
                Aggregate::Sum(expr, _) => Summary::Sum(facts.evaluate(expr), ty),
                Aggregate::Avg(expr, _) => Summary::Avg(facts.evaluate(expr), ty),
            };
            let totalled =
                if let Summary::Sum(expr, _) | Summary::Avg(expr, _) = &summary { Some(expr.clone()) } else { None };
            let total = plan.summarise(&mut summaries, variable.name.clone(), summary).cast(ty);
            let count = totalled.map(|expr| plan.summarise(&mut summaries, "values", Summary::Count(expr)));
            let lost = count.map_or(total.failure(), |count| {
                Expr::all([total.clone().null_test(), count.compare(Op::Greater, Expr::integer(0))])
            });
            let outside = variable
                .domain
                .and_then(|domain| self.model.schema.domain_condition(domain, &total))
                .map(Expr::negated);
            overflows.push((variable, Expr::any([lost].into_iter().chain(outside))));
            slots.insert(column, vec![total]);
        }
        let rel = plan.keep(
            format!("{}_totals", target.name),
            format!("Totals of {}.", target.name),
            facts.rel.group(keys.clone(), summaries),
        );
        for (variable, test) in overflows.into_iter().filter(|(_, test)| *test != Expr::FALSE) {
            let shown = groups
                .iter()
                .map(|&var| Heading::Value(target.variables[var].name.clone()))
                .zip(exprs(&keys))
                .collect();
            let diagnostic = Diagnostic::error(format!("totals do not fit `{}.{}`", target.name, variable.name))
                .at(variable.span, "");
            plan.check(rel.clone().filter(test), shown, diagnostic.help("give the column a wider type with `::`"));
        }
        Rows { rel, slots }
    }

    /// A source that identifies its objects by an optional key may have rows with none.
    fn check_counted(&mut self, target: &Target, question: &Question, facts: &Rows) {
        for &var in question.outputs.iter().filter(|&&var| question.is_object(var)) {
            let Some(family) = self.builder.catalog.family_of(var, question.atoms()) else { continue };
            if self.rewriting.identities.get(&family).is_none_or(|identity| identity.is_certain()) {
                continue;
            }
            let id = &facts.slots[&var];
            let anonymous: Rel =
                facts.rel.clone().filter(id[0].clone().compare(Op::GreaterOrEqual, Expr::integer(ANONYMOUS)));
            let diagnostic = Diagnostic::error(format!("`{}` would be a guess: some rows have no identifier", target.name))
                .at(question.variables[var].span, "these objects are counted or summed over")
                .help("give the rows a key, leave them out with `where`, or add `| identify(row, ...)` if each is another object");
            let shown = self.show_object(family, id, &question.variables[var].name);
            self.builder.plan.check(anonymous, shown, diagnostic);
        }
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
