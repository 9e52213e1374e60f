//! A program's registers with what their operations remember, and the loop that runs code on them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::groups::Tallies;
use super::machine::Context;
use super::op::{Instruction, Op, Register};
use super::program::{FeedKind, Program};
use super::restate::Recorded;
use crate::check::typed::{BarField, MarketSeries};
use crate::market::{CalendarWord, Quote, SymbolId, Timestamp};
use crate::series::{BarBuilder, Indicator, Instrument, Market, OpeningRange, Print, Samples, Value, Velocity};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Registers {
    pub values: Vec<Value>,
    /// What the operation of each register remembers.
    pub memories: Vec<Memory>,
    pub feeds: Vec<FeedState>,
    /// For each symbol whose prices have stopped, what the registers of its bars held.
    pub hidden: BTreeMap<SymbolId, Vec<(u32, Value)>>,
    #[serde(skip)]
    pub tallies: Tallies,
}

/// Each is one cache line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Memory {
    Nothing,
    /// Those of a cross, at the last evaluation.
    Sides([Value; 2]),
    /// Since when a condition has been true, or when it last was.
    Time(Option<Timestamp>),
    Indicator(Indicator),
    Recorded(Box<Recorded>),
    Samples(Box<Samples>),
    /// The day of which a word of the calendar last told, and what.
    Day((i16, i8, i8), Value),
}

const _: () = assert!(size_of::<Memory>() == 64);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(u8, align(64))]
pub enum FeedState {
    Bars(BarBuilder),
    OpeningRange(OpeningRange),
    Velocity(Velocity),
}

impl Registers {
    pub fn new(program: &Program) -> Self {
        let mut values: Vec<Value> = Vec::new();
        for op in &program.ops {
            values.push(op.pure(|operand| values[operand.index()]).into());
        }
        let period = |register: &Register| {
            if let Op::Indicator { period, .. } = program.ops[register.index()] { period } else { 0 }
        };
        let (replayed, longest) =
            (&program.effects.replayed, program.effects.replayed.keys().map(period).max().unwrap_or(0));
        let memories = (0..).zip(&program.ops).map(|(register, op)| match *op {
            Op::CrossesAbove(..) => Memory::Sides([Value::UNKNOWN; 2]),
            Op::Indicator { formula, period, .. } if let Some(source) = replayed.get(&Register(register)) => {
                Memory::Recorded(Box::new(Recorded::new(formula, period, source, longest)))
            }
            Op::Held(..) | Op::Within(..) => Memory::Time(None),
            Op::Indicator { formula, period, .. } => Memory::Indicator(Indicator::new(formula, period)),
            Op::Percentile(..) => Memory::Samples(Box::default()),
            Op::Calendar(_) => Memory::Day(Default::default(), Value::UNKNOWN),
            _ => Memory::Nothing,
        });
        let feeds = program.feeds.iter().map(|feed| match feed.kind {
            FeedKind::Bars(timeframe) => FeedState::Bars(BarBuilder::new(timeframe)),
            FeedKind::OpeningRange(length) => FeedState::OpeningRange(OpeningRange::new(length)),
            FeedKind::Velocity(length) => FeedState::Velocity(Velocity::new(length)),
        });
        Self {
            values,
            memories: memories.collect(),
            feeds: feeds.collect(),
            hidden: BTreeMap::new(),
            tallies: Tallies::new(&program.groups),
        }
    }

    pub fn next_bar_end(&self) -> Timestamp {
        let end = |feed: &FeedState| if let FeedState::Bars(bars) = feed { bars.end } else { Timestamp::NEVER };
        self.feeds.iter().map(end).min().unwrap_or(Timestamp::NEVER)
    }

    #[inline(always)]
    pub fn run(&mut self, code: &[Instruction], context: &impl Context) {
        run(code, &mut self.values, &mut self.memories, &mut self.feeds, &mut self.tallies, context);
    }
}

#[inline(always)]
fn run(
    code: &[Instruction],
    values: &mut [Value],
    memories: &mut [Memory],
    feeds: &mut [FeedState],
    tallies: &mut Tallies,
    context: &impl Context,
) {
    let memories = &mut memories[..values.len()];
    for Instruction { target, op } in code {
        values[target.index()] = execute(*target, op, values, memories, feeds, tallies, context);
    }
}

