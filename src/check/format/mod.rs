//! The formatter, given the spelling of the built-ins.

use crate::check::names::WORDS;
use crate::check::names::builtins::BUILTINS;
use crate::diagnostic::{Diagnostic, FileId};
use crate::syntax;

/// The document in the one layout, or its syntax errors, which point into the first file of a `Sources`.
/// Errors of names, types and risk do not stop it.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    syntax::format(text, FileId::ROOT, |name| {
        let mut known = BUILTINS.iter().map(|builtin| builtin.name()).chain(WORDS.map(|(spelling, _)| spelling));
        known.find(|known| known.eq_ignore_ascii_case(name))
    })
}

#[cfg(test)]
mod generate;
#[cfg(test)]
mod tests;
