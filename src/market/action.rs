//! Splits, dividends and rolls, and what they make of a price.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BILLION, Number, Overflow, Price};

/// What changes a symbol's prices overnight, though nothing has traded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A ratio of 1 changes nothing, and affirms that the night's move is real.
    Split(Ratio),
    /// The cash for each share, counted after a split of the same day.
    Dividend(Price),
    /// A root of futures moves on to its next contract, which is so much dearer. It comes at a close.
    Roll(Price),
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Split(_) => "split",
            Self::Dividend(_) => "dividend",
            Self::Roll(_) => "roll",
        }
    }

    /// What a share that closed at `close` is worth afterwards.
    pub fn restate(self, close: Price) -> Result<Price, Overflow> {
        match self {
            Self::Split(ratio) => ratio.divide(close),
            Self::Dividend(amount) => Ok(close - amount),
            Self::Roll(step) => Ok(close + step),
        }
    }

    /// Its ratio or its amount.
    pub fn figure(self) -> Number {
        match self {
            Self::Split(ratio) => ratio.to_number(),
            Self::Dividend(amount) | Self::Roll(amount) => Number(amount.billionths()),
        }
    }
}

/// So many `new` shares for so many `old`, in lowest terms. Neither is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    pub new: u64,
    pub old: u64,
}

impl Ratio {
    /// Of a ratio and of its inverse. Nine decimal places still tell such fractions apart.
    pub const LIMIT: u64 = 10_000;
    /// The smaller term of a simple fraction. With larger ones, most numbers would be near some fraction.
    const MAX_SIMPLE_TERM: u64 = 20;

    /// The simple fraction within 0.01% of `number`, or else just that number. Nothing past the limit.
    pub fn of(number: Number) -> Option<Self> {
        const UNIT: u64 = BILLION as u64;
        let allowed = UNIT / Self::LIMIT..=UNIT * Self::LIMIT;
        let billionths = u64::try_from(number.0).ok().filter(|billionths| allowed.contains(billionths))?;
        Self::near(number.to_f64(), Self::MAX_SIMPLE_TERM, 1e-4).or(Some(Self::reduced(billionths, UNIT)))
    }

    /// The simplest fraction that is within a share `tolerance` of `value`, and whose smaller term is at most `max_term`.
    pub fn near(value: f64, max_term: u64, tolerance: f64) -> Option<Self> {
        let larger = value.max(1.0 / value);
        let fractions = (1..=max_term).map(|term| match (libm::round(larger * term as f64) as u64, term) {
            (new, old) if value >= 1.0 => Self { new, old },
            (old, new) => Self { new, old },
        });
        let mut fractions = fractions.take_while(|_| larger < Self::LIMIT as f64 + 0.5);
        let found = fractions.find(|ratio| (value / ratio.to_f64() - 1.0).abs() <= tolerance * (1.0 + 1e-9))?;
        Some(Self::reduced(found.new, found.old))
    }

    /// The split that a night's move looks like, give or take 5%: 3 for 2, n for 1 or 1 for n.
    pub fn suggested_by(close: Price, open: Price) -> Option<Self> {
        if close.min(open) <= Price::ZERO || (close.0 / 4 * 3..close.0 / 4 * 7).contains(&open.0) {
            return None;
        }
        let (close, open) = (close.to_f64(), open.to_f64());
        let whole = |times: f64| (libm::round(times) as u64).clamp(2, Self::LIMIT);
        let candidates = [
            Self { new: 3, old: 2 },
            Self { new: whole(close / open), old: 1 },
            Self { new: 1, old: whole(open / close) },
        ];
        candidates.into_iter().find(|ratio| (open * ratio.to_f64() / close - 1.0).abs() <= 0.05 + 1e-12)
    }

    /// Whether a night's move is nearer to this split than to none. Nothing if it is too small to tell from trading.
    pub fn shows_in(self, close: Price, open: Price) -> Option<bool> {
        let (ratio, moved) = (self.to_f64(), close.to_f64() / open.to_f64());
        (ratio.max(1.0 / ratio) >= 1.25).then_some((moved * moved > ratio) == (ratio > 1.0))
    }

    /// A price from before the split, in the new shares, to the nearest billionth.
    pub fn divide(self, price: Price) -> Result<Price, Overflow> {
        let (product, new) = (price.billionths() * i128::from(self.old), i128::from(self.new));
        Price::from_billionths((product + product.signum() * (new / 2)) / new)
    }

    /// To nine places, which `of` reads back.
    pub fn to_number(self) -> Number {
        let old = i128::from(self.old);
        Number((i128::from(self.new) * i128::from(BILLION) + old / 2) / old)
    }

    pub fn to_f64(self) -> f64 {
        self.new as f64 / self.old as f64
    }

    fn reduced(new: u64, old: u64) -> Self {
        let (mut divisor, mut rest) = (new, old);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { new: new / divisor, old: old / divisor }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} for {}", self.new, self.old)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::{Bar, EventKind};

    fn ratio(text: &str) -> Option<Ratio> {
        Ratio::of(text.parse().unwrap())
    }

    #[test]
    fn a_ratio_near_a_simple_fraction_is_that_fraction() {
        for (text, want) in [
            ("1", "1 for 1"),
            ("1.5", "3 for 2"),
            ("6.9999972", "7 for 1"),
            ("2.0002", "2 for 1"),
            ("2.0003", "20003 for 10000"),
            ("0.33333", "1 for 3"),
            ("0.333", "333 for 1000"),
            ("0.6667", "2 for 3"),
            ("1.05", "21 for 20"),
            ("1.061", "1061 for 1000"),
            ("0.0001", "1 for 10000"),
            ("10000", "10000 for 1"),
        ] {
            assert_eq!(ratio(text).unwrap().to_string(), want);
        }
        assert_eq!(["0", "-2", "0.00009", "10001", "1e18"].map(ratio), [None; 5]);
    }

    #[test]
    fn a_written_ratio_is_read_back() {
        for (large, small) in
            (1..=Ratio::LIMIT).map(|n| (n, 1)).chain((1..60).flat_map(|n| (1..=20).map(move |d| (n, d))))
        {
            for ratio in [Ratio::reduced(large, small), Ratio::reduced(small, large)] {
                assert_eq!(Ratio::of(ratio.to_number()), Some(ratio));
            }
        }
    }

    #[test]
    fn a_move_suggests_a_split_within_five_percent() {
        let suggested = |open: &str| Ratio::suggested_by(Price::whole(300), open.parse().unwrap());
        for (opens, want) in
            [(["190", "210"], "1.5"), (["142.5", "157.5"], "2"), (["570", "630"], "0.5"), (["42", "44"], "7")]
        {
            assert_eq!(opens.map(suggested), [ratio(want); 2]);
        }
        assert_eq!(
            ["300", "210.01", "189.99", "157.51", "142.49", "450", "569.99", "630.01", "0"].map(suggested),
            [None; 9]
        );
    }

    #[test]
    fn an_action_restates_a_close() {
        let restated = |action: Action| action.restate(Price::whole(100)).unwrap().to_string();
        assert_eq!(restated(Action::Split(ratio("1.5").unwrap())), "66.666666667");
        assert_eq!(restated(Action::Dividend(Price::whole(3))), "97");
        assert!(ratio("0.0001").unwrap().divide(Price::whole(1_000_000)).is_err());
    }

    #[test]
    fn an_action_makes_no_event_larger() {
        assert_eq!(size_of::<EventKind>(), size_of::<Bar>());
    }
}
