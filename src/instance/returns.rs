//! Results as fractions of one, for a run and for buying and holding alike. All rest on the Sessions' closes.

use serde::{Deserialize, Serialize};

use crate::market::{Calendar, Date, Duration, Money, Number, SessionHours};
use crate::series::Value;
use crate::session::Blotter;

const DAYS_IN_A_YEAR: f64 = 365.25;
/// A deviation below this is the rounding error of equal returns.
const NOISE: f64 = 1e-15;

/// What buying and holding came to. Its figures are those of the same names in `Stats`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Baseline {
    /// The gain over the whole run.
    pub total_return: Option<Number>,
    /// The gain for each year, compounded.
    pub cagr: Option<Number>,
    /// The deepest fall from one close to a later one.
    pub max_drawdown_pct: Option<Number>,
    /// The sample deviation of the Sessions' returns, for a year.
    pub volatility: Option<Number>,
    /// The mean of those returns over that deviation, for a year.
    pub sharpe: Option<Number>,
}

/// A calendar year, or the part of it that the run has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Year {
    /// That in which its Sessions closed.
    pub year: i16,
    /// The change in equity.
    pub pnl: Money,
    /// `pnl` over the equity with which the year began.
    pub total_return: Option<Number>,
    /// The same for buying and holding.
    pub baseline_return: Option<Number>,
}

/// What is kept of a Session beside its Blotter.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Closing {
    pub hours: SessionHours,
    pub equity: Money,
    /// What all positions were worth, with shorts as positive.
    pub invested: Money,
    /// What buying and holding had made of one dollar.
    pub baseline: f64,
    pub one_r: Money,
    /// The run's deepest so far.
    pub max_drawdown: Money,
}

/// Sessions that follow each other, such as those of a month.
pub struct Span {
    /// The day on which the last of them closed.
    pub end: Date,
    pub pnl: Money,
    pub total_return: Option<Number>,
    pub baseline_return: Option<Number>,
}

/// Parts a run wherever the `key` of the day on which a Session closes changes.
pub fn spans<K: PartialEq>(
    closings: &[Closing],
    cash: Money,
    calendar: Calendar,
    key: impl Fn(Date) -> K,
) -> Vec<Span> {
    let zone = calendar.zone();
    let dated = Vec::from_iter(closings.iter().map(|it| (zone.date(it.hours.close - Duration::NANOSECOND), it)));
    let (mut equity, mut baseline) = (cash, 1.0);
    let ends = dated.chunk_by(|a, b| key(a.0) == key(b.0)).filter_map(<[_]>::last);
    let spans = ends.map(|&(end, last)| {
        let pnl = last.equity - equity;
        let total_return = pnl.ratio(equity).ok().filter(|_| equity > Money::ZERO);
        let baseline_return = number(last.baseline / baseline - 1.0);
        (equity, baseline) = (last.equity, last.baseline);
        Span { end, pnl, total_return, baseline_return }
    });
    spans.collect()
}

/// An account's course over a run.
pub struct Returns {
    /// Each Session's gain over the worth with which it opened.
    each: Vec<f64>,
    /// What had become of one dollar at each close.
    growth: Vec<f64>,
    years: f64,
    sessions_per_year: f64,
}

impl Returns {
    pub fn of_run(sessions: &[Blotter], closings: &[Closing], cash: Money, sessions_per_year: u32) -> Self {
        let each = sessions.iter().zip(closings).map(|(session, closing)| match closing.equity - session.pnl {
            opening if opening > Money::ZERO => session.pnl.to_f64() / opening.to_f64(),
            _ => f64::NAN,
        });
        let growth = closings.iter().map(|closing| closing.equity.to_f64() / cash.to_f64());
        Self::new(each.collect(), growth.collect(), closings, sessions_per_year)
    }

    pub fn of_baseline(closings: &[Closing], sessions_per_year: u32) -> Self {
        let growth = Vec::from_iter(closings.iter().map(|closing| closing.baseline));
        let each = std::iter::once(&1.0).chain(&growth).zip(&growth).map(|(before, after)| after / before - 1.0);
        Self::new(each.collect(), growth, closings, sessions_per_year)
    }

    fn new(each: Vec<f64>, growth: Vec<f64>, closings: &[Closing], sessions_per_year: u32) -> Self {
        let length = closings.first().zip(closings.last()).map(|(first, last)| last.hours.close - first.hours.open);
        let years = length.unwrap_or_default().0 as f64 / Duration::DAY.0 as f64 / DAYS_IN_A_YEAR;
        Self { each, growth, years, sessions_per_year: sessions_per_year.into() }
    }

    pub fn figures(&self) -> Baseline {
        let Some(&last) = self.growth.last() else { return Baseline::default() };
        let (_, fall) = self
            .growth
            .iter()
            .fold((1.0_f64, 0.0_f64), |(peak, fall), &growth| (peak.max(growth), fall.max(1.0 - growth / peak)));
        Baseline {
            total_return: number(last - 1.0),
            cagr: number(libm::pow(last, 1.0 / self.years) - 1.0).filter(|_| self.years >= 1.0),
            max_drawdown_pct: number(fall),
            volatility: number(self.deviation() * self.sessions_per_year.sqrt()),
            sharpe: self.mean_over(self.deviation()),
        }
    }

    /// The gain for each year, compounded, however short the run.
    pub fn yearly_gain(&self) -> Option<f64> {
        Some(libm::pow(self.growth.last()?.max(0.0), 1.0 / self.years) - 1.0)
    }

    /// The skew and the kurtosis of the Sessions' returns. Those of a normal distribution are 0 and 3.
    pub fn shape(&self) -> [f64; 2] {
        let mean = self.mean();
        let moment =
            |power| self.each.iter().map(|gain| libm::pow(gain - mean, power)).sum::<f64>() / self.each.len() as f64;
        [moment(3.0) / libm::pow(moment(2.0), 1.5), moment(4.0) / (moment(2.0) * moment(2.0))]
    }

    pub fn sortino(&self) -> Option<Number> {
        let squares = self.each.iter().map(|gain| gain.min(0.0) * gain.min(0.0));
        self.mean_over((squares.sum::<f64>() / self.each.len() as f64).sqrt())
    }

    fn mean_over(&self, deviation: f64) -> Option<Number> {
        let ratio = self.mean() / deviation * self.sessions_per_year.sqrt();
        number(ratio).filter(|_| deviation > NOISE && self.deviation() > NOISE)
    }

    fn mean(&self) -> f64 {
        self.each.iter().sum::<f64>() / self.each.len() as f64
    }

    fn deviation(&self) -> f64 {
        let (mean, count) = (self.mean(), self.each.len() as f64);
        (self.each.iter().map(|gain| (gain - mean) * (gain - mean)).sum::<f64>() / (count - 1.0)).sqrt()
    }
}

/// Empty for what is no number, or too large for one.
pub fn number(amount: f64) -> Option<Number> {
    Value::from_f64(amount).to_number()
}
