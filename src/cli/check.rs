//! `kestrelc check`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::document;
use super::failure::Failure;
use crate::check::Analysis;
use crate::diagnostic::{Diagnostic, Severity, Sources, Span};
use crate::market::Number;

#[derive(clap::Args)]
pub struct Arguments {
    /// The documents; `-` reads standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the diagnostics and plans as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let analyses = arguments.files.iter().map(|path| document::analyse(path, &[])).collect::<Result<Vec<_>, _>>()?;
    let ok = analyses.iter().all(|analysis| analysis.checked.is_some());
    let printed = if arguments.json { print_json(&analyses, ok) } else { print_text(analyses) };
    // A closed pipe must not turn errors into success.
    if ok { Ok(printed?) } else { Err(Failure::Reported) }
}

fn print_text(analyses: Vec<Analysis>) -> io::Result<()> {
    let counted = |count: usize, thing: &str| format!("{count} {thing}{}", if count == 1 { "" } else { "s" });
    for analysis in analyses {
        let name = analysis.sources.name(Span::default().file).replace(char::is_control, "\u{fffd}");
        let found = analysis.diagnostics.len();
        let verdict = match document::accept(analysis) {
            Ok(checked) if found == 0 => format!("ok, {}", counted(checked.plans.len(), "plan")),
            Ok(checked) => format!("ok, {}, {}", counted(checked.plans.len(), "plan"), counted(found, "warning")),
            Err(_) => counted(found, "error"),
        };
        writeln!(io::stdout(), "{name}: {verdict}")?;
    }
    Ok(())
}

fn print_json(analyses: &[Analysis], ok: bool) -> io::Result<()> {
    let mut report = Report { format: 1, ok, diagnostics: Vec::new(), plans: Vec::new() };
    for Analysis { sources, diagnostics, checked, .. } in analyses {
        report.diagnostics.extend(diagnostics.iter().map(|diagnostic| Finding::new(diagnostic, sources)));
        report.plans.extend(checked.iter().flat_map(|checked| &checked.plans).map(|plan| Plan {
            name: &plan.name,
            budget_r: plan.budget_r,
            bounded_by: plan.bounded_by(),
            file: sources.name(plan.span.file),
        }));
    }
    writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)
}

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    ok: bool,
    diagnostics: Vec<Finding<'a>>,
    plans: Vec<Plan<'a>>,
}

#[derive(Serialize)]
struct Plan<'a> {
    name: &'a str,
    budget_r: Number,
    bounded_by: &'static str,
    file: &'a str,
}

#[derive(Serialize)]
struct Finding<'a> {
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
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    start: usize,
    end: usize,
    text: &'a str,
}

impl<'a> Finding<'a> {
    fn new(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Self {
        let place = |span: Span| {
            let at = sources.position(span);
            Place { file: sources.name(span.file), line: at.line, column: at.column, start: span.start, end: span.end }
        };
        let labels = std::iter::once(&diagnostic.primary).chain(&diagnostic.labels);
        let fixes = diagnostic.fixes.iter().map(|fix| Fix {
            title: &fix.title,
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
