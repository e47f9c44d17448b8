//! Whether two sources can speak of one thing.

use std::rc::Rc;

use itertools::Itertools;

use super::Reasoner;
use super::form::{Clause, Pattern, Query};
use super::goal::Frozen;
use super::inquiry::Inquiry;
use super::prove::is_impossible;
use super::world::{Binding, Fact, Node, World, unbound};
use crate::base::{Set, Var};
use crate::logic::{Head, Origin};
use crate::model::{Atom, Pred, SourceId, TargetId};

/// The budget of one question. Past it, things may overlap.
const STEPS: usize = 500_000;
/// A source with more ways through its alternatives than this is judged by what they all share.
const MAX_WAYS: usize = 32;

impl Reasoner<'_> {
    /// True only if the two variables can never be one object.
    pub fn disjoint(&self, first: (SourceId, Var), second: (SourceId, Var)) -> bool {
        let inquiry = Inquiry::new(self, STEPS);
        let [ones, others] = [first, second].map(|(source, var)| self.ways(source, var));
        ones.iter().cartesian_product(&others).all(|(one, other)| {
            let mut world = World::new(&inquiry);
            let object = world.fresh(0, None);
            for (clause, var) in [(one, first.1), (other, second.1)] {
                let mut binding = unbound(&clause.variables);
                binding[var.index()] = Some(object);
                world.freeze(clause, binding);
            }
            is_impossible(world)
        })
    }

    /// What may hold when a row of `source` has `var`.
    fn ways(&self, source: SourceId, var: Var) -> Vec<Rc<Clause>> {
        let shape = &self.table(source).shape;
        let ways =
            shape.ways_with(var).filter(|ways| ways.len() <= MAX_WAYS).unwrap_or_else(|| vec![vec![&shape.root]]);
        let holds_var = |way: &Vec<&Pattern>| way.iter().any(|pattern| pattern.vars().contains(&var));
        let any_holds_var = ways.iter().any(holds_var);
        ways.iter().filter(|way| !any_holds_var || holds_var(way)).map(|way| Rc::new(shape.clause(way))).collect()
    }

    /// False only if no row of `target`, and no object behind one, can be described both by a table that only `first`
    /// has and by one that only `second` has.
    pub fn may_overlap(&self, target: TargetId, first: &[SourceId], second: &[SourceId]) -> bool {
        let Some((_, cases)) = self.target(target) else { return true };
        let cases = cases.iter().filter(|case| case.focus.is_empty()).collect_vec();
        let only =
            |own: &[SourceId], theirs: &[SourceId]| own.iter().copied().filter(|id| !theirs.contains(id)).collect_vec();
        let (ones, others) = (only(first, second), only(second, first));
        let mut inquiry = Inquiry::new(self, STEPS);
        inquiry.asked = cases.iter().flat_map(|case| &case.clause.atoms).map(|atom| atom.pred).collect();
        if ones.is_empty() || others.is_empty() || self.joins_into(&inquiry.asked) {
            return true;
        }
        let parts = |tables: &[SourceId]| -> Option<Vec<Part>> {
            let parts = tables.iter().map(|&table| self.parts(&inquiry, table, &cases));
            let parts: Option<Vec<_>> = parts.map(|parts| (!parts.is_empty()).then_some(parts)).collect();
            Some(parts?.into_iter().flatten().collect())
        };
        let (Some(ones), Some(others)) = (parts(&ones), parts(&others)) else { return true };
        ones.iter().cartesian_product(&others).any(|(one, other)| one.may_meet(other, &inquiry))
    }

    /// True only if `table` states a part of `target`, but of things that contradict the rest of it.
    pub fn excludes(&self, target: TargetId, table: SourceId) -> bool {
        let Some((_, cases)) = self.target(target) else { return false };
        let cases = cases.iter().filter(|case| case.focus.is_empty()).collect_vec();
        let mut inquiry = Inquiry::new(self, STEPS / 100);
        inquiry.asked = cases.iter().flat_map(|case| &case.clause.atoms).map(|atom| atom.pred).collect();
        let parts = self.parts(&inquiry, table, &cases);
        let is_contradictory = |part: &Part| {
            let mut world = World::new(&inquiry);
            part.freeze(&mut world);
            is_impossible(world)
        };
        !parts.is_empty() && parts.iter().all(is_contradictory) && !inquiry.is_exhausted()
    }

    /// Whether an assertion joins facts into one of `preds`, so that a row can take part without stating any.
    fn joins_into(&self, preds: &Set<Pred>) -> bool {
        self.logic.rules.iter().any(|rule| {
            let adds =
                matches!(&rule.head, Head::All(head) if head.atoms.iter().any(|atom| preds.contains(&atom.pred)));
            adds && rule.origin == Origin::Assertion
                && rule.body.atoms.iter().map(|atom| atom.args.first()).unique().count() > 1
        })
    }

    /// The ways in which a row of `table` can have a part in a row of the target.
    fn parts<'q>(&self, inquiry: &Inquiry, table: SourceId, cases: &[&'q Query]) -> Vec<Part<'q>> {
        let shape = &self.table(table).shape;
        let optional = shape.optional_parts().into_iter().filter_map(|(_, own)| own.first().copied());
        let is_object = |var: &Var| shape.variables[*var].domain.is_none();
        let vars = std::iter::once(Var(0)).chain(optional.filter(is_object));
        let mut parts = Vec::new();
        for way in vars.flat_map(|var| self.ways(table, var)) {
            let mut world = World::new(inquiry);
            let binding = world.freeze(&way, unbound(&way.variables));
            world.saturate();
            for &case in cases {
                let links = links(&world, &binding, case);
                parts.extend(links.into_iter().map(|link| Part { way: way.clone(), case, link }));
            }
        }
        parts
    }
}

