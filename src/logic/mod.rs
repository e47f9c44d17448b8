//! The one form that the model's declarations become: rules, and facts that source rows state.

mod description;
mod rule;

pub use description::*;
pub use rule::*;

#[derive(Clone, Debug, Default)]
pub struct Logic {
    pub rules: Vec<Rule>,
    /// One for each source.
    pub descriptions: Vec<Description>,
}
