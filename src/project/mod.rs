//! The library's front door.

mod error;
mod files;
#[cfg(feature = "engine")]
mod why;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

pub use error::Error;

use crate::base::{Diagnostic, Texts};
use crate::logic::Logic;
use crate::mediator::{Comparison, Design, Designer, Mediator, compile};
use crate::model::{Model, SourceId, TargetId};
use crate::plan::{self, Errand, Plan};
use crate::reason::{Reasoner, View};
use crate::sql;
use crate::sql::Dialect;

/// A checked model: its domains, entities, sources, correspondences and targets.
///
/// Where a method takes a list of targets, an empty list means all of them.
#[derive(Debug)]
pub struct Project {
    texts: Arc<Texts>,
    model: Model,
    logic: Logic,
    warnings: Vec<Diagnostic>,
}

impl Project {
    /// Reads one `.med` file, or all that are under a folder.
    ///
    /// # Errors
    /// Every mistake in the model, or why it cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Project, Error> {
        Self::check(files::read(path.as_ref()).map_err(|diagnostic| Error::new(Arc::default(), vec![diagnostic]))?)
    }

    /// Takes a model from text. Messages call it `path`, and its data files are found beside that path.
    ///
    /// # Errors
    /// Every mistake in the model.
    pub fn from_text(path: impl AsRef<Path>, text: impl Into<String>) -> Result<Project, Error> {
        let mut texts = Texts::default();
        texts.add(path.as_ref(), text);
        Self::check(texts)
    }

    fn check(texts: Texts) -> Result<Project, Error> {
        let (model, logic, diagnostics) = compile(&texts);
        let texts = Arc::new(texts);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::new(texts, diagnostics));
        }
        Ok(Project { texts, model, logic, warnings: diagnostics })
    }

    /// The names of the targets, as they are declared.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.model.targets.iter().map(|target| target.name.as_str())
    }

    /// The names of the sources and warehouse tables, as they are declared.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.model.sources.iter().map(|source| source.name.as_str())
    }

    /// What is doubtful in the model but does not stop it, each with its source lines, in ANSI colours if `styled`.
    pub fn warnings(&self, styled: bool) -> Vec<String> {
        self.warnings.iter().map(|warning| warning.render(&self.texts, styled)).collect()
    }

    /// As [`Self::warnings`], for what only designing the targets shows: sources that none of them uses, and `complete`
    /// sources that are too narrow for a `not`. There are none if sources times targets exceed 5,000.
    pub fn design_warnings(&self, styled: bool) -> Vec<String> {
        self.designer().warnings().iter().map(|warning| warning.render(&self.texts, styled)).collect()
    }

    /// How the rows of one source or target relate to those of another, over all worlds.
    ///
    /// # Errors
    /// If a name is neither, or if the columns of the two do not correspond.
    pub fn compare(&self, first: &str, second: &str) -> Result<Comparison, Error> {
        let found = Reasoner::new(&self.model, &self.logic).compare(self.view(first)?, self.view(second)?);
        Ok(Comparison::new(first, second, found.map_err(|mismatch| self.error(vec![mismatch]))?))
    }

    /// Designs the mediator of one target. This reads no data.
    ///
    /// # Errors
    /// If there is no such target.
    pub fn mediator(&self, target: &str) -> Result<Mediator, Error> {
        Ok(self.designer().mediator(self.target(target)?))
    }

    /// Designs the mediators of several targets.
    ///
    /// # Errors
    /// If one of the names is no target's.
    pub fn design(&self, targets: &[&str]) -> Result<Design, Error> {
        let designer = self.designer();
        Ok(Design { targets: self.select(targets)?.into_iter().map(|target| designer.mediator(target)).collect() })
    }

    /// Writes a target's rewriting as a flat union, one rule a line. [`Mediator::flat_rules`] says how many there are.
    ///
    /// # Errors
    /// The outer one if there is no such target, the inner one if writing fails.
    pub fn expand(&self, target: &str, out: &mut dyn Write) -> Result<std::io::Result<()>, Error> {
        let designer = self.designer();
        Ok(designer.expand(&designer.derive(self.target(target)?), out))
    }

    /// A script that builds the targets from tables that are named as in the model.
    ///
    /// # Errors
    /// If a target cannot be loaded, or the dialect cannot express its load.
    pub fn sql(&self, targets: &[&str], dialect: Dialect) -> Result<String, Error> {
        sql::script(&self.plan(targets, Errand::Script)?, dialect).map_err(|refusal| self.error(vec![refusal]))
    }

    /// Loads the targets from their sources' files. It writes them all, or leaves earlier output as it is.
    ///
    /// # Errors
    /// If a target cannot be loaded, or with every kind of fault that the data has.
    #[cfg(feature = "engine")]
    pub fn run(&self, targets: &[&str], options: &crate::RunOptions) -> Result<crate::Report, Error> {
        crate::engine::run(&self.plan(targets, Errand::Load)?, options).map_err(|faults| self.error(faults))
    }

    fn plan(&self, targets: &[&str], errand: Errand) -> Result<Plan, Error> {
        let (designer, targets) = (self.designer(), self.select(targets)?);
        if targets.is_empty() {
            let help = "declare one, as in `target customers(no, name) :- Customer(c) { no, name };`";
            return Err(self.error(vec![Diagnostic::error("the model has no target to load").help(help)]));
        }
        let derivations = designer.derive_all(&targets);
        designer.check_loadable(&derivations).map_err(|refusals| self.error(refusals))?;
        let rewritings: Vec<_> =
            derivations.iter().map(|derivation| (derivation.target, &derivation.rewriting)).collect();
        let published = if matches!(errand, Errand::Why(..)) { &[][..] } else { &targets };
        plan::build(&designer.catalog, &rewritings, published, errand)
            .map(plan::optimise)
            .map_err(|refusals| self.error(refusals))
    }

    fn designer(&self) -> Designer<'_> {
        Designer::new(&self.texts, &self.model, &self.logic)
    }

    fn select(&self, names: &[&str]) -> Result<Vec<TargetId>, Error> {
        if names.is_empty() {
            return Ok(TargetId::enumerate(&self.model.targets).map(|(id, _)| id).collect());
        }
        itertools::Itertools::unique(names.iter()).map(|name| self.target(name)).collect()
    }

    fn target(&self, name: &str) -> Result<TargetId, Error> {
        self.targets()
            .position(|target| target == name)
            .map(TargetId::new)
            .ok_or_else(|| Error::unknown("target", name, self.targets()))
    }

    fn view(&self, name: &str) -> Result<View, Error> {
        let source = self.sources().position(|source| source == name).map(|place| View::Source(SourceId::new(place)));
        let view = source.or_else(|| self.target(name).ok().map(View::Target));
        view.ok_or_else(|| Error::unknown("view", name, self.sources().chain(self.targets())))
    }

    fn error(&self, diagnostics: Vec<Diagnostic>) -> Error {
        Error::new(self.texts.clone(), diagnostics)
    }
}
