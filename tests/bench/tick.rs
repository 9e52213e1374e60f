//! What one call of `Instance::tick` costs, as a live feed would make it. The quotes are a synthetic walk.

use std::time::Duration;

use kestrelc::{Event, Instance, Money, Price, Settings, Timestamp};

use crate::timed;

const TICKS: usize = 2_000_000;
const PLAN: &str = "PLAN cross budget 1R repeat 10000 WHEN ema(100, tick) crosses above ema(1000, tick)
    DO buy 100 STOP -1% EXIT ema(100, tick) crosses below ema(1000, tick)";

pub fn run() {
    println!("  the clock alone: {}", percentiles((0..TICKS).map(|_| timed(|| {})).collect()));
    for count in [1, 100] {
        let symbols = crate::watchlist(count);
        let program = kestrelc::compile(&format!("USING {} {PLAN}", symbols.join(", "))).expect("a sound plan");
        let mut settings = Settings::default();
        (settings.cash, settings.r_usd) = (Money::whole(100_000_000), Money::whole(100_000_000));
        let mut instance = Instance::new(&program, settings).expect("sound settings");

        let open: Timestamp = "2024-03-04T14:30:00Z".parse().expect("a time");
        let (mut cents, mut state) = (vec![50_000i64; count], 1u64);
        let times = (0..TICKS).map(|tick| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let place = (state >> 40) as usize % count;
            cents[place] += (state >> 32) as i64 % 3 - 1;
            let [bid, ask] = [0, 1].map(|up| format!("{}e-2", cents[place] + up).parse::<Price>().expect("a price"));
            let quote = [Event::quote(&symbols[place], bid, ask)];
            let time = Timestamp::from_unix_nanos(open.unix_nanos() + tick as i64 * 10_000_000);
            timed(|| instance.tick(time, &quote).expect("a sound tick"))
        });
        let times = percentiles(times.collect());
        println!("  a watchlist of {count}: {times}; {} trades", instance.finish().expect("a result").trades);
    }
}

fn percentiles(mut times: Vec<Duration>) -> String {
    times.sort_unstable();
    let [median, rare, rarer] = [500, 990, 999].map(|thousandths| times[times.len() * thousandths / 1000]);
    format!("median {median:?}, 99th percentile {rare:?}, 99.9th {rarer:?}")
}
