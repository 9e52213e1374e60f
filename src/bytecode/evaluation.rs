//! Cuts the code of an evaluation into blocks by what can change their values, so that a block rests while nothing that
//! it reads has moved.

use std::sync::Arc;

use super::maps::{IndexMap, IndexSet};
use super::op::{Fact, Instruction, Op, Register};
use super::program::{Feed, PlanCode};
use super::sweep::Sweep;
use crate::check::typed::{MarketSeries, TradeSeries};
use crate::market::SymbolId;

/// Every trigger, and every operator that remembers.
#[derive(Debug, Default)]
pub struct Evaluation {
    /// In an order in which they can run.
    pub blocks: IndexMap<Cause, Block>,
    /// The code, the triggers and the exports of all the blocks.
    pub sweep: Sweep,
    pub triggers: Vec<Register>,
    pub exports: Vec<Register>,
    /// The blocks that have `timed` instructions.
    pub timed: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub code: Vec<Instruction>,
    /// The triggers that can change only when it runs.
    pub triggers: Vec<Register>,
    /// What it reads of earlier blocks.
    pub imports: Vec<Register>,
    /// What later blocks read of it, each with those blocks.
    pub exports: Vec<(Register, Vec<u32>)>,
    /// The instructions that time alone can change, at a moment that they can tell.
    pub timed: Vec<Instruction>,
    /// How many evaluations it takes to come to rest.
    pub runs: u32,
    pub tier: usize,
}

/// What can change a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// No symbol of its own: the clock, or the account. It runs first, at every evaluation.
    Shared,
    One(Source),
    Two(Source, Source),
    /// It runs last, at every evaluation.
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    pub symbol: SymbolId,
    /// Whether its every event counts, and the plans that trade it; or else only its completed bars.
    pub is_any_event: bool,
}

impl Evaluation {
    pub fn new(
        code: Vec<Instruction>,
        triggers: &[Register],
        ops: &IndexSet<Op>,
        feeds: &IndexSet<Feed>,
        plans: &[Arc<PlanCode>],
        depths: &[u32],
    ) -> Self {
        // A plan's stopwatch can rest if it is only ever compared with constants.
        let is_constant = |register: Register| matches!(ops[register.index()], Op::Const(_));
        let is_threshold =
            |op: &Op| matches!(*op, Op::Less(a, b) | Op::LessOrEqual(a, b) if is_constant(a) || is_constant(b));
        let mut is_read_freely = vec![false; ops.len()];
        ops.iter()
            .filter(|op| !is_threshold(op))
            .flat_map(|op| op.operands())
            .for_each(|read| is_read_freely[read.index()] = true);

        let mut known: Vec<(Cause, u32)> = Vec::with_capacity(ops.len());
        for (op, is_read_freely) in ops.iter().zip(is_read_freely) {
            let operands = op.operands().map(|operand| known[operand.index()]);
            let (cause, runs) = operands.fold((Cause::Shared, 1), |(a, m), (b, n)| (a.joined(b), m.max(n)));
            let is_restless = is_stopwatch(*op) && is_read_freely;
            known.push(if is_restless { (Cause::Anything, 1) } else { cause_of(*op, cause, runs, feeds, plans) });
        }

        let sweep = Sweep::new(code.iter().map(|instruction| (*instruction, 0)), depths);
        let mut evaluation = Self { sweep, ..Self::default() };
        let mut readers = IndexMap::<Register, IndexSet<Cause>>::default();
        for instruction in code {
            let (op, cause) = (instruction.op, known[instruction.target.index()].0);
            let block = evaluation.block(known[instruction.target.index()]);
            block.code.push(instruction);
            let reads_stopwatch = op.operands().any(|operand| is_stopwatch(ops[operand.index()]));
            if !cause.is_restless()
                && (reads_stopwatch || reads_quote(op) || matches!(op, Op::Held(..) | Op::Within(..)))
            {
                block.timed.push(instruction);
            }
            for operand in op.operands().filter(|operand| !is_constant(*operand) && known[operand.index()].0 != cause) {
                if readers.entry(operand).or_default().insert(cause) {
                    block.imports.push(operand);
                }
            }
        }
        for trigger in triggers.iter().filter(|trigger| !is_constant(**trigger)).collect::<IndexSet<_>>() {
            evaluation.block(known[trigger.index()]).triggers.push(*trigger);
            evaluation.triggers.push(*trigger);
        }
        readers.keys().for_each(|register| _ = evaluation.block(known[register.index()]));
        evaluation.blocks.sort_by_cached_key(|cause, _| cause.tier());
        for (register, causes) in readers {
            let blocks =
                causes.iter().filter_map(|cause| evaluation.blocks.get_index_of(cause)).map(|index| index as u32);
            let export = (register, blocks.collect());
            evaluation.block(known[register.index()]).exports.push(export);
            evaluation.exports.push(register);
        }
        let timed = (0..).zip(evaluation.blocks.values()).filter(|(_, block)| !block.timed.is_empty());
        evaluation.timed = timed.map(|(index, _)| index).collect();
        evaluation
    }

