//! Sizes an entry, and puts it to the risk rules: when it is sent, and again at the price at which it would fill.

use super::entry::check_sign;
use super::{Plans, Subject};
use crate::bytecode::{ClauseId, LegCode, PlanCode, Sizing};
use crate::market::{Legs, List, Money, Overflow, Price, Quantity};
use crate::session::PlanId;
use crate::session::log::Note;
use crate::session::risk::{self, Commitment, Limits, Projection, Refusal, Verdict};
use crate::session::state::State;
use crate::venue::{Execution, OrderId, Reserved, Trade};

/// An entry of any size.
#[derive(Clone, Copy)]
pub struct Proposal {
    pub plan: PlanId,
    pub execution: Execution,
    /// It stands in for a level that is unknown.
    pub fallback_stop: Option<Price>,
}

/// Whether an entry that is too large is made smaller.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Never,
    /// Only for want of cash, and to no less than half.
    ToCash,
    ToFit,
}

pub enum Admission {
    Now(Projection),
    /// It needs what exits that have been sent will free. With the risk that it will add.
    AfterExits(Money),
}

impl Plans {
    /// Scales one unit of a ticket to the money that it may spend or risk.
    #[inline(never)]
    pub(super) fn sized_in_money(
        &mut self,
        Proposal { plan: id, execution, .. }: Proposal,
        code: &PlanCode,
        first: &LegCode,
        unit: &Legs,
        state: &mut State,
    ) -> Verdict<Legs> {
        let money = self.read(&first.size, Subject::Nothing, state).to_money().ok_or(Refusal::UnknownSize)?;
        let one = state.price(unit, execution)?;
        let each = match first.sizing {
            Sizing::Risk if unit.has_options() => self.project(id, &one, None, state)?.added_risk,
            Sizing::Risk => {
                let stop =
                    self[id].exits.stop.max(self.read_stop(id, code, execution.price, execution.price.abs(), state));
                Commitment::of(&one.legs, stop, &state.market)?.ok_or(Refusal::ShortWithoutStop)?.risk
            }
            _ => one.legs.outlay().abs(),
        };
        let units = if each > Money::ZERO { money.0.checked_mul(unit.units().0).ok_or(Overflow)? / each.0 } else { 0 };
        let units = Quantity::from_billionths(units)?.round_down(state.market.lot(unit));
        if units <= Quantity::ZERO {
            Err(Refusal::BuysNothing { money, each, is_risk: first.sizing == Sizing::Risk })?;
        }
        Ok(unit.with_units(units)?)
    }

