//! No entry leaves a plan over its budget, all plans over 1R, or the cash short, and no `EXIT … frac` takes
//! more than its share.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount, write};
use crate::simulation::calendar::Exchange;
use crate::simulation::ledger::{Account, Deal};

pub fn check(run: &Run) -> Verdict {
    let r_usd = run.scenario.settings.r_usd;
    for deal in run.ledger.deals.iter().filter(|deal| !deal.has_options(&run.market)) {
        let left = deal.after[&deal.order.plan].part_left;
        ensure!(left >= -amount::ONE, "{deal} takes {} more than the share of its `frac`", amount::write(-left));
    }
    // Half of a roll may risk as much as the legs that it leaves did.
    for deal in run.ledger.deals.iter().filter(|it| it.is_entry() && !(it.order.reason == "roll" && it.is_in_part())) {
        let (mut total, mut collateral) = (0, 0);
        for (plan, account) in &deal.after {
            let legs = account.legs.iter().map(|(symbol, (qty, _))| (&**symbol, run.market.shares(symbol, *qty)));
            let legs = Vec::from_iter(legs);
            // A short sets aside its proceeds, and as much again.
            let is_short = matches!(legs[..], [(symbol, ..0)] if run.market.contract(symbol).is_none());
            let payoff = if is_short { Some(2 * account.cost()) } else { run.market.worst_payoff(&legs) };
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
        let free = deal.cash + may_borrow(run, deal);
        ensure!(free >= collateral, "{deal} leaves {} for a collateral of {}", write(free), write(collateral));
    }
    Ok(())
}

/// At the most that the equity can have been before the deal. No run with options has leverage.
fn may_borrow(run: &Run, deal: &Deal) -> Amount {
    let best =
        |symbol: &str, qty: Amount| amount::times(run.market.marks(deal.session, symbol)[usize::from(qty > 0)], qty);
    let extra = run.scenario.settings.leverage - amount::ONE;
    let others = deal.after.iter().filter(|(plan, _)| **plan != deal.order.plan).map(|(_, account)| account);
    let legs = others.chain([&deal.before]).flat_map(|account| &account.legs);
    // The open gains of futures are cash.
    if run.scenario.tape.exchange == Exchange::Futures {
        return legs.map(|(symbol, (qty, cost))| best(symbol, *qty) - cost).sum();
    } else if extra == 0 {
        return 0;
    }
    let paid: Amount = deal.fills.iter().map(|fill| amount::times(fill.price, fill.qty) + fill.fee).sum();
    amount::times(extra, deal.cash + paid + legs.map(|(symbol, (qty, _))| best(symbol, *qty)).sum::<Amount>())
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
