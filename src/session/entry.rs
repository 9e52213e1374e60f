//! Sends, sizes, fills and cancels the orders that open or add to a position.

use super::bus::Reason;
use super::chance::Chance;
use super::core::SessionCore;
use super::legs::Legs;
use super::order::{Arrival, Execution, Limit, signed};
use super::plan::{Entry, EntryState, Origin, WorkingEntry};
use super::position::{Position, risk_of};
use super::reader::Subject;
use super::risk::{Proposal, Prospect, Refusal, Verdict};
use crate::bytecode::{Sizing, TicketCode};
use crate::check::typed::Side;
use crate::market::{Money, Overflow, Price, Quantity, Timestamp};

impl SessionCore {
    #[inline(never)]
    pub(super) fn send_entry(&mut self, plan: usize, origin: Origin) -> Result<(), Overflow> {
        let state = &mut self.desk.plans[plan];
        let has_options = origin.ticket(&state.code).has_options();
        if has_options && self.desk.market.chain(state.code.exec).next().is_none() {
            state.has_fired = true;
            state.activity.sent += 1;
            state.entries.push(Entry { origin, state: EntryState::AwaitingChain(self.arrival) });
        } else if let Some(entry) = self.make_entry(plan, origin, self.arrival)? {
            let state = &mut self.desk.plans[plan];
            state.has_fired = true;
            state.activity.sent += 1;
            state.entries.push(Entry { origin, state: EntryState::Working(entry) });
        }
        Ok(())
    }

    /// Resolves, prices and sizes a ticket, and sends it if the risk rules allow.
    #[inline(always)]
    pub(super) fn make_entry(
        &mut self,
        plan: usize,
        origin: Origin,
        arrival: Arrival,
    ) -> Result<Option<Box<WorkingEntry>>, Overflow> {
        match self.draft_entry(plan, origin, arrival) {
            Ok(mut entry) => {
                self.announce(plan, &mut entry.order, &entry.legs);
                Ok(Some(entry))
            }
            Err(refusal) => self.refuse(plan, refusal).map(|()| None),
        }
    }

    #[inline(always)]
    fn draft_entry(&mut self, plan: usize, origin: Origin, arrival: Arrival) -> Verdict<Box<WorkingEntry>> {
        let code = self.desk.plans[plan].code.clone();
        let ticket = origin.ticket(&code);
        let (first, legs) = (&ticket.legs[0], self.select_legs(ticket, code.exec)?);
        let reason = if matches!(origin, Origin::Reload(_)) { Reason::Reload } else { Reason::Entry };
        let order = self.draft_order(&legs, first.side, reason, Some(ticket.pricing.clone()), arrival);
        let price = match order.terms.limit {
            Limit::At(limit) => limit,
            Limit::Market => self.market_price(&legs)?,
            Limit::Unknown => Err(Refusal::because(
                "its limit price is unknown; `bid`, `ask` and `mid` need a live quote, so on bars write `@ spot`",
            ))?,
        };
        check_sign(first.side, price)?;
        let execution = Execution { price, slips: false };
        let legs = match first.sizing {
            Sizing::Quantity => legs,
            _ => self.sized_in_money(plan, ticket, &legs, execution)?,
        };
        let mut proposal = Proposal::default();
        self.admit(plan, &legs, execution, first.sizing == Sizing::Risk, &mut proposal)?;
        let Proposal { trade, prospect, .. } = &proposal;
        if let Some(stop) = prospect.stop.filter(|stop| !prospect.legs.has_options() && *stop >= price) {
            Err(Refusal::because(format!(
                "its stop, {stop}, is not below its price, {price}; move the STOP or add the condition to WHEN"
            )))?;
        }
        Ok(Box::new(WorkingEntry { order, legs: trade.legs.clone(), risk: prospect.added_risk, stop: prospect.stop }))
    }

    fn market_price(&self, legs: &Legs) -> Verdict<Price> {
        legs.net(|leg| self.desk.far_side(leg, false)).ok_or_else(|| {
            let leg = legs.iter().find(|leg| self.desk.far_side(leg, false).is_none()).unwrap_or(&legs.0[0]);
            let name = self.desk.market.label(leg.symbol);
            Refusal::because(match (leg.is_option, leg.is_long()) {
                (false, _) => format!("{name} has no price yet; wait for one with `WHEN spot > 0`"),
                (true, true) => format!("{name} has no live ask; see --stale-after, or choose another strike"),
                (true, false) => format!("{name} has no live bid; see --stale-after, or choose another strike"),
            })
        })
    }

    /// Scales one unit of a ticket to the money that it may spend or risk.
    fn sized_in_money(&mut self, plan: usize, ticket: &TicketCode, unit: &Legs, execution: Execution) -> Verdict<Legs> {
        let first = &ticket.legs[0];
        let money = self.read(&first.size, Subject::Nothing).to_money().ok_or_else(Refusal::unknown_size)?;
        let mut proposal = Proposal::default();
        self.price(&mut proposal.trade, unit, execution, false)?;
        let one = proposal.trade.legs.clone();
        let each = match first.sizing {
            Sizing::Risk if one.has_options() => {
                self.foresee(plan, &mut proposal)?;
                proposal.prospect.added_risk
            }
            Sizing::Risk => {
                let held = self.desk.plans[plan].position.as_ref().and_then(|position| position.stop);
                risk_of(&one, one.cost(), held.max(self.read_stop(plan, execution.price, execution.price)))?
            }
            _ => one.cost().abs(),
        };
        let units = if each > Money::ZERO { money.0.checked_mul(unit.units().0).ok_or(Overflow)? / each.0 } else { 0 };
        let units = Quantity::from_billionths(units)?.round_down(unit.lot(self.desk.market.calendar.lot()));
        if units <= Quantity::ZERO {
            let (verb, flag) = if first.sizing == Sizing::Risk { ("risks", " or --r-usd") } else { ("costs", "") };
            let (money, each) = (money.dollars(), each.dollars());
            Err(Refusal::because(format!("{money} buys nothing, since one {verb} {each}; raise the size{flag}")))?;
        }
        Ok(unit.with_units(units)?)
    }

