//! For each atom of a block, the ways in which one row of one view can give it.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Expr, Map, Set, Var};
use crate::logic::{Guard, Origin, solver, within};
use crate::model::{Atom, Pred, SourceId};

use super::conditions::sufficient_test;
use super::exposure::Class;
use super::{Block, Question, Rewriter, Sight, Supply, View, ViewId, ViewOrigin};

/// Some atoms of a block, as one row of a view gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub view: ViewId,
    pub guard: Guard,
    /// The view's fact for each atom.
    pub facts: Vec<usize>,
    /// Where the row has each variable that is used. Several supplies of one variable must be equal.
    pub bindings: Vec<(Var, Supply)>,
    /// The block's conditions that are left to test.
    pub conditions: Vec<usize>,
    /// Tests on the view's own terms, under which its hidden values pass the other conditions.
    pub filters: Vec<Expr>,
}

impl Entry {
    pub fn supply(&self, var: Var) -> Option<&Supply> {
        self.bindings.iter().find(|(bound, _)| *bound == var).map(|(_, supply)| supply)
    }
}

/// The atoms that a bucket's entries give, and whether they are facts of an object that must be merged first.
pub(super) type Coverage = (FixedBitSet, bool);

pub(super) struct Buckets<'a> {
    rewriter: &'a Rewriter<'a>,
    question: &'a Question,
    block: &'a Block,
    /// The classes that each object variable can stand for.
    feasible: &'a HashMap<Var, Set<Class>>,
    atoms_with: HashMap<Var, Vec<usize>>,
    /// The objects whose atoms one row must give together.
    pinned: Set<Var>,
    found: Map<Coverage, Set<Entry>>,
}

/// The atoms that are matched so far, each with a fact.
type Images = Vec<(usize, usize)>;

impl<'a> Buckets<'a> {
    pub fn fill(
        rewriter: &'a Rewriter<'a>,
        question: &'a Question,
        block: &'a Block,
        feasible: &'a HashMap<Var, Set<Class>>,
    ) -> Map<Coverage, Vec<Entry>> {
        let is_pinned = |&var: &Var| question.unmerged == Some(var) || rewriter.is_row_wise(question, block, var);
        let pinned = block
            .atom_vars()
            .filter(|&var| question.is_object(var) && question.scope.is_stated())
            .unique()
            .filter(is_pinned)
            .collect();
        let mut buckets =
            Buckets { rewriter, question, block, feasible, atoms_with: HashMap::new(), pinned, found: Map::default() };
        for (place, atom) in block.atoms.iter().enumerate() {
            atom.args.iter().for_each(|&var| buckets.atoms_with.entry(var).or_default().push(place));
        }
        for (place, atom) in block.atoms.iter().enumerate() {
            for &(view, fact) in rewriter.setting.facts_of(atom.pred) {
                if buckets.may_read(view, atom) {
                    buckets.extend(view, &mut vec![(place, fact)], &mut Map::default());
                }
            }
        }
        buckets.found.into_iter().map(|(coverage, entries)| (coverage, entries.into_iter().collect())).collect()
    }

    fn may_read(&self, view: ViewId, atom: &Atom) -> bool {
        let (scope, origin) = (&self.question.scope, self.rewriter.setting.views[view].origin);
        let is_its_table = |(stated, table): &(Atom, SourceId)| stated != atom || origin == ViewOrigin::Source(*table);
        let allowed = match origin {
            ViewOrigin::Source(source) => self.block.only.as_ref().is_none_or(|only| only.contains(&source)),
            ViewOrigin::Rule(rule) => match self.rewriter.catalog.logic.rules[rule].origin {
                Origin::Conversion(id) if scope.avoided.contains(&id) => false,
                Origin::Reconciliation(_) => !scope.is_stated(),
                _ => scope.sight != Sight::Firsthand,
            },
            ViewOrigin::Target(_) => true,
        };
        allowed && self.rewriter.productive[view.index()] && self.block.stated_by.iter().all(is_its_table)
    }

