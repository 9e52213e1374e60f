//! Quick fixes, fixing all, and formatting.

use gen_lsp_types::CodeActionKind::{QuickFix, SourceFixAll};
use gen_lsp_types::{CodeAction, CodeActionKind, TextEdit};
use serde_json::json;

use super::server::Question;
use super::{Answer, diagnostics, field, workspace_edit};
use crate::check;
use crate::diagnostic::Diagnostic;

pub(super) fn actions(question: &Question) -> Answer {
    let Question { workspace, document, lines, params, .. } = question;
    let asked = lines.range(lines.offsets(field(params, "/range")?));
    let only: Option<Vec<&str>> = field(params, "/context/only")?;
    let wants = |kind: CodeActionKind| {
        only.as_ref().is_none_or(|only| only.iter().any(|wanted| kind.as_str().starts_with(wanted)))
    };
    // The cursor is seldom on the fault itself, so its whole line counts.
    let is_near = |found: &&Diagnostic| {
        let range = lines.range(diagnostics::place(&document.analysis, found).range());
        range.start.line <= asked.end.line && asked.start.line <= range.end.line
    };
    let near: Vec<_> = document.analysis.diagnostics.iter().filter(is_near).collect();
    let mut actions = Vec::new();
    if wants(QuickFix) {
        actions.extend(near.iter().flat_map(|found| quick_fixes(question, found)));
    }
    // Editors ask at every move of the cursor, and mending takes several checks.
    if wants(SourceFixAll) && (only.is_some() || near.iter().any(|found| found.is_error())) {
        let mended = check::mend(document.text(), |text| workspace.check(&document.name, text));
        let edit = rewrite(question, &mended.text);
        actions.extend(
            edit.map(|edit| action(question, "fix every error that has one sure fix", SourceFixAll, vec![edit])),
        );
    }
    Ok(json!(actions))
}

/// Text that does not parse is left alone; its diagnostics say why.
pub(super) fn format(question: &Question) -> Answer {
    let formatted = check::format(question.document.text()).ok();
    Ok(json!(formatted.map(|text| Vec::from_iter(rewrite(question, &text)))))
}

fn quick_fixes(question: &Question, diagnostic: &Diagnostic) -> Vec<CodeAction> {
    let Question { workspace, document, lines, .. } = question;
    let actions = diagnostic.fixes.iter().map(|fix| {
        let edits: Vec<_> = fix.edits.iter().map(|edit| lines.edit(edit.span.range(), &edit.text)).collect();
        CodeAction {
            diagnostics: Some(vec![diagnostics::describe(workspace, document, lines, diagnostic)]),
            is_preferred: Some(diagnostic.sure_fix() == Some(fix)),
            ..action(question, &fix.title, QuickFix, edits)
        }
    });
    actions.collect()
}

fn action(question: &Question, title: &str, kind: CodeActionKind, edits: Vec<TextEdit>) -> CodeAction {
    let edit = Some(workspace_edit([(question.document.uri.clone(), edits)]));
    CodeAction { title: title.into(), kind: Some(kind), edit, ..Default::default() }
}

/// One edit of the lines from the first that differs to the last, so that marks elsewhere stay put.
fn rewrite(question: &Question, new: &str) -> Option<TextEdit> {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len()).sum()
    }
    let old = question.document.text();
    let head = shared(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let tail = shared(old[head..].split_inclusive('\n').rev().zip(new[head..].split_inclusive('\n').rev()));
    (old != new).then(|| question.lines.edit(head..old.len() - tail, &new[head..new.len() - tail]))
}
