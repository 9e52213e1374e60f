//! Sums the bookings into deals and round trips, each with the positions and stops that stood at the time.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::amount::{self, Amount};
use super::calendar::{self, Time};
use super::market::Market;
use super::orders::{Booking, Fill, Order, Stop};

#[derive(Default)]
pub struct Ledger {
    pub deals: Vec<Deal>,
    pub trips: Vec<Trip>,
    cash: Amount,
    accounts: BTreeMap<String, Account>,
}

/// The legs of an order, filled together.
pub struct Deal {
    pub session: usize,
    pub time: Time,
    pub order: Order,
    pub fills: Vec<Fill>,
    pub before: Account,
    /// All plans and the cash afterwards, with the stop that an entry placed.
    pub after: BTreeMap<String, Account>,
    pub cash: Amount,
}

/// One plan's position, and its result today.
#[derive(Clone, Default)]
pub struct Account {
    /// The quantity and the cost of each symbol, both negative for a short.
    pub legs: BTreeMap<String, (Amount, Amount)>,
    entry_fees: Amount,
    pub realized_today: Amount,
    pub opened: Time,
    pub last_entered: Time,
    /// What the last entry paid for each share.
    pub last_paid: Amount,
    /// Each stop that it has had.
    pub stops: Vec<Stop>,
}

/// A position from its first fill until it is flat.
pub struct Trip {
    pub plan: String,
    /// Its symbol, with 1 for a long or -1 for a short. Empty once it has held an option.
    pub shares: Option<(String, Amount)>,
    pub opened: Time,
    pub closed: Option<Time>,
    pub stops: Vec<Stop>,
}

pub fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_else(|| panic!("{json} is not text"))
}

pub fn list(json: &Value) -> &[Value] {
    json.as_array().unwrap_or_else(|| panic!("{json} is not a list"))
}

impl Ledger {
    pub fn new(bookings: Vec<Booking>, market: &Market) -> Self {
        let mut ledger = Self { cash: market.scenario.settings.cash, ..Self::default() };
        for booking in bookings {
            match booking {
                Booking::Open => ledger.accounts.values_mut().for_each(|account| account.realized_today = 0),
                Booking::Fills { session, time, order, fills } => ledger.deal(session, time, order, fills, market),
                Booking::Stop { plan, stop, follows_fill } => ledger.move_stop(plan, stop, follows_fill, market),
            }
        }
        ledger
    }

    /// An entry's own stop stands from the time of its fill, which for a bar's open is before that of the record.
    fn move_stop(&mut self, plan: String, stop: Stop, follows_fill: bool, market: &Market) {
        let has_stop = |deal: &Deal| market.scenario.document.plan(&plan).has_stop || !deal.before.stops.is_empty();
        let last = self.deals.last_mut().filter(|deal| follows_fill && deal.order.plan == plan);
        let entry = last.filter(|deal| deal.is_entry() && has_stop(deal));
        let stop = Stop { since: entry.as_ref().map_or(stop.since, |entry| entry.time), ..stop };
        let account = self.accounts.get_mut(&plan).expect("a position");
        if account.stops.last().is_none_or(|last| last.pays != stop.pays) {
            account.stops.push(stop);
            self.trips.iter_mut().rfind(|trip| trip.plan == plan).unwrap().stops.push(stop);
        }
        if let Some(entry) = entry {
            entry.after.insert(plan, account.clone());
        }
    }

