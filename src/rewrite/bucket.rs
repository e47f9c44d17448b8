//! For each atom of a block, the ways in which one row of one view can give it.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use itertools::Itertools;

use crate::base::{Expr, Map, Op, Set, Type, Var};
use crate::logic::{Computation, Guard, Origin, solver, within};
use crate::model::{Atom, Pred, SourceId};

use super::closure::covers;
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

/// A test on shown values under which `test` holds of hidden ones, from bounds such as `hidden > shown`.
fn sufficient_test(view: &View, known: &[Expr], test: &Expr) -> Expr {
    let is_shown = |expr: &Expr| !expr.vars().iter().any(|&term| view.is_hidden(term));
    let mut options = Vec::new();
    for bound in known {
        let Expr::Call(Op::Equal | Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual, sides, _) = bound
        else {
            continue;
        };
        for (hidden, shown) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            let Some(hidden) =
                hidden.as_var().filter(|&term| view.is_hidden(term) && is_shown(shown) && !shown.vars().is_empty())
            else {
                continue;
            };
            let at_bound =
                test.substitute(&mut |term, ty| if term == hidden { shown.clone() } else { Expr::Var(term, ty) });
            let candidates = [loosened(&at_bound, shown, 1), loosened(&at_bound, shown, 0), Some(at_bound.clone())];
            let suffices = |candidate: &Expr| {
                is_shown(candidate) && solver::implies(&[known, std::slice::from_ref(candidate)].concat(), test)
            };
            options.extend(candidates.into_iter().flatten().find(suffices));
        }
    }
    Expr::any(options)
}

/// The comparison with equality allowed, and with its integer constant `slack` steps further out.
fn loosened(test: &Expr, bound: &Expr, slack: i64) -> Option<Expr> {
    let Expr::Call(op, sides, _) = test else { return None };
    let (op, step) = match op {
        Op::Less | Op::LessOrEqual => (Op::LessOrEqual, slack),
        Op::Greater | Op::GreaterOrEqual => (Op::GreaterOrEqual, -slack),
        _ => return None,
    };
    let limit = match &sides[1] {
        _ if slack == 0 => sides[1].clone(),
        Expr::Const(crate::base::Value::Integer(limit), _) if sides[0] == *bound => {
            Expr::integer(limit.checked_add(step)?)
        }
        _ => return None,
    };
    Some(sides[0].clone().compare(op, limit))
}

impl Rewriter<'_> {
    /// Whether a row of the entry can meet its guard and the conditions that it has left to test.
    pub(super) fn may_pass(&self, question: &Question, block: &Block, entry: &Entry) -> bool {
        let term_of = |var| entry.supply(var).map(|supply| supply.term);
        let mut tests: Vec<Expr> = entry
            .conditions
            .iter()
            .filter_map(|&place| self.in_view_terms(question, entry, &block.conditions[place], &term_of))
            .collect();
        let view = &self.setting.views[entry.view];
        for (var, supply) in
            entry.bindings.iter().filter(|(_, supply)| supply.route.is_none() && !view.is_object(supply.term))
        {
            let first = entry.supply(*var).filter(|first| first.route.is_none() && first.term != supply.term);
            tests.extend(
                first.map(|first| self.term_value(view, first.term).equals(self.term_value(view, supply.term))),
            );
        }
        tests.is_empty() && entry.guard.len() < 2 || solver::may_hold(&[self.premises(entry), tests].concat())
    }

    /// A condition of the question, said of the view's terms, if the view has its values as the question reads them.
    fn in_view_terms(
        &self,
        question: &Question,
        entry: &Entry,
        test: &Expr,
        term_of: &dyn Fn(Var) -> Option<Var>,
    ) -> Option<Expr> {
        let (view, schema) = (&self.setting.views[entry.view], &self.catalog.model.schema);
        let representation = |domain: Option<_>| domain.map(|domain| schema.representation(domain));
        let is_as_read = |&var: &Var| {
            term_of(var).is_some_and(|term| {
                representation(view.variables[term].domain) == representation(question.variables[var].domain)
            }) && entry.supply(var).is_none_or(|supply| supply.route.is_none())
        };
        test.vars().iter().all(is_as_read).then(|| test.rename(|var| term_of(var).unwrap_or(var)))
    }

    /// What is true of every row that the entry reads.
    fn premises(&self, entry: &Entry) -> Vec<Expr> {
        let (view, model) = (&self.setting.views[entry.view], self.catalog.model);
        let bounds = view.bounds.iter().filter(|(guard, _)| covers(guard, &entry.guard));
        let mut known: Vec<Expr> = bounds.map(|(_, bound)| bound.clone()).collect();
        if let Some(source) = view.source() {
            let description = self.catalog.logic.description(source);
            known.extend(
                model.sources[source].filter.iter().chain(description.conditions.iter().map(|(test, _)| test)).cloned(),
            );
            known.extend(description.tests(&entry.guard));
            for (_, var, how) in description.computed.iter().filter(|(guard, ..)| covers(guard, &entry.guard)) {
                if let Computation::Expr(constant @ Expr::Const(value, _)) = how
                    && *value != crate::base::Value::Null
                {
                    known.push(self.term_value(view, *var).equals(constant.clone()));
                }
            }
        }
        for atom in
            entry.facts.iter().map(|&fact| &view.facts[fact].atom).filter(|atom| !matches!(atom.pred, Pred::Target(_)))
        {
            for (position, &term) in atom.args.iter().enumerate() {
                let (variable, value) = (&view.variables[term], self.term_value(view, term));
                // A value that is cleansed first need not be in its domain yet.
                let domain = variable.domain.filter(|&domain| {
                    view.is_hidden(term) || model.cleansers(domain, (atom.pred, position)).is_empty()
                });
                known.extend(domain.and_then(|domain| model.schema.domain_condition(domain, &value)));
                known.extend(
                    variable.constant.clone().map(|constant| value.clone().equals(Expr::Const(constant, value.ty()))),
                );
            }
        }
        known
    }

    fn term_value(&self, view: &View, term: Var) -> Expr {
        Expr::Var(term, self.catalog.model.schema.type_of(&view.variables[term]).unwrap_or(Type::Text))
    }
}
