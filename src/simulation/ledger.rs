//! Sums the bookings into deals and round trips, each with the positions and stops that stood at the time.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::amount::{self, Amount, ONE};
use super::booking::{Booking, Fill, Order, Stop};
use super::calendar::{self, Time};
use super::generate::Action;
use super::market::{Market, Purpose};

#[derive(Default)]
pub struct Ledger {
    pub deals: Vec<Deal>,
    pub trips: Vec<Trip>,
    /// That of the latest Session.
    open: Time,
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
    /// What an action has made of its stop, until the Bus moves that.
    restated: Option<Amount>,
    /// How much of its first leg an `EXIT … frac` may still close, give or take a lot.
    pub part_left: Amount,
}

/// A position from its first fill until it is flat.
pub struct Trip {
    pub plan: String,
    /// Its symbol, with 1 for a long or -1 for a short. Empty once it has held an option.
    pub shares: Option<(String, Amount)>,
    pub opened: Time,
    pub closed: Option<Time>,
    /// When all of it was first sent to the market.
    pub leaving: Option<Time>,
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
        let mut opens = market.sessions.iter().map(|session| session.hours.open);
        for booking in bookings {
            match booking {
                Booking::Open => {
                    ledger.open = opens.next().unwrap();
                    ledger
                        .accounts
                        .values_mut()
                        .for_each(|account| (account.realized_today, account.restated) = (0, None));
                }
                Booking::Fills { session, time, order, fills } => ledger.deal(session, time, order, fills, market),
                Booking::Stop { plan, mut stop, follows_fill, is_halt } => {
                    // A halt inside a bar is logged at that bar's end.
                    if is_halt {
                        stop.since = (stop.since - market.scenario.tape.bar).max(ledger.open);
                    }
                    ledger.move_stop(plan, stop, follows_fill && !is_halt, market)
                }
                Booking::Leaving { plan, time } => drop(ledger.trip(&plan).leaving.get_or_insert(time)),
                Booking::Action { session, plan, symbol, action, cash } => {
                    ledger.cash += cash;
                    ledger.take_action(session, &plan, &symbol, action, market);
                }
                Booking::Financing(cash) => ledger.cash += cash,
            }
        }
        ledger
    }

    fn trip(&mut self, plan: &str) -> &mut Trip {
        self.trips.iter_mut().rfind(|trip| trip.plan == plan).expect("a position")
    }

    /// The part of a share that a split leaves over takes its part of the cost.
    fn take_action(&mut self, session: usize, plan: &str, symbol: &str, action: Action, market: &Market) {
        let account = self.accounts.get_mut(plan).expect("a position");
        let stop = account.restated.or(account.stops.last().map(|stop| stop.pays));
        account.restated = stop.map(|pays| action.price(pays.abs()) * pays.signum());
        account.part_left = action.qty(account.part_left + ONE);
        for (old, (qty, cost)) in std::mem::take(&mut account.legs) {
            let (new, qty) = market.leg_after(action, &old, qty).expect("no option outlives such a split");
            let kept = (qty - qty % ONE, cost - amount::divide(cost * (qty % ONE), qty));
            account.entry_fees -= amount::divide(account.entry_fees * (qty % ONE), qty);
            account.legs.extend((kept.0 != 0).then_some((new, kept)));
            if kept.0 == 0 {
                let paid = amount::times(market.mark(session, symbol, self.open - 1).unwrap(), qty);
                *account = Account { realized_today: account.realized_today + paid - cost, ..Account::default() };
            }
        }
        if account.legs.is_empty() {
            self.trip(plan).closed = Some(self.open - 1);
        }
    }

    /// An entry's own stop stands from the time of its fill, which for a bar's open is before that of the record.
    fn move_stop(&mut self, plan: String, stop: Stop, follows_fill: bool, market: &Market) {
        let has_stop = |deal: &Deal| market.scenario.document.plan(&plan).has_stop || !deal.before.stops.is_empty();
        let last = self.deals.last_mut().filter(|deal| follows_fill && deal.order.plan == plan);
        let entry = last.filter(|deal| deal.is_entry() && has_stop(deal));
        let account = self.accounts.get_mut(&plan).expect("a position");
        // A stop that an action has moved is there for the first price of the day.
        let restated = account.restated.take().filter(|_| stop.since == self.open);
        let since = entry.as_ref().map_or(stop.since - Time::from(restated.is_some()), |entry| entry.time);
        let stop = Stop { since, restated, ..stop };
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
            self.trips.push(Trip { plan, shares, opened: time, closed: None, leaving: None, stops: Vec::new() });
            account.opened = time;
        }
        let (before, cash) = (account.clone(), self.cash);
        let deal = Deal { session, time, order, fills, before, after: BTreeMap::new(), cash };
        if deal.is_entry() {
            account.enter(&deal, market)
        } else if deal.order.is_settlement() {
            account.settle(&deal, market)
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
        let part = market.scenario.document.plan(&deal.order.plan).part.unwrap_or_default();
        self.part_left += amount::times(part, deal.fills[0].qty.abs());
        if deal.order.reason == "roll" {
            self.stops.clear();
        }
        for fill in &deal.fills {
            let (qty, cost) = self.legs.entry(fill.symbol.clone()).or_default();
            (*qty, *cost) = (*qty + fill.qty, *cost + market.worth(&fill.symbol, fill.qty, fill.price));
            self.entry_fees += fill.fee;
        }
        self.realized_today -= self.legs.extract_if(.., |_, (qty, _)| *qty == 0).map(|(_, leg)| leg.1).sum::<Amount>();
    }

    /// What options gain or lose goes into the cost of what stays, unless that would change its sign.
    fn settle(&mut self, deal: &Deal, market: &Market) {
        let (mut of_options, part) = (0, market.scenario.document.plan(&deal.order.plan).part.unwrap_or_default());
        self.part_left += deal.fills.iter().map(|fill| amount::times(part, fill.qty.max(0))).sum::<Amount>();
        for fill in &deal.fills {
            let (paid, (qty, cost)) =
                (market.worth(&fill.symbol, fill.qty, fill.price), self.legs.entry(fill.symbol.clone()).or_default());
            let change = if *qty * fill.qty < 0 { amount::divide(*cost * fill.qty, *qty) } else { paid };
            (*qty, *cost) = (*qty + fill.qty, *cost + change);
            *(if market.contract(&fill.symbol).is_some() { &mut of_options } else { &mut self.realized_today }) +=
                change - paid;
        }
        self.legs.retain(|_, (qty, _)| *qty != 0);
        let keeps_sign = (self.cost() - of_options).signum() == self.cost().signum();
        match self.legs.values_mut().next() {
            Some((_, cost)) if keeps_sign => *cost -= of_options,
            Some(_) => self.realized_today += of_options,
            None => self.realized_today += of_options - self.entry_fees,
        }
        // The levels of an option end as it becomes shares.
        if deal.order.reason == "assigned" && deal.before.legs.keys().all(|symbol| market.contract(symbol).is_some()) {
            self.stops.clear();
        }
    }

    /// What is sold takes its share of the cost and of the entry's fees.
    fn exit(&mut self, deal: &Deal, market: &Market) {
        let share = |amount: Amount, fill: &Fill| {
            deal.before.legs.get(&fill.symbol).map_or(0, |(held, _)| amount::divide(amount * -fill.qty, *held))
        };
        let fees = if deal.fills.len() == self.legs.len() { share(self.entry_fees, &deal.fills[0]) } else { 0 };
        if deal.order.reason == "exit" && deal.order.is_part {
            self.part_left -= deal.fills[0].qty.abs();
        }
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
    /// A roll is one unless it only closes.
    pub fn is_entry(&self) -> bool {
        let closes = |fill: &Fill| {
            self.before
                .legs
                .get(&fill.symbol)
                .is_some_and(|(held, _)| held * fill.qty < 0 && held.abs() >= fill.qty.abs())
        };
        self.order.may_open() && !(self.order.reason == "roll" && self.fills.iter().all(closes))
    }

    pub fn purpose(&self) -> Purpose {
        match &*self.order.reason {
            "roll" => Purpose::Roll,
            _ if self.is_entry() => Purpose::Open,
            _ => Purpose::Close,
        }
    }

    /// Whether its order had more to fill.
    pub fn is_in_part(&self) -> bool {
        self.order.legs[0].1 != self.fills[0].qty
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

    /// What a limit is multiplied by to compare with `net_price`. It is 1 unless options are held with an odd lot.
    pub fn shares_in_a_price(&self, market: &Market) -> Amount {
        let ratios = self.ratios(market);
        let as_contracts = |(symbol, ratio): &(&str, Amount)| ratio * 100 / market.shares(symbol, 1);
        let divides_all = |step: &Amount| ratios.iter().all(|leg| as_contracts(leg) % step == 0);
        let most = ratios.iter().map(|leg| as_contracts(leg).abs()).min().unwrap_or(1);
        let unit = (1..=most).rev().find(divides_all).unwrap_or(1);
        if self.has_options(market) { unit } else { 1 }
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
