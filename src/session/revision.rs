//! Takes an author's answer: a new standing document, an order to flatten, or a stand-down.

use std::sync::Arc;

use super::SessionError;
use super::bus::{AnswerRecord, Reason, Record};
use super::core::SessionCore;
use super::pace::Pace;
use super::phrases::Phrases;
use super::plan::{EntryState, Plan};
use super::position::Target;
use super::wakes::Alarm;
use crate::bytecode::{Machine, PlanCode, Program, Register, WakeTrigger, lower};
use crate::check::typed::Checked;
use crate::market::{Money, Timestamp};

/// What a wake comes to. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub document: Option<Arc<Checked>>,
    pub flatten: bool,
    /// Why no good answer came.
    pub stand_down: Option<String>,
}

/// A decision on its way, which `--agent-latency` delays.
#[derive(Clone, Debug)]
pub struct Pending {
    pub due: Timestamp,
    pub decision: Decision,
}

impl SessionCore {
    /// Answers the wake of that time.
    pub fn decide(&mut self, time: Timestamp, mut decision: Decision) -> Result<(), SessionError> {
        let latest = self.pending.iter().rev().find_map(|pending| pending.decision.document.as_ref());
        let standing = latest.unwrap_or(&self.machine.program.document);
        let is_repeat = |document: &mut Arc<Checked>| {
            (&document.canonical, &document.imports) == (&standing.canonical, &standing.imports)
        };
        decision.document.take_if(|document| !self.is_stood_down && is_repeat(document));
        if decision.document.is_none() && !decision.flatten && decision.stand_down.is_none() {
            return Ok(());
        }
        self.end_lull();
        self.bus.write(Record::Answer(AnswerRecord::new(time, &decision)));
        if let Some(why) = decision.stand_down.take() {
            self.stand_down(&why);
        }
        self.pending.push_back(Pending { due: time + self.desk.settings.agent_latency, decision });
        self.apply_pending()
    }

    /// Bars all entries until a good document arrives. Exits go on working.
    pub fn stand_down(&mut self, why: &str) {
        self.end_lull();
        self.is_stood_down = true;
        self.pending.iter_mut().for_each(|pending| pending.decision.document = None);
        (0..self.desk.plans.len()).for_each(|plan| self.cancel_entries(plan, "stand-down"));
        self.receipt(
            "stand_down",
            format!("{why}; nothing opens until a good document arrives, and exits go on working"),
        );
    }

    #[inline(never)]
    pub(super) fn apply_pending(&mut self) -> Result<(), SessionError> {
        while let Some(Pending { due, decision }) = self.pending.pop_front_if(|pending| pending.due <= self.desk.now) {
            if let Some(document) = decision.document {
                self.install(document, due.max(self.desk.market.hours.open))?;
            }
            if decision.flatten {
                self.flatten(Reason::Flatten)?;
            }
        }
        Ok(())
    }

