//! Gathers a tape's events into ticks, and runs each.

use super::{Instance, Stage};
use crate::instance::coarseness::Tested;
use crate::instance::day::normalise;
use crate::instance::{RunError, dispatch};
use crate::market::{Batch, Duration, Event, EventKind, Interval, Placing, SessionHours, SymbolId, same_time};
use crate::series::{BatchIndex, TickBatch};
use crate::session::Mode;

/// A tick is held whole, so a tape whose time stands still would fill the memory.
const MAX_TICK_EVENTS: usize = 5_000_000;

impl Instance {
    pub fn push(&mut self, batch: &Batch) -> Result<(), RunError> {
        let mut batch_index = std::mem::take(&mut self.batch_index);
        let is_of_use = if let Stage::Open(core) = &self.stage { core.takes_batches() } else { true };
        batch_index.build(if is_of_use { &batch.events } else { &[] });
        let pushed = self.push_indexed(batch, &batch_index);
        self.batch_index = batch_index;
        pushed
    }

    /// For a batch that many runs take, and whose index is built once.
    pub fn push_indexed(&mut self, batch: &Batch, batch_index: &BatchIndex) -> Result<(), RunError> {
        for symbol in &batch.new_symbols {
            let id = self.stage.market()?.intern(symbol);
            self.symbols_are_the_markets &= id.index() == self.symbols.len();
            self.symbols.push(id);
        }
        self.take_renumbered(batch, batch_index)?;
        let Some(&symbol) = self.symbols.get(batch.bars.symbol.index()) else { return Ok(()) };
        self.take_bars(TickBatch::of_bars(&batch.bars, symbol))
    }

    fn take_renumbered(&mut self, batch: &Batch, batch_index: &BatchIndex) -> Result<(), RunError> {
        // An empty cell only shows that its column is there, which its symbol has now done.
        let is_blank = |event: &Event| event.kind == EventKind::Input(None);
        let has_blanks = self.reads_inputs && batch.events.iter().any(is_blank);
        if self.symbols_are_the_markets && !has_blanks {
            return self.take_events(&batch.events, batch_index);
        }
        let mut events = std::mem::take(&mut self.renumbered);
        events.clone_from(&batch.events);
        for event in &mut events {
            event.symbol = self.symbols[event.symbol.index()];
            if let EventKind::Regime(tag) = &mut event.kind {
                *tag = self.symbols[tag.index()];
            }
        }
        let taken = if has_blanks {
            events.retain(|event| !is_blank(event));
            self.take_events(&events, &BatchIndex::default())
        } else {
            self.take_events(&events, batch_index)
        };
        self.renumbered = events;
        taken
    }

    /// Runs bars from their columns. Those that no Session takes so become events.
    fn take_bars(&mut self, mut bars: TickBatch) -> Result<(), RunError> {
        while let Some(first) = bars.first() {
            self.end_tick()?;
            let (is_plain, mut as_events) = (self.is_plain_day(), bars.take(1));
            if let (Stage::Open(core), Some(hours)) = (&mut self.stage, self.hours) {
                if !is_plain || !core.takes_batches() {
                    as_events = bars.take(bars.before(hours.close).len() + 1);
                } else if is_ordinary(&first, &hours, &self.tested)
                    && let ran @ 1.. = core.run_batch(bars).map_err(|error| RunError::at(core.now(), error))?
                {
                    bars = bars.skip(ran);
                    continue;
                }
            }
            let mut events = std::mem::take(&mut self.renumbered);
            events.clear();
            events.extend(as_events.events());
            self.take_events(&events, &BatchIndex::default())?;
            (self.renumbered, bars) = (events, bars.skip(as_events.len()));
        }
        Ok(())
    }

