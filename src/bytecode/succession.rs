//! Finds what a new program has in common with the one that it replaces.

use super::op::{Fact, Op, Register};
use super::program::Program;

impl Program {
    /// For each register, the one of `old` that holds the same series.
    pub fn counterparts(&self, old: &Self) -> Vec<Option<Register>> {
        let mut counterparts: Vec<Option<Register>> = Vec::with_capacity(self.ops.len());
        let mut groups = vec![None; self.groups.len()];
        for op in &self.ops {
            let index = self.translated(*op, old, &counterparts, &mut groups).and_then(|op| old.ops.get_index_of(&op));
            counterparts.push(index.map(|index| Register(index as u32)));
        }
        counterparts
    }

    /// `groups` remembers the old place, if any, of each group that has been looked for.
    fn translated(
        &self,
        mut op: Op,
        old: &Self,
        counterparts: &[Option<Register>],
        groups: &mut [Option<Option<usize>>],
    ) -> Option<Op> {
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
            Op::Rank { group, .. } | Op::Total(group) => {
                let old_place = *groups[*group as usize].get_or_insert_with(|| {
                    let members = self.groups.get_index(*group as usize)?.0.iter();
                    let members = members.map(|[a, b]| Some([counterparts[a.index()]?, counterparts[b.index()]?]));
                    old.groups.get_index_of(&members.collect::<Option<Vec<_>>>()?[..])
                });
                (group, old_place)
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