    fn install(&mut self, document: Arc<Checked>, authored: Timestamp) -> Result<(), SessionError> {
        let (r_usd, old) = (self.desk.settings.r_usd, self.machine.program.clone());
        let mut program = lower(document.clone(), &[], r_usd, &mut self.desk.market);
        let mut predecessors = self.predecessors(&program);
        // A plan that is gone stays on, retired, while its position or its losses count.
        let counts = |plan: &Plan| plan.position.is_some() || plan.realized != Money::ZERO || plan.entries_filled > 0;
        let (retired, dropped): (Vec<usize>, _) = (0..old.plans.len())
            .filter(|plan| !predecessors.contains(&Some(*plan)))
            .partition(|plan| counts(&self.desk.plans[*plan]));
        retired.iter().chain(&dropped).for_each(|plan| self.cancel_entries(*plan, "removed"));
        let dropped = dropped.iter().map(|plan| &self.desk.plans[*plan]);
        self.dropped_activity.extend(dropped.map(|plan| (plan.code.name.clone(), plan.activity)));
        if !retired.is_empty() {
            let sources: Vec<_> = retired.iter().map(|plan| old.plans[*plan].source.clone()).collect();
            program = lower(document.clone(), &sources, r_usd, &mut self.desk.market);
            predecessors.extend(retired.into_iter().map(Some));
        }
        let program = Arc::new(program);
        let mut machine = Machine::new(program.clone());
        let counterparts = program.counterparts(&old);
        if machine.needs_warming(&counterparts) {
            machine = self.warmed(machine)?;
        }
        machine.adopt(&self.machine, &counterparts);
        self.machine = machine;
        *self.phrases = Phrases::new(&self.desk.settings, &document);

        self.is_stood_down = false;
        self.succeed_plans(&program, &predecessors, authored);
        self.succeed_wakes(&old, &program, &counterparts, authored);
        self.cadence.set_interval(document.bars_interval);
        self.desk.windows.narrow(&document.windows, self.desk.now, self.desk.market.hours.close);
        self.take_up_document();
        self.plan_briefing(self.wakes.briefed.max(self.desk.now));
        Ok(())
    }

    /// The tape was checked for the starting document's symbols. To check it for a later one's would look ahead.
    pub(super) fn note_unpriced_symbols(&mut self) {
        if !self.is_revised() {
            return;
        }
        let (checked, market) = (self.starting.document.symbols(), &self.desk.market);
        let mut unpriced = self.machine.program.document.symbols();
        unpriced.retain(|symbol| !market.has_priced(symbol) && !checked.contains(symbol));
        for symbol in unpriced {
            let message =
                format!("{symbol}: the tape has had no price for it so far; check the symbols of the new document");
            self.receipt("no_price", message);
        }
    }

    /// For each plan of a new program, the plan whose state it takes over: the one of its name, unless
    /// that holds something which the new one's clauses do not fit.
    fn predecessors(&self, program: &Program) -> Vec<Option<usize>> {
        let fits = |old: &Plan, new: &PlanCode| {
            let is_alike = old.code.exec == new.exec && old.code.trades_options() == new.trades_options();
            old.code.name.eq_ignore_ascii_case(&new.name) && (is_alike || old.position.is_none())
        };
        program.plans.iter().map(|new| self.desk.plans.iter().position(|old| fits(old, new))).collect()
    }

    fn succeed_plans(&mut self, program: &Program, predecessors: &[Option<usize>], authored: Timestamp) {
        let (r_usd, mut is_unchanged) = (self.desk.settings.r_usd, Vec::new());
        for (code, predecessor) in program.plans.iter().zip(predecessors) {
            let old = predecessor.map(|old| self.desk.plans[old].code.clone());
            let mut essence = |code: &PlanCode| code.source.essence(r_usd, &mut self.desk.market);
            is_unchanged
                .push(old.is_some_and(|old| code.is_retired || (!old.is_retired && essence(&old) == essence(code))));
            if let (Some(old), Some(false)) = (*predecessor, is_unchanged.last()) {
                self.cancel_entries(old, "changed");
                self.withdraw_targets(old, code);
            }
        }
        let plans =
            program.plans.iter().zip(predecessors).zip(&is_unchanged).map(|((code, old), is_unchanged)| match old {
                Some(old) if *is_unchanged => self.desk.plans[*old].clone().rebound(code),
                Some(old) => self.desk.plans[*old].clone().changed_to(code),
                None => Plan::new(code.clone()),
            });
        self.desk.plans = plans.collect();
        for (plan, code) in program.plans.iter().enumerate() {
            let has_armed = |other: &Plan| other.has_filled && other.code.arms.contains(&plan);
            if self.desk.plans[plan].armed.is_none() && (!code.starts_dormant || self.desk.plans.iter().any(has_armed))
            {
                self.arm(plan, authored);
            }
            self.desk.plans[plan].is_barred |= code.is_retired;
            if !is_unchanged[plan] {
                self.read_new_exits(plan);
            }
        }
    }

