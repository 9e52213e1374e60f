//! What helps in reading a document: hover, its outline, folds, colours and inlay hints.

use gen_lsp_types::{Position, Range};
use serde_json::{Value, json};

use super::lines::Lines;
use super::server::Question;
use super::typing::markdown;
use super::{Answer, field};
use crate::assist::{self, Item, ItemKind, TokenKind};
use crate::market::{Date, Timestamp, Zone};

/// The legend. Only the protocol's standard types are sure of a colour in every theme.
pub const TOKEN_TYPES: [(TokenKind, &str); 10] = [
    (TokenKind::Keyword, "keyword"),
    (TokenKind::Comment, "comment"),
    (TokenKind::Number, "number"),
    (TokenKind::Symbol, "type"),
    (TokenKind::Operator, "operator"),
    (TokenKind::Series, "property"),
    (TokenKind::Function, "function"),
    (TokenKind::Variable, "variable"),
    (TokenKind::Parameter, "parameter"),
    (TokenKind::Name, "class"),
];

pub(super) fn hover(question: &Question) -> Answer {
    let hover = assist::hover(&question.document.analysis, question.at()?);
    Ok(hover.map(|(range, text)| json!({ "range": question.lines.range(range), "contents": markdown(&text) })).into())
}

pub(super) fn symbols(Question { document, lines, .. }: &Question) -> Answer {
    Ok(assist::outline(&document.analysis).iter().map(|item| symbol(lines, item)).collect())
}

pub(super) fn folds(Question { document, lines, .. }: &Question) -> Answer {
    let folds = assist::folds(&document.analysis).into_iter().filter_map(|(range, is_comment)| {
        let (Range { start, end }, kind) = (lines.range(range), if is_comment { "comment" } else { "region" });
        (start.line < end.line).then(|| json!({ "startLine": start.line, "endLine": end.line, "kind": kind }))
    });
    Ok(folds.collect())
}

pub(super) fn tokens(Question { document, lines, .. }: &Question) -> Answer {
    let (mut data, mut last) = (Vec::new(), Position { line: 0, character: 0 });
    for (range, kind) in assist::tokens(&document.analysis) {
        let Range { start, end } = lines.range(range);
        let step = start.character - if start.line == last.line { last.character } else { 0 };
        let kind = TOKEN_TYPES.iter().take_while(|(known, _)| *known != kind).count() as u32;
        data.extend([start.line - last.line, step, end.character - start.character, kind, 0]);
        last = start;
    }
    Ok(json!({ "data": data }))
}

pub(super) fn hints(Question { document, lines, params, .. }: &Question) -> Answer {
    let asked = lines.offsets(field(params, "/range")?);
    let hints = assist::hints(&document.analysis, today()).into_iter();
    let hints = hints.filter(|(at, _)| (asked.start..=asked.end).contains(at));
    Ok(hints
        .map(|(at, label)| json!({ "position": lines.position(at), "label": label, "paddingLeft": true }))
        .collect())
}

fn symbol(lines: &Lines, item: &Item) -> Value {
    let kind = match item.kind {
        ItemKind::Plan => 5,
        ItemKind::Setting => 7,
        ItemKind::Clause => 8,
        ItemKind::Regime => 10,
        ItemKind::Grade => 12,
        ItemKind::Let => 13,
        ItemKind::Param => 14,
        ItemKind::View => 19,
        ItemKind::Wake => 24,
    };
    json!({
        "name": item.name,
        "detail": item.detail,
        "kind": kind,
        "range": lines.range(item.span.clone()),
        "selectionRange": lines.range(item.name_span.clone()),
        "children": item.children.iter().map(|child| symbol(lines, child)).collect::<Vec<_>>(),
    })
}

#[expect(clippy::disallowed_methods, reason = "a hint in New York time follows today's daylight saving")]
fn today() -> Date {
    Zone::new_york().date(Timestamp::from_jiff(jiff::Timestamp::now()))
}
