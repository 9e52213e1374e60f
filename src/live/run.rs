//! Applies the journal's entries to a run at a broker. It hears and sends nothing, so a replay is the same code.

use std::sync::Arc;

use indexmap::IndexSet;

use super::book::SharedBook;
use super::entry::{Beginning, Entry, Row, RowKind, batch_of};
use super::relay::Relay;
use super::{LiveError, Shadow, Waiting};
use crate::author::JournalEntry;
use crate::check::typed::Checked;
use crate::instance::{Instance, InstanceBlotter, Period};
use crate::market::{Date, Receipt, SessionHours, Symbol, SymbolTable, Timestamp};
use crate::session::{Mode, Settings};
use crate::store::{Folder, MANIFEST};
use crate::venue::Simulator;

pub struct Run {
    pub beginning: Beginning,
    pub instance: Instance,
    pub book: SharedBook,
    pub waiting: Waiting,
    /// Those of the latest Session that traded, and whether it is open.
    pub hours: Option<(SessionHours, bool)>,
    pub last_tick: Timestamp,
    /// When the latest price came.
    pub last_price: Timestamp,
    pub pause: Option<String>,
    pub notes: Vec<JournalEntry>,
    /// The day, the symbol and the kind of each split and dividend.
    pub actions: IndexSet<(Date, Symbol, &'static str)>,
    symbols: SymbolTable,
    receipts: Vec<Receipt>,
    folder: Folder,
}

/// Whether `kestrelc trade` made the folder.
pub fn is_traded(folder: &Folder) -> bool {
    folder.entries().is_ok_and(|mut entries| matches!(entries.next(), Some(Ok((_, Entry::Begin(_))))))
}

/// Plays the journal of such a folder, and calls `collect` after each entry. Gives the shadow back.
pub fn replay<E: From<LiveError>>(
    folder: &Folder,
    shadow: Option<Shadow>,
    mut collect: impl FnMut(&mut Instance) -> Result<(), E>,
) -> Result<(InstanceBlotter, Option<Shadow>), E> {
    let start = || {
        let manifest = folder.manifest()?;
        Ok::<_, LiveError>((folder.document(MANIFEST, &manifest.document, &manifest.imports)?, manifest.settings))
    };
    let (document, settings) = start()?;
    let run = Run::recall(folder, document, settings, shadow, |run| collect(&mut run.instance))?;
    let mut run = run.ok_or_else(|| LiveError::from(folder.damaged(crate::store::LIVE_JOURNAL, "it is empty")))?;
    let shadow = run.book.lock().shadow.take();
    let result = run.finish()?;
    collect(&mut run.instance)?;
    Ok((result, shadow))
}

impl Run {
    pub fn new(folder: &Folder, document: Arc<Checked>, settings: Settings, beginning: Beginning) -> Self {
        let (book, waiting) = (SharedBook::default(), Waiting::default());
        let watcher = Simulator::new(settings.fill, settings.costs(), None, true);
        let period = Period { from: Some(beginning.from), to: None };
        let mut instance = Instance::new(document, settings, period, Mode::Trade { is_read: true });
        instance.trade_at(Box::new(Relay { book: book.clone(), watcher }));
        instance.attach(Box::new(waiting.clone()));
        let (hours, pause, notes, actions, symbols, receipts) = Default::default();
        let (last_tick, last_price, folder) = (Timestamp::EARLIEST, Timestamp::EARLIEST, folder.clone());
        Self {
            beginning,
            instance,
            book,
            waiting,
            hours,
            last_tick,
            last_price,
            pause,
            notes,
            actions,
            symbols,
            receipts,
            folder,
        }
    }

