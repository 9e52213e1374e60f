//! The terms on which an instrument trades. Each kind of market is a value of these, and not a branch in the engine.

use serde::{Deserialize, Serialize};

use super::{Calendar, Contract, Money, Number, Overflow, Pair, Price, Quantity, Root, Symbol};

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
// A whole word leaves a `Leg` no padding, which is slow to copy.
#[repr(u64)]
pub enum Settlement {
    /// It is paid for in full, and held until it is sold.
    Outright,
    /// A premium is paid, and it ends at an expiry.
    AtExpiry,
    /// It takes margin in place of its price.
    OnMargin,
    /// One currency for another, in which the account is. It earns or pays a swap in place of interest.
    Pair,
    /// The same where the account is in the first currency: a unit costs one, and what it gains is changed at its price.
    InversePair,
}

/// What a futures contract sets aside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Margin {
    /// Of its value, as a fraction of one.
    Share(Number),
    /// So much for each contract.
    Each(Money),
}

impl Margin {
    pub(crate) const USUAL: Self = Self::Share(Number(100_000_000));

    /// For so many contracts, which are worth `value` together.
    pub(crate) fn on(self, contracts: Quantity, value: Money) -> Result<Money, Overflow> {
        match self {
            Self::Share(share) => value.abs().times(share),
            Self::Each(sum) => sum.times(Number(contracts.0.abs())),
        }
    }
}

impl Terms {
    pub const SHARE: Self = Self {
        multiplier: 1,
        lot: Quantity::whole(1),
        ticks: [Price(10_000_000), Price(100_000)],
        settlement: Settlement::Outright,
    };
    pub const US_OPTION: Self = Self { multiplier: 100, settlement: Settlement::AtExpiry, ..Self::SHARE };
    pub const COIN: Self = Self { lot: Quantity(10), ticks: [Price(1); 2], ..Self::SHARE };

    pub fn tick_at(&self, price: Price) -> Price {
        self.ticks[usize::from(price.abs() < Price::whole(1))]
    }

    /// `multiplier` is that of a root which is not listed.
    pub fn of(symbol: &Symbol, calendar: Calendar, multiplier: Option<u32>) -> Self {
        let usual = calendar.row().terms;
        match (usual.settlement, Root::of(symbol), Pair::of(symbol)) {
            _ if Contract::parse(symbol).is_some() => Self::US_OPTION,
            (Settlement::OnMargin, Some(root), _) => {
                Self { multiplier: root.multiplier, ticks: [root.tick; 2], ..usual }
            }
            (Settlement::OnMargin, None, _) => Self { multiplier: multiplier.unwrap_or(1), ..usual },
            (Settlement::Pair, _, Some(pair)) => {
                let settlement = if pair.is_inverse() { Settlement::InversePair } else { Settlement::Pair };
                Self { ticks: [Price(pair.pip().0 / 10); 2], settlement, ..usual }
            }
            _ => usual,
        }
    }

    /// The full value of a quantity of one, in the account's currency.
    pub fn value_of_one(&self, price: Price) -> Money {
        match self.settlement {
            Settlement::InversePair => Money::whole(1),
            _ => Money(price.billionths() * i128::from(self.multiplier)),
        }
    }
}
