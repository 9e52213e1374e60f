//! The VM: a program's registers, and the state of its series.

use std::sync::Arc;

use super::op::{Fact, Instruction, Op, Register};
use super::program::{FeedKind, Program, Routine};
use crate::check::typed::{BarField, MarketSeries};
use crate::market::{Duration, SymbolId, Timeframe, Timestamp};
use crate::series::{BarBuilder, Indicator, Market, OpeningRange, Print, Samples, Value, Velocity};

/// What code reads from outside its registers.
pub trait Context {
    fn market(&self) -> &Market;
    fn now(&self) -> Timestamp;
    fn fact(&self, fact: Fact) -> Value;
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub program: Arc<Program>,
    state: State,
    /// The feeds of each symbol.
    feeds_of: Vec<Vec<u32>>,
    /// The earliest end of a forming bar.
    next_bar_end: Timestamp,
    next_sample: Timestamp,
    /// Whether it is being warmed from minute bars, which finer series must not take for their own.
    pub takes_minutes_only: bool,
}

#[derive(Clone, Debug)]
struct State {
    registers: Vec<Value>,
    /// What the operation of each register remembers.
    memories: Vec<Memory>,
    feeds: Vec<FeedState>,
    /// Whether each feed has just completed a bar.
    completed: Vec<bool>,
}

#[derive(Clone, Debug)]
enum Memory {
    Nothing,
    /// Whether the first side of a cross was at or below the second.
    Side(Value),
    /// Since when a condition has been true, or when it last was.
    Time(Option<Timestamp>),
    Indicator(Box<Indicator>),
    Samples(Samples),
}

#[derive(Clone, Debug)]
enum FeedState {
    Bars(BarBuilder),
    OpeningRange(OpeningRange),
    Velocity(Velocity),
}

impl Machine {
    pub fn new(program: Arc<Program>) -> Self {
        let mut registers: Vec<Value> = Vec::new();
        for op in &program.ops {
            registers.push(op.pure(|operand| registers[operand.index()]).into());
        }
        let memories = program.ops.iter().map(|op| match *op {
            Op::CrossesAbove(..) => Memory::Side(Value::UNKNOWN),
            Op::Held(..) | Op::Within(..) => Memory::Time(None),
            Op::Indicator { formula, period, .. } => Memory::Indicator(Box::new(Indicator::new(formula, period))),
            Op::Percentile(..) => Memory::Samples(Samples::default()),
            _ => Memory::Nothing,
        });
        let feeds = program.feeds.iter().map(|feed| match feed.kind {
            FeedKind::Bars(timeframe) => FeedState::Bars(BarBuilder::new(timeframe)),
            FeedKind::OpeningRange(length) => FeedState::OpeningRange(OpeningRange::new(length)),
            FeedKind::Velocity(length) => FeedState::Velocity(Velocity::new(length)),
        });
        let mut feeds_of = Vec::new();
        for (place, feed) in (0..).zip(&program.feeds) {
            feeds_of.resize(feeds_of.len().max(feed.symbol.index() + 1), Vec::new());
            feeds_of[feed.symbol.index()].push(place);
        }
        let completed = vec![false; program.feeds.len()];
        let state = State { registers, memories: memories.collect(), feeds: feeds.collect(), completed };
        Self {
            program,
            state,
            feeds_of,
            next_bar_end: Timestamp::NEVER,
            next_sample: Timestamp::NEVER,
            takes_minutes_only: false,
        }
    }

    /// Whether `old` has every series that it has, so that nothing needs warming.
    pub fn is_known_to(&self, old: &Self) -> bool {
        let is_plain = |op: &Op| op.pure(|_| Value::UNKNOWN).is_some() || matches!(op, Op::Market(..) | Op::Fact(_));
        let mut ops = self.program.ops.iter().zip(self.program.counterparts(&old.program));
        ops.all(|(op, counterpart)| counterpart.is_some() || is_plain(op))
    }

