//! A Session's result, computed from its Bus.

use std::mem::take;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Note, Reason, Record, Settlement};
use crate::market::{Money, Price, Quantity, Receipt, Side, Symbol, Timestamp};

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
    /// The part of `pnl` that dividends paid.
    #[serde(default)]
    pub dividends: Money,
    /// The part of `pnl` that is the interest and the borrow fees of the night before.
    #[serde(default)]
    pub financing: Money,
    /// Its fills, in order.
    pub fills: Box<[Fill]>,
    /// What it carries to the next Session.
    pub positions: Box<[HeldPosition]>,
    /// The times at which an author was woken.
    pub wakes: Box<[Wake]>,
    /// What it assumed, skipped or refused: one of each kind, with the first message.
    pub receipts: Arc<[Receipt]>,
    /// How many fills it has forgotten.
    #[serde(skip)]
    pub(crate) thinned: usize,
    #[serde(skip)]
    pub(crate) trades: Box<[RoundTrip]>,
    /// The facts behind `receipts`, with their counts.
    #[serde(skip)]
    pub(crate) notes: Arc<[(Note, u64)]>,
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
    /// The id of its order on the Bus; 0 in a run that was saved in format 1.
    #[serde(default)]
    pub order: u32,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoundTrip {
    /// How many fills the Session had when it ended.
    pub fills_before: usize,
    pub time: Timestamp,
    pub plan: Arc<str>,
    pub pnl: Money,
    pub best: Money,
    pub worst: Money,
}

impl Wake {
    pub(crate) fn is_authored(&self) -> bool {
        self.names.iter().any(|name| !matches!(&**name, "open" | "fill" | "close" | "backstop"))
    }
}

impl Blotter {
    /// Its fills and the ends of its round trips, in order. A fill that ends one comes with it; a split may end one
    /// with no fill, by leaving less than a share.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (Option<&Fill>, Option<&RoundTrip>)> {
        let (mut fills, mut trades, mut count) = (self.fills.iter(), self.trades.iter().peekable(), 0);
        std::iter::from_fn(move || {
            if let Some(trade) = trades.next_if(|trade| trade.fills_before <= count) {
                return Some((None, Some(trade)));
            }
            let fill = fills.next()?;
            count += 1;
            Some((Some(fill), trades.next_if(|trade| trade.fills_before == count && trade.plan == fill.plan)))
        })
    }
}

/// A Blotter whose Session is still open, without its long lists.
#[derive(Default)]
pub struct OpenBlotter {
    pub ordinal: u32,
    date: Box<str>,
    notes: Vec<(Note, u64)>,
    pnl: Money,
    gap_pnl: Money,
    dividends: Money,
    financing: Money,
}

impl OpenBlotter {
    #[inline(always)]
    pub fn absorb(&mut self, record: Record) {
        match record {
            Record::Session { ordinal, date, .. } => (self.ordinal, self.date) = (ordinal, date.into()),
            Record::Receipt { note, count, .. } => {
                match self.notes.iter_mut().find(|(first, _)| first.is_same_kind(&note)) {
                    Some((_, total)) => *total += count,
                    None => self.notes.push((note, count)),
                }
            }
            Record::Dividend { cash, .. } => self.dividends += cash,
            Record::Financing { cash, .. } => self.financing += cash,
            Record::Settle(Settlement { equity, gap_pnl, .. }) => {
                (self.pnl, self.gap_pnl) = (equity.close - equity.open, *gap_pnl);
            }
            _ => {}
        }
    }

    /// It has yet to be given its id and its lists, and its receipts to be worded.
    pub fn close(&mut self) -> Blotter {
        Blotter {
            ordinal: self.ordinal,
            date: take(&mut self.date),
            sim_run_id: Box::default(),
            pnl: self.pnl,
            gap_pnl: self.gap_pnl,
            dividends: take(&mut self.dividends),
            financing: take(&mut self.financing),
            fills: Box::default(),
            positions: Box::default(),
            wakes: Box::default(),
            receipts: Arc::default(),
            thinned: 0,
            notes: self.notes.drain(..).collect(),
            trades: Box::default(),
        }
    }
}
