//! The VM: feeds the market to a program's series, and runs each piece of code when it is due.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::ahead::Ahead;
use super::columns::Columns;
use super::dirty::DirtySet;
use super::evaluation::{Cause, Source};
use super::maps::IndexMap;
use super::op::{Fact, Op, Register};
use super::program::{FeedKind, Program, Routine};
use super::registers::{FeedState, Memory, Registers};
use super::sweep::Sweep;
use crate::market::{Duration, SymbolId, Timeframe, Timestamp, prefetch};
use crate::series::{Market, Print, Value};

/// What code reads from outside its registers.
pub trait Context {
    fn market(&self) -> &Market;
    fn now(&self) -> Timestamp;
    /// A fact that depends only on the clock may be asked for a later `now`.
    fn fact(&self, fact: Fact, now: Timestamp) -> Value;
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub program: Arc<Program>,
    pub(super) registers: Registers,
    pub(super) dirty: DirtySet,
    /// Empty if the program must run one tick at a time.
    pub(super) columns: Option<Box<Columns>>,
    pub(super) ahead: Ahead,
    /// By symbol, as far as the last that the program reads.
    pub(super) readers: Vec<Readers>,
    /// By feed.
    followers: Vec<Followers>,
    /// By feed, whether it was among the last to complete a bar.
    has_completed: Vec<bool>,
    kinds: IndexMap<FeedKind, Kind>,
    /// The registers that each open sets.
    set_at_open: Vec<u32>,
    /// The places in `Program::on_bars` of the code whose bars have just completed.
    due: Vec<u32>,
    /// The earliest end of a forming bar.
    pub(super) next_bar_end: Timestamp,
    next_sample: Timestamp,
    /// When every block next has cause to run: at an open, and at the end of an opening range.
    all_dirty_at: Timestamp,
    /// Whether it is being warmed from minute bars, which finer series must not take for their own.
    pub takes_minutes_only: bool,
}

/// What a machine remembers from one Session to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedMachine {
    /// That of the program's operations, which another build may lay out otherwise.
    fingerprint: String,
    registers: Registers,
    triggers: Vec<Value>,
}

/// What an update of one symbol's `spot` goes to.
#[derive(Clone, Debug)]
pub(super) struct Readers {
    feeds: SmallVec<[u32; 4]>,
    /// Whether `Registers::hidden` has it.
    pub is_hidden: bool,
    /// That of the evaluation which any event of the symbol concerns.
    block: Option<u32>,
}

/// The feeds of one kind.
#[derive(Clone, Debug, Default)]
struct Kind {
    feeds: Vec<u32>,
    /// As of their last open.
    unfinished_cycle: Option<i32>,
}

/// What follows from a bar of one feed.
#[derive(Clone, Debug)]
struct Followers {
    code: Vec<u32>,
    /// That of the evaluation which its symbol's bars concern.
    block: Option<u32>,
}

impl Machine {
    pub fn new(program: Arc<Program>) -> Self {
        let (registers, blocks) = (Registers::new(&program), &program.on_evaluation.blocks);
        let block_of = |symbol, is_any_event| {
            blocks.get_index_of(&Cause::One(Source { symbol, is_any_event })).map(|index| index as u32)
        };
        let read = blocks.keys().flat_map(|cause| cause.sources()).map(|source| source.symbol);
        let count =
            program.feeds.iter().map(|feed| feed.symbol).chain(read).map(|symbol| symbol.0 + 1).max().unwrap_or(0);
        let mut readers = Vec::from_iter((0..count).map(|symbol| Readers {
            feeds: SmallVec::new(),
            is_hidden: false,
            block: block_of(SymbolId(symbol), true),
        }));
        let (mut followers, mut kinds) = (Vec::new(), IndexMap::<_, Kind>::default());
        for (index, feed) in (0..).zip(&program.feeds) {
            readers[feed.symbol.index()].feeds.push(index);
            kinds.entry(feed.kind).or_default().feeds.push(index);
            followers.push(Followers { code: Vec::new(), block: block_of(feed.symbol, false) });
        }
        for (index, block) in (0..).zip(&program.on_bars) {
            followers[block.feed as usize].code.push(index);
        }
        let is_set_at_open = |op: &Op| matches!(op, Op::Held(..) | Op::Within(..) | Op::Percentile(..) | Op::Clock(_));
        Self {
            has_completed: vec![false; followers.len()],
            kinds,
            dirty: DirtySet::new(&program.on_evaluation, &registers),
            columns: Columns::new(&program).map(Box::new),
            set_at_open: (0..)
                .zip(&program.ops)
                .filter(|(_, op)| is_set_at_open(op))
                .map(|(register, _)| register)
                .collect(),
            ahead: Ahead::default(),
            program,
            registers,
            readers,
            followers,
            due: Vec::new(),
            next_bar_end: Timestamp::NEVER,
            next_sample: Timestamp::NEVER,
            all_dirty_at: Timestamp::EARLIEST,
            takes_minutes_only: false,
        }
    }