    /// Takes over the state of every series that `old` has too.
    pub fn adopt(&mut self, old: &Self) {
        let (program, state) = (&self.program, &mut self.state);
        for (place, (op, counterpart)) in program.ops.iter().zip(program.counterparts(&old.program)).enumerate() {
            if let Some(same) = counterpart {
                state.registers[place] = old.state.registers[same.index()];
                state.memories[place] = old.state.memories[same.index()].clone();
            } else if let Some(value) = op.pure(|operand| state.registers[operand.index()]) {
                state.registers[place] = value;
            }
        }
        for (feed, state) in program.feeds.iter().zip(&mut state.feeds) {
            if let Some(same) = old.program.feeds.get_index_of(feed) {
                *state = old.state.feeds[same].clone();
            }
        }
        let ends =
            state.feeds.iter().filter_map(|feed| if let FeedState::Bars(bars) = feed { Some(bars.end) } else { None });
        self.next_bar_end = ends.min().unwrap_or(Timestamp::NEVER);
        if !program.on_minute.is_empty() {
            self.next_sample = self.next_sample.min(old.next_sample);
        }
    }

    pub fn open_session(&mut self, market: &Market) {
        let (hours, state) = (&market.hours, &mut self.state);
        for feed in &mut state.feeds {
            match feed {
                FeedState::Bars(bars) => {
                    bars.open_session(hours, market.session);
                    self.next_bar_end = self.next_bar_end.min(bars.end);
                }
                FeedState::OpeningRange(range) => range.open_session(hours.open),
                FeedState::Velocity(velocity) => velocity.open_session(),
            }
        }
        for ((op, memory), register) in self.program.ops.iter().zip(&mut state.memories).zip(&mut state.registers) {
            match (*op, memory) {
                (_, Memory::Time(time)) => *time = None,
                (Op::Percentile(_, percent), Memory::Samples(samples)) => {
                    samples.open_session(market.session);
                    *register = samples.percentile(percent);
                }
                (Op::Clock(place), _) => {
                    let clock = &self.program.clocks[place as usize];
                    let instant = market.calendar.instant(hours, clock.time, clock.zone.as_ref());
                    let open = Duration::seconds(market.calendar.regular_hours().0.seconds.into());
                    *register = (instant + open - hours.open).into();
                }
                _ => {}
            }
        }
        if !self.program.on_minute.is_empty() {
            self.next_sample = hours.open;
        }
    }

    /// Feeds an update of `spot` to the symbol's series.
    #[inline(always)]
    pub fn print(&mut self, symbol: SymbolId, print: &Print, context: &impl Context) {
        let Some(places) = self.feeds_of.get(symbol.index()) else { return };
        let (now, mut made_tick_bar) = (context.now(), false);
        for &place in places {
            if (print.is_daily || self.takes_minutes_only) && self.is_too_coarse(print, place) {
                continue;
            }
            match &mut self.state.feeds[place as usize] {
                FeedState::Bars(bars) => {
                    if bars.timeframe == Timeframe::Tick {
                        bars.complete_at_once(print, context.market().tick);
                        (self.state.completed[place as usize], made_tick_bar) = (true, true);
                    } else {
                        bars.add(print, now, context.market());
                        self.next_bar_end = self.next_bar_end.min(bars.end);
                    }
                }
                FeedState::OpeningRange(range) => range.add(print, now),
                FeedState::Velocity(velocity) => velocity.add(print.close, now),
            }
        }
        if made_tick_bar {
            self.complete_tick_bars(context);
        }
    }

    #[inline(never)]
    fn complete_tick_bars(&mut self, context: &impl Context) {
        self.run_bar_code(context);
    }

