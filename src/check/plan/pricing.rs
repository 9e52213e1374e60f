//! What follows `@`: a limit and its modifiers, a stop entry, or market on close.

use crate::check::checker::{Checker, every, optional};
use crate::check::expression::value::{Owner, Place, Role, Sign, Value};
use crate::check::names::{Meaning, Word};
use crate::check::typed::{Escalation, ExprId, OrderKind, Pricing, Type};
use crate::diagnostic::Diagnostic;
use crate::market::{Duration, Number};
use crate::syntax::ast::{self, Expr};

/// What is being priced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// A ticket of one leg of shares or coins.
    Entry,
    /// Any other ticket.
    Legs,
    Target,
    Exit,
}

impl Checker<'_> {
    pub fn pricing(&mut self, written: Option<&ast::Pricing>, order: Order, at: Place) -> Option<Pricing> {
        let Some(written) = written else { return Some(Pricing::default()) };
        let (at, span) = (Place { role: Role::OrderPrice, ..at }, written.limit.span);
        let kind = match written.stop {
            Some(_) => OrderKind::Stop,
            None if self.word(&written.limit, at) == Some(Word::OnClose) => OrderKind::OnClose,
            None if self.is_bare_close(&written.limit) && misfit(OrderKind::OnClose, order, at).is_none() => {
                let error = Diagnostic::error("E0306", span, "the session's close is not known when an order is sent");
                let help = "write `moc` to trade at the close, or `close(1d)` for a limit at the last one";
                return self.refuse(error.label("no price yet").help(help).replace_with("moc"));
            }
            None => return self.limit_order(written, at),
        };
        let has_modifier = written.peg.is_some()
            || written.cap.is_some()
            || written.floor.is_some()
            || !written.escalations.is_empty();
        let modified = ("takes nothing after its price", "leave out `peg`, `fix`, `cap`, `floor` and `esc`");
        if let Some((fault, help)) = misfit(kind, order, at).or(has_modifier.then_some(modified)) {
            let word = if kind == OrderKind::Stop { "stop" } else { "moc" };
            let error = Diagnostic::error("E0416", written.stop.unwrap_or(span), format!("`@ {word}` {fault}"));
            return self.refuse(error.label("not here").help(help));
        }
        let limit = optional(written.stop, |_| self.price(&written.limit, at))?.map(|price| price.id);
        Some(Pricing { kind, limit, span, ..Pricing::default() })
    }

    fn is_bare_close(&self, expr: &Expr) -> bool {
        let ast::ExprKind::Name(name) = &expr.kind else { return false };
        matches!(self.meaning(name, false, &[]), Some(Meaning::Builtin(builtin)) if builtin.signature == "close")
    }

    fn limit_order(&mut self, written: &ast::Pricing, at: Place) -> Option<Pricing> {
        let limit = self.limit(&written.limit, at);
        let [cap, floor] =
            [&written.cap, &written.floor].map(|bound| optional(bound.as_ref(), |bound| self.price(bound, at)));
        let escalations = every(written.escalations.iter().map(|step| {
            let (limit, after) = (self.limit(&step.limit, at), self.wait(&step.after, at));
            Some(Escalation { limit: limit?, after: after? })
        }));
        let (limit, cap, floor, mut escalations) = (limit?, cap?, floor?, escalations?);
        if let Some((cap, floor)) = cap.zip(floor)
            && self.constant(cap).zip(self.constant(floor)).is_some_and(|(cap, floor)| cap < floor)
        {
            let error = cap.error("E0413", "this cap is below its floor").label("the highest price");
            return self.refuse(error.also(floor.place(), "the lowest").help("swap them"));
        }
        escalations.sort_by_key(|step| step.after);
        let (peg, [cap, floor]) = (written.peg.map(|peg| peg.value), [cap, floor].map(|it| it.map(|bound| bound.id)));
        Some(Pricing { kind: OrderKind::Plain, limit, span: written.limit.span, peg, cap, floor, escalations })
    }

    fn wait(&mut self, expr: &Expr, at: Place) -> Option<Duration> {
        const WHAT: &str = "the wait of `esc`";
        self.needs_unit(expr, 's', at, WHAT)?;
        self.positive_duration(expr, at, WHAT).map(|(length, _)| length)
    }

    /// A price, or none for `mkt`.
    fn limit(&mut self, expr: &Expr, at: Place) -> Option<Option<ExprId>> {
        if self.word(expr, at) == Some(Word::Market) { Some(None) } else { Some(Some(self.price(expr, at)?.id)) }
    }

    fn price(&mut self, expr: &Expr, at: Place) -> Option<Value> {
        let value = self.typed(expr, Type::Price, at, "an order's price")?;
        if value.traits.sign == Some(Sign::Minus) || self.constant(value).is_some_and(|price| price < Number::ZERO) {
            let error = value.error("E0309", "an order's price cannot be negative").label("below zero");
            return self.refuse(error.help("write the debit paid or, when the first leg sells, the credit received"));
        }
        Some(value)
    }
}