    fn deal(&mut self, session: usize, time: Time, order: Order, fills: Vec<Fill>, market: &Market) {
        let account = self.accounts.entry(order.plan.clone()).or_default();
        self.cash -=
            fills.iter().map(|fill| market.worth(&fill.symbol, fill.qty, fill.price) + fill.fee).sum::<Amount>();
        if account.legs.is_empty() {
            let (plan, shares) = (order.plan.clone(), Some((fills[0].symbol.clone(), fills[0].qty.signum())));
            self.trips.push(Trip { plan, shares, opened: time, closed: None, stops: Vec::new() });
            account.opened = time;
        }
        let (before, cash) = (account.clone(), self.cash);
        let deal = Deal { session, time, order, fills, before, after: BTreeMap::new(), cash };
        if deal.is_entry() {
            account.enter(&deal, market)
        } else {
            account.exit(&deal, market)
        }
        let trip = self.trips.iter_mut().rfind(|trip| trip.plan == deal.order.plan).unwrap();
        trip.shares.take_if(|_| deal.has_options(market));
        if account.legs.is_empty() {
            (trip.closed, *account) =
                (Some(time), Account { realized_today: account.realized_today, ..Account::default() });
        }
        self.deals.push(Deal { after: self.accounts.clone(), ..deal });
    }
}

impl Account {
    pub fn cost(&self) -> Amount {
        self.legs.values().map(|(_, cost)| cost).sum()
    }

    fn enter(&mut self, deal: &Deal, market: &Market) {
        (self.last_entered, self.last_paid) = (deal.time, deal.net_price(market));
        for fill in &deal.fills {
            let (qty, cost) = self.legs.entry(fill.symbol.clone()).or_default();
            (*qty, *cost) = (*qty + fill.qty, *cost + market.worth(&fill.symbol, fill.qty, fill.price));
            self.entry_fees += fill.fee;
        }
        self.realized_today -= self.legs.extract_if(.., |_, (qty, _)| *qty == 0).map(|(_, leg)| leg.1).sum::<Amount>();
    }

    /// What is sold takes its share of the cost and of the entry's fees.
    fn exit(&mut self, deal: &Deal, market: &Market) {
        let share = |amount: Amount, fill: &Fill| {
            deal.before.legs.get(&fill.symbol).map_or(0, |(held, _)| amount::divide(amount * -fill.qty, *held))
        };
        let fees = if deal.fills.len() == self.legs.len() { share(self.entry_fees, &deal.fills[0]) } else { 0 };
        self.entry_fees -= fees;
        self.realized_today -= fees;
        for fill in &deal.fills {
            let (qty, cost) = self.legs.entry(fill.symbol.clone()).or_default();
            let closed = share(*cost, fill);
            (*qty, *cost) = (*qty + fill.qty, *cost - closed);
            self.realized_today -= closed + market.worth(&fill.symbol, fill.qty, fill.price) + fill.fee;
        }
        self.legs.retain(|_, (qty, _)| *qty != 0);
    }
}

impl Deal {
    pub fn is_entry(&self) -> bool {
        matches!(&*self.order.reason, "entry" | "reload")
    }

    pub fn has_options(&self, market: &Market) -> bool {
        self.fills.iter().any(|fill| market.contract(&fill.symbol).is_some())
    }

    pub fn ratios(&self, market: &Market) -> Vec<(&str, Amount)> {
        let shares = || self.fills.iter().map(|fill| (&*fill.symbol, market.shares(&fill.symbol, fill.qty)));
        let mut unit = 0;
        for (_, mut other) in shares() {
            while other != 0 {
                (unit, other) = (other.abs(), unit % other);
            }
        }
        shares().map(|(symbol, shares)| (symbol, shares / unit)).collect()
    }

    /// What it paid for each share of the ticket.
    pub fn net_price(&self, market: &Market) -> Amount {
        self.ratios(market).iter().zip(&self.fills).map(|((_, ratio), fill)| ratio * fill.price).sum()
    }
}

impl fmt::Display for Deal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Order { plan, reason, .. } = &self.order;
        write!(f, "{plan}@d{}'s {reason} at {}Z of", self.session, calendar::write_time(self.time))?;
        let mut fills = self.fills.iter();
        fills.try_for_each(|fill| {
            write!(f, " {} {} at {}", amount::write(fill.qty), fill.symbol, amount::write(fill.price))
        })
    }
}
