//! The terms on which an instrument trades. Each kind of market is a value of these, and not a branch in the engine.

use serde::{Deserialize, Serialize};

use super::{Price, Quantity};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The money in one point of the price, for a quantity of one.
    pub multiplier: u32,
    /// The step between sizes.
    pub lot: Quantity,
    /// The step between prices of one or more, and that below.
    pub ticks: [Price; 2],
    pub settlement: Settlement,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Settlement {
    /// It is paid for in full, and held until it is sold.
    Outright,
    /// A premium is paid, and it ends at an expiry.
    AtExpiry,
}

impl Terms {
    pub const US_SHARE: Self = Self {
        multiplier: 1,
        lot: Quantity::whole(1),
        ticks: [Price(10_000_000), Price(100_000)],
        settlement: Settlement::Outright,
    };
    pub const US_OPTION: Self = Self { multiplier: 100, settlement: Settlement::AtExpiry, ..Self::US_SHARE };
    pub const COIN: Self = Self { lot: Quantity(10), ticks: [Price(1); 2], ..Self::US_SHARE };

    pub fn tick_at(&self, price: Price) -> Price {
        self.ticks[usize::from(price.abs() < Price::whole(1))]
    }

    /// The dollars that one of a symbol gains for each point of its price.
    pub fn multiplier_of(symbol: &super::Symbol) -> u32 {
        super::Contract::parse(symbol).map_or(1, |_| Self::US_OPTION.multiplier)
    }
}
