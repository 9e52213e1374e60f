//! The block that heads every frame.
//!
//! No name is ever written next to a number, since a plan called `may` or the symbol `MAR` would
//! then read as a date.

use super::fence;
use crate::market::{Action, Duration, Money, Quantity, Side, SymbolId, Timestamp};
use crate::session::{Fill, InboxEvent, Item, Note, OrderFacts, PlanFacts, PositionFacts, Situation, Woken};
use crate::venue::Kind;
use crate::wording::number::{compact, dollars, duration, gain, price, rounded};
use crate::wording::{Audience, kind};

/// In characters.
const LONGEST_MESSAGE: usize = 300;
const MAX_NAMES: usize = 10;

/// A receipt on one masked line.
pub fn told(note: &Note) -> String {
    fence::excerpt(&Audience::Agent.note(note), LONGEST_MESSAGE)
}

/// The lines about the Session.
pub fn status(now: &Situation, woken: &Woken) -> String {
    let mut lines = vec![clock_line(now, woken)];
    lines.extend(waited_line(now, woken));
    lines.push(risk_line(now));
    lines.extend(
        now.inbox.stand_down.iter().filter(|_| now.is_stood_down).map(|it| format!("STOOD DOWN: {}", told(it))),
    );
    lines.extend(now.inbox.halt.iter().filter(|_| now.is_halted).map(|halt| format!("HALTED: {}", told(halt))));
    lines.extend(now.answer_due_in.map(|wait| format!("your last answer takes effect in {}", duration(wait))));
    lines.extend(now.inbox.delivered.has_flatten.then(|| return_line(now)));
    lines.join("\n")
}

/// The lines that grow with the trading: positions, orders, and what has happened to them.
pub fn book(now: &Situation) -> String {
    let mut lines: Vec<String> = Vec::new();
    let positions = now.plans.iter().filter_map(|plan| Some(position_line(now, plan, plan.position.as_ref()?)));
    let orders = now.plans.iter().flat_map(|plan| plan.orders.iter().map(move |order| order_line(now, plan, order)));
    let (positions, orders): (Vec<_>, Vec<_>) = (positions.collect(), orders.collect());
    lines.extend(positions.is_empty().then(|| if orders.is_empty() { "flat, no orders" } else { "flat" }.into()));
    lines.extend(positions.into_iter().chain(orders));

    let is_said_above = |item: &&Item| match &item.event {
        InboxEvent::Receipt { note: Note::StandDown { .. }, .. } => now.is_stood_down,
        InboxEvent::Receipt { note: Note::Halted { .. }, .. } => now.is_halted,
        _ => false,
    };
    let inbox = &now.inbox.delivered;
    let mut items = inbox.items.iter().filter(|item| !is_said_above(item)).peekable();
    lines.extend(items.peek().map(|_| match inbox.left_out {
        0 => "since last frame:".into(),
        count => format!("since last frame ({} earlier left out):", compact(count as f64)),
    }));
    lines.extend(items.map(|item| item_line(now, item)));
    lines.join("\n")
}

fn clock_line(now: &Situation, woken: &Woken) -> String {
    let zone = now.market.calendar.zone();
    let left =
        |from| format!("time_left {}{}", duration(now.ends - from), if now.ends_flat { " then flatten" } else { "" });
    let trading = match now.opens {
        Some(opens) if opens > now.time => format!("opens in {}; {}", duration(opens - now.time), left(opens)),
        Some(_) => left(now.time),
        None => format!("outside the window; close in {}", duration(now.market.hours.close - now.time)),
    };
    let (day, time) = (now.day, clock(now, now.time));
    format!(
        "d{day} {time} {zone} wake {}; {trading}; wakes left {}",
        woken.names.join(" + "),
        compact(now.wakes_left.into())
    )
}

fn waited_line(now: &Situation, woken: &Woken) -> Option<String> {
    let late = woken.names.iter().zip(&woken.since).filter(|(_, since)| **since < now.time);
    let late = late.map(|(name, &since)| {
        let is_today = since >= now.market.hours.open - Duration::minutes(5);
        let since = if is_today { clock(now, since) } else { "an earlier session".into() };
        let truth = now.is_true(name).map_or("", |is_true| if is_true { ", still true" } else { ", no longer true" });
        format!("{name} since {since}{truth}")
    });
    let late: Vec<_> = late.collect();
    (!late.is_empty()).then(|| format!("waited: {}", late.join("; ")))
}

/// `flatten` closes positions and ends no plan, which an author is apt to forget.
fn return_line(now: &Situation) -> String {
    let is_open = now.opens.is_some() && !now.is_halted;
    let is_today = |plan: &&PlanFacts| is_open && plan.entries_left > 0;
    let plans = now.plans.iter().filter(|plan| !now.is_stood_down && (plan.comes_back || is_today(plan)));
    let (today, later): (Vec<_>, Vec<_>) = plans.partition(is_today);
    let groups = [(today, "this session"), (later, "next session")].into_iter().filter(|(plans, _)| !plans.is_empty());
    let groups = groups.map(|(plans, when)| {
        let names: Vec<_> = plans.iter().take(MAX_NAMES).map(|plan| &*plan.name).collect();
        let more = plans.len() - names.len();
        let more = if more > 0 { format!(" and {} more", compact(more as f64)) } else { String::new() };
        format!("{}{more} {when}", names.join(", "))
    });
    match groups.collect::<Vec<_>>().join("; ") {
        none if none.is_empty() => "after flatten, no plan will enter again".into(),
        plans => format!("after flatten, will enter again if triggered: {plans}"),
    }
}

