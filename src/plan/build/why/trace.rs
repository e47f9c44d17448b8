//! Follows the picked rows down through a question's cover, to the rows of views that gave them.

use crate::base::{Expr, Map, Name, Op, Set, Var};
use crate::model::Target;
use crate::plan::build::Mediation;
use crate::plan::build::answer::{Shared, passing};
use crate::plan::build::rows::{Rows, agree};
use crate::plan::build::supply::{Gift, Giver};
use crate::plan::{JoinKind, Rel, Topic};
use crate::rewrite::{Block, Family, Merge, Node, NodeKind, Question, QuestionId, Step, grain};

use super::statement::{Statements, Verdict};
use super::{Key, with_key, wording};

/// Rules and lookups are followed this deep, and in this many places.
const MAX_DEPTH: usize = 3;
const MAX_FOLLOWED: usize = 64;

#[derive(Default)]
pub(super) struct Trace {
    /// The target's columns that each of its variables goes into.
    feeds: Map<Var, Set<Name>>,
    /// The rules and lookups that are being followed, each with the columns that it serves.
    path: Vec<(QuestionId, Vec<Name>)>,
    followed: usize,
    pub statements: Statements,
    /// The numbered objects that were met.
    pub objects: Map<Family, Vec<(Rel, Vec<Expr>)>>,
}

impl Trace {
    pub fn of(target: &Target, question: &Question) -> Trace {
        let mut feeds: Map<Var, Set<Name>> = Map::default();
        for (column, aggregate) in (0..).map(Var).zip(&target.columns) {
            let mut inputs: Set<Var> =
                aggregate.as_ref().map_or(Set::from_iter([column]), |it| grain(target, it).into_iter().collect());
            let mut next = 0;
            while let Some(&var) = inputs.get_index(next) {
                inputs.extend(question.all_blocks().flat_map(|block| made_from(block, var)));
                feeds.entry(var).or_default().insert(target.variables[column].name.clone());
                next += 1;
            }
        }
        Trace { feeds, ..Trace::default() }
    }

    pub fn columns(&self, var: Var) -> Vec<Name> {
        match self.path.last() {
            Some((_, columns)) => columns.clone(),
            None => self.feeds.get(&var).into_iter().flatten().cloned().collect(),
        }
    }
}

/// What a variable is computed from, or the object whose key it is part of.
fn made_from(block: &Block, var: Var) -> Vec<Var> {
    let computing = block.steps.iter().filter(|step| step.binds().contains(&var)).filter_map(Step::expr);
    let keyed = |merge: &&Merge| merge.readings.iter().any(|it| it.key_part.is_some() && it.value == Some(var));
    computing.flat_map(Expr::vars).chain(block.cover.merges().filter(keyed).map(|merge| merge.object)).collect()
}

