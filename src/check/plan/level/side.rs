//! Whether a level lies on the side of the entry that its clause needs.

use super::{ONE, Position, Purpose};
use crate::check::checker::Checker;
use crate::check::expression::value::{Sign, Value};
use crate::check::typed::{Arithmetic, ExprKind, MarketSeries, TradeSeries, Type};
use crate::diagnostic::Diagnostic;
use crate::market::Number;

impl Checker<'_> {
    pub(super) fn signed_side(
        &mut self,
        value: Value,
        purpose: Purpose,
        waits: bool,
        lies_above: bool,
        is_short: bool,
    ) -> Option<()> {
        let size = self.constant(value);
        let sign = value.traits.sign.or(size.filter(|size| *size < Number::ZERO).map(|_| Sign::Minus));
        let (wrong, right) = if purpose == Purpose::Target { (Sign::Minus, '+') } else { (Sign::Plus, '-') };
        if size == Some(Number::ZERO) && (!waits || purpose == Purpose::Trail) {
            let error =
                value.error("E0406", format!("this {} lies at the entry price", purpose.keyword())).label("no room");
            return self.refuse(error.help("move it away; a break-even stop is `STOP basis WHEN fills.count > 1`"));
        }
        if sign == Some(wrong) && size != Some(Number::ZERO) && !is_short {
            let error = purpose.wrong_side(value);
            if waits && purpose == Purpose::Stop {
                return self.refuse(error.help("to keep a gain, name the price, as in `STOP basis + 1% WHEN …`"));
            }
            let error = error.help("a minus is the losing side and a plus the winning side; the sign may be left out");
            let flipped = self
                .text(value.span)
                .strip_prefix(if right == '+' { '-' } else { '+' })
                .map(|rest| format!("{right}{rest}"));
            return self.refuse(flipped.into_iter().fold(error, Diagnostic::replace_with));
        }
        if !lies_above && value.ty() == Type::Percent && size.is_some_and(|size| size.abs() > ONE) {
            return self.below_zero(value, purpose);
        }
        Some(())
    }

    pub(super) fn multiple_side(&mut self, value: Value, purpose: Purpose, lies_above: bool) -> Option<()> {
        let Some(multiple) = self.constant(value) else { return Some(()) };
        if multiple < Number::ZERO {
            return self.below_zero(value, purpose);
        }
        if multiple != ONE && (multiple > ONE) == lies_above {
            return Some(());
        }
        let position = if lies_above == (purpose == Purpose::Target) { "what was bought" } else { "what was sold" };
        let side = if lies_above { "above 1x, such as `2x`" } else { "below 1x, such as `0.5x`" };
        self.refuse(purpose.wrong_side(value).help(format!("for {position}, a {} lies {side}", purpose.keyword())))
    }

    pub(super) fn price_side(
        &mut self,
        value: Value,
        purpose: Purpose,
        lies_above: bool,
        position: &mut Position,
    ) -> Option<()> {
        let side = if lies_above { "above" } else { "below" };
        let error =
            || purpose.wrong_side(value).help(format!("this {} must lie {side} the entry price", purpose.keyword()));
        if self.is_above_entry(value) == Some(!lies_above) {
            return self.refuse(error());
        }
        let Some(price) = self.constant(value) else { return Some(()) };
        if price < Number::ZERO {
            return self.below_zero(value, purpose);
        }
        let (own, opposite, other) = match purpose {
            Purpose::Target => (&mut position.fixed_target, position.fixed_stop, "the stop"),
            _ => (&mut position.fixed_stop, position.fixed_target, "the target"),
        };
        for (bound, name) in [(position.limit, "the entry's limit"), (opposite, other)] {
            // A limit may fill at a better price, so a target at the limit can still gain.
            let is_wrong =
                |bound: Number| if price == bound { purpose != Purpose::Target } else { (price > bound) != lies_above };
            if let Some((_, span)) = bound.filter(|(bound, _)| is_wrong(*bound)) {
                return self.refuse(error().also(span, name));
            }
        }
        *own = Some((price, value.place()));
        Some(())
    }

    /// For a level such as `basis + 1%`, which way it lies.
    fn is_above_entry(&self, value: Value) -> Option<bool> {
        let ExprKind::Arithmetic(operator, from, step) = self.exprs[value.id].kind else { return None };
        let (ExprKind::Trade(TradeSeries::Basis) | ExprKind::Market(MarketSeries::Spot), &ExprKind::Const(step)) =
            (&self.exprs[from].kind, &self.exprs[step].kind)
        else {
            return None;
        };
        match operator {
            Arithmetic::Add | Arithmetic::ScaleUp => Some(step > Number::ZERO),
            Arithmetic::Subtract | Arithmetic::ScaleDown => Some(step < Number::ZERO),
            Arithmetic::Multiply => Some(step > ONE),
            _ => None,
        }
    }

    fn below_zero<T>(&mut self, value: Value, purpose: Purpose) -> Option<T> {
        let error = value.error("E0406", format!("this {} lies below a price of zero", purpose.keyword()));
        self.refuse(error.label("never reached").help("a price can fall by 100% at most"))
    }
}

impl Purpose {
    fn wrong_side(self, value: Value) -> Diagnostic {
        let (side, label) = match self {
            Self::Target => ("losing", "it would take a loss"),
            _ => ("winning", "it would be reached at once"),
        };
        value.error("E0406", format!("this {} is on the {side} side of the entry", self.keyword())).label(label)
    }
}
