//! The spec of a mediator as plain data, and the designing of one.

mod checks;
mod comparison;
mod compile;
mod entry;
mod expand;
mod hints;
mod holdings;
mod merging;
mod names;
mod refusals;
mod rules;
mod spec;
#[cfg(test)]
mod tests;
mod text;
mod unread;
mod warnings;

pub use comparison::{Comparison, Relation};
pub(crate) use compile::compile;
pub use spec::*;

use std::cell::OnceCell;

use crate::base::{Diagnostic, Set, Texts};
use crate::logic::Logic;
use crate::model::{self, Atom, Literal, Model, SourceId, TargetId, visit_literals};
use crate::reason::{self, Choice, Reach, Reasoner};
use crate::rewrite::{Block, Catalog, NodeKind, Rewriting, Tables, TargetRewriter};

/// The most names that a sentence lists.
const MAX_LISTED: usize = 6;

pub(crate) struct Designer<'a> {
    texts: &'a Texts,
    model: &'a Model,
    pub catalog: Catalog<'a>,
    reasoner: Reasoner<'a>,
    ties: OnceCell<Vec<holdings::Tie>>,
}

/// A target's rewriting, with how its tables were chosen.
pub(crate) struct Derivation {
    pub target: TargetId,
    /// The tables that can add a row, before the best were chosen among them.
    candidates: Tables,
    choice: Choice,
    pub rewriting: Rewriting,
}

/// A target's derivation, after those of the targets that it reads, and what they come to.
struct Study {
    derivations: Vec<Derivation>,
    reach: Reach,
    /// `None` if the rewriting is empty.
    proof: Option<reason::Verdict>,
    /// What the reasoner spent on it.
    steps: usize,
}

impl Study {
    fn derivation(&self) -> &Derivation {
        &self.derivations[self.derivations.len() - 1]
    }
}

impl<'a> Designer<'a> {
    pub fn new(texts: &'a Texts, model: &'a Model, logic: &'a Logic) -> Self {
        let catalog = Catalog::new(model, logic);
        Self { texts, model: catalog.model, catalog, reasoner: Reasoner::new(model, logic), ties: OnceCell::new() }
    }

    pub fn derive(&self, target: TargetId) -> Derivation {
        let rewriter = TargetRewriter::new(&self.catalog, target);
        let mut candidates = rewriter.select(&|_| true);
        if let clauses @ 1.. = self.model.targets[target].mergings.len() {
            let rewriting = rewriter.assemble(clauses, &|_| true, &self.reasoner);
            return Derivation { target, candidates, choice: Choice::default(), rewriting };
        }
        let mut rewriting = rewriter.rewrite(&candidates, &self.reasoner);
        // A table that adds nothing to others may still answer alone.
        let is_preferred =
            |&source: &SourceId| self.model.sources[source].warehouse || self.model.sources[source].complete;
        let mut choice = Choice::default();
        if candidates.relevant.iter().any(is_preferred) {
            let preferred = candidates.relevant.iter().copied().filter(is_preferred).collect();
            let lost = rewriter.lost(&preferred);
            choice = self
                .reasoner
                .choose_tables(target, &Reach { tables: preferred.into_iter().collect(), lost, alternatives: None });
        }
        if let Some(complete) = &mut choice.complete {
            complete.extend(self.overruling(&rewriting, complete));
        }
        if !choice.answered.is_empty() || choice.complete.is_some() {
            let is_chosen = |source| choice.complete.as_ref().is_none_or(|complete| complete.contains(&source));
            let mut tables = rewriter.select_for(&choice.remainder, &is_chosen);
            tables
                .restricted
                .extend(choice.answered.iter().map(|&alternative| (alternative, choice.warehouse.clone())));
            tables.restricted.extend(
                choice.complete.iter().flat_map(|complete| choice.remainder.iter().map(|&it| (it, complete.clone()))),
            );
            tables.read.extend(&choice.warehouse);
            rewriting = rewriter.rewrite(&tables, &self.reasoner);
        }
        // A `not` that nothing can make certain leaves the rewriter with no question to find tables for.
        if candidates.relevant.is_empty() {
            visit_literals(&self.model.targets[target].body, &mut |literal| {
                if let Literal::Atom(atom) = literal {
                    candidates.relevant.extend(self.stating(std::slice::from_ref(atom)));
                }
            });
            candidates.relevant.retain(|table| !self.model.targets[target].without.contains(table));
        }
        Derivation { target, candidates, choice, rewriting }
    }

