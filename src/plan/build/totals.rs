//! Aggregates, each over its own facts, so that a join to other facts cannot inflate it.

use crate::base::{Diagnostic, Expr, Map, Op, Set, Type, Var};
use crate::model::{Aggregate, Atom, Pred, Target};
use crate::plan::{Column, Heading, JoinKind, Rel, Summary};
use crate::rewrite::{Block, Question, Rewriting, grain, values_behind};

use super::Mediation;
use super::rows::{Rows, exprs};
use super::supply::ANONYMOUS;

impl<'a> Mediation<'a, '_> {
    pub(super) fn totals(&mut self, target: &'a Target) -> Rows {
        let (question, mut facts, grain_of) = self.facts(target);
        let question = &question;
        facts.rel = self.builder.plan.keep(
            format!("{}_facts", target.name),
            format!("What {} totals.", target.name),
            facts.rel,
        );
        self.check_counted(target, self.rewriting.answer(), &facts);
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

        let mut grains: Map<Vec<Var>, Vec<(Var, &Aggregate)>> = Map::default();
        let (extremes, counted): (Vec<_>, Vec<_>) =
            aggregates.into_iter().partition(|(_, it)| matches!(it, Aggregate::Min(_) | Aggregate::Max(_)));
        for (column, aggregate) in counted {
            grains
                .entry(
                    self.determined(
                        question,
                        groups.iter().copied().chain(grain_of[&column].iter().copied()).collect(),
                    ),
                )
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

    /// The answers, and each aggregate's grain. Alternatives may name one fact by different variables, or two facts by
    /// the same, so with several the grain is the atoms' own arguments, which the question is widened to give.
    fn facts(&mut self, target: &'a Target) -> (Question, Rows, Map<Var, Set<Var>>) {
        let asked = self.rewriting.answer();
        let aggregates = || {
            (0..).map(Var).zip(&target.columns).filter_map(|(column, aggregate)| Some((column, aggregate.as_ref()?)))
        };
        let mut grains: Map<Var, Set<Var>> =
            aggregates().map(|(column, aggregate)| (column, grain(target, aggregate))).collect();
        let totalled = || {
            aggregates().filter_map(|(column, aggregate)| match aggregate {
                Aggregate::Sum(expr, None) | Aggregate::Avg(expr, None) => {
                    Some((column, expr, values_behind(target, expr)))
                }
                _ => None,
            })
        };
        if let [block] = &asked.blocks[..] {
            for (column, _, values) in totalled() {
                let behind = atoms_behind(block, &values);
                grains[&column].retain(|var| values.contains(var) || behind.iter().any(|atom| atom.args.contains(var)));
            }
            return (asked.clone(), self.answers(Rewriting::ANSWER), grains);
        }
        let mut widened = asked.clone();
        let mut inputs: Vec<Rows> = asked.blocks.iter().map(|block| self.block(asked, block, Rows::unit())).collect();
        for (column, expr, values) in totalled() {
            let mut arguments: Map<(Pred, usize, usize), Var> = Map::default();
            for (block, rows) in asked.blocks.iter().zip(&mut inputs) {
                let behind = atoms_behind(block, &values);
                for (place, atom) in behind.iter().enumerate() {
                    let repeat = behind[..place].iter().filter(|earlier| earlier.pred == atom.pred).count();
                    let argument = |(position, &var): (usize, &Var)| {
                        let own = *arguments.entry((atom.pred, repeat, position)).or_insert_with(|| {
                            widened.variables.push(asked.variables[var].clone());
                            Var::new(widened.variables.len() - 1)
                        });
                        let constant =
                            asked.variables[var].constant.clone().zip(self.model.schema.type_of(&asked.variables[var]));
                        let slot = constant
                            .map(|(value, ty)| vec![Expr::Const(value, ty)])
                            .or_else(|| rows.slots.get(&var).cloned());
                        rows.slots.extend(slot.map(|slot| (own, slot)));
                        own
                    };
                    let renamed = Atom::new(atom.pred, atom.args.iter().enumerate().map(argument));
                    widened.blocks.push(Block { atoms: vec![renamed], ..Block::default() });
                }
            }
            widened.outputs.extend(arguments.values());
            grains.insert(column, expr.vars().into_iter().chain(arguments.into_values()).collect());
        }
        let facts = self.union(&widened, inputs, &widened.outputs);
        (widened, facts, grains)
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

/// The atoms that give these values. One that only joins on an attribute's value gives nothing.
fn atoms_behind<'b>(block: &'b Block, values: &Set<Var>) -> Vec<&'b Atom> {
    let atoms: Vec<&Atom> = block.nested().into_iter().flat_map(|it| it.atoms.iter().chain(&it.optionals)).collect();
    let has_own =
        |value: &Var| block.atoms.iter().find(|atom| matches!(atom.pred, Pred::Attribute(_)) && atom.args[1] == *value);
    let gives =
        |atom: &Atom| atom.args.iter().any(|var| values.contains(var) && has_own(var).is_none_or(|own| own == atom));
    atoms.into_iter().filter(|atom| gives(atom)).collect()
}
