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

#[cfg(test)]
mod tests {
    use crate::check::testing::analyse;

    #[test]
    fn a_guess_by_spelling_is_applied_only_without_a_rival() {
        for (text, is_applied) in [
            ("~ WHEN lot(5m) > 1 DO buy 1", false),
            ("~ WHEN loow(5m) > 1 DO buy 1", true),
            ("~ WHEN atx(14, 5m) > 1 DO buy 1", false),
            ("~ WHEN rok(14, 5m) > 1% DO buy 1", true),
            ("PARAM fast = 1 PARAM past = 2 ~ DO buy (vast + fast + past)", false),
            ("~ DO buy 1 ARM b3 PLAN b1 budget 0.1R DO buy 1 PLAN b2 budget 0.1R DO buy 1", false),
            ("~ WHEN plan(a).filed DO buy 1", false),
            ("USING XYZ WAKE w atClockETC 15:00", false),
            ("USING XYZ WAKE w atClokET 15:00", true),
            ("USING XYZ RISK positon 5", true),
            ("IMPORT roc FROM std/momentom ~ WHEN roc(5, 1d) > 1% DO buy 1", true),
        ] {
            assert!(analyse(text).checked.is_none(), "{text}");
            let fixes = analyse(text).diagnostics.iter().filter_map(|found| found.sure_fix()).count();
            assert_eq!(fixes > 0, is_applied, "{text}");
        }
    }
}