    /// The sources that state the last of these atoms, which says most, or something that implies it.
    fn stating(&self, atoms: &[Atom]) -> Set<SourceId> {
        let leading = self.catalog.leading_to(&atoms.last().map(|atom| atom.pred).into_iter().collect());
        leading.into_iter().flat_map(|pred| self.catalog.sources_stating(pred)).copied().collect()
    }

    /// The other tables whose value a `reconcile` could let win over those of the `chosen` ones.
    fn overruling(&self, rewriting: &Rewriting, chosen: &[SourceId]) -> Set<SourceId> {
        let merges = rewriting.questions.iter().flat_map(|it| it.all_blocks()).flat_map(|block| block.cover.merges());
        let mut overruling = Set::default();
        for reading in merges.flat_map(|merge| &merge.readings).filter(|reading| reading.value.is_some()) {
            let Some(attribute) = reading.attribute().map(|id| &self.model.schema.attributes[id]) else { continue };
            let stating = reading.entries.iter().filter_map(|entry| rewriting.views[entry.view].source());
            let (own, others): (Vec<SourceId>, Vec<SourceId>) = stating.partition(|table| chosen.contains(table));
            let beats = |other: SourceId, own: SourceId| match attribute
                .choices
                .first()
                .filter(|_| attribute.reconcilers.is_empty())
            {
                Some(model::Choice::Prefer(order)) => {
                    order.iter().find(|&&table| table == other || table == own) != Some(&own)
                }
                Some(model::Choice::Quality) => self.model.sources[other].quality >= self.model.sources[own].quality,
                _ => attribute.is_reconciled(),
            };
            overruling.extend(others.into_iter().filter(|&other| own.iter().all(|&own| beats(other, own))));
        }
        overruling
    }

    /// The derivations of these targets and of those that they read, each after those that it reads.
    pub fn derive_all(&self, targets: &[TargetId]) -> Vec<Derivation> {
        let mut derived = Vec::new();
        let mut seen = Set::default();
        targets.iter().for_each(|&target| self.derive_into(target, &mut seen, &mut derived));
        derived
    }

    fn derive_into(&self, target: TargetId, seen: &mut Set<TargetId>, derived: &mut Vec<Derivation>) {
        if seen.insert(target) {
            let derivation = self.derive(target);
            derivation.rewriting.targets.iter().for_each(|&inner| self.derive_into(inner, seen, derived));
            derived.push(derivation);
        }
    }

    fn study(&self, id: TargetId) -> Study {
        let before = self.reasoner.steps();
        let derivations = self.derive_all(&[id]);
        let reach = reach(&derivations);
        let has_rows = derivations.last().is_some_and(|it| !it.rewriting.is_empty());
        let proof = has_rows.then(|| self.prove(id, &derivations[derivations.len() - 1].rewriting, &reach));
        Study { derivations, reach, proof, steps: self.reasoner.steps() - before }
    }

    /// The parts of a merging are loaded apart, so what the tables give only together does not count.
    fn prove(&self, id: TargetId, rewriting: &Rewriting, reach: &Reach) -> reason::Verdict {
        let verdict = self.reasoner.verdict(id, reach);
        let is_union = |block: &Block| {
            block.steps.iter().all(|step| step.blocks().is_empty())
                && matches!(&block.cover.nodes[..], [only] if matches!(only.kind, NodeKind::Bucket(_)))
        };
        let suffices = |part: &&Rewriting| {
            self.reasoner
                .verdict(id, &Reach { tables: part.tables.iter().copied().collect(), ..reach.clone() })
                .is_equivalent()
        };
        if rewriting.merging.is_none()
            || !verdict.is_equivalent()
            || rewriting.answer().blocks.iter().all(is_union)
            || rewriting.leaves().iter().any(suffices)
        {
            return verdict;
        }
        reason::Verdict::Unknown {
            reason: "the tables give every row together, but no part of the merging does alone".into(),
        }
    }

