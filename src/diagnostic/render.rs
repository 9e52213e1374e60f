//! A diagnostic as a terminal shows it.

use std::ops::Range;

use ariadne::{Color, Config, IndexType, Report, ReportKind, Source};

use super::printable::{is_unsafe, printable};
use super::{Diagnostic, Label, Position, Severity, Sources, Span};

/// The most bytes of source that one excerpt shows on either side of its labels.
const MARGIN: usize = 100;
/// The most bytes from an excerpt's first label to the end of its last.
const REACH: usize = 2_000;

/// The first hundred, and how many more there are.
pub fn render_all(diagnostics: &[Diagnostic], sources: &Sources, colour: bool) -> String {
    const MAX_SHOWN: usize = 100;
    let shown = diagnostics.iter().take(MAX_SHOWN).map(|diagnostic| render(diagnostic, sources, colour));
    let more = diagnostics.get(MAX_SHOWN..).filter(|more| !more.is_empty());
    shown.chain(more.map(|more| format!("and {} more; `kestrelc check --json` lists them all\n", more.len()))).collect()
}

/// The diagnostic with the lines that it points at, ending in a line break.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let (word, tint) = match diagnostic.severity {
        Severity::Error => ("error", Color::Red),
        Severity::Warning => ("warning", Color::Yellow),
    };
    let primary = Label { span: shortened(diagnostic.span(), sources), ..diagnostic.primary.clone() };
    let (near, far): (Vec<_>, Vec<_>) =
        diagnostic.labels.iter().partition(|label| is_near(label.span, primary.span, sources));
    let excerpt = Excerpt::round(primary.span, &near, sources);
    let heading = format!("{word}[{}]", diagnostic.code);
    let mut report = Report::build(ReportKind::Custom(&heading, tint), excerpt.range(primary.span))
        .with_config(Config::new().with_color(colour).with_index_type(IndexType::Byte))
        .with_message(one_line(&diagnostic.message));
    let mut labels: Vec<_> = near.iter().map(|&label| (label, Color::Blue)).chain([(&primary, tint)]).collect();
    labels.sort_by_key(|(label, _)| label.span.start);
    for (label, tint) in labels {
        let message = if label.message.is_empty() { "here".into() } else { one_line(&label.message) };
        report.add_label(ariadne::Label::new(excerpt.range(label.span)).with_message(message).with_color(tint));
    }
    report.with_helps(advice(diagnostic));
    report.with_notes(far.iter().map(|label| format!("{}: {}", place(label.span, sources), one_line(&label.message))));
    let mut bytes = Vec::new();
    let source = Source::from(excerpt.text.as_str());
    report.finish().write(source, &mut bytes).expect("writing to memory cannot fail");
    finish(&String::from_utf8_lossy(&bytes), &heading, &place(primary.span, sources), colour)
}

/// The help and the fixes, as one piece of advice.
fn advice(diagnostic: &Diagnostic) -> Option<String> {
    let fixes: Vec<_> = diagnostic.fixes.iter().map(|fix| one_line(&fix.title)).collect();
    let fixes = (!fixes.is_empty()).then(|| fixes.join(", or "));
    match (diagnostic.help.as_deref().map(one_line), fixes) {
        (Some(help), Some(fixes)) if !help.contains(&fixes) => Some(format!("{help}\nto mend it, {fixes}")),
        (help, fixes) => help.or(fixes),
    }
}

/// Gives the excerpt its true place, since ariadne saw neither the file's name nor whole lines.
fn finish(report: &str, heading: &str, place: &str, colour: bool) -> String {
    let mut lines: Vec<String> = report.lines().map(|line| line.trim_end().into()).collect();
    if let Some(line) = lines.get_mut(1)
        && let Some(start) = line.find("<unknown>")
    {
        let end = line[start..].find(' ').map_or(line.len(), |length| start + length);
        line.replace_range(start..end, place);
    }
    // ariadne colours a heading of our own wording even when told to use no colour.
    if let Some(line) = lines.first_mut().filter(|_| !colour) {
        let message = line.split_once(' ').map_or("", |(_, message)| message);
        *line = format!("{heading}: {message}");
    }
    lines.join("\n") + "\n"
}

fn place(span: Span, sources: &Sources) -> String {
    let Position { line, column } = sources.position(span);
    format!("{}:{line}:{column}", one_line(sources.name(span.file)))
}

/// The span as far as the end of its first line or the margin, which is enough to point with.
fn shortened(span: Span, sources: &Sources) -> Span {
    let text = sources.slice(span);
    let text = &text[..text.floor_char_boundary(2 * MARGIN)];
    Span { end: span.start + text.find(['\r', '\n']).unwrap_or(text.len()), ..span }
}

fn is_near(span: Span, primary: Span, sources: &Sources) -> bool {
    let distance = span.end.max(primary.end) - span.start.min(primary.start);
    let shares_line = || sources.line_at(span.file, span.start).0 == sources.line_at(primary.file, primary.start).0;
    span.file == primary.file && distance <= if shares_line() { 2 * MARGIN } else { REACH }
}

/// The part of a file that a report shows, so that a long line is not printed whole.
struct Excerpt {
    text: String,
    start: usize,
    /// Empty lines stand for those before it, since ariadne numbers its gutter from the top.
    padding: usize,
}

impl Excerpt {
    fn round(primary: Span, others: &[&Label], sources: &Sources) -> Self {
        let (file, text) = (primary.file, sources.text(primary.file));
        let from = others.iter().map(|label| label.span.start).fold(primary.start, usize::min);
        let to = others.iter().map(|label| label.span.end).fold(primary.end, usize::max);
        let ((first_line, first), (_, last)) = (sources.line_at(file, from), sources.line_at(file, to));
        let start = first.start.max(text.floor_char_boundary(from.saturating_sub(MARGIN)));
        let end = last.end.min(text.floor_char_boundary(to + MARGIN)).max(start);
        // Each character that is swapped keeps its length in bytes, and the last space gives a span
        // at the very end something to point at.
        let shown = text[start..end].chars().fold("\n".repeat(first_line - 1), |mut shown, c| {
            match c {
                '\n' | '\r' | '\t' => shown.push(c),
                _ if is_unsafe(c) => shown.push(['?', '¿', '�'][c.len_utf8() - 1]),
                _ => shown.push(c),
            }
            shown
        });
        Self { text: shown + " ", start, padding: first_line - 1 }
    }

    fn range(&self, span: Span) -> Range<usize> {
        let offset = |at: usize| {
            self.text.floor_char_boundary((self.padding + at.saturating_sub(self.start)).min(self.text.len() - 1))
        };
        offset(span.start)..offset(span.end.max(span.start))
    }
}

/// A line break in users' text would break the drawing.
fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\u{fffd}")
}
