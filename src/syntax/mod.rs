//! Text to AST and back. Parsing always gives a tree; it knows no names or types.
//!
//! The `lexer` makes tokens, `phrase` cuts them at each keyword that opens a statement or clause, and
//! the `grammar` parses each phrase alone. Where it fails, `mend` proposes edits, and the `parser`
//! goes on with the first that works; if none does, `unexpected` words the fault. The `tree` gathers
//! the results. `print` gives their canonical text, and `format` lays a document out for people.

pub mod ast;
pub mod declared;
mod expr;
mod format;
mod grammar;
pub mod keyword;
pub mod lexer;
mod limits;
pub mod literal;
mod mend;
mod parser;
pub mod phrase;
mod print;
#[cfg(test)]
mod tests;
pub mod token;
mod tree;
mod unexpected;

pub use format::format;
pub use keyword::Keyword;
pub use lexer::lex;
pub use limits::MAX_BYTES;
pub use print::{canonical, canonical_expression};

use crate::diagnostic::{Diagnostic, FileId, Span};

/// A tree, and all that is wrong with the text. A limit comes alone, with an empty tree.
#[derive(Clone, Debug)]
pub struct Parsed<Tree = ast::Document> {
    pub tree: Tree,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a document as it was saved.
pub fn parse(text: &str, file: FileId) -> Parsed {
    match parser::parse(text, file, false) {
        Ok(mut tree) => {
            tree.diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
            Parsed { tree: tree.document, diagnostics: tree.diagnostics }
        }
        Err(limit) => Parsed { tree: ast::Document::default(), diagnostics: vec![*limit] },
    }
}

/// Parses text that is one expression.
pub fn parse_expression(text: &str, file: FileId) -> Parsed<ast::Expr> {
    let (expression, mut diagnostics) = match parser::parse(text, file, true) {
        Ok(tree) => (tree.expression, tree.diagnostics),
        Err(limit) => (None, vec![*limit]),
    };
    let span = Span { file, start: 0, end: text.len() };
    if expression.is_none() && diagnostics.is_empty() {
        diagnostics.push(Diagnostic::error("E0101", span, "expected a value, but the text is empty"));
    }
    Parsed { tree: expression.unwrap_or(ast::Expr::new(ast::ExprKind::Invalid, span)), diagnostics }
}
