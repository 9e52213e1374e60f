//! Sends the orders that close a position, apart from those that stand at its levels.

use super::Plans;
use super::plan::{Sent, Target};
use crate::bytecode::ClauseId;
use crate::market::{Overflow, Quantity};
use crate::session::PlanId;
use crate::session::account::Portion;
use crate::session::log::{Note, Reason};
use crate::session::orders::Draft;
use crate::session::state::State;
use crate::venue::{Arrival, Change, Kind, OrderId, Role};

impl Plans {
    /// Bars all entries until a good document arrives. Exits go on working.
    pub fn stand_down(&mut self, state: &mut State) {
        self.is_stood_down = true;
        self.touched_and([]).into_iter().for_each(|id| self.cancel_entries(id, "stand-down", state));
    }

    /// Cancels every entry, and sends every position to the market.
    #[inline(never)]
    pub fn flatten(&mut self, reason: Reason, state: &mut State) -> Result<(), Overflow> {
        for id in self.touched_and(state.account.positions().map(|(id, _)| id)) {
            self.cancel_entries(id, "flatten", state);
            self.send_exit(id, reason, None, state)?;
        }
        Ok(())
    }

    /// Has every position closed at the market from `arrival` on. Its other orders work until then.
    pub(super) fn flatten_from(&mut self, arrival: Arrival, state: &mut State) -> Result<(), Overflow> {
        for id in self.touched_and(state.account.positions().map(|(id, _)| id)) {
            if state.account.position(id).is_none() {
                continue;
            }
            self.edit(id).exits.must_flatten = true;
            let working =
                self[id].exits.exit.filter(|exit| !exit.is_amended).and_then(|exit| state.orders.get(exit.id));
            match working.map(|order| order.terms()).filter(|terms| terms.kind == Kind::Market) {
                Some(terms) => state.amend(terms.id, Change::Arrival(terms.arrival.earlier(arrival))),
                None => self.replace_exit(id, Reason::Flatten, None, arrival, state)?,
            }
        }
        Ok(())
    }

    /// Cancels a position's targets and closes all of it, unless an exit as sure is working already.
    #[inline]
    pub(super) fn send_exit(
        &mut self,
        id: PlanId,
        reason: Reason,
        clause: Option<ClauseId>,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let pricing = clause.and_then(|clause| self.code(id, state).pricing(clause));
        let is_market = pricing.is_none_or(|pricing| pricing.is_market());
        let is_as_sure = |exit: Sent| !is_market || state.orders.kind(exit.id) == Some(Kind::Market);
        if state.account.position(id).is_none() || self[id].exits.exit.is_some_and(is_as_sure) {
            return Ok(());
        }
        if !self[id].exits.targets.is_empty() || !self[id].exits.parts.is_empty() {
            self.cancel_tiers(id, "exit", state);
        }
        self.replace_exit(id, reason, clause, state.arrival, state)
    }

    #[inline(never)]
    fn cancel_tiers(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        let exits = &mut self.edit(id).exits;
        exits.tiers().filter_map(|(_, tier)| tier.order()).for_each(|order| state.cancel(order, why));
        exits.targets.clear();
        exits.parts.iter_mut().for_each(|(_, part)| *part = Target::Done);
    }

    /// A stop that could not fill whole has become the position's exit.
    pub fn stop_triggered(&mut self, order: OrderId, state: &mut State) {
        self.cancel_entries(order.owner, "STOP", state);
        self.cancel_tiers(order.owner, "exit", state);
        let exits = &mut self.edit(order.owner).exits;
        exits.stop_order = None;
        exits
            .exit
            .replace(Sent::new(order, state.now, None))
            .into_iter()
            .for_each(|old| state.cancel(old.id, "replaced"));
    }

    pub(super) fn replace_exit(
        &mut self,
        id: PlanId,
        reason: Reason,
        clause: Option<ClauseId>,
        arrival: Arrival,
        state: &mut State,
    ) -> Result<(), Overflow> {
        if let Some(replaced) = self[id].exits.exit {
            state.cancel(replaced.id, "replaced");
        }
        self.edit(id).exits.exit =
            self.send_closing(id, (Role::Exit, reason), Default::default(), clause, arrival, state)?;
        Ok(())
    }

    /// Sends the order of a tier that has been reached: at its clause's price, or else at the market.
    pub(super) fn send_tier(
        &mut self,
        id: PlanId,
        clause: ClauseId,
        is_priced: bool,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let by_frac = self.code(id, state).frac(clause).map_or(Portion::All, Portion::Share);
        let (reason, portion) = match clause {
            ClauseId::Target(_) => (Reason::Tp, by_frac),
            ClauseId::Exit(_) => (Reason::Exit, by_frac),
            _ => (Reason::Rebalance, Portion::Units(self[id].exits.reduction)),
        };
        let portion = (portion, self[id].exits.done_of(clause));
        let clause_priced = Some(clause).filter(|_| is_priced);
        if let Some(sent) =
            self.send_closing(id, (Role::Target, reason), portion, clause_priced, state.arrival, state)?
        {
            self.edit(id).exits.set_tier(clause, Target::Sent(sent));
        }
        Ok(())
    }

    /// Sends those that have been reached.
    pub(super) fn send_tiers(&mut self, id: PlanId, is_priced: bool, state: &mut State) -> Result<(), Overflow> {
        let reached =
            self[id].exits.tiers().filter(|(_, tier)| matches!(tier, Target::Reached)).map(|(clause, _)| clause);
        Vec::from_iter(reached).into_iter().try_for_each(|clause| self.send_tier(id, clause, is_priced, state))
    }

    #[inline(always)]
    fn send_closing(
        &self,
        id: PlanId,
        (role, reason): (Role, Reason),
        portion: (Portion, Quantity),
        clause: Option<ClauseId>,
        arrival: Arrival,
        state: &mut State,
    ) -> Result<Option<Sent>, Overflow> {
        let Some(position) = state.account.position(id) else { return Ok(None) };
        let mut draft = Draft::closing(id, role, reason, position, portion, arrival, &state.market)?;
        let is_priced = |clause: &ClauseId| self.code(id, state).pricing(*clause).is_some_and(|it| !it.is_market());
        let priced = clause.filter(is_priced).map(|clause| (self.code(id, state).clone(), clause));
        if let Some(pricing) = priced.as_ref().and_then(|(code, clause)| code.pricing(*clause)) {
            draft.kind = self.read_price(pricing, 0, &draft.legs, draft.side, state);
            draft.kind = self.in_time(id, draft.kind, arrival, state);
        }
        let (is_unpriced, order) = (draft.kind == Kind::Unpriced, state.send(draft, self.name(id)));
        if is_unpriced {
            state.note(Note::ExitUnpriced { plan: self.name(id).clone() });
        }
        Ok(Some(Sent::new(order, state.now, clause)))
    }
}
