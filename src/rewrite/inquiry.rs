//! Follows a question to all that its answer rests on: rules' bodies, conversions' lookups and links.

use hashbrown::HashMap;

use crate::base::{Map, Set, Var};
use crate::logic::Origin;
use crate::model::{AttributeId, CorrespondenceId, CorrespondenceKind, DomainId, Pred};

use super::exposure::Class;
use super::{Gap, Question, QuestionId, Rewriter, Rewriting, Scope, Sight, Stop, Supply, ViewId, ViewOrigin};

pub(super) struct Inquiry<'a> {
    pub rewriter: &'a Rewriter<'a>,
    pub found: Rewriting,
    /// The first question that has yet to be followed.
    next: usize,
    derivations: HashMap<(ViewId, Scope), QuestionId>,
    contexts: HashMap<(CorrespondenceId, Scope), QuestionId>,
    /// The classes whose objects some answer uses, each with how far it has them merged.
    pub wanted: Set<(Class, Option<Stop>)>,
    pub asked_links: Set<(usize, Option<Stop>)>,
}

impl<'a> Inquiry<'a> {
    pub fn new(rewriter: &'a Rewriter<'a>) -> Self {
        Self {
            rewriter,
            found: Rewriting::default(),
            next: 0,
            derivations: HashMap::new(),
            contexts: HashMap::new(),
            wanted: Set::default(),
            asked_links: Set::default(),
        }
    }

    pub fn ask(&mut self, mut question: Question, scope: Scope) -> QuestionId {
        question.scope = scope;
        self.rewriter.cover(&mut question);
        self.rewriter.trim(&mut question.blocks);
        self.found.questions.push(question);
        QuestionId::new(self.found.questions.len() - 1)
    }

    /// Follows every question asked so far, links aside.
    pub fn follow(&mut self) {
        while let Some(question) = self.found.questions.get(self.next) {
            self.next += 1;
            let scope = question.scope.clone();
            let mut used: Map<ViewId, Set<Supply>> = Map::default();
            for block in question.all_blocks() {
                self.found.correspondences.extend(&block.calls);
                for entry in block.cover.entries() {
                    used.entry(entry.view).or_default().extend(entry.bindings.iter().map(|(_, supply)| supply.clone()));
                }
                for reading in
                    block.cover.merges().flat_map(|merge| &merge.readings).filter(|reading| reading.value.is_some())
                {
                    for (entry, (_, times)) in itertools::iproduct!(&reading.entries, &reading.times) {
                        used.entry(entry.view).or_default().extend(times.get(&reading.subject(entry)).cloned());
                    }
                    let (model, domain) =
                        (self.rewriter.catalog.model, reading.value.and_then(|var| question.variables[var].domain));
                    self.found.correspondences.extend(domain.and_then(|domain| model.value_match(domain)));
                    self.found
                        .correspondences
                        .extend(reading.attribute().iter().flat_map(|&id| &model.schema.attributes[id].reconcilers));
                }
            }
            for (view, supplies) in used {
                self.use_view(view, &scope);
                supplies.iter().for_each(|supply| self.use_supply(view, supply, &scope));
            }
        }
    }

    fn use_view(&mut self, view: ViewId, scope: &Scope) {
        match self.rewriter.setting.views[view].origin {
            ViewOrigin::Source(source) => {
                self.found.tables.insert(source);
                if scope.sight != Sight::Linking {
                    self.use_references(view, scope);
                }
            }
            ViewOrigin::Target(target) => _ = self.found.targets.insert(target),
            ViewOrigin::Rule(rule) => {
                let inner = match self.rewriter.catalog.logic.rules[rule].origin {
                    Origin::Conversion(id) => self.scope_of_conversion(id, scope),
                    Origin::Reconciliation(_) => scope.inner(Sight::Stated),
                    _ => scope.inner(Sight::Reconciled),
                };
                let known = self.derivations.get(&(view, inner.clone())).copied();
                let Some(id) = known.or_else(|| Some(self.ask(self.derivation(view, &inner)?, inner.clone()))) else {
                    return;
                };
                self.derivations.insert((view, inner), id);
                self.found.derivations.insert((view, scope.clone()), id);
            }
        }
    }

    /// A conversion that feeds a link, and reads each object from one row, need not wait for objects to be merged.
    fn derivation(&self, view: ViewId, scope: &Scope) -> Option<Question> {
        let mut question = Question { scope: scope.clone(), ..self.rewriter.setting.derivation(view)?.clone() };
        let is_local = |&object: &Var| {
            let family = self.rewriter.catalog.family_of(object, question.atoms());
            family
                .and_then(|family| self.rewriter.identities.get(&family))
                .is_some_and(|identity| identity.key.is_none())
                && question
                    .blocks
                    .iter()
                    .all(|block| block.nested().len() == 1 && self.rewriter.is_row_wise(&question, block, object))
        };
        question.unmerged = question.outputs.iter().copied().filter(|_| scope.sight == Sight::Linking).find(is_local);
        Some(question)
    }

    fn use_references(&mut self, view: ViewId, scope: &Scope) {
        let Rewriter { catalog, setting, .. } = self.rewriter;
        for (family, supply) in setting.views[view].references(catalog) {
            self.use_supply(view, &supply, scope);
            if !self.found.censuses.contains_key(&(family, scope.before)) {
                let census = self.ask(setting.censuses[&family].clone(), scope.inner(Sight::Firsthand));
                self.found.censuses.insert((family, scope.before), census);
            }
        }
    }

