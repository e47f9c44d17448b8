//! Draws a schema, a world that satisfies it, sources sampled from that world, and a target worth asking for.

mod assertions;
mod dice;
mod literals;
mod profile;
mod rows;
mod schema;
mod views;
mod world;

use std::iter::repeat_with;

use quickcheck::{Arbitrary, Gen};

use self::dice::Dice;
use self::profile::Feature;
pub use self::profile::Profile;
use super::body::Literal;
use super::case::Case;
use super::model::{Choice, Kind, Model};
use super::reference::Knowledge;
use super::reference::chase::chase;
use super::reference::instance::{Fact, Instance};
use super::reference::rules::{invent_without_end, rules};
use super::shrink::smaller;

/// How often a part is drawn again before what it belongs to is given up.
const ATTEMPTS: usize = 30;
const MOST_CONSEQUENCES: usize = 80;

impl Arbitrary for Case {
    fn arbitrary(dice: &mut Gen) -> Case {
        let profile = dice.one_of(Profile::ALL);
        Case::draw(dice, profile)
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Case>> {
        Box::new(smaller(self))
    }
}

/// What a target is drawn for. Left to chance, most would have no rows, or the rows of one source.
#[derive(Clone, Copy)]
enum Aim {
    Anything,
    SomeRows,
    /// Rows that change when the model is [`weakened`].
    Reasoning,
}

impl Case {
    pub fn draw(dice: &mut Gen, profile: Profile) -> Case {
        let aim = match dice.one_of(0..10) {
            0 => Aim::Anything,
            1..4 => Aim::SomeRows,
            _ => Aim::Reasoning,
        };
        let atoms = dice.one_of([1, 2, 2, 2, 3, 3, 4]);
        let attempt = || {
            let empty = with_world(dice, profile)?;
            (0..3).find_map(|_| {
                let case = with_sources(dice, profile, empty.clone())?;
                with_target(dice, profile, case, aim, atoms)
            })
        };
        repeat_with(attempt).flatten().next().expect("attempts do not run out")
    }
}

fn with_world(dice: &mut Gen, profile: Profile) -> Option<Case> {
    let mut model = schema::schema(dice, profile);
    model.assertions = assertions::assertions(dice, profile, &model);
    let lacks_assertions = profile.has(Feature::Assertions) && model.assertions.is_empty();
    if lacks_assertions || invent_without_end(&rules(&model)) != profile.has(Feature::Cycles) || grows_fast(&model) {
        return None;
    }
    let world = world::world(dice, &model);
    Some(Case { model, world }).filter(Case::has_lawful_world)
}

/// Whether a single fact of some predicate has more consequences than a naive chase can bear for every row.
fn grows_fast(model: &Model) -> bool {
    let rules = rules(model);
    model.predicates.iter().any(|predicate| {
        let mut instance = Instance::default();
        let values = predicate.ranges.iter().map(|_| instance.unknown()).collect();
        instance.facts.insert(Fact { predicate: predicate.name, values });
        chase(&mut instance, &rules).is_ok() && instance.facts.len() > MOST_CONSEQUENCES
    })
}

fn with_sources(dice: &mut Gen, profile: Profile, mut case: Case) -> Option<Case> {
    let percent_kept = dice.one_of([70, 100]);
    for _ in 0..dice.one_of(2..=5) {
        let source = repeat_with(|| views::source(dice, profile, &case.model)).take(ATTEMPTS).find(|source| {
            case.allows_source(source) && (!profile.has(Feature::Aggregates) || case.model.shows_whole_facts(source))
        })?;
        case.model.sources.push(rows::sample(dice, profile, &case, source, percent_kept));
    }
    if profile.has(Feature::Reconciliation) {
        rows::disagree(dice, &mut case.model);
    }
    (case.has_few_possibilities() && case.model.reconciles() == profile.has(Feature::Reconciliation)).then_some(case)
}

fn with_target(dice: &mut Gen, profile: Profile, mut case: Case, aim: Aim, atoms: usize) -> Option<Case> {
    let Ok(knowledge) = Knowledge::of(&case.model) else {
        assert!(case.model.reconciles(), "the reference finds a contradiction in true rows: {case:?}");
        return None;
    };
    let weaker = Knowledge::of(&weakened(&case.model)).ok()?;
    for _ in 0..ATTEMPTS {
        case.model.target = views::target(dice, profile, &case.model, atoms);
        if !case.allows_target() {
            continue;
        }
        let answer = knowledge.answer(&case.model);
        let is_met = match aim {
            Aim::Anything => true,
            Aim::SomeRows => answer.matched,
            Aim::Reasoning => answer.matched && answer.rows != weaker.answer(&case.model).rows,
        };
        if is_met {
            return Some(case);
        }
    }
    None
}

/// The model without the hardest thing that it has.
fn weakened(model: &Model) -> Model {
    let is_hard = |literal: &Literal| matches!(literal, Literal::Compare(..) | Literal::Either(_));
    let mut weaker = model.clone();
    if !model.assertions.is_empty() || model.derivation.is_some() {
        (weaker.assertions, weaker.derivation) = (Vec::new(), None);
    } else if model.reconciles() {
        for predicate in &mut weaker.predicates {
            if let Kind::Attribute { reconcile, .. } = &mut predicate.kind {
                *reconcile = reconcile
                    .first()
                    .map(|first| if matches!(first, Choice::Min) { Choice::Max } else { Choice::Min })
                    .into_iter()
                    .collect();
            }
        }
    } else if model.sources.iter().flat_map(|source| &source.body).any(is_hard) {
        weaker.sources.iter_mut().for_each(|source| source.body.retain(|literal| !is_hard(literal)));
    } else if model.keys().next().is_some() {
        for entity in weaker.predicates.iter_mut().filter(|predicate| predicate.is_entity()) {
            entity.kind = Kind::Entity { keys: Vec::new() };
        }
    } else {
        // All that is left to find is what hidden variables give.
        weaker.sources.retain(|source| model.shows_whole_facts(source));
    }
    weaker
}