/// The operations of most ticks are here, and the rest out of line, so that a loop of it stays small.
#[inline(always)]
pub fn execute(
    target: Register,
    op: &Op,
    values: &mut [Value],
    memories: &mut [Memory],
    feeds: &mut [FeedState],
    tallies: &mut Tallies,
    context: &impl Context,
) -> Value {
    let read = |operand: Register| values[operand.index()];
    match (*op, &mut memories[target.index()]) {
        (Op::Indicator { source, .. }, Memory::Indicator(indicator)) => indicator.push(read(source)),
        (Op::CrossesAbove(a, b), Memory::Sides(before)) => {
            let sides = [read(a), read(b)];
            cross(sides, std::mem::replace(before, sides))
        }
        (Op::Bar(feed, field), _) => feeds[feed as usize].field(field),
        (Op::HoldsTick(feed), _) => feeds[feed as usize].holds_tick(context),
        (Op::Less(a, b), _) => read(a).less(read(b)),
        (Op::And(a, b), _) => read(a).and(read(b)),
        (Op::Market(symbol, MarketSeries::Spot), _) => {
            context.market()[symbol].spot.filter(|_| !context.market().is_stale(symbol)).into()
        }
        (Op::Rank { group, .. } | Op::Total(group), _) => {
            of_group(op, group as usize, values, memories, feeds, tallies, context)
        }
        (_, memory) => step(target, op, values, memory, feeds, context),
    }
}

/// A rank or a total. Only the first since the registers may have changed runs the group's code.
#[inline(never)]
fn of_group(
    op: &Op,
    group: usize,
    values: &mut [Value],
    memories: &mut [Memory],
    feeds: &mut [FeedState],
    tallies: &mut Tallies,
    context: &impl Context,
) -> Value {
    let moment = (context.market().tick, context.now(), tallies.changes);
    if tallies.groups[group].read_at.replace(moment) != Some(moment) {
        run(&tallies.groups[group].code.clone(), values, memories, feeds, tallies, context);
        tallies.groups[group].read(values);
    }
    let tally = &mut tallies.groups[group];
    if let Op::Rank { member, .. } = *op { tally.rank(member as usize) } else { tally.total }
}

/// Asks the calendar once a day.
pub fn of_the_day(word: CalendarWord, memory: &mut Memory, market: &Market) -> Value {
    let (date, Memory::Day(told_of, value)) = (market.order_date, memory) else { return Value::UNKNOWN };
    let day = (date.year(), date.month(), date.day());
    if std::mem::replace(told_of, day) != day {
        let count = word.in_session(date, market.hours.interval(), market.calendar);
        *value = if word.is_condition() { (count == 1).into() } else { count.into() };
    }
    *value
}

#[inline(always)]
pub fn cross([a, b]: [Value; 2], [a_before, b_before]: [Value; 2]) -> Value {
    Value::truth((a.0 > b.0) & (a_before.0 <= b_before.0), (a.0 <= b.0) | (a_before.0 > b_before.0))
}

#[inline(never)]
fn step(
    target: Register,
    op: &Op,
    values: &[Value],
    memory: &mut Memory,
    feeds: &mut [FeedState],
    context: &impl Context,
) -> Value {
    let read = |operand: Register| values[operand.index()];
    if let Some(value) = op.pure(read) {
        return value;
    }
    match (*op, memory) {
        (Op::Market(symbol, _), _) if context.market().is_stale(symbol) => Value::UNKNOWN,
        (Op::Indicator { source, .. }, Memory::Recorded(recorded)) => recorded.push(read(source), values),
        (Op::Market(symbol, series), _) => {
            let market = context.market();
            instrument_series(&market[symbol], series, market.tick, || market.live_quote(symbol, context.now()))
        }
        (Op::Fact(fact), _) => context.fact(fact, context.now()),
        (Op::Calendar(word), memory) => of_the_day(word, memory, context.market()),
        (Op::Percentile(sample, percent), Memory::Samples(samples)) => {
            samples.add(read(sample), context.market().session);
            samples.percentile(percent)
        }
        (Op::OpeningHigh(feed) | Op::OpeningLow(feed) | Op::Velocity(feed), _) => {
            feeds[feed as usize].read(op, context)
        }
        (_, memory) => remember(op, memory, read(target), context.now(), read),
    }
}

