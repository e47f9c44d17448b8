//! Pastes proposals into the model, and sees what the target's design then achieves.

use itertools::Itertools;

use crate::base::{Diagnostic, Set, Texts};
use crate::mediator::{Designer, Study, compile};
use crate::model::{SourceId, TargetId};
use crate::rewrite::ViewOrigin;

use super::proposal::{PROGRAM, Proposal, Writer};

/// What a table that bears on the target, and a fact of its rewriting, count for beside a byte of the model's text.
const WORK_FOR_EACH_TABLE: usize = 200;
const WORK_FOR_EACH_FACT: usize = 20;

/// A proposal whose proof takes more than this is not taken to make the target equivalent.
const VERDICT_STEPS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Rows,
    Loadable,
    Equivalent,
    /// With none of its values left out.
    Reads(SourceId),
}

impl Designer<'_> {
    pub(super) fn goals(&self, study: &Study) -> Set<Goal> {
        let gaps: Set<ViewOrigin> =
            study.derivations.iter().flat_map(|it| &it.rewriting.gaps).map(|gap| gap.view).collect();
        let whole = study.reach.tables.iter().filter(|&&table| !gaps.contains(&ViewOrigin::Source(table)));
        let general = [
            (Goal::Rows, study.proof.is_some()),
            (Goal::Loadable, study.derivations.iter().all(|it| self.refusals(it).is_empty())),
            (Goal::Equivalent, study.proof.as_ref().is_some_and(|proof| proof.is_equivalent())),
        ];
        let general = general.into_iter().filter_map(|(goal, is_reached)| is_reached.then_some(goal));
        general.chain(whole.map(|&table| Goal::Reads(table))).collect()
    }

    /// What it took to come to `study` from the text, in units of about a reasoner's step.
    pub(super) fn work(&self, study: &Study) -> usize {
        let tables: usize = study.derivations.iter().map(|it| it.candidates.relevant.len()).sum();
        let facts: usize =
            study.derivations.iter().flat_map(|it| &it.rewriting.views).map(|view| view.facts.len()).sum();
        let bytes: usize = self.texts.iter().map(|(_, text)| text.len()).sum();
        bytes + WORK_FOR_EACH_TABLE * tables + WORK_FOR_EACH_FACT * facts + study.steps
    }

    /// The goals that are reached and the work that was done. `None` if the model has a mistake then.
    pub(super) fn trial(
        &self,
        target: TargetId,
        proposals: &[Proposal],
        writer: &mut Writer,
    ) -> Option<(Set<Goal>, usize)> {
        let texts = self.pasted(proposals, writer);
        let (model, logic, diagnostics) = compile(&texts);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let designer = Designer::new(&texts, &model, &logic);
        let designer = Designer { reasoner: designer.reasoner.within(VERDICT_STEPS), ..designer };
        let study = designer.study(target);
        Some((designer.goals(&study), designer.work(&study)))
    }

    /// New declarations come last, so every table and target keeps its id.
    fn pasted(&self, proposals: &[Proposal], writer: &mut Writer) -> Texts {
        let (mut marked, mut added) = (Vec::new(), String::new());
        for (number, proposal) in proposals.iter().enumerate() {
            match (proposal, writer.hint(proposal).declaration) {
                (Proposal::Complete(table), _) => marked.push(self.model.sources[*table].declaration),
                (_, text) => match text.strip_suffix(PROGRAM) {
                    Some(head) => added += &format!("{head}through external proposed_{number};\n"),
                    None => added += &format!("{text}\n"),
                },
            }
        }
        let mut texts = Texts::default();
        for (file, text) in self.texts.iter() {
            let mut text = text.to_owned();
            for span in marked.iter().filter(|span| span.file == file).sorted().rev() {
                text.insert_str(span.range().start, "complete ");
            }
            texts.add(self.texts.path(file), text);
        }
        texts.add("", added);
        texts
    }
}
