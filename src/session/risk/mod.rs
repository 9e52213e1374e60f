//! The rules that every entry must keep: the plan's budget, the Session's 1R, and cash. Pure functions, which know
//! nothing of bytecode or wording.

mod refusal;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use refusal::{Refusal, Verdict};

use super::account::Position;
use crate::market::{Legs, Money, Overflow, Price, Quantity};
use crate::series::{Market, worst_payoff};
use crate::venue::Trade;

/// What is taken of the Session's 1R, and of its cash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commitment {
    pub risk: Money,
    /// The cash that short legs may call for, or the margin of futures.
    pub collateral: Money,
    /// How many plans hold a position, or are entering one.
    pub positions: u32,
}

/// What an entry is tested against.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub budget: Money,
    pub allowance: Money,
    pub is_share_of_equity: bool,
    /// With what may be borrowed.
    pub cash: Money,
    /// What all shorts are worth, and the most that they may be.
    pub shorts: (Money, Money),
    /// The same for all that is in the entry's symbol.
    pub in_symbol: Option<(Money, Money)>,
    /// Empty if the plan holds one already.
    pub positions: Option<u32>,
    pub own: Commitment,
    pub others: Commitment,
}

/// A plan's position as it would be after an entry.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    pub stop: Option<Price>,
    pub has_options: bool,
    pub added_risk: Money,
    /// The value of the shares that it sells short.
    pub shorted: Money,
    /// What it puts into its symbol: the value of shares, or the worst loss of options.
    pub invested: Money,
    /// The entry's cost and fees, and the position's collateral.
    pub cash_needed: Money,
}

impl Commitment {
    /// That of legs with their costs; empty if their loss has no limit. A stop lowers the risk of shares and coins
    /// only, and never below a thousandth of their cost.
    #[inline(always)]
    pub fn of(legs: &Legs, stop: Option<Price>, market: &Market) -> Result<Option<Self>, Overflow> {
        let shares = legs.shares();
        if let Some((leg, stop)) = shares.zip(stop) {
            let (stop, outlay) = (leg.side().signed(stop).max(Price::ZERO), leg.outlay());
            let loss = if stop > Price::ZERO { outlay - leg.worth_at(stop)? } else { outlay };
            // A short sets aside its proceeds, and as much again.
            let collateral = match market.margin {
                Some(margin) => margin.on(leg.qty, leg.cost)?,
                None => (-outlay - outlay).max(Money::ZERO),
            };
            return Ok(Some(Self { risk: loss.max(Money(outlay.0.abs() / 1000)), collateral, positions: 1 }));
        }
        if shares.is_some_and(|leg| !leg.is_long()) {
            return Ok(None);
        }
        let payoff = if legs.has_options() { worst_payoff(legs, market)? } else { Some(Money::ZERO) };
        let margin = market.margin.map(|margin| margin.on(legs.units(), legs.cost())).transpose()?;
        Ok(payoff.map(|payoff| Self {
            risk: (legs.outlay() - payoff).max(Money::ZERO),
            collateral: margin.unwrap_or((-payoff).max(Money::ZERO)),
            positions: 1,
        }))
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            risk: self.risk + other.risk,
            collateral: self.collateral + other.collateral,
            positions: self.positions + other.positions,
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            risk: self.risk - other.risk,
            collateral: self.collateral - other.collateral,
            positions: self.positions - other.positions,
        }
    }
}

/// `stop_at` gives the plan's stop for a basis and a last fill. A plan with no stop has none.
#[inline(always)]
pub fn project(
    held: Option<&Position>,
    held_stop: Option<Price>,
    trade: &Trade,
    market: &Market,
    stop_at: Option<impl FnOnce(Price, Price) -> Option<Price>>,
) -> Verdict<Projection> {
    let merged_legs;
    let (legs, Merged { cost, mut stop, held_risk }) = match (held, trade.legs.single()) {
        (None, Some(leg)) if leg.qty != Quantity::ZERO => {
            (&trade.legs, Merged { cost: leg.cost, stop: held_stop, held_risk: Money::ZERO })
        }
        _ => {
            let merged;
            (merged_legs, merged) = merge(held, held_stop, trade, market)?;
            (&merged_legs, merged)
        }
    };
    if let Some(stop_at) = stop_at {
        stop = stop.max(stop_at(cost.per(legs.scale())?, trade.net_price()?.abs()));
    }
    let Some(after) = Commitment::of(legs, stop, market)? else {
        Err(if legs.has_options() { Refusal::Uncovered } else { Refusal::ShortWithoutStop })?
    };
    let added_risk = after.risk - held_risk;
    Ok(Projection {
        stop,
        has_options: legs.has_options(),
        shorted: if legs.has_options() { Money::ZERO } else { (-trade.legs.outlay()).max(Money::ZERO) },
        added_risk,
        invested: if trade.legs.has_options() { added_risk } else { trade.legs.outlay().abs() },
        cash_needed: trade.fees
            + after.collateral
            + if market.margin.is_some() { Money::ZERO } else { trade.legs.outlay() },
    })
}

