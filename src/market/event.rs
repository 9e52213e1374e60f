//! What a tape holds: events of one fixed size, handed over in batches.

use serde::{Deserialize, Serialize};

use super::{Price, Quantity, Symbol, SymbolId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When it became known: for a bar, its end.
    pub time: Timestamp,
    /// The instrument; for a regime tag, the regime's name; for a clock event, the empty name.
    pub symbol: SymbolId,
    pub kind: EventKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Bar(Bar),
    Quote(Quote),
    Trade(Trade),
    /// Sets a regime's tag, which is numbered in the same table as the symbols.
    Regime(SymbolId),
    /// Only moves time on.
    Clock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bar {
    pub start: Timestamp,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    pub volume: Quantity,
    /// A bar of a date rather than a length. It runs from that day's open to its close.
    pub daily: bool,
}

/// The top of the book. A missing side or size is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    pub bid: Price,
    pub ask: Price,
    pub bid_size: Quantity,
    pub ask_size: Quantity,
}

impl Quote {
    pub fn bid(&self) -> Option<Price> {
        (self.bid > Price::ZERO).then_some(self.bid)
    }

    pub fn ask(&self) -> Option<Price> {
        (self.ask > Price::ZERO).then_some(self.ask)
    }

    pub fn middle(&self) -> Option<Price> {
        Some(self.bid()?.middle(self.ask()?))
    }

    pub fn is_crossed(&self) -> bool {
        self.ask > Price::ZERO && self.bid > self.ask
    }
}

/// A missing size is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trade {
    pub price: Price,
    pub size: Quantity,
}

/// A run of events in time order. A tick may go on in the next batch.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The names that this batch is the first to use. Ids count on from the batch before, from 0.
    pub new_symbols: Vec<Symbol>,
    pub events: Vec<Event>,
}
