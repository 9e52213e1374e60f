//! A Session's equity, marked at every tick, and the gap from the carry-marks to the first prints.

use super::{Account, Position};
use crate::market::{
    Bar, Chosen, Event, EventKind, Leg, List, Money, Overflow, Price, Quantity, SymbolId, Timestamp, rarely,
};
use crate::series::{Market, TickBatch, with_vectors};
use crate::session::log::EquityRange;

impl Account {
    pub fn open_session(&mut self, market: &Market) {
        let open = self.equity();
        self.range = EquityRange { open, high: open, low: open, close: open, drawdown: Money::ZERO };
        self.gap_pnl = Money::ZERO;
        self.awaiting_print.iter_mut().for_each(Vec::clear);
        for plan in &self.with_options {
            if let Some(position) = &mut self.positions[plan.index()] {
                position.await_prints(&mut self.awaiting_print, market);
            }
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
        was_held.iter().for_each(|symbol| self.awaiting_print.grown_to(symbol.index()).clear());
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
        if holders.len() != self.count || self.count == 0 || !self.with_options.is_empty() {
            return None;
        }
        Some(holders.iter().filter_map(|plan| self.position(*plan)).map(|held| held.legs()[0].qty).sum())
    }

    /// Takes in a bar's worst price for the positions that lived through it. With two symbols held, their worst
    /// prices may have come at different times.
    #[inline(never)]
    fn mark_inside(&mut self, symbol: SymbolId, bar: &Bar) -> Result<(), Overflow> {
        let Some(held) = self.sole_holding(symbol) else { return Ok(()) };
        let (worst, mut equity) = (if held > Quantity::ZERO { bar.low } else { bar.high }, self.equity());
        for position in self.holders(symbol).iter().filter_map(|plan| self.position(*plan)) {
            if position.last_entered() <= bar.start {
                equity += position.worth_at(worst)? - position.worth();
            }
        }
        self.range.add(equity);
        Ok(())
    }

    /// Takes in a tick, once the market has.
    #[inline(always)]
    pub fn mark(&mut self, events: &[Event], market: &Market) -> Result<(), Overflow> {
        match events {
            [] => {}
            [event] => self.take_in(event, market)?,
            _ => self.take_in_many(events, market)?,
        }
        self.range.add(self.equity());
        Ok(())
    }

    #[inline(never)]
    fn take_in_many(&mut self, events: &[Event], market: &Market) -> Result<(), Overflow> {
        for events in events.chunks(Chosen::<Event>::MOST) {
            let mut held = Chosen::among(events, |event| self.awaits_print(event) | self.is_held(event));
            let holders = held.clone().filter_map(|event| self.holders(event.symbol).first());
            holders.for_each(|plan| self.prefetch_marks(*plan));
            held.try_for_each(|event| self.take_in(event, market))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn take_in(&mut self, event: &Event, market: &Market) -> Result<(), Overflow> {
        if self.awaits_print(event) {
            self.note_gap(event, market)?;
        }
        if self.is_held(event) { self.mark_event(event, market) } else { Ok(()) }
    }

    #[inline(always)]
    fn awaits_print(&self, event: &Event) -> bool {
        self.awaiting_print.get(event.symbol.index()).is_some_and(|legs| !legs.is_empty())
    }

    #[inline(always)]
    fn is_held(&self, event: &Event) -> bool {
        !self.holders(event.symbol).is_empty()
    }

    #[inline(always)]
    fn mark_event(&mut self, event: &Event, market: &Market) -> Result<(), Overflow> {
        let (holders, bar) = (&self.holders[event.symbol.index()], event.bar());
        for plan in holders {
            let Some(position) = &mut self.positions[plan.index()] else { continue };
            if position.gap_session != market.session
                && let (Some(_), Some(today)) = (position.legs().shares(), &market[event.symbol].today)
            {
                self.gap_pnl += position.worth_at(today.bar.open)? - position.worth();
                position.gap_session = market.session;
            }
            let change = position.mark_and_reach(market)?;
            self.worth += change;
            if position.is_short() {
                self.short_value -= change;
            }
            if let Some(bar) = bar.filter(|bar| position.last_entered() <= bar.start) {
                position.reach_prices([bar.low, bar.high]);
            }
        }
        bar.filter(|_| holders.len() == self.count).map_or(Ok(()), |bar| self.mark_inside(event.symbol, bar))
    }

    #[inline(always)]
    pub fn mark_holders(&mut self, symbol: SymbolId, market: &Market) -> Result<(), Overflow> {
        for plan in self.holders.get(symbol.index()).map_or(&[][..], |holders| holders) {
            if let Some(position) = &mut self.positions[plan.index()] {
                let change = position.mark_and_reach(market)?;
                self.worth += change;
                if position.is_short() {
                    self.short_value -= change;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn note_gap(&mut self, event: &Event, market: &Market) -> Result<(), Overflow> {
        let (legs, instrument) = (&mut self.awaiting_print[event.symbol.index()], &market[event.symbol]);
        let first_print = match event.kind {
            _ if instrument.option.is_none() => instrument.today.as_ref().map(|day| day.bar.open),
            EventKind::Quote(quote) => quote.middle().map(|_| market.mark(&legs[0].0)),
            _ => None,
        };
        let Some(first_print) = first_print else { return Ok(()) };
        for &(ref leg, carried) in legs.iter() {
            self.gap_pnl += leg.worth_at(first_print)? - carried;
        }
        legs.clear();
        Ok(())
    }

    /// Takes a symbol's coming prices into the equity's range and the excursions, as long as the equity stays above
    /// `floor`, and gives how many.
    /// `mark_holders` must follow once the market has taken them in.
    #[inline(always)]
    pub fn pass_prices(&mut self, symbol: SymbolId, ticks: TickBatch, floor: Option<Money>) -> usize {
        match self.holders(symbol) {
            [] if floor.is_none_or(|floor| self.equity() > floor) => ticks.len(),
            [] => 0,
            _ => self.pass_held_prices(symbol, ticks, floor).unwrap_or(0),
        }
    }

    #[inline(never)]
    fn pass_held_prices(&mut self, symbol: SymbolId, ticks: TickBatch, floor: Option<Money>) -> Option<usize> {
        let (start, holders) = (ticks.first_start()?, &self.holders[symbol.index()]);
        let (mut others, mut shares) = (self.equity(), Some(0));
        for plan in holders {
            let position = self.position(*plan).filter(|held| held.last_entered() <= start)?;
            let leg = position.legs().shares()?;
            let whole = leg.exposure().as_whole().filter(|_| !leg.is_inverse());
            (others, shares) = (others - position.worth(), shares.zip(whole).map(|(sum, whole)| sum + whole));
        }
        let spots = ticks.spots();
        let is_long = self.sole_holding(symbol).map(|held| held > Quantity::ZERO);
        let worsts = is_long.map_or(spots, |is_long| ticks.worst_prices(is_long));
        let is_above = |equity: &Money| floor.is_none_or(|floor| *equity > floor);
        let (mut count, mut reached) = (spots.len(), Extremes::of(ticks));
        let marked = match is_long {
            Some(true) => [reached.prices[0], reached.spots[1]],
            Some(false) => [reached.spots[0], reached.prices[1]],
            None => reached.spots,
        };
        match shares.and_then(|shares| self.range.after(spots, worsts, marked, shares, others)) {
            Some(range) if is_above(&range.low) => self.range = range,
            _ => rarely(|| {
                let held = || holders.iter().filter_map(|plan| self.positions[plan.index()].as_ref());
                let equity_at =
                    |price: &Price| held().try_fold(others, |sum, held| Some(sum + held.worth_at(*price).ok()?));
                let equities = (worsts.iter().zip(spots))
                    .map_while(|(worst, spot)| Some([equity_at(worst).filter(is_above)?, equity_at(spot)?]));
                count = equities.map(|equities| equities.map(|equity| self.range.add(equity))).count();
                reached = Extremes::of(ticks.take(count));
            }),
        }
        for plan in holders.iter().filter(|_| count > 0) {
            self.positions[plan.index()].as_mut()?.reach_prices(reached.prices.map(Price));
        }
        Some(count)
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
    #[inline(never)]
    pub(super) fn await_prints(&mut self, awaiting: &mut Vec<Vec<(Leg, Money)>>, market: &Market) {
        self.gap_session = market.session;
        for leg in self.legs().iter() {
            let worth = if self.legs().single().is_some() {
                self.worth()
            } else {
                leg.value_at(market.mark(leg)).unwrap_or_default()
            };
            awaiting.grown_to(leg.symbol.index()).push((*leg, worth));
        }
    }
}

/// Each is the lowest and the highest.
struct Extremes {
    spots: [i64; 2],
    /// With the lows and highs of bars.
    prices: [i64; 2],
}

impl Extremes {
    /// Most stretches are short. One plain loop for all four is then quicker than the vector instructions.
    #[inline(always)]
    fn of(ticks: TickBatch) -> Self {
        let (spots, lows, highs) = (ticks.spots(), ticks.worst_prices(true), ticks.worst_prices(false));
        if spots.len() < 64 {
            return Self::among(spots, lows, highs);
        }
        with_vectors(
            #[inline(always)]
            || Self::among(spots, lows, highs),
        )
    }

    #[inline(always)]
    fn among(spots: &[Price], lows: &[Price], highs: &[Price]) -> Self {
        let wider = |[least, most]: [i64; 2], low: &Price, high: &Price| [least.min(low.0), most.max(high.0)];
        let none = Self { spots: [i64::MAX, i64::MIN], prices: [i64::MAX, i64::MIN] };
        spots.iter().zip(lows).zip(highs).fold(none, |known, ((spot, low), high)| Self {
            spots: wider(known.spots, spot, spot),
            prices: wider(known.prices, low, high),
        })
    }
}

impl EquityRange {
    #[inline(always)]
    fn add(&mut self, equity: Money) {
        (self.high, self.low, self.close) = (self.high.max(equity), self.low.min(equity), equity);
        self.drawdown = self.drawdown.max(self.high - equity);
    }

    /// The worth of whole shares is in proportion to their price, so only its extremes and its deepest fall count.
    #[inline(always)]
    fn after(
        mut self,
        spots: &[Price],
        worsts: &[Price],
        [low, high]: [i64; 2],
        shares: i64,
        others: Money,
    ) -> Option<Self> {
        let (Some(&last), true) = (spots.last(), shares != 0) else { return Some(self) };
        // With this sign, a higher price is better.
        let (sign, prices) = (shares.signum(), spots.iter().zip(worsts));
        let (high, low) = (high.max(last.0), low.min(last.0));
        let (best, worst) = if sign > 0 { (high, low) } else { (-low, -high) };
        let worth = |price: i64| Money::from_billionths(i128::from(price) * i128::from(shares.abs())).ok();
        let (mut peak, mut fall) = (worst, 0);
        if worth(best - worst)? > self.drawdown {
            let mut pass = |spot: i64, worst: i64| (fall, peak) = (fall.max(peak - worst), peak.max(spot));
            match sign {
                1 => prices.for_each(|(spot, worst)| pass(spot.0, worst.0)),
                _ => prices.for_each(|(spot, worst)| pass(-spot.0, -worst.0)),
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
                let reached = Extremes::among(&spots, if shares > 0 { &worsts } else { &spots }, if shares > 0 { &spots } else { &worsts });
                quick = quick.after(&spots, &worsts, reached.prices, shares.into(), others).unwrap();
                prop_assert_eq!(quick, plain);
            }
        }
    }
}
