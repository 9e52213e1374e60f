//! The deflated Sharpe ratio (Bailey and López de Prado, 2014): how likely it is that the best of many tries has an edge.

use std::f64::consts::{E, SQRT_2};

const EULER_MASCHERONI: f64 = 0.577_215_664_901_532_9;

/// Sharpe ratios are for a year.
pub struct Winner {
    pub sharpe: f64,
    pub sessions: f64,
    pub sessions_per_year: f64,
    pub skew: f64,
    pub kurtosis: f64,
}

/// The Sharpe ratio that the best of so many tries reaches by luck alone, where theirs have this variance.
pub fn by_luck(tries: f64, variance: f64) -> f64 {
    let expected =
        (1.0 - EULER_MASCHERONI) * quantile(1.0 - 1.0 / tries) + EULER_MASCHERONI * quantile(1.0 - 1.0 / (tries * E));
    variance.sqrt() * expected
}

impl Winner {
    /// The chance that its true Sharpe ratio is above `bar`.
    pub fn chance_above(&self, bar: f64) -> f64 {
        let [own, bar] = [self.sharpe, bar].map(|yearly| yearly / self.sessions_per_year.sqrt());
        let spread = 1.0 - self.skew * own + (self.kurtosis - 1.0) / 4.0 * own * own;
        normal((own - bar) * ((self.sessions - 1.0) / spread).sqrt())
    }
}

fn normal(deviations: f64) -> f64 {
    libm::erfc(-deviations / SQRT_2) / 2.0
}

fn quantile(chance: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if normal(middle) < chance => (middle, high),
        middle => (low, middle),
    };
    (0..60).fold((-10.0, 10.0), halve).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_example_comes_out() {
        let winner = Winner { sharpe: 2.5, sessions: 1250.0, sessions_per_year: 250.0, skew: -3.0, kurtosis: 10.0 };
        assert_eq!(format!("{:.4}", winner.chance_above(by_luck(100.0, 0.5))), "0.9004");
        assert_eq!(format!("{:.4}", winner.chance_above(by_luck(46.0, 0.5))), "0.9505");
    }
}
