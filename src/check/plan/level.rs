//! The levels of `STOP` and `TP`: their kind, their side, and the fractions of targets.

mod side;

use super::pricing::Order;
use crate::check::checker::{Checker, optional};
use crate::check::expression::algebra::Readings;
use crate::check::expression::value::{Owner, Place, Sign, Value};
use crate::check::typed::{
    ExprId, ExprKind, Exprs, Level, LevelKind, MarketSeries, Stop, Target, Ticket, TradeSeries, Type,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::{self, ClauseKind, Expr};

const ONE: Number = Number::whole(1);
const LEVELS: &str = "a percent, a multiple, a distance or a price";

/// What is known of the position that a plan's levels act on.
pub struct Position {
    /// Whether it was sold, and so gains as its price falls. Empty where `DO` is broken.
    is_credit: Option<bool>,
    /// A short's Percents and Distances take either sign, since "up" and "a loss" are one way there.
    is_short: bool,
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
                ast::Side::Sell => (leg.is_short || leg.option.is_some()).then_some(true),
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
            is_short: super::written::is_short(plan),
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
        level: &ast::Level,
        frac: Option<&Expr>,
        pricing: Option<&ast::Pricing>,
        position: &mut Position,
        at: Place,
    ) -> Option<Target> {
        let level = self.level(level, Purpose::Target, false, position, at);
        let frac = optional(frac, |frac| self.fraction_of_targets(frac, position, at));
        let pricing = optional(pricing, |pricing| self.pricing(Some(pricing), Order::Target, at));
        Some(Target { level: level?, frac: frac?, pricing: pricing? })
    }

    pub fn stop(
        &mut self,
        level: &ast::Level,
        trails: bool,
        when: Option<&Expr>,
        position: &mut Position,
        at: Place,
    ) -> Option<Stop> {
        if let Some(fix) = level.peg.filter(|peg| !peg.value && when.is_some()) {
            let error =
                Diagnostic::error("E0416", fix.span, "a STOP with a WHEN is read anew while its trigger is true");
            self.report(
                error.label("this cannot fix it").help("leave it out; to keep an earlier value, use `last_when`"),
            );
        }
        let first_node = self.exprs.0.len();
        let level =
            self.level(level, if trails { Purpose::Trail } else { Purpose::Stop }, when.is_some(), position, at);
        if when.is_none() {
            self.refuse_stop_distance(first_node, "this STOP is what it measures");
        }
        let when = optional(when, |when| self.trigger(when, at));
        Some(Stop { level: level?, trails, when: when? })
    }

    /// Reports any `stop_distance` among the nodes from that one on.
    pub(super) fn refuse_stop_distance(&mut self, first_node: usize, why: &str) {
        let mut nodes = self.exprs.0[first_node..].iter();
        if let Some(span) = nodes.find(|node| node.kind == ExprKind::Trade(TradeSeries::StopDistance)).map(|it| it.span)
        {
            let error = Diagnostic::error("E0419", span, format!("`stop_distance` is never known, since {why}"));
            self.report(
                error.label("measures the first stop").help("give the plan a STOP of its own, such as `STOP -1%`"),
            );
        }
    }

    /// A stop that `waits` for a trigger may lie on the winning side, to keep a gain.
    fn level(
        &mut self,
        written: &ast::Level,
        purpose: Purpose,
        waits: bool,
        position: &mut Position,
        at: Place,
    ) -> Option<Level> {
        let expr = &written.value;
        let value = self.expr(expr, at)?;
        let has_options = at.owner == Owner::Plan { options: Some(true) };
        let (kind, ty) = self.level_kind(value, purpose, has_options)?;
        if kind == LevelKind::Price && at.owner == (Owner::Plan { options: Some(false) }) {
            self.doubt_fraction(value, |fraction, percent| match purpose {
                Purpose::Stop if percent > Number::whole(50) && !position.is_short => {
                    format!("`{fraction}%` for a percent, `{fraction}x`")
                }
                _ => format!("`{fraction}%` for a percent, `{percent}%`"),
            });
        }
        let value = self.fitted(value, ty)?;
        if let Some(series) = value.traits.market_price.filter(|_| has_options && kind == LevelKind::Price) {
            return self.at_the_underlier(expr, series, purpose);
        }
        if let Some(is_credit) = position.is_credit {
            let lies_above = (purpose == Purpose::Target) != is_credit;
            match kind {
                LevelKind::Percent | LevelKind::Distance => {
                    self.signed_side(value, purpose, waits, lies_above, position.is_short)?
                }
                _ if waits && self.constant(value).is_none_or(|level| level > Number::ZERO) => {}
                LevelKind::Multiple => self.multiple_side(value, purpose, lies_above)?,
                LevelKind::Price => self.price_side(value, purpose, lies_above, position)?,
            }
        }
        Some(Level { kind, amount: value.id, span: expr.span, peg: written.peg.map(|peg| peg.value) })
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
            Type::Money if has_options => {
                "write it like `STOP -50%` or `TP +100%` of the premium, or `TP 2 * stop_distance`"
            }
            Type::Money if purpose == Purpose::Target && value.traits.in_r => return self.target_in_r(value),
            Type::Money if purpose == Purpose::Target => "to leave at a gain in money, write `EXIT pnl > 0.5R`",
            Type::Money => "to leave at a loss in money, write `EXIT pnl < -0.25R`",
            Type::Duration | Type::Clock => "to leave on time, write `EXIT time_held > 30m` or `EXIT T-10`",
            _ => "write it like `1%`, `2x`, `2 * atr(14, 5m)` or `510.25`",
        };
        self.refuse(self.wrong_type(value, "a level", LEVELS).help(help))
    }

    /// Traders say `2R` for twice a trade's own risk, but here R is the whole session's allowance.
    fn target_in_r<T>(&mut self, value: Value) -> Option<T> {
        let times = self.constant_r(value).map_or(Number::whole(2), Number::abs);
        let (level, error) = (format!("{times} * stop_distance"), self.wrong_type(value, "a level", LEVELS));
        let help = format!("for {times} times the trade's risk, write `TP {level}`; for money, `EXIT pnl > {times}R`");
        self.refuse(error.help(help).choice(format!("write `{level}`"), value.place(), level))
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

    pub(super) fn fraction(&mut self, expr: &Expr, at: Place) -> Option<Number> {
        let value = self.expr(expr, at).and_then(|value| self.ratio(value, "`frac`"))?;
        let fraction = self.known_now(value, "`frac`")?;
        if fraction <= Number::ZERO || fraction > ONE {
            let error =
                value.error("E0408", "a fraction must be above 0 and at most 1").label(format!("this is {fraction}"));
            return self.refuse(error.help("`frac 0.5` closes half of the position"));
        }
        Some(fraction)
    }

    fn fraction_of_targets(&mut self, expr: &Expr, position: &mut Position, at: Place) -> Option<Number> {
        let fraction = self.fraction(expr, at)?;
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
        fractions "E0408" ["~ DO buy 10 TP 1% frac 0.7 TP 2% frac 0.7 TP 3% frac 0.1", "~ DO buy 10 TP 1% frac 50", "~ DO buy 10 EXIT gap > 1% frac 0"]
        stop_distance "E0419" [
            "~ DO buy 1 TP 2 * stop_distance",
            "LET room = stop_distance\n~ DO buy 1 TP room STOP -1% STOP trail room",
        ]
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
