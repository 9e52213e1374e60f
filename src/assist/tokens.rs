//! The part that each word plays, for colouring.

use std::ops::Range;

use super::index::Index;
use super::mentions::{Mention, Role};
use crate::check::builtins::Builtin;
use crate::check::{self, Analysis, Kind};
use crate::diagnostic::FileId;
use crate::syntax::lex;
use crate::syntax::token::Kind as Lexeme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Keyword,
    Comment,
    Number,
    Symbol,
    Operator,
    Series,
    Function,
    Variable,
    Parameter,
    Name,
}

/// In order, not overlapping, and each on one line.
pub fn tokens(analysis: &Analysis) -> Vec<(Range<usize>, TokenKind)> {
    let (file, index) = (FileId::ROOT, Index::new(analysis));
    let text = analysis.sources.text(file);
    let lexed = lex(text, file);
    let own = index.mentions.iter().filter(|mention| mention.name.span.file == file);
    let mut found: Vec<_> = own.map(|mention| (mention.name.span.range(), of_name(&index, mention))).collect();
    found.extend(lexed.comments.iter().map(|comment| (comment.span.range(), Some(TokenKind::Comment))));
    found.extend(lexed.tokens.iter().map(|token| (token.span.range(), of_lexeme(token.kind))));
    found.retain(|(range, _)| text.get(range.clone()).is_some_and(|word| !word.contains(['\n', '\r'])));
    // The sort is stable, so a name comes before the tokens that it is made of, and hides them.
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(next, _), (kept, _)| next.start < kept.end);
    found.into_iter().filter_map(|(range, kind)| Some((range, kind?))).collect()
}

fn of_name(index: &Index, mention: &Mention) -> Option<TokenKind> {
    let meant = index.definition(mention).unwrap_or(mention);
    Some(match meant.role {
        Role::Parameter => TokenKind::Parameter,
        Role::Symbol | Role::Path => TokenKind::Symbol,
        Role::Defines(Kind::Value) if meant.is_called => TokenKind::Function,
        Role::Defines(Kind::Value) => TokenKind::Variable,
        Role::Uses(Kind::Value) => match Builtin::find(&meant.name.text, meant.is_called) {
            Some(_) if meant.is_called => TokenKind::Function,
            Some(_) => TokenKind::Series,
            None => check::Word::find(&meant.name.text).map(|_| TokenKind::Keyword)?,
        },
        _ => TokenKind::Name,
    })
}

/// A word that is no name belongs to the grammar, as `mon` and `ET` do.
fn of_lexeme(lexeme: Lexeme) -> Option<TokenKind> {
    use Lexeme::*;
    Some(match lexeme {
        Word => TokenKind::Keyword,
        Amount | Clock => TokenKind::Number,
        Quoted => TokenKind::Symbol,
        DotDot | At | Assign | Arrow | Plus | Minus | Star | Slash | Comparison => TokenKind::Operator,
        _ => return None,
    })
}
