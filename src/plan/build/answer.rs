//! The rows that answer a question: its covers as unions and joins, then its steps.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Diagnostic, Expr, Op, Set, Type, Var};
use crate::model::{CorrespondenceId, Notation, quoted};
use crate::plan::{Column, Heading, JoinKind, Plan, Rel};
use crate::rewrite::{Block, Entry, NodeId, NodeKind, Question, QuestionId, Step, Supply};

use super::Mediation;
use super::rows::{Rows, Slot, exprs};
use super::supply::{Gift, Giver};

/// The rows of the cover's nodes that several others use.
pub(super) type Shared = HashMap<NodeId, Option<Rows>>;

impl<'a> Mediation<'a, '_> {
    /// The distinct values of the question's outputs.
    pub(super) fn answers(&mut self, id: QuestionId) -> Rows {
        let question = &self.rewriting.questions[id];
        let alternatives = question.blocks.iter().map(|block| self.block(question, block, Rows::unit())).collect();
        self.union(question, alternatives, &question.outputs)
    }

    /// As [`Self::answers`], computed once however often they are used.
    pub(super) fn kept_answers(&mut self, id: QuestionId) -> Rows {
        let rows = self.later(id, false).rows;
        self.builder.plan.copy(&rows)
    }

    /// The distinct values of `vars` in any of the inputs, as plain columns. One that an input lacks is null there.
    pub(super) fn union(&mut self, question: &Question, inputs: Vec<Rows>, vars: &[Var]) -> Rows {
        let vars: Vec<Var> = vars.iter().copied().unique().collect();
        let columns: Vec<Vec<Column>> = vars.iter().map(|&var| self.columns_for(question, var)).collect();
        let cells = |rows: Rows| {
            let slot = |(var, columns): (&Var, &Vec<Column>)| match rows.slots.get(var) {
                Some(slot) => slot.iter().zip(columns).map(|(cell, column)| cell.clone().cast(column.ty)).collect(),
                None => columns.iter().map(|column| Expr::null(column.ty)).collect::<Vec<_>>(),
            };
            let cells = vars.iter().zip(&columns).flat_map(slot).collect();
            (rows.rel, cells)
        };
        let rel = Plan::stack(inputs.into_iter().map(cells).collect(), &columns.concat()).distinct();
        Rows { rel, slots: vars.iter().copied().zip(columns.iter().map(|columns| exprs(columns))).collect() }
    }

    pub(super) fn columns_for(&mut self, question: &Question, var: Var) -> Vec<Column> {
        let variable = &question.variables[var];
        let shape = match self.builder.catalog.family_of(var, question.atoms()).filter(|_| question.is_object(var)) {
            Some(family) => self.id_shape(family),
            None if question.is_object(var) => vec![(variable.name.clone(), Type::Integer)],
            None => vec![(variable.name.clone(), self.model.schema.type_of(variable).unwrap_or(Type::Text))],
        };
        shape.into_iter().map(|(name, ty)| self.builder.plan.column(name, ty)).collect()
    }

    /// The block's rows that agree with the `given` ones.
    pub(super) fn block(&mut self, question: &'a Question, block: &'a Block, given: Rows) -> Rows {
        let mut shared = Shared::new();
        let children = block.cover.nodes.iter().flat_map(|node| node.children());
        shared.extend(children.copied().duplicates().map(|node| (node, None)));
        let lookups = block.lookups.iter().map(|(id, columns)| self.looked_up(*id, columns));
        let others: Vec<Rows> = (given.rel != Rel::Unit).then_some(given).into_iter().chain(lookups).collect();
        let tests = block
            .cover
            .nodes
            .last()
            .filter(|root| matches!(root.kind, NodeKind::All(_)))
            .map_or(&[][..], |root| &root.conditions);
        let mut rows = self.join(question, block, &block.cover.factors(), tests, others, &mut shared);
        if block.atoms.is_empty() {
            rows = rows.filter(Expr::all(block.conditions.iter().cloned()));
        }
        let mut failures = Vec::new();
        for step in &block.steps {
            rows = self.step(question, rows, step, &mut failures);
        }
        self.check_failures(question, rows, &mut failures)
    }

    pub(super) fn looked_up(&mut self, id: CorrespondenceId, columns: &[Var]) -> Rows {
        let file = self.builder.lookup_rows(id);
        let cells = self.model.correspondences[id].tuples.iter().flatten().map(|var| file.slots[var].clone());
        columns
            .iter()
            .zip(cells)
            .fold(Rows { rel: file.rel.clone(), ..Rows::unit() }, |rows, (&var, slot)| rows.bind(var, slot))
    }

    pub(super) fn node(&mut self, question: &'a Question, block: &'a Block, id: NodeId, shared: &mut Shared) -> Rows {
        if let Some(Some(rows)) = shared.get(&id) {
            return self.builder.plan.copy(rows);
        }
        let node = &block.cover.nodes[id];
        let inputs = match &node.kind {
            NodeKind::Bucket(entries) => entries.iter().map(|entry| self.entry(question, block, entry)).collect(),
            NodeKind::Any(children) => {
                children.iter().map(|&child| self.node(question, block, child, shared)).collect()
            }
            NodeKind::All(children) => vec![self.join(question, block, children, &node.conditions, Vec::new(), shared)],
            NodeKind::Merge(merge) => vec![passing(self.merge(question, merge), block, &node.conditions)],
        };
        let mut rows = self.union(question, inputs, &node.exports);
        if shared.contains_key(&id) {
            let atoms: Vec<_> = node.atoms.ones().map(|atom| block.atoms[atom].clone()).collect();
            let about = Notation::new(self.model, &question.variables).atoms(&atoms).join(", ");
            rows.rel = self.builder.plan.keep("part", about, rows.rel);
            shared.insert(id, Some(rows.clone()));
        }
        rows
    }

    fn entry(&mut self, question: &'a Question, block: &Block, entry: &Entry) -> Rows {
        passing(self.given_by(question, entry).1, block, &entry.conditions)
    }

    /// The rows of an entry's view, and the values of those that give its atoms.
    pub(super) fn given_by(&mut self, question: &'a Question, entry: &Entry) -> (Giver, Rows) {
        let mut supplier = self.supplier(entry.view, &question.scope);
        let slots: Vec<_> = entry
            .bindings
            .iter()
            .map(|(var, supply)| (*var, supply, self.take(&mut supplier, supply, question.unmerged == Some(*var))))
            .collect();
        let arrived =
            slots.iter().filter(|(_, supply, _)| supply.route.is_some()).map(|(.., slot)| slot[0].clone().present());
        let holds = Expr::all([self.states(&supplier, entry)].into_iter().chain(arrived));
        let rel = self.audit(&mut supplier);
        let rows = Rows { rel: rel.clone().filter(holds.clone()), ..Rows::unit() };
        let gift = |(var, supply, slot): &(Var, &Supply, Slot)| Gift {
            var: *var,
            term: supply.term,
            slot: slot.clone(),
            stated: Expr::TRUE,
        };
        let (subject, gifts) = (vec![supplier.table.part.clone()], slots.iter().map(gift).collect());
        let giver = Giver::new(supplier, rel, subject, holds, gifts);
        (giver, slots.into_iter().fold(rows, |rows, (var, _, slot)| rows.bind(var, slot)))
    }

    /// Joins nodes and other rows, each to something that it shares a variable or a condition with if it can.
    pub(super) fn join(
        &mut self,
        question: &'a Question,
        block: &'a Block,
        nodes: &[NodeId],
        tests: &[usize],
        mut pending: Vec<Rows>,
        shared: &mut Shared,
    ) -> Rows {
        let mut unpacking = Vec::new();
        for &id in nodes {
            match &block.cover.nodes[id].kind {
                NodeKind::Merge(merge) if merge.is_unpacking() => {
                    unpacking.push((merge, &block.cover.nodes[id].conditions))
                }
                _ => pending.push(self.node(question, block, id, shared)),
            }
        }
        // Each factor gives the keys of its own objects, so that it can be joined on them.
        for rows in &mut pending {
            while let Some(place) = unpacking.iter().position(|(merge, _)| rows.slots.contains_key(&merge.object)) {
                let (merge, tests) = unpacking.swap_remove(place);
                *rows = passing(self.unpack(merge, std::mem::replace(rows, Rows::unit())), block, tests);
            }
        }
        let mut tests: Vec<(usize, Vec<Var>)> =
            tests.iter().map(|&test| (test, block.conditions[test].vars())).collect();
        let mut joined = Rows::unit();
        while !pending.is_empty() {
            let shares = |rows: &Rows| rows.slots.keys().any(|var| joined.slots.contains_key(var));
            let is_compared = |rows: &Rows| {
                tests.iter().any(|(_, vars)| {
                    vars.iter().all(|var| joined.slots.contains_key(var) || rows.slots.contains_key(var))
                })
            };
            let next = pending.iter().position(shares).or_else(|| pending.iter().position(is_compared)).unwrap_or(0);
            joined = joined.join(JoinKind::Inner, pending.remove(next), Op::Equal);
            let ready: Vec<usize> = tests
                .extract_if(.., |(_, vars)| vars.iter().all(|var| joined.slots.contains_key(var)))
                .map(|(test, _)| test)
                .collect();
            joined = passing(joined, block, &ready);
        }
        joined
    }

    pub(super) fn step(
        &mut self,
        question: &'a Question,
        mut rows: Rows,
        step: &'a Step,
        failures: &mut Vec<&'a Expr>,
    ) -> Rows {
        if !matches!(step, Step::Convert(..)) {
            failures.extend(step.expr().filter(|expr| expr.failure() != Expr::FALSE));
        }
        // A row that fails must be seen before anything can drop it.
        if !matches!(step, Step::Compute(var, _) if !rows.slots.contains_key(var)) {
            rows = self.check_failures(question, rows, failures);
        }
        match step {
            Step::Filter(test) => {
                let test = rows.evaluate(test);
                rows.filter(test)
            }
            Step::Compute(var, expr) | Step::Convert(var, expr) => {
                let value = rows.evaluate(expr);
                let value = self.builder.plan.extend(&mut rows.rel, question.variables[*var].name.clone(), value);
                rows.bind(*var, vec![value])
            }
            Step::Split(var, text, separator) => {
                let (part, text) =
                    (self.builder.plan.column(question.variables[*var].name.clone(), Type::Text), rows.evaluate(text));
                Rows { rel: Rel::Split(Box::new(rows.rel), part.var, text, separator.clone()), ..rows }
                    .bind(*var, vec![part.expr()])
            }
            Step::Any(blocks) => {
                rows.rel = self.builder.plan.keep(
                    "so_far",
                    "The rows that a choice of alternatives extends.".into(),
                    rows.rel,
                );
                let extended: Vec<Rows> =
                    blocks.iter().map(|block| self.block(question, block, rows.clone())).collect();
                let vars: Vec<Var> = extended.iter().flat_map(|rows| rows.slots.keys().copied()).collect();
                self.union(question, extended, &vars)
            }
            Step::Optional(blocks) => self.attach(question, rows, blocks, JoinKind::Left),
            Step::Unless(blocks) => {
                // An unknown value may be the very one that is listed.
                let known = Expr::all(
                    step.vars().iter().filter_map(|var| rows.slots.get(var)).map(|slot| slot[0].clone().present()),
                );
                self.attach(question, rows.filter(known), blocks, JoinKind::Anti)
            }
        }
    }

    fn attach(&mut self, question: &'a Question, mut rows: Rows, blocks: &'a [Block], kind: JoinKind) -> Rows {
        let shared: Set<Var> = blocks.iter().flat_map(Block::vars).filter(|var| rows.slots.contains_key(var)).collect();
        let stands_alone = blocks.iter().all(|block| {
            let fallible = block
                .nested()
                .iter()
                .flat_map(|it| &it.steps)
                .filter_map(Step::expr)
                .any(|expr| expr.failure() != Expr::FALSE);
            !fallible && shared.is_subset(&block.joined_vars().collect::<Set<Var>>())
        });
        let mut given = Rows::unit();
        if !stands_alone {
            rows.rel = self.builder.plan.keep(
                "so_far",
                "The rows that an optional or negated part is asked of.".into(),
                rows.rel,
            );
            given = self.union(question, vec![rows.clone()], &Vec::from_iter(shared));
        }
        let answers: Vec<Rows> = blocks.iter().map(|block| self.block(question, block, given.clone())).collect();
        if answers.is_empty() {
            return rows;
        }
        let vars: Vec<Var> = answers.iter().flat_map(|rows| rows.slots.keys().copied()).collect();
        let answers = self.union(question, answers, &vars);
        rows.join(kind, answers, if stands_alone { Op::Equal } else { Op::Same })
    }

    pub(super) fn check_failures(&mut self, question: &Question, mut rows: Rows, failures: &mut Vec<&Expr>) -> Rows {
        if failures.is_empty() {
            return rows;
        }
        rows.rel =
            self.builder.plan.keep("computed", "Rows with the values that are computed from them.".into(), rows.rel);
        let notation = Notation::new(self.model, &question.variables);
        for expr in failures.drain(..) {
            // A few of the columns say which row it is.
            let vars = question
                .outputs
                .iter()
                .copied()
                .filter(|&var| !question.is_object(var) && question.atoms().any(|atom| atom.args.contains(&var)))
                .take(2)
                .chain(expr.vars())
                .unique();
            let shown = vars.filter_map(|var| {
                Some((Heading::Value(quoted(&question.variables[var].name).into()), rows.slots.get(&var)?[0].clone()))
            });
            let diagnostic = Diagnostic::error(format!("`{}` cannot be computed for some rows", notation.expr(expr)))
                .at(question.span, "")
                .help("it overflows, divides by zero or casts what does not fit; guard it with a condition or `case`, or widen its type");
            self.builder.plan.check(
                rows.rel.clone().filter(rows.evaluate(&expr.failure())),
                shown.collect(),
                diagnostic,
            );
        }
        rows
    }
}

pub(super) fn passing(rows: Rows, block: &Block, conditions: &[usize]) -> Rows {
    let test = Expr::all(conditions.iter().map(|&condition| rows.evaluate(&block.conditions[condition])));
    rows.filter(test)
}
