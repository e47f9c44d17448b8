//! Covers questions with the views of one setting.

use std::cell::Cell;

use hashbrown::HashMap;

use crate::base::{Map, Set, Var};
use crate::logic::Fact;
use crate::model::{Atom, Pred, SourceId};

use super::bucket::Buckets;
use super::cover::Coverer;
use super::exposure::{self, Class, Classes, Demand, Shortfall};
use super::identity::Identifier;
use super::relevance::Setting;
use super::route::Router;
use super::{
    Block, Catalog, Entry, Family, Identity, NodeKind, Question, Scope, Sight, Step, Supply, View, ViewId, ViewOrigin,
    covers,
};

/// The most steps that one rewriting may take. Ten thousand views of eight atoms take about a million.
pub(super) const MAX_STEPS: usize = 200_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To find the tables that can add a row.
    Selecting,
    /// To read all that those tables say.
    Loading,
}

pub(super) struct Rewriter<'a> {
    pub catalog: &'a Catalog<'a>,
    pub purpose: Purpose,
    /// Whether a value that no conversion reaches counts as supplied, so that the gap can be reported.
    keeps_gaps: bool,
    pub setting: Setting,
    pub router: Router<'a>,
    pub classes: Classes,
    pub identities: Map<Family, Identity>,
    pub shortfall: Shortfall,
    /// For each view, whether it can have a row.
    pub productive: Vec<bool>,
    steps: Cell<usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        questions: &[&Question],
        readable: &dyn Fn(SourceId) -> bool,
        purpose: Purpose,
        keeps_gaps: bool,
    ) -> Self {
        let mut setting = Setting::new(catalog, questions, readable);
        let router = Router::new(catalog.model);
        choose_domains(&router, catalog, &mut setting);
        let shortfall = exposure::expose(catalog, &mut setting, questions);
        let classes = Classes::new(&setting);
        let identities = Identifier { catalog, setting: &setting, router: &router }.identities(&classes);
        let productive = setting.views.iter().map(|view| !matches!(view.origin, ViewOrigin::Rule(_))).collect();
        let mut rewriter = Self {
            catalog,
            purpose,
            keeps_gaps,
            setting,
            router,
            classes,
            identities,
            shortfall,
            productive,
            steps: Cell::new(0),
        };
        rewriter.find_productive_rules();
        rewriter
    }

    /// A rule has rows once its body can be covered without it.
    fn find_productive_rules(&mut self) {
        let mut pending: Set<ViewId> = ViewId::enumerate(&self.setting.views)
            .map(|(id, _)| id)
            .filter(|id| !self.productive[id.index()])
            .collect();
        let mut asking: HashMap<Pred, Vec<ViewId>> = HashMap::new();
        for &view in &pending {
            self.setting
                .derivation(view)
                .into_iter()
                .flat_map(Question::atoms)
                .for_each(|atom| asking.entry(atom.pred).or_default().push(view));
        }
        while let Some(view) = pending.pop() {
            let Some(mut question) = self.setting.derivation(view).cloned() else { continue };
            question.scope.sight = Sight::Stated;
            self.cover(&mut question);
            if !question.blocks.is_empty() {
                self.productive[view.index()] = true;
                let helped = self.setting.views[view].atoms().filter_map(|atom| asking.get(&atom.pred)).flatten();
                pending.extend(helped.filter(|other| !self.productive[other.index()]));
            }
        }
    }

    /// Gives each block its cover, and drops those that have none.
    pub fn cover(&self, question: &mut Question) {
        let mut blocks = std::mem::take(&mut question.blocks);
        blocks.retain_mut(|block| self.cover_block(question, block, HashMap::new(), &Set::default()));
        question.blocks = blocks;
    }

    fn cover_block(
        &self,
        question: &Question,
        block: &mut Block,
        mut feasible: HashMap<Var, Set<Class>>,
        outer: &Set<Var>,
    ) -> bool {
        for var in block.atom_vars().filter(|&var| question.is_object(var)).collect::<Set<Var>>() {
            let mut classes = self.classes.meeting(&Demand::new(question, block, var));
            classes.retain(|class| feasible.get(&var).is_none_or(|around| around.contains(class)));
            feasible.insert(var, classes);
        }
        let Some(cover) = Coverer::cover(self, question, block, Buckets::fill(self, question, block, &feasible)) else {
            return false;
        };
        block.cover = cover;
        let mut bound: Set<Var> = outer.iter().copied().chain(block.joined_vars()).collect();
        // What only a part with no cover would have given is null, and nothing joins on it.
        let mut unknown: Set<Var> = Set::default();
        for mut step in std::mem::take(&mut block.steps) {
            let promised = step.binds();
            if matches!(step, Step::Unless(_)) && step.vars().iter().any(|var| unknown.contains(var)) {
                return false;
            }
            drop_joins_on(&mut step, &unknown);
            let is_certain = !matches!(step, Step::Unless(_)) || step.blocks().iter().all(|inner| self.can_list(inner));
            if let Step::Any(blocks) | Step::Optional(blocks) | Step::Unless(blocks) = &mut step {
                blocks.retain_mut(|inner| {
                    let around = inner.atom_vars().filter_map(|var| Some((var, feasible.get(&var)?.clone()))).collect();
                    self.cover_block(
                        question,
                        inner,
                        around,
                        &inner.vars().into_iter().filter(|var| bound.contains(var)).collect(),
                    )
                });
            }
            match &step {
                Step::Any(blocks) if blocks.is_empty() => return false,
                Step::Unless(blocks) if !is_certain || blocks.iter().any(|inner| self.may_lose_values(inner)) => {
                    return false;
                }
                Step::Optional(blocks) if blocks.is_empty() => {}
                _ => {
                    bound.extend(step.binds());
                    block.steps.push(step);
                }
            }
            unknown.extend(promised.into_iter().filter(|var| !bound.contains(var)));
        }
        self.absorb_optionals(block, outer);
        true
    }

    /// Whether any row that states one of the object's attributes states all that the block asks of it, so that
    /// combining rows could only find a conflict.
    pub fn is_row_wise(&self, question: &Question, block: &Block, object: Var) -> bool {
        let (model, views) = (self.catalog.model, &self.setting.views);
        let about: Vec<&Atom> = block.atoms.iter().filter(|atom| atom.args.contains(&object)).collect();
        let values: Vec<&Atom> = about.iter().copied().filter(|atom| !matches!(atom.pred, Pred::Entity(_))).collect();
        let is_settled = |atom: &&Atom| matches!(atom.pred, Pred::Attribute(id) if model.schema.is_single(atom.pred) && !model.schema.attributes[id].is_reconciled());
        let is_own = |atom: &&Atom| {
            atom.args[0] == object && atom.args[1..].iter().all(|var| *var != object && block.needed.contains(var))
        };
        // Conflicts do not count in what only a match reads.
        let is_checked = question.scope.sight != Sight::Linking
            || !block.calls.iter().any(|&id| model.correspondences[id].is_match());
        if values.is_empty()
            || !about.iter().all(is_own)
            || values.len() > 1 && !(is_checked && values.iter().all(is_settled))
        {
            return false;
        }
        let is_known = |view: &View, fact: &Fact| !fact.atom.args[1..].iter().any(|&term| view.is_hidden(term));
        values.iter().flat_map(|atom| self.setting.facts_of(atom.pred)).all(|&(view, fact)| {
            let (view, fact) = (&views[view], &views[view].facts[fact]);
            let comes_along = |wanted: &&Atom| {
                let mut own = view
                    .facts
                    .iter()
                    .filter(|other| other.atom.pred == wanted.pred && other.atom.args[0] == fact.atom.args[0]);
                own.any(|other| is_known(view, other) && covers(&other.guard, &fact.guard))
            };
            !is_known(view, fact) || about.iter().all(comes_along)
        })
    }

    /// Whether the view only refers to this object, as `known` says.
    pub fn is_reference(&self, view: &View, term: Var) -> bool {
        view.source().is_some_and(|source| self.catalog.model.sources[source].references.contains(&term))
    }

    /// Drops the rows of each merge that add nothing to it.
    pub fn trim(&self, blocks: &mut [Block]) {
        for block in blocks {
            for node in &mut block.cover.nodes {
                if let NodeKind::Merge(merge) = &mut node.kind {
                    self.drop_needless(merge);
                }
            }
            block.steps.iter_mut().for_each(|step| self.trim(step.blocks_mut()));
        }
    }

    /// Whether the tables that a block is restricted to are read, so that a row missing from them means something.
    fn can_list(&self, block: &Block) -> bool {
        block.only.iter().flatten().all(|&source| self.setting.views.iter().any(|view| view.source() == Some(source)))
    }

    fn may_lose_values(&self, block: &Block) -> bool {
        let supplies = block.cover.entries().flat_map(|entry| &entry.bindings);
        supplies.filter_map(|(_, supply)| supply.route.as_ref()).any(|route| route.is_partial(self.catalog.model))
    }

    pub fn can_supply(&self, entry: &Entry, scope: &Scope) -> bool {
        let is_usable = |supply: &Supply| {
            (self.keeps_gaps || !supply.is_gap()) && !supply.conversions().any(|id| scope.avoided.contains(&id))
        };
        entry.bindings.iter().flat_map(|(_, supply)| self.with_keys(entry.view, supply)).all(is_usable)
    }

    /// A supply, and if it is an object with a shared key, those of the key's parts.
    pub fn with_keys<'s>(&'s self, view: ViewId, supply: &'s Supply) -> Vec<&'s Supply> {
        super::identity::with_keys(self.catalog, &self.identities, &self.setting.views, view, supply)
    }

    /// Whether the budget allows this much more work.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }
}

