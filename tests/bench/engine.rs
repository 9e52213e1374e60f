//! The engine alone, on one thread, over a tape that is in memory. `peers.py` sets it beside other engines.

use kestrelc::{Instance, Settings, Tape, TapeSettings};

/// Prints JSON, with the seconds of one run in a fresh process.
pub fn run(document: &str, tape: &str, cash: &str) {
    let program = kestrelc::compile(&std::fs::read_to_string(document).expect("a document")).expect("a sound one");
    let tape = Tape::open(&program, &[tape], &TapeSettings::default()).and_then(Tape::load).expect("a tape");
    let mut settings = Settings::default();
    settings.cash = cash.parse().expect("an amount");
    settings.r_usd = settings.cash;

    let mut result = None;
    let mut trade = || result = Some(Instance::new(&program, settings.clone()).and_then(|run| run.run_loaded(&tape)));
    let seconds = crate::best_times(1, [&mut trade])[0].as_secs_f64();
    let result = result.expect("one round").expect("a result");
    println!("{}", serde_json::json!({ "seconds": seconds, "events": result.events, "trades": result.trades }));
}
