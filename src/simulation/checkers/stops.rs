//! A stop on shares or coins never loosens, and no price that reaches it is passed over. Budgets rest on both.

use super::{Run, Verdict, ensure};
use crate::simulation::amount;
use crate::simulation::calendar::write_time;

pub fn check(run: &Run) -> Verdict {
    for trip in run.ledger.trips.iter().filter(|trip| trip.symbol.is_some() && !trip.stops.is_empty()) {
        let (plan, opened) = (&trip.plan, write_time(trip.opened));
        ensure!(trip.stops.is_sorted_by_key(|stop| stop.price), "the stop that {plan} has had since {opened}Z loosens");
        for bid in run.bids_passed_over(trip) {
            let Some(stop) = trip.stops.iter().rfind(|stop| stop.since <= bid.since && stop.since < bid.tick) else {
                continue;
            };
            let (low, stop) = (-bid.worst, stop.price);
            ensure!(
                low > stop,
                "{plan} holds through {} at {}Z with a stop at {}",
                amount::write(low),
                write_time(bid.tick),
                amount::write(stop)
            );
        }
    }
    Ok(())
}
