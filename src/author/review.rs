//! Checks an author's document, and words what is wrong with it.

use serde_json::Value;

use super::{Rejection, fence};
use crate::check::typed::{Checked, Pane};
use crate::check::{Analysis, Options, check, forbidden};
use crate::diagnostic::{Diagnostic, DiagnosticJson, Sources, Span};
use crate::market::{Calendar, Future, Root, Symbol};

const MAX_DIAGNOSTICS: usize = 10;
/// In characters.
const LONGEST_MESSAGE: usize = 400;

/// Checks a document that is to replace the standing one in a run that began with `starting`.
pub fn review(text: &str, starting: &Checked) -> Analysis {
    let calendar = starting.calendar;
    let mut analysis = check("document", text, &Options::default());
    let Some(document) = &analysis.checked else { return analysis };
    let grades = document.grades.iter().map(|grade| {
        Diagnostic::error("E0216", grade.span, "a GRADE cannot be sent in the middle of a run")
            .help("grading reads whole tapes, and so the run's future")
            .replace_with("")
    });
    analysis.diagnostics.extend(grades.chain(forbidden(document, starting)));
    if document.calendar != calendar {
        let mend = match calendar {
            Calendar::Nyse => format!("take `{}` out of USING", document.calendar.as_written().trim_start()),
            _ => format!("write `{}` after the symbols of USING", calendar.as_written().trim_start()),
        };
        let message = format!("the run is on the {} calendar, and this document is not", calendar.row().name);
        analysis.diagnostics.push(Diagnostic::error("E0208", Span::default(), message).help(mend));
    } else if let Some(symbol) = with_other_terms(document, starting) {
        let message = format!("the run's account, which is in {}, cannot trade {symbol}", starting.currency());
        let error = Diagnostic::error("E0208", Span::default(), message);
        analysis.diagnostics.push(error.help("trade what the first document does"));
    }
    if let Some(column) = document.exprs.inputs().difference(&starting.exprs.inputs()).next() {
        let error =
            Diagnostic::error("E0222", Span::default(), format!("the run's tapes were not read for `INPUT {column}`"));
        analysis.diagnostics.push(error.help("read only the columns that the first document does"));
    }
    refuse_dates(analysis)
}

/// A pair that needs an account in another currency, or a root whose terms nobody has given.
fn with_other_terms(document: &Checked, starting: &Checked) -> Option<Symbol> {
    document.needs().traded.into_iter().find(|symbol| match document.calendar {
        Calendar::Forex => document.currency() != starting.currency(),
        Calendar::Futures => Root::of(symbol).is_none() && !starting.needs().traded.contains(symbol),
        _ => false,
    })
}

/// Refuses a document of which a frame would show a part that the fence stops.
pub fn refuse_dates(mut analysis: Analysis) -> Analysis {
    let Some(document) = &analysis.checked else { return analysis };
    analysis.diagnostics.extend(dated_parts(document));
    analysis.diagnostics.sort_by_key(|diagnostic| (diagnostic.span().file.0, diagnostic.span().start));
    analysis.checked.take_if(|_| analysis.diagnostics.iter().any(Diagnostic::is_error));
    analysis.pointed_at_imports()
}

/// An error for each such part.
pub fn dated_parts(document: &Checked) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let is_contract = |symbol: &Symbol| document.calendar == Calendar::Futures && Future::is_named(symbol);
    for contract in document.symbols().into_iter().filter(is_contract) {
        let span = narrowed(Span::default(), contract.as_str(), &document.sources);
        let error = Diagnostic::error("E0215", span, "a contract's name tells the date, and frames show none");
        errors
            .push(error.help(format!("write the root, `{}`, which is always the front one", Root::name_in(&contract))));
    }
    for (what, text, span) in shown_parts(document) {
        if let Some(date) = fence::find(&text) {
            let span = narrowed(span, &text[date], &document.sources);
            let error = Diagnostic::error("E0215", span, format!("{what} looks like a date, and frames show none"))
                .help("choose a name without a date or a long row of digits, and give a long number a name with LET");
            errors.extend(Some(error).filter(|error| !errors.contains(error)));
        }
    }
    errors
}

