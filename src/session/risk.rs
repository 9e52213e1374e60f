//! The three rules that every entry must keep: the plan's budget, the Session's 1R, and cash.

use super::core::SessionCore;
use super::ledger::Trade;
use super::legs::Legs;
use super::order::Execution;
use super::payoff::worst_payoff;
use super::plan::{EntryState, Plan};
use super::position::{Position, risk_of};
use crate::market::{Money, Overflow, Price, Quantity};

pub type Verdict<T> = Result<T, Refusal>;

#[derive(Debug)]
pub enum Refusal {
    /// The cause, with its figures and what would mend it.
    Because(String),
    Overflow,
}

impl Refusal {
    pub fn because(why: impl Into<String>) -> Self {
        Self::Because(why.into())
    }

    pub fn unknown_size() -> Self {
        Self::because("its size is unknown; add the series that it reads to WHEN, so that the plan waits for them")
    }
}

impl From<Overflow> for Refusal {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}

/// An entry under test. It is filled in where it lies, since moving it would cost as much as the test.
#[derive(Default)]
pub struct Proposal {
    /// Stands in for a stop whose level is unknown.
    pub fallback_stop: Option<Price>,
    pub trade: Trade,
    pub prospect: Prospect,
}

/// A plan's position as it would be after an entry.
#[derive(Default)]
pub struct Prospect {
    pub legs: Legs,
    pub keeps_shape: bool,
    /// The cost of legs that the entry nets to nothing, which is realised.
    pub netted_cost: Money,
    pub basis: Price,
    pub stop: Option<Price>,
    pub worst_loss: Money,
    pub collateral: Money,
    pub added_risk: Money,
}

impl SessionCore {
    /// Tests an entry at a price. If it breaks a rule and `may_cut`, finds the largest size that does not.
    pub(super) fn admit(
        &mut self,
        plan: usize,
        legs: &Legs,
        execution: Execution,
        may_cut: bool,
        proposal: &mut Proposal,
    ) -> Verdict<()> {
        let why = match self.test_rules(plan, legs, execution, proposal) {
            Err(Refusal::Because(why)) if may_cut => why,
            verdict => return verdict,
        };
        let lot = legs.lot(self.desk.market.calendar.lot());
        let (mut fits, mut too_many) = (0, legs.units().0 / lot.0);
        while too_many - fits > 1 {
            let lots = fits.midpoint(too_many);
            match self.test_rules(plan, &legs.with_units(Quantity(lots * lot.0))?, execution, proposal) {
                Ok(()) => fits = lots,
                Err(_) => too_many = lots,
            }
        }
        if fits == 0 {
            return Err(Refusal::Because(why));
        }
        let (name, units) = (&self.desk.plans[plan].code.name, Quantity(fits * lot.0));
        self.receipt("size_cut", format!("{name}: cut from {} to {units}, since {why}", legs.units()));
        self.test_rules(plan, &legs.with_units(units)?, execution, proposal)
    }

    fn test_rules(&mut self, plan: usize, legs: &Legs, execution: Execution, proposal: &mut Proposal) -> Verdict<()> {
        self.price(&mut proposal.trade, legs, execution, false)?;
        self.foresee(plan, proposal)?;
        let others = self.committed_beside(plan)?;
        let Proposal { trade, prospect, .. } = &*proposal;
        let (state, r_usd) = (&self.desk.plans[plan], self.desk.settings.r_usd);
        let risks = || prospect.added_risk.dollars();
        let beside = |used: Money| {
            if used > Money::ZERO { format!(" beside the {} in use", used.dollars()) } else { String::new() }
        };

        let used = state.risk_in_use()?;
        if used + prospect.added_risk > state.code.budget {
            let has_stop = prospect.stop.is_some() || prospect.legs.has_options();
            let mend = if has_stop { "trade less" } else { "add a STOP, trade less" };
            let (risks, beside, budget) = (risks(), beside(used), state.code.budget.dollars());
            Err(Refusal::because(format!(
                "it risks {risks}{beside}, over its budget of {budget}; {mend}, or raise the budget or --r-usd"
            )))?;
        }
        let used = used + others.risk;
        if used + prospect.added_risk > r_usd {
            let (risks, beside, allowance) = (risks(), beside(used), r_usd.dollars());
            Err(Refusal::because(format!(
                "it risks {risks}{beside}, over the session's 1R of {allowance}; trade less, or raise --r-usd"
            )))?;
        }
        let free = self.desk.cash - others.collateral;
        let needed = trade.legs.cost() + trade.fees + prospect.collateral;
        if needed > free {
            let (needed, free) = (needed.dollars(), free.dollars());
            Err(Refusal::because(format!(
                "it needs {needed} of cash, and {free} is free; trade less, or raise --cash"
            )))?;
        }
        Ok(())
    }

