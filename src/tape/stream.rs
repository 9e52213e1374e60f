//! Events on their way from a file to the caller, each with the place it came from.

use super::TapeError;
use crate::market::{Event, Timestamp};

/// About how many events travel together.
pub const BATCH_EVENTS: usize = 1536;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: u32,
    pub line: u64,
}

/// The places stand apart so that the events can be handed over without a copy.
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

    pub fn iter(&self) -> impl Iterator<Item = (&Event, Place)> {
        self.events.iter().zip(self.places.iter().copied())
    }
}

pub trait Stream {
    /// Replaces `rows` with at least one more, or returns false at the end.
    fn refill(&mut self, rows: &mut Rows) -> Result<bool, TapeError>;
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
    fn refill(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        if let Some(open) = self.opener.take() {
            self.stream = Some(open()?);
        }
        let Some(stream) = &mut self.stream else { return Ok(false) };
        let more = stream.refill(rows)?;
        if !more {
            self.stream = None;
        }
        Ok(more)
    }
}
