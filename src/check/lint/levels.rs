//! Warns of a level that seems to move but does not, and of a price that was meant as a stop entry.

use super::claim::mirrored;
use crate::check::checker::Checker;
use crate::check::typed::{
    Arithmetic, BarField, Comparison, ExprId, ExprKind, Exprs, IndicatorKind, Level, MarketSeries, OrderKind, Plan,
    Side, Ticket, Type,
};
use crate::diagnostic::Diagnostic;

pub fn warnings(checker: &Checker, plan: &Plan) -> Vec<Diagnostic> {
    let stops = || plan.stops.iter().filter(|stop| stop.when.is_none()).map(|stop| stop.level);
    let levels = plan.targets.iter().map(|target| target.level).chain(stops());
    let mut warnings: Vec<_> = levels.filter_map(|level| frozen_average(&checker.exprs, level)).collect();
    let breakout = Breakout { checker, side: plan.side() };
    let reloads = plan.reloads.iter().map(|reload| (&reload.ticket, Some(reload.when)));
    let tickets = plan.tickets.iter().map(|ticket| (ticket, plan.when)).chain(reloads);
    warnings.extend(tickets.filter_map(|(ticket, when)| breakout.limit(ticket, when)));
    // The stop of a stop entry may well lie at an older high.
    if plan.tickets.first().is_some_and(|entry| entry.pricing.kind != OrderKind::Stop) {
        warnings.extend(stops().filter_map(|level| breakout.stop(level, plan.when)));
    }
    warnings
}

fn frozen_average(exprs: &Exprs, level: Level) -> Option<Diagnostic> {
    (level.peg.is_none() && is_average(exprs, level.amount)).then(|| {
        Diagnostic::warning("W0306", level.span, "this level is read once, when the entry fills")
            .label("it will not follow the average")
            .help("add `peg` to follow it, or `fix` to keep its value at the entry")
            .choice("add `peg`", level.span.after(), " peg")
            .choice("add `fix`", level.span.after(), " fix")
    })
}

/// Whether it is a price that is made of an average of prices.
fn is_average(exprs: &Exprs, id: ExprId) -> bool {
    use ExprKind::*;
    exprs[id].ty == Type::Price
        && match exprs[id].kind {
            Market(MarketSeries::Vwap) | Indicator { kind: IndicatorKind::Sma | IndicatorKind::Ema, .. } => true,
            Of(a, _) => is_average(exprs, a),
            Arithmetic(_, a, b) | Lean(a, b, _) | If(_, a, b) => is_average(exprs, a) || is_average(exprs, b),
            _ => false,
        }
}

/// Looks for a past high in a purchase, and for a past low in a short.
struct Breakout<'a> {
    checker: &'a Checker<'a>,
    side: Side,
}

