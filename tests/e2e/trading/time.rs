//! Deadlines, windows, the close, and tapes that are too coarse.

use super::{Case, document, plan};

fn windowed(window: &str, clauses: &str) -> Case {
    document(&format!("USING XYZ activeWindow daily {window} PLAN a budget 1R {clauses}"))
}

#[test]
fn a_bar_that_outlasts_the_ttl_offers_only_its_open() {
    let case =
        |ttl: &str, price: &str| plan(&format!("ttl {ttl} DO buy 1 @ {price}")).every(300).bars("100, 100 100 98 99");
    case("09:40", "99").fills("d0 buy 1 99 entry");
    case("09:39", "99").fills("");
    case("+6m", "mkt").fills("d0 buy 1 100 entry");
    case("+5m", "mkt").fills("");
}

#[test]
fn a_quote_at_the_deadline_is_too_late() {
    plan("ttl 09:31 DO buy 1").quotes("99 100, 99 100").fills("");
}

#[test]
fn a_position_outlives_its_ttl() {
    plan("ttl +2m DO buy 1 EXIT spot > 101").bars("100, 100, 102, 103").fills("d0 buy 1 100 entry, d0 sell 1 103 exit");
}

#[test]
fn each_window_flattens_at_its_own_end() {
    windowed(
        "09:31-09:33 ET onClose flatten activeWindow daily 09:35-09:37 ET onClose flatten",
        "repeat 2 WHEN spot != 104 DO buy 1",
    )
    .bars("100, 101, 102, 103, 104, 105, 106, 107")
    .fills("d0 buy 1 101 entry, d0 sell 1 103 flatten, d0 buy 1 106 entry, d0 sell 1 107 flatten");
}

#[test]
fn a_window_flattens_at_the_quote_on_its_edge() {
    windowed("09:30-09:32 ET onClose flatten", "DO buy 1")
        .quotes("99 100, 100 101, 102 103, 104 105")
        .fills("d0 buy 1 101 entry, d0 sell 1 102 flatten");
}

#[test]
fn a_window_that_ends_at_the_close_flattens_at_a_fresh_bid_only() {
    let held = |minute| {
        windowed("09:30-16:00 ET onClose flatten", "WHEN weekday mon DO buy 1")
            .quotes("99 100, 99 100")
            .at(15, minute)
            .quotes("102 103")
            .next_day()
            .quotes("97 98")
    };
    held(58).fills("d0 buy 1 100 entry, d0 sell 1 102 flatten");
    held(50).fills("d0 buy 1 100 entry, d1 sell 1 97 flatten").receipt("flatten_failed", "--stale-after");
}

#[test]
fn outside_a_holding_window_only_resting_orders_work() {
    windowed("09:30-09:32 ET onClose hold", "DO buy 1 STOP 95 EXIT spot < 99")
        .bars("100, 100, 98, 97, 94")
        .fills("d0 buy 1 100 entry, d0 sell 1 94 stop");
}

#[test]
fn a_window_that_wraps_keeps_its_count_past_midnight() {
    let wrapped = |exit: &str| {
        document(&format!(
            "USING XYZ crypto activeWindow mon 23:57-00:03 UTC onClose flatten PLAN a budget 1R DO buy 1 {exit}"
        ))
        .at(23, 56)
        .bars("100, 101, 103, 103, 104, 105, 106, 107")
    };
    wrapped("").fills("d0 buy 1 101 entry, d1 sell 1 107 flatten");
    wrapped("TP 102").fills("d0 buy 1 101 entry, d0 sell 1 102 tp");
}

#[test]
fn a_bars_interval_slows_triggers_but_not_stops() {
    document("USING XYZ barsInterval 3m PLAN a budget 1R DO buy 1 STOP 95")
        .bars("100, 101, 102, 103, 94")
        .fills("d0 buy 1 103 entry, d0 sell 1 94 stop");
}

#[test]
fn the_closing_tick_is_evaluated_at_the_next_open() {
    plan("WHEN spot > 101 DO buy 1").at(15, 58).bars("100, 102").next_day().bars("99, 98").fills("d1 buy 1 99 entry");
    plan("WHEN spot > HOD DO buy 1").at(15, 58).bars("100, 102").next_day().bars("99, 98").fills("");
}

#[test]
fn latency_on_daily_bars_counts_from_the_close() {
    plan("DO buy 1").days("100, 101, 102").run("--latency 1h").fills("d1 buy 1 101 entry");
}

#[test]
fn days_before_from_only_warm_the_series() {
    plan("WHEN spot > sma(2, 1d) DO buy 1")
        .days("100, 101, 102, 103, 110")
        .run("--from 2024-03-06 --to 2024-03-07")
        .fills("d0 buy 1 102 entry")
        .has("sessions/0/date", "2024-03-06")
        .has("pnl", "1");
}

#[test]
fn oddities_of_a_tape_get_receipts() {
    plan("DO buy 1")
        .at(9, 29)
        .bars("100, 100")
        .next_day()
        .next_day()
        .bars("50")
        .run("")
        .receipt("outside_session", "")
        .receipt("missing_session", "")
        .receipt("zone_assumed", "")
        .receipt("suspected_split", "-50%")
        .receipt("no_costs", "--fee-bps");
}

