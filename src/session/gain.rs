//! The change in equity since a lull began, in billionths that fit a machine word.

use crate::market::{Money, Price, Quantity};
use crate::series::with_vectors;

/// Any two gains within this can be subtracted.
const LIMIT: i64 = i64::MAX / 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gain {
    pub now: i64,
    pub high: i64,
    pub low: i64,
    pub drawdown: i64,
    floor: i64,
}

impl Gain {
    /// One that ends its lull by falling to `floor`, where `RISK day-loss` acts. Only a `drawdown` beyond the
    /// Session's need be found.
    pub fn above(floor: Money, drawdown: Money) -> Self {
        let (floor, drawdown) = (floor.0.clamp((-LIMIT).into(), 0) as i64, drawdown.0.min(LIMIT.into()) as i64);
        Self { floor, drawdown, ..Self::default() }
    }

    /// Gives whether the lull goes on, and changes nothing if not.
    #[inline(always)]
    pub fn move_to(&mut self, gain: i128) -> bool {
        let Some(now) = i64::try_from(gain).ok().filter(|now| self.floor < *now && *now < LIMIT) else { return false };
        (self.now, self.high, self.low) = (now, self.high.max(now), self.low.min(now));
        self.drawdown = self.drawdown.max(self.high - now);
        true
    }

    /// Marks what is `held` at each price while the lull goes on, and gives at how many. `even` is its worth at
    /// no gain.
    pub fn follow(&mut self, spots: &[Price], held: Quantity, even: Money) -> usize {
        if let Some(gain) = held.as_whole().and_then(|shares| self.at_extremes(spots, shares, even)) {
            *self = gain;
            return spots.len();
        }
        spots.iter().take_while(|spot| spot.times(held).is_ok_and(|worth| self.move_to((worth - even).0))).count()
    }

    /// The worth of whole shares is in proportion to their price, so only its extremes and its deepest fall count.
    fn at_extremes(mut self, spots: &[Price], shares: i64, even: Money) -> Option<Self> {
        let last = *spots.last()?;
        let (high, low) = with_vectors(
            #[inline(always)]
            || {
                let (mut high, mut low) = (last.0, last.0);
                for spot in spots {
                    (high, low) = (high.max(spot.0), low.min(spot.0));
                }
                (Price(high), Price(low))
            },
        );
        let worth = |price: Price| price.billionths() * i128::from(shares);
        let (mut peak, mut fall) = (low, Price::ZERO);
        for &spot in if worth(high - low) > self.drawdown.into() { spots } else { &[] } {
            peak = peak.max(spot);
            fall = fall.max(peak - spot);
        }
        // In this order, the marks show no fall but that from an earlier peak.
        [low, last, high].into_iter().all(|spot| self.move_to(worth(spot) - even.0)).then_some(())?;
        (self.now, self.drawdown) = ((worth(last) - even.0) as i64, self.drawdown.max(worth(fall) as i64));
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_extremes_tell_as_much_as_every_mark(runs in prop::collection::vec(prop::collection::vec(90..110, 0..9), 3)) {
            let (held, even) = (Quantity::whole(3), Money::whole(300));
            let (mut quick, mut plain) = (Gain::above(Money::whole(-27), Money::whole(9)), Gain::above(Money::whole(-27), Money::whole(9)));
            for run in runs {
                let spots: Vec<_> = run.into_iter().map(Price::whole).collect();
                let marked = spots.iter().take_while(|spot| plain.move_to((spot.times(held).unwrap() - even).0)).count();
                prop_assert_eq!((quick.follow(&spots, held, even), quick), (marked, plain));
            }
        }
    }
}