    /// Works out the prospect of a proposal whose trade is priced.
    pub(super) fn foresee(&mut self, plan: usize, proposal: &mut Proposal) -> Verdict<()> {
        let (held, added) = (self.desk.plans[plan].position.as_ref(), &proposal.trade.legs);
        let legs = &mut proposal.prospect.legs;
        *legs = held.map(|held| held.legs.clone()).unwrap_or_default();
        let netted_cost = legs.add(added);
        if legs.0.is_empty() {
            Err(Refusal::because(
                "its legs cancel out, and would leave nothing open; choose other strikes, or close with EXIT",
            ))?;
        }
        let Some((worst_loss, collateral)) = self.desk.worst_case(legs)? else {
            return Err(Refusal::because(
                "it would leave a short call uncovered, whose loss has no limit as the price rises; cover it with 100 shares or a long call of the same or a later expiry",
            ));
        };
        let basis = legs.cost().per(legs.scale())?;
        let keeps_shape = held.is_some_and(|held| held.legs.has_shape_of(legs));
        let held_stop = held.map_or(Ok(None), |held| held.stop_for(legs, basis))?;
        let held_risk = held.map_or(Ok(Money::ZERO), Position::risk)?;
        let last_fill = proposal.trade.net_price()?.abs();
        let stop = held_stop.max(self.read_stop(plan, basis, last_fill).or(proposal.fallback_stop));
        let added_risk = risk_of(legs, worst_loss, stop)? + netted_cost.max(Money::ZERO) - held_risk;
        let prospect = &mut proposal.prospect;
        (prospect.keeps_shape, prospect.netted_cost, prospect.basis, prospect.stop) =
            (keeps_shape, netted_cost, basis, stop);
        (prospect.worst_loss, prospect.collateral, prospect.added_risk) = (worst_loss, collateral, added_risk);
        Ok(())
    }
}

impl super::desk::Desk {
    pub fn risk_in_use(&self) -> Result<Money, Overflow> {
        self.plans.iter().map(Plan::risk_in_use).sum()
    }

    /// The worst loss of legs with their costs, and their collateral; none if the loss has no limit.
    pub fn worst_case(&self, legs: &Legs) -> Result<Option<(Money, Money)>, Overflow> {
        let payoff = if legs.has_options() { worst_payoff(legs, &self.market)? } else { Some(Money::ZERO) };
        Ok(payoff.map(|payoff| ((legs.cost() - payoff).max(Money::ZERO), (-payoff).max(Money::ZERO))))
    }
}

impl Plan {
    /// Its open risk, its working entries and its net realised loss this Session.
    pub fn risk_in_use(&self) -> Result<Money, Overflow> {
        let working = self.entries.iter().map(|entry| match &entry.state {
            EntryState::Working(entry) => entry.risk.max(Money::ZERO),
            EntryState::AwaitingChain(_) => Money::ZERO,
        });
        let open = self.position.as_ref().map_or(Ok(Money::ZERO), Position::risk)?;
        Ok(open + working.sum() + (-self.realized).max(Money::ZERO))
    }
}

impl Position {
    /// Its stop as a price of other legs. Where their ratio differs, it allows the same loss in dollars.
    pub fn stop_for(&self, legs: &Legs, basis: Price) -> Result<Option<Price>, Overflow> {
        match self.stop {
            Some(stop) if !self.legs.has_shape_of(legs) => {
                Ok(Some(basis - (self.basis - stop).times(self.legs.scale())?.per(legs.scale())?))
            }
            stop => Ok(stop),
        }
    }
}
