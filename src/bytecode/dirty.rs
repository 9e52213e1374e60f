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
        Self { symbols, dirty: Vec::new(), triggers: registers.values.clone() }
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

    /// Gives whether any trigger differs from the evaluation before.
    #[inline(always)]
    pub fn evaluate(&mut self, evaluation: &Evaluation, registers: &mut Registers, context: &impl Context) -> bool {
        let (mut has_changed, mut index) = (false, 0);
        while let Some(&symbol) = self.dirty.get(index) {
            let (left, blocks) = (&mut self.symbols[symbol as usize].left, &evaluation.of_symbols[symbol as usize]);
            if left[0] > 0 {
                left[0] -= 1;
                has_changed |= run(&blocks.after_bars, registers, &mut self.triggers, context);
            }
            if left[1] > 0 {
                left[1] -= 1;
                has_changed |= run(&blocks.after_prints, registers, &mut self.triggers, context);
            }
            if *left == [0; 2] {
                self.dirty.swap_remove(index);
            } else {
                index += 1;
            }
        }
        if evaluation.always.runs > 0 {
            has_changed |= run(&evaluation.always, registers, &mut self.triggers, context);
        }
        has_changed
    }
}

#[inline(always)]
fn run(block: &Block, registers: &mut Registers, evaluated: &mut [Value], context: &impl Context) -> bool {
    registers.run(&block.code, context);
    note_triggers(&block.triggers, registers, evaluated)
}

/// Gives whether any has changed.
#[inline(always)]
pub fn note_triggers(triggers: &[Register], registers: &Registers, evaluated: &mut [Value]) -> bool {
    let (values, mut has_changed) = (&registers.values[..evaluated.len()], false);
    for trigger in triggers {
        let value = values[trigger.index()];
        has_changed |= std::mem::replace(&mut evaluated[trigger.index()], value) != value;
    }
    has_changed
}
