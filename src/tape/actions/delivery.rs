//! Puts each action into the stream, at the open of the first Session from its ex-date on in which its symbol has a price.
//!
//! Whether a symbol has a price that day shows only later, so the Session's events are held back until it does. An
//! action after a symbol's last price is then never delivered, and a longer tape changes no earlier Session.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;

use super::Aliases;
use super::book::Listed;
use super::closes::{Close, LastClose};
use crate::market::{Action, Contract, Date, Event, EventKind, Placing, SessionHours, Symbol, SymbolId, Timestamp};
use crate::tape::TapeError;
use crate::tape::ledger::Ledger;

/// After so many events of a Session, the actions that are due go without waiting for a price.
const MAX_HELD_EVENTS: usize = 200_000;

pub struct Delivery {
    ledger: Rc<Ledger>,
    is_live: bool,
    earlier: IndexMap<Symbol, Vec<LastClose>>,
    /// The day that holds the latest event, or else the next one.
    hours: SessionHours,
    /// The close of the latest Session to have opened, and how many have.
    until: Timestamp,
    sessions: u32,
    /// By symbol.
    tracks: Vec<Track>,
    /// The actions that are due, by date and with a split first, of each symbol that has had no price since.
    waiting: BTreeMap<Symbol, BTreeMap<(Date, bool), Listed>>,
    /// While the Session's actions are being gathered.
    opening: Option<Opening>,
    held: Vec<Event>,
}

#[derive(Default)]
struct Track {
    /// The count of Sessions when its price was last set, or the most there can be for an option.
    sessions: u32,
    /// The latest Session, by that count, at whose open it had actions waiting.
    waited: u32,
    close: Close,
}

struct Opening {
    hours: SessionHours,
    /// The place of the Session's first event.
    index: usize,
    actions: Vec<Event>,
}

impl Opening {
    #[inline(always)]
    fn is_overdue(opening: &Option<Self>, index: usize) -> bool {
        opening.as_ref().is_some_and(|opening| index - opening.index >= MAX_HELD_EVENTS)
    }
}

impl Delivery {
    pub fn new(ledger: Rc<Ledger>, is_live: bool) -> Self {
        let mut earlier = IndexMap::<_, Vec<_>>::new();
        ledger
            .options
            .earlier
            .iter()
            .for_each(|last| earlier.entry(last.symbol.clone()).or_default().push(last.clone()));
        Self {
            earlier,
            ledger,
            is_live,
            hours: SessionHours { date: Date::MIN, open: Timestamp::EARLIEST, close: Timestamp::EARLIEST },
            until: Timestamp::EARLIEST,
            sessions: 0,
            tracks: Vec::new(),
            waiting: BTreeMap::new(),
            opening: None,
            held: Vec::new(),
        }
    }