    /// Splits events into ticks. A lone ordinary event runs where it lies, and so does a day of daily bars. Anything else
    /// gathers in `self.tick` until a later time ends it.
    fn take_events(&mut self, batch: &[Event], batch_index: &BatchIndex) -> Result<(), RunError> {
        let mut events = batch;
        while let Some(event) = events.first() {
            if self.tick.first().is_none_or(|first| first.time != event.time) {
                self.end_tick_before(event)?;
                let index = batch.len() - events.len();
                if events.get(1).is_some_and(|next| next.time != event.time)
                    && let ran @ 1.. = self.run_ordinary_ticks(batch, index, batch_index)? - index
                {
                    events = &events[ran..];
                    continue;
                }
                // On a live tape, the end of this new tick may be a night away.
                if self.hours.as_ref().is_some_and(|hours| self.is_past(event, hours)) {
                    self.close_session()?;
                }
            }
            let (tick, rest) = events.split_at(self.count_same_time(events));
            if tick.len() > 1 && self.run_day(tick, rest.first())? {
                events = rest;
                continue;
            }
            if self.tick.len() + tick.len() > MAX_TICK_EVENTS {
                let cause = "more than 5,000,000 events share this time, which is the limit; give the rows finer times";
                return Err(RunError(format!("at {}: {cause}", event.time)));
            }
            self.tick.extend_from_slice(tick);
            events = rest;
        }
        Ok(())
    }

    /// Most ticks are as long as the usual one, which spares a search through memory that another core has written.
    #[inline(always)]
    fn count_same_time(&self, events: &[Event]) -> usize {
        let (usual, time) = (self.usual_order.len().saturating_sub(self.tick.len()), events[0].time);
        match &events[usual.clamp(1, events.len()) - 1..] {
            [last] if last.time == time => events.len(),
            [last, next, ..] if last.time == time && next.time != time => usual.max(1),
            _ => same_time(events),
        }
    }

    /// A day of daily bars may have come in parts.
    #[inline(always)]
    fn end_tick_before(&mut self, next: &Event) -> Result<(), RunError> {
        if self.tick.len() > 1 {
            let mut tick = std::mem::take(&mut self.tick);
            if self.run_day(&tick, Some(next))? {
                tick.clear();
            }
            self.tick = tick;
        }
        self.end_tick()
    }

    /// Runs the events from `index` on where they lie, as long as each is an ordinary tick by itself.
    /// Gives the place after them.
    #[inline(never)]
    fn run_ordinary_ticks(
        &mut self,
        batch: &[Event],
        mut index: usize,
        batch_index: &BatchIndex,
    ) -> Result<usize, RunError> {
        let is_plain = self.is_plain_day();
        let (Stage::Open(core), Some(hours), true) = (&mut self.stage, self.hours, is_plain) else { return Ok(index) };
        let mut ticks = batch_index.ticks_from(batch, index).filter(|_| core.takes_batches());
        while let [event, next, ..] = &batch[index..]
            && event.time != next.time
            && is_ordinary(event, &hours, &self.tested)
        {
            if let Some(here) = ticks.filter(|ticks| ticks.start() == index) {
                let ran = core.run_batch(here).map_err(|error| RunError::at(core.now(), error))?;
                ticks = batch_index.ticks_from(batch, index + ran.max(1));
                if ran > 0 {
                    index += ran;
                    continue;
                }
            }
            dispatch::tick(core, &mut None, event.time, std::slice::from_ref(event), 1)
                .map_err(|error| RunError::at(event.time, error))?;
            index += 1;
        }
        Ok(index)
    }

    /// Runs a tick where it lies if it is a whole Session: a daily bar of each of the usual symbols, with the `next`
    /// event on a later day. Gives whether it did.
    #[inline(never)]
    fn run_day(&mut self, tick: &[Event], next: Option<&Event>) -> Result<bool, RunError> {
        let is_plain = self.takes_shortcuts && !self.is_watched() && self.tick.is_empty() && self.inputs.is_empty();
        let is_new_day = matches!(self.stage, Stage::Between(_)) && tick[0].bar().is_some_and(|bar| bar.is_daily());
        let Some(next) = next.filter(|_| is_plain && is_new_day && tick.len() == self.usual_order.len()) else {
            return Ok(false);
        };
        let Some(hours) = self.calendar.session_from(&tick[0]).filter(|hours| {
            (hours.close == tick[0].time && Some(*hours) != self.hours && self.is_traded(hours.last_day(self.calendar)))
                && self.is_past(next, hours)
        }) else {
            return Ok(false);
        };
        self.open_session(hours)?;
        let is_usual = |(event, symbol): (&Event, &SymbolId)| {
            let is_a_day = event.bar().is_some_and(|bar| bar.interval == Interval::Day && bar.start == hours.open);
            is_a_day && event.symbol == *symbol && self.tested.contains(*symbol, Duration::DAY)
        };
        let (Stage::Open(core), true) = (&mut self.stage, tick.iter().zip(&self.usual_order).all(is_usual)) else {
            return Ok(false);
        };
        let ran = dispatch::tick(core, &mut None, hours.close, tick, tick.len());
        ran.map(|()| true).map_err(|error| RunError::at(hours.close, error))
    }

