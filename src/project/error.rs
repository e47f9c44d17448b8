//! Why a call failed, in words for the user.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use crate::base::{Diagnostic, Texts, counted, nearest, ticked};

/// The most diagnostics that are printed at once.
const MAX_SHOWN: usize = 100;

/// Everything that is wrong, at once. Its `Display` shows each fault with its source lines and a way out.
#[derive(Clone)]
pub struct Error {
    texts: Arc<Texts>,
    diagnostics: Vec<Diagnostic>,
    is_usage: bool,
}

impl Error {
    pub(super) fn new(texts: Arc<Texts>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { texts, diagnostics, is_usage: false }
    }

    pub(super) fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        const MAX_LISTED: usize = 20;
        let known: Vec<&str> = known.collect();
        let help = match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if (1..=MAX_LISTED).contains(&known.len()) => format!("the model has {}", ticked(known, "and")),
            None => format!("the model has {}", counted(known.len(), kind)),
        };
        Self::usage(Diagnostic::error(format!("there is no {kind} `{name}`")).help(help))
    }

    pub(super) fn usage(diagnostic: Diagnostic) -> Self {
        Self { texts: Arc::default(), diagnostics: vec![diagnostic], is_usage: true }
    }

    /// Each fault in one line.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(|diagnostic| diagnostic.message.as_str())
    }

    /// Whether the call was at fault, rather than the model or the data.
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }

    /// As `Display`, in ANSI colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let shown = self.diagnostics.iter().take(MAX_SHOWN).map(|diagnostic| diagnostic.render(&self.texts, styled));
        let rest = self
            .diagnostics
            .len()
            .checked_sub(MAX_SHOWN)
            .filter(|&rest| rest > 0)
            .map(|rest| format!("... and {rest} more"));
        shown.chain(rest).join("\n\n")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// As `Display`, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