#[test]
fn bars_that_are_too_coarse_are_refused() {
    let refuses =
        |case: Case, words| drop(case.every(300).bars("100, 100").command("").exits(3).says("too coarse").says(words));
    refuses(plan("WHEN spot > sma(2, 7m) DO buy 1"), "7m");
    refuses(plan("DO buy 1 EXIT atClockET 15:58"), "15:58");
    refuses(plan("DO buy 1 EXIT T-2"), "15:58");
    refuses(windowed("09:32-15:00 ET onClose hold", "DO buy 1"), "09:32");
    plan("WHEN clock > 10:00 DO buy 1").days("100, 100").command("").exits(3).says("time of day");
}

#[test]
fn on_daily_bars_a_trigger_cannot_mix_the_calendar_with_the_series_of_a_day() {
    let daily = |when: &str| plan(&format!("WHEN {when} AND weekday mon-fri DO buy 1")).days("100, 99, 99").command("");
    daily("spot < prior_close").exits(3).says("`prior_close`").says("write `close(1d, 1)`");
    daily("gap of XYZ < 0%").exits(3).says("`gap`");
    for when in
        ["close(1d) < close(1d, 1)", "spot < sma(2, 1d, prior_close)", "(open(1d) - close(1d, 1)) / close(1d, 1) < 0%"]
    {
        daily(when).exits(0);
    }
    plan("WHEN spot < prior_close AND weekday mon DO buy 1").bars("100, 100").command("").exits(0);
}

#[test]
fn each_night_of_a_wrapping_window_has_its_own_count() {
    let nightly =
        || document("USING XYZ crypto activeWindow daily 22:00-02:00 UTC onClose flatten PLAN a budget 1R DO buy 1");
    nightly()
        .at(22, 0)
        .trades("100, 101")
        .next_day()
        .at(2, 0)
        .trades("102")
        .at(22, 0)
        .trades("103, 104")
        .fills("d0 buy 1 101 entry, d1 sell 1 102 flatten, d1 buy 1 104 entry");
    nightly()
        .at(1, 58)
        .trades("100, 101, 102")
        .at(22, 0)
        .trades("103, 104")
        .fills("d0 buy 1 101 entry, d0 sell 1 102 flatten, d0 buy 1 104 entry");
}

#[test]
fn a_halt_holds_past_midnight_only_until_its_window_ends() {
    let nightly = || {
        document(
            "USING XYZ crypto activeWindow daily 22:00-02:00 UTC onClose flatten RISK day-loss 0.05R -> halt PLAN a budget 1R repeat 9 WHEN spot > 99 DO buy 5",
        )
    };
    nightly()
        .at(22, 0)
        .trades("100, 100, 80, 80")
        .next_day()
        .at(1, 0)
        .trades("100, 101")
        .at(22, 0)
        .trades("103, 104")
        .fills("d0 buy 5 100 entry, d0 sell 5 80 halt, d1 buy 5 104 entry");
    nightly()
        .at(1, 0)
        .trades("100, 100, 80, 100")
        .at(22, 0)
        .trades("103, 104")
        .fills("d0 buy 5 100 entry, d0 sell 5 100 halt");
}

#[test]
fn two_windows_of_one_day_share_its_count() {
    windowed(
        "09:00-09:32 ET onClose flatten activeWindow daily 10:00-11:00 ET onClose flatten",
        "WHEN spot > 99 DO buy 1",
    )
    .trades("100, 101, 98")
    .at(10, 0)
    .trades("103, 104")
    .fills("d0 buy 1 101 entry, d0 sell 1 98 flatten");
}

#[test]
fn a_half_day_flattens_at_its_last_price() {
    let case = windowed("09:30-15:55 ET onClose flatten", "DO buy 1");
    case.visit.write("tape/half.csv", "time,price\n2024-11-29 09:30,100\n2024-11-29 09:31,101\n2024-11-29 12:59,103\n");
    case.fills("d0 buy 1 101 entry, d0 sell 1 103 flatten");
}

#[test]
fn a_day_before_the_calendar_is_a_full_session() {
    let case = plan("DO buy 1");
    case.visit.write("tape/old.csv", "time,price\n1950-11-24 15:30,100\n1950-11-24 15:31,101\n");
    case.fills("d0 buy 1 101 entry").receipt("calendar_unknown", "");
}

#[test]
fn a_window_of_whole_days_flattens_daily_bars_at_the_close() {
    windowed("09:30-16:00 ET onClose flatten", "DO buy 1")
        .days("100, 101 104 100 103")
        .fills("d1 buy 1 101 entry, d1 sell 1 103 flatten");
}

#[test]
fn a_quote_at_the_bell_still_fills() {
    plan("DO buy 1").at(15, 59).quotes("99 100, 100 101").fills("d0 buy 1 101 entry");
}

#[test]
fn a_ttl_counts_from_being_armed() {
    document("USING XYZ PLAN a budget 0.5R WHEN spot > 101 DO buy 1 ARM b PLAN b budget 0.5R ttl +2m DO buy 2")
        .trades("100, 100, 100, 102, 103, 104")
        .fills("d0 buy 1 103 entry, d0 buy 2 104 entry");
}

#[test]
fn a_day_loss_acts_outside_the_window() {
    document("USING XYZ activeWindow daily 09:30-09:32 ET onClose hold RISK day-loss 0.05R -> halt PLAN a budget 1R DO buy 10").trades("100, 100, 100, 90, 89").fills("d0 buy 10 100 entry, d0 sell 10 89 halt");
}
