//! Completion and signature help.

use gen_lsp_types::{
    CompletionItem, CompletionItemKind, InsertTextFormat, MarkupContent, MarkupKind, ParameterInformation,
    SignatureHelp, SignatureInformation,
};
use serde_json::{Value, json};

use super::Answer;
use super::server::Question;
use crate::assist::{self, Completion, CompletionKind};

pub(super) fn complete(question: &Question) -> Answer {
    let completions = assist::complete(&question.document.analysis, question.at()?);
    Ok(completions.into_iter().enumerate().map(|(rank, completion)| json!(item(question, rank, completion))).collect())
}

pub(super) fn signature(question: &Question) -> Answer {
    let Some(signature) = assist::signature(&question.document.analysis, question.at()?) else {
        return Ok(Value::Null);
    };
    let units = |offset: usize| signature.label[..offset].encode_utf16().count() as u32;
    let parameters = signature
        .parameters
        .iter()
        .map(|range| ParameterInformation::new((units(range.start), units(range.end)).into(), None));
    let parameters = Some(parameters.collect());
    let information = SignatureInformation {
        label: signature.label,
        documentation: Some(markdown(signature.documentation).into()),
        parameters,
        ..Default::default()
    };
    Ok(json!(SignatureHelp::new(vec![information], Some(0), Some((signature.active as u32).into()))))
}

pub fn markdown(text: String) -> MarkupContent {
    MarkupContent::new(MarkupKind::Markdown, text)
}

fn item(Question { lines, capabilities, .. }: &Question, rank: usize, completion: Completion) -> CompletionItem {
    let takes_snippets = capabilities["textDocument"]["completion"]["completionItem"]["snippetSupport"] == true;
    let snippet = completion.snippet.filter(|_| takes_snippets);
    let kind = match completion.kind {
        CompletionKind::Function => CompletionItemKind::Function,
        CompletionKind::Definition => CompletionItemKind::Variable,
        CompletionKind::Module => CompletionItemKind::Module,
        CompletionKind::Series => CompletionItemKind::Property,
        CompletionKind::Keyword => CompletionItemKind::Keyword,
        CompletionKind::Word => CompletionItemKind::EnumMember,
    };
    CompletionItem {
        label: completion.label,
        kind: Some(kind),
        detail: Some(completion.detail),
        documentation: Some(markdown(completion.documentation).into()),
        sort_text: Some(format!("{rank:05}")),
        insert_text_format: Some(if snippet.is_some() {
            InsertTextFormat::Snippet
        } else {
            InsertTextFormat::PlainText
        }),
        text_edit: Some(lines.edit(completion.replaces, &snippet.unwrap_or(completion.text)).into()),
        additional_text_edits: Some(Vec::from_iter(completion.also.map(|(at, text)| lines.edit(at..at, &text)))),
        ..Default::default()
    }
}
