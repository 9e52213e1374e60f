//! The two streams, of orders and of prices: how each is joined, and what its messages say.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::clock::Backoff;
use super::history::{Bar, MINUTE};
use super::hosts::Host;
use super::names::Names;
use super::rest::{Figure, Rest};
use super::socket::Socket;
use super::terms::Report;
use crate::live::broker::{Fault, Wanted};
use crate::market::{NamedEvent, Price, Timestamp};

/// How many other messages may come before the answer to a request.
const MOST_SKIPPED: usize = 100;
/// The codes with which the stream of prices refuses a request, keys, so many symbols or a feed. Its others pass.
const REFUSALS: [u64; 5] = [400, 402, 405, 409, 410];

pub struct Stream {
    pub socket: Option<Socket>,
    topic: Topic,
    backoff: Backoff,
}

enum Topic {
    Orders,
    Prices { path: &'static str, subscription: Value },
}

/// A bar or a quote, with the time at which it became known.
pub struct Priced {
    pub time: Timestamp,
    pub event: NamedEvent,
    pub is_bar: bool,
}

impl Stream {
    pub fn of_orders() -> Self {
        Self { socket: None, topic: Topic::Orders, backoff: Backoff::default() }
    }

    /// Daily bars need none, which leaves the account's one connection free.
    pub fn of_prices(wanted: &Wanted, names: &Names) -> Option<Self> {
        let mut subscription = json!({ "action": "subscribe" });
        for (channel, _) in [("bars", wanted.bar == MINUTE), ("quotes", wanted.quotes)].into_iter().filter(|it| it.1) {
            subscription[channel] = json!(names.theirs());
        }
        let topic = Topic::Prices { path: if wanted.crypto { "/v1beta3/crypto/us" } else { "/v2/iex" }, subscription };
        (wanted.bar == MINUTE || wanted.quotes).then(|| Self { socket: None, topic, backoff: Backoff::default() })
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.socket.is_none() && self.backoff.is_over(now)
    }

    pub fn join(&mut self, rest: &Rest) -> Result<(), Fault> {
        let (name, joined) = match &self.topic {
            Topic::Orders => ("orders", join_orders(rest)),
            Topic::Prices { path, subscription } => ("prices", join_prices(rest, path, subscription)),
        };
        self.backoff.note(joined.is_err(), rest.clock.now());
        let text = |why: &str| format!("Alpaca's stream of {name} cannot be joined: {}", rest.keys.hide(why));
        self.socket = Some(joined.map_err(|fault| match fault {
            Fault::Unsure(why) => Fault::Unsure(text(&why)),
            Fault::Refused(why) | Fault::Broken(why) => Fault::Refused(text(&why)),
        })?);
        Ok(())
    }

    /// The messages that have come. A ping has the clock read again.
    pub fn take(&mut self, rest: &mut Rest) -> Vec<String> {
        let arrivals = self.socket.as_mut().map(Socket::take).unwrap_or_default();
        if arrivals.has_ping {
            rest.clock.doubt();
        }
        self.socket.take_if(|_| arrivals.has_dropped);
        arrivals.messages
    }
}

fn join_orders(rest: &Rest) -> Result<Socket, Fault> {
    let mut socket = Socket::open(&Host::TradingStream.url(rest.stand_in, "/stream")).map_err(Fault::Unsure)?;
    let keys = json!({ "action": "authenticate", "data": { "key_id": rest.keys.id, "secret_key": rest.keys.secret } });
    let answer = ask(&mut socket, &keys, |message| message["stream"] == "authorization")?;
    if answer["data"]["status"] != "authorized" {
        return Err(Fault::Refused("it does not take the keys".into()));
    }
    let listen = json!({ "action": "listen", "data": { "streams": ["trade_updates"] } });
    ask(&mut socket, &listen, |message| message["stream"] == "listening")?;
    Ok(socket)
}

fn join_prices(rest: &Rest, path: &str, subscription: &Value) -> Result<Socket, Fault> {
    let mut socket = Socket::open(&Host::DataStream.url(rest.stand_in, path)).map_err(Fault::Unsure)?;
    ask(&mut socket, &Value::Null, |message| message["msg"] == "connected")?;
    let keys = json!({ "action": "auth", "key": rest.keys.id, "secret": rest.keys.secret });
    ask(&mut socket, &keys, |message| message["msg"] == "authenticated")?;
    ask(&mut socket, subscription, |message| message["T"] == "subscription")?;
    Ok(socket)
}

/// Sends a request, unless it is null, and waits for its answer.
fn ask(socket: &mut Socket, request: &Value, is_answer: fn(&Value) -> bool) -> Result<Value, Fault> {
    if !request.is_null() {
        socket.send(request).map_err(Fault::Unsure)?;
    }
    for _ in 0..MOST_SKIPPED {
        let reply = socket.reply().map_err(Fault::Unsure)?;
        for message in reply.as_array().map_or(std::slice::from_ref(&reply), Vec::as_slice) {
            if message["T"] == "error" {
                let code = message["code"].as_u64().unwrap_or_default();
                let why = format!("{} ({code})", message["msg"].as_str().unwrap_or("no reason"));
                return Err(if REFUSALS.contains(&code) { Fault::Refused(why) } else { Fault::Unsure(why) });
            } else if is_answer(message) {
                return Ok(message.clone());
            }
        }
    }
    Err(Fault::Unsure("it does not answer".into()))
}

/// The report in a message of the stream of orders, and its time.
pub fn report_in(message: &str) -> Option<(Report, Option<Timestamp>)> {
    #[derive(Deserialize)]
    struct Message {
        data: Update,
    }
    #[derive(Deserialize)]
    struct Update {
        order: Report,
        timestamp: Option<Timestamp>,
    }
    serde_json::from_str(message).ok().map(|Message { data }| (data.order, data.timestamp))
}

/// Corrected bars are left out, since the first has been traded on. So is whatever is not understood.
pub fn prices_in(message: &str, names: &Names) -> Vec<Priced> {
    #[derive(Deserialize)]
    struct Item {
        #[serde(rename = "T")]
        kind: String,
        #[serde(rename = "S")]
        symbol: String,
        t: Timestamp,
        bp: Option<Figure<Price>>,
        ap: Option<Figure<Price>>,
    }
    let priced = |text: &RawValue| {
        let Item { kind, symbol, t, bp, ap } = serde_json::from_str(text.get()).ok()?;
        let symbol = names.ours(&symbol)?;
        let (time, event) = match &*kind {
            "b" => (t + MINUTE, serde_json::from_str::<Bar>(text.get()).ok()?.event(symbol, MINUTE)),
            "q" => (t, NamedEvent::quote(symbol.as_str(), bp.unwrap_or_default().0, ap.unwrap_or_default().0)),
            _ => return None,
        };
        Some(Priced { time, event, is_bar: kind == "b" })
    };
    serde_json::from_str::<Vec<&RawValue>>(message).unwrap_or_default().into_iter().filter_map(priced).collect()
}
