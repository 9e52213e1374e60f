//! The round trips of a run, for a spreadsheet.

use indexmap::IndexMap;

use crate::diagnostic::spreadsheet_safe;
use crate::instance::InstanceBlotter;
use crate::market::{Money, Price};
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
    /// Of the latest fill in the same symbol.
    last_price: Price,
    fills: u64,
    fees: Money,
}

/// The entry of a row is its first fill, and the exit its last in the same symbol.
pub fn trades_csv(result: &InstanceBlotter) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(HEADINGS)?;
    let mut open = IndexMap::new();
    for (fill, trade) in result.sessions.iter().flat_map(Blotter::steps) {
        if let Some(fill) = fill {
            let trip = open.entry(&fill.plan).or_insert(Open {
                first: fill,
                last_price: fill.price,
                fills: 0,
                fees: Money::ZERO,
            });
            (trip.fills, trip.fees) = (trip.fills + 1, trip.fees + fill.fee);
            if fill.symbol == trip.first.symbol {
                trip.last_price = fill.price;
            }
        }
        let Some(trade) = trade else { continue };
        // A plan that an agent retired may share its name, and so its fills, with a newer one.
        let trip = open.swap_remove(&trade.plan);
        let first = trip.as_ref().map(|trip| trip.first);
        let entry = (
            first.map(|first| spreadsheet_safe(first.symbol.as_str())),
            first.map(|first| first.side),
            first.map(|first| first.qty),
            first.map(|first| first.time),
            first.map(|first| first.price),
        );
        let exit_price = fill.map(|last| trip.as_ref().map_or(last.price, |trip| trip.last_price));
        let exit = (trade.time, exit_price, fill.map_or(Reason::Split, |last| last.reason));
        let costs = trip.map_or((0, Money::ZERO), |trip| (trip.fills, trip.fees));
        writer.serialize((spreadsheet_safe(&trade.plan), entry, exit, costs, trade.pnl, trade.best, trade.worst))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
