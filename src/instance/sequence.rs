//! Gathers a tape's events into ticks, and opens and closes a Session for each market day.

use std::sync::Arc;

use super::attend;
use super::blotter::Totals;
use super::coarseness::{self, Tested};
use super::day::{Placing, missing_days, normalise, placing, session_from};
use super::{Cut, InstanceBlotter, Listener, RunError, Trace};
use crate::author::{Counsel, JournalEntry};
use crate::check::typed::Checked;
use crate::market::{
    Bar, Batch, Calendar, Date, Duration, Event, EventKind, Receipt, SessionHours, Symbol, SymbolId, Timestamp,
};
use crate::series::{Market, Stretch, Value};
use crate::session::{Blotter, Fill, Mode, SessionCarry, SessionCore, Settings, Why};

/// The days to trade, inclusive. Earlier events only warm the series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub from: Option<Date>,
    pub to: Option<Date>,
}

/// Lines of a Session's Bus.
pub struct BusLines {
    pub ordinal: u32,
    pub bytes: Vec<u8>,
    /// Whether they are its last.
    pub is_end: bool,
}

/// The digest of each Session's events, which is the same for every run of one tape, calendar and period.
#[derive(Clone, Default)]
pub struct Digests(Arc<[String]>);

pub struct Instance {
    stage: Stage,
    settings: Settings,
    calendar: Calendar,
    mode: Mode,
    period: Period,
    /// The market's index of each of the tape's symbols.
    symbols: Vec<SymbolId>,
    /// Whether those are the tape's own, so that its events need no copy.
    symbols_are_the_markets: bool,
    renumbered: Vec<Event>,
    /// The events of the latest time, to which more may come.
    tick: Vec<Event>,
    /// The open Session's closing tick, which takes in bars that end after the close.
    closing_tick: Vec<Event>,
    /// How long after the close a bar of the Session may still end.
    overhang: Duration,
    tested: Tested,
    /// The hours of the latest Session.
    hours: Option<SessionHours>,
    /// Those of the one after, so that events outside hours cost no look-up of a zone.
    next_hours: Option<SessionHours>,
    blotters: Vec<Blotter>,
    receipts: Vec<Receipt>,
    lines: Vec<BusLines>,
    observed: Vec<(Timestamp, Value)>,
    counsel: Option<Box<dyn Counsel>>,
    listener: Option<Box<dyn Listener>>,
    cut: Option<Cut>,
    /// Kept only for a chart.
    pub trace: Option<Box<Trace>>,
    totals: Totals,
    /// An open Session holds it meanwhile.
    why: Option<Box<Why>>,
    recorded_digests: Option<Vec<String>>,
    known_digests: Digests,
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
            totals: Totals::new(document.using.pairs.len()),
            counsel: None,
            recorded_digests: None,
            known_digests: Digests::default(),
            regime_notes: Vec::new(),
            listener: None,
            cut: None,
            why: None,
            trace: None,
            stage: Stage::Between(Box::new(SessionCarry::first(document, settings.clone()))),
            settings,
            mode,
            period,
            symbols: Vec::new(),
            symbols_are_the_markets: true,
            renumbered: Vec::new(),
            tick: Vec::new(),
            closing_tick: Vec::new(),
            overhang: Duration::ZERO,
            tested: Tested::default(),
            hours: None,
            next_hours: None,
            blotters: Vec::new(),
            receipts: Vec::new(),
            lines: Vec::new(),
            observed: Vec::new(),
        }
    }

    /// Has `counsel` answer the wakes. It must come before the first event.
    pub fn attach(&mut self, counsel: Box<dyn Counsel>) {
        if let Stage::Between(carry) = &mut self.stage {
            carry.history.get_or_insert_default();
        }
        self.counsel = Some(counsel);
    }

    /// Hands each Session's last lines to `listener` as it closes, and tells it when the tape reaches `cut`.
    pub fn listen(&mut self, listener: Box<dyn Listener>, cut: Option<Cut>) {
        (self.listener, self.cut) = (Some(listener), cut);
    }

    /// Gathers evidence for `take_why`. It must come before the first event.
    pub fn ask_why(&mut self) {
        self.why = Some(Box::default());
    }

    pub fn take_why(&mut self) -> Option<Box<Why>> {
        self.why.take()
    }

    /// Keeps the digests for `take_digests`.
    pub fn record_digests(&mut self) {
        self.recorded_digests = Some(Vec::new());
    }

    pub fn take_digests(&mut self) -> Digests {
        Digests(self.recorded_digests.take().unwrap_or_default().into())
    }

    /// Spares hashing the events again.
    pub fn reuse_digests(&mut self, digests: Digests) {
        self.known_digests = digests;
    }

    pub fn journal(&self) -> &[JournalEntry] {
        self.counsel.as_ref().map_or(&[], |counsel| counsel.journal())
    }

    pub fn push(&mut self, batch: &Batch) -> Result<(), RunError> {
        for symbol in &batch.new_symbols {
            let id = self.stage.market()?.intern(symbol);
            self.symbols_are_the_markets &= id.index() == self.symbols.len();
            self.symbols.push(id);
        }
        if self.symbols_are_the_markets {
            return self.take(&batch.events);
        }
        let mut events = std::mem::take(&mut self.renumbered);
        events.clone_from(&batch.events);
        for event in &mut events {
            event.symbol = self.symbols[event.symbol.index()];
            if let EventKind::Regime(tag) = &mut event.kind {
                *tag = self.symbols[tag.index()];
            }
        }
        let taken = self.take(&events);
        self.renumbered = events;
        taken
    }

    fn take(&mut self, mut events: &[Event]) -> Result<(), RunError> {
        while let Some(event) = events.first() {
            if self.tick.first().is_none_or(|first| first.time != event.time) {
                self.end_tick()?;
                if let ran @ 1.. = self.run_ordinary_ticks(events)? {
                    events = &events[ran..];
                    continue;
                }
                // On a live tape, the end of this new tick may be a night away.
                if self.hours.as_ref().is_some_and(|hours| {
                    event.time > hours.close + self.overhang && placing(event, hours, self.calendar) == Placing::After
                }) {
                    self.close_session()?;
                }
            }
            let (tick, rest) = events.split_at(events.iter().take_while(|next| next.time == event.time).count());
            self.tick.extend_from_slice(tick);
            events = rest;
        }
        Ok(())
    }

    /// Runs the first events where they lie, as long as each is an ordinary tick by itself, and nobody
    /// watches single ticks. Gives how many.
    #[inline(never)]
    fn run_ordinary_ticks(&mut self, events: &[Event]) -> Result<usize, RunError> {
        let is_watched = self.cut.is_some() || self.trace.is_some() || self.counsel.is_some();
        let (Stage::Open(core), Some(hours), false) = (&mut self.stage, self.hours, is_watched) else { return Ok(0) };
        if self.mode == Mode::Observe {
            return Ok(0);
        }
        let mut ran = 0;
        while let [event, next, ..] = &events[ran..]
            && event.time != next.time
            && is_ordinary(event, &hours, &self.tested)
        {
            let stretch = Stretch::first_of(&events[ran..], core.horizon());
            let (is_read, end) = (core.read_ahead(stretch), ran + stretch.len().max(1));
            while ran < end {
                if is_read {
                    ran += core.pass_lull(stretch.split_at(stretch.len() - (end - ran)).1);
                }
                if let Some(event) = events[..end].get(ran) {
                    attend::tick(core, &mut None, event.time, std::slice::from_ref(event), 1)
                        .map_err(|error| RunError::at(event.time, error))?;
                    ran += 1;
                }
            }
        }
        Ok(ran)
    }

    /// Settles the last Session. The Bus's last lines can be taken afterwards.
    pub fn finish(&mut self) -> Result<InstanceBlotter, RunError> {
        self.end_tick()?;
        self.close_session()?;
        let (blotters, receipts) = (std::mem::take(&mut self.blotters), std::mem::take(&mut self.receipts));
        self.counsel.iter_mut().for_each(|counsel| counsel.conclude(&blotters));
        InstanceBlotter::new(blotters, receipts, &self.settings, self.calendar, std::mem::take(&mut self.totals))
            .map_err(|overflow| RunError(overflow.to_string()))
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
        self.stage.market().is_ok_and(|market| {
            let id = market.intern(symbol);
            market[id].spot.is_some() || market[id].quote_tick > 0
        })
    }

    pub fn blotters(&self) -> &[Blotter] {
        &self.blotters
    }

    pub fn open_fills(&self) -> &[Fill] {
        if let Stage::Open(core) = &self.stage { core.fills() } else { &[] }
    }

    /// Runs the tick that has been gathered, to which no more events may come.
    #[inline]
    pub fn end_tick(&mut self) -> Result<(), RunError> {
        let (Stage::Open(_), Some(hours)) = (&self.stage, &self.hours) else { return self.sort_out_tick() };
        let is_ordinary = self.tick.iter().all(|event| is_ordinary(event, hours, &self.tested));
        if is_ordinary { self.run_tick() } else { self.sort_out_tick() }
    }

    /// Deals with a tick that lies at an edge of a Session or outside one.
    #[inline(never)]
    fn sort_out_tick(&mut self) -> Result<(), RunError> {
        let mut events = std::mem::take(&mut self.tick);
        let Some(time) = events.first().map(|event| event.time) else { return Ok(()) };
        // At midnight the bars end one day, and the quotes and trades begin the next.
        if self.calendar == Calendar::Crypto && time.0 % Duration::DAY.0 == 0 {
            events.sort_by_key(|event| !matches!(event.kind, EventKind::Bar(_)));
        }
        let mut kept = 0;
        for place in 0..events.len() {
            match self.admit(events[place])? {
                Some(event) if self.hours.is_some_and(|hours| event.time == hours.close) => {
                    self.closing_tick.push(event)
                }
                Some(event) => (events[kept], kept) = (event, kept + 1),
                None => {}
            }
        }
        events.truncate(kept);
        self.tick = events;
        self.run_tick()
    }

    /// Gives an event as its Session takes it, once that Session is open; or drops it.
    fn admit(&mut self, mut event: Event) -> Result<Option<Event>, RunError> {
        let Some(hours) = self.session_of(&event) else { return Ok(None) };
        if matches!(event.kind, EventKind::Quote(quote) if quote.is_crossed()) {
            self.tally(hours.date, "crossed_quote", || {
                format!("quotes with the bid above the ask were dropped, the first at {}", event.time)
            });
            return Ok(None);
        }
        if self.hours != Some(hours) {
            if event.kind == EventKind::Clock {
                return Ok(None);
            }
            self.open_session(hours)?;
        }
        if let EventKind::Bar(bar) = &mut event.kind {
            let length = event.time - bar.start;
            if self.calendar == Calendar::Nyse && (hours.close - bar.start).0.checked_rem(length.0) != Some(0) {
                self.overhang = self.overhang.max(length);
            }
            if self.tested.insert(event.symbol, event.time - bar.start) && self.is_traded(hours.date) {
                self.check_coarseness(event.symbol, bar, event.time)?;
            }
            (bar.start, event.time) = (bar.start.max(hours.open), event.time.min(hours.close));
        }
        Ok(Some(event))
    }

    /// A tape that is too coarse for an author's document stands the run down, and does not end it.
    fn check_coarseness(&mut self, symbol: SymbolId, bar: &Bar, end: Timestamp) -> Result<(), RunError> {
        let Stage::Open(core) = &mut self.stage else { return Ok(()) };
        match coarseness::check(&core.program().clone(), core.market(), symbol, bar, end) {
            Err(_) if core.is_revised() && core.is_stood_down => {}
            Err(why) if core.is_revised() => core.stand_down(&why),
            checked => checked.map_err(RunError)?,
        }
        Ok(())
    }

    /// The session that holds an event, unless it is outside all that are wanted.
    fn session_of(&mut self, event: &Event) -> Option<SessionHours> {
        let holds = |hours: &SessionHours| placing(event, hours, self.calendar) != Placing::After;
        let hours = self
            .hours
            .filter(holds)
            .or(self.next_hours.filter(holds))
            .or_else(|| session_from(event, self.calendar))?;
        if Some(hours) != self.hours {
            self.next_hours = Some(hours);
        }
        let has_closed = !matches!(self.stage, Stage::Open(_)) && self.hours == Some(hours);
        if has_closed || placing(event, &hours, self.calendar) == Placing::Before {
            if event.kind != EventKind::Clock {
                let day =
                    self.hours.filter(|open| event.time - open.close < hours.open - event.time).unwrap_or(hours).date;
                self.tally(day, "outside_session", || {
                    format!("events outside market hours were skipped, the first at {}", event.time)
                });
            }
            return None;
        }
        Some(hours).filter(|hours| self.period.to.is_none_or(|to| hours.date <= to))
    }

    #[inline(never)]
    fn run_tick(&mut self) -> Result<(), RunError> {
        let (Stage::Open(core), Some(time)) = (&mut self.stage, self.tick.first().map(|event| event.time)) else {
            return Ok(());
        };
        if self.cut.is_some()
            && self.cut.take_if(|cut| cut.ordinal == self.blotters.len() && cut.is_in(&self.tick, core)).is_some()
        {
            self.listener.iter_mut().for_each(|listener| listener.reached_cut(&core.take_lines()));
        }
        let count = self.tick.iter().filter(|event| !matches!(event.kind, EventKind::Clock)).count();
        if self.tick.len() > 1 {
            normalise(&mut self.tick, core.market());
        }
        attend::tick(core, &mut self.counsel, time, &self.tick, count).map_err(|error| RunError::at(time, error))?;
        if let Some(trace) = self.trace.as_mut().filter(|_| core.is_trading()) {
            trace.tick(core, time, &self.tick);
        }
        self.tick.clear();
        if self.counsel.is_some() {
            self.tested.follow(core.program());
        }
        if self.mode == Mode::Observe {
            let program = core.program().clone();
            self.observed.extend(program.shown.iter().flatten().take(1).map(|shown| (time, core.show(&shown.value))));
        }
        Ok(())
    }

    fn open_session(&mut self, hours: SessionHours) -> Result<(), RunError> {
        self.close_session()?;
        for day in missing_days(self.hours.map(|last| last.date), hours.date, self.calendar) {
            self.tally(day, "missing_session", || format!("trading days have no events, the first being {day}"));
        }
        let mode = if self.is_traded(hours.date) { self.mode } else { Mode::WarmUp };
        if let Stage::Between(carry) = std::mem::replace(&mut self.stage, Stage::Stopped) {
            let mut core = attend::open(*carry, hours, mode, self.why.take(), &mut self.counsel)
                .map_err(|error| RunError::at(hours.open, error))?;
            core.known_digest = self.known_digests.0.get(self.blotters.len()).cloned();
            (self.stage, self.hours, self.tested) = (Stage::Open(Box::new(core)), Some(hours), Tested::default());
        }
        Ok(())
    }

    #[inline(never)]
    fn close_session(&mut self) -> Result<(), RunError> {
        let (Stage::Open(_), Some(hours)) = (&self.stage, self.hours) else { return Ok(()) };
        std::mem::swap(&mut self.tick, &mut self.closing_tick);
        self.run_tick()?;
        std::mem::swap(&mut self.tick, &mut self.closing_tick);
        if let Stage::Open(mut core) = std::mem::replace(&mut self.stage, Stage::Stopped) {
            self.why = core.why.take();
            self.regime_notes.append(&mut core.regime_notes);
            let closed = core.close().map_err(|error| RunError::at(hours.close, error))?;
            if let Some((mut blotter, settlement)) = closed.blotter {
                self.recorded_digests.iter_mut().for_each(|digests| digests.push(settlement.events_sha256.clone()));
                self.totals.exposure.add(&blotter, &hours);
                self.trace.iter_mut().for_each(|trace| trace.close(&blotter.fills, settlement.equity.close));
                self.totals.add(settlement);
                if let Some(last) = self.blotters.last() {
                    blotter.share_with(last);
                }
                self.hand_over(BusLines { ordinal: blotter.ordinal, bytes: closed.lines, is_end: true })?;
                self.blotters.push(blotter);
            }
            self.stage = Stage::Between(Box::new(closed.carry));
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

/// Whether the open Session takes an event as it is.
#[inline(always)]
fn is_ordinary(event: &Event, hours: &SessionHours, tested: &Tested) -> bool {
    event.time < hours.close
        && match &event.kind {
            EventKind::Bar(bar) => bar.start >= hours.open && tested.contains(event.symbol, event.time - bar.start),
            EventKind::Quote(quote) => !quote.is_crossed(),
            EventKind::Trade(_) => true,
            EventKind::Regime(_) | EventKind::Clock => false,
        }
}

impl Stage {
    fn market(&mut self) -> Result<&mut Market, RunError> {
        match self {
            Self::Between(carry) => Ok(&mut carry.market),
            Self::Open(core) => Ok(core.market()),
            Self::Stopped => Err(Self::stopped()),
        }
    }

    fn stopped() -> RunError {
        RunError("the run has already stopped with an error".into())
    }
}
