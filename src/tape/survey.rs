//! Reads as much of a file as it takes to know how to read it, before any of its events is handed out.

use std::rc::Rc;

use super::builder::Reading;
use super::decoder::{Reader, Shape};
use super::ledger::Ledger;
use super::order::{Arrangement, Order, step_back};
use super::sort::{RUN_EVENTS, sorted};
use super::source::{Pass, Source};
use super::stream::{Pending, Rows, Stream};
use super::{TapeError, TapeOptions};
use crate::market::Timestamp;

/// The file's events in time order, to be read when their time comes.
pub fn plan(source: Source, ledger: &Rc<Ledger>) -> Result<Pending, TapeError> {
    let options = &ledger.options;
    let mut reading = Reading { bar: options.bar, date_order: options.date_order };
    let order = loop {
        let (order, learned) = survey(&source, options, reading)?;
        if learned == reading {
            break order;
        }
        reading = learned;
    };
    let arrangement = match order.arrangement() {
        _ if source.is_live() => Arrangement::InOrder,
        Arrangement::Disordered(..) if options.sort => Arrangement::OldestFirst,
        Arrangement::Disordered(line, size) => return Err(TapeError::at(&source.name, line, step_back(size, false))),
        arrangement => arrangement,
    };
    let ledger = ledger.clone();
    Ok(Pending::new(order.earliest.filter(|_| !source.is_live()).unwrap_or(Timestamp::EARLIEST), move || {
        // Reading may end before the checksum that would show the rows until then to be damaged.
        if ledger.options.last_day.is_some() {
            source.verify()?;
        }
        let mut reader = Reader::open(&source, Pass::Final, reading, ledger.clone())?;
        note(&ledger, &source.name, reading, arrangement);
        match arrangement {
            Arrangement::InOrder => Ok(Box::new(reader)),
            _ => sorted(&mut reader, arrangement == Arrangement::NewestFirst, RUN_EVENTS),
        }
    }))
}

/// Stops early with a better `Reading` if it finds one: the times seen until then, and so their order, were guesses.
fn survey(source: &Source, options: &TapeOptions, reading: Reading) -> Result<(Order, Reading), TapeError> {
    let scratch = Ledger::new(options.clone());
    let mut reader = Reader::open(source, Pass::Survey, reading, scratch.clone())?;
    let (mut rows, mut order) = (Rows::default(), Order::default());
    let mut skimmed = false;
    loop {
        let ended = !reader.refill(&mut rows)?;
        rows.iter().for_each(|(event, place)| order.see(event, place.line));
        let shape = reader.shape();
        let Some(learned) = reader.builder.learned(ended, source.is_live(), shape.mixes_kinds)? else { continue };
        let disordered = matches!(order.arrangement(), Arrangement::Disordered(..));
        if ended || learned != reading || source.is_live() || (disordered && !options.sort) {
            return Ok((order, learned));
        }
        if options.sort || !may_stream(&order, shape) {
            continue;
        }
        if !shape.names_symbols || order.interleaved {
            return Ok((order, learned));
        }
        // One symbol so far: another may follow, from an earlier time. Looking for that is quicker than decoding.
        if !skimmed && order.symbols.len() == 1 {
            if reader.rest_names_only(&scratch.name(order.symbols[0]))? {
                return Ok((order, learned));
            }
            skimmed = true;
            reader = Reader::open(source, Pass::Survey, reading, scratch.clone())?;
            order = Order::default();
        }
    }
}

fn may_stream(order: &Order, shape: Shape) -> bool {
    !shape.mixes_kinds && order.has_direction() && order.arrangement() == Arrangement::InOrder
}

/// Tells `tape info` what was decided.
fn note(ledger: &Ledger, file: &str, reading: Reading, arrangement: Arrangement) {
    if let Some(length) = reading.bar.filter(|_| ledger.options.bar.is_none()) {
        ledger.note(file, format!("bars last {length}, the smallest step between them; --bar sets it"));
    }
    match arrangement {
        Arrangement::NewestFirst => ledger.note(file, "the rows are newest first, and were put in order"),
        Arrangement::OldestFirst => ledger.note(file, "the rows were put in order of time"),
        _ => ledger.note(file, "the rows are in order"),
    }
}
