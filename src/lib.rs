//! Mediant derives the program that loads a warehouse table from descriptions of its sources.
//!
//! A [`Project`] is a checked model. Ask it for a target's [`Mediator`], which needs no data, or run it on files.
//!
//! ```
//! use mediant::{Project, Verdict};
//!
//! let project = Project::from_text("shop.med", "
//!     entity Product { sku: text, title: text, price: integer, key (sku) };
//!     source catalog(sku, title) :- Product(p) { sku, title };
//!     source prices(sku, price) :- Product(p) { sku, price };
//!     target offers(title, price) :- Product(p) { title, price };
//! ")?;
//! let mediator = project.mediator("offers")?;
//! assert_eq!(mediator.tables, ["catalog", "prices"]);
//! assert_eq!(mediator.verdict, Verdict::Equivalent);
//! # Ok::<(), mediant::Error>(())
//! ```

#![warn(missing_docs)]
#![cfg_attr(not(feature = "engine"), allow(dead_code, unused_imports, reason = "only the engine uses some of a plan"))]

mod base;
#[cfg(feature = "engine")]
mod engine;
mod logic;
mod mediator;
mod model;
mod plan;
mod project;
mod reason;
mod rewrite;
mod sql;
mod syntax;

pub use base::Value;
#[cfg(feature = "engine")]
pub use engine::{
    Absence, Cell, Evidence, Explanation, Fate, Format, MergeReport, ObjectsReport, OutputReport, Place, Report,
    RunOptions, SettlementReport, TableReport,
};
pub use mediator::{
    Column, Comparison, Counterexample, Design, Hint, HintKind, Mediator, MergingTemplate, Reason, Relation, Rule,
    Unread, Verdict, Warehoused,
};
pub use project::{Error, Project};
pub use sql::Dialect;
