//! Each Session starts from the equity that the last one left, and their P&Ls add up to the run's.

use serde_json::Value;

use super::{Run, Verdict, agree, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::ledger::{list, text};

pub fn check(run: &Run) -> Verdict {
    let (result, cash) = (&run.outcome.result, run.scenario.settings.cash);
    let blotters = list(&result["sessions"]);
    ensure!(blotters.len() == run.buses.len(), "the result has {} Sessions of {}", blotters.len(), run.buses.len());
    let (mut equity, mut carried) = (cash, &[][..]);
    for (session, blotter) in blotters.iter().enumerate() {
        let settle = run.record(session, "settle");
        let [low, close, high] = ["low", "close", "high"].map(|field| amount::read(&settle["equity"][field]));
        agree(format_args!("d{session}'s opening equity"), &settle["equity"]["open"], equity)?;
        ensure!(low <= equity.min(close) && equity.max(close) <= high, "d{session}'s equity leaves its own range");
        agree(format_args!("d{session}'s P&L"), &blotter["pnl"], close - equity)?;
        let gaps = carried.iter().filter_map(|position| gap(run, session, position));
        agree(format_args!("d{session}'s gap P&L"), &blotter["gap_pnl"], gaps.sum())?;
        (equity, carried) = (close, list(&blotter["positions"]));
    }
    agree("the run's P&L", &result["pnl"], blotters.iter().map(|blotter| amount::read(&blotter["pnl"])).sum())?;

    let all = |kind| (0..blotters.len()).flat_map(move |session| run.records(session, kind));
    agree("the run's fees", &result["fees"], all("fill").map(|fill| amount::read(&fill["fee"])).sum())?;
    agree("the realised P&L", &result["realized_pnl"], all("trade").map(|trade| amount::read(&trade["pnl"])).sum())?;
    ensure!(result["trades"] == all("trade").count(), "the run counts {} round trips", result["trades"]);
    Ok(())
}

/// What a carried leg gains from its mark to its first print, if it has one that day.
fn gap(run: &Run, session: usize, position: &Value) -> Option<Amount> {
    let (market, symbol, qty) = (&run.market, text(&position["symbol"]), amount::read(&position["qty"]));
    let first = market.first_print(session, symbol)?;
    let price = if market.contract(symbol).is_some() { market.mark(session, symbol, first.time)? } else { first.open };
    Some(market.worth(symbol, qty, price) - market.worth(symbol, qty, amount::read(&position["mark"])))
}