fn shown_parts(document: &Checked) -> Vec<(&'static str, String, Span)> {
    let plans = document.plans.iter().map(|plan| ("a plan's name", plan.name.clone(), plan.span));
    let wakes = document.wakes.iter().map(|wake| ("a wake's name", wake.name.clone(), wake.span));
    let views = document.views.iter().map(|view| ("a view's name", view.name.clone(), view.span));
    let symbols = document.symbols().into_iter().map(|symbol| ("a symbol", symbol.to_string(), Span::default()));
    let labels = document.views.iter().flat_map(|view| {
        view.panes.iter().filter_map(|pane| match pane {
            Pane::Show { label, .. } => Some(("the text of a `show`", label.clone(), view.span)),
            _ => None,
        })
    });
    plans.chain(wakes).chain(views).chain(labels).chain(symbols).collect()
}

/// Where `part` first stands from the start of `span` on.
fn narrowed(span: Span, part: &str, sources: &Sources) -> Span {
    let found = sources.text(span.file)[span.start..].to_ascii_lowercase().find(&part.to_ascii_lowercase());
    found.map_or(span, |at| Span { start: span.start + at, end: span.start + at + part.len(), ..span })
}

/// The first ten diagnostics, errors before warnings, as an author may see them.
pub fn rejection(analysis: &Analysis) -> Rejection {
    let (errors, warnings): (Vec<_>, Vec<_>) = analysis.diagnostics.iter().partition(|found| found.is_error());
    let (mut diagnostics, mut lines) = (Vec::new(), Vec::new());
    for diagnostic in errors.into_iter().chain(warnings).take(MAX_DIAGNOSTICS) {
        let diagnostic = masked(diagnostic.clone());
        let mut json = serde_json::json!(DiagnosticJson::new(&diagnostic, &analysis.sources));
        veil(&mut json);
        diagnostics.push(json);
        lines.push(line(&diagnostic, &analysis.sources));
    }
    if let more @ 1.. = analysis.diagnostics.len() - diagnostics.len() {
        lines.push(format!("and {more} more"));
    }
    Rejection { diagnostics, text: fence::mask(&lines.join("\n")) }
}

/// A fix that was masked would spoil the document, so it goes.
fn masked(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.fixes.retain(|fix| fix.edits.iter().all(|edit| fence::guard(&edit.text).is_ok()));
    let labels = diagnostic.labels.iter_mut().chain([&mut diagnostic.primary]).map(|label| &mut label.message);
    let titles = diagnostic.fixes.iter_mut().map(|fix| &mut fix.title);
    for text in labels.chain(titles).chain(&mut diagnostic.help).chain([&mut diagnostic.message]) {
        // An author can set no flag.
        let clauses: Vec<_> = text.split("; ").enumerate().filter(|(at, it)| *at == 0 || !it.contains("`--")).collect();
        *text = fence::excerpt(&Vec::from_iter(clauses.into_iter().map(|(_, it)| it)).join("; "), LONGEST_MESSAGE);
    }
    diagnostic
}

/// Takes every string and number through the fence, the names of files and the offsets among them.
fn veil(json: &mut Value) {
    match json {
        Value::String(text) => *text = fence::mask(text),
        Value::Number(number) if fence::guard(&number.to_string()).is_err() => *json = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(veil),
        Value::Object(fields) => fields.values_mut().for_each(veil),
        _ => {}
    }
}

fn line(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let (at, kind) = (sources.position(diagnostic.span()), if diagnostic.is_error() { "error" } else { "warning" });
    let source = fence::excerpt(sources.slice(diagnostic.span()), 40);
    let source = if source.is_empty() { source } else { format!(" `{source}`") };
    let mut line = format!("{kind} {} at {}:{}{source}: {}", diagnostic.code, at.line, at.column, diagnostic.message);
    for advice in diagnostic.help.iter().chain(diagnostic.fixes.iter().map(|fix| &fix.title)) {
        if !line.contains(advice) {
            line = format!("{line}; {advice}");
        }
    }
    line
}
