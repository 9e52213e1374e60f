//! A plan's header items and clauses, with their tickets and prices.

use chumsky::prelude::*;

use super::Rule;
use super::expression::{Values, sign};
use super::statement::{regime_word, using};
use super::terminal::{Combine, mark, name, one, unless, word, word_of};
use crate::diagnostic::Span;
use crate::market::Right;
use crate::syntax::ast::{Spanned, *};
use crate::syntax::keyword::Keyword;
use crate::syntax::literal;
use crate::syntax::token::{Kind, Token, span_of};

const ORDER: &str = "`buy`, `sell`, `short` or `hold`";

pub fn clause<'t>(values: &Values<'t>) -> Rule<'t, ClauseKind> {
    let pricing = pricing(values);
    let ticket = ticket(values, pricing.clone());
    let exit = (values.trigger().then(part(values, pricing.clone()))).map(|(when, (frac, pricing))| ClauseKind::Exit {
        when,
        frac,
        pricing,
    });
    let simple = |keyword, value: Rule<'t, Expr>, kind: fn(Expr) -> ClauseKind| value.map(kind).boxed().after(keyword);
    choice([
        simple(Keyword::Budget, values.value("a budget such as `0.5R`"), ClauseKind::Budget),
        simple(Keyword::When, values.trigger(), ClauseKind::When),
        hold(values, pricing.clone())
            .or(ticket.clone())
            .boxed()
            .due(ORDER)
            .map(ClauseKind::Do)
            .boxed()
            .after(Keyword::Do),
        stop(values).after(Keyword::Stop),
        target(values, pricing.clone()).after(Keyword::Tp),
        exit.boxed().after(Keyword::Exit),
        ttl(values).after(Keyword::Ttl),
        simple(Keyword::Repeat, values.value("a number of entries"), ClauseKind::Repeat),
        word(Keyword::Once).to(ClauseKind::Once).boxed(),
        simple(Keyword::For, values.value("a number of days such as `3d`"), ClauseKind::For),
        simple(Keyword::Priority, values.value("a whole number"), ClauseKind::Priority),
        gate().after(Keyword::Regime),
        using(values).map(ClauseKind::Using).boxed(),
        ticket.clone().map(ClauseKind::Also).boxed().after(Keyword::Also),
        (triggered(values, ticket.clone(), "the most times that it may add"))
            .map(|((when, ticket), max)| ClauseKind::Reload { when, ticket, max })
            .boxed()
            .after(Keyword::Reload),
        (triggered(values, ticket.clone(), "the most times that it may roll"))
            .map(|((when, ticket), max)| ClauseKind::Roll { when, ticket, max })
            .boxed()
            .after(Keyword::Roll),
        write(values, pricing),
        simple(Keyword::Invalidate, values.trigger(), ClauseKind::Invalidate),
        simple(Keyword::CancelIf, values.trigger(), ClauseKind::CancelIf),
        name("the name of the plan to arm").map(ClauseKind::Arm).boxed().after(Keyword::Arm),
    ])
    .boxed()
}

fn ttl<'t>(values: &Values<'t>) -> Rule<'t, ClauseKind> {
    let after = mark(Kind::Plus).then(values.value("a duration such as `45m`"));
    let is_duration = |token: &Token| matches!(literal::amount(token.text), Some(Literal::Duration { .. }));
    let at = one(move |token| (!is_duration(token)).then_some(())).rewind().ignore_then(values.sum.clone());
    after
        .map(|(plus, value)| ClauseKind::Ttl { plus: Some(plus.span), value })
        .or(at.map(|value| ClauseKind::Ttl { plus: None, value }))
        .boxed()
        .due("a time such as `15:30` or a duration such as `+45m`")
}

fn gate<'t>() -> Rule<'t, ClauseKind> {
    let tag = regime_word("a regime's name")
        .then_ignore(mark(Kind::Colon).due("a colon and a tag"))
        .then(regime_word("a tag such as `trend`"))
        .map(|(regime, tag)| RegimeTag { regime, tag });
    let open = mark(Kind::OpenBrace).due("a gate such as `{intraday: trend}`");
    tag.boxed().list().delimited_by(open, mark(Kind::CloseBrace).due("a closing brace")).map(ClauseKind::Regime).boxed()
}

