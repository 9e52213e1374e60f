//! What may be typed at the cursor. `places` decides, from the fixed `words` and the `values` in sight.

mod places;
#[cfg(test)]
mod tests;
mod values;
mod words;

use std::ops::Range;

use indexmap::IndexMap;

use super::cursor::{Cursor, tokens_around};
use super::sight::Sight;
use crate::check::Analysis;
use crate::diagnostic::FileId;
use crate::syntax::keyword::Keyword;
use crate::syntax::token::{Kind, Token};
use words::Word;

#[derive(Clone, Debug)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: String,
    /// In Markdown.
    pub documentation: String,
    /// On one line, and round the cursor.
    pub replaces: Range<usize>,
    pub text: String,
    /// In place of `text`, for an editor that knows tab stops.
    pub snippet: Option<String>,
    /// An insertion elsewhere: the `IMPORT` that the name needs.
    pub also: Option<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Keyword,
    Series,
    Function,
    Definition,
    Module,
    Word,
}

/// All that fits the place, the likeliest first. The editor narrows it by the letters typed.
pub fn complete(analysis: &Analysis, at: usize) -> Vec<Completion> {
    let text = analysis.sources.text(FileId::ROOT);
    let Some(tokens) = tokens_around(text, at) else { return Vec::new() };
    let replaces = word_at(text, &tokens, at);
    let typed = &text[replaces.start..at];
    let cursor = Cursor::new(&tokens, replaces.start, replaces.end);
    let mut offers = Offers { text, cursor: &cursor, sight: &Sight::new(analysis), replaces, found: IndexMap::new() };
    offers.place();
    // Accepting an offer by accident must not turn a number into a name.
    let is_number = typed.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '$');
    offers.found.into_values().filter(|offer| !is_number || offer.label.starts_with(typed)).collect()
}

/// The word being typed. A hyphen or slash belongs to it only where it cannot be an operator.
fn word_at(text: &str, tokens: &[Token], at: usize) -> Range<usize> {
    use Keyword::*;
    let run = |marks: &str| {
        let belongs = |c: char| c.is_alphanumeric() || marks.contains(c);
        let start = text[..at].trim_end_matches(belongs).len();
        start..if start == at { at } else { text.len() - text[at..].trim_start_matches(belongs).len() }
    };
    let (word, name) = (run("_.$"), run("_.$-/:"));
    let cursor = Cursor::new(tokens, name.start, name.end);
    let is_name = matches!(cursor.head.keyword(), Some(Import | Using | Arm | Deliver | ActiveWindow | Grade))
        || cursor.follows(&[Deliver, Weekday, Risk, Of])
        || cursor.is_in_plan_call()
        || text[name.clone()].to_lowercase().starts_with("cancel-");
    let is_state = text[..word.start].ends_with(')') && text[word.start..at].starts_with('.');
    if is_name { name } else { word.start + usize::from(is_state)..word.end }
}

struct Offers<'a> {
    text: &'a str,
    cursor: &'a Cursor<'a>,
    sight: &'a Sight<'a>,
    replaces: Range<usize>,
    /// By label, and whether it is called. The first of a name hides the rest, as a `LET` hides a built-in.
    found: IndexMap<(String, bool), Completion>,
}

impl Offers<'_> {
    fn offer(&self, label: &str, kind: CompletionKind, detail: &str) -> Completion {
        Completion {
            label: label.into(),
            kind,
            detail: detail.into(),
            documentation: String::new(),
            replaces: self.replaces.clone(),
            text: label.into(),
            snippet: None,
            also: None,
        }
    }

    fn add(&mut self, offer: Completion) {
        self.found.entry((offer.label.clone(), offer.kind == CompletionKind::Function)).or_insert(offer);
    }

    fn words(&mut self, words: &[Word]) {
        self.words_if(words, |_| true);
    }

    /// Leaves out each keyword that is not `wanted`.
    fn words_if(&mut self, words: &[Word], wanted: impl Fn(Keyword) -> bool) {
        for &(label, rest, meaning) in words {
            let keyword = Keyword::find(label);
            if keyword.is_none_or(&wanted) {
                let kind = if keyword.is_some() { CompletionKind::Keyword } else { CompletionKind::Word };
                let snippet = (!rest.is_empty()).then(|| format!("{label}{rest}"));
                self.add(Completion { snippet, ..self.offer(label, kind, meaning) });
            }
        }
    }

    /// Those that the phrase does not have yet.
    fn new_words(&mut self, words: &[Word]) {
        let cursor = self.cursor;
        self.words_if(words, |keyword| !cursor.has(keyword));
    }

    fn literals(&mut self, literals: &[&str], detail: &str) {
        for literal in literals {
            self.add(self.offer(literal, CompletionKind::Word, detail));
        }
    }

    fn is_called_already(&self) -> bool {
        self.cursor.after.first().is_some_and(|next| next.kind == Kind::Open && next.span.start == self.replaces.end)
    }
}
