//! Embeds the runtime, with an author that writes its plan at the first briefing and goes home early.
//!
//! `cargo run --example embed`

use kestrelc::{Answer, Author, Frame, Instance, NoAnswer, Settings, Tape, TapeSettings};

/// An author can narrow this window and this loss, and never widen them.
const ENVELOPE: &str = "USING SPY
activeWindow mon-fri 09:30-15:55 ET onClose flatten
RISK day-loss 0.5R -> halt";

const PLAN: &str = "USING SPY
WAKE home-time atClockET 15:00
PLAN breakout budget 0.25R ttl 14:00 WHEN spot > or_high(30m) DO buy 0.2R STOP -0.4%";

struct EarlyLeaver;

impl Author for EarlyLeaver {
    fn wake(&mut self, frame: &Frame) -> Result<Answer, NoAnswer> {
        let mut answer = Answer::default();
        if frame.day == 0 && frame.since_open_ms < 0 {
            answer.document = Some(PLAN.to_owned());
        }
        answer.flatten = frame.names.iter().any(|name| name == "home-time");
        Ok(answer)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = kestrelc::compile(ENVELOPE)?;
    let synthetic_week = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/synthetic-week.csv");
    let tape = Tape::open(&program, &[synthetic_week], &TapeSettings::default())?;
    let result = Instance::with_author(&program, Settings::default(), EarlyLeaver)?.run(tape)?;
    for fill in result.sessions.iter().flat_map(|session| &session.fills) {
        println!("{} {:?} {} at {} ({:?})", fill.time, fill.side, fill.qty, fill.price, fill.reason);
    }
    println!("P&L {} in {} trades", result.pnl, result.trades);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
