//! Reads a position's stops and targets, and keeps an order standing at each. A stop never loosens.

use super::plan::{Target, Trail};
use super::pricing::rounded_limit;
use super::reader::Reader;
use super::{Plans, Subject};
use crate::bytecode::{ClauseId, LevelCode, Machine, PlanCode, TargetCode};
use crate::check::typed::LevelKind;
use crate::market::{Legs, Overflow, Price, Side, SymbolId, Timestamp};
use crate::series::{Market, Value};
use crate::session::PlanId;
use crate::session::account::Portion;
use crate::session::log::Reason;
use crate::session::orders::Draft;
use crate::session::state::State;
use crate::venue::{Arrival, Change, Command, Kind, Role};

impl Plans {
    pub(super) fn read_stop(
        &self,
        id: PlanId,
        code: &PlanCode,
        basis: Price,
        last_fill: Price,
        state: &mut State,
    ) -> Option<Price> {
        let (machine, reader) = self.reader(state);
        tightest_entry_stop(id, code, basis, last_fill, machine, reader)
    }

    /// Reads the trails and targets of a position whose basis is new.
    pub(super) fn place_exits(&mut self, id: PlanId, code: &PlanCode, state: &mut State) -> Result<(), Overflow> {
        if !self.has_levels(id, code) {
            return Ok(());
        }
        self.read_trails(id, code, state);
        let exits = &mut self.edit(id).exits;
        exits.targets.resize(code.targets.len(), Target::Unknown);
        self.watch_peak(id, state);
        if code.targets.is_empty() { Ok(()) } else { self.place_targets(id, true, state) }
    }

    #[inline(always)]
    pub(super) fn has_levels(&self, id: PlanId, code: &PlanCode) -> bool {
        let exits = &self[id].exits;
        let has_none =
            code.stops.is_empty() && code.targets.is_empty() && exits.stop.is_none() && !exits.is_peak_watched;
        !(exits.has_no_levels || has_none)
    }

    #[inline(always)]
    fn read_trails(&mut self, id: PlanId, code: &PlanCode, state: &mut State) {
        let trailing = code.stops.iter().filter(|stop| stop.trails && stop.when.is_none());
        let trails = trailing.map(|stop| Trail {
            kind: stop.level.kind,
            amount: self.read(&stop.level.amount, Subject::Nothing, state),
        });
        let trails: Vec<_> = trails.filter(|trail| trail.amount.is_known()).collect();
        if !trails.is_empty() {
            self.all[id.index()].exits.trails = trails;
        }
    }

    /// Works out again the levels that say `peg`. A target has one change on its way at a time.
    #[inline(never)]
    pub(super) fn peg_levels(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let code = self.code(id, state).clone();
        if code.stops.iter().any(|stop| stop.level.pegs && stop.trails) && !self[id].exits.has_no_levels {
            self.read_trails(id, &code, state);
        }
        self.move_stops(id, true, state);
        for (index, target) in code.targets.iter().enumerate().filter(|(_, target)| target.level.pegs) {
            let Some(&Target::Waiting(order, old)) = self[id].exits.targets.get(index) else { continue };
            let amount = self.read(&target.level.amount, Subject::Nothing, state);
            let (Some(position), Some(terms)) =
                (state.account.position(id), state.orders.get(order).map(|it| it.terms()))
            else {
                continue;
            };
            let Some(level) = level_price(&target.level, amount, position.basis()) else { continue };
            let (level, kind) = target_price(target, &terms.legs, level, &state.market);
            if level != old && state.now >= terms.arrival.time() {
                self.touch(id).exits.targets[index] = Target::Waiting(order, level);
                state.amend(order, Change::Price(kind, state.arrival));
            }
        }
        Ok(())
    }

    /// Has the venue tell of each new best price of shares or coins, from which a stop may come to trail.
    pub(super) fn watch_peak(&mut self, id: PlanId, state: &mut State) {
        let (exits, held) = (&self[id].exits, state.account.position(id));
        let shares = held.and_then(|held| held.legs().single()).filter(|leg| !leg.is_option());
        let has_levels = || exits.stop.is_some() || !exits.targets.is_empty() || !self.code(id, state).stops.is_empty();
        let peak = shares
            .filter(|_| !self[id].is_dropped && !exits.has_no_levels && has_levels())
            .map(|leg| (leg.symbol, exits.peak));
        if std::mem::replace(&mut self.all[id.index()].exits.is_peak_watched, peak.is_some()) || peak.is_some() {
            state.orders.ask(Command::WatchPeak(id, peak));
        }
    }