    /// Cancels a position's targets, but remembers the tiers that have filled and are still there.
    fn withdraw_targets(&mut self, plan: usize, new: &PlanCode) {
        let old = self.desk.plans[plan].code.clone();
        let Some(position) = &mut self.desk.plans[plan].position else { return };
        let targets = std::mem::take(&mut position.targets);
        let tiers = targets.iter().zip(&old.targets).zip(&new.targets);
        let kept = tiers.map(|((target, old), new)| {
            if matches!(target, Target::Done) && old.frac == new.frac { Target::Done } else { Target::Unknown }
        });
        position.targets = kept.collect();
        targets.iter().filter_map(Target::order).for_each(|order| self.cancel(order, "changed"));
    }

    fn read_new_exits(&mut self, plan: usize) {
        let Some(position) = self.desk.plans[plan].position.as_ref().filter(|position| position.exit.is_none()) else {
            return;
        };
        let stop = self.read_stop(plan, position.basis, position.last_fill);
        self.tighten_stop(plan, stop);
        self.place_exits(plan);
    }

    fn succeed_wakes(&mut self, old: &Program, new: &Program, counterparts: &[Option<Register>], authored: Timestamp) {
        let alarms = new.wakes.iter().map(|code| {
            let fresh = Alarm::new(code, authored, &self.desk.market);
            let Some(place) = old.wakes.iter().position(|old| old.name == code.name) else { return fresh };
            let is_unchanged = match (&old.wakes[place].trigger, &code.trigger) {
                (WakeTrigger::When(before), WakeTrigger::When(now)) => counterparts[now.index()] == Some(*before),
                (before, now) => before == now,
            };
            if is_unchanged { self.wakes.alarms[place] } else { fresh.after(&self.wakes.alarms[place]) }
        });
        self.wakes.alarms = alarms.collect();
        self.wakes.pace = new
            .document
            .band
            .as_ref()
            .map_or(self.run_pace(), |band| Pace::new(Some(band), None).within(self.run_pace()));
        (self.wakes.has_triggers, self.wakes.next_look) = (new.has_wake_triggers(), Timestamp::EARLIEST);
    }
}

impl Plan {
    /// The same plan in a new program, whose registers its orders' prices must now read.
    fn rebound(mut self, code: &Arc<PlanCode>) -> Self {
        for entry in &mut self.entries {
            if let EntryState::Working(working) = &mut entry.state {
                working.order.pricing = Some(entry.origin.ticket(code).pricing.clone());
            }
        }
        if let Some(position) = &mut self.position {
            if let Some(exit) = &mut position.exit {
                let is_its = |pricing| exit.pricing.as_ref().is_some_and(|its| Arc::ptr_eq(its, pricing));
                let mut clauses = self.code.exits.iter().zip(&code.exits);
                exit.pricing = clauses.find(|(old, _)| is_its(&old.pricing)).map(|(_, new)| new.pricing.clone());
            }
            for (target, clause) in position.targets.iter_mut().zip(&code.targets) {
                if let Target::Sent(order) = target {
                    order.pricing = order.pricing.as_ref().and(clause.pricing.clone());
                }
            }
        }
        Self { code: code.clone(), ..self }
    }

    /// It keeps its position, its count of entries and its losses. An exit that is working stays at its price.
    fn changed_to(self, code: &Arc<PlanCode>) -> Self {
        let Self { mut position, entries_filled, realized, has_fired, has_filled, activity, .. } = self;
        if let Some(position) = &mut position {
            position.reloads.resize(code.reloads.len(), 0);
            position.exit.iter_mut().for_each(|exit| exit.pricing = None);
        }
        Self { position, entries_filled, realized, has_fired, has_filled, activity, ..Self::new(code.clone()) }
    }
}
