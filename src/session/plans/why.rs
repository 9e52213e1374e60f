//! Watches what keeps each plan from entering, for `run --why`. Changes nothing that a Session does.

use std::mem::discriminant;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::reader::Reader;
use super::shortfall::{Shortfall, Streaks};
use super::{Plans, Subject};
use crate::bytecode::{PlanCode, Probe};
use crate::market::{Price, Timestamp};
use crate::series::Value;
use crate::session::PlanId;
use crate::session::risk::Refusal;
use crate::session::state::State;
use crate::venue::OrderId;

/// The most wordings of a trigger that are kept for one plan.
const MAX_KEPT: usize = 20;

/// The evidence of a whole run, by the plans' names.
#[derive(Clone, Debug, Default)]
pub struct Why(pub IndexMap<Arc<str>, Evidence>);

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// One for each wording that the plan has had.
    pub triggers: Vec<Trigger>,
    /// One for each kind.
    pub refusals: Vec<Refusals>,
    pub has_sent: bool,
    pub nearest_fill: Option<NearFill>,
    /// The evaluations at which it was free to enter, under any wording.
    pub ready: u64,
    /// The code that was last seen, and the place of its trigger if that is kept.
    latest: Option<(Arc<PlanCode>, Option<usize>)>,
    /// Those of the latest code, in the Session of this ordinal.
    streaks: (u32, Streaks),
}

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub evaluations: u64,
    /// Those at which every condition was true.
    pub all_true: u64,
    pub conditions: Vec<Tally>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub text: String,
    /// Whether it is a branch of the `OR` before it.
    pub is_branch: bool,
    pub r#true: u64,
    pub r#false: u64,
    pub unknown: u64,
    /// The times at which it was the only condition that was not true.
    pub blocked_alone: u64,
    #[serde(skip)]
    nearest_miss: Option<Miss>,
}

#[derive(Clone, Debug)]
pub struct Miss {
    pub time: Timestamp,
    /// The part of the condition that fell short.
    pub text: String,
    /// Whether a `NOT` wanted that part false.
    pub is_negated: bool,
    pub shortfall: Shortfall,
    /// How many conditions were not true.
    pub failing: usize,
}

#[derive(Clone, Debug)]
pub struct Refusals {
    pub count: u64,
    pub first: Timestamp,
    /// That of the first.
    pub why: Refusal,
}

/// The best price that an entry's limit met without filling.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct NearFill {
    pub time: Timestamp,
    pub limit: Price,
    pub offered: Price,
}

impl Plans {
    #[cold]
    #[inline(never)]
    pub(super) fn watch_conditions(&mut self, id: PlanId, is_free: bool, state: &mut State) {
        let (code, has_sent) = (self.code(id, state).clone(), self[id].activity.sent > 0);
        let truths = if is_free { self.truths(&code, state) } else { Vec::new() };
        let Some(why) = self.why.as_mut().filter(|_| !code.is_retired) else { return };
        let evidence = why.0.entry(code.name.clone()).or_default();
        evidence.has_sent |= has_sent;
        evidence.ready += u64::from(is_free);
        let Some(trigger) = evidence.trigger_of(&code) else { return };
        if evidence.streaks.0 != state.log.ordinal() {
            evidence.streaks = (state.log.ordinal(), Streaks::default());
        }
        let (streaks, conditions, now) = (&mut evidence.streaks.1, &code.conditions.0, state.now);
        conditions.iter().for_each(|condition| streaks.follow(&condition.probes, &state.machine, now));
        if is_free {
            let nearest = |index: usize| streaks.nearest(&conditions.get(index)?.probes, &state.machine, now);
            evidence.triggers[trigger].count(now, &truths, &code, nearest);
        }
    }

    /// In the order of `tallies`.
    fn truths(&self, code: &PlanCode, state: &mut State) -> Vec<Value> {
        let (machine, reader) = self.reader(state);
        let mut truths: Vec<_> = code.conditions.0.iter().map(|part| machine.value(part.truth)).collect();
        truths.extend(code.regime.iter().map(|gate| Value::from(self.passes(gate, machine))));
        let spot = reader.market[code.exec].spot.unwrap_or_default();
        let reader = Reader { subject: Subject::Levels { basis: spot, last_fill: spot }, ..reader };
        let mut stops = code.stops.iter().filter(|stop| stop.when.is_none()).peekable();
        if stops.peek().is_some() {
            truths.push(stops.all(|stop| machine.read_and_restore(&stop.level.amount, &reader).is_known()).into());
        }
        truths
    }

