//! Which blocks of an evaluation have cause to run, and whether a trigger has changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::evaluation::{Block, Cause, Evaluation};
use super::machine::Context;
use super::op::{Instruction, Op, Register};
use super::registers::{Memory, Registers};
use super::sweep::Sweep;
use crate::market::{Chosen, Duration, Timestamp};
use crate::series::Value;

#[derive(Clone, Debug)]
pub struct DirtySet {
    /// One for each block.
    runs: Vec<Runs>,
    /// By tier, the blocks that have runs left.
    dirty: [Vec<u32>; Cause::TIERS],
    /// How many times a block has been marked since the last evaluation.
    marks: usize,
    all: All,
    /// When time alone may next change a block. One that is no longer its `due` is passed over.
    timers: BinaryHeap<Reverse<(Timestamp, u32)>>,
    /// By register, each trigger and export as of the last evaluation.
    pub triggers: Vec<Value>,
    /// The triggers that the last evaluation changed.
    pub changed: Vec<Register>,
}

/// What every block has cause to do, whether it is listed or not.
#[derive(Clone, Copy, Debug, PartialEq)]
enum All {
    Nothing,
    Run,
    /// Each has had the first of its runs, in a sweep.
    ComeToRest,
}

#[derive(Clone, Copy, Debug)]
struct Runs {
    each_time: u32,
    left: u32,
    tier: u8,
    is_restless: bool,
    due: Timestamp,
}

impl DirtySet {
    pub fn new(evaluation: &Evaluation, registers: &Registers) -> Self {
        let runs = evaluation.blocks.iter().map(|(cause, block)| Runs {
            each_time: block.runs,
            left: 0,
            tier: block.tier as u8,
            is_restless: cause.is_restless(),
            due: Timestamp::NEVER,
        });
        let (dirty, timers, changed) = Default::default();
        let triggers = registers.values.clone();
        Self { runs: runs.collect(), dirty, marks: 0, all: All::Nothing, timers, triggers, changed }
    }

    pub fn mark_all(&mut self) {
        self.all = All::Run;
    }

    #[inline(always)]
    pub fn mark(&mut self, block: u32) {
        self.marks += 1;
        let runs = &mut self.runs[block as usize];
        if std::mem::replace(&mut runs.left, runs.each_time) == 0 {
            self.dirty[usize::from(runs.tier)].push(block);
        }
    }

    #[inline(always)]
    pub fn evaluate(&mut self, evaluation: &Evaluation, registers: &mut Registers, context: &impl Context) {
        self.changed.clear();
        while let Some(&Reverse((due, block))) = self.timers.peek().filter(|timer| timer.0.0 <= context.now()) {
            self.timers.pop();
            if self.runs[block as usize].due == due {
                self.runs[block as usize].due = Timestamp::NEVER;
                self.mark(block);
            }
        }
        if self.all == All::Run || Sweep::pays(self.marks, self.runs.len()) {
            return self.sweep(evaluation, registers, context);
        } else if self.all == All::ComeToRest {
            self.list_unrested();
        }
        for tier in 0..Cause::TIERS {
            let mut kept = 0;
            for index in 0..self.dirty[tier].len() {
                let block = self.dirty[tier][index];
                let runs = &mut self.runs[block as usize];
                runs.left -= u32::from(!runs.is_restless);
                self.dirty[tier][kept] = block;
                kept += usize::from(runs.left > 0);
                self.run(block, &evaluation.blocks[block as usize], registers, context);
            }
            self.dirty[tier].truncate(kept);
        }
        self.marks = 0;
    }

