//! Declarations that would help.

use itertools::Itertools;

use crate::model::{DomainId, quoted, quoted_table};
use crate::rewrite::ViewOrigin;

use super::{Derivation, Designer, Hint, HintKind};

impl Designer<'_> {
    pub(super) fn hints(&self, derivation: &Derivation) -> Vec<Hint> {
        let (gaps, domains) = (&derivation.rewriting.gaps, &self.model.schema.domains);
        let hint = |(from, to): (DomainId, DomainId)| {
            let tables = gaps.iter().filter(|gap| (gap.from, gap.to) == (from, to)).filter_map(|gap| match gap.view {
                ViewOrigin::Source(source) => Some(quoted_table(&self.model.sources[source].name)),
                _ => None,
            });
            Hint {
                kind: HintKind::Convert,
                from: vec![domains[from].name.to_string()],
                to: vec![domains[to].name.to_string()],
                declaration: self.conversion_between(from, to),
                gain: format!("would bring in {}", tables.unique().join(", ")),
            }
        };
        gaps.iter().map(|gap| (gap.from, gap.to)).unique().map(hint).collect()
    }

    pub(super) fn conversion_between(&self, from: DomainId, to: DomainId) -> String {
        let [from, to] = [from, to].map(|domain| &self.model.schema.domains[domain]);
        let stem =
            |name: &str| name.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        let spelled = |domain: &crate::model::Domain| {
            if domain.ty.is_some_and(|ty| ty.to_string() == domain.name) {
                domain.name.to_string()
            } else {
                quoted(&domain.name)
            }
        };
        format!(
            "convert {}([a :: {}], [b :: {}]) through ...;",
            quoted(&format!("{}_to_{}", stem(&from.name), stem(&to.name))),
            spelled(from),
            spelled(to)
        )
    }
}