    /// An entry's signed limit met this price, and did not fill.
    pub fn watch_unfilled(&mut self, order: OrderId, limit: Price, offered: Price, time: Timestamp, state: &State) {
        let Some((why, sent)) = self.why.as_mut().zip(state.orders.get(order)) else { return };
        let nearest = &mut why.0.entry(self.all[order.owner.index()].name.clone()).or_default().nearest_fill;
        if nearest.is_none_or(|nearest| (offered - limit).abs() < (nearest.offered - nearest.limit).abs()) {
            *nearest = Some(NearFill { time, limit: sent.side().signed(limit), offered: sent.side().signed(offered) });
        }
    }

    pub(super) fn watch_refusal(&mut self, id: PlanId, refusal: &Refusal, now: Timestamp) {
        let Some(why) = &mut self.why else { return };
        let refusals = &mut why.0.entry(self.all[id.index()].name.clone()).or_default().refusals;
        match refusals.iter_mut().find(|known| discriminant(&known.why) == discriminant(refusal)) {
            Some(known) => known.count += 1,
            None => refusals.push(Refusals { count: 1, first: now, why: refusal.clone() }),
        }
    }
}

impl Evidence {
    /// The place of its trigger, if that is kept.
    fn trigger_of(&mut self, code: &Arc<PlanCode>) -> Option<usize> {
        if self.latest.as_ref().is_none_or(|(latest, _)| !Arc::ptr_eq(latest, code)) {
            let conditions = tallies(code);
            let is_same = |known: &Trigger| {
                known.conditions.iter().map(|tally| &tally.text).eq(conditions.iter().map(|tally| &tally.text))
            };
            let mut index = self.triggers.iter().position(is_same);
            if index.is_none() && self.triggers.len() < MAX_KEPT {
                index = Some(self.triggers.len());
                self.triggers.push(Trigger { conditions, ..Trigger::default() });
            }
            self.streaks.1 = Streaks::default();
            self.latest = Some((code.clone(), index));
        }
        self.latest.as_ref()?.1
    }
}

/// The parts of `WHEN`, then each regime gate, then the `STOP`.
fn tallies(code: &PlanCode) -> Vec<Tally> {
    let tally = |text, is_branch| Tally { text, is_branch, ..Tally::default() };
    let parts = code.conditions.0.iter().map(|part| tally(code.source.quote(part.span), part.is_branch));
    let gates = code.source.regime().iter().map(|gate| format!("regime {{{}: {}}}", gate.regime, gate.tag));
    let stop = code.stops.iter().any(|stop| stop.when.is_none()).then(|| "its STOP level is known".to_owned());
    parts.chain(gates.chain(stop).map(|text| tally(text, false))).collect()
}

impl Trigger {
    fn count<'p>(
        &mut self,
        time: Timestamp,
        truths: &[Value],
        code: &PlanCode,
        nearest: impl Fn(usize) -> Option<(&'p Probe, Shortfall)>,
    ) {
        let failing = self.conditions.iter().zip(truths).filter(|(tally, truth)| !tally.is_branch && !truth.is_true());
        let failing = failing.count();
        self.evaluations += 1;
        self.all_true += u64::from(failing == 0);
        for (index, (tally, truth)) in self.conditions.iter_mut().zip(truths).enumerate() {
            match (truth.is_known(), truth.is_true()) {
                (false, _) => tally.unknown += 1,
                (_, true) => tally.r#true += 1,
                (_, false) => tally.r#false += 1,
            }
            tally.blocked_alone += u64::from(!tally.is_branch && !truth.is_true() && failing == 1);
            if let Some((probe, shortfall)) = nearest(index)
                && tally
                    .nearest_miss
                    .as_ref()
                    .is_none_or(|best| (failing, shortfall.rank()) < (best.failing, best.shortfall.rank()))
            {
                let text = code.source.quote(probe.span);
                tally.nearest_miss = Some(Miss { time, text, is_negated: !probe.wanted, shortfall, failing });
            }
        }
    }

    /// The nearest miss of each condition that has one, nearest first.
    pub fn misses(&self) -> Vec<&Miss> {
        let mut misses: Vec<_> = self.conditions.iter().filter_map(|tally| tally.nearest_miss.as_ref()).collect();
        misses.sort_by(|a, b| a.failing.cmp(&b.failing).then(a.shortfall.share().total_cmp(&b.shortfall.share())));
        misses
    }

    /// The condition that most often failed alone; failing that, the one that most often failed.
    pub fn blocker(&self) -> Option<&Tally> {
        let failed = self.conditions.iter().filter(|tally| !tally.is_branch && tally.r#true < self.evaluations);
        failed.rev().max_by_key(|tally| (tally.blocked_alone, tally.r#false + tally.unknown))
    }
}
