//! Certain answers by their definition: state every row, chase, evaluate the target, and drop what is unknown.

mod aggregate;
pub mod answer;
pub mod chase;
pub mod instance;
mod order;
pub mod query;
mod reconcile;
pub mod rules;
pub mod statement;

use std::cell::RefCell;
use std::collections::BTreeMap;

use itertools::Itertools;

use self::answer::{Answer, answer};
use self::chase::chase;
use self::instance::{Contradiction, Fact, Instance};
use self::rules::rules;
use self::statement::{Statement, statements};
use super::model::{Model, Rule};

/// All that follows from the rows of a model's sources.
pub struct Knowledge {
    rules: Vec<Rule>,
    /// One for each way to pick an alternative in every row that leaves several open.
    possibilities: Vec<Possibility>,
}

struct Possibility {
    instance: Instance,
    refuted: RefCell<BTreeMap<Fact, bool>>,
}

impl Knowledge {
    pub fn of(model: &Model) -> Result<Knowledge, Contradiction> {
        let rules = rules(model);
        let picks = statements(model).into_iter().multi_cartesian_product();
        let possibilities = picks.filter_map(|pick| Possibility::of(model, &rules, &pick).ok()).collect_vec();
        if possibilities.is_empty() { Err(Contradiction) } else { Ok(Knowledge { rules, possibilities }) }
    }

    /// The certain answers of the target of `model`, which has the schema and the rows that this was made from.
    pub fn answer(&self, model: &Model) -> Answer {
        let answers = self
            .possibilities
            .iter()
            .map(|each| answer(model, &each.instance, &|fact| each.refutes(fact, &self.rules)));
        let common = |all: Answer, next: Answer| {
            let rows = &all.rows & &next.rows;
            Answer { matched: !rows.is_empty(), rows, undetermined: all.undetermined }
        };
        answers.reduce(common).expect("there is a possibility")
    }
}

impl Possibility {
    fn of(model: &Model, rules: &[Rule], statements: &[Statement]) -> Result<Possibility, Contradiction> {
        let mut instance = Instance::default();
        for statement in statements {
            statement.add_to(&mut instance, model);
        }
        chase(&mut instance, rules)?;
        if model.reconciles() {
            instance.facts.extend(reconcile::winners(&instance, model));
            chase(&mut instance, rules)?;
        }
        Ok(Possibility { instance, refuted: RefCell::default() })
    }

    /// A fact is certainly false when supposing it leads to a contradiction.
    fn refutes(&self, fact: Fact, rules: &[Rule]) -> bool {
        *self.refuted.borrow_mut().entry(fact).or_insert_with_key(|fact| {
            let mut supposed = self.instance.clone();
            supposed.facts.insert(fact.clone()) && chase(&mut supposed, rules).is_err()
        })
    }
}
