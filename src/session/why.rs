//! Watches what keeps each plan from entering, for `run --why`. Changes nothing that a Session does.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::chance::Chance;
use super::core::SessionCore;
use super::order::{Limit, signed};
use super::plan::EntryState;
use super::reader::{Reader, Subject};
use crate::bytecode::{Machine, PlanCode, Probe, ProbeKind};
use crate::check::typed::Type;
use crate::market::{Duration, Price, Timestamp};
use crate::series::Value;

/// The most kinds of refusal, and the most wordings of a trigger, that are kept for one plan.
const MAX_KEPT: usize = 20;

/// The evidence of a whole run, by the plans' names.
#[derive(Clone, Debug, Default)]
pub struct Why(pub IndexMap<Arc<str>, Evidence>);

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// One for each wording that the plan has had.
    pub triggers: Vec<Trigger>,
    /// By their words without the figures.
    pub refusals: IndexMap<String, Refusals>,
    pub refused: u64,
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

#[derive(Clone, Debug, Serialize)]
pub struct Refusals {
    pub count: u64,
    pub first: Timestamp,
    /// That of the first.
    pub message: String,
}

/// The best price that an entry's limit met without filling.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct NearFill {
    pub time: Timestamp,
    pub limit: Price,
    pub offered: Price,
}

impl SessionCore {
    #[cold]
    #[inline(never)]
    pub(super) fn watch_conditions(&mut self, plan: usize, may_open: bool) {
        let state = &self.desk.plans[plan];
        let (code, has_sent) = (state.code.clone(), state.activity.sent > 0);
        let is_free = may_open && state.armed.is_some() && state.is_flat() && state.has_entries_left();
        let truths = if is_free { self.truths(&code) } else { Vec::new() };
        let Some(why) = self.why.as_mut().filter(|_| !code.is_retired) else { return };
        let evidence = why.0.entry(code.name.clone()).or_default();
        evidence.has_sent |= has_sent;
        evidence.ready += u64::from(is_free);
        let Some(trigger) = evidence.trigger_of(&code) else { return };
        if evidence.streaks.0 != self.ordinal {
            evidence.streaks = (self.ordinal, Streaks::default());
        }
        let (streaks, conditions, now) = (&mut evidence.streaks.1, &code.conditions.0, self.desk.now);
        conditions.iter().for_each(|condition| streaks.follow(&condition.probes, &self.machine, now));
        if is_free {
            let nearest = |index: usize| streaks.nearest(&conditions.get(index)?.probes, &self.machine, now);
            evidence.triggers[trigger].count(now, &truths, &code, nearest);
        }
    }

    /// In the order of `tallies`.
    fn truths(&mut self, code: &PlanCode) -> Vec<Value> {
        let mut truths: Vec<_> = code.conditions.0.iter().map(|part| self.machine.value(part.truth)).collect();
        truths.extend(code.regime.iter().map(|gate| Value::from(self.passes(gate))));
        let spot = self.desk.market[code.exec].spot.unwrap_or_default();
        let reader = Reader { desk: &self.desk, subject: Subject::Levels { basis: spot, last_fill: spot } };
        let mut stops = code.stops.iter().filter(|stop| stop.when.is_none()).peekable();
        if stops.peek().is_some() {
            truths.push(stops.all(|stop| self.machine.peek(&stop.level.amount, &reader).is_known()).into());
        }
        truths
    }

    #[cold]
    #[inline(never)]
    pub(super) fn watch_unfilled(&mut self, plan: usize, index: usize, chance: &Chance) {
        let state = &self.desk.plans[plan];
        let (Some(why), EntryState::Working(entry)) = (&mut self.why, &state.entries[index].state) else { return };
        let (terms, side) = (entry.order.terms, entry.order.side);
        let (Limit::At(limit), true) = (terms.limit, terms.arrival.meets(chance)) else { return };
        let nearest = &mut why.0.entry(state.code.name.clone()).or_default().nearest_fill;
        if nearest.is_none_or(|nearest| chance.best - limit < (nearest.offered - nearest.limit).abs()) {
            *nearest =
                Some(NearFill { time: chance.time, limit: signed(side, limit), offered: signed(side, chance.best) });
        }
    }

