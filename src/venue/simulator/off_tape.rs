//! The orders that fill at a price which no coming event offers: the close, or the last price.

use super::Simulator;
use super::matching::{Outcome, is_worth_closing};
use super::opportunity::{Opportunity, Source};
use crate::market::{Leg, Price, Timestamp, Volume};
use crate::series::Market;
use crate::venue::{Client, Costs, Execution, Kind, Order, OrderId};

impl Simulator {
    pub(super) fn match_at_close(&mut self, client: &mut impl Client) -> Outcome {
        while !self.at_close.is_empty() {
            let (orders, costs) = (std::mem::take(&mut self.at_close), self.costs);
            self.fill_in_turn(orders, client, |order, market, now| {
                let day = order.legs.single().and_then(|leg| market[leg.symbol].today.as_ref());
                // No event shows the size of the closing auction, and only a daily bar bounds it.
                let source =
                    Source::Bar(day.filter(|day| day.bar.is_daily()).map_or(Volume::UNKNOWN, |day| day.bar.volume));
                match order.kind {
                    Kind::LastPrice(time) => {
                        Some(Opportunity::at(time, source, price_as_of(order, time, &costs, market)?))
                    }
                    _ if now > order.until => None,
                    _ => Some(Opportunity::at(now, source, order.legs.net(|_| Some(day?.bar.close))?)),
                }
            })?;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn match_at_once(&mut self, client: &mut impl Client) -> Outcome {
        let orders = std::mem::take(&mut self.at_once);
        self.fill_in_turn(orders, client, |order, market, now| {
            let last = |leg: &Leg| market[leg.symbol].spot.filter(|_| !market.is_stale(leg.symbol));
            Some(Opportunity::at(now, Source::LastPrice, order.legs.net(last).filter(|_| now < order.until)?))
        })
    }

    /// Exits go first.
    fn fill_in_turn(
        &mut self,
        mut orders: Vec<OrderId>,
        client: &mut impl Client,
        opportunity: impl Fn(&Order, &Market, Timestamp) -> Option<Opportunity>,
    ) -> Outcome {
        orders.sort_by_cached_key(|id| {
            let is_entry = self.groups[id.owner.index()].find(*id).is_some_and(|working| working.order.role.may_open());
            (is_entry, client.place_in_line(id.owner, is_entry))
        });
        for id in orders {
            let Some(order) = self.groups[id.owner.index()].find(id).map(|working| &working.order) else { continue };
            if let Some(offer) = opportunity(order, client.market(), client.now())
                && is_worth_closing(&order.legs, offer.best, client.market())?
            {
                self.fill(id, Execution { price: offer.best, slips: true }, &offer, false, client)?;
            }
        }
        Ok(())
    }
}

/// The last bid or price of each leg, if none was stale at that time.
fn price_as_of(order: &Order, time: Timestamp, costs: &Costs, market: &Market) -> Option<Price> {
    order.legs.net(|leg| {
        // Legs that printed later, but never together, have no price as of that time.
        let instrument = &market[leg.symbol];
        let is_later = (instrument.quote_tick > 0 && instrument.quote_time > time)
            || (instrument.spot.is_some() && instrument.spot_time > time);
        let far = market.live_far_side(leg, order.legs.single().is_none(), time).filter(|_| !is_later)?;
        Some(costs.paid(leg, far, market, time))
    })
}
