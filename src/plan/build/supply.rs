//! Takes from the rows of one view the values and objects that entries ask for.

use hashbrown::HashMap;

use crate::base::{Diagnostic, Expr, Map, Name, Op, Set, Type, Var};
use crate::logic::{Computation, Guard};
use crate::model::{Atom, AttributeId, Hop, Pred, quoted_table};
use crate::plan::{Heading, JoinKind, Rel, Summary, Tally};
use crate::rewrite::{Entry, Family, Scope, Sight, Supply, View, ViewId, ViewOrigin, Visibility};

use super::Mediation;
use super::rows::{Rows, Slot, agree};
use super::source::TableRows;

/// An object's number is its row's place, plus this much for each earlier object of that row.
pub(super) const PLACES: i64 = 1 << 54;
/// Added to the number of an object that nothing identifies. A merged object takes its least number, so it is below this
/// if any of its rows identifies it.
pub(super) const ANONYMOUS: i64 = 1 << 62;

pub(super) struct Supplier<'v> {
    pub id: ViewId,
    pub view: &'v View,
    pub scope: &'v Scope,
    pub table: TableRows,
    given: HashMap<(Supply, bool), Slot>,
    /// What to do with the finished rows.
    pub audits: Vec<Audit>,
    pub applied: Vec<Applied>,
}

/// One conversion of a term's value.
#[derive(Clone)]
pub(super) struct Applied {
    pub term: Var,
    pub hop: Hop,
    /// By the conversion's variables, what it was given and what it looked up.
    pub known: Map<Var, Slot>,
    pub result: Expr,
}

/// The rows of a view, once everything has been taken from them.
#[derive(Clone)]
pub(super) struct Giver {
    pub view: ViewId,
    pub rel: Rel,
    pub place: Expr,
    /// What each row speaks of: an object, or else itself.
    pub subject: Slot,
    /// The test that a row gives anything.
    pub gives: Expr,
    /// By the view's terms.
    pub stated: Map<Var, Slot>,
    pub applied: Vec<Applied>,
    pub gifts: Vec<Gift>,
    /// For each `latest`, the row's time.
    pub times: Vec<(AttributeId, Expr)>,
}

/// What a row gives to one variable of a question.
#[derive(Clone)]
pub(super) struct Gift {
    pub var: Var,
    pub term: Var,
    pub slot: Slot,
    /// The test that the row states it.
    pub stated: Expr,
}

impl Giver {
    pub fn new(supplier: Supplier, rel: Rel, subject: Slot, gives: Expr, gifts: Vec<Gift>) -> Self {
        let Supplier { id: view, table: TableRows { rows, place, .. }, applied, .. } = supplier;
        Giver { view, rel, place, subject, gives, stated: rows.slots, applied, gifts, times: Vec::new() }
    }
}

pub(super) enum Audit {
    /// Fail if a row passes the test, and show these values, the most frequent first.
    Values(Expr, Vec<(Name, Expr)>, Diagnostic),
    /// Fail if one row, of those that pass the test, got two results for its input.
    Results(Expr, Expr, Expr, Diagnostic),
    /// The rows that pass the test lose a value, for this reason.
    Missed(Expr, String),
}

