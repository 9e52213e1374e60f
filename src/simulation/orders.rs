//! Follows each order of the Buses from its sending to its end, and gives what they did to the plans' positions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::amount::{self, Amount};
use super::booking::{Booking, Fill, Order, Stop, Terms};
use super::calendar::{Time, read_time};
use super::checkers::Verdict;
use super::generate::Action;
use super::ledger::{list, text};
use super::market::Market;

/// Reads the Buses one record at a time.
#[derive(Default)]
pub struct Reader {
    pub working: BTreeMap<u64, Order>,
    last_id: u64,
    /// By plan and symbol. None is zero.
    pub held: BTreeMap<(String, String), Amount>,
    follows_fill: bool,
    /// The time of the Session's last fill that closed something.
    last_exit: Option<Time>,
    /// The sizes before and after a cut that the limits have made, if no order has come of it.
    cut: Option<[Amount; 2]>,
    action: Option<(String, Action)>,
    /// The plans that it has split.
    split: Vec<String>,
    bookings: Vec<Booking>,
}

/// Fails at the first record that does not fit the life of its order. `watch` sees each record before it is read, and
/// of the fills of one order only the first.
pub fn bookings(
    buses: &[Vec<Value>],
    market: &Market,
    mut watch: impl FnMut(&Reader, usize, &Value) -> Verdict,
) -> Result<Vec<Booking>, String> {
    let mut reader = Reader::default();
    for (session, bus) in buses.iter().enumerate() {
        reader.bookings.push(Booking::Open);
        reader.last_exit = None;
        let carried = session.checked_sub(1).map_or(&[][..], |last| list(&buses[last].last().unwrap()["plans"]));
        let mut index = 0;
        while let Some(record) = bus.get(index) {
            watch(&reader, session, record)?;
            let filled = record["order"].as_u64().and_then(|id| reader.working.get(&id));
            let count = filled.map_or(1, |order| order.legs.len()).min(bus.len() - index);
            let read = match text(&record["type"]) {
                "order" => {
                    let is_owed = record["time"] == bus[0]["open"] && is_owed(record, carried);
                    reader.send(record, is_owed, &bus[index + 1], market.scenario.tape.bar)
                }
                "amend" => reader.amend(record),
                "cancel" => reader.cancel(record),
                "fill" => reader.fill(session, &bus[index..index + count]),
                _ => reader.note(session, record, market),
            };
            read.map_err(|fault| format!("{record} {fault}"))?;
            index += count;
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
        order.is_standing && order.triggered.is_none() && self.held.keys().any(|(plan, _)| *plan == order.plan)
    }

    pub fn holding(&self, plan: &str, symbol: &str) -> Amount {
        self.held.get(&(plan.to_owned(), symbol.to_owned())).copied().unwrap_or_default()
    }

    fn send(&mut self, record: &Value, is_owed: bool, next: &Value, bar: Time) -> Outcome {
        let id = id_of(&record["id"]);
        if id != std::mem::replace(&mut self.last_id, id) + 1 {
            return Err("does not have the next id");
        }
        let plan = text(&record["plan"]).split('@').next().unwrap().to_owned();
        let (reason, is_standing) = (text(&record["reason"]).to_owned(), record["standing"] == true);
        let (sign, legs, terms) = (sign_of(record), legs_of(record), Vec::new());
        let is_part = self.holding(&plan, &legs[0].0).abs() > legs[0].1.abs();
        let is_holding = self.held.keys().any(|(owner, _)| *owner == plan);
        let released = self.last_exit.filter(|exit| read_time(&record["time"]) - exit <= bar);
        let order = Order {
            plan,
            reason,
            sign,
            legs,
            is_standing,
            is_owed,
            is_part,
            is_holding,
            terms,
            triggered: None,
            released,
        };
        self.working.insert(id, order);
        self.cut = None;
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
            _ if record["moc"] == true => Terms::OnClose,
            (_, Some(stop)) => Terms::Stop(stop),
            (limit, None) => limit.map_or(Terms::Market, Terms::Limit),
        };
        let (since, follows_fill) = (read_time(&record["time"]), std::mem::take(&mut self.follows_fill));
        match (order.terms.last(), terms) {
            (Some((_, Terms::Stop(_))), Terms::Market) => order.triggered = Some(since),
            _ if order.triggered.is_some() => return Err("gives a price to a stop that was reached"),
            _ => order.terms.push((since, terms)),
        }
        let plan = order.plan.clone();
        match terms {
            Terms::Stop(pays) if order.is_standing => {
                let is_halt = order.reason == "halt" && order.terms.len() == 1;
                self.bookings.push(Booking::Stop {
                    plan,
                    stop: Stop { pays, since, logged: since, restated: None },
                    follows_fill,
                    is_halt,
                });
            }
            Terms::Market if !order.may_open() && !order.is_part => {
                self.bookings.push(Booking::Leaving { plan, time: since })
            }
            _ => {}
        }
        Ok(())
    }

    fn cancel(&mut self, record: &Value) -> Outcome {
        self.follows_fill = false;
        self.working.remove(&id_of(&record["id"])).map(drop).ok_or(NOT_WORKING)
    }

    /// What is left of an order goes on working, as far as the limits have not cut it.
    fn fill(&mut self, session: usize, records: &[Value]) -> Outcome {
        let (id, time) = (id_of(&records[0]["order"]), read_time(&records[0]["time"]));
        let mut order = self.working.remove(&id).ok_or(NOT_WORKING)?;
        if records.iter().any(|leg| leg["order"] != id || leg["plan"] != order.plan || leg["reason"] != order.reason) {
            return Err("has another plan, reason or number of legs than its order");
        }
        if let Some([from, to]) = self.cut.take() {
            order.legs.iter_mut().for_each(|(_, qty)| *qty = *qty / from * to);
        }
        let (fills, mut rest) = (Vec::from_iter(records.iter().map(Fill::read)), order.clone());
        let fits = |((symbol, qty), fill): (&(String, Amount), &Fill)| {
            *symbol == fill.symbol && qty / fill.qty >= 1 && qty * fills[0].qty == order.legs[0].1 * fill.qty
        };
        if !order.legs.iter().zip(&fills).all(fits) {
            return Err("is not what was ordered, or not in its ratio");
        }
        rest.legs.iter_mut().zip(&fills).for_each(|((_, qty), fill)| *qty -= fill.qty);
        if rest.legs[0].1 != 0 {
            self.working.insert(id, rest);
        }
        for fill in &fills {
            *self.held.entry((order.plan.clone(), fill.symbol.clone())).or_default() += fill.qty;
        }
        self.held.retain(|_, qty| *qty != 0);
        self.follows_fill = true;
        self.last_exit = Some(time).filter(|_| !order.may_open() || order.reason == "roll").or(self.last_exit);
        self.bookings.push(Booking::Fills { session, time, order, fills });
        Ok(())
    }

    /// Takes in a record that is of no order. The checker `books` sees that its figures are right.
    fn note(&mut self, session: usize, record: &Value, market: &Market) -> Outcome {
        let figure = |name: &str| amount::read(&record[name]);
        match text(&record["type"]) {
            "receipt" if record["kind"] == "size_cut" => self.cut = Some([figure("from"), figure("to")]),
            "receipt" if record["kind"] == "entry_refused" => self.cut = None,
            "financing" => self.bookings.push(Booking::Financing(figure("cash"))),
            "action" => {
                (self.action, self.split) = (Some((text(&record["symbol"]).into(), action_of(record))), Vec::new())
            }
            kind @ ("split" | "dividend") => {
                let ((symbol, action), plan) = (self.action.clone().ok_or("follows no action")?, text(&record["plan"]));
                if kind == "split" {
                    // Namesakes have a record each, of which the first takes away what all of them held.
                    let is_first = !self.split.iter().any(|split| split == plan);
                    self.split.push(plan.to_owned());
                    self.held.retain(|(owner, held), _| !is_first || owner != plan || market.underlier(held) != symbol);
                    for (symbol, qty) in legs_of(record) {
                        *self.held.entry((plan.to_owned(), symbol)).or_default() += qty;
                    }
                }
                self.follows_fill = false;
                self.bookings.push(Booking::Action {
                    session,
                    plan: plan.to_owned(),
                    symbol,
                    action,
                    cash: figure("cash"),
                });
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn action_of(record: &Value) -> Action {
    let term = |name: &str| Amount::from(id_of(&record["split"][name]));
    match &record["dividend"] {
        Value::Null => Action::Split { new: term("new"), old: term("old") },
        cash => Action::Dividend(amount::read(cash)),
    }
}

impl Fill {
    pub fn read(record: &Value) -> Self {
        let [qty, price, fee] = ["qty", "price", "fee"].map(|field| amount::read(&record[field]));
        Self { symbol: text(&record["symbol"]).to_owned(), qty: qty * sign_of(record), price, fee }
    }
}

/// Whether the last carry says that an order of this plan and reason is owed.
fn is_owed(order: &Value, carried: &[Value]) -> bool {
    let plan = text(&order["plan"]).split('@').next().unwrap();
    carried.iter().filter(|carried| carried["plan"] == plan).map(|carried| &carried["position"]).any(|position| {
        let tiers = &position[if order["reason"] == "tp" { "targets" } else { "parts" }];
        position["owed_exit"] == order["reason"] || tiers.as_array().is_some_and(|all| all.contains(&"owed".into()))
    })
}

fn id_of(json: &Value) -> u64 {
    json.as_u64().unwrap_or_else(|| panic!("{json} is not an id"))
}

fn sign_of(record: &Value) -> Amount {
    if record["side"] == "buy" { 1 } else { -1 }
}

pub fn legs_of(record: &Value) -> Vec<(String, Amount)> {
    list(&record["legs"]).iter().map(|leg| (text(&leg[0]).to_owned(), amount::read(&leg[1]))).collect()
}
