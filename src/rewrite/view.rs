//! Anything with rows that state facts: a source, a rule that derives facts, or another target.

use std::borrow::Cow;

use crate::base::{Expr, Map, Set, Value, Var, ids};
use crate::logic::{BranchId, Fact, Guard, Head, RuleId, solver, within};
use crate::model::{Atom, Pred, SourceId, TargetId, Variable, Variables};

use super::closure::Closer;
use super::template::Cut;
use super::{Catalog, Family, Supply};

/// The most facts that are drawn from what undecided alternatives have in common.
const MAX_SHARED_FACTS: usize = 64;

ids! {
    ViewId => View;
}

#[derive(Clone, Debug)]
pub struct View {
    pub origin: ViewOrigin,
    /// Those of its declaration, then those that rules invent.
    pub variables: Variables,
    /// One for each variable.
    pub terms: Vec<Term>,
    /// Closed under local rules, and cut down to those that some question asks for.
    pub facts: Vec<Fact>,
    /// What is known of its hidden values.
    pub bounds: Vec<(Guard, Expr)>,
    pub cut: Option<Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ViewOrigin {
    Source(SourceId),
    Rule(RuleId),
    Target(TargetId),
}

#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub visibility: Visibility,
    /// Nothing is said of it but that it fills one attribute, so any other filler of that attribute says as much.
    pub bare: bool,
    pub inventor: Option<RuleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// A value that the row has.
    Shown,
    /// An object that a rule's body found.
    Given,
    /// An object of the row's own that others can meet, so it gets an identity.
    Exposed,
    /// Known to this row alone.
    Hidden,
}

/// A term of a view.
pub type Occurrence = (ViewId, Var);

impl View {
    pub fn term(&self, var: Var) -> &Term {
        &self.terms[var.index()]
    }

    pub fn is_hidden(&self, var: Var) -> bool {
        self.term(var).visibility == Visibility::Hidden
    }

    pub fn is_object(&self, var: Var) -> bool {
        self.variables[var].domain.is_none()
    }

    pub fn source(&self) -> Option<SourceId> {
        if let ViewOrigin::Source(source) = self.origin { Some(source) } else { None }
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.facts.iter().map(|fact| &fact.atom)
    }

    /// The objects that must be `known` for a row to count.
    pub fn references(&self, catalog: &Catalog) -> Vec<(Family, Supply)> {
        let reference = |&term: &Var| {
            let facts = self.facts.iter().enumerate().filter(|(_, fact)| fact.atom.args.contains(&term));
            let (fact, _) = facts.min_by_key(|(_, fact)| fact.guard.len())?;
            Some((catalog.family_of(term, self.atoms())?, Supply { fact, term, route: None }))
        };
        self.source()
            .iter()
            .flat_map(|&source| &catalog.model.sources[source].references)
            .filter_map(reference)
            .collect()
    }

    pub(super) fn of_source(catalog: &Catalog, closer: &mut Closer, id: SourceId) -> View {
        let description = catalog.logic.description(id);
        let visibility = |var: Var| if description.shown[var.index()] { Visibility::Shown } else { Visibility::Hidden };
        let mut view = View::new(ViewOrigin::Source(id), &catalog.model.sources[id].variables, visibility);
        view.bounds.clone_from(&description.bounds);
        view.show_pinned_values();
        let mut facts = Cow::from(&description.facts);
        for (guard, alternatives) in description.choices.iter().filter(|_| description.undecided) {
            let shared = view.generalise(catalog, &description.facts, guard, alternatives);
            facts.to_mut().extend(shared.into_iter().map(|atom| Fact { guard: guard.clone(), atom }));
        }
        view.mark_bare(catalog, &facts);
        closer.close(&mut view, &[], &facts);
        view.add_asserted_bounds(catalog);
        view
    }

    /// Its facts are those that the rule adds to its body.
    pub(super) fn of_rule(catalog: &Catalog, closer: &mut Closer, id: RuleId) -> View {
        let rule = &catalog.logic.rules[id];
        let given = rule.body.vars();
        let visibility = |var: Var| match (given.contains(&var), &rule.variables[var]) {
            (_, variable) if variable.constant.is_some() => Visibility::Shown,
            (true, variable) if variable.domain.is_some() => Visibility::Shown,
            (true, _) => Visibility::Given,
            (false, _) => Visibility::Hidden,
        };
        let mut view = View::new(ViewOrigin::Rule(id), &rule.variables, visibility);
        let Head::All(head) = &rule.head else { return view };
        view.terms
            .iter_mut()
            .filter(|term| term.visibility == Visibility::Hidden)
            .for_each(|term| term.inventor = Some(id));
        view.bounds = head.conditions.iter().map(|test| (Guard::new(), test.clone())).collect();
        let facts = |atoms: &[Atom]| {
            atoms.iter().map(|atom| Fact { guard: Guard::new(), atom: atom.clone() }).collect::<Vec<_>>()
        };
        view.mark_bare(catalog, &facts(&head.atoms));
        closer.close(&mut view, &facts(&rule.body.atoms), &facts(&head.atoms));
        view.add_asserted_bounds(catalog);
        view
    }

    pub(super) fn of_target(catalog: &Catalog, id: TargetId) -> View {
        let target = &catalog.model.targets[id];
        let mut view = View::new(ViewOrigin::Target(id), &target.variables, |_| Visibility::Shown);
        let atom = Atom::new(Pred::Target(id), (0..target.columns.len()).map(Var::new));
        view.facts.push(Fact { guard: Guard::new(), atom });
        view
    }

