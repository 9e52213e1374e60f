//! What a grid's HTML page holds. Every list is capped, so the page stays small however large the grid is.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::Report;
use super::distribution::Distribution;
use super::label::{Label, or_as_written};
use super::report::{CellReport, Measures, RunReport, best_first, varies_fill};
use crate::market::Number;

const MAX_CELLS: usize = 500;
const MAX_GROUPS: usize = 2_000;
const MAX_RUNS: usize = 2_000;
const MAX_FAILURES: usize = 200;
const MAX_HOLDOUTS: usize = 12;
const MAX_MAPS: usize = 12;
/// Along each side of a heat map.
const MAX_TILES: usize = 30;
const HISTOGRAM_BARS: usize = 40;

impl Report {
    pub fn page(&self) -> String {
        let names = Names::new(&self.cells);
        let ranked = best_first(&self.cells);
        let cells: Vec<_> = ranked.iter().copied().flatten().take(MAX_CELLS).collect();
        let own: Vec<_> = ranked.iter().map(|rivals| &rivals[0]).collect();
        let documents: IndexSet<_> = self.cells.iter().map(|cell| &cell.label.document).collect();
        let runs = runs_of(cells.iter().copied()).take(MAX_RUNS).map(|(cell, run)| {
            let figures = run.figures.as_ref().map(|run| (run.pnl, run.alpha, run.trades, &run.instance_run_id));
            json!([names.of(&cell.label), run.tape, figures])
        });
        let failures = runs_of(self.cells.iter())
            .filter_map(|(cell, run)| run.error.as_ref().map(|error| json!([names.of(&cell.label), run.tape, error])));
        let holdouts = self.holdouts.iter().take(MAX_HOLDOUTS).map(|holdout| {
            json!({
                "winner": names.of(&self.cells[holdout.cell].label), "tried": holdout.tried, "share": holdout.share,
                "early": holdout.early, "rest": holdout.rest,
            })
        });
        let sweeps = self
            .sweeps
            .iter()
            .take(MAX_HOLDOUTS)
            .map(|it| json!([names.of(&self.cells[it.cell].label), it.sentence()]));
        let walks = self.walks.iter().take(MAX_HOLDOUTS).map(|walk| {
            let steps = walk.choices.iter().take(MAX_RUNS).map(|it| json!([it.from, it.to, names.of(&self.cells[it.cell].label), it.pnl]));
            json!({"tape": walk.tape, "pnl": walk.figures.pnl, "hold": walk.figures.baseline_pnl, "steps": steps.collect::<Value>()})
        });
        let currencies: IndexSet<_> = self.cells.iter().map(|cell| cell.label.currency()).collect();
        crate::report::grid_page(&json!({
            "sign": crate::wording::currency_sign(if currencies.len() == 1 { currencies[0] } else { "" }),
            "rank_by": self.rank_by.name(), "sweeps": sweeps.collect::<Value>(), "walks": walks.collect::<Value>(),
            "documents": documents.iter().take(3).collect::<Vec<_>>(), "document_count": documents.len(),
            "cell_count": self.variants, "run_count": self.runs, "failure_count": self.failed,
            "holdout_count": self.holdouts.len(), "overview": overview(&own),
            "cells": cell_rows(&cells, &names), "maps": self.maps(&names), "runs": runs.collect::<Value>(),
            "failures": failures.take(MAX_FAILURES).collect::<Value>(), "holdouts": holdouts.collect::<Value>(),
        }))
    }

    /// The first two swept parameters span a map, and each mix of all else has its own.
    fn maps(&self, names: &Names) -> Value {
        let mut sheets = IndexMap::<_, Vec<_>>::new();
        for family in self.cells.chunk_by(|one, next| one.label.is_of_grade(&next.label)) {
            let first = &family[0].label.params;
            let swept = (0..first.len()).filter(|&at| family.iter().any(|cell| cell.label.params[at] != first[at]));
            let axes: Vec<_> = swept.take(2).collect();
            for cell in family.iter().filter(|cell| cell.label.versus.is_none() && !axes.is_empty()) {
                let mut rest = Label::clone(&cell.label);
                axes.iter().rev().for_each(|&axis| drop(rest.params.shift_remove_index(axis)));
                sheets.entry((names.apart(&rest), axes.clone())).or_default().push(cell);
            }
        }
        let winners: Vec<_> = self.holdouts.iter().map(|holdout| &*self.cells[holdout.cell].label).collect();
        let drawn = sheets.iter().take(MAX_MAPS).map(|((title, axes), cells)| map(title, axes, cells, &winners));
        json!({"count": sheets.len(), "drawn": drawn.collect::<Value>()})
    }
}

