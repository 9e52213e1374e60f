//! The only thing that passes from one Session to the next.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;

use super::bus::{AnswerRecord, Reason};
use super::inbox::News;
use super::order::signed;
use super::phrases::Phrases;
use super::position::{Position, Target};
use super::revision::Pending;
use super::settings::Settings;
use super::wakes::CarriedWakes;
use crate::bytecode::{Machine, Program, lower};
use crate::check::typed::Checked;
use crate::market::{Money, Number, Price, Quantity, Symbol, Timestamp, WindowSpan};
use crate::series::{History, Market};

#[derive(Clone, Debug)]
pub struct SessionCarry {
    pub(super) settings: Arc<Settings>,
    /// The number of the next Session.
    pub(super) ordinal: u32,
    pub(super) cash: Money,
    /// The P&L of all closed round trips.
    pub(super) realized: Money,
    /// One for each plan of the standing document.
    pub(super) plans: Vec<CarriedPlan>,
    /// A window that is still open.
    pub(super) window: Option<WindowSpan>,
    /// Whether that window has been halted.
    pub(super) is_halted: bool,
    pub(super) owed_evaluation: OwedEvaluation,
    /// The starting document, whose limits hold whatever follows it.
    pub(super) starting: Arc<Program>,
    pub(super) phrases: Box<Phrases>,
    pub(super) wakes: CarriedWakes,
    pub(super) pending: VecDeque<Pending>,
    pub(super) is_stood_down: bool,
    /// Kept only for an author.
    pub history: Option<History>,
    pub(super) inbox: News,
    /// The market history.
    pub market: Market,
    /// The standing document, with the state of its series.
    pub(super) machine: Machine,
}

#[derive(Clone, Debug, Default)]
pub struct CarriedPlan {
    pub position: Option<Position>,
    /// Its entries in the window that is still open.
    pub entries_filled: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OwedEvaluation {
    None,
    /// A tick at the very close is evaluated at the next open.
    ClosingTick {
        is_due: bool,
        is_daily: bool,
    },
    /// The last bar of `barsInterval` ended at the close without a tick.
    FirstTick,
}

impl SessionCarry {
    /// What the first Session starts from.
    pub fn first(document: Arc<Checked>, settings: Settings) -> Self {
        let mut market = Market::new(document.calendar, settings.stale_after);
        let program = Arc::new(lower(document, &[], settings.r_usd, &mut market));
        Self::with(Arc::new(settings), market, Machine::new(program))
    }

    pub(super) fn with(settings: Arc<Settings>, market: Market, machine: Machine) -> Self {
        let program = &machine.program;
        Self {
            ordinal: 0,
            cash: settings.cash,
            realized: Money::ZERO,
            plans: vec![CarriedPlan::default(); program.plans.len()],
            window: None,
            is_halted: false,
            owed_evaluation: OwedEvaluation::None,
            starting: program.clone(),
            phrases: Box::new(Phrases::new(&settings, &program.document)),
            wakes: CarriedWakes::default(),
            pending: VecDeque::new(),
            is_stood_down: false,
            history: None,
            inbox: News::default(),
            market,
            machine,
            settings,
        }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.machine.program
    }

    /// All of it but the market history, which follows from the hashed events.
    pub(super) fn record(&self) -> CarryRecord<'_> {
        let plans = self.plans.iter().zip(&self.program().plans);
        let kept = plans.filter(|(plan, _)| plan.position.is_some() || plan.entries_filled > 0);
        let plans = kept.map(|(plan, code)| PlanRecord {
            plan: &code.name,
            entries_filled: plan.entries_filled,
            position: plan.position.as_ref().map(|position| self.position_record(position)),
        });
        let wakes = self.program().wakes.iter().zip(&self.wakes.due);
        CarryRecord {
            cash: self.cash,
            realized: self.realized,
            plans: plans.collect(),
            window: self.window,
            is_halted: self.is_halted,
            owed_evaluation: self.owed_evaluation,
            wakes_due: wakes
                .filter(|(_, due)| **due != Timestamp::NEVER)
                .map(|(wake, due)| (&*wake.name, *due))
                .collect(),
            pending: self.pending.iter().map(|pending| AnswerRecord::new(pending.due, &pending.decision)).collect(),
            is_stood_down: self.is_stood_down,
        }
    }

    fn position_record(&self, position: &Position) -> PositionRecord<'_> {
        let written = |price| signed(position.side(), price);
        let targets = position.targets.iter().map(|target| match target {
            Target::Reached | Target::Sent(_) => TargetRecord::Owed,
            Target::Done => TargetRecord::Done,
            _ => target.level().map(written).map_or(TargetRecord::Unknown, TargetRecord::At),
        });
        PositionRecord {
            legs: position.legs.iter().map(|leg| (self.market.name(leg.symbol), leg.qty, leg.cost)).collect(),
            entered: position.entered,
            opened: position.opened,
            fills: position.fill_count,
            realized: position.realized - position.open_fees,
            stop: position.stop.map(written),
            trails: position.trails.iter().filter_map(|trail| trail.amount.to_number()).collect(),
            peak: written(position.peak),
            targets: targets.collect(),
            owed_exit: position.exit.as_ref().map(|exit| exit.reason),
            reloads: position.reloads.to_vec(),
            next_ticket: position.next_ticket,
        }
    }
}

/// What is empty is left out.
#[derive(Serialize)]
pub struct CarryRecord<'a> {
    cash: Money,
    realized: Money,
    plans: Vec<PlanRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    window: Option<WindowSpan>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_halted: bool,
    owed_evaluation: OwedEvaluation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wakes_due: Vec<(&'a str, Timestamp)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pending: Vec<AnswerRecord<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_stood_down: bool,
}

#[derive(Serialize)]
struct PlanRecord<'a> {
    plan: &'a str,
    entries_filled: u32,
    position: Option<PositionRecord<'a>>,
}

#[derive(Serialize)]
struct PositionRecord<'a> {
    /// Each leg's symbol, quantity and cost.
    legs: Vec<(&'a Symbol, Quantity, Money)>,
    entered: Quantity,
    opened: Timestamp,
    fills: u32,
    realized: Money,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<Price>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trails: Vec<Number>,
    peak: Price,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    targets: Vec<TargetRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    owed_exit: Option<Reason>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reloads: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_ticket: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum TargetRecord {
    At(Price),
    Unknown,
    Owed,
    Done,
}
