//! One order in the simulator: whether it fills at an opportunity, and between which prices it cannot.

use serde::{Deserialize, Serialize};

use super::opportunity::Opportunity;
use crate::market::{Price, Timestamp};
use crate::series::Market;
use crate::venue::{Arrival, Change, Execution, Kind, Order, PriceBand};

/// When a resting limit order fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FillModel {
    /// Once the market trades through its limit.
    #[serde(rename = "strict-cross-v1")]
    StrictCross,
    /// Once the market reaches its limit.
    #[serde(rename = "touch-v1")]
    Touch,
    /// As `StrictCross`, but a market order in shares or coins fills at once at the last price, which nobody can trade at.
    #[serde(rename = "last-price-v1")]
    LastPrice,
}

#[derive(Clone, Debug)]
pub struct Working {
    pub order: Order,
    /// A new price on its way to the market, and whether it will be fresh there.
    amendment: Option<(Kind, Arrival, bool)>,
    /// A stop's earlier prices, each with the time from which it stood.
    earlier_stops: Vec<(Timestamp, Price)>,
}

impl Working {
    pub fn new(order: Order) -> Self {
        Self { order, amendment: None, earlier_stops: Vec::new() }
    }

    /// Standing limits count as new in the morning, and so gain from a gap. Gives whether this one has changed.
    pub fn open_session(&mut self) -> bool {
        if !self.earlier_stops.is_empty() {
            self.earlier_stops.clear();
            self.order.arrival = Arrival::at(Timestamp::EARLIEST);
        }
        // A new price that no event met last night has arrived all the same.
        let is_amended = self.amendment.is_some();
        self.take_amendment();
        is_amended | (matches!(self.order.kind, Kind::Limit(_)) && !std::mem::replace(&mut self.order.is_fresh, true))
    }

    pub fn amend(&mut self, change: Change, market: &Market, now: Timestamp) {
        match (change, self.order.kind) {
            (Change::Size(legs), _) => self.order.legs = legs,
            (Change::Until(until), _) => self.order.until = until,
            (Change::Arrival(arrival), _) => {
                self.take_amendment();
                self.order.arrival = arrival;
            }
            (Change::Price(kind @ Kind::Stop(_), arrival), Kind::Stop(old)) => {
                self.earlier_stops.push((self.order.arrival.time(), old));
                (self.order.kind, self.order.arrival) = (kind, arrival);
            }
            (Change::Price(kind @ Kind::LastPrice(_), _), _) => (self.order.kind, self.amendment) = (kind, None),
            (Change::Price(kind, arrival), _) => {
                self.take_amendment();
                // A limit that moves across the market takes its price; one that stays behind it goes on resting.
                let far = self.order.legs.net(|leg| market.far_side(leg, true, now));
                let crosses = matches!((kind, far), (Kind::Limit(limit), Some(far)) if far <= limit);
                let is_fresh = crosses || self.order.is_fresh || self.order.kind == Kind::Unpriced;
                self.amendment = Some((kind, arrival, is_fresh));
            }
        }
    }

    fn take_amendment(&mut self) {
        if let Some(terms) = self.amendment.take() {
            (self.order.kind, self.order.arrival, self.order.is_fresh) = terms;
        }
    }

    pub fn has_arrived_for(&self, offer: &Opportunity) -> bool {
        self.order.arrival.meets(offer.time, offer.is_bar)
    }

    /// For any order but the stop of a position.
    #[inline(always)]
    pub fn meet(&mut self, offer: &Opportunity, model: FillModel) -> Option<Execution> {
        if self.amendment.is_some_and(|(_, arrival, _)| arrival.meets(offer.time, offer.is_bar)) {
            self.take_amendment();
        }
        if !self.has_arrived_for(offer) {
            return None;
        }
        let is_fresh = std::mem::take(&mut self.order.is_fresh);
        let price = match (self.order.kind, offer.price) {
            (Kind::Market, price) => price,
            (Kind::Limit(limit), Some(price)) if is_fresh && price <= limit => Some(price),
            (Kind::Limit(limit), _) => {
                (offer.best < limit || (offer.best == limit && model == FillModel::Touch)).then_some(limit)
            }
            (Kind::Stop(stop), price) => (offer.worst >= stop).then(|| price.unwrap_or(stop)),
            _ => None,
        };
        // What is left of a limit that took the market's price may take it again.
        self.order.is_fresh = is_fresh && price.is_some() && price == offer.price;
        price.map(|price| Execution { price, slips: !matches!(self.order.kind, Kind::Limit(_)) })
    }

    /// The price that a stop had at that time.
    pub fn stop_at(&self, time: Timestamp) -> Option<Price> {
        let Kind::Stop(latest) = self.order.kind else { return None };
        let stops = self.earlier_stops.iter().copied().chain([(self.order.arrival.time(), latest)]);
        stops.rev().find(|(since, _)| *since <= time).map(|(_, stop)| stop)
    }

    /// The signed price at which a standing target waits.
    pub fn level(&self) -> Option<Price> {
        match self.order.kind {
            Kind::Limit(level) | Kind::Touch(level) if self.order.is_standing => Some(level),
            _ => None,
        }
    }

    pub fn band(&self) -> PriceBand {
        if self.amendment.is_some() && !self.order.legs.has_options() { PriceBand::CLOSED } else { self.order.band() }
    }
}

impl Order {
    #[inline(always)]
    pub(super) fn band(&self) -> PriceBand {
        let side = self.legs[0].side();
        match (self.kind, self.legs.has_options()) {
            // The owner of a stop on options sets it off.
            (Kind::Stop(_), true) => PriceBand::OPEN,
            (_, true) => PriceBand::CLOSED,
            (Kind::Limit(limit), _) if !self.is_fresh => PriceBand::paying_more_than(side, limit),
            (Kind::OnClose, _) => PriceBand::OPEN,
            (Kind::Touch(level), _) => PriceBand::paying_more_than(side, level),
            (Kind::Stop(stop), _) => PriceBand::paying_less_than(side, stop),
            _ => PriceBand::CLOSED,
        }
    }
}
