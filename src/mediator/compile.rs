//! From text to all that a design rests on.

use crate::base::{Diagnostic, Texts};
use crate::logic::{self, Logic};
use crate::model::{self, Model};
use crate::reason;

/// The model, its rules, and what is wrong with them. With any error, they are not whole.
pub(crate) fn compile(texts: &Texts) -> (Model, Logic, Vec<Diagnostic>) {
    let (model, mut diagnostics) = model::resolve(texts);
    let mut logic = Logic::default();
    if !diagnostics.iter().any(Diagnostic::is_error) {
        logic = logic::lower(&model);
        diagnostics.append(&mut logic.refusals);
        diagnostics.extend(reason::check(&model, &logic));
    }
    (model, logic, diagnostics)
}
