//! A run's result in a few lines that name no date.

use super::fence;
use crate::market::{Money, Receipt};
use crate::session::Blotter;
use crate::wording::kind;
use crate::wording::number::{compact, dollars, gain};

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
    for (note, count) in sessions.iter().flat_map(|session| session.notes.iter()).filter(|(note, _)| note.is_told()) {
        Receipt::tally(&mut receipts, &kind(note), *count, String::new);
    }
    list("receipts", receipts.iter().map(|it| format!("{} x{}", it.kind, compact(it.count as f64))).collect());
    fence::mask(&lines.join("\n"))
}
