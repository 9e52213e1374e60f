//! A stop on shares or coins never loosens, and no price that reaches it is passed over. Budgets rest on both.

use super::{Run, Verdict, ensure};
use crate::simulation::amount;
use crate::simulation::calendar::write_time;

pub fn check(run: &Run) -> Verdict {
    for trip in run.ledger.trips.iter().filter(|trip| trip.shares.is_some() && !trip.stops.is_empty()) {
        let (plan, opened) = (&trip.plan, write_time(trip.opened));
        ensure!(trip.stops.is_sorted_by_key(|stop| -stop.pays), "the stop that {plan} has had since {opened}Z loosens");
        for offer in run.offers_passed_over(trip) {
            let Some(stop) = trip.stops.iter().rfind(|stop| stop.since <= offer.since && stop.since < offer.tick)
            else {
                continue;
            };
            ensure!(
                offer.worst < stop.pays,
                "{plan} holds through {} at {}Z with a stop at {}",
                amount::write(offer.worst.abs()),
                write_time(offer.tick),
                amount::write(stop.pays.abs())
            );
        }
    }
    Ok(())
}
