//! A grid's result, for people.

use indexmap::IndexMap;

use super::distribution::Distribution;
use super::label::or_as_written;
use super::report::{CellReport, Holdout, best_first, holds_out, varies_fill, with_rivals};
use super::run::UNTAGGED;
use super::walk::Walk;
use super::{RankBy, Report};
use crate::diagnostic::printable;
use crate::market::{Money, Number};
use crate::report::{counted, table};
use crate::wording::in_currency;

const MAX_ROWS: usize = 20;
const MAX_FAULTS: usize = 5;

impl Report {
    pub fn text(&self) -> String {
        let mut page = String::new();
        for cells in self.cells.chunk_by(|one, next| one.label.is_of_grade(&next.label)) {
            let mut text = grade(cells, self.rank_by);
            let (is_its, with_fill) =
                (|cell: usize| self.cells[cell].label.is_of_grade(&cells[0].label), varies_fill(cells));
            for sweep in self.sweeps.iter().filter(|sweep| is_its(sweep.cell)) {
                let name = self.cells[sweep.cell].label.variant(with_fill);
                text += &format!("\n  Winner: {name}\n  {}\n", sweep.sentence().replace('\n', "\n  "));
            }
            let is_untested = !holds_out(cells) && self.walks.is_empty();
            if is_untested && self.sweeps.iter().any(|sweep| is_its(sweep.cell)) {
                text += "  --holdout 30% or --walk 750,250 tests it on Sessions that did not choose it.\n";
            }
            for holdout in self.holdouts.iter().filter(|holdout| is_its(holdout.cell)) {
                text += &held_out(holdout, &self.cells[holdout.cell], with_fill);
            }
            text.extend(self.walks.iter().filter(|walk| is_its(walk.cell)).map(|walk| self.walked(walk, with_fill)));
            page += &(in_currency(text, cells[0].label.currency()) + "\n");
        }
        let tapes = counted(self.runs / self.variants, "tape");
        page += &format!("{}: {} over {tapes}\n", counted(self.runs, "run"), counted(self.variants, "variant"));
        printable(&(page + &self.faults()))
    }

    fn walked(&self, walk: &Walk, with_fill: bool) -> String {
        let basis = format!("{} before", self.rank_by.name());
        let headings = ["from", "to", "choice", &basis, "P&L"].map(String::from).to_vec();
        let rows = walk.choices.iter().map(|choice| {
            let score = match self.rank_by {
                RankBy::Pnl => choice.score.map_or("-".into(), dollars),
                RankBy::Cagr => percent(choice.score),
                RankBy::Sharpe | RankBy::Calmar => ratio(choice.score),
            };
            let name = or_as_written(self.cells[choice.cell].label.variant(with_fill));
            vec![choice.from.clone(), choice.to.clone(), name, score, dollars(choice.pnl)]
        });
        let (run, rows) = (&walk.figures, table("lllrr", &Vec::from_iter([headings].into_iter().chain(rows))));
        format!(
            "\n  Walking forward over {}, as one run\n{rows}  In all it made {} in {}, against {} for buying and holding.\n  \
             Sharpe {}{}, drawdown {}; run {}\n",
            walk.tape,
            dollars(run.pnl),
            counted(run.trades, "trade"),
            dollars(run.baseline_pnl),
            ratio(run.sharpe),
            run.cagr.map_or(String::new(), |_| format!(", CAGR {}", percent(run.cagr))),
            dollars(run.max_drawdown),
            &run.instance_run_id[..12]
        )
    }

    fn faults(&self) -> String {
        let mut faults = IndexMap::<_, Vec<_>>::new();
        for cell in &self.cells {
            for run in &cell.runs {
                run.error.iter().for_each(|error| faults.entry(error).or_default().push((&cell.label, &run.tape)));
            }
        }
        let lines = faults.iter().take(MAX_FAULTS).map(|(error, runs)| {
            let ((label, tape), count) = (runs[0], counted(runs.len(), "run"));
            let name = format!("{} {}", label.document, label.variant(false));
            format!("{count} failed, first {} on {tape}:\n  {error}\n", name.trim_end())
        });
        lines.collect::<String>() + &more(faults.len(), MAX_FAULTS)
    }
}

fn grade(cells: &[CellReport], rank_by: RankBy) -> String {
    let (first, with_fill) = (&cells[0], varies_fill(cells));
    let (is_early, mut ranked) = (holds_out(cells), with_rivals(cells));
    let mut text = format!("{}: {}", first.label.document, first.label.scope());
    if !first.label.params.is_empty() {
        ranked = best_first(cells);
        text += &format!("; {} tried, best mean {} first", counted(ranked.len(), "variant"), rank_by.name());
    }
    if is_early {
        text += "; early Sessions only";
    }
    let is_long = cells.iter().any(|cell| cell.measures.cagr.is_some());
    let shown: Vec<_> = ranked.iter().copied().flatten().take(MAX_ROWS).map(|cell| columns(cell, is_long)).collect();
    let names = ranked.iter().copied().flatten().map(|cell| or_as_written(cell.label.variant(with_fill)));
    let mut rows = vec![[""].into_iter().chain(shown[0].iter().map(|column| column.0)).map(String::from).collect()];
    for (name, columns) in names.zip(shown) {
        rows.push([name].into_iter().chain(columns.into_iter().map(|column| column.1)).collect::<Vec<_>>());
    }
    text +=
        &format!("\n\n{}{}", table(&format!("l{}", "r".repeat(rows[0].len() - 1)), &rows), more(cells.len(), MAX_ROWS));
    text + &splits(&ranked[0][0], with_fill)
}

