//! What a caller must hear before the run goes on, in order to save it or to resume one.

use std::ops::ControlFlow;

use super::day::normalise;
use crate::author::JournalEntry;
use crate::market::{Event, EventKind, Timestamp};
use crate::session::SessionCore;

/// Each call brings the Bus's lines that had not been taken.
pub trait Listener: Send {
    /// A Session has settled, and the next has not opened. A break stops the run.
    fn closed(&mut self, lines: &[u8], journal: &[JournalEntry]) -> ControlFlow<()>;

    /// The tick that is about to run holds the last event before the `ResumePoint`. Its events start at `time`.
    fn reached_resume_point(&mut self, lines: &[u8], time: Timestamp);
}

/// Where an earlier run's tape ended, as its last Session's `settle` record tells it.
#[derive(Clone)]
pub struct ResumePoint {
    pub ordinal: usize,
    pub events: u64,
    pub events_sha256: String,
}

impl ResumePoint {
    /// Whether the Session's events so far, with the first few of `tick`, are those that the earlier run had.
    #[cold]
    pub(super) fn is_in(&self, tick: &[Event], core: &mut SessionCore) -> bool {
        let mut count = core.event_count();
        (0..tick.len()).any(|last| {
            count += u64::from(tick[last].kind != EventKind::Clock);
            count == self.events && {
                let mut events = tick[..=last].to_vec();
                normalise(&mut events, core.market());
                core.digest_with(&events) == self.events_sha256
            }
        })
    }
}
