//! Alpaca's paper account, for shares and coins. Nothing here can reach an account with real money.
//!
//! `rest` and `socket` carry the requests and streams. `orders` and `terms` trade, `news` keeps the feed going, and
//! `history` and `download` fetch what is past.

mod account;
mod clock;
mod download;
mod history;
mod hosts;
mod keys;
mod names;
mod news;
mod orders;
mod rest;
mod socket;
mod streams;
mod terms;
#[cfg(test)]
mod tests;

pub use download::Download;
pub use hosts::Loopback;

use indexmap::IndexMap;

use self::account::{Asset, Profile};
use self::history::{MINUTE, Series, check_length};
use self::keys::Keys;
use self::names::Names;
use self::news::Feed;
use self::orders::Orders;
use self::rest::{Failed, Rest};
use self::streams::Stream;
use super::broker::{Account, Broker, Events, Fault, Holding, News, Order, OrderState, Wanted};
use crate::market::{Duration, Interval, Symbol, Timestamp};

pub struct Alpaca {
    rest: Rest,
    names: Names,
    assets: IndexMap<Symbol, Asset>,
    orders: Orders,
    feed: Option<Feed>,
}

impl Alpaca {
    /// Takes the keys from the environment, or says which are missing. It connects to nothing yet.
    pub fn new(stand_in: Option<Loopback>) -> Result<Self, String> {
        Ok(Self::with_keys(Keys::read(|name| std::env::var(name).ok())?, stand_in))
    }

    fn with_keys(keys: Keys, stand_in: Option<Loopback>) -> Self {
        let (names, assets, orders) = Default::default();
        Self { rest: Rest::new(keys, stand_in), names, assets, orders, feed: None }
    }

    /// For work of many requests, which the run could only begin again.
    fn patiently<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Failed>) -> Result<T, Fault> {
        self.rest.is_patient = true;
        let outcome = work(self);
        self.rest.is_patient = false;
        Ok(outcome?)
    }

    /// Gives the symbols that Alpaca does not know.
    fn read_assets(&mut self, crypto: bool) -> Result<Vec<String>, Failed> {
        let mut unknown = Vec::new();
        for (name, symbol) in self.names.iter() {
            match Asset::read(&mut self.rest, name)?.filter(|asset| asset.is_coin() == crypto) {
                Some(asset) => _ = self.assets.insert(symbol.clone(), asset),
                None => unknown.push(symbol.to_string()),
            }
        }
        Ok(unknown)
    }
}

impl Broker for Alpaca {
    fn start(&mut self, wanted: &Wanted) -> Result<Account, Fault> {
        if ![MINUTE, Duration::DAY].contains(&wanted.bar) {
            let bar = Interval::name(wanted.bar);
            return Err(Fault::Refused(format!("Alpaca has no live bars of {bar}; give --bar 1m or --bar 1d")));
        }
        self.names = Names::new(&wanted.symbols, wanted.crypto).map_err(Fault::Refused)?;
        self.rest.greet()?;
        let (profile, unknown) =
            self.patiently(|it| Ok((Profile::read(&mut it.rest)?, it.read_assets(wanted.crypto)?)))?;
        if !unknown.is_empty() {
            let mend = if wanted.crypto { "write a coin as BTC-USD" } else { "check the spelling" };
            return Err(Fault::Refused(format!("Alpaca does not know {}; {mend}", unknown.join(", "))));
        }
        let (mut orders, mut prices) = (Stream::of_orders(), Stream::of_prices(wanted, &self.names));
        [&mut orders].into_iter().chain(&mut prices).try_for_each(|stream| stream.join(&self.rest))?;
        // The run's history reaches to this time, and the stream has all that is later.
        let now = self.patiently(|it| it.rest.read_clock())?;
        self.feed = Some(Feed::new(wanted, orders, prices, now));
        let listings = self.assets.iter().filter_map(|(symbol, asset)| asset.listing(symbol, &profile)).collect();
        Ok(Account { now, cash: profile.cash.0, blocked: profile.blocked(wanted.crypto), listings })
    }

    fn history(&mut self, symbols: &[Symbol], bar: Duration, from: Timestamp, to: Timestamp) -> Result<Events, Fault> {
        check_length(bar).map_err(Fault::Refused)?;
        let calendar = self.feed.as_ref().ok_or_else(not_started)?.calendar;
        let names = Names::new(symbols, calendar.is_continuous()).map_err(Fault::Refused)?;
        let series = Series::live(&names, calendar, bar);
        self.patiently(
            |it| Ok([series.actions(&mut it.rest, from, to)?, series.bars(&mut it.rest, from, to)?].concat()),
        )
    }

    fn news(&mut self, until: Timestamp) -> Result<News, Fault> {
        let mut feed = self.feed.take().ok_or_else(not_started)?;
        let news = self.gather(&mut feed, until);
        self.feed = Some(feed);
        news
    }

    fn submit(&mut self, order: &Order) -> Result<OrderState, Fault> {
        self.send(order)
    }

    fn cancel(&mut self, id: &str) -> Result<(), Fault> {
        self.withdraw(id)
    }

    fn order(&mut self, id: &str) -> Result<Option<OrderState>, Fault> {
        Ok(self.look_up(id)?)
    }

    fn positions(&mut self) -> Result<Vec<Holding>, Fault> {
        Ok(account::positions(&mut self.rest, &self.names)?)
    }
}

fn not_started() -> Fault {
    Fault::Broken("the broker was asked before it was started".into())
}
