//! The instruction set. Each register is written by exactly one operation, and code has no branches.

use crate::check::typed::{Anchor, BarField, MarketSeries, PlanFlag, TradeSeries};
use crate::market::{CalendarWord, Duration, SymbolId, Weekdays};
use crate::series::{Formula, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub(super) u32);

impl Register {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction {
    pub target: Register,
    pub op: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Value),
    /// A time of day that moves against the open, from `Program::clocks`; set at each open.
    Clock(u32),
    Market(SymbolId, MarketSeries),
    Fact(Fact),
    /// Of the day on which an order would be sent.
    Calendar(CalendarWord),
    /// These two name a place in `Program::groups`.
    Rank {
        group: u32,
        member: u32,
    },
    Total(u32),
    /// These three name a place in `Program::feeds`.
    OpeningHigh(u32),
    OpeningLow(u32),
    Velocity(u32),

    Add(Register, Register),
    Subtract(Register, Register),
    Multiply(Register, Register),
    Divide(Register, Register),
    Min(Register, Register),
    Max(Register, Register),
    Abs(Register),
    Sqrt(Register),
    Log(Register),
    Less(Register, Register),
    LessOrEqual(Register, Register),
    Equal(Register, Register),
    Not(Register),
    And(Register, Register),
    Or(Register, Register),
    If(Register, Register, Register),

    CrossesAbove(Register, Register),
    Held(Register, Duration),
    Within(Register, Duration),
    LastWhen(Register, Register),
    Percentile(Register, u8),

    /// A field of the latest bar of a feed.
    Bar(u32, BarField),
    Indicator {
        bars: u32,
        formula: Formula,
        period: u32,
        source: Register,
    },
    /// Whether the latest bar of a feed holds an event of the current tick.
    HoldsTick(u32),
}

/// What only the session knows. A plan is named by its place in `Program::plans`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    SinceOpen,
    UntilClose,
    TimeLeft,
    Weekday(Weekdays),
    /// Since the plan was armed or, outside a plan, the document.
    SinceArming(Option<u32>),
    BookPnl,
    Equity,
    Cash,
    /// The Session's 1R in dollars, where that is not the same in all.
    OneR,
    Trade(u32, TradeSeries),
    Plan(u32, PlanFlag),
    Anchor(Anchor),
    PreviousStrike,
    /// That of a symbol's options at the money, so many days out.
    Volatility(SymbolId, u32),
    /// A symbol, and what one of its columns goes by.
    Input(SymbolId, SymbolId),
}

impl Op {
    pub(super) fn operands(mut self) -> impl Iterator<Item = Register> {
        let operands = self.operands_mut().map(|operand| operand.copied());
        operands.into_iter().flatten()
    }

    pub(super) fn operands_mut(&mut self) -> [Option<&mut Register>; 3] {
        use Op::*;
        match self {
            If(a, b, c) => [Some(a), Some(b), Some(c)],
            Add(a, b) | Subtract(a, b) | Multiply(a, b) | Divide(a, b) | Min(a, b) | Max(a, b) => {
                [Some(a), Some(b), None]
            }
            Less(a, b) | LessOrEqual(a, b) | Equal(a, b) | And(a, b) | Or(a, b) => [Some(a), Some(b), None],
            CrossesAbove(a, b) | LastWhen(a, b) => [Some(a), Some(b), None],
            Abs(a)
            | Sqrt(a)
            | Log(a)
            | Not(a)
            | Held(a, _)
            | Within(a, _)
            | Percentile(a, _)
            | Indicator { source: a, .. } => [Some(a), None, None],
            Const(_) | Clock(_) | Market(..) | Fact(_) | Bar(..) | HoldsTick(_) => [None, None, None],
            OpeningHigh(_) | OpeningLow(_) | Velocity(_) | Calendar(_) | Rank { .. } | Total(_) => [None, None, None],
        }
    }

    pub(super) fn is_pure(&self) -> bool {
        self.pure(|_| Value::UNKNOWN).is_some()
    }

    /// The result of an operation that reads nothing but registers. Folding and running share it.
    #[inline(always)]
    pub(super) fn pure(&self, read: impl Fn(Register) -> Value) -> Option<Value> {
        Some(match *self {
            Op::Const(value) => value,
            Op::Add(a, b) => read(a).plus(read(b)),
            Op::Subtract(a, b) => read(a).minus(read(b)),
            Op::Multiply(a, b) => read(a).times(read(b)),
            Op::Divide(a, b) => read(a).over(read(b)),
            Op::Min(a, b) => read(a).min(read(b)),
            Op::Max(a, b) => read(a).max(read(b)),
            Op::Abs(a) => Value(read(a).0.abs()),
            Op::Sqrt(a) => read(a).sqrt(),
            Op::Log(a) => read(a).log(),
            Op::Less(a, b) => read(a).less(read(b)),
            Op::LessOrEqual(a, b) => read(a).less_or_equal(read(b)),
            Op::Equal(a, b) => read(a).equal(read(b)),
            Op::Not(a) => read(a).not(),
            Op::And(a, b) => read(a).and(read(b)),
            Op::Or(a, b) => read(a).or(read(b)),
            Op::If(condition, a, b) => read(condition).choose(read(a), read(b)),
            _ => return None,
        })
    }
}
