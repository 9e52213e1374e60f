//! Text to AST and back. Parsing always gives a tree; it knows no names or types.

pub mod ast;
mod expr;

use crate::diagnostic::{Diagnostic, FileId, Span};

/// A tree, and all that is wrong with the text. A limit comes alone, with an empty tree.
#[derive(Clone, Debug)]
pub struct Parsed<Tree = ast::Document> {
    pub tree: Tree,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a document as it was saved.
pub fn parse(_text: &str, file: FileId) -> Parsed {
    Parsed { tree: ast::Document::default(), diagnostics: vec![unwritten(file)] }
}

/// Parses text that is one expression.
pub fn parse_expression(_text: &str, file: FileId) -> Parsed<ast::Expr> {
    Parsed { tree: ast::Expr::new(ast::ExprKind::Invalid, Span::default()), diagnostics: vec![unwritten(file)] }
}

/// The document on one line, the same whatever its comments, layout and letter case.
pub fn canonical(_document: &ast::Document) -> String {
    String::new()
}

/// One expression in the canonical form.
pub fn canonical_expression(_expr: &ast::Expr) -> String {
    String::new()
}

fn unwritten(file: FileId) -> Diagnostic {
    Diagnostic::error("E0101", Span { file, start: 0, end: 0 }, "the parser is not written yet")
}
