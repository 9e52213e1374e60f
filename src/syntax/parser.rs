//! Takes the phrases one by one, and parses each: as written, else as mended, else not at all.

use typed_arena::Arena;

use super::declared::{self, Declared};
use super::grammar::{Grammar, Miss, Outcome};
use super::keyword::Keyword;
use super::lexer::lex;
use super::mend::{self, Fault, Mend};
use super::phrase::{Context, Head, Phrase};
use super::token::Token;
use super::tree::Tree;
use super::{limits, unexpected};
use crate::diagnostic::{Diagnostic, FileId};

/// The tokens that trying mends may copy in one document. Past it, faults are reported without a
/// fix, which keeps the time linear in the document's size.
const MENDING_ALLOWANCE: usize = 500_000;

type Tokens<'t> = &'t [Token<'t>];
type Limited<T> = Result<T, Box<Diagnostic>>;

/// Fails only at a limit.
pub fn parse(text: &str, file: FileId, is_expression: bool) -> Limited<Tree> {
    limits::check_size(text, file)?;
    let (texts, arena) = (Arena::new(), Arena::new());
    let mut lexed = lex(text, file);
    lexed.diagnostics.extend(declared::rename_illegal(&mut lexed.tokens, &texts));
    let declared = Declared::find(&lexed.tokens);
    declared.mark(&mut lexed.tokens);
    let mut parser = Parser {
        grammar: Grammar::new(is_expression),
        texts: &texts,
        arena: &arena,
        declared,
        allowance: MENDING_ALLOWANCE,
        pending: vec![&lexed.tokens],
        context: Context::Document,
        tree: Tree::new(lexed.comments, lexed.diagnostics),
    };
    while let Some(tokens) = parser.pending.pop() {
        parser.take_phrase(tokens)?;
    }
    Ok(parser.tree)
}

struct Parser<'t> {
    grammar: Grammar<'t>,
    texts: &'t Arena<u8>,
    arena: &'t Arena<Token<'t>>,
    declared: Declared,
    allowance: usize,
    /// The tokens still to parse, the next ones last.
    pending: Vec<Tokens<'t>>,
    context: Context,
    tree: Tree,
}

impl<'t> Parser<'t> {
    fn take_phrase(&mut self, tokens: Tokens<'t>) -> Limited<()> {
        let Some(phrase) = self.first_phrase(tokens, self.context) else { return Ok(()) };
        self.pending.push(&tokens[phrase.tokens.len()..]);
        match self.grammar.parse(phrase)? {
            Outcome::Whole(item, repeats) => self.tree.add(phrase, item, repeats)?,
            Outcome::Missed(miss) => {
                if self.mend(phrase, miss)? || self.cut_short(phrase, miss)? {
                    return Ok(());
                }
                let next = self.pending.iter().rev().find_map(|tokens| tokens.first());
                let fault = Fault { phrase, miss, context: self.context, has_entry: self.tree.has_entry() };
                let error = unexpected::report(&fault, next, self.grammar.is_expression());
                self.tree.add_broken(phrase, error)?;
            }
        }
        self.context = phrase.head.leaves(self.context);
        Ok(())
    }

    fn first_phrase(&self, tokens: Tokens<'t>, context: Context) -> Option<Phrase<'t>> {
        if self.grammar.is_expression() {
            return tokens.first().map(|_| Phrase { head: Head::Stray, tokens });
        }
        Phrase::first(tokens, context)
    }

    /// Reports the first mend that gets the parser past the fault, and queues the mended phrase.
    fn mend(&mut self, phrase: Phrase<'t>, miss: Miss) -> Limited<bool> {
        if !self.afford(phrase) {
            return Ok(false);
        }
        let left_before = phrase.tokens.len() - miss.at;
        let fault = Fault { phrase, miss, context: self.context, has_entry: self.tree.has_entry() };
        let mut candidates = mend::candidates(&fault).into_iter();
        while let Some(mut mend) = candidates.next() {
            if !self.afford(phrase) {
                break;
            }
            let mended = self.apply(&mend, phrase.tokens);
            let left_after_edit = phrase.tokens.len() - mend.replaces.end;
            let gets_past = |left: usize| left + mend.proof() <= left_after_edit && left < left_before;
            let left = self.tokens_left(mended)?;
            if left.is_none_or(gets_past) {
                for rival in candidates {
                    if mend.is_rivalled_by(&rival)
                        && (!self.afford(phrase) || self.tokens_left(self.apply(&rival, phrase.tokens))? <= left)
                    {
                        mend = mend.or(rival);
                    }
                }
                self.tree.report(mend.diagnostic);
                self.pending.push(mended);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn afford(&mut self, phrase: Phrase) -> bool {
        self.allowance = self.allowance.saturating_sub(phrase.tokens.len() + 4);
        self.allowance > 0
    }

    fn apply(&self, mend: &Mend, tokens: Tokens<'t>) -> Tokens<'t> {
        let (before, after) = (&tokens[..mend.replaces.start], &tokens[mend.replaces.end..]);
        let mut new = lex(self.texts.alloc_str(&mend.text), mend.span.file).tokens;
        self.declared.mark(&mut new);
        for token in &mut new {
            (token.span, token.starts_line) = (mend.span, false);
        }
        if let (Some(first), Some(old)) = (new.first_mut(), tokens.get(mend.replaces.start)) {
            (first.touches, first.starts_line) = (old.touches && !mend.text.starts_with(' '), old.starts_line);
        }
        let mended = self.arena.alloc_extend(before.iter().chain(&new).chain(after).copied());
        if let Some(next) = mended.get_mut(before.len() + new.len()) {
            next.touches &= !new.is_empty() && !mend.text.ends_with(' ');
        }
        mended
    }

    /// How many tokens are left at the first fault in these, if they have one.
    fn tokens_left(&self, mut tokens: Tokens<'t>) -> Limited<Option<usize>> {
        let mut context = self.context;
        while let Some(phrase) = self.first_phrase(tokens, context) {
            if let Outcome::Missed(miss) = self.grammar.parse(phrase)? {
                return Ok(Some(tokens.len() - miss.at));
            }
            (tokens, context) = (&tokens[phrase.tokens.len()..], phrase.head.leaves(context));
        }
        Ok(None)
    }

    /// Layout means nothing to a sound document, but in a broken one it shows where a phrase was
    /// meant to end: before a keyword that was taken for a missing name, or before a stray line.
    fn cut_short(&mut self, phrase: Phrase<'t>, miss: Miss) -> Limited<bool> {
        let tokens = phrase.tokens;
        let line = tokens.iter().take(miss.at + 1).rposition(|token| token.starts_line).unwrap_or(0);
        if line == 0 || self.grammar.is_expression() || !self.afford(phrase) {
            return Ok(false);
        }
        let opens_phrase = tokens[line].keyword.is_some_and(Keyword::opens_phrase)
            && self.tokens_left(&tokens[line..])?.is_none_or(|left| left < tokens.len() - miss.at);
        let is_stray =
            tokens[line].keyword.is_none() && miss.at - line < 2 && self.tokens_left(&tokens[..line])?.is_none();
        if opens_phrase || is_stray {
            self.pending.extend([&tokens[line..], &tokens[..line]]);
        }
        Ok(opens_phrase || is_stray)
    }
}
