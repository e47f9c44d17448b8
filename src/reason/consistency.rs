//! Finds the declarations that can never hold anything.

use std::rc::Rc;

use itertools::Itertools;

use super::form::{Child, Clause, Pattern, Shape};
use super::inquiry::Inquiry;
use super::prove::is_impossible;
use super::world::{World, unbound};
use super::{Reasoner, cycles, least};
use crate::base::{Diagnostic, Expr, Map, Set, Span, Var};
use crate::logic::{Head, Logic, Origin, Rule, RuleId, solver};
use crate::model::{
    Atom, EntityId, EntityKind, Literal, Model, Pred, Range, RelationshipId, Variable, Variables, visit_literals,
};

/// The budget for one body. Past it, the body is taken to be possible.
const STEPS: usize = 50_000;

/// Endless cycles, and domains, constants, entities, relationships and views that nothing can satisfy.
pub fn check(model: &Model, logic: &Logic) -> Vec<Diagnostic> {
    let mut found = cycles::endless_cycles(model, logic);
    found.extend(empty_domains(model));
    found.extend(stray_constants(model));
    if !found.is_empty() {
        return found;
    }
    let checker = Checker { reasoner: Reasoner::new(model, logic), risky: risky_preds(model, logic) };
    found.extend(checker.empty_concepts());
    for source in model.sources.iter().filter(|at| at.filter.is_some() || checker.is_at_risk(&at.body, &at.variables)) {
        found.extend(checker.view(&source.name, source.span, &Shape::of_source(model, source)));
    }
    for target in model.targets.iter().filter(|target| checker.is_at_risk(&target.body, &target.variables)) {
        let shape = Shape::of_target(model, target);
        found.extend(shape.iter().flat_map(|shape| checker.view(&target.name, target.span, shape)));
    }
    found
}

fn empty_domains(model: &Model) -> impl Iterator<Item = Diagnostic> {
    let empty = model.schema.domains.iter().filter(|domain| !solver::may_hold(domain.condition.as_slice()));
    empty.map(|domain| {
        Diagnostic::error(format!("no value can be in `{}`", domain.name))
            .at(domain.span, "no value passes both its condition and those that it inherits")
            .help("loosen the condition, or remove the domain")
    })
}

fn stray_constants(model: &Model) -> impl Iterator<Item = Diagnostic> {
    let variables = (model.sources.iter().map(|source| &source.variables))
        .chain(model.targets.iter().map(|target| &target.variables))
        .chain(model.assertions.iter().map(|assertion| &assertion.variables))
        .chain(model.correspondences.iter().map(|correspondence| &correspondence.variables));
    let stray = variables.flatten().filter_map(|variable| {
        let (constant, id) = (variable.constant.as_ref()?, variable.domain?);
        let domain = &model.schema.domains[id];
        let condition = model.schema.domain_condition(id, &Expr::Const(constant.clone(), domain.ty?))?;
        (!solver::may_hold(&[condition])).then_some((variable.span, constant, domain))
    });
    stray.unique_by(|(span, ..)| *span).map(|(span, constant, domain)| {
        Diagnostic::error(format!("{constant} is not in `{}`", domain.name))
            .at(span, "")
            .at(domain.span, "this says which values are")
            .help("correct the constant, or widen the domain")
    })
}

/// Whether a variable's constant or domain can clash with another's.
fn is_limited(model: &Model, variable: &Variable) -> bool {
    let is_subset = |id| model.schema.representation(id) != id && model.schema.domains[id].condition.is_some();
    variable.constant.is_some() || variable.domain.is_some_and(is_subset)
}

/// The predicates from which rules lead to a denial, a constant or a condition.
fn risky_preds(model: &Model, logic: &Logic) -> Set<Pred> {
    let mut risky = Set::default();
    let mut givers: Map<Pred, Vec<&Rule>> = Map::default();
    for rule in &logic.rules {
        let heads = match &rule.head {
            Head::All(head) => std::slice::from_ref(head),
            Head::OneOf(heads) => heads,
            Head::Equal(..) | Head::False => &[],
        };
        heads.iter().flat_map(|head| &head.atoms).for_each(|atom| givers.entry(atom.pred).or_default().push(rule));
        let limits = heads.iter().any(|head| !head.conditions.is_empty())
            || rule.origin == Origin::Assertion && rule.variables.iter().any(|variable| is_limited(model, variable));
        // What a source denies matters only to that source, which has a `not`.
        if limits || matches!(rule.head, Head::False) && !matches!(rule.origin, Origin::Denial(_)) {
            risky.extend(rule.body.atoms.iter().map(|atom| atom.pred));
        }
    }
    let mut next = 0;
    while let Some(pred) = risky.get_index(next) {
        risky.extend(givers.get(pred).into_iter().flatten().flat_map(|rule| &rule.body.atoms).map(|atom| atom.pred));
        next += 1;
    }
    risky
}

struct Checker<'m> {
    reasoner: Reasoner<'m>,
    risky: Set<Pred>,
}

