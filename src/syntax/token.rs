//! Tokens, and the names that touching tokens make together.

use logos::Logos;

use super::ast::Name;
use super::keyword::Keyword;
use crate::diagnostic::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0B\x0C]+")]
pub enum Kind {
    #[regex(r"[A-Za-z_À-ÖØ-öø-\u{1FFF}\u{3040}-\u{D7FF}][0-9A-Za-z_À-ÖØ-öø-\u{1FFF}\u{3040}-\u{D7FF}]*")]
    #[regex("[Cc][Aa][Nn][Cc][Ee][Ll]-[Ii][Ff]")]
    Word,
    /// A number with whatever unit touches it.
    #[regex(r"\$?([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE]-[0-9]+)?([A-Za-z_][0-9A-Za-z_]*|%)?")]
    Amount,
    #[regex("[0-9]+:[0-9]+(:[0-9]+)?[A-Za-z]*")]
    Clock,
    #[regex(r#""[^"\x00-\x1F\x7F]*""#)]
    Quoted,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token("@")]
    At,
    #[token("=")]
    Assign,
    #[token("->")]
    Arrow,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[regex("<|<=|>|>=|==|!=")]
    Comparison,
    /// Punctuation that the language lacks, and that is no part of a name either.
    #[regex(r#"&&|\|\||=>|=<|<>|===|!==|:=|[;\[\]"'`“”‘’≥≤≠\x00-\x08\x0E-\x1F\x7F]"#)]
    Foreign,
    /// Any other character. A symbol or a path may hold it.
    Other,

    // The lexer keeps the rest from the parser.
    #[regex(r"[\r\n]+")]
    LineBreak,
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    SlashComment,
    #[token("/*", skip_block_comment)]
    BlockComment,
    #[regex("```+|~~~+")]
    Fence,
    #[regex(r"[\u{85}\u{A0}\u{AD}\u{2000}-\u{200F}\u{2028}-\u{202F}\u{205F}-\u{2069}\u{3000}\u{FEFF}]+")]
    OddSpace,
}

fn skip_block_comment(lexer: &mut logos::Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |end| end + 2));
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Span,
    pub keyword: Option<Keyword>,
    /// Whether nothing parts it from the token before.
    pub touches: bool,
    pub starts_line: bool,
    /// Whether the document defines or imports this word.
    pub declared: bool,
}

impl Token<'_> {
    pub fn is(&self, keyword: Keyword) -> bool {
        self.keyword == Some(keyword)
    }

    pub fn is_any(&self, keywords: &[Keyword]) -> bool {
        self.keyword.is_some_and(|keyword| keywords.contains(&keyword))
    }

    /// Whether it is a word that a `LET` or `PARAM` could be called.
    pub fn is_identifier(&self) -> bool {
        self.kind == Kind::Word && !self.keyword.is_some_and(Keyword::is_reserved)
    }

    /// Whether a value comes next, if this token opens no phrase.
    pub fn precedes_value(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Open | Comma | At | Assign | Plus | Minus | Star | Slash | Comparison)
            || !self.declared && self.keyword.is_some_and(Keyword::precedes_value)
    }

    pub fn opens_leg(&self) -> bool {
        self.is_any(&[Keyword::Buy, Keyword::Sell]) || self.is(Keyword::Short) && !self.declared
    }

    /// `C`, `P`, or a strike that touches one: `520C`.
    pub fn ends_with_right(&self) -> bool {
        let unit = self.text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        matches!(unit, "C" | "P" | "p") || self.is(Keyword::Call)
    }

    pub fn name(&self) -> Name {
        Name { text: self.text.into(), span: self.span }
    }
}

/// From the first token to the last; there must be one.
pub fn span_of(tokens: &[Token]) -> Span {
    tokens[0].span.to(tokens[tokens.len() - 1].span)
}

/// The tokens' text, with one space wherever they do not touch.
pub fn text_of(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if !token.touches && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// The symbol, path or name that the tokens begin with, and how many of them it takes.
pub fn leading_name(tokens: &[Token], ends_at: Option<Kind>) -> Option<(Name, usize)> {
    let first = tokens.first()?;
    if first.kind == Kind::Quoted {
        let text = first.text.trim_matches('"').trim();
        return (!text.is_empty()).then(|| (Name { text: text.into(), span: first.span }, 1));
    }
    let belongs = |token: &Token| {
        use Kind::*;
        !matches!(token.kind, Open | Close | OpenBrace | CloseBrace | Comma | Quoted | Comparison | Star | Foreign)
            && Some(token.kind) != ends_at
    };
    let run = tokens.iter().enumerate().take_while(|(at, token)| belongs(token) && (*at == 0 || token.touches)).count();
    let run = &tokens[..tokens[..run].iter().rposition(|token| token.kind != Kind::Colon)? + 1];
    let has_substance = run.iter().any(|token| matches!(token.kind, Kind::Word | Kind::Amount | Kind::Clock));
    has_substance.then(|| (Name { text: text_of(run), span: span_of(run) }, run.len()))
}
