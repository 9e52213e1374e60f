//! The block that heads every frame.
//!
//! No name is ever written next to a number, since a plan called `may` or the symbol `MAR` would
//! then read as a date.

use super::number::{compact, dollars, duration, gain, price, rounded};
use super::retold;
use crate::check::typed::Side;
use crate::market::{Calendar, Money, Quantity, SymbolId, Timestamp};
use crate::session::{Fill, InboxEvent, Item, Limit, OrderFacts, PlanFacts, PositionFacts, Situation};

pub fn write(now: &Situation, names: &[String]) -> String {
    let mut lines = vec![clock_line(now, names), risk_line(now)];
    lines.extend(now.is_stood_down.then(|| format!("STOOD DOWN: {}", retold(&now.inbox.stand_down))));
    lines.extend(now.is_halted.then(|| format!("HALTED: {}", retold(&now.inbox.halt))));
    lines.extend(now.answer_due_in.map(|wait| format!("your last answer takes effect in {}", duration(wait))));
    let positions = now.plans.iter().filter_map(|plan| Some(position_line(now, plan, plan.position.as_ref()?)));
    let orders = now.plans.iter().flat_map(|plan| plan.orders.iter().map(move |order| order_line(now, plan, order)));
    let (positions, orders): (Vec<_>, Vec<_>) = (positions.collect(), orders.collect());
    lines.extend(positions.is_empty().then(|| if orders.is_empty() { "flat, no orders" } else { "flat" }.into()));
    lines.extend(positions.into_iter().chain(orders));

    let is_said_above = |item: &&Item| match &item.event {
        InboxEvent::Receipt { kind, .. } => {
            (kind == "stand_down" && now.is_stood_down) || (kind == "halted" && now.is_halted)
        }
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

fn clock_line(now: &Situation, names: &[String]) -> String {
    let zone = if now.market.calendar == Calendar::Crypto { "UTC" } else { "ET" };
    let left =
        |from| format!("time_left {}{}", duration(now.ends - from), if now.ends_flat { " then flatten" } else { "" });
    let trading = match now.opens {
        Some(opens) if opens > now.time => format!("opens in {}; {}", duration(opens - now.time), left(opens)),
        Some(_) => left(now.time),
        None => format!("outside the window; close in {}", duration(now.market.hours.close - now.time)),
    };
    let (day, time) = (now.day, clock(now, now.time));
    format!("d{day} {time} {zone} wake {}; {trading}; wakes left {}", names.join(" + "), compact(now.wakes_left.into()))
}

fn risk_line(now: &Situation) -> String {
    let (used, left) = (in_r(now, now.risk_used), in_r(now, (now.r_usd - now.risk_used).max(Money::ZERO)));
    let halt = now.day_loss.map_or(String::new(), |loss| format!(" (halt at {})", gain(-loss)));
    let (pnl, cash, r_usd) = (gain(now.pnl), dollars(now.cash), dollars(now.r_usd));
    format!("session pnl {pnl}{halt}; cash {cash}; risk used {used} left {left} (R={r_usd})")
}

fn position_line(now: &Situation, plan: &PlanFacts, position: &PositionFacts) -> String {
    let mut line = format!(
        "position {}: {}; basis {}{} mark {} pnl {}; ",
        plan.name,
        legs(now, plan.exec, &position.legs, ["long", "short"]),
        price(position.basis),
        if position.is_credit { " credit" } else { "" },
        price(position.mark),
        position.pnl.map_or("unknown".into(), gain),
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
        return format!("order {}: waits for the chain to be quoted", plan.name);
    }
    let limit = match order.limit {
        Limit::Market => "mkt".into(),
        Limit::At(limit) if order.legs.len() == 1 => price(limit),
        Limit::At(limit) => format!("{} {}", price(limit), if order.side == Side::Buy { "debit" } else { "credit" }),
        Limit::Unknown => "a price not yet known".into(),
    };
    let legs = legs(now, plan.exec, &order.legs, ["buy", "sell"]);
    format!("order {}: {legs} @ {limit} ({})", plan.name, order.reason.name())
}

pub fn item_line(now: &Situation, item: &Item) -> String {
    let what = match &item.event {
        InboxEvent::Fill(fill) => fill_text(now, fill),
        InboxEvent::Trade { plan, pnl } => format!("closed {plan}: pnl {}", gain(*pnl)),
        InboxEvent::Receipt { kind, count: 1, message } => format!("{kind}: {}", retold(message)),
        InboxEvent::Receipt { kind, count, message } => {
            format!("{kind} x{}: {}", compact(*count as f64), retold(message))
        }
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
