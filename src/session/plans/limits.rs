//! The limits in force, of the starting document and the standing one together, and what the plans have taken of them.

use serde::{Deserialize, Serialize};

use super::Plans;
use crate::check::typed::{Ceiling, Document};
use crate::market::{Money, Overflow, Side, SymbolId};
use crate::series::Market;
use crate::session::PlanId;
use crate::session::account::Account;
use crate::session::risk::{Commitment, Limits};
use crate::session::state::State;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ceilings {
    one_r: Money,
    is_share_of_equity: bool,
    day_loss: Option<Money>,
    positions: Option<u32>,
    /// Those of both documents, which follow the equity through the day.
    shorts: [Option<Ceiling>; 2],
    per_symbol: [Option<Ceiling>; 2],
}

impl Plans {
    /// At each open, and when a `revision` comes to stand.
    pub fn set_limits(
        &mut self,
        starting: &Document,
        revision: Option<&Document>,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let (equity, both) = (state.account.range().open, [starting, revision.unwrap_or(starting)]);
        let allowances = state.settings.allowances(starting, revision);
        let one_r = least(allowances.map(Some), Money::ZERO, equity)?.unwrap_or_default();
        self.ceilings = Ceilings {
            is_share_of_equity: allowances.iter().all(|allowance| matches!(allowance, Ceiling::OfEquity(_))),
            one_r,
            day_loss: least(both.map(|document| document.day_loss), one_r, equity)?,
            positions: both.iter().filter_map(|document| document.positions).min(),
            shorts: both.map(|document| document.shorts.or(Some(Ceiling::Dollars(Money::ZERO)))),
            per_symbol: both.map(|document| document.per_symbol),
        };
        Ok(())
    }

    /// Under an allowance in percent the opening equity already holds what positions have gained or lost. It is the
    /// starting document's choice, so that no revision can forgive a loss.
    pub fn count_from_marks(&mut self, starting: &Document, state: &mut State) {
        let is_percent = matches!(state.settings.allowances(starting, None), [Ceiling::OfEquity(_), _]);
        self.are_holders_stale |= state.account.count_from_marks(is_percent);
    }

    pub fn one_r(&self) -> Money {
        self.ceilings.one_r
    }

    #[inline(always)]
    pub fn day_loss(&self) -> Option<Money> {
        self.ceilings.day_loss
    }

    #[inline(always)]
    pub(super) fn budget(&self, id: PlanId, state: &State) -> Result<Money, Overflow> {
        Ok(self.code(id, state).budget.in_dollars(self.one_r(), state.account.range().open)?.min(self.one_r()))
    }

    /// A plan's open risk, its working entries and its net realised loss this Session.
    #[inline(always)]
    fn commitment(&self, id: PlanId, state: &State) -> Result<Commitment, Overflow> {
        let (plan, position) = (&self[id], state.account.position(id));
        let held = self.held(id, &state.account, &state.market)?;
        let (mut working, mut has_place) = (Money::ZERO, position.is_some());
        for entry in &plan.entries {
            (working, has_place) = (working + entry.risk.max(Money::ZERO), has_place || !entry.awaits_exits);
        }
        let risk = held.risk + working + (-plan.today.realized).max(Money::ZERO);
        Ok(Commitment { risk, collateral: held.collateral, positions: has_place.into() })
    }

    /// That of its position alone.
    #[inline(always)]
    fn held(&self, id: PlanId, account: &Account, market: &Market) -> Result<Commitment, Overflow> {
        let Some(held) = account.position(id) else { return Ok(Commitment::default()) };
        Ok(Commitment::of(&held.legs_at_risk(), self[id].exits.stop, market)?.unwrap_or_default())
    }

    /// That of all plans together.
    #[inline(always)]
    pub(super) fn committed(&mut self, state: &State) -> Result<Commitment, Overflow> {
        if std::mem::take(&mut self.are_holders_stale) {
            state.account.positions().for_each(|(id, _)| self.mark_stale(id));
        }
        while let Some(stale) = self.stale.pop() {
            let now = self.commitment(stale, state)?;
            let plan = &mut self.all[stale.index()];
            self.committed = self.committed.plus(now).minus(std::mem::replace(&mut plan.commitment, now));
            plan.is_stale = false;
        }
        Ok(self.committed)
    }

    /// What an entry of this plan is tested against now.
    #[inline(always)]
    pub(super) fn limits(&mut self, id: PlanId, state: &State) -> Result<Limits, Overflow> {
        self.touch(id);
        let (all, account, one_r) = (self.committed(state)?, &state.account, self.one_r());
        let in_symbol = match least(self.ceilings.per_symbol, one_r, account.equity())? {
            Some(limit) => Some((self.invested_in(self.code(id, state).exec, state)?, limit)),
            None => None,
        };
        let shorts = match self.code(id, state).side {
            Side::Sell => least(self.ceilings.shorts, one_r, account.equity())?.unwrap_or_default(),
            Side::Buy => Money::ZERO,
        };
        Ok(Limits {
            budget: self.budget(id, state)?,
            allowance: one_r,
            is_share_of_equity: self.ceilings.is_share_of_equity,
            cash: account.buying_power(state.settings.leverage, &state.market)?,
            shorts: (account.short_value(), shorts),
            in_symbol,
            positions: self.ceilings.positions.filter(|_| account.position(id).is_none()),
            own: self[id].commitment,
            others: all.minus(self[id].commitment),
        })
    }

    /// The full value of shares at their marks, and the worst loss of options.
    fn invested_in(&self, symbol: SymbolId, state: &State) -> Result<Money, Overflow> {
        let invested = |id: &PlanId| match state.account.position(*id) {
            Some(position) if !position.legs().has_options() => Ok(position.worth().abs()),
            _ => Ok(self.held(*id, &state.account, &state.market)?.risk),
        };
        state.account.holders(symbol).iter().map(invested).sum()
    }

    pub fn risk_in_use(&self, state: &State) -> Result<Money, Overflow> {
        self.ids.iter().map(|id| Ok(self.commitment(*id, state)?.risk)).sum()
    }

    /// The cash that no short leg may call for.
    pub(super) fn free_cash(&self, account: &Account, market: &Market) -> Result<Money, Overflow> {
        if account.short_value() == Money::ZERO && account.option_holders().is_empty() && market.margin.is_none() {
            return Ok(account.cash());
        }
        account
            .positions()
            .try_fold(account.spendable(market), |cash, (id, _)| Ok(cash - self.held(id, account, market)?.collateral))
    }
}

#[inline(always)]
fn least(ceilings: [Option<Ceiling>; 2], one_r: Money, equity: Money) -> Result<Option<Money>, Overflow> {
    Ok(match ceilings {
        [None, None] => None,
        [Some(only), None] | [None, Some(only)] => Some(only.in_dollars(one_r, equity)?),
        [Some(first), Some(second)] => Some(first.in_dollars(one_r, equity)?.min(second.in_dollars(one_r, equity)?)),
    })
}
