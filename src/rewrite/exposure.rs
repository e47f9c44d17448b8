//! Decides which of a row's objects get an identity, and which of those can ever be the same.

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use crate::base::{Map, Set, Var};
use crate::model::{Atom, CorrespondenceKind, Pred};

use super::relevance::Setting;
use super::{Block, Catalog, LinkShape, Occurrence, Question, View, ViewId, ViewOrigin, Visibility};

/// A position that a term fills, with a bit for each argument of that atom that is known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    at: (Pred, usize),
    known: u64,
}

/// The places that a term must fill for a variable to stand for it.
#[derive(Clone)]
pub(super) struct Demand(Vec<Place>);

fn places_in(atom: &Atom, var: Var, is_known: impl Fn(Var) -> bool) -> impl Iterator<Item = Place> {
    let known = atom.args.iter().take(64).enumerate().map(|(bit, &arg)| u64::from(is_known(arg)) << bit).sum();
    atom.args
        .iter()
        .enumerate()
        .filter(move |(_, arg)| **arg == var)
        .map(move |(position, _)| Place { at: (atom.pred, position), known })
}

impl Demand {
    pub fn new(question: &Question, block: &Block, var: Var) -> Demand {
        let is_known = |arg: Var| !question.is_object(arg) && block.needed.contains(&arg);
        Demand(block.atoms.iter().flat_map(|atom| places_in(atom, var, is_known)).collect())
    }

    /// Whatever else the atoms hide.
    fn loosened(self) -> Demand {
        Demand(self.0.into_iter().map(|place| Place { known: 0, ..place }).collect())
    }

    /// One for each block whose atoms have `var`.
    fn all(question: &Question, var: Var) -> impl Iterator<Item = Demand> {
        question.all_blocks().map(move |block| Demand::new(question, block, var)).filter(|demand| !demand.0.is_empty())
    }
}

/// Which terms, or classes of them, fill which places.
struct Fillers<T>(HashMap<(Pred, usize), Set<(T, u64)>>);

impl<T: Copy + Eq + std::hash::Hash> Fillers<T> {
    fn add(&mut self, filler: T, place: Place) -> bool {
        self.0.entry(place.at).or_default().insert((filler, place.known))
    }

    fn meeting(&self, demand: &Demand) -> Set<T> {
        let filling = |place: &Place| -> Set<T> {
            let fillers = self.0.get(&place.at).into_iter().flatten();
            fillers.filter(|(_, known)| known & place.known == place.known).map(|&(filler, _)| filler).collect()
        };
        demand.0.iter().map(filling).reduce(|some, others| &some & &others).unwrap_or_default()
    }
}

fn places_of(views: &[View], wanted: impl Fn(&View, Var) -> bool) -> Vec<(Occurrence, Place)> {
    let mut places = Vec::new();
    for (id, view) in ViewId::enumerate(views) {
        for atom in view.atoms() {
            for &term in atom.args.iter().filter(|&&term| wanted(view, term)) {
                places.extend(places_in(atom, term, |arg| !view.is_hidden(arg)).map(|place| ((id, term), place)));
            }
        }
    }
    places
}

/// What exposing left out.
#[derive(Default)]
pub(super) struct Shortfall {
    /// Views whose inventions would feed their own rule without end.
    pub endless: Set<ViewId>,
    /// Hidden values that a rule would pass on, or that another row may know.
    pub values: Set<Occurrence>,
}

