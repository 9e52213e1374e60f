//! The checks that span rows and files: order, repeated bars, and the symbols that must be there.

use std::rc::Rc;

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
    /// By symbol.
    priced: Vec<bool>,
    last_bars: Vec<Option<Box<LastBar>>>,
}

#[derive(Clone, Copy)]
struct LastBar {
    bar: Bar,
    end: Timestamp,
    place: Place,
}

impl Gate {
    pub fn new(sources: &[Source], ledger: Rc<Ledger>) -> Self {
        let files = sources.iter().map(|source| (source.name.clone(), source.is_live())).collect();
        Self { ledger, files, latest: Timestamp::EARLIEST, priced: Vec::new(), last_bars: Vec::new() }
    }

    /// Drops the repeated bars among `rows.events`, whose places mean nothing afterwards.
    pub fn admit(&mut self, rows: &mut Rows) -> Result<(), TapeError> {
        let mut kept = 0;
        for index in 0..rows.events.len() {
            let place = rows.places[index];
            let refusal = |gate: &Self, cause| TapeError::at(&gate.files[place.file as usize].0, place.line, cause);
            if self.is_new(&rows.events[index], place).map_err(|cause| refusal(self, cause))? {
                if kept != index {
                    rows.events[kept] = rows.events[index];
                }
                kept += 1;
            }
        }
        rows.events.truncate(kept);
        Ok(())
    }

    #[inline]
    fn is_new(&mut self, event: &Event, place: Place) -> Result<bool, String> {
        if event.time < self.latest {
            return Err(step_back(self.latest - event.time, self.files[place.file as usize].1));
        }
        self.latest = event.time;
        if matches!(event.kind, EventKind::Regime(_) | EventKind::Clock) {
            return Ok(true);
        }
        let symbol = event.symbol.index();
        if symbol >= self.priced.len() {
            self.priced.resize(symbol + 1, false);
            self.last_bars.resize(symbol + 1, None);
        }
        self.priced[symbol] = true;
        let EventKind::Bar(bar) = event.kind else { return Ok(true) };
        let this = LastBar { bar, end: event.time, place };
        match &mut self.last_bars[symbol] {
            Some(last) if bar.start < last.end && this.end - bar.start == last.end - last.bar.start => {
                let last = **last;
                return self.drop_repeat(event.symbol, &last, &this).map(|()| false);
            }
            Some(last) => **last = this,
            none => *none = Some(Box::new(this)),
        }
        Ok(true)
    }

    #[cold]
    fn drop_repeat(&self, symbol: SymbolId, last: &LastBar, this: &LastBar) -> Result<(), String> {
        let describe = |place: Place| format!("{}, line {}", self.files[place.file as usize].0, place.line);
        if last.bar == this.bar {
            self.ledger.remark(Remark::DuplicateDropped, 1, || describe(this.place));
            return Ok(());
        }
        let (symbol, other) = (self.ledger.name(symbol), describe(last.place));
        Err(if last.end == this.end {
            format!("this bar of {symbol} repeats the time of the one in {other} with other values; remove one of them")
        } else {
            let (length, step) = (this.end - this.bar.start, this.end - last.end);
            format!(
                "this bar of {symbol} starts {step} after the one in {other}, but they were read as {length} long; \
                 give their length with --bar"
            )
        })
    }

    pub fn finish(&self) -> Result<(), TapeError> {
        let symbols = self.ledger.symbols_from(0).into_iter().zip(&self.priced);
        let mut found: Vec<Symbol> = symbols.filter_map(|(symbol, priced)| priced.then_some(symbol)).collect();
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
