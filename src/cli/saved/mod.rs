//! The folder of `run --out`: its files, saving a run into it, and replaying one from it.

pub mod difference;
pub mod folder;
mod replay;
mod saving;

pub use replay::Replay;
pub use saving::SavedRun;
