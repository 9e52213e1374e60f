//! A run, whole or one tick at a time.

use super::{CompileError, Error, Event, Program, Tape};
use crate::author::{Author, Conversation, dated_parts};
use crate::instance::{self, InstanceBlotter, Period};
use crate::market::{self, Batch, Calendar, EventKind, Symbol, SymbolTable, Timestamp};
use crate::session::{Blotter, Fill, Mode, Settings};

/// One run of a program: a Session for each market day. It gives the ids that `kestrelc run` gives.
pub struct Instance {
    inner: instance::Instance,
    calendar: Calendar,
    symbols: SymbolTable,
    last_tick: Option<Timestamp>,
}

impl Instance {
    /// Refuses settings that make no sense, such as an R of nothing.
    pub fn new(program: &Program, settings: Settings) -> Result<Self, Error> {
        if let Some(name) = settings.out_of_range() {
            return Err(Error(format!("the setting `{name}` is out of range")));
        }
        let inner = instance::Instance::new(
            program.checked.clone(),
            settings,
            Period::default(),
            Mode::Trade { is_read: false },
        );
        Ok(Self { inner, calendar: program.checked.calendar, symbols: SymbolTable::default(), last_tick: None })
    }

    /// The same, with an author who is woken and may rewrite the document. Frames show no date, so a
    /// program whose names look like one is refused.
    pub fn with_author(program: &Program, settings: Settings, author: impl Author + 'static) -> Result<Self, Error> {
        let errors = dated_parts(&program.checked);
        if !errors.is_empty() {
            return Err(Error::new(CompileError::new(&errors, &program.checked.sources, None)));
        }
        let mut instance = Self::new(program, settings)?;
        instance.inner.attach(Box::new(Conversation::new(Box::new(author))));
        Ok(instance)
    }

    /// Trades a whole tape, in place of ticks.
    pub fn run(mut self, Tape(mut tape): Tape) -> Result<InstanceBlotter, Error> {
        if self.last_tick.is_some() {
            return Err(Error::new("this run has had ticks already; give it ticks or a tape, not both"));
        }
        let mut batch = Batch::default();
        while tape.next_batch(&mut batch).map_err(Error::new)? {
            self.inner.push(&batch).map_err(Error::new)?;
        }
        let mut result = self.finish()?;
        result.receipts.extend(tape.receipts());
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
        let mut events = events.iter().map(|event| event.at(time, self.calendar)).collect::<Result<Vec<_>, _>>()?;
        if events.is_empty() {
            events.push((Symbol::new(""), EventKind::Clock));
        }
        let mut batch = Batch::default();
        for (name, kind) in events {
            let (known, symbol) = (self.symbols.len(), self.symbols.intern(&name));
            batch.new_symbols.extend(Some(name).filter(|_| symbol.index() == known));
            batch.events.push(market::Event { time, symbol, kind });
        }
        self.last_tick = Some(time);
        self.inner.push(&batch).and_then(|()| self.inner.end_tick()).map_err(Error::new)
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
