//! Matches working orders against a tick: bars' opens first, and exits before entries.

use std::ops::Range;

use smallvec::SmallVec;

use super::opportunity::{Opportunity, SymbolEvents};
use super::{Group, Simulator, Working};
use crate::market::{Event, Legs, Overflow, Price, Side, rarely};
use crate::series::{Market, worst_payoff};
use crate::venue::{Client, Execution, Kind, Order, OrderId, Owner, Report, Role};

/// An owner whose orders a tick concerns, with the events of the symbol that does.
pub struct Turn {
    owner: Owner,
    events: Range<usize>,
    /// By which it was last sorted.
    place: (i64, u32),
}

pub type Outcome<T = ()> = Result<T, Overflow>;

impl Simulator {
    /// Each pass takes the opens of bars, or else all the rest.
    #[inline(always)]
    pub(super) fn match_shares(&mut self, tick: &[Event], passes: &[bool], client: &mut impl Client) -> Outcome {
        let mut turns = std::mem::take(&mut self.turns);
        self.list_turns(&mut turns, tick, true, client.market());
        for &is_open_of_bar in passes {
            let events_of = |turn: &Turn| SymbolEvents::new(&tick[turn.events.clone()], is_open_of_bar);
            sort(&mut turns, false, client);
            for turn in &turns {
                let group = &self.groups[turn.owner.index()];
                if group.peak.is_some() || group.closing().next().is_some() {
                    self.match_share_exits(turn.owner, events_of(turn), 0, client)?;
                }
            }
            if self.has_new_entry {
                rarely(|| self.list_turns(&mut turns, tick, true, client.market()));
            }
            sort(&mut turns, true, client);
            for turn in &turns {
                if self.groups[turn.owner.index()].has_entries() {
                    self.match_rivals_and_entries(turn.owner, events_of(turn), client)?;
                }
            }
            // Most orders fill at the open, and leave the rest of the bar nothing to meet.
            let is_done = |group: &Group| group.orders.is_empty() && group.peak.is_none();
            if !self.has_new_entry && turns.iter().all(|turn| is_done(&self.groups[turn.owner.index()])) {
                break;
            }
        }
        turns.clear();
        self.turns = turns;
        Ok(())
    }

    pub(super) fn match_options(&mut self, tick: &[Event], client: &mut impl Client) -> Outcome {
        let mut turns = std::mem::take(&mut self.turns);
        self.list_turns(&mut turns, tick, false, client.market());
        let is_quoted = |(_, symbol): &mut (Owner, _)| client.market().chain(*symbol).next().is_some();
        let quoted: Vec<Owner> = self.awaiting_chain.extract_if(.., is_quoted).map(|(owner, _)| owner).collect();
        turns.extend(quoted.iter().map(|&owner| Turn { owner, events: 0..0, place: (0, 0) }));
        sort(&mut turns, false, client);
        for &Turn { owner, .. } in &turns {
            let closing = self.groups[owner.index()].closing().map(|working| &working.order.legs).next();
            let (market, now) = (client.market(), client.now());
            if let Some(legs) = closing.filter(|legs| legs.has_options())
                && let Some(offer) = Opportunity::of_options(legs, true, &self.costs, market, now)
                && is_worth_closing(legs, offer.best, market)?
            {
                self.meet_exits(owner, &offer, client)?;
            }
        }
        if self.has_new_entry {
            self.list_turns(&mut turns, tick, false, client.market());
        }
        sort(&mut turns, true, client);
        for &Turn { owner, .. } in &turns {
            if quoted.contains(&owner) {
                self.report(Report::ChainQuoted(owner), client)?;
            }
            let costs = self.costs;
            self.meet_entries(owner, false, client, |Order { legs, role, .. }, client| {
                legs.has_options().then(|| {
                    Opportunity::of_options(legs, *role == Role::Roll, &costs, client.market(), client.now())
                })?
            })?;
        }
        turns.clear();
        self.turns = turns;
        Ok(())
    }

    /// Adds the owners of the symbols that have left their bands. One may come twice, until they are sorted.
    #[inline(always)]
    fn list_turns(&mut self, turns: &mut Vec<Turn>, tick: &[Event], is_for_shares: bool, market: &Market) {
        self.relist();
        self.has_new_entry = false;
        let is_outside =
            |event: &Event| self.listings.all.get(event.symbol.index()).is_some_and(|it| !it.band.holds(event, market));
        let mut end = 0;
        while let Some(found) = tick[end..].iter().position(is_outside).map(|index| end + index) {
            let is_alike = |event: &&Event| event.symbol == tick[found].symbol;
            let start = found - tick[end..found].iter().rev().take_while(is_alike).count();
            end = found + 1 + tick[found + 1..].iter().take_while(is_alike).count();
            if !(is_for_shares && market[tick[found].symbol].option.is_some()) {
                for &owner in &self.listings.all[tick[found].symbol.index()].owners {
                    turns.push(Turn { owner, events: start..end, place: (0, 0) });
                }
            }
        }
    }

