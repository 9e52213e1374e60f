//! Warns of a plan that enters more often than it seems to, or on a trigger that seems to be its target's.

use indexmap::IndexSet;

use super::{Outline, clause_span, clauses};
use crate::check::plan::stake::{Room, fixed_price, room};
use crate::check::typed::{Document, Exprs, OrderKind, Plan};
use crate::diagnostic::Diagnostic;
use crate::market::OnClose;
use crate::syntax::ast::ClauseWord;

pub fn warnings(exprs: &Exprs, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let armed: IndexSet<_> = document.plans.iter().flat_map(|plan| plan.arms.iter().copied()).collect();
    let flattens = document.windows.iter().any(|window| window.on_close == OnClose::Flatten);
    let mut warnings = Vec::new();
    for (place, plan) in document.plans.iter().enumerate() {
        warnings.extend(trigger_after_target(written, plan));
        if !armed.contains(&place) && enters_unasked(plan) && (flattens || comes_back(exprs, plan)) {
            warnings.push(enters_daily(written, plan));
        }
    }
    warnings
}

/// Whether nothing says when or how often it enters. A STOP that took the WHEN has a warning of its own.
fn enters_unasked(plan: &Plan) -> bool {
    let waits = plan.when.is_some() || !plan.regime.is_empty() || plan.stops.iter().any(|stop| stop.when.is_some());
    let is_counted = plan.once || plan.holds || plan.repeat > 1 || plan.sessions.is_some();
    !waits && !is_counted && plan.tickets.first().is_some_and(|entry| entry.pricing.kind != OrderKind::Stop)
}

/// A limit and a stop at fixed prices name one place: once stopped, the market is past it, and an entry is refused.
fn comes_back(exprs: &Exprs, plan: &Plan) -> bool {
    let has_limit = fixed_price(exprs, &plan.tickets[0]).is_some();
    !plan.targets.is_empty()
        || plan.exits.iter().any(|exit| exit.frac.is_none())
        || plan.stops.iter().any(|stop| !has_limit || !matches!(room(exprs, stop), Room::UpTo(_)))
}

fn enters_daily(written: &Outline, plan: &Plan) -> Diagnostic {
    let [budget, entry] = [ClauseWord::Budget, ClauseWord::Do].map(|word| clause_span(written, plan, word));
    Diagnostic::warning("W0310", entry, format!("plan `{}` enters again every day that it is flat", plan.name))
        .label("with no WHEN, this is sent anew after each exit")
        .help("for a single trade, add `once` after its budget; to enter every day, write `WHEN true`")
        .choice("add `once`", budget.after(), " once")
        .choice("add `WHEN true`", entry.before(), "WHEN true ")
}

fn trigger_after_target(written: &Outline, plan: &Plan) -> Option<Diagnostic> {
    let [target, when] = clauses(written, plan).array_windows().find(|[first, second]| {
        (first.kind.word(), second.kind.word()) == (Some(ClauseWord::Tp), Some(ClauseWord::When))
    })?;
    let warning = Diagnostic::warning("W0103", when.span, format!("this WHEN says when plan `{}` enters", plan.name));
    let warning = warning.label("the entry's trigger").also(target.span, "a TP takes no WHEN");
    Some(warning.help("if it is the entry's trigger, put it before DO; to take profit on a condition, write `EXIT`"))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{analyse, rules};

    rules! {
        trigger_after_target "W0103" ["~ DO buy 1 STOP -1% TP 2% WHEN rsi(14, 5m) > 70"]
        enters_daily "W0310" [
            "~ DO buy 1 STOP trail 3%",
            "~ DO buy 1 @ 410 STOP 395 TP 420",
            "~ DO buy 1 ATM C 30dte EXIT dte <= 7",
            "activeWindow daily 10:00-15:00 ET onClose flatten\n~ DO buy 1 ATM C 30dte",
        ]
    }

    #[test]
    fn a_plan_that_says_when_or_how_often_gets_no_warning() {
        for clauses in [
            "once DO buy 1 STOP -1%",
            "WHEN true DO buy 1 STOP -1%",
            "for 2d DO buy 1 STOP -1%",
            "repeat 2 DO buy 1 STOP -1%",
            "DO hold 1 STOP -1%",
            "DO buy 1 @ stop HOD STOP -1%",
            "DO buy 1 @ 410 STOP 395",
            "DO buy 1 ATM C 30dte",
            "DO buy 1 STOP -1% PLAN b budget 0.5R once DO buy 1 STOP -1% ARM a",
            "DO buy 1 TP 1% STOP -1% EXIT T-5 WHEN gap > 0",
        ] {
            assert_eq!(analyse(&format!("USING XYZ PLAN a budget 0.5R {clauses}")).diagnostics, [], "{clauses}");
        }
    }
}
