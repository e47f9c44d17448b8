//! Questions put to models that are written as text.

mod check;
mod compare;
mod scale;
mod verdict;

use super::{Reach, Reasoner, Verdict};
use crate::base::Texts;
use crate::logic::{Logic, lower};
use crate::model::{Model, SourceId, TargetId, resolve};

struct Fixture {
    texts: Texts,
    model: Model,
    logic: Logic,
}

impl Fixture {
    fn new(text: &str) -> Fixture {
        let mut texts = Texts::default();
        texts.add("test.med", text);
        let (model, diagnostics) = resolve(&texts);
        let errors: Vec<_> =
            diagnostics.iter().filter(|one| one.is_error()).map(|one| one.render(&texts, false)).collect();
        assert!(errors.is_empty(), "{}", errors.join("\n"));
        Fixture { logic: lower(&model), model, texts }
    }

    fn reasoner(&self) -> Reasoner<'_> {
        Reasoner::new(&self.model, &self.logic)
    }

    fn target(&self, name: &str) -> TargetId {
        TargetId::new(self.model.targets.iter().position(|target| target.name == name).unwrap())
    }

    fn source(&self, name: &str) -> SourceId {
        SourceId::new(self.model.sources.iter().position(|source| source.name == name).unwrap())
    }

    fn reach(&self) -> Reach {
        Reach { tables: (0..self.model.sources.len()).map(SourceId::new).collect(), ..Reach::default() }
    }

    fn verdict(&self, target: &str) -> Verdict {
        self.reasoner().verdict(self.target(target), &self.reach())
    }

    /// "equivalent", the counterexample's sentence, or the reason why there is neither.
    fn outcome(&self, target: &str) -> String {
        match self.verdict(target) {
            Verdict::Equivalent { .. } => "equivalent".into(),
            Verdict::Contained(example) => example.sentence,
            Verdict::Unknown { reason } => reason,
        }
    }
}