fn drop_joins_on(step: &mut Step, unknown: &Set<Var>) {
    if let Step::Any(blocks) | Step::Optional(blocks) = step {
        let is_denied =
            |step: &Step| matches!(step, Step::Unless(_)) && step.vars().iter().any(|var| unknown.contains(var));
        blocks.retain(|block| {
            !block.joined_vars().any(|var| unknown.contains(&var)) && !block.steps.iter().any(is_denied)
        });
        blocks.iter_mut().flat_map(|block| &mut block.steps).for_each(|inner| drop_joins_on(inner, unknown));
    }
}

fn choose_domains(router: &Router, catalog: &Catalog, setting: &mut Setting) {
    let is_abstract =
        |variables: &crate::model::Variables, var: Var| catalog.model.schema.type_of(&variables[var]).is_none();
    for view in (0..setting.views.len()).map(ViewId::new) {
        let (Some(mut question), ViewOrigin::Rule(rule)) =
            (setting.derivation(view).cloned(), setting.views[view].origin)
        else {
            continue;
        };
        router.choose_domains(setting, &mut question, &|var| is_abstract(&catalog.logic.rules[rule].variables, var));
        for &var in &question.outputs {
            setting.views[view].variables[var.index()].domain = question.variables[var].domain;
        }
        setting.derivations.insert(rule, question);
    }
    for place in 0..setting.links.len() {
        let mut question = setting.links[place].question.clone();
        router.choose_domains(setting, &mut question, &|_| !setting.links[place].shape.is_pairwise());
        setting.links[place].question = question;
    }
    for place in 0..setting.contexts.len() {
        let mut question = setting.contexts[place].clone();
        router.choose_domains(setting, &mut question, &|_| false);
        setting.contexts[place] = question;
    }
}
