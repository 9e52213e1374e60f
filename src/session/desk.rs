//! The state of a Session that compiled code may read, and what things are worth on it.

use std::sync::Arc;

use super::legs::{Leg, Legs};
use super::plan::Plan;
use super::settings::Settings;
use super::windows::Windows;
use crate::market::{Money, Overflow, Price, Timestamp};
use crate::series::{Market, Value};

#[derive(Debug)]
pub struct Desk {
    pub settings: Arc<Settings>,
    pub market: Market,
    pub now: Timestamp,
    pub windows: Windows,
    pub plans: Vec<Plan>,
    pub cash: Money,
    pub opening_equity: Money,
}

impl Desk {
    /// What a held leg is marked at: `spot`, or an option's last middle, not below intrinsic.
    #[inline(always)]
    pub fn mark(&self, leg: &Leg) -> Price {
        self.market[leg.symbol].spot.unwrap_or_else(|| self.mark_without_spot(leg))
    }

    #[inline(never)]
    fn mark_without_spot(&self, leg: &Leg) -> Price {
        let instrument = &self.market[leg.symbol];
        let entry_price = || leg.cost.per(leg.exposure()).unwrap_or_default();
        match &instrument.option {
            None => entry_price(),
            Some(option) => {
                let middle = option.last_middle().map_or_else(entry_price, |(middle, _)| middle);
                middle.max(self.intrinsic(leg).unwrap_or_default())
            }
        }
    }

    /// For shares and coins, `spot`.
    pub fn intrinsic(&self, leg: &Leg) -> Option<Price> {
        let instrument = &self.market[leg.symbol];
        match &instrument.option {
            None => instrument.spot,
            Some(option) => Some(option.contract.intrinsic(self.market[option.underlier].spot?)),
        }
    }

    pub fn fair(&self, leg: &Leg) -> Option<Price> {
        let instrument = &self.market[leg.symbol];
        match &instrument.option {
            None => self.market.live_quote(leg.symbol, self.now).middle().or(instrument.spot),
            Some(option) => option.fair(self.market[option.underlier].spot?, self.now),
        }
    }

    /// A leg that has never had a bid has no `fair`, which must not blind a stop to the other legs.
    pub fn fair_or_mark(&self, leg: &Leg) -> Price {
        self.fair(leg).unwrap_or_else(|| self.mark(leg))
    }

    /// The net delta of one unit, in which a hundred shares count as one.
    pub fn delta(&self, legs: &Legs) -> Value {
        let shares = legs.iter().map(|leg| {
            let delta = match &self.market[leg.symbol].option {
                Some(option) => option.delta(self.market[option.underlier].spot?, self.now)?,
                None => 1.0,
            };
            Some(delta * leg.exposure().to_f64())
        });
        shares.sum::<Option<f64>>().map(|shares| Value::from_f64(shares / legs.scale().to_f64())).into()
    }

    pub fn held_legs(&self) -> impl Iterator<Item = &Leg> {
        self.plans.iter().filter_map(|plan| plan.position.as_ref()).flat_map(|position| position.legs.iter())
    }

    #[inline]
    pub fn equity(&self) -> Result<Money, Overflow> {
        self.equity_at(|leg| self.mark(leg))
    }

    /// The Session's P&L with options at `fair`, so that one bad quote does not move it.
    pub fn fair_pnl(&self) -> Result<Money, Overflow> {
        let value = |leg: &Leg| if leg.is_option { self.fair_or_mark(leg) } else { self.mark(leg) };
        Ok(self.equity_at(value)? - self.opening_equity)
    }

    #[inline(always)]
    fn equity_at(&self, price_of: impl Fn(&Leg) -> Price) -> Result<Money, Overflow> {
        let mut equity = self.cash;
        for position in self.plans.iter().filter_map(|plan| plan.position.as_ref()) {
            for leg in position.legs.iter() {
                equity += leg.value_at(price_of(leg))?;
            }
        }
        Ok(equity)
    }

    pub fn tick_size(&self, price: Price) -> Price {
        self.settings.tick_at(price, self.market.calendar)
    }

    /// Stops round toward the entry.
    pub fn round_stop(&self, stop: Price, basis: Price) -> Price {
        let tick = self.tick_size(stop);
        if stop < basis { stop.round_up(tick) } else { stop.round_down(tick) }
    }

    /// Limits round to the passive side, which for a signed price is down.
    pub fn round_limit(&self, limit: Price) -> Price {
        limit.round_down(self.tick_size(limit))
    }
}
