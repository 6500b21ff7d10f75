//! Errors and warnings, and how they are shown.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use gumbomon_model::{Source, Span};

use crate::limits::MAX_DIAGNOSTICS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// `None` for one about the model as a whole.
    pub span: Option<Span>,
    related: Option<(Span, String)>,
    help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            span: span.into(),
            related: None,
            help: None,
        }
    }

    pub(crate) fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(span, message)
        }
    }

    pub(crate) fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related = Some((span, label.into()));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Suggests the candidate that `written` is most likely a misspelling of.
    pub(crate) fn suggest<S: AsRef<str>>(
        self,
        written: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        // Keeps the cost of an error small however many and however long the names are.
        const CANDIDATES: usize = 500;
        const LENGTH: usize = 80;
        let written = written.to_lowercase();
        let allowed = (written.len() / 3).max(1);
        let nearest = candidates
            .into_iter()
            .take(CANDIDATES)
            .filter(|name| {
                written.len() <= LENGTH && name.as_ref().len().abs_diff(written.len()) <= allowed
            })
            .map(|name| {
                let name = name.as_ref();
                let distance = strsim::osa_distance(&written, &name.to_lowercase());
                (distance, name.to_owned())
            })
            .min();
        match nearest {
            Some((distance, name)) if distance <= allowed && distance < written.len() => {
                self.help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// The line that it points at, from 1.
    pub fn line(&self) -> Option<u32> {
        self.span.map(|span| span.line)
    }

    fn render(&self, sources: &[Source], renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(printable(&self.message)));
        let primary = self.span.map(|span| (span, AnnotationKind::Primary, None));
        let related = self.related.as_ref();
        let related = related.map(|(span, label)| (*span, AnnotationKind::Context, Some(label)));
        let marks: Vec<_> = primary.into_iter().chain(related).collect();
        for marks in marks.chunk_by(|a, b| a.0.file == b.0.file) {
            let source = &sources[marks[0].0.file as usize];
            // Only the lines concerned, so that the cost does not grow with the file.
            let first = marks.iter().map(|mark| mark.0).min_by_key(|s| s.start);
            let first = first.unwrap_or_default();
            let last = marks.iter().map(|mark| mark.0.end as usize).max();
            let last = last.unwrap_or_default();
            let text = &source.text;
            let start = text[..first.start as usize]
                .rfind('\n')
                .map_or(0, |i| i + 1);
            let end = text[last..].find('\n').map_or(text.len(), |i| last + i);
            let annotations = marks.iter().map(|&(span, kind, label)| {
                kind.span(span.start as usize - start..span.end as usize - start)
                    .label(label.map(|label| printable(label)))
            });
            group = group.element(
                Snippet::source(&text[start..end])
                    .line_start(first.line as usize)
                    .path(printable(&source.path))
                    .annotations(annotations),
            );
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        printable_lines(&renderer.render(&[group]))
    }
}

/// A model's text must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The renderer replaces the ASCII control characters of quoted lines, but not the C1 ones.
fn printable_lines(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !c.is_ascii(), "\u{fffd}")
}

/// Everything that one run found, in the order of the files.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    sources: Vec<Source>,
}

impl Diagnostics {
    pub(crate) fn new(mut list: Vec<Diagnostic>, sources: &[Source]) -> Self {
        // A definition with several instances is checked for each.
        let mut seen = HashSet::new();
        list.retain(|found| seen.insert((found.span, found.message.clone())));
        list.sort_by_key(|found| found.span.map(|span| (span.file, span.start)));
        let sources = if list.is_empty() { &[] } else { sources }.to_vec();
        Diagnostics { list, sources }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn error_count(&self) -> usize {
        self.iter()
            .filter(|found| found.severity == Severity::Error)
            .count()
    }

    /// The path of the file that a diagnostic points into.
    pub fn path(&self, diagnostic: &Diagnostic) -> Option<&str> {
        Some(&self.sources[diagnostic.span?.file as usize].path)
    }

    /// Warnings and then errors, as rustc shows them, each followed by an empty line.
    pub fn render(&self, color: bool) -> String {
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let mut text = String::new();
        for (severity, plural) in [(Severity::Warning, "warnings"), (Severity::Error, "errors")] {
            let mut all = self.iter().filter(|found| found.severity == severity);
            for found in all.by_ref().take(MAX_DIAGNOSTICS) {
                text += &found.render(&self.sources, &renderer);
                text += "\n\n";
            }
            if let more @ 1.. = all.count() {
                text += &format!("{more} more {plural} are not shown\n\n");
            }
        }
        text
    }
}
