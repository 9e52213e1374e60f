//! The grammar of one phrase, in chumsky. It accepts only what is right; `mend` knows the usual slips.

mod clause;
mod expression;
mod grade;
mod statement;
mod terminal;

use chumsky::DefaultExpected;
use chumsky::error::{Error, LabelError};
use chumsky::extra::SimpleState;
use chumsky::prelude::*;
use chumsky::util::MaybeRef;

use super::ast::{ClauseKind, Expr, Name, StatementKind};
use super::limits;
use super::phrase::{Head, Phrase};
use super::token::Token;
use crate::diagnostic::{Diagnostic, Span};

type Tokens<'t> = &'t [Token<'t>];
type Extra = extra::Full<Miss, SimpleState<Notes>, ()>;
/// Every rule is boxed, which keeps the types small and the build quick.
type Rule<'t, Output> = Boxed<'t, 't, Tokens<'t>, Output, Extra>;

/// Built once for a document.
pub struct Grammar<'t> {
    statement: Rule<'t, Item>,
    clause: Rule<'t, Item>,
    wake_item: Rule<'t, Item>,
    expression: Rule<'t, Item>,
    /// Whether the text is one expression rather than a document.
    is_expression: bool,
}

/// What a phrase means.
pub enum Item {
    Statement(Box<StatementKind>),
    Clause(Box<ClauseKind>),
    Deliver(Name),
    WakePriority(Expr),
    WakeBudget(Expr),
    Urgent,
    Expression(Expr),
}

/// The furthest that the parser came in a phrase that is wrong.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The token that did not fit, or the count of tokens if one is lacking.
    pub at: usize,
    /// What was due there, in a trader's words.
    pub expected: Option<&'static str>,
    /// Whether the tokens before it are a whole phrase.
    pub could_end: bool,
}

/// Faults that do not stop the parser.
#[derive(Default)]
struct Notes {
    too_deep: Option<Span>,
    repeats: Vec<Diagnostic>,
}

pub enum Outcome {
    Whole(Item, Vec<Diagnostic>),
    Missed(Miss),
}

impl<'t> Grammar<'t> {
    pub fn new(is_expression: bool) -> Self {
        let values = expression::Values::new();
        Self {
            statement: statement::statement(&values).map(|kind| Item::Statement(kind.into())).boxed(),
            clause: clause::clause(&values).map(|kind| Item::Clause(kind.into())).boxed(),
            wake_item: statement::wake_item(&values),
            expression: values.expression.map(Item::Expression).boxed(),
            is_expression,
        }
    }

    pub fn is_expression(&self) -> bool {
        self.is_expression
    }

    /// Fails only at a limit.
    pub fn parse(&self, phrase: Phrase<'t>) -> Result<Outcome, Box<Diagnostic>> {
        limits::check_brackets(phrase.tokens)?;
        let rule = match phrase.head {
            _ if self.is_expression => &self.expression,
            Head::Statement(_) => &self.statement,
            Head::Clause(_) => &self.clause,
            Head::WakeItem(_) => &self.wake_item,
            Head::Stray => return Ok(Outcome::Missed(Miss::at(0))),
        };
        let mut notes = SimpleState(Notes::default());
        let result = rule.parse_with_state(phrase.tokens, &mut notes).into_result();
        match (notes.0.too_deep, result) {
            (Some(span), _) => Err(limits::too_deep(span)),
            (None, Ok(item)) => Ok(Outcome::Whole(item, notes.0.repeats)),
            (None, Err(misses)) => Ok(Outcome::Missed(misses[0])),
        }
    }
}

impl Notes {
    /// Fills a place that may be filled only once.
    fn set<T>(&mut self, place: &mut Option<T>, value: T, word: &Token) {
        if place.replace(value).is_some() {
            let error = Diagnostic::error("E0104", word.span, format!("`{}` is already settled here", word.text));
            self.repeats.push(error.label("this is the second time").help("keep one of the two"));
        }
    }
}

impl Miss {
    fn at(at: usize) -> Self {
        Self { at, expected: None, could_end: false }
    }
}

impl<'t> Error<'t, Tokens<'t>> for Miss {
    /// What is required is tried after what is optional, so the later wording wins.
    fn merge(self, later: Self) -> Self {
        Self { at: self.at, expected: later.expected.or(self.expected), could_end: self.could_end || later.could_end }
    }
}

impl<'t> LabelError<'t, Tokens<'t>, DefaultExpected<'t, Token<'t>>> for Miss {
    fn expected_found<E>(expected: E, _: Option<MaybeRef<'t, Token<'t>>>, span: SimpleSpan) -> Self
    where
        E: IntoIterator<Item = DefaultExpected<'t, Token<'t>>>,
    {
        let could_end = expected.into_iter().any(|expected| matches!(expected, DefaultExpected::EndOfInput));
        Self { could_end, ..Self::at(span.start) }
    }
}

impl<'t> LabelError<'t, Tokens<'t>, &'static str> for Miss {
    fn expected_found<E>(expected: E, _: Option<MaybeRef<'t, Token<'t>>>, span: SimpleSpan) -> Self
    where
        E: IntoIterator<Item = &'static str>,
    {
        Self { expected: expected.into_iter().next(), ..Self::at(span.start) }
    }

    fn label_with(&mut self, expected: &'static str) {
        self.expected = Some(expected);
    }
}
