//! What a contract's recent quotes say of its value.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use super::Restatement;
use crate::market::{Contract, Date, Price, SessionHours, SymbolId, Timestamp, black_scholes};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OptionQuotes {
    pub contract: Contract,
    pub underlier: SymbolId,
    pub expiry: SessionHours,
    /// The last three two-sided quotes, newest first.
    recent: [Option<TwoSided>; 3],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct TwoSided {
    time: Timestamp,
    middle: Price,
    spot: Option<Price>,
    /// Solved only if a plan asks, so an unwanted contract costs a store.
    #[serde(skip)]
    volatility: OnceCell<Option<f64>>,
}

impl OptionQuotes {
    pub fn new(contract: Contract, underlier: SymbolId, expiry: SessionHours) -> Self {
        Self { contract, underlier, expiry, recent: [None, None, None] }
    }

    pub(super) fn add(&mut self, time: Timestamp, middle: Price, spot: Option<Price>) {
        let [newest, older, oldest] = &mut self.recent;
        *oldest = older.take();
        *older = newest.replace(TwoSided { time, middle, spot, volatility: OnceCell::new() });
    }

    /// Takes over the quotes of the contract that a split has made into this one.
    pub(super) fn inherit(&mut self, old: &Self, by: Restatement) {
        for quote in old.recent.iter().rev().flatten() {
            self.add(quote.time, by.price(quote.middle), quote.spot.map(|spot| by.price(spot)));
        }
    }

    pub(super) fn forget(&mut self) {
        self.recent = [None, None, None];
    }

    /// In calendar days.
    pub fn days_to_expiry(&self, today: Date) -> u32 {
        (today.duration_until(self.expiry.date).as_hours() / 24).max(0) as u32
    }

    /// The middle of the last two-sided quote, and its time.
    pub fn last_middle(&self) -> Option<(Price, Timestamp)> {
        self.recent[0].as_ref().map(|quote| (quote.middle, quote.time))
    }

    /// The median of those implied by the recent quotes.
    pub fn volatility(&self) -> Option<f64> {
        let mut implied = self.recent.iter().flatten().filter_map(|quote| {
            *quote.volatility.get_or_init(|| self.terms(quote.spot?, quote.time).volatility(quote.middle.to_f64()))
        });
        match (implied.next()?, implied.next(), implied.next()) {
            (a, Some(b), Some(c)) => Some(a.min(b).max(a.max(b).min(c))),
            (a, Some(b), None) => Some(a.midpoint(b)),
            (a, None, _) => Some(a),
        }
    }

    pub fn fair(&self, spot: Price, now: Timestamp) -> Option<Price> {
        let intrinsic = self.contract.intrinsic(spot);
        if now >= self.expiry.close {
            return Some(intrinsic);
        }
        let value = super::Value::from_f64(self.terms(spot, now).value(self.volatility()?));
        Some(value.to_price()?.max(intrinsic))
    }

    pub fn delta(&self, spot: Price, now: Timestamp) -> Option<f64> {
        Some(self.terms(spot, now).delta(self.volatility()?))
    }

    fn terms(&self, spot: Price, now: Timestamp) -> black_scholes::Terms {
        black_scholes::Terms::new(self.contract.right, spot, self.contract.strike, self.expiry.close - now)
    }
}
