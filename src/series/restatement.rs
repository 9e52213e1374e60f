//! What a split, a dividend or a roll makes of a symbol's earlier prices and volumes.

use super::{Print, Value};
use crate::market::{Action, Price, Volume};

#[derive(Clone, Copy, Debug)]
pub struct Restatement {
    /// Prices are multiplied by this fraction.
    numerator: i128,
    denominator: i128,
    /// Whether volumes are divided by it.
    moves_volumes: bool,
    /// For a roll, what is added to prices in place of that.
    pub step: Option<Price>,
}

/// The powers of a symbol's prices and of its volumes to which a series is in proportion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Degree {
    pub price: i32,
    pub volume: i32,
}

impl Restatement {
    /// Empty if it would leave nothing of the last price, or more than a price can hold.
    pub fn new(action: Action, close: Price) -> Option<Self> {
        let after = action.restate(close).ok().filter(|after| *after > Price::ZERO)?;
        Some(match action {
            Action::Split(ratio) => {
                Self { numerator: ratio.old.into(), denominator: ratio.new.into(), moves_volumes: true, step: None }
            }
            Action::Dividend(_) | Action::Roll(_) => {
                let step = if let Action::Roll(step) = action { Some(step) } else { None };
                Self { numerator: after.billionths(), denominator: close.billionths(), moves_volumes: false, step }
            }
        })
    }

    pub fn factor(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    pub fn price(self, price: Price) -> Price {
        if let Some(step) = self.step {
            return price + step;
        }
        let scaled = (price.billionths() * self.numerator + self.denominator / 2 * price.billionths().signum())
            / self.denominator;
        Price::from_billionths(scaled).unwrap_or(price)
    }

    pub fn print(self, print: &mut Print) {
        for price in [&mut print.open, &mut print.high, &mut print.low, &mut print.close] {
            *price = self.price(*price);
        }
        if let Some(volume) = print.volume.known().filter(|_| self.moves_volumes) {
            print.volume = Volume(volume.0.saturating_mul(self.denominator) / self.numerator);
        }
    }

    /// A whole count of billionths stays whole, so that it still equals the price that it came from.
    pub fn value(self, Value(value): Value, degree: Degree) -> Value {
        if let Some(step) = self.step {
            return Value(value + Value::from(step).0 * f64::from(degree.price));
        }
        let power = degree.price - if self.moves_volumes { degree.volume } else { 0 };
        let [above, below] = [self.numerator, self.denominator].map(|term| libm::pow(term as f64, power.abs().into()));
        let scaled = if power >= 0 { value * (above / below) } else { value * (below / above) };
        Value(if value.fract() == 0.0 { libm::round(scaled) } else { scaled })
    }
}

impl Degree {
    pub const PRICE: Self = Self { price: 1, volume: 0 };
    pub const VOLUME: Self = Self { price: 0, volume: 1 };

    /// That of a square root, if it is whole.
    pub fn halved(self) -> Option<Self> {
        (self.price % 2 == 0 && self.volume % 2 == 0).then_some(Self { price: self.price / 2, volume: self.volume / 2 })
    }

    /// That of a product, or with a `sign` of -1 of a quotient.
    pub fn times(self, other: Self, sign: i32) -> Self {
        let add = |own: i32, other: i32| own.saturating_add(other.saturating_mul(sign));
        Self { price: add(self.price, other.price), volume: add(self.volume, other.volume) }
    }
}
