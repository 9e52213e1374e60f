//! What an author sees and when: views, wakes and the band.

use super::using::Market;
use crate::check::checker::{Checker, every, optional};
use crate::check::expression::value::{Owner, Place};
use crate::check::typed::{Band, Pane, View, Wake, WakeCause};
use crate::diagnostic::Span;
use crate::market::Duration;
use crate::syntax::ast::{self, Expr};
use crate::syntax::canonical_expression;

const AT: Place = Place::of(Owner::Author);

impl Checker<'_> {
    pub fn view(&mut self, view: &ast::View, span: Span) -> Option<View> {
        let budget = self.optional_count(&view.budget, 1, "a view's budget of tokens");
        let panes = every(view.panes.iter().map(|pane| self.pane(&pane.value)))?;
        Some(View { name: view.name.text.clone(), span, budget_tokens: budget?, panes })
    }

    fn pane(&mut self, pane: &ast::Pane) -> Option<Pane> {
        Some(match pane {
            ast::Pane::Tape { timeframe, rows } => {
                let (timeframe, rows) =
                    (self.timeframe_up_to_days(timeframe, AT), self.optional_count(rows, 1, "a count of rows"));
                Pane::Tape { timeframe: timeframe?, rows: rows? }
            }
            ast::Pane::Chain { strikes } => {
                Pane::Chain { strikes: self.optional_count(strikes, 1, "a count of strikes")? }
            }
            ast::Pane::Show(expr) => Pane::Show { value: self.expr(expr, AT)?.id, label: canonical_expression(expr) },
            ast::Pane::Levels => Pane::Levels,
            ast::Pane::Plans => Pane::Plans,
            ast::Pane::Fills => Pane::Fills,
            ast::Pane::Journal => Pane::Journal,
        })
    }

    pub fn wake(&mut self, wake: &ast::Wake, span: Span, market: Option<&Market>) -> Option<Wake> {
        let cause = match &wake.cause.value {
            ast::WakeCause::When(when) => self.condition(when, AT, "a trigger").map(|when| WakeCause::When(when.id)),
            ast::WakeCause::InMinutes(minutes) => self.minutes(minutes, AT).map(WakeCause::InMinutes),
            ast::WakeCause::AtClock(zone, time) => self.clock_in(*zone, time, AT).map(WakeCause::AtClock),
            ast::WakeCause::Every(step) => {
                self.positive_duration(step, AT, "the time after `every`").map(|(step, _)| WakeCause::Every(step))
            }
            ast::WakeCause::Invalid => None,
        };
        let view = optional(wake.deliver.as_ref(), |view| self.view_named(view));
        let priority = optional(wake.priority.as_ref(), |priority| self.priority(priority, AT));
        let budget = self.optional_count(&wake.budget, 0, "a count of wakes");
        Some(Wake {
            name: wake.name.text.clone(),
            span,
            using: market?.using.clone(),
            cause: cause?,
            view: view?,
            priority: priority?.unwrap_or(0),
            budget_per_session: budget?,
            is_urgent: wake.is_urgent,
        })
    }

    pub fn band(&mut self, band: &ast::Band, span: Span) -> Option<Band> {
        let spacing = optional(band.spacing.as_ref(), |spacing| Some(self.duration(spacing, AT, "a spacing")?.0));
        let backstop = optional(band.backstop.as_ref(), |backstop| self.backstop(backstop));
        let wakes = self.optional_count(&band.wakes, 0, "a count of wakes");
        Some(Band { span, kind: band.kind.value, spacing: spacing?, backstop: backstop?, wakes: wakes? })
    }

    fn backstop(&mut self, expr: &Expr) -> Option<Duration> {
        let (length, value) = self.duration(expr, AT, "a backstop")?;
        if length > Duration::ZERO && length <= Duration::DAY {
            return Some(length);
        }
        let error = value.error("E0507", "a backstop must be above zero and at most 24h").label("out of range");
        self.refuse(error.help("it wakes the author of a position left unwatched, and cannot be switched off"))
    }

    fn optional_count(&mut self, count: &Option<Expr>, fewest: u32, what: &str) -> Option<Option<u32>> {
        optional(count.as_ref(), |count| self.count(count, fewest, AT, what))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{accepted, rules};

    rules! { backstop "E0507" ["USING XYZ BAND day backstop 0s", "USING XYZ BAND swing backstop 25h"] }

    #[test]
    fn a_document_may_hold_only_wakes_and_views() {
        let document =
            accepted("USING XYZ VIEW a levels VIEW b show pnl WAKE w inMinutes 4320 DELIVER b WAKE x WHEN pnl < -0.5R");
        assert_eq!(
            (&document.wakes[0].cause, document.wakes[0].view),
            (&WakeCause::InMinutes(Duration::minutes(4320)), Some(1))
        );
    }
}
