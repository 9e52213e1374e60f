//! Fills an order that has met its price, as far as the market and its client allow.

use super::matching::Outcome;
use super::opportunity::{Opportunity, Source};
use super::{Simulator, Working};
use crate::market::Quantity;
use crate::venue::{Arrival, Client, DisplayedSize, Execution, Filled, Kind, OrderId, Report, Role};

impl Simulator {
    /// Gives whether anything filled.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        id: OrderId,
        execution: Execution,
        offer: &Opportunity,
        is_ambiguous: bool,
        client: &mut impl Client,
    ) -> Outcome<bool> {
        // An earlier fill may have cancelled it.
        let Some(Working { order, .. }) = self.groups[id.owner.index()].find(id) else { return Ok(false) };
        let (mut legs, role, kind) = (order.legs.clone(), order.role, order.kind);
        let time = if offer.is_inside_bar() { client.now() } else { offer.time };
        let (offered, mut wanted) = (self.liquidity.units_for(&legs, offer, client.market(), time), legs.units());
        if role.may_open() && offered > Quantity::ZERO {
            wanted = client.most_units(id, execution)?;
            if wanted == Quantity::ZERO {
                self.remove(id);
                return self.report(Report::Rejected(id), client).map(|()| false);
            }
        }
        if offered < wanted && matches!(kind, Kind::Stop(_)) {
            self.trigger(id, client)?;
        }
        let units = offered.min(wanted);
        if units == Quantity::ZERO {
            return Ok(false);
        } else if units == wanted {
            self.remove(id);
        } else if let Some(Working { order: rest, .. }) = self.edit(id.owner).find(id) {
            rest.legs = legs.with_units(wanted - units)?;
            // A bar that began before this part is in the past.
            rest.arrival = rest.arrival.later(Arrival::at(offer.time));
        }
        legs.set_units(units)?;
        let trade = self.costs.trade(&legs, execution, role != Role::Entry, client.market(), time)?;
        if role.may_open() {
            self.groups[id.owner.index()].last_entry = Some((time, trade.net_price()?));
        }
        let shown = if self.liquidity.caps() { DisplayedSize::Capped } else { DisplayedSize::Ignored(offer.shown) };
        if self.liquidity.caps() {
            self.liquidity.take(&trade.legs, offer, client.market(), time);
        }
        let is_at_last_price = matches!(offer.source, Source::LastPrice);
        self.report(Report::Filled(Filled { order: id, trade, time, shown, is_ambiguous, is_at_last_price }), client)?;
        Ok(true)
    }

    /// The rest of a stop that was reached is a market order.
    fn trigger(&mut self, id: OrderId, client: &mut impl Client) -> Outcome {
        if let Some(working) = self.edit(id.owner).find(id) {
            working.order.trigger();
        }
        self.report(Report::Triggered(id), client)
    }
}
