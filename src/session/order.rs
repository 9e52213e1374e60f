//! A working order. Every order is seen as buying its legs at a signed net price, so lower is always
//! better and one rule serves buys, sells and spreads.

use std::sync::Arc;

use super::bus::Reason;
use super::chance::Chance;
use super::settings::FillModel;
use crate::bytecode::PricingCode;
use crate::check::typed::Side;
use crate::market::{Duration, Price, Timestamp};

#[derive(Clone, Debug)]
pub struct Order {
    pub id: u32,
    pub reason: Reason,
    /// The side as its author sees it, in whose terms prices are written.
    pub side: Side,
    pub terms: Terms,
    /// New terms that are still on their way to the market.
    pub amendment: Option<Terms>,
    pub pricing: Option<Arc<PricingCode>>,
    /// The step of `pricing` that is in force.
    pub step: usize,
    pub sent: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub limit: Limit,
    pub arrival: Arrival,
    /// Whether it has yet to meet an event, and so may take a better price than its limit.
    pub is_fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Market,
    At(Price),
    /// An exit whose price cannot be read yet.
    Unknown,
}

impl Limit {
    /// In the author's terms.
    pub fn written(self, side: Side) -> Option<Price> {
        match self {
            Self::At(limit) => Some(signed(side, limit)),
            Self::Market | Self::Unknown => None,
        }
    }
}

/// The earliest events that an order meets.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    bars_from: Timestamp,
    prints_from: Timestamp,
}

impl Arrival {
    /// Meets an event at that very time.
    pub fn at(time: Timestamp) -> Self {
        Self { bars_from: time, prints_from: time }
    }

    /// Meets a bar that starts at that time, but only a later quote or trade.
    pub fn after(time: Timestamp) -> Self {
        Self { bars_from: time, prints_from: time + Duration::NANOSECOND }
    }

    pub fn earlier(self, other: Self) -> Self {
        Self { bars_from: self.bars_from.min(other.bars_from), prints_from: self.prints_from.min(other.prints_from) }
    }

    pub fn has_come(self, now: Timestamp) -> bool {
        now >= self.bars_from
    }

    pub fn meets(self, chance: &Chance) -> bool {
        chance.time >= if chance.is_bar { self.bars_from } else { self.prints_from }
    }
}

/// The net price of a fill.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub price: Price,
    /// Market and stop orders suffer slippage.
    pub slips: bool,
}

impl Terms {
    pub fn execution(&self, chance: &Chance, model: FillModel) -> Option<Execution> {
        if !self.arrival.meets(chance) {
            return None;
        }
        let at = |price| Execution { price, slips: self.limit == Limit::Market };
        match (self.limit, chance.price) {
            (Limit::Market, price) => price.map(at),
            (Limit::At(limit), Some(price)) if self.is_fresh && price <= limit => Some(at(price)),
            (Limit::At(limit), _) => {
                (chance.best < limit || (chance.best == limit && model == FillModel::Touch)).then(|| at(limit))
            }
            (Limit::Unknown, _) => None,
        }
    }

    pub fn meet(&mut self, chance: &Chance, model: FillModel) -> Option<Execution> {
        let execution = self.execution(chance, model);
        self.is_fresh &= !self.arrival.meets(chance);
        execution
    }
}

impl Order {
    pub fn meet(&mut self, chance: &Chance, model: FillModel) -> Option<Execution> {
        if let Some(amendment) = self.amendment.take_if(|amendment| amendment.arrival.meets(chance)) {
            self.terms = amendment;
        }
        self.terms.meet(chance, model)
    }

    pub fn is_market(&self) -> bool {
        self.amendment.unwrap_or(self.terms).limit == Limit::Market
    }
}

/// Turns a price in an author's terms into a signed one, and back.
pub fn signed(side: Side, price: Price) -> Price {
    if side == Side::Buy { price } else { -price }
}
