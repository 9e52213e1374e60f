//! The checks that span rows and files: order, bars that overlap, holes, and the symbols that must be there.

mod closed_days;
mod holes;
mod overlaps;

use std::rc::Rc;

use super::TapeError;
use super::error::listed;
use super::ledger::Ledger;
use super::source::Source;
use super::stream::{Place, Rows, run_after};
use super::survey::step_back;
use crate::market::{Bar, Event, Interval, Symbol, Timestamp};
use crate::series::count_before;
use holes::Holes;
use overlaps::Overlaps;

pub struct Gate {
    files: Files,
    latest: Timestamp,
    /// That of the first event, once there is one.
    long_interval: Option<Option<Interval>>,
    overlaps: Overlaps,
    holes: Holes,
}

/// What a message needs in order to name a row.
struct Files {
    ledger: Rc<Ledger>,
    /// Each one's name, and whether it is live.
    names: Vec<(String, bool)>,
}

impl Gate {
    pub fn new(sources: &[Source], ledger: Rc<Ledger>) -> Self {
        let names = sources.iter().map(|source| (source.name.clone(), source.is_live())).collect();
        let (overlaps, holes) = (Overlaps::new(&ledger.options), Holes::new(ledger.clone()));
        Self { files: Files { ledger, names }, latest: Timestamp::EARLIEST, long_interval: None, overlaps, holes }
    }

    /// Drops what would count twice among `rows.events`, whose places mean nothing afterwards. Gives those of
    /// `rows.bars()` that it had to look at, among which are the first and the last of each Session.
    pub fn admit(&mut self, rows: &mut Rows) -> Result<Vec<Event>, TapeError> {
        self.see_events(rows, 0)?;
        let count = rows.events.len();
        let is_clear =
            |last: &Event| last.bar().is_some_and(|bar| self.overlaps.is_clear_after(last.symbol, bar, count - 1));
        if rows.bars().is_some() && !rows.events.last().is_some_and(is_clear) {
            rows.make_events();
            self.see_events(rows, count)?;
        }
        let seen = self.see_bars(rows)?;
        self.overlaps.mend(rows);
        Ok(seen)
    }

    fn see_events(&mut self, rows: &Rows, mut row: usize) -> Result<(), TapeError> {
        while let Some(event) = rows.events.get(row) {
            if event.time < self.latest {
                let place = rows.places[row];
                let is_live = self.files.names[place.file as usize].1;
                return Err(self.files.refusal(place, step_back(self.latest - event.time, is_live)));
            }
            self.latest = event.time;
            let this = event.long_interval();
            let first = if event.is_input() { this } else { *self.long_interval.get_or_insert(this) };
            if this != first {
                let bars = this.or(first).map(Interval::adjective).unwrap_or_default();
                let cause = format!(
                    "{bars} bars are whole Sessions, and mix with no other rows; give every tape such bars, or none"
                );
                return Err(self.files.refusal(rows.places[row], cause));
            }
            self.overlaps.see(rows, row, &self.files)?;
            self.holes.see(event).map_err(|cause| self.files.refusal(rows.places[row], cause))?;
            let until = |bar: &Bar| match self.overlaps.is_clear_after(event.symbol, bar, row) {
                true => self.holes.quiet_until(event.symbol),
                false => Timestamp::EARLIEST,
            };
            row += run_after(&rows.events[row..], until).max(1);
        }
        Ok(())
    }

    fn see_bars(&mut self, rows: &Rows) -> Result<Vec<Event>, TapeError> {
        let Some(bars) = rows.bars() else { return Ok(Vec::new()) };
        let (times, mut seen, mut row) = (&bars.ticks.times, Vec::with_capacity(32), 0);
        while row < times.len() {
            let event = bars.event(row);
            self.holes.see(&event).map_err(|cause| self.files.refusal(rows.place_of_bar(row), cause))?;
            seen.push(event);
            let until = self.holes.quiet_until(event.symbol);
            row += count_before(&times[row + 1..], until).max(1);
        }
        Ok(seen)
    }

    /// Gives the events that were held back to the end.
    pub fn finish(mut self, rows: &mut Rows) -> Result<(), TapeError> {
        rows.clear();
        self.overlaps.finish(rows);
        let ledger = &self.files.ledger;
        ledger.check_skips()?;
        let mut found: Vec<Symbol> = self.holes.priced().map(|symbol| ledger.name(symbol)).collect();
        // An underlier says more than a list of its contracts, and its name is shorter.
        let key = |symbol: &Symbol| (symbol.as_str().len(), symbol.clone());
        found.sort_by_key(key);
        let is_missing = |symbol: &&Symbol| found.binary_search_by_key(&key(symbol), key).is_err();
        let missing: Vec<_> = ledger.options.needs.symbols.iter().filter(is_missing).collect();
        let cause = match missing.first() {
            _ if ledger.options.goes_on => None,
            _ if self.latest == Timestamp::EARLIEST => Some("there are no rows with prices".into()),
            None => self.holes.finish().err(),
            Some(_) if found.is_empty() => Some(format!("there are no prices for {}", listed(missing.iter()))),
            Some(first) => Some(format!(
                "there are no prices for {}, only for {}; add a tape, or if a file holds it under another name, give {first}=FILE",
                listed(missing.iter()),
                listed(found.iter())
            )),
        };
        cause.map_or(Ok(()), |cause| {
            Err(TapeError::in_file(&listed(self.files.names.iter().map(|(name, _)| name)), cause))
        })
    }
}

impl Files {
    fn describe(&self, place: Place) -> String {
        format!("{}, line {}", self.names[place.file as usize].0, place.line)
    }

    fn refusal(&self, place: Place, cause: String) -> TapeError {
        TapeError::at(&self.names[place.file as usize].0, place.line, cause)
    }
}
