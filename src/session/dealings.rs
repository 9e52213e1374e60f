//! What a Session's fills and round trips come to, summed as they are booked, since its Blotter may not list them.

use serde::{Deserialize, Serialize};

use super::log::Reason;
use crate::market::{Duration, Leg, Money, Timestamp};

#[derive(Clone, Copy, Debug)]
pub struct Dealings {
    pub trades: Trades,
    pub fills: usize,
    pub fees: Money,
    /// The value of the fills that a market made.
    pub traded: Money,
    /// For how long any plan held a position, up to `clock`, and whether one has since.
    held: Duration,
    clock: Timestamp,
    is_holding: bool,
}

impl Dealings {
    pub fn new(open: Timestamp, is_holding: bool) -> Self {
        let (trades, fills, fees, traded, held) = Default::default();
        Self { trades, fills, fees, traded, held, clock: open, is_holding }
    }

    #[inline(always)]
    pub fn add_fill(&mut self, time: Timestamp, leg: &Leg, fee: Money, reason: Reason) {
        (self.fills, self.fees) = (self.fills + 1, self.fees + fee);
        // These change a position with no trade in a market, so they are no part of the turnover.
        if !matches!(reason, Reason::Expiry | Reason::Assigned | Reason::Split | Reason::Delisted) {
            self.traded += leg.outlay().abs();
        }
        self.set_holding(time, true);
    }

    /// `is_holding` if any plan still does.
    #[inline(always)]
    pub fn add_trade(&mut self, time: Timestamp, pnl: Money, is_holding: bool) {
        self.trades.add(Trades::one(pnl));
        self.set_holding(time, is_holding);
    }

    /// A bar's open may fill after a later event has, and then counts as of that one.
    #[inline(always)]
    fn set_holding(&mut self, time: Timestamp, is_holding: bool) {
        self.held = self.held_until(time);
        (self.clock, self.is_holding) = (self.clock.max(time), is_holding);
    }

    #[inline(always)]
    pub fn held_until(&self, time: Timestamp) -> Duration {
        Duration(self.held.0 + if self.is_holding { (time.max(self.clock) - self.clock).0 } else { 0 })
    }
}

/// The sums of round trips.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trades {
    pub count: u64,
    pub wins: u64,
    pub losses: u64,
    pub won: Money,
    pub lost: Money,
    pub worst: Option<Money>,
}

impl Trades {
    #[inline(always)]
    fn one(pnl: Money) -> Self {
        let (wins, losses) = ((pnl > Money::ZERO).into(), (pnl < Money::ZERO).into());
        Self { count: 1, wins, losses, won: pnl.max(Money::ZERO), lost: pnl.min(Money::ZERO), worst: Some(pnl) }
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        (self.count, self.wins, self.losses) =
            (self.count + other.count, self.wins + other.wins, self.losses + other.losses);
        (self.won, self.lost) = (self.won + other.won, self.lost + other.lost);
        self.worst = self.worst.into_iter().chain(other.worst).min();
    }
}