    #[inline(never)]
    fn sweep(&mut self, evaluation: &Evaluation, registers: &mut Registers, context: &impl Context) {
        evaluation.sweep.run(|_| true, registers, context);
        self.note_triggers(&evaluation.triggers, |trigger| registers.values[trigger.index()]);
        evaluation.exports.iter().for_each(|export| self.triggers[export.index()] = registers.values[export.index()]);
        for &block in &evaluation.timed {
            self.set_timer(block, &evaluation.blocks[block as usize], registers, context);
        }
        for listed in &mut self.dirty {
            listed.drain(..).for_each(|block| self.runs[block as usize].left = 0);
        }
        (self.marks, self.all) = (0, All::ComeToRest);
    }

    #[inline(never)]
    fn list_unrested(&mut self) {
        for (block, runs) in (0..).zip(&mut self.runs).filter(|(_, runs)| runs.left == 0) {
            runs.left = runs.each_time - u32::from(!runs.is_restless);
            self.dirty[usize::from(runs.tier)].extend((runs.left > 0).then_some(block));
        }
        self.all = All::Nothing;
    }

    #[inline(always)]
    fn run(&mut self, index: u32, block: &Block, registers: &mut Registers, context: &impl Context) {
        // A routine may have written them since.
        block.imports.iter().for_each(|import| registers.values[import.index()] = self.triggers[import.index()]);
        registers.run(&block.code, context);
        for (export, readers) in &block.exports {
            if registers.values[export.index()] != self.triggers[export.index()] {
                readers.iter().for_each(|reader| self.mark(*reader));
            }
        }
        self.note_triggers(&block.triggers, |trigger| registers.values[trigger.index()]);
        block.exports.iter().for_each(|(export, _)| self.triggers[export.index()] = registers.values[export.index()]);
        if !block.timed.is_empty() {
            self.set_timer(index, block, registers, context);
        }
    }

    #[inline(never)]
    fn set_timer(&mut self, index: u32, block: &Block, registers: &Registers, context: &impl Context) {
        let due =
            block.timed.iter().filter_map(|instruction| next_change(instruction, block, registers, context)).min();
        if let Some(due) = due.filter(|due| *due < self.runs[index as usize].due) {
            self.runs[index as usize].due = due;
            self.timers.push(Reverse((due, index)));
        }
    }

    #[inline(always)]
    pub fn note_trigger(&mut self, trigger: Register, value: Value) {
        if std::mem::replace(&mut self.triggers[trigger.index()], value) != value {
            self.changed.push(trigger);
        }
    }

    #[inline(always)]
    fn note_triggers(&mut self, triggers: &[Register], read: impl Fn(Register) -> Value) {
        for triggers in triggers.chunks(Chosen::<Register>::MOST) {
            self.changed.extend(Chosen::among(triggers, |trigger| {
                let value = read(*trigger);
                std::mem::replace(&mut self.triggers[trigger.index()], value) != value
            }));
        }
    }
}

/// Before this time, time alone does not change an instruction that has just run.
fn next_change(
    Instruction { target, op }: &Instruction,
    block: &Block,
    registers: &Registers,
    context: &impl Context,
) -> Option<Timestamp> {
    let (now, read) = (context.now(), |register: Register| registers.values[register.index()]);
    let due = match (*op, &registers.memories[target.index()]) {
        (Op::Held(_, length), Memory::Time(since)) => (*since)? + length,
        // It must see the last evaluation at which its condition is true.
        (Op::Within(condition, _), _) if read(condition).is_true() => now,
        (Op::Within(_, length), Memory::Time(last)) => (*last)? + length,
        (Op::Market(symbol, _), _) => context.market().quote_live_until(symbol),
        (Op::Less(a, b) | Op::LessOrEqual(a, b), _) => {
            let (stopwatch, threshold) = if block.code.iter().any(|step| step.target == a) { (a, b) } else { (b, a) };
            // A float may round a long wait up.
            let wait = Some(read(threshold).0 - read(stopwatch).0).filter(|wait| *wait >= 0.0)?;
            now + Duration((wait * (1.0 - 1e-9)) as i64)
        }
        _ => return None,
    };
    (due >= now).then_some(due)
}
