//! Finds the views and rules that can bear on some questions, and prepares those alone.

use hashbrown::{HashMap, HashSet};

use crate::base::{Map, Set, Var};
use crate::logic::{Head, Origin, RuleId};
use crate::model::{
    Atom, Choice, CorrespondenceId, CorrespondenceKind, EntityId, EntityKind, Literal, Pred, SourceId, Variable,
};

use super::closure::Closer;
use super::normalise::Normaliser;
use super::{Block, Catalog, Family, Link, Question, View, ViewId, ViewOrigin, Visibility};

/// What the questions at hand can make of facts. Nothing else is kept or invented.
#[derive(Default)]
pub(super) struct Interest {
    pub asked: Set<Pred>,
    /// The predicates from which local rules give an asked one.
    pub leading: Set<Pred>,
    /// The positions in which questions ask for objects.
    positions: Set<(Pred, usize)>,
    /// The positions in which some question accepts an unknown.
    pub open: HashSet<(Pred, usize)>,
    /// One more than the most atoms that lie between an unknown and the nearest variable that must be known.
    pub depth: usize,
    /// The positions by which a question leads on to an unknown, each with how many more atoms may follow.
    pub onward: HashMap<(Pred, usize), usize>,
    /// Some question has a part that could match anywhere, even far from a row's own terms.
    pub floating: bool,
    /// Some assertion with a join bears on the questions.
    pub joins: bool,
}

pub(super) struct Setting {
    pub views: Vec<View>,
    /// The facts of each predicate, as a view and a place among its facts.
    pub facts: HashMap<Pred, Vec<(ViewId, usize)>>,
    /// What the body of each deriving rule asks.
    pub derivations: Map<RuleId, Question>,
    /// What the body of each conversion between representations asks, if it has atoms.
    pub contexts: Map<CorrespondenceId, Question>,
    pub links: Vec<Link>,
    /// The values that assertions pass on to where an unknown would do.
    pub passed_on: Set<(RuleId, Var)>,
    /// For each family that a source refers to with `known`, the question of which objects there are.
    pub censuses: Map<Family, Question>,
}

impl Setting {
    pub fn new(catalog: &Catalog, questions: &[&Question], readable: &dyn Fn(SourceId) -> bool) -> Setting {
        let mut setting = Setting {
            views: Vec::new(),
            facts: HashMap::new(),
            derivations: Map::default(),
            contexts: Map::default(),
            links: Vec::new(),
            passed_on: Set::default(),
            censuses: Map::default(),
        };
        let mut interest = Interest::default();
        questions.iter().for_each(|question| take_interest(catalog, &mut interest, question));
        let mut linked = Set::default();
        while setting.widen(catalog, &mut interest, &mut linked) {}

        let stating = interest.leading.iter().flat_map(|&pred| catalog.sources_stating(pred));
        let mut sources: Vec<SourceId> = stating.copied().filter(|&source| readable(source)).collect();
        sources.sort_unstable();
        sources.dedup();
        let mut closer = Closer::new(catalog, &interest);
        setting.views.extend(sources.into_iter().map(|source| View::of_source(catalog, &mut closer, source)));
        setting.views.extend(setting.derivations.keys().map(|&rule| View::of_rule(catalog, &mut closer, rule)));
        for pred in &interest.asked {
            if let Pred::Target(target) = pred {
                setting.views.push(View::of_target(catalog, *target));
            }
        }
        for (id, view) in ViewId::enumerate(&setting.views) {
            for (place, atom) in view.atoms().enumerate() {
                setting.facts.entry(atom.pred).or_default().push((id, place));
            }
        }
        setting
    }

    pub fn facts_of(&self, pred: Pred) -> &[(ViewId, usize)] {
        self.facts.get(&pred).map_or(&[], Vec::as_slice)
    }

    pub fn derivation(&self, view: ViewId) -> Option<&Question> {
        if let ViewOrigin::Rule(rule) = self.views[view].origin { self.derivations.get(&rule) } else { None }
    }

