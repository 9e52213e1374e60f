//! The small typed API that the crate's root exports.

mod program;

pub use program::{CompileError, Program, compile};
