//! A lowered document: its code, the series that it needs, and its plans with watchlists spelt out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::conditions::Conditions;
use super::effects::Effects;
use super::evaluation::Evaluation;
use super::groups::Groups;
use super::maps::{IndexMap, IndexSet};
use super::op::{Fact, Instruction, Op, Register};
use super::sweep::Sweep;
use crate::check::typed::{
    Ceiling, Checked, Clock, LevelKind, OrderKind, Priority, RegimeTag, Side, TradeSeries, Ttl, Type,
};
use crate::diagnostic::Span;
use crate::market::{CalendarWord, Duration, Interval, Money, Number, Right, SymbolId, Timeframe, Timestamp};

#[derive(Debug)]
pub struct Program {
    pub document: Arc<Checked>,
    /// The operation that writes each register.
    pub(super) ops: IndexSet<Op>,
    pub feeds: IndexSet<Feed>,
    /// What is ranked or summed over a watchlist.
    pub(super) groups: Groups,
    pub(super) clocks: Vec<Clock>,
    /// Runs in order whenever bars complete.
    pub(super) on_bars: Vec<BarCode>,
    /// The same code, with each instruction's feed as its gate.
    pub(super) bar_sweep: Sweep,
    /// Takes the samples of percentiles.
    pub(super) on_minute: Vec<Instruction>,
    pub(super) on_evaluation: Evaluation,
    pub plans: Vec<Arc<PlanCode>>,
    /// By register, the plans for which it is a trigger.
    pub readers: Vec<SmallVec<[u32; 2]>>,
    pub(super) effects: Effects,
    pub wakes: Vec<WakeCode>,
    /// The 1R that it was lowered with, if that is the same in every Session.
    pub r_usd: Option<Money>,
    /// The symbols that buying and holding would buy.
    pub baseline: Vec<SymbolId>,
    /// The expressions of each view's `show` panes.
    pub shown: Vec<Vec<Shown>>,
    pub has_inputs: bool,
    /// The averages and bands that the plans read.
    pub lines: Vec<Line>,
    /// What each symbol's bars must be able to tell.
    pub demands: IndexMap<SymbolId, Demands>,
}

/// A series that is fed each update of a symbol's `spot`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feed {
    pub symbol: SymbolId,
    pub kind: FeedKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeedKind {
    Bars(Timeframe),
    OpeningRange(Duration),
    Velocity(Duration),
}

#[derive(Debug)]
pub(super) struct BarCode {
    /// The feed whose bar must have completed.
    pub feed: u32,
    pub code: Vec<Instruction>,
}

/// An expression that is read on demand: a level, size, price or strike.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    pub(super) code: Vec<Instruction>,
    pub(super) result: Register,
    pub(super) is_constant: bool,
}

#[derive(Debug)]
pub struct Shown {
    pub label: String,
    pub ty: Type,
    pub value: Routine,
}

/// A series that a chart draws beside a symbol's prices.
#[derive(Debug)]
pub struct Line {
    pub label: String,
    pub symbol: SymbolId,
    pub value: Routine,
}

/// What a program asks of one symbol's prices.
#[derive(Debug, Default)]
pub struct Demands {
    pub is_traded: bool,
    pub feeds: Vec<FeedKind>,
    /// Each use of the time of day, with the moment at which an `EXIT` is due if it names one.
    pub times: IndexSet<Option<Moment>>,
    /// Whether a percentile samples them.
    pub is_sampled: bool,
    pub reads_pre_market: bool,
    /// The columns that are read, by what each goes by.
    pub inputs: IndexMap<SymbolId, String>,
    /// A series of today or yesterday that a trigger reads beside a word of the calendar, and how bars spell it.
    pub dated_series: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    At(Clock),
    AfterOpen(Duration),
    BeforeEnd(Duration),
}

#[derive(Debug)]
pub struct PlanCode {
    /// `name`, or `name:SYMBOL` in a watchlist.
    pub name: Arc<str>,
    pub exec: SymbolId,
    /// Which way it holds shares or coins. A plan that sells them holds no options, and has a stop from the start.
    pub side: Side,
    /// In R, or a share of the Session's opening equity that is held to 1R.
    pub budget: Ceiling,
    /// Whether its one ticket, of one leg, gives the size to have in place of a size to add.
    pub holds: bool,
    pub ttl: Option<Ttl>,
    pub repeat: u32,
    /// Whether it is done for good after one position.
    pub once: bool,
    /// The Sessions in which it is armed, from the first in which it is evaluated.
    pub sessions: Option<u32>,
    pub priority: Priority<Routine>,
    pub source: PlanSource,
    /// Whether a later document has dropped it. It keeps its exits, and never enters.
    pub is_retired: bool,
    /// Whether it waits for another plan's `ARM`.
    pub starts_dormant: bool,
    pub arms: Vec<usize>,
    pub regime: Vec<RegimeGate>,
    /// For each watched regime, its name and the trigger and tag of each of its lines.
    pub watched: Vec<(SymbolId, Vec<(Register, String)>)>,
    pub when: Register,
    /// `WHEN` again, if it reads plans that may have entered earlier in the same evaluation.
    pub when_afresh: Option<Routine>,
    pub conditions: Conditions,
    pub tickets: Vec<TicketCode>,
    pub reloads: Vec<ReloadCode>,
    /// One leg, which sells a count of calls against the plan's shares.
    pub write: Option<TicketCode>,
    pub rolls: Vec<RollCode>,
    pub targets: Vec<TargetCode>,
    pub stops: Vec<StopCode>,
    pub exits: Vec<ExitCode>,
    pub invalidate: Register,
    pub cancel: Register,
    /// Those of its `STOP`s, `EXIT`s, `INVALIDATE`s and `CANCEL-IF`s that can be true.
    pub exit_triggers: Vec<Register>,
}

