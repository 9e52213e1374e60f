//! Finds the stocks that tapes hold, by reading them once.

use std::path::Path;

use super::{Tape, TapeError, TapeOptions, split_symbol};
use crate::market::{Batch, Contract, EventKind, Symbol, TimeOfDay, Timestamp};

/// Every symbol but options that has a price by the last day, in alphabetical order.
pub fn stocks(tapes: &[String], options: &TapeOptions) -> Result<Vec<Symbol>, TapeError> {
    let is_pipe = |path: &Path| path == "-" || path.exists() && !path.is_file() && !path.is_dir();
    if options.follow || tapes.iter().any(|tape| is_pipe(Path::new(split_symbol(tape).1))) {
        return Err(TapeError::new(
            "`USING *` cannot know the symbols of a live tape or a pipe; list them, or save the tape to a file",
        ));
    }
    let calendar = options.needs.calendar;
    let until = options.last_day.map_or(Timestamp::NEVER, |day| calendar.zone().instant(day, TimeOfDay::at(24, 0)));
    let mut tape = Tape::open(tapes, &TapeOptions { needs: calendar.into(), ..options.clone() })?;
    let (mut batch, mut symbols) = (Batch::default(), Vec::new());
    while tape.next_batch(&mut batch)? {
        symbols.extend(batch.new_symbols.drain(..).map(|symbol| (symbol, false)));
        for event in batch.events.iter().filter(|event| event.time <= until) {
            if matches!(event.kind, EventKind::Bar(_) | EventKind::Trade(_) | EventKind::Quote(_)) {
                symbols[event.symbol.index()].1 = true;
            }
        }
    }
    let stocks = symbols.into_iter().filter(|(symbol, is_priced)| *is_priced && Contract::parse(symbol).is_none());
    let mut stocks: Vec<_> = stocks.map(|(symbol, _)| symbol).collect();
    stocks.sort();
    Ok(stocks)
}
