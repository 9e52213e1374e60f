//! No fill is better than the tape allows: each has the price that the design's table of fills gives.

use super::causality::{Cause, causes};
use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::booking::Terms;
use crate::simulation::ledger::Deal;
use crate::simulation::market::Place;

pub fn check(run: &Run) -> Verdict {
    let market = &run.market;
    for deal in run.ledger.deals.iter().filter(|deal| !deal.order.is_settlement()) {
        // The first leg takes what is left of a net price, and is rounded to a billionth.
        let (paid, rounding) = (deal.net_price(market), deal.ratios(market)[0].1.abs() / 2);
        let causes = causes(run, deal);
        let allowed: Vec<_> = causes.iter().flat_map(|cause| prices(run, deal, cause)).flatten().collect();
        // A fill with no cause at all is for `causality` to report.
        let is_allowed = causes.is_empty() || allowed.iter().any(|price| (paid - price).abs() <= rounding);
        let allowed = || Vec::from_iter(allowed.iter().map(|price| amount::write(*price)));
        ensure!(is_allowed, "{deal} pays {}, and the tape allows only {:?}", amount::write(paid), allowed());
    }
    Ok(())
}

fn prices(run: &Run, deal: &Deal, Cause { offer, terms, is_first }: &Cause) -> [Option<Amount>; 2] {
    let has_price = offer.place != Place::InsideBar;
    match *terms {
        Terms::Market => [has_price.then_some(offer.slipped), None],
        Terms::Waiting | Terms::OnClose => [None, None],
        Terms::Limit(limit) => {
            let limit = limit * deal.shares_in_a_price(&run.market);
            let is_reached = offer.best < limit || (offer.best == limit && run.scenario.settings.fills_on_touch);
            // What is left of a limit that took the market's price may take it again.
            let takes = (*is_first || run.scenario.is_capped()) && has_price && offer.price <= limit;
            [takes.then_some(offer.price), is_reached.then_some(limit)]
        }
        Terms::Stop(stop) if offer.worst < stop => [None, None],
        Terms::Stop(_) if has_price => [Some(offer.slipped), None],
        Terms::Stop(stop) if deal.is_entry() => [Some(run.market.slipped(stop)), None],
        Terms::Stop(stop) => {
            // A bar that has fallen to an entry's limit is not known to have risen again.
            let best = if deal.before.last_entered == offer.tick { -deal.before.last_paid } else { offer.best };
            [Some(run.market.slipped(stop.max(best))), None]
        }
    }
}