    fn use_supply(&mut self, view: ViewId, supply: &Supply, scope: &Scope) {
        let rewriter = self.rewriter;
        let mut anchored = Vec::new();
        for supply in rewriter.with_keys(view, supply) {
            self.wanted.extend(rewriter.classes.of((view, supply.term)).map(|class| (class, scope.before)));
            let Some(route) = &supply.route else { continue };
            let origin = rewriter.setting.views[view].origin;
            // Each side of a bridge reads only the values that are spelled its way.
            let is_bridged = |(attribute, sides): &(AttributeId, [DomainId; 2])| {
                rewriter.setting.views[view].facts[supply.fact].atom.pred == Pred::Attribute(*attribute)
                    && [route.from, route.to]
                        .iter()
                        .all(|&end| sides.contains(&rewriter.catalog.model.schema.representation(end)))
            };
            if supply.is_gap() && scope.sight == Sight::Linking && rewriter.catalog.logic.bridges.iter().any(is_bridged)
            {
                continue;
            }
            if supply.is_gap() {
                self.found.gaps.insert(Gap { view: origin, term: supply.term, from: route.from, to: route.to });
            }
            if let (ViewOrigin::Source(source), true) =
                (origin, supply.is_gap() || route.is_partial(rewriter.catalog.model))
            {
                self.found.lost.insert((source, supply.term));
            }
            for conversion in route.conversions() {
                self.found.correspondences.insert(conversion);
                let Some(template) = rewriter.setting.contexts.get(&conversion) else { continue };
                if let CorrespondenceKind::Convert { anchor: Some(_), .. } =
                    rewriter.catalog.model.correspondences[conversion].kind
                {
                    let own = &rewriter.setting.views[view];
                    anchored.extend(
                        own.facts[supply.fact]
                            .atom
                            .args
                            .iter()
                            .filter(|&&term| own.is_object(term))
                            .map(|&term| Supply { term, route: None, fact: supply.fact }),
                    );
                }
                let inner = Scope {
                    avoided: sorted(scope.avoided.iter().copied().chain([conversion])),
                    ..scope.inner(Sight::Reconciled)
                };
                let known = self.contexts.get(&(conversion, inner.clone())).copied();
                let id = known.unwrap_or_else(|| self.ask(template.clone(), inner.clone()));
                self.contexts.insert((conversion, inner), id);
                self.found.contexts.insert((conversion, scope.clone()), id);
            }
        }
        // A conversion that depends on the row finds its way by the row's objects.
        anchored
            .iter()
            .filter(|object| object.term != supply.term)
            .for_each(|object| self.use_supply(view, object, scope));
    }

    /// A chain never derives an attribute that it has read, and what feeds a link sees values as they are stated.
    fn scope_of_conversion(&self, id: CorrespondenceId, outer: &Scope) -> Scope {
        let conversions = self.conversions();
        let gives = |id| conversions.iter().filter(move |it| it.id == id).flat_map(|it| it.gives.iter().copied());
        let upstream = |preds: Set<Pred>| {
            let (mut read, mut found) = (preds, Set::<CorrespondenceId>::default());
            while let Some(next) = conversions
                .iter()
                .find(|it| !(it.gives.is_disjoint(&read) || found.contains(&it.id) && it.reads.is_subset(&read)))
            {
                found.insert(next.id);
                read.extend(&next.reads);
            }
            found
        };
        let own: Set<Pred> =
            gives(id).filter(|pred| matches!(pred, Pred::Attribute(_) | Pred::Relationship(_))).collect();
        let feeding =
            upstream(conversions.iter().filter(|it| it.id == id).flat_map(|it| it.reads.iter().copied()).collect());
        let reading_back = conversions.iter().filter(|it| !it.reads.is_disjoint(&own)).map(|it| it.id);
        let is_derive = |id: &CorrespondenceId| {
            matches!(self.rewriter.catalog.model.correspondences[*id].kind, CorrespondenceKind::Derive(_))
        };
        let avoided = outer
            .avoided
            .iter()
            .copied()
            .chain(reading_back)
            .filter(|other| feeding.contains(other) || !is_derive(other));
        let links = self.rewriter.identities.values().flat_map(|identity| &identity.links);
        let linked = links.flat_map(|&link| self.rewriter.setting.links[link].question.atoms()).map(|atom| atom.pred);
        let sight = if upstream(linked.collect()).contains(&id) { Sight::Linking } else { Sight::Reconciled };
        Scope { avoided: sorted(avoided.chain([id])), ..outer.inner(sight) }
    }

    fn conversions(&self) -> Vec<Deriving> {
        let setting = &self.rewriter.setting;
        let deriving = ViewId::enumerate(&setting.views)
            .rev()
            .map_while(|(id, view)| view.source().is_none().then_some((id, view)));
        let deriving = deriving.filter_map(|(id, view)| {
            let ViewOrigin::Rule(rule) = view.origin else { return None };
            let Origin::Conversion(conversion) = self.rewriter.catalog.logic.rules[rule].origin else { return None };
            let gives = view
                .atoms()
                .filter(|atom| !atom.args.iter().any(|&term| view.is_hidden(term)))
                .map(|atom| atom.pred)
                .collect();
            Some(Deriving {
                id: conversion,
                reads: setting.derivation(id)?.atoms().map(|atom| atom.pred).collect(),
                gives,
            })
        });
        deriving.collect()
    }
}

/// A conversion that derives attributes.
struct Deriving {
    id: CorrespondenceId,
    reads: Set<Pred>,
    gives: Set<Pred>,
}

fn sorted(conversions: impl Iterator<Item = CorrespondenceId>) -> Vec<CorrespondenceId> {
    itertools::Itertools::sorted(conversions).collect::<Set<_>>().into_iter().collect()
}
