//! A run, whole or one tick at a time.

use super::tape::Subject;
use super::{Error, Event, LoadedTape, Program, Tape};
use crate::author::{Author, Conversation};
use crate::instance::{self, Hashing, InstanceBlotter, Period};
use crate::market::{self, Action, Batch, EventKind, Receipt, Symbol, SymbolId, SymbolTable, Timestamp};
use crate::session::{Blotter, Fill, Mode, Settings};

/// One run of a program: a Session for each market day. It gives the ids that `kestrelc run` gives.
pub struct Instance {
    inner: instance::Instance,
    subject: Subject,
    symbols: SymbolTable,
    last_tick: Option<Timestamp>,
    /// Kept, so that a tick allocates nothing.
    batch: Batch,
}

impl Instance {
    /// Refuses settings that make no sense, such as an R of nothing.
    pub fn new(program: &Program, settings: Settings) -> Result<Self, Error> {
        program.check_runnable(&settings, false)?;
        let inner = instance::Instance::new(
            program.checked.clone(),
            settings,
            Period::default(),
            Mode::Trade { is_read: false },
        );
        let (symbols, batch) = Default::default();
        Ok(Self { inner, subject: Subject::of(program), symbols, last_tick: None, batch })
    }

    /// The same, with an author who is woken and may rewrite the document. Frames show no date, so a
    /// program whose names look like one is refused.
    pub fn with_author(program: &Program, settings: Settings, author: impl Author + 'static) -> Result<Self, Error> {
        program.check_runnable(&settings, true)?;
        let mut instance = Self::new(program, settings)?;
        instance.inner.attach(Box::new(Conversation::new(Box::new(author))));
        Ok(instance)
    }

    /// Trades a whole tape, in place of ticks.
    pub fn run(mut self, mut tape: Tape) -> Result<InstanceBlotter, Error> {
        self.accept(&tape.subject)?;
        while tape.files.next_batch(&mut self.batch).map_err(Error::new)? {
            self.inner.push(&self.batch).map_err(Error::new)?;
        }
        self.finish_with(tape.files.receipts())
    }

    /// The same for a tape in memory, which any number of runs may share.
    pub fn run_loaded(mut self, tape: &LoadedTape) -> Result<InstanceBlotter, Error> {
        self.accept(&tape.subject)?;
        self.inner.hashing = Hashing::Follows(tape.digests.clone());
        for (batch, batch_index) in &tape.batches {
            self.inner.push_indexed(batch, batch_index).map_err(Error::new)?;
        }
        self.finish_with(tape.receipts.clone())
    }

    fn accept(&self, tape: &Subject) -> Result<(), Error> {
        match self.last_tick {
            Some(_) => Err(Error::new("this run has had ticks already; give it ticks or a tape, not both")),
            None => tape.serves(&self.subject),
        }
    }

    fn finish_with(self, receipts: Vec<Receipt>) -> Result<InstanceBlotter, Error> {
        let mut result = self.finish()?;
        result.receipts.extend(receipts);
        Ok(result)
    }

    /// Takes all the events of one time, which must be later than the last. Without events, it only
    /// moves time on. A tick that is refused for its time or its events changes nothing.
    pub fn tick(&mut self, time: Timestamp, events: &[Event]) -> Result<(), Error> {
        if !time.is_in_range() {
            return Err(Error(format!("the tick at {time} is outside the years 1900 to 2099")));
        }
        if let Some(last) = self.last_tick.filter(|last| time <= *last) {
            return Err(Error(format!(
                "the tick at {time} is not later than the one at {last}; give one time's events together"
            )));
        }
        self.gather(time, events)?;
        self.last_tick = Some(time);
        self.inner.push(&self.batch).and_then(|()| self.inner.end_tick()).map_err(Error::new)
    }

    /// Fills the batch. New symbols are numbered only once every event has been found sound.
    fn gather(&mut self, time: Timestamp, events: &[Event]) -> Result<(), Error> {
        let (batch, mut unnumbered) = (&mut self.batch, Vec::new());
        batch.events.clear();
        batch.new_symbols.clear();
        for (index, event) in events.iter().enumerate() {
            let (kind, symbol) =
                (event.at(time, self.subject.calendar).map_err(Error)?, self.symbols.find(&event.symbol));
            if symbol.is_none() {
                unnumbered.push((index, event.normal_symbol(time).map_err(Error)?));
            }
            batch.events.push(market::Event { time, symbol: symbol.unwrap_or(SymbolId(0)), kind });
        }
        if events.is_empty() {
            unnumbered.push((0, Symbol::new("")));
            batch.events.push(market::Event { time, symbol: SymbolId(0), kind: EventKind::Clock });
        }
        for (index, name) in unnumbered {
            let (known, symbol) = (self.symbols.len(), self.symbols.intern(&name));
            batch.new_symbols.extend(Some(name).filter(|_| symbol.index() == known));
            batch.events[index].symbol = symbol;
        }
        // A tape has its actions in this order.
        batch.events.sort_by_key(|event| match event.kind {
            EventKind::Action(action) => Ok((self.symbols.name(event.symbol), matches!(action, Action::Dividend(_)))),
            _ => Err(()),
        });
        Ok(())
    }

    /// The Sessions that have closed.
    pub fn sessions(&self) -> &[Blotter] {
        self.inner.blotters()
    }

    /// The fills so far of the Session that is open.
    pub fn fills(&self) -> &[Fill] {
        self.inner.open_fills()
    }

    /// Settles the last Session, and gives the result.
    pub fn finish(mut self) -> Result<InstanceBlotter, Error> {
        self.inner.finish().map_err(Error::new)
    }
}
