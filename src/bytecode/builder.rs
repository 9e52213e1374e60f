//! Gives each distinct operation one register, folds constants, and decides when each one runs.

use super::groups::{Groups, Members};
use super::maps::IndexSet;
use super::op::{Instruction, Op, Register};
use super::program::{BarCode, Routine};
use crate::series::Value;

#[derive(Default)]
pub struct Builder {
    pub ops: IndexSet<Op>,
    pub groups: Groups,
    stages: Vec<Stage>,
}

/// When a register is written.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Never,
    Open,
    /// When a bar of that feed completes.
    Bars(u32),
    Minute,
    /// Once at each evaluation, since it remembers the one before.
    Evaluation,
    /// By each routine that needs it.
    Demand,
}

impl Builder {
    pub fn constant(&mut self, value: impl Into<Value>) -> Register {
        self.emit(Op::Const(value.into()))
    }

    pub fn value_of(&self, register: Register) -> Option<Value> {
        match self.ops[register.index()] {
            Op::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn emit(&mut self, mut op: Op) -> Register {
        if op.operands().all(|operand| self.value_of(operand).is_some())
            && let Some(folded) = op.pure(|operand| self.value_of(operand).into())
        {
            op = Op::Const(folded);
        }
        let (index, is_new) = self.ops.insert_full(op);
        if is_new {
            self.stages.push(self.stage_of(op));
        }
        Register(index as u32)
    }

    /// Gives its place. Groups of the same members are one.
    pub fn group(&mut self, members: Members) -> u32 {
        let registers = members.iter().flatten().copied();
        let code = self.code_for(registers.filter(|register| self.stages[register.index()] == Stage::Demand));
        self.groups.insert_full(members, code.into()).0 as u32
    }

    fn stage_of(&self, op: Op) -> Stage {
        match op {
            Op::Const(_) => Stage::Never,
            Op::Clock(_) => Stage::Open,
            Op::Bar(bars, _) | Op::Indicator { bars, .. } => Stage::Bars(bars),
            Op::Percentile(..) => Stage::Minute,
            Op::CrossesAbove(..) | Op::Held(..) | Op::Within(..) | Op::LastWhen(..) => Stage::Evaluation,
            _ if op.operands().next().is_none() => Stage::Demand,
            _ => op.operands().fold(Stage::Never, |so_far, operand| match (so_far, self.stages[operand.index()]) {
                (stage, Stage::Never) | (Stage::Never, stage @ Stage::Bars(_)) => stage,
                (Stage::Bars(a), Stage::Bars(b)) if a == b => so_far,
                _ => Stage::Demand,
            }),
        }
    }

    pub fn routine(&self, result: Register) -> Routine {
        let stage = self.stages[result.index()];
        let code = self.code_for((stage == Stage::Demand).then_some(result));
        Routine { code, result, is_constant: stage == Stage::Never }
    }

    pub fn on_evaluation(&self, triggers: &[Register]) -> Vec<Instruction> {
        let triggers = triggers.iter().copied().filter(|trigger| self.stages[trigger.index()] == Stage::Demand);
        self.code_for(triggers.chain(self.registers_of(Stage::Evaluation)))
    }

    pub fn on_minute(&self) -> Vec<Instruction> {
        self.code_for(self.registers_of(Stage::Minute))
    }

    pub fn on_bars(&self) -> Vec<BarCode> {
        let mut blocks: Vec<BarCode> = Vec::new();
        for (index, stage) in self.stages.iter().enumerate() {
            let Stage::Bars(feed) = *stage else { continue };
            let (target, op) = (Register(index as u32), self.ops[index]);
            let on_demand = op.operands().filter(|operand| self.stages[operand.index()] == Stage::Demand);
            let code = self.code_for(on_demand).into_iter().chain([Instruction { target, op }]);
            match blocks.last_mut() {
                Some(block) if block.feed == feed => block.code.extend(code),
                _ => blocks.push(BarCode { feed, code: code.collect() }),
            }
        }
        blocks
    }

    fn registers_of(&self, stage: Stage) -> impl Iterator<Item = Register> {
        (0..self.stages.len() as u32).map(Register).filter(move |register| self.stages[register.index()] == stage)
    }

    /// The instructions for `results` and for all beneath them that runs on demand, operands first.
    fn code_for(&self, results: impl IntoIterator<Item = Register>) -> Vec<Instruction> {
        let mut needed: IndexSet<Register> = results.into_iter().collect();
        let mut visited = 0;
        while let Some(register) = needed.get_index(visited) {
            let operands = self.ops[register.index()].operands();
            needed.extend(operands.filter(|operand| self.stages[operand.index()] == Stage::Demand));
            visited += 1;
        }
        needed.sort_unstable();
        needed.into_iter().map(|target| Instruction { target, op: self.ops[target.index()] }).collect()
    }
}