    pub fn save(&self) -> SavedMachine {
        let (registers, triggers) = (self.registers.clone(), self.dirty.triggers.clone());
        SavedMachine { fingerprint: self.program.listing_sha256(), registers, triggers }
    }

    pub fn restore(program: Arc<Program>, saved: SavedMachine) -> Option<Self> {
        let mut machine = (program.listing_sha256() == saved.fingerprint).then(|| Self::new(program))?;
        machine.next_bar_end = saved.registers.next_bar_end();
        machine.registers = Registers { tallies: machine.registers.tallies, ..saved.registers };
        machine.dirty.triggers = saved.triggers;
        for symbol in machine.registers.hidden.keys() {
            machine.readers.get_mut(symbol.index())?.is_hidden = true;
        }
        Some(machine)
    }

    /// Whether it has a series that no counterpart holds, and which must therefore be warmed.
    pub fn needs_warming(&self, counterparts: &[Option<Register>]) -> bool {
        let is_plain = |op: &Op| {
            op.is_pure()
                || matches!(op, Op::Market(..) | Op::Fact(_) | Op::Calendar(_) | Op::Rank { .. } | Op::Total(_))
        };
        self.program.ops.iter().zip(counterparts).any(|(op, counterpart)| counterpart.is_none() && !is_plain(op))
    }

    /// Takes over the state of every series that has a counterpart in `old`.
    pub fn adopt(&mut self, old: &Self, counterparts: &[Option<Register>]) {
        // A stale symbol that only the new program reads was hidden as that warmed up.
        let hidden = Vec::from_iter(old.registers.hidden.keys().chain(self.registers.hidden.keys()).copied());
        let mut old = std::borrow::Cow::Borrowed(old);
        for &symbol in &hidden {
            old.to_mut().reveal(symbol);
            self.reveal(symbol);
        }
        let (program, registers) = (&self.program, &mut self.registers);
        for (index, (op, counterpart)) in program.ops.iter().zip(counterparts).enumerate() {
            if let Some(same) = counterpart {
                registers.values[index] = old.registers.values[same.index()];
                let own =
                    std::mem::replace(&mut registers.memories[index], old.registers.memories[same.index()].clone());
                if let (Memory::Recorded(own), Memory::Recorded(taken)) = (own, &mut registers.memories[index]) {
                    taken.inputs = own.inputs;
                }
            } else if let Some(value) = op.pure(|operand| registers.values[operand.index()]) {
                registers.values[index] = value;
            }
        }
        for (feed, state) in program.feeds.iter().zip(&mut registers.feeds) {
            if let Some(same) = old.program.feeds.get_index_of(feed) {
                *state = old.registers.feeds[same].clone();
            }
        }
        self.next_bar_end = registers.next_bar_end();
        if !program.on_minute.is_empty() {
            self.next_sample = self.next_sample.min(old.next_sample);
        }
        hidden.into_iter().for_each(|symbol| self.hide(symbol));
        self.mark_dirty();
    }

