//! What a `match` pairs: values, or the objects whose attributes its tuples hold.

use super::conversion::Classified;
use super::correspondence::Signature;
use super::scope::{Holds, Scope};
use crate::base::{Diagnostic, Var};
use crate::model::{CorrespondenceKind as Kind, Pred};
use crate::syntax::{self, AdornmentKind};

impl Scope<'_, '_, '_> {
    pub(super) fn matching(&mut self, signature: &Signature, declared: &syntax::Correspondence) -> Classified {
        if self.uses.is_empty() {
            return Some((Kind::MatchValues, signature.inputs.clone()));
        }
        let mut objects = Vec::new();
        for (tuple, columns) in signature.tuples.iter().zip(&declared.tuples) {
            let Some(object) = self.owners(tuple).into_iter().find(|object| !objects.contains(object)) else {
                let span = columns[0].name.span.to(columns[columns.len() - 1].name.span);
                let error = Diagnostic::error("each tuple of a match holds attributes of one object, and of its own");
                let help = "write it like `match m([a], [b]) :- Shop(x) { name: a }, Shop(y) { name: b } through ...`";
                return self.resolver.refuse(error.at(span, "this one does not").help(help));
            };
            objects.push(object);
        }
        let (mut one_to_one, mut score) = (false, None);
        for adornment in &declared.adornments {
            one_to_one |= matches!(adornment.kind, AdornmentKind::OneToOne | AdornmentKind::Best(_));
            if let AdornmentKind::Best(name) = &adornment.kind {
                let var = self.existing(&name.text, name.span)?;
                if self.slots[var.index()].holds == Holds::Object || score.replace(var).is_some() {
                    let error = Diagnostic::error("a match has one score, and it is a value").at(name.span, "");
                    return self
                        .resolver
                        .refuse(error.help("compute it in the body, as in `s = jaro_winkler(a, b) | best(s)`"));
                }
            }
        }
        Some((Kind::MatchObjects { objects, one_to_one, score }, Vec::new()))
    }

    /// The objects that have every variable of the tuple as an attribute; then a tuple's only variable, if an object.
    fn owners(&self, tuple: &[Var]) -> Vec<Var> {
        let attributes = self.uses.iter().filter(|used| !used.negated && matches!(used.pred, Some(Pred::Attribute(_))));
        let has = |object: Var, value: Var| attributes.clone().any(|used| used.args[..] == [object, value]);
        let subjects = attributes.clone().filter(|used| used.args[1] == tuple[0]).map(|used| used.args[0]);
        let mut owners: Vec<_> = subjects.filter(|&object| tuple.iter().all(|&value| has(object, value))).collect();
        owners.extend(tuple.iter().filter(|var| tuple.len() == 1 && self.slots[var.index()].holds == Holds::Object));
        owners
    }
}
