//! Opens and closes a Session for each market day.

mod checkpoint;
mod edges;
mod live;
mod morning;
#[cfg(test)]
mod replay;
mod ticks;

use std::sync::Arc;

use super::blotter::Totals;
use super::coarseness::Tested;
use super::day::missing_days;
use super::dispatch;
use super::returns::Closing;
use super::{Hashing, InstanceBlotter, Listener, ResumePoint, RunError, Trace};
use crate::author::{JournalEntry, WakeHandler};
use crate::check::typed::Checked;
use crate::market::{Action, Calendar, Date, Duration, Event, Receipt, SessionHours, Symbol, SymbolId, Timestamp};
use crate::series::{BatchIndex, Market, Value};
use crate::session::{
    Backlog, Blotter, Fill, Log, Mode, Opening, SessionCarry, SessionCore, Settings, ShortcutCounts, Why,
};
use crate::venue::Destination;
use crate::wording;
pub use checkpoint::Checkpoint;
use checkpoint::Progress;

/// The days to trade, inclusive. Earlier events only warm the series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub from: Option<Date>,
    pub to: Option<Date>,
}

/// How much closed Sessions keep, since that is most of a run's memory. Each level has all of the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Their P&L and round trips, and the last one's positions.
    Totals,
    /// Their receipts, fills and wakes.
    Fills,
    Positions,
}

/// Lines of a Session's Bus.
pub struct BusLines {
    pub ordinal: u32,
    pub bytes: Vec<u8>,
    /// Whether they are its last.
    pub is_end: bool,
}

pub struct Instance {
    stage: Stage,
    /// The document that the run began with.
    document: Arc<Checked>,
    settings: Settings,
    calendar: Calendar,
    mode: Mode,
    period: Period,
    /// The market's index of each of the tape's symbols.
    symbols: Vec<SymbolId>,
    /// Whether those are the tape's own, so that its events need no copy.
    symbols_are_the_markets: bool,
    renumbered: Vec<Event>,
    batch_index: BatchIndex,
    /// The events of the latest time, to which more may come.
    tick: Vec<Event>,
    /// The symbols of the last tick that had each once, in their order.
    usual_order: Vec<SymbolId>,
    /// The open Session's closing tick, which takes in bars that end after the close.
    closing_tick: Vec<Event>,
    /// The splits and dividends that wait for their Session.
    actions: Vec<(Timestamp, SymbolId, Action)>,
    /// The rolls that wait for the open Session's close.
    rolls: Vec<(SymbolId, Action)>,
    /// The values of columns that wait for their Session to open.
    inputs: Vec<Event>,
    /// Whether the starting document has an `INPUT`.
    reads_inputs: bool,
    /// The documents that take over at the opens of these days, the latest first.
    revisions: Vec<(Date, Arc<Checked>)>,
    morning: morning::Morning,
    /// Whether the starting document reads `pre_high`, `pre_low` or `pre_volume`.
    reads_pre_market: bool,
    /// The start and the end of the open Session's lunch break.
    lunch: Option<(Timestamp, Timestamp)>,
    /// How long after the close a bar of the Session may still end.
    overhang: Duration,
    tested: Tested,
    /// The hours of the latest Session.
    hours: Option<SessionHours>,
    /// Those of the one after, so that events outside hours cost no look-up of a zone.
    next_hours: Option<SessionHours>,
    blotters: Vec<Blotter>,
    closings: Vec<Closing>,
    receipts: Vec<Receipt>,
    lines: Vec<BusLines>,
    observed: Vec<(Timestamp, Value)>,
    handler: Option<Box<dyn WakeHandler>>,
    listener: Option<Box<dyn Listener>>,
    resume_point: Option<ResumePoint>,
    /// Kept only for a chart.
    pub trace: Option<Box<Trace>>,
    pub detail: Detail,
    totals: Totals,
    /// Kept only for a checkpoint.
    progress: Option<Box<Progress>>,
    takes_shortcuts: bool,
    shortcuts: ShortcutCounts,
    /// An open Session holds these three meanwhile.
    log: Option<Box<Log>>,
    venue: Option<Destination>,
    why: Option<Box<Why>>,
    /// Why a live run holds entries back, if it does.
    paused: Option<String>,
    pub hashing: Hashing,
    /// Where the Buses are written, if nobody needs their lines, ids or fills before the end.
    pub backlog: Option<Backlog>,
    /// Those of the closed Sessions.
    pub regime_notes: Vec<crate::session::RegimeNote>,
}

enum Stage {
    Between(Box<SessionCarry>),
    Open(Box<SessionCore>),
    /// A Session failed as it opened or closed.
    Stopped,
}

