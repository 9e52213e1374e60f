//! The levels of `STOP` and `TP`: their kind, their side, and the fractions of targets.

use crate::check::checker::{Checker, optional};
use crate::check::expression::algebra::Readings;
use crate::check::expression::value::{Owner, Place, Sign, Value};
use crate::check::typed::{
    Arithmetic, ExprId, ExprKind, Exprs, Level, LevelKind, MarketSeries, Stop, Target, Ticket, TradeSeries, Type,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::{self, ClauseKind, Expr};

const ONE: Number = Number::whole(1);

/// What is known of the position that a plan's levels act on.
pub struct Position {
    /// Whether it was sold, and so gains as its price falls. Empty where `DO` is broken.
    is_credit: Option<bool>,
    /// The entry's limit, where that is one fixed price.
    limit: Option<(Number, Span)>,
    /// The latest stop and target that are fixed prices.
    fixed_stop: Option<(Number, Span)>,
    fixed_target: Option<(Number, Span)>,
    fractions: Vec<Span>,
    fraction_sum: Number,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Target,
    Stop,
    Trail,
}

impl Position {
    pub fn new(plan: &ast::Plan, tickets: &[Ticket], exprs: &Exprs) -> Self {
        let is_credit = plan.clauses.iter().find_map(|clause| match &clause.kind {
            ClauseKind::Do(ticket) => ticket.legs.first().and_then(|leg| match leg.side.value {
                ast::Side::Buy => Some(false),
                ast::Side::Sell => leg.option.as_ref().map(|_| true),
            }),
            _ => None,
        });
        let limit = match tickets {
            [only] if only.pricing.escalations.is_empty() => only.pricing.limit.map(|limit| &exprs[limit]),
            _ => None,
        };
        let limit = limit.and_then(|limit| match limit.kind {
            ExprKind::Const(price) => Some((price, limit.span)),
            _ => None,
        });
        Self {
            is_credit,
            limit,
            fixed_stop: None,
            fixed_target: None,
            fractions: Vec::new(),
            fraction_sum: Number::ZERO,
        }
    }
}

impl Checker<'_> {
    pub fn target(
        &mut self,
        level: &Expr,
        frac: Option<&Expr>,
        pricing: Option<&ast::Pricing>,
        position: &mut Position,
        at: Place,
    ) -> Option<Target> {
        let level = self.level(level, Purpose::Target, false, position, at);
        let frac = optional(frac, |frac| self.fraction(frac, position, at));
        let pricing = optional(pricing, |pricing| self.pricing(Some(pricing), at));
        Some(Target { level: level?, frac: frac?, pricing: pricing? })
    }

    pub fn stop(
        &mut self,
        level: &Expr,
        trails: bool,
        when: Option<&Expr>,
        position: &mut Position,
        at: Place,
    ) -> Option<Stop> {
        let level =
            self.level(level, if trails { Purpose::Trail } else { Purpose::Stop }, when.is_some(), position, at);
        let when = optional(when, |when| self.trigger(when, at));
        Some(Stop { level: level?, trails, when: when? })
    }

    /// A stop that `waits` for a trigger may lie on the winning side, to keep a gain.
    fn level(
        &mut self,
        expr: &Expr,
        purpose: Purpose,
        waits: bool,
        position: &mut Position,
        at: Place,
    ) -> Option<Level> {
        let value = self.expr(expr, at)?;
        let has_options = at.owner == Owner::Plan { options: Some(true) };
        let (kind, ty) = self.level_kind(value, purpose, has_options)?;
        if kind == LevelKind::Price && at.owner == (Owner::Plan { options: Some(false) }) {
            self.doubt_fraction(value, |fraction, percent| match purpose {
                Purpose::Stop if percent > Number::whole(50) => format!("{fraction}x"),
                _ => format!("{percent}%"),
            });
        }
        let value = self.fitted(value, ty)?;
        if let Some(series) = value.traits.market_price.filter(|_| has_options && kind == LevelKind::Price) {
            return self.at_the_underlier(expr, series, purpose);
        }
        if let Some(is_credit) = position.is_credit {
            let lies_above = (purpose == Purpose::Target) != is_credit;
            match kind {
                LevelKind::Percent | LevelKind::Distance => self.signed_side(value, purpose, waits, lies_above)?,
                _ if waits && self.constant(value).is_none_or(|level| level > Number::ZERO) => {}
                LevelKind::Multiple => self.multiple_side(value, purpose, lies_above)?,
                LevelKind::Price => self.price_side(value, purpose, lies_above, position)?,
            }
        }
        Some(Level { kind, amount: value.id })
    }

    fn level_kind(&mut self, value: Value, purpose: Purpose, has_options: bool) -> Option<(LevelKind, Type)> {
        let (readings, is_signed) = (value.readings, value.traits.sign.is_some());
        let is_step = purpose == Purpose::Trail || is_signed && readings == Readings::DOLLARS;
        let help = match value.ty() {
            _ if is_step && readings.has(Type::Distance) => return Some((LevelKind::Distance, Type::Distance)),
            Type::Distance => return Some((LevelKind::Distance, Type::Distance)),
            _ if readings.has(Type::Percent) && !readings.has(Type::Multiple) => {
                return Some((LevelKind::Percent, Type::Percent));
            }
            _ if purpose == Purpose::Trail => {
                let error = self.wrong_type(value, "what follows `trail`", "a percent or a distance");
                return self.refuse(error.help("say how far behind it follows: `trail 1%`, `trail 2 * atr(14, 5m)`"));
            }
            _ if is_signed && readings == Readings::BARE => {
                let (sign, size) =
                    (if value.traits.sign == Some(Sign::Plus) { '+' } else { '-' }, self.constant(value));
                let size = size.map_or(ONE, Number::abs);
                let error = value.error("E0406", "a level with a sign needs a unit").label("a bare number is a price");
                let percent = size.times(Number::whole(100)).ok().filter(|_| size < ONE);
                let fraction =
                    percent.map(|percent| format!("`{sign}{percent}%` if it is a fraction, ")).unwrap_or_default();
                let help =
                    format!("write {fraction}`{sign}{size}%` for a percent, or `{sign}${size}` for dollars a share");
                return self.refuse(error.help(help));
            }
            _ if readings.has(Type::Price) => return Some((LevelKind::Price, Type::Price)),
            Type::Multiple => return Some((LevelKind::Multiple, Type::Multiple)),
            Type::Bool => "to leave when something happens, use EXIT",
            Type::Money if has_options => "write it as a part of the premium, such as `STOP -50%` or `TP +100%`",
            Type::Money if purpose == Purpose::Target => "to leave at a gain in money, write `EXIT pnl > 0.5R`",
            Type::Money => "to leave at a loss in money, write `EXIT pnl < -0.25R`",
            Type::Duration | Type::Clock => "to leave on time, write `EXIT time_held > 30m` or `EXIT T-10`",
            _ => "write it like `1%`, `2x`, `2 * atr(14, 5m)` or `510.25`",
        };
        self.refuse(self.wrong_type(value, "a level", "a percent, a multiple, a distance or a price").help(help))
    }

    fn at_the_underlier<T>(&mut self, level: &Expr, series: ExprId, purpose: Purpose) -> Option<T> {
        let message = format!("a {} on options watches the options' price, not the underlier's", purpose.keyword());
        let mut error = Diagnostic::error("E0407", level.span, message).label("a price of the underlier");
        if self.exprs[series].span != level.span {
            error = error.also(self.exprs[series].span, "because of this");
        }
        // A level reads `spot` at the entry, but an EXIT would read it anew.
        let price = match self.exprs[series].kind {
            ExprKind::Market(MarketSeries::Spot) => "last_when(position == 0, spot) - 1%".into(),
            _ => self.excerpt(level.span),
        };
        self.refuse(
            error.help(format!("to leave when the underlier gets there, write `EXIT spot < {price}`, or with `>`")),
        )
    }

    fn signed_side(&mut self, value: Value, purpose: Purpose, waits: bool, lies_above: bool) -> Option<()> {
        let size = self.constant(value);
        let sign = value.traits.sign.or(size.filter(|size| *size < Number::ZERO).map(|_| Sign::Minus));
        let (wrong, right) = if purpose == Purpose::Target { (Sign::Minus, '+') } else { (Sign::Plus, '-') };
        if size == Some(Number::ZERO) && (!waits || purpose == Purpose::Trail) {
            let error =
                value.error("E0406", format!("this {} lies at the entry price", purpose.keyword())).label("no room");
            return self.refuse(error.help("move it away; a break-even stop is `STOP basis WHEN fills.count > 1`"));
        }
        if sign == Some(wrong) && size != Some(Number::ZERO) {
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

    fn multiple_side(&mut self, value: Value, purpose: Purpose, lies_above: bool) -> Option<()> {
        let Some(multiple) = self.constant(value) else { return Some(()) };
        if multiple < Number::ZERO {
            return self.below_zero(value, purpose);
        }
        if multiple != ONE && (multiple > ONE) == lies_above {
            return Some(());
        }
        let position = if lies_above == (purpose == Purpose::Target) { "what was bought" } else { "a credit" };
        let side = if lies_above { "above 1x, such as `2x`" } else { "below 1x, such as `0.5x`" };
        self.refuse(purpose.wrong_side(value).help(format!("for {position}, a {} lies {side}", purpose.keyword())))
    }

    fn price_side(&mut self, value: Value, purpose: Purpose, lies_above: bool, position: &mut Position) -> Option<()> {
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

    fn fraction(&mut self, expr: &Expr, position: &mut Position, at: Place) -> Option<Number> {
        let value = self.expr(expr, at).and_then(|value| self.ratio(value, "`frac`"))?;
        let fraction = self.known_now(value, "`frac`")?;
        if fraction <= Number::ZERO || fraction > ONE {
            let error =
                value.error("E0408", "a fraction must be above 0 and at most 1").label(format!("this is {fraction}"));
            return self.refuse(error.help("`frac 0.5` closes half of the position"));
        }
        // Thirds and sixths are rounded in the ninth place, some of them up.
        let rounding = Number(position.fractions.len() as i128);
        let was_within = position.fraction_sum <= ONE + rounding;
        position.fraction_sum += fraction;
        if position.fraction_sum <= ONE + rounding {
            position.fractions.push(expr.span);
            return Some(fraction);
        }
        if !was_within {
            return None;
        }
        let error = Diagnostic::error(
            "E0408",
            expr.span,
            format!("the targets' fractions add up to {}", position.fraction_sum),
        )
        .label("this passes the whole position")
        .help("each is a share of the size entered; leave `frac` off the last target to close the rest");
        self.refuse(position.fractions.iter().take(8).fold(error, |error, span| error.also(*span, "with this")))
    }
}

impl Purpose {
    fn keyword(self) -> &'static str {
        if self == Self::Target { "TP" } else { "STOP" }
    }

    fn wrong_side(self, value: Value) -> Diagnostic {
        let (side, label) = match self {
            Self::Target => ("losing", "it would take a loss"),
            _ => ("winning", "it would be reached at once"),
        };
        value.error("E0406", format!("this {} is on the {side} side of the entry", self.keyword())).label(label)
    }
}

#[cfg(test)]
mod tests {
    use super::LevelKind::*;
    use crate::check::testing::{accepted, rules};

    rules! {
        wrong_side "E0406" [
            "~ DO buy 1 STOP +1%",
            "~ DO buy 1 TP -2 * atr(14, 5m)",
            "~ DO buy 1 STOP 2x",
            "~ DO sell 1 ATM P 0dte TP 2x",
            "~ DO buy 1 STOP basis + 1%",
            "~ DO buy 1 @ 100 STOP 105",
            "~ DO buy 1 STOP 105 TP 100",
            "~ DO buy 1 STOP -2",
            "~ DO buy 1 STOP 0%",
            "~ DO buy 1 STOP -150%",
            "~ DO buy 1 STOP -1% + 2%",
        ]
        bare_fraction "W0303" ["~ DO buy 1 STOP 0.02", "~ DO buy 1 STOP 0.98", "PARAM gain = 0.05\n~ DO buy 1 STOP -1% TP gain", "~ DO sell 1 0.16 P 45dte"]
        at_the_underlier "E0407" ["~ DO buy 1 ATM C 0dte STOP VWAP - 1%", "~ DO buy 1 ATM C 0dte STOP spot - 1%"]
        fractions "E0408" ["~ DO buy 10 TP 1% frac 0.7 TP 2% frac 0.7 TP 3% frac 0.1", "~ DO buy 10 TP 1% frac 50"]
    }

    #[test]
    fn a_level_is_classed_by_its_type() {
        for (clauses, kind) in [
            ("buy 1 STOP 1%", Percent),
            ("buy 1 STOP 98", Price),
            ("buy 1 STOP $98", Price),
            ("buy 1 STOP -$2", Distance),
            ("buy 1 STOP 50c", Distance),
            ("buy 1 STOP 2 * atr(14, 5m)", Distance),
            ("buy 1 STOP or_low(15m) - 0.05", Price),
            ("buy 1 STOP trail 1", Distance),
            ("buy 1 STOP trail $2 WHEN pnl > 0.1R", Distance),
            ("buy 1 STOP basis + 1% WHEN fills.count > 1", Price),
            ("buy 1 ATM C 0dte STOP 0.5x TP 2x", Multiple),
            ("buy 1 ATM C 0dte STOP basis - 20c TP 3.5", Price),
            ("sell 1 ATM P 0dte STOP 2x TP 0.5x", Multiple),
            ("sell 1 ATM P 0dte STOP -200% STOP 100% TP +50%", Percent),
        ] {
            assert_eq!(accepted(&format!("~ DO {clauses}")).plans[0].stops[0].level.kind, kind, "{clauses}");
        }
    }
}