    fn block(&mut self, (cause, runs): (Cause, u32)) -> &mut Block {
        let block = self.blocks.entry(cause).or_default();
        (block.runs, block.tier) = (block.runs.max(runs), cause.tier());
        block
    }
}

/// Whether it counts the time since a plan was armed, or since it entered.
fn is_stopwatch(op: Op) -> bool {
    matches!(op, Op::Fact(Fact::SinceArming(Some(_)) | Fact::Trade(_, TradeSeries::TimeHeld)))
}

fn reads_quote(op: Op) -> bool {
    use MarketSeries::*;
    matches!(op, Op::Market(_, Bid | Ask | Mid | Spread))
}

/// Given those of its operands. A cross, and a series that leaves out the current tick, change once more at the
/// evaluation after their cause.
fn cause_of(op: Op, cause: Cause, runs: u32, feeds: &IndexSet<Feed>, plans: &[Arc<PlanCode>]) -> (Cause, u32) {
    let bars_of = |feed: u32| Cause::One(Source { symbol: feeds[feed as usize].symbol, is_any_event: false });
    let events_of = |symbol| Cause::One(Source { symbol, is_any_event: true });
    match op {
        Op::Bar(feed, _) | Op::Indicator { bars: feed, .. } | Op::OpeningHigh(feed) | Op::OpeningLow(feed) => {
            (bars_of(feed), 1)
        }
        Op::HoldsTick(feed) => (bars_of(feed), 2),
        Op::Market(symbol, MarketSeries::HighOfDay | MarketSeries::LowOfDay) => (events_of(symbol), 2),
        Op::Market(symbol, _) => (events_of(symbol), 1),
        Op::Fact(Fact::Trade(plan, series)) if series == TradeSeries::Fair || plans[plan as usize].trades_options() => {
            (Cause::Anything, 1)
        }
        Op::Fact(Fact::Trade(plan, _) | Fact::Plan(plan, _) | Fact::SinceArming(Some(plan))) => {
            (events_of(plans[plan as usize].exec), 1)
        }
        Op::Velocity(_) | Op::Percentile(..) | Op::Rank { .. } | Op::Total(_) => (Cause::Anything, 1),
        Op::Fact(Fact::Input(_, input)) => (events_of(input), 1),
        Op::Fact(Fact::Volatility(..)) => (Cause::Anything, 1),
        Op::CrossesAbove(..) => (cause, runs + 1),
        _ => (cause, runs),
    }
}

impl Cause {
    pub const TIERS: usize = 6;

    /// What reads a block of another cause has a higher one.
    fn tier(self) -> usize {
        match self {
            Self::Anything => Self::TIERS - 1,
            _ => self.sources().map(|source| 1 + usize::from(source.is_any_event)).sum(),
        }
    }

    pub fn is_restless(self) -> bool {
        matches!(self, Self::Shared | Self::Anything)
    }

    pub fn sources(self) -> impl Iterator<Item = Source> {
        match self {
            Self::One(only) => [Some(only), None],
            Self::Two(first, second) => [Some(first), Some(second)],
            Self::Shared | Self::Anything => [None, None],
        }
        .into_iter()
        .flatten()
    }

    fn joined(self, other: Self) -> Self {
        if self == other || self == Self::Shared {
            return other;
        }
        let mut sources = smallvec::SmallVec::<[Source; 4]>::from_iter(self.sources().chain(other.sources()));
        sources.sort_unstable_by(|a, b| b.cmp(a));
        sources.dedup_by_key(|source| source.symbol);
        match sources[..] {
            _ if self == Self::Anything || other == Self::Anything => Self::Anything,
            [] => Self::Shared,
            [only] => Self::One(only),
            [first, second] => Self::Two(first, second),
            _ => Self::Anything,
        }
    }
}
