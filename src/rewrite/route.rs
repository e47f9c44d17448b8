//! How a view's value reaches the domain that it is read in.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::base::{Set, Var};
use crate::model::{Chain, CorrespondenceId, DomainId, Literal, Model, Pred, Program};

use super::normalise::Normaliser;
use super::relevance::Setting;
use super::{Catalog, Question, Step, View};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub from: DomainId,
    pub to: DomainId,
    /// Conversions from the value's domain to itself, which come first.
    pub cleansers: Chain,
    /// The first of these that gives a value is taken. There is none if nothing leads to the domain.
    pub chains: Vec<Chain>,
}

/// One argument of one of a view's facts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Supply {
    pub fact: usize,
    pub term: Var,
    /// `None` for an object, and for a value that is read as it is.
    pub route: Option<Arc<Route>>,
}

impl Route {
    pub fn conversions(&self) -> impl Iterator<Item = CorrespondenceId> {
        self.cleansers.iter().chain(self.chains.iter().flatten()).map(|hop| hop.conversion)
    }

    /// Whether a value may not arrive, without that failing the load.
    pub fn is_partial(&self, model: &Model) -> bool {
        self.conversions().any(|id| model.correspondences[id].partial)
    }
}

impl Supply {
    pub fn is_gap(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.chains.is_empty())
    }

    pub fn conversions(&self) -> impl Iterator<Item = CorrespondenceId> {
        self.route.iter().flat_map(|route| route.conversions())
    }
}

type Journey = (DomainId, DomainId, (Pred, usize), bool);

pub(super) struct Router<'a> {
    model: &'a Model,
    routes: RefCell<HashMap<Journey, Option<Arc<Route>>>>,
}

impl<'a> Router<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, routes: RefCell::default() }
    }

    /// An argument of a fact, read in the domain `to`.
    pub fn supply(&self, view: &View, fact: usize, position: usize, to: Option<DomainId>) -> Supply {
        let atom = &view.facts[fact].atom;
        let (term, at) = (atom.args[position], (atom.pred, position));
        let variable = &view.variables[term];
        let is_raw = view.source().is_some() && variable.constant.is_none();
        let route = variable.domain.zip(to).and_then(|(from, to)| {
            self.routes
                .borrow_mut()
                .entry((from, to, at, is_raw))
                .or_insert_with(|| self.route(from, to, at, is_raw))
                .clone()
        });
        Supply { fact, term, route }
    }

    fn route(&self, from: DomainId, to: DomainId, at: (Pred, usize), is_raw: bool) -> Option<Arc<Route>> {
        let cleansers = if is_raw { self.model.cleansers(from, at) } else { Vec::new() };
        let hop =
            |conversion| crate::model::Hop { conversion, output: self.model.correspondences[conversion].tuples[1][0] };
        let route = Route {
            from,
            to,
            cleansers: cleansers.into_iter().map(hop).collect(),
            chains: self.model.chains(from, to, at),
        };
        (route.chains.is_empty() || route.conversions().next().is_some()).then(|| Arc::new(route))
    }

    /// Gives each variable that only joins a domain that all its suppliers reach: its own if they do.
    pub fn choose_domains(&self, setting: &Setting, question: &mut Question, is_free_output: &dyn Fn(Var) -> bool) {
        let schema = &self.model.schema;
        let mut fixed: Set<Var> = question.outputs.iter().copied().filter(|&var| !is_free_output(var)).collect();
        let mut places: crate::base::Map<Var, Vec<(Pred, usize)>> = Default::default();
        for block in question.all_blocks() {
            fixed.extend(
                block.conditions.iter().chain(block.steps.iter().filter_map(Step::expr)).flat_map(|expr| expr.vars()),
            );
            fixed.extend(block.steps.iter().filter(|step| step.expr().is_some()).flat_map(Step::binds));
            fixed.extend(block.lookups.iter().flat_map(|(_, columns)| columns));
            for (atom, (position, &var)) in
                block.atoms.iter().flat_map(|atom| atom.args.iter().enumerate().map(move |arg| (atom, arg)))
            {
                places.entry(var).or_default().push((atom.pred, position));
            }
        }
        for (var, places) in places.into_iter().filter(|(var, _)| !fixed.contains(var)) {
            let Some(own) =
                question.variables[var].domain.filter(|_| places.len() > 1 || question.outputs.contains(&var))
            else {
                continue;
            };
            let mut suppliers: Set<(DomainId, (Pred, usize))> = Set::default();
            for at in places {
                for &(view, fact) in setting.facts_of(at.0) {
                    let (view, term) = (&setting.views[view], setting.views[view].facts[fact].atom.args[at.1]);
                    suppliers.extend(
                        view.variables[term].domain.filter(|_| !view.is_hidden(term)).map(|domain| (domain, at)),
                    );
                }
            }
            let theirs = suppliers.iter().map(|&(domain, _)| schema.representation(domain));
            let mut typed = std::iter::once(own).chain(theirs).filter(|&domain| schema.domains[domain].ty.is_some());
            let all_reach =
                |&to: &DomainId| suppliers.iter().all(|&(from, at)| !self.model.chains(from, to, at).is_empty());
            question.variables[var.index()].domain = typed.clone().find(all_reach).or(typed.next()).or(Some(own));
        }
    }
}

/// What a conversion between representations must look up, if anything. The outputs are what the program reads, and
/// what ties the answer to the value being converted.
pub(super) fn context(catalog: &Catalog, id: CorrespondenceId) -> Option<Question> {
    let conversion = &catalog.model.correspondences[id];
    let given = conversion.given();
    let is_looked_up = |literal: &Literal| literal.as_condition().is_none() && !matches!(literal, Literal::Compute(..));
    let mut bound: Set<Var> = Set::default();
    let mut body: Vec<Literal> = conversion.body.iter().filter(|literal| is_looked_up(literal)).cloned().collect();
    if let Program::Lookup(_) = conversion.program {
        body.push(Literal::Call(id, conversion.tuples.clone()));
    }
    crate::model::visit_vars(&body, &mut |var| _ = bound.insert(var));
    let mut read: Set<Var> = given.iter().chain(conversion.tuples.iter().flatten()).copied().collect();
    let local: Vec<Literal> = conversion.body.iter().filter(|literal| !is_looked_up(literal)).cloned().collect();
    crate::model::visit_vars(&local, &mut |var| _ = read.insert(var));
    if let Program::Expressions(program) = &conversion.program {
        read.extend(program.iter().flat_map(|expr| expr.vars()));
    }
    let outputs = bound.intersection(&read).copied().collect();
    (!body.is_empty()).then(|| {
        Normaliser::new(catalog, &conversion.variables, Some(id)).question(&body, conversion.span, outputs, Vec::new())
    })
}
