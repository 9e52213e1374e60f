//! Sends and cancels the orders that open or add to a position.

use super::Plans;
use super::plan::{Entry, Sent};
use crate::bytecode::{ClauseId, PlanCode, Sizing, TicketCode};
use crate::market::{Legs, Money, Overflow, Price, Side, Timestamp};
use crate::session::PlanId;
use crate::session::log::{Note, Reason};
use crate::session::orders::Draft;
use crate::session::risk::{Refusal, Verdict};
use crate::session::state::State;
use crate::venue::{Arrival, Change, Command, Execution, Kind, Role};

impl Plans {
    #[inline(never)]
    pub(super) fn send_entry(&mut self, id: PlanId, clause: ClauseId, state: &mut State) -> Result<(), Overflow> {
        let code = self.code(id, state).clone();
        let has_options = code.ticket(clause).is_some_and(TicketCode::has_options);
        let entry = if has_options && state.market.chain(code.exec).next().is_none() {
            state.orders.ask(Command::WatchChain(id, code.exec));
            Entry { clause, sent: None, arrival: state.arrival, risk: Money::ZERO, stop: None }
        } else {
            match self.draft_entry(id, &code, clause, state.arrival, state) {
                Ok(entry) => entry,
                Err(refusal) => return self.refuse(id, refusal, state),
            }
        };
        let plan = self.edit(id);
        plan.today.has_fired = true;
        plan.activity.sent += 1;
        plan.entries.push(entry);
        Ok(())
    }

    /// Sends the tickets that waited for the first quote of their chain.
    pub fn chain_quoted(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        for index in (0..self[id].entries.len()).rev() {
            let Entry { clause, sent: None, arrival, .. } = self[id].entries[index] else { continue };
            if state.now >= self.entry_deadline(id, state) {
                break;
            }
            match self.draft_entry(id, &self.code(id, state).clone(), clause, arrival, state) {
                Ok(entry) => self.edit(id).entries[index] = entry,
                Err(refusal) => {
                    self.edit(id).entries.remove(index);
                    self.refuse(id, refusal, state)?;
                }
            }
        }
        Ok(())
    }

    /// Resolves, prices and sizes a ticket, and sends it if the risk rules allow.
    #[inline(always)]
    fn draft_entry(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        clause: ClauseId,
        arrival: Arrival,
        state: &mut State,
    ) -> Verdict<Entry> {
        let ticket = code.ticket(clause).ok_or(Refusal::UnknownSize)?;
        let (first, legs) = (&ticket.legs[0], self.select_legs(ticket, code.exec, state)?);
        let kind = self.read_price(&ticket.pricing, 0, &legs, first.side, state);
        let price = match kind {
            Kind::Limit(limit) => limit,
            Kind::Market => market_price(&legs, state)?,
            _ => Err(Refusal::UnknownLimit)?,
        };
        check_sign(first.side, price)?;
        let execution = Execution { price, slips: false };
        let legs = match first.sizing {
            Sizing::Quantity => legs,
            _ => self.sized_in_money(id, code, first, &legs, execution, state)?,
        };
        let (legs, projection) = self.admit(id, code, legs, execution, first.sizing == Sizing::Risk, None, state)?;
        if let Some(stop) = projection.stop.filter(|stop| !projection.has_options && *stop >= price) {
            Err(Refusal::StopNotBelow { stop, price })?;
        }
        let reason = if matches!(clause, ClauseId::Reload(_)) { Reason::Reload } else { Reason::Entry };
        let until = self.entry_deadline(id, state);
        let draft = Draft { kind, until, ..Draft::new(id, Role::Entry, reason, first.side, legs, arrival) };
        let sent = Some(Sent::new(state.send(draft, &code.name), state.now, Some(clause)));
        Ok(Entry { clause, sent, arrival, risk: projection.added_risk, stop: projection.stop })
    }

    pub(super) fn refuse(&mut self, id: PlanId, why: Box<Refusal>, state: &mut State) -> Result<(), Overflow> {
        if *why == Refusal::Overflow {
            return Err(Overflow);
        }
        self.touch(id).activity.refused += 1;
        self.watch_refusal(id, &why, state.now);
        state.note(Note::EntryRefused { plan: self.name(id).clone(), why });
        Ok(())
    }

    fn entry_deadline(&self, id: PlanId, state: &State) -> Timestamp {
        self[id].today.deadline.unwrap_or(Timestamp::NEVER).min(state.windows.next_end())
    }

    /// Tells the venue of a `ttl` or a window that has changed under working entries.
    pub(super) fn update_deadlines(&self, id: PlanId, state: &mut State) {
        for sent in self[id].entries.iter().filter_map(|entry| entry.sent) {
            state.amend(sent.id, Change::Until(self.entry_deadline(id, state)));
        }
    }

    /// Pulls a plan's unfilled entries, and any `ALSO` that has yet to be sent.
    pub(super) fn cancel_entries(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        if self[id].exits.next_ticket.is_some() {
            self.edit(id).exits.next_ticket = None;
        }
        self.cancel_working_entries(id, why, |_| true, state);
    }

    pub(super) fn cancel_working_entries(
        &mut self,
        id: PlanId,
        why: &'static str,
        is_chosen: impl Fn(ClauseId) -> bool,
        state: &mut State,
    ) {
        while let Some(index) = self[id].entries.iter().position(|entry| is_chosen(entry.clause)) {
            match self.edit(id).entries.remove(index).sent {
                Some(sent) => state.cancel(sent.id, why),
                None => {
                    let symbol = state.market.name(self.code(id, state).exec).clone();
                    state.note(Note::NoChain { plan: self.name(id).clone(), symbol, why: why.into() });
                }
            }
        }
    }

    /// Ends a plan's right to open for this Session.
    pub(super) fn bar_entries(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        if !self[id].today.is_barred {
            self.edit(id).today.is_barred = true;
        }
        self.cancel_entries(id, why, state);
    }
}

fn market_price(legs: &Legs, state: &State) -> Verdict<Price> {
    let far = |leg: &_| state.market.far_side(leg, false, state.now);
    legs.net(far).ok_or_else(|| {
        let leg = legs.iter().find(|leg| far(leg).is_none()).unwrap_or(&legs.0[0]);
        let name = state.market.label(leg.symbol);
        Box::new(match leg.is_option() {
            true => Refusal::NoQuote { contract: name, side: leg.side() },
            false => Refusal::NoPrice { symbol: name },
        })
    })
}

/// A ticket that starts with a purchase costs a debit, and one that starts with a sale brings a credit.
pub(super) fn check_sign(side: Side, price: Price) -> Verdict<()> {
    let price = side.signed(price);
    if price > Price::ZERO { Ok(()) } else { Err(Refusal::WrongSign { side, price }.into()) }
}