impl<'a> Mediation<'a, '_> {
    /// Traces the question's answers that agree with `wanted`.
    pub(super) fn trace(&mut self, id: QuestionId, key: &Key, wanted: &Rows, trace: &mut Trace) {
        let question = &self.rewriting.questions[id];
        for block in &question.blocks {
            let mut rows = self.again(|this| this.block(question, block, Rows::unit()));
            // An alternative leaves null what it does not mention.
            for (&var, slot) in wanted.slots.iter().filter(|(var, _)| question.outputs.contains(var)) {
                rows.slots.entry(var).or_insert_with(|| slot.iter().map(|cell| Expr::null(cell.ty())).collect());
            }
            let live = self.agreeing(with_key(rows, key), wanted);
            let live = self.kept(live);
            self.trace_block(question, block, &live, trace);
        }
    }

    /// Traces a rule or a lookup on behalf of some columns.
    pub(super) fn follow_into(&mut self, id: QuestionId, mut wanted: Rows, columns: Vec<Name>, trace: &mut Trace) {
        let is_open = trace.path.iter().any(|(open, _)| *open == id);
        if is_open || trace.path.len() == MAX_DEPTH || trace.followed == MAX_FOLLOWED {
            return;
        }
        trace.followed += 1;
        wanted.slots.retain(|var, _| self.rewriting.questions[id].outputs.contains(var));
        trace.path.push((id, columns));
        self.trace(id, &Key::default(), &wanted, trace);
        trace.path.pop();
    }

    fn trace_block(&mut self, question: &'a Question, block: &'a Block, live: &Rows, trace: &mut Trace) {
        let nodes = &block.cover.nodes;
        let mut reached: Vec<Vec<Rows>> = vec![Vec::new(); nodes.len()];
        block.cover.factors().into_iter().for_each(|factor| reached[factor.index()].push(live.clone()));
        let mut leaves = Vec::new();
        // Parents come first, so each node is traced once, for all of them.
        for (place, node) in nodes.iter().enumerate().rev() {
            let parents = std::mem::take(&mut reached[place]);
            let Some(first) = parents.first() else { continue };
            let exports: Vec<Var> = node.exports.iter().copied().filter(|var| first.slots.contains_key(var)).collect();
            let mut live = self.union(question, parents, &exports);
            if let NodeKind::All(children) = &node.kind {
                let joined = |this: &mut Self| {
                    this.join(question, block, children, &node.conditions, Vec::new(), &mut Shared::new())
                };
                let joined = self.again(joined);
                live = self.agreeing(joined, &live);
            }
            let live = self.kept(live);
            node.children().iter().for_each(|child| reached[child.index()].push(live.clone()));
            leaves.push((node, live));
        }
        leaves.into_iter().rev().for_each(|(node, live)| self.trace_leaf(question, block, node, &live, trace));
        for step in &block.steps {
            self.trace_step(question, step, live, trace);
        }
        for (id, vars) in &block.lookups {
            let title = format!("looked up by {}", self.model.correspondences[*id].name);
            self.exhibit_working(question, title, vars, vars[vars.len() - 1], live, trace);
        }
    }

    fn trace_step(&mut self, question: &'a Question, step: &'a Step, live: &Rows, trace: &mut Trace) {
        match step {
            Step::Compute(var, _) | Step::Convert(var, _) | Step::Split(var, ..) => self.exhibit_working(
                question,
                wording::step(self.model, question, step),
                &step.vars(),
                *var,
                live,
                trace,
            ),
            Step::Any(blocks) | Step::Optional(blocks) => match &blocks[..] {
                [only] => self.trace_block(question, only, live, trace),
                _ => blocks.iter().for_each(|block| self.trace_alternative(question, block, live, trace)),
            },
            Step::Filter(_) | Step::Unless(_) => {}
        }
    }

    /// Of the live rows, only some come from this block.
    fn trace_alternative(&mut self, question: &'a Question, block: &'a Block, live: &Rows, trace: &mut Trace) {
        let (vars, bound) = (block.vars(), block.binds());
        let mut given = live.clone();
        given.slots.retain(|var, _| vars.contains(var) && (block.needed.contains(var) || !bound.contains(var)));
        let given = self.builder.plan.copy(&given);
        let rows = self.again(|this| this.block(question, block, given));
        let own = self.agreeing(rows, live);
        let own = self.kept(own);
        self.trace_block(question, block, &own, trace);
    }

    fn exhibit_working(
        &mut self,
        question: &Question,
        title: String,
        vars: &[Var],
        result: Var,
        live: &Rows,
        trace: &Trace,
    ) {
        let shown = self.show_found(question, live, |var| vars.contains(&var));
        let rel = live.rel.clone().filter(Expr::any(shown.iter().map(|(_, cell)| cell.clone().present())));
        self.builder.exhibit(Topic::Cells(trace.columns(result)), title, rel, shown);
    }

    fn trace_leaf(&mut self, question: &'a Question, block: &'a Block, node: &'a Node, live: &Rows, trace: &mut Trace) {
        match &node.kind {
            NodeKind::Bucket(entries) => {
                let atoms: Vec<_> = node.atoms.ones().map(|atom| block.atoms[atom].clone()).collect();
                let title = wording::atoms(self.model, question, &atoms);
                for entry in entries {
                    let (giver, rows) = self.again(|this| this.given_by(question, entry));
                    let rows = self.agreeing(passing(rows, block, &entry.conditions), live);
                    let giver = self.narrowed(giver, rows.rel);
                    let mut by_columns: Map<Vec<Name>, Vec<&Gift>> = Map::default();
                    giver.gifts.iter().for_each(|it| by_columns.entry(trace.columns(it.var)).or_default().push(it));
                    for gifts in by_columns.values() {
                        self.note_statement(question, &giver, gifts, Verdict::plain(title.clone()), trace);
                    }
                }
            }
            NodeKind::Merge(merge) if !merge.is_unpacking() => {
                let gathered = self.again(|this| this.gather(question, merge));
                let objects =
                    self.agreeing(passing(self.complete_objects(merge, &gathered), block, &node.conditions), live);
                let objects = self.kept(objects);
                gathered
                    .candidates
                    .givers
                    .into_iter()
                    .for_each(|it| self.trace_giver(question, merge, it, &objects, trace));
            }
            _ => {}
        }
    }

    fn trace_giver(&mut self, question: &'a Question, merge: &Merge, giver: Giver, objects: &Rows, trace: &mut Trace) {
        let objects = self.builder.plan.copy(objects);
        let same = agree(&giver.subject, &objects.slots[&merge.object], Op::Equal);
        let rel = giver.rel.clone().join(JoinKind::Inner, objects.rel, same);
        let giver = self.narrowed(giver, rel);
        for gift in &giver.gifts {
            let mut readings = merge.readings.iter().filter(|reading| reading.value == Some(gift.var));
            let verdict = match readings.find_map(|reading| reading.attribute()).filter(|_| gift.var != merge.object) {
                Some(attribute) => self.verdict(attribute, gift, &objects.slots[&gift.var]),
                None => Verdict::plain(format!(
                    "{}({})",
                    self.entity_name(merge),
                    wording::name(self.model, question, gift.var)
                )),
            };
            self.note_statement(question, &giver, &[gift], verdict, trace);
        }
    }

    fn narrowed(&mut self, giver: Giver, rel: Rel) -> Giver {
        Giver { rel: self.builder.plan.keep("behind", "Rows behind those that are explained.".into(), rel), ..giver }
    }
}
