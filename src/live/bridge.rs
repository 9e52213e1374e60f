//! A broker that is asked in lines of JSON, one each way for each request.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::broker::{Account, Broker, Events, Fault, Holding, News, Order, OrderState, Wanted};
use crate::diagnostic::excerpt;
use crate::market::{Duration, NamedEvent, Number, Price, Quantity, Symbol, Timestamp};

/// One request for history spans at most so many bars, so that its answer fits a line.
const MOST_BARS: i64 = 10_000;

/// The protocol of `kestrelc trade --broker-cmd`, over any means of exchanging lines.
pub struct Bridge<E> {
    exchange: E,
    bar: Duration,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Request<'a> {
    Start(&'a Wanted),
    History { symbol: &'a Symbol, bar: Duration, from: Timestamp, to: Timestamp },
    News { until: Timestamp },
    Submit(&'a Order),
    Cancel { id: &'a str },
    Order { id: &'a str },
    Positions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    refused: Option<String>,
    unsure: Option<String>,
    broken: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default)]
    events: Vec<Event>,
    #[serde(default)]
    orders: Vec<OrderState>,
    now: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Event {
    time: Timestamp,
    symbol: String,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    Bar {
        open: Price,
        high: Price,
        low: Price,
        close: Price,
        #[serde(default)]
        volume: Quantity,
    },
    Quote {
        bid: Price,
        ask: Price,
    },
    Trade {
        price: Price,
        #[serde(default)]
        size: Quantity,
    },
    Split {
        ratio: Number,
    },
    Dividend {
        amount: Price,
    },
    #[serde(other)]
    Unknown,
}

impl<E: FnMut(String) -> Result<Vec<u8>, Fault>> Bridge<E> {
    /// `exchange` sends a request's line, and gives that of the reply.
    pub fn new(exchange: E) -> Self {
        Self { exchange, bar: Duration::ZERO }
    }

    /// Only their order ties replies to requests, so a bridge that once breaks the protocol is not asked again.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Fault> {
        let line = serde_json::to_string(request).expect("a request holds only text and numbers") + "\n";
        let reply = (self.exchange)(line)?;
        let nonsense = |error| {
            Fault::Broken(format!("{error} in its reply {}; write one object, with numbers as text", excerpt(&reply)))
        };
        match serde_json::from_slice(&reply).map_err(nonsense)? {
            Reply { broken: Some(why), .. } => Err(Fault::Broken(why)),
            Reply { unsure: Some(why), .. } => Err(Fault::Unsure(why)),
            Reply { refused: Some(why), .. } => Err(Fault::Refused(why)),
            _ => serde_json::from_slice(&reply).map_err(nonsense),
        }
    }
}

fn named(events: Vec<Event>, bar: Duration) -> impl Iterator<Item = (Timestamp, NamedEvent)> {
    events.into_iter().filter_map(move |Event { time, symbol, kind }| {
        let event = match kind {
            Kind::Bar { open, high, low, close, volume } => {
                NamedEvent::bar(&symbol, bar, [open, high, low, close], volume)
            }
            Kind::Quote { bid, ask } => NamedEvent::quote(&symbol, bid, ask),
            Kind::Trade { price, size } => NamedEvent::trade(&symbol, price, size),
            Kind::Split { ratio } => NamedEvent::split(&symbol, ratio),
            Kind::Dividend { amount } => NamedEvent::dividend(&symbol, amount),
            Kind::Unknown => return None,
        };
        Some((time, event))
    })
}

impl<E: FnMut(String) -> Result<Vec<u8>, Fault>> Broker for Bridge<E> {
    fn start(&mut self, wanted: &Wanted) -> Result<Account, Fault> {
        self.bar = wanted.bar;
        self.ask(&Request::Start(wanted))
    }

    fn history(&mut self, symbols: &[Symbol], bar: Duration, from: Timestamp, to: Timestamp) -> Result<Events, Fault> {
        let (mut events, step) = (Vec::new(), Duration(bar.0 * MOST_BARS));
        for symbol in symbols {
            for from in std::iter::successors(Some(from), |from| Some(*from + step)).take_while(|from| *from < to) {
                let listed: Listed = self.ask(&Request::History { symbol, bar, from, to: to.min(from + step) })?;
                events.extend(named(listed.events, bar));
            }
        }
        Ok(events)
    }

    fn news(&mut self, until: Timestamp) -> Result<News, Fault> {
        let Listed { events, orders, now } = self.ask(&Request::News { until })?;
        let now = now.ok_or_else(|| Fault::Broken("its reply to `news` lacks `now`, its clock".into()))?;
        Ok(News { now, events: named(events, self.bar).collect(), orders })
    }

    fn submit(&mut self, order: &Order) -> Result<OrderState, Fault> {
        self.ask(&Request::Submit(order))
    }

    fn cancel(&mut self, id: &str) -> Result<(), Fault> {
        self.ask::<Reply>(&Request::Cancel { id }).map(drop)
    }

    /// An empty reply must not pass for an order that is unknown, which would be sent again.
    fn order(&mut self, id: &str) -> Result<Option<OrderState>, Fault> {
        #[derive(Deserialize)]
        struct Found {
            #[serde(deserialize_with = "Option::deserialize")]
            order: Option<OrderState>,
        }
        self.ask(&Request::Order { id }).map(|Found { order }| order)
    }

    fn positions(&mut self) -> Result<Vec<Holding>, Fault> {
        #[derive(Deserialize)]
        struct Held {
            positions: Vec<Holding>,
        }
        self.ask(&Request::Positions).map(|Held { positions }| positions)
    }
}
