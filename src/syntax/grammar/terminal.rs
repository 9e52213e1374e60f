//! The smallest rules: keywords, punctuation, names, times and days.

use chumsky::input::InputRef;
use chumsky::prelude::*;

use super::{Extra, Miss, Rule, Tokens};
use crate::market::{TimeOfDay, Weekdays, Zone};
use crate::syntax::ast::{Name, Spanned};
use crate::syntax::keyword::Keyword;
use crate::syntax::literal;
use crate::syntax::token::{Kind, Token, leading_name, span_of};

/// A rule from a function that gives a value and the count of tokens that it took.
pub fn scan<'t, O: 't>(read: impl Fn(Tokens<'t>) -> Option<(O, usize)> + 't) -> Rule<'t, O> {
    custom(move |input: &mut InputRef<'t, '_, Tokens<'t>, Extra>| {
        let start = input.cursor();
        let (value, length) = read(input.slice_from(&start..)).ok_or_else(|| Miss::at(*start.inner()))?;
        (0..length).for_each(|_| input.skip());
        Ok(value)
    })
    .boxed()
}

/// One token that has a meaning here.
pub fn one<'t, O: 't>(read: impl Fn(&'t Token<'t>) -> Option<O> + 't) -> Rule<'t, O> {
    scan(move |tokens| Some((read(tokens.first()?)?, 1)))
}

pub fn word<'t>(keyword: Keyword) -> Rule<'t, &'t Token<'t>> {
    one(move |token| token.is(keyword).then_some(token))
}

pub fn mark<'t>(kind: Kind) -> Rule<'t, &'t Token<'t>> {
    one(move |token| (token.kind == kind).then_some(token))
}

/// One of several keywords, each with its meaning.
pub fn word_of<'t, O: Copy + 't>(meanings: &'static [(Keyword, O)]) -> Rule<'t, Spanned<O>> {
    one(move |token| {
        let &(_, value) = meanings.iter().find(|(keyword, _)| token.is(*keyword))?;
        Some(Spanned { value, span: token.span })
    })
}

/// A keyword of several tokens, such as `day-loss`.
pub fn compound<'t>(keyword: Keyword) -> Rule<'t, ()> {
    scan(move |tokens| {
        let (name, length) = leading_name(tokens, None)?;
        name.text.eq_ignore_ascii_case(keyword.spelling()).then_some(((), length))
    })
}

/// A symbol, a path, or the name of a plan, wake or view.
pub fn name<'t>(expected: &'static str) -> Rule<'t, Name> {
    scan(|tokens| leading_name(tokens, None)).due(expected)
}

/// The name of a `LET`, a `PARAM` or a parameter.
pub fn identifier<'t>() -> Rule<'t, Name> {
    one(|token| token.is_identifier().then(|| token.name())).due("a name made of letters, digits and `_`")
}

pub fn time_of_day<'t>() -> Rule<'t, TimeOfDay> {
    one(|token| if token.kind == Kind::Clock { literal::time_of_day(token.text) } else { None })
}

pub fn zone<'t>() -> Rule<'t, Zone> {
    scan(|tokens| {
        tokens.first().filter(|first| first.kind == Kind::Quoted || first.is_identifier() && !first.declared)?;
        let (name, length) = leading_name(tokens, None)?;
        Some((literal::zone(&name.text)?, length))
    })
}

/// `mon,wed-fri` or `daily`. A range may wrap, as `fri-mon` does.
pub fn days<'t>() -> Rule<'t, Weekdays> {
    let day = one(|token| Weekdays::NAMES.iter().position(|name| name.eq_ignore_ascii_case(token.text)));
    let no_range = scan(|tokens| tokens.first().is_none_or(|next| next.kind != Kind::Minus).then_some((None, 0)));
    let last = mark(Kind::Minus).ignore_then(day.clone().due("a day such as `fri`")).map(Some).or(no_range);
    let range = day.then(last).map(|(first, last)| {
        let further = (last.unwrap_or(first) + 7 - first) % 7;
        (first..=first + further).fold(0u8, |days, day| days | 1 << (day % 7))
    });
    let list = range.boxed().list().map(|ranges| Weekdays(ranges.into_iter().fold(0, |days, range| days | range)));
    list.or(word(Keyword::Daily).to(Weekdays(0x7f))).boxed().due("days such as `mon-fri`, `mon,wed` or `daily`")
}

/// The ways in which rules are put together. Each gives a boxed rule, so that all share one type.
pub trait Combine<'t, O: 't>: Sized {
    /// Words what is due where the rule cannot even start.
    fn due(self, expected: &'static str) -> Rule<'t, O>;
    /// The rule after a keyword.
    fn after(self, keyword: Keyword) -> Rule<'t, O>;
    /// One or more, between commas.
    fn list(self) -> Rule<'t, Vec<O>>;
    fn located(self) -> Rule<'t, Spanned<O>>;
}

impl<'t, O: 't> Combine<'t, O> for Rule<'t, O> {
    fn due(self, expected: &'static str) -> Rule<'t, O> {
        self.labelled(expected).boxed()
    }

    fn after(self, keyword: Keyword) -> Rule<'t, O> {
        word(keyword).ignore_then(self).boxed()
    }

    fn list(self) -> Rule<'t, Vec<O>> {
        self.separated_by(mark(Kind::Comma)).at_least(1).collect().boxed()
    }

    fn located(self) -> Rule<'t, Spanned<O>> {
        self.map_with(|value, extra| Spanned { value, span: span_of(extra.slice()) }).boxed()
    }
}

/// The rule, unless one of these keywords comes next.
pub fn unless<'t, O: 't>(keywords: &'static [Keyword], rule: Rule<'t, O>) -> Rule<'t, O> {
    scan(|tokens| (!tokens.first()?.is_any(keywords)).then_some(((), 0))).ignore_then(rule).boxed()
}
