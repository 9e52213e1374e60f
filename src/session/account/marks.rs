//! A Session's equity, marked at every tick, and the gap from the carry-marks to the first prints.

use smallvec::SmallVec;

use super::{Account, Position};
use crate::market::{Bar, Event, EventKind, Leg, Money, Overflow, Price, Quantity, SymbolId, Timestamp};
use crate::series::{Market, TickBatch, with_vectors};
use crate::session::log::EquityRange;

impl Account {
    pub fn open_session(&mut self, market: &Market) {
        let open = self.equity();
        self.range = EquityRange { open, high: open, low: open, close: open, drawdown: Money::ZERO };
        self.gap_pnl = Money::ZERO;
        self.awaiting_print.iter_mut().for_each(SmallVec::clear);
        self.awaiting_print.resize_with(self.holders.len(), SmallVec::new);
        for position in self.positions.iter().flatten() {
            position.await_prints(&mut self.awaiting_print, market);
        }
    }

    /// Has the risk and the loss of each position count from its present mark, or else from its cost. Gives whether
    /// that can change any.
    pub fn count_from_marks(&mut self, from_marks: bool) -> bool {
        let changes = std::mem::replace(&mut self.counts_from_marks, from_marks) || from_marks;
        if changes {
            self.positions.iter_mut().flatten().for_each(|position| position.count_from_mark(from_marks));
        }
        changes
    }

    /// Takes the marks that a split or a dividend has left as those that were carried.
    pub fn restate(&mut self, symbol: SymbolId, was_held: &[SymbolId], market: &Market) -> Result<(), Overflow> {
        self.mark_holders(symbol, market)?;
        self.awaiting_print.resize_with(self.holders.len(), SmallVec::new);
        was_held.iter().for_each(|symbol| self.awaiting_print[symbol.index()].clear());
        for plan in self.holders.get(symbol.index()).into_iter().flatten() {
            if let Some(position) = &mut self.positions[plan.index()] {
                position.count_from_mark(self.counts_from_marks);
                position.await_prints(&mut self.awaiting_print, market);
            }
        }
        Ok(())
    }

    /// The net quantity of a symbol's shares or coins, if they are all that is held.
    #[inline(always)]
    pub fn sole_holding(&self, symbol: SymbolId) -> Option<Quantity> {
        let holders = self.holders(symbol);
        let is_sole = self.count > 0 && holders.len() == self.count && self.with_options.is_empty();
        is_sole.then(|| holders.iter().filter_map(|plan| self.position(*plan)).map(|held| held.legs().0[0].qty).sum())
    }

    /// Takes in a bar's worst price for the positions that lived through it. With two symbols held, their worst
    /// prices may have come at different times.
    #[inline(always)]
    fn mark_inside(&mut self, symbol: SymbolId, bar: &Bar) -> Result<(), Overflow> {
        let Some(held) = self.sole_holding(symbol) else { return Ok(()) };
        let (worst, mut equity) = (if held > Quantity::ZERO { bar.low } else { bar.high }, self.equity());
        for position in self.holders(symbol).iter().filter_map(|plan| self.position(*plan)) {
            if position.last_entered() <= bar.start {
                equity += position.legs().0[0].value_at(worst)? - position.worth();
            }
        }
        self.range.add(equity);
        Ok(())
    }

    /// Takes in a tick, once the market has.
    #[inline(always)]
    pub fn mark(&mut self, events: &[Event], market: &Market) -> Result<(), Overflow> {
        for event in events {
            if self.holders(event.symbol).is_empty()
                && self.awaiting_print.get(event.symbol.index()).is_none_or(SmallVec::is_empty)
            {
                continue;
            }
            if self.awaiting_print.get(event.symbol.index()).is_some_and(|legs| !legs.is_empty()) {
                self.note_gap(event, market)?;
            }
            self.mark_holders(event.symbol, market)?;
            if let EventKind::Bar(bar) = &event.kind {
                self.mark_inside(event.symbol, bar)?;
                self.reach_prices(event.symbol, bar.start, [bar.low, bar.high]);
            }
        }
        self.range.add(self.equity());
        Ok(())
    }

