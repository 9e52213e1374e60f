//! Warns of an `EXIT` at a time of day that comes after an early close.

use super::claim::mirrored;
use super::schedule::{Stretch, clock_range, length, seconds};
use super::terms::Interval;
use crate::check::typed::{Comparison, ExprId, ExprKind, Exprs, Phase, Plan};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, Duration, OnClose, TimeOfDay, Window};

struct Times {
    calendar: Calendar,
    early_close: TimeOfDay,
    /// Each comparison that waits past an early close, and for what time.
    late: Vec<(Span, Interval)>,
    counts_back: bool,
}

pub fn warnings(
    exprs: &Exprs,
    plan: &Plan,
    active: &[Stretch],
    windows: &[Window],
    calendar: Calendar,
) -> Vec<Diagnostic> {
    let Some(early_close) = calendar.row().early_close else { return Vec::new() };
    let mut times = Times { calendar, early_close, late: Vec::new(), counts_back: false };
    plan.exits.iter().filter(|exit| exit.frac.is_none()).for_each(|exit| times.gather(exprs, exit.when));
    let flattens = !windows.is_empty() && windows.iter().all(|window| window.on_close == OnClose::Flatten);
    if flattens || times.counts_back {
        return Vec::new();
    }
    // A time that no day reaches has a warning of its own.
    times.late.retain(|(_, time)| active.iter().any(|stretch| time.low <= stretch.last.0));
    times.late.into_iter().map(|(span, time)| warning(span, minutes_left(time, active), plan, early_close)).collect()
}

fn warning(span: Span, minutes: Option<i128>, plan: &Plan, early_close: TimeOfDay) -> Diagnostic {
    let message = format!("a half day closes at {early_close}, before this EXIT's time");
    let warning = Diagnostic::warning("W0502", span, message).label("on such a day the position stays open overnight");
    let Some(minutes) = minutes else {
        return warning.help("add an exit that counts back from the end of trading, such as `EXIT T-10`");
    };
    let text = format!("T-{minutes}");
    let warning = warning.help(format!("`{text}` is the same time on a full day, and moves with an early close"));
    // A `LET` may have other uses, which should keep their time.
    if plan.span.encloses(span) {
        warning.replace_with(text)
    } else {
        warning.choice(format!("write `{text}`"), span, text)
    }
}

/// The `n` of the `T-n` that is this time on every full day, if there is one.
fn minutes_left(time: Interval, active: &[Stretch]) -> Option<i128> {
    let ([Stretch { end: Some(end), .. }], true) = (active, time.low == time.high) else { return None };
    let (left, minute) = (end - time.low, length(Duration::minutes(1)));
    (left % minute == 0).then_some(left / minute)
}

impl Times {
    fn gather(&mut self, exprs: &Exprs, id: ExprId) {
        match exprs[id].kind {
            ExprKind::And(a, b) | ExprKind::Or(a, b) => [a, b].into_iter().for_each(|part| self.gather(exprs, part)),
            ExprKind::Phase(Phase::Close) => self.counts_back = true,
            ExprKind::Compare(comparison, a, b) => {
                self.compare(comparison, &exprs[a].kind, &exprs[b].kind, exprs[id].span);
                self.compare(mirrored(comparison), &exprs[b].kind, &exprs[a].kind, exprs[id].span);
            }
            ExprKind::CrossesAbove(a, b) => {
                self.compare(Comparison::Greater, &exprs[a].kind, &exprs[b].kind, exprs[id].span)
            }
            _ => {}
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &ExprKind, right: &ExprKind, span: Span) {
        match (left, comparison, right) {
            (ExprKind::TimeLeft, Comparison::Less | Comparison::LessOrEqual, _) => self.counts_back = true,
            (
                ExprKind::TimeOfDay,
                Comparison::Greater | Comparison::GreaterOrEqual | Comparison::Equal,
                ExprKind::Clock(clock),
            ) => {
                let time = clock_range(clock, self.calendar);
                if time.low + i128::from(comparison == Comparison::Greater) > seconds(self.early_close) {
                    self.late.push((span, time));
                }
            }
            _ => {}
        }
    }
}
