//! Warns of text that is sound, but is nearly always a slip for something else.

use super::claim::mirrored;
use super::{Outline, levels};
use crate::check::checker::Checker;
use crate::check::typed::{
    Arithmetic, Comparison, Document, ExprId, ExprKind, Exprs, MarketSeries, Plan, Priority, Timeframe, TradeSeries,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, CalendarWord, Cycle, Number, TimeOfDay, Zone};
use crate::syntax::ast::{ClauseWord, Statement, StatementKind};

pub fn warnings(checker: &Checker, written: &Outline, document: &Document) -> Vec<Diagnostic> {
    let mut warnings = captured_usings(written);
    for plan in &document.plans {
        warnings.extend(unsigned_losses(&checker.exprs, plan));
        warnings.extend(premiums_as_spot(&checker.exprs, plan));
        warnings.extend(levels::warnings(checker, plan));
        warnings.extend(rank_as_priority(checker, plan));
        warnings.extend(unfinished_bars(&checker.exprs, plan));
    }
    if checker.calendar == Some(Calendar::Nyse) {
        warnings.extend(night_times(checker, written));
    }
    warnings
}

/// A `USING` after a plan looks like the heading of the plan or wake below it.
fn captured_usings(written: &Outline) -> Vec<Diagnostic> {
    let has_symbol = |statement: &&Statement| matches!(statement.kind, StatementKind::Plan(_) | StatementKind::Wake(_));
    let users: Vec<_> = written.statements.iter().copied().filter(has_symbol).collect();
    let neighbours = users.array_windows().filter(|[plan, next]| plan.span.file == next.span.file);
    let warnings = neighbours.filter_map(|[statement, next]| {
        let StatementKind::Plan(plan) = &statement.kind else { return None };
        let using = plan.clauses.last().filter(|clause| clause.kind.word() == Some(ClauseWord::Using))?;
        let message = format!("this USING belongs to plan `{}`, which comes before it", plan.name.text);
        let warning = Diagnostic::warning("W0102", using.span, message).label("that plan trades this");
        Some(
            warning
                .also(next.keyword, "this keeps the document's symbol")
                .help("put it in the plan that it is for, before the DO"),
        )
    });
    warnings.collect()
}

/// `priority (rank(x))`.
fn rank_as_priority(checker: &Checker, plan: &Plan) -> Option<Diagnostic> {
    let Priority::Computed(priority) = plan.priority else { return None };
    let (ExprKind::Rank(..), span) = (&checker.exprs[priority].kind, checker.exprs[priority].span) else { return None };
    let warning = Diagnostic::warning("W0308", span, "the higher priority goes first, and the best rank is 1");
    Some(warning.label("the worst goes first").help(format!("write `priority (-{})`", checker.excerpt(span))))
}

/// `WHEN month_end AND close(1mo) > …`, or the same series in the size.
fn unfinished_bars(exprs: &Exprs, plan: &Plan) -> Vec<Diagnostic> {
    let size = plan.tickets.first().map(|ticket| ticket.legs[0].size.amount());
    let others = plan.exits.iter().map(|exit| exit.when).chain(plan.reloads.iter().map(|reload| reload.when));
    let triggers = plan.when.map(|when| (when, size)).into_iter().chain(others.map(|when| (when, None)));
    let mut warnings = Vec::new();
    for (when, size) in triggers {
        for (word, cycle, name) in
            [(CalendarWord::MonthEnd, Cycle::Months(1), "month"), (CalendarWord::WeekEnd, Cycle::Weeks(1), "week")]
        {
            let Some(end) = exprs.nodes_of(when).find(|expr| expr.kind == ExprKind::Calendar(word)) else { continue };
            let mut nodes = [when].into_iter().chain(size).flat_map(|id| exprs.nodes_of(id));
            let series = nodes.find(|expr| expr.kind.timeframe() == Some(Timeframe::Calendar(cycle)));
            warnings.extend(series.map(|series| {
                Diagnostic::warning("W0505", end.span, format!("on the {name}'s last day, its bar is not finished"))
                    .label("before that day's close")
                    .also(series.span, format!("this reads the {name} before"))
                    .help(format!("write `{name}_start` to act as soon as the bar is finished"))
            }));
        }
    }
    warnings
}

/// `EXIT pnl < 0.25R`.
fn unsigned_losses(exprs: &Exprs, plan: &Plan) -> Vec<Diagnostic> {
    let mut open: Vec<_> = plan.exits.iter().map(|exit| exit.when).collect();
    let mut warnings = Vec::new();
    while let Some(id) = open.pop() {
        match exprs[id].kind {
            ExprKind::Or(a, b) => open.extend([a, b]),
            ExprKind::Compare(comparison, a, b)
                if is_under_a_gain(exprs, comparison, a, b) || is_under_a_gain(exprs, mirrored(comparison), b, a) =>
            {
                let warning = Diagnostic::warning("W0305", exprs[id].span, "this EXIT closes each trade as it opens");
                warnings.push(
                    warning
                        .label("a new trade has gained less than this")
                        .help("a loss has a minus, as in `pnl < -0.25R`"),
                );
            }
            _ => {}
        }
    }
    warnings
}

