//! What the engine is told of a plan.

use std::sync::Arc;

use super::{Program, lower};
use crate::check::typed::Side;
use crate::check::{Options, check};
use crate::market::{BILLION, Calendar, Duration, Money};
use crate::series::Market;

fn lowered(text: &str) -> Program {
    let analysis = check("plan.kst", &text.replace('~', "USING XYZ PLAN a budget 1R"), &Options::default());
    let document = analysis.checked.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    lower(Arc::new(document), &[], Money(1000 * i128::from(BILLION)), &mut Market::new(Calendar::Nyse, Duration::DAY, None))
}

#[test]
fn a_reload_knows_whether_its_own_fill_moves_its_trigger() {
    let reloads = ["cheap", "spot < fills.last_px", "fills.count < 3", "spot < VWAP", "pnl < -$5"];
    let reloads: String = reloads.map(|when| format!(" RELOAD WHEN {when} buy 1")).concat();
    let program = lowered(&format!("LET cheap = spot < basis - 2% ~ DO buy 1{reloads}"));
    let flags = program.plans[0].reloads.iter().map(|reload| reload.reads_fills);
    assert_eq!(flags.collect::<Vec<_>>(), [true, true, true, false, false]);
}

#[test]
fn a_plan_that_writes_calls_trades_options() {
    let program = lowered("~ DO buy 100 WRITE 1 ATM C 7dte");
    assert!(program.plans[0].trades_options());
    assert_eq!(program.plans[0].write.as_ref().unwrap().legs[0].side, Side::Sell);
}
