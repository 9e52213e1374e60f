//! Finds what a new program has in common with the one that it replaces.

use super::op::{Fact, Op, Register};
use super::program::Program;

impl Program {
    /// For each register, the one of `old` that holds the same series.
    pub fn counterparts(&self, old: &Self) -> Vec<Option<Register>> {
        let mut counterparts: Vec<Option<Register>> = Vec::with_capacity(self.ops.len());
        for op in &self.ops {
            let index = self.translated(*op, old, &counterparts).and_then(|op| old.ops.get_index_of(&op));
            counterparts.push(index.map(|index| Register(index as u32)));
        }
        counterparts
    }

    fn translated(&self, mut op: Op, old: &Self, counterparts: &[Option<Register>]) -> Option<Op> {
        for operand in op.operands_mut().into_iter().flatten() {
            *operand = counterparts[operand.index()]?;
        }
        let (index, old_place) = match &mut op {
            Op::Bar(feed, _)
            | Op::Indicator { bars: feed, .. }
            | Op::HoldsTick(feed)
            | Op::OpeningHigh(feed)
            | Op::OpeningLow(feed)
            | Op::Velocity(feed) => {
                let old_place = old.feeds.get_index_of(&self.feeds[*feed as usize]);
                (feed, old_place)
            }
            Op::Fact(Fact::SinceArming(Some(plan)) | Fact::Trade(plan, _) | Fact::Plan(plan, _)) => {
                let old_place = old.plans.iter().position(|old| old.name == self.plans[*plan as usize].name);
                (plan, old_place)
            }
            Op::Clock(clock) => {
                let old_place = old.clocks.iter().position(|old| *old == self.clocks[*clock as usize]);
                (clock, old_place)
            }
            _ => return Some(op),
        };
        *index = old_place? as u32;
        Some(op)
    }
}
