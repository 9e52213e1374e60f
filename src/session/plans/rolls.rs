//! `WRITE` sells calls against a plan's shares, and `ROLL` swaps its options for others.

use super::entry::market_price;
use super::plan::{Entry, Sent};
use super::sizing::{Admission, Cut, Proposal};
use super::{Plans, Subject};
use crate::bytecode::{ClauseId, PlanCode, TicketCode};
use crate::market::{Leg, Legs, Money, Overflow, Quantity, Right, Side, Terms};
use crate::session::PlanId;
use crate::session::log::Reason;
use crate::session::orders::Draft;
use crate::session::risk::Verdict;
use crate::session::state::State;
use crate::venue::{Execution, Role};

impl Plans {
    /// Each acts once a Session, on a position that has no other order on its way in or out.
    pub(super) fn write_or_roll(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let (plan, code) = (&self[id], self.code(id, state).clone());
        let is_settled = plan.exits.exit.is_none() && plan.exits.next_ticket.is_none() && !plan.is_retired;
        let Some(position) = state.account.position(id).filter(|_| is_settled) else { return Ok(()) };
        let is_due = |index: &usize| state.machine.is_true(code.rolls[*index].when);
        if let Some(index) =
            (0..code.rolls.len()).find(is_due).filter(|_| plan.today.roll.is_none() && position.legs().has_options())
        {
            self.cancel_entries(id, "ROLL", state);
            self.edit(id).today.roll = Some(index);
            return self.send_entry(id, ClauseId::Roll(index), state);
        }
        let is_free =
            !plan.today.has_written && plan.entries.iter().all(|entry| matches!(entry.clause, ClauseId::Reload(_)));
        if code.write.as_ref().is_some_and(|ticket| is_free && self.has_shares_for(id, ticket, state)) {
            self.edit(id).today.has_written = true;
            self.send_entry(id, ClauseId::Write, state)?;
        }
        Ok(())
    }

    fn has_shares_for(&self, id: PlanId, ticket: &TicketCode, state: &mut State) -> bool {
        let calls = self.read(&ticket.legs[0].size, Subject::Nothing, state).to_quantity().unwrap_or_default();
        let counts = |leg: &&Leg| {
            state.market[leg.symbol].option.as_ref().is_none_or(|it| it.contract.right == Right::Call && !leg.is_long())
        };
        let legs = state.account.position(id).into_iter().flat_map(|position| position.legs().iter());
        let free: Quantity = legs.filter(counts).map(Leg::exposure).sum();
        free.0 / i128::from(Terms::US_OPTION.multiplier) >= calls.max(Quantity::whole(1)).0
    }

    /// If its `max` is spent or the new legs are refused, it only closes.
    pub(super) fn draft_roll(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        index: usize,
        entry: Entry,
        state: &mut State,
    ) -> Result<Option<Entry>, Overflow> {
        let (mut opening, mut risk) = (Legs::default(), Money::ZERO);
        if code.rolls[index].max.is_none_or(|max| self[id].exits.uses_of(entry.clause) < max) {
            match self.opening_legs(id, code, &code.rolls[index].ticket, state) {
                Ok(admitted) => (opening, risk) = admitted,
                Err(refusal) => self.refuse(id, refusal, state)?,
            }
        }
        Ok(self.send_roll(id, opening, risk, entry, state))
    }

    /// With the risk that the roll adds.
    fn opening_legs(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        ticket: &TicketCode,
        state: &mut State,
    ) -> Verdict<(Legs, Money)> {
        let (opening, ..) = self.resolve(id, code, ticket, state)?;
        let (legs, market) = (swap(id, &opening, state), &state.market);
        let price = legs.net(|leg| Some(market.far_side(leg, true, state.now).unwrap_or_else(|| market.mark(leg))));
        let Some(price) = price.filter(|_| !legs.is_empty()) else { return Ok((opening, Money::ZERO)) };
        let proposal = Proposal { plan: id, execution: Execution { price, slips: false }, fallback_stop: None };
        Ok((opening, self.admit_roll(proposal, legs, state)?))
    }

    /// Gives the risk that it adds. What only closes is always admitted.
    pub(super) fn admit_roll(&mut self, proposal: Proposal, mut legs: Legs, state: &mut State) -> Verdict<Money> {
        let held = state.account.position(proposal.plan);
        let opening = legs.only(|leg| held.is_none_or(|held| held.closed_by(leg).is_none()));
        if opening.is_empty() {
            return Ok(Money::ZERO);
        }
        market_price(&opening, state)?;
        Ok(match self.admit(proposal, &mut legs, Cut::Never, None, state)? {
            Admission::Now(projection) => projection.added_risk,
            Admission::AfterExits(risk) => risk,
        })
    }

    /// Sends nothing if the new legs are the old ones.
    pub(super) fn send_roll(
        &mut self,
        id: PlanId,
        opening: Legs,
        risk: Money,
        entry: Entry,
        state: &mut State,
    ) -> Option<Entry> {
        let legs = Some(swap(id, &opening, state)).filter(|legs| !legs.is_empty())?;
        let side = Side::paying(legs.net(|leg| Some(state.market.mark(leg))).unwrap_or_default());
        let until = self.entry_deadline(id, entry.clause, state);
        let draft = Draft { until, ..Draft::new(id, Role::Roll, Reason::Roll, side, legs, entry.arrival) };
        Some(Entry { sent: Some(Sent::new(state.send(draft, self.name(id)), state.now, None)), risk, ..entry })
    }
}

/// What closes a plan's options and opens others.
fn swap(id: PlanId, opening: &Legs, state: &State) -> Legs {
    let mut legs = state.account.position(id).map(|position| position.legs().reversed()).unwrap_or_default();
    legs = legs.only(|leg| leg.is_option());
    legs.add(opening);
    legs
}
