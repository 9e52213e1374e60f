//! `DO hold SIZE` trades the difference between what a plan has and that size.

use super::plan::Target;
use super::{Plans, Subject};
use crate::bytecode::{ClauseId, PlanCode, Sizing};
use crate::market::{BILLION, Overflow, Quantity};
use crate::session::PlanId;
use crate::session::log::{Note, Reason};
use crate::session::state::State;

const TICKET: ClauseId = ClauseId::Ticket(0);

impl Plans {
    /// Whether it has no order on its way in or out, apart from those that stand at its levels.
    pub(super) fn is_free_to_hold(&self, id: PlanId) -> bool {
        let plan = &self[id];
        let is_reducing = plan.exits.tiers().any(|(_, tier)| matches!(tier, Target::Sent(_)));
        plan.is_armed()
            && plan.entries_left() > 0
            && plan.entries.is_empty()
            && plan.exits.exit.is_none()
            && !is_reducing
    }

    /// Sends a reduction at once. A purchase waits for the entries' turn, so that it can count on every reduction. While
    /// the size is unknown it is tried again.
    pub(super) fn hold(&mut self, id: PlanId, code: &PlanCode, state: &mut State) -> Result<(), Overflow> {
        let held = state.account.position(id).map_or(Quantity::ZERO, |position| position.legs().units());
        let Some(wanted) = self.wanted(code, state)? else {
            if held > Quantity::ZERO && !std::mem::replace(&mut self.edit(id).today.has_told_of_size, true) {
                state.note(Note::SizeUnknown { plan: code.name.clone() });
            }
            return Ok(());
        };
        let units = (wanted - held).abs().round_down(state.market.lot_of(code.exec));
        // With `repeat` it goes on looking, and only a trade counts.
        self.edit(id).today.entries_filled += u32::from(units > Quantity::ZERO || code.repeat == 1);
        if held > Quantity::ZERO && wanted <= Quantity::ZERO {
            self.send_exit(id, Reason::Exit, Some(TICKET), state)?;
        } else if units > Quantity::ZERO && wanted < held {
            let exits = &mut self.edit(id).exits;
            exits.reduction = units;
            exits.done.retain(|(clause, _)| *clause != TICKET);
            self.send_tier(id, TICKET, true, state)?;
        } else if units > Quantity::ZERO {
            self.note_regimes(code, state);
            self.edit(id).exits.done.retain(|(clause, _)| *clause != TICKET);
            let today = &mut self.edit(id).today;
            (today.purchase, today.is_buying) = (units, true);
        }
        Ok(())
    }

    /// In shares or coins, not yet rounded, and never below zero.
    fn wanted(&self, code: &PlanCode, state: &mut State) -> Result<Option<Quantity>, Overflow> {
        let leg = &code.tickets[0].legs[0];
        let size = self.read(&leg.size, Subject::Nothing, state);
        let price = state.market[code.exec].spot.filter(|_| !state.market.is_stale(code.exec));
        Ok(match (leg.sizing, size.to_money(), price) {
            _ if size.0 <= 0.0 => Some(Quantity::ZERO),
            (Sizing::Quantity, ..) => size.to_quantity(),
            (_, Some(money), Some(price)) => Some(Quantity::from_billionths(
                money.0.checked_mul(BILLION.into()).ok_or(Overflow)?
                    / state.market.terms(code.exec).value_of_one(price).0,
            )?),
            _ => None,
        })
    }
}
