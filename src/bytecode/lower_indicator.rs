//! Spells each indicator in the few running formulas that the machine has.

use super::lower_expr::{ExprLowering, Place};
use super::op::{Op, Register};
use super::program::FeedKind;
use crate::check::typed::{BarField, IndicatorKind};
use crate::market::Timeframe;
use crate::series::{Formula, Value};

impl ExprLowering<'_> {
    pub fn indicator(
        &mut self,
        kind: IndicatorKind,
        period: u32,
        timeframe: Timeframe,
        written_source: Option<Register>,
        place: Place,
    ) -> Register {
        let bars = self.feed(place, FeedKind::Bars(timeframe));
        let (formula, field) = match kind {
            IndicatorKind::Sma | IndicatorKind::Sum => (Formula::Sma, BarField::Close),
            IndicatorKind::BarsSince => (Formula::Since, BarField::Close),
            IndicatorKind::Ema => (Formula::Ema, BarField::Close),
            IndicatorKind::Stdev => (Formula::Stdev, BarField::Close),
            IndicatorKind::Highest => (Formula::Highest, BarField::High),
            IndicatorKind::Lowest => (Formula::Lowest, BarField::Low),
            IndicatorKind::Rsi | IndicatorKind::Atr => (Formula::Wilder, BarField::Close),
        };
        let source = written_source.unwrap_or_else(|| self.emit(Op::Bar(bars, field)));
        match kind {
            IndicatorKind::Rsi => self.rsi(bars, period, source),
            IndicatorKind::Sum => {
                let (mean, count) = (self.running(bars, formula, period, source), self.builder.constant(period));
                self.emit(Op::Multiply(mean, count))
            }
            IndicatorKind::Atr => {
                let close_before = self.running(bars, Formula::Ago, 1, source);
                let (high, low) = (self.emit(Op::Bar(bars, BarField::High)), self.emit(Op::Bar(bars, BarField::Low)));
                let (top, bottom) = (self.emit(Op::Max(high, close_before)), self.emit(Op::Min(low, close_before)));
                let true_range = self.emit(Op::Subtract(top, bottom));
                self.running(bars, formula, period, true_range)
            }
            IndicatorKind::Highest | IndicatorKind::Lowest if written_source.is_none() && !place.has_every_bar => {
                let latest = self.running(bars, formula, period, source);
                let (before, holds_tick) =
                    (self.running(bars, Formula::Ago, 1, latest), self.emit(Op::HoldsTick(bars)));
                self.emit(Op::If(holds_tick, before, latest))
            }
            _ => self.running(bars, formula, period, source),
        }
    }

    /// The share of all movement that was upward; unknown where nothing has moved.
    fn rsi(&mut self, bars: u32, period: u32, source: Register) -> Register {
        let (zero, hundred) = (self.builder.constant(0), self.builder.constant(100));
        let change = self.running(bars, Formula::Change, 1, source);
        let [gain, movement] = [Op::Max(change, zero), Op::Abs(change)].map(|op| {
            let sample = self.emit(op);
            self.running(bars, Formula::Wilder, period, sample)
        });
        let share = self.emit(Op::Divide(gain, movement));
        self.emit(Op::Multiply(hundred, share))
    }

    /// Pearson's, from means and deviations, each of which a split scales. Unknown where a side has not moved.
    pub fn correlation(&mut self, bars: u32, period: u32, a: Register, b: Register) -> Op {
        let product = self.emit(Op::Multiply(a, b));
        let mean_of_products = self.running(bars, Formula::Sma, period, product);
        let [product_of_means, deviations] = [Formula::Sma, Formula::Stdev].map(|formula| {
            let [a, b] = [a, b].map(|source| self.running(bars, formula, period, source));
            self.emit(Op::Multiply(a, b))
        });
        let covariance = self.emit(Op::Subtract(mean_of_products, product_of_means));
        let [least, most] = [-1.0, 1.0].map(|bound| self.builder.constant(Value::from_f64(bound)));
        let ratio = self.emit(Op::Divide(covariance, deviations));
        Op::Max(self.emit(Op::Min(ratio, most)), least)
    }
}
