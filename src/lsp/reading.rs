//! What helps in reading a document: hover, its outline, folds, colours and inlay hints.

use gen_lsp_types::{
    FoldingRange, FoldingRangeKind, Hover, Position, Range, SemanticToken, SemanticTokens, SymbolKind,
};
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
    Ok(json!(hover.map(|(range, text)| Hover::new(markdown(text).into(), Some(question.lines.range(range))))))
}

pub(super) fn symbols(Question { document, lines, .. }: &Question) -> Answer {
    Ok(assist::outline(&document.analysis).iter().map(|item| symbol(lines, item)).collect())
}

pub(super) fn folds(Question { document, lines, .. }: &Question) -> Answer {
    let folds = assist::folds(&document.analysis).into_iter().filter_map(|(range, is_comment)| {
        let Range { start, end } = lines.range(range);
        let kind = Some(if is_comment { FoldingRangeKind::Comment } else { FoldingRangeKind::Region });
        (start.line < end.line)
            .then(|| json!(FoldingRange { start_line: start.line, end_line: end.line, kind, ..Default::default() }))
    });
    Ok(folds.collect())
}

pub(super) fn tokens(Question { document, lines, .. }: &Question) -> Answer {
    let (mut data, mut last) = (Vec::new(), Position { line: 0, character: 0 });
    for (range, kind) in assist::tokens(&document.analysis) {
        let Range { start, end } = lines.range(range);
        data.push(SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: end.character - start.character,
            token_type: TOKEN_TYPES.iter().take_while(|(known, _)| *known != kind).count() as u32,
            token_modifiers_bitset: 0,
        });
        last = start;
    }
    Ok(json!(SemanticTokens::new(None, data)))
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
        ItemKind::Plan => SymbolKind::Class,
        ItemKind::Setting => SymbolKind::Property,
        ItemKind::Clause => SymbolKind::Field,
        ItemKind::Regime => SymbolKind::Enum,
        ItemKind::Grade => SymbolKind::Function,
        ItemKind::Let => SymbolKind::Variable,
        ItemKind::Param => SymbolKind::Constant,
        ItemKind::View => SymbolKind::Object,
        ItemKind::Wake => SymbolKind::Event,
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
