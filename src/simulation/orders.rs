//! Follows each order of the Buses from its sending to its end, and gives what they did to the plans' positions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::amount::{self, Amount};
use super::calendar::{Time, read_time};
use super::ledger::{list, text};

/// Something that happens to an account, in the order of the Bus.
pub enum Booking {
    /// A Session opens.
    Open,
    /// Legs that filled together, with their order as it stood before them.
    Fills { session: usize, time: Time, order: Order, fills: Vec<Fill> },
    /// A stop is placed or moved. It `follows_fill` if no other order was sent, priced or cancelled since one.
    Stop { plan: String, stop: Stop, follows_fill: bool },
}

#[derive(Clone)]
pub struct Order {
    pub plan: String,
    pub reason: String,
    /// 1 to buy, or -1 to sell.
    sign: Amount,
    /// What has yet to fill. A sale is negative.
    legs: Vec<(String, Amount)>,
    /// Whether it is a stop or a target that stays overnight.
    pub is_standing: bool,
    /// Whether it stands for an exit that the last Session left unfilled.
    pub is_owed: bool,
    /// As it was sent, and then each amendment.
    pub terms: Vec<(Time, Terms)>,
}

/// Each price is what the order would pay, so a sale's is negative.
#[derive(Clone, Copy, PartialEq)]
pub enum Terms {
    Market,
    Limit(Amount),
    Stop(Amount),
    /// It waits for a level or a price, and cannot fill.
    Waiting,
}

pub struct Fill {
    pub symbol: String,
    /// Negative for a sale.
    pub qty: Amount,
    pub price: Amount,
    pub fee: Amount,
}

#[derive(Clone, Copy)]
pub struct Stop {
    /// What closing at it pays, so that lower is tighter on either side.
    pub pays: Amount,
    pub since: Time,
}

#[derive(Default)]
struct Reader {
    working: BTreeMap<u64, Order>,
    last_id: u64,
    /// By plan and symbol.
    held: BTreeMap<(String, String), Amount>,
    follows_fill: bool,
    bookings: Vec<Booking>,
}

/// Fails at the first record that does not fit the life of its order.
pub fn bookings(buses: &[Vec<Value>]) -> Result<Vec<Booking>, String> {
    let mut reader = Reader::default();
    for (session, bus) in buses.iter().enumerate() {
        reader.bookings.push(Booking::Open);
        let carried = session.checked_sub(1).map_or(&[][..], |last| list(&buses[last].last().unwrap()["plans"]));
        let mut index = 0;
        while let Some(record) = bus.get(index) {
            let legs = legs_of_one_fill(&bus[index..]);
            let read = match text(&record["type"]) {
                "order" => {
                    let is_owed = record["time"] == bus[0]["open"] && is_owed(record, carried);
                    reader.send(record, is_owed, &bus[index + 1])
                }
                "amend" => reader.amend(record),
                "cancel" => reader.cancel(record),
                "fill" => reader.fill(session, legs, &bus[index - 1]),
                _ => Ok(()),
            };
            read.map_err(|fault| format!("{record} {fault}"))?;
            index += legs.len().max(1);
        }
        if let Some((id, _)) = reader.working.iter().find(|(_, order)| !reader.may_stay(order)) {
            return Err(format!("order {id} outlives d{session}, and is no stop or target of a position"));
        }
    }
    Ok(reader.bookings)
}

type Outcome = Result<(), &'static str>;

const NOT_WORKING: &str = "names no working order";

impl Reader {
    fn may_stay(&self, order: &Order) -> bool {
        order.is_standing && self.held.iter().any(|((plan, _), qty)| *plan == order.plan && *qty != 0)
    }

    fn send(&mut self, record: &Value, is_owed: bool, next: &Value) -> Outcome {
        let id = id_of(&record["id"]);
        if id != std::mem::replace(&mut self.last_id, id) + 1 {
            return Err("does not have the next id");
        }
        let plan = text(&record["plan"]).split('@').next().unwrap().to_owned();
        let (reason, is_standing) = (text(&record["reason"]).to_owned(), record["standing"] == true);
        let (sign, legs) = (sign_of(record), legs_of(record));
        self.working.insert(id, Order { plan, reason, sign, legs, is_standing, is_owed, terms: Vec::new() });
        self.price(record, next["kind"] == "exit_unpriced")
    }

