//! A grid's result: each cell's distributions, and each sweep's winner: how far to believe it, and how it did later.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::distribution::Distribution;
use super::label::Label;
use super::run::{Figures, Halves, WEEKDAYS};
use super::walk::Walk;
use super::{Choosing, FORMAT, RankBy, Run, deflated};
use crate::diagnostic::spreadsheet_safe;
use crate::instance::number;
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
    pub(super) rank_by: RankBy,
    pub(super) sweeps: Vec<Sweep>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) walks: Vec<Walk>,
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
    pub sharpe: Option<Distribution>,
    pub cagr: Option<Distribution>,
    pub calmar: Option<Distribution>,
    pub score: Option<Distribution>,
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

/// The variants of one `GRADE` under one band and fill model, if there are several.
#[derive(Serialize)]
pub struct Sweep {
    /// The winner's place among the cells.
    pub cell: usize,
    pub winner: IndexMap<String, String>,
    pub tried: usize,
    /// Those of the winner's average run.
    pub sessions: usize,
    pub sharpe: Option<Number>,
    /// What the best of as many tries reaches by luck.
    pub sharpe_by_luck: Option<Number>,
    /// The chance that the winner's true Sharpe ratio is above that.
    pub deflated_sharpe: Option<Number>,
}

impl Report {
    /// `runs` holds every cell's run of the first tape, then of the second, and so on.
    pub fn new(runs: Vec<Run>, variants: usize, Choosing { rank_by, holdout, .. }: Choosing) -> Self {
        let (count, failed) = (runs.len(), runs.iter().filter(|run| run.outcome.is_err()).count());
        let lacks_holdout =
            holdout.is_some() && runs.iter().flat_map(|run| &run.outcome).any(|run| run.holdout.is_none());
        let mut gathered: Vec<_> = runs.iter().take(variants).map(|run| (run.cell.clone(), Vec::new())).collect();
        for (index, Run { tape, outcome, .. }) in runs.into_iter().enumerate() {
            let error = outcome.as_ref().err().cloned();
            gathered[index % variants].1.push(RunReport { tape, figures: outcome.ok(), error });
        }
        let mut cells: Vec<_> = gathered.into_iter().map(|(label, runs)| CellReport::new(label, runs)).collect();
        let contests = contests(&cells);
        let winners = Vec::from_iter(contests.iter().filter_map(|places| Some((winner(&cells, places)?, places))));
        let holdouts = winners.iter().filter_map(|(cell, places)| Holdout::of(&cells, *cell, places.len(), holdout?));
        let holdouts = Vec::from_iter(holdouts);
        let sweeps = winners
            .iter()
            .filter(|(_, places)| places.len() > 1)
            .map(|(cell, places)| Sweep::of(&cells, *cell, places));
        let sweeps = sweeps.collect();
        // Whoever saw the others' later results would choose by them.
        let losers = cells.iter_mut().enumerate().filter(|(place, _)| !holdouts.iter().any(|it| it.cell == *place));
        for run in losers.flat_map(|(_, cell)| &mut cell.runs) {
            run.figures.iter_mut().flat_map(|figures| &mut figures.holdout).for_each(|halves| halves.rest = None);
        }
        Self {
            format: FORMAT,
            runs: count,
            variants,
            failed,
            lacks_holdout,
            cells,
            holdouts,
            rank_by,
            sweeps,
            walks: Vec::new(),
        }
    }

    pub fn first_error(&self) -> Option<&str> {
        self.cells.iter().flat_map(|cell| &cell.runs).find_map(|run| run.error.as_deref())
    }

    /// One row for each run.
    pub fn runs_csv(&self) -> csv::Result<Vec<u8>> {
        const HEADINGS: &str = "document,variant,tape,instance_run_id,pnl,ev_r,max_drawdown,baseline_pnl,alpha,trades,error,sharpe,cagr,calmar";
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(HEADINGS.split(','))?;
        for (label, run) in self.cells.iter().flat_map(|cell| cell.runs.iter().map(|run| (&cell.label, run))) {
            let variant = format!("{} {}", label.scope(), label.variant(true));
            let mut row =
                vec![spreadsheet_safe(&label.document), spreadsheet_safe(variant.trim()), spreadsheet_safe(&run.tape)];
            if let Some(run) = &run.figures {
                let amounts = [run.pnl, run.ev_r, run.max_drawdown, run.baseline_pnl, run.alpha];
                row.push(run.instance_run_id.clone());
                row.extend(amounts.iter().map(Number::to_string).chain([run.trades.to_string()]));
            }
            let ratios = run.figures.as_ref().map_or([None; 3], |run| [run.sharpe, run.cagr, run.calmar]);
            row.resize(HEADINGS.split(',').count() - 1 - ratios.len(), String::new());
            row.push(spreadsheet_safe(run.error.as_deref().unwrap_or_default()));
            row.extend(ratios.map(|ratio| ratio.map(|it| it.to_string()).unwrap_or_default()));
            csv.write_record(row)?;
        }
        csv.into_inner().map_err(|error| error.into_error().into())
    }
}

impl CellReport {
    fn new(label: Arc<Label>, runs: Vec<RunReport>) -> Self {
        let figures: Vec<_> = runs.iter().filter_map(|run| run.figures.as_ref()).collect();
        let spread = |measure: fn(&Figures) -> Number| Distribution::of(figures.iter().copied().map(measure));
        let where_known =
            |measure: fn(&Figures) -> Option<Number>| Distribution::of(figures.iter().copied().filter_map(measure));
        let measures = Measures {
            pnl: spread(|run| run.pnl),
            ev_r: spread(|run| run.ev_r),
            max_drawdown: spread(|run| run.max_drawdown),
            baseline_pnl: spread(|run| run.baseline_pnl),
            alpha: spread(|run| run.alpha),
            trades: spread(|run| Number(i128::from(run.trades) * i128::from(BILLION))),
            sharpe: where_known(|run| run.sharpe),
            cagr: where_known(|run| run.cagr),
            calmar: where_known(|run| run.calmar),
            score: where_known(|run| run.score),
        };
        let by = label.dimensions.iter().map(|dimension| (dimension.clone(), split(&figures, dimension))).collect();
        Self { label, runs, measures, by }
    }

