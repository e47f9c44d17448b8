//! Why a target must not be loaded.

use itertools::Itertools;

use crate::base::Diagnostic;
use crate::model::{quoted, quoted_table};
use crate::rewrite::{Gap, ViewOrigin};

use super::{Derivation, Designer};

impl Designer<'_> {
    pub(super) fn refusals(&self, derivation: &Derivation) -> Vec<Diagnostic> {
        let (rewriting, target) = (&derivation.rewriting, &self.model.targets[derivation.target]);
        let mut refusals: Vec<Diagnostic> = rewriting.gaps.iter().map(|gap| self.left_out(&target.name, gap)).collect();
        refusals.extend_from_slice(&rewriting.refusals);
        if refusals.is_empty() && rewriting.is_empty() {
            let message = format!("no row of `{}` can be derived from the sources", target.name);
            refusals.push(Diagnostic::error(message).at(target.span, ""));
        }
        refusals
    }

    /// As [`Self::refusals`], with the best hint as the way out of an empty rewriting.
    pub(super) fn helpful_refusals(&self, derivation: &Derivation) -> Vec<Diagnostic> {
        let mut refusals = self.refusals(derivation);
        if let [Diagnostic { help: help @ None, .. }] = &mut refusals[..] {
            let study = self.study(derivation.target);
            let hints = self.hints(&study, &self.unread(&study)).hints;
            *help = Some(match hints.first() {
                Some(best) => {
                    let set = std::iter::once(best).chain(best.needs.iter().map(|&other| &hints[other]));
                    let set = set.map(|hint| &hint.declaration).join("\n");
                    format!("`mediant design` lists what would help; for one, this {}:\n{set}", best.gain)
                }
                None => "describe a source that states what it asks for".to_owned(),
            });
        }
        refusals
    }

    fn left_out(&self, target: &str, gap: &Gap) -> Diagnostic {
        let domains = &self.model.schema.domains;
        let (who, variables, otherwise) = match gap.view {
            ViewOrigin::Source(id) => {
                let name = quoted_table(&self.model.sources[id].name);
                (name.clone(), &self.model.sources[id].variables, format!(", or add `| without({name})` to the target"))
            }
            ViewOrigin::Target(id) => {
                (quoted_table(&self.model.targets[id].name), &self.model.targets[id].variables, String::new())
            }
            ViewOrigin::Rule(id) => {
                ("what a rule derives".to_owned(), &self.catalog.logic.rules[id].variables, String::new())
            }
        };
        let label = format!(
            "this is needed in {}, and nothing converts {} to it",
            quoted(&domains[gap.to].name),
            quoted(&domains[gap.from].name)
        );
        Diagnostic::error(format!("{who} would be left out of `{target}`"))
            .at(variables[gap.term].span, label)
            .help(format!("declare the conversion{otherwise}\n{}", self.conversion_between(gap.from, gap.to)))
    }
}
