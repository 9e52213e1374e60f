//! Reads as much of a file as it takes to know how to read it, before any of its events is handed out.

mod ahead;
mod days;
mod kept;
mod order;
mod sample;
mod steps;

use std::rc::Rc;

pub use kept::Surveys;
pub use order::step_back;
pub use sample::Sample;
pub use steps::Steps;

use super::actions::Book;
use super::decoder::{Reader, Shape};
use super::ledger::{Ledger, Remark};
use super::sieve::{Sieve, Skipper};
use super::sort::{RUN_EVENTS, sorted};
use super::source::{Pass, Source};
use super::stream::{Pending, Rows, Stream};
use super::trim::Trim;
use super::{DateOrder, TapeError};
use crate::market::{Duration, Interval, Symbol, Timestamp};
use order::{Arrangement, Order};

/// What it takes more than one row to know.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reading {
    /// The length of bars that state none.
    pub bar: Option<Duration>,
    pub date_order: Option<DateOrder>,
    pub has_serial_times: bool,
    /// Each daily bar is stamped on the day before its own.
    pub is_stamped_on_eves: bool,
}

/// All that the survey of one file finds.
#[derive(Clone)]
struct Findings {
    order: Order,
    reading: Reading,
    book: Book,
    only_symbol: Option<(Symbol, Timestamp)>,
}

/// A file that has been surveyed.
pub struct Plan {
    /// In time order, to be read when their time comes.
    pub events: Pending,
    /// If all its rows are of one symbol, that and a time by which it has a price.
    pub only_symbol: Option<(Symbol, Timestamp)>,
}

/// Some files may be passed over. What is found of the others goes into `kept`.
pub fn plan_all(sources: Vec<Source>, ledger: &Rc<Ledger>, kept: Option<&Surveys>) -> Result<Vec<Plan>, TapeError> {
    let mut found = ahead::findings(&sources, &ledger.options).into_iter();
    let mut files = Vec::new();
    for source in sources {
        match found.next().unwrap_or_else(|| findings(&source, ledger))? {
            Some(mut findings) => {
                kept.inspect(|kept| kept.keep(&source, &findings));
                files.push(Plan { only_symbol: findings.only_symbol.take(), events: events(source, findings, ledger)? })
            }
            None => ledger.remark(Remark::FilesPassedOver, 1, || source.name.clone()),
        }
    }
    Ok(files)
}

/// Nothing if the file is passed over. The ledger is left as it was.
fn findings(source: &Source, ledger: &Ledger) -> Result<Option<Findings>, TapeError> {
    let options = &ledger.options;
    if let Some(known) = options.surveys.take(source, ledger) {
        return Ok(Some(known));
    }
    let mut reading = Reading { bar: options.bar, date_order: options.date_order, ..Reading::default() };
    loop {
        let scratch = ledger.scratch();
        let Some((order, learned)) = survey(source, &scratch, reading)? else { return Ok(None) };
        if learned == reading {
            let only = order.symbols.first().filter(|_| order.has_all_symbols && order.symbols.len() == 1);
            let only_symbol = only.map(|symbol| scratch.name(*symbol)).zip(order.earliest_price);
            return Ok(Some(Findings { order, reading, book: scratch.book.take(), only_symbol }));
        }
        reading = learned;
    }
}

