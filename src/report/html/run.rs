//! The data of a run's page.

use std::cmp::Reverse;
use std::path::{MAIN_SEPARATOR, Path};

use serde_json::{Value, json};

use super::holdings::holdings;
use crate::instance::{InstanceBlotter, Point, Prices, Trace, spans};
use crate::market::{BILLION, Calendar, Money, Receipt, Timestamp, Zone};
use crate::report::fills::latest_first;
use crate::report::no_trade::idle_plans;
use crate::report::receipts;
use crate::session::{Blotter, Fill, Settings};
use crate::tape::split_symbol;
use crate::wording::Audience;

/// A longer table keeps its latest rows.
const MAX_ROWS: usize = 2_000;
/// Each builds on those before it.
const SCRIPTS: [&str; 8] = [
    include_str!("axes.js"),
    include_str!("series.js"),
    include_str!("legend.js"),
    include_str!("plot.js"),
    include_str!("timeline.js"),
    include_str!("charts.js"),
    include_str!("returns.js"),
    include_str!("run.js"),
];

/// What was run.
pub struct Heading<'a> {
    pub name: &'a str,
    /// The document as written.
    pub text: &'a str,
    pub set: &'a [(String, String)],
    pub tapes: &'a [String],
    pub settings: &'a Settings,
    pub calendar: Calendar,
}

pub fn run_page(heading: &Heading, result: &InstanceBlotter, trace: &Trace) -> String {
    let zone = &heading.calendar.zone();
    let months = spans(&result.closings, heading.settings.cash, heading.calendar, |day| day.first_of_month());
    let months = months.iter().map(|it| json!([it.end.year(), it.end.month(), it.total_return, it.baseline_return]));
    let data = json!({
        "baseline": result.baseline, "years": result.years, "months": months.collect::<Value>(),
        "holdings": holdings(result), "currency": result.currency, "sign": crate::wording::currency_sign(&result.currency),
        "name": file_name(heading.name), "text": heading.text, "set": heading.set,
        "tapes": heading.tapes.iter().map(|tape| file_name(tape)).collect::<Value>(),
        "settings": heading.settings, "zone": zone.to_string(),
        "id": result.instance_run_id, "events": result.events, "pnl": result.pnl, "ev_r": result.ev_r,
        "baseline_pnl": result.baseline_pnl, "alpha": result.alpha, "max_drawdown": result.max_drawdown,
        "dividends": result.dividends, "trades": result.trades, "stats": result.stats, "receipts": without_folders(receipts::by_kind(result), heading.tapes),
        "first_date": result.sessions.first().map(|session| &session.date),
        "session_count": result.sessions.len(), "sessions": sessions(&result.sessions),
        "fill_count": result.sessions.iter().map(|session| session.fills.len()).sum::<usize>(),
        "fills": fills(&result.sessions, zone),
        "held": result.sessions.last().map_or(&[][..], |session| &session.positions),
        "idle": idle_plans(result, Audience::Person).into_iter().take(MAX_ROWS).map(|idle| json!([idle.plan, idle.text()])).collect::<Value>(),
        "chart": chart(trace, zone),
    });
    super::page(&data, &SCRIPTS)
}

/// A page gets shared, and the folders on its author's machine are not its business.
fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// Nor are they in the receipts that name a file.
fn without_folders(mut receipts: Vec<Receipt>, tapes: &[String]) -> Vec<Receipt> {
    let folders = tapes.iter().filter_map(|tape| Path::new(split_symbol(tape).1).parent()?.to_str());
    let mut folders: Vec<_> = folders.map(|folder| format!(" in {folder}{MAIN_SEPARATOR}")).collect();
    folders.sort_by_key(|folder| Reverse(folder.len()));
    for receipt in &mut receipts {
        if let Some(folder) = folders.iter().find(|folder| receipt.message.contains(*folder)) {
            receipt.message = receipt.message.replacen(folder, " in ", 1);
        }
    }
    receipts
}

fn sessions(sessions: &[Blotter]) -> Vec<Value> {
    let totals = sessions.iter().scan(Money::ZERO, |total, session| {
        *total += session.pnl;
        Some((session, *total))
    });
    let row = |(day, total): (&Blotter, Money)| {
        json!([day.ordinal, day.date, day.pnl, day.gap_pnl, total, day.fills.len(), day.sim_run_id])
    };
    totals.skip(sessions.len().saturating_sub(MAX_ROWS)).map(row).collect()
}

fn fills(sessions: &[Blotter], zone: &Zone) -> Vec<Value> {
    let row = |(fill, pnl): (&Fill, Option<Money>)| {
        let (time, price) = (wall_clock(fill.time, zone), fill.price.padded().to_string());
        json!([time, fill.plan, fill.side, fill.qty, fill.symbol, price, fill.fee, fill.reason, pnl])
    };
    let mut rows: Vec<_> = latest_first(sessions).take(MAX_ROWS).map(row).collect();
    rows.reverse();
    rows
}

fn chart(trace: &Trace, zone: &Zone) -> Value {
    let column = |read: &dyn Fn(&Point) -> Value| trace.points.iter().map(read).collect::<Value>();
    let cents = |dollars: f64| json!((dollars * 100.0).round() / 100.0);
    let symbols = trace.symbols.iter().enumerate().map(|(index, symbol)| {
        let figures = |read: &dyn Fn(Prices) -> Option<f64>| column(&|point| json!(read(point.prices[index])));
        let prices =
            |read: &dyn Fn(Prices) -> Option<f64>| figures(&|prices| Some(trace.in_last_shares(index, read(prices)?)));
        let candles = [0, 1, 2, 3].map(|part| prices(&|prices| prices.candle.map(|candle| candle[part])));
        let lines = trace.lines.get(index).into_iter().flatten().enumerate().map(|(line, label)| {
            let price = |point: &Point| Some(trace.in_last_shares(index, (*point.lines.get(index)?.get(line)?)?));
            json!([label, column(&|point| json!(price(point).and_then(|price| format!("{price:.6e}").parse::<f64>().ok())))])
        });
        json!({
            "name": symbol, "candles": candles, "lines": lines.collect::<Value>(), "stop": prices(&|prices| prices.stop),
            "buy": prices(&|prices| prices.buy), "sell": prices(&|prices| prices.sell),
            "option_buy": prices(&|prices| prices.option_buy), "option_sell": prices(&|prices| prices.option_sell),
            "assigned": prices(&|prices| prices.assigned), "dividend": prices(&|prices| prices.dividend),
            "split": figures(&|prices| prices.split),
        })
    });
    json!({
        "stride": trace.stride, "symbols_left_out": trace.symbols_left_out, "symbols": symbols.collect::<Value>(),
        "time": column(&|point| wall_clock(point.start, zone).into()),
        "pnl": column(&|point| cents(point.pnl.to_f64())),
        "baseline": column(&|point| cents(point.baseline_pnl)),
        "drawdown": column(&|point| cents((-point.drawdown).to_f64())),
        "invested": column(&|point| json!((point.invested * 1e4).round() / 1e4)),
        "in_window": column(&|point| u8::from(point.is_in_window).into()),
    })
}

/// Seconds since 1970 on the market's clock, so that the reader's zone does not matter.
fn wall_clock(time: Timestamp, zone: &Zone) -> i64 {
    Zone::UTC.instant_of(zone.civil(time)).unix_nanos().div_euclid(BILLION)
}
