//! Runs a cell over one tape sequence, and keeps only its figures.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::grid::{Axes, Cell};
use super::label::Label;
use super::rank::RankBy;
use crate::check::typed::Checked;
use crate::instance::{Detail, Hashing, Instance, InstanceBlotter, number, run_id};
use crate::market::{BILLION, Batch, Date, Money, Number};
use crate::series::BatchIndex;
use crate::session::{Mode, RegimeNote, Settings};

pub const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
pub const UNTAGGED: &str = "(none)";

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub cell: Arc<Label>,
    pub tape: Arc<str>,
    pub outcome: Result<Figures, String>,
}

/// Under a holdout, all are of the early Sessions alone.
#[derive(Debug, Serialize, Deserialize)]
pub struct Figures {
    pub instance_run_id: String,
    pub pnl: Number,
    pub ev_r: Number,
    pub max_drawdown: Number,
    pub baseline_pnl: Number,
    pub alpha: Number,
    pub trades: u64,
    pub sharpe: Option<Number>,
    /// These two are empty for under a year.
    pub cagr: Option<Number>,
    pub calmar: Option<Number>,
    /// What it is ranked by.
    pub score: Option<Number>,
    /// What deflating its Sharpe ratio takes.
    pub sessions: usize,
    pub sessions_per_year: u32,
    pub skew: Option<Number>,
    pub kurtosis: Option<Number>,
    /// For each step of a walk, the day on which it starts, and the score of the Sessions before that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<(String, Option<Number>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout: Option<Halves>,
    /// The P&L under each key of each dimension.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub by: IndexMap<String, IndexMap<String, Number>>,
}

/// The P&L of the early Sessions, and of those held out.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Halves {
    pub early: Number,
    /// A report keeps only the winner's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<Number>,
}

/// A run that is taking its tape.
pub struct Runner<'a> {
    label: &'a Arc<Label>,
    /// The run itself, and one that watches the regimes if `BY` names any.
    instances: Result<(Instance, Option<Instance>), String>,
}

impl<'a> Runner<'a> {
    pub fn new(cell: &'a Cell, axes: &Axes, hashing: Hashing) -> Self {
        let label = &cell.label;
        let start = |document: Checked, hashing| {
            let settings = Settings { band: label.band, fill: label.fill, ..axes.settings.clone() };
            let mode = Mode::Trade { is_read: false };
            let mut instance = Instance::new(Arc::new(document), settings, cell.subject.period, mode);
            instance.detail = Detail::Totals;
            instance.hashing = hashing;
            instance
        };
        let instances = cell.subject.variant.check(label.params.clone().into_iter().collect()).map(|document| {
            // Watching a regime compiles its lines in, so it has a run of its own and cannot touch the ids.
            let regimes: Vec<_> = label.regimes().map(String::from).collect();
            let watching = (!regimes.is_empty()).then(|| start(document.clone().watching(regimes), Hashing::Own));
            (start(document, hashing), watching)
        });
        Self { label, instances }
    }

    pub fn has_failed(&self) -> bool {
        self.instances.is_err()
    }

    pub fn push(&mut self, batch: &Batch, batch_index: &BatchIndex) {
        let Ok((run, watching)) = &mut self.instances else { return };
        let mut instances = std::iter::once(run).chain(watching);
        if let Err(error) = instances.try_for_each(|instance| instance.push_indexed(batch, batch_index)) {
            self.instances = Err(error.to_string());
        }
    }

    /// `end` is how reading the tape ended.
    pub fn finish(self, axes: &Axes, tape: Arc<str>, end: Result<(), String>) -> Run {
        Run { cell: self.label.clone(), tape, outcome: self.figures(axes, end) }
    }

    fn figures(self, axes: &Axes, end: Result<(), String>) -> Result<Figures, String> {
        let ((run, watching), ()) = (self.instances?, end?);
        let finish = |mut instance: Instance| -> Result<_, String> {
            let result = instance.finish().map_err(|error| error.to_string())?;
            Ok((result, instance.regime_notes))
        };
        let (mut result, _) = finish(run)?;
        if result.sessions.is_empty() {
            return Err("the tape has no Session in the days that are graded; see OVER, --from and --to".into());
        }
        let mut watched = watching.map(finish).transpose()?;
        let early = axes.choosing.holdout.and_then(|share| early_sessions(result.sessions.len(), share));
        let holdout = early.map(|count| {
            let whole = result.pnl;
            watched.iter_mut().for_each(|(result, _)| result.sessions.truncate(count));
            keep_first(&mut result, count, axes.settings.cash);
            Halves { early: Number(result.pnl.0), rest: Some(Number((whole - result.pnl).0)) }
        });
        let split = |dimension: &str| match (dimension.strip_prefix("regime."), &watched) {
            (Some(name), Some((result, notes))) => {
                by_regime(result, notes, self.label.regimes().take_while(|regime| *regime != name).count())
            }
            _ if dimension == "plan" => sums(round_trips(&result).map(|(_, plan, pnl)| (plan.to_string(), pnl))),
            _ => by_date(&result, dimension),
        };
        let (rank_by, windows) =
            (axes.choosing.rank_by, axes.choosing.walk.iter().flat_map(|steps| steps.windows(result.sessions.len())));
        Ok(Figures {
            by: self.label.dimensions.iter().map(|dimension| (dimension.clone(), split(dimension))).collect(),
            holdout,
            steps: windows
                .map(|window| (result.sessions[window.end].date.to_string(), rank_by.score(&result, window)))
                .collect(),
            ..Figures::of(&result, rank_by)
        })
    }
}

