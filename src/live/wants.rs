//! What should be at the broker for the Session's orders. Pure functions.
//!
//! Brokers reserve the shares of an open sale, and refuse an order that is opposite another in its symbol. So a
//! position is sliced among the orders that close it, one side is there at a time, and what has no room is watched here.

use indexmap::IndexMap;

use super::book::{Book, Working};
use super::broker::{Holding, Listing, Order};
use super::entry::Sending;
use crate::market::{Duration, Price, Quantity, SessionHours, Side, Symbol, Timestamp};
use crate::venue::{Kind, Owner, Role};

/// How long before the close an order for it is sent; or else one for the market.
pub const CLOSING_ORDERS: Duration = Duration::minutes(11);
pub const LAST_ORDERS: Duration = Duration::minutes(1);
/// How long after the close the auction's reports are waited for.
pub const LAST_REPORTS: Duration = Duration::minutes(5);
/// How long a stop makes way for a limit that the market has reached.
pub const MAKING_WAY: Duration = Duration::seconds(10);
/// After so many refusals, a limit is no longer paired with a stop.
const PAIR_TRIES: usize = 2;

pub struct Moment<'a> {
    pub now: Timestamp,
    /// Those of the open Session.
    pub hours: Option<SessionHours>,
    pub listings: &'a IndexMap<Symbol, Listing>,
    /// What the broker holds, where that is not what the books say.
    pub held: &'a IndexMap<Symbol, Quantity>,
    /// Whether an order must wait a little after a refusal.
    pub is_resting: &'a dyn Fn(&Working) -> bool,
}

/// Orders that can get in each other's way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Shares(Symbol),
    Options(Owner),
}

impl Group {
    pub fn of(working: &Working) -> Self {
        if working.order.legs.has_options() {
            Self::Options(working.order.id.owner)
        } else {
            Self::Shares(working.legs[0].symbol.clone())
        }
    }
}

/// They have no ids yet.
pub fn wants(book: &Book, moment: &Moment) -> IndexMap<Group, Vec<Sending>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for working in book.working.values().filter(|working| moment.is_live(working)) {
        groups.entry(Group::of(working)).or_default().push(working);
    }
    let of_group = |(group, mut orders): (Group, Vec<&Working>)| {
        orders.sort_by_key(|working| working.order.role.may_open());
        let is_urgent = |working: &Working| match working.order.kind {
            Kind::Limit(_) => working.order.legs.has_options() && working.order.role.may_open(),
            _ => working.is_urgent(),
        };
        let resting = moment.lay_out(&orders, &is_urgent);
        let has_no_room = |working: &Working| resting.iter().all(|want| want.number != working.order.id.number);
        let is_reached = |working: &Working| working.reached.is_some_and(|time| moment.now < time + MAKING_WAY);
        (group, moment.lay_out(&orders, &|working| is_urgent(working) || (is_reached(working) && has_no_room(working))))
    };
    groups.into_iter().map(of_group).collect()
}

