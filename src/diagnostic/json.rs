//! A diagnostic as JSON, with its places worked out.

use serde::Serialize;

use super::{Diagnostic, Severity, Sources, Span};

#[derive(Serialize)]
pub struct DiagnosticJson<'a> {
    code: &'static str,
    severity: Severity,
    message: &'a str,
    help: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    labels: Vec<Label<'a>>,
    fixes: Vec<Fix<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    start: usize,
    end: usize,
}

#[derive(Serialize)]
struct Label<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    /// One of several that only the author can choose between.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_choice: bool,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    start: usize,
    end: usize,
    text: &'a str,
}

impl<'a> DiagnosticJson<'a> {
    pub fn new(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Self {
        let place = |span: Span| {
            let at = sources.position(span);
            Place { file: sources.name(span.file), line: at.line, column: at.column, start: span.start, end: span.end }
        };
        let labels = std::iter::once(&diagnostic.primary).chain(&diagnostic.labels);
        let fixes = diagnostic.fixes.iter().map(|fix| Fix {
            title: &fix.title,
            needs_choice: fix.needs_choice,
            edits: fix
                .edits
                .iter()
                .map(|edit| Edit { start: edit.span.start, end: edit.span.end, text: &edit.text })
                .collect(),
        });
        Self {
            code: diagnostic.code,
            severity: diagnostic.severity,
            message: &diagnostic.message,
            help: diagnostic.help.as_deref().unwrap_or_default(),
            place: place(diagnostic.span()),
            labels: labels.map(|label| Label { message: &label.message, place: place(label.span) }).collect(),
            fixes: fixes.collect(),
        }
    }
}
