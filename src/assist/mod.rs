//! What an editor asks of a document, in byte offsets. It knows no protocol and does no I/O.

mod completion;
mod cursor;
mod sight;
mod signature;
pub use completion::{Completion, CompletionKind, complete};
pub use signature::{Signature, signature};