impl Moment<'_> {
    fn is_live(&self, working: &Working) -> bool {
        let (order, now) = (&working.order, self.now);
        let is_in_time = self.hours.is_some_and(|hours| match order.kind {
            Kind::OnClose if self.is_for_auction(working) => {
                (hours.close - CLOSING_ORDERS..hours.close + LAST_REPORTS).contains(&now)
            }
            Kind::OnClose => (hours.close - LAST_ORDERS..hours.close).contains(&now),
            _ => (hours.open.max(order.arrival.time())..hours.close.min(order.until)).contains(&now),
        });
        let has_terms = match order.kind {
            Kind::Market | Kind::OnClose | Kind::Limit(_) => true,
            // The owner of a stop on options sets it off.
            Kind::Stop(_) => !order.legs.has_options(),
            Kind::Touch(_) | Kind::Unpriced | Kind::LastPrice(_) => false,
        };
        has_terms
            && (is_in_time || order.is_standing)
            && working.is_admitted
            && !working.is_ending
            && !(self.is_resting)(working)
    }

    fn listing(&self, working: &Working) -> Option<&Listing> {
        self.listings.get(&working.legs[0].symbol).filter(|_| !working.order.legs.has_options())
    }

    fn is_for_auction(&self, working: &Working) -> bool {
        working.order.kind == Kind::OnClose
            && working.refusals.is_empty()
            && self.listing(working).is_some_and(|it| it.on_close)
    }

    /// `orders` are of one group, with those that close first.
    fn lay_out(&self, orders: &[&Working], is_urgent: &dyn Fn(&Working) -> bool) -> Vec<Sending> {
        let urgent = orders.iter().find(|working| is_urgent(working));
        let Some(side) = urgent.or(orders.first()).map(|working| side_of(working)) else { return Vec::new() };
        let mut own = IndexMap::<Owner, Vec<&Working>>::new();
        let (mut wants, mut held) = (Vec::new(), self.held.clone());
        for &working in orders.iter().filter(|working| side_of(working) == side) {
            match working.order.role.may_open() {
                true => wants.push(self.want(working, working.order.legs.units(), None)),
                false => own.entry(working.order.id.owner).or_default().push(working),
            }
        }
        let closing = own.into_values().flat_map(|closers| self.slices(closers, is_urgent, &mut held));
        Vec::from_iter(closing).into_iter().chain(wants).collect()
    }

    /// Shares one position among the orders that close it: the urgent, each limit from the nearest, and the stop.
    fn slices(
        &self,
        mut closers: Vec<&Working>,
        is_urgent: &dyn Fn(&Working) -> bool,
        held: &mut IndexMap<Symbol, Quantity>,
    ) -> Vec<Sending> {
        let stop = closers.iter().copied().find(|working| working.order.role == Role::Stop);
        // The position is at least as large as its largest order, which is the stop unless that is missing.
        let mut left = closers.iter().map(|working| working.order.legs.units()).max().unwrap_or_default();
        // A stop that was hit is an exit, which leaves no room for a target that a late fill has brought.
        if stop.is_none() && closers.iter().any(|it| it.order.role == Role::Exit && it.order.kind == Kind::Market) {
            closers.retain(|working| working.order.role != Role::Target);
        }
        // Never more than the broker has, which would open a position.
        for leg in closers
            .iter()
            .flat_map(|working| working.legs.iter().map(|leg| (leg, working.order.legs.units())))
            .take(closers[0].legs.len())
        {
            let (Holding { symbol, qty }, units) = leg;
            if let Some(held) = held.get_mut(symbol) {
                let there = if (held.0 > 0) == (qty.0 < 0) { held.abs() } else { Quantity::ZERO };
                let most = Quantity(there.0 / (qty.0.abs() / units.0)).min(left);
                (*held, left) = (*held + Quantity(most.0 * (qty.0 / units.0)), most);
            }
        }
        closers.sort_by_key(|working| match working.order.kind {
            _ if is_urgent(working) => (0, Price::ZERO),
            Kind::Limit(limit) => (1, -limit),
            _ => (2, Price::ZERO),
        });
        let mut wants = Vec::new();
        for working in closers {
            let beside = stop.filter(|_| matches!(working.order.kind, Kind::Limit(_)) && !is_urgent(working));
            let units = working.order.legs.units().min(left);
            if units > Quantity::ZERO && beside.is_none_or(|stop| self.can_pair(working, stop)) {
                wants.push(self.want(working, units, beside));
                left -= units;
            }
        }
        wants
    }

    fn can_pair(&self, limit: &Working, stop: &Working) -> bool {
        let is_beyond =
            matches!((limit.order.kind, stop.order.kind), (Kind::Limit(limit), Kind::Stop(stop)) if limit < stop);
        is_beyond && limit.refusals.len() < PAIR_TRIES && self.listing(limit).is_some_and(|listing| listing.pairs)
    }

    fn want(&self, working: &Working, units: Quantity, stop: Option<&Working>) -> Sending {
        let (order, all) = (&working.order, working.order.legs.units());
        let written = |price: Price| if working.legs.len() == 1 { price.abs() } else { price };
        let legs = working.legs.iter().map(|leg| Holding { qty: Quantity(leg.qty.0 / all.0 * units.0), ..leg.clone() });
        let order = Order {
            id: String::new(),
            legs: legs.collect(),
            limit: if let Kind::Limit(limit) = order.kind { Some(written(limit)) } else { None },
            stop: if let Kind::Stop(stop) = stop.unwrap_or(working).order.kind { Some(written(stop)) } else { None },
            on_close: self.is_for_auction(working),
            standing: order.is_standing || stop.is_some(),
        };
        Sending { order, units, number: working.order.id.number, stop_number: stop.map(|stop| stop.order.id.number) }
    }
}

/// Among options, what opens is opposite what closes.
fn side_of(working: &Working) -> Side {
    match working.order.legs.shares() {
        Some(leg) => leg.side(),
        None if working.order.role.may_open() => Side::Buy,
        None => Side::Sell,
    }
}
