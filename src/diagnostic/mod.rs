//! One coded record for all that is wrong with a document, and its rendering.

mod span;

pub use span::{FileId, Span};
