//! A grid's result: each cell's distributions, and how each sweep's winner did on held-out Sessions.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::distribution::Distribution;
use super::label::Label;
use super::run::{Figures, Halves, WEEKDAYS};
use super::{FORMAT, Run};
use crate::diagnostic::as_text;
use crate::market::{BILLION, Number};
use crate::venue::FillModel;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    pub runs: usize,
    pub(super) variants: usize,
    pub failed: usize,
    /// Whether a run was too short for the holdout that was asked for.
    #[serde(skip)]
    pub lacks_holdout: bool,
    pub(super) cells: Vec<CellReport>,
    pub(super) holdouts: Vec<Holdout>,
}

#[derive(Serialize)]
pub struct CellReport {
    #[serde(flatten)]
    pub label: Arc<Label>,
    pub runs: Vec<RunReport>,
    pub measures: Measures,
    pub by: IndexMap<String, IndexMap<String, Distribution>>,
}

#[derive(Serialize)]
pub struct RunReport {
    pub tape: Arc<str>,
    #[serde(flatten)]
    pub figures: Option<Figures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Each is empty if no run succeeded.
#[derive(Serialize)]
pub struct Measures {
    pub pnl: Option<Distribution>,
    pub ev_r: Option<Distribution>,
    pub max_drawdown: Option<Distribution>,
    pub baseline_pnl: Option<Distribution>,
    pub alpha: Option<Distribution>,
    pub trades: Option<Distribution>,
}

#[derive(Serialize)]
pub struct Holdout {
    pub document: String,
    pub grade: usize,
    /// The winner's place among the cells.
    pub cell: usize,
    pub share: Number,
    pub winner: IndexMap<String, String>,
    pub tried: usize,
    pub early: Distribution,
    pub rest: Distribution,
}

impl Report {
    /// `runs` holds every cell's run of the first tape, then of the second, and so on.
    pub fn new(runs: Vec<Run>, variants: usize, holdout: Option<Number>) -> Self {
        let (count, failed) = (runs.len(), runs.iter().filter(|run| run.outcome.is_err()).count());
        let lacks_holdout =
            holdout.is_some() && runs.iter().flat_map(|run| &run.outcome).any(|run| run.holdout.is_none());
        let mut gathered: Vec<_> = runs.iter().take(variants).map(|run| (run.cell.clone(), Vec::new())).collect();
        for (index, Run { tape, outcome, .. }) in runs.into_iter().enumerate() {
            let error = outcome.as_ref().err().cloned();
            gathered[index % variants].1.push(RunReport { tape, figures: outcome.ok(), error });
        }
        let cells: Vec<_> = gathered.into_iter().map(|(label, runs)| CellReport::new(label, runs)).collect();
        let holdouts = holdout.map_or(Vec::new(), |share| holdouts(&cells, share));
        Self { format: FORMAT, runs: count, variants, failed, lacks_holdout, cells, holdouts }
    }

    pub fn first_error(&self) -> Option<&str> {
        self.cells.iter().flat_map(|cell| &cell.runs).find_map(|run| run.error.as_deref())
    }

    /// One row for each run.
    pub fn runs_csv(&self) -> csv::Result<Vec<u8>> {
        const HEADINGS: &str =
            "document,variant,tape,instance_run_id,pnl,ev_r,max_drawdown,baseline_pnl,alpha,trades,error";
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(HEADINGS.split(','))?;
        for (label, run) in self.cells.iter().flat_map(|cell| cell.runs.iter().map(|run| (&cell.label, run))) {
            let variant = format!("{} {}", label.scope(), label.variant(true));
            let mut row = vec![as_text(&label.document), as_text(variant.trim()), as_text(&run.tape)];
            if let Some(run) = &run.figures {
                let amounts = [run.pnl, run.ev_r, run.max_drawdown, run.baseline_pnl, run.alpha];
                row.push(run.instance_run_id.clone());
                row.extend(amounts.iter().map(Number::to_string).chain([run.trades.to_string()]));
            }
            row.resize(HEADINGS.split(',').count() - 1, String::new());
            row.push(as_text(run.error.as_deref().unwrap_or_default()));
            csv.write_record(row)?;
        }
        csv.into_inner().map_err(|error| error.into_error().into())
    }
}

impl CellReport {
    fn new(label: Arc<Label>, runs: Vec<RunReport>) -> Self {
        let figures: Vec<_> = runs.iter().filter_map(|run| run.figures.as_ref()).collect();
        let spread = |measure: fn(&Figures) -> Number| Distribution::of(figures.iter().copied().map(measure));
        let measures = Measures {
            pnl: spread(|run| run.pnl),
            ev_r: spread(|run| run.ev_r),
            max_drawdown: spread(|run| run.max_drawdown),
            baseline_pnl: spread(|run| run.baseline_pnl),
            alpha: spread(|run| run.alpha),
            trades: spread(|run| Number(i128::from(run.trades) * i128::from(BILLION))),
        };
        let by = label.dimensions.iter().map(|dimension| (dimension.clone(), split(&figures, dimension))).collect();
        Self { label, runs, measures, by }
    }

