//! Sends and cancels the orders that open or add to a position.

use super::Plans;
use super::plan::{Entry, Sent};
use super::sizing::{Admission, Cut, Proposal};
use crate::bytecode::{ClauseId, PlanCode, Sizing, TicketCode};
use crate::market::{Legs, List, Money, Overflow, Price, Quantity, Side, Timestamp};
use crate::session::PlanId;
use crate::session::log::{Note, Reason};
use crate::session::orders::Draft;
use crate::session::risk::{Refusal, Verdict};
use crate::session::state::State;
use crate::venue::{Arrival, Change, Command, Execution, Kind, Role};

impl Plans {
    pub(super) fn send_entry(&mut self, id: PlanId, clause: ClauseId, state: &mut State) -> Result<(), Overflow> {
        self.send_entry_from(id, &self.code(id, state).clone(), clause, state.arrival, state)
    }

    #[inline(never)]
    pub(super) fn send_entry_from(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        clause: ClauseId,
        arrival: Arrival,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let mut entry = Entry::unsent(clause, arrival);
        if code.ticket(clause).is_some_and(TicketCode::has_options) && state.market.chain(code.exec).next().is_none() {
            state.orders.ask(Command::WatchChain(id, code.exec));
        } else {
            match self.draft_entry(id, code, entry, self.waiting.risk(), state) {
                Ok(Some(drafted)) => entry = drafted,
                Ok(None) => return Ok(()),
                Err(refusal) => return self.refuse(id, refusal, state),
            }
            self.queue(id, &mut entry);
        }
        let plan = self.edit(id);
        plan.today.has_fired = true;
        plan.activity.sent += 1;
        plan.entries.push_new(
            #[inline(always)]
            || entry,
        );
        Ok(())
    }

    /// Sends the tickets that waited for the first quote of their chain.
    pub fn chain_quoted(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        for index in (0..self[id].entries.len()).rev() {
            let entry = self[id].entries[index];
            let is_due =
                entry.sent.is_none() && !entry.awaits_exits && state.now < self.entry_deadline(id, entry.clause, state);
            if is_due && let Some(mut entry) = self.draft_again(id, index, self.waiting.risk(), state)? {
                self.queue(id, &mut entry);
                self.edit(id).entries.insert(index, entry);
            }
        }
        Ok(())
    }

    /// Takes an entry that has waited out of its plan's, and gives what has become of it.
    pub(super) fn draft_again(
        &mut self,
        id: PlanId,
        index: usize,
        reserved: Money,
        state: &mut State,
    ) -> Result<Option<Entry>, Overflow> {
        let entry = self.edit(id).entries.remove(index);
        let drafted = self.draft_entry(
            id,
            &self.code(id, state).clone(),
            Entry::unsent(entry.clause, entry.arrival),
            reserved,
            state,
        );
        drafted.or_else(|refusal| self.refuse(id, refusal, state).map(|()| None))
    }

