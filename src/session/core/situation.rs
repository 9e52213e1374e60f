//! The facts that a frame is written from. Taking them changes nothing in the Session.

use super::SessionCore;
use crate::bytecode::{Program, Shown, WakeTrigger};
use crate::market::{Duration, Money, Timestamp};
use crate::series::{History, Market, Value};
use crate::session::log::Inbox;
use crate::session::plans::PlanFacts;

/// A Session as it stands at a wake.
pub struct Situation<'a> {
    pub day: u32,
    pub time: Timestamp,
    pub market: &'a Market,
    pub history: &'a History,
    pub program: &'a Program,
    pub inbox: &'a Inbox,
    /// When plans come to be free to act: by `time` if they are, and empty if not again this Session.
    pub opens: Option<Timestamp>,
    /// The window's end or the close, whichever is first.
    pub ends: Timestamp,
    pub ends_flat: bool,
    pub wakes_left: u32,
    pub spacing: Duration,
    pub pnl: Money,
    pub cash: Money,
    pub r_usd: Money,
    pub risk_used: Money,
    pub day_loss: Option<Money>,
    pub is_stood_down: bool,
    pub is_halted: bool,
    /// How long until an earlier answer comes into force.
    pub answer_due_in: Option<Duration>,
    pub plans: Vec<PlanFacts>,
    core: &'a SessionCore,
}

impl SessionCore {
    /// Empty unless an author is attached and every sum can be held.
    pub fn situation(&self, time: Timestamp) -> Option<Situation<'_>> {
        let (state, plans, hours) = (&self.state, &self.plans, self.state.market.hours);
        let (from, ends) = (time.max(hours.open), state.windows.end_of_trading(hours.close));
        Some(Situation {
            day: self.ordinal,
            time,
            market: &state.market,
            history: self.history.as_ref()?,
            program: self.program(),
            inbox: state.log.inbox()?,
            opens: if state.windows.is_open(from) { Some(from) } else { state.windows.next_opening(from, &hours) },
            ends,
            ends_flat: state.windows.next_flatten() <= ends,
            wakes_left: self.wakes.left(),
            spacing: self.wakes.spacing(),
            pnl: state.account.pnl(),
            cash: state.account.spendable(&state.market),
            r_usd: plans.one_r(),
            risk_used: plans.risk_in_use(state).ok()?,
            day_loss: plans.day_loss(),
            is_stood_down: plans.is_stood_down(),
            is_halted: plans.is_halted(),
            answer_due_in: self.documents.delayed().next_back().map(|(due, _)| *due - time),
            plans: plans.facts(state).ok()?,
            core: self,
        })
    }
}

impl Situation<'_> {
    /// Whether the trigger of the wake of that name holds, if it has one.
    pub fn is_true(&self, wake: &str) -> Option<bool> {
        match self.program.wakes.iter().find(|code| &*code.name == wake)?.trigger {
            WakeTrigger::When(when) => Some(self.core.state.machine.is_true(when)),
            _ => None,
        }
    }

    /// Reading writes registers that triggers share, so it is done on a copy of the machine.
    pub fn values(&self, shown: &[Shown]) -> Vec<Value> {
        let (state, mut copy) = (&self.core.state, None);
        let reader = self.core.plans.onlooker(state);
        shown
            .iter()
            .map(|shown| copy.get_or_insert_with(|| state.machine.clone()).read(&shown.value, &reader))
            .collect()
    }
}
