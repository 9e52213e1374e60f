//! A ticket: the size, strike and expiry of each leg.

use super::pricing::Order;
use crate::check::checker::{Checker, every, optional};
use crate::check::expression::algebra::Readings;
use crate::check::expression::value::{Place, Role, Value};
use crate::check::names::Word;
use crate::check::typed::{Ceiling, ExprId, Leg, OptionLeg, Side, Size, Strike, Ticket, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Calendar, Number};
use crate::syntax::ast::{self, Expr};

const FURTHEST_STRIKE: i64 = 10_000;

/// What a plan lays down for its tickets. A part is empty where a fault hides it.
#[derive(Clone, Copy)]
pub struct Terms {
    pub at: Place<'static>,
    /// With where it is written.
    pub budget: Option<(Ceiling, Span)>,
    /// That of `USING`, which need not have one.
    pub expiry: Option<Option<u32>>,
}

impl Checker<'_> {
    pub fn ticket(&mut self, written: &ast::Ticket, mut terms: Terms) -> Option<Ticket> {
        if written.hold.is_some() {
            return self.hold(written, terms.at);
        }
        let is_plain = matches!(&written.legs[..], [only] if only.option.is_none());
        let pricing =
            self.pricing(written.pricing.as_ref(), if is_plain { Order::Entry } else { Order::Legs }, terms.at);
        let first_option = written.legs.iter().position(|leg| leg.option.is_some());
        if let Some(place) = first_option {
            self.may_have_options(written.legs[place].span)?;
        }
        let legs = every(written.legs.iter().enumerate().map(|(place, leg)| {
            let role = if first_option < Some(place) { Role::LaterStrike } else { Role::Plain };
            let option = optional(leg.option.as_ref(), |option| self.option_leg(option, leg.span, role, &mut terms));
            let size = self.size(leg, place == 0, terms);
            let side = self.side(leg)?;
            Some(Leg { span: leg.span, side, size: size?, option: option? })
        }));
        Some(Ticket { legs: legs?, pricing: pricing? })
    }

    fn size(&mut self, leg: &ast::Leg, is_first: bool, terms: Terms) -> Option<Size> {
        let value = self.expr(&leg.size, terms.at)?;
        let is_share = value.ty() == Type::Percent;
        let is_money = value.readings == Readings::DOLLARS || value.ty() == Type::Money || is_share;
        if !is_money && !value.readings.has(Type::Quantity) && value.ty() != Type::Number {
            let error = self.wrong_type(value, "a size", "a quantity, an amount of money or a share of equity");
            return self.refuse(
                error.help("write `buy 100` for a count, `buy $5000` or `buy 25%` to spend, or `buy 0.2R` to risk"),
            );
        }
        match self.constant(value).or(self.constant_r(value)) {
            Some(size) if size < Number::ZERO && leg.option.is_none() && leg.side.value == Side::Buy => {
                return self.bare_sale(leg.span);
            }
            Some(size) if size <= Number::ZERO => return self.out_of_range(value, "a size", "above zero"),
            _ => {}
        }
        if !is_money {
            return self.quantity(value, leg.option.is_some()).map(Size::Quantity);
        }
        if !is_first {
            let error =
                value.error("E0314", "only a ticket's first leg can be sized in money").label("must be a count");
            return self
                .refuse(error.help("the first leg then stands for one, and the others are ratios to it, such as `1`"));
        }
        if is_share {
            return Some(Size::OfEquity(value.id));
        }
        if let Some((size, (Ceiling::InR(budget), span))) = self.constant_r(value).zip(terms.budget)
            && size > budget
        {
            let error = value.error("E0403", format!("this size risks {size}R, but the plan's budget is {budget}R"));
            return self
                .refuse(error.label("too much").also(span, "the budget").help("lower the size, or raise the budget"));
        }
        let id = self.read_as(value, Type::Money).id;
        Some(if value.traits.in_r { Size::Risk(id) } else { Size::Notional(id) })
    }

    pub(super) fn quantity(&mut self, value: Value, is_option: bool) -> Option<ExprId> {
        let calendar = if is_option { Some(Calendar::Nyse) } else { self.calendar };
        let splits_a_lot =
            |(size, calendar): &(Number, Calendar)| size.billionths() % calendar.row().terms.lot.billionths() != 0;
        let Some((size, calendar)) = self.constant(value).zip(calendar).filter(splits_a_lot) else {
            return Some(self.read_as(value, Type::Quantity).id);
        };
        let (message, help) = match calendar {
            Calendar::Crypto => ("the smallest part of a coin is 0.00000001", "round it to eight places"),
            Calendar::Forex => ("a size counts units of the first currency", "for a tenth of a lot, write `10000`"),
            _ if is_option || calendar == Calendar::Futures => {
                ("contracts are traded whole", "write a whole number, or size by risk: `0.2R`")
            }
            _ => (
                "shares are traded whole",
                "write a whole number, or size by risk (`0.2R`); for a coin, add `crypto` to USING",
            ),
        };
        self.refuse(value.error("E0313", message).label(format!("this is {size}")).help(help))
    }

    /// Leaves the leg's expiry in `terms` for the next.
    fn option_leg(&mut self, leg: &ast::OptionLeg, span: Span, role: Role, terms: &mut Terms) -> Option<OptionLeg> {
        let strike = self.strike(&leg.strike, Place { role, ..terms.at });
        let days = match (&leg.expiry, terms.expiry) {
            (Some(expiry), _) => self.expiry(expiry, terms.at),
            (None, Some(None)) => {
                let error = Diagnostic::error("E0210", span, "this option has no expiry").label("which expiry?");
                self.refuse(error.help("add one to the leg (`buy 1 ATM C 7dte`) or to USING (`USING SPY 0dte`)"))
            }
            (None, inherited) => inherited.flatten(),
        };
        terms.expiry = days.map(Some);
        Some(OptionLeg { strike: strike?, right: leg.right.value, days_to_expiry: days? })
    }

    fn strike(&mut self, expr: &Expr, at: Place) -> Option<Strike> {
        if self.word(expr, at) == Some(Word::AtTheMoney) {
            return Some(Strike::Offset(0));
        }
        let value = self.expr(expr, at)?;
        if value.readings == Readings::BARE && value.traits.sign.is_some() {
            let offset = self.whole_value(value, -FURTHEST_STRIKE..=FURTHEST_STRIKE, "a count of strikes")?;
            return Some(Strike::Offset(offset as i32));
        }
        if value.ty() == Type::Delta {
            let delta = self.known_now(value, "a strike's delta")?.abs();
            if delta == Number::ZERO || delta >= Number::whole(1) {
                return self.out_of_range(value, "a strike's delta", "between 0delta and 100delta");
            }
            return Some(Strike::Delta(delta));
        }
        if value.readings == Readings::DOLLARS && value.traits.sign.is_some() {
            let error =
                value.error("E0303", "a strike with a sign counts strikes, not dollars").label("this is in dollars");
            return self.refuse(error.help("write `+2` for two strikes up, or `(spot + 2)` for two dollars"));
        }
        if !value.readings.has(Type::Price) || value.ty() == Type::Distance {
            let error = self.wrong_type(value, "a strike", "ATM, a count of strikes, a delta or a price");
            return self.refuse(error.help("write it like `ATM`, `+2`, `25delta`, `520` or `(spot + 2%)`"));
        }
        if self.constant(value).is_some_and(|price| price <= Number::ZERO) {
            return self.out_of_range(value, "a strike's price", "above zero");
        }
        self.doubt_fraction(value, |_, delta| format!("`{delta}delta`"));
        self.fitted(value, Type::Price).map(|price| Strike::Near(price.id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{accepted, rules};

    rules! {
        no_expiry "E0210" ["~ DO buy 1 ATM C, sell 1 +2 C"]
        fraction_of_a_lot "E0313" ["~ DO buy 1.5", "~ DO buy 0.5 ATM C 0dte", "USING BTC crypto PLAN a budget 1R DO buy 0.000000001"]
        money_on_a_later_leg "E0314" ["~ DO buy 1 ATM C 0dte, buy 0.1R ATM P"]
        size_over_budget "E0403" ["~ DO buy 0.6R"]
    }

    #[test]
    fn a_size_is_classed_through_names() {
        let size =
            |value| accepted(&format!("PARAM p = {value} LET s = p / 2 ~ DO buy s")).plans[0].tickets[0].legs[0].size;
        assert!(matches!(
            [size("10"), size("$5000"), size("0.2R")],
            [Size::Quantity(_), Size::Notional(_), Size::Risk(_)]
        ));
    }

    #[test]
    fn strikes_are_classed_and_an_expiry_passes_down_the_legs() {
        let text = "USING XYZ 7dte PARAM d = 16delta PLAN a budget 1R DO buy 2 +1 C, sell 1 d P 45dte, buy 1 (prev - 5) P, buy 1 ATM P";
        let legs: Vec<_> = accepted(text).plans[0].tickets[0].legs.iter().map(|leg| leg.option.unwrap()).collect();
        assert_eq!(legs.iter().map(|leg| leg.days_to_expiry).collect::<Vec<_>>(), [7, 45, 45, 45]);
        assert!(matches!(
            legs.iter().map(|leg| leg.strike).collect::<Vec<_>>()[..],
            [Strike::Offset(1), Strike::Delta(Number(160_000_000)), Strike::Near(_), Strike::Offset(0)]
        ));
    }
}
