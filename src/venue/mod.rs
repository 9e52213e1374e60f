//! Where orders go and fills come from: the simulator, or anything else that takes commands and gives reports.
//! Knows nothing of plans or documents.
//!
//! Every order is seen as buying its legs at a signed net price. So lower is always better, and one rule serves
//! purchases, sales and spreads.

mod band;
mod costs;
mod destination;
mod order;
mod simulator;

pub use band::PriceBand;
pub use costs::{Costs, Execution, Trade};
pub use destination::Destination;
pub use order::{Arrival, Change, Kind, Order, OrderId, Owner, Role};
pub use simulator::{FillModel, Simulator};

use crate::market::{Event, Money, Overflow, Price, Quantity, SymbolId, Timestamp};
use crate::series::Market;

#[derive(Clone, Debug)]
pub enum Command {
    Submit(Order),
    Amend(OrderId, Change),
    Cancel(OrderId),
    /// Asks for a `Report::Peak` whenever the symbol passes this signed price; or no longer.
    WatchPeak(Owner, Option<(SymbolId, Price)>),
    /// Asks for one `Report::ChainQuoted`, once this Session has quoted an option on the symbol.
    WatchChain(Owner, SymbolId),
}

#[derive(Clone, Debug)]
pub enum Report {
    /// The limits allow none of it at its price.
    Rejected(OrderId),
    /// A broker has turned it down, for its own reason.
    BrokerRefused(OrderId, Box<str>),
    Cancelled(OrderId),
    /// All or part of an order. It is always booked.
    Filled(Filled),
    /// A stop has been reached and cannot fill whole. It is a market order now, and no longer a `Role::Stop`.
    Triggered(OrderId),
    /// An order of `Kind::Touch` has reached its price, and is over.
    Touched(OrderId),
    Peak(Owner, Price),
    ChainQuoted(Owner),
}

#[derive(Clone, Debug)]
pub struct Filled {
    pub order: OrderId,
    pub trade: Trade,
    pub time: Timestamp,
    pub shown: DisplayedSize,
    /// Whether its bar reached a target too or, for an entry, an opposite entry.
    pub is_ambiguous: bool,
    /// Whether it took a price that had passed, since which its position then counts as held.
    pub is_at_last_price: bool,
}

/// What the size that a market displayed did to a fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DisplayedSize {
    Unknown,
    /// It was the most that could fill.
    Capped,
    /// The order filled regardless of this size.
    Ignored(Quantity),
}

/// The value of the entries that are at a broker, where none can be tested again as it fills.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reserved {
    pub cash: Money,
    pub shorts: Money,
    pub in_symbol: Money,
}

/// The moments at which a Session lets its venue work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Only the opens of a tick's bars, for a Session that must act between them and the rest. It may be left out.
    BarOpens,
    /// A tick has come, and the market has yet to take it in. Orders in shares and coins meet it.
    BeforeSeries,
    /// Orders with option legs need the tick's whole chain, and the underlier's price.
    AfterSeries,
    Close,
    /// No tick has come, but a broker has spoken.
    BetweenTicks,
}

/// A venue other than the simulator, such as a broker. It has no price bands, so it is asked to work at every tick.
pub trait Venue: Send {
    /// Takes the client's commands.
    fn take_commands(&mut self, client: &mut dyn Client) -> Result<(), Overflow>;

    /// Reports what has happened. It takes the client's commands after each report, since a fill's stop is live
    /// within the same tick.
    fn work(&mut self, stage: Stage, tick: &[Event], client: &mut dyn Client) -> Result<(), Overflow>;

    fn open_session(&mut self) {}
}

/// A Session, as its venue sees it.
pub trait Client {
    fn market(&self) -> &Market;

    fn now(&self) -> Timestamp;

    fn next_command(&mut self) -> Option<Command>;

    fn report(&mut self, report: Report) -> Result<(), Overflow>;

    /// Where an owner comes among those whose entries, or exits, meet the same tick. Lower goes first.
    fn place_in_line(&self, owner: Owner, is_entry: bool) -> (i64, u32);

    /// The most units that an entry may take at this price. It is a term of every entry, which a venue honours
    /// before it fills if it can.
    fn most_units(&mut self, order: OrderId, execution: Execution) -> Result<Quantity, Overflow>;

    /// Whether all of an entry would pass at this price, beside others that may fill first. It changes nothing.
    fn would_admit(&mut self, _order: OrderId, _price: Price, _beside: Reserved) -> bool {
        true
    }

    /// An entry's limit met this price, and did not fill.
    fn missed(&mut self, _order: OrderId, _limit: Price, _offered: Price, _time: Timestamp) {}
}
