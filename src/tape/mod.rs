//! Readers of market data, merged by time. Knows nothing of documents.
//!
//! Each `source` is first read by a `survey`, which learns what no single row tells: the length of its bars, how its
//! dates are written and whether it is in order. Then its format's `decoder` hands rows, most through a `table`, to a
//! `builder` of events. A file that needs it goes through `sort` and `trim`, and the files `merge`. Then `aliases` renames
//! companies, `fronts` makes a root of its futures, and the `gate` checks the result. Last, the `actions` that the
//! surveys found join it, `blind` may disguise it, and the `queue` hands it to the thread that trades.

mod actions;
mod archive;
mod blind;
mod builder;
mod clock;
mod contain;
mod dbn;
mod decoder;
mod error;
mod frame;
mod fronts;
mod gate;
mod grid;
mod hours;
mod lean;
mod ledger;
mod merge;
mod names;
mod options;
mod parquet;
mod paths;
mod queue;
mod scratch;
mod sieve;
mod sort;
mod source;
mod span;
mod stamp;
mod stocks;
mod stream;
mod survey;
mod synth;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod threads;
mod trim;
mod venues;
mod write;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{mem, thread};

pub use actions::{Announced, LastClose, SymbolChange};
pub use blind::alias;
pub use error::TapeError;
pub use options::{BarStamp, DateOrder, Given, TapeOptions, bar_length};
pub use parquet::ParquetWriter;
pub use paths::{files, may_be_tape, split_symbol};
pub use queue::Chore;
pub use scratch::Scratch;
pub use stocks::stocks;
pub use survey::Surveys;
pub use synth::{Expiries, Listing, Schedule, Synth, SynthKind};
pub use table::Columns;
pub use write::{Format, WriteError, Writer};
#[cfg(feature = "python")]
pub use {
    frame::{Cells, Frame},
    parquet::Meaning,
};

use crate::market::{Batch, Receipt, TimeOfDay, Timestamp};
use actions::Aliases;
use gate::Gate;
use ledger::{Ledger, Notes};
use queue::Queue;
use source::{Meter, Source};
use stream::Rows;

/// The events of one or more files, in time order. They are read ahead on a thread that ends when this is dropped.
pub struct Tape {
    queue: Arc<Queue>,
    /// What comes before the first batch, and after the last.
    start: Receiver<Announced>,
    end: Receiver<Result<(Vec<Receipt>, Notes), TapeError>>,
    meter: Arc<Meter>,
    is_live: bool,
    /// Known once the last event has been handed over.
    receipts: Option<Vec<Receipt>>,
    notes: Notes,
    announced: Announced,
}

/// Closes the queue even if the reading thread panics.
struct Closing(Arc<Queue>);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Tape {
    /// Opens tapes, each a file, a folder, `-` or `SYMBOL=path`. Faults in their content come from `next_batch`.
    pub fn open(tapes: &[String], options: &TapeOptions) -> Result<Self, TapeError> {
        let meter = Arc::new(Meter { tell_skip: options.tell_skip, given: options.given.clone(), ..Meter::default() });
        let sources = Source::list(tapes, options.follow, &meter)?;
        let (queue, (announce, start), (conclude, end)) = (Arc::<Queue>::default(), mpsc::channel(), mpsc::channel());
        let (options, is_live) = (options.clone(), sources.iter().any(Source::is_live));
        let closing = Closing(queue.clone());
        // Nobody listens once the tape is dropped.
        let read = move || drop(conclude.send(read_all(sources, options, &announce, &closing.0)));
        let started = thread::Builder::new().name("tape".into()).spawn(read);
        started.map_err(|error| TapeError::new(format!("cannot start reading: {error}")))?;
        Ok(Self {
            queue,
            start,
            end,
            meter,
            is_live,
            receipts: None,
            notes: Notes::new(),
            announced: Announced::default(),
        })
    }

    /// Has `chore` see each batch before `next_batch` gives it, on whichever thread has time. It must come first.
    pub fn share(&mut self, chore: Chore) {
        self.queue.share(chore);
    }

    /// Replaces `batch` with the next events, or empties it and returns false at the end.
    pub fn next_batch(&mut self, batch: &mut Batch) -> Result<bool, TapeError> {
        self.meter.given.check()?;
        let is_taken = self.queue.take(batch);
        if let Ok(announced) = self.start.try_recv() {
            self.announced = announced;
        }
        if is_taken {
            return Ok(true);
        }
        if self.receipts.is_none() && !self.meter.abandoned.load(Relaxed) {
            let (receipts, notes) =
                self.end.recv().map_err(|_| TapeError::new("the tape cannot be read any further"))??;
            (self.receipts, self.notes) = (Some(receipts), notes);
        }
        *batch = Batch::default();
        Ok(false)
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(self.meter.clone(), self.queue.clone())
    }

