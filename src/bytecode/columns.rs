//! Runs code over a whole batch of ticks, one instruction at a time, with a column of values for each register.
//!
//! A row depends on no later one, and is shown to the Session only when its tick has come. It takes programs whose
//! triggers read one symbol and the clock, since nothing that the Session does can change those.

use std::ops::{Deref, DerefMut};

use super::machine::Context;
use super::op::{Fact, Instruction, Op, Register};
use super::program::{FeedKind, Program};
use super::registers::{FeedState, Memory, Registers, bar_field, cross, instrument_series, of_the_day, remember};
use crate::check::typed::{BarField, MarketSeries};
use crate::market::{SymbolId, Timeframe};
use crate::series::{BarBuilder, Print, TickBatch, Value, with_vectors};

/// One more bar than ticks may complete.
pub const MAX_TICKS: usize = ROWS - 1;
const ROWS: usize = 512;
const MAX_REGISTERS: usize = 1024;

/// It is a cache line longer than a page, or else one row of every column would compete for one set of the cache.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Column([Value; ROWS + 8]);

impl Deref for Column {
    type Target = [Value; ROWS + 8];
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Column {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[derive(Clone, Debug)]
pub struct Columns {
    /// The one symbol that the program reads, if any.
    pub symbol: Option<SymbolId>,
    pub reads_the_day: bool,
    /// By feed.
    bar_code: Vec<Vec<Instruction>>,
    evaluation: Vec<Instruction>,
    triggers: Vec<Register>,
    /// What bar code writes.
    of_bars: Vec<Register>,
    /// Each `HoldsTick` with its feed.
    holds_tick: Vec<(Register, u32)>,
    /// By register. Empty until the first batch.
    columns: Vec<Column>,
    /// The bars that one feed completes, with the row of each, and whether it holds that row's event.
    bars: Vec<(usize, Print, bool)>,
    /// A bit for each row at which a trigger differs from the row before, and one after the last row.
    changes: [u64; ROWS / 64],
}

impl Columns {
    pub fn new(program: &Program) -> Option<Self> {
        if program.ops.len() > MAX_REGISTERS || !program.on_minute.is_empty() || !program.effects.replayed.is_empty() {
            return None;
        }
        let mut bar_code = vec![Vec::new(); program.feeds.len()];
        program.on_bars.iter().for_each(|block| bar_code[block.feed as usize].extend(&block.code));
        let blocks = program.on_evaluation.blocks.values();
        let mut evaluation: Vec<_> = blocks.flat_map(|block| block.code.iter().copied()).collect();
        evaluation.retain(|instruction| !matches!(instruction.op, Op::HoldsTick(_)));
        let read = evaluation.iter().filter_map(|step| if let Op::Market(id, _) = step.op { Some(id) } else { None });
        let mut symbols = program.feeds.iter().map(|feed| feed.symbol).chain(read);
        let symbol = symbols.next();
        let suits = symbols.all(|other| Some(other) == symbol)
            && program.feeds.iter().all(|feed| !matches!(feed.kind, FeedKind::Velocity(_)))
            && (0..).zip(&bar_code).all(|(feed, code)| reads_only_its_bars(code, feed, program))
            && evaluation.iter().all(|instruction| is_foreseeable(instruction.op, program));
        let holds_tick = (0..).zip(&program.ops).filter_map(|(register, op)| match op {
            Op::HoldsTick(feed) => Some((Register(register), *feed)),
            _ => None,
        });
        suits.then(|| Self {
            symbol,
            of_bars: bar_code.iter().flatten().map(|instruction: &Instruction| instruction.target).collect(),
            triggers: program.on_evaluation.triggers.clone(),
            holds_tick: holds_tick.collect(),
            bar_code,
            evaluation,
            columns: Vec::new(),
            bars: Vec::new(),
            changes: Default::default(),
            reads_the_day: program.ops.iter().any(reads_the_day),
        })
    }

    /// Works out every row, and takes the feeds and memories to the batch's end. `evaluated` holds the
    /// triggers as they stand.
    pub fn fill(&mut self, ticks: TickBatch, registers: &mut Registers, evaluated: &[Value], context: &impl Context) {
        if self.columns.is_empty() {
            self.columns = registers.values.iter().map(|value| Column([*value; _])).collect();
        }
        for feed in 0..registers.feeds.len() {
            self.fill_feed(feed, ticks, registers, context);
        }
        for Instruction { target, op } in &self.evaluation {
            let (operands, column) = split(&mut self.columns, *target, ticks.len());
            let (memory, before) = (&mut registers.memories[target.index()], registers.values[target.index()]);
            match (*op, memory) {
                (Op::Market(symbol, series), _) => fill_series(column, symbol, series, ticks, context),
                (Op::Fact(fact), _) => {
                    fill(column, ticks.times().iter().map(|time| context.fact(fact, *time)));
                }
                (Op::Calendar(word), memory) => column.fill(of_the_day(word, memory, context.market())),
                (Op::OpeningHigh(feed) | Op::OpeningLow(feed), _) => {
                    column.fill(registers.feeds[feed as usize].read(op, context));
                }
                (Op::CrossesAbove(a, b), Memory::Sides(before)) => {
                    let (a, b) = (&operands[a.index()], &operands[b.index()]);
                    with_vectors(
                        #[inline(always)]
                        || fill_crosses(column, a, b, before),
                    );
                }
                (Op::Held(..) | Op::Within(..) | Op::LastWhen(..), memory) => {
                    let values = ticks.times().iter().enumerate().scan(before, |value, (row, time)| {
                        *value = remember(op, memory, *value, *time, |operand| operands[operand.index()][row]);
                        Some(*value)
                    });
                    fill(column, values);
                }
                _ => fill_pure(column, op, operands),
            }
        }
        with_vectors(
            #[inline(always)]
            || self.find_changes(ticks.len(), evaluated),
        );
    }

    /// Sets the registers of a time of day in another zone, which differ from one Session to the next.
    pub fn set(&mut self, register: usize, value: Value) {
        self.columns.get_mut(register).into_iter().for_each(|column| column.fill(value));
    }

    fn fill_feed(&mut self, feed: usize, ticks: TickBatch, registers: &mut Registers, context: &impl Context) {
        let builder = match &mut registers.feeds[feed] {
            FeedState::Bars(builder) => builder,
            FeedState::OpeningRange(range) => {
                return ticks.each_print(|_, time, print| range.add(&print, time));
            }
            FeedState::Velocity(_) => return,
        };
        let is_one_each = builder.take_one_each(ticks);
        if !is_one_each {
            self.bars.clear();
            builder.take_all(ticks, context.market(), &mut self.bars);
        }
        let count = if is_one_each { ticks.len() } else { self.bars.len() };
        for Instruction { target, op } in &self.bar_code[feed] {
            let (operands, column) = split(&mut self.columns, *target, count);
            match (*op, &mut registers.memories[target.index()]) {
                (Op::Bar(_, BarField::Open | BarField::High | BarField::Low), _)
                    if builder.timeframe == Timeframe::Tick =>
                {
                    fill_field(column, BarField::Close, ticks);
                }
                (Op::Bar(_, field), _) if is_one_each => fill_field(column, field, ticks),
                (Op::Bar(_, field), _) => fill(column, self.bars.iter().map(|(_, bar, _)| bar_field(bar, field))),
                (Op::Indicator { source, .. }, Memory::Indicator(indicator)) => {
                    let is_close =
                        |step: &Instruction| step.target == source && matches!(step.op, Op::Bar(_, BarField::Close));
                    let sums = (is_one_each && self.bar_code[feed].iter().any(is_close)).then(|| ticks.sums());
                    indicator.push_all(&operands[source.index()].0, sums, column);
                }
                _ => fill_pure(column, op, operands),
            }
        }
        for (register, _) in self.holds_tick.iter().filter(|(_, of)| *of as usize == feed) {
            let column = &mut self.columns[register.index()];
            column[..ticks.len()].fill(is_one_each.into());
            self.bars.iter().filter(|_| !is_one_each).for_each(|(row, _, holds)| column[*row] = (*holds).into());
        }
        for Instruction { target, .. } in self.bar_code[feed].iter().filter(|_| !is_one_each) {
            let (column, before) = (&mut self.columns[target.index()], registers.values[target.index()]);
            spread(column, self.bars.iter().map(|(row, ..)| *row), before, ticks.len());
        }
    }

    #[inline(always)]
    fn find_changes(&mut self, count: usize, evaluated: &[Value]) {
        self.changes.fill(0);
        for trigger in &self.triggers {
            let column = &self.columns[trigger.index()];
            let (rows, nexts) =
                (column[..count.next_multiple_of(64)].as_chunks::<64>().0, column[1..].as_chunks::<64>().0);
            let mut carry = u64::from(column[0] != evaluated[trigger.index()]);
            for ((changes, rows), nexts) in self.changes.iter_mut().zip(rows).zip(nexts) {
                let mut differences = 0u64;
                for (row, (value, next)) in rows.iter().zip(nexts).enumerate() {
                    differences |= if value != next { 1 << row } else { 0 };
                }
                *changes |= differences << 1 | std::mem::replace(&mut carry, differences >> 63);
            }
        }
        self.changes[count / 64] |= 1 << (count % 64);
    }

    /// How many rows from this one on change no trigger.
    #[inline]
    pub fn unchanged_from(&self, row: usize) -> usize {
        let mut next = row;
        while self.changes[next / 64] >> (next % 64) == 0 {
            next = (next + 1).next_multiple_of(64);
        }
        next - row + (self.changes[next / 64] >> (next % 64)).trailing_zeros() as usize
    }

    /// Of the first `count` rows, those that change a trigger; of two running, as a cross makes, the first.
    pub fn changed_rows(&self, count: usize) -> impl Iterator<Item = usize> {
        let next = move |row: &usize| (row + 2 < count).then(|| row + 2 + self.unchanged_from(row + 2));
        std::iter::successors(Some(self.unchanged_from(0)), next).take_while(move |row| *row < count)
    }

    #[inline(always)]
    pub fn value(&self, register: Register, row: usize) -> Value {
        self.columns[register.index()][row]
    }

    /// Gives the registers what bars have made of them by a row, which is the tick of that number.
    pub fn show_bars(&self, row: usize, tick: u64, registers: &mut Registers) {
        for register in &self.of_bars {
            registers.values[register.index()] = self.columns[register.index()][row];
        }
        for (register, feed) in &self.holds_tick {
            let holds = self.columns[register.index()][row];
            if let FeedState::Bars(BarBuilder { completed_tick, .. }) = &mut registers.feeds[*feed as usize] {
                (*completed_tick, registers.values[register.index()]) = (if holds.is_true() { tick } else { 0 }, holds);
            }
        }
    }

    pub fn show_evaluation(&self, row: usize, registers: &mut Registers) {
        for Instruction { target, .. } in &self.evaluation {
            registers.values[target.index()] = self.columns[target.index()][row];
        }
    }
}

fn reads_only_its_bars(code: &[Instruction], feed: u32, program: &Program) -> bool {
    let is_known = |operand: Register| {
        matches!(program.ops[operand.index()], Op::Const(_)) || code.iter().any(|step| step.target == operand)
    };
    code.iter().all(|Instruction { op, .. }| match *op {
        Op::Bar(bars, _) | Op::Indicator { bars, .. } if bars != feed => false,
        Op::Bar(..) | Op::Indicator { .. } => op.operands().all(is_known),
        _ => op.is_pure() && op.operands().all(is_known),
    })
}

fn reads_the_day(op: &Op) -> bool {
    use MarketSeries::*;
    matches!(op, Op::Market(_, HighOfDay | LowOfDay | PriorHigh | PriorLow | Volume | Vwap))
}

fn is_foreseeable(op: Op, program: &Program) -> bool {
    match op {
        Op::Fact(Fact::SinceOpen | Fact::UntilClose | Fact::TimeLeft | Fact::Weekday(_) | Fact::OneR) => true,
        Op::Fact(Fact::SinceArming(plan)) => plan.is_none_or(|plan| !program.plans[plan as usize].starts_dormant),
        Op::Fact(_) | Op::Rank { .. } | Op::Total(_) => false,
        _ => true,
    }
}

/// The columns before a register's, among which are its operands', and the first rows of its own.
fn split(columns: &mut [Column], target: Register, rows: usize) -> (&[Column], &mut [Value]) {
    let (operands, rest) = columns.split_at_mut(target.index());
    (operands, &mut rest[0][..rows])
}

#[inline(always)]
fn fill(column: &mut [Value], values: impl Iterator<Item = Value>) {
    for (cell, value) in column.iter_mut().zip(values) {
        *cell = value;
    }
}

#[inline(always)]
fn binary(column: &mut [Value], a: &Column, b: &Column, mut operation: impl FnMut(Value, Value) -> Value) {
    with_vectors(
        #[inline(always)]
        || fill(column, a.iter().zip(&b.0).map(|(a, b)| operation(*a, *b))),
    );
}

/// The usual operations have a loop each, which the compiler turns into vector instructions.
fn fill_pure(column: &mut [Value], op: &Op, operands: &[Column]) {
    let of = |operand: Register| &operands[operand.index()];
    match *op {
        Op::Add(a, b) => binary(column, of(a), of(b), Value::plus),
        Op::Subtract(a, b) => binary(column, of(a), of(b), Value::minus),
        Op::Multiply(a, b) => binary(column, of(a), of(b), Value::times),
        Op::Min(a, b) => binary(column, of(a), of(b), Value::min),
        Op::Max(a, b) => binary(column, of(a), of(b), Value::max),
        Op::Less(a, b) => binary(column, of(a), of(b), Value::less),
        Op::LessOrEqual(a, b) => binary(column, of(a), of(b), Value::less_or_equal),
        Op::And(a, b) => binary(column, of(a), of(b), Value::and),
        Op::Or(a, b) => binary(column, of(a), of(b), Value::or),
        _ => fill(column, (0..ROWS).map(|row| op.pure(|operand| of(operand)[row]).into())),
    }
}

#[inline(always)]
fn fill_crosses(column: &mut [Value], a: &Column, b: &Column, before: &mut [Value; 2]) {
    let Some(last) = column.len().checked_sub(1) else { return };
    column[0] = cross([a[0], b[0]], std::mem::replace(before, [a[last], b[last]]));
    let sides = a[1..].iter().zip(&b[1..]).zip(a.iter().zip(&b.0));
    fill(&mut column[1..], sides.map(|((a, b), (a_before, b_before))| cross([*a, *b], [*a_before, *b_before])));
}

fn fill_field(column: &mut [Value], field: BarField, ticks: TickBatch) {
    match field {
        BarField::Close => with_vectors(
            #[inline(always)]
            || fill(column, ticks.spots().iter().map(|spot| Value::from_count(spot.0))),
        ),
        _ => ticks.each_print(|row, _, print| column[row] = bar_field(&print, field)),
    }
}

fn fill_series(column: &mut [Value], symbol: SymbolId, series: MarketSeries, ticks: TickBatch, context: &impl Context) {
    use MarketSeries::*;
    let market = context.market();
    let mut instrument = market[symbol].clone();
    match series {
        Spot => fill_field(column, BarField::Close, ticks),
        Open | Gap | PriorClose | PriorHigh | PriorLow | PreHigh | PreLow | PreVolume => {
            column.fill(instrument_series(&instrument, series, market.tick, Default::default));
        }
        _ => {
            let values = ticks.events().zip(market.tick + 1..).map(|(event, tick)| {
                instrument.apply(&event, tick);
                instrument_series(&instrument, series, tick, || market.live_quote_of(&instrument, event.time))
            });
            fill(column, values);
        }
    }
}

/// Turns a value for each bar into one for each tick, given the row at which each bar completes.
fn spread(column: &mut Column, rows: impl ExactSizeIterator<Item = usize>, before: Value, count: usize) {
    let by_bar: smallvec::SmallVec<[Value; ROWS]> = smallvec::SmallVec::from_slice(&column[..rows.len()]);
    let (mut from, mut value) = (0, before);
    for (row, next) in rows.zip(by_bar) {
        column[from..row].fill(value);
        (from, value) = (row, next);
    }
    column[from..count].fill(value);
}
