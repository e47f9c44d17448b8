//! Templates for the alternatives that may describe the same thing.

use itertools::Itertools;

use crate::base::{Map, Set, Var};
use crate::model::{Literal, Pred, SourceId, Target, quoted, quoted_table, visit_literals};
use crate::rewrite::{Block, Entry, NodeKind, QuestionId, Rewriting, Scope, Step, ViewOrigin};

use super::{Derivation, Designer, MergingTemplate};

const MAX_TEMPLATES: usize = 10;
/// How many pairs are put to the reasoner.
const MAX_PAIRS: usize = 200;
/// How many alternatives are kept of any part of a rewriting, the smallest first.
const MAX_ALTERNATIVES: usize = 32;

/// Sorted sets of tables, each of which gives rows with no help from another table.
type Alternatives = Vec<Vec<SourceId>>;

impl Designer<'_> {
    /// The templates, and how many pairs were not looked at.
    pub(super) fn merging(&self, derivation: &Derivation) -> (Vec<MergingTemplate>, usize) {
        let target = &self.model.targets[derivation.target];
        // Totals of parts cannot be merged: a fact that both have would count twice, or one total replace the other.
        if target.columns.iter().any(Option::is_some) {
            return (Vec::new(), 0);
        }
        let alternatives =
            Finder { rewriting: &derivation.rewriting, found: Map::default() }.question(Rewriting::ANSWER);
        let only =
            |own: &[SourceId], theirs: &[SourceId]| own.iter().copied().filter(|it| !theirs.contains(it)).collect_vec();
        let pairs = alternatives.iter().array_combinations().map(|[one, other]| [only(one, other), only(other, one)]);
        let mut pairs = pairs.unique().filter(|pair| !is_merged(target, pair));
        let overlapping = pairs.by_ref().take(MAX_PAIRS);
        let overlapping = overlapping.filter(|[one, other]| self.reasoner.may_overlap(derivation.target, one, other));
        let templates = overlapping.take(MAX_TEMPLATES).map(|pair| self.template(target, pair)).collect();
        (templates, pairs.count())
    }

    fn template(&self, target: &Target, pair: [Vec<SourceId>; 2]) -> MergingTemplate {
        let parts = pair.map(|tables| tables.iter().map(|&id| self.model.sources[id].name.to_string()).collect_vec());
        let [first, second] = parts.each_ref().map(|tables| tables.iter().map(|name| quoted_table(name)).join(", "));
        let compared = self.compared_columns(target);
        let name = |column: Var| quoted(&target.variables[column].name);
        let condition = compared.iter().map(|&column| format!("a.{0} = b.{0}", name(column))).join(" and ");
        let cell = |column| match name(column) {
            name if compared.contains(&column) => format!("a.{name}"),
            name => format!("coalesce(a.{name}, b.{name})"),
        };
        let row = (0..target.columns.len()).map(Var::new).map(cell).join(", ");
        let head = format!("merging {}: a from {first} and b from {second}", quoted_table(&target.name));
        MergingTemplate { declaration: format!("{head}\n  such that {condition}\n  into ({row});"), parts }
    }

    /// The target's key, else the columns that a key of the model has, else those that are no aggregate.
    fn compared_columns(&self, target: &Target) -> Vec<Var> {
        let mut keyed = Set::default();
        visit_literals(&target.body, &mut |literal| {
            if let Literal::Atom(atom) = literal
                && let Pred::Attribute(id) = atom.pred
                && self.model.schema.is_key_part(id)
            {
                keyed.insert(atom.args[1]);
            }
        });
        let columns = || (0..target.columns.len()).map(Var::new);
        let declared = target.keys.first().map(|(key, _)| key.clone()).unwrap_or_default();
        let identifying = columns().filter(|column| keyed.contains(column)).collect();
        let plain = columns().filter(|column| target.columns[column.index()].is_none()).collect();
        [declared, identifying, plain].into_iter().find(|it| !it.is_empty()).unwrap_or_default()
    }
}

/// Whether a clause of the target has these two in different parts.
fn is_merged(target: &Target, pair: &[Vec<SourceId>; 2]) -> bool {
    target.mergings.iter().any(|merging| {
        let part =
            |tables: &Vec<SourceId>| merging.parts.iter().position(|(_, own)| own.iter().any(|it| tables.contains(it)));
        part(&pair[0]).zip(part(&pair[1])).is_some_and(|(one, other)| one != other)
    })
}

struct Finder<'a> {
    rewriting: &'a Rewriting,
    /// A question has none while it is being worked on, which ends a recursion.
    found: Map<QuestionId, Alternatives>,
}

impl Finder<'_> {
    fn question(&mut self, id: QuestionId) -> Alternatives {
        if !self.found.contains_key(&id) {
            self.found.insert(id, Vec::new());
            let question = &self.rewriting.questions[id];
            self.found[&id] = self.blocks(&question.blocks, &question.scope);
        }
        self.found[&id].clone()
    }

    fn blocks(&mut self, blocks: &[Block], scope: &Scope) -> Alternatives {
        any(blocks.iter().flat_map(|block| self.block(block, scope)))
    }

    fn block(&mut self, block: &Block, scope: &Scope) -> Alternatives {
        let mut nodes: Vec<Alternatives> = Vec::new();
        for node in &block.cover.nodes {
            let children = node.children().iter().map(|child| nodes[child.index()].clone());
            nodes.push(match &node.kind {
                NodeKind::Bucket(entries) => self.entries(entries, scope),
                NodeKind::Merge(merge) => {
                    let required = merge.readings.iter().filter(|it| !it.optional && !it.entries.is_empty());
                    all(required.map(|reading| self.entries(&reading.entries, scope)))
                }
                NodeKind::All(_) => all(children),
                NodeKind::Any(_) => any(children.flatten()),
            });
        }
        let choices = block.steps.iter().filter(|step| matches!(step, Step::Any(_)));
        all(nodes.pop().into_iter().chain(choices.map(|step| self.blocks(step.blocks(), scope))))
    }

    fn entries(&mut self, entries: &[Entry], scope: &Scope) -> Alternatives {
        let rewriting = self.rewriting;
        any(entries.iter().map(|entry| entry.view).unique().flat_map(|view| match rewriting.views[view].origin {
            ViewOrigin::Source(table) => vec![vec![table]],
            ViewOrigin::Target(_) => vec![Vec::new()],
            ViewOrigin::Rule(_) => {
                rewriting.derivations.get(&(view, scope.clone())).map(|&id| self.question(id)).unwrap_or_default()
            }
        }))
    }
}

/// The sets that hold no other of them.
fn any(sets: impl Iterator<Item = Vec<SourceId>>) -> Alternatives {
    let mut least = Alternatives::new();
    for set in sets.sorted_by(|one, other| (one.len(), one).cmp(&(other.len(), other))) {
        if least.len() < MAX_ALTERNATIVES && !least.iter().any(|kept| kept.iter().all(|table| set.contains(table))) {
            least.push(set);
        }
    }
    least
}

fn all(factors: impl Iterator<Item = Alternatives>) -> Alternatives {
    factors.fold(vec![Vec::new()], |product, factor| {
        let pairs = product.iter().cartesian_product(&factor);
        any(pairs.map(|(one, other)| one.iter().merge(other).copied().dedup().collect()))
    })
}
