//! Text to a tree, going on after an error.

mod body;
mod constant;
mod cursor;
mod declaration;
mod expression;
mod recovery;
#[cfg(test)]
mod tests;
mod token;
mod tree;

pub use constant::{MAX_DIGITS, TYPE_NAMES};
pub use expression::MAX_DEPTH;
pub use tree::*;

use crate::base::Diagnostic;
use cursor::{Context, Cursor};
use token::Lexer;

/// The declarations of one file. One that does not parse is an [`Item::Broken`], and has a diagnostic.
pub fn parse(file: u32, text: &str) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let (mut declarations, mut diagnostics) = (Vec::new(), Vec::new());
    let (mut lexer, mut tokens) = (Lexer::new(file, text), Vec::new());
    while lexer.statement(&mut tokens) {
        let mut position = 0;
        // A statement holds several declarations when a `;` is missing.
        while !tokens[position].ends_statement() {
            let context = Context::new(text, &tokens);
            let (declaration, rest, diagnostic) = recovery::declaration(Cursor::new(&context, position));
            declarations.push(declaration);
            diagnostics.extend(diagnostic);
            position = rest.position();
        }
    }
    (declarations, diagnostics)
}
