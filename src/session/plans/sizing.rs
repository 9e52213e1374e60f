//! Sizes an entry, and puts it to the risk rules: when it is sent, and again at the price at which it would fill.

use super::entry::check_sign;
use super::{Plans, Subject};
use crate::bytecode::{LegCode, PlanCode, Sizing};
use crate::market::{Legs, Money, Overflow, Price, Quantity};
use crate::session::PlanId;
use crate::session::log::Note;
use crate::session::risk::{self, Commitment, Limits, Projection, Refusal, Verdict};
use crate::session::state::State;
use crate::venue::{Execution, OrderId, Trade};

impl Plans {
    /// Scales one unit of a ticket to the money that it may spend or risk.
    pub(super) fn sized_in_money(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        first: &LegCode,
        unit: &Legs,
        execution: Execution,
        state: &mut State,
    ) -> Verdict<Legs> {
        let money = self.read(&first.size, Subject::Nothing, state).to_money().ok_or(Refusal::UnknownSize)?;
        let one = state.price(unit.clone(), execution)?;
        let each = match first.sizing {
            Sizing::Risk if unit.has_options() => self.project(id, code, &one, None, state)?.added_risk,
            Sizing::Risk => {
                let stop = self[id].exits.stop.max(self.read_stop(code, execution.price, execution.price, state));
                Commitment::of(&one.legs, stop, &state.market)?.unwrap_or_default().risk
            }
            _ => one.legs.cost().abs(),
        };
        let units = if each > Money::ZERO { money.0.checked_mul(unit.units().0).ok_or(Overflow)? / each.0 } else { 0 };
        let units = Quantity::from_billionths(units)?.round_down(state.market.lot(unit));
        if units <= Quantity::ZERO {
            Err(Refusal::BuysNothing { money, each, is_risk: first.sizing == Sizing::Risk })?;
        }
        Ok(unit.with_units(units)?)
    }

    /// Tests an entry at a price. If it breaks a rule and `may_cut`, finds the largest size that does not.
    #[expect(clippy::too_many_arguments)]
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        id: PlanId,
        code: &PlanCode,
        legs: Legs,
        execution: Execution,
        may_cut: bool,
        fallback_stop: Option<Price>,
        state: &mut State,
    ) -> Verdict<(Legs, Projection)> {
        let limits = self.limits(id, state)?;
        let test = |legs: Legs, state: &mut State| self.test(id, code, legs, execution, fallback_stop, &limits, state);
        let why = match test(legs.clone(), state) {
            Err(why) if may_cut && *why != Refusal::Overflow => why,
            verdict => return verdict.map(|projection| (legs, projection)),
        };
        let (from, lot) = (legs.units(), state.market.lot(&legs));
        let to =
            risk::largest_size(from, lot, |units| legs.with_units(units).is_ok_and(|legs| test(legs, state).is_ok()));
        if to == Quantity::ZERO {
            return Err(why);
        }
        state.note(Note::SizeCut { plan: code.name.clone(), from, to, why });
        let legs = legs.with_units(to)?;
        Ok((legs.clone(), test(legs, state)?))
    }

    #[expect(clippy::too_many_arguments)]
    fn test(
        &self,
        id: PlanId,
        code: &PlanCode,
        legs: Legs,
        execution: Execution,
        fallback_stop: Option<Price>,
        limits: &Limits,
        state: &mut State,
    ) -> Verdict<Projection> {
        let projection = self.project(id, code, &state.price(legs, execution)?, fallback_stop, state)?;
        limits.judge(&projection).map(|()| projection)
    }

    /// The position that a trade would leave. `fallback_stop` stands in for a level that is unknown.
    #[inline(always)]
    pub(super) fn project(
        &self,
        id: PlanId,
        code: &PlanCode,
        trade: &Trade,
        fallback_stop: Option<Price>,
        state: &mut State,
    ) -> Verdict<Projection> {
        let (machine, reader) = self.reader(state);
        risk::project(reader.account.position(id), self[id].exits.stop, trade, reader.market, |basis, last_fill| {
            super::levels::first_stop(code, basis, last_fill, machine, reader).or(fallback_stop)
        })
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
        let (legs, side, code) = (sent.terms().legs.clone(), sent.side(), self.code(id, state).clone());
        // The entry must not stand in its own way.
        let (entry, wanted) = (self.edit(id).entries.remove(index), legs.units());
        let may_cut = code.ticket(entry.clause).is_some_and(|ticket| ticket.legs[0].sizing != Sizing::Quantity);
        let admitted = check_sign(side, execution.price)
            .and_then(|()| self.admit(id, &code, legs, execution, may_cut, entry.stop, state));
        match admitted {
            Ok((legs, _)) => {
                self.edit(id).entries.insert(index, entry);
                if legs.units() < wanted {
                    state.orders.cut(order, legs.units())?;
                }
                Ok(legs.units())
            }
            Err(refusal) => {
                state.cancel(order, "refused");
                self.refuse(id, refusal, state).map(|()| Quantity::ZERO)
            }
        }
    }
}
