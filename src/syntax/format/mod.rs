//! A document in the one layout. The formatter moves and respells the author's own tokens rather
//! than printing the tree, so units, brackets and the places of comments survive.
//!
//! `spelling` makes the words that only the tree can explain, with the `names` that the document
//! defines; `words` adds the other tokens and hangs each comment on a word; `page` deals the words
//! into statements and clauses, and `fold` breaks those that do not fit a line.

mod fold;
mod names;
mod page;
mod spelling;
mod words;

use super::ast::Document;
use super::lexer::lex;
use super::{canonical, parse};
use crate::diagnostic::{Diagnostic, FileId, Span};

/// The spelling of the built-in of this name, if there is one.
pub type Builtins = fn(&str) -> Option<&'static str>;

/// The text laid out, or its syntax errors.
pub fn format(text: &str, file: FileId, builtins: Builtins) -> Result<String, Vec<Diagnostic>> {
    let document = sound(text, file)?;
    let tokens = lex(text, file).tokens;
    let spelled = spelling::spell(&document, text, &tokens, builtins);
    let formatted = page::lay_out(&document, &words::gather(&document, text, &tokens, spelled));

    // The result replaces the author's file, so it is read back before it is trusted.
    let start = Span { file, start: 0, end: 0 };
    let refusal = match sound(&formatted, file) {
        Ok(again) if canonical(&again) == canonical(&document) => return Ok(formatted),
        Err(errors) if errors.iter().any(Diagnostic::is_limit) => {
            Diagnostic::error("E0601", start, "once formatted, the document would be larger than 1 MiB")
                .help("move part of it to another file and `IMPORT` that")
        }
        _ => Diagnostic::error("E0101", start, "spacing this document out would change how it is read")
            .help("a keyword stands where a value is due; `kestrelc check` shows the place"),
    };
    Err(vec![refusal])
}

fn sound(text: &str, file: FileId) -> Result<Document, Vec<Diagnostic>> {
    let parsed = parse(text, file);
    if parsed.diagnostics.iter().any(Diagnostic::is_error) { Err(parsed.diagnostics) } else { Ok(parsed.tree) }
}