    fn new(origin: ViewOrigin, variables: &Variables, visibility: impl Fn(Var) -> Visibility) -> View {
        let term = |var| Term { visibility: visibility(var), bare: false, inventor: None };
        let terms = (0..variables.len()).map(Var::new).map(term).collect();
        View { origin, variables: variables.clone(), terms, facts: Vec::new(), bounds: Vec::new(), cut: None }
    }

    /// A hidden value that its bounds leave no choice for is a constant.
    fn show_pinned_values(&mut self) {
        let bounds: Vec<Expr> =
            self.bounds.iter().filter(|(guard, _)| guard.is_empty()).map(|(_, test)| test.clone()).collect();
        for bound in &bounds {
            let Expr::Call(_, sides, _) = bound else { continue };
            let ([value @ Expr::Var(term, _), Expr::Const(limit, ty)]
            | [Expr::Const(limit, ty), value @ Expr::Var(term, _)]) = &sides[..]
            else {
                continue;
            };
            let is_forced =
                |constant: &Value| solver::implies(&bounds, &value.clone().equals(Expr::Const(constant.clone(), *ty)));
            if let Some(constant) = limit.with_neighbours().into_iter().find(is_forced).filter(|_| value.ty() == *ty) {
                self.variables[term.index()].constant = Some(constant);
                self.terms[term.index()].visibility = Visibility::Shown;
            }
        }
    }

    /// What every alternative says in its own terms: where they name different ones, some hidden term stands for either.
    fn generalise(&mut self, catalog: &Catalog, facts: &[Fact], guard: &Guard, alternatives: &[BranchId]) -> Vec<Atom> {
        let says = |&branch: &BranchId| -> Set<Atom> {
            let applies = |test: &(BranchId, bool)| {
                guard.contains(test) || alternatives.contains(&test.0) && test.1 == (test.0 == branch)
            };
            let own = facts.iter().filter(|fact| {
                fact.guard.iter().all(applies) && fact.guard.iter().any(|test| alternatives.contains(&test.0))
            });
            own.flat_map(|fact| catalog.implied(&fact.atom).chain([fact.atom.clone()])).collect()
        };
        let both = |ones: Set<Atom>, others: Set<Atom>| {
            let mut either: Map<(Var, Var), Var> = Map::default();
            let mut term = |(&one, &other): (&Var, &Var)| match one == other {
                true => one,
                false => *either.entry((one, other)).or_insert_with(|| {
                    self.variables.push(Variable { name: "_".into(), constant: None, ..self.variables[one].clone() });
                    self.terms.push(Term { visibility: Visibility::Hidden, bare: false, inventor: None });
                    Var::new(self.terms.len() - 1)
                }),
            };
            let alike = itertools::iproduct!(&ones, &others)
                .filter(|(one, other)| one.pred == other.pred)
                .take(MAX_SHARED_FACTS);
            alike.map(|(one, other)| Atom::new(one.pred, one.args.iter().zip(&other.args).map(&mut term))).collect()
        };
        alternatives.iter().map(says).reduce(both).into_iter().flatten().collect()
    }

    /// Adds what assertions say of the values that its facts hide.
    fn add_asserted_bounds(&mut self, catalog: &Catalog) {
        let schema = &catalog.model.schema;
        for rule in catalog.bounding.iter().map(|&id| &catalog.logic.rules[id]) {
            let Head::All(head) = &rule.head else { continue };
            let representation = |variable: &Variable| variable.domain.map(|domain| schema.representation(domain));
            let mut matches = vec![(Guard::new(), Map::<Var, Var>::default())];
            for atom in &rule.body.atoms {
                let extend = |((guard, terms), fact): (&(Guard, Map<Var, Var>), &Fact)| {
                    let mut terms = terms.clone();
                    let mut fits = |(&var, &term): (&Var, &Var)| {
                        let (asked, own) = (&rule.variables[var], &self.variables[term]);
                        *terms.entry(var).or_insert(term) == term
                            && representation(asked) == representation(own)
                            && (asked.constant.is_none() || asked.constant == own.constant)
                    };
                    atom.args.iter().zip(&fact.atom.args).all(&mut fits).then(|| (within(guard, &fact.guard), terms))
                };
                matches = itertools::iproduct!(&matches, self.facts.iter().filter(|fact| fact.atom.pred == atom.pred))
                    .filter_map(extend)
                    .collect();
            }
            for ((guard, terms), test) in itertools::iproduct!(&matches, &head.conditions) {
                let own: Option<Vec<Var>> = test.vars().iter().map(|var| terms.get(var).copied()).collect();
                if own.is_some_and(|own| own.iter().any(|&term| self.is_hidden(term))) {
                    self.bounds.push((guard.clone(), test.rename(|var| terms[&var])));
                }
            }
        }
    }

    fn mark_bare(&mut self, catalog: &Catalog, facts: &[Fact]) {
        for (place, fact) in facts.iter().enumerate().filter(|(_, fact)| matches!(fact.atom.pred, Pred::Attribute(_))) {
            let filler = fact.atom.args[1];
            let says_more = |(other_place, other): (usize, &Fact)| {
                other_place != place
                    && other.atom.args.contains(&filler)
                    && !catalog.implied(&fact.atom).any(|it| it == other.atom)
            };
            self.terms[filler.index()].bare = self.is_hidden(filler)
                && filler != fact.atom.args[0]
                && !facts.iter().enumerate().any(says_more)
                && !self.bounds.iter().any(|(_, bound)| bound.vars().contains(&filler));
        }
    }
}
