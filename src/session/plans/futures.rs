//! What becomes of a position in futures when its contract ends: a root rolls on, and a named contract is closed.

use super::Plans;
use crate::market::{Leg, Legs, Overflow, Price, SymbolId};
use crate::series::Restatement;
use crate::session::PlanId;
use crate::session::account::Booking;
use crate::session::log::Reason;
use crate::session::state::State;
use crate::venue::{Execution, Trade};

impl Plans {
    /// At a close, moves a root on to a contract that is dearer by `step`. It restates the market too.
    pub fn roll_root(
        &mut self,
        root: SymbolId,
        step: Price,
        by: Restatement,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let mut rolls = Vec::new();
        for (id, leg) in self.holders_of(root, state) {
            rolls.push((id, [at_market(closing(leg), Price::ZERO, state)?, at_market(leg, step, state)?]));
        }
        state.market.restate(root, by);
        for (id, trades) in &rolls {
            trades.iter().try_for_each(|trade| state.write_trade(*id, self.name(*id), trade, Reason::Roll))?;
            let booked = state.account.apply(*id, Booking::Roll { trades, step }, &state.market)?;
            let (plan, moved) = (self.edit(*id), trades[1].legs[0].side().signed(step));
            plan.today.realized += booked.realized;
            plan.exits.first_stop = plan.exits.first_stop.map(|stop| stop + moved);
            self.move_levels(*id, |level| level + moved, state)?;
        }
        Ok(())
    }

    /// Closes what is held of each contract that the next Session may not hold.
    pub(super) fn end_contracts(&mut self, state: &mut State) -> Result<(), Overflow> {
        let market = &state.market;
        if market.margin.is_none() {
            return Ok(());
        }
        let today = market.hours.last_day(market.calendar);
        for symbol in Vec::from_iter(state.account.held_symbols().filter(|symbol| market.ends_by(*symbol, today))) {
            for (id, leg) in self.holders_of(symbol, state) {
                let trade = &at_market(closing(leg), Price::ZERO, state)?;
                state.write_trade(id, self.name(id), trade, Reason::Expiry)?;
                let (time, session) = (state.now, state.market.session);
                let sale = Booking::Trade { trade, time, is_entry: false, is_new_order: true, since: (time, session) };
                let booked = state.account.apply(id, sale, &state.market)?;
                self.reduced(id, booked, time, state)?;
            }
        }
        Ok(())
    }

    fn holders_of(&self, symbol: SymbolId, state: &State) -> Vec<(PlanId, Leg)> {
        let holders = self.in_order(state.account.holders(symbol).to_vec()).into_iter();
        holders.filter_map(|id| Some((id, *state.account.position(id)?.legs().single()?))).collect()
    }
}

fn closing(leg: Leg) -> Leg {
    Leg { qty: -leg.qty, ..leg }
}

/// With the spread and the costs of a market order, in a contract that is dearer by `step`.
fn at_market(leg: Leg, step: Price, state: &State) -> Result<Trade, Overflow> {
    let price = state.market.far_side(&leg, false, state.now).ok_or(Overflow)? + step;
    state.price(&Legs::one(leg), Execution { price: leg.side().signed(price), slips: true })
}
