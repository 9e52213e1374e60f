//! A Session's equity, marked at every tick, and the gap from the carry-marks to the first prints.

use smallvec::SmallVec;

use super::Account;
use crate::market::{Event, EventKind, Money, Overflow, Price, SymbolId, Timestamp};
use crate::series::{Market, with_vectors};
use crate::session::log::EquityRange;

impl Account {
    pub fn open_session(&mut self, market: &Market) {
        let open = self.equity();
        self.range = EquityRange { open, high: open, low: open, close: open, drawdown: Money::ZERO };
        self.gap_pnl = Money::ZERO;
        self.awaiting_print.iter_mut().for_each(SmallVec::clear);
        self.awaiting_print.resize_with(self.holders.len(), SmallVec::new);
        for leg in self.positions.iter().flatten().flat_map(|position| position.legs().iter()) {
            self.awaiting_print[leg.symbol.index()].push((*leg, market.mark(leg)));
        }
    }

    /// Takes in a tick, once the market has.
    #[inline(always)]
    pub fn mark(&mut self, events: &[Event], market: &Market) -> Result<(), Overflow> {
        for event in events {
            if self.awaiting_print.get(event.symbol.index()).is_some_and(|legs| !legs.is_empty()) {
                self.note_gap(event, market)?;
            }
            self.mark_holders(event.symbol, market)?;
        }
        self.range.add(self.equity());
        Ok(())
    }

    #[inline(always)]
    pub fn mark_holders(&mut self, symbol: SymbolId, market: &Market) -> Result<(), Overflow> {
        for plan in self.holders.get(symbol.index()).into_iter().flatten() {
            if let Some(position) = &mut self.positions[plan.index()] {
                self.worth += position.mark(market)?;
            }
        }
        Ok(())
    }

    fn note_gap(&mut self, event: &Event, market: &Market) -> Result<(), Overflow> {
        let (legs, instrument) = (&mut self.awaiting_print[event.symbol.index()], &market[event.symbol]);
        let first_print = match event.kind {
            _ if instrument.option.is_none() => instrument.today.as_ref().map(|day| day.bar.open),
            EventKind::Quote(quote) => quote.middle().map(|_| market.mark(&legs[0].0)),
            _ => None,
        };
        let Some(first_print) = first_print else { return Ok(()) };
        for (leg, carry_mark) in legs.drain(..) {
            self.gap_pnl += leg.value_at(first_print)? - leg.value_at(carry_mark)?;
        }
        Ok(())
    }

    /// Takes a symbol's coming prices into the equity's range, as long as it stays above `floor`, and gives how many.
    /// `mark_holders` must follow once the market has taken them in.
    pub fn pass_prices(&mut self, symbol: SymbolId, spots: &[Price], floor: Option<Money>) -> usize {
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
        if let Some(range) = shares.and_then(|shares| self.range.after(spots, shares, others))
            && is_above(&range.low)
        {
            self.range = range;
            return spots.len();
        }
        let equity_at = |spot: &Price| legs.iter().try_fold(others, |sum, leg| Some(sum + leg.value_at(*spot).ok()?));
        spots.iter().map_while(equity_at).take_while(is_above).map(|equity| self.range.add(equity)).count()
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

impl EquityRange {
    #[inline(always)]
    fn add(&mut self, equity: Money) {
        (self.high, self.low, self.close) = (self.high.max(equity), self.low.min(equity), equity);
        self.drawdown = self.drawdown.max(self.high - equity);
    }

    /// The worth of whole shares is in proportion to their price, so only its extremes and its deepest fall count.
    fn after(mut self, spots: &[Price], shares: i64, others: Money) -> Option<Self> {
        let (Some(&last), true) = (spots.last(), shares != 0) else { return Some(self) };
        let (high, low) = with_vectors(
            #[inline(always)]
            || {
                spots
                    .iter()
                    .fold((last, last), |(high, low), spot| (Price(high.0.max(spot.0)), Price(low.0.min(spot.0))))
            },
        );
        let worth = |price: Price| Money::from_billionths(price.billionths() * i128::from(shares)).ok();
        let (mut peak, mut fall) = (i64::MIN, 0);
        for spot in if worth(high - low)?.abs() > self.drawdown { spots } else { &[] } {
            peak = peak.max(spot.0 * shares.signum());
            fall = fall.max(peak - spot.0 * shares.signum());
        }
        // In this order, the marks show no fall but that from an earlier peak.
        self.add(others + worth(high)?.min(worth(low)?));
        self.add(others + worth(high)?.max(worth(low)?));
        (self.close, self.drawdown) = (others + worth(last)?, self.drawdown.max(worth(Price(fall))?.abs()));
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
            runs in prop::collection::vec(prop::collection::vec(90..110, 0..9), 3),
            shares in prop::sample::select(&[-3, 3][..]),
        ) {
            let (mut quick, mut plain, others) = (EquityRange::default(), EquityRange::default(), Money::whole(-100 * shares));
            for run in runs {
                run.iter().for_each(|spot| plain.add(others + Money::whole(spot * shares)));
                quick = quick.after(&Vec::from_iter(run.into_iter().map(Price::whole)), shares.into(), others).unwrap();
                prop_assert_eq!(quick, plain);
            }
        }
    }
}
