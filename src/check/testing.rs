//! What the tests of every rule share. In a document, `~` stands for the start of a plan.

use super::typed::{Checked, ExprKind, Pane, Type};
use super::{Analysis, Options, check, check_expression};
use crate::diagnostic::{Edit, render};
use crate::market::{Calendar, Symbol};

fn whole(text: &str) -> String {
    text.replace('~', "USING XYZ PLAN a budget 0.5R")
}

/// For brevity, a plan that starts with `~` need not say how often it enters.
pub fn analyse(text: &str) -> Analysis {
    let mut analysis = check("plan.kst", &whole(text), &Options::default());
    analysis.diagnostics.retain(|diagnostic| diagnostic.code != "W0310" || !text.contains('~'));
    analysis
}

fn rendered(analysis: &Analysis) -> String {
    analysis.diagnostics.iter().map(|diagnostic| render(diagnostic, &analysis.sources, false)).collect()
}

#[track_caller]
pub fn accepted(text: &str) -> Checked {
    let analysis = analyse(text);
    let messages = rendered(&analysis);
    analysis.checked.unwrap_or_else(|| panic!("{text}\n{messages}"))
}

/// Each document must get one diagnostic, of this code, and its fix must leave no error.
#[track_caller]
pub fn reported(code: &str, documents: &[&str]) {
    let mut snapshot = String::new();
    for text in documents.iter().map(|text| whole(text)) {
        let mut analysis = analyse(&text);
        // For brevity, the documents of errors leave out their STOP.
        analysis.diagnostics.retain(|diagnostic| diagnostic.code != "W0401" || code.starts_with('W'));
        analysis.diagnostics.retain(|diagnostic| diagnostic.code != "W0310" || code == "W0310");
        let codes: Vec<_> = analysis.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        assert_eq!(codes, [code], "{text:.300}\n{}", rendered(&analysis));
        assert_eq!(analysis.checked.is_some(), code.starts_with('W'));
        assert!(analysis.diagnostics[0].help.is_some(), "no help for {text:.300}");
        snapshot += &format!("----- {text:.300}\n{}", rendered(&analysis));
        if let Some(mended) = analysis.diagnostics[0].fixes.first().map(|fix| apply(&fix.edits, &text)) {
            accepted(&mended);
            snapshot += &format!("fixed {mended}\n");
        }
        snapshot.push('\n');
    }
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(code, snapshot);
    });
}

fn apply(edits: &[Edit], text: &str) -> String {
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|edit| text.replace_range(edit.span.range(), &edit.text));
    text
}

/// The type and the topmost node of an expression.
#[track_caller]
pub fn typed(text: &str) -> (Type, ExprKind) {
    let analysis = check_expression(text, Calendar::Nyse, Symbol::new("XYZ"));
    let messages = rendered(&analysis);
    let document = analysis.checked.unwrap_or_else(|| panic!("{text}\n{messages}"));
    let Pane::Show { value, .. } = document.views[0].panes[0] else { panic!("no value is shown") };
    (document.exprs[value].ty, document.exprs[value].kind.clone())
}

/// Declares one test for each code: its name, and the documents that must get it.
macro_rules! rules {
    ($($name:ident $code:literal [$($document:expr),+ $(,)?])*) => {
        $(#[test]
        fn $name() {
            crate::check::testing::reported($code, &[$($document),+]);
        })*
    };
}
pub(super) use rules;
