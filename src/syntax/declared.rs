//! The words that a document defines. Knowing them tells `budget` the `PARAM` from `budget` the
//! header item, and lets a name that is not allowed be reported once rather than at each use.

use indexmap::{IndexMap, IndexSet};
use typed_arena::Arena;

use super::keyword::Keyword;
use super::token::{Kind, Token, span_of, text_of};
use crate::diagnostic::{Diagnostic, Edit, Span};

/// In lower case.
pub struct Declared(IndexSet<String>);

impl Declared {
    pub fn find(tokens: &[Token]) -> Self {
        let mut words = IndexSet::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.is_any(&[Keyword::Let, Keyword::Param, Keyword::Import]) {
                let is_import = token.is(Keyword::Import);
                let in_head = |token: &&Token| {
                    token.is_identifier() && !(is_import && token.is(Keyword::From))
                        || matches!(token.kind, Kind::Open | Kind::Comma)
                };
                let head = tokens[at + 1..].iter().take_while(in_head).filter(|token| token.kind == Kind::Word);
                words.extend(head.map(|token| token.text.to_lowercase()));
            }
        }
        // `input` is no reserved word, so it may be one of those names.
        if !words.contains("input") {
            let inputs = tokens.array_windows().filter(|[word, name]| word.is(Keyword::Input) && name.is_identifier());
            words.extend(inputs.map(|[_, name]| name.text.to_lowercase()));
        }
        Self(words)
    }

    pub fn mark(&self, tokens: &mut [Token]) {
        let mut lower = String::new();
        for token in tokens.iter_mut().filter(|token| token.kind == Kind::Word && !self.0.is_empty()) {
            lower.clear();
            lower.extend(token.text.chars().flat_map(char::to_lowercase));
            token.declared = self.0.contains(&lower);
        }
    }
}

/// Gives a legal name, wherever it is used, to each `LET` or `PARAM` that is reserved or has a hyphen.
pub fn rename_illegal<'t>(tokens: &mut Vec<Token<'t>>, texts: &'t Arena<u8>) -> Vec<Diagnostic> {
    let mut illegal = illegal_names(tokens);
    if illegal.is_empty() {
        return Vec::new();
    }
    let written = std::mem::take(tokens);
    let mut rest = &written[..];
    while let [first, ..] = rest {
        let name = &rest[..hyphenated(rest)];
        let is_use = name.len() > 1 || stands_as_value(tokens, &rest[1..]);
        match illegal.get_mut(&text_of(name).to_lowercase()).filter(|_| is_use) {
            Some(renaming) => {
                let (text, span) = (texts.alloc_str(&renaming.legal), span_of(name));
                renaming.uses.push(span);
                tokens.push(Token { text, span, keyword: None, ..*first });
            }
            None => tokens.extend(name),
        }
        rest = &rest[name.len()..];
    }
    illegal.into_iter().map(|(name, renaming)| renaming.report(&name)).collect()
}

struct Renaming {
    definition: Span,
    legal: String,
    uses: Vec<Span>,
}

impl Renaming {
    fn report(self, name: &str) -> Diagnostic {
        let (message, label) = if name.contains('-') {
            (format!("`{name}` cannot name a `LET` or `PARAM`"), "in an expression, a hyphen is a minus")
        } else {
            (format!("`{name}` is a reserved word"), "it cannot name a `LET` or `PARAM`")
        };
        let edits = self.uses.iter().map(|&span| Edit { span, text: self.legal.clone() }).collect();
        let title = format!("rename it to `{}`", self.legal);
        Diagnostic::error("E0116", self.definition, message).label(label).fix_with(title, edits)
    }
}

fn illegal_names(tokens: &[Token]) -> IndexMap<String, Renaming> {
    let mut illegal = IndexMap::new();
    for at in (1..tokens.len()).filter(|&at| tokens[at - 1].is_any(&[Keyword::Let, Keyword::Param])) {
        let (name, rest) = tokens[at..].split_at(hyphenated(&tokens[at..]));
        let is_defined = rest.first().is_some_and(|next| next.kind == Kind::Assign || opens_call(next));
        if is_defined && name[0].kind == Kind::Word && (name.len() > 1 || !name[0].is_identifier()) {
            let text = text_of(name).to_lowercase();
            let legal = if text.contains('-') { text.replace('-', "_") } else { format!("my_{text}") };
            illegal.entry(text).or_insert(Renaming { definition: span_of(name), legal, uses: Vec::new() });
        }
    }
    illegal
}

fn opens_call(token: &Token) -> bool {
    token.kind == Kind::Open && token.touches
}

/// How many tokens make the `word-word-2` that these begin with; at least one.
fn hyphenated(tokens: &[Token]) -> usize {
    let continues = |pair: &&[Token]| {
        pair[0].kind == Kind::Minus
            && matches!(pair[1].kind, Kind::Word | Kind::Amount)
            && pair[0].touches
            && pair[1].touches
    };
    if tokens[0].kind == Kind::Word {
        1 + 2 * tokens[1..].chunks_exact(2).take(8).take_while(continues).count()
    } else {
        1
    }
}

/// Whether a reserved word between these tokens is meant as a name.
fn stands_as_value(before: &[Token], after: &[Token]) -> bool {
    use Keyword::*;
    let takes_value = [Let, Param, When, Tp, Stop, Exit, Invalidate, CancelIf, Budget, Ttl, Repeat, Priority, Sweep];
    let is_day_loss = after.first().is_some_and(|next| next.kind == Kind::Arrow);
    is_day_loss || before.last().is_some_and(|before| before.precedes_value() || before.is_any(&takes_value))
}
