//! A run's result in a few lines that name no date.

use super::fence;
use super::number::{compact, dollars, gain};
use crate::market::{Money, Receipt};
use crate::session::{Blotter, is_told};

const MAX_DAYS: usize = 10;

/// The totals, the latest Sessions, what is still held and the kinds of receipts.
pub fn summary(sessions: &[Blotter]) -> String {
    let trades = || sessions.iter().flat_map(|session| &session.trades);
    let fills = || sessions.iter().flat_map(|session| &session.fills);
    let mut lines = vec![format!(
        "sessions {}, pnl {}, fees {}, fills {}, trades {}, wins {}",
        sessions.len(),
        gain(sessions.iter().map(|session| session.pnl).sum()),
        dollars(fills().map(|fill| fill.fee).sum()),
        fills().count(),
        trades().count(),
        trades().filter(|trade| trade.pnl > Money::ZERO).count(),
    )];
    let mut list = |title: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("{title}: {}", items.join(", "))));
    };
    let latest = &sessions[sessions.len().saturating_sub(MAX_DAYS)..];
    let title = if latest.len() < sessions.len() { "pnl of the latest sessions" } else { "pnl by session" };
    list(title, latest.iter().map(|session| format!("d{} {}", session.ordinal, gain(session.pnl))).collect());
    let mut holders: Vec<_> =
        sessions.last().iter().flat_map(|last| &last.positions).map(|held| held.plan.to_string()).collect();
    holders.dedup();
    list("still holding", holders);
    let mut receipts = Vec::new();
    for receipt in sessions.iter().flat_map(|session| session.receipts.iter()).filter(|receipt| is_told(&receipt.kind))
    {
        Receipt::tally(&mut receipts, &receipt.kind, receipt.count, String::new);
    }
    list("receipts", receipts.iter().map(|it| format!("{} x{}", it.kind, compact(it.count as f64))).collect());
    fence::mask(&lines.join("\n"))
}