    /// Sizes a ticket, and sends it if the limits allow, beside the risk that is `reserved` for entries that wait.
    #[inline(always)]
    fn draft_entry(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        entry: Entry,
        reserved: Money,
        state: &mut State,
    ) -> Verdict<Option<Entry>> {
        let Entry { clause, arrival, .. } = entry;
        if let ClauseId::Roll(index) = clause {
            return Ok(self.draft_roll(id, code, index, entry, state)?);
        }
        let Some(ticket) = code.ticket(clause) else { Err(Refusal::UnknownSize)? };
        let (mut legs, kind, execution) = self.resolve(id, code, ticket, state)?;
        if let done @ Quantity(1..) = self[id].exits.done_of(clause) {
            legs = legs.with_units((legs.units() - done).max(state.market.lot(&legs)))?;
        }
        // An entry that rests is tested against an opposite position when it is reached.
        match self.opponent(id, &legs, state) {
            Some(other) if self[other].exits.exit.is_some() && kind != Kind::OnClose => {
                return Ok(Some(Entry { awaits_exits: true, ..entry }));
            }
            Some(other) if kind == Kind::Market => Err(Refusal::Opposed { plan: self.name(other).clone() })?,
            _ => {}
        }
        let cut = match ticket.legs[0].sizing {
            Sizing::Quantity => Cut::Never,
            Sizing::Risk | Sizing::OfEquity => Cut::ToFit,
            _ => Cut::ToCash,
        };
        let proposal = Proposal { plan: id, execution, fallback_stop: None };
        let projection = match self.admit(proposal, &mut legs, cut, Some(reserved), state)? {
            Admission::Now(projection) => projection,
            Admission::AfterExits(risk) => return Ok(Some(Entry { awaits_exits: true, risk, ..entry })),
        };
        if let Some(stop) = projection.stop.filter(|stop| !projection.has_options && *stop >= execution.price) {
            Err(Refusal::StopNotBelow { stop, price: execution.price })?;
        }
        let reason = match clause {
            ClauseId::Reload(_) => Reason::Reload,
            ClauseId::Write => Reason::Write,
            _ if code.holds && state.account.position(id).is_some() => Reason::Rebalance,
            _ => Reason::Entry,
        };
        let (until, side) = (self.entry_deadline(id, clause, state), ticket.legs[0].side);
        let kind = self.in_time(id, kind, arrival, state);
        let draft = Draft { kind, until, ..Draft::new(id, Role::Entry, reason, side, legs, arrival) };
        let sent = Some(Sent::new(state.send(draft, &code.name), state.now, Some(clause)));
        Ok(Some(Entry { sent, risk: projection.added_risk, stop: projection.stop, ..entry }))
    }

    /// A ticket's legs at the size that it asks for, its price, and what it is expected to pay.
    #[inline(always)]
    pub(super) fn resolve(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        ticket: &TicketCode,
        state: &mut State,
    ) -> Verdict<(Legs, Kind, Execution)> {
        let first = &ticket.legs[0];
        if state.market.margin.is_some()
            && state.market.ends_by(code.exec, state.market.hours.date.yesterday().map_err(|_| Overflow)?)
        {
            Err(Refusal::ContractEnded)?;
        }
        let legs = match code.holds {
            true => {
                let units = self[id].today.purchase;
                Legs::one(state.market.leg(code.exec, if first.side == Side::Buy { units } else { -units }))
            }
            false => self.select_legs(ticket, code.exec, state)?,
        };
        let kind = self.read_price(&ticket.pricing, 0, &legs, first.side, state);
        let price = match kind {
            Kind::Limit(price) | Kind::Stop(price) => price,
            Kind::Market | Kind::OnClose => market_price(&legs, state)?,
            _ => Err(Refusal::UnknownLimit)?,
        };
        check_sign(first.side, price)?;
        let execution = Execution { price, slips: false };
        let legs = match first.sizing {
            _ if code.holds => legs,
            Sizing::Quantity => legs,
            _ => {
                self.sized_in_money(Proposal { plan: id, execution, fallback_stop: None }, code, first, &legs, state)?
            }
        };
        Ok((legs, kind, execution))
    }

    /// Another plan that holds the other side of the shares that these legs trade.
    #[inline(always)]
    pub(super) fn opponent(&self, id: PlanId, legs: &Legs, state: &State) -> Option<PlanId> {
        let shares = legs
            .iter()
            .find(|leg| !leg.is_option() && (!leg.is_long() || state.account.short_value() > Money::ZERO))?;
        let opposes = |other: &&PlanId| {
            let mut held = state.account.position(**other).into_iter().flat_map(|position| position.legs().iter());
            **other != id && held.any(|leg| leg.symbol == shares.symbol && leg.side() != shares.side())
        };
        state.account.holders(shares.symbol).iter().find(opposes).copied()
    }

    #[cold]
    pub(super) fn refuse(&mut self, id: PlanId, why: Box<Refusal>, state: &mut State) -> Result<(), Overflow> {
        if *why == Refusal::Overflow {
            return Err(Overflow);
        }
        self.touch(id).activity.refused += 1;
        self.watch_refusal(id, &why, state.now);
        state.note(Note::EntryRefused { plan: self.name(id).clone(), why });
        Ok(())
    }

