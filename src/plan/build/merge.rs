//! One row for each object: all its rows in one union, then one grouping that reconciles and finds conflicts.

use crate::base::{Diagnostic, Expr, Map, Name, Op, Type};
use crate::model::{AttributeId, quoted};
use crate::plan::{Check, Column, Heading, JoinKind, Plan, Rel, Step, Summary};
use crate::rewrite::{Entry, Merge, Occurrence, Question, Reading};

use super::Mediation;
use super::reconcile::{Contest, Outcome};
use super::rows::{Rows, Slot, agree, exprs};
use super::supply::{Gift, Giver};

/// What the rows of all views say of the objects of one merge.
pub(super) struct Candidates {
    pub rel: Rel,
    pub id: Vec<Column>,
    /// The number of the row's source. Derived rows come after all sources.
    pub source: Column,
    pub place: Column,
    /// For each reading, its value or a mark that it holds; null where the row does not state it.
    pub cells: Vec<Vec<Column>>,
    pub times: Map<AttributeId, Column>,
    pub givers: Vec<Giver>,
}

/// Every object of a merge, whether or not it has all that is asked of it.
pub(super) struct Gathered {
    pub candidates: Candidates,
    pub rel: Rel,
    /// One for each reading.
    pub cells: Vec<Slot>,
}

/// One row of a view that speaks of one object, with at most one entry for each reading.
type Contribution<'e> = (Occurrence, Vec<Option<&'e Entry>>);

