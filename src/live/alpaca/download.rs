//! A long history for a tape, a few days at a time.

use super::history::{Series, check_length};
use super::hosts::Loopback;
use super::keys::Keys;
use super::names::Names;
use super::rest::Rest;
use crate::live::broker::{Events, Fault};
use crate::market::{Calendar, Date, Duration, Symbol, TimeOfDay, Timestamp};

/// Alpaca gives one symbol after another, so this many bars are held to put them in order of time.
const MOST_BARS: i64 = 200_000;

pub struct Download {
    rest: Rest,
    names: Names,
    calendar: Calendar,
    bar: Duration,
    /// The day from which bars are still to come, and the time at which they stop.
    day: Date,
    end: Timestamp,
}

impl Download {
    /// Says what is wrong with the request, and connects to nothing.
    pub fn new(
        symbols: &[Symbol],
        calendar: Calendar,
        bar: Duration,
        days: (Date, Option<Date>),
        stand_in: Option<Loopback>,
    ) -> Result<Self, String> {
        check_length(bar)?;
        let names = Names::new(symbols, calendar.is_continuous())?;
        let mut rest = Rest::new(Keys::read(|name| std::env::var(name).ok())?, stand_in);
        rest.is_patient = true;
        let end = days.1.map_or(Timestamp::NEVER, |last| calendar.hours(last).close);
        Ok(Self { rest, names, calendar, bar, day: days.0, end })
    }

    /// Gives all the splits and dividends, in order.
    pub fn start(&mut self) -> Result<Events, Fault> {
        self.end = self.end.min(self.rest.greet()?);
        let from = self.midnight();
        let series = Series { names: &self.names, calendar: self.calendar, bar: self.bar, is_consolidated: true };
        Ok(series.actions(&mut self.rest, from, self.end)?)
    }

    /// The next days' bars, in order.
    pub fn next_bars(&mut self) -> Result<Option<Events>, Fault> {
        let (from, a_day) = (self.midnight(), (self.calendar.session_length().0 / self.bar.0).max(1));
        if from >= self.end {
            return Ok(None);
        }
        let days = (MOST_BARS / (a_day * self.names.iter().len().max(1) as i64)).clamp(1, 3_660);
        self.day = self.day.saturating_add(jiff::Span::new().days(days));
        let to = self.midnight().min(self.end);
        let series = Series { names: &self.names, calendar: self.calendar, bar: self.bar, is_consolidated: true };
        Ok(Some(series.bars(&mut self.rest, from, to)?))
    }

    fn midnight(&self) -> Timestamp {
        self.calendar.zone().instant(self.day, TimeOfDay::MIDNIGHT)
    }
}
