//! Adds to a view everything that local rules make of its facts.

use hashbrown::HashMap;

use crate::base::{Map, Var};
use crate::logic::{Fact, Guard, Origin, RuleId};
use crate::model::{Atom, Pred};

use super::catalog::LocalRule;
use super::relevance::Interest;
use super::template::{Chase, Template};
use super::{Catalog, Term, View, Visibility};

/// Rules make the same of every fact of a predicate, so that is worked out once and copied into each view.
pub(super) struct Closer<'a> {
    catalog: &'a Catalog<'a>,
    interest: &'a Interest,
    templates: HashMap<(Pred, Option<RuleId>), Template>,
}

impl<'a> Closer<'a> {
    pub fn new(catalog: &'a Catalog<'a>, interest: &'a Interest) -> Self {
        Self { catalog, interest, templates: HashMap::new() }
    }

    /// Gives `view` the asked facts that follow from `stated` and not from `given` alone.
    pub fn close(&mut self, view: &mut View, given: &[Fact], stated: &[Fact]) {
        let mut facts = Facts::default();
        self.add_with_implied(&mut facts, given);
        let known = facts.list.len();
        let added = self.add_with_implied(&mut facts, stated);
        let own = facts.list.len();
        for place in added {
            self.instantiate(view, facts.list[place].clone(), None, &mut facts);
        }
        // A mandatory attribute that the row states needs no invention.
        let mut filled: HashMap<(Pred, Var), Vec<Guard>> = HashMap::new();
        facts.list[..own]
            .iter()
            .for_each(|fact| filled.entry((fact.atom.pred, fact.atom.args[0])).or_default().push(fact.guard.clone()));
        for place in known..own {
            let fact = facts.list[place].clone();
            for rule in self.catalog.local_rules(fact.atom.pred) {
                let Origin::Mandatory(id) = self.catalog.logic.rules[rule.id].origin else { continue };
                if !filled
                    .get(&(Pred::Attribute(id), fact.atom.args[0]))
                    .is_some_and(|guards| guards.iter().any(|it| covers(it, &fact.guard)))
                {
                    self.instantiate(view, fact.clone(), Some(rule), &mut facts);
                }
            }
        }
        view.facts = facts.list.drain(known..).filter(|fact| self.interest.asked.contains(&fact.atom.pred)).collect();
    }

    /// Returns the places of those of `stated` that are new. They come first, so that they keep their order.
    fn add_with_implied(&self, facts: &mut Facts, stated: &[Fact]) -> std::ops::Range<usize> {
        let start = facts.list.len();
        let is_wanted =
            |atom: &Atom| self.interest.leading.contains(&atom.pred) || matches!(atom.pred, Pred::Attribute(_));
        stated.iter().filter(|fact| is_wanted(&fact.atom)).for_each(|fact| facts.add(fact.clone()));
        let added = start..facts.list.len();
        let is_own_use = |atom: &Atom| {
            self.interest.asked.contains(&atom.pred) || matches!(atom.pred, Pred::Entity(_) | Pred::Attribute(_))
        };
        for fact in stated.iter().filter(|fact| self.interest.leading.contains(&fact.atom.pred)) {
            self.catalog
                .implied(&fact.atom)
                .filter(is_own_use)
                .for_each(|atom| facts.add(Fact { guard: fact.guard.clone(), atom }));
        }
        added
    }

    fn instantiate(&mut self, view: &mut View, fact: Fact, only: Option<&LocalRule>, facts: &mut Facts) {
        let (pred, arity) = (fact.atom.pred, fact.atom.args.len());
        let template = self.templates.entry((pred, only.map(|rule| rule.id))).or_insert_with(|| {
            Chase::template(self.catalog, self.interest, &Atom::new(pred, (0..arity).map(Var::new)), only)
        });
        view.cut = view.cut.or(template.cut);
        let mut invented: Map<Var, Var> = Map::default();
        for atom in &template.facts {
            let atom = atom.rename(|term| match template.inventors[term.index()] {
                None => fact.atom.args[term.index()],
                Some((id, var)) => *invented.entry(term).or_insert_with(|| {
                    let rule = &self.catalog.logic.rules[id];
                    view.terms.push(Term {
                        visibility: Visibility::Hidden,
                        bare: matches!(rule.origin, Origin::Mandatory(_)),
                        inventor: Some(id),
                    });
                    view.variables.push(rule.variables[var].clone());
                    Var::new(view.terms.len() - 1)
                }),
            });
            facts.list.push(Fact { guard: fact.guard.clone(), atom });
        }
    }
}

#[derive(Default)]
struct Facts {
    list: Vec<Fact>,
    guards: HashMap<Atom, Vec<Guard>>,
}

impl Facts {
    fn add(&mut self, fact: Fact) {
        let guards = self.guards.entry(fact.atom.clone()).or_default();
        if !guards.iter().any(|guard| covers(guard, &fact.guard)) {
            guards.push(fact.guard.clone());
            self.list.push(fact);
        }
    }
}

/// Whether every row that meets `narrow` meets `wide`.
pub fn covers(wide: &Guard, narrow: &Guard) -> bool {
    wide.iter().all(|test| narrow.contains(test))
}