    fn amend(&mut self, record: &Value) -> Outcome {
        if record["legs"].is_null() {
            return self.price(record, false);
        }
        self.working.get_mut(&id_of(&record["id"])).ok_or(NOT_WORKING)?.legs = legs_of(record);
        Ok(())
    }

    fn price(&mut self, record: &Value, is_unpriced: bool) -> Outcome {
        let order = self.working.get_mut(&id_of(&record["id"])).ok_or(NOT_WORKING)?;
        let paid = |field: &str| record[field].is_string().then(|| order.sign * amount::read(&record[field]));
        let terms = match (paid("limit"), paid("stop")) {
            _ if is_unpriced || paid("touch").is_some() => Terms::Waiting,
            (_, Some(stop)) => Terms::Stop(stop),
            (limit, None) => limit.map_or(Terms::Market, Terms::Limit),
        };
        let (since, follows_fill) = (read_time(&record["time"]), std::mem::take(&mut self.follows_fill));
        order.terms.push((since, terms));
        if let Terms::Stop(pays) = terms {
            self.bookings.push(Booking::Stop { plan: order.plan.clone(), stop: Stop { pays, since }, follows_fill });
        }
        Ok(())
    }

    fn cancel(&mut self, record: &Value) -> Outcome {
        self.follows_fill = false;
        self.working.remove(&id_of(&record["id"])).map(drop).ok_or(NOT_WORKING)
    }

    /// What is left of an order goes on working, unless the record `before` says that the limits cut it.
    fn fill(&mut self, session: usize, records: &[Value], before: &Value) -> Outcome {
        let (id, time) = (id_of(&records[0]["order"]), read_time(&records[0]["time"]));
        let order = self.working.remove(&id).ok_or(NOT_WORKING)?;
        if records.iter().any(|leg| leg["plan"] != order.plan || leg["reason"] != order.reason) {
            return Err("has another plan or reason than its order");
        }
        let (fills, mut rest) = (Vec::from_iter(records.iter().map(Fill::read)), order.clone());
        let fits = |((symbol, qty), fill): (&(String, Amount), &Fill)| *symbol == fill.symbol && qty / fill.qty >= 1;
        if order.legs.len() != fills.len() || !order.legs.iter().zip(&fills).all(fits) {
            return Err("is not what was ordered");
        }
        rest.legs.iter_mut().zip(&fills).for_each(|((_, qty), fill)| *qty -= fill.qty);
        if before["kind"] != "size_cut" && rest.legs.iter().any(|(_, qty)| *qty != 0) {
            self.working.insert(id, rest);
        }
        for fill in &fills {
            *self.held.entry((order.plan.clone(), fill.symbol.clone())).or_default() += fill.qty;
        }
        self.follows_fill = true;
        self.bookings.push(Booking::Fills { session, time, order, fills });
        Ok(())
    }
}

impl Fill {
    pub fn read(record: &Value) -> Self {
        let [qty, price, fee] = ["qty", "price", "fee"].map(|field| amount::read(&record[field]));
        Self { symbol: text(&record["symbol"]).to_owned(), qty: qty * sign_of(record), price, fee }
    }
}

/// The fills at the start of these records that are of one order and time. No symbol comes twice among them.
fn legs_of_one_fill(records: &[Value]) -> &[Value] {
    let belongs = |&index: &usize| {
        records[index]["type"] == "fill"
            && ["order", "time"].iter().all(|field| records[index][field] == records[0][field])
            && records[..index].iter().all(|leg| leg["symbol"] != records[index]["symbol"])
    };
    &records[..(0..records.len()).take_while(belongs).count()]
}

/// Whether the last carry says that an order of this plan and reason is owed.
fn is_owed(order: &Value, carried: &[Value]) -> bool {
    let plan = text(&order["plan"]).split('@').next().unwrap();
    carried.iter().filter(|carried| carried["plan"] == plan).map(|carried| &carried["position"]).any(|position| {
        let owes_target = position["targets"].as_array().is_some_and(|all| all.contains(&"owed".into()));
        position["owed_exit"] == order["reason"] || (order["reason"] == "tp" && owes_target)
    })
}

fn id_of(json: &Value) -> u64 {
    json.as_u64().unwrap_or_else(|| panic!("{json} is not an id"))
}

fn sign_of(record: &Value) -> Amount {
    if record["side"] == "buy" { 1 } else { -1 }
}

fn legs_of(record: &Value) -> Vec<(String, Amount)> {
    list(&record["legs"]).iter().map(|leg| (text(&leg[0]).to_owned(), amount::read(&leg[1]))).collect()
}
