//! Smaller cases: one source, assertion, key, literal, column, row or fact less.

use itertools::{Itertools, chain};

use super::body::{Literal, Name, leaves, showable};
use super::case::Case;
use super::model::{Column, Kind, Model, Row, Source};
use super::reference::Knowledge;

/// The largest steps come first.
pub fn smaller(case: &Case) -> impl Iterator<Item = Case> + use<> {
    let models = chain!(fewer_declarations(&case.model), smaller_targets(&case.model), smaller_sources(&case.model));
    let cases = models.map(|model| Case { model, world: case.world.clone() });
    cases.chain(smaller_worlds(case)).collect_vec().into_iter().filter_map(mended)
}

/// The list without each of its items in turn.
fn omissions<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat())
}

fn edited<T: Clone>(original: &T, edit: impl FnOnce(&mut T)) -> T {
    let mut copy = original.clone();
    edit(&mut copy);
    copy
}

fn fewer_declarations(model: &Model) -> Vec<Model> {
    let mut models = Vec::new();
    models.extend(omissions(&model.sources).map(|sources| Model { sources, ..model.clone() }));
    models.extend(omissions(&model.assertions).map(|assertions| Model { assertions, ..model.clone() }));
    models.extend(model.derivation.iter().map(|_| Model { derivation: None, ..model.clone() }));
    models.extend(model.identifier.first().map(|_| Model { identifier: Vec::new(), ..model.clone() }));
    for (at, predicate) in model.predicates.iter().enumerate() {
        if !is_used(model, predicate.name) {
            models.push(edited(model, |model| drop(model.predicates.remove(at))));
        }
        let kinds = match predicate.kind.clone() {
            // Totals need their keys, to tell objects apart.
            Kind::Entity { .. } if !model.target.aggregates.is_empty() => Vec::new(),
            Kind::Entity { keys } => omissions(&keys).map(|keys| Kind::Entity { keys }).collect(),
            Kind::Attribute { count, reconcile } => {
                omissions(&reconcile).map(|reconcile| Kind::Attribute { count, reconcile }).collect()
            }
            Kind::Relationship { key } => key.iter().map(|_| Kind::Relationship { key: None }).collect(),
        };
        models.extend(kinds.into_iter().map(|kind| edited(model, |model| model.predicates[at].kind = kind)));
    }
    models
}

fn is_used(model: &Model, name: Name) -> bool {
    let bodies = chain!(model.sources.iter().map(|source| &source.body), [&model.target.body]);
    let in_views = bodies.flat_map(|body| leaves(body)).filter_map(|leaf| match leaf {
        Literal::Atom(atom) | Literal::Not(atom) => Some(atom),
        _ => None,
    });
    let in_assertions = model.assertions.iter().flat_map(|rule| chain!(&rule.premise, rule.concluded()));
    in_views.chain(in_assertions).any(|atom| atom.predicate == name)
        || model.is_identifying(name)
        || model.derivation.iter().any(|derivation| [derivation.from, derivation.to].contains(&name))
        || model.predicates.iter().flat_map(|each| &each.ranges).any(|range| range.entity == Some(name))
}

fn smaller_bodies(body: &[Literal]) -> Vec<Vec<Literal>> {
    let mut bodies = omissions(body).collect_vec();
    for (at, literal) in body.iter().enumerate() {
        let replacements = match literal {
            Literal::Optional(inner) => {
                chain!([inner.clone()], smaller_bodies(inner).into_iter().map(|less| vec![Literal::Optional(less)]))
                    .collect()
            }
            Literal::Either(alternatives) => {
                let trimmed = alternatives.iter().enumerate().flat_map(|(which, inner)| {
                    let with = move |less| vec![Literal::Either(edited(alternatives, |all| all[which] = less))];
                    smaller_bodies(inner).into_iter().map(with)
                });
                alternatives.iter().cloned().chain(trimmed).collect()
            }
            _ => Vec::new(),
        };
        bodies.extend(replacements.iter().map(|middle| [&body[..at], middle, &body[at + 1..]].concat()));
    }
    bodies
}

