//! Restates a machine's series after a split or a dividend, as if the symbol's earlier prices had allowed for it.
//!
//! Most series are in proportion to the prices, and are scaled. An indicator that is not keeps what it has read, and is
//! worked out again. The little else that remembers such a series moves by as much as its latest value does.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::effects::{Effect, Source};
use super::machine::Machine;
use super::maps::{IndexMap, IndexSet};
use super::op::{Op, Register};
use super::registers::{FeedState, Memory, Registers};
use crate::market::SymbolId;
use crate::series::{Formula, Indicator, Restatement, Value};

/// A smoothed average has forgotten a sample after this many of its periods, to the last digit.
const PERIODS_KEPT: usize = 40;

/// An indicator with the inputs of its latest samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recorded {
    indicator: Indicator,
    pub inputs: Vec<u32>,
    /// Oldest first, with a value for each input.
    rows: VecDeque<Value>,
    most_rows: usize,
}

/// What has become of one register.
struct Change {
    effect: Effect,
    shift: f64,
    /// For an indicator that was worked out again, its results, oldest first.
    results: Vec<Value>,
}

struct Changes {
    by: Restatement,
    registers: IndexMap<Register, Change>,
}

impl Recorded {
    /// `longest` is the longest period of those that are recorded, one of which may read this one.
    pub fn new(formula: Formula, period: u32, source: &Source, longest: u32) -> Self {
        let (indicator, inputs) =
            (Indicator::new(formula, period), source.inputs.iter().map(|input| input.0).collect());
        Self { indicator, inputs, rows: VecDeque::new(), most_rows: PERIODS_KEPT * longest as usize }
    }

    pub fn push(&mut self, sample: Value, values: &[Value]) -> Value {
        if self.rows.len() >= self.most_rows * self.inputs.len() {
            self.rows.drain(..self.inputs.len());
        }
        self.rows.extend(self.inputs.iter().map(|input| values[*input as usize]));
        self.indicator.push(sample)
    }

    /// Gives its results, oldest first.
    fn replay(
        &mut self,
        op: Op,
        source: &Source,
        ops: &IndexSet<Op>,
        values: &mut [Value],
        changes: &Changes,
    ) -> Vec<Value> {
        let Op::Indicator { bars, formula, period, source: sample } = op else { return Vec::new() };
        let (width, rows) = (source.inputs.len(), self.rows.make_contiguous());
        for (column, input) in source.inputs.iter().enumerate() {
            let is_in_step = matches!(ops[input.index()], Op::Indicator { bars: own, .. } if own == bars);
            let replayed =
                changes.registers.get(input).filter(|_| is_in_step).map_or(&[][..], |change| &change.results);
            let mut replayed = replayed.iter().rev();
            for value in rows.rchunks_mut(width).map(|row| &mut row[column]) {
                *value = replayed.next().copied().unwrap_or_else(|| changes.earlier(*input, *value));
            }
        }
        let written = source.inputs.iter().copied().chain(source.code.iter().map(|step| step.target));
        let present: Vec<_> = written.map(|register| (register, values[register.index()])).collect();
        self.indicator = Indicator::new(formula, period);
        let results = rows.chunks(width).map(|row| {
            source.inputs.iter().zip(row).for_each(|(input, value)| values[input.index()] = *value);
            for step in &source.code {
                values[step.target.index()] = step.op.pure(|operand| values[operand.index()]).into();
            }
            self.indicator.push(values[sample.index()])
        });
        let results = results.collect();
        present.into_iter().for_each(|(register, value)| values[register.index()] = value);
        results
    }
}

impl Changes {
    /// What becomes of an earlier value of a register.
    fn earlier(&self, register: Register, value: Value) -> Value {
        match self.registers.get(&register) {
            Some(Change { effect: Some(degree), .. }) => self.by.value(value, *degree),
            Some(Change { shift, .. }) if !shift.is_nan() => Value(value.0 + shift),
            _ => value,
        }
    }
}

impl Machine {
    pub fn restate(&mut self, symbol: SymbolId, by: Restatement) {
        let was_hidden = self.reveal(symbol);
        for feed in self.feeds_of(symbol).to_vec() {
            if let FeedState::Bars(bars) = &mut self.registers.feeds[feed as usize] {
                bars.restate(by);
            }
        }
        let (program, Registers { values, memories, .. }) = (&self.program, &mut self.registers);
        let mut changes = Changes { by, registers: IndexMap::default() };
        for &(register, effect) in program.effects.by_symbol.get(&symbol).into_iter().flatten() {
            let (op, before, mut results) = (program.ops[register.index()], values[register.index()], Vec::new());
            let restate = |source| {
                let changes = &changes;
                move |sample| changes.earlier(source, Value(sample)).0
            };
            match (op, &mut memories[register.index()]) {
                (_, Memory::Recorded(recorded)) => {
                    results = recorded.replay(op, &program.effects.replayed[&register], &program.ops, values, &changes);
                }
                (Op::Indicator { source, .. }, Memory::Indicator(indicator)) => indicator.restate(restate(source)),
                (Op::Percentile(source, _), Memory::Samples(samples)) => samples.restate(restate(source)),
                (Op::CrossesAbove(a, b), Memory::Sides(sides)) => {
                    *sides = [changes.earlier(a, sides[0]), changes.earlier(b, sides[1])];
                }
                _ => {}
            }
            let after = match (op, effect) {
                _ if op.is_pure() => op.pure(|operand| values[operand.index()]).into(),
                _ if let Some(latest) = results.last() => *latest,
                (Op::LastWhen(_, source) | Op::Percentile(source, _), _) => changes.earlier(source, before),
                (_, Some(degree)) => by.value(before, degree),
                (_, None) => before,
            };
            values[register.index()] = after;
            changes.registers.insert(register, Change { effect, shift: after.0 - before.0, results });
        }
        if was_hidden {
            self.hide(symbol);
        }
        self.mark_dirty();
    }

    /// Makes the series of a symbol's bars unknown, until it has a price again.
    pub(super) fn hide(&mut self, symbol: SymbolId) {
        if let Some(readers) = self.readers.get_mut(symbol.index()).filter(|readers| !readers.is_hidden) {
            readers.is_hidden = true;
            let values = self.written_by_bars(symbol).into_iter().map(|register| {
                (register.0, std::mem::replace(&mut self.registers.values[register.index()], Value::UNKNOWN))
            });
            let values = values.collect();
            self.registers.hidden.insert(symbol, values);
        }
    }

    /// Gives whether it was hidden.
    #[inline(never)]
    pub(super) fn reveal(&mut self, symbol: SymbolId) -> bool {
        let Some(values) = self.registers.hidden.remove(&symbol) else { return false };
        self.readers[symbol.index()].is_hidden = false;
        // A register that is listed twice was unknown the second time.
        for (register, value) in values.into_iter().rev() {
            self.registers.values[register as usize] = value;
        }
        self.mark_dirty();
        true
    }
}