/// The first true line decides whether the regime has the tag; failing one, the tape's tag does.
#[derive(Debug, PartialEq)]
pub struct RegimeGate {
    pub regime: SymbolId,
    pub tag: SymbolId,
    /// Each line's trigger, and whether it names the tag.
    pub lines: Vec<(Register, bool)>,
}

#[derive(Debug, PartialEq)]
pub struct TicketCode {
    pub legs: Vec<LegCode>,
    pub pricing: PricingCode,
}

#[derive(Debug, PartialEq)]
pub struct LegCode {
    pub side: Side,
    pub sizing: Sizing,
    pub size: Routine,
    pub option: Option<OptionCode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Quantity,
    Notional,
    Risk,
    /// Its size comes out in dollars, as a Notional does.
    OfEquity,
}

#[derive(Debug, PartialEq)]
pub struct OptionCode {
    pub strike: StrikeCode,
    pub right: Right,
    pub days_to_expiry: u32,
}

#[derive(Debug, PartialEq)]
pub enum StrikeCode {
    Offset(i32),
    Delta(Number),
    Near(Routine),
}

#[derive(Debug, PartialEq)]
pub struct RollCode {
    pub when: Register,
    /// Options alone, at the market.
    pub ticket: TicketCode,
    /// For each position. Once it is spent, the trigger only closes.
    pub max: Option<u32>,
}

#[derive(Debug, Default, PartialEq)]
pub struct PricingCode {
    /// The first price and then each escalation: how long after sending, and the limit or the market.
    pub steps: Vec<(Duration, Option<Routine>)>,
    /// A stop entry has one step, with its price. Market on close has one without.
    pub kind: OrderKind,
    pub pegs: bool,
    pub cap: Option<Routine>,
    pub floor: Option<Routine>,
}

#[derive(Debug, PartialEq)]
pub struct ReloadCode {
    pub when: Register,
    /// Whether the trigger reads `basis` or `fills`, which its own fill moves. It is then ready again at once.
    pub reads_fills: bool,
    pub ticket: TicketCode,
    pub max: u32,
}

#[derive(Debug, PartialEq)]
pub struct LevelCode {
    pub kind: LevelKind,
    pub amount: Routine,
    /// Whether it is worked out again at each evaluation.
    pub pegs: bool,
    /// Whether a Percent or Distance lies on the winning side of the entry.
    pub is_gain: bool,
}

#[derive(Debug, PartialEq)]
pub struct TargetCode {
    pub level: LevelCode,
    pub frac: Option<Number>,
    pub pricing: Option<PricingCode>,
}

#[derive(Debug, PartialEq)]
pub struct StopCode {
    pub level: LevelCode,
    pub trails: bool,
    pub when: Option<Register>,
}

#[derive(Debug, PartialEq)]
pub struct ExitCode {
    /// The share of the size entered that it closes, once a position. Without one it closes all.
    pub frac: Option<Number>,
    pub when: Register,
    pub pricing: PricingCode,
}

/// A plan as written, and which of its symbols.
#[derive(Clone, Debug)]
pub struct PlanSource {
    pub document: Arc<Checked>,
    pub plan: usize,
    pub pair: usize,
}

impl PlanSource {
    /// A piece of its document or of an import, on one line and without comments.
    pub fn quote(&self, span: Span) -> String {
        let lines = self.document.sources.slice(span).split(['\n', '\r']);
        let words = lines.flat_map(|line| line.split('#').next()).flat_map(str::split_whitespace);
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn regime(&self) -> &[RegimeTag] {
        &self.document.plans[self.plan].regime
    }
}

/// A clause of a plan that sends orders, by its index among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClauseId {
    /// The `DO`, or an `ALSO`.
    Ticket(usize),
    Reload(usize),
    Write,
    Roll(usize),
    Target(usize),
    Exit(usize),
}

