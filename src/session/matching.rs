//! Matches working orders against a tick: bars' opens first, and exits before entries.

use super::bus::Reason;
use super::chance::{Chance, Meeting, Pass};
use super::core::SessionCore;
use super::legs::Legs;
use super::order::{Execution, Limit};
use super::payoff::worst_payoff;
use super::plan::{Entry, EntryState};
use super::position::Target;
use crate::check::typed::Side;
use crate::market::{Event, Overflow, Price, Timestamp};

impl SessionCore {
    #[inline(never)]
    pub(super) fn match_orders(&mut self, tick: &[Event], pass: Pass) -> Result<(), Overflow> {
        for plan in 0..self.desk.plans.len() {
            let state = &self.desk.plans[plan];
            let Some(position) = state.position.as_ref().filter(|_| state.has_orders()) else { continue };
            match (position.legs.has_options(), pass) {
                (true, Pass::Options) => self.match_option_exits(plan)?,
                (false, Pass::BarOpens | Pass::Rest) => {
                    self.match_share_exits(plan, &Meeting::new(&self.desk, tick, state.code.exec, pass), 0)?;
                }
                _ => {}
            }
        }
        self.round_of_entries(|core, plan| match &core.desk.plans[plan] {
            state if state.entries.is_empty() => Ok(()),
            _ if pass == Pass::Options => core.match_option_entries(plan),
            state => core.match_share_entries(plan, &Meeting::new(&core.desk, tick, state.code.exec, pass)),
        })
    }

    fn match_share_exits(&mut self, plan: usize, meeting: &Meeting, from: usize) -> Result<(), Overflow> {
        for place in from..meeting.events.len() {
            if let Some(chance) = meeting.chance(place, Side::Sell, &self.desk) {
                self.meet_exits(plan, &chance)?;
            }
            if let Some(high) = meeting.high(place, &self.desk) {
                self.trail(plan, high);
            }
        }
        Ok(())
    }

    fn match_option_exits(&mut self, plan: usize) -> Result<(), Overflow> {
        let Some(position) = &self.desk.plans[plan].position else { return Ok(()) };
        let Some(chance) = self.desk.option_chance(&position.legs.reversed(), true) else { return Ok(()) };
        if self.is_worth_closing(&position.legs, chance.best)? { self.meet_exits(plan, &chance) } else { Ok(()) }
    }

    /// Holding a spread to expiry never costs more than its worst payoff, so no exit pays more.
    pub(super) fn is_worth_closing(&self, legs: &Legs, price: Price) -> Result<bool, Overflow> {
        if legs.single().is_some() {
            return Ok(true);
        }
        let cost = price.times(legs.scale())?;
        Ok(worst_payoff(legs, &self.desk.market)?.is_none_or(|worst| cost <= -worst))
    }

    fn meet_exits(&mut self, plan: usize, chance: &Chance) -> Result<(), Overflow> {
        let model = self.desk.settings.fill;
        let Some(position) = &mut self.desk.plans[plan].position else { return Ok(()) };
        let exit = position.exit.as_mut().and_then(|order| Some((order.reason, order.meet(chance, model)?)));
        let is_market = exit.is_some_and(|(_, execution)| execution.slips);
        if !is_market && self.meet_stop(plan, chance, exit.is_some() || self.reaches_target(plan, chance))? {
            return Ok(());
        }
        let Some((reason, execution)) = exit else { return self.meet_targets(plan, chance) };
        if let Some(position) = &mut self.desk.plans[plan].position {
            position.exit = None;
        }
        self.fill_exit(plan, self.units_for(plan, None)?, reason, execution, chance)
    }

    fn reaches_target(&self, plan: usize, chance: &Chance) -> bool {
        let targets = self.desk.plans[plan].position.iter().flat_map(|position| &position.targets);
        chance.is_inside_bar() && targets.filter_map(Target::level).any(|level| chance.best <= -level)
    }

    /// Gives whether the stop of shares or coins was reached, and so filled.
    fn meet_stop(&mut self, plan: usize, chance: &Chance, reaches_target: bool) -> Result<bool, Overflow> {
        let shares = self.desk.plans[plan].position.as_ref().filter(|position| !position.legs.has_options());
        let Some(position) = shares else { return Ok(false) };
        let Some(stop) = position.stop_against(chance).filter(|stop| chance.worst >= -*stop) else { return Ok(false) };
        // A stop may lie above the limit that a bar has just fallen to, or above the whole bar.
        let highest = if position.last_entered == self.desk.now { position.last_fill } else { -chance.best };
        if reaches_target && chance.is_inside_bar() {
            let name = &self.desk.plans[plan].code.name;
            self.receipt("ambiguous_bar", format!("{name}: one bar reached both the stop and a target, and the stop was taken; finer data would tell which came first"));
        }
        let execution = Execution { price: chance.price.unwrap_or(-stop.min(highest)), slips: true };
        self.fill_exit(plan, self.units_for(plan, None)?, Reason::Stop, execution, chance)?;
        Ok(true)
    }

