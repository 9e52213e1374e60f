//! A live tape behind its journal: first what the journal holds, and then each new event, once it is in there too.

use super::entry::{Entry, Row, batch_of};
use crate::author::JournalEntry;
use crate::market::{Batch, Symbol, SymbolTable, Timestamp};
use crate::session::Decision;
use crate::store::{Answer, Batches, Folder, Journal, Replay, StoreError};
use crate::tape::Tape;

type Entries = Box<dyn Iterator<Item = Result<(String, Entry), StoreError>>>;

pub struct Followed {
    /// Empty once it has been played.
    earlier: Option<Entries>,
    /// The journal's last tick, until the tape is past it.
    seen: Vec<Row>,
    /// Empty for a run that only plays its journal.
    tape: Option<(Tape, Journal)>,
    tape_names: Vec<Symbol>,
    symbols: SymbolTable,
}

/// What a journal holds besides its events.
#[derive(Default)]
pub struct Recollection {
    pub notes: Vec<JournalEntry>,
    /// A Session, and how much of its Bus.
    pub printed: (usize, usize),
}

impl Recollection {
    /// Gives `replay` the answers that no Bus has yet.
    pub fn of(folder: &Folder, replay: &mut Replay) -> Result<Self, StoreError> {
        let mut all = Self::default();
        for entry in folder.has_live_journal().then(|| folder.entries()).transpose()?.into_iter().flatten() {
            match entry? {
                (place, Entry::Answer { session, answer, notes }) => {
                    replay.add(session, &answer, answer.decision(folder, &place)?);
                    all.notes.extend(notes);
                }
                (_, Entry::Printed { session, bytes }) => all.printed = (session, bytes),
                (_, Entry::Begin(_)) => {
                    let how = "`kestrelc trade` began it".into();
                    return Err(StoreError::AnotherTrade { folder: folder.root.clone(), how });
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// `time` is that of the wake or, if the answer is `late`, of the tick after which it came.
    pub fn add_answer(
        journal: &Journal,
        (session, time, late): (u32, Timestamp, bool),
        decision: &Decision,
        notes: Vec<JournalEntry>,
    ) -> Result<(), StoreError> {
        journal.add(&Entry::Answer { session, answer: Answer::of(decision, time, late), notes })
    }

    pub fn add_printed(journal: &Journal, (session, bytes): (usize, usize)) -> Result<(), StoreError> {
        journal.add_unsynced(&Entry::Printed { session, bytes })
    }
}

impl Followed {
    pub fn new(folder: &Folder, tape: Option<(Tape, Journal)>) -> Result<Self, StoreError> {
        let earlier = folder.has_live_journal().then(|| folder.entries()).transpose()?.map(|it| Box::new(it) as _);
        Ok(Self { earlier, seen: Vec::new(), tape, tape_names: Vec::new(), symbols: SymbolTable::default() })
    }

    /// Whether the last batch was the journal's.
    pub fn is_replaying(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn tape(&self) -> Option<&Tape> {
        self.tape.as_ref().map(|(tape, _)| tape)
    }

    fn earlier_rows(&mut self) -> Result<Option<Vec<Row>>, StoreError> {
        while let Some(entry) = self.earlier.as_mut().and_then(Iterator::next) {
            if let (_, Entry::Events(rows)) = entry?
                && let Some(&Row(last, ..)) = rows.last()
            {
                self.seen.retain(|row| row.0 == last);
                self.seen.extend(rows.iter().filter(|row| row.0 == last).cloned());
                return Ok(Some(rows));
            }
        }
        self.earlier = None;
        Ok(None)
    }

    fn new_rows(&mut self, batch: &mut Batch) -> Result<Option<Vec<Row>>, StoreError> {
        let Some((tape, journal)) = &mut self.tape else { return Ok(None) };
        while tape.next_batch(batch)? {
            self.tape_names.append(&mut batch.new_symbols);
            let names = &self.tape_names;
            let rows =
                batch.events.iter().map(|it| Row::new(it.time, names[it.symbol.index()].clone(), it.kind, names));
            let rows: Vec<_> = rows.filter(|row| !is_seen(row, &mut self.seen)).collect();
            if !rows.is_empty() {
                journal.add(&Entry::Events(rows.clone()))?;
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}

/// A symbol has one bar at a time, whatever its prices, and may have the same trade twice.
fn is_seen(row: &Row, last_tick: &mut Vec<Row>) -> bool {
    match last_tick.first() {
        Some(seen) if row.0 == seen.0 => {
            let is_same = |seen: &Row| seen == row || (seen.1 == row.1 && seen.is_bar() && row.is_bar());
            last_tick.iter().position(is_same).map(|place| last_tick.swap_remove(place)).is_some()
        }
        seen => seen.is_some_and(|seen| row.0 < seen.0),
    }
}

impl Batches for Followed {
    fn next_batch(&mut self, batch: &mut Batch) -> Result<bool, StoreError> {
        let rows = match self.earlier_rows()? {
            None => self.new_rows(batch)?,
            earlier => earlier,
        };
        *batch = batch_of(rows.as_deref().unwrap_or_default(), &mut self.symbols);
        Ok(rows.is_some())
    }
}
