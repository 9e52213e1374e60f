//! What a leg is worth, and at what price it would trade.

use super::{Market, Value};
use crate::market::{Leg, Legs, Price, Timestamp};

impl Market {
    /// What a held leg is marked at: `spot`, or an option's last middle, not below intrinsic.
    #[inline(always)]
    pub fn mark(&self, leg: &Leg) -> Price {
        self[leg.symbol].spot.unwrap_or_else(|| self.mark_without_spot(leg))
    }

    #[inline(never)]
    fn mark_without_spot(&self, leg: &Leg) -> Price {
        let entry_price = || leg.cost.per(leg.exposure()).unwrap_or_default();
        let Some(option) = &self[leg.symbol].option else { return entry_price() };
        option.last_middle().map_or_else(entry_price, |(middle, _)| middle).max(self.intrinsic(leg).unwrap_or_default())
    }

    /// For shares and coins, `spot`.
    pub fn intrinsic(&self, leg: &Leg) -> Option<Price> {
        match &self[leg.symbol].option {
            None => self[leg.symbol].spot,
            Some(option) => Some(option.contract.intrinsic(self[option.underlier].spot?)),
        }
    }

    pub fn fair(&self, leg: &Leg, now: Timestamp) -> Option<Price> {
        match &self[leg.symbol].option {
            None => self.live_quote(leg.symbol, now).middle().or(self[leg.symbol].spot),
            Some(option) => option.fair(self[option.underlier].spot?, now),
        }
    }

    /// A leg that has never had a bid has no `fair`, which must not blind a stop to the other legs.
    pub fn fair_or_mark(&self, leg: &Leg, now: Timestamp) -> Price {
        self.fair(leg, now).unwrap_or_else(|| self.mark(leg))
    }

    /// The net delta of one unit, in which a hundred shares count as one.
    pub fn delta(&self, legs: &Legs, now: Timestamp) -> Value {
        let shares = legs.iter().map(|leg| {
            let delta = match &self[leg.symbol].option {
                Some(option) => option.delta(self[option.underlier].spot?, now)?,
                None => 1.0,
            };
            Some(delta * leg.exposure().to_f64())
        });
        shares.sum::<Option<f64>>().map(|shares| Value::from_f64(shares / legs.scale().to_f64())).into()
    }

    /// The price at which a leg would trade now, or for shares without one their `spot`, however old.
    pub fn far_side(&self, leg: &Leg, may_go_for_nothing: bool, now: Timestamp) -> Option<Price> {
        self.book_side(leg, leg.is_long(), now, may_go_for_nothing).or(self[leg.symbol].spot)
    }

    /// The price at which a leg can fill at `time`. Shares without a live quote need a `spot` that is as fresh.
    pub fn live_far_side(&self, leg: &Leg, may_go_for_nothing: bool, time: Timestamp) -> Option<Price> {
        let instrument = &self[leg.symbol];
        let is_fresh = instrument.today.is_some() && time - instrument.spot_time <= self.stale_after;
        self.book_side(leg, leg.is_long(), time, may_go_for_nothing).or(instrument.spot.filter(|_| is_fresh))
    }

    /// A leg's ask or bid, if its quote was live at `time`. In a spread's exit, one with no bid goes for nothing.
    pub fn book_side(&self, leg: &Leg, wants_ask: bool, time: Timestamp, may_go_for_nothing: bool) -> Option<Price> {
        let quote = self.live_quote(leg.symbol, time);
        match if wants_ask { quote.ask() } else { quote.bid() } {
            None if leg.is_option() && !wants_ask && may_go_for_nothing => {
                self.is_quoted(leg.symbol, time).then_some(Price::ZERO)
            }
            side => side,
        }
    }
}