    /// The nearest target fills first.
    fn meet_targets(&mut self, plan: usize, chance: &Chance) -> Result<(), Overflow> {
        let model = self.desk.settings.fill;
        let Some(position) = &mut self.desk.plans[plan].position else { return Ok(()) };
        let mut reached: Vec<(Price, usize, Option<Execution>)> = Vec::new();
        for (place, target) in position.targets.iter_mut().enumerate() {
            let (limit, execution) = match target {
                // A bar that began before the entry may have reached the level before it too.
                Target::Resting(_) | Target::Watching(_) if chance.time < position.last_entered => continue,
                Target::Resting(terms) => (terms.limit, terms.meet(chance, model)),
                Target::Sent(order) => (Limit::Market, order.meet(chance, model)),
                Target::Watching(level) if chance.best <= -*level => {
                    reached.push((*level, place, None));
                    continue;
                }
                _ => continue,
            };
            if let Some(execution) = execution {
                reached.push((limit.written(Side::Sell).unwrap_or(-execution.price), place, Some(execution)));
            }
        }
        reached.sort_by_key(|(level, place, _)| (*level, *place));
        for (_, place, execution) in reached {
            let Some(position) = &mut self.desk.plans[plan].position else { break };
            if let Some(execution) = execution {
                position.targets[place] = Target::Done;
                self.fill_exit(plan, self.units_for(plan, Some(place))?, Reason::Tp, execution, chance)?;
            } else {
                position.targets[place] = Target::Reached;
            }
        }
        Ok(())
    }

    fn match_share_entries(&mut self, plan: usize, meeting: &Meeting) -> Result<(), Overflow> {
        for place in 0..meeting.events.len() {
            let Some(chance) = meeting.chance(place, Side::Buy, &self.desk) else { continue };
            let deadline = self.entry_deadline(plan);
            let is_in_time = if chance.is_inside_bar() { self.desk.now <= deadline } else { chance.time < deadline };
            if !is_in_time || !self.meet_entries(plan, Some(chance))? {
                continue;
            }
            if self.desk.plans[plan].position.as_ref().is_some_and(|position| position.legs.has_options()) {
                continue;
            }
            // The new stop is live at once, and a target only from a bar's open.
            match meeting.chance(place, Side::Sell, &self.desk) {
                Some(exit) if meeting.pass == Pass::BarOpens => self.meet_exits(plan, &exit)?,
                Some(exit) => drop(self.meet_stop(plan, &exit, false)?),
                None => {}
            }
            if let Some(high) = meeting.high(place, &self.desk) {
                self.trail(plan, high);
            }
            self.match_share_exits(plan, meeting, place + 1)?;
        }
        Ok(())
    }

    fn match_option_entries(&mut self, plan: usize) -> Result<(), Overflow> {
        if self.desk.now >= self.entry_deadline(plan) {
            return Ok(());
        }
        for place in (0..self.desk.plans[plan].entries.len()).rev() {
            let (state, market) = (&self.desk.plans[plan], &self.desk.market);
            let (origin, EntryState::AwaitingChain(arrival)) =
                (state.entries[place].origin, &state.entries[place].state)
            else {
                continue;
            };
            if market.chain(state.code.exec).next().is_some() {
                match self.make_entry(plan, origin, *arrival)? {
                    Some(entry) => self.desk.plans[plan].entries[place].state = EntryState::Working(entry),
                    None => drop(self.desk.plans[plan].entries.remove(place)),
                }
            }
        }
        self.meet_entries(plan, None).map(drop)
    }

    /// Offers a chance to the entries of shares or, without one, the book to those of options. Gives
    /// whether any filled.
    fn meet_entries(&mut self, plan: usize, share_chance: Option<Chance>) -> Result<bool, Overflow> {
        let (model, mut place, mut has_filled) = (self.desk.settings.fill, 0, false);
        while let Some(entry) = self.desk.plans[plan].entries.get(place) {
            let chance = match &entry.state {
                EntryState::Working(entry) if !entry.legs.has_options() => share_chance,
                EntryState::Working(entry) if share_chance.is_none() => self.desk.option_chance(&entry.legs, false),
                _ => None,
            };
            let entries = &mut self.desk.plans[plan].entries;
            if let (Some(chance), EntryState::Working(working)) = (chance, &mut entries[place].state)
                && let Some(execution) = working.order.meet(&chance, model)
                && let Entry { origin, state: EntryState::Working(working) } = entries.remove(place)
            {
                has_filled |= self.fill_entry(plan, origin, &working, execution, &chance)?;
            } else {
                if let Some(chance) = chance.filter(|_| self.why.is_some()) {
                    self.watch_unfilled(plan, place, &chance);
                }
                place += 1;
            }
        }
        Ok(has_filled)
    }

    fn entry_deadline(&self, plan: usize) -> Timestamp {
        self.desk.plans[plan].deadline.min(self.desk.windows.next_end())
    }
}
