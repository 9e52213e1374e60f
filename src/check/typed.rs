//! The typed AST: a document with every name resolved, every `LET` inlined and every rule met.

use std::ops::Index;
use std::sync::Arc;

use crate::diagnostic::{Sources, Span};
pub use crate::market::Timeframe;
use crate::market::{Calendar, Duration, Number, Right, Symbol, TimeOfDay, Weekdays, Window, Zone};

/// A document without errors. Only the checker can make one, and only one can be lowered.
#[derive(Clone, Debug)]
pub struct Checked(pub(super) Document);

impl std::ops::Deref for Checked {
    type Target = Document;
    fn deref(&self) -> &Document {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct Document {
    /// The text without comments or layout, with the values of its `PARAM`s as set. Ids hash this.
    pub canonical: String,
    /// The canonical text of each imported file, in the order first met. These texts and `canonical`
    /// name an import by its place here, and ids hash them too.
    pub imports: Vec<String>,
    /// The files as written, which spans point into. No id depends on them.
    pub sources: Arc<Sources>,
    pub calendar: Calendar,
    pub using: Using,
    pub exprs: Exprs,
    pub plans: Vec<Plan>,
    /// In the order written.
    pub regimes: Vec<RegimeLine>,
    pub windows: Vec<Window>,
    pub bars_interval: Option<Timeframe>,
    /// `RISK day-loss`, a constant amount of Money.
    pub day_loss: Option<ExprId>,
    pub band: Option<Band>,
    pub views: Vec<View>,
    pub wakes: Vec<Wake>,
    pub grades: Vec<Grade>,
    /// The regimes whose tags are noted at each entry, for a grade to split by.
    pub watched_regimes: Vec<String>,
}

impl Document {
    /// Every symbol that it trades or reads, its own `USING`'s first.
    pub fn symbols(&self) -> Vec<Symbol> {
        let usings = self.plans.iter().map(|plan| &plan.using).chain(self.wakes.iter().map(|wake| &wake.using));
        let pairs = [&self.using].into_iter().chain(usings).flat_map(|using| &using.pairs);
        let read = self.exprs.0.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Of(_, symbol) => Some(symbol),
            _ => None,
        });
        let symbols: indexmap::IndexSet<_> = pairs.flat_map(|pair| [&pair.exec, &pair.signal]).chain(read).collect();
        symbols.into_iter().cloned().collect()
    }
}

