//! Events on their way from a file to the caller, each with the place it came from.

use std::mem;
use std::ops::Range;

use super::TapeError;
use crate::market::{Bar, BarColumns, Event, EventKind, Timestamp};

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
    /// If it is there, whoever fills these may add bars as columns. They are the rows after the last event, which is
    /// like them. So is the row after them, which comes as an event. A check of neighbours therefore need not see them.
    pub columns: Option<Box<BarColumns>>,
}

impl Rows {
    #[inline(always)]
    pub fn push(&mut self, event: Event, place: Place) {
        self.events.push(event);
        self.places.push(place);
    }

    /// `push` would take the event apart, and store it field by field.
    #[inline(always)]
    pub fn push_copy(&mut self, event: &Event, place: Place) {
        self.events.extend_from_slice(std::slice::from_ref(event));
        self.places.push(place);
    }

    pub fn clear(&mut self) {
        self.truncate(0);
        self.columns.iter_mut().for_each(|bars| bars.truncate(0));
    }

    /// Those in columns, if there are any.
    pub fn bars(&self) -> Option<&BarColumns> {
        self.columns.as_deref().filter(|bars| !bars.is_empty())
    }

    pub fn place_of_bar(&self, row: usize) -> Place {
        let before = self.places.last().copied().unwrap_or_default();
        Place { line: before.line + 1 + row as u64, ..before }
    }

    /// Makes events of the bars in columns.
    pub fn make_events(&mut self) {
        let Some(mut bars) = self.columns.take() else { return };
        (0..bars.len()).for_each(|row| self.push(bars.event(row), self.place_of_bar(0)));
        bars.truncate(0);
        self.columns = Some(bars);
    }

    pub fn truncate(&mut self, count: usize) {
        self.events.truncate(count);
        self.places.truncate(count);
    }

    #[inline(always)]
    pub fn extend(&mut self, other: &Self, rows: Range<usize>) {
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
