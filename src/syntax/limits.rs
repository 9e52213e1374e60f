//! The limits on a document's text. Each ends the check and is reported alone.

use super::token::{Kind, Token};
use crate::diagnostic::{Diagnostic, FileId, Span};

/// The size of the largest document.
pub const MAX_BYTES: usize = 1 << 20;
pub const MAX_DEPTH: usize = 128;
pub const MAX_STATEMENTS: usize = 10_000;

pub fn check_size(text: &str, file: FileId) -> Result<(), Box<Diagnostic>> {
    if text.len() <= MAX_BYTES {
        return Ok(());
    }
    let error = Diagnostic::error("E0601", Span { file, start: 0, end: 0 }, "the document is larger than 1 MiB");
    Err(error
        .help("move part of it to another file and `IMPORT` that; if this is market data, give it as the tape")
        .into())
}

/// Bounds the parser's recursion before it starts.
pub fn check_brackets(tokens: &[Token]) -> Result<(), Box<Diagnostic>> {
    let mut depth = 0usize;
    for token in tokens {
        match token.kind {
            Kind::Open if depth == MAX_DEPTH => return Err(too_deep(token.span)),
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

pub fn too_deep(span: Span) -> Box<Diagnostic> {
    Diagnostic::error("E0602", span, format!("this expression nests more than {MAX_DEPTH} deep"))
        .label("the limit is passed here")
        .help("each bracket counts, and so does each operator of a chain; name its parts with `LET`")
        .into()
}

pub fn too_many_statements(span: Span) -> Box<Diagnostic> {
    Diagnostic::error("E0603", span, "the document has more than 10,000 statements")
        .label("this is the first past the limit")
        .help("a watchlist (`USING AAPL, MSFT`) runs one plan on many symbols, and `SWEEP` tries many values")
        .into()
}
