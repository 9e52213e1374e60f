//! Exact amounts, time, calendars, instruments and market events. Knows nothing of documents.

mod action;
pub mod black_scholes;
mod calendar;
mod columns;
mod contract;
mod cycle;
mod decimal;
mod digits;
mod event;
mod exchanges;
mod futures;
mod globex;
mod legs;
mod long_bars;
mod named;
mod nyse;
mod pair;
mod quick;
mod receipt;
mod rows;
mod side;
mod symbol;
mod terms;
mod time;
mod window;
mod zone;

pub use action::{Action, Ratio};
pub use calendar::{Calendar, Placing, SessionHours};
pub use columns::{BarColumns, TickColumns};
pub use contract::{Contract, Right};
pub use cycle::{CalendarWord, Cycle, WeekAndMonth};
pub use decimal::{BILLION, DecimalError, Money, Number, Overflow, Price, Quantity, grouped};
pub use digits::DecimalText;
pub use event::{Bar, Batch, Event, EventKind, Interval, Quote, Trade, Volume, same_time};
pub use futures::{Future, ROOTS, Root};
pub use legs::{Leg, Legs};
pub use named::NamedEvent;
pub use pair::{CURRENCIES, Pair};
pub use quick::{Chosen, EVENTS_AHEAD, List, prefetch, prefetch_item, prefetch_room, prefetch_start, rarely};
pub use receipt::Receipt;
pub use side::Side;
pub use symbol::{Needs, Symbol, SymbolId, SymbolTable};
pub use terms::{Margin, Settlement, Terms};
pub use time::{Date, Duration, TimeOfDay, Timeframe, Timestamp, Weekdays};
pub use window::{OnClose, Window, WindowSpan};
pub use zone::Zone;

/// Implements serde for a type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! serde_as_text {
    ($type:ty) => {
        serde_as_text!($type, |value, to| to.collect_str(value));
    };
    ($type:ty, |$value:ident, $to:ident| $write:expr) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, $to: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $write
            }
        }
    };
}
pub(crate) use serde_as_text;

/// For `#[serde(with)]` on a field whose type is another crate's.
pub mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}
