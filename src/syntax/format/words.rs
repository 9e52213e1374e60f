//! A document as a row of words, each with its spacing and its comments.

use crate::diagnostic::Span;
use crate::syntax::ast::{BinaryOp, Document, Statement, StatementKind};
use crate::syntax::keyword::Keyword;
use crate::syntax::token::{Kind, Token};

/// Text that is never broken.
#[derive(Debug, Default)]
pub struct Word {
    pub span: Span,
    pub text: String,
    /// Whether no space comes before it.
    pub joins_previous: bool,
    pub joins_next: bool,
    /// Whether it would swallow a `..` that touched it, as a zone's name does.
    pub is_open_ended: bool,
    /// What a line break before it would part, if one may stand there.
    pub fold: Option<Fold>,
    /// How many brackets are open before it.
    pub depth: usize,
    pub gap: Gap,
    /// The comments on lines of their own before it.
    pub above: Vec<Remark>,
    /// The comment that ends its line.
    pub beside: Option<String>,
}

/// The places at which a line may break, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fold {
    /// A header item, a pane, a leg, a price or the like.
    Part,
    ListItem,
    Or,
    And,
    Comparison,
    Sum,
    Product,
}

/// A comment.
#[derive(Debug)]
pub struct Remark {
    pub text: String,
    pub gap: Gap,
}

/// The white space that the author left before a word or comment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gap {
    pub line_breaks: usize,
    pub indent: usize,
}

/// Every word in the order written, and then an empty one that holds the closing comments.
pub fn gather(document: &Document, text: &str, tokens: &[Token], mut words: Vec<Word>) -> Vec<Word> {
    words.sort_by_key(|word| word.span.start);
    let is_spelled = |token: &Token| {
        let next = words.partition_point(|word| word.span.end <= token.span.start);
        words.get(next).is_some_and(|word| word.span.start <= token.span.start)
    };
    let statement_of = |token: &Token| {
        &document.statements[document.statements.partition_point(|statement| statement.span.end <= token.span.start)]
    };
    let others: Vec<_> =
        tokens.iter().filter(|token| !is_spelled(token)).map(|token| plain(token, statement_of(token))).collect();
    words.extend(others);
    words.sort_by_key(|word| word.span.start);
    words.push(Word { span: Span { start: text.len(), end: text.len(), ..Span::default() }, ..Word::default() });
    space(&mut words);
    place_comments(&mut words, document, text);
    settle_comments(&mut words);
    words
}

/// A keyword or a mark. Operators are spelled already, so a `-` or `/` here is inside a word like `day-loss`.
fn plain(token: &Token, statement: &Statement) -> Word {
    use Kind::{At, Close, CloseBrace, Colon, Comma, Dot, DotDot, Minus, Open, OpenBrace, Slash};
    let text = match token.keyword {
        Some(Keyword::Budget | Keyword::Priority) if matches!(statement.kind, StatementKind::Wake(_)) => {
            token.text.to_uppercase()
        }
        Some(Keyword::Plan | Keyword::Regime) if token.span != statement.keyword => token.text.to_lowercase(),
        Some(keyword) => keyword.spelling().into(),
        None => token.text.to_lowercase(),
    };
    Word {
        span: token.span,
        text,
        joins_previous: matches!(token.kind, Close | CloseBrace | Comma | Colon | Dot | DotDot | Minus | Slash),
        joins_next: matches!(token.kind, Open | OpenBrace | Dot | DotDot | Minus | Slash),
        fold: (token.kind == At || token.keyword.is_some_and(opens_part)).then_some(Fold::Part),
        ..Word::default()
    }
}

fn opens_part(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(
        keyword,
        Budget | Ttl | Repeat | Once | For | Priority | Regime | When | Buy | Sell | Short | Esc | Deliver | From
    ) || matches!(
        keyword,
        Tape | Levels | Chain | Plans | Fills | Journal | Show | Over | Fill | Vs | By | Sweep | Urgent
    )
}

/// Settles what each word's neighbour says about it.
fn space(words: &mut [Word]) {
    for at in 1..words.len() {
        let [before, word] = &mut words[at - 1..=at] else { continue };
        if before.is_open_ended && word.text == ".." {
            (word.joins_previous, word.joins_next) = (false, false);
        }
        word.joins_previous |= before.joins_next;
        word.depth = before.depth + usize::from(before.opens_bracket()) - usize::from(before.closes_bracket());
        if before.text == "," {
            word.fold.get_or_insert(Fold::ListItem);
        }
    }
}

/// Gives each comment to the word that follows it.
fn place_comments(words: &mut [Word], document: &Document, text: &str) {
    let mut comments = document.comments.iter().peekable();
    let mut end = 0;
    let mut gap_before = |span: Span| {
        let gap = Gap::of(text.get(end..span.start).unwrap_or_default());
        end = end.max(span.end);
        gap
    };
    for word in words {
        while let Some(comment) = comments.next_if(|comment| comment.span.start < word.span.start) {
            let gap = gap_before(comment.span);
            word.above.push(Remark { text: comment.text.clone(), gap });
        }
        word.gap = gap_before(word.span);
    }
}

/// Moves comments to where a line may end: past a comma or closing bracket, and before `AND` or `OR`.
fn settle_comments(words: &mut [Word]) {
    let mut carried = Vec::new();
    for at in 1..words.len() {
        let [before, word] = &mut words[at - 1..=at] else { continue };
        carried.append(&mut word.above);
        if matches!(before.fold, Some(Fold::And | Fold::Or)) {
            before.above.append(&mut carried);
        } else if !word.joins_previous || before.opens_bracket() && !word.closes_bracket() {
            word.above.append(&mut carried);
        }
    }
    for at in 1..words.len() {
        if words[at].above.first().is_some_and(|remark| remark.gap.line_breaks == 0) {
            words[at - 1].beside = Some(words[at].above.remove(0).text);
        }
    }
}

impl Word {
    fn opens_bracket(&self) -> bool {
        matches!(self.text.as_str(), "(" | "{")
    }

    fn closes_bracket(&self) -> bool {
        matches!(self.text.as_str(), ")" | "}")
    }

    pub fn has_comments(&self) -> bool {
        !self.above.is_empty() || self.beside.is_some()
    }
}

impl Fold {
    pub fn before(operator: BinaryOp) -> Option<Self> {
        match operator {
            BinaryOp::Or => Some(Self::Or),
            BinaryOp::And => Some(Self::And),
            BinaryOp::Add | BinaryOp::Subtract => Some(Self::Sum),
            BinaryOp::Multiply | BinaryOp::Divide => Some(Self::Product),
            BinaryOp::Held | BinaryOp::Within => None,
            _ => Some(Self::Comparison),
        }
    }
}

impl Gap {
    fn of(space: &str) -> Self {
        let line_breaks = space.matches(['\n', '\r']).count() - space.matches("\r\n").count();
        Self { line_breaks, indent: space.rfind(['\n', '\r']).map_or(0, |last| space.len() - last - 1) }
    }

    pub fn has_blank_line(self) -> bool {
        self.line_breaks > 1
    }
}
