//! The usual slips, each with the edit that mends it. A rule only proposes: the parser takes the first
//! proposal that gets it past the fault, and goes on as if the text had been right.

pub mod borrowed;
mod literals;
mod punctuation;
mod words;

use std::ops::Range;

use super::grammar::Miss;
use super::phrase::{Context, Phrase};
use super::token::{Kind, Token, span_of};
use crate::diagnostic::{Diagnostic, Span};

/// The proposals for a fault, the surest first.
pub fn candidates(fault: &Fault) -> Vec<Mend> {
    let rules: [fn(&Fault) -> Vec<Mend>; 4] =
        [borrowed::propose, literals::propose, punctuation::propose, words::propose];
    rules.iter().flat_map(|propose| propose(fault)).collect()
}

/// A phrase, and where the parser stopped in it.
pub struct Fault<'t> {
    pub phrase: Phrase<'t>,
    pub miss: Miss,
    pub context: Context,
    /// Whether the open plan already has its `DO`.
    pub has_entry: bool,
}

/// Text to put in place of some tokens.
pub struct Mend {
    pub replaces: Range<usize>,
    pub span: Span,
    pub text: String,
    pub diagnostic: Diagnostic,
    is_guess: bool,
    /// For a guess by spelling, how far the word is from its text.
    slips: Option<usize>,
}

impl<'t> Fault<'t> {
    pub fn found(&self) -> Option<&'t Token<'t>> {
        self.phrase.tokens.get(self.miss.at)
    }

    pub fn before(&self) -> Option<&'t Token<'t>> {
        self.phrase.tokens.get(self.miss.at.checked_sub(1)?)
    }

    /// The place of the innermost bracket that is open at the fault.
    pub fn unclosed_bracket(&self) -> Option<usize> {
        let mut depth = 0;
        self.phrase.tokens[..self.miss.at].iter().rposition(|token| {
            depth += i32::from(token.kind == Kind::Close) - i32::from(token.kind == Kind::Open);
            depth < 0
        })
    }

    /// The place of the fault and the `back` before it: a wrong word is often taken for a name, and
    /// the parser stops only after it.
    fn suspects(&self, back: usize) -> impl Iterator<Item = usize> {
        (self.miss.at.saturating_sub(back)..self.phrase.tokens.len().min(self.miss.at + 1)).rev()
    }

    fn replace(&self, replaces: Range<usize>, text: &str, code: &'static str, message: impl Into<String>) -> Mend {
        let tokens = self.phrase.tokens;
        let span = span_of(&tokens[replaces.clone()]);
        let is_wordy = |c: char| c.is_alphanumeric() || c == '%' || c == ')';
        let before = tokens[..replaces.start].last().filter(|_| tokens[replaces.start].touches);
        let after = tokens.get(replaces.end).filter(|after| after.touches);
        let joins_before = before.is_some_and(|before| before.text.ends_with(is_wordy));
        let lead = if joins_before && (text.starts_with(char::is_alphabetic) || text.is_empty() && after.is_some()) {
            " "
        } else {
            ""
        };
        let trail = if after
            .is_some_and(|after| after.kind != Kind::Minus && after.kind != Kind::Comma && after.kind != Kind::Close)
            && text.ends_with(char::is_alphabetic)
        {
            " "
        } else {
            ""
        };
        let text = format!("{lead}{text}{trail}");
        let title = if text.trim().is_empty() { "remove it".into() } else { format!("write `{}`", text.trim()) };
        let diagnostic = Diagnostic::error(code, span, message).fix(title, span, &text);
        Mend { replaces, span, text, diagnostic, is_guess: false, slips: None }
    }

    /// Puts text after the token before `at`.
    fn insert(&self, at: usize, text: &str, code: &'static str, message: impl Into<String>) -> Mend {
        let tokens = self.phrase.tokens;
        let title = format!("add `{}`", text.trim());
        let (blamed, span) = match tokens.get(at) {
            Some(next) if text.ends_with(' ') => (next.span, next.span.before()),
            _ => (tokens[at - 1].span, tokens[at - 1].span.after()),
        };
        let diagnostic = Diagnostic::error(code, blamed, message).fix(title, span, text);
        Mend { replaces: at..at, span: blamed, text: text.into(), diagnostic, is_guess: true, slips: None }
    }
}

impl Mend {
    fn guess(self) -> Self {
        Self { is_guess: true, ..self }
    }

    /// Lets the parser go on, but leaves the edit to the author.
    fn unsure(mut self) -> Self {
        self.diagnostic.fixes.iter_mut().for_each(|fix| fix.needs_choice = true);
        self
    }

    /// Whether the other is a guess by spelling that is as near as this one.
    pub fn is_rivalled_by(&self, other: &Self) -> bool {
        self.slips.zip(other.slips).is_some_and(|(own, others)| others <= own)
    }

    /// Offers both, and leaves the choice to the author.
    pub fn or(mut self, rival: Self) -> Self {
        let help = format!("`{}` is as near", rival.text.trim());
        self.diagnostic.fixes.extend(rival.diagnostic.fixes);
        self.unsure().help(&help)
    }

    fn help(self, help: &str) -> Self {
        Self { diagnostic: self.diagnostic.help(help), ..self }
    }

    /// How many tokens after the edit must fit, if not all do.
    pub fn proof(&self) -> usize {
        if self.is_guess { 3 } else { 0 }
    }
}
