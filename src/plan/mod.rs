//! The typed relational plan that every engine runs.

mod rel;
mod step;

pub use rel::*;
pub use step::*;
