//! The tools that read a document and no tape.

use std::sync::Arc;

use super::Reply;
use crate::author::{fence, rejection, review};
use crate::check::typed::Checked;
use crate::check::{self, Account, Analysis, Limits, Options, Readings, mend, prove};

const MAX_LINES: usize = 20;

/// The verdict on the text as sent, then what the sure fixes make of it.
pub fn check(text: &str, envelope: Option<&Checked>, account: Account) -> String {
    let account = Account { starting: envelope.map(|envelope| Limits::of(envelope)), ..account };
    let sent = report(&analyse(text, envelope).for_account(account));
    let mended = mend(text, |text| analyse(text, envelope).for_account(account));
    match mended.applied.is_empty() {
        true => sent,
        false => {
            format!("{sent}\n\nwith the sure fixes applied: {}\n{}", report(&mended.analysis), returned(&mended.text))
        }
    }
}

pub fn format(text: &str) -> Reply {
    check::format(text).map(|formatted| returned(&formatted)).map_err(|diagnostics| {
        let mut analysis = Analysis { diagnostics, ..Analysis::default() };
        analysis.sources.add("document", text);
        report(&analysis)
    })
}

/// The document if it may run, and else its errors.
pub fn admit(text: &str, envelope: Option<&Checked>) -> Result<Arc<Checked>, String> {
    let mut analysis = analyse(text, envelope);
    analysis.checked.take().map(Arc::new).ok_or_else(|| report(&analysis))
}

/// Holds a document to the rules of an author's, which imports only from `std/`.
fn analyse(text: &str, envelope: Option<&Checked>) -> Analysis {
    let alone = check::check("document", text, &Options::default());
    match &alone.checked {
        Some(document) => review(text, envelope.unwrap_or(document)),
        None => alone,
    }
}

fn report(analysis: &Analysis) -> String {
    let mut lines = vec![match analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count() {
        0 => "ok".into(),
        errors => crate::report::counted(errors, "error"),
    }];
    lines.extend(Some(rejection(analysis).text).filter(|text| !text.is_empty()));
    if let Some(document) = &analysis.checked {
        let readings = Readings::new(document, &analysis.account);
        lines.extend(document.plans.iter().take(MAX_LINES).map(|plan| {
            let (bound, reading) = (prove(plan, document, &analysis.sources), readings.of(plan));
            format!("plan {}, budget {}: {}\nreading: {}", plan.name, plan.budget, bound.reason, reading.join(" "))
        }));
        if let more @ 1.. = document.plans.len().saturating_sub(MAX_LINES) {
            lines.push(format!("and {more} more plans"));
        }
    }
    lines.join("\n")
}

/// The fence will mask a document like any other text, which the agent must know before it uses it.
fn returned(document: &str) -> String {
    match fence::guard(document) {
        Ok(()) => document.into(),
        Err(_) => format!("# Dates and long rows of digits are masked below; put them back.\n{document}"),
    }
}
