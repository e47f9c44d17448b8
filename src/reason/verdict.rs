//! Whether some tables give all of a target: freeze its body into a world, load that world, and look for the row.

use std::cell::RefCell;

use itertools::Itertools;

use super::counterexample::{Counterexample, Teller};
use super::example::Values;
use super::form::{Query, Shape};
use super::gap::Diagnosis;
use super::goal::Frozen;
use super::image::Image;
use super::inquiry::{Inquiry, collect_preds};
use super::prove::{Outcome, prove};
use super::world::{Leads, World};
use super::{Reasoner, TOO_MANY_CASES};
use crate::base::{Set, Var};
use crate::model::{CorrespondenceId, CorrespondenceKind, Literal, SourceId, TargetId};

/// The budget of one verdict, and what each alternative and optional part of the target adds to it.
pub(super) const STEPS: usize = 8_000_000;
const STEPS_FOR_EACH_CASE: usize = 50_000;

/// What a rewriting can draw on.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub tables: Vec<SourceId>,
    /// Shown variables whose value may not arrive, for want of a conversion or through a `partial` one.
    pub lost: Vec<(SourceId, Var)>,
    /// The alternatives of the target's top-level `or` that count, if not all do.
    pub alternatives: Option<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Equivalent { assumptions: Vec<String> },
    Contained(Counterexample),
    Unknown { reason: String },
}

impl Verdict {
    pub fn is_equivalent(&self) -> bool {
        matches!(self, Verdict::Equivalent { .. })
    }
}

impl Reasoner<'_> {
    pub fn verdict(&self, target: TargetId, reach: &Reach) -> Verdict {
        let (schema, declared) = (&self.model.schema, &self.model.targets[target]);
        let Some((shape, cases)) = self.target(target) else {
            return Verdict::Unknown { reason: TOO_MANY_CASES.into() };
        };
        let counts = |query: &&Query| reach.alternatives.as_ref().is_none_or(|some| some.contains(&query.alternative));

        let mut inquiry = Inquiry::new(self, self.verdict_steps + STEPS_FOR_EACH_CASE * cases.len());
        for id in shape.unfolded.iter().chain([&target]) {
            collect_preds(&self.model.targets[*id].body, &mut inquiry.asked);
        }
        reach.tables.iter().for_each(|&id| collect_preds(&self.model.sources[id].body, &mut inquiry.shown));
        let load = Load {
            tables: &reach.tables,
            complete: reach.tables.iter().copied().filter(|&id| self.model.sources[id].complete).collect(),
            lost: reach.lost.iter().copied().collect(),
            trusted: RefCell::default(),
            diagnosis: RefCell::default(),
        };

        let has_one_way = cases.iter().filter(|case| case.focus.is_empty()).count() == 1;
        let mut is_open = false;
        for case in cases.iter().filter(counts) {
            let others = if has_one_way { Vec::new() } else { shape.goals(schema, case).unwrap_or_default() };
            inquiry.spend(others.iter().map(|other| other.cells.len() + other.clause.atoms.len()).sum());
            let goals = std::iter::once(case).chain(others.iter().filter(counts)).collect_vec();
            let mut world = World::new(&inquiry);
            let frozen = Frozen::new(&mut world, case);
            let fills_optional = case.has_optional;
            match prove(&world, &|world, leads| load.gives(&frozen, &goals, world, fills_optional, leads)) {
                Outcome::Proved(_) => {}
                Outcome::Open if inquiry.is_exhausted() => return Verdict::Unknown { reason: inquiry.reason() },
                Outcome::Open => is_open = true,
                Outcome::Refuted(found) => {
                    let names = declared.columns.iter().zip(&declared.variables);
                    let columns = names.map(|(aggregate, variable)| aggregate.as_ref().map(|_| variable.name.as_str()));
                    return Verdict::Contained(load.explain(&frozen, &found.0, &found.1, &columns.collect_vec()));
                }
            }
        }
        if is_open {
            return Verdict::Unknown { reason: inquiry.reason() };
        }
        self.restricted_parts(shape, reach).unwrap_or_else(|| {
            let assumptions = load.trusted.take().into_iter().sorted().map(|id| self.assumption(id)).collect();
            Verdict::Equivalent { assumptions }
        })
    }

    /// The verdict of a target that this one names, if its `without` makes that worse than equivalent.
    fn restricted_parts(&self, shape: &Shape, reach: &Reach) -> Option<Verdict> {
        shape.unfolded.iter().find_map(|&id| {
            let without = &self.model.targets[id].without;
            let tables = reach.tables.iter().copied().filter(|table| !without.contains(table)).collect_vec();
            let is_fewer = tables.len() < reach.tables.len();
            let verdict =
                is_fewer.then(|| self.verdict(id, &Reach { tables, lost: reach.lost.clone(), alternatives: None }));
            verdict.filter(|verdict| !verdict.is_equivalent())
        })
    }

    fn assumption(&self, id: CorrespondenceId) -> String {
        let correspondence = &self.model.correspondences[id];
        match correspondence.kind {
            CorrespondenceKind::MatchObjects { .. } => {
                format!("`{}` recognises any two records of one object, and no others", correspondence.name)
            }
            _ => format!("`{}` gives the true value for every input", correspondence.name),
        }
    }
}

