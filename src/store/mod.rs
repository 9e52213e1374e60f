//! Saved runs: the files of their folder, saving one, reading one back and resuming one. Knows nothing of the terminal.

mod bus;
mod checkpoint;
pub mod difference;
mod error;
mod files;
mod finished;
mod folder;
mod format_1;
mod journal;
mod manifest;
mod replay;
mod resume;
mod saving;
mod traded;

pub use bus::{Answer, SavedBus};
pub use error::StoreError;
pub use files::DRAFT_PREFIX;
pub use folder::{Folder, MANIFEST, bus_name};
pub use journal::{Journal, LIVE_JOURNAL};
pub use manifest::Manifest;
pub use replay::Replay;
pub use resume::{Batches, Start};
pub use saving::SavedRun;
pub use traded::TradedRun;