fn is_under_a_gain(exprs: &Exprs, comparison: Comparison, left: ExprId, right: ExprId) -> bool {
    matches!(comparison, Comparison::Less | Comparison::LessOrEqual)
        && exprs[left].kind == ExprKind::Trade(TradeSeries::Pnl)
        && matches!(exprs[right].kind, ExprKind::Const(gain) | ExprKind::Risk(gain) if gain > Number::ZERO)
}

/// `spot < basis - 1%`, where the plan holds only options.
fn premiums_as_spot(exprs: &Exprs, plan: &Plan) -> Vec<Diagnostic> {
    use ExprKind::*;
    let buys_shares = plan.tickets.iter().flat_map(|ticket| &ticket.legs).any(|leg| leg.option.is_none());
    if plan.tickets.is_empty() || buys_shares || plan.write.is_some() {
        return Vec::new();
    }
    let mut open = [&plan.invalidates[..], &plan.cancels].concat();
    open.extend(plan.exits.iter().map(|exit| exit.when));
    open.extend(plan.reloads.iter().map(|reload| reload.when));
    open.extend(plan.rolls.iter().map(|roll| roll.when));
    open.extend(plan.stops.iter().filter_map(|stop| stop.when));
    let mut warnings = Vec::new();
    while let Some(id) = open.pop() {
        match exprs[id].kind {
            And(a, b) | Or(a, b) => open.extend([a, b]),
            Not(a) | Held(a, _) | Within(a, _) => open.push(a),
            Compare(_, a, b) | CrossesAbove(a, b) | CrossesBelow(a, b) => {
                let beside_spot = |(spot, other): (ExprId, _)| {
                    premium(exprs, other).filter(|_| exprs[spot].kind == Market(MarketSeries::Spot))
                };
                warnings.extend([(a, b), (b, a)].into_iter().find_map(beside_spot).map(|premium| {
                    Diagnostic::warning(
                        "W0304",
                        premium,
                        "this is a price of the options, but `spot` is the underlier's",
                    )
                    .label("the premium")
                    .help("for the underlier's price at the entry, write `last_when(position == 0, spot)`")
                }));
            }
            _ => {}
        }
    }
    warnings
}

/// The entry price that this is, give or take a step. A strike plus the premium is a fair price of the underlier.
fn premium(exprs: &Exprs, id: ExprId) -> Option<Span> {
    use Arithmetic::{Multiply, ScaleDown, ScaleUp, Subtract};
    match exprs[id].kind {
        ExprKind::Trade(TradeSeries::Basis | TradeSeries::AverageFillPrice | TradeSeries::LastFillPrice) => {
            Some(exprs[id].span)
        }
        ExprKind::Arithmetic(Subtract | ScaleUp | ScaleDown, price, _) => premium(exprs, price),
        ExprKind::Arithmetic(Multiply, a, b) => premium(exprs, a).or_else(|| premium(exprs, b)),
        _ => None,
    }
}

/// `clock > 2:30`, and a window of `9:30-4:00`.
fn night_times(checker: &Checker, written: &Outline) -> Vec<Diagnostic> {
    let new_york = Zone::new_york();
    let is_literal = |span| checker.text(span).starts_with(|first: char| first.is_ascii_digit());
    let in_expressions = checker.exprs.0.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Clock(clock) if clock.zone.as_ref().is_none_or(|zone| *zone == new_york) && is_literal(expr.span) => {
            Some((clock.time, expr.span))
        }
        _ => None,
    });
    let window_ends = written.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::ActiveWindow(window) if window.zone.value == new_york => {
            Some((window.end.value, window.end.span))
        }
        _ => None,
    });
    let at_night = |(time, _): &(TimeOfDay, Span)| (TimeOfDay::at(1, 0)..=TimeOfDay::at(4, 0)).contains(time);
    let warnings = in_expressions.chain(window_ends).filter(at_night).map(|(time, span)| {
        let afternoon = TimeOfDay { seconds: time.seconds + TimeOfDay::at(12, 0).seconds };
        Diagnostic::warning("W0503", span, format!("{time} is in the night, when the market is closed"))
            .label("times are on the 24-hour clock")
            .help(format!("for the afternoon, write `{afternoon}`"))
            .replace_with(afternoon.to_string())
    });
    warnings.collect()
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        rank_as_priority "W0308" ["~ priority (rank(gap)) DO buy 1 STOP -1%"]
        unfinished_bar "W0505" [
            "~ WHEN month_end AND close(1mo) > sma(10, 1mo) DO buy 1 STOP -1%",
            "~ WHEN week_end DO hold if(rsi(4, 1w) < 30, 1, 0)",
        ]
    }
}
