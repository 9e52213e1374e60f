//! Walking forward: each step trades the variant that did best on the Sessions just before it, all in one run.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::report::{CellReport, contests};
use super::run::Figures;
use super::{Grid, Report};
use crate::instance::{Detail, Instance, InstanceBlotter, Period};
use crate::market::{Batch, Date, Money, Needs, Number};
use crate::session::{Mode, Settings};
use crate::tape::{Tape, TapeError};

/// Opens a sequence, by its place, for a document and a last day.
pub type Opener<'a> = &'a dyn Fn(usize, Needs, Option<Date>) -> Result<Tape, TapeError>;

#[derive(Serialize)]
pub struct Walk {
    /// The place of its sweep's first cell.
    pub cell: usize,
    pub tape: Arc<str>,
    pub choices: Vec<Choice>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Serialize)]
pub struct Choice {
    /// The first and the last Session that it traded.
    pub from: String,
    pub to: String,
    pub cell: usize,
    pub params: IndexMap<String, String>,
    /// On the Sessions before.
    pub score: Option<Number>,
    pub pnl: Number,
}

impl Report {
    /// Walks each sweep over each tape, if the grid asks for that.
    pub fn walk(&mut self, grid: &Grid, open: Opener) -> Result<(), String> {
        let Some(steps) = grid.axes.choosing.walk.filter(|_| self.failed < self.runs) else { return Ok(()) };
        for places in contests(&self.cells) {
            for tape in 0..grid.axes.tapes {
                let (first, name) = (&self.cells[places[0]], self.cells[places[0]].runs[tape].tape.clone());
                let mut choices = choose(&self.cells, &places, tape);
                if choices.is_empty() {
                    return Err(first.runs[tape].error.clone().unwrap_or_else(|| {
                        let count = first.runs[tape].figures.as_ref().map_or(0, |figures| figures.sessions);
                        format!("--walk chooses on {} Sessions, and {name} has only {count}; choose on fewer, or give a longer tape", steps.chosen_on)
                    }));
                }
                let result =
                    trade(&choices, grid, tape, open).map_err(|fault| format!("the walk over {name}: {fault}"))?;
                for (choice, sessions) in choices.iter_mut().zip(result.sessions.chunks(steps.traded)) {
                    choice.to = sessions[sessions.len() - 1].date.to_string();
                    choice.pnl = Number(sessions.iter().map(|session| session.pnl).sum::<Money>().0);
                }
                self.walks.push(Walk {
                    cell: places[0],
                    tape: name,
                    choices,
                    figures: Figures::of(&result, self.rank_by),
                });
            }
        }
        let runs = self.cells.iter_mut().flat_map(|cell| &mut cell.runs);
        runs.flat_map(|run| &mut run.figures).for_each(|figures| figures.steps.clear());
        Ok(())
    }
}

/// Of equals, the first.
fn choose(cells: &[CellReport], places: &[usize], tape: usize) -> Vec<Choice> {
    let at = |step: usize| {
        let scored = places
            .iter()
            .rev()
            .filter_map(|place| Some((*place, cells[*place].runs[tape].figures.as_ref()?.steps.get(step)?)));
        let (cell, (from, score)) = scored.max_by_key(|(_, (_, score))| *score)?;
        let params = cells[cell].label.params.clone();
        Some(Choice { from: from.clone(), to: from.clone(), cell, params, score: *score, pnl: Number::ZERO })
    };
    (0..).map_while(at).collect()
}

/// A later choice takes over as an author's document does, so positions go on and each change pays its costs.
fn trade(choices: &[Choice], grid: &Grid, tape: usize, open: Opener) -> Result<InstanceBlotter, String> {
    let mut documents = Vec::new();
    for choice in choices.chunk_by(|a, b| a.cell == b.cell).map(|same| &same[0]) {
        let day: Date = choice.from.parse().map_err(|_| "a shard is damaged")?;
        let document = grid.cells[choice.cell].subject.variant.check(choice.params.clone().into_iter().collect())?;
        documents.push((day, Arc::new(document)));
    }
    let (cell, (from, first)) = (&grid.cells[choices[0].cell], documents.remove(0));
    let (period, needs) = (Period { from: Some(from), ..cell.subject.period }, first.needs());
    let settings = Settings { band: cell.label.band, fill: cell.label.fill, ..grid.axes.settings.clone() };
    let mut instance = Instance::new(first, settings, period, Mode::Trade { is_read: false });
    instance.detail = Detail::Totals;
    instance.revise(documents);
    let (mut tape, mut batch) = (open(tape, needs, period.to).map_err(|error| error.to_string())?, Batch::default());
    while tape.next_batch(&mut batch).map_err(|error| error.to_string())? {
        instance.push(&batch).map_err(|error| error.to_string())?;
    }
    let result = instance.finish().map_err(|error| error.to_string())?;
    if result.sessions.is_empty() { Err("it has no Session".into()) } else { Ok(result) }
}
