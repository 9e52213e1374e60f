//! Made-up markets for examples and tests. A seed gives the same events on every machine.

mod actions;
mod chain;
mod random;
mod walk;

use std::{iter, mem};

use super::Announced;
use super::stream::BATCH_EVENTS;
use crate::market::{Batch, Calendar, Date, Duration, Event, EventKind, Price, Symbol, SymbolId, Timestamp};
use actions::Company;
pub use actions::Schedule;
use chain::Chain;
pub use chain::{Expiries, Listing};
use walk::Walk;

/// What to make up.
pub struct Synth {
    pub seed: u64,
    pub symbols: Vec<Symbol>,
    pub calendar: Calendar,
    /// The first session is on this day or the next that trades.
    pub from: Date,
    pub sessions: usize,
    pub kind: SynthKind,
    /// Where each symbol starts.
    pub price: Price,
    /// The options on each symbol, if any.
    pub listing: Option<Listing>,
    pub schedule: Schedule,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SynthKind {
    Bars(Duration),
    Quotes,
    Trades,
}

impl Synth {
    pub fn days(&self) -> impl Iterator<Item = Date> + use<> {
        let first = Some(self.from).filter(|day| self.calendar.trades_on(*day));
        first.into_iter().chain(self.calendar.days_after(self.from)).take(self.sessions)
    }

    pub fn announced(&self) -> Announced {
        let Schedule { split_every, dividend_every, .. } = self.schedule;
        Announced { has_splits: split_every.is_some(), has_dividends: dividend_every.is_some(), changes: Vec::new() }
    }

    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        let mut events = self.events();
        let mut chains: Vec<_> = self.symbols.iter().map(|symbol| Chain::new(self.listing?, symbol)).collect();
        let (mut names, mut named) = (self.symbols.clone(), self.symbols.len() as u32);
        iter::from_fn(move || {
            let mut batch = Batch { new_symbols: mem::take(&mut names), ..Batch::default() };
            while batch.events.len() < BATCH_EVENTS
                && let Some(event) = events.next()
            {
                batch.events.push(event);
                if let Some(chain) = &mut chains[event.symbol.index()] {
                    chain.follow(&event, &mut batch, &mut named);
                }
            }
            (!batch.events.is_empty()).then_some(batch)
        })
    }

    /// Each symbol walks alone, so adding one changes no other.
    fn events(&self) -> impl Iterator<Item = Event> {
        let walks = (0..self.symbols.len() as u32).map(|id| self.events_of(SymbolId(id)).peekable());
        let mut walks: Vec<_> = walks.collect();
        iter::from_fn(move || {
            let times = walks.iter_mut().enumerate().filter_map(|(index, walk)| Some((turn(walk.peek()?), index)));
            let (_, earliest) = times.min()?;
            walks[earliest].next()
        })
    }

    fn events_of(&self, symbol: SymbolId) -> impl Iterator<Item = Event> {
        let mut walk = Walk::new(self, symbol);
        let mut company = Company::new(self.schedule, self.seed, &self.symbols[symbol.index()]);
        let stop = self.schedule.stop_after.filter(|_| symbol.index() + 1 == self.symbols.len());
        let days = self.days().take(stop.map_or(usize::MAX, |sessions| sessions.get().into()));
        days.map(|day| self.calendar.hours(day)).enumerate().flat_map(move |(session, hours)| {
            let actions = walk.overnight(&mut company, session).into_iter();
            let actions =
                actions.map(move |action| Event { time: hours.open, symbol, kind: EventKind::Action(action) });
            actions.chain(walk.session(hours))
        })
    }
}

/// At an open, the actions come after the bars that end the day before, and before the day's own events.
fn turn(event: &Event) -> (Timestamp, u8) {
    match event.kind {
        EventKind::Bar(_) => (event.time, 0),
        EventKind::Action(_) => (event.time, 1),
        _ => (event.time, 2),
    }
}
