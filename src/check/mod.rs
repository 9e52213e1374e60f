//! Names, types and the fail-closed rules. Gives the typed AST, and knows nothing of tapes.
//!
//! A check that fails reports its fault and gives `None`, about which nothing more is said.

mod algebra;
mod author;
pub mod builtins;
mod calls;
mod card;
mod checker;
mod cover;
mod cycles;
mod definitions;
mod document;
mod expect;
mod fix;
mod format;
mod grade;
mod level;
mod names;
mod operators;
mod params;
mod plan;
mod proof;
mod scope;
#[cfg(test)]
mod testing;
mod ticket;
mod time;
pub mod typed;
mod using;
mod value;

use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::market::{Calendar, Symbol};
use crate::syntax;
pub use card::card;
use checker::Checker;
pub use fix::mend;
pub use format::format;
pub use proof::{Proof, prove};
use typed::{Checked, Type};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name and new value of each `PARAM` to replace.
    pub set: Vec<(String, String)>,
}

/// All that a check finds out.
#[derive(Debug, Default)]
pub struct Analysis {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// Present only without errors.
    pub checked: Option<Checked>,
    /// What is wrong with the options, as opposed to the document. It ends the check.
    pub usage_error: Option<String>,
    pub references: Vec<Reference>,
}

/// A use of a name.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub span: Span,
    /// Empty for a built-in.
    pub definition: Option<Span>,
    /// In a `LET`, the type at its first use.
    pub ty: Option<Type>,
}

/// Checks the document `text`, which messages call `name`.
pub fn check(name: &str, text: &str, options: &Options) -> Analysis {
    let mut sources = Sources::default();
    let mut parsed = syntax::parse(text, sources.add(name, text));
    if parsed.diagnostics.iter().any(Diagnostic::is_limit) {
        return Analysis { sources, diagnostics: parsed.diagnostics, ..Analysis::default() };
    }
    let usage_error = params::set(&mut parsed.tree, &options.set, &mut sources).err();
    // A `PARAM` that did not parse is the document's fault.
    if usage_error.is_some() && !parsed.diagnostics.iter().any(Diagnostic::is_error) {
        return Analysis { sources, usage_error, ..Analysis::default() };
    }
    let mut checker = Checker::new(&sources, parsed.diagnostics);
    let document = checker.document(&parsed.tree);
    let analysis = checker.finish(document);
    Analysis { sources, ..analysis }
}

/// Checks one expression of any type, as a document whose one view shows it.
pub fn check_expression(text: &str, calendar: Calendar, symbol: Symbol) -> Analysis {
    let mut sources = Sources::default();
    let parsed = syntax::parse_expression(text, sources.add("expression", text));
    let mut checker = Checker::new(&sources, parsed.diagnostics);
    let document = checker.lone_expression(&parsed.tree, calendar, symbol);
    let analysis = checker.finish(document);
    Analysis { sources, ..analysis }
}