/// Each heading and its entry. Apart from the spread of P&L, they are means over the tapes.
fn columns(cell: &CellReport, is_long: bool) -> Vec<(&'static str, String)> {
    let (measures, is_spread) = (&cell.measures, cell.runs.len() > 1);
    let show =
        |spread: &Option<Distribution>, text: fn(&Distribution) -> String| spread.as_ref().map_or("-".into(), text);
    let mean = |spread: &Option<Distribution>| show(spread, |spread| dollars(spread.mean));
    let id = cell.runs[0].figures.as_ref().map(|run| run.instance_run_id.chars().take(12).collect());
    let columns = [
        (is_spread, "runs", measures.pnl.as_ref().map_or(0, |pnl| pnl.count).to_string()),
        (true, if is_spread { "mean P&L" } else { "P&L" }, mean(&measures.pnl)),
        (is_spread, "worst", show(&measures.pnl, |pnl| dollars(pnl.min))),
        (is_spread, "median", show(&measures.pnl, |pnl| dollars(pnl.median))),
        (is_spread, "best", show(&measures.pnl, |pnl| dollars(pnl.max))),
        (true, "R", show(&measures.ev_r, |r| format!("{:.2}", (r.mean.to_f64() * 100.0).round() / 100.0 + 0.0))),
        (true, "drawdown", mean(&measures.max_drawdown)),
        (true, "Sharpe", ratio(measures.sharpe.as_ref().map(|it| it.mean))),
        (is_long, "CAGR", percent(measures.cagr.as_ref().map(|it| it.mean))),
        (is_long, "CAGR/DD", ratio(measures.calmar.as_ref().map(|it| it.mean))),
        (cell.label.vs_hold, "hold", mean(&measures.baseline_pnl)),
        (true, "alpha", mean(&measures.alpha)),
        (true, "trades", show(&measures.trades, |trades| ((trades.mean.to_f64() * 10.0).round() / 10.0).to_string())),
        (!is_spread, "run", id.unwrap_or("failed".into())),
    ];
    columns.into_iter().filter(|column| column.0).map(|(_, heading, entry)| (heading, entry)).collect()
}

fn splits(cell: &CellReport, with_fill: bool) -> String {
    let mut text = String::new();
    for (dimension, keys) in cell.by.iter().filter(|(_, keys)| !keys.is_empty()) {
        let headings = ["", "mean P&L", "worst", "median", "best"].map(String::from).to_vec();
        let rows = keys.iter().take(MAX_ROWS).map(|(key, pnl)| {
            [key.clone()].into_iter().chain([pnl.mean, pnl.min, pnl.median, pnl.max].map(dollars)).collect()
        });
        let is_spread = cell.runs.len() > 1;
        let rows: Vec<_> = is_spread.then_some(headings).into_iter().chain(rows).collect();
        let title = format!("By {dimension}  {}", cell.label.variant(with_fill));
        let rows = table(if is_spread { "lrrrr" } else { "lr" }, &rows);
        text += &format!("\n  {}\n{rows}{}", title.trim_end(), more(keys.len(), MAX_ROWS));
        if keys.keys().eq([UNTAGGED]) {
            text += "  No entry had a tag. Check the name. A tape must set it within each session; on daily bars, write REGIME lines.\n";
        }
    }
    text
}

fn held_out(holdout: &Holdout, winner: &CellReport, with_fill: bool) -> String {
    let name = or_as_written(winner.label.variant(with_fill));
    let (tried, early) = (holdout.tried, dollars(holdout.early.mean));
    let chosen = match tried {
        1 => format!("made {early} on the early Sessions"),
        _ => format!("was the best of {tried} on the early Sessions, with {early}"),
    };
    format!(
        "\n  Holdout: {name} {chosen}.\n  On the last {}% it made {}.\n",
        Number(holdout.share.0.saturating_mul(100)),
        dollars(holdout.rest.mean),
    )
}

fn more(count: usize, shown: usize) -> String {
    if count > shown { format!("  and {} more; --json lists them all\n", count - shown) } else { String::new() }
}

fn ratio(ratio: Option<Number>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{:.2}", ratio.to_f64()))
}

fn percent(share: Option<Number>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", share.to_f64() * 100.0))
}

fn dollars(amount: Number) -> String {
    Money(amount.0).dollars()
}