impl<'a> Mediation<'a, '_> {
    pub(super) fn merge(&mut self, question: &'a Question, merge: &'a Merge) -> Rows {
        let gathered = self.gather(question, merge);
        self.complete_objects(merge, &gathered)
    }

    pub(super) fn gather(&mut self, question: &'a Question, merge: &'a Merge) -> Gathered {
        let contributions = contributions(merge);
        let mut candidates = self.candidates(question, merge, &contributions);
        let (rel, cells) = match &contributions[..] {
            [((view, term), _)] if self.is_one_for_each_row(merge, (*view, *term)) => {
                (candidates.rel.clone(), candidates.cells.iter().map(|columns| exprs(columns)).collect())
            }
            _ => self.reconcile_all(question, merge, &mut candidates),
        };
        Gathered { candidates, rel, cells }
    }

    /// The objects that have every reading that is not optional.
    pub(super) fn complete_objects(&self, merge: &Merge, gathered: &Gathered) -> Rows {
        let Gathered { candidates, rel, cells } = gathered;
        let mut rows = Rows { rel: rel.clone(), slots: Map::from_iter([(merge.object, exprs(&candidates.id))]) };
        for (reading, slot) in merge.readings.iter().zip(cells).filter(|(reading, _)| reading.key_part.is_none()) {
            if !reading.optional {
                rows = rows.filter(slot[0].clone().present());
            }
            rows = reading.value.into_iter().fold(rows, |rows, var| rows.bind(var, slot.clone()));
        }
        self.unpack(merge, rows)
    }

    /// Gives the readings that are parts of the object's key their values.
    pub(super) fn unpack(&self, merge: &Merge, mut rows: Rows) -> Rows {
        let Some(key) = self.rewriting.key(merge.family) else { return rows };
        let widths: Vec<usize> = key.parts.iter().map(|part| self.part_shape(part).len()).collect();
        for (part, var) in merge.readings.iter().filter_map(|reading| reading.key_part.zip(reading.value)) {
            let cells = rows.slots[&merge.object][widths[..part].iter().sum()..][..widths[part]].to_vec();
            rows = rows.bind(var, cells);
        }
        rows
    }

    fn is_one_for_each_row(&self, merge: &Merge, (view, _): Occurrence) -> bool {
        let is_plain = |source| !self.builder.logic.description(source).splits();
        self.rewriting.key(merge.family).is_none()
            && self.rewriting.links.iter().all(|link| link.family != merge.family)
            && self.rewriting.views[view].source().is_some_and(is_plain)
    }

    fn candidates(
        &mut self,
        question: &'a Question,
        merge: &'a Merge,
        contributions: &[Contribution<'a>],
    ) -> Candidates {
        let id = self.columns_for(question, merge.object);
        let mut cells = Vec::new();
        let mut times: Map<AttributeId, Column> = Map::default();
        for reading in &merge.readings {
            cells.push(match reading.value {
                _ if reading.key_part.is_some() => Vec::new(),
                Some(var) => self.columns_for(question, var),
                None => vec![self.builder.plan.column(format!("is_{}", self.label(reading)), Type::Integer)],
            });
            for (time, _) in &reading.times {
                let attribute = &self.model.schema.attributes[*time];
                let ty = attribute
                    .range
                    .domain()
                    .and_then(|domain| self.model.schema.domains[domain].ty)
                    .unwrap_or(Type::Timestamp);
                times.entry(*time).or_insert_with(|| self.builder.plan.column(attribute.name.clone(), ty));
            }
        }
        let (source, place) =
            (self.builder.plan.column("source", Type::Integer), self.builder.plan.column("place", Type::Integer));
        let (mut inputs, mut givers) = (Vec::new(), Vec::new());
        for &(subject, ref entries) in contributions {
            let mut supplier = self.supplier(subject.0, &question.scope);
            let Some(first) = entries.iter().flatten().next() else { continue };
            let mut row = self.take(&mut supplier, &first.bindings[0].1, false);
            let (mut tests, mut giving) = (Vec::new(), Vec::new());
            let mut gifts = vec![Gift { var: merge.object, term: subject.1, slot: row.clone(), stated: Expr::TRUE }];
            for ((reading, entry), columns) in merge.readings.iter().zip(entries).zip(&cells) {
                let Some(entry) = entry else {
                    row.extend(columns.iter().map(|column| Expr::null(column.ty)));
                    continue;
                };
                let slot = reading
                    .value_of(entry)
                    .filter(|_| !columns.is_empty())
                    .map_or(vec![Expr::integer(1)], |it| self.take(&mut supplier, it, false));
                let stated = self.states(&supplier, entry);
                giving.push(Expr::all([stated.clone(), slot[0].clone().present()]));
                if let Some((var, supply)) = reading.value.zip(reading.value_of(entry)).filter(|_| !columns.is_empty())
                {
                    gifts.push(Gift { var, term: supply.term, slot: slot.clone(), stated: stated.clone() });
                }
                row.extend(
                    slot.into_iter().zip(columns).map(|(cell, column)| cell.cast(column.ty).only_if(stated.clone())),
                );
                tests.push(stated);
            }
            for (time, column) in &times {
                let mut supplies =
                    merge.readings.iter().flat_map(|reading| &reading.times).filter(|(other, _)| other == time);
                let supply =
                    supplies.find_map(|(_, supplies)| supplies.get(&subject)).filter(|supply| !supply.is_gap());
                let stated = supply.map(|supply| self.meets(&supplier, &supplier.view.facts[supply.fact].guard));
                row.push(supply.zip(stated).map_or(Expr::null(column.ty), |(it, stated)| {
                    self.take(&mut supplier, it, false).remove(0).cast(column.ty).only_if(stated)
                }));
            }
            let own_times = times.keys().copied().zip(row[row.len() - times.len()..].iter().cloned()).collect();
            let own = supplier.view.source();
            row.push(self.source_number(supplier.view.origin));
            row.push(own.map_or(Expr::null(Type::Integer), |_| supplier.table.place.clone()));
            let identified = Expr::all(row[..id.len()].iter().map(|cell| cell.clone().present()));
            let (rel, gives) = (self.audit(&mut supplier), Expr::all([identified.clone(), Expr::any(giving)]));
            let giver = Giver::new(supplier, rel.clone(), row[..id.len()].to_vec(), gives, gifts);
            givers.push(Giver { times: own_times, ..giver });
            inputs.push((rel.filter(Expr::all([identified, Expr::any(tests)])), row));
        }
        let columns: Vec<Column> =
            id.iter().chain(cells.iter().flatten()).chain(times.values()).chain([&source, &place]).copied().collect();
        Candidates { rel: Plan::stack(inputs, &columns), id, source, place, cells, times, givers }
    }

    fn reconcile_all(
        &mut self,
        question: &'a Question,
        merge: &'a Merge,
        candidates: &mut Candidates,
    ) -> (Rel, Vec<Slot>) {
        let mut summaries = Vec::new();
        let mut outcomes = Vec::new();
        for (place, reading) in merge.readings.iter().enumerate() {
            let value = exprs(&candidates.cells[place]);
            outcomes.push(match reading.attribute().zip(reading.value).filter(|_| !value.is_empty()) {
                Some((attribute, var)) => self.reconcile(
                    Contest { attribute, domain: question.variables[var].domain, value },
                    candidates,
                    &mut summaries,
                ),
                None => {
                    let name = format!("is_{}", self.label(reading));
                    let winner = value
                        .into_iter()
                        .map(|mark| self.builder.plan.summarise(&mut summaries, name.clone(), Summary::Max(mark)));
                    Outcome { winner: winner.collect(), ..Outcome::default() }
                }
            });
        }
        let entity = self.entity_name(merge);
        let measures = self.measure(question, merge, candidates, &mut summaries);
        let about = format!("One row for each {entity}, from every table that speaks of it.");
        let merged = self.builder.plan.keep(
            entity.clone(),
            about,
            candidates.rel.clone().group(candidates.id.clone(), summaries),
        );
        self.count_merged(merge.family, &merged, measures);
        if let (Rel::Scan(stage, _), true) = (&merged, outcomes.iter().any(|outcome| outcome.chooses)) {
            self.builder.reconciling.insert(*stage, question.span);
        }
        let suspect = Expr::any(outcomes.iter().filter_map(|outcome| outcome.differs.clone()));
        if suspect != Expr::FALSE {
            let suspects = self.builder.plan.keep(
                format!("{entity}_conflicts"),
                format!("Each {entity} whose sources disagree."),
                merged.clone().filter(suspect),
            );
            for (reading, outcome) in merge.readings.iter().zip(&outcomes) {
                self.check_conflicts(merge, reading, outcome, candidates, &suspects);
            }
        }
        (merged, outcomes.into_iter().map(|outcome| outcome.winner).collect())
    }

    fn check_conflicts(
        &mut self,
        merge: &Merge,
        reading: &Reading,
        outcome: &Outcome,
        candidates: &Candidates,
        suspects: &Rel,
    ) {
        let (Some(attribute), Some(differs)) = (reading.attribute(), outcome.differs.clone()) else { return };
        let id = exprs(&candidates.id);
        let named: Vec<(Name, Expr)> = id.iter().map(|cell| (self.builder.plan.name_of(cell), cell.clone())).collect();
        let (mut faults, mut objects) = self.builder.plan.select(suspects.clone().filter(differs), named);
        let rivals = |objects: Rel, columns: &[Column]| {
            candidates.rel.clone().filter(outcome.rival[0].clone().present()).join(
                JoinKind::Semi,
                objects,
                agree(&id, &exprs(columns), Op::Equal),
            )
        };
        if let Some(matches) = &outcome.matches {
            let one = Rows {
                rel: rivals(faults, &objects),
                slots: [id.clone(), outcome.rival.clone()]
                    .into_iter()
                    .enumerate()
                    .map(|(at, slot)| (crate::base::Var::new(at), slot))
                    .collect(),
            };
            let (one, other) = (self.builder.plan.copy(&one), self.builder.plan.copy(&one));
            let values = [&one.slots[1][0], &other.slots[1][0]];
            let unmatched = Expr::all([
                values[0].clone().compare(Op::Less, values[1].clone()),
                matches.substitute(&mut |var, _| values[var.index()].clone()).untrue(),
            ]);
            let pairs = one
                .rel
                .distinct()
                .join(JoinKind::Inner, other.rel.distinct(), agree(&one.slots[0], &other.slots[0], Op::Equal))
                .filter(unmatched);
            (faults, objects) =
                self.builder.plan.select(pairs, one.slots[0].iter().map(|cell| ("object".into(), cell.clone())));
        }
        let declared = &self.model.schema.attributes[attribute];
        let mut shown = self.show_object(merge.family, &id, "object");
        shown.extend(match self.builder.catalog.family_at(reading.atom.pred, 1) {
            Some(family) => self.show_object(family, &outcome.rival, &declared.name),
            None => vec![(Heading::Value(declared.name.clone()), outcome.rival[0].clone())],
        });
        shown.push((Heading::Place, candidates.place.expr()));
        let (evidence, headings) = self.builder.plan.show(rivals(faults.clone(), &objects), shown);
        let diagnostic = self.conflict(attribute, reading);
        self.builder.plan.steps.push(Step::Check(Check { faults, evidence: Some(evidence), headings, diagnostic }));
    }

    fn conflict(&self, id: AttributeId, reading: &Reading) -> Diagnostic {
        let (attribute, name) = (&self.model.schema.attributes[id], self.model.schema.qualified(id));
        let sources: crate::base::Set<_> =
            reading.entries.iter().filter_map(|entry| self.rewriting.views[entry.view].source()).collect();
        let tables = itertools::join(
            sources.iter().map(|&source| crate::model::quoted_table(&self.model.sources[source].name)),
            ", ",
        );
        let help = match (attribute.is_reconciled(), sources.len()) {
            (true, _) => {
                "its `reconcile` leaves these tied; add another choice, such as `min` or `latest(...)`".to_owned()
            }
            (false, 2..) => format!("say which value wins, as in\nreconcile {name} by prefer({tables});"),
            (false, _) => {
                format!("say which value wins, as in\nreconcile {name} by most_frequent, min;\nor declare it `many`")
            }
        };
        Diagnostic::error(format!("sources disagree about `{name}`"))
            .at(attribute.span, "one object has one value of this")
            .help(help)
    }

    pub(super) fn entity_name(&self, merge: &Merge) -> String {
        let entity = self.model.schema.range(merge.readings[0].atom.pred, 0).and_then(|range| range.entity());
        quoted(&self.model.schema.entities[entity.unwrap_or(merge.family.0)].name)
    }

    fn label(&self, reading: &Reading) -> String {
        crate::model::Notation::with_names(self.model, |_| String::new()).pred(reading.atom.pred).replace('.', "_")
    }
}

fn contributions(merge: &Merge) -> Vec<Contribution<'_>> {
    let mut layers: Map<Occurrence, Vec<Vec<Option<&Entry>>>> = Map::default();
    for (place, reading) in merge.readings.iter().enumerate() {
        for entry in &reading.entries {
            let layers = layers.entry(reading.subject(entry)).or_default();
            let free = layers.iter().position(|layer| layer[place].is_none()).unwrap_or_else(|| {
                layers.push(vec![None; merge.readings.len()]);
                layers.len() - 1
            });
            layers[free][place] = Some(entry);
        }
    }
    layers.sort_keys();
    layers.into_iter().flat_map(|(subject, layers)| layers.into_iter().map(move |layer| (subject, layer))).collect()
}