    /// Tests an entry, and cuts it to the largest size that breaks no rule if it may. It may wait for exits only if it
    /// is given the risk that is `reserved` for those that already do.
    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        proposal: Proposal,
        legs: &mut Legs,
        cut: Cut,
        reserved: Option<Money>,
        state: &mut State,
    ) -> Verdict<Admission> {
        let mut limits = self.limits(proposal.plan, state)?;
        limits.others.risk += reserved.unwrap_or_default();
        match self.test_inlined(proposal, legs, &limits, state) {
            Ok(projection) => Ok(Admission::Now(projection)),
            Err(why) if *why == Refusal::Overflow => Err(why),
            // Lending a copy lets the limits stay in registers for an entry that passes.
            Err(why) => self.admit_less(proposal, legs, why, (cut, reserved.is_some()), &{ limits }, state),
        }
    }

    #[inline(never)]
    fn admit_less(
        &self,
        proposal: Proposal,
        legs: &mut Legs,
        why: Box<Refusal>,
        (cut, may_wait): (Cut, bool),
        limits: &Limits,
        state: &mut State,
    ) -> Verdict<Admission> {
        let test = |units, state: &mut State| self.test(proposal, &legs.with_units(units)?, limits, state);
        let (from, lot) = (legs.units(), state.market.lot(legs));
        let may_cut = cut == Cut::ToFit || (cut == Cut::ToCash && matches!(*why, Refusal::ShortOfCash { .. }));
        // A stop is rounded from the basis, so near the limit a larger size may pass, and the order of tries matters.
        let is_plain = self[proposal.plan].exits.stop.is_none()
            && self.code(proposal.plan, state).stops.is_empty()
            && !legs.has_options();
        let guess = why.likely_to_fit(from).filter(|_| is_plain);
        let to = match may_cut {
            true => risk::largest_size(from, lot, guess, |units| test(units, state).is_ok()),
            false => Quantity::ZERO,
        };
        let least_refused = if may_cut { to + lot } else { from };
        if may_wait && test(least_refused, state).is_err_and(|why| why.is_of_a_shared_limit()) && self.is_exiting(state)
        {
            let trade = state.price(legs, proposal.execution)?;
            let risk = self.project(proposal.plan, &trade, None, state)?.added_risk;
            return Ok(Admission::AfterExits(risk.min(limits.budget - limits.own.risk)));
        }
        if to == Quantity::ZERO || (cut == Cut::ToCash && to + to < from) {
            return Err(why);
        }
        state.note(Note::SizeCut { plan: self.code(proposal.plan, state).name.clone(), from, to, why });
        let projection = test(to, state)?;
        legs.set_units(to)?;
        Ok(Admission::Now(projection))
    }

    #[inline(never)]
    fn test(&self, proposal: Proposal, legs: &Legs, limits: &Limits, state: &mut State) -> Verdict<Projection> {
        self.test_inlined(proposal, legs, limits, state)
    }

    /// For an entry's first test, which most pass. The rarer ones share the one copy in `test`.
    #[inline(always)]
    fn test_inlined(&self, proposal: Proposal, legs: &Legs, limits: &Limits, state: &mut State) -> Verdict<Projection> {
        let Proposal { plan, execution, fallback_stop } = proposal;
        let projection = self.project(plan, &state.price(legs, execution)?, fallback_stop, state)?;
        limits.judge(&projection).map(|()| projection)
    }

    /// The position that a trade would leave. `fallback_stop` stands in for a level that is unknown.
    #[inline(always)]
    pub(super) fn project(
        &self,
        id: PlanId,
        trade: &Trade,
        fallback_stop: Option<Price>,
        state: &mut State,
    ) -> Verdict<Projection> {
        let has_stop = fallback_stop.is_some() || !self.code(id, state).stops.is_empty();
        let (machine, reader) = self.reader(state);
        let stop_at = has_stop.then_some(move |basis, last_fill| {
            let code = machine.program.plans[self[id].index].clone();
            super::levels::tightest_entry_stop(id, &code, basis, last_fill, machine, reader).or(fallback_stop)
        });
        risk::project(reader.account.position(id), self[id].exits.stop, trade, reader.market, stop_at)
    }

    /// Whether all of a working entry would pass at this price, were the others that are reserved for to fill first.
    pub fn would_admit(&mut self, order: OrderId, price: Price, beside: Reserved, state: &mut State) -> bool {
        let id = order.owner;
        let (Some(index), Some(sent)) = (self[id].entry_of(order), state.orders.get(order)) else { return false };
        let (legs, entry) = (sent.terms().legs.clone(), self.touch(id).entries.take_out(index));
        let execution = Execution { price, slips: false };
        let proposal = Proposal { plan: id, execution, fallback_stop: entry.stop };
        // A roll was tested as it was sent, and takes no more cash than it was allowed then.
        let passes = matches!(entry.clause, ClauseId::Roll(_))
            || self.opponent(id, &legs, state).is_none()
                && self.limits(id, state).is_ok_and(|mut limits| {
                    (limits.cash, limits.shorts.0) = (limits.cash - beside.cash, limits.shorts.0 + beside.shorts);
                    limits.in_symbol.iter_mut().for_each(|(used, _)| *used += beside.in_symbol);
                    self.test(proposal, &legs, &limits, state).is_ok()
                });
        self.touch(id).entries.insert(index, entry);
        passes
    }

    /// The most units that a working entry may take at this price. With none, it is cancelled.
    pub fn most_units(
        &mut self,
        order: OrderId,
        execution: Execution,
        state: &mut State,
    ) -> Result<Quantity, Overflow> {
        let id = order.owner;
        let (Some(index), Some(sent)) = (self[id].entry_of(order), state.orders.get(order)) else {
            return Ok(Quantity::ZERO);
        };
        let (mut legs, side) = (sent.terms().legs.clone(), sent.side());
        // The entry must not stand in its own way.
        let (entry, wanted) = (self.edit(id).entries.take_out(index), legs.units());
        let proposal = Proposal { plan: id, execution, fallback_stop: entry.stop };
        let admitted = match self.code(id, state).ticket(entry.clause).map(|ticket| ticket.legs[0].sizing) {
            _ if matches!(entry.clause, ClauseId::Roll(_)) => self.admit_roll(proposal, legs, state).map(|_| wanted),
            _ if let Some(other) = self.opponent(id, &legs, state) => {
                Err(Refusal::Opposed { plan: self.name(other).clone() }.into())
            }
            sizing => {
                let cut = if sizing.is_some_and(|sizing| sizing != Sizing::Quantity) { Cut::ToFit } else { Cut::Never };
                let admitted =
                    check_sign(side, execution.price).and_then(|()| self.admit(proposal, &mut legs, cut, None, state));
                admitted
                    .map(|admission| if matches!(admission, Admission::Now(_)) { legs.units() } else { Quantity::ZERO })
            }
        };
        match admitted {
            Ok(units) => {
                self.edit(id).entries.insert(index, entry);
                if units < wanted {
                    state.orders.cut(order, units)?;
                }
                Ok(units)
            }
            Err(refusal) => {
                state.cancel(order, "refused");
                self.refuse(id, refusal, state)?;
                if matches!(entry.clause, ClauseId::Roll(_)) {
                    let closing = self.send_roll(id, Legs::default(), Money::ZERO, entry, state);
                    self.edit(id).entries.extend(closing);
                }
                Ok(Quantity::ZERO)
            }
        }
    }
}