impl Instance {
    pub fn new(document: Arc<Checked>, settings: Settings, period: Period, mode: Mode) -> Self {
        Self {
            calendar: document.calendar,
            reads_inputs: !document.exprs.inputs().is_empty(),
            reads_pre_market: document.exprs.pre_market().next().is_some(),
            document: document.clone(),
            totals: Totals::default(),
            progress: None,
            log: None,
            venue: None,
            takes_shortcuts: true,
            shortcuts: ShortcutCounts::default(),
            handler: None,
            paused: None,
            hashing: Hashing::Own,
            backlog: None,
            regime_notes: Vec::new(),
            listener: None,
            resume_point: None,
            why: None,
            trace: None,
            detail: Detail::Positions,
            stage: Stage::Between(Box::new(SessionCarry::first(document.clone(), settings.clone()))),
            settings,
            mode,
            period,
            symbols: Vec::new(),
            symbols_are_the_markets: true,
            renumbered: Vec::new(),
            batch_index: BatchIndex::default(),
            tick: Vec::new(),
            usual_order: Vec::new(),
            closing_tick: Vec::new(),
            actions: Vec::new(),
            rolls: Vec::new(),
            inputs: Vec::new(),
            revisions: Vec::new(),
            morning: Default::default(),
            lunch: None,
            overhang: Duration::ZERO,
            tested: Tested::default(),
            hours: None,
            next_hours: None,
            blotters: Vec::new(),
            closings: Vec::new(),
            receipts: Vec::new(),
            lines: Vec::new(),
            observed: Vec::new(),
        }
    }

    /// Has it number symbols as the tape does, which spares a copy of each event. Its document must read none.
    pub(super) fn forget_symbols(&mut self) {
        if let Stage::Between(carry) = &mut self.stage {
            *carry.market() = Market::new(self.calendar, self.settings.stale_after, None);
        }
    }

    /// Has `handler` answer the wakes. It must come before the first event.
    pub fn attach(&mut self, handler: Box<dyn WakeHandler>) {
        if let Stage::Between(carry) = &mut self.stage {
            carry.keep_history();
        }
        self.handler = Some(handler);
    }

    /// Has each document take over at the open of its day, as an author's would. It must come before the first event.
    pub fn revise(&mut self, revisions: Vec<(Date, Arc<Checked>)>) {
        if let Stage::Between(carry) = &mut self.stage {
            carry.keep_history();
        }
        self.revisions = revisions.into_iter().rev().collect();
    }

    /// Hands each Session's last lines to `listener` as it closes, and tells it when the tape reaches `cut`.
    pub fn listen(&mut self, listener: Box<dyn Listener>, cut: Option<ResumePoint>) {
        (self.listener, self.resume_point) = (Some(listener), cut);
    }

    /// Gathers evidence for `take_why`. It must come before the first event.
    pub fn ask_why(&mut self) {
        self.why = Some(Box::default());
        self.take_no_shortcuts();
    }

    /// Has every plan, order and block of code looked at in every tick, to the same result.
    pub fn take_no_shortcuts(&mut self) {
        self.takes_shortcuts = false;
    }

    pub fn take_why(&mut self) -> Option<Box<Why>> {
        self.why.take()
    }

    pub fn journal(&self) -> &[JournalEntry] {
        self.handler.as_ref().map_or(&[], |handler| handler.journal())
    }

    /// Settles the last Session. The Bus's last lines can be taken afterwards.
    pub fn finish(&mut self) -> Result<InstanceBlotter, RunError> {
        self.end_tick()?;
        self.close_session()?;
        self.refuse_missing_inputs()?;
        if let (Stage::Between(carry), Some(last)) = (&self.stage, self.blotters.last_mut()) {
            last.positions = carry.positions();
            self.totals.count_activity(carry);
        }
        self.backlog.iter().for_each(|backlog| backlog.complete(&mut self.blotters));
        self.note_end();
        let (blotters, receipts) = (std::mem::take(&mut self.blotters), std::mem::take(&mut self.receipts));
        self.handler.iter_mut().for_each(|handler| handler.conclude(&blotters));
        let (closings, totals) = (std::mem::take(&mut self.closings), std::mem::take(&mut self.totals));
        InstanceBlotter::new(blotters, closings, receipts, &self.settings, &self.document, totals).map_err(|_| {
            RunError("the P&L in R, or that of buying and holding, passes 10^18; raise --r-usd or lower --cash".into())
        })
    }

