//! `DO hold`, which trades the difference between what a plan has and a size.

use super::pricing::Order;
use super::written::ticket_of;
use crate::check::checker::Checker;
use crate::check::expression::algebra::Readings;
use crate::check::expression::value::{Place, Value};
use crate::check::typed::{Leg, OrderKind, Size, Ticket, Type};
use crate::diagnostic::Diagnostic;
use crate::market::Number;
use crate::syntax::ast::{self, ClauseWord};

impl Checker<'_> {
    pub(super) fn hold(&mut self, written: &ast::Ticket, at: Place) -> Option<Ticket> {
        let leg = &written.legs[0];
        let size = self.expr(&leg.size, at).and_then(|value| self.held_size(value));
        let (side, pricing) = (self.side(leg), self.pricing(written.pricing.as_ref(), Order::Entry, at)?);
        if !pricing.is_market() && pricing.kind != OrderKind::OnClose {
            let error = Diagnostic::error("E0420", pricing.span, "`hold` may buy or sell, so no one price suits it");
            return self.refuse(error.label("not here").help("leave the price out, or write `@ moc` for the close"));
        }
        Some(Ticket { legs: vec![Leg { span: leg.span, side: side?, size: size?, option: None }], pricing })
    }

    fn held_size(&mut self, value: Value) -> Option<Size> {
        if self.constant(value).is_some_and(|size| size < Number::ZERO) {
            let error = value.error("E0309", "a size to hold cannot be negative").label("this holds nothing");
            return self.refuse(error.help("to gain from a fall, write `hold short` with a STOP and `RISK shorts`"));
        }
        let is_ratio = value.ty() == Type::Number && value.readings.has(Type::Percent);
        let (label, help) = match value.ty() {
            _ if value.traits.in_r => ("this is a risk", "write `hold 50%`, `hold $5000` or `hold 100`"),
            ty if ty == Type::Percent || is_ratio && value.traits.of_a_percent => {
                return Some(Size::OfEquity(self.read_as(value, Type::Percent).id));
            }
            _ if is_ratio => (
                "this ratio could be a weight or a count",
                "for a weight, start with `100% *`; for so many dollars' worth, write `hold $1000`",
            ),
            ty if ty == Type::Money || value.readings == Readings::DOLLARS => {
                return Some(Size::Notional(self.read_as(value, Type::Money).id));
            }
            ty if ty == Type::Number || value.readings.has(Type::Quantity) => {
                return self.quantity(value, false).map(Size::Quantity);
            }
            ty => (ty.described(), "write `hold 50%`, `hold $5000` or `hold 100`"),
        };
        let error = value.error("E0303", "a size to hold must be in percent, dollars or shares");
        self.refuse(error.label(label).help(help))
    }

    /// Whether the plan has `DO hold`, beside which no other clause may open legs.
    pub(super) fn holding_plan(&mut self, plan: &ast::Plan) -> bool {
        let Some(hold) = plan.clauses.iter().find_map(|clause| ticket_of(clause)?.hold) else { return false };
        let adds = |word: ClauseWord| word.has_ticket() && word != ClauseWord::Do;
        if let Some(other) = plan.clauses.iter().find(|clause| clause.kind.word().is_some_and(adds)) {
            let message = format!("a plan with `hold` has no {}", self.quote(other.keyword));
            let error = Diagnostic::error("E0420", other.keyword, message).label("a second say in what it holds");
            self.report(error.also(hold, "this sets all of it").help("give it a plan of its own, or write `DO buy`"));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};
    use crate::check::typed::{Side, Size};

    rules! {
        more_than_a_size "E0420" ["~ DO hold 10 @ mid", "~ DO hold 10 RELOAD WHEN spot > 1 buy 1", "~ DO hold 100 WRITE 1 +1 C 7dte"]
    }

    #[test]
    fn a_size_to_hold_is_any_sum_in_percent_dollars_or_shares() {
        let size = |text| accepted(&format!("~ DO hold {text} @ moc")).plans[0].tickets[0].legs[0].size;
        for weight in ["0%", "if(gap > 0, 50%, 0)", "1% / gap", "min(100%, 1% / gap)", "100% * (1 / gap) / 4"] {
            assert!(matches!(size(weight), Size::OfEquity(_)), "{weight}");
        }
        assert!(matches!(["$500", "equity / 2"].map(size), [Size::Notional(_), Size::Notional(_)]));
        assert!(matches!(["if(gap > 0, 10, 0)", "$500 / spot"].map(size), [Size::Quantity(_), Size::Quantity(_)]));
    }

    #[test]
    fn a_declared_name_wins_over_the_words_of_hold() {
        let side = |text| accepted(text).plans[0].side();
        assert_eq!(side("RISK shorts 50% ~ DO hold short 10% STOP 5%"), Side::Sell);
        assert_eq!(side("PARAM short = 5 ~ DO hold short * 2"), Side::Buy);
        assert_eq!(side("PARAM budget = 5% PARAM hold = 2 PARAM cash = 1 ~ DO hold budget * hold * cash"), Side::Buy);
    }
}