/// `WHEN trigger ticket max n`.
fn triggered<'t>(
    values: &Values<'t>,
    ticket: Rule<'t, Ticket>,
    max: &'static str,
) -> Rule<'t, ((Expr, Ticket), Option<Expr>)> {
    let when = unless(&[Keyword::Buy, Keyword::Sell], values.trigger()).due("a trigger such as `spot < VWAP`");
    let max = values.value(max).after(Keyword::Max);
    when.after(Keyword::When).due("`WHEN` and a trigger").then(ticket).then(max.or_not()).boxed()
}

fn write<'t>(values: &Values<'t>, pricing: Rule<'t, Pricing>) -> Rule<'t, ClauseKind> {
    let size = values.single.clone().due("a count of calls");
    let option = option_leg(values).due("a strike such as `30delta`, and `C`").map(Some).boxed();
    (leg(word_of(&[(Keyword::Write, Side::Sell)]), size, option).then(pricing.or_not()))
        .map(|(leg, pricing)| ClauseKind::Write(Ticket { hold: None, legs: vec![leg], pricing }))
        .boxed()
}

fn level<'t>(value: Rule<'t, Expr>) -> Rule<'t, Level> {
    let peg = word_of(&[(Keyword::Peg, true), (Keyword::Fix, false)]);
    value.then(peg.or_not()).map(|(value, peg)| Level { value, peg }).boxed()
}

/// A `frac` and a price, in either order. Both may be left out.
fn part<'t>(values: &Values<'t>, pricing: Rule<'t, Pricing>) -> Rule<'t, (Option<Expr>, Option<Pricing>)> {
    let frac = values.value("a share of the position such as `0.5`").after(Keyword::Frac);
    let frac_first = frac.clone().then(pricing.clone().or_not()).map(|(frac, pricing)| (Some(frac), pricing));
    let price_first = pricing.then(frac.or_not()).map(|(pricing, frac)| (frac, Some(pricing)));
    frac_first.or(price_first).boxed().or_not().map(Option::unwrap_or_default).boxed()
}

fn target<'t>(values: &Values<'t>, pricing: Rule<'t, Pricing>) -> Rule<'t, ClauseKind> {
    (level(values.value("a level such as `+1%`, `2x` or a price")).then(part(values, pricing)))
        .map(|(level, (frac, pricing))| ClauseKind::Tp { level, frac, pricing })
        .boxed()
}

fn stop<'t>(values: &Values<'t>) -> Rule<'t, ClauseKind> {
    let trailing = word(Keyword::Trail).then(level(values.value("a distance such as `0.5%` or `2 * atr(14, 5m)`")));
    let is_level = one(|token| (token.declared || !token.is(Keyword::Trail)).then_some(())).rewind();
    let level = trailing
        .map(|(trail, level)| (Some(trail.span), level))
        .or(is_level.ignore_then(level(values.sum.clone())).map(|level| (None, level)));
    let when = values.trigger().after(Keyword::When).located();
    (level.boxed().due("a level such as `-1%` or a price").then(when.or_not()))
        .map(|((trail, level), when)| ClauseKind::Stop { trail, level, when })
        .boxed()
}

fn ticket<'t>(values: &Values<'t>, pricing: Rule<'t, Pricing>) -> Rule<'t, Ticket> {
    let side = word_of(&[(Keyword::Buy, Side::Buy), (Keyword::Sell, Side::Sell), (Keyword::Short, Side::Sell)]);
    let side = side.due("`buy`, `sell` or `short`");
    let size = values.single.clone().due("a size such as `100`, `$5000` or `0.2R`");
    let legs = leg(side, size, option_leg(values).or_not().boxed()).list();
    legs.then(pricing.or_not()).map(|(legs, pricing)| Ticket { hold: None, legs, pricing }).boxed()
}

fn hold<'t>(values: &Values<'t>, pricing: Rule<'t, Pricing>) -> Rule<'t, Ticket> {
    let size = values.value("a size such as `50%`, `$5000` or `100`");
    let short = word(Keyword::Short).then(size.clone()).map(|(word, size)| (Some(word.span), size));
    let long = one(|token| (token.declared || !token.is(Keyword::Short)).then_some(())).rewind().ignore_then(size);
    let size = short.or(long.map(|size| (None, size))).boxed().due("a size such as `50%`, `$5000` or `100`");
    (word(Keyword::Hold).then(size).then(pricing.or_not()))
        .map(|((hold, (short, size)), pricing)| {
            let value = if short.is_some() { Side::Sell } else { Side::Buy };
            let (side, span) = (Spanned { value, span: short.unwrap_or(hold.span) }, hold.span.to(size.span));
            let leg = Leg { side, is_short: short.is_some(), size, option: None, span };
            Ticket { hold: Some(hold.span), legs: vec![leg], pricing }
        })
        .boxed()
}

