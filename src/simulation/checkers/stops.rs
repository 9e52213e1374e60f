//! A stop on shares or coins never loosens, and no price that reaches it is passed over. Budgets rest on both.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, CENT};
use crate::simulation::booking::Stop;
use crate::simulation::calendar::write_time;

pub fn check(run: &Run) -> Verdict {
    for trip in run.ledger.trips.iter().filter(|trip| trip.shares.is_some() && !trip.stops.is_empty()) {
        let (plan, opened) = (&trip.plan, write_time(trip.opened));
        for pair in trip.stops.windows(2) {
            // A stop that follows a split or a dividend is rounded anew, to a tick of five cents at most.
            let is_right =
                pair[1].restated.map_or(pair[1].pays <= pair[0].pays, |due| (pair[1].pays - due).abs() < 5 * CENT);
            ensure!(is_right, "the stop that {plan} has had since {opened}Z loosens, or strays at an action");
        }
        let is_first = |stop: &Stop| std::ptr::eq(stop, &trip.stops[0]);
        for offer in run.offers_passed_over(trip) {
            // Of a stop logged at a bar's end, the Bus shows only for a position's first that it stood in that bar.
            let stood = |stop: &&Stop| {
                let is_known = stop.logged < offer.tick || (stop.logged == offer.tick && is_first(stop));
                stop.since <= offer.since && stop.since < offer.tick && (is_known || stop.restated.is_some())
            };
            let Some(stop) = trip.stops.iter().rfind(stood) else { continue };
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
