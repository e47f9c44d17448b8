//! Rules and views, rearranged for matching.

mod clause;
mod law;
mod pattern;
mod query;
mod table;

pub use clause::Clause;
pub use law::{Effect, Law};
pub use pattern::{Child, Pattern, Shape};
pub use query::{Cell, Query};
pub use table::Table;