    pub(super) fn watch_refusal(&mut self, plan: usize, message: &str) {
        let Some(why) = &mut self.why else { return };
        let evidence = why.0.entry(self.desk.plans[plan].code.name.clone()).or_default();
        evidence.refused += 1;
        let kind: String = message.chars().filter(|letter| letter.is_alphabetic()).collect();
        if evidence.refusals.len() < MAX_KEPT || evidence.refusals.contains_key(&kind) {
            let first = || Refusals { count: 0, first: self.desk.now, message: message.into() };
            evidence.refusals.entry(kind).or_insert_with(first).count += 1;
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

/// How near a condition that was not true came to being so.
#[derive(Clone, Copy, Debug)]
pub enum Shortfall {
    /// The two sides of a comparison or a cross.
    Sides([(Value, Type); 2]),
    /// What was to be `held` had been true only this long.
    Held { lasted: Duration, wanted: Duration },
    /// What `within` looks for was last true this long before.
    Within { ago: Duration, wanted: Duration },
}

/// When the operand of each `held` and `within` turned true and was last true, by its register.
#[derive(Clone, Debug, Default)]
struct Streaks(IndexMap<usize, Streak>);

#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    since: Option<Timestamp>,
    last: Option<Timestamp>,
}

impl Streaks {
    /// Must see every evaluation.
    fn follow(&mut self, probes: &[Probe], machine: &Machine, now: Timestamp) {
        for probe in probes {
            if let ProbeKind::Held(operand, _) | ProbeKind::Within(operand, _) = probe.kind {
                let (streak, is_true) = (self.0.entry(operand.index()).or_default(), machine.is_true(operand));
                streak.since = is_true.then(|| streak.since.unwrap_or(now));
                streak.last = is_true.then_some(now).or(streak.last);
            }
        }
    }

    /// The nearest of the parts that stand in a condition's way.
    fn nearest<'p>(&self, probes: &'p [Probe], machine: &Machine, now: Timestamp) -> Option<(&'p Probe, Shortfall)> {
        let (mut index, mut nearest) = (0, None::<(&Probe, Shortfall)>);
        while let Some(probe) = probes.get(index) {
            let truth = machine.value(probe.truth);
            if truth.is_known() && truth.is_true() == probe.wanted {
                index = probe.end;
                continue;
            }
            let shortfall = self.shortfall(probe, machine, now);
            if let Some(shortfall) = shortfall.filter(|it| nearest.is_none_or(|(_, best)| it.rank() < best.rank())) {
                nearest = Some((probe, shortfall));
            }
            index += 1;
        }
        nearest
    }

    fn shortfall(&self, probe: &Probe, machine: &Machine, now: Timestamp) -> Option<Shortfall> {
        match probe.kind {
            ProbeKind::Sides(sides) => {
                let sides = sides.map(|(register, ty)| (machine.value(register), ty));
                sides.iter().all(|(value, _)| value.is_known()).then_some(Shortfall::Sides(sides))
            }
            ProbeKind::Held(operand, wanted) => {
                let lasted = now - self.0.get(&operand.index())?.since?;
                (probe.wanted && lasted < wanted).then_some(Shortfall::Held { lasted, wanted })
            }
            ProbeKind::Within(operand, wanted) => {
                let ago = now - self.0.get(&operand.index())?.last?;
                (ago > Duration::ZERO && (ago > wanted) == probe.wanted).then_some(Shortfall::Within { ago, wanted })
            }
            ProbeKind::Other => None,
        }
    }
}

impl Shortfall {
    /// Within one condition, a miss by time is the nearer: its comparison had already come right.
    fn rank(self) -> (bool, f64) {
        (matches!(self, Self::Sides(_)), self.share())
    }

    /// How far apart its two figures are, as a share of the larger.
    fn share(self) -> f64 {
        let apart = |a: f64, b: f64| (a - b).abs() / a.abs().max(b.abs());
        match self {
            // Against zero every share would be the whole, so the plain difference ranks those.
            Self::Sides([(a, _), (b, _)]) if a.0 == 0.0 || b.0 == 0.0 => (a.0 - b.0).abs(),
            Self::Sides([(a, _), (b, _)]) => apart(a.0, b.0),
            Self::Held { lasted: length, wanted } | Self::Within { ago: length, wanted } => {
                apart(length.0 as f64, wanted.0 as f64)
            }
        }
    }
}
