//! Turns a plainly built plan into a cheaper one that gives the same rows.
//!
//! Stages keep their ids, since places are made of them. One that is no longer needed only loses its step.

mod cost;
mod facts;
mod graph;
mod lower;
mod prune;
mod raise;
mod rewrite;
mod rules;
mod scalar;
mod share;
mod simplify;
mod term;
#[cfg(test)]
mod tests;
mod walk;

use super::Plan;

/// Every step that remains has the same bag of rows as before, but a `Define` may have lost columns.
pub fn optimise(mut plan: Plan) -> Plan {
    // Sharing comes first: two equal stages would no longer be so once each had lost other columns.
    share::share(&mut plan);
    prune::prune(&mut plan);
    rewrite::rewrite(&mut plan);
    share::share(&mut plan);
    prune::prune(&mut plan);
    plan
}