impl Checker<'_> {
    fn is_at_risk(&self, body: &[Literal], variables: &Variables) -> bool {
        let mut at_risk = variables.iter().any(|variable| is_limited(self.reasoner.model, variable));
        visit_literals(body, &mut |literal| {
            at_risk |= match literal {
                Literal::Atom(atom) => matches!(atom.pred, Pred::Target(_)) || self.risky.contains(&atom.pred),
                Literal::Condition(..) | Literal::Not(..) | Literal::Compute(..) => true,
                _ => false,
            };
        });
        at_risk
    }

    /// The fewest assertions and keys that it takes to make `clause` impossible, if it is.
    fn causes(&self, clause: Clause) -> Option<Vec<RuleId>> {
        let clause = Rc::new(clause);
        let applied_without = |disabled: Set<RuleId>| {
            let mut inquiry = Inquiry::new(&self.reasoner, STEPS);
            inquiry.asked = clause.negations.iter().flat_map(|not| &not.atoms).map(|atom| atom.pred).collect();
            inquiry.disabled = disabled;
            let mut world = World::new(&inquiry);
            world.freeze(&clause, unbound(&clause.variables));
            is_impossible(world).then(|| inquiry.applied.take())
        };
        let applied = applied_without(Set::default())?;
        let others = |kept: &[RuleId]| applied.iter().copied().filter(|rule| !kept.contains(rule)).collect();
        Some(least(applied.iter().copied().collect(), |kept| applied_without(others(kept)).is_some()))
    }

    fn blame(&self, mut diagnostic: Diagnostic, causes: &[RuleId]) -> Diagnostic {
        let rules = causes.iter().map(|&rule| &self.reasoner.logic.rules[rule]).unique_by(|rule| rule.span);
        for rule in rules.sorted_by_key(|rule| rule.span) {
            let label = if matches!(rule.head, Head::False) { "this forbids it" } else { "because of this" };
            diagnostic = diagnostic.at(rule.span, label);
        }
        diagnostic.help(if causes.is_empty() {
            "its conditions, constants, domains and negations contradict each other; correct one of them"
        } else {
            "correct it, or the assertions that rule it out"
        })
    }

    fn empty_concepts(&self) -> Vec<Diagnostic> {
        let schema = &self.reasoner.model.schema;
        let entities =
            EntityId::enumerate(&schema.entities).filter(|(_, entity)| entity.kind != EntityKind::Identified);
        let entities = entities.map(|(id, entity)| (Pred::Entity(id), 1, &entity.name, entity.span));
        let relationships = RelationshipId::enumerate(&schema.relationships);
        let relationships =
            relationships.map(|(id, one)| (Pred::Relationship(id), one.roles.len(), &one.name, one.span));
        let concepts = entities.chain(relationships).filter(|(pred, ..)| self.risky.contains(pred));
        let empty = concepts.filter_map(|(pred, arity, name, span)| {
            let variables = (0..arity).map(|position| {
                let domain =
                    if let Some(Range::Value(domain)) = schema.range(pred, position) { Some(domain) } else { None };
                Variable { name: "_".into(), span, domain, constant: None }
            });
            let atom = Atom::new(pred, (0..arity).map(Var::new));
            let causes = self.causes(Clause::new(schema, &Rc::new(variables.collect()), &[atom]))?;
            Some(self.blame(Diagnostic::error(format!("`{name}` can never have a member")).at(span, ""), &causes))
        });
        empty.collect()
    }

    fn view(&self, name: &str, span: Span, shape: &Shape) -> Vec<Diagnostic> {
        let mut dead = Vec::new();
        if let Some(causes) = self.search(shape, &mut vec![&shape.root], &mut dead) {
            return vec![self.blame(Diagnostic::error(format!("`{name}` can never hold a row")).at(span, ""), &causes)];
        }
        let warn = |(what, causes): &(String, Vec<RuleId>)| {
            self.blame(Diagnostic::warning(format!("{what} of `{name}` can never hold")).at(span, ""), causes)
        };
        dead.iter().map(warn).collect()
    }

    /// Why the last pattern of `path` can never hold, if so. Otherwise `dead` gets the parts in it that cannot.
    fn search(
        &self,
        shape: &Shape,
        path: &mut Vec<&Pattern>,
        dead: &mut Vec<(String, Vec<RuleId>)>,
    ) -> Option<Vec<RuleId>> {
        let pattern = *path.last()?;
        if (!pattern.optional || self.adds_risk(pattern))
            && let Some(causes) = self.causes(shape.clause(path))
        {
            return Some(causes);
        }
        for child in &pattern.children {
            let mut found = Vec::new();
            for (place, inner) in child.patterns().iter().enumerate() {
                path.push(inner);
                found.extend(self.search(shape, path, dead).map(|causes| (place, inner, causes)));
                path.pop();
            }
            if matches!(child, Child::Choice(alternatives) if alternatives.len() == found.len()) {
                return Some(found.into_iter().flat_map(|(.., causes)| causes).collect());
            }
            for (place, inner, causes) in found.into_iter().filter(|(_, inner, _)| inner.own) {
                dead.push((
                    if inner.optional { "an optional part".into() } else { format!("alternative {}", place + 1) },
                    causes,
                ));
            }
        }
        None
    }

    fn adds_risk(&self, part: &Pattern) -> bool {
        let is_risky = |atom: &Atom| self.risky.contains(&atom.pred) && self.is_more_than_an_attribute(atom.pred);
        part.clause.tested_vars().next().is_some() || part.clause.atoms.iter().any(is_risky)
    }

    /// An attribute that holds a plain value and that no assertion reads says only that its object is a member.
    fn is_more_than_an_attribute(&self, pred: Pred) -> bool {
        !matches!(pred, Pred::Attribute(_)) || self.reasoner.is_asserted(pred)
    }
}
