//! From the text of a project to its [`Model`], with every mistake reported in one pass.
//!
//! A step that gives `None` has reported why, or has met a name whose own declaration was reported.

mod aggregate;
mod ambiguity;
mod assertion;
mod choices;
mod conversion;
mod correspondence;
mod domains;
mod entities;
mod file;
mod identify;
mod merging;
mod names;
mod pairing;
mod relationships;
mod scope;
mod size;
mod source;
mod target;
#[cfg(test)]
mod tests;

use hashbrown::HashMap;
use itertools::Itertools;

use super::closure::dependency_order;
use super::{AttributeId, Conversions, Correspondence, DomainId, EntityId, Model, Target};
use crate::base::{Diagnostic, Texts, Type, ticked};
use crate::syntax::{self, Ident};
use names::Names;

/// The model, and what is wrong with it in the order of the text. With any error, the model is not whole.
pub fn resolve(texts: &Texts) -> (Model, Vec<Diagnostic>) {
    let mut resolver = Resolver::new(texts);
    let mut parsed = Vec::new();
    for (file, text) in texts.iter() {
        let (declarations, diagnostics) = syntax::parse(file, text);
        parsed.extend(declarations);
        resolver.diagnostics.extend(diagnostics);
    }
    let declared = resolver.declare(&parsed);
    resolver.domains(&declared.domains);
    resolver.entities(&declared.entities);
    resolver.relationships(&declared.relationships);
    declared.assertions.iter().for_each(|assertion| resolver.assertion(assertion));
    resolver.preferences(&declared.preferences);
    resolver.correspondences(&declared.correspondences);
    resolver.targets(&declared.targets);
    declared.mergings.iter().for_each(|merging| resolver.merging(merging));
    let sources = declared.sources.iter().filter_map(|source| resolver.source(source)).collect();
    resolver.model.sources = sources;
    if resolver.diagnostics.iter().all(|diagnostic| !diagnostic.is_error()) {
        resolver.diagnostics.extend(size::check(&resolver.model));
    }
    resolver.finish()
}

struct Resolver<'t> {
    texts: &'t Texts,
    model: Model,
    names: Names,
    /// By id; `None` until resolved, and for good if that fails.
    targets: Vec<Option<Target>>,
    correspondences: Vec<Option<Correspondence>>,
    bare_domains: HashMap<Type, DomainId>,
    /// By their attributes, sorted.
    identified: HashMap<Vec<AttributeId>, Option<EntityId>>,
    diagnostics: Vec<Diagnostic>,
    /// Counts the errors, and the uses of names that have one.
    failures: usize,
}

impl<'t> Resolver<'t> {
    fn new(texts: &'t Texts) -> Self {
        Self {
            texts,
            model: Model::default(),
            names: Names::default(),
            targets: Vec::new(),
            correspondences: Vec::new(),
            bare_domains: HashMap::new(),
            identified: HashMap::new(),
            diagnostics: Vec::new(),
            failures: 0,
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.failures += usize::from(diagnostic.is_error());
        self.diagnostics.push(diagnostic);
    }

    fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// Fails without a message, because of something that has had one.
    fn give_up<T>(&mut self) -> Option<T> {
        self.failures += 1;
        None
    }

    /// The order in which to resolve declarations that use each other. Those on a cycle are reported and left out.
    fn order(&mut self, names: &[&Ident], uses: Vec<(usize, usize)>, relation: &str) -> Vec<usize> {
        let order = dependency_order(names.len(), uses);
        for cycle in order.cycles {
            let members = ticked(cycle.iter().map(|&index| &names[index].text), "and");
            let message = match cycle.len() {
                1 => format!("{members} is defined through itself"),
                _ => format!("{members} are defined through each other"),
            };
            let error = cycle.iter().fold(Diagnostic::error(message), |error, &index| error.at(names[index].span, ""));
            self.report(error.help(format!("{relation} cannot form a cycle; remove one step of it")));
            self.names.failed.extend(cycle.iter().map(|&index| names[index].text.clone()));
        }
        order.nodes
    }

    fn finish(mut self) -> (Model, Vec<Diagnostic>) {
        debug_assert!(self.failures == 0 || self.diagnostics.iter().any(Diagnostic::is_error), "a silent failure");
        self.model.targets = self.targets.drain(..).flatten().collect();
        if let Some(correspondences) = self.correspondences.drain(..).collect() {
            self.model.correspondences = correspondences;
            self.model.conversions = Conversions::new(&self.model);
            self.diagnostics.extend(ambiguity::competing_chains(&self.model));
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| (span.file, span.start)));
        // Each side of `<->` is resolved twice.
        let identity = |diagnostic: &Diagnostic| (diagnostic.message.clone(), diagnostic.labels.clone());
        (self.model, self.diagnostics.into_iter().unique_by(identity).collect())
    }
}

/// Every item or none. Unlike `collect`, it goes on after a failure, so that each one is reported.
fn all<T>(items: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut whole = true;
    let found = items.into_iter().inspect(|item| whole &= item.is_some()).flatten().collect();
    whole.then_some(found)
}
