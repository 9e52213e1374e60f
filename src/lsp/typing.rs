//! Completion and signature help.

use serde_json::{Value, json};

use super::Answer;
use super::server::Question;
use crate::assist::{self, Completion, CompletionKind};

pub(super) fn complete(question: &Question) -> Answer {
    let completions = assist::complete(&question.document.analysis, question.at()?);
    Ok(completions.into_iter().enumerate().map(|(rank, completion)| item(question, rank, completion)).collect())
}

pub(super) fn signature(question: &Question) -> Answer {
    let Some(signature) = assist::signature(&question.document.analysis, question.at()?) else {
        return Ok(Value::Null);
    };
    let units = |offset: usize| signature.label[..offset].encode_utf16().count();
    let parameters =
        signature.parameters.iter().map(|range| json!({ "label": [units(range.start), units(range.end)] }));
    Ok(json!({
        "signatures": [{
            "label": signature.label,
            "documentation": markdown(&signature.documentation),
            "parameters": parameters.collect::<Vec<_>>(),
        }],
        "activeSignature": 0,
        "activeParameter": signature.active,
    }))
}

pub fn markdown(text: &str) -> Value {
    json!({ "kind": "markdown", "value": text })
}

fn item(Question { lines, capabilities, .. }: &Question, rank: usize, completion: Completion) -> Value {
    let takes_snippets = capabilities["textDocument"]["completion"]["completionItem"]["snippetSupport"] == true;
    let snippet = completion.snippet.filter(|_| takes_snippets);
    let kind = match completion.kind {
        CompletionKind::Function => 3,
        CompletionKind::Definition => 6,
        CompletionKind::Module => 9,
        CompletionKind::Series => 10,
        CompletionKind::Keyword => 14,
        CompletionKind::Word => 20,
    };
    json!({
        "label": completion.label,
        "kind": kind,
        "detail": completion.detail,
        "documentation": markdown(&completion.documentation),
        "sortText": format!("{rank:05}"),
        "insertTextFormat": if snippet.is_some() { 2 } else { 1 },
        "textEdit": lines.edit(completion.replaces, &snippet.unwrap_or(completion.text)),
        "additionalTextEdits": Vec::from_iter(completion.also.map(|(at, text)| lines.edit(at..at, &text))),
    })
}
