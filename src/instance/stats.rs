//! Figures about a run's round trips and its Sessions' returns.

use serde::{Deserialize, Serialize};

use crate::market::{Calendar, Duration, Money, Number, Overflow, Quantity, SessionHours};
use crate::series::Value;
use crate::session::{Blotter, Settings};

/// A run's statistics. A figure that has nothing to rest on is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// The closed round trips that made money after fees.
    pub wins: u64,
    /// Those that lost money after fees.
    pub losses: u64,
    /// `wins` as a share of all round trips.
    pub win_rate: Option<Number>,
    /// What the wins made over what the losses cost.
    pub profit_factor: Option<Number>,
    /// `average_trade` in R.
    pub expectancy_r: Option<Number>,
    /// The mean P&L of a round trip.
    pub average_trade: Option<Money>,
    /// The lowest P&L of a round trip.
    pub worst_trade: Option<Money>,
    /// The share of the Sessions' hours in which anything was held.
    pub exposure: Option<Number>,
    /// The mean of the Sessions' returns over their sample deviation, for a year.
    pub sharpe: Option<Number>,
    /// The same mean over the root mean square of the returns below zero, for a year.
    pub sortino: Option<Number>,
    /// The Sessions in a year, by whose root both ratios are scaled.
    pub sessions_per_year: u32,
    /// How many returns they rest on: one for each Session, flat ones too.
    pub sessions: u64,
    /// All fees paid.
    pub fees: Money,
    /// The stops that filled in a bar which also reached a target.
    pub ambiguous_fills: u64,
}

impl Stats {
    pub(super) fn new(
        sessions: &[Blotter],
        exposure: &Exposure,
        settings: &Settings,
        calendar: Calendar,
    ) -> Result<Self, Overflow> {
        let trades = || sessions.iter().flat_map(|session| &session.trades).map(|trade| trade.pnl);
        let (won, lost) = (|| trades().filter(|pnl| *pnl > Money::ZERO), || trades().filter(|pnl| *pnl < Money::ZERO));
        let count = trades().count() as i128;
        let average_trade = trades().sum::<Money>().share(Quantity(1), Quantity(count)).ok();
        let sessions_per_year = calendar.row().sessions_per_year;
        let returns = Returns::new(sessions, settings.cash);
        let yearly = |deviation: f64| {
            let ratio = returns.mean() / deviation * f64::from(sessions_per_year).sqrt();
            Value::from_f64(ratio)
                .to_number()
                .filter(|_| deviation > Returns::NOISE && returns.deviation() > Returns::NOISE)
        };
        let receipts = sessions.iter().flat_map(|session| session.receipts.iter());
        Ok(Self {
            wins: won().count() as u64,
            losses: lost().count() as u64,
            win_rate: Number(won().count() as i128).over(Number(count)).ok(),
            profit_factor: won().sum::<Money>().ratio(-lost().sum::<Money>()).ok(),
            expectancy_r: average_trade.map(|average| average.ratio(settings.r_usd)).transpose()?,
            average_trade,
            worst_trade: trades().min(),
            exposure: Number(exposure.held).over(Number(exposure.open)).ok(),
            sharpe: yearly(returns.deviation()),
            sortino: yearly(returns.downside()),
            sessions_per_year,
            sessions: sessions.len() as u64,
            fees: sessions.iter().flat_map(|session| &session.fills).map(|fill| fill.fee).sum(),
            ambiguous_fills: receipts
                .filter(|receipt| receipt.kind == "ambiguous_bar")
                .map(|receipt| receipt.count)
                .sum(),
        })
    }
}

/// Each Session's P&L over the equity with which it opened.
struct Returns(Vec<f64>);

impl Returns {
    /// A deviation below this is the rounding error of equal returns.
    const NOISE: f64 = 1e-15;

    fn new(sessions: &[Blotter], mut equity: Money) -> Self {
        let returns = sessions.iter().map(|session| {
            let opening = if equity > Money::ZERO { equity.to_f64() } else { f64::NAN };
            equity += session.pnl;
            session.pnl.to_f64() / opening
        });
        Self(returns.collect())
    }

    fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    fn deviation(&self) -> f64 {
        let mean = self.mean();
        (self.0.iter().map(|gain| (gain - mean) * (gain - mean)).sum::<f64>() / (self.0.len() as f64 - 1.0)).sqrt()
    }

    fn downside(&self) -> f64 {
        (self.0.iter().map(|gain| gain.min(0.0) * gain.min(0.0)).sum::<f64>() / self.0.len() as f64).sqrt()
    }
}

/// How long the market was open, and for how much of that any plan held a position, in nanoseconds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exposure {
    open: i128,
    held: i128,
    holders: std::collections::BTreeSet<std::sync::Arc<str>>,
}

impl Exposure {
    pub fn add(&mut self, session: &Blotter, hours: &SessionHours) {
        let (mut clock, mut held) = (hours.open, Duration::ZERO);
        for (fill, trade) in session.steps() {
            let time = fill.map(|fill| fill.time).or(trade.map(|trade| trade.time)).unwrap_or(clock).max(clock);
            held.0 += if self.holders.is_empty() { 0 } else { (time - clock).0 };
            clock = time;
            match trade {
                Some(trade) => _ = self.holders.remove(&trade.plan),
                None => self.holders.extend(fill.map(|fill| fill.plan.clone())),
            }
        }
        held.0 += if self.holders.is_empty() { 0 } else { (hours.close - clock).0 };
        self.held += i128::from(held.0);
        self.open += i128::from((hours.close - hours.open).0);
    }
}
