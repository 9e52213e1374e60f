//! A diagnostic as a terminal shows it.

use super::{Diagnostic, Sources};

/// The diagnostic with the lines that it points at, ending in a line break.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, _colour: bool) -> String {
    format!("{}: {}: {}\n", sources.name(diagnostic.span().file), diagnostic.code, diagnostic.message)
}
