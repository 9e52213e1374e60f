//! One coded record for all that is wrong with a document, and its rendering.

mod record;
mod render;
mod sources;
mod span;

pub use record::{Diagnostic, Edit, Fix, Label, Severity};
pub use render::render;
pub use sources::{Position, Sources};
pub use span::{FileId, Span};
