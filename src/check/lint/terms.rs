//! Which expressions are the same series, and what values each can take.

use indexmap::IndexMap;

use crate::check::typed::{Arithmetic, ExprId, ExprKind, Exprs, IndicatorKind, MarketSeries, TradeSeries};
use crate::market::{CalendarWord, Number};

/// A closed range of halves of billionths. An odd end stands for the values between two numbers, which
/// makes `>` and `>=` the same kind of bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    const FAR: i128 = i128::MAX / 4;
    pub const ALL: Self = Self { low: -Self::FAR, high: Self::FAR };
    pub const NOT_NEGATIVE: Self = Self::from(0);

    pub const fn from(low: i128) -> Self {
        Self { low, ..Self::ALL }
    }

    pub const fn up_to(high: i128) -> Self {
        Self { high, ..Self::ALL }
    }

    pub const fn only(point: i128) -> Self {
        Self { low: point, high: point }
    }

    /// The values of `whole - self`.
    pub const fn taken_from(self, whole: i128) -> Self {
        Self { low: whole - self.high, high: whole - self.low }
    }
}

pub fn point(number: Number) -> i128 {
    2 * number.billionths()
}

#[derive(Clone, Copy)]
pub struct Term {
    /// The first expression that is written the same, once `LET`s are inlined.
    pub same_as: ExprId,
    pub range: Interval,
    /// A series of the open trade, for want of which this is unknown while the plan is flat.
    pub needs_trade: Option<ExprId>,
}

pub struct Terms(Vec<Term>);

impl Terms {
    /// One pass, in which an operand always comes before its use.
    pub fn new(exprs: &Exprs) -> Self {
        let (mut terms, mut seen) = (Self(Vec::with_capacity(exprs.0.len())), IndexMap::new());
        for (place, expr) in exprs.0.iter().enumerate() {
            let (id, kind) = (ExprId(place as u32), &expr.kind);
            let same_as = *seen.entry(terms.shape(kind)).or_insert(id);
            terms.0.push(Term { same_as, range: terms.range(kind), needs_trade: terms.needs_trade(id, kind) });
        }
        terms
    }

    pub fn of(&self, id: ExprId) -> Term {
        self.0[id.0 as usize]
    }

    fn shape(&self, kind: &ExprKind) -> ExprKind {
        let mut shape = kind.clone();
        shape.operands_mut().into_iter().flatten().for_each(|operand| *operand = self.of(*operand).same_as);
        shape
    }

    fn needs_trade(&self, id: ExprId, kind: &ExprKind) -> Option<ExprId> {
        use ExprKind::*;
        match *kind {
            Trade(TradeSeries::Position | TradeSeries::FillCount) => None,
            Trade(_) => Some(id),
            Negate(a) | Abs(a) => self.of(a).needs_trade,
            Arithmetic(_, a, b) | Compare(_, a, b) | CrossesAbove(a, b) | CrossesBelow(a, b) => {
                self.of(a).needs_trade.or(self.of(b).needs_trade)
            }
            _ => None,
        }
    }

    fn range(&self, kind: &ExprKind) -> Interval {
        use TradeSeries::{DaysHeld, DaysToExpiry, FillCount, ImpliedVolatility, TimeHeld};
        let range = |id| self.of(id).range;
        let from_to = |low, high| Interval { low: point(Number::whole(low)), high: point(Number::whole(high)) };
        match *kind {
            ExprKind::Const(number) => Interval::only(point(number)),
            ExprKind::Market(MarketSeries::Gap) => Interval::ALL,
            ExprKind::Indicator { kind: IndicatorKind::Rsi, .. } => from_to(0, 100),
            ExprKind::Indicator { kind: IndicatorKind::Sum, .. } => Interval::ALL,
            ExprKind::Correlation { .. } => from_to(-1, 1),
            ExprKind::Calendar(CalendarWord::Month) => from_to(1, 12),
            ExprKind::Calendar(CalendarWord::TradingDay) => from_to(1, 31),
            ExprKind::Calendar(CalendarWord::DaysToMonthEnd) => from_to(0, 30),
            ExprKind::Rank(..) => Interval::from(point(Number::whole(1))),
            ExprKind::Indicator {
                kind: IndicatorKind::Stdev | IndicatorKind::Atr | IndicatorKind::BarsSince, ..
            }
            | ExprKind::Indicator { source: None, .. }
            | ExprKind::Market(_)
            | ExprKind::Bar { .. }
            | ExprKind::OpeningHigh(_)
            | ExprKind::OpeningLow(_)
            | ExprKind::Volatility(_)
            | ExprKind::Abs(_)
            | ExprKind::Trade(DaysHeld | TimeHeld | FillCount | DaysToExpiry | ImpliedVolatility) => {
                Interval::NOT_NEGATIVE
            }
            ExprKind::Indicator { source: Some(source), .. }
            | ExprKind::Ago { source, .. }
            | ExprKind::Of(source, _)
            | ExprKind::LastWhen(_, source)
            | ExprKind::Percentile(source, _) => range(source),
            ExprKind::Negate(operand) => range(operand).taken_from(0),
            ExprKind::If(_, a, b) | ExprKind::Arithmetic(Arithmetic::Min | Arithmetic::Max, a, b) => {
                Interval { low: range(a).low.min(range(b).low), high: range(a).high.max(range(b).high) }
            }
            _ => Interval::ALL,
        }
    }
}
