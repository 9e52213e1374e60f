//! What can be told of each plan: in a frame, on a chart, and in a Session's last record.

use std::sync::Arc;

use super::Plans;
use super::plan::Target;
use crate::bytecode::ClauseId;
use crate::market::{Legs, Money, Overflow, Price, Quantity, Side, SymbolId, Timestamp};
use crate::series::{Market, Value};
use crate::session::PlanId;
use crate::session::account::{Account, Portion, Position};
use crate::session::log::{HeldPosition, PlanRecord, PositionRecord, Reason, TargetRecord};
use crate::session::state::State;
use crate::venue::Kind;

pub struct PlanFacts {
    pub name: Arc<str>,
    pub exec: SymbolId,
    pub state: &'static str,
    pub budget: Money,
    pub entries_left: u32,
    /// Whether it may enter in the next Session.
    pub comes_back: bool,
    /// When its `ttl` ends.
    pub deadline: Option<Timestamp>,
    pub position: Option<PositionFacts>,
    /// Apart from those that stand at its position's levels.
    pub orders: Vec<OrderFacts>,
}

/// Its prices are in the author's terms, in which a credit is positive.
pub struct PositionFacts {
    /// A short leg's quantity is negative.
    pub legs: Vec<(SymbolId, Quantity)>,
    pub is_credit: bool,
    pub basis: Price,
    pub mark: Option<Price>,
    pub pnl: Money,
    /// That of one unit, if it holds options.
    pub delta: Option<Value>,
    pub stop: Option<Price>,
    pub trails: bool,
    /// The level of each target that waits, if it is known, and the units that it closes.
    pub targets: Vec<(Option<Price>, Quantity)>,
    pub units: Quantity,
}

pub struct OrderFacts {
    pub reason: Reason,
    /// A leg that it sells has a negative quantity. Empty while it waits for the chain, or for exits.
    pub legs: Vec<(SymbolId, Quantity)>,
    pub awaits_exits: bool,
    pub side: Side,
    pub kind: Kind,
}

impl Plans {
    /// In the document's order.
    pub fn facts(&self, state: &State) -> Result<Vec<PlanFacts>, Overflow> {
        self.ids.iter().map(|id| self.plan_facts(*id, state)).collect()
    }

    fn plan_facts(&self, id: PlanId, state: &State) -> Result<PlanFacts, Overflow> {
        let (plan, code) = (&self[id], self.code(id, state));
        let sent = plan.sent().filter_map(|sent| state.orders.get(sent.id)).map(|order| OrderFacts {
            reason: order.reason(),
            legs: quantities(&order.terms().legs),
            side: order.side(),
            awaits_exits: false,
            kind: order.terms().kind,
        });
        let waiting = (plan.entries.iter().filter(|entry| entry.sent.is_none())).map(|entry| OrderFacts {
            awaits_exits: entry.awaits_exits,
            reason: Reason::Entry,
            legs: Vec::new(),
            side: Side::Buy,
            kind: Kind::Unpriced,
        });
        let lasts = |(first, count): (u32, u32)| state.market.session + 1 < first.saturating_add(count);
        let is_spent = plan.is_retired || plan.life.is_over || plan.life.has_used_once;
        Ok(PlanFacts {
            name: plan.name.clone(),
            exec: code.exec,
            state: self.state_of(id, state),
            budget: self.budget(id, state)?,
            entries_left: plan.entries_left(),
            comes_back: !is_spent && plan.life.first_session.zip(code.sessions).is_none_or(lasts),
            deadline: plan.today.deadline.filter(|deadline| *deadline < Timestamp::NEVER),
            position: state.account.position(id).map(|held| self.position_facts(id, held, state)).transpose()?,
            orders: waiting.chain(sent).collect(),
        })
    }

