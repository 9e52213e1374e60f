//! The tree as its canonical text, which a run's ids are taken from and a saved run is replayed from.

mod expression;
mod plan;
mod statement;

use super::ast::{Document, Expr, Name};
use super::keyword::Keyword;

/// The document on one line. It is the same whatever the comments, layout, order of a plan's different
/// items and letter case, save where a plan, wake or view is given its name. It parses back to itself.
pub fn canonical(document: &Document) -> String {
    document.statements.iter().map(statement::statement).collect::<Vec<_>>().join(" ")
}

/// One expression in the canonical form.
pub fn canonical_expression(expr: &Expr) -> String {
    expression::expression(expr)
}

/// The name that a plan, wake or view is given. Results show it, so its letter case counts.
fn defined(name: &Name) -> String {
    quoted_if_needed(name.text.clone())
}

/// A mention of a plan, view, regime, tag or anything imported.
fn label(name: &Name) -> String {
    quoted_if_needed(name.key())
}

/// ` keyword value`, or nothing.
fn optional(keyword: &str, value: &Option<Expr>) -> String {
    let space = if keyword.is_empty() { "" } else { " " };
    value.as_ref().map(|value| format!(" {keyword}{space}{}", expression::expression(value))).unwrap_or_default()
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
