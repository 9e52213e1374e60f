//! Our orders in Alpaca's terms, and its reports in ours. Pure functions.

use serde::Deserialize;
use serde_json::{Value, json};

use super::account::Asset;
use super::rest::Figure;
use crate::live::broker::{Order, OrderState, Status, Total};
use crate::market::{Money, Price, Quantity, Timestamp};

/// A coin's stop is a stop-limit, whose limit is one part in so many beyond it.
const STOP_ROOM: i64 = 20;
/// The highest fee on coins is one part in so many: 0.25%.
const FEE_PARTS: i128 = 400;
/// What rounding the fee of each part of a fill may come to.
const ROUNDING: Quantity = Quantity(100);

/// One order, as Alpaca tells of it.
#[derive(Deserialize)]
pub struct Report {
    pub id: String,
    pub symbol: Option<String>,
    side: Option<String>,
    order_class: Option<String>,
    status: Option<String>,
    pub filled_qty: Option<Figure<Quantity>>,
    pub filled_avg_price: Option<Figure<Price>>,
    filled_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    pub replaced_by: Option<String>,
    /// The stop of a pair, if the report is of its limit and is nested.
    pub legs: Option<Vec<Report>>,
}

/// The body of the request for an order of one leg.
pub fn request(order: &Order, asset: &Asset) -> Result<Value, String> {
    let (buys, is_coin) = (order.legs[0].qty > Quantity::ZERO, asset.is_coin());
    let rounded = |price: Price, is_up: bool| {
        let tick = asset.tick_at(price);
        if is_up { price.round_up(tick) } else { price.round_down(tick).max(tick) }
    };
    // A limit is never made more aggressive, nor a stop looser.
    let [limit, stop] = [order.limit, order.stop].map(|price| price.map(|price| rounded(price, !buys)));
    let mut body = match (limit, stop) {
        (Some(_), Some(_)) if is_coin => return Err("Alpaca cannot pair a limit with a stop on a coin".into()),
        _ if is_coin && order.on_close => return Err("a coin has no closing auction".into()),
        (Some(limit), Some(stop)) => json!({
            "type": "limit", "order_class": "oco", "take_profit": { "limit_price": limit }, "stop_loss": { "stop_price": stop },
        }),
        (None, Some(stop)) if is_coin => {
            let room = Price(stop.0 / STOP_ROOM);
            let limit = rounded(if buys { stop + room } else { stop - room }, buys);
            json!({ "type": "stop_limit", "stop_price": stop, "limit_price": limit })
        }
        (None, Some(stop)) => json!({ "type": "stop", "stop_price": stop }),
        (Some(limit), None) => json!({ "type": "limit", "limit_price": limit }),
        (None, None) => json!({ "type": "market" }),
    };
    body["client_order_id"] = json!(order.id);
    body["symbol"] = json!(asset.symbol);
    body["qty"] = json!(asset.orderable(order.legs[0].qty.abs())?);
    body["side"] = json!(if buys { "buy" } else { "sell" });
    // A coin has no orders for the day, so the run cancels one itself.
    body["time_in_force"] = json!(match () {
        _ if order.on_close => "cls",
        _ if is_coin || (order.standing && limit.or(stop).is_some()) => "gtc",
        _ => "day",
    });
    Ok(body)
}

impl Report {
    pub fn is_of_pair(&self) -> bool {
        self.order_class.as_deref() == Some("oco")
    }

    pub fn is_coin(&self) -> bool {
        self.symbol.as_ref().is_some_and(|name| name.contains('/'))
    }

    pub fn buys(&self) -> bool {
        self.side.as_deref() == Some("buy")
    }

    pub fn qty(&self) -> Quantity {
        self.filled_qty.unwrap_or_default().0
    }

    pub fn status(&self) -> Status {
        match self.status.as_deref() {
            Some("filled") => Status::Filled,
            Some("canceled" | "expired") => Status::Cancelled,
            Some("rejected") => Status::Rejected,
            _ => Status::Open,
        }
    }

    /// A fill whose price has yet to come cannot be booked.
    pub fn is_whole(&self) -> bool {
        if self.qty() > Quantity::ZERO { self.filled_avg_price.is_some() } else { self.status() != Status::Filled }
    }

    /// `received` is what a purchase of coins has brought, if that is known.
    fn total(&self, received: Option<Quantity>) -> Total {
        let (gross, price) = (self.qty(), self.filled_avg_price.unwrap_or_default().0);
        let (qty, charged) = match (self.is_coin(), self.buys()) {
            (false, _) => (gross, Quantity::ZERO),
            (true, false) => (gross, highest_fee(gross)),
            (true, true) => {
                // A total may not shrink, so it is kept low until the order is over.
                let guess =
                    if self.status() == Status::Open { least_received(gross) } else { gross - highest_fee(gross) };
                let net = received.unwrap_or(guess);
                (net, gross - net)
            }
        };
        let prices = Vec::from_iter((qty > Quantity::ZERO).then_some(price));
        Total { qty, prices, fee: price.times(charged).unwrap_or(Money::ZERO) }
    }
}

/// `members` are an order alone, or the limit and the stop of a pair, which is open while either is.
pub fn state(id: &str, members: &[Report], received: Option<Quantity>) -> OrderState {
    let has = |status: &Status| members.iter().any(|member| member.status() == *status);
    let status = [Status::Open, Status::Filled, Status::Rejected].into_iter().find(has).unwrap_or(Status::Cancelled);
    let total = |place: usize| members.get(place).map(|member| member.total(received)).unwrap_or_default();
    let filled = members.iter().filter(|member| member.qty() > Quantity::ZERO);
    let reason = match status {
        Status::Rejected => Some("Alpaca took it, and then rejected it"),
        Status::Cancelled if members[0].status.as_deref() == Some("expired") => Some("it expired"),
        _ => None,
    };
    let time = filled.filter_map(|member| member.filled_at.or(member.updated_at)).max();
    OrderState { id: id.into(), status, filled: total(0), stopped: total(1), time, reason: reason.map(String::from) }
}

fn highest_fee(gross: Quantity) -> Quantity {
    Quantity((gross.0 + FEE_PARTS - 1) / FEE_PARTS)
}

/// The fewest coins that a purchase of so many can bring.
pub fn least_received(gross: Quantity) -> Quantity {
    (gross - highest_fee(gross) - ROUNDING).max(Quantity::ZERO)
}
