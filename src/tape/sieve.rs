//! A live tape cannot be mended and read again, so a line that a file would be refused for is skipped.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

use indexmap::IndexMap;

use super::TapeError;
use super::source::{Meter, Pass, Source};
use super::stream::{Place, Rows, Stream};
use crate::market::{Calendar, Duration, Event, Interval, Receipt, SymbolId, Timestamp};

/// So many bad lines before the layout is known show that it is misread.
const TELLING_LINES: u32 = 10;
/// A feed that is this near the end of one Session, and then the start of the next, has only passed the night.
const NEAR: Duration = Duration::minutes(60);

/// Counts and tells the lines that are skipped.
#[derive(Clone)]
pub struct Skipper {
    file: String,
    meter: Arc<Meter>,
    /// In a survey, which tells nothing, how many there have been.
    surveyed: Option<Rc<Cell<u32>>>,
}

impl Skipper {
    /// Only a live source has one.
    pub fn of(source: &Source, pass: Pass) -> Option<Self> {
        let surveyed = (pass == Pass::Survey).then(Rc::default);
        source.is_live().then(|| Self { file: source.name.clone(), meter: source.meter().clone(), surveyed })
    }

    pub fn skip(&self, line: u64, cause: &str) -> Result<(), TapeError> {
        let fault = TapeError::at(&self.file, line, cause);
        match &self.surveyed {
            Some(count) if count.replace(count.get() + 1) >= TELLING_LINES => return Err(fault),
            Some(_) => {}
            None => {
                let mut receipts = self.meter.skipped.lock().unwrap_or_else(PoisonError::into_inner);
                Receipt::tally(&mut receipts, "bad_rows_skipped", 1, || {
                    format!("bad rows were dropped, the first in {fault}")
                });
                self.meter.tell_skip.into_iter().for_each(|tell| tell(&fault));
            }
        }
        Ok(())
    }
}

/// Drops the rows that are late, that repeat or correct a bar, or that lie days ahead of a feed which then goes on.
pub struct Sieve {
    inner: Box<dyn Stream>,
    skipper: Skipper,
    calendar: Calendar,
    latest: Timestamp,
    /// The end of each symbol's last bar of each length.
    bar_ends: IndexMap<(SymbolId, Interval), Timestamp>,
    /// The events of a row that has leapt ahead. They wait for the next row to bear them out.
    leapt: Vec<(Event, Place)>,
    /// Before this time, no row leaps.
    next_open: Timestamp,
    read: Rows,
}

impl Sieve {
    pub fn new(inner: Box<dyn Stream>, skipper: Skipper, calendar: Calendar) -> Self {
        let (bar_ends, leapt, read) = Default::default();
        Self {
            inner,
            skipper,
            calendar,
            latest: Timestamp::EARLIEST,
            bar_ends,
            leapt,
            next_open: Timestamp::NEVER,
            read,
        }
    }

    fn take(&mut self, event: Event, place: Place, rows: &mut Rows) -> Result<(), TapeError> {
        if event.time < self.latest {
            return self
                .skipper
                .skip(place.line, &format!("this row is {} earlier than one before it", self.latest - event.time));
        }
        let is_borne_out = self.leapt.iter().any(|(leapt, _)| leapt.time <= event.time);
        if self.leapt.first().is_none_or(|(_, first)| first.line != place.line) {
            for (leapt, place) in std::mem::take(&mut self.leapt) {
                match is_borne_out {
                    true => self.pass(leapt, place, rows)?,
                    false => self
                        .skipper
                        .skip(place.line, &format!("this row is {} ahead of the next", leapt.time - event.time))?,
                }
            }
        }
        if self.leapt.is_empty() && !self.leaps(&event) {
            return self.pass(event, place, rows);
        }
        self.leapt.push((event, place));
        Ok(())
    }

    fn leaps(&self, event: &Event) -> bool {
        let close = || self.calendar.hours(self.calendar.zone().date(self.latest - Duration::NANOSECOND)).close;
        event.start() >= self.next_open && (event.start() > self.next_open + NEAR || self.latest < close() - NEAR)
    }

    fn pass(&mut self, event: Event, place: Place, rows: &mut Rows) -> Result<(), TapeError> {
        if let Some(bar) = event.bar() {
            let end = self.bar_ends.entry((event.symbol, bar.interval)).or_insert(Timestamp::EARLIEST);
            if bar.start < *end || event.time <= *end {
                return self.skipper.skip(place.line, "this bar repeats or overlaps one that has come already");
            }
            *end = event.time;
        }
        if self.latest == Timestamp::EARLIEST || event.start() >= self.next_open {
            let days = self.calendar.days_after(self.calendar.zone().date(event.time - Duration::DAY));
            let mut opens = days.map(|day| self.calendar.hours(day).open);
            self.next_open =
                opens.find(|open| *open > event.start() && *open >= event.time).unwrap_or(Timestamp::NEVER);
        }
        self.latest = event.time;
        rows.push(event, place);
        Ok(())
    }
}

impl Stream for Sieve {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        let known = rows.events.len();
        while rows.events.len() == known {
            let mut read = std::mem::take(&mut self.read);
            if !self.inner.refill(&mut read)? {
                std::mem::take(&mut self.leapt)
                    .into_iter()
                    .try_for_each(|(event, place)| self.pass(event, place, rows))?;
                break;
            }
            read.iter().try_for_each(|(event, place)| self.take(*event, place, rows))?;
            self.read = read;
        }
        Ok(rows.events.len() > known)
    }
}
