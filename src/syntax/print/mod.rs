//! The tree as text. The printer gives a line for each statement and clause, with its place in the
//! source; the canonical form joins them, and a formatter can lay them out among the comments.

mod expression;
mod plan;
mod statement;

use super::ast::{Document, Expr, Name};
use super::keyword::Keyword;
use crate::diagnostic::Span;

/// The document on one line. It is the same whatever the comments, layout, letter case and order of
/// a plan's different items, and it parses back to itself.
pub fn canonical(document: &Document) -> String {
    let printer = Printer::CANONICAL;
    let lines = document.statements.iter().flat_map(|statement| printer.statement(statement));
    lines.map(|line| line.text).collect::<Vec<_>>().join(" ")
}

/// One expression in the canonical form.
pub fn canonical_expression(expr: &Expr) -> String {
    Printer::CANONICAL.expression(expr)
}

pub struct Printer<'a> {
    /// Spells a name. Symbols, paths and keywords have a spelling of their own.
    pub spell: &'a dyn Fn(&Name, Role) -> String,
    /// Whether a plan's items are put in one order, or left as written.
    pub sorts_clauses: bool,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A built-in, a `LET`, a `PARAM` or a parameter.
    Value,
    /// A plan, wake, view, regime, tag, field or anything imported.
    Label,
}

/// A statement, a plan's header item or a clause.
pub struct Line {
    pub text: String,
    pub span: Span,
}

impl Printer<'_> {
    const CANONICAL: Printer<'static> = Printer { spell: &|name, _| name.key(), sorts_clauses: true };

    fn value_name(&self, name: &Name) -> String {
        (self.spell)(name, Role::Value)
    }

    fn label(&self, name: &Name) -> String {
        quoted_if_needed((self.spell)(name, Role::Label))
    }

    /// ` keyword value`, or nothing.
    fn optional(&self, keyword: &str, value: &Option<Expr>) -> String {
        let space = if keyword.is_empty() { "" } else { " " };
        value.as_ref().map(|value| format!(" {keyword}{space}{}", self.expression(value))).unwrap_or_default()
    }
}

fn symbol(name: &Name) -> String {
    quoted_if_needed(name.text.to_uppercase())
}

fn quoted_if_needed(text: String) -> String {
    use Keyword::*;
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && text.contains(|c: char| c.is_ascii_alphanumeric())
        && !text.contains("//")
        && !text.ends_with(['-', '.', '/'])
        && !matches!(Keyword::find(&text), Some(Signal | Exec | From | When | Plan | By | Fill | Of));
    if is_plain { text } else { format!("\"{text}\"") }
}

fn list<T>(items: &[T], print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(", ")
}