/// Moves `held`, `within` or `last_when` on from the value that it had `before`.
#[inline(always)]
pub fn remember(
    op: &Op,
    memory: &mut Memory,
    before: Value,
    now: Timestamp,
    read: impl Fn(Register) -> Value,
) -> Value {
    match (*op, memory) {
        (Op::Held(condition, length), Memory::Time(since)) => {
            *since = read(condition).is_true().then(|| since.unwrap_or(now));
            since.map_or(read(condition), |since| (now - since >= length).into())
        }
        (Op::Within(condition, length), Memory::Time(last)) => {
            *last = read(condition).is_true().then_some(now).or(*last);
            read(condition).or(last.is_some_and(|last| now - last <= length).into())
        }
        (Op::LastWhen(condition, value), _) if read(condition).is_true() => read(value),
        _ => before,
    }
}

#[inline(always)]
pub fn bar_field(bar: &Print, field: BarField) -> Value {
    match field {
        BarField::Close => bar.close.into(),
        BarField::Open => bar.open.into(),
        BarField::High => bar.high.into(),
        BarField::Low => bar.low.into(),
        BarField::Volume => bar.volume.into(),
    }
}

impl FeedState {
    /// Gives the end of its forming bar.
    #[inline(always)]
    pub fn open_session(&mut self, market: &Market) -> Timestamp {
        match self {
            Self::Bars(bars) => {
                bars.open_session(market);
                return bars.end;
            }
            Self::OpeningRange(range) => range.open_session(market.hours.open),
            Self::Velocity(velocity) => velocity.open_session(),
        }
        Timestamp::NEVER
    }

    #[inline(always)]
    fn field(&self, field: BarField) -> Value {
        if let Self::Bars(bars) = self { bar_field(bars.completed(), field) } else { Value::UNKNOWN }
    }

    #[inline(always)]
    fn holds_tick(&self, context: &impl Context) -> Value {
        matches!(self, Self::Bars(bars) if bars.completed_tick == context.market().tick).into()
    }

    /// An opening range's high or low, or a velocity.
    pub fn read(&mut self, op: &Op, context: &impl Context) -> Value {
        match (self, op) {
            (Self::OpeningRange(range), Op::OpeningHigh(_)) => range.at(context.now()).map(|range| range.high).into(),
            (Self::OpeningRange(range), _) => range.at(context.now()).map(|range| range.low).into(),
            (Self::Velocity(velocity), _) => velocity.at(context.now()),
            (Self::Bars(_), _) => Value::UNKNOWN,
        }
    }
}

#[inline(always)]
pub fn instrument_series(instrument: &Instrument, series: MarketSeries, tick: u64, quote: impl Fn() -> Quote) -> Value {
    match series {
        MarketSeries::Spot => instrument.spot.into(),
        MarketSeries::Last => instrument.last.into(),
        MarketSeries::Bid => quote().bid().into(),
        MarketSeries::Ask => quote().ask().into(),
        MarketSeries::Mid => quote().middle().into(),
        MarketSeries::Spread => quote().ask().zip(quote().bid()).map(|(ask, bid)| ask - bid).into(),
        MarketSeries::HighOfDay => instrument.range_before(tick).map(|(high, _)| high).into(),
        MarketSeries::LowOfDay => instrument.range_before(tick).map(|(_, low)| low).into(),
        MarketSeries::Open => instrument.today.as_ref().map(|day| day.bar.open).into(),
        MarketSeries::Volume => instrument.today.as_ref().map(|day| day.bar.volume).into(),
        MarketSeries::PriorClose => instrument.prior.map(|day| day.close).into(),
        MarketSeries::PriorHigh => instrument.prior.map(|day| day.high).into(),
        MarketSeries::PriorLow => instrument.prior.map(|day| day.low).into(),
        MarketSeries::PreHigh => instrument.pre_market.as_ref().map(|morning| morning.high).into(),
        MarketSeries::PreLow => instrument.pre_market.as_ref().map(|morning| morning.low).into(),
        MarketSeries::PreVolume => instrument.pre_market.as_ref().map(|morning| morning.volume).into(),
        MarketSeries::Gap => instrument.gap(),
        MarketSeries::Vwap => instrument.vwap(),
    }
}
