//! What the word under the cursor means, in Markdown.

use std::ops::Range;

use super::glossary;
use super::hints::bound;
use super::index::Index;
use super::markdown::{code, plain, with_code};
use super::mentions::{Mention, Role};
use super::sight::{comment_above, split_lines};
use crate::check::builtins::Builtin;
use crate::check::typed::Type;
use crate::check::{Analysis, Kind, Readings, Word};
use crate::diagnostic::{FileId, Span};
use crate::syntax::ast::Statement;
use crate::syntax::lex;

/// The word at the cursor, and what to say of it.
pub fn hover(analysis: &Analysis, at: usize) -> Option<(Range<usize>, String)> {
    let index = Index::new(analysis);
    let Some(mention) = index.at(at) else { return keyword(analysis, &index, at) };
    let parts = match (index.definition(mention), mention.role) {
        (Some(definition), _) => defined(analysis, &index, mention, definition)?,
        (None, Role::Uses(Kind::Value)) => built_in(analysis, mention)?,
        _ => return None,
    };
    Some((mention.name.span.range(), parts.join("\n\n")))
}

fn keyword(analysis: &Analysis, index: &Index, at: usize) -> Option<(Range<usize>, String)> {
    let tokens = lex(analysis.sources.text(FileId::ROOT), FileId::ROOT).tokens;
    let token =
        tokens.iter().rfind(|token| token.keyword.is_some() && (token.span.start..=token.span.end).contains(&at))?;
    let keyword = token.keyword?;
    let mut parts = vec![format!("`{keyword}`: {}.", glossary::keyword(keyword))];
    let opened = index.statement(token.span).filter(|statement| statement.keyword == token.span);
    parts.extend(opened.and_then(|statement| risk(analysis, statement)));
    Some((token.span.range(), parts.join("\n\n")))
}

fn built_in(analysis: &Analysis, Mention { name, is_called, .. }: &Mention) -> Option<Vec<String>> {
    let Some(builtin) = Builtin::find(&name.text, *is_called).or_else(|| Builtin::find(&name.text, !is_called)) else {
        return Word::find(&name.text).map(|word| vec![format!("`{}`: {}.", name.text, glossary::word(word))]);
    };
    let ty = builtin.ty.or_else(|| type_at(analysis, name.span)).map(|ty| format!(": {ty:?}")).unwrap_or_default();
    let meaning = format!("`{}`: {}.", builtin.name(), builtin.meaning);
    Some(vec![code(&format!("{}{ty}", builtin.signature)), meaning, format!("Example: `{}`", builtin.example)])
}

fn defined(analysis: &Analysis, index: &Index, mention: &Mention, definition: &Mention) -> Option<Vec<String>> {
    const MAX_LINES: usize = 20;
    let span = definition.name.span;
    let statement = index.statement(span)?;
    let mut lines: Vec<_> = split_lines(analysis.sources.slice(statement.span)).collect();
    if lines.len() > MAX_LINES {
        lines.truncate(MAX_LINES);
        lines.push("  # …");
    }
    let mut parts = vec![code(&lines.join("\n"))];
    let uses = analysis.references.iter().filter(|reference| reference.definition == Some(span));
    let ty = type_at(analysis, mention.name.span).or_else(|| uses.filter_map(|reference| reference.ty).next());
    parts.extend(ty.map(|ty| format!("Type: {ty:?}")));
    if definition.role == Role::Parameter {
        parts.insert(0, format!("`{}` is a parameter of", definition.name.text));
        return Some(parts);
    }
    parts.extend(risk(analysis, statement));
    let comment = comment_above(analysis.sources.text(span.file), statement.span);
    parts.extend((!comment.is_empty()).then(|| plain(&comment)));
    if span.file != FileId::ROOT {
        parts.push(format!("From {}", plain(analysis.sources.name(span.file))));
    }
    Some(parts)
}

fn risk(analysis: &Analysis, statement: &Statement) -> Option<String> {
    let (checked, proof) = bound(analysis, statement)?;
    let mut lines = vec![format!("Budget {}. Its risk is bounded by {}.", checked.budget, plain(&proof.reason))];
    // An error anywhere may have taken a clause, a window or the allowance from the draft.
    if let Some(document) = &analysis.checked {
        lines.extend(Readings::new(document, &analysis.account).of(checked).map(|line| with_code(&line)));
    }
    Some(lines.join("\n\n"))
}

fn type_at(analysis: &Analysis, span: Span) -> Option<Type> {
    analysis.references.iter().find(|reference| reference.span == span)?.ty
}