/// The figures of a position once a trade is added to it.
struct Merged {
    /// What its legs cost, without what was carried into the Session. Its basis comes from this.
    cost: Money,
    stop: Option<Price>,
    /// The risk from before, less what legs that cancel out have lost.
    held_risk: Money,
}

/// The legs that it gives have the cost from which their risk counts.
#[inline(never)]
fn merge(held: Option<&Position>, mut stop: Option<Price>, trade: &Trade, market: &Market) -> Verdict<(Legs, Merged)> {
    let mut legs = held.map(|held| held.legs().clone()).unwrap_or_default();
    let mut held_risk = -legs.add(&trade.legs).max(Money::ZERO);
    if legs.is_empty() {
        Err(Refusal::LegsCancelOut)?;
    }
    let cost = legs.cost();
    if let Some(held) = held {
        held_risk += Commitment::of(&held.legs_at_risk(), stop, market)?.unwrap_or_default().risk;
        if !held.legs().has_shape_of(&legs) {
            stop = same_loss(stop, (held.basis(), held.legs().scale()), (cost.per(legs.scale())?, legs.scale()))?;
        }
        legs.add_to_cost(held.carried());
    }
    Ok((legs, Merged { cost, stop, held_risk }))
}

/// A stop on legs of one basis and scale, as the price of other legs that allows the same loss in dollars.
pub fn same_loss(
    stop: Option<Price>,
    old: (Price, Quantity),
    new: (Price, Quantity),
) -> Result<Option<Price>, Overflow> {
    stop.map(|stop| Ok(new.0 - (old.0 - stop).times(old.1)?.per(new.1)?)).transpose()
}

impl Limits {
    #[inline(always)]
    pub fn judge(&self, entry: &Projection) -> Verdict<()> {
        if let Some(limit) = self.positions.filter(|limit| self.others.positions >= *limit) {
            Err(Refusal::OverPositions { limit })?;
        }
        let (risk, used) = (entry.added_risk, self.own.risk);
        if used + risk > self.budget && !(self.is_share_of_equity && self.budget == self.allowance) {
            let has_stop = entry.stop.is_some() || entry.has_options;
            Err(Refusal::OverBudget { risk, used, budget: self.budget, has_stop })?;
        }
        let used = used + self.others.risk;
        if used + risk > self.allowance {
            let allowance = self.allowance;
            Err(if self.is_share_of_equity {
                Refusal::OverShareOfEquity { risk, used, allowance }
            } else {
                Refusal::OverAllowance { risk, used, allowance }
            })?;
        }
        let (value, (used, limit)) = (entry.shorted, self.shorts);
        if value > Money::ZERO && used + value > limit {
            Err(Refusal::OverShorts { value, used, limit })?;
        }
        if let (value, Some((used, limit))) = (entry.invested, self.in_symbol)
            && value > Money::ZERO
            && used + value > limit
        {
            Err(Refusal::OverPerSymbol { value, used, limit })?;
        }
        let free = self.cash - self.others.collateral;
        if entry.cash_needed > free {
            Err(Refusal::ShortOfCash { needed: entry.cash_needed, free })?;
        }
        Ok(())
    }
}

/// The most whole lots, fewer than `too_many` units, that `fit`. It may be none. A good guess only saves tries.
pub fn largest_size(
    too_many: Quantity,
    lot: Quantity,
    guess: Option<Quantity>,
    mut fit: impl FnMut(Quantity) -> bool,
) -> Quantity {
    let (mut fits, mut too_many) = (0, too_many.0 / lot.0);
    let mut guesses = guess.into_iter().flat_map(|guess| [0, 1, -1].map(|more| guess.0 / lot.0 + more));
    while too_many - fits > 1 {
        let lots = guesses.find(|lots| (fits + 1..too_many).contains(lots)).unwrap_or(fits.midpoint(too_many));
        if fit(Quantity(lots * lot.0)) { fits = lots } else { too_many = lots }
    }
    Quantity(fits * lot.0)
}