    /// What actions the files list. Empty until the first batch has been taken.
    pub fn announced(&self) -> &Announced {
        &self.announced
    }

    /// Whether events are handed over as standard input brings them.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The bytes read so far, and the bytes of all the files.
    pub fn progress(&self) -> (u64, u64) {
        (self.meter.read.load(Relaxed), self.meter.total.load(Relaxed))
    }

    /// What was assumed or dropped in reading. Empty until the last batch has been taken.
    pub fn receipts(&self) -> Vec<Receipt> {
        let skipped = self.meter.skipped.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        skipped.iter().chain(self.receipts.iter().flatten()).cloned().collect()
    }

    /// How each file was read. Empty until the last batch has been taken.
    pub fn take_notes(&mut self) -> Notes {
        mem::take(&mut self.notes)
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.stopper().stop();
    }
}

/// Ends a tape from any thread, after the events that have been read.
#[derive(Clone)]
pub struct Stopper(Arc<Meter>, Arc<Queue>);

impl Stopper {
    pub fn stop(&self) {
        self.0.abandoned.store(true, Relaxed);
        self.1.close();
    }
}

fn read_all(
    sources: Vec<Source>,
    options: TapeOptions,
    announce: &Sender<Announced>,
    queue: &Queue,
) -> Result<(Vec<Receipt>, Notes), TapeError> {
    let ledger = Ledger::new(options);
    let sources = Source::unzip(sources, &ledger)?;
    let mut gate = Gate::new(&sources, ledger.clone());
    let mut aliases = Aliases::new(ledger.clone());
    let is_live = sources.iter().any(Source::is_live);
    let mut fronts = fronts::Fronts::of(&ledger, is_live);
    let mut actions = actions::Delivery::new(ledger.clone(), is_live);
    let files = survey::plan_all(sources, &ledger, None)?;
    let mut stream = merge::merged(files.into_iter().map(|file| file.events).collect(), is_live);
    lean::read_actions(&ledger)?;
    let dropped = || TapeError::new("the tape was dropped");
    announce.send(ledger.book.borrow().announced(!ledger.options.prices_adjusted)).map_err(|_| dropped())?;
    let (mut batch, mut announced) = (Batch::default(), 0);
    let mut blinder = blind::Blinder::of(&ledger.options);
    // These steps change events, or put others between them.
    let is_edited = is_live || fronts.is_some() || blinder.is_some() || ledger.book.borrow().count() > 0;
    // How far reading runs past a last day shows in the receipts, and must not depend on a shortcut.
    let takes_columns = ledger.options.takes_columns && !is_edited && ledger.options.last_day.is_none();
    let mut rows = Rows { columns: takes_columns.then(Box::default), ..Rows::default() };
    let mut hand_over = |rows: &Rows| {
        if rows.events.is_empty() && rows.bars().is_none() {
            return Ok(());
        }
        // To write rows one by one into memory that another core has just read is slower than to copy them all.
        batch.events.clone_from(&rows.events);
        rows.columns.iter().for_each(|bars| batch.bars.copy_from(bars));
        batch.new_symbols = ledger.symbols_from(announced);
        announced += batch.new_symbols.len();
        blinder.iter_mut().try_for_each(|blinder| blinder.apply(&mut batch))?;
        // The taker is woken at once if this is live or names new symbols, as the first does; else when several wait.
        let is_urgent = is_live || !batch.new_symbols.is_empty();
        batch = queue.put(mem::take(&mut batch), is_urgent).ok_or_else(dropped)?;
        Ok::<_, TapeError>(())
    };
    let end_of = |day| ledger.options.needs.calendar.zone().instant(day, TimeOfDay::at(24, 0));
    let (until, mut is_over) = (ledger.options.last_day.map_or(Timestamp::NEVER, end_of), false);
    while !is_over {
        let has_more = stream.refill(&mut rows)?;
        aliases.apply(&mut rows)?;
        fronts.iter_mut().try_for_each(|fronts| fronts.apply(&mut rows, !has_more))?;
        let mut bars_seen = gate.admit(&mut rows)?;
        is_over = !has_more || rows.events.last().is_some_and(|last| last.time > until);
        actions.admit(&mut rows.events, false, &aliases)?;
        if !bars_seen.is_empty() {
            actions.admit(&mut bars_seen, false, &aliases)?;
        }
        hand_over(&rows)?;
    }
    gate.finish(&mut rows)?;
    actions.admit(&mut rows.events, true, &aliases)?;
    hand_over(&rows)?;
    queue.finish_chore();
    Ok((ledger.receipts(), ledger.take_notes()))
}