    /// Fills an entry that has been taken off the plan's list. Gives whether the rules allowed it.
    pub(super) fn fill_entry(
        &mut self,
        plan: usize,
        origin: Origin,
        entry: &WorkingEntry,
        execution: Execution,
        chance: &Chance,
    ) -> Result<bool, Overflow> {
        let code = self.desk.plans[plan].code.clone();
        let may_cut = origin.ticket(&code).legs[0].sizing != Sizing::Quantity;
        let mut proposal = Proposal { fallback_stop: entry.stop, ..Proposal::default() };
        let admitted = check_sign(entry.order.side, execution.price)
            .and_then(|()| self.admit(plan, &entry.legs, execution, may_cut, &mut proposal));
        if let Err(refusal) = admitted {
            self.cancel(&entry.order, "refused");
            return self.refuse(plan, refusal).map(|()| false);
        }
        let Proposal { trade, prospect, .. } = &proposal;
        let time = self.book(plan, trade, entry.order.reason, chance);
        let (state, session) = (&mut self.desk.plans[plan], self.desk.market.session);
        state.has_filled = true;
        state.activity.filled += 1;
        let position = state.position.get_or_insert_with(|| Position {
            opened: time,
            opened_session: session,
            peak: prospect.basis,
            reloads: smallvec::smallvec![0; code.reloads.len()],
            ..Position::default()
        });
        position.open_fees += trade.fees;
        position.realized -= prospect.netted_cost;
        state.realized -= prospect.netted_cost;
        position.last_fill = signed(entry.order.side, trade.net_price()?);
        position.fill_count += 1;
        match origin {
            Origin::Reload(place) => position.reloads[place] += 1,
            Origin::Ticket(place) => position.next_ticket = Some(place + 1).filter(|next| *next < code.tickets.len()),
        }
        position.take_on(prospect, time);
        self.place_exits(plan);
        if origin == Origin::Ticket(0) {
            self.desk.plans[plan].entries_filled += 1;
            for &other in &code.arms {
                if self.desk.plans[other].armed.is_none() {
                    self.arm(other, time);
                }
            }
        }
        Ok(true)
    }

    fn refuse(&mut self, plan: usize, refusal: Refusal) -> Result<(), Overflow> {
        let Refusal::Because(why) = refusal else { return Err(Overflow) };
        self.desk.plans[plan].activity.refused += 1;
        self.watch_refusal(plan, &why);
        self.receipt("entry_refused", format!("{}: {why}", self.desk.plans[plan].code.name));
        Ok(())
    }

    /// Pulls a plan's unfilled entries, and any `ALSO` that has yet to be sent.
    pub(super) fn cancel_entries(&mut self, plan: usize, why: &str) {
        if let Some(position) = &mut self.desk.plans[plan].position {
            position.next_ticket = None;
        }
        self.cancel_working_entries(plan, why, |_| true);
    }

    pub(super) fn cancel_working_entries(&mut self, plan: usize, why: &str, chosen: impl Fn(Origin) -> bool) {
        while let Some(place) = self.desk.plans[plan].entries.iter().position(|entry| chosen(entry.origin)) {
            match self.desk.plans[plan].entries.remove(place).state {
                EntryState::Working(entry) => self.cancel(&entry.order, why),
                EntryState::AwaitingChain(_) => {
                    let code = &self.desk.plans[plan].code;
                    let (name, exec) = (&code.name, self.desk.market.name(code.exec));
                    let message = format!(
                        "{name}: its ticket was cancelled ({why}) while it waited for the session's first quote of an option on {exec}"
                    );
                    self.receipt("no_chain", message);
                }
            }
        }
    }

    /// Ends a plan's right to open for this Session.
    pub(super) fn bar_entries(&mut self, plan: usize, why: &str) {
        self.desk.plans[plan].is_barred = true;
        self.cancel_entries(plan, why);
    }
}

impl Position {
    /// Takes on the legs that an entry leaves it with.
    fn take_on(&mut self, prospect: &Prospect, time: Timestamp) {
        if !self.legs.0.is_empty() {
            self.earlier_stops.push((time, self.stop));
        }
        self.last_entered = time;
        if prospect.keeps_shape {
            self.entered += prospect.legs.units() - self.legs.units();
        } else {
            (self.entered, self.peak) = (prospect.legs.units(), prospect.basis);
        }
        (self.legs, self.basis, self.stop) = (prospect.legs.clone(), prospect.basis, prospect.stop);
        (self.worst_loss, self.collateral) = (prospect.worst_loss, prospect.collateral);
    }
}

fn check_sign(first_leg: Side, price: Price) -> Verdict<()> {
    if signed(first_leg, price) > Price::ZERO {
        return Ok(());
    }
    let (starts, must) = if first_leg == Side::Buy { ("buy", "cost a debit") } else { ("sell", "bring a credit") };
    let price = signed(first_leg, price);
    Err(Refusal::because(format!(
        "a ticket that starts with `{starts}` must {must}, but its net price is {price}; check its limit and the order of its legs"
    )))
}
