//! Typed expressions, and the series that they read.

use std::ops::Index;

use indexmap::IndexSet;

use super::Phase;
use crate::diagnostic::Span;
use crate::market::{CalendarWord, Duration, Number, Symbol, TimeOfDay, Timeframe, Weekdays, Zone};

/// A document's expressions. An operand always comes before its use, and may be shared.
#[derive(Clone, Debug, Default)]
pub struct Exprs(pub(in crate::check) Vec<Expr>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub(in crate::check) u32);

impl Index<ExprId> for Exprs {
    type Output = Expr;
    fn index(&self, id: ExprId) -> &Expr {
        &self.0[id.0 as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Number,
    Price,
    Distance,
    Money,
    Percent,
    Duration,
    Clock,
    Multiple,
    Delta,
    Expiry,
    Quantity,
    Bool,
}

/// Series read the symbol of their place (the signal's in a trigger; the exec's in a level, size or
/// price) unless an `Of` surrounds them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// In the type's base unit: dollars, seconds, days to expiry, and fractions of one for a
    /// Percent or Delta.
    Const(Number),
    /// Money: so many times the run's R.
    Risk(Number),
    Bool(bool),
    Clock(Clock),
    Of(ExprId, Symbol),
    Negate(ExprId),
    Abs(ExprId),
    Sqrt(ExprId),
    Log(ExprId),
    Not(ExprId),
    Arithmetic(Arithmetic, ExprId, ExprId),
    Compare(Comparison, ExprId, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    If(ExprId, ExprId, ExprId),
    Lean(ExprId, ExprId, ExprId),
    CrossesAbove(ExprId, ExprId),
    CrossesBelow(ExprId, ExprId),
    Held(ExprId, Duration),
    Within(ExprId, Duration),
    /// The condition, then the value.
    LastWhen(ExprId, ExprId),
    /// That percentile, from 1 to 99, of the expression's own samples.
    Percentile(ExprId, u8),
    Market(MarketSeries),
    /// One pip of the pair that is read.
    Pip,
    /// The latest value of a tape's column, named in lower case.
    Input(String),
    OpeningHigh(Duration),
    OpeningLow(Duration),
    Velocity(Duration),
    /// `iv(30dte)`: that of the symbol's options at the money, so many days out.
    Volatility(u32),
    /// A completed bar. A bare `close` in a source is this, of that source's timeframe.
    Bar {
        field: BarField,
        timeframe: Timeframe,
        ago: u32,
    },
    /// `source` is empty where none is written.
    Indicator {
        kind: IndicatorKind,
        period: u32,
        timeframe: Timeframe,
        source: Option<ExprId>,
    },
    Ago {
        source: ExprId,
        timeframe: Timeframe,
        bars: u32,
    },
    Correlation {
        period: u32,
        timeframe: Timeframe,
        sources: [ExprId; 2],
    },
    /// The symbol's place by a value, among those of the watchlist where a condition, if any, is true.
    Rank(ExprId, Option<ExprId>),
    /// The sum of the known values over the watchlist.
    Total(ExprId),
    /// `clock`. `atClockET t` is `clock >= t`, with `t` in that zone.
    TimeOfDay,
    /// `time_left`. `T-10` is `time_left <= 10m`.
    TimeLeft,
    /// `inMinutes`: true once this long has passed since arming.
    SinceArming(Duration),
    Weekday(Weekdays),
    Calendar(CalendarWord),
    Phase(Phase),
    /// The account's worth at its marks.
    Equity,
    /// The account's free cash.
    Cash,
    /// The enclosing plan's open trade. Outside a plan only `pnl` occurs, and is the whole book's.
    Trade(TradeSeries),
    /// The state of the plan at this place in `Document::plans`.
    PlanState(usize, PlanFlag),
    /// What the plan at this place holds; for its copies in a watchlist, their sum.
    PlanPosition(usize),
    /// Only in an order's price.
    Anchor(Anchor),
    /// `prev`: only in a strike.
    PreviousStrike,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// A Price plus a Percent: `a * (1 + b)`.
    ScaleUp,
    /// A Price less a Percent: `a * (1 - b)`.
    ScaleDown,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MarketSeries {
    Spot,
    Bid,
    Ask,
    Mid,
    Last,
    Spread,
    HighOfDay,
    LowOfDay,
    Open,
    PriorClose,
    PriorHigh,
    PriorLow,
    /// These three are of the morning before the open.
    PreHigh,
    PreLow,
    PreVolume,
    /// The Percent from the prior close to the open.
    Gap,
    Vwap,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BarField {
    Open,
    High,
    Low,
    Close,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndicatorKind {
    Sma,
    Ema,
    Rsi,
    Stdev,
    Highest,
    Lowest,
    Atr,
    Sum,
    /// Its source is a condition, and its period 1.
    BarsSince,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TradeSeries {
    Pnl,
    Position,
    Basis,
    /// From the basis to the stop that the position started with.
    StopDistance,
    TimeHeld,
    DaysHeld,
    AverageFillPrice,
    LastFillPrice,
    FillCount,
    Mark,
    Fair,
    Intrinsic,
    ImpliedVolatility,
    Delta,
    DaysToExpiry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlanFlag {
    Armed,
    Fired,
    Filled,
    Done,
}

/// A price of the ticket being traded: for several legs, their net.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    Bid,
    Ask,
    Mid,
    Last,
    Spread,
    Join,
    Improve,
    Fair,
    Intrinsic,
}

/// A time of day; without a zone, in the calendar's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clock {
    pub time: TimeOfDay,
    pub zone: Option<Zone>,
}

/// A zone has no hash, and the time alone tells clocks apart well enough.
impl std::hash::Hash for Clock {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.time.seconds.hash(state);
    }
}

impl MarketSeries {
    pub fn is_pre_market(self) -> bool {
        matches!(self, Self::PreHigh | Self::PreLow | Self::PreVolume)
    }
}

impl ExprKind {
    /// That of the bars which it reads itself.
    pub fn timeframe(&self) -> Option<Timeframe> {
        use ExprKind::{Ago, Bar, Correlation, Indicator};
        match *self {
            Bar { timeframe, .. } | Indicator { timeframe, .. } | Ago { timeframe, .. } => Some(timeframe),
            Correlation { timeframe, .. } => Some(timeframe),
            _ => None,
        }
    }

    /// The expressions directly beneath it.
    pub fn operands(&self) -> impl Iterator<Item = ExprId> + use<> {
        self.clone().operands_mut().map(|operand| operand.copied()).into_iter().flatten()
    }

    pub(in crate::check) fn operands_mut(&mut self) -> [Option<&mut ExprId>; 3] {
        use ExprKind::*;
        match self {
            If(a, b, c) | Lean(a, b, c) => [Some(a), Some(b), Some(c)],
            Arithmetic(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) => [Some(a), Some(b), None],
            CrossesAbove(a, b) | CrossesBelow(a, b) | LastWhen(a, b) => [Some(a), Some(b), None],
            Of(a, _) | Negate(a) | Abs(a) | Not(a) | Held(a, _) | Within(a, _) | Percentile(a, _) => {
                [Some(a), None, None]
            }
            Sqrt(a) | Log(a) | Total(a) | Ago { source: a, .. } => [Some(a), None, None],
            Correlation { sources: [a, b], .. } => [Some(a), Some(b), None],
            Rank(a, among) => [Some(a), among.as_mut(), None],
            Indicator { source, .. } => [source.as_mut(), None, None],
            _ => [None, None, None],
        }
    }
}

impl Exprs {
    pub fn constant(&self, id: ExprId) -> Option<Number> {
        if let ExprKind::Const(number) = self[id].kind { Some(number) } else { None }
    }

    /// An expression and all that is beneath it, each once.
    pub fn nodes_of(&self, root: ExprId) -> impl Iterator<Item = &Expr> {
        let (mut nodes, mut visited) = (IndexSet::<_, foldhash::fast::RandomState>::from_iter([root]), 0);
        std::iter::from_fn(move || {
            let expr = &self[*nodes.get_index(visited)?];
            nodes.extend(expr.kind.operands());
            visited += 1;
            Some(expr)
        })
    }

    /// The columns that they read.
    pub fn inputs(&self) -> IndexSet<&String> {
        self.0.iter().filter_map(|it| if let ExprKind::Input(name) = &it.kind { Some(name) } else { None }).collect()
    }

    /// Each comparison of pips with another symbol's series: where the pips are, and that symbol.
    pub fn pips_beside_others(&self) -> Vec<(Span, &Symbol)> {
        let other =
            |id| self.nodes_of(id).find_map(|it| if let ExprKind::Of(_, of) = &it.kind { Some(of) } else { None });
        let pips_in = |id| self.nodes_of(id).filter(|it| matches!(it.kind, ExprKind::Pip));
        let is_of_another = |side, pip: &Expr| {
            let inners = self
                .nodes_of(side)
                .filter_map(|it| if let ExprKind::Of(inner, _) = it.kind { Some(inner) } else { None });
            inners.flat_map(pips_in).any(|inner| std::ptr::eq(inner, pip))
        };
        let pips = |id| pips_in(id).find(|pip| !is_of_another(id, pip));
        let has_pips = self.0.iter().any(|it| matches!(it.kind, ExprKind::Pip));
        let sides = self.0.iter().filter(|_| has_pips).filter_map(|it| match it.kind {
            ExprKind::Compare(_, a, b) | ExprKind::CrossesAbove(a, b) | ExprKind::CrossesBelow(a, b) => {
                Some([(a, b), (b, a)])
            }
            _ => None,
        });
        sides.flatten().filter_map(|(a, b)| Some((pips(a)?.span, other(b).or_else(|| other(a))?))).collect()
    }

    /// Where they read the morning before the open.
    pub fn pre_market(&self) -> impl Iterator<Item = Span> {
        self.0
            .iter()
            .filter(|it| matches!(it.kind, ExprKind::Market(series) if series.is_pre_market()))
            .map(|it| it.span)
    }

    /// Whether any `of` has this symbol.
    pub fn name(&self, symbol: &Symbol) -> bool {
        self.0.iter().any(|expr| matches!(&expr.kind, ExprKind::Of(_, named) if named == symbol))
    }
}
