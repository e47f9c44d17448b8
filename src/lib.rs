//! Mediant derives the program that loads a warehouse table from descriptions of its sources.

mod base;
#[cfg(feature = "engine")]
mod engine;
mod logic;
mod model;
mod plan;
mod reason;
mod sql;
mod syntax;
