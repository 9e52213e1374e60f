//! The facts that a frame is written from. Taking them changes nothing in the Session.

use std::sync::Arc;

use super::bus::Reason;
use super::core::SessionCore;
use super::inbox::News;
use super::legs::Legs;
use super::order::{Limit, Order, signed};
use super::plan::{EntryState, Plan};
use super::position::{Position, Target};
use crate::bytecode::{Program, Shown};
use crate::check::typed::Side;
use crate::market::{Duration, Money, Overflow, Price, Quantity, SymbolId, Timestamp};
use crate::series::{History, Market, Value};

/// A Session as it stands at a wake.
pub struct Situation<'a> {
    pub day: u32,
    pub time: Timestamp,
    pub market: &'a Market,
    pub history: &'a History,
    pub program: &'a Program,
    pub inbox: &'a News,
    /// When plans come to be free to act: by `time` if they are, and empty if not again this Session.
    pub opens: Option<Timestamp>,
    /// The window's end or the close, whichever is first.
    pub ends: Timestamp,
    pub ends_flat: bool,
    pub wakes_left: u32,
    pub spacing: Duration,
    pub pnl: Money,
    pub cash: Money,
    pub r_usd: Money,
    pub risk_used: Money,
    pub day_loss: Option<Money>,
    pub is_stood_down: bool,
    pub is_halted: bool,
    /// How long until an earlier answer comes into force.
    pub answer_due_in: Option<Duration>,
    pub plans: Vec<PlanFacts>,
    core: &'a SessionCore,
}

pub struct PlanFacts {
    pub name: Arc<str>,
    pub exec: SymbolId,
    pub state: &'static str,
    pub budget: Money,
    pub entries_left: u32,
    /// When its `ttl` ends.
    pub deadline: Option<Timestamp>,
    pub position: Option<PositionFacts>,
    pub orders: Vec<OrderFacts>,
}

/// Its prices are in the author's terms, in which a credit is positive.
pub struct PositionFacts {
    /// A short leg's quantity is negative.
    pub legs: Vec<(SymbolId, Quantity)>,
    pub is_credit: bool,
    pub basis: Price,
    pub mark: Option<Price>,
    pub pnl: Option<Money>,
    pub stop: Option<Price>,
    pub trails: bool,
    /// The level of each target that waits, if it is known, and the units that it closes.
    pub targets: Vec<(Option<Price>, Quantity)>,
    pub units: Quantity,
}

pub struct OrderFacts {
    pub reason: Reason,
    /// A leg that it sells has a negative quantity. Empty while it waits for the chain.
    pub legs: Vec<(SymbolId, Quantity)>,
    pub side: Side,
    /// In the author's terms.
    pub limit: Limit,
}