    #[inline(never)]
    fn is_too_coarse(&self, print: &Print, feed: u32) -> bool {
        match self.program.feeds[feed as usize].kind {
            FeedKind::Bars(Timeframe::Sessions(_)) => false,
            FeedKind::Bars(Timeframe::Tick) => self.takes_minutes_only,
            FeedKind::Bars(Timeframe::Intraday(length))
            | FeedKind::OpeningRange(length)
            | FeedKind::Velocity(length) => print.is_daily || !length.is_multiple_of(Duration::minutes(1)),
        }
    }

    /// Completes the bars that end by `time`.
    #[inline]
    pub fn complete_bars(&mut self, time: Timestamp, context: &impl Context) {
        if self.next_bar_end <= time {
            self.complete_due_bars(time, context);
        }
    }

    #[inline(never)]
    fn complete_due_bars(&mut self, time: Timestamp, context: &impl Context) {
        self.next_bar_end = Timestamp::NEVER;
        for (feed, completed) in self.state.feeds.iter_mut().zip(&mut self.state.completed) {
            let FeedState::Bars(bars) = feed else { continue };
            if bars.end <= time {
                bars.complete();
                *completed = true;
            }
            self.next_bar_end = self.next_bar_end.min(bars.end);
        }
        self.run_bar_code(context);
    }

    #[inline(always)]
    fn run_bar_code(&mut self, context: &impl Context) {
        for block in &self.program.on_bars {
            if block.feed.is_none_or(|feed| self.state.completed[feed as usize]) {
                self.state.run(&block.code, context);
            }
        }
        self.state.completed.iter_mut().filter(|completed| **completed).for_each(|completed| *completed = false);
    }

    /// Takes the percentiles' samples, at the first tick of each minute.
    #[inline(always)]
    pub fn sample(&mut self, context: &impl Context) {
        if context.now() >= self.next_sample {
            self.take_samples(context);
        }
    }

    #[inline(never)]
    fn take_samples(&mut self, context: &impl Context) {
        let minute = Duration::minutes(1);
        self.next_sample = context.now() + Duration(minute.0 - context.now().0.rem_euclid(minute.0));
        self.state.run(&self.program.on_minute, context);
    }

    /// Works out every trigger, and moves crosses, `held`, `within` and `last_when` on by one step.
    #[inline(always)]
    pub fn evaluate(&mut self, context: &impl Context) {
        self.state.run(&self.program.on_evaluation, context);
    }

    /// A trigger as of the last evaluation.
    pub fn is_true(&self, trigger: Register) -> bool {
        self.value(trigger).is_true()
    }

    pub fn value(&self, register: Register) -> Value {
        self.state.registers[register.index()]
    }

    /// Reads a routine, and leaves every register as it was.
    pub fn peek(&mut self, routine: &Routine, context: &impl Context) -> Value {
        let registers = self.state.registers.clone();
        let value = self.read(routine, context);
        self.state.registers = registers;
        value
    }

    pub fn read(&mut self, routine: &Routine, context: &impl Context) -> Value {
        self.state.run(&routine.code, context);
        self.state.registers[routine.result.index()]
    }
}

impl State {
    /// The operations of most ticks are here, and the rest out of line, so that this loop stays small.
    #[inline(always)]
    fn run(&mut self, code: &[Instruction], context: &impl Context) {
        for Instruction { target, op } in code {
            let read = |operand: Register| self.registers[operand.index()];
            self.registers[target.index()] = match *op {
                Op::Less(a, b) => read(a).less(read(b)),
                Op::And(a, b) => read(a).and(read(b)),
                Op::Market(symbol, MarketSeries::Spot) => context.market()[symbol].spot.into(),
                Op::Bar(feed, field) => self.feeds[feed as usize].field(field),
                Op::Indicator { source, .. } => match &mut self.memories[target.index()] {
                    Memory::Indicator(indicator) => indicator.push(read(source)),
                    _ => Value::UNKNOWN,
                },
                Op::CrossesAbove(a, b) => match &mut self.memories[target.index()] {
                    Memory::Side(was_not_above) => {
                        let is_above = read(b).less(read(a));
                        is_above.and(std::mem::replace(was_not_above, is_above.not()))
                    }
                    _ => Value::UNKNOWN,
                },
                _ => self.step(*target, op, context),
            };
        }
    }

