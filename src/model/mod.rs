//! A project with every name resolved and every expression typed.

mod body;
mod closure;
mod conversions;
mod correspondence;
mod notation;
mod resolve;
mod schema;
mod view;
mod walk;

pub use body::*;
pub use conversions::Conversions;
pub use correspondence::*;
pub use notation::*;
pub use resolve::resolve;
pub use schema::*;
pub use view::*;
pub use walk::*;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub schema: Schema,
    pub assertions: Vec<Assertion>,
    pub sources: Vec<Source>,
    pub targets: Vec<Target>,
    pub correspondences: Vec<Correspondence>,
    pub conversions: Conversions,
}
