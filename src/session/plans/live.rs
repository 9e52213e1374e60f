//! What plans do only at a broker, where nothing fills at a price that has passed or is settled in cash.

use super::Plans;
use crate::market::{Leg, Overflow};
use crate::session::PlanId;
use crate::session::account::Position;
use crate::session::log::Reason;
use crate::session::state::State;
use crate::venue::Kind;

/// Positions that must be closed before the bell.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closeout {
    /// Spreads and long options on their last day, which a broker would deliver.
    Expiring,
    All,
}

impl Plans {
    /// Exits go on working. When entries may again, a plan whose `WHEN` is true by then enters.
    pub fn pause(&mut self, is_paused: bool, state: &mut State) {
        self.is_paused = is_paused;
        for id in if is_paused { self.touched_and([]) } else { Vec::new() } {
            if !self[id].entries.is_empty() {
                let plan = self.edit(id);
                plan.today.awaits_reset = false;
                plan.today.entries_filled = plan.today.entries_filled.saturating_sub(plan.holds.into());
            }
            self.cancel_entries(id, "paused", state);
        }
    }

    /// Those of them that are not on their way to the market.
    pub fn to_close(&self, which: Closeout, state: &State) -> Vec<PlanId> {
        let market = &state.market;
        let expires =
            |leg: &Leg| market[leg.symbol].option.as_ref().is_some_and(|it| it.expiry.date <= market.hours.date);
        let is_chosen = |legs: &Position| {
            let legs = legs.legs();
            which == Closeout::All
                || (legs.iter().any(expires) && legs.iter().any(|leg| leg.is_option() && leg.is_long()))
        };
        let is_leaving =
            |id: PlanId| self[id].exits.exit.is_some_and(|exit| state.orders.kind(exit.id) == Some(Kind::Market));
        state.account.positions().filter(|(id, held)| is_chosen(held) && !is_leaving(*id)).map(|(id, _)| id).collect()
    }

    pub fn close_out(&mut self, which: Closeout, state: &mut State) -> Result<(), Overflow> {
        for id in self.to_close(which, state) {
            self.cancel_entries(id, "flatten", state);
            self.send_exit(id, Reason::Flatten, None, state)?;
        }
        Ok(())
    }
}
