//! Tells the editor what is wrong with each open document.

use gen_lsp_types::{
    self as lsp, DiagnosticRelatedInformation, DiagnosticSeverity, Location, PublishDiagnosticsParams,
};
use lsp_server::{Message, Notification};

use super::lines::Lines;
use super::uri;
use super::workspace::{Document, Workspace};
use crate::check::Analysis;
use crate::diagnostic::{Diagnostic, FileId, Label, Span};
use crate::syntax::{self, ast::StatementKind};

const NO_USING: &str = "E0204";
const MAX_SHOWN: usize = 1000;

/// The diagnostics of each document that the editor has yet to hear.
pub fn news(workspace: &mut Workspace) -> Vec<Message> {
    let mut messages = Vec::new();
    for place in 0..workspace.open.len() {
        let document = &workspace.open[place];
        let is_library = is_library(workspace, document);
        if document.published != Some(is_library) {
            let lines = Lines::new(document.text());
            let shown = document.analysis.diagnostics.iter().filter(|found| !(is_library && found.code == NO_USING));
            let shown = shown.take(MAX_SHOWN).map(|found| describe(workspace, document, &lines, found));
            messages.push(publish(&document.uri, Some(document.version), shown.collect()));
            workspace.open[place].published = Some(is_library);
        }
    }
    messages
}

pub fn publish(uri: &str, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) -> Message {
    let params = PublishDiagnosticsParams::new(uri.into(), version, diagnostics);
    Notification::new("textDocument/publishDiagnostics".into(), params).into()
}

/// Whether it lacks a `USING` because the documents that import it bring their own.
fn is_library(workspace: &Workspace, document: &Document) -> bool {
    let only_defines = || {
        let statements = syntax::parse(document.text(), FileId::ROOT).tree.statements;
        !statements.iter().any(|statement| matches!(statement.kind, StatementKind::Plan(_) | StatementKind::Wake(_)))
    };
    document.analysis.diagnostics.iter().any(|found| found.code == NO_USING)
        && (workspace.is_imported(&document.name) || uri::is_copy(&document.name) || only_defines())
}

/// Where the document shows a diagnostic: for a fault in an imported file, at the `IMPORT` that leads to it.
pub fn place(analysis: &Analysis, diagnostic: &Diagnostic) -> Span {
    let importer = |span: &Span| analysis.imports.iter().find(|(_, file)| *file == span.file).map(|(path, _)| *path);
    let trail = std::iter::successors(Some(diagnostic.span()), importer);
    let mut spans = trail.chain(labels(diagnostic).map(|label| label.span));
    spans.find(|span| span.file == FileId::ROOT).unwrap_or_default()
}

pub fn describe(workspace: &Workspace, document: &Document, lines: &Lines, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let (sources, place) = (&document.analysis.sources, place(&document.analysis, diagnostic));
    let mut message = diagnostic.message.clone();
    if diagnostic.span() != place {
        let (file, line) = (sources.name(diagnostic.span().file), sources.position(diagnostic.span()).line);
        message = format!("in {}, line {line}: {message}", file.rsplit(['/', '\\']).next().unwrap_or(file));
    }
    if !diagnostic.primary.message.is_empty() {
        message += &format!("\n{}", diagnostic.primary.message);
    }
    if let Some(help) = &diagnostic.help {
        message += &format!("\nhelp: {help}");
    }
    let related = labels(diagnostic).filter(|label| label.span != place).filter_map(|Label { span, message }| {
        let range = match span.file == place.file {
            true => lines.range(span.range()),
            false => Lines::new(sources.text(span.file)).range(span.range()),
        };
        let location = Location::new(workspace.uri(&document.analysis, span.file)?.into(), range);
        let message = if message.is_empty() { &diagnostic.message } else { message };
        Some(DiagnosticRelatedInformation::new(location, message.clone()))
    });
    lsp::Diagnostic {
        range: lines.range(place.range()),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning }),
        code: Some(lsp::Code::String(diagnostic.code.into())),
        source: Some("kestrelc".into()),
        message: message.into(),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

fn labels(diagnostic: &Diagnostic) -> impl Iterator<Item = &Label> {
    std::iter::once(&diagnostic.primary).chain(&diagnostic.labels)
}