    #[inline(never)]
    fn step(&mut self, target: Register, op: &Op, context: &impl Context) -> Value {
        let read = |operand: Register| self.registers[operand.index()];
        if let Some(value) = op.pure(read) {
            return value;
        }
        match (*op, &mut self.memories[target.index()]) {
            (Op::Market(symbol, series), _) => market_series(context.market(), symbol, series, context.now()),
            (Op::Fact(fact), _) => context.fact(fact),
            (Op::Held(condition, length), Memory::Time(since)) => {
                *since = read(condition).is_true().then(|| since.unwrap_or(context.now()));
                since.map_or(read(condition), |since| (context.now() - since >= length).into())
            }
            (Op::Within(condition, length), Memory::Time(last)) => {
                *last = read(condition).is_true().then(|| context.now()).or(*last);
                read(condition).or(last.is_some_and(|last| context.now() - last <= length).into())
            }
            (Op::LastWhen(condition, value), _) => read(if read(condition).is_true() { value } else { target }),
            (Op::Percentile(sample, percent), Memory::Samples(samples)) => {
                samples.add(read(sample), context.market().session);
                samples.percentile(percent)
            }
            (Op::HoldsTick(feed) | Op::OpeningHigh(feed) | Op::OpeningLow(feed) | Op::Velocity(feed), _) => {
                self.feeds[feed as usize].read(op, context)
            }
            _ => read(target),
        }
    }
}

impl FeedState {
    #[inline(always)]
    fn field(&self, field: BarField) -> Value {
        let Self::Bars(BarBuilder { completed, .. }) = self else { return Value::UNKNOWN };
        match field {
            BarField::Close => completed.close.into(),
            BarField::Open => completed.open.into(),
            BarField::High => completed.high.into(),
            BarField::Low => completed.low.into(),
            BarField::Volume => completed.volume.into(),
        }
    }

    fn read(&mut self, op: &Op, context: &impl Context) -> Value {
        match (self, op) {
            (Self::Bars(bars), _) => (bars.completed_tick == context.market().tick).into(),
            (Self::OpeningRange(range), Op::OpeningHigh(_)) => range.at(context.now()).map(|range| range.high).into(),
            (Self::OpeningRange(range), _) => range.at(context.now()).map(|range| range.low).into(),
            (Self::Velocity(velocity), _) => velocity.at(context.now()),
        }
    }
}

fn market_series(market: &Market, symbol: SymbolId, series: MarketSeries, now: Timestamp) -> Value {
    let (instrument, quote) = (&market[symbol], || market.live_quote(symbol, now));
    match series {
        MarketSeries::Spot => instrument.spot.into(),
        MarketSeries::Last => instrument.last.into(),
        MarketSeries::Bid => quote().bid().into(),
        MarketSeries::Ask => quote().ask().into(),
        MarketSeries::Mid => quote().middle().into(),
        MarketSeries::Spread => quote().ask().zip(quote().bid()).map(|(ask, bid)| ask - bid).into(),
        MarketSeries::HighOfDay => instrument.range_before(market.tick).map(|(high, _)| high).into(),
        MarketSeries::LowOfDay => instrument.range_before(market.tick).map(|(_, low)| low).into(),
        MarketSeries::Open => instrument.today.as_ref().map(|day| day.bar.open).into(),
        MarketSeries::Volume => instrument.today.as_ref().map(|day| day.bar.volume).into(),
        MarketSeries::PriorClose => instrument.prior.map(|day| day.close).into(),
        MarketSeries::PriorHigh => instrument.prior.map(|day| day.high).into(),
        MarketSeries::PriorLow => instrument.prior.map(|day| day.low).into(),
        MarketSeries::Gap => instrument.gap(),
        MarketSeries::Vwap => instrument.vwap(),
    }
}
