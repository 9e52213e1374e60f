//! Watches what keeps each plan from entering, for `run --why`. Changes nothing that a Session does.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::core::SessionCore;
use super::reader::{Reader, Subject};
use crate::bytecode::PlanCode;
use crate::check::typed::Type;
use crate::market::Timestamp;
use crate::series::Value;

/// The most kinds of refusal, and the most wordings of a trigger, that are kept for one plan.
const MOST_KEPT: usize = 20;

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
    /// The evaluations at which it was free to enter, under any wording.
    pub ready: u64,
    /// The code that was last seen, and the place of its trigger if that is kept.
    latest: Option<(Arc<PlanCode>, Option<usize>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub evaluations: u64,
    /// Those at which every condition was true.
    pub all_true: u64,
    pub conditions: Vec<Tally>,
    pub nearest_miss: Option<Miss>,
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
}

#[derive(Clone, Debug)]
pub struct Miss {
    pub time: Timestamp,
    /// The place of the comparison among the conditions.
    pub condition: usize,
    pub sides: [(Value, Type); 2],
    /// How many conditions were not true, and how far apart the sides were as a share of the larger.
    pub distance: (usize, f64),
}

#[derive(Clone, Debug, Serialize)]
pub struct Refusals {
    pub count: u64,
    pub first: Timestamp,
    /// That of the first.
    pub message: String,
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
        if let Some(trigger) = evidence.trigger_of(&code).filter(|_| is_free) {
            let sides = |place: usize| {
                let sides = code.conditions.0.get(place)?.sides?;
                Some(sides.map(|(register, ty)| (self.machine.value(register), ty)))
            };
            trigger.count(self.desk.now, &truths, sides);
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

    pub(super) fn watch_refusal(&mut self, plan: usize, message: &str) {
        let Some(why) = &mut self.why else { return };
        let evidence = why.0.entry(self.desk.plans[plan].code.name.clone()).or_default();
        evidence.refused += 1;
        let kind: String = message.chars().filter(|letter| letter.is_alphabetic()).collect();
        if evidence.refusals.len() < MOST_KEPT || evidence.refusals.contains_key(&kind) {
            let first = || Refusals { count: 0, first: self.desk.now, message: message.into() };
            evidence.refusals.entry(kind).or_insert_with(first).count += 1;
        }
    }
}

impl Evidence {
    fn trigger_of(&mut self, code: &Arc<PlanCode>) -> Option<&mut Trigger> {
        if self.latest.as_ref().is_none_or(|(latest, _)| !Arc::ptr_eq(latest, code)) {
            let conditions = tallies(code);
            let is_same = |known: &Trigger| {
                known.conditions.iter().map(|tally| &tally.text).eq(conditions.iter().map(|tally| &tally.text))
            };
            let mut place = self.triggers.iter().position(is_same);
            if place.is_none() && self.triggers.len() < MOST_KEPT {
                place = Some(self.triggers.len());
                self.triggers.push(Trigger { conditions, ..Trigger::default() });
            }
            self.latest = Some((code.clone(), place));
        }
        self.triggers.get_mut(self.latest.as_ref()?.1?)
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
    fn count(&mut self, time: Timestamp, truths: &[Value], sides: impl Fn(usize) -> Option<[(Value, Type); 2]>) {
        let failing = self.conditions.iter().zip(truths).filter(|(tally, truth)| !tally.is_branch && !truth.is_true());
        let (failing, mut blocks) = (failing.count(), false);
        self.evaluations += 1;
        self.all_true += u64::from(failing == 0);
        for (place, (tally, truth)) in self.conditions.iter_mut().zip(truths).enumerate() {
            match (truth.is_known(), truth.is_true()) {
                (false, _) => tally.unknown += 1,
                (_, true) => tally.r#true += 1,
                (_, false) => tally.r#false += 1,
            }
            if !tally.is_branch {
                blocks = !truth.is_true();
                tally.blocked_alone += u64::from(blocks && failing == 1);
            }
            if let Some(sides @ [(a, _), (b, _)]) = sides(place).filter(|_| blocks)
                && let (Some(a), Some(b)) = (a.to_f64(), b.to_f64())
            {
                // Against zero every share would be the whole, so the plain difference ranks those.
                let scale = if a == 0.0 || b == 0.0 { 1.0 } else { a.abs().max(b.abs()) };
                let distance = (failing, (a - b).abs() / scale);
                if self.nearest_miss.as_ref().is_none_or(|nearest| distance < nearest.distance) {
                    self.nearest_miss = Some(Miss { time, condition: place, sides, distance });
                }
            }
        }
    }

    /// The condition that most often failed alone; failing that, the one that most often failed.
    pub fn blocker(&self) -> Option<&Tally> {
        let failed = self.conditions.iter().filter(|tally| !tally.is_branch && tally.r#true < self.evaluations);
        failed.rev().max_by_key(|tally| (tally.blocked_alone, tally.r#false + tally.unknown))
    }
}