fn runs_of<'a>(cells: impl Iterator<Item = &'a CellReport>) -> impl Iterator<Item = (&'a CellReport, &'a RunReport)> {
    cells.flat_map(|cell| cell.runs.iter().map(move |run| (cell, run)))
}

/// Of every variant, whether or not the page lists it.
fn overview(variants: &[&CellReport]) -> Value {
    let means = |read: fn(&Measures) -> &Option<Distribution>| {
        variants.iter().filter_map(move |cell| Some(read(&cell.measures).as_ref()?.mean))
    };
    let spread = Distribution::of(means(|measures| &measures.pnl));
    let mut histogram = [0; HISTOGRAM_BARS];
    if let Some(Distribution { min, max, .. }) = spread {
        for mean in means(|measures| &measures.pnl) {
            histogram[((mean.0 - min.0) * HISTOGRAM_BARS as i128 / (max.0 - min.0 + 1)) as usize] += 1;
        }
    }
    json!({
        "tried": variants.len(), "pnl": spread, "histogram": histogram[..],
        "profitable": means(|measures| &measures.pnl).filter(|pnl| *pnl > Number::ZERO).count(),
        "beat_hold": means(|measures| &measures.alpha).filter(|alpha| *alpha > Number::ZERO).count(),
    })
}

/// Groups are lists, since a JSON object would lose their order.
fn cell_rows(cells: &[&CellReport], names: &Names) -> Value {
    let mut room = MAX_GROUPS;
    let rows = cells.iter().map(|cell| {
        let groups = cell.by.iter().flat_map(|(by, keys)| keys.iter().map(move |(key, pnl)| json!([by, key, pnl])));
        let groups: Vec<_> = groups.take(room).collect();
        room -= groups.len();
        let group_count: usize = cell.by.values().map(IndexMap::len).sum();
        json!({"name": names.of(&cell.label), "measures": cell.measures, "groups": groups, "group_count": group_count})
    });
    rows.collect()
}

/// A side with too many values keeps evenly spaced ones, with both ends.
fn map(title: &str, axes: &[usize], cells: &[&CellReport], winners: &[&Label]) -> Value {
    let param = |cell: &'_ CellReport, side: usize| {
        let param = axes.get(side).and_then(|axis| cell.label.params.get_index(*axis));
        param.map(|(name, value)| (name.clone(), value.clone())).unwrap_or_default()
    };
    let [(across, columns), (down, rows)] = [0, 1].map(|side| {
        let all: IndexSet<_> = cells.iter().map(|cell| param(cell, side).1).collect();
        let kept = (0..MAX_TILES).map(|tile| all[tile * (all.len() - 1) / (MAX_TILES - 1)].clone());
        (all.len(), kept.collect::<IndexSet<_>>())
    });
    let mut tiles = vec![vec![Value::Null; columns.len()]; rows.len()];
    for cell in cells {
        if let Some((column, row)) = columns.get_index_of(&param(cell, 0).1).zip(rows.get_index_of(&param(cell, 1).1)) {
            let Measures { pnl, alpha, ev_r, max_drawdown, trades, baseline_pnl, .. } = &cell.measures;
            let medians = [pnl, alpha, ev_r, max_drawdown, trades, baseline_pnl]
                .map(|spread| spread.as_ref().map(|spread| (spread.median.to_f64() * 100.0).round() / 100.0));
            tiles[row][column] = json!([medians, winners.contains(&&*cell.label)]);
        }
    }
    json!({
        "title": title, "tiles": tiles,
        "across": {"name": param(cells[0], 0).0, "values": columns, "count": across},
        "down": {"name": param(cells[0], 1).0, "values": rows, "count": down},
    })
}

/// Names a cell by what sets it apart from the others.
struct Names {
    with_document: bool,
    with_grade: bool,
    with_scope: bool,
    with_fill: bool,
}

impl Names {
    fn new(cells: &[CellReport]) -> Self {
        let first = &cells[0].label;
        Self {
            with_document: cells.iter().any(|cell| cell.label.document != first.document),
            with_grade: cells.iter().any(|cell| cell.label.grade > 0),
            with_scope: cells.iter().any(|cell| cell.label.scope() != first.scope()),
            with_fill: varies_fill(cells),
        }
    }

    fn of(&self, label: &Label) -> String {
        or_as_written(self.apart(label))
    }

    fn apart(&self, label: &Label) -> String {
        let parts = [
            self.with_document.then(|| label.document.clone()),
            self.with_grade.then(|| format!("GRADE {}", label.grade + 1)),
            self.with_scope.then(|| label.scope()),
            Some(label.variant(self.with_fill)).filter(|variant| !variant.is_empty()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}