    /// Reads the targets that are unknown or, if `anew`, all that have not been reached.
    pub(super) fn place_targets(&mut self, id: PlanId, anew: bool, state: &mut State) -> Result<(), Overflow> {
        let code = self.code(id, state).clone();
        for (index, target) in code.targets.iter().enumerate() {
            let replaced = match self[id].exits.targets.get(index) {
                Some(Target::Unknown) => None,
                Some(Target::Waiting(order, _)) if anew => Some(*order),
                _ => continue,
            };
            let amount = self.read(&target.level.amount, Subject::Nothing, state);
            let Some(position) = state.account.position(id) else { break };
            // A bar that began before the entry may have reached the level before it too.
            let (arrival, basis) = (Arrival::at(position.last_entered()), position.basis());
            let Some(level) = level_price(&target.level, amount, basis) else {
                replaced.into_iter().for_each(|order| state.amend(order, Change::Arrival(arrival)));
                continue;
            };
            replaced.into_iter().for_each(|order| state.cancel(order, "replaced"));
            self.stand_target(id, index, level, false, state)?;
        }
        Ok(())
    }

    /// A target takes a better price than its level in the morning, and if the entry has already passed it.
    pub(super) fn stand_target(
        &mut self,
        id: PlanId,
        index: usize,
        mut level: Price,
        is_morning: bool,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let (Some(position), target) = (state.account.position(id), &self.code(id, state).targets[index]) else {
            return Ok(());
        };
        let arrival = Arrival::at(position.last_entered());
        let portion =
            (target.frac.map_or(Portion::All, Portion::Share), self[id].exits.done_of(ClauseId::Target(index)));
        let mut draft = Draft::closing(id, Role::Target, Reason::Tp, position, portion, arrival, &state.market)?;
        (level, draft.kind) = target_price(target, &draft.legs, level, &state.market);
        let is_fresh = is_morning || level <= position.basis();
        let order = state.send(Draft { is_fresh, is_standing: true, ..draft }, self.name(id));
        self.edit(id).exits.targets[index] = Target::Waiting(order, level);
        Ok(())
    }

    /// Cancels a position's stop and targets.
    pub(super) fn end_levels(&mut self, id: PlanId, state: &mut State) {
        let exits = &mut self.edit(id).exits;
        let targets = exits.targets.drain(..).filter_map(|target| target.order());
        targets.chain(exits.stop_order.take()).for_each(|order| state.cancel(order, "replaced"));
        (exits.stop, exits.first_stop, exits.trails, exits.done) = Default::default();
    }

    /// Reads anew each stop that is `pegged`, or else each whose trigger is true, as it must at each evaluation while that lasts.
    pub(super) fn move_stops(&mut self, id: PlanId, pegged: bool, state: &mut State) {
        let code = self.code(id, state).clone();
        for stop in if self[id].exits.has_no_levels { &[][..] } else { &code.stops } {
            let Some(basis) = state.account.position(id).map(|position| position.basis()) else { return };
            if stop.when.map_or(pegged && stop.level.pegs, |when| !pegged && state.machine.is_true(when)) {
                let amount = self.read(&stop.level.amount, Subject::Nothing, state);
                let from = if stop.trails { self[id].exits.peak } else { basis };
                self.tighten_stop(id, level_price(&stop.level, amount, from), state);
                self.mark_dirty(id);
            }
        }
    }

    /// Lets the trailing stops follow a new price.
    pub fn trail(&mut self, id: PlanId, price: Price, state: &mut State) {
        let exits = &mut self.all[id.index()].exits;
        if price > exits.peak {
            exits.peak = price;
            let levels = exits.trails.iter().map(|trail| offset_price(trail.kind, false, trail.amount, price));
            let level = levels.max().flatten();
            self.tighten_stop(id, level, state);
        }
    }

    pub(super) fn tighten_stop(&mut self, id: PlanId, level: Option<Price>, state: &mut State) {
        let Some((level, position)) = level.zip(state.account.position(id)) else { return };
        let stop = rounded_stop(position.legs()[0].symbol, level, position.basis(), &state.market);
        if Some(stop) > self[id].exits.stop {
            self.set_stop(id, stop, state.now, state);
        }
    }

