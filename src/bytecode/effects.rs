//! Works out which registers a symbol's split, dividend or roll changes, and how.
//!
//! A rank or a total has no operands, so no split reaches it: it is worked out afresh from the restated series, and an
//! indicator keeps it as it was on its day.

use smallvec::SmallVec;

use super::maps::{IndexMap, IndexSet};
use super::op::{Fact, Instruction, Op, Register};
use super::program::{Feed, PlanCode};
use crate::check::typed::{BarField, MarketSeries, TradeSeries};
use crate::market::SymbolId;
use crate::series::{Degree, Formula, Value};

/// Empty for a register that is in no proportion to the symbol's prices, as `spot - 5` is not.
pub type Effect = Option<Degree>;

#[derive(Debug, Default)]
pub struct Effects {
    /// In the order of the registers.
    pub by_symbol: IndexMap<SymbolId, Vec<(Register, Effect)>>,
    /// The indicators that cannot be scaled, and must be worked out again from what they read.
    pub replayed: IndexMap<Register, Source>,
}

/// How an indicator's sample follows from other series.
#[derive(Debug, Default)]
pub struct Source {
    pub inputs: Vec<Register>,
    pub code: Vec<Instruction>,
}

const UNCHANGED: Effect = Some(Degree { price: 0, volume: 0 });

impl Effects {
    /// Where prices `step`, as a roll makes them, no series is in proportion to them, and each is worked out again.
    pub fn new(ops: &[Op], feeds: &[Feed], plans: &[std::sync::Arc<PlanCode>], step: bool) -> Self {
        let (mut effects, mut all) = (Self::default(), Vec::<SmallVec<[(SymbolId, Effect); 1]>>::new());
        for (register, op) in (0..).map(Register).zip(ops) {
            let is_distance =
                matches!(op, Op::Market(_, MarketSeries::Spread) | Op::Fact(Fact::Trade(_, TradeSeries::StopDistance)));
            let read = read_by(*op, feeds, plans).filter(|(_, degree)| !step || (degree.price == 1 && !is_distance));
            let mut own = SmallVec::from_iter(read.map(|(symbol, degree)| (symbol, Some(degree))));
            for &(symbol, _) in op.operands().flat_map(|operand| &all[operand.index()]) {
                let of = |operand: Register| {
                    all[operand.index()].iter().find(|it| it.0 == symbol).map_or(UNCHANGED, |it| it.1)
                };
                let is_past = matches!(op, Op::Indicator { formula: Formula::Since, .. });
                let effect = effect_on(*op, ops, of).filter(|_| !step || is_past);
                if effect != UNCHANGED && !own.contains(&(symbol, effect)) {
                    own.push((symbol, effect));
                }
            }
            for &(symbol, effect) in &own {
                effects.by_symbol.entry(symbol).or_default().push((register, effect));
            }
            match *op {
                Op::Indicator { source, .. } if own.iter().any(|(_, effect)| effect.is_none()) => {
                    effects.replayed.insert(register, Source::of(source, ops));
                }
                // Its two sides change even if it does not.
                Op::CrossesAbove(..) if own.is_empty() => {
                    for &(symbol, _) in op.operands().flat_map(|operand| &all[operand.index()]) {
                        let listed = effects.by_symbol.entry(symbol).or_default();
                        listed.extend(Some((register, UNCHANGED)).filter(|new| listed.last() != Some(new)));
                    }
                }
                _ => {}
            }
            all.push(own);
        }
        effects
    }
}

fn read_by(op: Op, feeds: &[Feed], plans: &[std::sync::Arc<PlanCode>]) -> Option<(SymbolId, Degree)> {
    use TradeSeries::*;
    Some(match op {
        Op::Market(_, MarketSeries::Gap) => return None,
        Op::Market(symbol, MarketSeries::Volume | MarketSeries::PreVolume) => (symbol, Degree::VOLUME),
        Op::Market(symbol, _) => (symbol, Degree::PRICE),
        Op::Bar(feed, BarField::Volume) => (feeds[feed as usize].symbol, Degree::VOLUME),
        Op::Bar(feed, _) | Op::OpeningHigh(feed) | Op::OpeningLow(feed) => (feeds[feed as usize].symbol, Degree::PRICE),
        Op::Fact(Fact::Trade(
            plan,
            Basis | AverageFillPrice | LastFillPrice | Mark | Fair | Intrinsic | StopDistance,
        )) => (plans[plan as usize].exec, Degree::PRICE),
        _ => return None,
    })
}

fn effect_on(op: Op, ops: &[Op], of: impl Fn(Register) -> Effect) -> Effect {
    // Zero and the unknown are in any proportion.
    let is_neutral =
        |side: Register| matches!(ops[side.index()], Op::Const(Value(value)) if value == 0.0 || value.is_nan());
    let common = |a, b| match () {
        _ if is_neutral(a) => of(b),
        _ => of(a).filter(|_| is_neutral(b) || of(a) == of(b)),
    };
    match op {
        Op::Add(a, b) | Op::Subtract(a, b) | Op::Min(a, b) | Op::Max(a, b) => common(a, b),
        Op::Multiply(a, b) => Some(of(a)?.times(of(b)?, 1)),
        Op::Divide(a, b) => Some(of(a)?.times(of(b)?, -1)),
        Op::Less(a, b) | Op::LessOrEqual(a, b) | Op::Equal(a, b) | Op::CrossesAbove(a, b) => {
            common(a, b).and(UNCHANGED)
        }
        Op::If(condition, a, b) => of(condition).and(common(a, b)),
        Op::Sqrt(a) => of(a)?.halved(),
        // What happened on a bar has happened, as for `last_when`.
        Op::Indicator { formula: Formula::Since, .. } => UNCHANGED,
        Op::Abs(a) | Op::LastWhen(_, a) | Op::Percentile(a, _) | Op::Indicator { source: a, .. } => of(a),
        _ => None,
    }
}

impl Source {
    /// The inputs come in the order in which the expression names them, whatever program it stands in.
    fn of(sample: Register, ops: &[Op]) -> Self {
        let (mut source, mut seen, mut left) = (Self::default(), IndexSet::default(), vec![sample]);
        while let Some(target) = left.pop() {
            let op = ops[target.index()];
            if matches!(op, Op::Const(_)) || !seen.insert(target) {
                continue;
            }
            if op.is_pure() {
                source.code.push(Instruction { target, op });
                left.extend(op.operands());
            } else {
                source.inputs.push(target);
            }
        }
        source.code.sort_by_key(|instruction| instruction.target);
        source
    }
}
