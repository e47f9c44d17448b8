//! The maximally contained rewriting of one target: its question, and every question that answering it raises.

use crate::base::{Diagnostic, Map, Set, Span, Var};
use crate::logic::RuleId;
use crate::model::{CorrespondenceId, DomainId, SourceId, TargetId};

use super::{Family, Identity, LinkShape, Question, QuestionId, Scope, Stop, View, ViewId};

#[derive(Clone, Debug, Default)]
pub struct Rewriting {
    pub views: Vec<View>,
    /// The target's own comes first. Each is covered.
    pub questions: Vec<Question>,
    /// The rows of each rule's view, for a question of each scope.
    pub derivations: Map<(ViewId, Scope), QuestionId>,
    /// What each conversion looks up, for a question of each scope.
    pub contexts: Map<(CorrespondenceId, Scope), QuestionId>,
    /// The objects that `known` accepts, for each family and each state of merging.
    pub censuses: Map<(Family, Option<Stop>), QuestionId>,
    pub identities: Map<Family, Identity>,
    pub links: Vec<AskedLink>,
    pub probes: Vec<Probe>,
    /// If a row padded with nulls can be covered by a fuller one, the objects that keep the two apart.
    pub padding: Option<Vec<Var>>,
    /// The `merging` clause that gives its rows in place of its own question, with the rewriting of each part.
    pub merging: Option<(usize, Vec<Rewriting>)>,
    /// In the order of declaration.
    pub tables: Set<SourceId>,
    /// The other targets that it reads.
    pub targets: Set<TargetId>,
    pub correspondences: Set<CorrespondenceId>,
    pub gaps: Set<Gap>,
    /// The values of sources that may not arrive.
    pub lost: Set<(SourceId, Var)>,
    /// Why it may not be maximal.
    pub caveats: Set<String>,
    /// Why it cannot be loaded.
    pub refusals: Vec<Diagnostic>,
}

/// A link that merges objects or, in a family with a shared key, must merge none.
#[derive(Clone, Debug)]
pub struct AskedLink {
    pub rule: RuleId,
    pub family: Family,
    /// It helps to merge objects as far as this.
    pub before: Option<Stop>,
    pub shape: LinkShape,
    pub question: QuestionId,
    /// For fillers, each single-valued identifier: an object, then its value.
    pub identifiers: Vec<QuestionId>,
}

/// A question that is asked only to check the data.
#[derive(Clone, Debug)]
pub enum Probe {
    /// Each answer contradicts this.
    Breach(Claim, QuestionId),
    /// In each answer, these variables need a result from this conversion.
    Inputs(CorrespondenceId, Vec<Var>, QuestionId),
    /// Merging its attributes must meet no conflict.
    Conflicts(QuestionId),
}

/// An assertion, or what a source says is not so.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub span: Span,
    pub source: Option<SourceId>,
}

/// A value that is left out only because no conversion leads from its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    pub view: super::ViewOrigin,
    pub term: Var,
    pub from: DomainId,
    pub to: DomainId,
}

impl Rewriting {
    pub const ANSWER: QuestionId = QuestionId(0);

    pub fn answer(&self) -> &Question {
        &self.questions[Self::ANSWER]
    }

    pub fn is_empty(&self) -> bool {
        self.answer().blocks.is_empty()
    }

    pub fn key(&self, family: Family) -> Option<&super::SharedKey> {
        self.identities.get(&family)?.key.as_ref()
    }
}
