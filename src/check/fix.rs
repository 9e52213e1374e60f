//! Applies the fixes that are certain, until none is left.

use super::Analysis;
use crate::diagnostic::{Diagnostic, Edit, FileId};

/// One fix can bring another fault to light, but no real chain is as long as this.
const MAX_ROUNDS: usize = 32;

pub struct Mended {
    pub text: String,
    /// The line and title of each fix that was applied.
    pub applied: Vec<(usize, String)>,
    /// Of the mended text.
    pub analysis: Analysis,
}

/// Mends errors in the document itself, and never in a file that it imports. A warning's fix changes
/// what a sound document does, so it is left to the author.
pub fn mend(text: &str, check: impl Fn(&str) -> Analysis) -> Mended {
    let mut mended = Mended { text: text.to_owned(), applied: Vec::new(), analysis: check(text) };
    for _ in 0..MAX_ROUNDS {
        let Mended { text, applied, analysis } = &mut mended;
        let mut edits: Vec<&Edit> = Vec::new();
        let errors = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        for fix in errors.filter_map(Diagnostic::sure_fix) {
            // Fixes that touch wait for the next round, in which the later may prove needless.
            let is_clear = |edit: &Edit| {
                let place = edits.partition_point(|taken| taken.span.end < edit.span.start);
                edit.span.file == FileId::ROOT && edits.get(place).is_none_or(|taken| taken.span.start > edit.span.end)
            };
            if let Some(first) = fix.edits.first().filter(|_| fix.edits.iter().all(is_clear)) {
                applied.push((analysis.sources.position(first.span).line, fix.title.clone()));
                for edit in &fix.edits {
                    edits.insert(edits.partition_point(|taken| taken.span.start <= edit.span.start), edit);
                }
            }
        }
        let edited = apply(text, &edits);
        if edited == *text {
            break;
        }
        (*analysis, *text) = (check(&edited), edited);
    }
    mended
}

/// `edits` are in order, and do not overlap.
fn apply(text: &str, edits: &[&Edit]) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend([&text[copied..edit.span.start.max(copied)], &edit.text]);
        copied = edit.span.end.max(copied);
    }
    edited + &text[copied..]
}