    fn figures(&self) -> impl Iterator<Item = &Figures> {
        self.runs.iter().filter_map(|run| run.figures.as_ref())
    }

    fn half(&self, half: fn(Halves) -> Option<Number>) -> Option<Distribution> {
        Distribution::of(self.figures().filter_map(|run| half(run.holdout?)))
    }

    /// One that has lost fewer runs comes first, and then one with a higher mean score.
    fn standing(&self) -> (usize, Option<Number>) {
        (self.figures().count(), self.measures.score.as_ref().map(|score| score.mean))
    }
}

pub fn varies_fill(cells: &[CellReport]) -> bool {
    cells.iter().any(|cell| cell.label.fill != FillModel::StrictCross)
}

pub fn holds_out(cells: &[CellReport]) -> bool {
    cells.iter().any(|cell| cell.figures().any(|run| run.holdout.is_some()))
}

/// Each variant with its rivals after it.
pub fn with_rivals(cells: &[CellReport]) -> Vec<&[CellReport]> {
    cells.chunk_by(|_, next| next.label.versus.is_some()).collect()
}

pub fn best_first(cells: &[CellReport]) -> Vec<&[CellReport]> {
    let mut ranked = with_rivals(cells);
    ranked.sort_by_cached_key(|rivals| Reverse(rivals[0].standing()));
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

/// The places of the cells that compete with each other.
pub fn contests(cells: &[CellReport]) -> Vec<Vec<usize>> {
    let mut contests = IndexMap::<_, Vec<_>>::new();
    for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.label.versus.is_none()) {
        let Label { document, grade, band, fill, .. } = &*cell.label;
        contests.entry((document, *grade, band.map(|band| band as u8), *fill as u8)).or_default().push(index);
    }
    contests.into_values().collect()
}

/// Of equals, the first.
fn winner(cells: &[CellReport], places: &[usize]) -> Option<usize> {
    places
        .iter()
        .rev()
        .copied()
        .max_by_key(|place| cells[*place].standing())
        .filter(|place| cells[*place].standing().0 > 0)
}

impl Holdout {
    fn of(cells: &[CellReport], cell: usize, tried: usize, share: Number) -> Option<Self> {
        let Label { document, grade, params: winner, .. } = Label::clone(&cells[cell].label);
        let (early, rest) = (cells[cell].half(|halves| Some(halves.early))?, cells[cell].half(|halves| halves.rest)?);
        Some(Self { document, grade, cell, share, winner, tried, early, rest })
    }
}

impl Sweep {
    /// Tapes may cover the same days, so several count as one of their mean length.
    fn of(cells: &[CellReport], cell: usize, places: &[usize]) -> Self {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let sharpe_of = |place: usize| cells[place].measures.sharpe.as_ref().map(|sharpe| sharpe.mean);
        // A variant that never trades has gained nothing.
        let sharpes = Vec::from_iter(places.iter().map(|place| sharpe_of(*place).map_or(0.0, Number::to_f64)));
        let (tries, centre) = (places.len() as f64, mean(&sharpes));
        let variance = sharpes.iter().map(|sharpe| (sharpe - centre) * (sharpe - centre)).sum::<f64>() / (tries - 1.0);
        let (bar, sharpe) = (deflated::by_luck(tries, variance), sharpe_of(cell));
        let own = |read: fn(&Figures) -> Option<f64>| mean(&Vec::from_iter(cells[cell].figures().filter_map(read)));
        let sessions = own(|run| Some(run.sessions as f64));
        let winner = sharpe.map(|sharpe| deflated::Winner {
            sharpe: sharpe.to_f64(),
            sessions,
            sessions_per_year: own(|run| Some(run.sessions_per_year.into())),
            skew: own(|run| Some(run.skew?.to_f64())),
            kurtosis: own(|run| Some(run.kurtosis?.to_f64())),
        });
        let deflated_sharpe = winner.and_then(|winner| number(winner.chance_above(bar)));
        Self {
            cell,
            winner: cells[cell].label.params.clone(),
            tried: places.len(),
            sessions: sessions as usize,
            sharpe,
            sharpe_by_luck: number(bar),
            deflated_sharpe,
        }
    }

    pub fn sentence(&self) -> String {
        const ENOUGH: f64 = 0.95;
        // The ratio takes a mean of returns to be normal, which that of a few is not.
        const FEWEST_SESSIONS: usize = 30;
        let Some(((own, bar), chance)) = self.sharpe.zip(self.sharpe_by_luck).zip(self.deflated_sharpe) else {
            return "The winner has no deflated Sharpe ratio, since its returns do not vary or are too few.".into();
        };
        let [own, bar, chance] = [own, bar, chance].map(Number::to_f64);
        let verdict = match chance >= ENOUGH {
            true if self.sessions < FEWEST_SESSIONS => "but so few Sessions cannot rule luck out",
            true => "it is unlikely to be luck",
            false => "it may well be luck",
        };
        format!(
            "The winner's Sharpe ratio is {own:.2}, and luck alone would give the best of {} about {bar:.2}.\n\
             Its deflated Sharpe ratio, the chance that it really beats that, is {:.0}%: {verdict}.",
            self.tried,
            (chance * 100.0).floor()
        )
    }
}
