//! One coded record for all that is wrong with a document, and its rendering.

mod finding;
mod printable;
mod record;
mod render;
mod sources;
mod span;

pub use finding::Finding;
pub use printable::{as_text, printable};
pub use record::{Diagnostic, Edit, Label, Severity};
pub use render::render;
pub use sources::{Position, Sources};
pub use span::{FileId, Span};
