//! No entry leaves a plan over its budget, all plans over 1R, or the cash short.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount, write};
use crate::simulation::ledger::Account;

pub fn check(run: &Run) -> Verdict {
    let r_usd = run.scenario.settings.r_usd;
    for deal in run.ledger.deals.iter().filter(|deal| deal.is_entry()) {
        let (mut total, mut collateral) = (0, 0);
        for (plan, account) in &deal.after {
            let legs = account.legs.iter().map(|(symbol, (qty, _))| (&**symbol, run.market.shares(symbol, *qty)));
            let payoff = run.market.worst_payoff(&legs.collect::<Vec<_>>());
            let payoff = payoff.ok_or_else(|| format!("after {deal}, {plan} has a short call uncovered"))?;
            let used = open_risk(run, account, payoff) + (-account.realized_today).max(0);
            let budget = amount::times(r_usd, run.scenario.document.plan(plan).budget);
            // Another plan may have lost more than its budget through a gap.
            ensure!(
                *plan != deal.order.plan || used <= budget,
                "{deal} uses {} of a budget of {}",
                write(used),
                write(budget)
            );
            total += used;
            collateral += (-payoff).max(0);
        }
        ensure!(total <= r_usd, "{deal} brings all plans to {}, and 1R is {}", write(total), write(r_usd));
        ensure!(
            deal.cash >= collateral,
            "{deal} leaves {} for a collateral of {}",
            write(deal.cash),
            write(collateral)
        );
    }
    Ok(())
}

/// A stop counts only for shares or coins alone. The checker `stops` sees that it is honoured.
fn open_risk(run: &Run, account: &Account, worst_payoff: Amount) -> Amount {
    let shares = account.legs.iter().all(|(symbol, _)| run.market.contract(symbol).is_none());
    match (account.legs.values().next(), account.stops.last()) {
        (Some(&(qty, cost)), Some(stop)) if shares => {
            let price = -stop.pays * qty.signum();
            (cost - amount::times(price.max(0), qty)).max(cost.abs() / 1000)
        }
        _ => (account.cost() - worst_payoff).max(0),
    }
}
