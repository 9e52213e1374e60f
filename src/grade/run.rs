//! Runs a cell over one tape sequence, and keeps only its figures.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::grid::{Axes, Cell};
use super::label::Label;
use crate::check::typed::Checked;
use crate::instance::{Detail, Hashing, Instance, InstanceBlotter};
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

#[derive(Debug, Serialize, Deserialize)]
pub struct Figures {
    pub instance_run_id: String,
    pub pnl: Number,
    pub ev_r: Number,
    pub max_drawdown: Number,
    pub baseline_pnl: Number,
    pub alpha: Number,
    pub trades: u64,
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
    pub rest: Number,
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
        let (result, _) = finish(run)?;
        if result.sessions.is_empty() {
            return Err("the tape has no Session in the days that are graded; see OVER, --from and --to".into());
        }
        let watched = watching.map(finish).transpose()?;
        let split = |dimension: &str| match (dimension.strip_prefix("regime."), &watched) {
            (Some(name), Some((result, notes))) => {
                by_regime(result, notes, self.label.regimes().take_while(|regime| *regime != name).count())
            }
            _ if dimension == "plan" => sums(round_trips(&result).map(|(_, plan, pnl)| (plan.to_string(), pnl))),
            _ => by_date(&result, dimension),
        };
        Ok(Figures {
            by: self.label.dimensions.iter().map(|dimension| (dimension.clone(), split(dimension))).collect(),
            holdout: axes.holdout.and_then(|share| halves(&result, share)),
            pnl: Number(result.pnl.0),
            ev_r: result.ev_r,
            max_drawdown: Number(result.max_drawdown.0),
            baseline_pnl: Number(result.baseline_pnl.0),
            alpha: Number(result.alpha.0),
            trades: result.trades,
            instance_run_id: result.instance_run_id,
        })
    }
}

/// Each half has at least one Session.
fn halves(result: &InstanceBlotter, share: Number) -> Option<Halves> {
    let (count, one) = (result.sessions.len(), i128::from(BILLION));
    if count < 2 {
        return None;
    }
    let held_out = ((count as i128 * share.0 + one / 2) / one) as usize;
    let early: Money = result.sessions[..count - held_out.clamp(1, count - 1)].iter().map(|session| session.pnl).sum();
    Some(Halves { early: Number(early.0), rest: Number((result.pnl - early).0) })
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