fn leg<'t>(side: Rule<'t, Spanned<Side>>, size: Rule<'t, Expr>, option: Rule<'t, Option<OptionLeg>>) -> Rule<'t, Leg> {
    (side.then(size).then(option))
        .map_with(|((side, size), option), extra| {
            let tokens: &[Token] = extra.slice();
            Leg { side, is_short: tokens[0].is(Keyword::Short), size, option, span: span_of(tokens) }
        })
        .boxed()
}

fn option_leg<'t>(values: &Values<'t>) -> Rule<'t, OptionLeg> {
    let right = word_of(&[(Keyword::Call, Right::Call), (Keyword::Put, Right::Put)]).due("`C` or `P`");
    let joined = sign().or_not().then(one(joined_strike)).map(|(sign, (strike, right))| match sign {
        Some(sign) => {
            let span = sign.span.to(strike.span);
            (Expr::new(ExprKind::Unary(sign, strike.into()), span), right)
        }
        None => (strike, right),
    });
    let single = unless(&[Keyword::Max, Keyword::Buy, Keyword::Sell], values.single.clone());
    (joined.or(single.clone().then(right)).boxed().then(single.or_not()))
        .map(|((strike, right), expiry)| OptionLeg { strike, right, expiry })
        .boxed()
}

/// `520C`, which anywhere else would be a distance in cents.
fn joined_strike(token: &Token) -> Option<(Expr, Spanned<Right>)> {
    let (digits, letter) = literal::split_unit(token.text);
    let value = match Keyword::find(letter) {
        Some(Keyword::Call) => Right::Call,
        Some(Keyword::Put) => Right::Put,
        _ => return None,
    };
    let cut = token.span.end.saturating_sub(1).max(token.span.start);
    let strike = Expr::new(ExprKind::Literal(literal::amount(digits)?), Span { end: cut, ..token.span });
    Some((strike, Spanned { value, span: Span { start: cut, ..token.span } }))
}

enum Modifier<'t> {
    Peg(&'t Token<'t>),
    Bound(&'t Token<'t>, Expr),
    Escalation(Escalation),
}

fn pricing<'t>(values: &Values<'t>) -> Rule<'t, Pricing> {
    let price = values.value("a price such as `mid`, `ask - 2c` or `mkt`");
    let after = values.single.clone().due("a duration such as `30s`");
    let escalation = price.clone().then(after).boxed().after(Keyword::Esc).located();
    let modifier = choice([
        word(Keyword::Peg).or(word(Keyword::Fix)).map(Modifier::Peg).boxed(),
        (word(Keyword::Cap).or(word(Keyword::Floor)).then(price.clone()))
            .map(|(word, price)| Modifier::Bound(word, price))
            .boxed(),
        escalation
            .map(|Spanned { value: (limit, after), .. }| Modifier::Escalation(Escalation { limit, after }))
            .boxed(),
    ]);
    let stop = word(Keyword::Stop).map(|word| word.span).or_not();
    (mark(Kind::At).ignore_then(stop.then(price)).then(modifier.repeated().collect::<Vec<_>>()))
        .map_with(|((stop, limit), modifiers), extra| {
            let mut pricing = Pricing { stop, limit, peg: None, cap: None, floor: None, escalations: Vec::new() };
            let notes = extra.state();
            for modifier in modifiers {
                match modifier {
                    Modifier::Peg(word) => {
                        notes.set(&mut pricing.peg, Spanned { value: word.is(Keyword::Peg), span: word.span }, word);
                    }
                    Modifier::Bound(word, price) if word.is(Keyword::Cap) => notes.set(&mut pricing.cap, price, word),
                    Modifier::Bound(word, price) => notes.set(&mut pricing.floor, price, word),
                    Modifier::Escalation(escalation) => pricing.escalations.push(escalation),
                }
            }
            pricing
        })
        .boxed()
}