struct Load<'r> {
    tables: &'r [SourceId],
    complete: Vec<SourceId>,
    lost: Set<(SourceId, Var)>,
    trusted: RefCell<Set<CorrespondenceId>>,
    /// Of the last world in which the row did not come back.
    diagnosis: RefCell<Diagnosis>,
}

impl Load<'_> {
    /// Loads twice as many tables each round, since a few are often enough.
    fn gives(&self, frozen: &Frozen, goals: &[&Query], world: &World, fills_optional: bool, leads: &mut Leads) -> bool {
        let mut image = Image::new(world, &self.lost, fills_optional);
        let reasoner = world.inquiry.reasoner;
        let focus = &frozen.query.focus;
        let mut tables = self.tables.iter().copied().filter(|&id| image.may_have_rows(id)).collect_vec();
        world.inquiry.spend(self.tables.len() / 4);
        tables.sort_by_cached_key(|&id| {
            let facts = &reasoner.logic.description(id).facts;
            let is_in_focus = !focus.is_empty() && facts.iter().any(|fact| focus.last() == Some(&fact.atom.pred));
            (!reasoner.model.sources[id].references.is_empty(), !is_in_focus)
        });
        let mut loaded = 0;
        loop {
            let until = (2 * loaded + 1).min(tables.len());
            image.load(&tables[loaded..until], leads);
            loaded = until;
            let rules_out = |claim, leads: &mut Leads| image.rules_out(&claim, &self.complete, leads);
            if image.known.impossible
                || goals.iter().any(|goal| frozen.is_given_by(goal, &image.known, leads, &rules_out))
            {
                if !world.inquiry.limit.get().fold {
                    self.trusted.borrow_mut().extend(&image.trusted);
                }
                return true;
            }
            if loaded == tables.len() {
                self.diagnosis.replace(Diagnosis::new(frozen, &image, &self.complete));
                return false;
            }
        }
    }

    fn explain(&self, frozen: &Frozen, world: &World, values: &Values, columns: &[Option<&str>]) -> Counterexample {
        let teller = Teller::new(world, values, frozen);
        let diagnosis = self.diagnosis.take();
        let Reasoner { model, logic, .. } = world.inquiry.reasoner;
        let mut branches = self.tables.iter().flat_map(|&id| &logic.description(id).branches);
        let is_optional = !frozen.query.has_optional
            && branches.any(|branch| branch.optional)
            && self.gives(frozen, &[frozen.query], world, true, &mut Leads::default());
        let literals = self.tables.iter().flat_map(|&id| &model.sources[id].body);
        let needed =
            literals.filter_map(|literal| if let Literal::Atom(atom) = literal { Some(atom.pred) } else { None });
        teller.tell(diagnosis.sentence(model, &teller, is_optional, &needed.collect()), columns, diagnosis.gap)
    }
}
