//! The code of all of a watchlist's copies in one schedule, for when most of its symbols have moved.
//!
//! Like operations come together, so each kind is one short loop that reads its state in order.

use super::groups::Groups;
use super::machine::Context;
use super::maps::{IndexMap, IndexSet};
use super::op::{Instruction, Op, Register};
use super::registers::{FeedState, Memory, Registers, execute};
use crate::check::typed::{BarField, MarketSeries};
use crate::market::{EVENTS_AHEAD, prefetch, prefetch_item};

#[derive(Debug, Default)]
pub struct Sweep {
    /// Each is of one kind of operation, and reads only what earlier ones write.
    loops: Vec<Vec<Step>>,
}

#[derive(Debug)]
struct Step {
    op: Op,
    target: Register,
    /// What decides whether it runs.
    gate: u32,
}

/// By register, the length of the longest chain of operations that leads to it.
pub fn depths(ops: &IndexSet<Op>, groups: &Groups) -> Vec<u32> {
    let (mut depths, mut of_groups) = (Vec::<u32>::with_capacity(ops.len()), vec![None; groups.len()]);
    for op in ops {
        let after = |register: Register| depths[register.index()] + 1;
        let depth = match *op {
            Op::Rank { group, .. } | Op::Total(group) => *of_groups[group as usize].get_or_insert_with(|| {
                let members =
                    groups.get_index(group as usize).into_iter().flat_map(|(members, _)| members.as_flattened());
                members.copied().map(after).max()
            }),
            _ => op.operands().map(after).max(),
        };
        depths.push(depth.unwrap_or(0));
    }
    depths
}

impl Sweep {
    /// Whether it is quicker than running so many of all the pieces of code one by one.
    #[inline(always)]
    pub fn pays(due: usize, all: usize) -> bool {
        due >= 4 && 4 * due >= all
    }

    /// Each instruction comes with its gate.
    pub fn new(code: impl Iterator<Item = (Instruction, u32)>, depths: &[u32]) -> Self {
        let mut loops = IndexMap::<_, Vec<Step>>::default();
        for (Instruction { target, op }, gate) in code {
            loops.entry((depths[target.index()], kind_of(op))).or_default().push(Step { op, target, gate });
        }
        loops.sort_by_key(|(depth, _), _| *depth);
        Self { loops: loops.into_values().collect() }
    }

    #[inline(never)]
    pub fn run(&self, is_open: impl Fn(u32) -> bool, registers: &mut Registers, context: &impl Context) {
        let Registers { values, memories, feeds, tallies, .. } = registers;
        let (memories, values, feeds) = (&mut memories[..values.len()], &mut values[..], &mut feeds[..]);
        for steps in &self.loops {
            // Like steps of a watchlist's copies lie evenly apart in the registers.
            let later = steps.get(2 * EVENTS_AHEAD).unwrap_or(&steps[0]);
            let lead = later.target.index().wrapping_sub(steps[0].target.index());
            // A loop for each of these kinds, in which the compiler keeps only that kind's code.
            macro_rules! loops {
                ($($kind:pat),*) => {
                    match steps[0].op {$(
                        $kind => for Step { op, target, gate } in steps {
                            if let $kind = op && is_open(*gate) {
                                prefetch_state(op, target.index(), lead, memories, feeds);
                                values[target.index()] = match op.pure(|operand| values[operand.index()]) {
                                    Some(value) => value,
                                    None => execute(*target, op, values, memories, feeds, tallies, context),
                                };
                            }
                        },
                    )*}
                };
            }
            use Op::*;
            loops!(
                Bar(_, BarField::Close),
                Bar(..),
                Indicator { .. },
                CrossesAbove(..),
                Market(_, MarketSeries::Spot),
                Add(..),
                Subtract(..),
                Multiply(..),
                Divide(..),
                Min(..),
                Max(..),
                Less(..),
                LessOrEqual(..),
                And(..),
                Or(..),
                If(..),
                HoldsTick(_),
                _
            );
        }
    }
}

