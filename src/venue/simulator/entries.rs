//! Matches the orders that open or add to a position.

use super::matching::Outcome;
use super::opportunity::{Opportunity, SymbolEvents};
use super::{Simulator, Working};
use crate::market::{Price, Side};
use crate::venue::{Client, Kind, Order, Owner};

impl Simulator {
    /// Of opposite entries that one bar reaches, the one nearer its open goes first.
    #[inline(always)]
    pub(super) fn match_rivals_and_entries(
        &mut self,
        owner: Owner,
        events: SymbolEvents,
        client: &mut impl Client,
    ) -> Outcome {
        let mut is_ambiguous = false;
        if self.has_shorts
            && let Some((symbol, _)) = events.inside_of_bar()
            && let Some((side, distance)) = self.reached_entry(owner, events, client)
        {
            for rival in self.listings.all[symbol.index()].owners.clone() {
                match self.reached_entry(rival, events, client).filter(|(other, _)| *other != side) {
                    Some((_, nearer)) if nearer < distance => self.match_share_entries(rival, events, true, client)?,
                    Some(_) => is_ambiguous = true,
                    None => {}
                }
            }
        }
        self.match_share_entries(owner, events, is_ambiguous, client)
    }

    /// The side of an entry that would fill inside a bar, and how far it lies from the open.
    fn reached_entry(&self, owner: Owner, events: SymbolEvents, client: &impl Client) -> Option<(Side, Price)> {
        let entries = self.groups[owner.index()]
            .orders
            .iter()
            .filter(|it| it.order.role.may_open() && !it.order.legs.has_options());
        entries.clone().find_map(|entry| {
            let side = entry.order.legs[0].side();
            let execution = entry.clone().meet(&events.opportunity(0, side, client.market())?, self.model)?;
            Some((side, (execution.price.abs() - events.inside_of_bar()?.1.open).abs()))
        })
    }

    fn match_share_entries(
        &mut self,
        owner: Owner,
        events: SymbolEvents,
        is_ambiguous: bool,
        client: &mut impl Client,
    ) -> Outcome {
        for index in 0..events.len() {
            let has_filled = self.meet_entries(owner, is_ambiguous, client, |Order { legs, .. }, client| {
                events.opportunity(index, legs.first().filter(|_| !legs.has_options())?.side(), client.market())
            })?;
            if !has_filled {
                continue;
            }
            // The new stop is live at once, and a target only from a bar's open.
            match (self.exit_opportunity(owner, events, index, client.market()), events.inside_of_bar()) {
                (Some(offer), _) if events.is_open_of_bar => self.meet_exits(owner, &offer, client)?,
                // The open came before the entry, and the close after it.
                (Some(offer), Some((_, bar))) if offer.worst.abs() == bar.open => {
                    let worst = Side::paying(offer.worst).signed(bar.close);
                    self.meet_stop(owner, &Opportunity { worst, ..offer }, false, client)?;
                }
                (Some(offer), _) => drop(self.meet_stop(owner, &offer, false, client)?),
                (None, _) => {}
            }
            self.follow_peak(owner, events, index, client)?;
            self.match_share_exits(owner, events, index + 1, client)?;
        }
        Ok(())
    }

    /// Gives whether any filled.
    #[inline(always)]
    pub(super) fn meet_entries(
        &mut self,
        owner: Owner,
        is_ambiguous: bool,
        client: &mut impl Client,
        opportunity: impl Fn(&Order, &dyn Client) -> Option<Opportunity>,
    ) -> Outcome<bool> {
        let (model, mut has_filled) = (self.model, false);
        // Orders stand in the order of their numbers. One that is sent meanwhile waits for the next event.
        let (mut met, last) = (0, self.groups[owner.index()].orders.last().map_or(0, |last| last.order.id.number));
        while met < last {
            let is_next =
                |it: &&mut Working| it.order.role.may_open() && (met + 1..=last).contains(&it.order.id.number);
            let Some(entry) = self.edit(owner).orders.iter_mut().find(is_next) else { break };
            let id = entry.order.id;
            met = id.number;
            let until = entry.order.until;
            let is_in_time =
                |offer: &Opportunity| if offer.is_inside_bar() { client.now() <= until } else { offer.time < until };
            let Some(offer) = opportunity(&entry.order, client).filter(is_in_time) else { continue };
            match (entry.meet(&offer, model), entry.order.kind) {
                (Some(execution), _) => has_filled |= self.fill(id, execution, &offer, is_ambiguous, client)?,
                (None, Kind::Limit(limit)) if entry.has_arrived_for(&offer) => {
                    client.missed(id, limit, offer.best, offer.time)
                }
                (None, Kind::Stop(stop)) if entry.has_arrived_for(&offer) => {
                    client.missed(id, stop, offer.worst, offer.time)
                }
                _ => {}
            }
        }
        Ok(has_filled)
    }
}