impl Breakout<'_> {
    fn limit(&self, ticket: &Ticket, when: Option<ExprId>) -> Option<Diagnostic> {
        let (pricing, is_plain) = (&ticket.pricing, matches!(&ticket.legs[..], [only] if only.option.is_none()));
        pricing.limit.filter(|limit| is_plain && pricing.kind == OrderKind::Plain && self.lies_ahead(*limit, when))?;
        let message = format!("a limit at a past {} fills at once, without waiting for it", self.extreme());
        let warning = Diagnostic::warning("W0307", pricing.span, message)
            .label("any better price fills it")
            .help(format!("to enter when the price gets there, write `@ stop {}`", self.checker.excerpt(pricing.span)));
        Some(warning.choice("add `stop`", pricing.span.before(), "stop "))
    }

    fn stop(&self, level: Level, when: Option<ExprId>) -> Option<Diagnostic> {
        self.lies_ahead(level.amount, when).then(|| {
            let message = format!("a STOP closes the position, and a past {} is on the winning side", self.extreme());
            let price = self.checker.excerpt(level.span);
            Diagnostic::warning("W0307", level.span, message)
                .label("the entry is refused until the price has passed this")
                .help(format!("to enter when the price gets there, end the ticket with `@ stop {price}`"))
        })
    }

    fn extreme(&self) -> &'static str {
        if self.side == Side::Buy { "high" } else { "low" }
    }

    /// Whether it is such an extreme, or a step beyond one. One that the trigger has already passed is a retest.
    fn lies_ahead(&self, price: ExprId, when: Option<ExprId>) -> bool {
        use {Arithmetic::*, ExprKind as E, MarketSeries::*};
        let side = match self.checker.exprs[price].kind {
            E::Bar { field: BarField::High, .. } | E::Market(HighOfDay | PriorHigh) | E::OpeningHigh(_) => Side::Buy,
            E::Bar { field: BarField::Low, .. } | E::Market(LowOfDay | PriorLow) | E::OpeningLow(_) => Side::Sell,
            E::Indicator { kind: IndicatorKind::Highest, .. } => Side::Buy,
            E::Indicator { kind: IndicatorKind::Lowest, .. } => Side::Sell,
            E::Arithmetic(Add | ScaleUp, from, _) if self.side == Side::Buy => return self.lies_ahead(from, None),
            E::Arithmetic(Subtract | ScaleDown, from, _) if self.side == Side::Sell => {
                return self.lies_ahead(from, None);
            }
            _ => return false,
        };
        let is_price = self.checker.exprs[price].ty == Type::Price;
        is_price && side == self.side && !when.is_some_and(|when| self.has_passed(when, price))
    }

    fn has_passed(&self, when: ExprId, price: ExprId) -> bool {
        let exprs = &self.checker.exprs;
        let (comparison, left, right) = match exprs[when].kind {
            ExprKind::And(a, b) => return self.has_passed(a, price) || self.has_passed(b, price),
            ExprKind::Held(a, _) | ExprKind::Within(a, _) => return self.has_passed(a, price),
            ExprKind::Compare(comparison, a, b) => (comparison, a, b),
            ExprKind::CrossesAbove(a, b) => (Comparison::Greater, a, b),
            ExprKind::CrossesBelow(a, b) => (Comparison::Less, a, b),
            _ => return false,
        };
        let is_beyond = |comparison| match self.side {
            Side::Buy => matches!(comparison, Comparison::Greater | Comparison::GreaterOrEqual),
            Side::Sell => matches!(comparison, Comparison::Less | Comparison::LessOrEqual),
        };
        let is_price = |id: ExprId| exprs[id].kind == exprs[price].kind;
        is_beyond(comparison) && is_price(right) || is_beyond(mirrored(comparison)) && is_price(left)
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{analyse, rules};

    rules! {
        frozen_average "W0306" ["~ DO buy 1 STOP -1% TP VWAP", "LET lower = ema(20, 5m) - 1%\n~ DO buy 1 STOP lower"]
        meant_as_a_stop_entry "W0307" [
            "~ DO buy 1 @ high(1d) + 1c STOP -1%",
            "~ DO buy 1 STOP highest(20, 1d)",
            "RISK shorts 50% ~ DO short 1 @ or_low(15m) STOP 1%",
        ]
    }

    #[test]
    fn what_is_meant_gets_no_warning() {
        for clauses in [
            "DO buy 1 STOP ema(20, 5m) peg TP VWAP fix",
            "DO buy 1 STOP basis - sma(9, 5m, high - low) TP prior_high",
            "WHEN gap > 1% DO buy 1 STOP -1% STOP VWAP WHEN pnl > $5",
            "DO buy 1 @ HOD - 1% STOP highest(22, 1d) - 3 * atr(22, 1d)",
            "DO buy 1 @ stop HOD STOP prior_high STOP basis WHEN pnl > $5",
            "WHEN spot > or_high(15m) AND gap > 0% DO buy 1 @ or_high(15m) STOP -1%",
            "WHEN prior_high < spot DO buy 1 STOP prior_high",
            "DO short 1 @ prior_high STOP HOD RISK shorts 5%",
        ] {
            assert_eq!(analyse(&format!("~ {clauses}")).diagnostics, [], "{clauses}");
        }
    }
}
