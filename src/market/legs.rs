//! What a ticket trades or a position holds, and its division into whole units.

use smallvec::SmallVec;

use serde::{Deserialize, Serialize};

use super::{Money, Overflow, Price, Quantity, Settlement, Side, SymbolId};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Leg {
    pub symbol: SymbolId,
    pub multiplier: u32,
    pub settlement: Settlement,
    /// Negative if short.
    pub qty: Quantity,
    /// What was paid for it; negative if it was sold.
    pub cost: Money,
}

impl Leg {
    /// The money that it gains for each point of the price.
    #[inline(always)]
    pub fn exposure(&self) -> Quantity {
        if self.multiplier == 1 { self.qty } else { Quantity(self.qty.0 * i128::from(self.multiplier)) }
    }

    pub fn is_option(&self) -> bool {
        self.settlement == Settlement::AtExpiry
    }

    pub fn side(&self) -> Side {
        if self.is_long() { Side::Buy } else { Side::Sell }
    }

    pub fn is_long(&self) -> bool {
        self.qty > Quantity::ZERO
    }

    pub fn value_at(&self, price: Price) -> Result<Money, Overflow> {
        price.times(self.exposure())
    }
}

/// Net prices are signed: what one unit costs to buy, a share at a time. A credit is negative.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Legs(pub SmallVec<[Leg; 1]>);

/// The derived copy goes leg by leg, and a trade makes a dozen.
impl Clone for Legs {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.single().map_or_else(|| SmallVec::from_slice(&self.0), |leg| SmallVec::from_buf([*leg])))
    }
}

impl Legs {
    pub fn iter(&self) -> std::slice::Iter<'_, Leg> {
        self.0.iter()
    }

    pub fn has_options(&self) -> bool {
        self.iter().any(Leg::is_option)
    }

    /// The one leg, if there is only one.
    pub fn single(&self) -> Option<&Leg> {
        self.0.first().filter(|_| self.0.len() == 1)
    }

    /// How many times the legs hold their smallest whole ratio; for shares or coins, their quantity.
    pub fn units(&self) -> Quantity {
        if let Some(leg) = self.single() {
            return leg.qty.abs();
        }
        self.iter().fold(Quantity::ZERO, |units, leg| Quantity(greatest_common_divisor(units.0, leg.qty.0.abs())))
    }

    /// The quantity by which a net price is multiplied to give dollars.
    pub fn scale(&self) -> Quantity {
        match self.iter().map(|leg| leg.multiplier).max() {
            Some(multiplier @ 2..) => Quantity(self.units().0.saturating_mul(multiplier.into())),
            _ => self.units(),
        }
    }

    pub fn cost(&self) -> Money {
        self.iter().map(|leg| leg.cost).sum()
    }

    /// The same ratio at another number of units, with the costs in proportion.
    #[inline]
    pub fn with_units(&self, units: Quantity) -> Result<Self, Overflow> {
        let now = self.units();
        let mut legs = self.clone();
        for leg in legs.0.iter_mut().filter(|_| units != now) {
            leg.qty = Quantity::from_billionths((leg.qty.0 / now.0).checked_mul(units.0).ok_or(Overflow)?)?;
            leg.cost = leg.cost.share(units, now)?;
        }
        Ok(legs)
    }

    /// The trade that closes these legs.
    #[inline(always)]
    pub fn reversed(&self) -> Self {
        let reversed = |leg: &Leg| Leg { qty: -leg.qty, cost: -leg.cost, ..*leg };
        Self(
            self.single()
                .map_or_else(|| self.iter().map(reversed).collect(), |leg| SmallVec::from_buf([reversed(leg)])),
        )
    }

    /// Adds other legs, netting those of one symbol. Gives the cost that is left of any that cancel out.
    pub fn add(&mut self, other: &Self) -> Money {
        if self.0.is_empty() && other.single().is_some_and(|leg| leg.qty != Quantity::ZERO) {
            *self = other.clone();
            return Money::ZERO;
        }
        for added in other.iter() {
            match self.0.iter_mut().find(|leg| leg.symbol == added.symbol) {
                Some(leg) => (leg.qty, leg.cost) = (leg.qty + added.qty, leg.cost + added.cost),
                None => self.0.push(*added),
            }
        }
        let cancelled = self.iter().filter(|leg| leg.qty == Quantity::ZERO).map(|leg| leg.cost).sum();
        self.0.retain(|leg| leg.qty != Quantity::ZERO);
        cancelled
    }

    /// Whether both hold the same symbols in the same ratio.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        if self.0.len() < 2 || other.0.len() < 2 {
            return self.0.len() == other.0.len()
                && self.iter().zip(other.iter()).all(|(a, b)| (a.symbol, a.side()) == (b.symbol, b.side()));
        }
        let ratios = |legs: &Self| {
            let units = legs.units().0;
            legs.iter().map(move |leg| (leg.symbol, leg.qty.0 / units)).collect::<SmallVec<[_; 4]>>()
        };
        ratios(self) == ratios(other)
    }

    /// The net price with each leg at the price given, if all have one.
    pub fn net(&self, mut price_of: impl FnMut(&Leg) -> Option<Price>) -> Option<Price> {
        if let Some(leg) = self.single() {
            return price_of(leg).map(|price| if leg.is_long() { price } else { -price });
        }
        let value: Option<Money> = self.iter().map(|leg| leg.value_at(price_of(leg)?).ok()).sum();
        value?.per(self.scale()).ok()
    }
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if a == 0 { b } else { greatest_common_divisor(b % a, a) }
}