    pub fn open_session(&mut self, market: &Market) {
        let (hours, Registers { values, memories, feeds, .. }) = (&market.hours, &mut self.registers);
        let is_any_bar_ending = self.next_bar_end != Timestamp::NEVER;
        for (kind, own) in &mut self.kinds {
            // Most opens concern no bar: it has ended with its session, or its week or month goes on.
            if let FeedKind::Bars(timeframe) = *kind {
                let cycle = market.unfinished_cycle(timeframe);
                let goes_on = std::mem::replace(&mut own.unfinished_cycle, cycle) == cycle && cycle.is_some();
                let has_ended = matches!(timeframe, Timeframe::Tick | Timeframe::Intraday(_) | Timeframe::Sessions(1));
                if !is_any_bar_ending && (goes_on || has_ended) {
                    continue;
                }
            }
            let ends = own.feeds.iter().map(|feed| feeds[*feed as usize].open_session(market));
            self.next_bar_end = ends.fold(self.next_bar_end, Timestamp::min);
        }
        for register in self.set_at_open.iter().map(|register| *register as usize) {
            let value = &mut values[register];
            match (self.program.ops[register], &mut memories[register]) {
                (_, Memory::Time(time)) => *time = None,
                (Op::Percentile(_, percent), Memory::Samples(samples)) => {
                    samples.open_session(market.session);
                    *value = samples.percentile(percent);
                }
                (Op::Clock(index), _) => {
                    let clock = &self.program.clocks[index as usize];
                    let instant = market.calendar.instant(hours, clock.time, clock.zone.as_ref());
                    let open = Duration::seconds(market.calendar.regular_hours().0.seconds.into());
                    *value = (instant + open - hours.open).into();
                    self.columns.iter_mut().for_each(|columns| columns.set(register, *value));
                }
                _ => {}
            }
        }
        if !self.program.on_minute.is_empty() {
            self.next_sample = hours.open;
        }
        market.newly_stale().for_each(|symbol| self.hide(symbol));
        self.mark_dirty();
    }

    #[inline(always)]
    pub(super) fn feeds_of(&self, symbol: SymbolId) -> &[u32] {
        self.readers.get(symbol.index()).map_or(&[], |readers| &readers.feeds)
    }

    pub(super) fn written_by_bars(&self, symbol: SymbolId) -> Vec<Register> {
        let blocks = self.feeds_of(symbol).iter().flat_map(|feed| &self.followers[*feed as usize].code);
        blocks.flat_map(|block| &self.program.on_bars[*block as usize].code).map(|step| step.target).collect()
    }

    /// Has the next evaluation run whole, since the market has changed without a print.
    pub fn mark_dirty(&mut self) {
        self.all_dirty_at = Timestamp::EARLIEST;
        self.registers.tallies.changes += 1;
    }

    /// A symbol has had a quote that leaves its `spot`, or a plan that trades it has changed.
    #[inline(always)]
    pub fn mark_symbol(&mut self, symbol: SymbolId) {
        if let Some(block) = self.readers.get(symbol.index()).and_then(|readers| readers.block) {
            self.dirty.mark(block);
        }
    }

    #[inline(always)]
    pub fn prefetch_feeds(&self, symbol: SymbolId) {
        self.feeds_of(symbol).iter().for_each(|feed| prefetch(&self.registers.feeds[*feed as usize]));
    }

    /// Feeds an update of `spot` to the symbol's series.
    #[inline(always)]
    pub fn print(&mut self, symbol: SymbolId, print: &Print, context: &impl Context) {
        if self.readers.get(symbol.index()).is_some_and(|readers| readers.is_hidden) {
            self.reveal(symbol);
        }
        let Some(readers) = self.readers.get(symbol.index()) else { return };
        if let Some(block) = readers.block {
            self.dirty.mark(block);
        }
        let now = context.now();
        for &index in &readers.feeds {
            let feed = &mut self.registers.feeds[index as usize];
            let takes_any = matches!(feed, FeedState::Bars(bars) if matches!(bars.timeframe, Timeframe::Sessions(_) | Timeframe::Calendar(_)));
            if !takes_any
                && (print.is_daily() || self.takes_minutes_only)
                && is_too_coarse(print, self.program.feeds[index as usize].kind, self.takes_minutes_only)
            {
                continue;
            }
            match feed {
                FeedState::Bars(bars) if bars.timeframe == Timeframe::Tick => {
                    bars.complete_at_once(print, context.market().tick);
                    self.followers[index as usize].call(&mut self.due, &mut self.dirty);
                }
                FeedState::Bars(bars) => {
                    bars.add(print, now, context.market().tick, context.market());
                    self.next_bar_end = self.next_bar_end.min(bars.end);
                }
                FeedState::OpeningRange(range) => range.add(print, now),
                FeedState::Velocity(velocity) => velocity.add(print.close, now),
            }
        }
        if !self.due.is_empty() {
            self.run_bar_code(context);
        }
    }

    /// Completes the bars that end by `time`.
    #[inline(always)]
    pub fn complete_bars(&mut self, time: Timestamp, context: &impl Context) {
        if self.next_bar_end <= time {
            self.complete_due_bars(time, context);
        }
    }