    pub(super) fn match_share_exits(
        &mut self,
        owner: Owner,
        events: SymbolEvents,
        from: usize,
        client: &mut impl Client,
    ) -> Outcome {
        for index in from..events.len() {
            if let Some(offer) = self.exit_opportunity(owner, events, index, client.market()) {
                self.meet_exits(owner, &offer, client)?;
            }
            self.follow_peak(owner, events, index, client)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn exit_opportunity(
        &self,
        owner: Owner,
        events: SymbolEvents,
        index: usize,
        market: &Market,
    ) -> Option<Opportunity> {
        let legs = &self.groups[owner.index()].closing().next()?.order.legs;
        events.opportunity(index, legs.shares()?.side(), market)
    }

    #[inline(always)]
    pub(super) fn follow_peak(
        &mut self,
        owner: Owner,
        events: SymbolEvents,
        index: usize,
        client: &mut impl Client,
    ) -> Outcome {
        let Some((symbol, peak)) = self.groups[owner.index()].peak else { return Ok(()) };
        let Some(price) = events.peak(index, Side::paying(peak), client.market()).filter(|price| *price > peak) else {
            return Ok(());
        };
        self.edit(owner).peak = Some((symbol, price));
        self.report(Report::Peak(owner, price), client)
    }

    #[inline(always)]
    pub(super) fn meet_exits(&mut self, owner: Owner, offer: &Opportunity, client: &mut impl Client) -> Outcome {
        let model = self.model;
        let group = self.edit(owner);
        let exit = group.orders.iter_mut().find(|working| working.order.role == Role::Exit);
        let exit = exit.and_then(|exit| Some((exit.order.id, exit.meet(offer, model)?)));
        if !exit.is_some_and(|(_, execution)| execution.slips) {
            let reaches_target =
                exit.is_some() || group.closing().filter_map(Working::level).any(|level| offer.best <= level);
            if self.meet_stop(owner, offer, reaches_target && offer.is_inside_bar(), client)? {
                return Ok(());
            }
        }
        match exit {
            Some((id, execution)) => self.fill(id, execution, offer, false, client).map(drop),
            None => self.meet_targets(owner, offer, client),
        }
    }

    /// Gives whether a stop on shares or coins was reached.
    pub(super) fn meet_stop(
        &mut self,
        owner: Owner,
        offer: &Opportunity,
        is_ambiguous: bool,
        client: &mut impl Client,
    ) -> Outcome<bool> {
        let group = &self.groups[owner.index()];
        let is_stop = |working: &&Working| working.order.role == Role::Stop && !working.order.legs.has_options();
        let Some(working) = group.orders.iter().find(is_stop) else { return Ok(false) };
        // A bar meets the stop that stood at its start. Only an entry's stop is live at once, in the bar of that entry.
        let entered = group.last_entry.filter(|(time, _)| offer.is_inside_bar() && *time > offer.time);
        let time = entered.map_or(offer.time, |(time, _)| time);
        let Some(stop) = working.stop_at(time).filter(|stop| offer.worst >= *stop) else { return Ok(false) };
        // A stop may lie above the limit that a bar has just fallen to, or above the whole bar.
        let best = entered.filter(|(time, _)| *time == client.now()).map_or(offer.best, |(_, price)| -price);
        let execution = Execution { price: offer.price.unwrap_or(stop.max(best)), slips: true };
        self.fill(working.order.id, execution, offer, is_ambiguous, client).map(|_| true)
    }

    /// The nearest target fills first.
    fn meet_targets(&mut self, owner: Owner, offer: &Opportunity, client: &mut impl Client) -> Outcome {
        let mut reached = SmallVec::<[(Price, OrderId, Option<Execution>); 2]>::new();
        for target in self.groups[owner.index()].orders.iter_mut().filter(|it| it.order.role == Role::Target) {
            let (id, execution) = (target.order.id, target.meet(offer, self.model));
            match (target.order.kind, execution) {
                (_, Some(execution)) => reached.push((target.level().unwrap_or(execution.price), id, Some(execution))),
                (Kind::Touch(level), _) if target.has_arrived_for(offer) && offer.best <= level => {
                    reached.push((level, id, None));
                }
                _ => {}
            }
        }
        reached.sort_by_key(|(level, ..)| -*level);
        for (_, id, execution) in reached {
            match execution {
                Some(execution) => drop(self.fill(id, execution, offer, false, client)?),
                None if self.remove(id) => self.report(Report::Touched(id), client)?,
                None => {}
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn sort(turns: &mut Vec<Turn>, is_entry: bool, client: &impl Client) {
    if turns.len() > 1 {
        turns.iter_mut().for_each(|turn| turn.place = client.place_in_line(turn.owner, is_entry));
        turns.sort_by_key(|turn| (turn.place, turn.owner));
        turns.dedup_by_key(|turn| turn.owner);
    }
}

/// Holding a spread to expiry never costs more than its worst payoff, so no exit pays more.
pub fn is_worth_closing(closing: &Legs, price: Price, market: &Market) -> Outcome<bool> {
    if closing.single().is_some() {
        return Ok(true);
    }
    let cost = price.times(closing.scale())?;
    Ok(worst_payoff(&closing.reversed(), market)?.is_none_or(|worst| cost <= -worst))
}
