//! Asks the links of the objects that an inquiry uses.

use crate::base::{Map, Set, Var};
use crate::logic::Origin;
use crate::model::{Atom, AttributeId, Literal, Pred, SourceId};

use super::inquiry::Inquiry;
use super::normalise::Normaliser;
use super::{
    AskedLink, Link, LinkShape, Occurrence, Purpose, Question, QuestionId, Rewriter, Scope, Sight, Stop, ViewId,
};

impl Inquiry<'_> {
    /// Asks the links of every class that is used, and follows them in turn.
    pub fn follow_links(&mut self) {
        let rewriter = self.rewriter;
        loop {
            self.follow();
            let identities = rewriter
                .identities
                .values()
                .filter(|identity| identity.key.is_none() || rewriter.purpose == Purpose::Loading);
            let links = identities.flat_map(|identity| identity.links.iter().copied());
            let states: Set<Option<Stop>> = self.wanted.iter().map(|(_, before)| *before).collect();
            let is_due = |&(place, before): &(usize, Option<Stop>)| {
                let link = &rewriter.setting.links[place];
                let is_early = match (before, rewriter.catalog.logic.rules[link.rule].origin) {
                    (Some(Stop::Fillers), _) => link.shape == LinkShape::Signature,
                    (Some(Stop::OneToOne(later)), Origin::Match(id)) => id < later,
                    _ => true,
                };
                is_early
                    && !self.asked_links.contains(&(place, before))
                    && rewriter.classes.linked[place].iter().any(|&class| self.wanted.contains(&(class, before)))
            };
            let due: Vec<_> = itertools::iproduct!(links, states.iter().copied()).filter(is_due).collect();
            if due.is_empty() {
                return;
            }
            for (place, before) in due {
                self.asked_links.insert((place, before));
                self.ask_link(&rewriter.setting.links[place], before);
            }
        }
    }

    fn ask_link(&mut self, link: &Link, before: Option<Stop>) {
        let catalog = self.rewriter.catalog;
        let identity = &self.rewriter.identities[&link.family];
        let origin = catalog.logic.rules[link.rule].origin;
        let domains = link.question.outputs.iter().filter_map(|&var| link.question.variables[var].domain);
        self.found.correspondences.extend(domains.filter_map(|domain| catalog.model.value_match(domain)));
        // With a shared key, two fillers that differ are a conflict, which merging their owner finds.
        if identity.key.as_ref().is_some_and(|key| origin == Origin::Key(key.id) || link.shape != LinkShape::Signature)
        {
            return;
        }
        let one_to_one = if let LinkShape::OneToOne(id) = link.shape { Some(Stop::OneToOne(id)) } else { None };
        let stated = Scope { sight: Sight::Linking, before: one_to_one.or(before), avoided: Vec::new() };
        let mut identifiers = Vec::new();
        if let LinkShape::Fillers(_) = link.shape {
            identifiers = self
                .identifiers(link)
                .into_iter()
                .map(|id| {
                    self.ask(self.attribute_question(id), Scope { before: Some(Stop::Fillers), ..stated.clone() })
                })
                .collect();
        }
        let scoped = Question { scope: stated.clone(), ..link.question.clone() };
        let is_row_wise = |block: &super::Block| {
            let is_sole =
                identity.links.len() == 1 && block.atoms.iter().all(|atom| catalog.model.schema.is_single(atom.pred));
            let mut about = block.atoms.iter().filter(|atom| atom.args.contains(&link.object()));
            about.nth(1).is_none()
                || is_sole && !self.rewriter.setting.is_derived(link)
                || self.rewriter.is_row_wise(&scoped, block, link.object())
        };
        // A link that never combines rows need not wait for the others to merge them.
        let is_local = match link.shape {
            LinkShape::Signature => link.question.blocks.iter().all(is_row_wise),
            LinkShape::Fillers(_) => true,
            LinkShape::Pair | LinkShape::OneToOne(_) => false,
        };
        let question =
            Question { unmerged: (is_local && identity.key.is_none()).then(|| link.object()), ..link.question.clone() };
        let question = self.ask(question, stated);
        self.found.links.push(AskedLink {
            rule: link.rule,
            family: link.family,
            before,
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
                        links_of.entry((entry.view, supply.term)).or_default().insert(id);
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