fn events(
    source: Source,
    Findings { order, reading, book, .. }: Findings,
    ledger: &Rc<Ledger>,
) -> Result<Pending, TapeError> {
    let options = &ledger.options;
    // A live tape's actions are entered as they come.
    if !source.is_live() {
        ledger.book.borrow_mut().absorb(book, order.earliest.is_some())?;
    }
    let arrangement = match order.arrangement() {
        _ if source.is_live() => Arrangement::InOrder,
        Arrangement::Disordered(..) if options.sort => Arrangement::OldestFirst,
        Arrangement::Disordered(line, size) => return Err(TapeError::at(&source.name, line, step_back(size, false))),
        arrangement => arrangement,
    };
    let ledger = ledger.clone();
    // A bar that is cut short ends before the time that the survey saw.
    let earliest = order.earliest.filter(|_| !source.is_live()).map(|time| time - reading.bar.unwrap_or_default());
    Ok(Pending::new(earliest.unwrap_or(Timestamp::EARLIEST), move || {
        // Reading may end before the checksum that would show the rows until then to be damaged.
        if ledger.options.last_day.is_some() {
            source.verify()?;
        }
        let mut reader = Reader::open(&source, Pass::Final, reading, ledger.clone())?;
        note(&ledger, &source.name, reading, arrangement);
        let stream = match arrangement {
            Arrangement::InOrder => Box::new(reader),
            _ => sorted(&mut reader, arrangement == Arrangement::NewestFirst, RUN_EVENTS)?,
        };
        Ok(match (Skipper::of(&source, Pass::Final), reading.bar) {
            (Some(skipper), _) => Box::new(Sieve::new(stream, skipper, ledger.options.needs.calendar)),
            (None, Some(length)) => Box::new(Trim::new(stream, &source, length, order.is_stamped_at_end)),
            (None, None) => stream,
        })
    }))
}

/// Stops early with a better `Reading` if it finds one: the times seen until then, and so their order, were guesses.
fn survey(source: &Source, scratch: &Rc<Ledger>, reading: Reading) -> Result<Option<(Order, Reading)>, TapeError> {
    let options = &scratch.options;
    let mut reader = Reader::open(source, Pass::Survey, reading, scratch.clone())?;
    let (mut rows, mut order) = (Rows::default(), Order::default());
    let mut skimmed = false;
    loop {
        let ended = match reader.refill(&mut rows) {
            Err(_) if source.is_beside_named && reader.builder.names.is_nameless => return Ok(None),
            more => !more?,
        };
        order.is_stamped_at_end = reader.builder.is_stamped_at_end();
        rows.iter().for_each(|(event, place)| order.see(event, place.line));
        let shape = reader.shape();
        order.has_all_symbols = ended || !shape.names_symbols;
        let Some(learned) = reader.builder.learned(ended, source.is_live(), shape.mixes_kinds)? else { continue };
        let disordered = matches!(order.arrangement(), Arrangement::Disordered(..));
        if ended || learned != reading || source.is_live() || (disordered && !options.sort) {
            return Ok(Some((order, learned)));
        }
        if options.sort || !may_stream(&order, shape) {
            continue;
        }
        if !shape.names_symbols || order.interleaved {
            return Ok(Some((order, learned)));
        }
        // One symbol so far: another may follow, from an earlier time. Looking for that is quicker than decoding.
        if !skimmed && order.symbols.len() == 1 {
            if reader.rest_names_only(&scratch.name(order.symbols[0]))? {
                order.has_all_symbols = true;
                return Ok(Some((order, learned)));
            }
            skimmed = true;
            reader = Reader::open(source, Pass::Survey, reading, scratch.clone())?;
            order = Order::default();
        }
    }
}

fn may_stream(order: &Order, shape: Shape) -> bool {
    !shape.mixes_kinds && !shape.lists_actions && order.has_direction() && order.arrangement() == Arrangement::InOrder
}

/// Tells `tape info` what was decided.
fn note(ledger: &Ledger, file: &str, reading: Reading, arrangement: Arrangement) {
    if let Some(length) = reading.bar.filter(|_| ledger.options.bar.is_none()) {
        let length = Interval::name(length);
        ledger.note(file, format!("bars last {length}, the usual step between them; --bar sets it"));
    }
    if reading.is_stamped_on_eves {
        ledger.note(file, "each daily bar is stamped on the day before its own");
    }
    match arrangement {
        Arrangement::NewestFirst => ledger.note(file, "the rows are newest first, and were put in order"),
        Arrangement::OldestFirst => ledger.note(file, "the rows were put in order of time"),
        _ => ledger.note(file, "the rows are in order"),
    }
}