    fn state_of(&self, id: PlanId, state: &State) -> &'static str {
        let (plan, is_holding) = (&self[id], state.account.position(id).is_some());
        let was_ready = self.evaluations > self.earlier_evaluations && plan.ready_and_known.is_some();
        match () {
            _ if plan.is_retired && is_holding => "removed, exits still working",
            _ if plan.is_retired => "removed",
            _ if is_holding => "holding",
            _ if !plan.entries.is_empty() => "entering",
            _ if plan.entries_left() == 0 => "done",
            _ if self.holds_entries_back() => "barred",
            _ if !plan.is_armed() => "dormant",
            _ if was_ready && !state.machine.value(self.code(id, state).when).is_known() => "armed, WHEN unknown",
            _ if plan.today.awaits_reset => "armed once WHEN has been false",
            _ => "armed",
        }
    }

    fn position_facts(&self, id: PlanId, position: &Position, state: &State) -> Result<PositionFacts, Overflow> {
        let (exits, written) = (&self[id].exits, |price| position.side().signed(price));
        let mut targets = Vec::new();
        for (index, (target, code)) in exits.targets.iter().zip(&self.code(id, state).targets).enumerate() {
            if !matches!(target, Target::Done | Target::Sent(_)) {
                targets.push((
                    target.level().map(written),
                    position.units_left(
                        code.frac.map_or(Portion::All, Portion::Share),
                        exits.done_of(ClauseId::Target(index)),
                        &state.market,
                    )?,
                ));
            }
        }
        Ok(PositionFacts {
            legs: quantities(position.legs()),
            is_credit: position.side() == Side::Sell && !position.is_short(),
            basis: written(position.basis()),
            mark: position.legs().net(|leg| Some(state.market.mark(leg))).map(written),
            pnl: position.pnl(),
            delta: position.legs().has_options().then(|| state.market.delta(position.legs(), state.now)),
            stop: exits.stop.map(written),
            trails: !exits.trails.is_empty(),
            targets,
            units: position.legs().units(),
        })
    }

    /// The tightest resting stop of the plans that hold a share or coin.
    pub fn stop_on(&self, symbol: SymbolId, state: &State) -> Option<Price> {
        let holds_it_alone = |id: &&PlanId| state.account.position(**id).is_some_and(|held| !held.legs().has_options());
        let holders = state.account.holders(symbol).iter().filter(holds_it_alone);
        holders.filter_map(|id| self[*id].exits.stop).max().map(Price::abs)
    }

    pub fn held_by(&self, plans: &[PlanId], account: &Account, market: &Market) -> Vec<HeldPosition> {
        let mut held = Vec::with_capacity(plans.len());
        for &id in plans {
            for leg in account.position(id).map_or(&[][..], |position| position.legs()) {
                let (plan, symbol) = (self.name(id).clone(), market.name(leg.symbol).clone());
                held.push(HeldPosition { plan, symbol, qty: leg.qty, mark: market.mark(leg) });
            }
        }
        held
    }

    /// What the carry holds of a plan. Its count of entries lasts only while a window does.
    pub fn record<'a>(
        &'a self,
        id: PlanId,
        is_in_window: bool,
        account: &'a Account,
        market: &'a Market,
    ) -> PlanRecord<'a> {
        let (plan, exits) = (&self[id], &self[id].exits);
        let position = account.position(id).map(|position| {
            let written = |price| position.side().signed(price);
            let tier = |target: &Target| match target {
                Target::Reached | Target::Sent(_) => TargetRecord::Owed,
                Target::Done => TargetRecord::Done,
                Target::Unknown => TargetRecord::Unknown,
                Target::Waiting(_, level) => TargetRecord::At(written(*level)),
            };
            PositionRecord {
                legs: position.legs().iter().map(|leg| (market.name(leg.symbol), leg.qty, leg.cost)).collect(),
                entered: position.entered(),
                opened: position.opened().0,
                fills: position.fill_count(),
                realized: position.realized(),
                stop: exits.stop.map(written),
                trails: exits.trails.iter().filter_map(|trail| trail.amount.to_number()).collect(),
                peak: written(exits.peak),
                targets: exits.targets.iter().map(tier).collect(),
                parts: exits.parts.iter().map(|(_, part)| tier(part)).collect(),
                owed_exit: exits.owed_exit,
                reloads: exits
                    .uses
                    .iter()
                    .filter_map(|it| if let ClauseId::Reload(index) = it { Some(*index) } else { None })
                    .collect(),
                rolls: exits
                    .uses
                    .iter()
                    .filter_map(|it| if let ClauseId::Roll(index) = it { Some(*index) } else { None })
                    .collect(),
                next_ticket: exits.next_ticket.map(|(ticket, _)| ticket),
            }
        });
        PlanRecord {
            plan: &plan.name,
            entries_filled: if is_in_window { plan.today.entries_filled } else { 0 },
            position,
        }
    }
}

fn quantities(legs: &Legs) -> Vec<(SymbolId, Quantity)> {
    legs.iter().map(|leg| (leg.symbol, leg.qty)).collect()
}
