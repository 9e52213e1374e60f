//! Statements. Of a plan or a wake only the opening is here, since each item is a phrase of its own.

use chumsky::prelude::*;

use super::expression::{CLOCK_ZONES, Values};
use super::grade::grade;
use super::terminal::*;
use super::{Item, Rule};
use crate::market::{Calendar, OnClose};
use crate::syntax::ast::*;
use crate::syntax::keyword::Keyword;
use crate::syntax::token::{Kind, leading_name};

const TIMEFRAME: &str = "a timeframe such as `5m`";

pub fn statement<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let plan = name("a name for the plan").map(|name| StatementKind::Plan(Plan { name, clauses: Vec::new() }));
    choice([
        plan.boxed().after(Keyword::Plan),
        definition(values).after(Keyword::Let),
        param(values).after(Keyword::Param),
        input().after(Keyword::Input),
        using(values).map(StatementKind::Using).boxed(),
        import().after(Keyword::Import),
        regime(values).after(Keyword::Regime),
        band(values).after(Keyword::Band),
        values.value(TIMEFRAME).map(StatementKind::BarsInterval).boxed().after(Keyword::BarsInterval),
        active_window().after(Keyword::ActiveWindow),
        risk(values).after(Keyword::Risk),
        view(values).after(Keyword::View),
        wake(values).after(Keyword::Wake),
        grade(values).after(Keyword::Grade),
    ])
    .boxed()
}

fn import<'t>() -> Rule<'t, StatementKind> {
    let names = name("the names to import").list();
    let path = name("a path such as `./shared.kst` or `std/momentum`").after(Keyword::From).due("`FROM` and a path");
    names.then(path).map(|(names, path)| StatementKind::Import(Import { names, path: Some(path) })).boxed()
}

pub fn using<'t>(values: &Values<'t>) -> Rule<'t, Using> {
    let symbol = name("a symbol such as `SPY`");
    let exec = symbol.clone().after(Keyword::Exec).due("`exec` and the symbol to trade");
    let pair =
        symbol.clone().after(Keyword::Signal).then(exec).map(|(signal, exec)| Instruments::Pair { signal, exec });
    let all = mark(Kind::Star).map(|star| Instruments::All(star.span));
    let instruments = pair.or(all).or(symbol.list().map(Instruments::Symbols)).boxed();
    // An unknown word here is far likelier a symbol that lacks its comma.
    let is_expiry = one(|token| (token.declared || matches!(token.kind, Kind::Amount | Kind::Open)).then_some(()));
    let expiry = is_expiry.rewind().ignore_then(values.single.clone()).boxed();
    let kind = word_of(&[
        (Keyword::Crypto, Calendar::Crypto),
        (Keyword::Futures, Calendar::Futures),
        (Keyword::Forex, Calendar::Forex),
    ]);
    let exchange = name("an exchange such as `XLON`").map(Market::On).boxed().after(Keyword::On);
    let market = kind.map(|kind| Market::Of(kind.value)).or(exchange).boxed().located();
    // A name that the document defines is an expiry.
    let is_market = one(|token| (!token.declared || token.is(Keyword::Crypto)).then_some(()));
    let market = is_market.rewind().ignore_then(market).boxed();
    let market_first = market.clone().then(expiry.clone().or_not()).map(|(market, expiry)| (expiry, Some(market)));
    (instruments.then(market_first.or(expiry.or_not().then(market.or_not())).boxed()))
        .map(|(instruments, (expiry, market))| Using { instruments, expiry, market })
        .boxed()
        .after(Keyword::Using)
}

fn assigned<'t>(values: &Values<'t>) -> Rule<'t, Expr> {
    mark(Kind::Assign).due("`=` and a value").ignore_then(values.expression.clone().due("a value")).boxed()
}

fn param<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    (identifier().then(assigned(values)))
        .map(|(name, value)| StatementKind::Param(Definition { name, parameters: Vec::new(), value }))
        .boxed()
}

fn input<'t>() -> Rule<'t, StatementKind> {
    let definition = |name: Name| {
        let value = Expr::new(ExprKind::Column(name.key()), name.span);
        StatementKind::Let(Definition { name, parameters: Vec::new(), value })
    };
    identifier().map(definition).boxed()
}

fn definition<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let close = mark(Kind::Close).due("a comma or a closing bracket");
    let parameters = identifier().list().delimited_by(mark(Kind::Open), close).or_not().map(Option::unwrap_or_default);
    (identifier().then(parameters).then(assigned(values)))
        .map(|((name, parameters), value)| StatementKind::Let(Definition { name, parameters, value }))
        .boxed()
}

pub fn regime_word<'t>(expected: &'static str) -> Rule<'t, Name> {
    unless(&[Keyword::When], scan(|tokens| leading_name(tokens, Some(Kind::Colon)))).due(expected)
}

fn regime<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let tag = regime_word("a regime's name such as `intraday`").then(regime_word("a tag such as `trend`"));
    tag.then(values.trigger().after(Keyword::When).due("`WHEN` and a trigger"))
        .map(|((regime, tag), when)| StatementKind::Regime(Regime { tag: RegimeTag { regime, tag }, when }))
        .boxed()
}

