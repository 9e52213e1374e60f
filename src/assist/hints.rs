//! Notes shown in the line: what bounds a plan's risk, and a window's hours in New York.

use crate::check::{Analysis, Proof, is_whole, prove, typed};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::market::{Date, Zone};
use crate::syntax::ast::{ActiveWindow, ClauseWord, Statement, StatementKind};
use crate::syntax::parse;

/// Each note and the place that it follows. `today` settles daylight saving.
pub fn hints(analysis: &Analysis, today: Date) -> Vec<(usize, String)> {
    let tree = parse(analysis.sources.text(FileId::ROOT), FileId::ROOT).tree;
    let hints = tree.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Plan(plan) => {
            let header = plan
                .clauses
                .iter()
                .take_while(|clause| clause.kind.word().is_some_and(|word| word < ClauseWord::Using));
            let end = header.last().map_or(plan.name.span, |clause| clause.span).end;
            bound(analysis, statement).map(|(_, proof)| (end, format!("risk bounded by {}", in_brief(&proof))))
        }
        StatementKind::ActiveWindow(window) => in_new_york(window, today).map(|hours| (window.zone.span.end, hours)),
        _ => None,
    });
    hints.collect()
}

/// The plan of that statement and its proof, if no fault touches it or took a part from it.
pub(super) fn bound<'a>(analysis: &'a Analysis, statement: &Statement) -> Option<(&'a typed::Plan, Proof)> {
    let StatementKind::Plan(written) = &statement.kind else { return None };
    let document = analysis.checked.as_deref().or(analysis.draft.as_ref())?;
    let plan = document.plans.iter().find(|plan| plan.span == statement.span)?;
    let is_inside = |span: Span| span.file == plan.span.file && (plan.span.start..=plan.span.end).contains(&span.start);
    let touches = |found: &Diagnostic| found.is_error() && found.labels.iter().any(|label| is_inside(label.span));
    let stops = written.clauses.iter().filter(|clause| clause.kind.word() == Some(ClauseWord::Stop));
    let is_sound =
        is_whole(written, plan) && stops.count() == plan.stops.len() && !analysis.diagnostics.iter().any(touches);
    (analysis.checked.is_some() || is_sound).then(|| (plan, prove(plan, document, &analysis.sources)))
}

fn in_brief(proof: &Proof) -> &'static str {
    match proof.bounded_by {
        "stop" => "its stop",
        "cost" => "its whole cost",
        "premium" => "the premium",
        "width" => "the spread's width",
        "strike" => "the put's strike",
        _ => "its worst payoff",
    }
}

fn in_new_york(window: &ActiveWindow, today: Date) -> Option<String> {
    let new_york = Zone::new_york();
    let there = |time| new_york.time_of_day(window.zone.value.instant(today, time));
    (window.zone.value != new_york).then(|| format!("{}-{} ET", there(window.start.value), there(window.end.value)))
}
