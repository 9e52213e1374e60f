//! When an author is woken. Times are in UTC, five hours ahead of New York.

use super::{Case, document};

fn flat(minutes: usize) -> String {
    vec!["50"; minutes].join(",")
}

fn wakes(case: &Case, flags: &str) -> String {
    let result = case.run(flags).0;
    let wakes = result["sessions"].as_array().unwrap().iter().flat_map(|session| session["wakes"].as_array().unwrap());
    let wakes = wakes.map(|wake| {
        let names: Vec<_> = wake["names"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
        format!("{} {}", &wake["time"].as_str().unwrap()[11..16], names.join("+"))
    });
    wakes.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_trigger_wakes_as_it_turns_true_until_its_budget_is_spent() {
    let case =
        document("USING XYZ BAND scalp WAKE up WHEN spot > 50 BUDGET 2 wakes/day").bars("51, 52, 50, 51, 50, 51");
    assert_eq!(wakes(&case, ""), "14:25 open, 14:31 up, 14:34 up");
    case.run("").receipt("wake_dropped", "BUDGET");
}

#[test]
fn wakes_that_wait_for_the_spacing_share_a_frame_by_priority() {
    let case =
        document("USING XYZ WAKE a inMinutes 1 WAKE b inMinutes 2 WAKE c atClockUTC 14:40 PRIORITY 5").bars(&flat(40));
    assert_eq!(wakes(&case, ""), "14:25 open, 14:31 a, 15:01 c+b");
    assert_eq!(wakes(&case, "--band scalp"), "14:25 open, 14:31 a, 14:32 b, 14:40 c");
}

#[test]
fn a_held_position_brings_the_fill_the_backstop_and_the_ramp() {
    let case = document("USING XYZ BAND day backstop 1h PLAN a budget 1R DO buy 1").at(14, 0).bars(&flat(120));
    assert_eq!(wakes(&case, ""), "14:25 open, 19:02 fill, 20:02 backstop, 20:30 close, 20:45 close, 20:55 close");
}

#[test]
fn only_the_briefing_comes_outside_a_window_and_a_day_without_one_has_none() {
    let text =
        "USING XYZ BAND scalp activeWindow mon 09:40-09:50 ET onClose hold WAKE w every 4m WAKE once inMinutes 2";
    let case = document(text).bars(&flat(30)).next_day().bars(&flat(30));
    assert_eq!(wakes(&case, ""), "14:35 open, 14:40 once, 14:42 w, 14:46 w");
}

#[test]
fn a_crypto_days_briefing_is_at_midnight() {
    assert_eq!(
        wakes(&document("USING XYZ crypto WAKE w atClockUTC 00:02").at(0, 0).bars(&flat(3)), ""),
        "00:00 open, 00:02 w"
    );
}

#[test]
fn a_watchlist_has_a_wake_for_each_symbol() {
    let case = document("USING AAA, BBB BAND scalp WAKE up WHEN spot > 50")
        .of("AAA")
        .bars("50, 51")
        .at(9, 30)
        .of("BBB")
        .bars("51, 51");
    assert_eq!(wakes(&case, ""), "14:25 open, 14:31 up:BBB, 14:32 up:AAA");
}

#[test]
fn a_stop_wakes_at_once_and_a_target_waits() {
    let with = |clauses: &str, last| {
        let case = document(&format!("USING XYZ {clauses}")).bars(&format!("50, 50, 50, {last}, {last}"));
        wakes(&case, "")
    };
    let plan = "PLAN a budget 1R DO buy 1 STOP 45 TP 55";
    assert_eq!(with(plan, 40), "14:25 open, 14:32 fill, 14:34 fill");
    assert_eq!(with(plan, 60), "14:25 open, 14:32 fill");
    assert_eq!(with(&format!("BAND day wakes 1 {plan}"), 40), "14:25 open, 14:32 fill");
    assert_eq!(with(&format!("barsInterval 2m {plan}"), 40), "14:25 open, 14:34 fill");
    let window = "activeWindow daily 09:30-09:33 ET onClose hold";
    assert_eq!(with(&format!("{window} {plan}"), 40), "14:25 open, 14:32 fill, 14:34 fill");
}

#[test]
fn a_halt_wakes_at_once() {
    let text = "USING XYZ RISK day-loss 0.1R -> halt PLAN a budget 1R DO buy 10";
    assert_eq!(wakes(&document(text).bars("50, 50, 50, 30, 30"), ""), "14:25 open, 14:32 fill, 14:34 halt+fill");
    assert_eq!(wakes(&document(text).trades("50, 50, 50, 30, 30"), ""), "14:25 open, 14:31 fill, 14:33 halt");
}

#[test]
fn an_urgent_wake_brings_those_that_wait_and_still_counts() {
    let text = "USING XYZ BAND day wakes 3 LET urgent = spot > 50
        WAKE a inMinutes 1 WAKE b inMinutes 2 WAKE urgent WHEN urgent urgent";
    let case = document(text).bars("50, 50, 51, 50, 51, 50, 51");
    assert_eq!(wakes(&case, ""), "14:25 open, 14:31 a, 14:33 b+urgent, 14:35 urgent");
    case.run("").receipt("wake_dropped", "allows 3");
}
