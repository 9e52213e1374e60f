//! Shortens a bar that would run past the next stamp of its symbol, or back past the one before.

use std::collections::VecDeque;
use std::mem;

use super::TapeError;
use super::source::{Pass, Source};
use super::stream::{Rows, Stream};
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
    next: Rows,
    latest: Timestamp,
    last_bars: LastBars,
    is_sorted: bool,
}

/// By symbol, the end of its last bar and where that is in `held`. A file has only a stretch of the tape's symbols.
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
        let (held, next, last_bars) = Default::default();
        Self {
            events,
            file: source.name.clone(),
            batch_events: source.batch_events(Pass::Final),
            length,
            is_stamped_at_end,
            held,
            next,
            latest: Timestamp::EARLIEST,
            last_bars,
            is_sorted: true,
        }
    }

    /// Goes through the events that are held from `first` on.
    fn trim(&mut self, first: usize) -> Result<(), TapeError> {
        let (events, interval) = (&mut self.held.events, Interval::of(self.length));
        for index in first..events.len() {
            let Event { time, symbol, ref mut kind } = events[index];
            if time < mem::replace(&mut self.latest, time) {
                let size = events[..index].last().map_or(Duration::ZERO, |before| before.time - time);
                return Err(TapeError::at(&self.file, self.held.places[index].line, step_back(size, false)));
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

    /// Hands over the events that end by `until`.
    fn release(&mut self, until: Timestamp, rows: &mut Rows) {
        if !mem::replace(&mut self.is_sorted, true) {
            let mut sorted: Vec<_> = self.held.iter().map(|(event, place)| (*event, place)).collect();
            sorted.sort_by_key(|(event, _)| event.time);
            (self.held.events, self.held.places) = sorted.into_iter().unzip();
        }
        mem::swap(rows, &mut self.held);
        self.held.clear();
        let count = rows.events.partition_point(|event| event.time <= until);
        for (event, place) in rows.events[count..].iter().zip(&rows.places[count..]) {
            if let Some(last) = Some(self.last_bars.of(event.symbol)).filter(|last| last.0 == event.time) {
                last.1 = self.held.events.len();
            }
            self.held.push(*event, *place);
        }
        rows.truncate(count);
    }
}

impl Stream for Trim {
    fn refill(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        loop {
            // Each event is copied only a few times, however many symbols there are.
            let (mut has_more, enough) = (true, 2 * self.held.events.len() + self.batch_events / 2);
            while has_more && self.held.events.len() < enough {
                has_more = self.events.refill(&mut self.next)?;
                if has_more {
                    let first = self.held.events.len();
                    self.held.events.extend_from_slice(&self.next.events);
                    self.held.places.extend_from_slice(&self.next.places);
                    self.trim(first)?;
                }
            }
            self.release(if has_more { self.latest - self.length } else { Timestamp::NEVER }, rows);
            if !has_more || !rows.events.is_empty() {
                return Ok(!rows.events.is_empty());
            }
        }
    }
}