    /// What the tables do not give. With no rewriting, all those that bear on the target are judged.
    fn gap(&self, study: &Study) -> Option<reason::Gap> {
        let derivation = study.derivation();
        let reach = || Reach { tables: derivation.candidates.relevant.iter().copied().collect(), ..Reach::default() };
        match study.proof.clone().unwrap_or_else(|| self.reasoner.verdict(derivation.target, &reach())) {
            reason::Verdict::Contained(example) => Some(example.gap),
            _ => None,
        }
    }

    pub fn mediator(&self, id: TargetId) -> Mediator {
        let study = self.study(id);
        let (all, derivation, target) = (&study.derivations, study.derivation(), &self.model.targets[id]);
        let name = |source: SourceId| self.model.sources[source].name.to_string();
        let unread = self.unread(&study);
        let hints = self.hints(&study, &unread);
        let (merging, unexamined_pairs) = self.merging(derivation);
        let correspondences: Set<_> = all.iter().flat_map(|it| &it.rewriting.correspondences).collect();
        let mut mediator = Mediator {
            name: target.name.to_string(),
            note: target.note.clone(),
            columns: target.variables[..target.columns.len()].iter().map(|column| self.column(column)).collect(),
            tables: study.reach.tables.iter().copied().map(name).collect(),
            unread: unread.into_iter().map(|(table, reason)| Unread { table: name(table), reason }).collect(),
            warehoused: self.warehoused(derivation),
            correspondences: correspondences
                .into_iter()
                .map(|&id| self.model.correspondences[id].name.to_string())
                .collect(),
            rules: self.rules(derivation),
            flat_rules: derivation
                .rewriting
                .leaves()
                .into_iter()
                .map(expand::count)
                .sum::<num_bigint::BigUint>()
                .to_string(),
            merging,
            unexamined_pairs,
            hints: hints.hints,
            checks: self.checks(derivation),
            caveats: all.iter().flat_map(|it| &it.rewriting.caveats).cloned().collect::<Set<_>>().into_iter().collect(),
            refusals: all.iter().flat_map(|it| self.refusals(it)).map(|refusal| refusal.message).collect(),
            ..Mediator::default()
        };
        if hints.is_cut_short {
            mediator
                .caveats
                .push("the search for hints stopped at its budget, so other declarations may help too".to_owned());
        }
        match study.proof {
            None => mediator.verdict = Verdict::Empty,
            Some(reason::Verdict::Equivalent { assumptions }) => {
                (mediator.verdict, mediator.assumptions) = (Verdict::Equivalent, assumptions)
            }
            Some(reason::Verdict::Contained(found)) => {
                (mediator.verdict, mediator.counterexample) = (Verdict::Contained, Some(found.into()))
            }
            Some(reason::Verdict::Unknown { reason }) => mediator.caveats.push(reason),
        }
        mediator
    }

    fn column(&self, column: &crate::model::Variable) -> Column {
        let domain = column.domain.map(|domain| &self.model.schema.domains[domain]);
        let (domain, ty) = domain
            .map(|it| (it.name.to_string(), it.ty.map(|ty| ty.to_string()).unwrap_or_default()))
            .unwrap_or_default();
        Column { name: column.name.to_string(), domain, r#type: ty }
    }

    /// Why these targets cannot be loaded, if they cannot.
    pub fn check_loadable(&self, derivations: &[Derivation]) -> Result<(), Vec<Diagnostic>> {
        let refusals = derivations.iter().flat_map(|derivation| self.helpful_refusals(derivation));
        let refusals: Vec<Diagnostic> = refusals.collect();
        if refusals.is_empty() { Ok(()) } else { Err(refusals) }
    }
}

fn reach(derivations: &[Derivation]) -> Reach {
    let mut tables: Vec<SourceId> = derivations.iter().flat_map(|it| &it.rewriting.tables).copied().collect();
    tables.sort_unstable();
    tables.dedup();
    Reach { tables, lost: derivations.iter().flat_map(|it| &it.rewriting.lost).copied().collect(), alternatives: None }
}

/// The first few names, and a count in place of the rest.
fn abridged(mut names: Vec<String>) -> Vec<String> {
    if names.len() > MAX_LISTED {
        let rest = names.drain(MAX_LISTED - 1..).count();
        names.push(format!("{rest} more"));
    }
    names
}