    /// An author's later document may read only what the tape was read for, so the standing one tells.
    fn refuse_missing_inputs(&mut self) -> Result<(), RunError> {
        let Stage::Between(carry) = &mut self.stage else { return Ok(()) };
        let (program, market) = (carry.program().clone(), carry.market());
        for (symbol, demands) in program.demands.iter().filter(|(symbol, _)| market[**symbol].spot.is_some()) {
            if let Some((_, column)) = demands
                .inputs
                .iter()
                .find(|(input, _)| !market.inputs.contains_key(*input) && !self.symbols.contains(input))
            {
                let symbol = market.name(*symbol);
                return Err(RunError(format!(
                    "the document reads `INPUT {column}`, and no tape of {symbol} has such a column; add it to \
                     the rows named {symbol}, or give a file with the header `time,symbol,{column}`"
                )));
            }
        }
        Ok(())
    }

    /// The Bus's lines since the last call, if the mode keeps them.
    pub fn take_lines(&mut self) -> Vec<BusLines> {
        if let Stage::Open(core) = &mut self.stage {
            let lines = BusLines { ordinal: self.blotters.len() as u32, bytes: core.take_lines(), is_end: false };
            self.lines.extend(Some(lines).filter(|lines| !lines.bytes.is_empty()));
        }
        std::mem::take(&mut self.lines)
    }

    /// In `Mode::Observe`, the document's first shown value after each tick since the last call.
    pub fn take_observed(&mut self) -> Vec<(Timestamp, Value)> {
        std::mem::take(&mut self.observed)
    }

    /// Whether the tape has given the symbol a price.
    pub fn has_priced(&mut self, symbol: &Symbol) -> bool {
        self.stage.market().is_ok_and(|market| market.has_priced(symbol))
    }

    pub fn blotters(&self) -> &[Blotter] {
        &self.blotters
    }

    pub fn open_fills(&self) -> &[Fill] {
        if let Stage::Open(core) = &self.stage { core.fills() } else { &[] }
    }

    fn open_session(&mut self, hours: SessionHours) -> Result<(), RunError> {
        self.close_session()?;
        if self.hours.is_none()
            && matches!(self.mode, Mode::Trade { .. })
            && let Some(fault) = self.settings.fault_for(&self.document)
        {
            return Err(RunError(fault));
        }
        if let Some(last) = self.calendar.last_year().filter(|last| hours.date.year() > *last) {
            let (name, date) = (self.calendar.row().name, hours.date);
            return Err(RunError(format!(
                "the holidays of {name} are known only to the end of {last}, and the tape reaches {date}; stop there with --to {last}-12-31"
            )));
        }
        self.lunch = self.calendar.lunch(&hours);
        self.note_opening(hours.open);
        for day in missing_days(self.hours, hours, self.calendar) {
            self.tally(day, "missing_session", || format!("trading days have no events, the first being {day}"));
        }
        if hours.interval().is_long() {
            let bars = hours.interval().adjective();
            if self.handler.is_some() {
                return Err(RunError(format!("an agent is shown days, which {bars} bars do not have; use daily bars")));
            }
            self.tally(hours.date, "long_bars", || {
                format!("each of the {bars} bars is one Session; a split inside one cannot be seen, so prices must allow for splits")
            });
        }
        let mode = if self.is_traded(hours.date) { self.mode } else { Mode::WarmUp };
        if let Stage::Between(mut carry) = std::mem::replace(&mut self.stage, Stage::Stopped) {
            let (venue, why, takes_shortcuts) = (self.venue.take(), self.why.take(), self.takes_shortcuts);
            let hashes_events = !matches!(self.hashing, Hashing::Follows(_));
            let actions: Vec<_> = self
                .actions
                .extract_if(.., |(time, ..)| *time < hours.close)
                .map(|(_, symbol, action)| (symbol, action))
                .collect();
            if let Some(trace) = self.trace.as_mut().filter(|_| mode != Mode::WarmUp) {
                actions.iter().for_each(|(symbol, action)| trace.note_action(carry.market().name(*symbol), *action));
            }
            // What a Session that only warms up writes is thrown away.
            let own = || if self.detail == Detail::Totals { Log::of_trades() } else { Log::default() };
            let first = || self.backlog.clone().map_or_else(own, Log::written_in).into();
            let log = matches!(mode, Mode::Trade { .. }).then(|| self.log.take().unwrap_or_else(first));
            let opening = Opening {
                hours,
                mode,
                venue,
                takes_shortcuts,
                hashes_events,
                log,
                why,
                paused: self.paused.clone(),
                actions,
                inputs: self.inputs.extract_if(.., |input| input.time <= hours.open).collect(),
            };
            let revision = self.revisions.pop_if(|(day, _)| *day <= hours.date).map(|(_, document)| document);
            let core = dispatch::open(carry, opening, revision, &self.morning.take(hours.date), &mut self.handler);
            let core = core.map_err(|error| RunError::at(hours.open, error))?;
            self.tested.open_session(core.program());
            if self.hours.is_some_and(|last| !self.is_traded(last.date)) {
                self.tested = Tested::default();
            }
            (self.stage, self.hours) = (Stage::Open(core), Some(hours));
        }
        Ok(())
    }