    /// It stands from that time on.
    pub(super) fn set_stop(&mut self, id: PlanId, stop: Price, time: Timestamp, state: &mut State) {
        self.stand_stop(id, stop, Reason::Stop, time, state);
    }

    pub(super) fn stand_stop(&mut self, id: PlanId, stop: Price, reason: Reason, time: Timestamp, state: &mut State) {
        // `stop` is in the position's terms, where higher is better. Its order buys the reversed legs, so the sign flips.
        let (plan, kind, arrival) = (self.touch(id), Kind::Stop(-stop), Arrival::at(time));
        plan.exits.stop = Some(stop);
        plan.exits.first_stop.get_or_insert(stop);
        let is_stopped = plan
            .exits
            .exit
            .and_then(|exit| state.orders.get(exit.id))
            .is_some_and(|exit| exit.reason() == Reason::Stop && !exit.terms().legs.has_options());
        if let Some(order) = plan.exits.stop_order {
            state.amend(order, Change::Price(kind, arrival));
        } else if let Some(position) = state.account.position(id).filter(|_| !is_stopped) {
            let (side, legs) = (position.side().opposite(), position.legs().reversed());
            let draft = Draft { kind, is_standing: true, ..Draft::new(id, Role::Stop, reason, side, legs, arrival) };
            plan.exits.stop_order = Some(state.send(draft, &plan.name));
        }
    }

    /// A stop on options watches their `fair`, so that one bad quote cannot set it off.
    #[inline(never)]
    pub fn watch_option_stops(&mut self, state: &mut State) -> Result<(), Overflow> {
        let mut holders = smallvec::SmallVec::<[_; 8]>::from_slice(state.account.option_holders());
        holders.retain(|id| !self[*id].is_dropped && !self.code(*id, state).stops.is_empty());
        holders.sort_unstable_by_key(|id| self[*id].index);
        for id in holders {
            let fair = |leg: &_| Some(state.market.fair_or_mark(leg, state.now));
            let Some(fair) = state.account.position(id).and_then(|held| held.legs().net(fair)) else { continue };
            if self[id].exits.stop.is_some_and(|stop| fair <= stop) {
                self.cancel_entries(id, "STOP", state);
                self.send_exit(id, Reason::Stop, None, state)?;
            }
            self.trail(id, fair, state);
        }
        Ok(())
    }
}

/// The tightest of a plan's unconditional stops, for a position entered at `basis`.
#[inline(always)]
pub(super) fn tightest_entry_stop(
    id: PlanId,
    code: &PlanCode,
    basis: Price,
    last_fill: Price,
    machine: &mut Machine,
    reader: Reader,
) -> Option<Price> {
    let reader = Reader { subject: Subject::Levels { basis, last_fill }, ..reader };
    let stops = code.stops.iter().filter(|stop| stop.when.is_none() && !reader.plans[id].exits.has_no_levels);
    let stop = stops.map(|stop| level_price(&stop.level, machine.read(&stop.level.amount, &reader), basis)).max()??;
    Some(rounded_stop(code.exec, stop, basis, reader.market))
}

/// The level at which a target stands, and its order's price.
fn target_price(target: &TargetCode, closing: &Legs, level: Price, market: &Market) -> (Price, Kind) {
    let limit = rounded_limit(closing, -level, market);
    if target.pricing.is_none() { (-limit, Kind::Limit(limit)) } else { (level, Kind::Touch(-level)) }
}

/// Stops round toward the entry.
pub(super) fn rounded_stop(symbol: SymbolId, stop: Price, basis: Price, market: &Market) -> Price {
    let tick = market.tick_size(symbol, stop);
    if stop < basis { stop.round_up(tick) } else { stop.round_down(tick) }
}

/// The signed price that a level names, given the signed price from which it counts.
fn level_price(level: &LevelCode, amount: Value, from: Price) -> Option<Price> {
    offset_price(level.kind, level.is_gain, amount, from)
}

fn offset_price(kind: LevelKind, is_gain: bool, amount: Value, from: Price) -> Option<Price> {
    let distance = match kind {
        LevelKind::Percent => amount.times(from.into()).to_price()?.abs(),
        LevelKind::Distance => amount.to_price()?.abs(),
        LevelKind::Multiple => return amount.times(from.into()).to_price(),
        LevelKind::Price => return Some(Side::paying(from).signed(amount.to_price()?)),
    };
    Some(if is_gain { from + distance } else { from - distance })
}
