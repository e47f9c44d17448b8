//! A model with the world that its rows come from, and what makes the two fit to test with.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};

use super::body::{Literal, Name, Operator, Variables, atoms, bound, conjunctions, leaves, optionals, showable};
use super::model::{Choice, Column, Function, Kind, Model, Row, Source, shown};
use super::reference::answer::{Answer, answer};
use super::reference::chase::violations;
use super::reference::instance::{Binding, Instance};
use super::reference::query::Query;
use super::reference::rules::rules;
use super::reference::statement::statements;

/// The reference chases once for each way to decide the rows that leave alternatives open.
const MOST_POSSIBILITIES: usize = 16;

#[derive(Clone, Debug)]
pub struct Case {
    pub model: Model,
    /// Every fact that is true. It has no unknowns.
    pub world: Instance,
}

impl Case {
    fn matches(&self, body: &[Literal]) -> Vec<Binding> {
        let refutes = |fact| !self.world.facts.contains(&fact);
        Query { instance: &self.world, refutes: &refutes, shown: Variables::new() }.answers(body, &Binding::new())
    }

    pub fn true_answer(&self) -> Answer {
        answer(&self.model, &self.world, &|fact| !self.world.facts.contains(&fact))
    }

    /// Every row that the source's body describes.
    pub fn described(&self, source: &Source) -> BTreeSet<Row> {
        let row =
            |binding: &Binding| source.columns.iter().map(|column| binding.get(&column.variable).copied()).collect();
        self.matches(&source.body).iter().map(row).collect()
    }

    pub fn is_whole(&self, source: &Source) -> bool {
        self.described(source).iter().all(|row| source.rows.contains(row))
    }

    /// Whether the language allows this view. Each part must hold somewhere: one that never can is a model error.
    pub fn allows(&self, columns: &[Column], body: &[Literal]) -> bool {
        let columns = shown(columns);
        columns.is_subset(&showable(body))
            && is_scoped(body, &Variables::new(), &columns)
            && conjunctions(body, &|_| true).iter().all(|literals| !self.matches(literals).is_empty())
    }

    pub fn allows_source(&self, source: &Source) -> bool {
        has_required_cell(&source.columns, &source.body) && self.allows(&source.columns, &source.body)
    }

    pub fn allows_target(&self) -> bool {
        let target = &self.model.target;
        let mut aggregated = target.aggregates.iter().flat_map(|each| chain!([each.variable], each.per));
        // Which rows with nulls are certain is not defined where a row leaves alternatives open.
        let is_decided = || possibilities(&self.model) == 1;
        let counts = target.aggregates.iter().any(|each| each.function == Function::Count);
        (counts || has_required_cell(&target.columns, &target.body))
            && aggregated.all(|variable| bound(&target.body).contains(&variable))
            && (optionals(&target.body).next().is_none() || is_decided())
            && self.allows(&target.columns, &target.body)
    }

    /// Whether the world satisfies the schema, and shows that each predicate can hold something.
    pub fn has_lawful_world(&self) -> bool {
        self.model.predicates.iter().all(|each| self.world.starting(each.name, Vec::new()).next().is_some())
            && rules(&self.model).iter().all(|rule| violations(&self.world, rule).is_empty())
    }

    pub fn has_few_possibilities(&self) -> bool {
        possibilities(&self.model) <= MOST_POSSIBILITIES
    }
}

impl Model {
    /// The sources that state a predicate.
    pub fn stating(&self, predicate: Name) -> Vec<Name> {
        let states = |source: &&Source| atoms(leaves(&source.body)).any(|atom| atom.predicate == predicate);
        self.sources.iter().filter(states).map(|source| source.name).collect()
    }

    /// Whether the source hides no value and says which object each of its objects is, as totals need.
    pub fn shows_whole_facts(&self, source: &Source) -> bool {
        let keys = atoms(&source.body).filter(|atom| self.is_identifying(atom.predicate));
        let told: Variables = keys.filter_map(|atom| atom.terms[0].variable()).chain(shown(&source.columns)).collect();
        source.body.iter().flat_map(Literal::mentions).all(|variable| told.contains(&variable))
    }

    /// Leaves in each `prefer` only the sources that have a value to give.
    pub fn tidy_preferences(&mut self) {
        let stating = self.predicates.iter().map(|predicate| self.stating(predicate.name)).collect_vec();
        for (predicate, stating) in self.predicates.iter_mut().zip(stating) {
            let Kind::Attribute { reconcile, .. } = &mut predicate.kind else { continue };
            reconcile.retain_mut(|choice| {
                let Choice::Prefer(tables) = choice else { return true };
                tables.retain(|table| stating.contains(table));
                !tables.is_empty()
            });
        }
    }
}

fn possibilities(model: &Model) -> usize {
    statements(model).iter().map(Vec::len).fold(1, usize::saturating_mul)
}

/// A row of nothing but nulls would be an empty line.
fn has_required_cell(columns: &[Column], body: &[Literal]) -> bool {
    shown(columns).intersection(&bound(body)).any(|variable| !variable.sort.is_object())
}

/// Whether each literal uses only variables that are bound before it or new, and each `optional` has a column to itself.
fn is_scoped(body: &[Literal], outer: &Variables, columns: &Variables) -> bool {
    let (mut usable, mut local) = (outer.clone(), Variables::new());
    !body.is_empty()
        && body.iter().all(|literal| {
            let new = &literal.mentions().into_iter().collect::<Variables>() - &usable;
            let fits = match literal {
                Literal::Atom(_) => true,
                Literal::Compare(tag, Operator::Equal, _) => columns.contains(tag),
                Literal::Not(_) | Literal::Compare(..) => new.is_empty(),
                Literal::Optional(inner) => {
                    !new.is_disjoint(columns)
                        && !bound(inner).is_disjoint(&usable)
                        && is_scoped(inner, &usable, columns)
                }
                Literal::Either(alternatives) => alternatives.iter().all(|inner| is_scoped(inner, &usable, columns)),
            };
            let is_new = new.is_disjoint(&local);
            usable.extend(literal.binds());
            local.extend(&new - &usable);
            fits && is_new
        })
}
