//! Live runs: feeds, brokers, the journal and the wall clock. Knows nothing of the insides of a Session.
//!
//! All that a live run hears is an `entry` of its journal, and the same entries always make the same run. At a broker,
//! `run` applies them. The Session's venue is a `relay`, which keeps its orders in a `book`. `wants` says what should be
//! at the broker, the `desk` makes it so, and the `trader` goes round: news, the clock's work in `day`, and the desk.

pub mod alpaca;
mod book;
mod bridge;
pub mod broker;
mod day;
mod desk;
mod entry;
mod feed;
mod follow;
mod preflight;
mod relay;
mod run;
mod shadow;
mod status;
#[cfg(test)]
mod tests;
mod thinker;
mod trader;
mod wants;

pub use follow::{Followed, Recollection};
pub use run::{is_traded, replay};
pub use shadow::Shadow;
pub use thinker::{Thinker, Waiting};
pub use trader::{LiveOptions, Told, trade};

use crate::instance::RunError;
use crate::store::StoreError;

/// Why a run at a broker cannot start, or go on.
#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Run(#[from] RunError),
}
