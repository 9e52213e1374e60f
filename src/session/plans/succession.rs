//! Hands each plan's state from one program to the next.

use std::sync::Arc;

use super::Plans;
use super::levels::tightest_entry_stop;
use super::plan::{Life, Plan, Target, Today};
use super::turn::rank_of;
use crate::bytecode::{Likeness, PlanCode, PlanSource, Program};
use crate::check::typed::{Document, Priority};
use crate::market::{Money, Overflow, Price, Timestamp};
use crate::series::Value;
use crate::session::PlanId;
use crate::session::log::Note;
use crate::session::state::State;

pub struct Succession {
    /// For each plan of a new program, the plan whose state it takes over, and whether it is unchanged.
    heirs: Vec<Option<(PlanId, bool)>>,
    /// For each changed plan with a position, the stop that its old clauses name now.
    old_stops: Vec<(PlanId, Option<Price>)>,
}

impl Plans {
    pub fn new(program: &Program) -> Self {
        let (all, ids) = (0..).zip(&program.plans).map(|(id, _)| (Plan::default(), PlanId(id))).unzip();
        let mut plans = Self { all, ids, ..Self::default() };
        plans.take_up(program);
        plans
    }

    /// Works out what follows from the standing document's plans.
    fn take_up(&mut self, program: &Program) {
        for (index, code) in program.plans.iter().enumerate() {
            let plan = &mut self.all[self.ids[index].index()];
            (plan.name, plan.index, plan.is_dropped) = (code.name.clone(), index, false);
            if let Priority::Fixed(priority) = code.priority {
                plan.rank = rank_of(Value::from_f64(priority.into()));
            }
            (plan.repeat, plan.starts_dormant, plan.is_retired) = (code.repeat, code.starts_dormant, code.is_retired);
            (plan.holds, plan.may_move) = (code.holds, has_moving_prices(code));
        }
        let has_its_place = |(index, plan): (usize, &Plan)| plan.index == index && !plan.is_dropped && !plan.is_retired;
        self.are_in_order = self.all.iter().enumerate().all(has_its_place);
        let timed =
            self.ids.iter().zip(&program.plans).filter(|(_, code)| code.ttl.is_some() || code.sessions.is_some());
        self.timed = timed.map(|(id, _)| *id).collect();
        let writers = self.ids.iter().zip(&program.plans).filter(|(_, code)| code.write.is_some());
        self.writers = writers.map(|(id, _)| *id).collect();
        self.trades_options = program.plans.iter().any(|plan| plan.trades_options());
        self.read_each_other = program.plans.iter().any(|plan| plan.when_afresh.is_some());
        self.gates = None;
    }

    /// Withdraws the orders of the plans that `new` changes or leaves out, while the old program still stands. Gives
    /// also those that stay on, retired, since a position or a loss of theirs still counts.
    pub fn make_way(&mut self, new: &Program, state: &mut State) -> (Succession, Vec<PlanSource>) {
        let (old, r_usd) = (state.machine.program.clone(), new.r_usd);
        let (mut heirs, mut likeness) = (Vec::new(), Likeness::default());
        for code in &new.plans {
            // A plan takes over from its namesake, unless that holds something which its clauses do not fit.
            let fits = |(id, old): &(&PlanId, &Arc<PlanCode>)| {
                let is_alike =
                    (old.exec, old.side) == (code.exec, code.side) && old.trades_options() == code.trades_options();
                old.name.eq_ignore_ascii_case(&code.name) && (is_alike || state.account.position(**id).is_none())
            };
            let found = self.ids.iter().zip(&old.plans).find(fits);
            let mut is_same = |old: &PlanCode| {
                !old.is_retired && likeness.is_same(&old.source, &code.source, r_usd, &mut state.market)
            };
            heirs.push(found.map(|(id, old)| (*id, is_same(old))));
        }
        let old_stops = self.stops_as_written(&heirs, state);
        let mut retired = Vec::new();
        for (id, code) in self.ids.clone().into_iter().zip(&old.plans) {
            match heirs.iter().position(|heir| heir.is_some_and(|(own, _)| own == id)) {
                Some(index) if heirs[index] == Some((id, true)) => {}
                Some(index) => self.withdraw(id, code, &new.plans[index], state),
                None => {
                    self.cancel_entries(id, "removed", state);
                    let plan = &mut self.all[id.index()];
                    let has_counts = plan.today.realized != Money::ZERO || plan.today.entries_filled > 0;
                    if has_counts || state.account.position(id).is_some() {
                        retired.push(code.source.clone());
                        heirs.push(Some((id, true)));
                    } else {
                        plan.count_up_to(self.evaluations);
                        plan.is_dropped = true;
                    }
                }
            }
        }
        (Succession { heirs, old_stops }, retired)
    }

    /// Reading writes registers that triggers share, so it is done on a copy of the machine.
    fn stops_as_written(&self, heirs: &[Option<(PlanId, bool)>], state: &State) -> Vec<(PlanId, Option<Price>)> {
        let (mut copy, changed) = (None, heirs.iter().flatten().filter(|(_, is_same)| !is_same));
        let stops = changed.filter_map(|&(id, _)| {
            let (held, code) = (state.account.position(id)?, self.code(id, state));
            let machine = copy.get_or_insert_with(|| state.machine.clone());
            Some((id, tightest_entry_stop(id, code, held.basis(), held.last_fill(), machine, self.onlooker(state))))
        });
        stops.collect()
    }