    pub fn half(&self, half: fn(Halves) -> Number) -> Option<Distribution> {
        Distribution::of(self.runs.iter().filter_map(|run| run.figures.as_ref()?.holdout).map(half))
    }
}

pub fn varies_fill(cells: &[CellReport]) -> bool {
    cells.iter().any(|cell| cell.label.fill != FillModel::StrictCross)
}

pub fn holds_out(cells: &[CellReport]) -> bool {
    cells.iter().any(|cell| cell.half(|halves| halves.early).is_some())
}

/// Each variant with its rivals after it.
pub fn with_rivals(cells: &[CellReport]) -> Vec<&[CellReport]> {
    cells.chunk_by(|_, next| next.label.versus.is_some()).collect()
}

/// The same by mean P&L: that of the early Sessions, if some are held out.
pub fn best_first(cells: &[CellReport]) -> Vec<&[CellReport]> {
    let (is_early, mut ranked) = (holds_out(cells), with_rivals(cells));
    ranked.sort_by_cached_key(|rivals| {
        let pnl = if is_early { rivals[0].half(|halves| halves.early) } else { rivals[0].measures.pnl.clone() };
        Reverse(pnl.map(|pnl| (pnl.count, pnl.mean)))
    });
    ranked
}

/// A run is one value under each key. One without a round trip under a plan or tag made nothing there,
/// while one without a month or weekday says nothing about it.
fn split(runs: &[&Figures], dimension: &str) -> IndexMap<String, Distribution> {
    let splits = || runs.iter().filter_map(|run| run.by.get(dimension));
    let mut keys: IndexSet<_> = splits().flat_map(IndexMap::keys).collect();
    match dimension {
        "weekday" => keys.sort_by_cached_key(|key| WEEKDAYS.iter().position(|day| day == key)),
        _ => keys.sort(),
    }
    let absent = (!matches!(dimension, "weekday" | "month")).then_some(Number::ZERO);
    let spread = |key: &String| Distribution::of(splits().filter_map(|sums| sums.get(key).copied().or(absent)));
    keys.into_iter().filter_map(|key| Some((key.clone(), spread(key)?))).collect()
}

/// The winner has the best mean early P&L of those that lost fewest runs; of equals, it is the first.
fn holdouts(cells: &[CellReport], share: Number) -> Vec<Holdout> {
    let mut sweeps = IndexMap::<_, Vec<_>>::new();
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.label.versus.is_none()) {
        let Label { document, grade, band, fill, .. } = &*cell.label;
        sweeps.entry((document, *grade, band.map(|band| band as u8), *fill as u8)).or_default().push(index);
    }
    let holdout = |places: &Vec<usize>| {
        let ranked = places.iter().rev().filter_map(|index| Some((*index, cells[*index].half(|halves| halves.early)?)));
        let (cell, early) = ranked.max_by_key(|(_, early)| (early.count, early.mean))?;
        let Label { document, grade, params: winner, .. } = Label::clone(&cells[cell].label);
        let rest = cells[cell].half(|halves| halves.rest)?;
        Some(Holdout { document, grade, cell, share, winner, tried: places.len(), early, rest })
    };
    sweeps.values().filter_map(holdout).collect()
}
