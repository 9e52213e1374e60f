//! Gathers a broker's events into ticks. The bars of one minute come one by one, and later than the quotes that follow them.

use std::collections::BTreeMap;

use super::broker::Events;
use super::entry::Row;
use crate::market::{Calendar, Duration, SessionHours, Symbol, Timestamp};

pub struct Feed {
    calendar: Calendar,
    bar: Duration,
    /// How many symbols have a bar in a whole tick.
    width: usize,
    ticks: BTreeMap<Timestamp, Vec<Row>>,
    /// Splits and dividends, which wait for their Session.
    pub actions: Vec<Row>,
    /// The end of the latest bars that have all come.
    whole: Timestamp,
}

impl Feed {
    pub fn new(calendar: Calendar, bar: Duration, width: usize) -> Self {
        Self { calendar, bar, width, ticks: BTreeMap::new(), actions: Vec::new(), whole: Timestamp::EARLIEST }
    }

    /// How long a missing bar is waited for. A day's is not made until its auction is over, and no order waits for it
    /// while the market is closed.
    pub fn grace(&self) -> Duration {
        match self.bar {
            Duration::DAY => Duration::minutes(if self.calendar.is_continuous() { 30 } else { 12 * 60 }),
            _ => Duration::seconds(5),
        }
    }

    /// Gives why each that is unsound was dropped. Bars no later than `last_tick` are dropped too, and so is all that
    /// lies outside market hours.
    pub fn add(&mut self, events: Events, last_tick: Timestamp, now: Timestamp) -> Vec<String> {
        let mut faults = Vec::new();
        for (time, event) in events {
            match event.normal_symbol(time).and_then(|symbol| Ok((symbol, event.at(time, self.calendar)?))) {
                Ok((symbol, kind)) => {
                    faults.extend(self.add_row(Row::new(time, symbol, kind, &[]), last_tick, now).err())
                }
                Err(fault) => faults.push(fault),
            }
        }
        faults
    }

    fn add_row(&mut self, mut row: Row, last_tick: Timestamp, now: Timestamp) -> Result<(), String> {
        if !row.has_prices() {
            self.actions.push(row);
            return Ok(());
        } else if !row.0.is_in_range() || row.0 > now + Duration::minutes(1) {
            return Err(format!("{} at {}: that is later than the broker's clock", row.1, row.0));
        }
        let day = self.calendar.zone().date(row.0 - Duration(row.is_bar().into()));
        let hours = self.calendar.hours(day);
        let is_in_hours =
            self.calendar.trades_on(day) && (hours.open + Duration(row.is_bar().into())..=hours.close).contains(&row.0);
        if !is_in_hours || (row.0 <= last_tick && (row.is_bar() || last_tick >= hours.close)) {
            return Ok(());
        }
        // A quote that comes a moment late is still the latest.
        row.0 = row.0.max(last_tick + Duration::NANOSECOND);
        let (time, is_bar) = (row.0, row.is_bar());
        let tick = self.ticks.entry(time).or_default();
        let is_its_bar = |symbol: &Symbol, other: &Row| other.is_bar() && other.1 == *symbol;
        if !(is_bar && tick.iter().any(|other| is_its_bar(&row.1, other))) {
            tick.push(row);
        }
        if is_bar && tick.iter().filter(|row| row.is_bar()).count() >= self.width {
            self.whole = self.whole.max(time);
        }
        Ok(())
    }

    /// No bar that ends by this time is still waited for. `hours` are those of the open Session, or the next.
    pub fn horizon(&self, now: Timestamp, hours: SessionHours) -> Timestamp {
        let next_bar = if self.whole < hours.close {
            hours.close.min(self.whole.max(hours.open) + self.bar)
        } else {
            Timestamp::NEVER
        };
        (now - self.grace()).max(self.whole).max(now.min(next_bar - Duration::NANOSECOND))
    }

    /// The time of its first tick.
    pub fn next(&self) -> Timestamp {
        self.ticks.first_key_value().map_or(Timestamp::NEVER, |(time, _)| *time)
    }

    /// The ticks up to a time, as far as they are to one's liking and fit one entry of the journal.
    pub fn take(&mut self, until: Timestamp, is_alike: impl Fn(Timestamp) -> bool) -> Vec<Row> {
        const MOST_ROWS: usize = 2_000;
        let mut rows = Vec::new();
        while let Some(tick) =
            self.ticks.first_entry().filter(|it| *it.key() <= until && is_alike(*it.key()) && rows.len() < MOST_ROWS)
        {
            rows.extend(tick.remove());
        }
        rows
    }
}
