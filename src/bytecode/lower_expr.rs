//! Lowers expressions. Most of the language's series are spelt here in a few simpler operations.

use super::builder::Builder;
use super::lower_group::Roster;
use super::maps::{IndexMap, IndexSet};
use super::op::{Fact, Op, Register};
use super::program::{Demands, Feed, FeedKind};
use crate::check::typed::{Arithmetic, Clock, Comparison, Document, ExprId, ExprKind, Phase, PlanFlag, TradeSeries};
use crate::market::{Duration, Money, Pair, SymbolId};
use crate::series::{Formula, Market, Value};

const PHASE_LENGTH: Duration = Duration::minutes(30);

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    /// The symbol that its series read.
    pub symbol: SymbolId,
    /// The symbol traded there, which picks among the plans of a watchlist.
    pub exec: SymbolId,
    /// The plan in which it is written, as a place in `Document::plans`.
    pub written: Option<u32>,
    /// That plan's copy for `exec`. Of a retired plan's copies, only some remain.
    pub plan: Option<u32>,
    /// Whether `highest` and `lowest` count the bar of the current tick too, as a price for later ticks must.
    pub has_every_bar: bool,
}

impl Place {
    fn is_gone(self) -> bool {
        self.written.is_some() && self.plan.is_none()
    }
}

pub struct ExprLowering<'a> {
    pub document: &'a Document,
    pub market: &'a mut Market,
    /// Empty if it may differ from one Session to the next.
    pub r_usd: Option<Money>,
    pub builder: Builder,
    pub feeds: IndexSet<Feed>,
    pub clocks: Vec<Clock>,
    /// For each plan's name, the place of its copy on each exec symbol.
    pub instances: IndexMap<String, IndexMap<SymbolId, u32>>,
    pub lowered: IndexMap<(ExprId, Place), Register>,
    pub rosters: IndexMap<ExprId, Roster>,
    /// Whether one copy of a plan is lowered only to be compared, so that a group needs no other symbol.
    pub is_alone: bool,
    pub demands: IndexMap<SymbolId, Demands>,
}