/// Exposes the hidden objects that a question needs by identity, or that a key could merge.
pub(super) fn expose(catalog: &Catalog, setting: &mut Setting, questions: &[&Question]) -> Shortfall {
    let mut hidden = Fillers(HashMap::new());
    let blocks = || questions.iter().flat_map(|&question| question.all_blocks().map(move |block| (question, block)));
    let follows_values = !setting.derivations.is_empty() || blocks().any(|(_, block)| !block.steps.is_empty());
    for (term, place) in
        places_of(&setting.views, |view, term| view.is_hidden(term) && (follows_values || view.is_object(term)))
    {
        hidden.add(term, place);
    }
    let mut shortfall = Shortfall::default();
    let mut exposed: Set<Occurrence> = Set::default();
    let is_bare = |(view, term): &Occurrence| setting.views[*view].term(*term).bare;
    let mut demand = |question: &Question, block: &Block, takes_bare: &dyn Fn(Var) -> bool| {
        for &var in block.needed.iter().filter(|&&var| question.is_object(var)) {
            let meeting = hidden.meeting(&Demand::new(question, block, var));
            exposed.extend(meeting.into_iter().filter(|term| takes_bare(var) || !is_bare(term)));
        }
    };
    for &question in questions {
        for block in &question.blocks {
            demand(question, block, &|var| !question.outputs.contains(&var));
            block.nested()[1..].iter().for_each(|inner| demand(question, inner, &|_| false));
        }
    }
    let links = setting.links.iter().filter(|link| !matches!(link.shape, LinkShape::Fillers(_)));
    let rules = setting.derivations.values().map(|question| (question, true));
    let others = links
        .map(|link| (&link.question, link.shape.is_pairwise()))
        .chain(setting.contexts.values().map(|it| (it, false)));
    for (question, takes_bare) in rules.chain(others) {
        question.all_blocks().for_each(|block| demand(question, block, &|_| takes_bare));
    }
    for &id in setting.contexts.keys() {
        if let CorrespondenceKind::Convert { anchor: Some(anchor), .. } = &catalog.model.correspondences[id].kind {
            let objects =
                anchor.args.iter().filter(|&&var| catalog.model.correspondences[id].variables[var].domain.is_none());
            let demands = objects.map(|&var| Demand(places_in(anchor, var, |_| false).collect()));
            exposed.extend(demands.flat_map(|demand| hidden.meeting(&demand)));
        }
    }
    // A nested part is joined on values, so it cannot use a row that hides the one which the two share.
    for (question, block) in blocks() {
        for (&var, inner) in
            itertools::iproduct!(&block.soft, &block.nested()[1..]).filter(|(var, _)| !question.is_object(**var))
        {
            let [outer, inner] =
                [block, inner].map(|block| hidden.meeting(&Demand::new(question, block, var).loosened()));
            shortfall.values.extend(outer.intersection(&inner));
        }
    }
    for (rule, var) in &setting.passed_on {
        let demands = Demand::all(&setting.derivations[rule], *var);
        shortfall.values.extend(demands.flat_map(|demand| hidden.meeting(&demand.loosened())));
    }
    for (id, view) in setting.views.iter_mut().enumerate().map(|(place, view)| (ViewId::new(place), view)) {
        let mut terms = entangled(catalog, view);
        terms.extend(
            (0..view.terms.len()).map(Var::new).filter(|&term| view.is_object(term) && exposed.contains(&(id, term))),
        );
        expose_with_fillers(catalog, (id, view), terms, &mut shortfall);
    }
    shortfall
}

/// The objects of which one row says several things that are best gathered by object.
fn entangled(catalog: &Catalog, view: &View) -> Vec<Var> {
    let splits = view.source().is_some_and(|source| catalog.logic.description(source).splits());
    let mut seen = HashSet::new();
    let mut objects = view.source().map_or(Vec::new(), |source| catalog.model.sources[source].references.clone());
    for fact in &view.facts {
        let is_single = catalog.model.schema.is_single(fact.atom.pred);
        if fact.atom.args.iter().any(|&term| view.term(term).bare) {
            continue;
        }
        for (position, &term) in fact.atom.args.iter().enumerate().filter(|(_, term)| view.is_object(**term)) {
            let may_vary = is_single && position == 0 || !fact.guard.is_empty() && fact.atom.args.len() > 1;
            if splits || may_vary && !seen.insert((fact.atom.pred, position, term)) {
                objects.push(term);
            }
        }
    }
    objects
}

/// What fills a single-valued attribute of an object with an identity may be met through that object.
fn expose_with_fillers(
    catalog: &Catalog,
    (id, view): (ViewId, &mut View),
    mut terms: Vec<Var>,
    shortfall: &mut Shortfall,
) {
    let mut done: Set<Var> = Set::default();
    terms.extend((0..view.terms.len()).map(Var::new).filter(|&term| view.term(term).visibility == Visibility::Given));
    while let Some(term) = terms.pop() {
        let on_cycle = view.term(term).inventor.is_some_and(|rule| catalog.inventing_cycles.contains(&rule));
        if on_cycle && matches!(view.origin, ViewOrigin::Rule(_)) {
            shortfall.endless.insert(id);
            continue;
        }
        if !done.insert(term) {
            continue;
        }
        if view.is_hidden(term) {
            view.terms[term.index()].visibility = Visibility::Exposed;
        }
        for atom in view.atoms().filter(|atom| atom.args[0] == term) {
            let is_single = catalog.model.schema.is_single(atom.pred);
            let Some(&filler) =
                atom.args.get(1).filter(|&&filler| is_single && view.is_hidden(filler) && !view.term(filler).bare)
            else {
                continue;
            };
            if view.is_object(filler) {
                terms.push(filler);
            } else if view
                .atoms()
                .filter(|other| other.args.contains(&filler) && !matches!(other.pred, Pred::InDomain(_)))
                .count()
                > 1
            {
                shortfall.values.insert((id, filler));
            }
        }
    }
}

