//! The lines of a live run's journal.

use serde::{Deserialize, Serialize};

use super::broker::{Order, OrderState};
use crate::author::JournalEntry;
use crate::market::{
    Action, Bar, Batch, Date, Duration, Event, EventKind, Price, Quantity, Quote, Symbol, SymbolTable, Timestamp, Trade,
};
use crate::session::Closeout;
use crate::store::Answer;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Events(Vec<Row>),
    /// With the notes that the author wrote beside it.
    Answer {
        session: u32,
        answer: Answer,
        notes: Vec<JournalEntry>,
    },
    /// `--follow` has printed so much of that Session's Bus.
    Printed {
        session: usize,
        bytes: usize,
    },
    /// The rest are of a run at a broker, which starts with this.
    Begin(Beginning),
    Open(#[serde(with = "crate::market::as_text")] Date),
    /// With the id that the Session came to.
    Close(String),
    /// Why entries are held back, if they are.
    Pause(Option<String>),
    CloseOut(Closeout),
    /// The order is about to be sent.
    Send(Sending),
    /// So is its cancel.
    Cancel(String),
    State(OrderState),
    /// The broker has not heard of an order that is no longer wanted.
    Lost(String),
    /// Why an event of the feed was of no use.
    Skipped(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Beginning {
    /// How the ids of its orders start.
    pub name: String,
    /// The first day that it trades.
    #[serde(with = "crate::market::as_text")]
    pub from: Date,
    pub bar: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sending {
    pub order: Order,
    pub units: Quantity,
    /// The Session's order that it fills, and for a pair the one that its stop does.
    pub number: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_number: Option<u32>,
}

/// An event, with its symbol by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row(pub Timestamp, pub Symbol, pub RowKind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    Bar(Bar),
    Quote(Quote),
    Trade(Price, Quantity),
    Action(Action),
    Regime(Symbol),
    Input(Option<crate::market::Number>),
    Clock,
}

impl Row {
    /// `names` are those of the ids in `kind`.
    pub fn new(time: Timestamp, symbol: Symbol, kind: EventKind, names: &[Symbol]) -> Self {
        let kind = match kind {
            EventKind::Bar(bar) => RowKind::Bar(bar),
            EventKind::Quote(quote) => RowKind::Quote(quote),
            EventKind::Trade(trade) => RowKind::Trade(trade.price, trade.size),
            EventKind::Action(action) => RowKind::Action(action),
            EventKind::Regime(tag) => RowKind::Regime(names[tag.index()].clone()),
            EventKind::Input(value) => RowKind::Input(value),
            EventKind::Clock => RowKind::Clock,
        };
        Self(time, symbol, kind)
    }

    pub fn is_bar(&self) -> bool {
        matches!(self.2, RowKind::Bar(_))
    }

    pub fn has_prices(&self) -> bool {
        matches!(self.2, RowKind::Bar(_) | RowKind::Quote(_) | RowKind::Trade(..))
    }
}

/// Numbers the symbols of rows as a tape would.
pub fn batch_of(rows: &[Row], symbols: &mut SymbolTable) -> Batch {
    let known = symbols.len();
    let event = |Row(time, symbol, kind): &Row| {
        let symbol = symbols.intern(symbol);
        let kind = match *kind {
            RowKind::Bar(bar) => EventKind::Bar(bar),
            RowKind::Quote(quote) => EventKind::Quote(quote),
            RowKind::Trade(price, size) => EventKind::Trade(Trade { price, size }),
            RowKind::Action(action) => EventKind::Action(action),
            RowKind::Regime(ref tag) => EventKind::Regime(symbols.intern(tag)),
            RowKind::Input(value) => EventKind::Input(value),
            RowKind::Clock => EventKind::Clock,
        };
        Event { time: *time, symbol, kind }
    };
    let events = rows.iter().map(event).collect();
    let new = (known..symbols.len()).map(|index| symbols.name(crate::market::SymbolId(index as u32)).clone());
    Batch { new_symbols: new.collect(), events, ..Batch::default() }
}
