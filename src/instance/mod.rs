//! One run of a document over a tape: a sequence of fresh Sessions, joined only by their carries.

mod blotter;
mod coarseness;
mod day;
mod digests;
mod dispatch;
mod listener;
mod profile;
mod returns;
mod sequence;
mod stats;
mod trace;

pub use blotter::{InstanceBlotter, run_id};
pub use digests::{Digests, Hashing};
pub use listener::{Listener, ResumePoint};
pub use profile::{Holding, Profile, Profiler};
pub use returns::{Baseline, Year, number, spans};
pub use sequence::{Checkpoint, Detail, Instance, Period};
pub use stats::Stats;
pub use trace::{Point, Prices, Trace};

use crate::market::Timestamp;
use crate::session::SessionError;

/// Why a run stopped without a result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct RunError(String);

impl RunError {
    fn at(time: Timestamp, error: impl Into<SessionError>) -> Self {
        Self(format!("at {time}: {}", error.into()))
    }
}