/// Why a stop entry or a closing order cannot stand there, and what can.
fn misfit(kind: OrderKind, order: Order, at: Place) -> Option<(&'static str, &'static str)> {
    const FOR_SHARES: &str = "is for one leg of shares or coins";
    let has_options = at.owner == Owner::Plan { options: Some(true) };
    Some(match (kind, order) {
        (OrderKind::Stop, Order::Target | Order::Exit) => {
            ("is for entries", "to leave at a price, write a STOP or a TP")
        }
        (OrderKind::Stop, Order::Legs) => (FOR_SHARES, "wait for the price in a trigger, as in `WHEN spot > 510`"),
        (_, Order::Target) => ("is for entries and EXITs", "write `EXIT spot > 510 @ moc`"),
        (_, Order::Legs) => (FOR_SHARES, "send the ticket near the close, with `WHEN T-5`"),
        (_, Order::Exit) if has_options => (FOR_SHARES, "close options near the close, with `EXIT T-5`"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::OrderKind::*;
    use crate::check::testing::{accepted, analyse, rules};

    rules! {
        bounds_of_a_price "E0413" ["~ DO buy 1 @ mid cap 99 floor 100"]
        misplaced_kind "E0416" [
            "~ DO buy 1 EXIT gap > 1% @ stop 99",
            "~ DO buy 1 ATM C 7dte @ stop 2",
            "~ DO buy 1 @ stop 101 cap 102",
            "~ DO buy 1 TP 1% @ moc",
            "~ DO buy 1 ATM C 7dte @ moc",
            "~ DO buy 1 ATM C 7dte EXIT dte < 2 @ moc",
            "~ DO buy 1 @ moc esc mkt 30s",
            "~ WHEN gap > 1% DO buy 1 STOP VWAP fix WHEN pnl > $5",
        ]
    }

    #[test]
    fn a_market_order_may_be_bounded() {
        let document = accepted("~ DO buy 1 @ mkt cap 101 esc ask 30s EXIT T-10 @ mkt floor 99");
        let pricing = &document.plans[0].tickets[0].pricing;
        assert!(pricing.limit.is_none() && pricing.cap.is_some() && pricing.escalations.len() == 1);
    }

    #[test]
    fn an_entry_is_classed_by_its_price_and_a_name_wins() {
        for (names, price, expected) in [
            ("", "stop HOD + 1c", (Stop, true)),
            ("", "moc", (OnClose, false)),
            ("LET late = moc", "late", (OnClose, false)),
            ("LET moc = 5", "moc", (Plain, true)),
            ("LET close = 5", "close", (Plain, true)),
        ] {
            let document = accepted(&format!("{names} ~ DO buy 1 @ {price}"));
            let pricing = &document.plans[0].tickets[0].pricing;
            assert_eq!((pricing.kind, pricing.limit.is_some()), expected, "{price}");
        }
    }

    #[test]
    fn the_close_as_a_price_is_mended_to_moc() {
        for clauses in ["@ close", "EXIT days_held > 1 @ close"] {
            let analysis = analyse(&format!("~ DO buy 1 {clauses} STOP -1%"));
            assert_eq!(analysis.diagnostics[0].sure_fix().unwrap().edits[0].text, "moc");
        }
    }
}
