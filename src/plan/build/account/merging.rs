//! Counts the rows that become one object and the conflicts that are settled, in the grouping that does both.

use itertools::Itertools;

use crate::base::{Expr, Op, Type, Var};
use crate::model::AttributeId;
use crate::plan::build::Mediation;
use crate::plan::build::merge::Candidates;
use crate::plan::{Rel, StageId, Summary, Tally};
use crate::rewrite::{Family, Merge, Question};

/// Expressions over the objects of a merge.
pub(in crate::plan::build) struct Measures {
    rows: Expr,
    /// Each reconciled attribute, how it is reconciled, and the test that its candidates differ.
    contests: Vec<(String, String, Expr)>,
}

impl Mediation<'_, '_> {
    pub(in crate::plan::build) fn measure(
        &mut self,
        question: &Question,
        merge: &Merge,
        candidates: &Candidates,
        summaries: &mut Vec<(Var, Summary)>,
    ) -> Measures {
        let views = || candidates.givers.iter().map(|giver| giver.view);
        let mut sources = views().filter_map(|view| self.rewriting.views[view].source());
        let is_once = views().all_unique() && sources.all(|source| !self.builder.logic.description(source).splits());
        let place = candidates.place.expr();
        let rows = if is_once { Summary::Count(place) } else { Summary::CountDistinct(place) };
        let rows = self.builder.plan.summarise(summaries, "rows", rows);

        let mut contests = Vec::new();
        for (reading, cells) in merge.readings.iter().zip(&candidates.cells) {
            let Some((attribute, var)) = reading.attribute().zip(reading.value) else { continue };
            let Some(rule) = self.reconciliation(attribute).filter(|_| !cells.is_empty()) else { continue };
            let differs = cells.iter().map(|cell| {
                let cell = self.likeness(question.variables[var].domain, cell.expr());
                let least = self.builder.plan.summarise(summaries, "least", Summary::Min(cell.clone()));
                least.compare(Op::NotEqual, self.builder.plan.summarise(summaries, "greatest", Summary::Max(cell)))
            });
            let differs = Expr::any(differs);
            contests.push((self.model.schema.qualified(attribute), rule, differs));
        }
        Measures { rows, contests }
    }

    /// The choices and the general rules that settle an attribute, if there are any.
    pub(in crate::plan::build) fn reconciliation(&self, attribute: AttributeId) -> Option<String> {
        let declared = &self.model.schema.attributes[attribute];
        let general = declared.reconcilers.iter().map(|&id| self.model.correspondences[id].name.to_string());
        let choices = declared.choices.iter().map(|choice| choice.display(self.model));
        declared.is_reconciled().then(|| general.chain(choices).join(", "))
    }

    /// For objects that are numbered, from the stage that says which numbers are one.
    pub(in crate::plan::build) fn count_linked(&mut self, family: Family, merges: StageId) {
        let plan = &mut self.builder.plan;
        let (rel, cells) = plan.scan(merges);
        let mut totals = Vec::new();
        plan.summarise(&mut totals, "rows", Summary::Count(Expr::integer(1)));
        let is_least = cells[0].clone().equals(cells[1].clone());
        plan.summarise(&mut totals, "objects", Summary::Count(cells[0].clone().only_if(is_least)));
        plan.count(&self.model.schema.entities[family.0].name, Tally::Merged, rel.group(Vec::new(), totals));
    }

    pub(in crate::plan::build) fn count_merged(&mut self, family: Family, objects: &Rel, measures: Measures) {
        let plan = &mut self.builder.plan;
        if self.rewriting.key(family).is_some() {
            let mut totals = Vec::new();
            let merged = objects.clone().filter(measures.rows.clone().compare(Op::Greater, Expr::integer(1)));
            plan.summarise(&mut totals, "rows", Summary::Sum(measures.rows, Type::Integer));
            plan.summarise(&mut totals, "objects", Summary::Count(Expr::integer(1)));
            plan.count(&self.model.schema.entities[family.0].name, Tally::Merged, merged.group(Vec::new(), totals));
        }
        for (attribute, rule, differs) in measures.contests {
            plan.count(&attribute, Tally::Settled(rule), objects.clone().filter(differs));
        }
    }
}
