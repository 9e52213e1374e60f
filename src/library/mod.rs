//! The small typed API that the crate's root exports.

mod instance;
mod program;
mod tape;
mod trading;

pub use crate::market::NamedEvent as Event;
pub use instance::Instance;
pub use program::{CompileError, Diagnostic, Program, compile, compile_with, format};
pub use tape::{LoadedTape, Tape, TapeSettings};
pub use trading::Trading;

/// Why a tape, an event or a run was refused: the place, the cause and the mend, in words.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}