    /// Checks the last image, then matches the atoms that it drags along.
    fn extend(&mut self, id: ViewId, images: &mut Images, terms: &mut Map<Var, Var>) {
        let view = &self.rewriter.setting.views[id];
        let (atom, fact) = images[images.len() - 1];
        let known = terms.len();
        let mut pairs = self.block.atoms[atom].args.iter().zip(&view.facts[fact].atom.args);
        let fits = pairs.all(|(&var, &term)| {
            let earlier = *terms.entry(var).or_insert(term);
            if view.is_hidden(term) || view.is_hidden(earlier) {
                return earlier == term && !self.block.needed.contains(&var);
            }
            let is_elsewhere = self.pinned.contains(&var) && earlier != term;
            let is_hearsay = self.question.scope.sight == Sight::Firsthand && self.rewriter.is_reference(view, term);
            !is_elsewhere
                && !is_hearsay
                && self
                    .feasible
                    .get(&var)
                    .is_none_or(|classes| self.rewriter.classes.of((id, term)).any(|class| classes.contains(&class)))
        });
        if fits && self.rewriter.spend(1) {
            // Hidden variables cannot be joined later, so this view must cover every atom that holds one.
            let hidden = terms.iter().filter(|(var, term)| view.is_hidden(**term) || self.pinned.contains(*var));
            let mut dragged = hidden.flat_map(|(var, _)| &self.atoms_with[var]).copied();
            match dragged.find(|&atom| images.iter().all(|image| image.0 != atom)) {
                None => self.record(id, images, terms),
                // The search that started from that atom has found these already.
                Some(next) if next < images[0].0 => {}
                Some(next) => {
                    for (fact, _) in
                        view.atoms().enumerate().filter(|(_, fact)| fact.pred == self.block.atoms[next].pred)
                    {
                        images.push((next, fact));
                        self.extend(id, images, terms);
                        images.pop();
                    }
                }
            }
        }
        terms.truncate(known);
    }

    fn record(&mut self, id: ViewId, images: &Images, terms: &Map<Var, Var>) {
        let view = &self.rewriter.setting.views[id];
        let mut images = images.clone();
        images.sort_unstable();
        let merged = self.is_merged(view, &images);
        let guard = images.iter().fold(Guard::new(), |guard, &(_, fact)| within(&guard, &view.facts[fact].guard));
        let mut entry = Entry {
            view: id,
            guard,
            facts: images.iter().map(|image| image.1).collect(),
            bindings: Vec::new(),
            conditions: Vec::new(),
            filters: Vec::new(),
        };
        for &(atom, fact) in &images {
            for (position, &var) in self.block.atoms[atom].args.iter().enumerate() {
                if !view.is_hidden(terms[&var]) && (self.is_used(var) || merged && position == 0) {
                    let supply = self.rewriter.router.supply(view, fact, position, self.question.variables[var].domain);
                    if !entry.bindings.iter().any(|(bound, other)| {
                        *bound == var && (other.term, &other.route) == (supply.term, &supply.route)
                    }) {
                        entry.bindings.push((var, supply));
                    }
                }
            }
        }
        if self.rewriter.can_supply(&entry, &self.question.scope) && self.settle_conditions(&mut entry, terms, merged) {
            let mut atoms = FixedBitSet::with_capacity(self.block.atoms.len());
            atoms.extend(images.iter().map(|image| image.0));
            self.found.entry((atoms, merged)).or_default().insert(entry);
        }
    }

    fn is_used(&self, var: Var) -> bool {
        self.atoms_with[&var].len() > 1
            || self.block.needed.contains(&var)
            || self.block.soft.contains(&var)
            || self.block.conditions.iter().any(|test| test.vars().contains(&var))
    }

    fn is_merged(&self, view: &View, images: &Images) -> bool {
        let [(atom, fact)] = images[..] else { return false };
        let (atom, args) = (&self.block.atoms[atom], &view.facts[fact].atom.args);
        let is_settled = match atom.pred {
            Pred::Entity(_) => true,
            Pred::Attribute(id) => {
                self.rewriter.catalog.model.schema.attributes[id].is_single()
                    && !(view.is_hidden(args[1]) && self.is_used(atom.args[1]))
            }
            _ => false,
        };
        is_settled && !view.is_hidden(args[0]) && !self.question.scope.is_stated()
    }

    /// Sorts the block's conditions into those that the view implies and those left to test. False if no row can pass.
    fn settle_conditions(&self, entry: &mut Entry, terms: &Map<Var, Var>, merged: bool) -> bool {
        let view = &self.rewriter.setting.views[entry.view];
        let mut known = None;
        for (place, test) in self.block.conditions.iter().enumerate() {
            let vars = test.vars();
            let is_local = vars.iter().all(|var| terms.contains_key(var));
            if !vars.iter().any(|var| terms.get(var).is_some_and(|&term| view.is_hidden(term))) {
                entry.conditions.extend(is_local.then_some(place));
                continue;
            }
            let Some(test) = self.rewriter.in_view_terms(self.question, entry, test, &|var| terms.get(&var).copied())
            else {
                return false;
            };
            let known = known.get_or_insert_with(|| self.rewriter.premises(entry));
            if !solver::implies(known, &test) {
                match sufficient_test(view, known, &test) {
                    Expr::FALSE => return false,
                    filter => entry.filters.push(filter),
                }
            }
        }
        // A value that fails a condition may still win a reconciliation, so merging weighs its own entries.
        merged || self.rewriter.may_pass(self.question, self.block, entry)
    }
}
