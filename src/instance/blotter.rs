//! A run's result, computed from its Sessions' Blotters in order.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::returns::{Baseline, Closing, Returns, Year, spans};
use super::stats::{Exposure, Stats};
use crate::check::typed::Document;
use crate::market::{Calendar, Interval, Money, Number, Overflow, Price, Quantity, Receipt, SessionHours};
use crate::session::{Activity, Blotter, Dealings, FORMAT, SessionCarry, Settings, Settlement, Trades};

/// What a whole run did. As JSON, it is what `kestrelc run --json` prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstanceBlotter {
    /// The version of this shape.
    pub format: u32,
    /// The SHA-256 of the Sessions' ids, each followed by a newline.
    pub instance_run_id: String,
    /// That of every amount, as a code of ISO 4217.
    #[serde(default = "dollars")]
    pub currency: String,
    /// The events inside Sessions.
    pub events: u64,
    /// The change in equity.
    pub pnl: Money,
    /// The P&L of closed round trips, net of their fees.
    pub realized_pnl: Money,
    /// All fees paid.
    pub fees: Money,
    /// All dividends received, less those paid.
    #[serde(default)]
    pub dividends: Money,
    /// All interest and borrow fees; negative if they were paid.
    #[serde(default)]
    pub financing: Money,
    /// The closed round trips.
    pub trades: u64,
    /// Each Session's P&L in its own R, summed.
    pub ev_r: Number,
    /// The deepest fall of equity from a peak, marked at every tick.
    pub max_drawdown: Money,
    /// The P&L of buying the traded symbols with all the cash and holding them, without costs.
    pub baseline_pnl: Money,
    /// `pnl` less `baseline_pnl`.
    pub alpha: Money,
    /// Figures about the round trips and the returns.
    pub stats: Stats,
    /// The same returns for buying and holding.
    #[serde(default)]
    pub baseline: Baseline,
    /// Each calendar year's return, for both.
    #[serde(default)]
    pub years: Vec<Year>,
    /// What was assumed, skipped or refused in the tape's files, after a `stand_down` if any Session has one.
    pub receipts: Vec<Receipt>,
    /// One for each market day.
    pub sessions: Vec<Blotter>,
    /// How far each plan came towards trading. A result that is read back from its JSON lacks it.
    #[serde(skip)]
    pub(crate) activity: Option<IndexMap<Arc<str>, Activity>>,
    /// One for each Session; that result lacks them too.
    #[serde(skip)]
    pub(crate) closings: Vec<Closing>,
    /// These two tell the terms of its symbols.
    #[serde(skip)]
    pub(crate) calendar: Calendar,
    #[serde(skip)]
    pub(crate) multiplier: Option<u32>,
}

fn sessions_per_year(closings: &[Closing], calendar: Calendar) -> u32 {
    calendar.sessions_per_year(closings.iter().map(|closing| closing.hours.interval()).max().unwrap_or(Interval::Day))
}

fn dollars() -> String {
    "USD".into()
}

impl InstanceBlotter {
    /// The course of some of its Sessions, of which there must be one.
    pub(crate) fn returns(&self, range: std::ops::Range<usize>) -> Returns {
        let (sessions, closings) = (&self.sessions[range.clone()], &self.closings[range]);
        Returns::of_run(sessions, closings, closings[0].equity - sessions[0].pnl, self.sessions_per_year())
    }

    pub(crate) fn sessions_per_year(&self) -> u32 {
        sessions_per_year(&self.closings, self.calendar)
    }

    pub(super) fn new(
        sessions: Vec<Blotter>,
        closings: Vec<Closing>,
        receipts: Vec<Receipt>,
        settings: &Settings,
        document: &Document,
        totals: Totals,
    ) -> Result<Self, Overflow> {
        let calendar = document.calendar;
        let trades = totals.trades;
        let pnl: Money = sessions.iter().map(|session| session.pnl).sum();
        let baseline_pnl = totals.baseline_pnl(settings.cash)?;
        let settings = &Settings { r_usd: totals.mean_r().unwrap_or(settings.r_usd), ..settings.clone() };
        let sessions_per_year = sessions_per_year(&closings, calendar);
        let stats = Stats::new(&sessions, &closings, &totals, settings, sessions_per_year)?;
        let years = spans(&closings, settings.cash, calendar, |day| day.year()).into_iter().map(|span| Year {
            year: span.end.year(),
            pnl: span.pnl,
            total_return: span.total_return,
            baseline_return: span.baseline_return,
        });
        let mut own = Vec::new();
        for receipt in sessions.iter().flat_map(|session| session.receipts.iter()).filter(|it| it.is_stand_down()) {
            Receipt::tally(&mut own, &receipt.kind, receipt.count, || receipt.message.clone());
        }
        Ok(Self {
            format: FORMAT,
            instance_run_id: run_id(&sessions),
            currency: document.currency().into(),
            calendar,
            multiplier: settings.multiplier,
            events: totals.events,
            pnl,
            realized_pnl: trades.won + trades.lost,
            fees: stats.fees,
            financing: sessions.iter().map(|session| session.financing).sum(),
            dividends: sessions.iter().map(|session| session.dividends).sum(),
            trades: trades.count,
            ev_r: totals.ev_r()?,
            max_drawdown: totals.max_drawdown,
            baseline_pnl,
            alpha: pnl - baseline_pnl,
            stats,
            baseline: Returns::of_baseline(&closings, sessions_per_year).figures(),
            years: years.collect(),
            closings,
            receipts: [own, receipts].concat(),
            sessions,
            activity: Some(totals.activity),
        })
    }
}

