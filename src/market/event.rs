//! What a tape holds: events of one fixed size, handed over in batches.

use serde::{Deserialize, Serialize};

use super::{Action, BarColumns, Duration, Number, Price, Quantity, Symbol, SymbolId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When it became known: for a bar, its end.
    pub time: Timestamp,
    /// The instrument; for a regime tag, the regime's name; for a clock event, the empty name.
    pub symbol: SymbolId,
    pub kind: EventKind,
}

impl Event {
    /// The start of a bar, or else its time.
    #[inline(always)]
    pub fn start(&self) -> Timestamp {
        if let EventKind::Bar(bar) = &self.kind { bar.start } else { self.time }
    }

    #[inline(always)]
    pub fn bar(&self) -> Option<&Bar> {
        if let EventKind::Bar(bar) = &self.kind { Some(bar) } else { None }
    }

    /// The close of a bar, the price of a trade or the middle of a quote.
    pub fn price(&self) -> Option<Price> {
        match &self.kind {
            EventKind::Bar(bar) => Some(bar.close),
            EventKind::Quote(quote) => quote.middle(),
            EventKind::Trade(trade) => Some(trade.price),
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => None,
        }
    }

    #[inline(always)]
    pub fn is_input(&self) -> bool {
        matches!(self.kind, EventKind::Input(_))
    }

    /// That of a weekly or monthly bar.
    #[inline]
    pub fn long_interval(&self) -> Option<Interval> {
        if let EventKind::Bar(bar) = &self.kind { Some(bar.interval).filter(|it| it.is_long()) } else { None }
    }

    #[inline(always)]
    pub fn has_prices(&self) -> bool {
        matches!(self.kind, EventKind::Bar(_) | EventKind::Quote(_) | EventKind::Trade(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Bar(Bar),
    Quote(Quote),
    Trade(Trade),
    /// Stamped at a Session's open, before its other events. A symbol has at most one split there, and then one dividend.
    Action(Action),
    /// Sets a regime's tag, which is numbered in the same table as the symbols.
    Regime(SymbolId),
    /// A value of a column, under the name that `Symbol::input` gives. An empty one only tells that the column is there.
    Input(Option<Number>),
    /// Only moves time on.
    Clock,
}

/// A bar that starts at its end is a single price: only its close is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bar {
    pub start: Timestamp,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    pub volume: Volume,
    pub interval: Interval,
}

impl Bar {
    /// Whether it is a whole Session: a day, or else a week or a month.
    pub fn is_daily(&self) -> bool {
        !matches!(self.interval, Interval::Millis(_))
    }

    /// Its close alone, as of `end`.
    pub fn only_close(self, end: Timestamp) -> Self {
        Self { start: end, open: self.close, high: self.close, low: self.close, volume: Volume::NONE, ..self }
    }

    /// Widens the range to hold the open and the close. Gives whether it had to, or nothing if one is over 1% out.
    pub fn widen(&mut self) -> Option<bool> {
        let (high, low) = (self.high.max(self.open).max(self.close), self.low.min(self.open).min(self.close));
        let is_near = (high - self.high).0 <= self.high.0 / 100 && (self.low - low).0 <= self.low.0 / 100;
        is_near.then(|| (std::mem::replace(&mut self.high, high), std::mem::replace(&mut self.low, low)) != (high, low))
    }
}

/// The usual length of a tape's bars. One of them may be shorter, as the first of a day often is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Interval {
    Millis(u32),
    /// A market day, from its open to its close.
    Day,
    Week,
    Month,
}

impl Interval {
    const MILLISECOND: i64 = 1_000_000;

    #[inline(always)]
    pub fn of(length: Duration) -> Self {
        match length {
            _ if length < Duration::DAY => Self::Millis(((length.0 - 1) / Self::MILLISECOND + 1) as u32),
            Duration::DAY => Self::Day,
            _ if length <= Self::Week.length() => Self::Week,
            _ => Self::Month,
        }
    }

    #[inline(always)]
    pub fn is_long(self) -> bool {
        matches!(self, Self::Week | Self::Month)
    }

    /// A bar's length as `--bar` takes it.
    pub fn name(length: Duration) -> String {
        match Self::of(length) {
            Self::Week => "1w".into(),
            Self::Month => "1mo".into(),
            _ => length.to_string(),
        }
    }

    /// As in "5m bars" and "daily bars".
    pub fn adjective(self) -> String {
        match self {
            Self::Millis(_) => self.length().to_string(),
            Self::Day => "daily".into(),
            Self::Week => "weekly".into(),
            Self::Month => "monthly".into(),
        }
    }

    /// Of a month, that of the longest.
    #[inline(always)]
    pub fn length(self) -> Duration {
        match self {
            Self::Millis(count) => Duration(i64::from(count) * Self::MILLISECOND),
            Self::Day => Duration::DAY,
            Self::Week => Duration(7 * Duration::DAY.0),
            Self::Month => Duration(31 * Duration::DAY.0),
        }
    }
}

/// How much was traded, if the tape says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Volume(pub(crate) i128);

impl Volume {
    /// That of a price with no size. It leaves a sum as it is.
    pub const NONE: Self = Self(-1);
    /// That of a bar that does not say. It makes a sum unknown.
    pub const UNKNOWN: Self = Self(-2);

    #[inline(always)]
    pub fn known(self) -> Option<Quantity> {
        (self.0 >= 0).then_some(Quantity(self.0))
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            // It takes 10^11 of the largest sizes to wrap.
            _ if (self.0 | other.0) >= 0 => Self(self.0.wrapping_add(other.0)),
            (Self::NONE, only) | (only, Self::NONE) => only,
            _ => Self::UNKNOWN,
        }
    }
}

impl Default for Volume {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<Quantity> for Volume {
    #[inline(always)]
    fn from(amount: Quantity) -> Self {
        Self(amount.0)
    }
}

impl From<Option<Quantity>> for Volume {
    #[inline(always)]
    fn from(amount: Option<Quantity>) -> Self {
        amount.map_or(Self::UNKNOWN, Self::from)
    }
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

impl Trade {
    #[inline(always)]
    pub fn volume(&self) -> Volume {
        if self.size == Quantity::ZERO { Volume::NONE } else { self.size.into() }
    }
}

/// How many of the first events share a time. It looks twice as far each step, since a tick may have thousands.
#[inline(always)]
pub fn same_time(events: &[Event]) -> usize {
    let (time, mut known) = (events[0].time, 1);
    while events.get(2 * known - 1).is_some_and(|event| event.time == time) {
        known *= 2;
    }
    known + events[known..events.len().min(2 * known - 1)].partition_point(|event| event.time == time)
}

/// A run of events in time order. A tick may go on in the next batch.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The names that this batch is the first to use. Ids count on from the batch before, from 0.
    pub new_symbols: Vec<Symbol>,
    pub events: Vec<Event>,
    /// They follow the events, for a reader that has asked for columns.
    pub bars: BarColumns,
}
