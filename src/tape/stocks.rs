//! Finds the stocks that tapes hold. A file is read through only if its survey does not tell.

use std::collections::BTreeSet;
use std::mem;
use std::path::Path;
use std::sync::Arc;

use super::fronts::is_spread;
use super::ledger::Ledger;
use super::source::{Meter, Source};
use super::stream::{Rows, Stream};
use super::{Tape, TapeError, TapeOptions, split_symbol, survey};
use crate::market::{Batch, Calendar, Contract, List, Needs, Root, Symbol, TimeOfDay, Timestamp};

/// Every symbol but options that has a price by the last day, in alphabetical order. It fills `options.surveys`.
pub fn stocks(tapes: &[String], options: &TapeOptions) -> Result<Vec<Symbol>, TapeError> {
    let is_pipe = |path: &Path| path == "-" || path.exists() && !path.is_file() && !path.is_dir();
    if options.follow || tapes.iter().any(|tape| is_pipe(Path::new(split_symbol(tape).1))) {
        return Err(TapeError::new(
            "`USING *` cannot know the symbols of a live tape or a pipe; list them, or save the tape to a file",
        ));
    }
    let calendar = options.needs.calendar;
    let until = options.last_day.map_or(Timestamp::NEVER, |day| calendar.zone().instant(day, TimeOfDay::at(24, 0)));
    let options =
        TapeOptions { needs: Needs { inputs: options.needs.inputs.clone(), ..calendar.into() }, ..options.clone() };
    let mut symbols = priced(tapes, options.clone(), until)?;
    if symbols.is_empty() {
        // The checks of a whole tape may say why.
        let mut tape = Tape::open(tapes, &options)?;
        while tape.next_batch(&mut Batch::default())? {}
    }
    symbols.retain(|symbol| Contract::parse(symbol).is_none());
    if calendar == Calendar::Futures {
        symbols = symbols.iter().filter(|symbol| !is_spread(symbol)).map(|it| Symbol::new(Root::name_in(it))).collect();
    }
    Ok(Vec::from_iter(symbols))
}

fn priced(tapes: &[String], options: TapeOptions, until: Timestamp) -> Result<BTreeSet<Symbol>, TapeError> {
    let ledger = Ledger::new(options);
    let sources = Source::unzip(
        Source::list(tapes, false, &Arc::new(Meter { given: ledger.options.given.clone(), ..Meter::default() }))?,
        &ledger,
    )?;
    let (mut symbols, mut rows, mut is_priced) = (BTreeSet::new(), Rows::default(), Vec::new());
    for mut file in survey::plan_all(sources, &ledger, Some(&ledger.options.surveys))? {
        if let Some((symbol, _)) = file.only_symbol.filter(|(_, time)| *time <= until) {
            symbols.insert(symbol);
            continue;
        }
        while file.events.refill(&mut rows)? && rows.events[0].time <= until {
            for event in rows.events.iter().filter(|event| event.time <= until && event.has_prices()) {
                if !mem::replace(is_priced.grown_to(event.symbol.index()), true) {
                    symbols.insert(ledger.name(event.symbol));
                }
            }
        }
    }
    Ok(symbols)
}
