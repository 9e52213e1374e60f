//! Reads a position's stops and targets, and moves its stop. A stop never loosens.

use super::bus::{PlanInstance, Record};
use super::core::SessionCore;
use super::order::{Arrival, Limit, Terms, signed};
use super::position::{Target, Trail, level_price, offset_price};
use super::reader::Subject;
use crate::market::{Price, Timestamp};

impl SessionCore {
    /// The tightest of a plan's unconditional stops, for a position entered at `basis`.
    pub(super) fn read_stop(&mut self, plan: usize, basis: Price, last_fill: Price) -> Option<Price> {
        self.desk.plans[plan].code.stops.first()?;
        let code = self.desk.plans[plan].code.clone();
        let stops = code.stops.iter().filter(|stop| stop.when.is_none()).map(|stop| {
            level_price(&stop.level, self.read(&stop.level.amount, Subject::Levels { basis, last_fill }), basis)
        });
        stops.max().flatten().map(|stop| self.desk.round_stop(stop, basis))
    }

    /// Reads the trails and targets of a position whose basis is new.
    pub(super) fn place_exits(&mut self, plan: usize) {
        let state = &self.desk.plans[plan];
        let has_levels = !(state.code.stops.is_empty() && state.code.targets.is_empty());
        if !has_levels && state.position.as_ref().is_none_or(|position| !position.has_orders()) {
            return;
        }
        let code = self.desk.plans[plan].code.clone();
        let trailing = code.stops.iter().filter(|stop| stop.trails && stop.when.is_none());
        let trails = trailing.map(|stop| Trail { kind: stop.level.kind, amount: self.show(&stop.level.amount) });
        let trails: Vec<_> = trails.filter(|trail| trail.amount.is_known()).collect();
        let Some(position) = &mut self.desk.plans[plan].position else { return };
        if !trails.is_empty() {
            position.trails = trails;
        }
        position.targets.resize(code.targets.len(), Target::Unknown);
        self.place_targets(plan, true);
    }

    /// Reads the targets that are unknown or, if `anew`, all that have not been reached.
    pub(super) fn place_targets(&mut self, plan: usize, anew: bool) {
        let (code, mut is_changed) = (self.desk.plans[plan].code.clone(), anew);
        for (place, target) in code.targets.iter().enumerate() {
            let amount = self.show(&target.level.amount);
            let Some(position) = &self.desk.plans[plan].position else { return };
            let is_due = match position.targets.get(place) {
                Some(Target::Unknown) => true,
                Some(Target::Resting(_) | Target::Watching(_)) => anew,
                _ => false,
            };
            let Some(level) = level_price(&target.level, amount, position.basis).filter(|_| is_due) else { continue };
            let state = if target.pricing.is_some() {
                Target::Watching(level)
            } else {
                let closing = position.legs.reversed();
                let limit = self.desk.round_limit(self.not_below_intrinsic(&closing, -level));
                // A target that the entry has already passed takes the market's price.
                let is_fresh = -limit <= position.basis;
                Target::Resting(Terms { limit: Limit::At(limit), arrival: Arrival::at(Timestamp::EARLIEST), is_fresh })
            };
            if let Some(position) = &mut self.desk.plans[plan].position {
                (position.targets[place], is_changed) = (state, true);
            }
        }
        if is_changed {
            self.record_levels(plan);
        }
    }

    /// Reads anew each `STOP … WHEN` whose trigger is true.
    pub(super) fn move_stops(&mut self, plan: usize) {
        let code = self.desk.plans[plan].code.clone();
        for stop in &code.stops {
            if !stop.when.is_some_and(|when| self.machine.is_true(when)) {
                continue;
            }
            let amount = self.show(&stop.level.amount);
            let Some(position) = &self.desk.plans[plan].position else { return };
            let level = level_price(&stop.level, amount, if stop.trails { position.peak } else { position.basis });
            if self.tighten_stop(plan, level) {
                self.record_levels(plan);
            }
        }
    }

    /// Lets the trailing stops follow a new price.
    pub(super) fn trail(&mut self, plan: usize, price: Price) {
        let Some(position) = self.desk.plans[plan].position.as_mut().filter(|position| price > position.peak) else {
            return;
        };
        position.peak = price;
        let levels = position.trails.iter().map(|trail| offset_price(trail.kind, false, trail.amount, price));
        let level = levels.max().flatten();
        if self.tighten_stop(plan, level) {
            self.record_levels(plan);
        }
    }

    pub(super) fn tighten_stop(&mut self, plan: usize, level: Option<Price>) -> bool {
        let basis = self.desk.plans[plan].position.as_ref().map(|position| position.basis);
        let level = level.zip(basis).map(|(level, basis)| self.desk.round_stop(level, basis));
        let tightened = self.desk.plans[plan].position.as_mut().filter(|position| level > position.stop);
        let Some(position) = tightened else { return false };
        position.earlier_stops.push((self.desk.now, std::mem::replace(&mut position.stop, level)));
        true
    }

    fn record_levels(&mut self, plan: usize) {
        let state = &self.desk.plans[plan];
        let Some(position) = state.position.as_ref().filter(|position| position.has_orders()) else { return };
        let written = |price| signed(position.side(), price);
        self.bus.write(Record::Levels {
            time: self.desk.now,
            plan: PlanInstance(&state.code.name, self.ordinal),
            stop: position.stop.map(written),
            targets: position.targets.iter().filter_map(Target::level).map(written).collect(),
        });
    }
}
