//! The round trips of a run, for a spreadsheet.

use indexmap::IndexMap;

use crate::diagnostic::as_text;
use crate::instance::InstanceBlotter;
use crate::market::Money;
use crate::session::{Blotter, Fill, Reason};

const HEADINGS: [&str; 14] = [
    "plan",
    "symbol",
    "side",
    "qty",
    "opened",
    "entry_price",
    "closed",
    "exit_price",
    "reason",
    "fills",
    "fees",
    "pnl",
    "best",
    "worst",
];

/// A round trip's fills so far.
struct Open<'a> {
    first: &'a Fill,
    fills: u64,
    fees: Money,
}

/// The entry of a row is its first fill, and the exit its last.
pub fn trades_csv(result: &InstanceBlotter) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(HEADINGS)?;
    let mut open = IndexMap::new();
    for (fill, trade) in result.sessions.iter().flat_map(Blotter::steps) {
        if let Some(fill) = fill {
            let trip = open.entry(&fill.plan).or_insert(Open { first: fill, fills: 0, fees: Money::ZERO });
            (trip.fills, trip.fees) = (trip.fills + 1, trip.fees + fill.fee);
        }
        let Some(trade) = trade else { continue };
        // A plan that an agent retired may share its name, and so its fills, with a newer one.
        let trip = open.swap_remove(&trade.plan);
        let first = trip.as_ref().map(|trip| trip.first);
        let entry = (
            first.map(|first| as_text(first.symbol.as_str())),
            first.map(|first| first.side),
            first.map(|first| first.qty),
            first.map(|first| first.time),
            first.map(|first| first.price),
        );
        let exit = (trade.time, fill.map(|last| last.price), fill.map_or(Reason::Split, |last| last.reason));
        let costs = trip.map_or((0, Money::ZERO), |trip| (trip.fills, trip.fees));
        writer.serialize((as_text(&trade.plan), entry, exit, costs, trade.pnl, trade.best, trade.worst))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