impl ExprLowering<'_> {
    pub fn expr(&mut self, id: ExprId, place: Place) -> Register {
        if let Some(register) = self.lowered.get(&(id, place)) {
            return *register;
        }
        let document = self.document;
        let register = match &document.exprs[id].kind {
            ExprKind::Of(inner, symbol) => {
                let symbol = self.market.intern(symbol);
                self.expr(*inner, Place { symbol, ..place })
            }
            ExprKind::Rank(value, among) => self.rank(id, *value, *among, place),
            ExprKind::Total(value) => self.total(id, *value, place),
            kind => {
                use ExprKind::{Abs, Arithmetic, If, Lean, Negate};
                // Within a condition or a source they still read as they do in a trigger.
                let is_formula = matches!(kind, Arithmetic(..) | Negate(_) | Abs(_) | Lean(..) | If(..));
                let inner = Place { has_every_bar: place.has_every_bar && is_formula, ..place };
                let mut operands = [Register(0); 3];
                for (register, operand) in operands.iter_mut().zip(kind.operands()) {
                    *register = self.expr(operand, inner);
                }
                self.node(kind, operands, place)
            }
        };
        self.lowered.insert((id, place), register);
        register
    }

    /// The plans that a plan's name means from `place`: the one on the same symbol, or else all.
    pub fn plans_named(&self, plan: usize, exec: SymbolId) -> Vec<u32> {
        let Some(copies) = self.instances.get(&self.document.plans[plan].name) else { return Vec::new() };
        copies.get(&exec).map_or_else(|| copies.values().copied().collect(), |same| vec![*same])
    }

    #[inline(never)]
    fn node(&mut self, kind: &ExprKind, [a, b, c]: [Register; 3], place: Place) -> Register {
        let op = match *kind {
            ExprKind::Const(amount) => Op::Const(amount.into()),
            ExprKind::Risk(count) => {
                let one_r = self.r_usd.map_or(Op::Fact(Fact::OneR), |dollars| Op::Const(dollars.into()));
                Op::Multiply(self.builder.constant(count), self.emit(one_r))
            }
            ExprKind::Equity => Op::Fact(Fact::Equity),
            ExprKind::Cash => Op::Fact(Fact::Cash),
            ExprKind::Bool(truth) => Op::Const(truth.into()),
            ExprKind::Clock(ref clock) => self.clock(clock),
            ExprKind::Of(..) | ExprKind::Rank(..) | ExprKind::Total(_) => return a,
            ExprKind::Negate(_) => Op::Subtract(self.builder.constant(0), a),
            ExprKind::Abs(_) => Op::Abs(a),
            ExprKind::Sqrt(_) => Op::Sqrt(a),
            ExprKind::Log(_) => Op::Log(a),
            ExprKind::Not(_) => Op::Not(a),
            ExprKind::Arithmetic(operator, ..) => self.arithmetic(operator, a, b),
            ExprKind::Compare(comparison, ..) => self.comparison(comparison, a, b),
            ExprKind::And(..) => Op::And(a, b),
            ExprKind::Or(..) => Op::Or(a, b),
            ExprKind::If(..) => Op::If(a, b, c),
            ExprKind::Lean(..) => {
                let span = self.emit(Op::Subtract(b, a));
                Op::Add(a, self.emit(Op::Multiply(c, span)))
            }
            ExprKind::CrossesAbove(..) => Op::CrossesAbove(a, b),
            ExprKind::CrossesBelow(..) => Op::CrossesAbove(b, a),
            ExprKind::Held(_, length) => Op::Held(a, length),
            ExprKind::Within(_, length) => Op::Within(a, length),
            ExprKind::LastWhen(..) => Op::LastWhen(a, b),
            ExprKind::Percentile(sample, percent) => {
                let other = self.document.exprs.nodes_of(sample).find_map(|expr| match &expr.kind {
                    ExprKind::Of(_, symbol) => Some(symbol),
                    _ => None,
                });
                let symbol = other.map_or(place.symbol, |symbol| self.market.intern(symbol));
                self.demands_on(symbol).is_sampled = true;
                Op::Percentile(a, percent)
            }
            ExprKind::Market(series) => {
                if series.is_pre_market() {
                    self.demands_on(place.symbol).reads_pre_market = true;
                }
                Op::Market(place.symbol, series)
            }
            ExprKind::Input(ref column) => {
                let input = self.market.intern(&self.market.name(place.symbol).input(column));
                self.demands_on(place.symbol).inputs.insert(input, column.clone());
                Op::Fact(Fact::Input(place.symbol, input))
            }
            ExprKind::Pip => Op::Const(Pair::of(self.market.name(place.symbol)).map(Pair::pip).into()),
            ExprKind::OpeningHigh(length) => Op::OpeningHigh(self.feed(place, FeedKind::OpeningRange(length))),
            ExprKind::OpeningLow(length) => Op::OpeningLow(self.feed(place, FeedKind::OpeningRange(length))),
            ExprKind::Velocity(length) => Op::Velocity(self.feed(place, FeedKind::Velocity(length))),
            ExprKind::Volatility(days) => Op::Fact(Fact::Volatility(place.symbol, days)),
            ExprKind::Bar { field, timeframe, ago } => {
                let bars = self.feed(place, FeedKind::Bars(timeframe));
                let latest = self.emit(Op::Bar(bars, field));
                return if ago == 0 { latest } else { self.running(bars, Formula::Ago, ago, latest) };
            }
            ExprKind::Indicator { kind, period, timeframe, source } => {
                return self.indicator(kind, period, timeframe, source.map(|_| a), place);
            }
            ExprKind::Ago { timeframe, bars: period, .. } => {
                let bars = self.feed(place, FeedKind::Bars(timeframe));
                return self.running(bars, Formula::Ago, period, a);
            }
            ExprKind::Correlation { period, timeframe, .. } => {
                let bars = self.feed(place, FeedKind::Bars(timeframe));
                self.correlation(bars, period, a, b)
            }
            ExprKind::TimeOfDay => {
                let open = self.builder.constant(self.document.calendar.regular_hours().0.seconds);
                Op::Add(open, self.emit(Op::Fact(Fact::SinceOpen)))
            }
            ExprKind::TimeLeft => Op::Fact(Fact::TimeLeft),
            ExprKind::Trade(TradeSeries::Position | TradeSeries::FillCount) if place.is_gone() => {
                Op::Const(Value::ZERO)
            }
            ExprKind::Trade(_) | ExprKind::SinceArming(_) if place.is_gone() => Op::Const(Value::UNKNOWN),
            ExprKind::SinceArming(length) => {
                Op::LessOrEqual(self.builder.constant(length), self.emit(Op::Fact(Fact::SinceArming(place.plan))))
            }
            ExprKind::Weekday(days) => Op::Fact(Fact::Weekday(days)),
            ExprKind::Calendar(word) => Op::Calendar(word),
            ExprKind::Phase(phase) => return self.phase(phase),
            ExprKind::Trade(series) => Op::Fact(place.plan.map_or(Fact::BookPnl, |plan| Fact::Trade(plan, series))),
            ExprKind::PlanState(plan, flag) => return self.plan_state(plan, flag, place),
            ExprKind::PlanPosition(plan) => return self.plan_position(plan, place),
            ExprKind::Anchor(anchor) => Op::Fact(Fact::Anchor(anchor)),
            ExprKind::PreviousStrike => Op::Fact(Fact::PreviousStrike),
        };
        self.emit(op)
    }

    pub fn emit(&mut self, op: Op) -> Register {
        self.builder.emit(op)
    }

    pub fn feed(&mut self, place: Place, kind: FeedKind) -> u32 {
        let (index, is_new) = self.feeds.insert_full(Feed { symbol: place.symbol, kind });
        if is_new {
            self.demands_on(place.symbol).feeds.push(kind);
        }
        index as u32
    }

    pub fn demands_on(&mut self, symbol: SymbolId) -> &mut Demands {
        self.demands.entry(symbol).or_default()
    }

    pub fn running(&mut self, bars: u32, formula: Formula, period: u32, source: Register) -> Register {
        self.emit(Op::Indicator { bars, formula, period, source })
    }

    fn clock(&mut self, clock: &Clock) -> Op {
        // An exchange that is a table may open at another hour, and `clock` counts from the usual one.
        let calendar = self.document.calendar;
        if calendar.row().rules.is_some() && clock.zone.as_ref().is_none_or(|zone| *zone == calendar.zone()) {
            return Op::Const(calendar.on_clock(clock.time).seconds.into());
        }
        let place = self.clocks.iter().position(|known| known == clock).unwrap_or_else(|| {
            self.clocks.push(clock.clone());
            self.clocks.len() - 1
        });
        Op::Clock(place as u32)
    }

    fn arithmetic(&mut self, operator: Arithmetic, a: Register, b: Register) -> Op {
        match operator {
            Arithmetic::Add => Op::Add(a, b),
            Arithmetic::Subtract => Op::Subtract(a, b),
            Arithmetic::Multiply => Op::Multiply(a, b),
            Arithmetic::Divide => Op::Divide(a, b),
            Arithmetic::Min => Op::Min(a, b),
            Arithmetic::Max => Op::Max(a, b),
            Arithmetic::ScaleUp | Arithmetic::ScaleDown => {
                let one = self.builder.constant(1);
                let factor = if operator == Arithmetic::ScaleUp { Op::Add(one, b) } else { Op::Subtract(one, b) };
                Op::Multiply(a, self.emit(factor))
            }
        }
    }

    fn comparison(&mut self, comparison: Comparison, a: Register, b: Register) -> Op {
        match comparison {
            Comparison::Less => Op::Less(a, b),
            Comparison::LessOrEqual => Op::LessOrEqual(a, b),
            Comparison::Greater => Op::Less(b, a),
            Comparison::GreaterOrEqual => Op::LessOrEqual(b, a),
            Comparison::Equal => Op::Equal(a, b),
            Comparison::NotEqual => Op::Not(self.emit(Op::Equal(a, b))),
        }
    }

    fn phase(&mut self, phase: Phase) -> Register {
        let length = self.builder.constant(PHASE_LENGTH);
        let (since, until) = (self.emit(Op::Fact(Fact::SinceOpen)), self.emit(Op::Fact(Fact::UntilClose)));
        let (open, close) = (self.emit(Op::Less(since, length)), self.emit(Op::LessOrEqual(until, length)));
        match phase {
            Phase::Open => open,
            Phase::Close => close,
            Phase::Mid => {
                let either = self.emit(Op::Or(open, close));
                self.emit(Op::Not(either))
            }
        }
    }

    fn plan_state(&mut self, plan: usize, flag: PlanFlag, place: Place) -> Register {
        let plans = self.plans_named(plan, place.exec);
        let states: Vec<_> = plans.into_iter().map(|plan| self.emit(Op::Fact(Fact::Plan(plan, flag)))).collect();
        self.any(states)
    }

    fn plan_position(&mut self, plan: usize, place: Place) -> Register {
        let held = self.plans_named(plan, place.exec).into_iter().map(|plan| Fact::Trade(plan, TradeSeries::Position));
        let held: Vec<_> = held.map(|fact| self.emit(Op::Fact(fact))).collect();
        held.into_iter().reduce(|a, b| self.emit(Op::Add(a, b))).unwrap_or_else(|| self.builder.constant(0))
    }

    pub fn any(&mut self, truths: Vec<Register>) -> Register {
        let either = truths.into_iter().reduce(|a, b| self.emit(Op::Or(a, b)));
        either.unwrap_or_else(|| self.builder.constant(false))
    }
}