    pub(super) fn entry_deadline(&self, id: PlanId, clause: ClauseId, state: &State) -> Timestamp {
        self.end_of_ttl(id, clause).min(state.windows.next_end())
    }

    pub(super) fn end_of_ttl(&self, id: PlanId, clause: ClauseId) -> Timestamp {
        self[id].today.deadline.filter(|_| can_be_barred(clause)).unwrap_or(Timestamp::NEVER)
    }

    /// Tells the venue of a `ttl` or a window that has changed under working entries.
    pub(super) fn update_deadlines(&self, id: PlanId, state: &mut State) {
        for (sent, clause) in self[id].entries.iter().filter_map(|entry| Some((entry.sent?, entry.clause))) {
            state.amend(sent.id, Change::Until(self.entry_deadline(id, clause, state)));
        }
    }

    /// Pulls a plan's unfilled entries, and any `ALSO` that has yet to be sent.
    #[inline(always)]
    pub(super) fn cancel_entries(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        if self[id].exits.next_ticket.is_some() {
            self.edit(id).exits.next_ticket = None;
        }
        self.cancel_working_entries(id, why, |_| true, state);
    }

    /// Pulls them since their time is up. An `ALSO` is left for the next Session.
    pub(super) fn end_entries(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        self.all[id.index()].today.next_entry = None;
        let also = |entry: &Entry| if let ClauseId::Ticket(index @ 1..) = entry.clause { Some(index) } else { None };
        let left = self[id].entries.iter().find_map(also).map(|ticket| (ticket, true));
        if self[id].entries.iter().any(|entry| entry.awaits_exits) {
            let _ = self.refuse(id, Refusal::ExitsUnfilled.into(), state);
        }
        self.cancel_working_entries(id, why, |_| true, state);
        if left.is_some() {
            self.edit(id).exits.next_ticket = left;
        }
    }

    #[inline(always)]
    pub(super) fn cancel_working_entries(
        &mut self,
        id: PlanId,
        why: &'static str,
        is_chosen: impl Fn(ClauseId) -> bool,
        state: &mut State,
    ) {
        while let Some(index) = self[id].entries.iter().position(|entry| is_chosen(entry.clause)) {
            self.cancel_entry(id, index, why, state);
        }
    }

    #[inline(never)]
    fn cancel_entry(&mut self, id: PlanId, index: usize, why: &'static str, state: &mut State) {
        match self.edit(id).entries.remove(index) {
            Entry { sent: Some(sent), .. } => state.cancel(sent.id, why),
            Entry { awaits_exits: true, clause, .. } => self.waiting.remove(id, clause),
            _ => {
                let symbol = state.market.name(self.code(id, state).exec).clone();
                state.note(Note::NoChain { plan: self.name(id).clone(), symbol, why: why.into() });
            }
        }
    }

    /// Ends a plan's right to open for this Session.
    pub(super) fn bar_entries(&mut self, id: PlanId, why: &'static str, state: &mut State) {
        if !self[id].today.is_barred || self[id].exits.next_ticket.is_some() {
            let plan = self.edit(id);
            (plan.today.is_barred, plan.exits.next_ticket) = (true, None);
        }
        self.cancel_working_entries(id, why, can_be_barred, state);
    }
}

/// `ttl` and `INVALIDATE` leave alone what only tends a position.
fn can_be_barred(clause: ClauseId) -> bool {
    !matches!(clause, ClauseId::Write | ClauseId::Roll(_))
}

pub(super) fn market_price(legs: &Legs, state: &State) -> Verdict<Price> {
    let far = |leg: &_| state.market.far_side(leg, false, state.now);
    legs.net(far).ok_or_else(|| {
        let leg = legs.iter().find(|leg| far(leg).is_none()).unwrap_or(&legs[0]);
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