/// A row of a source, a row of the target, and the variables of the two that are one.
struct Part<'q> {
    way: Rc<Clause>,
    case: &'q Query,
    link: Link,
}

type Link = Vec<(Var, Var)>;

impl<'q> Part<'q> {
    fn freeze(&self, world: &mut World) -> Frozen<'q> {
        let frozen = Frozen::new(world, self.case);
        let mut binding = unbound(&self.way.variables);
        let mut same = Vec::new();
        for (own, theirs) in &self.link {
            let node = frozen.binding[theirs.index()];
            same.extend(std::mem::replace(&mut binding[own.index()], node).zip(node));
        }
        same.into_iter().for_each(|(one, other)| world.merge(one, other));
        world.freeze(&self.way, binding);
        frozen
    }

    fn may_meet(&self, other: &Part, inquiry: &Inquiry) -> bool {
        let mut by_row = World::new(inquiry);
        let (own, theirs) = (self.freeze(&mut by_row), other.freeze(&mut by_row));
        let mut by_object = by_row.fork();
        own.equate(&theirs, &mut by_row);
        if !is_impossible(by_row) {
            return true;
        }
        let (Some(one), Some(other)) = (subject(&own), subject(&theirs)) else { return false };
        by_object.merge(one, other);
        !is_impossible(by_object)
    }
}

/// The objects of `case` that are not the value of an attribute or part of a relationship.
fn roots(case: &Query) -> Set<Var> {
    let atoms = &case.clause.atoms;
    let held = atoms.iter().flat_map(|atom| &atom.args[usize::from(is_about_one(atom))..]).collect::<Set<_>>();
    atoms.iter().filter(|atom| is_about_one(atom)).map(|atom| atom.args[0]).filter(|var| !held.contains(var)).collect()
}

fn is_about_one(atom: &Atom) -> bool {
    matches!(atom.pred, Pred::Entity(_) | Pred::Attribute(_))
}

/// The one object that a row is about, if it is about one.
fn subject(frozen: &Frozen) -> Option<Node> {
    let has_relationship = frozen.query.clause.atoms.iter().any(|atom| matches!(atom.pred, Pred::Relationship(_)));
    let root = roots(frozen.query).into_iter().exactly_one().ok().filter(|_| !has_relationship)?;
    frozen.binding[root.index()]
}

/// How the facts of one row can be atoms of `case`. If some can be about what the case is about, only those count.
fn links(world: &World, binding: &Binding, case: &Query) -> Set<Link> {
    let roots = roots(case);
    let link = |atom: &Atom, fact: &Fact| -> Link {
        let places = fact.args.iter().zip(&atom.args).take(if is_about_one(atom) { 1 } else { atom.args.len() });
        let own = |node: Node| binding.iter().position(|&bound| world.are_same(bound, Some(node))).map(Var::new);
        places.filter_map(|(&node, &theirs)| Some((own(node)?, theirs))).collect()
    };
    let links = |central: bool| -> Set<Link> {
        let atoms = case.clause.atoms.iter().filter(|atom| !matches!(atom.pred, Pred::InDomain(_)));
        let atoms = atoms.filter(|atom| !central || !is_about_one(atom) || roots.contains(&atom.args[0]));
        let pairs =
            atoms.flat_map(|atom| world.facts().filter(|fact| fact.pred == atom.pred).map(move |fact| (atom, fact)));
        pairs.map(|(atom, fact)| link(atom, fact)).filter(|link| !central || !link.is_empty()).collect()
    };
    Some(links(true)).filter(|central| !central.is_empty()).unwrap_or_else(|| links(false))
}
