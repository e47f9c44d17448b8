//! Plans are run by a naive interpreter before and after, and must show the same rows.

mod interpreter;
mod passes;
mod random;
mod rules;
mod sketch;
