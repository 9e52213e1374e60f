//! Which blocks of an evaluation have cause to run, and whether a trigger has changed.

use super::evaluation::{Block, Evaluation};
use super::machine::Context;
use super::op::Register;
use super::registers::Registers;
use crate::series::Value;

#[derive(Clone, Debug)]
pub struct DirtySet {
    /// One for each of `Evaluation::of_symbols`.
    symbols: Vec<Runs>,
    /// The places of those that have runs left.
    dirty: Vec<u32>,
    /// By register, each trigger as of the last evaluation.
    pub triggers: Vec<Value>,
    /// Those that the last evaluation changed.
    pub changed: Vec<Register>,
}

/// Of a symbol's block after bars, and of that after prints.
#[derive(Clone, Copy, Debug)]
struct Runs {
    each_time: [u32; 2],
    left: [u32; 2],
}

impl DirtySet {
    pub fn new(evaluation: &Evaluation, registers: &Registers) -> Self {
        let runs = evaluation.of_symbols.values().map(|blocks| [blocks.after_bars.runs, blocks.after_prints.runs]);
        let symbols = runs.map(|each_time| Runs { each_time, left: [0; 2] }).collect();
        Self { symbols, dirty: Vec::new(), triggers: registers.values.clone(), changed: Vec::new() }
    }

    pub fn mark_all(&mut self) {
        (0..self.symbols.len() as u32).for_each(|symbol| self.mark_by_bar(symbol));
    }

    #[inline(always)]
    pub fn mark_by_bar(&mut self, symbol: u32) {
        let runs = &mut self.symbols[symbol as usize];
        if std::mem::replace(&mut runs.left, runs.each_time) == [0; 2] {
            self.dirty.push(symbol);
        }
    }

    /// Only for a symbol that has a block after prints.
    #[inline(always)]
    pub fn mark_by_print(&mut self, symbol: u32) {
        let runs = &mut self.symbols[symbol as usize];
        if runs.left == [0; 2] {
            self.dirty.push(symbol);
        }
        runs.left[1] = runs.each_time[1];
    }

    #[inline(always)]
    pub fn evaluate(&mut self, evaluation: &Evaluation, registers: &mut Registers, context: &impl Context) {
        self.changed.clear();
        let mut index = 0;
        while let Some(&symbol) = self.dirty.get(index) {
            let (runs, blocks) = (&mut self.symbols[symbol as usize], &evaluation.of_symbols[symbol as usize]);
            let due = runs.left;
            runs.left = due.map(|left| left.saturating_sub(1));
            if runs.left == [0; 2] {
                self.dirty.swap_remove(index);
            } else {
                index += 1;
            }
            if due[0] > 0 {
                self.run(&blocks.after_bars, registers, context);
            }
            if due[1] > 0 {
                self.run(&blocks.after_prints, registers, context);
            }
        }
        if evaluation.always.runs > 0 {
            self.run(&evaluation.always, registers, context);
        }
    }

    #[inline(always)]
    fn run(&mut self, block: &Block, registers: &mut Registers, context: &impl Context) {
        registers.run(&block.code, context);
        self.note_triggers(&block.triggers, registers);
    }

    #[inline(always)]
    pub fn note_triggers(&mut self, triggers: &[Register], registers: &Registers) {
        for trigger in triggers {
            let value = registers.values[trigger.index()];
            if std::mem::replace(&mut self.triggers[trigger.index()], value) != value {
                self.changed.push(*trigger);
            }
        }
    }
}