#[derive(Debug)]
pub struct WakeCode {
    pub name: Arc<str>,
    pub trigger: WakeTrigger,
    pub view: Option<usize>,
    pub priority: i32,
    pub budget: Option<u32>,
    pub is_urgent: bool,
}

#[derive(Debug, PartialEq)]
pub enum WakeTrigger {
    When(Register),
    InMinutes(Duration),
    AtClock(Clock),
    Every(Duration),
}

impl Program {
    pub(super) fn listing_sha256(&self) -> String {
        format!("{:x}", Sha256::digest(format!("{:?}", (&self.ops, &self.feeds, self.groups.keys()))))
    }

    /// The first word that it reads which bars of a week or a month cannot tell.
    pub fn word_finer_than(&self, interval: Interval) -> Option<&'static str> {
        self.ops.iter().find_map(|op| match op {
            Op::Fact(Fact::Weekday(_)) => Some("weekday"),
            Op::Fact(Fact::Trade(_, TradeSeries::DaysHeld)) => Some("days_held"),
            Op::Calendar(CalendarWord::TradingDay) => Some("trading_day"),
            Op::Calendar(CalendarWord::DaysToMonthEnd) => Some("days_to_month_end"),
            Op::Calendar(CalendarWord::WeekStart) if interval == Interval::Month => Some("week_start"),
            Op::Calendar(CalendarWord::WeekEnd) if interval == Interval::Month => Some("week_end"),
            _ => None,
        })
    }

    pub fn has_wake_triggers(&self) -> bool {
        self.wakes.iter().any(|wake| matches!(wake.trigger, WakeTrigger::When(_)))
    }
}

impl WakeCode {
    /// `inMinutes` fires only once.
    pub fn due_after_firing(&self, due: Timestamp) -> Timestamp {
        if matches!(self.trigger, WakeTrigger::InMinutes(_)) { Timestamp::NEVER } else { due }
    }
}

impl PlanCode {
    pub fn ticket(&self, clause: ClauseId) -> Option<&TicketCode> {
        match clause {
            ClauseId::Ticket(index) => self.tickets.get(index),
            ClauseId::Reload(index) => Some(&self.reloads.get(index)?.ticket),
            ClauseId::Write => self.write.as_ref(),
            ClauseId::Roll(index) => Some(&self.rolls.get(index)?.ticket),
            ClauseId::Target(_) | ClauseId::Exit(_) => None,
        }
    }

    pub fn pricing(&self, clause: ClauseId) -> Option<&PricingCode> {
        match clause {
            ClauseId::Target(index) => self.targets.get(index)?.pricing.as_ref(),
            ClauseId::Exit(index) => Some(&self.exits.get(index)?.pricing),
            _ => Some(&self.ticket(clause)?.pricing),
        }
    }

    /// The share of the size entered that a `TP` or an `EXIT` closes, if not all.
    pub fn frac(&self, clause: ClauseId) -> Option<Number> {
        match clause {
            ClauseId::Target(index) => self.targets.get(index)?.frac,
            ClauseId::Exit(index) => self.exits.get(index)?.frac,
            _ => None,
        }
    }

    pub fn has_pegged_levels(&self) -> bool {
        self.stops.iter().any(|stop| stop.level.pegs) || self.targets.iter().any(|target| target.level.pegs)
    }

    /// Its triggers, apart from those of regimes.
    pub(super) fn triggers(&self) -> impl Iterator<Item = Register> {
        let reloads = self.reloads.iter().map(|reload| reload.when).chain(self.rolls.iter().map(|roll| roll.when));
        [self.when].into_iter().chain(reloads).chain(self.exit_triggers.iter().copied())
    }

    /// All that decides how it trades, and nothing of where it was written.
    pub(super) fn rules(&self) -> impl PartialEq {
        let header = (&self.name, self.exec, self.budget, &self.ttl, self.repeat, &self.priority, &self.arms);
        let manner = (self.side, self.once, self.sessions, self.holds);
        let entries = (&self.regime, self.when, &self.tickets, &self.reloads, self.invalidate, self.cancel);
        (header, manner, entries, (&self.targets, &self.stops, &self.exits, &self.write, &self.rolls))
    }

    pub fn trades_options(&self) -> bool {
        let reloads = self.reloads.iter().map(|reload| &reload.ticket);
        self.tickets.iter().chain(reloads).chain(&self.write).any(TicketCode::has_options)
    }
}

impl TicketCode {
    pub fn has_options(&self) -> bool {
        self.legs.iter().any(|leg| leg.option.is_some())
    }
}

impl PricingCode {
    pub fn is_market(&self) -> bool {
        self.kind == OrderKind::Plain
            && matches!(self.steps[..], [(_, None)])
            && self.cap.is_none()
            && self.floor.is_none()
    }
}
