//! The checks that the adornments of every kind of declaration share.

use super::super::all;
use super::{Holds, Scope};
use crate::base::{Diagnostic, Var};
use crate::model::Range;
use crate::syntax::{self, Adornment, AdornmentKind, Ident};

impl Scope<'_, '_, '_> {
    pub fn declare_domains(&mut self, adornments: &[Adornment]) {
        for adornment in adornments {
            let AdornmentKind::Domain(name, range) = &adornment.kind else { continue };
            if let Some(var) = self.column_named(&name.text).or_else(|| self.existing(&name.text, name.span)) {
                self.declare_domain(var, range);
            }
        }
    }

    pub(super) fn declare_domain(&mut self, var: Var, range: &syntax::Range) {
        let holds = match self.resolver.range(range) {
            Some(Range::Value(domain)) => Holds::Value(domain),
            Some(Range::Object(entity)) => {
                let entity = &self.resolver.model.schema.entities[entity].name;
                let error = Diagnostic::error(format!("`::` gives a value its domain, and `{entity}` is an entity"));
                let help = format!("say it in the body, with `{entity}(x)`; a column holds one of its attributes");
                return self.fail(var, error.at(range.span(), "").help(help));
            }
            None => Holds::Failed,
        };
        let slot = &mut self.slots[var.index()];
        match slot.declared.replace(range.span()) {
            Some(first) if slot.holds != holds && holds != Holds::Failed => {
                let error = Diagnostic::error(format!("`{}` is given two domains", slot.name));
                self.fail(
                    var,
                    error.at(range.span(), "").at(first, "").help("for one value in two domains, use two variables"),
                );
            }
            _ if slot.holds == Holds::Failed => {}
            _ => slot.holds = holds,
        }
    }

    pub(super) fn column_named(&self, name: &str) -> Option<Var> {
        let plain = self.named(name).filter(|var| var.index() < self.column_count);
        plain.or_else(|| self.slots[..self.column_count].iter().position(|slot| slot.name == name).map(Var::new))
    }

    pub fn column(&mut self, name: &Ident) -> Option<Var> {
        self.column_named(&name.text).or_else(|| {
            let known: Vec<_> = self.slots[..self.column_count].iter().map(|slot| slot.name.as_str()).collect();
            self.resolver.refuse(self.resolver.not_among("column", name, &known))
        })
    }

    pub fn key(&mut self, names: &[Ident]) -> Option<Vec<Var>> {
        self.resolver.distinct("listed", names);
        all(names.iter().map(|name| self.column(name)))
    }

    pub fn object(&mut self, name: &Ident) -> Option<Var> {
        let var = self.existing(&name.text, name.span)?;
        match self.slots[var.index()].holds {
            Holds::Object => Some(var),
            Holds::Failed => None,
            Holds::Unknown | Holds::Value(_) => {
                let error = Diagnostic::error(format!("`{}` is a value, and an object is needed here", name.text));
                self.resolver.refuse(error.at(name.span, "").help("name the `x` of an atom such as `Customer(x)`"))
            }
        }
    }

    pub fn misplaced(&mut self, adornment: &Adornment) {
        let (word, home) = match adornment.kind {
            AdornmentKind::Domain(..) => return,
            AdornmentKind::Identify(..) => ("identify", "sources and targets"),
            AdornmentKind::Key(_) => ("key", "sources and targets"),
            AdornmentKind::IdentifyRow(_) => ("identify(row, ...)", "sources"),
            AdornmentKind::Quality(_) => ("quality", "sources"),
            AdornmentKind::Known(_) => ("known", "sources"),
            AdornmentKind::Without(_) => ("without", "targets"),
            AdornmentKind::OneToOne => ("one_to_one", "matches of objects"),
            AdornmentKind::Best(_) => ("best", "matches of objects"),
        };
        let error = Diagnostic::error(format!("`{word}` has no meaning {}", self.place.phrase()));
        self.resolver.report(error.at(adornment.span, format!("this is for {home}")));
    }
}