fn risk_line(now: &Situation) -> String {
    let (used, left) = (in_r(now, now.risk_used), in_r(now, (now.r_usd - now.risk_used).max(Money::ZERO)));
    let halt = now.day_loss.map_or(String::new(), |loss| format!(" (halt at {})", gain(-loss)));
    let (pnl, cash, r_usd) = (gain(now.pnl), dollars(now.cash), dollars(now.r_usd));
    format!("session pnl {pnl}{halt}; cash {cash}; risk used {used} left {left} (R={r_usd})")
}

fn position_line(now: &Situation, plan: &PlanFacts, position: &PositionFacts) -> String {
    let delta = position.delta.map(|delta| delta.to_f64().map_or("unknown".into(), |delta| rounded(delta, 2)));
    let delta = delta.map_or(String::new(), |delta| format!(" delta {delta}"));
    let mut line = format!(
        "position {}: {}; basis {}{} mark {} pnl {}{delta}; ",
        plan.name,
        legs(now, plan.exec, &position.legs, ["long", "short"]),
        price(position.basis),
        if position.is_credit { " credit" } else { "" },
        price(position.mark),
        gain(position.pnl),
    );
    let trailing = if position.trails { " trailing" } else { "" };
    line += &position.stop.map_or("no STOP".into(), |stop| format!("STOP {}{trailing}", price(stop)));
    for &(level, units) in &position.targets {
        let part = if units < position.units { format!(" for {}", compact(units.to_f64())) } else { String::new() };
        line += &format!(" TP {}{part}", price(level));
    }
    line
}

fn order_line(now: &Situation, plan: &PlanFacts, order: &OrderFacts) -> String {
    if order.legs.is_empty() {
        let awaited = if order.awaits_exits { "exits to free what it needs" } else { "the chain to be quoted" };
        return format!("order {}: waits for {awaited}", plan.name);
    }
    let limit = match order.kind {
        Kind::Limit(limit) if order.legs.len() == 1 => price(order.side.signed(limit)),
        Kind::Limit(limit) => {
            format!("{} {}", price(order.side.signed(limit)), if order.side == Side::Buy { "debit" } else { "credit" })
        }
        Kind::Stop(stop) => format!("stop {}", price(order.side.signed(stop))),
        Kind::OnClose => "moc".into(),
        Kind::Unpriced => "a price not yet known".into(),
        _ => "mkt".into(),
    };
    let legs = legs(now, plan.exec, &order.legs, ["buy", "sell"]);
    format!("order {}: {legs} @ {limit} ({})", plan.name, order.reason.name())
}

pub fn item_line(now: &Situation, item: &Item) -> String {
    let what = match &item.event {
        InboxEvent::Fill(fill) => fill_text(now, fill),
        InboxEvent::Trade { plan, pnl } => format!("closed {plan}: pnl {}", gain(*pnl)),
        InboxEvent::Action(symbol, Action::Split(ratio)) => {
            format!(
                "{symbol}: split, {} for {}; its earlier prices are restated",
                compact(ratio.new as f64),
                compact(ratio.old as f64)
            )
        }
        InboxEvent::Action(symbol, Action::Dividend(amount)) => {
            format!("{symbol}: dividend of ${} a share; its earlier prices are restated", price(*amount))
        }
        InboxEvent::Action(symbol, Action::Roll(step)) => {
            let side = if step.0 < 0 { "lower" } else { "higher" };
            format!(
                "{symbol}: rolled to a contract {} {side}; its earlier prices and levels moved too",
                price(step.abs())
            )
        }
        InboxEvent::Receipt { note, count: 1 } => format!("{}: {}", kind(note), told(note)),
        InboxEvent::Receipt { note, count } => format!("{} x{}: {}", kind(note), compact(*count as f64), told(note)),
    };
    format!("{} {what}", moment(now, item.day.into(), &clock(now, item.time)))
}

fn fill_text(now: &Situation, fill: &Fill) -> String {
    let traded = now.market.find(&fill.symbol).map_or(String::new(), |symbol| {
        let exec = now.market[symbol].option.as_ref().map_or(symbol, |option| option.underlier);
        legs(now, exec, &[(symbol, if fill.side == Side::Buy { fill.qty } else { -fill.qty })], ["buy", "sell"])
    });
    format!("fill {}: {traded} @ {} ({})", fill.plan, price(fill.price), fill.reason.name())
}

/// As in `SPY short 1 510P 2dte, long 1 505P 2dte`.
fn legs(now: &Situation, exec: SymbolId, legs: &[(SymbolId, Quantity)], [plus, minus]: [&str; 2]) -> String {
    let legs = legs.iter().map(|&(symbol, qty)| {
        let contract = match &now.market[symbol].option {
            Some(option) if option.expiry.date < now.market.hours.date => {
                format!(" {}{} expired", option.contract.strike, option.contract.right.letter())
            }
            Some(_) => format!(" {}", now.market.label(symbol)),
            None => String::new(),
        };
        format!("{} {}{contract}", if qty < Quantity::ZERO { minus } else { plus }, compact(qty.abs().to_f64()))
    });
    format!("{} {}", now.market.name(exec), legs.collect::<Vec<_>>().join(", "))
}

pub fn in_r(now: &Situation, money: Money) -> String {
    rounded(money.to_f64() / now.r_usd.to_f64(), 3) + "R"
}

pub fn clock(now: &Situation, time: Timestamp) -> String {
    now.market.calendar.zone().time_of_day(time).to_string()
}

/// A time of day, after its Session unless that is this one.
pub fn moment(now: &Situation, day: i64, clock: &str) -> String {
    if day == i64::from(now.day) { clock.into() } else { format!("d{day} {clock}") }
}
