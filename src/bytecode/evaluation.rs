//! Cuts the code of an evaluation into blocks by what can change their values, so that a block
//! rests while nothing that it reads has moved.

use indexmap::{IndexMap, IndexSet};

use super::op::{Instruction, Op, Register};
use super::program::Feed;
use crate::check::typed::MarketSeries;
use crate::market::SymbolId;

/// Every trigger, and every operator that remembers.
#[derive(Debug, Default)]
pub struct Evaluation {
    pub of_symbols: IndexMap<SymbolId, SymbolBlocks>,
    /// What reads the clock, a quote that may go stale, a plan or several symbols. It runs last.
    pub always: Block,
}

#[derive(Debug, Default)]
pub struct SymbolBlocks {
    /// Reads only the symbol's completed bars and opening ranges.
    pub after_bars: Block,
    /// Reads its `spot` too.
    pub after_prints: Block,
}

#[derive(Debug, Default)]
pub struct Block {
    pub code: Vec<Instruction>,
    /// The triggers that can change only when it runs.
    pub triggers: Vec<Register>,
    /// How many evaluations it takes to come to rest. Zero if it is empty.
    pub runs: u32,
}

/// What can change a register.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Open,
    Bars(SymbolId),
    Prints(SymbolId),
    Anything,
}

impl Evaluation {
    pub fn new(code: Vec<Instruction>, triggers: &[Register], ops: &IndexSet<Op>, feeds: &IndexSet<Feed>) -> Self {
        let mut known: Vec<(Cause, u32)> = Vec::with_capacity(ops.len());
        for op in ops {
            let operands = op.operands().map(|operand| known[operand.index()]);
            let (cause, runs) = operands.fold((Cause::Open, 1), |(a, m), (b, n)| (a.joined(b), m.max(n)));
            known.push(cause_of(*op, cause, runs, feeds));
        }
        let mut evaluation = Self::default();
        for instruction in code {
            evaluation.block(known[instruction.target.index()]).code.push(instruction);
        }
        let triggers = triggers.iter().filter(|trigger| !matches!(ops[trigger.index()], Op::Const(_)));
        for trigger in triggers.collect::<IndexSet<_>>() {
            evaluation.block(known[trigger.index()]).triggers.push(*trigger);
        }
        evaluation
    }

    /// In an order in which they can run.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.of_symbols.values().flat_map(|blocks| [&blocks.after_bars, &blocks.after_prints]).chain([&self.always])
    }

    fn block(&mut self, (cause, runs): (Cause, u32)) -> &mut Block {
        let block = match cause {
            Cause::Bars(symbol) => &mut self.of_symbols.entry(symbol).or_default().after_bars,
            Cause::Prints(symbol) => &mut self.of_symbols.entry(symbol).or_default().after_prints,
            Cause::Open | Cause::Anything => &mut self.always,
        };
        block.runs = block.runs.max(runs);
        block
    }
}

/// Given those of its operands. A cross, and a series that leaves out the current tick, change
/// once more at the evaluation after their cause.
fn cause_of(op: Op, cause: Cause, runs: u32, feeds: &IndexSet<Feed>) -> (Cause, u32) {
    use MarketSeries::*;
    let bars_of = |feed: u32| Cause::Bars(feeds[feed as usize].symbol);
    match op {
        Op::Bar(feed, _) | Op::Indicator { bars: feed, .. } | Op::OpeningHigh(feed) | Op::OpeningLow(feed) => {
            (bars_of(feed), 1)
        }
        Op::HoldsTick(feed) => (bars_of(feed), 2),
        Op::Market(symbol, HighOfDay | LowOfDay) => (Cause::Prints(symbol), 2),
        Op::Market(symbol, Spot | Open | Volume | Vwap | Gap | PriorClose | PriorHigh | PriorLow) => {
            (Cause::Prints(symbol), 1)
        }
        Op::Market(_, Last | Bid | Ask | Mid | Spread) => (Cause::Anything, 1),
        Op::Fact(_) | Op::Velocity(_) | Op::Held(..) | Op::Within(..) | Op::Percentile(..) => (Cause::Anything, 1),
        Op::Calendar(_) | Op::Rank { .. } | Op::Total(_) => (Cause::Anything, 1),
        Op::CrossesAbove(..) => (cause, runs + 1),
        _ => (cause, runs),
    }
}

impl Cause {
    fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, either) | (either, Self::Open) => either,
            (Self::Bars(a), Self::Bars(b)) if a == b => self,
            (Self::Bars(a) | Self::Prints(a), Self::Bars(b) | Self::Prints(b)) if a == b => Self::Prints(a),
            _ => Self::Anything,
        }
    }
}