    /// A changed plan keeps its position, its count of entries, its losses, and the tiers that have filled and are
    /// still there. An exit that is working stays at its price.
    fn withdraw(&mut self, id: PlanId, old: &PlanCode, new: &PlanCode, state: &mut State) {
        self.cancel_entries(id, "changed", state);
        let Plan { today, exits, life, .. } = self.edit(id);
        *life = Life { has_used_once: new.once && state.account.position(id).is_some(), ..Life::default() };
        let Today { entries_filled, realized, has_fired, has_filled, has_written, roll, .. } = *today;
        *today = Today { entries_filled, realized, has_fired, has_filled, has_written, roll, ..Today::default() };
        exits.tiers().filter_map(|(_, tier)| tier.order()).for_each(|order| state.cancel(order, "changed"));
        exits.targets.truncate(new.targets.len());
        for (target, (old, new)) in exits.targets.iter_mut().zip(old.targets.iter().zip(&new.targets)) {
            if !matches!(target, Target::Done) || old.frac != new.frac {
                *target = Target::Unknown;
            }
        }
        exits.parts.retain(|(clause, part)| matches!(part, Target::Done) && old.frac(*clause) == new.frac(*clause));
        exits.done.retain(|(clause, _)| old.frac(*clause).is_some() && old.frac(*clause) == new.frac(*clause));
        exits.uses.retain(|clause| new.ticket(*clause).is_some());
        exits.exit.iter_mut().for_each(|exit| exit.clause = None);
    }

    /// Takes up the program that now stands, and which was written at `authored`.
    pub fn succeed(
        &mut self,
        Succession { heirs, old_stops }: Succession,
        starting: &Document,
        authored: Timestamp,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let (program, open) = (state.machine.program.clone(), state.market.hours.open);
        self.ids.clear();
        for (heir, code) in heirs.iter().zip(&program.plans) {
            let id = heir.map_or_else(|| self.vacant_id(code, state), |(id, _)| id);
            let plan = self.edit(id);
            plan.today.armed = if heir.is_some_and(|(_, is_same)| is_same) { plan.armed(open) } else { None };
            self.ids.push(id);
        }
        self.take_up(&program);
        // A plan may have kept its id, and changed the case of its name.
        state.log.forget_names();
        self.set_limits(starting, Some(&program.document), state)?;
        self.is_stood_down = false;
        self.next_deadline = self.next_deadline.min(state.windows.next_end());
        for (index, code) in program.plans.iter().enumerate() {
            let id = self.ids[index];
            let mut others = self.ids.iter().zip(&program.plans);
            let has_armed =
                |(other, code): (&PlanId, &Arc<PlanCode>)| self[*other].today.has_filled && code.arms.contains(&index);
            if self[id].today.armed.is_none() && (!code.starts_dormant || others.any(has_armed)) {
                self.arm(id, authored, state);
            }
            self.update_deadlines(id, state);
            let is_changed = heirs[index].is_some_and(|(_, is_same)| !is_same) && self[id].exits.exit.is_none();
            if let Some(position) = state.account.position(id).filter(|_| is_changed) {
                let side = position.side();
                let stop = self.read_stop(id, code, position.basis(), position.last_fill(), state);
                // A stop that has moved by itself is ahead of its clause, which is no request to loosen it.
                let old = old_stops.iter().find(|(own, _)| *own == id).and_then(|(_, old)| *old);
                let is_asked = stop < old || (stop > old && !code.stops.iter().any(|stop| stop.trails));
                if let Some(kept) = self[id].exits.stop.filter(|kept| is_asked && stop < Some(*kept)) {
                    state.note(Note::StopNotLoosened { plan: code.name.clone(), stop: side.signed(kept) });
                }
                self.tighten_stop(id, stop, state);
                self.place_exits(id, code, state)?;
            }
        }
        Ok(())
    }

    /// That of a dropped namesake, whose counts go on; or else a new one.
    fn vacant_id(&mut self, code: &PlanCode, state: &State) -> PlanId {
        let is_vacant =
            |id: &PlanId| self[*id].is_dropped && self[*id].name == code.name && state.account.position(*id).is_none();
        let id = (0..self.all.len() as u32).map(PlanId).find(is_vacant).unwrap_or(PlanId(self.all.len() as u32));
        self.all.resize_with(self.all.len().max(id.index() + 1), Plan::default);
        let plan = &mut self.all[id.index()];
        (plan.life, plan.today, plan.counted, plan.ready_and_known) =
            (Life::default(), Today::default(), self.evaluations, None);
        id
    }
}

/// A market order has no price, and a level that does not `peg` is read once.
fn has_moving_prices(code: &PlanCode) -> bool {
    let tickets = code.tickets.iter().chain(&code.write).chain(code.reloads.iter().map(|reload| &reload.ticket));
    let entries = tickets.chain(code.rolls.iter().map(|roll| &roll.ticket)).map(|ticket| &ticket.pricing);
    let exits = code.exits.iter().map(|exit| &exit.pricing).chain(code.targets.iter().flat_map(|it| &it.pricing));
    code.has_pegged_levels() || entries.chain(exits).any(|pricing| !pricing.is_market())
}
