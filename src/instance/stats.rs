//! Figures about a run's round trips and its Sessions' returns.

use serde::{Deserialize, Serialize};

use super::blotter::Totals;
use super::returns::{Closing, Returns, number};
use crate::market::{Money, Number, Overflow, Quantity, SessionHours};
use crate::session::{Blotter, Dealings, Settings, Trades};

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
    /// The P&L over the opening cash.
    pub total_return: Option<Number>,
    /// The gain for each year of 365.25 days, compounded. Empty for a run of less than one.
    pub cagr: Option<Number>,
    /// The deepest fall of equity from one close to a later one, as a share of the first.
    pub max_drawdown_pct: Option<Number>,
    /// The sample deviation of the Sessions' returns, for a year.
    pub volatility: Option<Number>,
    /// The mean share of the closing equity that was in positions, with shorts as positive.
    pub invested: Option<Number>,
    /// The mean of the Sessions' returns over their sample deviation, for a year.
    pub sharpe: Option<Number>,
    /// The same mean over the root mean square of the returns below zero, for a year.
    pub sortino: Option<Number>,
    /// The Sessions in a year, by whose root both ratios and the volatility are scaled.
    pub sessions_per_year: u32,
    /// How many returns they rest on: one for each Session, flat ones too.
    pub sessions: u64,
    /// All fees paid.
    pub fees: Money,
    /// The further cost, in basis points of each fill's value, that would have taken all the profit.
    pub break_even_bps: Option<Number>,
    /// The stops that filled in a bar which also reached a target.
    pub ambiguous_fills: u64,
}

impl Stats {
    pub(super) fn new(
        sessions: &[Blotter],
        closings: &[Closing],
        totals: &Totals,
        settings: &Settings,
        sessions_per_year: u32,
    ) -> Result<Self, Overflow> {
        let Trades { count, wins, losses, won, lost, worst } = totals.trades;
        let average_trade = (won + lost).share(Quantity(1), Quantity(count.into())).ok();
        let (returns, exposure) =
            (Returns::of_run(sessions, closings, settings.cash, sessions_per_year), &totals.exposure);
        let (figures, pnl) = (returns.figures(), sessions.iter().map(|session| session.pnl).sum::<Money>());
        let shares = closings.iter().map(|closing| match closing.equity {
            equity if equity > Money::ZERO => closing.invested.to_f64() / equity.to_f64(),
            _ => f64::NAN,
        });
        let receipts = sessions.iter().flat_map(|session| session.receipts.iter());
        Ok(Self {
            wins,
            losses,
            win_rate: Number(wins.into()).over(Number(count.into())).ok(),
            profit_factor: won.ratio(-lost).ok(),
            expectancy_r: average_trade.map(|average| average.ratio(settings.r_usd)).transpose()?,
            average_trade,
            worst_trade: worst,
            exposure: Number(exposure.held).over(Number(exposure.open)).ok(),
            total_return: figures.total_return,
            cagr: figures.cagr,
            max_drawdown_pct: figures.max_drawdown_pct,
            volatility: figures.volatility,
            invested: number(shares.sum::<f64>() / closings.len() as f64),
            sharpe: figures.sharpe,
            sortino: returns.sortino(),
            sessions_per_year,
            sessions: sessions.len() as u64,
            fees: totals.fees,
            break_even_bps: number(10_000.0 * pnl.to_f64() / totals.traded).filter(|_| pnl > Money::ZERO),
            ambiguous_fills: receipts
                .filter(|receipt| receipt.kind == "ambiguous_bar")
                .map(|receipt| receipt.count)
                .sum(),
        })
    }
}

/// How long the market was open, and for how much of that any plan held a position, in nanoseconds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Exposure {
    open: i128,
    held: i128,
}

impl Exposure {
    pub fn add(&mut self, dealings: &Dealings, hours: &SessionHours) {
        self.held += i128::from(dealings.held_until(hours.close).0);
        self.open += i128::from((hours.close - hours.open).0);
    }
}