fn band<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let kind = word_of(&[
        (Keyword::Scalp, BandKind::Scalp),
        (Keyword::Day, BandKind::Day),
        (Keyword::Swing, BandKind::Swing),
        (Keyword::Position, BandKind::Position),
    ]);
    let setting = |keyword, expected| word(keyword).then(values.value(expected));
    let setting = choice([
        setting(Keyword::Spacing, "a duration such as `5m`"),
        setting(Keyword::Backstop, "a duration such as `20m`"),
        setting(Keyword::Wakes, "a number of wakes"),
    ]);
    (kind.due("`scalp`, `day`, `swing` or `position`").then(setting.repeated().collect::<Vec<_>>()))
        .map_with(|(kind, settings), extra| {
            let mut band = Band { kind, spacing: None, backstop: None, wakes: None };
            for (word, value) in settings {
                let place = match word.keyword {
                    Some(Keyword::Spacing) => &mut band.spacing,
                    Some(Keyword::Backstop) => &mut band.backstop,
                    _ => &mut band.wakes,
                };
                extra.state().set(place, value, word);
            }
            StatementKind::Band(band)
        })
        .boxed()
}

fn active_window<'t>() -> Rule<'t, StatementKind> {
    let start = time_of_day().located().due("hours such as `09:30-16:00`");
    let end = time_of_day().located().due("the time at which the window ends");
    let hours = start.then_ignore(mark(Kind::Minus).due("a hyphen and the time at which the window ends")).then(end);
    let on_close = word_of(&[(Keyword::Flatten, OnClose::Flatten), (Keyword::Hold, OnClose::Hold)]);
    let on_close =
        on_close.due("`flatten` or `hold`").after(Keyword::OnClose).due("`onClose flatten` or `onClose hold`");
    (days().located().then(hours.boxed()).then(zone().located().due("a time zone")).then(on_close))
        .map(|(((days, (start, end)), zone), on_close)| {
            StatementKind::ActiveWindow(ActiveWindow { days, start, end, zone, on_close })
        })
        .boxed()
}

fn risk<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let halt = mark(Kind::Arrow).due("`-> halt`").then(word(Keyword::Halt).due("`halt`"));
    let loss = values.value("a loss such as `0.8R`");
    let day_loss = compound(Keyword::DayLoss).ignore_then(loss).then_ignore(halt);
    let share = || values.value("a share of equity such as `50%`, or dollars");
    let limit = |kind, amount: Rule<'t, Expr>| amount.map(move |amount| StatementKind::Risk(kind, amount)).boxed();
    choice([
        limit(RiskKind::DayLoss, day_loss.boxed()),
        limit(RiskKind::Shorts, share().after(Keyword::Shorts)),
        limit(RiskKind::Allowance, share().after(Keyword::Allowance)),
        limit(RiskKind::Positions, values.value("a number of positions").after(Keyword::Positions)),
        limit(RiskKind::PerSymbol, compound(Keyword::PerSymbol).ignore_then(share()).boxed()),
        name("a symbol such as `SPY`").list().map(StatementKind::Symbols).boxed().after(Keyword::Symbols),
    ])
    .boxed()
    .due("`allowance`, `day-loss`, `positions`, `per-symbol`, `symbols` or `shorts`")
}

fn view<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    use Keyword::{Budget, Chain, Fills, Journal, Levels, Plans, Show, Tape};
    let single = unless(&[Tape, Levels, Chain, Plans, Fills, Journal, Show, Budget], values.single.clone());
    let tape = single.clone().due(TIMEFRAME).then(single.clone().or_not());
    let plain = |keyword, pane: Pane| word(keyword).to(pane).boxed();
    let pane = choice([
        tape.map(|(timeframe, rows)| Pane::Tape { timeframe, rows }).boxed().after(Tape),
        single.or_not().map(|strikes| Pane::Chain { strikes }).boxed().after(Chain),
        values.expression.clone().due("a value to show").map(Pane::Show).boxed().after(Show),
        plain(Levels, Pane::Levels),
        plain(Plans, Pane::Plans),
        plain(Fills, Pane::Fills),
        plain(Journal, Pane::Journal),
    ]);
    let panes = pane.boxed().located().due("a pane such as `tape 5m` or `levels`").repeated().at_least(1).collect();
    let budget = values.value("a number of tokens").after(Budget);
    (name("a name for the view").then(budget.or_not()).then(panes))
        .map(|((name, budget), panes)| StatementKind::View(View { name, budget, panes }))
        .boxed()
}

fn wake<'t>(values: &Values<'t>) -> Rule<'t, StatementKind> {
    let cause = |keyword, value: Rule<'t, Expr>, cause: fn(Expr) -> WakeCause| value.map(cause).boxed().after(keyword);
    let at_clock = word_of(CLOCK_ZONES).then(values.value("a time of day such as `15:30`"));
    let cause = choice([
        cause(Keyword::When, values.trigger(), WakeCause::When),
        cause(Keyword::InMinutes, values.value("a number of minutes"), WakeCause::InMinutes),
        cause(Keyword::Every, values.value("a duration such as `30m`"), WakeCause::Every),
        at_clock.map(|(zone, time)| WakeCause::AtClock(zone.value, time)).boxed(),
    ]);
    let cause = cause.boxed().located().due("`WHEN`, `inMinutes`, `atClockET`, `atClockUTC` or `every`");
    (name("a name for the wake").then(cause))
        .map(|(name, cause)| {
            StatementKind::Wake(Wake { name, cause, deliver: None, priority: None, budget: None, is_urgent: false })
        })
        .boxed()
}

pub fn wake_item<'t>(values: &Values<'t>) -> Rule<'t, Item> {
    let budget = values.value("a number of wakes").then_ignore(compound(Keyword::WakesPerDay).due("`wakes/day`"));
    choice([
        name("a view's name").map(Item::Deliver).boxed().after(Keyword::Deliver),
        values.value("a whole number").map(Item::WakePriority).boxed().after(Keyword::Priority),
        budget.map(Item::WakeBudget).boxed().after(Keyword::Budget),
        word(Keyword::Urgent).map(|_| Item::Urgent).boxed(),
    ])
    .boxed()
}
