//! Refuses a traded symbol that moves while its calendar is closed, since its stops would sleep through those moves.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use jiff::ToSpan;
use jiff::civil::Weekday;

use crate::market::{Calendar, Date, Event, Price, SessionHours, Symbol, SymbolId, TimeOfDay, Timestamp};
use crate::tape::ledger::Ledger;

/// So many weekends settle it before the tape ends.
const TELLING_WEEKENDS: u32 = 3;
/// Fewer may be stray rows.
const TELLING_HOLIDAYS: usize = 3;

pub struct ClosedDays {
    ledger: Rc<Ledger>,
    traded: IndexSet<Symbol>,
    /// The end of the latest event's date, and that date if the market is closed all through it.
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
    /// How many holidays it moved on, and the last of them.
    holidays: (usize, Option<Date>),
}

impl ClosedDays {
    pub fn new(ledger: Rc<Ledger>) -> Self {
        let traded = ledger.options.needs.traded.iter().cloned().collect();
        Self { ledger, traded, day: (Timestamp::EARLIEST, None), moves: IndexMap::new() }
    }

    /// Takes an event outside market hours, whose symbol was at the price `before`.
    pub fn see(&mut self, event: &Event, before: Price, days: &[SessionHours]) -> Result<(), String> {
        if event.time >= self.day.0 {
            let calendar = self.ledger.options.needs.calendar;
            let date = calendar.zone().date(event.time);
            let is_an_eve = calendar.opens_on_the_eve() && date.tomorrow().is_ok_and(|next| calendar.trades_on(next));
            let is_closed = !calendar.trades_on(date) && !is_an_eve;
            self.day = (calendar.zone().instant(date, TimeOfDay::END), is_closed.then_some(date));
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
        if !matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday) {
            moves.holidays.0 += usize::from(moves.holidays.1.replace(date) != Some(date));
            return Ok(());
        }
        moves.in_week = if std::mem::replace(&mut moves.week, week) == week { moves.in_week + 1 } else { 1 };
        moves.has_moved[usize::from(date.weekday() == Weekday::Sunday)] = true;
        moves.weekends += u32::from(moves.in_week == 2);
        if moves.in_week == 2 && moves.weekends >= TELLING_WEEKENDS { self.check(event.symbol, days) } else { Ok(()) }
    }

    pub fn finish(&self, days: &[SessionHours]) -> Result<(), String> {
        self.moves.keys().try_for_each(|symbol| self.check(*symbol, days))?;
        self.moves.iter().try_for_each(|(symbol, moves)| {
            self.check_holidays(*symbol, moves.as_ref().map_or(0, |it| it.holidays.0), days)
        })
    }

    fn check_holidays(&self, symbol: SymbolId, moved: usize, days: &[SessionHours]) -> Result<(), String> {
        let ([first, .., last], true) = (days, moved >= TELLING_HOLIDAYS) else { return Ok(()) };
        let calendar = self.ledger.options.needs.calendar;
        let dates = first.date.series(1.day()).take_while(|date| *date <= last.date);
        let holidays =
            dates.filter(|date| calendar.row().weekdays.contains(date.weekday()) && !calendar.trades_on(*date)).count();
        if 2 * moved <= holidays {
            return Ok(());
        }
        let symbol = self.ledger.name(symbol);
        let mend = match Calendar::by_ending(&symbol).filter(|own| *own != calendar) {
            Some(own) => format!("write `USING {symbol}{}`", own.as_written()),
            None => format!(
                "name its exchange with `on`, as in `USING {symbol} on XLON`, or write `futures` or `forex` there"
            ),
        };
        Err(format!(
            "{symbol} moves on {moved} holidays of {}, when its stops would not be watched; {mend}",
            the(calendar)
        ))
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
            "{symbol} moves at weekends, when {} is closed and its stops would not be watched; \
             if it is a coin, write `USING {symbol} crypto`",
            the(self.ledger.options.needs.calendar)
        ))
    }
}

fn the(calendar: Calendar) -> String {
    let name = calendar.row().name;
    if calendar.is_exchange() { format!("the {name}") } else { format!("the {name} market") }
}

/// Weeks run from Monday.
fn week_of(date: Date) -> i64 {
    (date.duration_since(Date::constant(1970, 1, 5)).as_hours() / 24).div_euclid(7)
}
