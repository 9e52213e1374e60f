//! Where a cursor stands, told from tokens alone, since text that is half typed does not parse.

use crate::diagnostic::FileId;
use crate::syntax::declared::Declared;
use crate::syntax::keyword::Keyword;
use crate::syntax::lexer::lex;
use crate::syntax::phrase::{Context, Head, Phrase};
use crate::syntax::token::{Kind, Token};

/// The document's tokens, unless `at` is in a comment or in quotes.
pub fn tokens_around(text: &str, at: usize) -> Option<Vec<Token<'_>>> {
    let mut lexed = lex(text, FileId::ROOT);
    Declared::find(&lexed.tokens).mark(&mut lexed.tokens);
    let in_comment = lexed.comments.iter().any(|comment| comment.span.start < at && at <= comment.span.end);
    let is_quoted = |token: &Token| token.kind == Kind::Quoted && token.span.start < at && at < token.span.end;
    (!in_comment && !lexed.tokens.iter().any(is_quoted)).then_some(lexed.tokens)
}

pub struct Cursor<'t> {
    pub head: Head,
    pub context: Context,
    /// The phrase so far.
    pub before: &'t [Token<'t>],
    /// The rest of the document.
    pub after: &'t [Token<'t>],
    /// The phrases of the statement, on both sides of the cursor.
    statement: Vec<Phrase<'t>>,
}

/// An open bracket, and the argument that has been reached in it.
pub struct Bracket<'t> {
    pub callee: Option<&'t str>,
    pub argument: usize,
}

impl<'t> Cursor<'t> {
    /// The place of the text from `start` to `end`, whatever that text is.
    pub fn new(tokens: &'t [Token<'t>], start: usize, end: usize) -> Self {
        let mut rest = &tokens[..tokens.partition_point(|token| token.span.end <= start)];
        let after = &tokens[tokens.partition_point(|token| token.span.start < end)..];
        let mut cursor =
            Self { head: Head::Stray, context: Context::Document, before: &[], after, statement: Vec::new() };
        while let Some(phrase) = Phrase::first(rest, cursor.context) {
            if matches!(phrase.head, Head::Statement(_)) {
                cursor.statement.clear();
            }
            cursor.statement.push(phrase);
            (cursor.head, cursor.before) = (phrase.head, phrase.tokens);
            cursor.context = phrase.head.leaves(cursor.context);
            rest = &rest[phrase.tokens.len()..];
        }
        rest = after;
        while let Some(phrase) = Phrase::first(rest, cursor.context).filter(|it| !matches!(it.head, Head::Statement(_)))
        {
            cursor.statement.push(phrase);
            rest = &rest[phrase.tokens.len()..];
        }
        cursor
    }

    pub fn follows(&self, keywords: &[Keyword]) -> bool {
        self.before.last().is_some_and(|token| token.is_any(keywords) && (!token.declared || self.is_first()))
    }

    pub fn follows_kind(&self, kind: Kind) -> bool {
        self.before.last().is_some_and(|token| token.kind == kind)
    }

    /// Whether the phrase has only its keyword so far.
    pub fn is_first(&self) -> bool {
        self.before.len() == 1
    }

    pub fn has(&self, keyword: Keyword) -> bool {
        self.before.iter().skip(1).any(|token| token.is(keyword))
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.before.iter().filter(|token| token.kind == kind).count()
    }

    /// Whether a phrase of the statement opens with this keyword.
    pub fn statement_has(&self, keyword: Keyword) -> bool {
        self.statement.iter().any(|phrase| phrase.head.keyword() == Some(keyword))
    }

    /// Whether the statement is a plan whose tickets are written and have no option leg.
    pub fn trades_no_options(&self) -> bool {
        let is_ticket = |phrase: &&Phrase| {
            phrase.head == Head::Clause(Keyword::Write) || phrase.tokens.iter().any(Token::opens_leg)
        };
        let mut tokens = self.statement.iter().filter(is_ticket).flat_map(|phrase| phrase.tokens).peekable();
        tokens.peek().is_some() && !tokens.any(Token::ends_with_right)
    }

    pub fn is_in_plan_call(&self) -> bool {
        matches!(self.before, [.., plan, open] if plan.is(Keyword::Plan) && open.kind == Kind::Open)
    }

    /// The brackets that are open, the innermost last.
    pub fn brackets(&self) -> Vec<Bracket<'t>> {
        let mut open: Vec<Bracket> = Vec::new();
        for (name, token) in self.before.iter().zip(self.before.iter().skip(1)) {
            match (token.kind, open.last_mut()) {
                (Kind::Open, _) => {
                    let callee = (token.touches && name.is_identifier()).then_some(name.text);
                    open.push(Bracket { callee, argument: 0 });
                }
                (Kind::Comma, Some(bracket)) => bracket.argument += 1,
                (Kind::Close, _) => drop(open.pop()),
                _ => {}
            }
        }
        open
    }

    /// The parameters of the `LET` in whose value the cursor stands.
    pub fn parameters(&self) -> impl Iterator<Item = &'t str> {
        let tokens = if self.head == Head::Statement(Keyword::Let) { self.before } else { &[] };
        let head = tokens.iter().skip(2).take_while(|token| token.kind != Kind::Assign);
        head.filter(|token| token.is_identifier()).map(|token| token.text)
    }
}
