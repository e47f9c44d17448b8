//! Errors and warnings, each with its place and a way out.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Span, Texts};

/// Whether a [`Diagnostic`] stops the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The command fails.
    Error,
    /// The command goes on.
    Warning,
}

/// One thing that is wrong with a model or its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the command.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// Places in the model, the main one first, each with a remark that may be empty.
    pub labels: Vec<(Span, String)>,
    /// Evidence, such as the rows at fault.
    pub notes: Vec<String>,
    /// The way out.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), labels: Vec::new(), notes: Vec::new(), help: None }
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub(crate) fn at(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Whether this stops the command.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with its source lines, in ANSI colours if `styled`.
    pub(crate) fn render(&self, texts: &Texts, styled: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let files: super::Set<u32> = self.labels.iter().map(|(span, _)| span.file).collect();
        for file in files {
            let marks = self.labels.iter().enumerate().filter(|(_, (span, _))| span.file == file);
            let marks = marks.map(|(position, (span, label))| {
                let kind = if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(span.range()).label((!label.is_empty()).then_some(label))
            });
            let path = texts.path(file).to_string_lossy();
            group = group.element(Snippet::source(texts.text(file)).path(path).annotations(marks));
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}
