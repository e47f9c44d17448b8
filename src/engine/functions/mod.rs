//! What DataFusion lacks, or has with another meaning than the language's.

mod arrays;
mod external;
mod first;
mod parts;
mod scalar;
mod summary;
#[cfg(test)]
mod tests;
mod total;

use datafusion::common::config::{ConfigNonZeroUsize, ConfigOptions};
use datafusion::prelude::SessionContext;

pub use arrays::arrow_type;
pub use external::{External, register_external};

use crate::sql::embedded;

/// How deep the parser follows brackets and calls. Its stack grows as needed.
const DEEPEST_NESTING: usize = 10_000;

/// Prepares a session for the SQL of [`crate::sql::Dialect::Embedded`].
pub fn register(context: &SessionContext) {
    configure(context.state_ref().write().config_mut().options_mut());
    for op in embedded::own_functions() {
        context.register_udf(scalar::Builtin::new(op).into());
    }
    context.register_udf(parts::function());
    for kind in [summary::Kind::Sum, summary::Kind::Avg, summary::Kind::First] {
        context.register_udaf(summary::Summary::new(kind).into());
    }
}

fn configure(options: &mut ConfigOptions) {
    if let Ok(limit) = ConfigNonZeroUsize::try_new(DEEPEST_NESTING) {
        options.sql_parser.recursion_limit = limit;
    }
    // Its two planners can disagree on whether a `CASE` may be null, which changes no result.
    options.execution.skip_physical_aggregate_schema_check = true;
}
