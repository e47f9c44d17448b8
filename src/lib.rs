//! Mediant derives the program that loads a warehouse table from descriptions of its sources.

mod base;
mod logic;
mod model;
mod plan;
