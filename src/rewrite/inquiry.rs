//! Follows a question to all that its answer rests on: rules' bodies, conversions' lookups and links.

use hashbrown::HashMap;

use crate::base::{Map, Set, Var};
use crate::logic::Origin;
use crate::model::{Atom, AttributeId, CorrespondenceId, CorrespondenceKind, Literal, Pred, SourceId};

use super::exposure::Class;
use super::identity::Identifier;
use super::normalise::Normaliser;
use super::{
    AskedLink, Gap, Link, LinkShape, Occurrence, Purpose, Question, QuestionId, Rewriter, Rewriting, Scope, Supply,
    ViewId, ViewOrigin,
};

pub(super) struct Inquiry<'a> {
    pub rewriter: &'a Rewriter<'a>,
    pub found: Rewriting,
    /// The first question that has yet to be followed.
    next: usize,
    derivations: HashMap<(ViewId, Scope), QuestionId>,
    contexts: HashMap<(CorrespondenceId, Scope), QuestionId>,
    /// The classes whose objects some answer uses.
    wanted: Set<Class>,
    asked_links: Set<usize>,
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
            ViewOrigin::Source(source) => drop(self.found.tables.insert(source)),
            ViewOrigin::Target(target) => drop(self.found.targets.insert(target)),
            ViewOrigin::Rule(rule) => {
                let inner = match self.rewriter.catalog.logic.rules[rule].origin {
                    Origin::Conversion(id) => self.scope_of_conversion(id, scope),
                    _ => Scope::default(),
                };
                let known = self.derivations.get(&(view, inner.clone())).copied();
                let Some(id) =
                    known.or_else(|| Some(self.ask(self.rewriter.setting.derivation(view)?.clone(), inner.clone())))
                else {
                    return;
                };
                self.derivations.insert((view, inner), id);
                self.found.derivations.insert((view, scope.clone()), id);
            }
        }
    }

    fn use_supply(&mut self, view: ViewId, supply: &Supply, scope: &Scope) {
        let rewriter = self.rewriter;
        let mut anchored = Vec::new();
        for supply in rewriter.with_keys(view, supply) {
            self.wanted.extend(rewriter.classes.of((view, supply.term)));
            let Some(route) = &supply.route else { continue };
            let origin = rewriter.setting.views[view].origin;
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
                let inner = Scope { stated: false, avoided: sorted(scope.avoided.iter().copied().chain([conversion])) };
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
                .find(|it| !it.gives.is_disjoint(&read) && !(found.contains(&it.id) && it.reads.is_subset(&read)))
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
        Scope { stated: upstream(linked.collect()).contains(&id), avoided: sorted(avoided.chain([id])) }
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

    /// Asks the links of every class that is used, and follows them in turn.
    pub fn follow_links(&mut self) {
        let rewriter = self.rewriter;
        loop {
            self.follow();
            let identities = rewriter
                .identities
                .values()
                .filter(|identity| identity.key.is_none() || rewriter.purpose == Purpose::Loading);
            let mut links = identities.flat_map(|identity| identity.links.iter().copied());
            let is_due = |place: &usize| {
                !self.asked_links.contains(place) && !rewriter.classes.linked[*place].is_disjoint(&self.wanted)
            };
            let Some(place) = links.find(is_due) else { return };
            self.asked_links.insert(place);
            self.ask_link(&rewriter.setting.links[place]);
        }
    }

    fn ask_link(&mut self, link: &Link) {
        let Rewriter { catalog, setting, router, .. } = self.rewriter;
        let identity = &self.rewriter.identities[&link.family];
        let origin = catalog.logic.rules[link.rule].origin;
        let domains = link.question.outputs.iter().filter_map(|&var| link.question.variables[var].domain);
        self.found.correspondences.extend(domains.filter_map(|domain| catalog.model.value_match(domain)));
        // With a shared key, two fillers that differ are a conflict, which merging their owner finds.
        if identity.key.as_ref().is_some_and(|key| origin == Origin::Key(key.id) || link.shape != LinkShape::Signature)
        {
            return;
        }
        let stated = Scope { stated: true, ..Scope::default() };
        let mut identifiers = Vec::new();
        if let LinkShape::Fillers(_) = link.shape {
            identifiers = self
                .identifiers(link)
                .into_iter()
                .map(|id| self.ask(self.attribute_question(id), stated.clone()))
                .collect();
        }
        let is_local = match link.shape {
            LinkShape::Fillers(_) => identifiers.is_empty(),
            _ => Identifier { catalog, setting, router }.reads_single_rows(link, identity),
        };
        let question =
            Question { unmerged: (is_local && identity.key.is_none()).then(|| link.object()), ..link.question.clone() };
        let question = self.ask(question, stated);
        self.found.links.push(AskedLink {
            rule: link.rule,
            family: link.family,
            shape: link.shape,
            question,
            identifiers,
        });
    }

    /// The single-valued attributes of the keys that merge objects of the link's family.
    pub fn identifiers(&self, link: &Link) -> Set<AttributeId> {
        let Rewriter { catalog, setting, identities, .. } = self.rewriter;
        let keys = identities[&link.family].links.iter().map(|&place| &setting.links[place]);
        let keys = keys.filter(|key| matches!(catalog.logic.rules[key.rule].origin, Origin::Key(_)));
        keys.flat_map(Link::attributes).filter(|&id| catalog.model.schema.attributes[id].is_single()).collect()
    }

    /// Every object that has the attribute, with its value.
    pub fn attribute_question(&self, id: AttributeId) -> Question {
        let (catalog, both) = (self.rewriter.catalog, vec![Var(0), Var(1)]);
        let attribute = &catalog.model.schema.attributes[id];
        let variable = |name, domain| crate::model::Variable { name, span: attribute.span, domain, constant: None };
        let variables = vec![variable("x".into(), None), variable(attribute.name.clone(), attribute.range.domain())];
        let body = [Literal::Atom(Atom::new(Pred::Attribute(id), both.clone()))];
        let mut question = Normaliser::new(catalog, &variables, None).question(&body, attribute.span, both, Vec::new());
        self.rewriter.router.choose_domains(&self.rewriter.setting, &mut question, &|_| true);
        question
    }

    /// The tables that links read only to meet objects that have one identifier and lead nowhere else.
    pub fn dead_ends(&self) -> Set<SourceId> {
        let views = &self.rewriter.setting.views;
        let leaves: Set<QuestionId> = self
            .found
            .links
            .iter()
            .filter(|link| link.shape == LinkShape::Signature)
            .map(|link| link.question)
            .collect();
        let mut links_of: Map<Occurrence, Set<QuestionId>> = Map::default();
        let mut useful: Set<SourceId> = Set::default();
        let compared: Set<QuestionId> =
            self.found.links.iter().flat_map(|link| link.identifiers.iter().copied()).collect();
        for (id, question) in QuestionId::enumerate(&self.found.questions).filter(|(id, _)| !compared.contains(id)) {
            for entry in question.all_blocks().flat_map(|block| block.cover.entries()) {
                match question.unmerged.filter(|_| leaves.contains(&id)).and_then(|object| entry.supply(object)) {
                    Some(supply) if !self.may_repeat(question, entry.view, entry.facts[0]) => {
                        drop(links_of.entry((entry.view, supply.term)).or_default().insert(id))
                    }
                    _ => useful.extend(views[entry.view].source()),
                }
            }
        }
        useful.extend(
            links_of.iter().filter(|(_, links)| links.len() > 1).filter_map(|((view, _), _)| views[*view].source()),
        );
        self.found.tables.difference(&useful).copied().collect()
    }

    /// Whether one object of a row can have several facts like this one, and so tie several signatures together.
    fn may_repeat(&self, question: &Question, view: ViewId, fact: usize) -> bool {
        let view = &self.rewriter.setting.views[view];
        let splits = view.source().is_some_and(|source| self.rewriter.catalog.logic.description(source).splits());
        let atom = &view.facts[fact].atom;
        let position = question
            .atoms()
            .find(|asked| asked.pred == atom.pred)
            .and_then(|asked| asked.args.iter().position(|&var| Some(var) == question.unmerged));
        let is_like =
            |other: &&Atom| other.pred == atom.pred && position.is_none_or(|at| other.args[at] == atom.args[at]);
        splits || view.atoms().filter(is_like).count() > 1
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
