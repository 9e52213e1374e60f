//! The statements of a document as a tree, and the stretches that can be folded away.

use std::ops::Range;

use crate::check::Analysis;
use crate::diagnostic::{FileId, Span};
use crate::syntax::ast::{Clause, Statement, StatementKind};
use crate::syntax::parse;

#[derive(Debug)]
pub struct Item {
    /// Never empty.
    pub name: String,
    pub detail: String,
    pub kind: ItemKind,
    pub span: Range<usize>,
    /// Within `span`.
    pub name_span: Range<usize>,
    pub children: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Plan,
    Wake,
    View,
    Let,
    Param,
    Regime,
    Grade,
    Setting,
    Clause,
}

/// The statements, with a plan's clauses as its children.
pub fn outline(analysis: &Analysis) -> Vec<Item> {
    let text = analysis.sources.text(FileId::ROOT);
    parse(text, FileId::ROOT).tree.statements.iter().filter_map(|written| statement(text, written)).collect()
}

/// What spans several lines, and whether it is a run of comments.
pub fn folds(analysis: &Analysis) -> Vec<(Range<usize>, bool)> {
    let text = analysis.sources.text(FileId::ROOT);
    let tree = parse(text, FileId::ROOT).tree;
    let starts_line = |span: &Span| {
        let before = text[..span.start].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    };
    let comments: Vec<_> = tree.comments.iter().map(|comment| comment.span).filter(starts_line).collect();
    let runs = comments.chunk_by(|a, b| matches!(text[a.end..b.start].trim_matches([' ', '\t']), "\n" | "\r\n" | "\r"));
    let mut folds: Vec<_> = runs.map(|run| (run[0].start..run[run.len() - 1].end, true)).collect();
    for statement in &tree.statements {
        folds.push((statement.span.range(), false));
        folds.extend(clauses(statement).iter().map(|clause| (clause.span.range(), false)));
    }
    folds.retain(|(range, _)| text[range.clone()].contains(['\n', '\r']));
    folds.sort_by_key(|(range, _)| range.start);
    folds
}

fn statement(text: &str, statement: &Statement) -> Option<Item> {
    let (kind, name) = match &statement.kind {
        StatementKind::Plan(plan) => (ItemKind::Plan, plan.name.span),
        StatementKind::Wake(wake) => (ItemKind::Wake, wake.name.span),
        StatementKind::View(view) => (ItemKind::View, view.name.span),
        StatementKind::Let(definition) => (ItemKind::Let, definition.name.span),
        StatementKind::Param(definition) => (ItemKind::Param, definition.name.span),
        StatementKind::Regime(regime) => (ItemKind::Regime, regime.tag.regime.span.to(regime.tag.tag.span)),
        StatementKind::Grade(_) => (ItemKind::Grade, statement.keyword),
        StatementKind::Invalid => return None,
        _ => (ItemKind::Setting, statement.keyword),
    };
    let named =
        item(text, kind, statement.span, name).or_else(|| item(text, kind, statement.span, statement.keyword))?;
    let known = clauses(statement).iter().filter(|clause| clause.kind.word().is_some());
    let children = known.filter_map(|clause| item(text, ItemKind::Clause, clause.span, clause.keyword)).collect();
    Some(Item { children, ..named })
}

fn clauses(statement: &Statement) -> &[Clause] {
    if let StatementKind::Plan(plan) = &statement.kind { &plan.clauses } else { &[] }
}

fn item(text: &str, kind: ItemKind, span: Span, name_span: Span) -> Option<Item> {
    let (name, detail) = (first_line(text.get(name_span.range())?), first_line(text.get(name_span.end..span.end)?));
    let is_named = !name.is_empty() && span.start <= name_span.start;
    is_named.then(|| Item {
        name,
        detail,
        kind,
        span: span.range(),
        name_span: name_span.range(),
        children: Vec::new(),
    })
}

fn first_line(text: &str) -> String {
    const LONGEST: usize = 80;
    let line = text.trim_start().split(['\n', '\r', '#']).next().unwrap_or_default();
    line.trim_end().chars().take(LONGEST).collect()
}
