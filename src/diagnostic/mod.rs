//! One coded record for all that is wrong with a document, and its rendering.

mod json;
mod printable;
mod record;
mod render;
mod sources;
mod span;

pub use json::DiagnosticJson;
pub use printable::{excerpt, printable, shortened, spreadsheet_safe};
pub use record::{Diagnostic, Edit, Label, Severity};
#[cfg(test)]
pub use render::render;
pub use render::render_all;
pub use sources::{Position, Sources};
pub use span::{FileId, Span};
