//! The typed relational plan that every engine runs.

mod build;
mod optimise;
mod rel;
mod step;

pub use build::{Errand, build};
pub use optimise::optimise;
pub use rel::*;
pub use step::*;
