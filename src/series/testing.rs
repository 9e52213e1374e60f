//! A market for the tests that need no document.

use super::Market;
use crate::market::{
    Bar, Calendar, Duration, Event, EventKind, Interval, Legs, Price, Quantity, Symbol, SymbolId, Timestamp, Volume,
};

pub const XYZ: SymbolId = SymbolId(0);

/// Open on Monday 2024-03-04, with `XYZ` not yet priced.
pub fn market() -> Market {
    let mut market = Market::new(Calendar::Nyse, Duration::minutes(5), None);
    market.intern(&Symbol::new("XYZ"));
    market.open_session(Calendar::Nyse.hours(jiff::civil::date(2024, 3, 4)));
    market
}

/// So many minutes after that open.
pub fn minute(count: i64) -> Timestamp {
    "2024-03-04T14:30:00Z".parse::<Timestamp>().unwrap() + Duration::minutes(count)
}

/// The bar of `XYZ` that starts at that minute.
pub fn bar(start: i64, prices: [i32; 4]) -> Event {
    let [open, high, low, close] = prices.map(Price::whole);
    let (volume, interval) = (Volume::UNKNOWN, Interval::of(Duration::minutes(1)));
    let bar = Bar { start: minute(start), open, high, low, close, volume, interval };
    Event { time: minute(start + 1), symbol: XYZ, kind: EventKind::Bar(bar) }
}

/// So much of each symbol, at no cost yet.
pub fn legs(market: &mut Market, legs: &[(&str, i32)]) -> Legs {
    let leg = |&(name, qty): &(&str, i32)| {
        let symbol = market.intern(&Symbol::new(name));
        market.leg(symbol, Quantity::whole(qty))
    };
    legs.iter().map(leg).collect()
}
