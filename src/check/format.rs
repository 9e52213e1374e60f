//! The formatter, given the spelling of the built-ins.

use super::builtins::BUILTINS;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax;

/// Names that have a meaning in one place only, and so are not in the table.
const PLACED_NAMES: [&str; 3] = ["ATM", "mkt", "tick"];

/// The document in the one layout, or its syntax errors, which point into the first file of a `Sources`.
/// Errors of names, types and risk do not stop it.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    syntax::format(text, Span::default().file, |name| {
        let mut known = BUILTINS.iter().map(|builtin| builtin.name()).chain(PLACED_NAMES);
        known.find(|known| known.eq_ignore_ascii_case(name))
    })
}

#[cfg(test)]
mod generate;
#[cfg(test)]
mod tests;
