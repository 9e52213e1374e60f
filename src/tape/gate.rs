//! The checks that span rows and files: order, repeated bars, and the symbols that must be there.

use std::rc::Rc;

use indexmap::IndexMap;

use super::TapeError;
use super::ledger::{Ledger, Remark};
use super::order::step_back;
use super::source::Source;
use super::stream::{Place, Rows};
use crate::market::{Bar, Event, EventKind, Symbol, SymbolId, Timestamp};

/// How many symbols or files a message lists.
const LISTED: usize = 8;

pub struct Gate {
    ledger: Rc<Ledger>,
    /// Each file's name, and whether it is live.
    files: Vec<(String, bool)>,
    latest: Timestamp,
    /// By symbol; nothing for one that has had no price.
    seen: Vec<Option<Seen>>,
    /// The last bar of each symbol that had one before this batch.
    last_bars: IndexMap<SymbolId, (Event, Place)>,
    /// The symbols that have a bar in this batch.
    with_bars: Vec<SymbolId>,
}

/// Enough of a symbol's last bar to see that the next is not a repeat, without copying it.
#[derive(Clone, Copy)]
struct Seen {
    start: Timestamp,
    end: Timestamp,
    /// Where it is, if in this batch.
    row: Option<u32>,
}

impl Gate {
    pub fn new(sources: &[Source], ledger: Rc<Ledger>) -> Self {
        let files = sources.iter().map(|source| (source.name.clone(), source.is_live())).collect();
        Self {
            ledger,
            files,
            latest: Timestamp::EARLIEST,
            seen: Vec::new(),
            last_bars: IndexMap::new(),
            with_bars: Vec::new(),
        }
    }

    /// Drops the repeated bars among `rows.events`, whose places mean nothing afterwards.
    pub fn admit(&mut self, rows: &mut Rows) -> Result<(), TapeError> {
        let mut repeats = Vec::new();
        for (row, event) in rows.events.iter().enumerate() {
            if event.time < self.latest {
                let place = rows.places[row];
                return Err(self.refusal(place, step_back(self.latest - event.time, self.files[place.file as usize].1)));
            }
            self.latest = event.time;
            if !self.is_new(event, row) {
                self.drop_repeat(rows, row)?;
                repeats.push(row);
            }
        }
        for symbol in self.with_bars.drain(..) {
            if let Some(row) = self.seen[symbol.index()].as_mut().and_then(|seen| seen.row.take()) {
                self.last_bars.insert(symbol, (rows.events[row as usize], rows.places[row as usize]));
            }
        }
        if !repeats.is_empty() {
            let mut row = 0..;
            rows.events.retain(|_| row.next().is_some_and(|row| repeats.binary_search(&row).is_err()));
        }
        Ok(())
    }

    /// False for a bar that overlaps its symbol's last one and is as long.
    #[inline(always)]
    fn is_new(&mut self, event: &Event, row: usize) -> bool {
        if matches!(event.kind, EventKind::Regime(_) | EventKind::Clock) {
            return true;
        }
        let symbol = event.symbol.index();
        if symbol >= self.seen.len() {
            self.seen.resize(symbol + 1, None);
        }
        let no_bar = Seen { start: Timestamp::EARLIEST, end: Timestamp::EARLIEST, row: None };
        let last = self.seen[symbol].get_or_insert(no_bar);
        let EventKind::Bar(Bar { start, .. }) = event.kind else { return true };
        if start < last.end && event.time - start == last.end - last.start {
            return false;
        }
        if last.row.is_none() {
            self.with_bars.push(event.symbol);
        }
        *last = Seen { start, end: event.time, row: Some(row as u32) };
        true
    }

    #[cold]
    fn drop_repeat(&self, rows: &Rows, row: usize) -> Result<(), TapeError> {
        let describe = |place: Place| format!("{}, line {}", self.files[place.file as usize].0, place.line);
        let (this, place) = (rows.events[row], rows.places[row]);
        let (last, last_place) = match self.seen[this.symbol.index()].and_then(|seen| seen.row) {
            Some(row) => (rows.events[row as usize], rows.places[row as usize]),
            None => self.last_bars[&this.symbol],
        };
        if last == this {
            self.ledger.remark(Remark::DuplicateDropped, 1, || describe(place));
            return Ok(());
        }
        let (symbol, other) = (self.ledger.name(this.symbol), describe(last_place));
        let cause = match this.kind {
            EventKind::Bar(bar) if this.time != last.time => format!(
                "this bar of {symbol} starts {} after the one in {other}, but they were read as {} long; \
                 give their length with --bar",
                this.time - last.time,
                this.time - bar.start
            ),
            _ => format!(
                "this bar of {symbol} repeats the time of the one in {other} with other values; remove one of them"
            ),
        };
        Err(self.refusal(place, cause))
    }

    fn refusal(&self, place: Place, cause: String) -> TapeError {
        TapeError::at(&self.files[place.file as usize].0, place.line, cause)
    }

    pub fn finish(&self) -> Result<(), TapeError> {
        let symbols = self.ledger.symbols_from(0).into_iter().zip(&self.seen);
        let mut found: Vec<Symbol> = symbols.filter_map(|(symbol, seen)| seen.map(|_| symbol)).collect();
        // An underlier says more than a list of its contracts, and its name is shorter.
        found.sort_by(|a, b| (a.as_str().len(), a).cmp(&(b.as_str().len(), b)));
        let missing: Vec<_> = self.ledger.options.symbols.iter().filter(|symbol| !found.contains(symbol)).collect();
        let files = list(self.files.iter().map(|(name, _)| name));
        let cause = match missing.first() {
            _ if self.latest == Timestamp::EARLIEST => "there are no rows with prices".into(),
            None => return Ok(()),
            Some(_) if found.is_empty() => format!("there are no prices for {}", list(missing.iter())),
            Some(first) => format!(
                "there are no prices for {}, only for {}; add a tape, or read a file as that symbol with {first}=FILE",
                list(missing.iter()),
                list(found.iter())
            ),
        };
        Err(TapeError::in_file(&files, cause))
    }
}

fn list(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = names.len().saturating_sub(LISTED);
    let listed = names.take(LISTED).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}
