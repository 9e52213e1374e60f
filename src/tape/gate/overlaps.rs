//! Keeps any stretch of a symbol's time from counting twice: repeated bars, and coarse bars beside finer ones.

use super::Files;
use crate::market::{Bar, Calendar, Event, EventKind, Interval, SymbolId, Timestamp};
use crate::tape::ledger::Remark;
use crate::tape::stream::{Place, Rows};
use crate::tape::{TapeError, TapeOptions};

pub struct Overlaps {
    calendar: Calendar,
    /// Whether a Session will take a bar that runs past its close to end there.
    is_cut_at_close: bool,
    /// By symbol.
    seen: Vec<Seen>,
    /// By symbol, its last bar before this batch.
    last_bars: Vec<Option<(Event, Place)>>,
    /// The symbols that have a bar in this batch.
    with_bars: Vec<SymbolId>,
    /// The coarse bars of the latest time, whose closes are wanted if no finer bar ends with them.
    coarse: Vec<Event>,
    /// In order, the rows of this batch that go, and the events that come before a row.
    changes: Vec<(usize, Option<Event>)>,
}

/// Enough of a symbol's last bar to see that the next is clear of it, without copying it.
#[derive(Clone, Copy)]
struct Seen {
    end: Timestamp,
    interval: Interval,
    /// Where it is, if in this batch.
    row: Option<u32>,
}

impl Overlaps {
    pub fn new(options: &TapeOptions) -> Self {
        let calendar = options.needs.calendar;
        let is_cut_at_close = !calendar.is_continuous() && !options.ignores_hours;
        let (seen, last_bars, with_bars, coarse, changes) = Default::default();
        Self { calendar, is_cut_at_close, seen, last_bars, with_bars, coarse, changes }
    }

    #[inline(always)]
    pub fn see(&mut self, rows: &Rows, row: usize, files: &Files) -> Result<(), TapeError> {
        let event = &rows.events[row];
        if self.coarse.first().is_some_and(|coarse| coarse.time < event.time) {
            self.add_closes(row);
        }
        let EventKind::Bar(bar) = &event.kind else { return Ok(()) };
        if self.seen.len() <= event.symbol.index() {
            let none = Seen { end: Timestamp::EARLIEST, interval: Interval::Day, row: None };
            self.seen.resize(event.symbol.index() + 1, none);
            self.last_bars.resize(self.seen.len(), None);
        }
        let last = self.seen[event.symbol.index()];
        let is_plain = last.end <= bar.start && bar.start < event.time && !self.may_cross_the_close(last.interval);
        if !is_plain && !self.is_kept(rows, row, bar, files)? {
            self.changes.push((row, None));
            return Ok(());
        }
        if last.row.is_none() {
            self.with_bars.push(event.symbol);
        }
        self.seen[event.symbol.index()] = Seen { end: event.time, interval: bar.interval, row: Some(row as u32) };
        Ok(())
    }

    /// Whether the bar of this row was kept, and any like it that starts after it will be.
    #[inline(always)]
    pub fn is_clear_after(&self, symbol: SymbolId, bar: &Bar, row: usize) -> bool {
        self.seen[symbol.index()].row == Some(row as u32)
            && self.coarse.is_empty()
            && !self.may_cross_the_close(bar.interval)
    }

    /// Markets close on a half hour, and so do shorter bars.
    #[inline(always)]
    fn may_cross_the_close(&self, interval: Interval) -> bool {
        matches!(interval, Interval::Millis(length) if length > 30 * 60_000) && self.is_cut_at_close
    }

    #[inline(never)]
    fn is_kept(&mut self, rows: &Rows, row: usize, bar: &Bar, files: &Files) -> Result<bool, TapeError> {
        let (this, place) = (rows.events[row], rows.places[row]);
        let seen = self.seen[this.symbol.index()];
        let in_batch = seen.row.map(|row| (rows.events[row as usize], rows.places[row as usize]));
        let Some((last, last_place)) = in_batch.or(self.last_bars[this.symbol.index()]) else {
            return Ok(true);
        };
        let EventKind::Bar(last_bar) = last.kind else { return Ok(true) };
        let (symbol, other) = (|| files.ledger.name(this.symbol), || files.describe(last_place));
        if self.may_cross_the_close(seen.interval) && bar.start == seen.end {
            let close = self.calendar.hours(self.calendar.zone().date(last_bar.start)).close;
            if last_bar.start < close && close < seen.end && self.calendar.trades_on(self.calendar.zone().date(close)) {
                let cause = "this bar runs past the close into later trading, whose prices would be known early; \
                             use bars of 30m or less, or export regular hours only; for a coin, use the crypto calendar";
                return Err(files.refusal(last_place, cause.into()));
            }
        }
        // A single price stands for the whole of its interval, against bars of another.
        let is_single = bar.start == this.time && bar.interval != seen.interval;
        let start =
            if is_single { this.time - bar.interval.length().min(self.calendar.session_length()) } else { bar.start };
        if start >= seen.end && this.time > seen.end {
            return Ok(true);
        }
        if bar.interval != seen.interval {
            self.coarse.extend((bar.interval > seen.interval).then_some(this));
            files.ledger.remark(Remark::CoarserDropped, 1, || files.describe(place));
            return Ok(false);
        }
        let has_its_time = bar.start == last_bar.start || this.time == last.time;
        if has_its_time && (Bar { start: last_bar.start, ..*bar }) == last_bar {
            files.ledger.remark(Remark::DuplicateDropped, 1, || files.describe(place));
            return Ok(false);
        }
        if !has_its_time {
            let (step, length) = (bar.start - last_bar.start, bar.interval.length());
            let cause = format!(
                "this bar of {} starts {step} after the one in {}, but they last {length}; leave one out, or mend their length",
                symbol(),
                other()
            );
            return Err(files.refusal(place, cause));
        }
        let cause = format!(
            "this bar of {} repeats the time of the one in {} with other values; remove one of them",
            symbol(),
            other()
        );
        let skipped = files.ledger.skip(place.file, files.refusal(place, cause));
        files.ledger.count_kept(place.file, -1);
        // Two files that disagree are more likely of two symbols.
        skipped
            .map(|()| false)
            .map_err(|refusal| if place.file == last_place.file { refusal.with_leave_to_skip() } else { refusal })
    }

    /// Where the finer bars stop short, the close of the coarse one is still the last price.
    #[cold]
    fn add_closes(&mut self, row: usize) {
        for event in self.coarse.drain(..) {
            let seen = &mut self.seen[event.symbol.index()];
            if let (EventKind::Bar(bar), true) = (event.kind, seen.end < event.time) {
                seen.end = event.time;
                let close = Bar { interval: seen.interval, ..bar.only_close(event.time) };
                self.changes.push((row, Some(Event { kind: EventKind::Bar(close), ..event })));
            }
        }
    }

    /// Makes the changes that the batch needs.
    pub fn mend(&mut self, rows: &mut Rows) {
        for symbol in self.with_bars.drain(..) {
            if let Some(row) = self.seen[symbol.index()].row.take() {
                self.last_bars[symbol.index()] = Some((rows.events[row as usize], rows.places[row as usize]));
            }
        }
        if self.changes.is_empty() {
            return;
        }
        let (events, mut next) = (std::mem::take(&mut rows.events), 0);
        for (row, added) in self.changes.drain(..) {
            rows.events.extend(events[next..row].iter().chain(&added));
            next = row + usize::from(added.is_none());
        }
        rows.events.extend(&events[next..]);
    }

    pub fn finish(&mut self, rows: &mut Rows) {
        self.add_closes(0);
        self.mend(rows);
    }
}