    #[inline(never)]
    fn close_session(&mut self) -> Result<(), RunError> {
        let (Stage::Open(_), Some(hours)) = (&self.stage, self.hours) else { return Ok(()) };
        std::mem::swap(&mut self.tick, &mut self.closing_tick);
        self.run_tick()?;
        std::mem::swap(&mut self.tick, &mut self.closing_tick);
        if let Stage::Open(core) = std::mem::replace(&mut self.stage, Stage::Stopped) {
            let digest = match &self.hashing {
                Hashing::Follows(digests) if core.is_trading() => {
                    Some(digests.get(self.blotters.len()).ok_or_else(Stage::stopped)?)
                }
                _ => None,
            };
            let rolls = std::mem::take(&mut self.rolls);
            let mut closed = core.close(digest, &rolls).map_err(|error| RunError::at(hours.close, error))?;
            self.progress.iter_mut().for_each(|progress| progress.note_fractions(closed.carry.market()));
            (self.venue, self.why) = (Some(closed.venue), closed.why);
            self.regime_notes.extend(closed.regime_notes);
            self.shortcuts.idle_ticks += closed.shortcuts.idle_ticks;
            self.shortcuts.batched_ticks += closed.shortcuts.batched_ticks;
            if let (Hashing::Leads(digests), Some(digest)) = (&self.hashing, closed.digest) {
                digests.push(digest);
            }
            if let Some((mut blotter, settlement)) = closed.blotter {
                self.log = Some(closed.log);
                self.trace.iter_mut().for_each(|trace| trace.close(&blotter.fills, settlement.equity));
                self.closings.push(self.totals.add(&closed.dealings, &settlement, &closed.carry, hours));
                if self.detail == Detail::Positions {
                    blotter.positions = closed.carry.positions();
                }
                if self.detail == Detail::Totals {
                    blotter.notes = Arc::default();
                }
                word_receipts(&mut blotter, self.blotters.last());
                self.hand_over(BusLines { ordinal: blotter.ordinal, bytes: closed.lines, is_end: true })?;
                self.blotters.push(blotter);
            }
            self.stage = Stage::Between(closed.carry);
        }
        Ok(())
    }

    fn hand_over(&mut self, last: BusLines) -> Result<(), RunError> {
        let Some(mut listener) = self.listener.take() else {
            self.lines.extend(Some(last).filter(|lines| !lines.bytes.is_empty()));
            return Ok(());
        };
        let flow = listener.closed(&last.bytes, self.journal());
        self.listener = Some(listener);
        flow.continue_value().ok_or_else(Stage::stopped)
    }

    fn is_traded(&self, day: Date) -> bool {
        self.period.from.is_none_or(|from| day >= from) && self.period.to.is_none_or(|to| day <= to)
    }

    fn tally(&mut self, day: Date, kind: &str, message: impl FnOnce() -> String) {
        if self.is_traded(day) {
            Receipt::tally(&mut self.receipts, kind, 1, message);
        }
    }
}

/// Most Sessions have the receipts of the one before, at most with other counts.
fn word_receipts(blotter: &mut Blotter, last: Option<&Blotter>) {
    if let Some(last) = last.filter(|last| last.notes == blotter.notes) {
        (blotter.receipts, blotter.notes) = (last.receipts.clone(), last.notes.clone());
        return;
    }
    let known = || last.into_iter().flat_map(|last| last.notes.iter().zip(&*last.receipts));
    let receipt = |counted @ (note, count): &(_, u64)| match known().find(|((known, _), _)| known == note) {
        Some((_, receipt)) => Receipt { count: *count, ..receipt.clone() },
        None => wording::receipt(counted),
    };
    blotter.receipts = blotter.notes.iter().map(receipt).collect();
}

impl Stage {
    fn market(&mut self) -> Result<&mut Market, RunError> {
        match self {
            Self::Between(carry) => Ok(carry.market()),
            Self::Open(core) => Ok(core.market()),
            Self::Stopped => Err(Self::stopped()),
        }
    }

    fn stopped() -> RunError {
        RunError("the run has already stopped with an error".into())
    }
}
