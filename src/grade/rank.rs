//! How a sweep's winner is chosen: by which measure, and on which Sessions.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::instance::{InstanceBlotter, number};
use crate::market::{Money, Number};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Choosing {
    pub rank_by: RankBy,
    /// The share of each run's Sessions that is kept out of the ranking.
    pub holdout: Option<Number>,
    pub walk: Option<Steps>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RankBy {
    #[default]
    Pnl,
    Sharpe,
    Cagr,
    /// CAGR over the deepest fall from close to close.
    Calmar,
}

/// Each choice is made on `chosen_on` Sessions, and is traded for the next `traded`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Steps {
    pub chosen_on: usize,
    pub traded: usize,
}

impl RankBy {
    pub fn name(self) -> &'static str {
        ["P&L", "Sharpe", "CAGR", "CAGR over drawdown"][self as usize]
    }

    /// Empty for Sessions that have no such figure, as those without a trade have no Sharpe ratio.
    pub fn score(self, result: &InstanceBlotter, sessions: Range<usize>) -> Option<Number> {
        let returns = || result.returns(sessions.clone());
        match self {
            Self::Pnl => Some(Number(result.sessions[sessions].iter().map(|session| session.pnl).sum::<Money>().0)),
            Self::Sharpe => returns().figures().sharpe,
            Self::Cagr => number(returns().yearly_gain()?),
            Self::Calmar => number(returns().yearly_gain()? / returns().figures().max_drawdown_pct?.to_f64()),
        }
    }
}

impl Steps {
    /// For a run of so many Sessions, those on which each choice is made. The next one is the first that it trades.
    pub fn windows(self, sessions: usize) -> impl Iterator<Item = Range<usize>> {
        (self.chosen_on..sessions).step_by(self.traded).map(move |end| end - self.chosen_on..end)
    }
}

impl FromStr for Steps {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |text: &str, least| {
            text.trim().parse::<u32>().ok().filter(|count| *count >= least).map(|count| count as usize)
        };
        let steps =
            text.split_once(',').and_then(|(a, b)| Some(Self { chosen_on: count(a, 2)?, traded: count(b, 1)? }));
        steps.ok_or("write the Sessions to choose on and those to trade, such as 750,250")
    }
}