    /// Whether a rule can give an existing object one of the things that `link` reads.
    pub fn is_derived(&self, link: &Link) -> bool {
        let mut facts = link.question.atoms().flat_map(|atom| self.facts_of(atom.pred));
        facts.any(|&(view, fact)| {
            let (view, args) = (&self.views[view], &self.views[view].facts[fact].atom.args);
            view.term(args[0]).visibility == Visibility::Given && !args.iter().any(|&term| view.is_hidden(term))
        })
    }

    /// Takes in the rules that what is asked so far calls for. Returns whether there were any.
    fn widen(&mut self, catalog: &Catalog, interest: &mut Interest, linked: &mut Set<RuleId>) -> bool {
        let before = (linked.len(), self.contexts.len(), self.censuses.len(), self.passed_on.len());
        let families = asked_families(catalog, interest);
        for (id, rule) in RuleId::enumerate(&catalog.logic.rules) {
            if Link::family(catalog, rule).is_some_and(|family| families.contains(&family)) && linked.insert(id) {
                self.links
                    .extend(Link::new(catalog, id).inspect(|link| take_interest(catalog, interest, &link.question)));
            }
        }
        for (id, conversion) in CorrespondenceId::enumerate(&catalog.model.correspondences) {
            if let CorrespondenceKind::Convert { anchor, .. } = &conversion.kind
                && !self.contexts.contains_key(&id)
                && anchor.as_ref().is_none_or(|anchor| interest.asked.contains(&anchor.pred))
                && let Some(question) = super::route::context(catalog, id)
            {
                take_interest(catalog, interest, &question);
                self.contexts.insert(id, question);
            }
        }
        for rule in catalog.bounding.iter().map(|&id| &catalog.logic.rules[id]) {
            if rule
                .body
                .atoms
                .iter()
                .any(|atom| interest.asked.contains(&atom.pred) && !matches!(atom.pred, Pred::Entity(_)))
            {
                interest.asked.extend(rule.body.atoms.iter().map(|atom| atom.pred));
            }
        }
        let leading = catalog.leading_to(&interest.asked);
        for &(source, object) in &catalog.references {
            let atoms = || catalog.logic.description(source).facts.iter().map(|fact| &fact.atom);
            if let Some(family) =
                catalog.family_of(object, atoms()).filter(|_| atoms().any(|atom| leading.contains(&atom.pred)))
            {
                let census = self.censuses.entry(family).or_insert_with(|| census(catalog, family));
                take_interest(catalog, interest, census);
            }
        }
        interest.leading = catalog.leading_to(&interest.asked);
        interest.joins = self.derivations.keys().any(|&rule| catalog.logic.rules[rule].origin == Origin::Assertion);
        let mut closer = Closer::new(catalog, interest);
        let mut found = Vec::new();
        for &id in &catalog.deriving {
            let rule = &catalog.logic.rules[id];
            let Head::All(head) = &rule.head else { continue };
            if !head.atoms.iter().any(|atom| interest.leading.contains(&atom.pred)) {
                continue;
            }
            let view = View::of_rule(catalog, &mut closer, id);
            // A value that no asked fact holds need not be known. A conversion's inputs tell what it has no result for.
            let held = view
                .atoms()
                .flat_map(|atom| atom.args.iter().copied())
                .chain(view.bounds.iter().flat_map(|(_, test)| test.vars()));
            let called = rule
                .body
                .calls
                .last()
                .into_iter()
                .flat_map(|(_, tuples)| head.vars().into_iter().chain(tuples.concat()));
            let (given, known) = (rule.body.vars(), self.derivations.get(&id).map(|question| &question.outputs));
            let used: Set<Var> = known.into_iter().flatten().copied().chain(called).chain(held).collect();
            let outputs: Vec<Var> =
                used.into_iter().filter(|var| given.contains(var) && rule.variables[*var].constant.is_none()).collect();
            let arrives = |var: &Var| {
                view.atoms().any(|atom| {
                    atom.args.iter().enumerate().any(|(at, arg)| arg == var && interest.open.contains(&(atom.pred, at)))
                })
            };
            let values =
                outputs.iter().filter(|&&var| rule.origin == Origin::Assertion && rule.variables[var].domain.is_some());
            self.passed_on.extend(values.filter(|var| arrives(var)).map(|&var| (id, var)));
            if !view.facts.is_empty() && known != Some(&outputs) {
                found.push((id, Normaliser::rule(catalog, rule, &rule.body, outputs, Vec::new())));
            }
        }
        let has_found = !found.is_empty();
        for &(rule, var) in &self.passed_on {
            for atom in &catalog.logic.rules[rule].body.atoms {
                interest.open.extend((0..atom.args.len()).filter(|&at| atom.args[at] == var).map(|at| (atom.pred, at)));
            }
        }
        found.iter().for_each(|(_, question)| take_interest(catalog, interest, question));
        self.derivations.extend(found);
        has_found || before != (linked.len(), self.contexts.len(), self.censuses.len(), self.passed_on.len())
    }
}