impl<'a> Mediation<'a, '_> {
    pub(super) fn supplier(&mut self, id: ViewId, scope: &'a Scope) -> Supplier<'a> {
        let view = &self.rewriting.views[id];
        let mut table = match view.origin {
            ViewOrigin::Source(source) => self.builder.source_rows(source),
            ViewOrigin::Rule(_) => self.derived_rows(id, scope),
            ViewOrigin::Target(target) => {
                let (rel, cells) = self.builder.plan.scan(self.builder.targets[&target]);
                let slots = (0..).map(Var).zip(cells.into_iter().map(|cell| vec![cell])).collect();
                TableRows {
                    rows: Rows { rel, slots },
                    place: Expr::null(Type::Integer),
                    part: Expr::null(Type::Integer),
                }
            }
        };
        for (term, variable) in (0..).map(Var).zip(&view.variables) {
            if let (Some(constant), Some(ty)) = (&variable.constant, self.model.schema.type_of(variable)) {
                table.rows.slots.insert(term, vec![Expr::Const(constant.clone(), ty)]);
            }
        }
        let mut supplier =
            Supplier { id, view, scope, table, given: HashMap::new(), audits: Vec::new(), applied: Vec::new() };
        if scope.sight != Sight::Linking {
            self.keep_known(&mut supplier);
        }
        supplier
    }

    /// Leaves out the rows that refer to an object which no source states.
    fn keep_known(&mut self, supplier: &mut Supplier<'a>) {
        for (family, reference) in supplier.view.references(self.builder.catalog) {
            let object = self.take(supplier, &reference, false);
            let facts = supplier.view.facts.iter().filter(|fact| fact.atom.args.contains(&reference.term));
            let refers = Expr::any(facts.map(|fact| self.meets(supplier, &fact.guard)));
            let known = self.later(self.rewriting.censuses[&(family, supplier.scope.before)], true).rows;
            let is_known = known.slots[0][0].clone().present();
            let rows = std::mem::replace(&mut supplier.table.rows.rel, Rel::Unit);
            supplier.table.rows.rel = rows.join(JoinKind::Left, known.rel, agree(&object, &known.slots[0], Op::Equal));
            let counts = Expr::any([refers.untrue(), is_known]);
            let rows = self.audit(supplier);
            let name = format!("{}_referring", self.model.schema.entities[family.0].name);
            let rows = self.builder.plan.keep(name, "Rows with the known objects that they refer to.".into(), rows);
            self.note_unknown(supplier, reference.term, &rows, &counts);
            supplier.table.rows.rel = rows.filter(counts);
        }
    }

    /// The test that a row states the entry's facts.
    pub(super) fn states(&self, supplier: &Supplier, entry: &Entry) -> Expr {
        let (rows, view) = (&supplier.table.rows, supplier.view);
        let atoms =
            entry.facts.iter().map(|&fact| &view.facts[fact].atom).filter(|atom| !matches!(atom.pred, Pred::Target(_)));
        // An object that stands for a part is there only if the part is.
        let varying = self.for_each_part(view);
        let has_part =
            atoms.clone().flat_map(|atom| &atom.args).any(|term| view.is_object(*term) && varying.contains(term));
        let parts = view
            .source()
            .filter(|_| has_part)
            .into_iter()
            .flat_map(|source| &self.builder.logic.description(source).computed);
        let parts = parts
            .filter(|(.., how)| matches!(how, Computation::Split(..)))
            .filter_map(|(_, part, _)| rows.slots.get(part));
        let has_part = has_part.then(|| Expr::any(parts.map(|slot| slot[0].clone().present())));
        let shown = atoms.flat_map(|atom| &atom.args).filter(|&&term| view.term(term).visibility == Visibility::Shown);
        let present = shown.filter_map(|term| rows.slots.get(term)).map(|slot| slot[0].clone().present());
        Expr::all(
            [self.meets(supplier, &entry.guard)]
                .into_iter()
                .chain(has_part)
                .chain(present)
                .chain(entry.filters.iter().map(|test| rows.evaluate(test))),
        )
    }

    pub(super) fn meets(&self, supplier: &Supplier, guard: &Guard) -> Expr {
        let tests =
            supplier.view.source().into_iter().flat_map(|source| self.builder.logic.description(source).tests(guard));
        supplier.table.rows.evaluate(&Expr::all(tests))
    }

    /// An object is taken `unmerged` by the links that are yet to merge it.
    pub(super) fn take(&mut self, supplier: &mut Supplier<'a>, supply: &Supply, unmerged: bool) -> Slot {
        let view = supplier.view;
        let is_object = view.is_object(supply.term);
        let wanted = (Supply { fact: if is_object { 0 } else { supply.fact }, ..supply.clone() }, unmerged);
        if let Some(slot) = supplier.given.get(&wanted) {
            return slot.clone();
        }
        let slot =
            match self.builder.catalog.family_of(supply.term, [&view.facts[supply.fact].atom]).filter(|_| is_object) {
                Some(family) => self.object(supplier, family, supply.term, unmerged),
                None => vec![self.convert(supplier, supply)],
            };
        supplier.given.insert(wanted, slot.clone());
        slot
    }

    fn object(&mut self, supplier: &mut Supplier<'a>, family: Family, term: Var, unmerged: bool) -> Slot {
        let passed_on = supplier.table.rows.slots.get(&term).cloned();
        if let Some(key) = self.rewriting.key(family) {
            return passed_on.unwrap_or_else(|| {
                let mut slot = Vec::new();
                for (part, supply) in key.parts.iter().zip(&key.supplies[&(supplier.id, term)]) {
                    let cells = self.take(supplier, supply, false);
                    slot.extend(cells.into_iter().map(|cell| self.likeness(part.domain, cell)));
                }
                slot
            });
        }
        let number = passed_on.map_or_else(|| self.number(supplier, family, term), |slot| slot[0].clone());
        vec![if unmerged {
            number
        } else {
            self.merged(&mut supplier.table.rows.rel, family, supplier.scope.before, number)
        }]
    }

    fn number(&mut self, supplier: &Supplier, family: Family, term: Var) -> Expr {
        let view = supplier.view;
        let earlier =
            view.terms[..term.index()].iter().filter(|other| other.visibility == Visibility::Exposed).count() as i64;
        if earlier >= ANONYMOUS / PLACES {
            self.builder.refuse(
                Diagnostic::error(format!(
                    "one row describes more than {} objects that have no common key",
                    ANONYMOUS / PLACES
                ))
                .at(view.variables[term].span, "")
                .help("give these objects a key that every source has"),
            );
        }
        let first = earlier % (ANONYMOUS / PLACES) * PLACES;
        let keyed = self.rewriting.identities[&family].identified.get(&(supplier.id, term)).into_iter().flatten();
        let offset = match Expr::any(keyed.map(|guard| self.meets(supplier, guard))) {
            Expr::TRUE => Expr::integer(first),
            Expr::FALSE => Expr::integer(first + ANONYMOUS),
            test => {
                Expr::Call(Op::Case, vec![test, Expr::integer(first), Expr::integer(first + ANONYMOUS)], Type::Integer)
            }
        };
        let table = &supplier.table;
        offset.plus(if self.for_each_part(view).contains(&term) { table.part.clone() } else { table.place.clone() })
    }

    /// The terms of which each part of a split text has its own: those that a part fills a single-valued attribute of.
    fn for_each_part(&self, view: &View) -> Set<Var> {
        let Some(description) = view.source().map(|source| self.builder.logic.description(source)) else {
            return Set::default();
        };
        let mut varying = description.parts();
        let is_next = |atom: &&Atom, varying: &Set<Var>| {
            self.model.schema.is_single(atom.pred)
                && varying.contains(&atom.args[1])
                && !varying.contains(&atom.args[0])
        };
        while let Some(atom) =
            description.facts.iter().map(|fact| &fact.atom).find(|atom| !varying.is_empty() && is_next(atom, &varying))
        {
            varying.insert(atom.args[0]);
        }
        varying
    }

    /// A value in the form in which its domain compares it.
    pub(super) fn likeness(&self, domain: Option<crate::model::DomainId>, value: Expr) -> Expr {
        domain
            .and_then(|domain| self.model.likeness(domain))
            .map_or(value.clone(), |form| form.substitute(&mut |_, _| value.clone()))
    }

    /// The view's rows with all that was taken from them, once the conversions' checks are in place.
    pub(super) fn audit(&mut self, supplier: &mut Supplier) -> Rel {
        let (view, place, audits) = (supplier.view, &supplier.table.place, std::mem::take(&mut supplier.audits));
        let rows = std::mem::replace(&mut supplier.table.rows.rel, Rel::Unit);
        if audits.is_empty() {
            return rows;
        }
        let table: Name = view.source().map_or("derived".into(), |source| self.model.sources[source].name.clone());
        let plan = &mut self.builder.plan;
        let rel = plan.keep(
            format!("{}_converted", table.replace('.', "_")),
            format!("Rows of {}, converted.", quoted_table(&table)),
            rows,
        );
        for audit in audits {
            let mut summaries = Vec::new();
            match audit {
                Audit::Missed(test, reason) if view.source().is_some() => {
                    let places = plan.places(rel.clone().filter(test), place);
                    plan.count(&table, Tally::Missed(reason), places);
                }
                Audit::Missed(test, reason) => {
                    plan.count(&table, Tally::Objects(format!("for which {reason}")), rel.clone().filter(test));
                }
                Audit::Values(test, values, diagnostic) => {
                    plan.check_values(
                        rel.clone().filter(test),
                        values,
                        view.source().map(|_| place.clone()),
                        diagnostic,
                    );
                }
                Audit::Results(test, input, result, diagnostic) => {
                    let cells = [("place".into(), place.clone()), ("input".into(), input), ("result".into(), result)];
                    let (suspects, columns) = plan.select(rel.clone().filter(test), cells);
                    let least = plan.summarise(&mut summaries, "least", Summary::Min(columns[2].expr()));
                    let greatest = plan.summarise(&mut summaries, "greatest", Summary::Max(columns[2].expr()));
                    let faults = suspects
                        .group(columns[..2].to_vec(), summaries)
                        .filter(least.clone().compare(Op::NotEqual, greatest.clone()));
                    let at = columns[0].expr().only_if(if view.source().is_some() { Expr::TRUE } else { Expr::FALSE });
                    let values = [("value", columns[1].expr()), ("one result", least), ("another", greatest)];
                    let shown = [(Heading::Place, at)]
                        .into_iter()
                        .chain(values.map(|(name, cell)| (Heading::Value(name.into()), cell)));
                    plan.check(faults, shown.collect(), diagnostic);
                }
            }
        }
        rel
    }
}
