//! Joins the records of several exchanges into those of one market.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::stream::{Place, Rows};
use crate::market::{Duration, Event, EventKind, Price, Quantity, Quote, SymbolId, Timestamp, Volume};

/// Databento's number for the best bid and offer across all options exchanges.
const CONSOLIDATED: u16 = 30;
/// After such a silence the market has been closed, and its quotes withdrawn.
const NIGHT: Duration = Duration::minutes(8 * 60);

pub struct Venues {
    /// Whether a bar may wait for those of other venues, as a live one may not.
    may_wait: bool,
    /// The bars of the latest time.
    bars: IndexMap<SymbolId, Joined>,
    books: IndexMap<SymbolId, Book>,
}

struct Joined {
    event: Event,
    place: Place,
    venues: SmallVec<[u16; 4]>,
    /// The volume of the venue whose open and close it has.
    busiest: Volume,
}

#[derive(Default)]
struct Book {
    time: Timestamp,
    quotes: SmallVec<[(u16, Quote); 1]>,
}

impl Venues {
    pub fn new(may_wait: bool) -> Self {
        Self { may_wait, bars: IndexMap::new(), books: IndexMap::new() }
    }

    pub fn add(&mut self, venue: u16, mut event: Event, place: Place, rows: &mut Rows) {
        if self.bars.first().is_some_and(|(_, joined)| joined.event.time != event.time) {
            self.flush(rows);
        }
        match &mut event.kind {
            EventKind::Bar(bar) if self.may_wait => {
                let first = Joined { busiest: bar.volume, event, place, venues: SmallVec::new() };
                if self.bars.entry(event.symbol).or_insert(first).join(venue, &event) {
                    return;
                }
            }
            EventKind::Quote(quote) => {
                match self.books.entry(event.symbol).or_default().best(venue, *quote, event.time) {
                    Some(best) => *quote = best,
                    None => return,
                }
            }
            _ => {}
        }
        rows.push(event, place);
    }

    pub fn flush(&mut self, rows: &mut Rows) {
        self.bars.drain(..).for_each(|(_, joined)| rows.push(joined.event, joined.place));
    }
}

impl Joined {
    /// False for a second bar of one venue, which is a repeat like any other.
    fn join(&mut self, venue: u16, other: &Event) -> bool {
        let (EventKind::Bar(bar), EventKind::Bar(other)) = (&mut self.event.kind, other.kind) else { return false };
        if self.venues.contains(&venue) {
            return false;
        }
        if !self.venues.is_empty() {
            (bar.high, bar.low, bar.volume) =
                (bar.high.max(other.high), bar.low.min(other.low), bar.volume.plus(other.volume));
        }
        if other.volume.known() > self.busiest.known() {
            (bar.open, bar.close, self.busiest) = (other.open, other.close, other.volume);
        }
        self.venues.push(venue);
        true
    }
}

impl Book {
    /// The best quote after a venue's, or nothing if the consolidated book is there to say it.
    fn best(&mut self, venue: u16, quote: Quote, time: Timestamp) -> Option<Quote> {
        if time - std::mem::replace(&mut self.time, time) > NIGHT {
            self.quotes.clear();
        }
        if venue != CONSOLIDATED && self.quotes.first().is_some_and(|(first, _)| *first == CONSOLIDATED) {
            return None;
        }
        // A quote that the new one crosses is out of date.
        let crosses = |bid: &Quote, ask: &Quote| ask.ask().is_some_and(|ask| bid.bid > ask);
        self.quotes.retain(|(other, old)| {
            venue != CONSOLIDATED && *other != venue && !crosses(old, &quote) && !crosses(&quote, old)
        });
        self.quotes.push((venue, quote));
        let quotes = || self.quotes.iter().map(|(_, quote)| quote);
        let (bid, ask) = (quotes().filter_map(Quote::bid).max(), quotes().filter_map(Quote::ask).min());
        let (bid, ask) = (bid.unwrap_or(Price::ZERO), ask.unwrap_or(Price::ZERO));
        let bid_size: Quantity = quotes().filter(|quote| quote.bid == bid).map(|quote| quote.bid_size).sum();
        let ask_size: Quantity = quotes().filter(|quote| quote.ask == ask).map(|quote| quote.ask_size).sum();
        Some(Quote { bid, ask, bid_size, ask_size })
    }
}