pub fn run_id(sessions: &[Blotter]) -> String {
    let ids =
        sessions.iter().fold(Sha256::new(), |ids, session| ids.chain_update(&*session.sim_run_id).chain_update("\n"));
    format!("{:x}", ids.finalize())
}

/// What is summed of the Sessions' settlements as they come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Totals {
    events: u64,
    /// The P&L of each run of Sessions with one R, and that R.
    by_r: Vec<(Money, Money)>,
    /// The highest equity so far.
    peak: Money,
    max_drawdown: Money,
    pub exposure: Exposure,
    pub trades: Trades,
    /// The value of all fills that a market made, in dollars.
    pub traded: f64,
    pub fees: Money,
    /// The first and the latest price of each symbol that buying and holding would buy.
    baseline: Vec<Option<(Price, Price)>>,
    pub activity: IndexMap<Arc<str>, Activity>,
}

impl Totals {
    pub fn add(
        &mut self,
        dealings: &Dealings,
        settlement: &Settlement,
        carry: &SessionCarry,
        hours: SessionHours,
    ) -> Closing {
        self.exposure.add(dealings, &hours);
        self.trades.add(dealings.trades);
        self.traded += dealings.traded.to_f64();
        self.fees += dealings.fees;
        let equity = settlement.equity;
        self.events += settlement.events;
        match self.by_r.last_mut() {
            Some((pnl, one_r)) if *one_r == settlement.one_r => *pnl += equity.close - equity.open,
            _ => self.by_r.push((equity.close - equity.open, settlement.one_r)),
        }
        self.max_drawdown = self.max_drawdown.max(equity.drawdown).max(self.peak - equity.low);
        self.peak = self.peak.max(equity.high);
        let (prices, mut gains) = (carry.baseline_prices(), 0.0);
        self.baseline.resize(prices.len(), None);
        for (known, today) in self.baseline.iter_mut().zip(prices) {
            if let Some((first, last)) = today {
                known.get_or_insert((first, last)).1 = last;
            }
            gains += known.map_or(0.0, |(first, last)| (last - first).0 as f64 / first.0 as f64);
        }
        let baseline = 1.0 + gains / self.baseline.len().max(1) as f64;
        Closing {
            hours,
            equity: equity.close,
            invested: carry.invested(),
            baseline,
            one_r: settlement.one_r,
            max_drawdown: self.max_drawdown,
        }
    }

    fn ev_r(&self) -> Result<Number, Overflow> {
        self.by_r.iter().filter(|(_, one_r)| *one_r > Money::ZERO).map(|(pnl, one_r)| pnl.ratio(*one_r)).sum()
    }

    /// That of the Sessions on average, if there were any.
    fn mean_r(&self) -> Option<Money> {
        let sum: Money = self.by_r.iter().map(|(_, one_r)| *one_r).sum();
        sum.0.checked_div(self.by_r.len() as i128).filter(|mean| *mean > 0).map(Money)
    }

    /// Plans of one name count together.
    pub fn count_activity(&mut self, carry: &SessionCarry) {
        self.activity.clear();
        for (plan, activity) in carry.activity() {
            *self.activity.entry(plan.clone()).or_default() += activity;
        }
    }

    fn baseline_pnl(&self, cash: Money) -> Result<Money, Overflow> {
        let gains = self.baseline.iter().flatten().map(|(first, last)| {
            cash.share(
                Quantity((*last - *first).billionths()),
                Quantity(first.billionths() * self.baseline.len() as i128),
            )
        });
        gains.sum()
    }
}
