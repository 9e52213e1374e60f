//! European option values without interest or dividends, through `libm` so every machine agrees.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::{Duration, Price, Right};

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub right: Right,
    pub spot: f64,
    pub strike: f64,
    pub years: f64,
}

impl Terms {
    pub fn new(right: Right, spot: Price, strike: Price, to_expiry: Duration) -> Self {
        let years = to_expiry.0.max(0) as f64 / (365.0 * Duration::DAY.0 as f64);
        Self { right, spot: spot.to_f64(), strike: strike.to_f64(), years }
    }

    pub fn value(&self, volatility: f64) -> f64 {
        self.intrinsic() + self.time_value(volatility * self.years.sqrt())
    }

    pub fn delta(&self, volatility: f64) -> f64 {
        let deviation = (volatility * self.years.sqrt()).max(f64::MIN_POSITIVE);
        normal_cdf(self.d1(deviation)) - f64::from(u8::from(self.right == Right::Put))
    }

    /// The volatility at which the option is worth `value`: zero at or below intrinsic, and none at
    /// expiry or for a value that no volatility reaches.
    pub fn volatility(&self, value: f64) -> Option<f64> {
        const LARGEST_DEVIATION: f64 = 12.0;
        let wanted = value - self.intrinsic();
        if self.years <= 0.0 || wanted >= self.time_value(LARGEST_DEVIATION) {
            return None;
        }
        if wanted < 1e-10 {
            return Some(0.0);
        }
        // Newton's method on the logarithm, which is nearly straight far from the money; a step that
        // leaves the bracket is replaced by bisection.
        let (mut low, mut high) = (0.0, LARGEST_DEVIATION);
        let mut deviation = (libm::log(self.spot / self.strike).abs() + 2.5 * wanted / self.spot).min(high / 2.0);
        for _ in 0..100 {
            let found = self.time_value(deviation);
            if (found - wanted).abs() <= wanted * 1e-12 || high - low < 1e-15 {
                break;
            }
            (low, high) = if found < wanted { (deviation, high) } else { (low, deviation) };
            let step = deviation - libm::log(found / wanted) * found / (self.spot * normal_pdf(self.d1(deviation)));
            deviation = if step > low && step < high { step } else { low.midpoint(high) };
        }
        Some(deviation / self.years.sqrt())
    }

    fn intrinsic(&self) -> f64 {
        match self.right {
            Right::Call => (self.spot - self.strike).max(0.0),
            Right::Put => (self.strike - self.spot).max(0.0),
        }
    }

    /// The same for a call and a put, and worked out on the side that is out of the money, where no
    /// large terms cancel.
    fn time_value(&self, deviation: f64) -> f64 {
        if deviation <= 0.0 {
            return 0.0;
        }
        let (d1, side) = (self.d1(deviation), if self.spot <= self.strike { 1.0 } else { -1.0 });
        (side * (self.spot * normal_cdf(side * d1) - self.strike * normal_cdf(side * (d1 - deviation)))).max(0.0)
    }

    fn d1(&self, deviation: f64) -> f64 {
        libm::log(self.spot / self.strike) / deviation + deviation / 2.0
    }
}

fn normal_cdf(x: f64) -> f64 {
    libm::erfc(-x * FRAC_1_SQRT_2) / 2.0
}

fn normal_pdf(x: f64) -> f64 {
    libm::exp(-x * x / 2.0) * FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With interest, an option is worth what it is without, struck at the strike's present value.
    fn terms(right: Right, spot: f64, strike: f64, rate: f64, years: f64) -> Terms {
        Terms { right, spot, strike: strike * libm::exp(-rate * years), years }
    }

    /// The worked examples of Hull's "Options, Futures, and Other Derivatives", and Haug's first.
    #[test]
    fn values_agree_with_the_textbooks() {
        for (terms, volatility, published, places) in [
            (terms(Right::Call, 42.0, 40.0, 0.1, 0.5), 0.2, "4.76", 2),
            (terms(Right::Put, 42.0, 40.0, 0.1, 0.5), 0.2, "0.81", 2),
            (terms(Right::Call, 49.0, 50.0, 0.05, 0.3846), 0.2, "2.40", 2),
            (terms(Right::Call, 60.0, 65.0, 0.08, 0.25), 0.3, "2.1334", 4),
        ] {
            assert_eq!(format!("{:.places$}", terms.value(volatility)), published);
        }
        assert_eq!(format!("{:.3}", terms(Right::Call, 49.0, 50.0, 0.05, 0.3846).delta(0.2)), "0.522");
    }

    #[test]
    fn implied_volatility_round_trips() {
        let mut solved = 0;
        for right in [Right::Call, Right::Put] {
            for strike in [20.0, 80.0, 99.0, 100.0, 101.0, 130.0, 400.0] {
                for years in [1.0 / 525_600.0, 1.0 / 365.0, 0.25, 3.0] {
                    for volatility in [0.02, 0.2, 1.0, 4.0] {
                        let terms = Terms { right, spot: 100.0, strike, years };
                        let value = terms.value(volatility);
                        let implied = terms.volatility(value).unwrap();
                        assert!((terms.value(implied) - value).abs() < 1e-9, "{terms:?} at {volatility}");
                        // Where the value is all intrinsic, it cannot tell one volatility from another.
                        if value - terms.intrinsic() > 1e-4 {
                            assert!((implied / volatility - 1.0).abs() < 1e-6, "{terms:?}: {implied}");
                            solved += 1;
                        }
                    }
                }
            }
        }
        assert!(solved > 100, "{solved}");
    }

    #[test]
    fn the_solver_has_an_answer_for_quotes_that_no_model_gives() {
        let deep = Terms { right: Right::Call, spot: 100.0, strike: 50.0, years: 0.1 };
        assert_eq!((deep.volatility(49.5), deep.delta(0.0), deep.value(0.0)), (Some(0.0), 1.0, 50.0));
        assert_eq!(deep.volatility(100.5), None);
        let expired = Terms { years: 0.0, strike: 100.0, ..deep };
        assert_eq!((expired.volatility(0.5), expired.value(0.3), expired.delta(0.3)), (None, 0.0, 0.5));
    }
}
