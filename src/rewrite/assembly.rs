//! A target with `merging` clauses is worked out for each part apart.

use crate::base::Diagnostic;
use crate::model::SourceId;
use crate::reason::Reasoner;

use super::{Rewriting, TargetRewriter};

impl Rewriting {
    /// The rewritings that are loaded: itself, or those of its parts.
    pub fn leaves(&self) -> Vec<&Rewriting> {
        match &self.merging {
            Some((_, parts)) => parts.iter().flat_map(Rewriting::leaves).collect(),
            None => vec![self],
        }
    }
}

impl TargetRewriter<'_> {
    /// The target over the `allowed` tables, after its first `clauses` clauses.
    pub fn assemble(&self, clauses: usize, allowed: &dyn Fn(SourceId) -> bool, reasoner: &Reasoner) -> Rewriting {
        let Some(last) = clauses.checked_sub(1) else { return self.rewrite(&self.select(allowed), reasoner) };
        let parts = &self.declared().mergings[last].parts;
        // A clause with a part that has no table here would only match rows with themselves.
        if parts.iter().any(|(_, tables)| !tables.iter().any(|&table| allowed(table))) {
            return self.assemble(last, allowed, reasoner);
        }
        let is_named = |source: SourceId| parts.iter().any(|(_, tables)| tables.contains(&source));
        let part = |(_, own): &(_, Vec<SourceId>)| {
            self.assemble(last, &|source| allowed(source) && (own.contains(&source) || !is_named(source)), reasoner)
        };
        let parts: Vec<Rewriting> = parts.iter().map(part).collect();
        let mut whole = self.assemble(0, allowed, reasoner);
        (whole.tables, whole.correspondences, whole.gaps, whole.refusals) = Default::default();
        whole.questions[0].blocks.retain(|_| !parts.iter().all(Rewriting::is_empty));
        for part in &parts {
            whole.tables.extend(&part.tables);
            whole.targets.extend(&part.targets);
            whole.correspondences.extend(&part.correspondences);
            whole.gaps.extend(&part.gaps);
            whole.lost.extend(&part.lost);
            whole.caveats.extend(part.caveats.iter().cloned());
            whole.refusals.extend_from_slice(&part.refusals);
        }
        whole.tables.sort_unstable();
        let target = self.declared();
        if target.columns.iter().any(Option::is_some)
            && let Some(&shared) = self.select(&|source| allowed(source) && !is_named(source)).read.first()
        {
            whole.refusals.push(
                Diagnostic::error(format!("a merging of `{}` would total some facts in every part", target.name))
                    .at(target.mergings[last].span, "no part names a table that has facts of its own")
                    .at(self.catalog.model.sources[shared].span, "such as this one")
                    .help("name that table in one of the parts"),
            );
        }
        Rewriting { merging: Some((last, parts)), ..whole }
    }
}