/// Every object of the family.
fn census(catalog: &Catalog, family: Family) -> Question {
    let entities = &catalog.model.schema.entities;
    let tops = EntityId::enumerate(entities).filter(|(id, entity)| {
        catalog.family(*id) == family && entity.parents.is_empty() && entity.kind != EntityKind::Identified
    });
    let body = [Literal::Or(tops.map(|(id, _)| vec![Literal::Atom(Atom::new(Pred::Entity(id), [Var(0)]))]).collect())];
    let span = entities[family.0].span;
    let variables = vec![Variable { name: "x".into(), span, domain: None, constant: None }];
    Normaliser::new(catalog, &variables, None).question(&body, span, vec![Var(0)], Vec::new())
}

fn asked_families(catalog: &Catalog, interest: &Interest) -> Set<Family> {
    interest.positions.iter().filter_map(|&(pred, position)| catalog.family_at(pred, position)).collect()
}

/// An invented object can be given an identity, so it is accepted even where a variable must be known.
fn take_interest(catalog: &Catalog, interest: &mut Interest, question: &Question) {
    for block in question.all_blocks() {
        let is_open = |var: Var| question.is_object(var) || !block.needed.contains(&var);
        for atom in &block.atoms {
            interest.asked.insert(atom.pred);
            for (position, &var) in atom.args.iter().enumerate() {
                if question.is_object(var) {
                    interest.positions.insert((atom.pred, position));
                }
                if is_open(var) {
                    interest.open.insert((atom.pred, position));
                }
            }
            if let Pred::Attribute(id) = atom.pred {
                let choices = catalog.model.schema.attributes[id].choices.iter();
                interest.asked.extend(choices.filter_map(|choice| {
                    if let Choice::Latest(by) = choice { Some(Pred::Attribute(*by)) } else { None }
                }));
            }
        }
        take_reach(interest, question, block);
    }
}

/// Walks outward from the variables that must be known.
fn take_reach(interest: &mut Interest, question: &Question, block: &Block) {
    let mut tied: Set<Var> = block.needed.iter().copied().collect();
    let mut loose: Vec<&Atom> = block.atoms.iter().collect();
    let mut levels: Vec<Vec<(Pred, usize)>> = Vec::new();
    let positions = |atoms: &[&Atom], keep: &dyn Fn(Var) -> bool| -> Vec<(Pred, usize)> {
        atoms
            .iter()
            .flat_map(|atom| (0..atom.args.len()).filter(|&at| keep(atom.args[at])).map(|at| (atom.pred, at)))
            .collect()
    };
    // An object that must be known may be an invented one, and once it is merged any question may lead on from it.
    let objects = positions(&loose, &|var| tied.contains(&var) && question.is_object(var));
    interest.onward.extend(objects.into_iter().map(|at| (at, usize::MAX)));
    loop {
        let next: Vec<&Atom> = loose.extract_if(.., |atom| atom.args.iter().any(|var| tied.contains(var))).collect();
        let level = positions(&next, &|var| !tied.contains(&var));
        if level.is_empty() {
            break;
        }
        levels.push(level);
        tied.extend(next.into_iter().flat_map(|atom| &atom.args));
    }
    interest.floating |= !loose.is_empty();
    interest.depth = interest.depth.max(1 + levels.len().max(loose.len()));
    for (beyond, level) in levels.into_iter().rev().enumerate() {
        level.into_iter().for_each(|at| {
            _ = interest.onward.entry(at).and_modify(|most| *most = beyond.max(*most)).or_insert(beyond)
        });
    }
}
