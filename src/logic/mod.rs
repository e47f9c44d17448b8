//! The one form that the model's declarations become: rules, and facts that source rows state.

mod alternatives;
mod assertions;
mod bridges;
mod describe;
mod description;
mod rule;
mod schema;
pub mod solver;

pub use alternatives::within;
pub use description::*;
pub use rule::*;

use std::sync::OnceLock;

use crate::base::{Diagnostic, Set};
use crate::model::{AttributeId, DomainId, Model, SourceId};

#[derive(Clone, Debug, Default)]
pub struct Logic {
    pub rules: Vec<Rule>,
    /// One for each source.
    pub descriptions: Vec<Description>,
    /// The rule that gives each [`crate::model::Pred::Denied`] its meaning. Its first atom is that predicate's.
    pub denials: Vec<RuleId>,
    /// The parts of keys that a match compares across two representations.
    pub bridges: Set<(AttributeId, [DomainId; 2])>,
    /// Declarations that have no rule form.
    pub refusals: Vec<Diagnostic>,
    /// The same model with some hidden values made objects, if the rewriter has found that it must follow them.
    pub opened: OnceLock<Option<Box<(Model, Logic)>>>,
}

pub fn lower(model: &Model) -> Logic {
    let mut logic = Logic { rules: schema::rules(&model.schema), ..Logic::default() };
    assertions::add_rules(model, &mut logic);
    let inclusions = alternatives::Inclusions::new(&logic.rules);
    for (id, _) in SourceId::enumerate(&model.sources) {
        let description = describe::describe(model, id, &inclusions, &mut logic);
        logic.descriptions.push(description);
    }
    bridges::add_rules(model, &mut logic);
    logic
}

impl Logic {
    pub fn description(&self, source: SourceId) -> &Description {
        &self.descriptions[source.index()]
    }
}
