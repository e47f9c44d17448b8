//! Rewrites a target over the sources.
//!
//! Each view is closed under the rules that one fact sets off. The objects that keys or rules can reach get an identity;
//! the rest stay hidden in their row. Buckets then say which atoms one row can give, and a cover combines the buckets.

mod assembly;
mod bucket;
mod catalog;
mod caveats;
mod closure;
mod conditions;
mod cover;
mod exposure;
mod identity;
mod inquiry;
mod link;
mod linking;
mod merge;
mod negation;
mod normalise;
mod opening;
mod padding;
mod probe;
mod question;
mod relevance;
mod rewriter;
mod rewriting;
mod route;
mod select;
mod simplify;
mod template;
mod totals;
mod view;

pub use bucket::Entry;
pub use catalog::{Catalog, Family};
pub use closure::covers;
pub use cover::{Cover, Node, NodeId, NodeKind};
pub use identity::{Identity, KeyPart, SharedKey};
pub use link::{Link, LinkShape};
pub use merge::{Merge, Reading};
pub use question::{Block, Question, QuestionId, Scope, Sight, Step, Stop};
use rewriter::{Purpose, Rewriter};
pub use rewriting::{AskedLink, Claim, Gap, Probe, Rewriting};
pub use route::{Route, Supply};
pub use select::{Tables, TargetRewriter};
pub use totals::{grain, values_behind};
pub use view::{Occurrence, Term, View, ViewId, ViewOrigin, Visibility};