impl Figures {
    /// It must have a Session.
    pub fn of(result: &InstanceBlotter, rank_by: RankBy) -> Self {
        let all = 0..result.sessions.len();
        let returns = result.returns(all.clone());
        let (figures, [skew, kurtosis]) = (returns.figures(), returns.shape().map(number));
        Self {
            instance_run_id: result.instance_run_id.clone(),
            pnl: Number(result.pnl.0),
            ev_r: result.ev_r,
            max_drawdown: Number(result.max_drawdown.0),
            baseline_pnl: Number(result.baseline_pnl.0),
            alpha: Number(result.alpha.0),
            trades: result.trades,
            sharpe: figures.sharpe,
            cagr: figures.cagr,
            calmar: figures.cagr.and_then(|_| RankBy::Calmar.score(result, all.clone())),
            score: rank_by.score(result, all),
            sessions: result.sessions.len(),
            sessions_per_year: result.sessions_per_year(),
            skew,
            kurtosis,
            steps: Vec::new(),
            holdout: None,
            by: IndexMap::new(),
        }
    }
}

/// Each half has at least one Session.
fn early_sessions(count: usize, share: Number) -> Option<usize> {
    let one = i128::from(BILLION);
    let held_out = ((count as i128 * share.0 + one / 2) / one) as usize;
    (count > 1).then(|| count - held_out.clamp(1, count - 1))
}

/// Makes all that `Figures` reads of a result tell of its first Sessions alone.
fn keep_first(result: &mut InstanceBlotter, count: usize, cash: Money) {
    result.sessions.truncate(count);
    result.closings.truncate(count);
    let (last, days) = (result.closings[count - 1], result.sessions.iter().zip(&result.closings));
    result.ev_r = days.filter_map(|(session, closing)| session.pnl.ratio(closing.one_r).ok()).sum();
    result.baseline_pnl = number(last.baseline - 1.0).and_then(|gain| cash.times(gain).ok()).unwrap_or_default();
    (result.pnl, result.max_drawdown) = (last.equity - cash, last.max_drawdown);
    (result.alpha, result.instance_run_id) = (result.pnl - result.baseline_pnl, run_id(&result.sessions));
    result.trades = result.sessions.iter().map(|session| session.trades.len() as u64).sum();
}

fn by_date(result: &InstanceBlotter, dimension: &str) -> IndexMap<String, Number> {
    let key = |day: Date| match dimension {
        "weekday" => WEEKDAYS[day.weekday().to_monday_zero_offset() as usize].into(),
        _ => day.strftime("%Y-%m").to_string(),
    };
    sums(result.sessions.iter().filter_map(|session| Some((key(session.date.parse().ok()?), session.pnl))))
}

/// A plan sends its first ticket only while flat, so its last note before a round trip ends is that trip's.
fn by_regime(result: &InstanceBlotter, notes: &[RegimeNote], regime: usize) -> IndexMap<String, Number> {
    let (mut notes, mut latest) = (notes.iter().peekable(), IndexMap::new());
    sums(round_trips(result).map(|(end, plan, pnl)| {
        while let Some(note) = notes.next_if(|note| (note.ordinal, note.fills_before) < end) {
            latest.insert(&*note.plan, note.tags[regime].as_deref());
        }
        (latest.get(plan).copied().flatten().unwrap_or(UNTAGGED).to_owned(), pnl)
    }))
}

/// Where each ended, as its Session and that Session's fills by then; its plan; and its P&L.
fn round_trips(result: &InstanceBlotter) -> impl Iterator<Item = ((u32, usize), &str, Money)> {
    result.sessions.iter().flat_map(|session| {
        session.trades.iter().map(|trip| ((session.ordinal, trip.fills_before), &*trip.plan, trip.pnl))
    })
}

fn sums(amounts: impl Iterator<Item = (String, Money)>) -> IndexMap<String, Number> {
    let mut sums = IndexMap::<_, Number>::new();
    for (key, pnl) in amounts {
        *sums.entry(key).or_default() += Number(pnl.0);
    }
    sums
}
