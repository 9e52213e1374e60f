//! What an author is shown at a wake, and what its answer comes to.

mod chain;
mod contract;
mod conversation;
pub mod fence;
mod fit;
mod frame;
mod head;
mod panes;
mod review;
mod summary;
mod tape;
#[cfg(test)]
mod tests;
pub mod tokens;

pub use contract::{Answer, Author, Frame, NoAnswer, Rejection};
pub use conversation::Conversation;
pub use frame::render;
pub use head::told;
pub use review::{dated_parts, refuse_dates, rejection, review};
pub use summary::summary;

use crate::session::{Blotter, Decision, SessionCore, Woken};

/// Whatever answers an Instance's wakes: an author behind the fence, or the record of one.
pub trait WakeHandler: Send {
    fn handle(&mut self, core: &mut SessionCore, woken: &Woken) -> Decision;

    /// Asked after each tick: the answer to an earlier wake, if the market has gone on while the author thought.
    fn late_answer(&mut self, _core: &mut SessionCore) -> Option<Decision> {
        None
    }

    /// The run is over.
    fn conclude(&mut self, _sessions: &[Blotter]) {}

    /// The author's notes so far.
    fn journal(&self) -> &[JournalEntry] {
        &[]
    }
}

/// A note of the author's to itself, as it was written. It is never an input of the engine.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct JournalEntry {
    pub day: u32,
    pub since_open_ms: i64,
    pub text: String,
}
