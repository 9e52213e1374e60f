//! The summary's tables in percent, which set a run beside buying and holding.

use super::summary::{gain, ratio};
use super::table::{counted, table};
use crate::instance::InstanceBlotter;
use crate::market::Number;

/// A row is left out if neither has its figure.
pub fn side_by_side(result: &InstanceBlotter) -> String {
    let (ours, held) = (&result.stats, &result.baseline);
    let row = |name: &str, show: fn(Option<Number>) -> String, both: [Option<Number>; 2], note: String| {
        both[0].or(both[1]).map(|_| vec![name.to_owned(), show(both[0]), show(both[1]), note])
    };
    let sortino = format!("from {}; Sortino {}", counted(ours.sessions, "session"), ratio(ours.sortino));
    let exposure = format!("in the market {:.0}% of the time", 100.0 * ours.exposure.unwrap_or_default().to_f64());
    let all = held.total_return.map(|_| Number::whole(1));
    let rows = [
        Some(["", "this run", "buy and hold"].map(String::from).to_vec()),
        row("Return", signed, [ours.total_return, held.total_return], String::new()),
        row("A year", signed, [ours.cagr, held.cagr], "compounded".into()),
        row("Deepest fall", percent, [ours.max_drawdown_pct, held.max_drawdown_pct], "from close to close".into()),
        row("Volatility", percent, [ours.volatility, held.volatility], "for a year".into()),
        row("Sharpe", ratio, [ours.sharpe, held.sharpe], sortino),
        row("Invested", percent, [ours.invested, all], format!("at the average close; {exposure}")),
    ];
    let rows = Vec::from_iter(rows.into_iter().flatten());
    if rows.len() > 1 { table("lrrl", &rows) } else { String::new() }
}

pub fn years(result: &InstanceBlotter) -> String {
    let rows = result.years.iter().map(|year| {
        vec![year.year.to_string(), gain(year.pnl), signed(year.total_return), signed(year.baseline_return)]
    });
    let heads = ["", "P&L", "return", "buy and hold"].map(String::from).to_vec();
    format!("Years\n{}", table("lrrr", &Vec::from_iter([heads].into_iter().chain(rows))))
}

fn percent(share: Option<Number>) -> String {
    share.map_or("-".into(), |share| format!("{:.2}%", 100.0 * share.to_f64()))
}

fn signed(share: Option<Number>) -> String {
    format!("{}{}", if share > Some(Number::ZERO) { "+" } else { "" }, percent(share))
}
