//! The rewriting as a flat union: counted without listing it, or streamed one rule at a time.

use std::io::{self, Write};

use itertools::Itertools;
use num_bigint::BigUint;

use crate::base::Var;
use crate::model::Notation;
use crate::rewrite::{Block, Catalog, Entry, KeyPart, NodeId, NodeKind, Question, Rewriting};

use super::entry::{RowText, condition};
use super::names::Names;
use super::rules::steps;
use super::{Derivation, Designer};

pub(super) fn count(rewriting: &Rewriting) -> BigUint {
    let of_block = |block: &Block| {
        let mut counts: Vec<BigUint> = Vec::new();
        for node in &block.cover.nodes {
            let children = node.children().iter().map(|child| &counts[child.index()]);
            counts.push(match &node.kind {
                NodeKind::Bucket(entries) => entries.len().into(),
                NodeKind::Merge(merge) => merge
                    .readings
                    .iter()
                    .filter(|it| !it.optional)
                    .map(|it| BigUint::from(it.entries.len().max(1)))
                    .product(),
                NodeKind::All(_) => children.product(),
                NodeKind::Any(_) => children.sum(),
            });
        }
        counts.pop().unwrap_or_else(|| 1u8.into())
    };
    rewriting.answer().blocks.iter().map(of_block).sum()
}

impl Designer<'_> {
    pub fn expand(&self, derivation: &Derivation, out: &mut dyn Write) -> io::Result<()> {
        let leaves = derivation.rewriting.leaves();
        for (rewriting, block) in
            leaves.into_iter().flat_map(|leaf| leaf.answer().blocks.iter().map(move |block| (leaf, block)))
        {
            let question = rewriting.answer();
            let expander = Expander { catalog: &self.catalog, rewriting, question, block };
            expander.rules(&expander.names(), true, &mut |names, body| {
                writeln!(out, "{} :- {body};", self.head(derivation, names))
            })?;
        }
        Ok(())
    }
}

struct Expander<'a> {
    catalog: &'a Catalog<'a>,
    rewriting: &'a Rewriting,
    question: &'a Question,
    block: &'a Block,
}

/// The literals of one entry, written once for all the rules that have it.
struct Alternative<'a> {
    entry: Option<&'a Entry>,
    text: String,
    /// The variables that the entry makes equal.
    equal: Vec<(Var, Var)>,
}

/// For each node, the choices that it leaves, each among some options.
type Choices<'a> = Vec<Vec<Vec<Alternative<'a>>>>;

type Emit<'e> = dyn FnMut(&Names, &str) -> io::Result<()> + 'e;

impl<'a> Expander<'a> {
    /// Where every table shows an object's key, the key stands for the object, so that rules join tables directly.
    fn names(&self) -> Names {
        let (mut names, schema) = (Names::of_question(self.question), &self.catalog.model.schema);
        let blocks = self.block.nested();
        let entries = || blocks.iter().flat_map(|block| block.cover.entries());
        for object in self
            .block
            .vars()
            .into_iter()
            .unique()
            .filter(|&var| self.question.is_object(var) && !self.question.outputs.contains(&var))
        {
            let Some(key) =
                self.catalog.family_of(object, self.question.atoms()).and_then(|family| self.rewriting.key(family))
            else {
                continue;
            };
            let is_shown = |entry: &Entry| {
                entry.supply(object).is_none_or(|supply| key.supplies.contains_key(&(entry.view, supply.term)))
            };
            if key.parts.iter().all(|part| part.domain.is_some()) && entries().all(is_shown) {
                let readings = || {
                    self.block.cover.merges().filter(|merge| merge.object == object).flat_map(|merge| &merge.readings)
                };
                let part = |(place, part): (usize, &KeyPart)| match readings()
                    .find(|it| it.key_part == Some(place) && !it.optional)
                    .and_then(|it| it.value)
                {
                    Some(var) => names.get(var),
                    None => names.fresh(&schema.attributes[part.attribute].name),
                };
                let parts = key.parts.iter().enumerate().map(part).collect();
                names.keys.insert(object, parts);
            }
        }
        names
    }

    /// Calls `emit` with the body of each flat rule. With `unifies`, equal variables get one name.
    fn rules(&self, names: &Names, unifies: bool, emit: &mut Emit) -> io::Result<()> {
        let mut local = names.clone();
        let choices: Choices =
            self.block.cover.nodes.iter().map(|node| self.choices(&node.kind, &node.conditions, &mut local)).collect();
        let rest = self.steps(&local);
        let mut line = String::new();
        let mut finish = |chosen: &[&Alternative]| {
            let is_plain =
                chosen.iter().all(|option| option.entry.is_some()) && rest.is_empty() && names.keys.is_empty();
            if unifies && is_plain && chosen.iter().any(|option| !option.equal.is_empty()) {
                let mut names = names.clone();
                chosen.iter().flat_map(|option| &option.equal).for_each(|&(first, other)| names.unify(other, first));
                let body = chosen
                    .iter()
                    .filter_map(|option| option.entry)
                    .map(|entry| self.text(entry, &mut names))
                    .join(", ");
                return emit(&names, &body);
            }
            line.clear();
            for text in chosen.iter().map(|option| &option.text).chain(&rest) {
                line.extend([if line.is_empty() { "" } else { ", " }, text]);
            }
            emit(names, &line)
        };
        self.walk(
            &choices,
            &mut self.block.cover.root().map(|root| (root, 0)).into_iter().collect(),
            &mut Vec::new(),
            &mut finish,
        )
    }