/// Fetches what later steps like this one remember, and for nearer ones, `lead` registers on, what that points to.
#[inline(always)]
fn prefetch_state(op: &Op, register: usize, lead: usize, memories: &[Memory], feeds: &[FeedState]) {
    let near = register.wrapping_add(lead);
    match *op {
        Op::Bar(feed, _) | Op::HoldsTick(feed) => {
            feeds.get(feed as usize + 2 * EVENTS_AHEAD).into_iter().for_each(prefetch)
        }
        Op::Indicator { .. } | Op::CrossesAbove(..) => prefetch_item(memories, near.wrapping_add(lead)),
        _ => {}
    }
    if let (Op::Indicator { .. }, Some(Memory::Indicator(indicator))) = (op, memories.get(near)) {
        indicator.prefetch();
    }
}

/// What the copies of an operation have in common.
fn kind_of(op: Op) -> impl Eq + std::hash::Hash {
    let detail = match op {
        Op::Bar(_, field) => (field as u32, 0),
        Op::Market(_, series) => (series as u32, 0),
        Op::Indicator { formula, period, .. } => (formula as u32, period),
        _ => (0, 0),
    };
    (std::mem::discriminant(&op), detail)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::super::{Fact, lower};
    use super::*;
    use crate::check::{Options, check};
    use crate::market::{Calendar, Duration, Price, Timestamp, Volume};
    use crate::series::{Market, Print, Value};

    impl Context for Market {
        fn market(&self) -> &Market {
            self
        }

        fn now(&self) -> Timestamp {
            Timestamp(0) + Duration::minutes(self.tick as i64)
        }

        fn fact(&self, _: Fact, now: Timestamp) -> Value {
            Duration(now.0).into()
        }
    }

    fn price() -> impl Strategy<Value = String> {
        let leaves = vec!["close(1m)", "high(5m, 1)", "close(1m) of B", "highest(2, 1m)", "atr(2, 5m) + low(1m)"];
        let forms = vec![
            "sma(2, 1m, @)",
            "ema(3, 5m, @)",
            "max(@, #)",
            "min(@, #) * 1.5",
            "if(@ crosses above #, @, #)",
            "if(rank(@) <= 2 OR @ < #, @, #)",
            "last_when(@ >= # held 2m AND total(@ > #) > 1, @)",
        ];
        select(leaves).prop_map(String::from).prop_recursive(3, 8, 2, move |inner| {
            (select(forms.clone()), inner.clone(), inner)
                .prop_map(|(form, a, b)| form.replace('@', &format!("({a})")).replace('#', &format!("({b})")))
        })
    }

    #[test]
    fn a_sweep_leaves_the_registers_as_the_blocks_do() {
        let ticks = prop::collection::vec(prop::array::uniform8(prop::option::weighted(0.8, 1..6)), 20);
        let config = Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let checked = std::cell::Cell::new(0);
        let outcome = TestRunner::new(config).run(&(price(), price(), ticks), |(a, b, ticks)| {
            let text = format!("USING A, B, C, D PLAN a budget 0.1R WHEN ({a}) crosses above ({b}) DO buy 1");
            let Some(document) = check("plan.kst", &text, &Options::default()).checked else { return Ok(()) };
            checked.set(checked.get() + 1);
            let mut market = Market::new(Calendar::Nyse, Duration::DAY, None);
            let program = lower(Arc::new(document), &[], None, &mut market);
            let (mut swept, mut plain) = (Registers::new(&program), Registers::new(&program));
            for closes in ticks {
                market.tick += 1;
                for feeds in [&mut swept.feeds, &mut plain.feeds] {
                    for (feed, close) in feeds.iter_mut().zip(closes) {
                        if let (FeedState::Bars(bars), Some(close)) = (feed, close) {
                            bars.complete_at_once(&Print::at(Price::whole(close), Volume::NONE), market.tick);
                        }
                    }
                }
                let is_due = |feed: u32| closes[feed as usize].is_some();
                program.bar_sweep.run(is_due, &mut swept, &market);
                for block in program.on_bars.iter().filter(|block| is_due(block.feed)) {
                    plain.run(&block.code, &market);
                }
                [&mut swept, &mut plain].into_iter().for_each(|registers| registers.tallies.changes += 1);
                program.on_evaluation.sweep.run(|_| true, &mut swept, &market);
                program.on_evaluation.blocks.values().for_each(|block| plain.run(&block.code, &market));
                let [swept, plain] =
                    [&swept, &plain].map(|it| Vec::from_iter(it.values.iter().map(|value| value.to_f64())));
                prop_assert_eq!(swept, plain, "{}", text);
            }
            Ok(())
        });
        outcome.unwrap();
        assert!(checked.get() > 75, "{checked:?}");
    }
}