/// Exposed objects that some chain of links may merge. Objects of two classes are never known to be one.
pub type Class = usize;

pub(super) struct Classes {
    of: HashMap<Occurrence, Set<Class>>,
    fillers: Fillers<Class>,
    /// For each link, the classes in which it can merge anything.
    pub linked: Vec<Set<Class>>,
}

impl Classes {
    pub fn new(setting: &Setting) -> Classes {
        let exposed = places_of(&setting.views, |view, term| view.term(term).visibility == Visibility::Exposed);
        let members: Set<Occurrence> = exposed.iter().map(|(term, _)| *term).collect();
        let mut given: Map<Occurrence, Vec<Place>> = Map::default();
        for (term, place) in places_of(&setting.views, |view, term| view.term(term).visibility == Visibility::Given) {
            given.entry(term).or_default().push(place);
        }
        let mut sets = UnionFind::new(members.len());
        loop {
            let mut classes = Classes { of: HashMap::new(), fillers: Fillers(HashMap::new()), linked: Vec::new() };
            classes.of.extend(
                members.iter().enumerate().map(|(member, &term)| (term, Set::from_iter([sets.find_mut(member)]))),
            );
            for (term, place) in &exposed {
                classes.fillers.add(classes.of[term][0], *place);
            }
            while classes.derive(setting, &given) {}
            let mut merged = false;
            for link in &setting.links {
                let groups = classes.mergeable(setting, link);
                for group in &groups {
                    group.iter().for_each(|&class| merged |= sets.union(group[0], class));
                }
                classes.linked.push(groups.into_iter().flatten().collect());
            }
            if !merged {
                return classes;
            }
        }
    }

    /// Gives each class the places that rules would give its objects. Returns whether any was new.
    fn derive(&mut self, setting: &Setting, given: &Map<Occurrence, Vec<Place>>) -> bool {
        let mut grew = false;
        for (&(view, term), places) in given {
            let demands = setting.derivation(view).into_iter().flat_map(|question| Demand::all(question, term));
            let meeting: Set<Class> = demands.flat_map(|demand| self.meeting(&demand)).collect();
            for (&class, &place) in itertools::iproduct!(&meeting, places) {
                grew |= self.fillers.add(class, place);
            }
            self.of.insert((view, term), meeting);
        }
        grew
    }

    fn mergeable(&self, setting: &Setting, link: &super::Link) -> Vec<Set<Class>> {
        let question = &link.question;
        let meeting = |block, var| self.meeting(&Demand::new(question, block, var));
        match link.shape {
            LinkShape::Signature => question.blocks.iter().map(|block| meeting(block, link.object())).collect(),
            LinkShape::Pair | LinkShape::OneToOne(_) => {
                let sides = question
                    .blocks
                    .iter()
                    .map(|block| (meeting(block, link.object()), meeting(block, question.outputs[1])));
                sides
                    .filter(|(ones, others)| !ones.is_empty() && !others.is_empty())
                    .map(|(ones, others)| &ones | &others)
                    .collect()
            }
            LinkShape::Fillers(attribute) => {
                let mut by_owner: Map<Class, Set<Class>> = Map::default();
                for &(view, fact) in setting.facts_of(Pred::Attribute(attribute)) {
                    let args = &setting.views[view].facts[fact].atom.args;
                    self.of((view, args[0]))
                        .for_each(|owner| by_owner.entry(owner).or_default().extend(self.of((view, args[1]))));
                }
                by_owner.into_values().collect()
            }
        }
    }

    pub fn of(&self, term: Occurrence) -> impl Iterator<Item = Class> {
        self.of.get(&term).into_iter().flatten().copied()
    }

    pub fn meeting(&self, demand: &Demand) -> Set<Class> {
        self.fillers.meeting(demand)
    }
}