    #[inline(never)]
    fn complete_due_bars(&mut self, time: Timestamp, context: &impl Context) {
        let (mut next_end, mut count) = (Timestamp::NEVER, 0);
        for (feed, has_completed) in self.registers.feeds.iter_mut().zip(&mut self.has_completed) {
            let FeedState::Bars(bars) = feed else { continue };
            *has_completed = bars.end <= time;
            if *has_completed {
                bars.complete();
                count += 1;
            }
            next_end = next_end.min(bars.end);
        }
        self.next_bar_end = next_end;
        if Sweep::pays(count, self.followers.len()) {
            let has_completed = &self.has_completed[..];
            self.registers.tallies.changes += 1;
            self.program.bar_sweep.run(move |feed| has_completed[feed as usize], &mut self.registers, context);
            return self.dirty.mark_all();
        }
        for (followers, _) in self.followers.iter().zip(&self.has_completed).filter(|(_, has)| **has) {
            followers.call(&mut self.due, &mut self.dirty);
        }
        self.due.sort_unstable();
        self.run_bar_code(context);
    }

    #[inline(always)]
    fn run_bar_code(&mut self, context: &impl Context) {
        self.registers.tallies.changes += 1;
        for &block in &self.due {
            self.registers.run(&self.program.on_bars[block as usize].code, context);
        }
        self.due.clear();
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
        self.registers.tallies.changes += 1;
        self.registers.run(&self.program.on_minute, context);
    }

    /// Works out every trigger, and moves crosses, `held`, `within` and `last_when` on by one step.
    #[inline(always)]
    pub fn evaluate(&mut self, context: &impl Context) {
        if context.now() >= self.all_dirty_at {
            self.mark_all(context.now());
        }
        self.registers.tallies.changes += 1;
        self.dirty.evaluate(&self.program.on_evaluation, &mut self.registers, context);
    }

    /// The triggers that the last evaluation changed.
    #[inline(always)]
    pub fn changed_triggers(&self) -> &[Register] {
        &self.dirty.changed
    }

    #[inline(never)]
    fn mark_all(&mut self, now: Timestamp) {
        self.dirty.mark_all();
        self.all_dirty_at = self.next_end_of_range(now);
    }

    pub fn next_end_of_range(&self, now: Timestamp) -> Timestamp {
        let ranges = self.kinds.iter().filter(|(kind, _)| matches!(kind, FeedKind::OpeningRange(_)));
        let ends = (ranges.flat_map(|(_, own)| &own.feeds).map(|feed| &self.registers.feeds[*feed as usize]))
            .filter_map(|feed| if let FeedState::OpeningRange(range) = feed { Some(range.end) } else { None });
        ends.filter(|end| *end > now).min().unwrap_or(Timestamp::NEVER)
    }

    pub fn is_true(&self, trigger: Register) -> bool {
        self.evaluated(trigger).is_true()
    }

    /// Within a batch, it may lag behind.
    pub fn value(&self, register: Register) -> Value {
        self.registers.values[register.index()]
    }

    /// A trigger as the last evaluation left it, whatever a routine has made of it since.
    pub fn evaluated(&self, trigger: Register) -> Value {
        self.dirty.triggers[trigger.index()]
    }

    /// Reads a routine outside a batch, and leaves every register as it was.
    pub fn read_and_restore(&mut self, routine: &Routine, context: &impl Context) -> Value {
        let before = Vec::from_iter(routine.code.iter().map(|step| self.value(step.target)));
        let value = self.read(routine, context);
        routine.code.iter().zip(before).for_each(|(step, value)| self.registers.values[step.target.index()] = value);
        value
    }

    pub fn read(&mut self, routine: &Routine, context: &impl Context) -> Value {
        if self.ahead.are_registers_behind && !routine.is_constant {
            self.catch_up();
        }
        self.registers.run(&routine.code, context);
        self.value(routine.result)
    }
}

impl Followers {
    #[inline(always)]
    fn call(&self, due: &mut Vec<u32>, dirty: &mut DirtySet) {
        self.code.iter().for_each(|block| due.push(*block));
        if let Some(block) = self.block {
            dirty.mark(block);
        }
    }
}

#[inline(always)]
fn is_too_coarse(print: &Print, kind: FeedKind, takes_minutes_only: bool) -> bool {
    match kind {
        FeedKind::Bars(Timeframe::Sessions(_) | Timeframe::Calendar(_)) => false,
        FeedKind::Bars(Timeframe::Tick) => takes_minutes_only,
        FeedKind::Bars(Timeframe::Intraday(length)) | FeedKind::OpeningRange(length) | FeedKind::Velocity(length) => {
            print.is_daily() || !length.is_multiple_of(Duration::minutes(1))
        }
    }
}