    /// The run as its journal leaves it, if it has one.
    pub fn recall<E: From<LiveError>>(
        folder: &Folder,
        document: Arc<Checked>,
        settings: Settings,
        shadow: Option<Shadow>,
        mut collect: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<Option<Self>, E> {
        let entries = folder.has_live_journal().then(|| folder.entries()).transpose().map_err(LiveError::from)?;
        let mut entries = entries.into_iter().flatten().map(|entry| entry.map_err(LiveError::from));
        let mut run = match entries.next().transpose()? {
            Some((_, Entry::Begin(beginning))) => Self::new(folder, document, settings, beginning),
            Some(_) => {
                let (folder, how) = (folder.root.clone(), "it was not traded at a broker".into());
                return Err(LiveError::from(crate::store::StoreError::AnotherTrade { folder, how }).into());
            }
            None => return Ok(None),
        };
        run.book.lock().shadow = shadow;
        for entry in entries {
            let (place, mut entry) = entry?;
            if !run.apply(&mut entry, &place)? {
                let cause = "the run does not come out as it did, so another version of kestrelc may have made it";
                return Err(LiveError::from(folder.damaged(&place, cause)).into());
            }
            collect(&mut run)?;
        }
        Ok(Some(run))
    }

    /// Gives whether the entry fits the run. A `Close` without its id is given it.
    pub fn apply(&mut self, entry: &mut Entry, place: &str) -> Result<bool, LiveError> {
        let calendar = self.instance.calendar();
        match entry {
            Entry::Events(rows) => {
                for row @ Row(time, symbol, kind) in rows.iter() {
                    (self.last_tick, self.last_price) = (*time, if row.has_prices() { *time } else { self.last_price });
                    if let RowKind::Action(action) = kind {
                        self.actions.insert((calendar.zone().date(*time), symbol.clone(), action.name()));
                    }
                }
                self.instance.push(&batch_of(rows, &mut self.symbols))?;
                self.instance.end_tick()?;
            }
            Entry::Answer { answer, notes, .. } => {
                let decision = answer.decision(&self.folder, place)?;
                self.notes.extend(notes.iter().cloned());
                self.instance.in_session(|core| core.decide_late(decision))?;
            }
            Entry::Open(day) => {
                self.hours = Some((calendar.hours(*day), true));
                self.instance.open_day(calendar.hours(*day))?;
            }
            Entry::Close(id) => {
                self.hours.iter_mut().for_each(|(_, is_open)| *is_open = false);
                self.instance.close_day()?;
                let own = self.instance.blotters().last().map_or("", |session| &session.sim_run_id);
                if id.is_empty() {
                    *id = own.into();
                }
                return Ok(id == own);
            }
            Entry::Pause(cause) => {
                self.pause.clone_from(cause);
                self.instance.pause_entries(cause.as_deref())?;
            }
            Entry::CloseOut(which) => self.instance.in_session(|core| core.close_out(*which))?,
            Entry::Send(sending) => return Ok(self.book.lock().send(sending).is_some()),
            Entry::Cancel(id) => {
                self.book.lock().tickets.get_mut(id).into_iter().for_each(|it| it.is_cancelling = true)
            }
            Entry::State(state) => {
                let heard = self.book.lock().hear(state);
                heard.map_err(|_| {
                    LiveError::Refused(format!("the broker's figures for order {} are too large to hold", state.id))
                })?;
            }
            Entry::Lost(id) => _ = self.book.lock().open.shift_remove(id),
            Entry::Skipped(cause) => {
                Receipt::tally(&mut self.receipts, "bad_rows_skipped", 1, || {
                    format!("events were dropped, the first being {cause}")
                });
            }
            Entry::Begin(_) | Entry::Printed { .. } => return Ok(false),
        }
        self.instance.in_session(|core| core.hear_venue())?;
        Ok(true)
    }

    /// Those of the Session that is open.
    pub fn open_hours(&self) -> Option<SessionHours> {
        self.hours.and_then(|(hours, is_open)| is_open.then_some(hours))
    }

    /// The result so far, as if the open Session closed now. The run cannot go on.
    pub fn finish(&mut self) -> Result<InstanceBlotter, LiveError> {
        let mut result = self.instance.finish()?;
        result.receipts.append(&mut self.receipts);
        Ok(result)
    }
}
