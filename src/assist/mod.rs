//! What an editor asks of a document, in byte offsets. It knows no protocol and does no I/O.

mod completion;
mod cursor;
mod glossary;
mod hints;
mod hover;
mod index;
mod markdown;
mod mentions;
mod names;
#[cfg(test)]
mod navigation_tests;
mod outline;
mod sight;
mod signature;
mod tokens;

pub use completion::{Completion, CompletionKind, complete};
pub use hints::hints;
pub use hover::hover;
pub use names::{check_rename, definition, name_at, uses};
pub use outline::{Item, ItemKind, folds, outline};
pub use signature::signature;
pub use tokens::{TokenKind, tokens};
