//! What the engine is told of a plan.

use std::sync::Arc;

use super::op::{Fact, Op};
use super::{Program, lower};
use crate::check::typed::{OrderKind, Side, TradeSeries};
use crate::check::{Options, check};
use crate::market::{Calendar, Duration, Money};
use crate::series::Market;

fn lowered(text: &str) -> Program {
    let analysis = check("plan.kst", &text.replace('~', "USING XYZ PLAN a budget 1R"), &Options::default());
    let document = analysis.checked.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    lower(Arc::new(document), &[], Some(Money::whole(1000)), &mut Market::new(Calendar::Nyse, Duration::DAY, None))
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

#[test]
fn a_plan_carries_its_side_its_life_and_the_kinds_of_its_orders() {
    let program = lowered(
        "RISK shorts 50% ~ once for 3d DO short 1 @ stop 99 STOP VWAP peg TP VWAP fix EXIT gap > 1% frac 0.5 @ moc",
    );
    let (plan, exit) = (&program.plans[0], &program.plans[0].exits[0]);
    assert_eq!(
        (plan.side, plan.tickets[0].legs[0].side, plan.once, plan.sessions),
        (Side::Sell, Side::Sell, true, Some(3))
    );
    assert_eq!((plan.stops[0].level.pegs, plan.targets[0].level.pegs), (true, false));
    assert_eq!((plan.tickets[0].pricing.kind, exit.pricing.kind), (OrderKind::Stop, OrderKind::OnClose));
    assert!(exit.frac == "0.5".parse().ok() && !exit.pricing.is_market() && !exit.pricing.pegs);
    assert_eq!(lowered("~ DO sell 1 ATM P 7dte").plans[0].side, Side::Buy);
}

#[test]
fn a_stop_entry_and_a_pegged_level_count_every_finished_bar() {
    for (clauses, skips_the_tick) in [
        ("@ stop max(highest(2, 1d), 5) + 1c", false),
        ("STOP lowest(2, 1d) - 1% peg", false),
        ("@ lowest(2, 1d)", true),
        ("STOP lowest(2, 1d)", true),
        ("@ stop last_when(spot > highest(2, 1d), spot)", true),
    ] {
        let program = lowered(&format!("~ DO buy 1 {clauses}"));
        assert_eq!(program.ops.iter().any(|op| matches!(op, Op::HoldsTick(_))), skips_the_tick, "{clauses}");
    }
}

#[test]
fn a_plans_position_is_that_of_its_copy_on_the_same_symbol_or_else_of_all() {
    let positions_read = |using: &str| {
        let text = format!(
            "USING A, B PLAN a budget 0.1R DO buy 1 PLAN b budget 0.1R USING {using} WHEN plan(a).position > 0 DO buy 1"
        );
        let read =
            |op: &Op| if let Op::Fact(Fact::Trade(plan, TradeSeries::Position)) = op { Some(*plan) } else { None };
        lowered(&text).ops.iter().filter_map(read).collect::<Vec<_>>()
    };
    assert_eq!(["B", "C"].map(positions_read), [vec![1], vec![0, 1]]);
}
