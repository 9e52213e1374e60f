//! The `GRADE` statement.

use chumsky::prelude::*;

use super::Rule;
use super::expression::Values;
use super::terminal::{Combine, identifier, mark, name, scan, word, word_of};
use crate::market::Date;
use crate::syntax::ast::{Grade, Name, Spanned, StatementKind, Sweep, SweepValues, Versus};
use crate::syntax::keyword::Keyword;
use crate::syntax::literal;
use crate::syntax::token::{Kind, Token, leading_name};

enum Part<'t> {
    Over(&'t Token<'t>, Spanned<(Date, Date)>),
    Fill(&'t Token<'t>, Name),
    Versus(Spanned<Versus>),
    By(Vec<Name>),
    Sweep(Box<Sweep>),
}

pub fn grade<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let plan = name("a plan's name").after(Keyword::Plan).or(name("`all` or a plan's name"));
    let subject = word(Keyword::All).to(None).or(plan.map(Some)).boxed();
    let versus =
        word_of(&[(Keyword::Ungated, Versus::Ungated), (Keyword::Null, Versus::Null), (Keyword::Hold, Versus::Hold)]);
    let model = name("a fill model such as `touch-v1`");
    let part = choice([
        word(Keyword::Over).then(dates()).map(|(word, dates)| Part::Over(word, dates)).boxed(),
        word(Keyword::Fill).then(model).map(|(word, model)| Part::Fill(word, model)).boxed(),
        versus.due("`ungated`, `null` or `hold`").after(Keyword::Vs).map(Part::Versus).boxed(),
        name("something to split by, such as `weekday`").list().after(Keyword::By).map(Part::By).boxed(),
        sweep(values).map(|sweep| Part::Sweep(sweep.into())).boxed(),
    ]);
    (subject.then(part.repeated().collect::<Vec<_>>()))
        .map_with(|(plan, parts), extra| {
            let mut grade = Grade { plan, ..Grade::default() };
            for part in parts {
                match part {
                    Part::Over(word, dates) => extra.state().set(&mut grade.over, dates, word),
                    Part::Fill(word, model) => extra.state().set(&mut grade.fill, model, word),
                    Part::Versus(versus) => grade.versus.push(versus),
                    Part::By(dimensions) => grade.by.extend(dimensions),
                    Part::Sweep(sweep) => grade.sweeps.push(*sweep),
                }
            }
            StatementKind::Grade(grade)
        })
        .boxed()
}

fn dates<'t>() -> Rule<'t, Spanned<(Date, Date)>> {
    let period = scan(|tokens| {
        let (name, length) = leading_name(tokens, Some(Kind::DotDot))?;
        Some((literal::period(&name.text)?, length))
    });
    let period = period.due("a date such as `2024`, `2024-06` or `2024-06-28`");
    (period.clone().then(mark(Kind::DotDot).ignore_then(period).or_not()))
        .map(|(first, last)| (first.0, last.unwrap_or(first).1))
        .boxed()
        .located()
}

fn sweep<'t>(values: &Values<'t>) -> Rule<'t, Sweep> {
    let value = values.single.clone().due("a value to try");
    let ends = value.clone().then_ignore(mark(Kind::DotDot)).then(value.clone()).boxed();
    let range = ends.then(value.clone().after(Keyword::Step).or_not());
    let range = range.map(|((from, to), step)| SweepValues::Range { from, to, step });
    (identifier().then(range.or(value.list().map(SweepValues::List))).boxed().after(Keyword::Sweep).located())
        .map(|Spanned { value: (param, values), .. }| Sweep { param, values })
        .boxed()
}