/// One pair of instruments, or one for each symbol of a watchlist.
#[derive(Clone, Debug, PartialEq)]
pub struct Using {
    pub pairs: Vec<Instruments>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruments {
    pub signal: Symbol,
    pub exec: Symbol,
}

#[derive(Clone, Debug)]
pub struct RegimeLine {
    pub tag: RegimeTag,
    pub when: ExprId,
}

/// Both words in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegimeTag {
    pub regime: String,
    pub tag: String,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: String,
    pub span: Span,
    /// In R: above 0, at most 1.
    pub budget_r: Number,
    pub ttl: Option<Ttl>,
    pub repeat: u32,
    pub priority: i32,
    /// All must hold.
    pub regime: Vec<RegimeTag>,
    /// Its own, or else the document's.
    pub using: Using,
    pub when: Option<ExprId>,
    /// The `DO`, then each `ALSO`.
    pub tickets: Vec<Ticket>,
    pub reloads: Vec<Reload>,
    pub targets: Vec<Target>,
    pub stops: Vec<Stop>,
    pub exits: Vec<Exit>,
    pub invalidates: Vec<ExprId>,
    pub cancels: Vec<ExprId>,
    /// The plans that its entry arms, as places in `Document::plans`.
    pub arms: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ttl {
    At(Clock),
    After(Duration),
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

#[derive(Clone, Debug)]
pub struct Ticket {
    pub legs: Vec<Leg>,
    pub pricing: Pricing,
}

#[derive(Clone, Debug)]
pub struct Leg {
    pub span: Span,
    pub side: Side,
    /// Money (a notional or a risk) on the first leg only.
    pub size: Size,
    pub option: Option<OptionLeg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
/// Which way an order trades.
pub enum Side {
    /// Pays cash.
    Buy,
    /// Receives cash.
    Sell,
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Quantity(ExprId),
    /// Money to spend.
    Notional(ExprId),
    /// Money to risk: an amount that is written in R.
    Risk(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct OptionLeg {
    pub strike: Strike,
    pub right: Right,
    /// From the leg, the leg before or `USING`.
    pub days_to_expiry: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Strike {
    /// Listed strikes above the money; `ATM` is 0.
    Offset(i32),
    /// The size of the delta wanted, between 0 and 1.
    Delta(Number),
    /// The listed strike nearest this Price, which may read `prev`.
    Near(ExprId),
}

/// What follows `@`. Without it, `limit` and all the rest are empty.
#[derive(Clone, Debug, Default)]
pub struct Pricing {
    /// Empty for `mkt`.
    pub limit: Option<ExprId>,
    /// `peg` is true and `fix` false, if either is written.
    pub peg: Option<bool>,
    pub cap: Option<ExprId>,
    pub floor: Option<ExprId>,
    pub escalations: Vec<Escalation>,
}

#[derive(Clone, Copy, Debug)]
pub struct Escalation {
    /// Empty for `mkt`.
    pub limit: Option<ExprId>,
    /// Counted from when the order was sent.
    pub after: Duration,
}

#[derive(Clone, Debug)]
pub struct Reload {
    pub when: ExprId,
    pub ticket: Ticket,
    pub max: u32,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub level: Level,
    pub frac: Option<Number>,
    /// Present if `@` is written, even as `@ mkt`.
    pub pricing: Option<Pricing>,
}

#[derive(Clone, Debug)]
pub struct Stop {
    /// After `trail`, a Percent or a Distance.
    pub level: Level,
    pub trails: bool,
    pub when: Option<ExprId>,
}

/// Only the size of a Percent or Distance counts: the clause gives its side.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub kind: LevelKind,
    pub amount: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum LevelKind {
    Percent,
    Multiple,
    Distance,
    Price,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub when: ExprId,
    pub pricing: Pricing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    pub span: Span,
    pub kind: BandKind,
    pub spacing: Option<Duration>,
    pub backstop: Option<Duration>,
    pub wakes: Option<u32>,
}

/// How often an author expects to be woken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BandKind {
    /// Seconds apart.
    Scalp,
    /// Half an hour apart.
    Day,
    /// Two hours apart.
    Swing,
    /// Six hours apart.
    Position,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub span: Span,
    pub budget_tokens: Option<u32>,
    pub panes: Vec<Pane>,
}

#[derive(Clone, Debug)]
pub enum Pane {
    Tape { timeframe: Timeframe, rows: Option<u32> },
    Levels,
    Chain { strikes: Option<u32> },
    Plans,
    Fills,
    Journal,
    Show { label: String, value: ExprId },
}

#[derive(Clone, Debug)]
pub struct Wake {
    pub name: String,
    pub span: Span,
    pub using: Using,
    pub cause: WakeCause,
    /// A place in `Document::views`.
    pub view: Option<usize>,
    pub priority: i32,
    pub budget_per_session: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WakeCause {
    When(ExprId),
    InMinutes(Duration),
    AtClock(Clock),
    Every(Duration),
}

/// The default is `GRADE all`. Names are in lower case, but for the plan's.
#[derive(Clone, Debug, Default)]
pub struct Grade {
    pub span: Span,
    pub plan: Option<String>,
    pub over: Option<(crate::market::Date, crate::market::Date)>,
    pub fill: Option<String>,
    pub versus: Vec<crate::syntax::ast::Versus>,
    pub by: Vec<String>,
    pub sweeps: Vec<super::sweep::Sweep>,
}

/// A document's expressions. An operand always comes before its use, and may be shared.
#[derive(Clone, Debug, Default)]
pub struct Exprs(pub(super) Vec<Expr>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprId(pub(super) u32);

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
    OpeningHigh(Duration),
    OpeningLow(Duration),
    Velocity(Duration),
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
    /// `clock`. `atClockET t` is `clock >= t`, with `t` in that zone.
    TimeOfDay,
    /// `time_left`. `T-10` is `time_left <= 10m`.
    TimeLeft,
    /// `inMinutes`: true once this long has passed since arming.
    SinceArming(Duration),
    Weekday(Weekdays),
    Phase(Phase),
    /// The enclosing plan's open trade. Outside a plan only `pnl` occurs, and is the whole book's.
    Trade(TradeSeries),
    /// The state of the plan at this place in `Document::plans`.
    PlanState(usize, PlanFlag),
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Open,
    Mid,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TradeSeries {
    Pnl,
    Position,
    Basis,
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
