//! The typed relational plan that every engine runs.

mod build;
mod rel;
mod step;

pub use build::build;
pub use rel::*;
pub use step::*;