    #[inline(always)]
    pub fn mark_holders(&mut self, symbol: SymbolId, market: &Market) -> Result<(), Overflow> {
        for plan in self.holders.get(symbol.index()).into_iter().flatten() {
            if let Some(position) = &mut self.positions[plan.index()] {
                let change = position.mark(market)?;
                position.reach(position.worth());
                self.worth += change;
                if position.is_short() {
                    self.short_value -= change;
                }
            }
        }
        Ok(())
    }

    /// Takes a range of prices since `start` into the excursions of the positions that lived through it.
    #[inline(always)]
    fn reach_prices(&mut self, symbol: SymbolId, start: Timestamp, prices: [Price; 2]) {
        for plan in self.holders.get(symbol.index()).into_iter().flatten() {
            if let Some(position) = self.positions[plan.index()].as_mut().filter(|held| held.last_entered() <= start) {
                position.reach_prices(prices);
            }
        }
    }

    fn note_gap(&mut self, event: &Event, market: &Market) -> Result<(), Overflow> {
        let (legs, instrument) = (&mut self.awaiting_print[event.symbol.index()], &market[event.symbol]);
        let first_print = match event.kind {
            _ if instrument.option.is_none() => instrument.today.as_ref().map(|day| day.bar.open),
            EventKind::Quote(quote) => quote.middle().map(|_| market.mark(&legs[0].0)),
            _ => None,
        };
        let Some(first_print) = first_print else { return Ok(()) };
        for &(ref leg, carried) in legs.iter() {
            self.gap_pnl += leg.value_at(first_print)? - carried;
        }
        legs.clear();
        Ok(())
    }

    /// Takes a symbol's coming prices into the equity's range and the excursions, as long as the equity stays above
    /// `floor`, and gives how many.
    /// `mark_holders` must follow once the market has taken them in.
    pub fn pass_prices(&mut self, symbol: SymbolId, ticks: TickBatch, floor: Option<Money>) -> usize {
        let Some(start) = ticks.events().first().map(Event::start) else { return 0 };
        if self.holders(symbol).iter().filter_map(|plan| self.position(*plan)).any(|held| held.last_entered() > start) {
            return 0;
        }
        let passed = ticks.take(self.pass_equity(symbol, ticks, floor));
        if passed.len() > 0 && !self.holders(symbol).is_empty() {
            let (lows, highs) = (passed.worst_prices(true), passed.worst_prices(false));
            let extremes = with_vectors(
                #[inline(always)]
                || {
                    [
                        lows.iter().fold(i64::MAX, |low, it| low.min(it.0)),
                        highs.iter().fold(0, |high, it| high.max(it.0)),
                    ]
                },
            );
            self.reach_prices(symbol, start, extremes.map(Price));
        }
        passed.len()
    }

    #[inline(always)]
    fn pass_equity(&mut self, symbol: SymbolId, ticks: TickBatch, floor: Option<Money>) -> usize {
        let spots = ticks.spots();
        let worsts = self.sole_holding(symbol).map_or(spots, |held| ticks.worst_prices(held > Quantity::ZERO));
        let held = self.holders(symbol).iter().filter_map(|plan| self.position(*plan));
        let others = self.equity() - held.clone().map(|position| position.worth()).sum();
        let Some(legs) = held
            .map(|position| position.legs().single().copied().filter(|leg| !leg.is_option()))
            .collect::<Option<SmallVec<[_; 2]>>>()
        else {
            return 0;
        };
        let is_above = |equity: &Money| floor.is_none_or(|floor| *equity > floor);
        let shares: Option<i64> = legs.iter().map(|leg| leg.exposure().as_whole()).sum();
        if let Some(range) = shares.and_then(|shares| self.range.after(spots, worsts, shares, others))
            && is_above(&range.low)
        {
            self.range = range;
            return spots.len();
        }
        let equity_at = |spot: &Price| legs.iter().try_fold(others, |sum, leg| Some(sum + leg.value_at(*spot).ok()?));
        let equities = worsts
            .iter()
            .zip(spots)
            .map_while(|(worst, spot)| Some([equity_at(worst).filter(is_above)?, equity_at(spot)?]));
        equities.map(|equities| equities.map(|equity| self.range.add(equity))).count()
    }

