//! Events on their way from a file to the caller, each with the place it came from.

use std::mem;
use std::ops::Range;

use super::TapeError;
use crate::market::{Bar, Event, EventKind, Timestamp};

/// About how many events travel together.
pub const BATCH_EVENTS: usize = 1536;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: u32,
    pub line: u64,
}

/// The places stand apart so that the events can be handed over in one piece.
#[derive(Default)]
pub struct Rows {
    pub events: Vec<Event>,
    pub places: Vec<Place>,
}

impl Rows {
    #[inline(always)]
    pub fn push(&mut self, event: Event, place: Place) {
        self.events.push(event);
        self.places.push(place);
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn truncate(&mut self, count: usize) {
        self.events.truncate(count);
        self.places.truncate(count);
    }

    #[inline(always)]
    pub fn extend(&mut self, other: &Self, rows: Range<usize>) {
        // A call to copy one row takes longer than the copy.
        if rows.len() == 1 {
            self.events.extend_from_slice(&other.events[rows.start..][..1]);
            return self.places.push(other.places[rows.start]);
        }
        self.events.extend_from_slice(&other.events[rows.clone()]);
        self.places.extend_from_slice(&other.places[rows]);
    }

    /// Moves the rows from `first` on to the end of `other`.
    pub fn move_to(&mut self, first: usize, other: &mut Self) {
        other.extend(self, first..self.events.len());
        self.truncate(first);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Event, Place)> {
        self.events.iter().zip(self.places.iter().copied())
    }
}

/// How many bars follow the first event in a plain run: of its symbol and interval, each clear of the one before, and
/// all ending before `until`. A check of neighbours need only see the first and the last of them.
#[inline(always)]
pub fn run_after(events: &[Event], until: impl FnOnce(&Bar) -> Timestamp) -> usize {
    let [Event { time, symbol, kind: EventKind::Bar(first) }, next, ..] = events else { return 0 };
    if next.symbol != *symbol {
        return 0;
    }
    let (mut end, until) = (*time, until(first));
    let follows = |event: &&Event| {
        let Some(bar) = event.bar().filter(|bar| event.symbol == *symbol && bar.interval == first.interval) else {
            return false;
        };
        mem::replace(&mut end, event.time) <= bar.start && bar.start < event.time && event.time < until
    };
    events[1..].iter().take_while(follows).count()
}

pub trait Stream {
    /// Adds at least one row to `rows`, or returns false at the end.
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError>;

    fn refill(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        rows.clear();
        self.append(rows)
    }
}

type Opener = Box<dyn FnOnce() -> Result<Box<dyn Stream>, TapeError>>;

/// A stream that holds no file or buffer until its first rows are wanted.
pub struct Pending {
    /// No event of it comes before this.
    pub not_before: Timestamp,
    opener: Option<Opener>,
    stream: Option<Box<dyn Stream>>,
}

impl Pending {
    pub fn new(not_before: Timestamp, open: impl FnOnce() -> Result<Box<dyn Stream>, TapeError> + 'static) -> Self {
        Self { not_before, opener: Some(Box::new(open)), stream: None }
    }
}

impl Stream for Pending {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        if let Some(open) = self.opener.take() {
            self.stream = Some(open()?);
        }
        let Some(stream) = &mut self.stream else { return Ok(false) };
        let more = stream.append(rows)?;
        if !more {
            self.stream = None;
        }
        Ok(more)
    }
}