    /// Replaces `events` with those that may go, which after the last batch is all of them.
    pub fn admit(&mut self, events: &mut Vec<Event>, is_last: bool, aliases: &Aliases) -> Result<(), TapeError> {
        let mut index = self.held.len();
        if index > 0 {
            self.held.append(events);
            mem::swap(&mut self.held, events);
        }
        let has_one_symbol = self.ledger.has_one_symbol();
        while let Some(event) = events.get(index) {
            match self.tracks.get_mut(event.symbol.index()) {
                // Of a lone symbol's bars in a Session, only the last tells its close.
                Some(track)
                    if has_one_symbol
                        && event.bar().is_some()
                        && track.sessions >= self.sessions
                        && let last @ 1.. = events[index + 1..].partition_point(|later| later.time < self.until)
                        && events[index + last].bar().is_some() =>
                {
                    index += last;
                    track.close.follow(&events[index]);
                }
                Some(track) if event.time < self.until && track.sessions >= self.sessions => track.close.follow(event),
                // Each daily bar is its symbol's first price of a Session.
                Some(track)
                    if (1..self.sessions).contains(&track.sessions)
                        && track.waited < self.sessions
                        && event.bar().is_some()
                        && (event.time, self.hours.close) == (self.until, self.until)
                        && !Opening::is_overdue(&self.opening, index) =>
                {
                    track.close.open(event, &self.hours, &self.ledger, aliases)?;
                    track.sessions = self.sessions;
                }
                _ => self.see_any(events, &mut index, aliases)?,
            }
            index += 1;
        }
        if self.is_live || Opening::is_overdue(&self.opening, index) {
            self.release_all()?;
        }
        if is_last || self.is_live || self.waiting.is_empty() || Opening::is_overdue(&self.opening, index) {
            self.end_opening(events);
        }
        match self.opening.as_mut().map(|opening| mem::take(&mut opening.index)) {
            Some(0) => mem::swap(&mut self.held, events),
            Some(first) => self.held.extend(events.drain(first..)),
            None => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn see_any(&mut self, events: &mut Vec<Event>, index: &mut usize, aliases: &Aliases) -> Result<(), TapeError> {
        let (event, calendar) = (events[*index], self.ledger.options.needs.calendar);
        if Opening::is_overdue(&self.opening, *index) {
            self.release_all()?;
            *index += self.end_opening(events);
        }
        if calendar.placing(&event, &self.hours) == Placing::After {
            *index += self.end_opening(events);
            self.hours = calendar.session_from(&event).unwrap_or(self.hours);
        }
        let is_wanted = self.ledger.options.last_day.is_none_or(|last| self.hours.last_day(calendar) <= last);
        if !is_wanted || calendar.placing(&event, &self.hours) != Placing::Inside {
            return Ok(());
        }
        if self.until != self.hours.close {
            self.open_session(*index, aliases)?;
        }
        if !event.has_prices() {
            return Ok(());
        }
        if self.track(event.symbol).sessions >= self.sessions {
            self.tracks[event.symbol.index()].close.follow(&event);
            return Ok(());
        }
        if self.opening.is_some() && !self.waiting.is_empty() {
            self.release(event.symbol)?;
        }
        let track = &mut self.tracks[event.symbol.index()];
        if track.close.open(&event, &self.hours, &self.ledger, aliases)? {
            track.sessions = self.sessions;
        }
        Ok(())
    }

    fn open_session(&mut self, index: usize, aliases: &Aliases) -> Result<(), TapeError> {
        (self.until, self.sessions) = (self.hours.close, self.sessions + 1);
        // The actions inside a weekly or monthly bar come at its open.
        let last_day = self.hours.last_day(self.ledger.options.needs.calendar);
        let (today, due) = (self.hours.date, self.ledger.book.borrow_mut().open(last_day));
        for (date, name, listed) in due {
            let Some(name) = aliases.name_on(name, date) else { continue };
            if date < today && self.last_priced(&name).is_none_or(|last| date <= last) {
                continue;
            }
            let key = (date, matches!(listed.action, Action::Dividend(_)));
            match self.waiting.entry(name.clone()).or_default().entry(key) {
                Entry::Occupied(mut known) => known.get_mut().confirm(&listed, &name, date)?,
                Entry::Vacant(free) => _ = free.insert(listed),
            }
        }
        for symbol in self.waiting.keys().filter_map(|name| self.ledger.find(name)) {
            self.tracks.get_mut(symbol.index()).into_iter().for_each(|track| track.waited = self.sessions);
        }
        self.opening = (!self.waiting.is_empty()).then(|| Opening { hours: self.hours, index, actions: Vec::new() });
        Ok(())
    }

    /// Adds a symbol's actions to those of the Session.
    fn release(&mut self, symbol: SymbolId) -> Result<(), TapeError> {
        let name = self.ledger.name(symbol);
        let Some(due) = self.waiting.remove(&name) else { return Ok(()) };
        let is_skipped = self.ledger.options.prices_adjusted;
        let is_split = |listed: &&Listed| matches!(listed.action, Action::Split(ratio) if ratio.new != ratio.old);
        if let Some(split) = due.values().find(is_split).filter(|_| self.hours.interval().is_long() && !is_skipped) {
            return Err(split.origin.refusal(format!(
                "this split of {name} falls inside one of its {} bars, which so has prices of both kinds of share; \
                 use daily bars, or prices that allow for splits",
                self.hours.interval().adjective()
            )));
        }
        let actions = self.track(symbol).close.restate(due.into_values().collect(), &name, is_skipped)?;
        if let Some(Opening { hours, actions: gathered, .. }) = &mut self.opening {
            gathered.extend(actions.into_iter().map(|action| Event {
                time: hours.open,
                symbol,
                kind: EventKind::Action(action),
            }));
        }
        Ok(())
    }

    /// Waits no longer for the symbols that have had a price, or must have one.
    fn release_all(&mut self) -> Result<(), TapeError> {
        if self.opening.is_none() {
            return Ok(());
        }
        let needed = &self.ledger.options.needs.symbols;
        let is_expected = |name: &&Symbol| self.last_priced(name).is_some() || needed.contains(name);
        let symbols: Vec<_> =
            self.waiting.keys().filter(is_expected).filter_map(|name| self.ledger.intern(name).ok()).collect();
        symbols.into_iter().try_for_each(|symbol| self.release(symbol))
    }

    /// Puts the Session's actions before its first event, and counts them.
    fn end_opening(&mut self, events: &mut Vec<Event>) -> usize {
        let Some(Opening { index, mut actions, .. }) = self.opening.take() else { return 0 };
        // What is left of a symbol that has had no price lies before its first.
        let mut waiting = mem::take(&mut self.waiting);
        waiting.retain(|name, _| self.last_priced(name).is_some());
        self.waiting = waiting;
        actions.sort_by_cached_key(|action| self.ledger.name(action.symbol));
        let count = actions.len();
        events.splice(index..index, actions);
        count
    }

    fn last_priced(&self, name: &Symbol) -> Option<Date> {
        let track = self.ledger.find(name).and_then(|id| self.tracks.get(id.index()));
        track.and_then(|track| track.close.date).or_else(|| Some(self.before_the_tape(name)?.date))
    }

    /// It is of no use if the tape goes back as far.
    fn before_the_tape(&self, name: &Symbol) -> Option<&LastClose> {
        self.earlier.get(name)?.iter().filter(|last| last.date < self.hours.date).max_by_key(|last| last.date)
    }

    fn track(&mut self, symbol: SymbolId) -> &mut Track {
        if self.tracks.len() <= symbol.index() {
            self.tracks.resize_with(symbol.index() + 1, Track::default);
        }
        let Track { sessions, close, .. } = &self.tracks[symbol.index()];
        if *sessions == 0 && close.date.is_none() {
            let name = self.ledger.name(symbol);
            if Contract::parse(&name).is_some() {
                self.tracks[symbol.index()].sessions = u32::MAX;
            } else if let Some(last) = self.before_the_tape(&name) {
                self.tracks[symbol.index()].close = Close::of(last);
            }
        }
        &mut self.tracks[symbol.index()]
    }
}
