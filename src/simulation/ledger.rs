//! Reads the Buses into deals, each with the order, the levels and the positions that stood at the time.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::amount::{self, Amount};
use super::calendar::{self, Time, read_time};
use super::market::Market;

#[derive(Default)]
pub struct Ledger {
    pub deals: Vec<Deal>,
    pub trips: Vec<Trip>,
    cash: Amount,
    accounts: BTreeMap<String, Account>,
    working: BTreeMap<u64, Order>,
}

/// The legs of a ticket, filled together.
pub struct Deal {
    pub session: usize,
    pub time: Time,
    pub plan: String,
    pub reason: String,
    pub fills: Vec<Fill>,
    /// The plan's working order of that reason.
    pub order: Option<Order>,
    pub before: Account,
    /// All plans and the cash afterwards, with the stop that an entry placed.
    pub after: BTreeMap<String, Account>,
    pub cash: Amount,
}

pub struct Fill {
    pub symbol: String,
    /// Negative for a sale.
    pub qty: Amount,
    pub price: Amount,
    pub fee: Amount,
}

pub struct Order {
    plan: String,
    reason: String,
    /// 1 to buy, or -1 to sell.
    sign: Amount,
    pub legs: Vec<(String, Amount)>,
    /// Whether it stands for an exit that the last Session left unfilled.
    pub is_owed: bool,
    /// As it was sent, and then each amendment.
    pub terms: Vec<(Time, Limit)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Market,
    /// The most that it pays.
    At(Amount),
    Unknown,
}

/// One plan's position, and its result today.
#[derive(Clone, Default)]
pub struct Account {
    /// The quantity and the cost of each symbol.
    pub legs: BTreeMap<String, (Amount, Amount)>,
    entry_fees: Amount,
    pub realized_today: Amount,
    pub opened: Time,
    pub last_entered: Time,
    pub last_price: Amount,
    /// Each stop that it has had.
    pub stops: Vec<Stop>,
    pub targets: Vec<Amount>,
}

#[derive(Clone, Copy)]
pub struct Stop {
    pub price: Amount,
    pub since: Time,
}

/// A position from its first fill until it is flat.
pub struct Trip {
    pub plan: String,
    /// Empty once it has held an option.
    pub symbol: Option<String>,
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

/// The plan of a record, without its Session.
fn plan_of(record: &Value) -> String {
    text(&record["plan"]).split('@').next().unwrap().to_owned()
}

fn sign_of(record: &Value) -> Amount {
    if record["side"] == "buy" { 1 } else { -1 }
}

impl Fill {
    pub fn read(record: &Value) -> Self {
        let [qty, price, fee] = ["qty", "price", "fee"].map(|field| amount::read(&record[field]));
        Self { symbol: text(&record["symbol"]).to_owned(), qty: qty * sign_of(record), price, fee }
    }
}

impl Ledger {
    pub fn new(buses: &[Vec<Value>], market: &Market) -> Self {
        let mut ledger = Self { cash: market.scenario.settings.cash, ..Self::default() };
        for (session, bus) in buses.iter().enumerate() {
            ledger.accounts.values_mut().for_each(|account| account.realized_today = 0);
            ledger.working.clear();
            let carried = session.checked_sub(1).map_or(&[][..], |last| list(&buses[last].last().unwrap()["plans"]));
            let (mut rest, mut awaits_levels) = (&bus[..], false);
            while let [record, after @ ..] = rest {
                let whole = std::mem::replace(&mut rest, after);
                match text(&record["type"]) {
                    "fill" => {
                        let legs = legs_of_one_deal(whole);
                        ledger.deal(session, legs, market);
                        rest = &whole[legs.len()..];
                        awaits_levels = ledger.deals.last().is_some_and(|deal| {
                            deal.is_entry()
                                && (market.scenario.document.plan(&deal.plan).has_levels
                                    || !deal.before.stops.is_empty())
                        });
                        continue;
                    }
                    "receipt" => continue,
                    "order" => ledger.order(record, &after[0], carried, market.sessions[session].hours.open),
                    "amend" => {
                        let order = ledger.working.get_mut(&record["id"].as_u64().unwrap()).expect("a working order");
                        order.terms.push((read_time(&record["time"]), Limit::read(record, order.sign)));
                    }
                    "cancel" => drop(ledger.working.remove(&record["id"].as_u64().unwrap())),
                    "levels" => ledger.levels(record, awaits_levels),
                    _ => {}
                }
                awaits_levels = false;
            }
        }
        ledger
    }

