//! Readers of market data, merged by time. Knows nothing of documents.
//!
//! Each `source` is first read by a `survey`, which learns what no single row tells: the length of its bars, how its
//! dates are written and whether it is in order. Then its format's `decoder` hands rows, most through a `table`, to a
//! `builder` of events. A file that needs it goes through `sort` and `trim`, the files `merge`, and the `gate` checks
//! what comes out. Last, the `actions` that the surveys found join the stream.

mod actions;
mod archive;
mod builder;
mod clock;
mod contain;
mod dbn;
mod decoder;
mod error;
mod gate;
mod hours;
mod lean;
mod ledger;
mod merge;
mod names;
mod options;
mod parquet;
mod paths;
mod scratch;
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
mod trim;
mod venues;
mod write;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::{mem, thread};

pub use actions::{Announced, LastClose, SymbolChange};
pub use error::TapeError;
pub use options::{BarStamp, DateOrder, TapeOptions, bar_length};
pub use parquet::ParquetWriter;
pub use paths::{files, may_be_tape, split_symbol};
pub use scratch::Scratch;
pub use stocks::stocks;
pub use synth::{Expiries, Listing, Schedule, Synth, SynthKind};
pub use table::Columns;
pub use write::{Format, WriteError, Writer};

use crate::market::{Batch, Receipt, TimeOfDay, Timestamp};
use actions::Aliases;
use gate::Gate;
use ledger::{Ledger, Notes};
use source::{Meter, Source};
use stream::Rows;

/// How many batches the reading thread may be ahead.
const QUEUED_BATCHES: usize = 8;

/// The events of one or more files, in time order. They are read ahead on a thread that ends when this is dropped.
pub struct Tape {
    deliveries: Receiver<Result<Delivery, TapeError>>,
    spent: Sender<Batch>,
    meter: Arc<Meter>,
    is_live: bool,
    /// Known once the last event has been handed over.
    receipts: Option<Vec<Receipt>>,
    notes: Notes,
    announced: Announced,
}

enum Delivery {
    Start(Announced),
    Batch(Batch),
    End(Vec<Receipt>, Notes),
}

impl Tape {
    /// Opens tapes, each a file, a folder, `-` or `SYMBOL=path`. Faults in their content come from `next_batch`.
    pub fn open(tapes: &[String], options: &TapeOptions) -> Result<Self, TapeError> {
        let meter = Arc::new(Meter::default());
        let sources = Source::list(tapes, options.follow, &meter)?;
        let (deliver, deliveries) = mpsc::sync_channel(QUEUED_BATCHES);
        let (spent, recycled) = mpsc::channel();
        let (options, is_live) = (options.clone(), sources.iter().any(Source::is_live));
        let read = move || {
            let end = read_all(sources, options, &deliver, &recycled);
            // Nobody listens once the tape is dropped.
            let _ = deliver.send(end);
        };
        let started = thread::Builder::new().name("tape".into()).spawn(read);
        started.map_err(|error| TapeError::new(format!("cannot start reading: {error}")))?;
        Ok(Self {
            deliveries,
            spent,
            meter,
            is_live,
            receipts: None,
            notes: Notes::new(),
            announced: Announced::default(),
        })
    }

    /// Replaces `batch` with the next events, or empties it and returns false at the end.
    pub fn next_batch(&mut self, batch: &mut Batch) -> Result<bool, TapeError> {
        while self.receipts.is_none() {
            match self.deliveries.recv().map_err(|_| TapeError::new("the tape cannot be read any further"))?? {
                Delivery::Start(announced) => self.announced = announced,
                Delivery::Batch(next) => {
                    // The thread may have read everything already, and needs no more buffers then.
                    let _ = self.spent.send(mem::replace(batch, next));
                    return Ok(true);
                }
                Delivery::End(receipts, notes) => (self.receipts, self.notes) = (Some(receipts), notes),
            }
        }
        *batch = Batch::default();
        Ok(false)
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
        self.receipts.clone().unwrap_or_default()
    }

    /// How each file was read. Empty until the last batch has been taken.
    pub fn take_notes(&mut self) -> Notes {
        mem::take(&mut self.notes)
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.meter.abandoned.store(true, Relaxed);
    }
}

fn read_all(
    sources: Vec<Source>,
    options: TapeOptions,
    deliver: &SyncSender<Result<Delivery, TapeError>>,
    recycled: &Receiver<Batch>,
) -> Result<Delivery, TapeError> {
    let ledger = Ledger::new(options);
    let sources = Source::unzip(sources, &ledger)?;
    let mut gate = Gate::new(&sources, ledger.clone());
    let mut aliases = Aliases::new(ledger.clone());
    let is_live = sources.iter().any(Source::is_live);
    let mut actions = actions::Delivery::new(ledger.clone(), is_live);
    let files = survey::plan_all(sources, &ledger)?;
    let mut stream = merge::merged(files.into_iter().map(|file| file.events).collect(), is_live);
    lean::read_actions(&ledger)?;
    let send = |delivery| deliver.send(Ok(delivery)).map_err(|_| TapeError::new("the tape was dropped"));
    send(Delivery::Start(ledger.book.borrow().announced(!ledger.options.prices_adjusted)))?;
    let mut rows = Rows::default();
    let mut announced = 0;
    let mut hand_over = |rows: &Rows| {
        if rows.events.is_empty() {
            return Ok(());
        }
        let mut batch = recycled.try_recv().unwrap_or_default();
        // To write events one by one into memory that another core has just read is slower than to copy them all.
        batch.events.clone_from(&rows.events);
        batch.new_symbols = ledger.symbols_from(announced);
        announced += batch.new_symbols.len();
        send(Delivery::Batch(batch))
    };
    let end_of = |day| ledger.options.needs.calendar.zone().instant(day, TimeOfDay::at(24, 0));
    let (until, mut is_over) = (ledger.options.last_day.map_or(Timestamp::NEVER, end_of), false);
    while !is_over && stream.refill(&mut rows)? {
        aliases.apply(&mut rows)?;
        gate.admit(&mut rows)?;
        is_over = rows.events.last().is_some_and(|last| last.time > until);
        actions.admit(&mut rows.events, false, &aliases)?;
        hand_over(&rows)?;
    }
    gate.finish(&mut rows)?;
    actions.admit(&mut rows.events, true, &aliases)?;
    hand_over(&rows)?;
    Ok(Delivery::End(ledger.receipts(), ledger.take_notes()))
}
