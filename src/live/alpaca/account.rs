//! The account, its positions, and the terms of what it can trade.

use serde::Deserialize;

use super::hosts::Host;
use super::names::Names;
use super::rest::{Failed, Figure, Rest, escaped, found};
use crate::live::broker::{Holding, Listing};
use crate::market::{Money, Price, Quantity, Symbol, Terms};

/// The statuses under which no order is taken. One that is not known here is given its chance.
const CLOSED: [&str; 9] = [
    "INACTIVE",
    "ONBOARDING",
    "SUBMISSION_FAILED",
    "SUBMITTED",
    "APPROVAL_PENDING",
    "REJECTED",
    "ACCOUNT_CLOSED",
    "ACCOUNT_CLOSED_PENDING",
    "ACTION_REQUIRED",
];

#[derive(Deserialize)]
pub struct Profile {
    pub cash: Figure<Money>,
    status: Option<String>,
    crypto_status: Option<String>,
    account_blocked: Option<bool>,
    trading_blocked: Option<bool>,
    trade_suspended_by_user: Option<bool>,
    shorting_enabled: Option<bool>,
}

#[derive(Deserialize)]
pub struct Asset {
    /// Alpaca's spelling.
    pub symbol: String,
    tradable: bool,
    status: Option<String>,
    shortable: Option<bool>,
    /// These two are the newer and the older way to say one thing.
    borrow_status: Option<String>,
    easy_to_borrow: Option<bool>,
    /// These are given only for a coin.
    min_order_size: Option<Figure<Quantity>>,
    min_trade_increment: Option<Figure<Quantity>>,
    price_increment: Option<Figure<Price>>,
}

#[derive(Deserialize)]
struct Position {
    symbol: String,
    qty: Figure<Quantity>,
    side: Option<String>,
    asset_class: Option<String>,
}

impl Profile {
    pub fn read(rest: &mut Rest) -> Result<Self, Failed> {
        rest.get(Host::Trading, "/v2/account", &[])
    }

    pub fn blocked(&self, crypto: bool) -> Option<String> {
        let flags = [
            ("account_blocked", self.account_blocked),
            ("trading_blocked", self.trading_blocked),
            ("trade_suspended_by_user", self.trade_suspended_by_user),
        ];
        let flag = flags
            .into_iter()
            .find(|(_, is_set)| *is_set == Some(true))
            .map(|(name, _)| format!("Alpaca has set {name}"));
        let closed = |name: &str, status: &Option<String>| {
            status.as_deref().filter(|status| CLOSED.contains(status)).map(|status| format!("its {name} is {status}"))
        };
        flag.or(closed("status", &self.status)).or(closed("crypto_status", &self.crypto_status).filter(|_| crypto))
    }
}

impl Asset {
    pub fn read(rest: &mut Rest, name: &str) -> Result<Option<Self>, Failed> {
        let asset = found(rest.get(Host::Trading, &format!("/v2/assets/{}", escaped(name)), &[]))?;
        Ok(asset.map(|asset| Self { symbol: name.into(), ..asset }))
    }

    pub fn is_coin(&self) -> bool {
        self.symbol.contains('/')
    }

    /// The books are in dollars, so a coin that is priced in anything else cannot be traded.
    pub fn listing(&self, symbol: &Symbol, profile: &Profile) -> Option<Listing> {
        let is_share = !self.is_coin();
        let is_tradable =
            self.tradable && self.status.as_deref() != Some("inactive") && (is_share || self.symbol.ends_with("/USD"));
        let is_hard = self.borrow_status.as_deref() == Some("hard_to_borrow") || self.easy_to_borrow == Some(false);
        let shorts = is_share && self.shortable == Some(true) && !is_hard && profile.shorting_enabled != Some(false);
        is_tradable.then(|| Listing {
            symbol: symbol.clone(),
            shorts,
            options: false,
            pairs: is_share,
            on_close: is_share,
        })
    }

    pub fn tick_at(&self, price: Price) -> Price {
        let usual = if self.is_coin() { Terms::COIN } else { Terms::SHARE }.tick_at(price);
        self.price_increment.map(|step| step.0).filter(|step| *step > Price::ZERO).unwrap_or(usual)
    }

    /// As much of a quantity as can be ordered.
    pub fn orderable(&self, qty: Quantity) -> Result<Quantity, String> {
        let step = self.min_trade_increment.map_or(Quantity(1), |step| step.0.max(Quantity(1)));
        match (qty.round_down(step), self.min_order_size.unwrap_or_default().0.max(step)) {
            (qty, least) if qty >= least => Ok(qty),
            (_, least) => Err(format!("Alpaca's smallest order of {} is {least}, and this is for {qty}", self.symbol)),
        }
    }
}

pub fn positions(rest: &mut Rest, names: &Names) -> Result<Vec<Holding>, Failed> {
    let holding = |Position { symbol, qty: Figure(qty), side, asset_class }| Holding {
        symbol: names.of_position(&symbol, asset_class.as_deref() == Some("crypto")),
        qty: if side.as_deref() == Some("short") { -qty.abs() } else { qty },
    };
    Ok(rest.get::<Vec<Position>>(Host::Trading, "/v2/positions", &[])?.into_iter().map(holding).collect())
}