    /// `pending` holds the nodes that are yet to be expanded, each with the number of its choices that are made.
    fn walk<'c>(
        &self,
        choices: &'c Choices<'a>,
        pending: &mut Vec<(NodeId, usize)>,
        chosen: &mut Vec<&'c Alternative<'a>>,
        finish: &mut dyn FnMut(&[&Alternative]) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some((id, made)) = pending.pop() else { return finish(chosen) };
        let depth = pending.len();
        match (&self.block.cover.nodes[id].kind, choices[id.index()].get(made)) {
            (_, Some(options)) => {
                pending.push((id, made + 1));
                for option in options {
                    chosen.push(option);
                    self.walk(choices, pending, chosen, finish)?;
                    chosen.pop();
                }
            }
            (NodeKind::Any(children), None) => {
                for &child in children {
                    pending.push((child, 0));
                    self.walk(choices, pending, chosen, finish)?;
                    pending.pop();
                }
            }
            (_, None) => {
                pending.extend(self.block.cover.nodes[id].children().iter().rev().map(|&child| (child, 0)));
                self.walk(choices, pending, chosen, finish)?;
            }
        }
        pending.truncate(depth);
        pending.push((id, made));
        Ok(())
    }

    fn choices(&self, kind: &'a NodeKind, conditions: &[usize], names: &mut Names) -> Vec<Vec<Alternative<'a>>> {
        let fixed = |text: String| vec![Alternative { entry: None, text, equal: Vec::new() }];
        let mut choices = Vec::new();
        match kind {
            NodeKind::Bucket(entries) => choices.push(self.options(entries, names)),
            NodeKind::Merge(merge) => {
                for reading in &merge.readings {
                    let options = self.options(&reading.entries, names);
                    if let Some((part, key)) =
                        reading.key_part.zip(names.keys.get(&merge.object)).filter(|_| options.is_empty())
                    {
                        let value = reading.value.map(|var| names.get(var)).filter(|value| *value != key[part]);
                        choices.extend(value.map(|value| fixed(format!("{value} = {}", key[part]))));
                        continue;
                    }
                    choices.push(match (options.is_empty(), reading.optional) {
                        (true, _) => fixed(
                            Notation::with_names(self.catalog.model, |var| names.get(var))
                                .atoms(std::slice::from_ref(&reading.atom))
                                .join(", "),
                        ),
                        (false, true) => {
                            fixed(format!("optional ({})", options.iter().map(|option| &option.text).join(" or ")))
                        }
                        (false, false) => options,
                    });
                }
            }
            NodeKind::All(_) | NodeKind::Any(_) => {}
        }
        let own = conditions.iter().filter(|test| match kind {
            NodeKind::Merge(merge) => !merge
                .readings
                .iter()
                .flat_map(|reading| reading.entries.first())
                .any(|entry| entry.conditions.contains(test)),
            _ => true,
        });
        choices
            .extend(own.filter_map(|&test| condition(self.question, names, &self.block.conditions[test])).map(fixed));
        choices
    }

    /// Options exclude each other, so they may use the same names for their own variables.
    fn options(&self, entries: &'a [Entry], names: &mut Names) -> Vec<Alternative<'a>> {
        let before = names.clone();
        let option = |entry: &'a Entry| {
            let is_plain = |var: Var| self.question.variables[var].constant.is_none();
            let direct = entry.bindings.iter().filter(|(var, supply)| supply.route.is_none() && is_plain(*var));
            let equal = direct
                .array_combinations()
                .filter(|[one, other]| one.1.term == other.1.term)
                .map(|[one, other]| (one.0, other.0));
            let mut own = before.clone();
            let text = self.text(entry, &mut own);
            names.reserve(own);
            Alternative { entry: Some(entry), text, equal: equal.collect() }
        };
        entries.iter().map(option).collect()
    }

    fn text(&self, entry: &Entry, names: &mut Names) -> String {
        RowText::new(self.catalog, self.rewriting, entry.view, names).entry(self.question, self.block, entry).join(", ")
    }

    fn steps(&self, names: &Names) -> Vec<String> {
        steps(self.catalog, self.question, self.block, names, &mut |block| {
            let mut bodies = Vec::new();
            let collected = Expander { block, ..*self }.rules(names, false, &mut |_, body| {
                bodies.push(vec![body.to_owned()]);
                Ok(())
            });
            collected.map_or(Vec::new(), |()| bodies)
        })
    }
}
