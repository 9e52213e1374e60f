//! The ways in which a command fails, and the exit status of each.

use std::io;

use crate::instance::RunError;
use crate::live::LiveError;
use crate::store::StoreError;
use crate::tape::TapeError;

#[derive(Debug)]
pub enum Failure {
    /// The document has errors, or a comparison found a difference. Both are already printed.
    Reported,
    /// The flags do not make sense.
    Usage(String),
    /// A tape or file was refused.
    Refused(String),
    /// The agent never started, or was ended.
    AgentLost(String),
    /// The reader of standard output has gone, and wants no more.
    ClosedPipe,
}

/// How a command ends that has found something sound or not, and has tried to say so. A closed pipe must not turn
/// a fault into success, nor a fault hide a full disk.
pub fn verdict(is_sound: bool, printed: Result<(), Failure>) -> Result<(), Failure> {
    match printed {
        Ok(()) | Err(Failure::ClosedPipe) if !is_sound => Err(Failure::Reported),
        printed => printed,
    }
}

impl Failure {
    /// What is still to be told.
    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Usage(message) | Self::Refused(message) | Self::AgentLost(message) => Some(message),
            Self::Reported | Self::ClosedPipe => None,
        }
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Reported => 1,
            Self::Usage(_) => 2,
            Self::Refused(_) => 3,
            Self::AgentLost(_) => 4,
        }
    }
}

/// For writes to standard output; an error of a named file says its name instead.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Refused(format!("cannot write the output: {error}")),
        }
    }
}

impl From<TapeError> for Failure {
    fn from(error: TapeError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<LiveError> for Failure {
    fn from(error: LiveError) -> Self {
        if let LiveError::Store(error) = error { error.into() } else { Self::Refused(error.to_string()) }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let mend = match &error {
            StoreError::Unreadable { .. } | StoreError::Unwritable { .. } | StoreError::Tape(_) => {
                return Self::Refused(error.to_string());
            }
            StoreError::Damaged { .. } => "restore it, or save the run anew",
            StoreError::UnknownFormat { .. } => "use the version that saved it",
            StoreError::NoRun { .. } => "name a folder that `run --out` made",
            StoreError::Unfinished(_) => "finish it with `run --resume`",
            StoreError::Locked(_) => "end it, or give --out a new folder",
            StoreError::AnotherRun { resumes: true, how, .. } => &format!(
                "resume with the same document and settings, on a tape that begins with the same events\n{how}"
            ),
            StoreError::AnotherRun { how, .. } => &format!("give --out a new folder, or remove that one\n{how}"),
            StoreError::AnotherTrade { .. } => "give the command that began it, or give --out a new folder",
            StoreError::NotResumed { .. } => "--resume would go on from it",
            StoreError::NeedsWholeTape { .. } | StoreError::NeedsTapeFrom { .. } => "give the earlier tapes too",
        };
        Self::Refused(format!("{error}; {mend}"))
    }
}
