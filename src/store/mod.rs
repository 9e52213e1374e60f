//! Saved runs: the files of their folder, saving one, reading one back and resuming one. Knows nothing of the terminal.

mod bus;
mod checkpoint;
pub mod difference;
mod error;
mod files;
mod finished;
mod folder;
mod format_1;
mod manifest;
mod replay;
mod resume;
mod saving;

pub use bus::SavedBus;
pub use error::StoreError;
pub use files::DRAFT_PREFIX;
pub use folder::{Folder, MANIFEST, bus_name};
pub use manifest::Manifest;
pub use replay::Replay;
pub use resume::Start;
pub use saving::SavedRun;
