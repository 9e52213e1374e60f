//! Entries that need what market exits will free. They are sent as those fill, and tested on what is really free.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Plans;
use super::plan::Entry;
use crate::bytecode::ClauseId;
use crate::market::{Duration, Money, Overflow, Timestamp};
use crate::session::PlanId;
use crate::session::state::State;
use crate::venue::{Arrival, Kind};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Queue {
    /// Oldest first, each with the risk that it will add.
    entries: VecDeque<(PlanId, ClauseId, Money)>,
    risk: Money,
}

impl Queue {
    /// A later entry must leave this much for them.
    pub fn risk(&self) -> Money {
        self.risk
    }

    pub fn remove(&mut self, plan: PlanId, clause: ClauseId) {
        let index = self.entries.iter().position(|entry| (entry.0, entry.1) == (plan, clause));
        self.risk -= index.and_then(|index| self.entries.remove(index)).map_or(Money::ZERO, |(.., risk)| risk);
    }
}

impl Plans {
    /// Whether any plan has an exit on its way to the market.
    pub(super) fn is_exiting(&self, state: &State) -> bool {
        let busy = self.touched.iter().filter(|id| state.orders.has_any_of(**id));
        let sent = busy.flat_map(|id| self[*id].sent()).filter_map(|sent| state.orders.get(sent.id));
        sent.map(|order| order.terms()).any(|terms| terms.kind == Kind::Market && !terms.role.may_open())
    }

    /// If the entry waits for exits, its risk moves to the queue.
    #[inline(always)]
    pub(super) fn queue(&mut self, id: PlanId, entry: &mut Entry) {
        if entry.awaits_exits {
            let risk = std::mem::take(&mut entry.risk).max(Money::ZERO);
            self.waiting.entries.push_back((id, entry.clause, risk));
            self.waiting.risk += risk;
        }
    }

    /// Follows the end of an exit at that time. Sends them in their order, as far as one that must go on waiting.
    #[inline(always)]
    pub(super) fn release_waiting(&mut self, time: Timestamp, state: &mut State) -> Result<(), Overflow> {
        if self.waiting.entries.is_empty() { Ok(()) } else { self.send_waiting(time, state) }
    }

    #[inline(never)]
    fn send_waiting(&mut self, time: Timestamp, state: &mut State) -> Result<(), Overflow> {
        while let Some(&(id, clause, _)) = self.waiting.entries.front() {
            if let Some(index) = self[id].entries.iter().position(|entry| entry.clause == clause) {
                // Fills come before a tick's deadlines are applied, so its `ttl` may have ended before the exit filled.
                if time.min(state.now - Duration::NANOSECOND) >= self.end_of_ttl(id, clause) {
                    self.bar_entries(id, "ttl", state);
                    self.waiting.remove(id, clause);
                    continue;
                }
                let entry = &mut self.edit(id).entries[index];
                entry.arrival = entry.arrival.later(Arrival::at(time));
                match self.draft_again(id, index, Money::ZERO, state)? {
                    Some(entry) if entry.awaits_exits => {
                        self.edit(id).entries.insert(index, Entry { risk: Money::ZERO, ..entry });
                        break;
                    }
                    Some(entry) => self.edit(id).entries.insert(index, entry),
                    None => {}
                }
            }
            self.waiting.remove(id, clause);
        }
        Ok(())
    }
}