impl SessionCore {
    /// Empty unless an author is attached and every sum can be held.
    pub fn situation(&self, time: Timestamp) -> Option<Situation<'_>> {
        let (desk, hours) = (&self.desk, self.desk.market.hours);
        let (from, ends) = (time.max(hours.open), desk.windows.end_of_trading(hours.close));
        let plans = (0..desk.plans.len()).map(|plan| self.plan_facts(plan));
        Some(Situation {
            day: self.ordinal,
            time,
            market: &desk.market,
            history: self.history.as_ref()?,
            program: &self.machine.program,
            inbox: self.bus.inbox.as_ref()?,
            opens: if desk.windows.is_open(from) { Some(from) } else { desk.windows.next_opening(from, &hours) },
            ends,
            ends_flat: desk.windows.next_flatten() <= ends,
            wakes_left: self.wakes.left(),
            spacing: self.wakes.pace.spacing,
            pnl: desk.equity().ok()? - desk.opening_equity,
            cash: desk.cash,
            r_usd: desk.settings.r_usd,
            risk_used: desk.risk_in_use().ok()?,
            day_loss: self.day_loss,
            is_stood_down: self.is_stood_down,
            is_halted: self.is_halted,
            answer_due_in: self.pending.back().map(|pending| pending.due - time),
            plans: plans.collect::<Result<_, _>>().ok()?,
            core: self,
        })
    }

    fn plan_facts(&self, place: usize) -> Result<PlanFacts, Overflow> {
        let plan = &self.desk.plans[place];
        let mut orders: Vec<_> = plan
            .entries
            .iter()
            .map(|entry| match &entry.state {
                EntryState::Working(working) => order_facts(&working.order, &working.legs),
                EntryState::AwaitingChain(_) => {
                    OrderFacts { reason: Reason::Entry, legs: Vec::new(), side: Side::Buy, limit: Limit::Unknown }
                }
            })
            .collect();
        if let Some(position) = &plan.position {
            let targets = position.targets.iter().enumerate().map(|(tier, target)| (Some(tier), target.order()));
            for (tier, order) in targets.chain([(None, position.exit.as_ref())]) {
                if let Some(order) = order {
                    orders
                        .push(order_facts(order, &position.legs.with_units(self.units_for(place, tier)?)?.reversed()));
                }
            }
        }
        Ok(PlanFacts {
            name: plan.code.name.clone(),
            exec: plan.code.exec,
            state: self.state_of(plan),
            budget: plan.code.budget,
            entries_left: if plan.has_entries_left() { plan.code.repeat - plan.entries_filled } else { 0 },
            deadline: Some(plan.deadline).filter(|deadline| *deadline < Timestamp::NEVER),
            position: plan.position.as_ref().map(|position| self.position_facts(place, position)).transpose()?,
            orders,
        })
    }

    fn state_of(&self, plan: &Plan) -> &'static str {
        let is_blind = plan.activity.ready > 0 && !self.machine.value(plan.code.when).is_known();
        match plan {
            _ if plan.code.is_retired && plan.position.is_some() => "removed, exits still working",
            _ if plan.code.is_retired => "removed",
            Plan { position: Some(_), .. } => "holding",
            _ if !plan.entries.is_empty() => "entering",
            _ if plan.is_done() => "done",
            _ if self.is_stood_down || self.is_halted => "barred",
            Plan { armed: None, .. } => "dormant",
            _ if is_blind => "armed, WHEN unknown",
            Plan { awaits_reset: true, .. } => "armed once WHEN has been false",
            _ => "armed",
        }
    }

    fn position_facts(&self, plan: usize, position: &Position) -> Result<PositionFacts, Overflow> {
        let written = |price| signed(position.side(), price);
        let mut targets = Vec::new();
        for (tier, target) in position.targets.iter().enumerate() {
            if !matches!(target, Target::Done | Target::Sent(_)) {
                targets.push((target.level().map(written), self.units_for(plan, Some(tier))?));
            }
        }
        Ok(PositionFacts {
            legs: quantities(&position.legs),
            is_credit: position.side() == Side::Sell,
            basis: written(position.basis),
            mark: position.legs.net(|leg| Some(self.desk.mark(leg))).map(written),
            pnl: self.desk.trade_pnl(position),
            stop: position.stop.map(written),
            trails: !position.trails.is_empty(),
            targets,
            units: position.legs.units(),
        })
    }
}

impl Situation<'_> {
    /// Reading writes registers that triggers share, so it is done on a copy of the machine.
    pub fn values(&self, shown: &[Shown]) -> Vec<Value> {
        let (mut copy, reader) = (None, self.core.desk.reader());
        let read = |shown: &Shown| copy.get_or_insert_with(|| self.core.machine.clone()).read(&shown.value, &reader);
        shown.iter().map(read).collect()
    }
}

fn order_facts(order: &Order, legs: &Legs) -> OrderFacts {
    let limit = order.amendment.unwrap_or(order.terms).limit;
    let limit = limit.written(order.side).map_or(limit, Limit::At);
    OrderFacts { reason: order.reason, legs: quantities(legs), side: order.side, limit }
}

fn quantities(legs: &Legs) -> Vec<(SymbolId, Quantity)> {
    legs.iter().map(|leg| (leg.symbol, leg.qty)).collect()
}
