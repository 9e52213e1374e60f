//! Why a saved run could not be read or written. The caller words the mend.

use std::io;
use std::path::PathBuf;

use crate::market::Date;
use crate::session::FORMAT;
use crate::tape::TapeError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("cannot write {}: {error}", path.display())]
    Unwritable { path: PathBuf, error: io::Error },
    #[error("{} is damaged: {cause}", place.display())]
    Damaged { place: PathBuf, cause: String },
    #[error("{} is in format {format}, and this kestrelc reads formats 1 to {FORMAT}", path.display())]
    UnknownFormat { path: PathBuf, format: u32 },
    #[error("{} is no saved run: {cause}", folder.display())]
    NoRun { folder: PathBuf, cause: &'static str },
    #[error("{} is unfinished: it has no result.json", .0.display())]
    Unfinished(PathBuf),
    #[error("another run is saving in {}", .0.display())]
    Locked(PathBuf),
    /// `how` says where the two first differ.
    #[error("{} holds another run, and is left as it is", folder.display())]
    AnotherRun { folder: PathBuf, resumes: bool, how: String },
    /// The same, where one of the two is at a broker.
    #[error("{} holds another run, and is left as it is: {how}", folder.display())]
    AnotherTrade { folder: PathBuf, how: String },
    /// The folder holds the same run, which only resuming may change.
    #[error("{} holds another run, and is left as it is: {cause}", folder.display())]
    NotResumed { folder: PathBuf, cause: &'static str },
    #[error("resuming {} needs the whole tape, from the run's first day: {cause}", folder.display())]
    NeedsWholeTape { folder: PathBuf, cause: String },
    #[error("resuming {} needs the tape from {day}: it was interrupted, and its checkpoint is older", folder.display())]
    NeedsTapeFrom { folder: PathBuf, day: Date },
    #[error(transparent)]
    Tape(#[from] TapeError),
}
