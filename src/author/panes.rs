//! The panes that are a line or a plain list: `levels`, `plans`, `fills`, `journal` and `show`.

use std::cell::OnceCell;

use super::conversation::LONGEST_NOTE;
use super::fit::Block;
use super::head::{clock, in_r, item_line, moment};
use super::{JournalEntry, fence};
use crate::bytecode::Shown;
use crate::check::typed::Type;
use crate::market::{Duration, Price, SymbolId, TimeOfDay};
use crate::series::{Instrument, Print, Value};
use crate::session::{PlanFacts, Situation};
use crate::wording::number::{compact, dollars, duration, estimate, price, rough, rounded};

const MAX_NOTES: usize = 20;

/// Each level goes by the name that a document reads it by. Those that are unknown are left out.
pub fn levels<'a>(now: &'a Situation, symbol: SymbolId) -> Block<'a> {
    Block::new("levels", 1, move |_| levels_line(now, symbol))
}

fn levels_line(now: &Situation, symbol: SymbolId) -> String {
    let (instrument, quote) = (&now.market[symbol], now.market.live_quote(symbol, now.time));
    let (today, prior) = days(instrument);
    let of = |day: Option<Print>, field: fn(Print) -> Price| day.map(field).map(price);
    let levels = [
        ("spot", instrument.spot.map(price)),
        ("bid", quote.bid().map(price)),
        ("ask", quote.ask().map(price)),
        ("open", of(today, |day| day.open)),
        ("HOD", of(today, |day| day.high)),
        ("LOD", of(today, |day| day.low)),
        ("VWAP", today.and(instrument.vwap().to_f64()).filter(|vwap| vwap.is_finite()).map(estimate)),
        ("prior_close", of(prior, |day| day.close)),
        ("prior_high", of(prior, |day| day.high)),
        ("prior_low", of(prior, |day| day.low)),
    ];
    let known: String =
        levels.iter().filter_map(|(name, level)| Some([" ", name, " ", level.as_ref()?])).flatten().collect();
    let known = if known.is_empty() { " no price yet" } else { &known };
    format!("levels {}:{known}", now.market.name(symbol))
}

/// This Session so far, and the one before. A daily bar that a wake meets is always the last Session's.
pub fn days(instrument: &Instrument) -> (Option<Print>, Option<Print>) {
    match instrument.today.as_ref().map(|day| day.bar) {
        Some(day) if day.is_daily() => (None, Some(day)),
        today => (today, instrument.prior),
    }
}

pub fn plans<'a>(now: &'a Situation) -> Block<'a> {
    if now.plans.is_empty() {
        return Block::line("plans", "plans: none".into());
    }
    let lines = vec![OnceCell::new(); now.plans.len()];
    Block::new("plans", now.plans.len(), move |kept| {
        let lines = now.plans[..kept].iter().zip(&lines).map(|(plan, line)| line.get_or_init(|| plan_line(now, plan)));
        Vec::from_iter(lines.map(String::as_str)).join("\n")
    })
}

fn plan_line(now: &Situation, plan: &PlanFacts) -> String {
    let mut line = format!("plan {}: {}", plan.name, plan.state);
    if plan.entries_left > 0 {
        line += &format!("; budget {}", in_r(now, plan.budget));
        line.extend(plan.deadline.map(|deadline| format!(" ttl {}", clock(now, deadline))));
        line.extend((plan.entries_left > 1).then(|| format!(" entries left {}", compact(plan.entries_left.into()))));
    }
    line
}

pub fn fills<'a>(now: &Situation) -> Block<'a> {
    Block::list("fills", now.inbox.fills.iter().map(|fill| item_line(now, fill)).collect())
}

/// A note stands in quotes and on one line, so it can neither pass for the frame's own words nor join them in a date.
pub fn journal<'a>(now: &Situation, journal: &[JournalEntry]) -> Block<'a> {
    let open = i64::from(now.market.calendar.regular_hours().0.seconds);
    let notes = journal[journal.len().saturating_sub(MAX_NOTES)..].iter().map(|note| {
        let time = TimeOfDay { seconds: (open + note.since_open_ms / 1000).rem_euclid(86_400) as u32 };
        format!("{} \"{}\"", moment(now, note.day.into(), &time.to_string()), fence::excerpt(&note.text, LONGEST_NOTE))
    });
    Block::list("journal", notes.collect())
}

pub fn show<'a>(shown: &Shown, value: Value) -> Block<'a> {
    let text = value.to_f64().filter(|number| number.is_finite()).map(|number| match shown.ty {
        Type::Bool => value.is_true().to_string(),
        Type::Price | Type::Distance if number.abs() < 1e7 && value.0.fract() != 0.0 => estimate(number),
        Type::Number if number.abs() < 1e7 => estimate(number),
        Type::Price | Type::Distance | Type::Number | Type::Quantity => compact(number),
        Type::Money => dollars(value.to_money().unwrap_or_default()),
        Type::Percent => rough(number * 100.0) + "%",
        Type::Duration => duration(Duration(value.0 as i64)),
        Type::Clock => TimeOfDay { seconds: number.rem_euclid(86_400.0) as u32 }.to_string(),
        Type::Multiple => rough(number) + "x",
        Type::Delta => rounded(number * 100.0, 1) + "delta",
        Type::Expiry => compact(number) + "dte",
    });
    Block::line("show", format!("{} = {}", shown.label, text.as_deref().unwrap_or("unknown")))
}
