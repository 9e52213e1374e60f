//! The fills of a run, for its tables.

use crate::diagnostic::spreadsheet_safe;
use crate::instance::InstanceBlotter;
use crate::market::Money;
use crate::session::{Blotter, Fill};

/// A fill that ends a round trip comes with its P&L.
pub fn latest_first(sessions: &[Blotter]) -> impl Iterator<Item = (&Fill, Option<Money>)> {
    sessions.iter().rev().flat_map(|session| {
        let fills = session.steps().filter_map(|(fill, trade)| Some((fill?, trade.map(|trade| trade.pnl))));
        Vec::from_iter(fills).into_iter().rev()
    })
}

pub fn fills_csv(result: &InstanceBlotter) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(["session", "time", "plan", "symbol", "side", "qty", "price", "fee", "reason"])?;
    for session in &result.sessions {
        for fill in &session.fills {
            let (plan, symbol) = (spreadsheet_safe(&fill.plan), spreadsheet_safe(fill.symbol.as_str()));
            writer.serialize((
                session.ordinal,
                fill.time,
                plan,
                symbol,
                fill.side,
                fill.qty,
                fill.price,
                fill.fee,
                fill.reason,
            ))?;
        }
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
