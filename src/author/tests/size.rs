//! Weighs the default frame against JSON that holds the same facts and no others.

use super::*;
use crate::author::{frame, panes, tape, tokens};
use crate::market::Timeframe;
use crate::session::{Decision, InboxEvent, SessionCore, Situation, Woken};
use std::sync::{Arc, Mutex};

/// Each frame's tokens: as text, as indented JSON and as JSON without spaces.
struct Scales(Arc<Mutex<Vec<[usize; 3]>>>);

impl WakeHandler for Scales {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision {
        let text = frame::render(core, woken, &[], &mut Default::default()).unwrap().text;
        let cut = text.split_once("tokens: ").map_or(0, |(_, cut)| cut.split(' ').next().unwrap().parse().unwrap());
        let facts = facts(&core.situation(woken.time).unwrap(), woken, cut);
        self.0.lock().unwrap().push([text, format!("{facts:#}"), facts.to_string()].map(|text| tokens::count(&text)));
        Decision::default()
    }
}

#[test]
fn the_manual_gives_the_size_of_the_default_frame() {
    let sizes = Arc::<Mutex<Vec<_>>>::default();
    let document = "USING SPY WAKE hourly every 1h
        PLAN range-break budget 0.5R ttl 15:30 WHEN spot > or_high(15m) DO buy 100 STOP -0.5% TP +1% frac 0.5";
    play(document, synth("SPY", 20).batches(), Some(Box::new(Scales(sizes.clone()))));
    let sizes = std::mem::take(&mut *sizes.lock().unwrap());
    let [text, indented, dense] =
        [0, 1, 2].map(|form| sizes.iter().map(|size| size[form]).sum::<usize>() / sizes.len());
    let largest = sizes.iter().map(|size| size[0]).max().unwrap();
    let percent = |json: usize| (100 * text + json / 2) / json;
    let row = format!(
        "| {} | {text} | {largest} | {indented} ({}%) | {dense} ({}%) |",
        sizes.len(),
        percent(indented),
        percent(dense)
    );
    assert!(largest <= 300 && text * 5 <= indented, "{row}");
    assert!(include_str!("../../../docs/frames.md").contains(&row), "docs/frames.md should say\n{row}");
}

/// Bars are as `tape convert --to jsonl` writes them, and fills as `run --json` does. Rows that the
/// frame cut are left out here too.
fn facts(now: &Situation, woken: &Woken, cut: usize) -> Value {
    let symbol = now.plans[0].exec;
    let (name, instrument) = (now.market.name(symbol), &now.market[symbol]);
    let (timeframe, rows) = tape::rows(now, symbol, Timeframe::Intraday(Duration::minutes(5)), None);
    let bars = rows[cut..].iter().map(|tape::Row { start, bar, .. }| {
        json!({"time": start, "kind": "bar", "symbol": name, "interval": timeframe.to_string(),
            "open": bar.open, "high": bar.high, "low": bar.low, "close": bar.close, "volume": bar.volume.known()})
    });
    let positions = now.plans.iter().filter_map(|plan| {
        let held = plan.position.as_ref()?;
        let targets: Vec<_> = held.targets.iter().map(|(price, qty)| json!({"price": price, "qty": qty})).collect();
        Some(json!({"plan": plan.name, "symbol": name, "qty": held.units, "basis": held.basis, "mark": held.mark,
            "pnl": held.pnl, "stop": held.stop, "targets": targets}))
    });
    let plans = now.plans.iter().filter(|plan| plan.position.is_none()).map(|plan| match plan.entries_left {
        0 => json!({"name": plan.name, "state": plan.state}),
        _ => json!({"name": plan.name, "state": plan.state, "budget": plan.budget, "ttl": plan.deadline}),
    });
    let inbox = now.inbox.delivered.items.iter().map(|item| match &item.event {
        InboxEvent::Fill(fill) => {
            json!({"time": fill.time, "plan": fill.plan, "symbol": fill.symbol, "side": fill.side,
            "qty": fill.qty, "price": fill.price, "reason": fill.reason})
        }
        InboxEvent::Trade { plan, pnl } => json!({"time": item.time, "plan": plan, "pnl": pnl}),
        InboxEvent::Action(symbol, action) => json!({"time": item.time, "symbol": symbol, "action": action}),
        InboxEvent::Receipt { note, .. } => {
            json!({"time": item.time, "kind": crate::wording::kind(note), "message": crate::author::told(note)})
        }
    });
    let mut levels = json!({"symbol": name, "spot": instrument.spot});
    let (today, prior) = panes::days(instrument);
    if let Some(day) = today {
        (levels["open"], levels["HOD"], levels["LOD"]) = (json!(day.open), json!(day.high), json!(day.low));
        levels["VWAP"] = json!(instrument.vwap().to_f64().map(|vwap| format!("{vwap:.2}")));
    }
    if let Some(day) = prior {
        (levels["prior_close"], levels["prior_high"], levels["prior_low"]) =
            (json!(day.close), json!(day.high), json!(day.low));
    }
    json!({"day": now.day, "time": now.time, "names": woken.names, "time_left": now.ends - now.time,
        "wakes_left": now.wakes_left, "pnl": now.pnl, "cash": now.cash, "risk_used": now.risk_used,
        "risk_left": now.r_usd - now.risk_used, "r_usd": now.r_usd, "positions": positions.collect::<Vec<_>>(),
        "orders": [], "since_last_frame": inbox.collect::<Vec<_>>(), "levels": levels,
        "plans": plans.collect::<Vec<_>>(), "bars": bars.collect::<Vec<_>>()})
}
