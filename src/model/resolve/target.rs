//! Targets, each after those that its body reads.

use hashbrown::HashMap;
use itertools::Itertools;

use super::Resolver;
use super::names::{Declared, id};
use super::scope::{Place, Scope};
use crate::base::Diagnostic;
use crate::model::Target;
use crate::syntax::{self, Adornment, AdornmentKind, Ident, LiteralKind, View};

/// Leaves room for an extension in the 255 bytes that file systems allow.
const LONGEST_NAME: usize = 200;

fn is_file_name(name: &str) -> bool {
    let is_unsafe = |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
    name.len() <= LONGEST_NAME && !name.starts_with('.') && !name.contains(is_unsafe)
}

impl Resolver<'_> {
    pub(super) fn targets(&mut self, declared: &[Declared<'_, View>]) {
        let names = declared.iter().map(|target| &target.name).collect_vec();
        self.check_file_names(&names);
        let uses = declared.iter().enumerate().flat_map(|(index, target)| {
            syntax::literals(&target.body).filter_map(move |literal| match literal {
                LiteralKind::Atom(atom) => Some((index, atom)),
                _ => None,
            })
        });
        let uses = uses.filter(|(_, atom)| !self.is_in_schema(atom));
        let uses =
            uses.filter_map(|(index, atom)| Some((index, id(&self.names.targets, &atom.full_name().text)?.index())));
        let uses = uses.collect();
        self.targets = vec![None; declared.len()];
        for index in self.order(&names, uses, "targets") {
            self.targets[index] = self.target(&declared[index]);
        }
    }

    fn check_file_names(&mut self, names: &[&Ident]) {
        let mut files = HashMap::new();
        for name in names {
            if !is_file_name(&name.text) {
                let error =
                    Diagnostic::error("a target's name becomes a file's, and this one cannot").at(name.span, "");
                let help =
                    format!(r#"use at most {LONGEST_NAME} bytes, no leading `.`, and none of `/ \ : * ? " < > |`"#);
                self.report(error.help(help));
            } else if let Some(first) = files.insert(name.text.to_lowercase(), name) {
                let error =
                    Diagnostic::error(format!("`{}` and `{}` differ only in letter case", first.text, name.text));
                let help = "rename one: many file systems and databases would take them for one table";
                self.report(error.at(name.span, "").at(first.span, "").help(help));
            }
        }
    }

    fn target(&mut self, declared: &Declared<'_, View>) -> Option<Target> {
        let mut scope = Scope::new(self, Place::Target);
        let columns = scope.columns(&declared.columns);
        let drafts = scope.draft(&declared.body);
        scope.declare_domains(&declared.adornments);
        scope.infer_domains();
        let mut bindings = scope.bindings([]);
        let drafts = scope.schedule(drafts, &mut bindings);
        for (&var, _) in columns.iter().zip(&declared.columns).filter(|(_, column)| column.aggregate.is_none()) {
            scope.require_bound(var, scope.slots[var.index()].span, &bindings);
        }
        scope.infer_computed(&drafts);
        let mut body = scope.build(&drafts);
        let aggregates = scope.aggregates(&declared.columns, &mut body, &bindings);
        columns.iter().for_each(|&column| scope.require_column(column));

        let mut target = Target {
            name: declared.name.text.clone(),
            span: declared.name.span,
            note: declared.note.clone(),
            columns: aggregates,
            variables: Vec::new(),
            body,
            keys: Vec::new(),
            without: Vec::new(),
            mergings: Vec::new(),
        };
        declared.adornments.iter().for_each(|adornment| scope.adorn_target(&mut target, adornment));
        Some(Target { variables: scope.finish()?, ..target })
    }
}

impl Scope<'_, '_, '_> {
    fn adorn_target(&mut self, target: &mut Target, adornment: &Adornment) {
        match &adornment.kind {
            AdornmentKind::Domain(..) => {}
            AdornmentKind::Identify(values, object) => _ = self.identifier(values, object, adornment.span),
            AdornmentKind::Key(names) => target.keys.extend(self.key(names).map(|key| (key, adornment.span))),
            AdornmentKind::Without(tables) => target.without.extend(self.resolver.tables(tables).unwrap_or_default()),
            _ => self.misplaced(adornment),
        }
    }
}
