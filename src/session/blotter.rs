//! A Session's result, computed from its Bus.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bus::{Reason, Record, Settlement};
use crate::check::typed::Side;
use crate::market::{Money, Price, Quantity, Receipt, Symbol, Timestamp};

/// What one Session did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Blotter {
    /// Its place in the run, from 0.
    pub ordinal: u32,
    /// Its day, as `2024-03-04`.
    pub date: Box<str>,
    /// The SHA-256 of its Bus.
    pub sim_run_id: Box<str>,
    /// The change in equity from the last close to this one.
    pub pnl: Money,
    /// The part of `pnl` from the carry-marks to the first prints.
    pub gap_pnl: Money,
    /// Its fills, in order.
    pub fills: Box<[Fill]>,
    /// What it carries to the next Session.
    pub positions: Box<[HeldPosition]>,
    /// The times at which an author was woken.
    pub wakes: Box<[Wake]>,
    /// What it assumed, skipped or refused: one of each kind, with the first message.
    pub receipts: Arc<[Receipt]>,
    #[serde(skip)]
    pub(crate) trades: Box<[RoundTrip]>,
}

/// One leg, traded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wake {
    /// When they were delivered.
    pub time: Timestamp,
    /// Their names.
    pub names: Arc<[Arc<str>]>,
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
    pub ordinal: u32,
    date: String,
    pub fills: Vec<Fill>,
    trades: Vec<RoundTrip>,
    wakes: Vec<Wake>,
    receipts: Vec<Receipt>,
    pnl: Money,
    gap_pnl: Money,
    positions: Box<[HeldPosition]>,
}

impl OpenBlotter {
    #[inline(always)]
    pub fn absorb(&mut self, record: Record) {
        match record {
            Record::Session { ordinal, date, .. } => (self.ordinal, self.date) = (ordinal, date.into()),
            Record::Fill(fill) => push(&mut self.fills, fill),
            Record::Trade { pnl, .. } => push(&mut self.trades, RoundTrip { fills_before: self.fills.len(), pnl }),
            Record::Receipt { kind, count, message, .. } => {
                Receipt::tally(&mut self.receipts, kind, count, || message.into())
            }
            Record::Wake(wake) => push(&mut self.wakes, wake),
            Record::Settle(Settlement { equity, gap_pnl, positions, .. }) => {
                (self.pnl, self.gap_pnl, self.positions) = (equity.close - equity.open, *gap_pnl, positions[..].into());
            }
            _ => {}
        }
    }

    /// A long run keeps every Blotter, so each is small.
    pub fn close(self, sim_run_id: String) -> Blotter {
        Blotter {
            ordinal: self.ordinal,
            date: self.date.into(),
            sim_run_id: sim_run_id.into(),
            pnl: self.pnl,
            gap_pnl: self.gap_pnl,
            fills: self.fills.into(),
            positions: self.positions,
            wakes: self.wakes.into(),
            receipts: self.receipts.into(),
            trades: self.trades.into(),
        }
    }
}

/// Growing a list by doubling from four would be most of a Session's allocations.
#[inline(always)]
fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve(32);
    }
    list.push(item);
}

impl Blotter {
    /// Shares with the Session before what is the same in both.
    pub(crate) fn share_with(&mut self, last: &Self) {
        if self.receipts == last.receipts {
            self.receipts = last.receipts.clone();
        }
    }
}
