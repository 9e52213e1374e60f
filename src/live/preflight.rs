//! What a run asks of its broker, and all that keeps it from starting.

use std::sync::Arc;

use indexmap::IndexSet;

use super::broker::{Account, Wanted};
use crate::bytecode::{FeedKind, PlanCode};
use crate::check::typed::Checked;
use crate::market::{Duration, Money, Side, Symbol, Timeframe};
use crate::series::Market;
use crate::session::{SessionCarry, Settings};

/// What a starting document trades and reads.
pub struct Demands {
    pub wanted: Wanted,
    /// With those that an author may come to.
    pub traded: IndexSet<Symbol>,
    shorted: IndexSet<Symbol>,
    /// Whether it has series of days or longer.
    pub reads_days: bool,
}

impl Demands {
    pub fn of(document: &Arc<Checked>, settings: &Settings, bar: Duration, quotes: bool) -> Self {
        let mut carry = SessionCarry::first(document.clone(), settings.clone());
        let program = carry.program().clone();
        let market: &Market = carry.market();
        let of_plans = |is_chosen: fn(&PlanCode) -> bool| -> IndexSet<_> {
            program.plans.iter().filter(|plan| is_chosen(plan)).map(|plan| market.name(plan.exec).clone()).collect()
        };
        let allowed = document.tradable.iter().flatten().cloned();
        let traded: IndexSet<_> = of_plans(|_| true).into_iter().chain(allowed).collect();
        let symbols: IndexSet<_> = document.symbols().into_iter().chain(traded.iter().cloned()).collect();
        let chains = Vec::from_iter(of_plans(|plan| plan.trades_options()));
        let crypto = document.calendar.is_continuous();
        let is_long = |kind| matches!(kind, FeedKind::Bars(Timeframe::Sessions(_) | Timeframe::Calendar(_)));
        Self {
            wanted: Wanted { symbols: Vec::from_iter(symbols), chains, crypto, bar, quotes },
            traded,
            shorted: of_plans(|plan| plan.side == Side::Sell),
            reads_days: program.feeds.iter().any(|feed| is_long(feed.kind)),
        }
    }

    /// Every reason why the account cannot serve. `cash` is what a new run starts with.
    pub fn faults(&self, account: &Account, cash: Option<Money>) -> Vec<String> {
        let mut faults = Vec::from_iter(account.blocked.iter().map(|why| format!("the account is blocked: {why}")));
        if !account.now.is_in_range() {
            faults.push(format!("the clock reads {}; set it to a time from 1900 to 2099", account.now));
        }
        for symbol in &self.traded {
            faults.extend(match account.listings.iter().find(|listing| listing.symbol == *symbol) {
                None => Some(format!("{symbol} cannot be traded there; check its spelling, or take it out")),
                Some(listing) if !listing.shorts && self.shorted.contains(symbol) => {
                    Some(format!("{symbol} cannot be sold short there; take out the plans that do"))
                }
                Some(listing) if !listing.options && self.wanted.chains.contains(symbol) => Some(format!(
                    "options on {symbol} cannot be traded there; use a broker that has them, with --broker-cmd"
                )),
                Some(_) => None,
            });
        }
        if let Some(cash) = cash.filter(|cash| *cash > account.cash) {
            let (has, wanted) = (account.cash.dollars(), cash.dollars());
            faults.push(format!(
                "the account has {has}, and the run would start with {wanted}; give --cash no more than it has"
            ));
        }
        faults
    }
}

/// The limits that a document lacks, if an author is to trade under it.
pub fn missing_limits(document: &Checked) -> Vec<&'static str> {
    let limits = [
        (document.day_loss.is_none(), "`RISK day-loss 1R -> halt`"),
        (document.per_symbol.is_none(), "`RISK per-symbol 20%`"),
        (document.tradable.is_none(), "`RISK symbols SPY, QQQ`"),
    ];
    limits.into_iter().filter_map(|(is_missing, example)| is_missing.then_some(example)).collect()
}
