//! The plans of the standing document: their arming, triggers and levels. They turn values into orders, and know
//! nothing of how anything fills.
//!
//! Work follows events. A plan takes a turn only after it has changed, or one of its triggers has, and the close and
//! the open visit only the plans that changed that day.

mod actions;
mod day;
mod deadlines;
mod entry;
mod exit;
mod expiry;
mod facts;
mod futures;
mod halt;
mod hold;
mod levels;
mod limits;
mod live;
mod plan;
mod pricing;
mod reader;
mod regimes;
mod reports;
mod rolls;
mod selection;
mod shortfall;
mod sizing;
mod succession;
mod turn;
mod waiting;
mod why;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use facts::{OrderFacts, PlanFacts, PositionFacts};
pub use live::Closeout;
pub use plan::Activity;
use plan::Plan;
pub use reader::Subject;
pub use regimes::RegimeNote;
pub use shortfall::Shortfall;
pub use why::{Evidence, Miss, NearFill, Refusals, Tally, Trigger, Why};

use super::PlanId;
use super::risk::Commitment;
use super::state::State;
use crate::bytecode::PlanCode;
use crate::market::{SymbolId, Timestamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plans {
    /// By id. One that a later document has dropped keeps its place, for its counts.
    all: Vec<Plan>,
    /// The id of each plan of the standing program.
    ids: Vec<PlanId>,
    /// Whether no plan has left the document or changed its place there.
    are_in_order: bool,
    /// Those that are armed by more than the open, having a `ttl` or a `for`.
    timed: Vec<PlanId>,
    /// Those that have a `WRITE`, and take a turn each Session.
    writers: Vec<PlanId>,
    waiting: waiting::Queue,
    /// Those that have changed this Session. The close and the next open visit only these.
    touched: Vec<PlanId>,
    /// Those that take the next turn.
    dirty: Vec<PlanId>,
    /// Those whose commitment must be worked out again.
    stale: Vec<PlanId>,
    /// Whether that of every position is out of date too.
    are_holders_stale: bool,
    committed: Commitment,
    /// Whether exits and entries could act at the last turn. If that changes, every plan takes one.
    gates: Option<(bool, bool)>,
    /// Of the whole run, and of the Sessions before this one.
    evaluations: u64,
    earlier_evaluations: u64,
    /// The earliest `ttl` or window's end that has yet to take effect.
    next_deadline: Timestamp,
    ceilings: limits::Ceilings,
    /// Whether this Session has had a margin call.
    has_margin_call: bool,
    trades_options: bool,
    /// Whether a `WHEN` reads plans, which may have entered earlier in the same evaluation.
    read_each_other: bool,
    is_halted: bool,
    /// The halt is an earlier Session's, and ends with the window that brought it here.
    is_halt_carried: bool,
    is_stood_down: bool,
    /// Whether a live run holds entries back for now.
    #[serde(skip)]
    is_paused: bool,
    /// The tag that the tape has set for each regime.
    tape_tags: Vec<(SymbolId, SymbolId)>,
    #[serde(skip)]
    regime_notes: Vec<RegimeNote>,
    #[serde(skip)]
    why: Option<Box<Why>>,
    /// Kept, so that a turn allocates nothing.
    #[serde(skip)]
    taking_turns: Vec<PlanId>,
}

impl std::ops::Index<PlanId> for Plans {
    type Output = Plan;

    #[inline(always)]
    fn index(&self, id: PlanId) -> &Plan {
        &self.all[id.index()]
    }
}

impl Plans {
    /// A plan that is about to change, in a way that asks for no turn.
    #[inline(always)]
    fn touch(&mut self, id: PlanId) -> &mut Plan {
        if !(self[id].is_touched & self[id].is_stale) {
            self.mark_touched(id);
        }
        &mut self.all[id.index()]
    }

    #[inline(never)]
    fn mark_touched(&mut self, id: PlanId) {
        self.mark_stale(id);
        if !std::mem::replace(&mut self.all[id.index()].is_touched, true) {
            self.touched.push(id);
        }
    }

    #[inline(always)]
    fn mark_stale(&mut self, id: PlanId) {
        if !std::mem::replace(&mut self.all[id.index()].is_stale, true) {
            self.stale.push(id);
        }
    }

    /// A plan that is about to change.
    #[inline(always)]
    fn edit(&mut self, id: PlanId) -> &mut Plan {
        if !(self[id].is_touched & self[id].is_stale & self[id].is_dirty) {
            self.mark_edited(id);
        }
        &mut self.all[id.index()]
    }

    #[inline(never)]
    fn mark_edited(&mut self, id: PlanId) {
        self.mark_dirty(id);
        self.touch(id);
    }

    #[inline(always)]
    fn mark_dirty(&mut self, id: PlanId) {
        if !std::mem::replace(&mut self.all[id.index()].is_dirty, true) {
            self.dirty.push(id);
        }
    }

    #[inline(always)]
    fn code<'a>(&self, id: PlanId, state: &'a State) -> &'a Arc<PlanCode> {
        &state.machine.program.plans[self[id].index]
    }

    /// Those that have changed this Session and `others`, in the document's order. Only a plan that has changed has an
    /// entry or an exit on its way.
    fn touched_and(&self, others: impl IntoIterator<Item = PlanId>) -> Vec<PlanId> {
        self.in_order(self.touched.iter().copied().chain(others).collect())
    }

    /// Each once, in the document's order.
    pub fn in_order(&self, mut ids: Vec<PlanId>) -> Vec<PlanId> {
        self.sort(&mut ids);
        ids.dedup();
        ids
    }

    #[inline(always)]
    fn sort(&self, ids: &mut [PlanId]) {
        if self.are_in_order { ids.sort_unstable() } else { ids.sort_unstable_by_key(|id| (self[*id].index, *id)) }
    }

    /// The same, with every plan that shares the name of one. Only a plan that has left the document can.
    pub fn with_namesakes(&self, mut ids: Vec<PlanId>) -> Vec<PlanId> {
        let plans = if self.are_in_order { &[][..] } else { &self.all };
        for left in plans.iter().filter(|plan| plan.is_retired || plan.is_dropped) {
            if ids.iter().any(|id| self[*id].name == left.name) {
                let namesakes = (0..self.all.len() as u32).map(PlanId).filter(|id| self[*id].name == left.name);
                ids.extend(namesakes);
            }
        }
        self.in_order(ids)
    }

    pub fn name(&self, id: PlanId) -> &Arc<str> {
        &self[id].name
    }

    /// Entries go by priority, and exits in the document's order.
    pub fn place_in_line(&self, id: PlanId, is_entry: bool) -> (i64, u32) {
        (if is_entry { self[id].rank } else { 0 }, self[id].index as u32)
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    pub fn is_stood_down(&self) -> bool {
        self.is_stood_down
    }

    #[inline(always)]
    pub fn trades_options(&self) -> bool {
        self.trades_options
    }

    pub fn set_tape_tag(&mut self, regime: SymbolId, tag: SymbolId) {
        self.tape_tags.retain(|(name, _)| *name != regime);
        self.tape_tags.push((regime, tag));
    }

    /// How far each plan has come towards trading, over the whole run.
    pub fn activity(&self) -> impl Iterator<Item = (&Arc<str>, Activity)> {
        self.all.iter().map(|plan| (&plan.name, plan.activity_after(self.evaluations)))
    }

    pub fn take_regime_notes(&mut self) -> Vec<RegimeNote> {
        std::mem::take(&mut self.regime_notes)
    }

    /// Gathers evidence, which needs every plan to take every turn.
    pub fn set_why(&mut self, why: Option<Box<Why>>) {
        self.why = why;
    }

    pub fn take_why(&mut self) -> Option<Box<Why>> {
        self.why.take()
    }
}
