//! Refuses a traded symbol that moves while its calendar is closed, since its stops would sleep through those moves.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use jiff::civil::Weekday;

use crate::market::{Date, Event, Price, SessionHours, Symbol, SymbolId, TimeOfDay, Timestamp};
use crate::tape::ledger::Ledger;

/// So many weekends settle it before the tape ends.
const TELLING_WEEKENDS: u32 = 3;

pub struct ClosedDays {
    ledger: Rc<Ledger>,
    traded: IndexSet<Symbol>,
    /// The end of the latest event's date, and that date if it is at a weekend.
    day: (Timestamp, Option<Date>),
    moves: IndexMap<SymbolId, Option<Moves>>,
}

#[derive(Default)]
struct Moves {
    first_week: i64,
    week: i64,
    in_week: u32,
    /// The weekends with more than a stray row's worth.
    weekends: u32,
    /// On Saturdays and on Sundays.
    has_moved: [bool; 2],
}

impl ClosedDays {
    pub fn new(ledger: Rc<Ledger>) -> Self {
        let traded = ledger.options.needs.traded.iter().cloned().collect();
        Self { ledger, traded, day: (Timestamp::EARLIEST, None), moves: IndexMap::new() }
    }

    /// Takes an event outside market hours, whose symbol was at the price `before`.
    pub fn see(&mut self, event: &Event, before: Price, days: &[SessionHours]) -> Result<(), String> {
        if event.time >= self.day.0 {
            let zone = self.ledger.options.needs.calendar.zone();
            let date = zone.date(event.time);
            let is_weekend = matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
            self.day = (zone.instant(date, TimeOfDay::at(24, 0)), is_weekend.then_some(date));
        }
        let Some(date) = self.day.1.filter(|_| event.price().is_some_and(|price| price != before)) else {
            return Ok(());
        };
        let week = week_of(date);
        let first = || Moves { first_week: week, ..Moves::default() };
        let moves = self
            .moves
            .entry(event.symbol)
            .or_insert_with(|| self.traded.contains(&self.ledger.name(event.symbol)).then(first));
        let Some(moves) = moves else { return Ok(()) };
        moves.in_week = if std::mem::replace(&mut moves.week, week) == week { moves.in_week + 1 } else { 1 };
        moves.has_moved[usize::from(date.weekday() == Weekday::Sunday)] = true;
        moves.weekends += u32::from(moves.in_week == 2);
        if moves.in_week == 2 && moves.weekends >= TELLING_WEEKENDS { self.check(event.symbol, days) } else { Ok(()) }
    }

    pub fn finish(&self, days: &[SessionHours]) -> Result<(), String> {
        self.moves.keys().try_for_each(|symbol| self.check(*symbol, days))
    }

    fn check(&self, symbol: SymbolId, days: &[SessionHours]) -> Result<(), String> {
        let is_telling = |moves: &&Moves| moves.weekends > 1 || (moves.weekends == 1 && moves.has_moved == [true; 2]);
        let Some(moves) = self.moves[&symbol].as_ref().filter(is_telling) else { return Ok(()) };
        let weeks = |day: Option<&SessionHours>| day.map_or(moves.week, |day| week_of(day.date));
        // A symbol that moves every weekend may have joined the tape late.
        let first = if moves.weekends >= TELLING_WEEKENDS {
            moves.first_week
        } else {
            weeks(days.first()).min(moves.first_week)
        };
        if 2 * i64::from(moves.weekends) <= weeks(days.last()).max(moves.week + 1) - first {
            return Ok(());
        }
        let symbol = self.ledger.name(symbol);
        Err(format!(
            "{symbol} moves at weekends, when the NYSE is closed and its stops would not be watched; \
             if it is a coin, write `USING {symbol} crypto`"
        ))
    }
}

/// Weeks run from Monday.
fn week_of(date: Date) -> i64 {
    (date.duration_since(Date::constant(1970, 1, 5)).as_hours() / 24).div_euclid(7)
}