    fn order(&mut self, record: &Value, next: &Value, carried: &[Value], open: Time) {
        let (plan, reason) = (plan_of(record), text(&record["reason"]).to_owned());
        let (time, sign) = (read_time(&record["time"]), sign_of(record));
        let position = carried.iter().find(|carried| carried["plan"] == plan).map(|carried| &carried["position"]);
        let owes_target =
            |position: &Value| position["targets"].as_array().is_some_and(|all| all.contains(&"owed".into()));
        let is_owed = time == open
            && position
                .is_some_and(|position| position["owed_exit"] == reason || (reason == "tp" && owes_target(position)));
        let limit = if next["kind"] == "exit_unpriced" { Limit::Unknown } else { Limit::read(record, sign) };
        let legs = list(&record["legs"]).iter().map(|leg| (text(&leg[0]).to_owned(), amount::read(&leg[1]))).collect();
        let order = Order { plan, reason, sign, legs, is_owed, terms: vec![(time, limit)] };
        self.working.insert(record["id"].as_u64().unwrap(), order);
    }

    fn levels(&mut self, record: &Value, awaits_levels: bool) {
        let plan = plan_of(record);
        let entry = self.deals.last_mut().filter(|deal| awaits_levels && deal.plan == plan);
        let account = self.accounts.get_mut(&plan).expect("a position");
        account.targets = list(&record["targets"]).iter().map(amount::read).collect();
        let price = record["stop"].is_string().then(|| amount::read(&record["stop"]));
        if let Some(price) = price.filter(|price| account.stops.last().is_none_or(|stop| stop.price != *price)) {
            let stop =
                Stop { price, since: entry.as_ref().map_or_else(|| read_time(&record["time"]), |entry| entry.time) };
            account.stops.push(stop);
            self.trips.iter_mut().rfind(|trip| trip.plan == plan).unwrap().stops.push(stop);
        }
        if let Some(entry) = entry {
            entry.after.insert(plan, account.clone());
        }
    }

    fn deal(&mut self, session: usize, records: &[Value], market: &Market) {
        let (plan, time) = (plan_of(&records[0]), read_time(&records[0]["time"]));
        let reason = text(&records[0]["reason"]).to_owned();
        let order = self.working.extract_if(.., |_, order| order.plan == plan && order.reason == reason).next();
        let account = self.accounts.entry(plan.clone()).or_default();
        let (order, before) = (order.map(|(_, order)| order), account.clone());
        let fills: Vec<_> = records.iter().map(Fill::read).collect();
        self.cash -=
            fills.iter().map(|fill| market.worth(&fill.symbol, fill.qty, fill.price) + fill.fee).sum::<Amount>();
        let mut deal =
            Deal { session, time, plan, reason, fills, order, before, after: BTreeMap::new(), cash: self.cash };

        if account.legs.is_empty() {
            let (plan, symbol) = (deal.plan.clone(), Some(deal.fills[0].symbol.clone()));
            self.trips.push(Trip { plan, symbol, opened: time, closed: None, stops: Vec::new() });
            account.opened = time;
        }
        if deal.is_entry() {
            account.enter(&deal, market)
        } else {
            account.exit(&deal, market)
        }
        let trip = self.trips.iter_mut().rfind(|trip| trip.plan == deal.plan).unwrap();
        trip.symbol.take_if(|_| deal.has_options(market));
        if account.legs.is_empty() {
            (trip.closed, *account) =
                (Some(time), Account { realized_today: account.realized_today, ..Account::default() });
        }
        deal.after = self.accounts.clone();
        self.deals.push(deal);
    }
}

/// The first of these records is a fill. The other legs of its ticket follow it, and no symbol comes twice.
fn legs_of_one_deal(records: &[Value]) -> &[Value] {
    let belongs = |&index: &usize| {
        ["type", "time", "plan", "reason"].iter().all(|field| records[index][field] == records[0][field])
            && records[..index].iter().all(|leg| leg["symbol"] != records[index]["symbol"])
    };
    &records[..(0..records.len()).take_while(belongs).count()]
}

impl Limit {
    fn read(record: &Value, sign: Amount) -> Self {
        if record["limit"].is_null() { Self::Market } else { Self::At(sign * amount::read(&record["limit"])) }
    }
}

impl Account {
    pub fn cost(&self) -> Amount {
        self.legs.values().map(|(_, cost)| cost).sum()
    }

    fn enter(&mut self, deal: &Deal, market: &Market) {
        (self.last_entered, self.last_price) = (deal.time, deal.fills[0].price);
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
        matches!(&*self.reason, "entry" | "reload")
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
        write!(f, "{}@d{}'s {} at {}Z of", self.plan, self.session, self.reason, calendar::write_time(self.time))?;
        let mut fills = self.fills.iter();
        fills.try_for_each(|fill| {
            write!(f, " {} {} at {}", amount::write(fill.qty), fill.symbol, amount::write(fill.price))
        })
    }
}
