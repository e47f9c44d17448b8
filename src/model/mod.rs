//! A project with every name resolved and every expression typed.

mod body;
mod correspondence;
mod schema;
mod view;

pub use body::*;
pub use correspondence::*;
pub use schema::*;
pub use view::*;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub schema: Schema,
    pub assertions: Vec<Assertion>,
    pub sources: Vec<Source>,
    pub targets: Vec<Target>,
    pub correspondences: Vec<Correspondence>,
}
