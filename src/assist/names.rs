//! From a name to its definition and its uses, and whether it can take another spelling.

use std::ops::Range;

use super::index::Index;
use super::mentions::{Mention, Role};
use crate::check::{Analysis, stdlib};
use crate::diagnostic::Span;
use crate::syntax::Keyword;

/// Where the name at the cursor is defined; for an `IMPORT`'s path, the start of that file.
pub fn definition(analysis: &Analysis, at: usize) -> Option<Span> {
    let index = Index::new(analysis);
    let mention = index.at(at)?;
    match mention.role {
        Role::Path => index.targets.get(&mention.name.span).map(|&file| Span { file, start: 0, end: 0 }),
        _ => index.definition(mention).map(|definition| definition.name.span),
    }
}

/// Every other place, in all the files, that names what is defined at `definition`.
pub fn uses(analysis: &Analysis, definition: Span) -> Vec<Span> {
    let mut spans = spellings(&Index::new(analysis), definition);
    spans.retain(|span| *span != definition);
    spans
}

/// The name at the cursor, if it is one that some file defines.
pub fn name_at(analysis: &Analysis, at: usize) -> Option<Range<usize>> {
    let index = Index::new(analysis);
    let mention = index.at(at)?;
    index.definition(mention).map(|_| mention.name.span.range())
}

/// Tries the rename on a copy, and refuses it unless every name still means what it did.
pub fn check_rename(analysis: &Analysis, definition: Span, new_name: &str) -> Result<(), String> {
    let sources = &analysis.sources;
    let (old_name, file) = (sources.slice(definition), sources.name(definition.file));
    if stdlib::MODULES.iter().any(|module| module.path == file) {
        return Err(format!("`{old_name}` belongs to {file}, which cannot be edited"));
    }
    if Keyword::find(new_name).is_some_and(Keyword::is_reserved) {
        return Err(format!("`{new_name}` is a reserved word; choose another name"));
    }
    let before = Index::new(analysis);
    let spans = spellings(&before, definition);
    let after = Index::edited(analysis, |file| {
        let mut text = sources.text(file).to_owned();
        spans.iter().rev().filter(|span| span.file == file).for_each(|span| text.replace_range(span.range(), new_name));
        text
    });
    let pairs = || before.mentions.iter().zip(&after.mentions);
    let is_misread = |(old, new): (&Mention, &Mention)| {
        let is_renamed = spans.binary_search(&old.name.span).is_ok();
        new.name.text != if is_renamed { new_name } else { old.name.text.as_str() }
    };
    let has_changed = after.syntax_errors > before.syntax_errors || after.mentions.len() != before.mentions.len();
    if spans.is_empty() || has_changed || pairs().any(is_misread) {
        return Err(format!(
            "`{new_name}` would not be read as a name here; use letters, digits and `_`, a letter first"
        ));
    }
    let Some((old, _)) = pairs().find(|(old, new)| before.meanings(old) != after.meanings(new)) else { return Ok(()) };
    let (line, file) = (sources.position(old.name.span).line, sources.name(old.name.span.file));
    Err(format!("`{new_name}` is taken: `{}` on line {line} of {file} would change its meaning", old.name.text))
}

/// The definition and its uses, in order.
fn spellings(index: &Index, definition: Span) -> Vec<Span> {
    let is_it = |place: &usize| index.mentions[*place].name.span == definition;
    let mentions = index.mentions.iter().filter(|mention| index.meanings(mention).iter().any(is_it));
    let mut spans: Vec<_> = mentions.map(|mention| mention.name.span).collect();
    spans.sort();
    spans.dedup();
    spans
}