fn plainer_columns(columns: &[Column]) -> impl Iterator<Item = Vec<Column>> {
    let converted = columns.iter().positions(|column| column.domain.is_some());
    converted.map(|at| edited(&columns.to_vec(), |columns| columns[at].domain = None))
}

fn smaller_targets(model: &Model) -> Vec<Model> {
    let target = &model.target;
    let bodies = smaller_bodies(&target.body).into_iter().map(|body| {
        edited(target, |target| {
            target.columns.retain(|column| showable(&body).contains(&column.variable));
            target.body = body;
        })
    });
    let columns = chain!(omissions(&target.columns), plainer_columns(&target.columns));
    let columns = columns.map(|columns| edited(target, |target| target.columns = columns));
    let totals = omissions(&target.aggregates).map(|totals| edited(target, |target| target.aggregates = totals));
    chain!(bodies, columns, totals).map(|target| Model { target, ..model.clone() }).collect()
}

fn smaller_sources(model: &Model) -> Vec<Model> {
    let mut models = Vec::new();
    for (at, source) in model.sources.iter().enumerate() {
        let bodies = smaller_bodies(&source.body).into_iter().map(|body| {
            let showable = showable(&body);
            projected(&Source { body, ..source.clone() }, |column| showable.contains(&column.variable))
        });
        let narrower = source.columns.iter().map(|gone| projected(source, |column| column.variable != gone.variable));
        let plainer = plainer_columns(&source.columns).map(|columns| Source { columns, ..source.clone() });
        let unfiltered = source.ignored.first().map(|_| Source { ignored: Vec::new(), ..source.clone() });
        let shorter = fewer_rows(&source.rows).map(|rows| Source { rows, ..source.clone() });
        let sources = chain!(bodies, narrower, plainer, unfiltered, shorter);
        let sources = sources.filter(|less| model.target.aggregates.is_empty() || model.shows_whole_facts(less));
        models.extend(sources.map(|less| edited(model, |model| model.sources[at] = less)));
    }
    models
}

fn fewer_rows(rows: &[Row]) -> impl Iterator<Item = Vec<Row>> {
    let (first, second) = rows.split_at(rows.len() / 2);
    [first, second].into_iter().filter(|_| rows.len() > 3).map(<[Row]>::to_vec).chain(omissions(rows))
}

fn projected(source: &Source, keep: impl Fn(&Column) -> bool) -> Source {
    let kept = source.columns.iter().positions(keep).collect_vec();
    let project = |rows: &[Row]| rows.iter().map(|row| kept.iter().map(|at| row[*at]).collect()).collect();
    let columns = kept.iter().map(|at| source.columns[*at]).collect();
    Source { columns, rows: project(&source.rows), ignored: project(&source.ignored), ..source.clone() }
}

/// Without all the facts about one value, which mandatory attributes may need, and then without one fact.
fn smaller_worlds(case: &Case) -> Vec<Case> {
    let facts = &case.world.facts;
    let values = facts.iter().flat_map(|fact| &fact.values).sorted().dedup();
    let by_value = values.map(|gone| edited(case, |case| case.world.facts.retain(|fact| !fact.values.contains(gone))));
    by_value.chain(facts.iter().map(|gone| edited(case, |case| case.world.facts.retain(|fact| fact != gone)))).collect()
}

/// Drops what the step has made false or dangling, and the case itself if that is not enough.
fn mended(mut case: Case) -> Option<Case> {
    case.model.tidy_preferences();
    case.world.facts.retain(|fact| case.model.predicates.iter().any(|each| each.name == fact.predicate));
    if !case.model.sources.iter().all(|source| case.allows_source(source)) || !case.has_lawful_world() {
        return None;
    }
    if !case.model.reconciles() {
        for at in 0..case.model.sources.len() {
            let described = case.described(&case.model.sources[at]);
            case.model.sources[at].rows.retain(|row| described.contains(row));
        }
    }
    (case.allows_target() && case.has_few_possibilities() && Knowledge::of(&case.model).is_ok()).then_some(case)
}
