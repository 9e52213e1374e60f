//! What a live run asks of a broker, and what it hears back.
//!
//! A broker only carries out requests. The run decides what rests there, retries under the same id, polls, and keeps
//! the books. It takes all its times from the broker's clock.

use serde::{Deserialize, Serialize};

pub use super::bridge::Bridge;
use crate::market::{Duration, Money, NamedEvent, Price, Quantity, Symbol, Timestamp};

/// Somewhere to trade, with its market data.
pub trait Broker {
    /// Connects, subscribes to the feed and describes the account. It is the first call.
    fn start(&mut self, wanted: &Wanted) -> Result<Account, Fault>;

    /// The bars that end after `from` and no later than `to`, as traded, and the splits and dividends that take effect
    /// in that time, in any order. A bar comes with its end, and a split or a dividend with the open of its ex-date.
    fn history(&mut self, symbols: &[Symbol], bar: Duration, from: Timestamp, to: Timestamp) -> Result<Events, Fault>;

    /// Gives what has happened since the last call. It waits for news until its clock reads `until`, and for a second
    /// of real time at most. After a gap in the feed it brings the bars that were missed.
    fn news(&mut self, until: Timestamp) -> Result<News, Fault>;

    /// Sends an order. A second one with the same id must not be taken.
    fn submit(&mut self, order: &Order) -> Result<OrderState, Fault>;

    /// Asks for all of an order to be cancelled. It may fill first.
    fn cancel(&mut self, id: &str) -> Result<(), Fault>;

    /// Looks an order up. Empty only if the broker has never taken one of that id.
    fn order(&mut self, id: &str) -> Result<Option<OrderState>, Fault>;

    /// All that the account holds.
    fn positions(&mut self) -> Result<Vec<Holding>, Fault>;
}

/// Market events, each with its time.
pub type Events = Vec<(Timestamp, NamedEvent)>;

/// Why a request came to nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// The broker said no, and did nothing.
    #[error("{0}")]
    Refused(String),
    /// It may or may not have been carried out, as after a timeout, a 429 or a 5xx. The run tries again later.
    #[error("{0}")]
    Unsure(String),
    /// Nothing more can be asked, as when the keys are wrong. The run ends.
    #[error("{0}")]
    Broken(String),
}

/// What a run needs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Wanted {
    /// Those whose prices it reads.
    pub symbols: Vec<Symbol>,
    /// Those on which it trades options, whose chains must be quoted.
    pub chains: Vec<Symbol>,
    /// Whether they are coins, which trade all day.
    pub crypto: bool,
    /// The length of the feed's bars. A daily bar ends at the close.
    pub bar: Duration,
    /// Whether the feed must have their quotes too.
    pub quotes: bool,
}

/// The account, as a run starts.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Account {
    /// The broker's clock.
    pub now: Timestamp,
    /// The cash in it.
    pub cash: Money,
    /// Why it cannot trade, if it cannot.
    #[serde(default)]
    pub blocked: Option<String>,
    /// The wanted symbols that can be traded. Any other cannot.
    #[serde(default)]
    pub listings: Vec<Listing>,
}

/// What can be done in one symbol, besides market, limit and stop orders.
#[derive(Clone, Debug, Deserialize)]
pub struct Listing {
    /// Its name.
    pub symbol: Symbol,
    /// Whether it can be sold short.
    #[serde(default)]
    pub shorts: bool,
    /// Whether its options can be traded.
    #[serde(default)]
    pub options: bool,
    /// Whether an order may have both a limit and a stop. If not, the run watches a target beside a stop itself.
    #[serde(default)]
    pub pairs: bool,
    /// Whether an order may be for the close. If not, the run sends a market order a minute before.
    #[serde(default)]
    pub on_close: bool,
}

/// An order. With no price and not for the close, it is at the market.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// The run's own name for it, of letters, digits and hyphens.
    pub id: String,
    /// One, unless it trades options. All fill together, in whole sets.
    pub legs: Vec<Holding>,
    /// For several legs it is the net price of one set, and negative for a credit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<Price>,
    /// The price from which it goes to the market. With a limit too, it is a pair: a limit order and a stop order, of
    /// which each takes from the other what it fills.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<Price>,
    /// Whether it is for the closing auction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_close: bool,
    /// Whether it stands until it is cancelled, and not just for the day.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub standing: bool,
}

/// So much of one instrument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    /// An option has its OCC symbol.
    pub symbol: Symbol,
    /// Negative for a sale, or a short position.
    pub qty: Quantity,
}

/// How far an order has come. One may be given twice, late or out of order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OrderState {
    /// That of the order.
    pub id: String,
    /// Whether it is over.
    pub status: Status,
    /// All that has filled; for a pair, by its limit.
    #[serde(default)]
    pub filled: Total,
    /// All that has filled by the stop of a pair.
    #[serde(default)]
    pub stopped: Total,
    /// When it last filled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// Why the broker ended it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Whether an order is over, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The broker counts it as whole, even if a fee has taken some of the coins.
    Filled,
    /// It was cancelled, or it expired.
    Cancelled,
    /// The broker took it, and then refused it.
    Rejected,
    /// It may yet fill. So may one of any status that is not known here.
    #[default]
    #[serde(other)]
    Open,
}

/// The sum of an order's fills.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Total {
    /// The shares or coins, or the sets of its legs. Never negative.
    pub qty: Quantity,
    /// Each leg's average price.
    pub prices: Vec<Price>,
    /// The fees.
    pub fee: Money,
}

/// What has happened at a broker.
#[derive(Clone, Debug, Default)]
pub struct News {
    /// Its clock.
    pub now: Timestamp,
    /// The feed. A split or a dividend must come at least five minutes before the open of its ex-date.
    pub events: Events,
    /// The orders that have changed. Some may be missing, and some may be another's.
    pub orders: Vec<OrderState>,
}
