//! A Session's result, computed from its Bus.

use std::sync::Arc;

use serde::Serialize;

use super::bus::{EquityRange, Reason, Record, Settlement};
use crate::check::typed::Side;
use crate::market::{Money, Price, Quantity, Receipt, Symbol, Timestamp};

/// What one Session did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Blotter {
    /// Its place in the run, from 0.
    pub ordinal: u32,
    /// Its day, as `2024-03-04`.
    pub date: String,
    /// The SHA-256 of its Bus.
    pub sim_run_id: String,
    /// The change in equity from the last close to this one.
    pub pnl: Money,
    /// The part of `pnl` from the carry-marks to the first prints.
    pub gap_pnl: Money,
    /// Its fills, in order.
    pub fills: Vec<Fill>,
    /// What it carries to the next Session.
    pub positions: Vec<HeldPosition>,
    /// The times at which an author was woken.
    pub wakes: Vec<Wake>,
    /// What it assumed, skipped or refused: one of each kind, with the first message.
    pub receipts: Arc<[Receipt]>,
    #[serde(skip)]
    pub(crate) trades: Vec<RoundTrip>,
    #[serde(skip)]
    pub(crate) equity: EquityRange,
}

/// One leg, traded.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fill {
    /// When; for a bar's open, the bar's start.
    pub time: Timestamp,
    /// The plan that owns it.
    pub plan: Arc<str>,
    /// What was traded.
    pub symbol: Symbol,
    /// Which way.
    pub side: Side,
    /// How many shares, coins or contracts.
    pub qty: Quantity,
    /// The price of one share, slippage included.
    pub price: Price,
    /// The fee.
    pub fee: Money,
    /// Why.
    pub reason: Reason,
}

/// One leg, held at a Session's close.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HeldPosition {
    /// The plan that owns it.
    pub plan: Arc<str>,
    /// What is held.
    pub symbol: Symbol,
    /// Negative if short.
    pub qty: Quantity,
    /// Its carry-mark.
    pub mark: Price,
}

/// The wakes that shared one frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wake {
    /// When they were delivered.
    pub time: Timestamp,
    /// Their names.
    pub names: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct RoundTrip {
    /// How many fills the Session had when it ended.
    pub fills_before: usize,
    pub pnl: Money,
}

/// A Blotter whose Session is still open.
#[derive(Default)]
pub struct OpenBlotter {
    pub blotter: Blotter,
    receipts: Vec<Receipt>,
    settlement: Settlement,
}

impl OpenBlotter {
    pub fn absorb(&mut self, record: Record) {
        let blotter = &mut self.blotter;
        match record {
            Record::Session { ordinal, date, .. } => (blotter.ordinal, blotter.date) = (ordinal, date),
            Record::Fill(fill) => blotter.fills.push(fill),
            Record::Trade { pnl, .. } => blotter.trades.push(RoundTrip { fills_before: blotter.fills.len(), pnl }),
            Record::Receipt { kind, count, message, .. } => Receipt::tally(&mut self.receipts, kind, count, || message),
            Record::Wake(wake) => blotter.wakes.push(wake),
            Record::Settle(settlement) => self.settlement = settlement,
            _ => {}
        }
    }

    /// A long run keeps every Blotter, so each is made small. The rest of the settlement goes into totals.
    pub fn close(self, sim_run_id: String) -> (Blotter, Settlement) {
        let Self { mut blotter, receipts, mut settlement } = self;
        blotter.fills.shrink_to_fit();
        blotter.wakes.shrink_to_fit();
        blotter.trades.shrink_to_fit();
        let (equity, gap_pnl, positions) =
            (settlement.equity, settlement.gap_pnl, std::mem::take(&mut settlement.positions));
        let pnl = equity.close - equity.open;
        (Blotter { sim_run_id, pnl, gap_pnl, positions, receipts: receipts.into(), equity, ..blotter }, settlement)
    }
}
