//! Shortens a bar that would run past the next stamp of its symbol, or back past the one before.

use std::collections::VecDeque;
use std::mem;

use super::TapeError;
use super::source::{Pass, Source};
use super::stream::{Place, Rows, Stream, run_after};
use super::survey::step_back;
use crate::market::{Duration, Event, EventKind, Interval, SymbolId, Timestamp};

/// One file's events, whose bars were all given the same length.
pub struct Trim {
    events: Box<dyn Stream>,
    file: String,
    batch_events: usize,
    length: Duration,
    is_stamped_at_end: bool,
    /// The events that a later stamp may still end sooner, or move before.
    held: Rows,
    latest: Timestamp,
    last_bars: LastBars,
    is_sorted: bool,
}

/// By symbol, the end of its last bar and where that is among the events in hand. A file has only a stretch of the tape's symbols.
#[derive(Default)]
struct LastBars {
    first: usize,
    bars: VecDeque<(Timestamp, usize)>,
}

impl LastBars {
    #[inline]
    fn of(&mut self, symbol: SymbolId) -> &mut (Timestamp, usize) {
        const NONE: (Timestamp, usize) = (Timestamp::EARLIEST, 0);
        if self.bars.is_empty() {
            self.first = symbol.index();
        }
        while symbol.index() < self.first {
            self.bars.push_front(NONE);
            self.first -= 1;
        }
        let place = symbol.index() - self.first;
        if self.bars.len() <= place {
            self.bars.resize(place + 1, NONE);
        }
        &mut self.bars[place]
    }
}

impl Trim {
    pub fn new(events: Box<dyn Stream>, source: &Source, length: Duration, is_stamped_at_end: bool) -> Self {
        let (held, last_bars) = Default::default();
        Self {
            events,
            file: source.name.clone(),
            batch_events: source.batch_events(Pass::Final),
            length,
            is_stamped_at_end,
            held,
            latest: Timestamp::EARLIEST,
            last_bars,
            is_sorted: true,
        }
    }

    /// Goes through the events in hand from `first` on.
    fn trim(&mut self, events: &mut [Event], places: &[Place], first: usize) -> Result<(), TapeError> {
        let (mut next, interval) = (first, Interval::of(self.length));
        while next < events.len() {
            let index = next;
            next += run_after(&events[index..], |_| Timestamp::NEVER).max(1);
            let Event { time, symbol, ref mut kind } = events[index];
            if time < mem::replace(&mut self.latest, time) {
                let size = events[..index].last().map_or(Duration::ZERO, |before| before.time - time);
                return Err(TapeError::at(&self.file, places[index].line, step_back(size, false)));
            }
            let EventKind::Bar(bar) = kind else { continue };
            if bar.interval != interval {
                continue;
            }
            let (last_end, last_index) = mem::replace(self.last_bars.of(symbol), (time, index));
            // A single price has its stamp a whole length before it, unless it is a day's close.
            let start = if bar.start == time && !bar.is_daily() { time - self.length } else { bar.start };
            if start >= last_end || time == last_end {
                continue;
            }
            if self.is_stamped_at_end {
                bar.start = bar.start.max(last_end);
            } else if let Some(Event { time: end, kind: EventKind::Bar(last), .. }) = events.get_mut(last_index) {
                (*end, last.start, self.is_sorted) = (start, last.start.min(start), false);
            }
        }
        Ok(())
    }

    /// Takes back those of the rows from `first` on that end after `until`.
    fn hold(&mut self, until: Timestamp, rows: &mut Rows, first: usize) {
        if !mem::replace(&mut self.is_sorted, true) {
            let mut sorted: Vec<_> = rows.iter().skip(first).map(|(event, place)| (*event, place)).collect();
            sorted.sort_by_key(|(event, _)| event.time);
            rows.truncate(first);
            sorted.into_iter().for_each(|(event, place)| rows.push(event, place));
        }
        rows.move_to(first + rows.events[first..].partition_point(|event| event.time <= until), &mut self.held);
        for (index, event) in self.held.events.iter().enumerate() {
            if let Some(last) = Some(self.last_bars.of(event.symbol)).filter(|last| last.0 == event.time) {
                last.1 = index;
            }
        }
    }
}

impl Stream for Trim {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        let first = rows.events.len();
        loop {
            // Each event is copied only a few times, however many symbols there are.
            let (mut has_more, enough) = (true, 2 * self.held.events.len() + self.batch_events / 2);
            self.held.move_to(0, rows);
            while has_more && rows.events.len() - first < enough && rows.bars().is_none() {
                let seen = rows.events.len() - first;
                has_more = self.events.append(rows)?;
                self.trim(&mut rows.events[first..], &rows.places[first..], seen)?;
            }
            let may_change = has_more && rows.bars().is_none();
            self.hold(if may_change { self.latest - self.length } else { Timestamp::NEVER }, rows, first);
            if !has_more || rows.events.len() > first {
                return Ok(rows.events.len() > first);
            }
        }
    }
}