    pub fn range(&self) -> EquityRange {
        self.range
    }

    pub fn gap_pnl(&self) -> Money {
        self.gap_pnl
    }

    /// The Session's P&L.
    pub fn pnl(&self) -> Money {
        self.equity() - self.range.open
    }

    /// The same with options at `fair`, so that one bad quote does not move it.
    pub fn fair_pnl(&self, market: &Market, now: Timestamp) -> Result<Money, Overflow> {
        let legs = self.with_options.iter().filter_map(|plan| self.position(*plan)).flat_map(|held| held.legs().iter());
        legs.filter(|leg| leg.is_option()).try_fold(self.pnl(), |pnl, leg| {
            Ok(pnl + leg.value_at(market.fair_or_mark(leg, now))? - leg.value_at(market.mark(leg))?)
        })
    }
}

impl Position {
    #[inline(always)]
    fn await_prints(&self, awaiting: &mut [SmallVec<[(Leg, Money); 1]>], market: &Market) {
        for leg in self.legs().iter() {
            let worth = if self.legs().single().is_some() {
                self.worth()
            } else {
                leg.value_at(market.mark(leg)).unwrap_or_default()
            };
            awaiting[leg.symbol.index()].push((*leg, worth));
        }
    }
}

impl EquityRange {
    #[inline(always)]
    fn add(&mut self, equity: Money) {
        (self.high, self.low, self.close) = (self.high.max(equity), self.low.min(equity), equity);
        self.drawdown = self.drawdown.max(self.high - equity);
    }

    /// The worth of whole shares is in proportion to their price, so only its extremes and its deepest fall count.
    fn after(mut self, spots: &[Price], worsts: &[Price], shares: i64, others: Money) -> Option<Self> {
        let (Some(&last), true) = (spots.last(), shares != 0) else { return Some(self) };
        // With this sign, a higher price is better.
        let (sign, prices) = (shares.signum(), spots.iter().zip(worsts));
        let (best, worst) = with_vectors(
            #[inline(always)]
            || {
                let (highs, lows) = if sign > 0 { (spots, worsts) } else { (worsts, spots) };
                let extremes = |(high, low): (i64, i64), (a, b): (&Price, &Price)| (high.max(a.0), low.min(b.0));
                let (high, low) = highs.iter().zip(lows).fold((last.0, last.0), extremes);
                if sign > 0 { (high, low) } else { (-low, -high) }
            },
        );
        let worth = |price: i64| Money::from_billionths(i128::from(price) * i128::from(shares.abs())).ok();
        let (mut peak, mut fall) = (worst, 0);
        if worth(best - worst)? > self.drawdown {
            for (spot, worst) in prices {
                (fall, peak) = (fall.max(peak - worst.0 * sign), peak.max(spot.0 * sign));
            }
        }
        // In this order, the marks show no fall but that from an earlier peak.
        self.add(others + worth(worst)?);
        self.add(others + worth(best)?);
        (self.close, self.drawdown) = (others + worth(last.0 * sign)?, self.drawdown.max(worth(fall)?));
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_extremes_tell_as_much_as_every_mark(
            runs in prop::collection::vec(prop::collection::vec((90..110, 0..4), 0..9), 3),
            shares in prop::sample::select(&[-3, 3][..]),
        ) {
            let (mut quick, mut plain, others) = (EquityRange::default(), EquityRange::default(), Money::whole(-100 * shares));
            for run in runs {
                let (spots, worsts): (Vec<i32>, Vec<i32>) = run.iter().map(|(spot, wick)| (*spot, spot - wick * shares / 3)).unzip();
                worsts.iter().zip(&spots).flat_map(|(a, b)| [a, b]).for_each(|price| plain.add(others + Money::whole(price * shares)));
                let [spots, worsts] = [spots, worsts].map(|prices| Vec::from_iter(prices.into_iter().map(Price::whole)));
                quick = quick.after(&spots, &worsts, shares.into(), others).unwrap();
                prop_assert_eq!(quick, plain);
            }
        }
    }
}