    /// Whether anybody looks at single ticks.
    fn is_watched(&self) -> bool {
        self.resume_point.is_some() || self.trace.is_some() || self.handler.is_some() || self.mode == Mode::Observe
    }

    /// Whether the open Session's ordinary ticks may run where they lie.
    fn is_plain_day(&self) -> bool {
        !self.is_watched() && self.lunch.is_none()
    }

    /// Whether no event from this one on can be of that Session.
    fn is_past(&self, event: &Event, hours: &SessionHours) -> bool {
        event.time > hours.close + self.overhang && self.calendar.placing(event, hours) == Placing::After
    }

    /// Runs the tick that has been gathered, to which no more events may come.
    #[inline]
    pub fn end_tick(&mut self) -> Result<(), RunError> {
        let (Stage::Open(_), Some(hours)) = (&self.stage, &self.hours) else { return self.sort_out_tick() };
        let is_ordinary = self.lunch.is_none() && self.tick.iter().all(|event| is_ordinary(event, hours, &self.tested));
        if is_ordinary { self.run_tick() } else { self.sort_out_tick() }
    }

    #[inline(never)]
    pub(super) fn run_tick(&mut self) -> Result<(), RunError> {
        let (Stage::Open(core), Some(time)) = (&mut self.stage, self.tick.first().map(|event| event.time)) else {
            return Ok(());
        };
        // Those that came after the open and before the first price go with that.
        if !self.inputs.is_empty() {
            let early = self.inputs.extract_if(.., |input| input.time <= time).map(|input| Event { time, ..input });
            self.tick.splice(..0, Vec::from_iter(early));
        }
        if self.resume_point.is_some()
            && self
                .resume_point
                .take_if(|cut| cut.ordinal == self.blotters.len() && cut.is_in(&self.tick, core))
                .is_some()
        {
            let start = |event: &Event| if let EventKind::Bar(bar) = event.kind { bar.start } else { time };
            let start = self.tick.iter().map(start).fold(time, Ord::min);
            self.listener.iter_mut().for_each(|listener| listener.reached_resume_point(&core.take_lines(), start));
        }
        let count =
            self.tick.iter().filter(|event| !matches!(event.kind, EventKind::Clock | EventKind::Input(_))).count();
        let is_usual = |tick: &[Event], usual: &[SymbolId]| {
            tick.len() == usual.len() && tick.iter().zip(usual).all(|(event, symbol)| event.symbol == *symbol)
        };
        if self.tick.len() > 1 && !is_usual(&self.tick, &self.usual_order) {
            normalise(&mut self.tick, core.market());
            if self.tick.array_windows().all(|[a, b]| a.symbol != b.symbol) {
                self.usual_order.clear();
                self.usual_order.extend(self.tick.iter().map(|event| event.symbol));
            }
        }
        dispatch::tick(core, &mut self.handler, time, &self.tick, count).map_err(|error| RunError::at(time, error))?;
        if let Some(trace) = self.trace.as_mut().filter(|_| core.is_trading()) {
            trace.tick(core, time, &self.tick);
        }
        self.tick.clear();
        if self.handler.is_some() {
            self.tested.follow(core.program());
        }
        if self.mode == Mode::Observe {
            let program = core.program().clone();
            self.observed.extend(program.shown.iter().flatten().take(1).map(|shown| (time, core.show(&shown.value))));
        }
        Ok(())
    }
}

/// Whether the open Session takes an event as it is.
#[inline(always)]
fn is_ordinary(event: &Event, hours: &SessionHours, tested: &Tested) -> bool {
    event.time < hours.close
        && match &event.kind {
            EventKind::Bar(bar) => bar.start >= hours.open && tested.contains(event.symbol, bar.interval.length()),
            EventKind::Quote(quote) => !quote.is_crossed(),
            EventKind::Trade(_) => true,
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => false,
        }
}
