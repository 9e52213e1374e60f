//! Stop entries, closing orders, parts, pegged levels, and plans that end.

use super::{Case, document, plan};

#[test]
fn a_stop_entry_fills_at_its_price_or_a_higher_open_and_rounds_away_from_the_market() {
    let case = |rows| plan("DO buy 1 @ stop 101.991").days(rows);
    case("100, 100 101.99 99 100, 100 102 100 101").fills("d2 buy 1 102 entry");
    case("100, 104").fills("d1 buy 1 104 entry");
    plan("DO buy 1 @ stop 102").quotes("99 100, 101 101.5, 101.5 102.5").fills("d0 buy 1 102.5 entry");
}

#[test]
fn in_a_stop_entrys_own_bar_the_open_cannot_hit_the_stop_but_the_close_can() {
    let case = |rows| plan("DO buy 1 @ stop 101 STOP 99").days(rows);
    case("98, 98 103 98 103").fills("d1 buy 1 101 entry");
    case("98, 98 103 98 98.5").fills("d1 buy 1 101 entry, d1 sell 1 99 stop");
    case("98, 100 103 98 103").fills("d1 buy 1 101 entry, d1 sell 1 99 stop");
}

#[test]
fn an_order_for_the_close_must_be_ten_minutes_early() {
    let case = |clauses| plan(clauses).at(15, 48).bars("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12");
    case("WHEN T-10 DO buy 1 @ moc").fills("d0 buy 1 12 entry");
    case("WHEN T-9 DO buy 1 @ moc").fills("d0 buy 1 4 entry").receipt("late_for_close", "");
    case("DO buy 1 EXIT spot > 1 @ moc").fills("d0 buy 1 2 entry, d0 sell 1 12 exit");
}

#[test]
fn a_plan_can_hold_every_night() {
    plan("DO buy 1 @ moc EXIT days_held >= 1")
        .days("10, 11 12 11 12, 13 14 13 14, 15")
        .fills("d1 buy 1 12 entry, d2 sell 1 13 exit, d2 buy 1 14 entry, d3 sell 1 15 exit, d3 buy 1 15 entry")
        .receipt("next_close", "last-price-v1");
}

#[test]
fn an_exit_of_a_part_acts_once_and_leaves_the_levels() {
    plan("DO buy 10 STOP 95 EXIT spot > 101 frac 0.3")
        .bars("100, 100, 102, 103, 100, 104, 104, 90")
        .fills("d0 buy 10 100 entry, d0 sell 3 103 exit, d0 sell 7 90 stop");
}

#[test]
fn a_pegged_target_moves_both_ways_and_a_pegged_stop_one() {
    plan("DO buy 1 TP high(1m) + 100c peg")
        .bars("100, 100, 98, 98 99.5 98 99")
        .fills("d0 buy 1 100 entry, d0 sell 1 99 tp");
    plan("DO buy 1 STOP low(1m) - 100c peg")
        .bars("100, 100, 105, 104.5, 104.5 104.5 103 103")
        .fills("d0 buy 1 100 entry, d0 sell 1 104 stop");
}

#[test]
fn a_target_can_count_from_the_first_stop() {
    plan("DO buy 1 STOP 98 STOP basis WHEN spot > 101 TP 2 * stop_distance")
        .bars("100, 100, 102, 102 105 102 105")
        .fills("d0 buy 1 100 entry, d0 sell 1 104 tp");
}

#[test]
fn a_plan_can_end_after_one_position_or_some_sessions() {
    plan("once DO buy 1 STOP -1%").days("100, 100, 95, 95, 95").fills("d1 buy 1 100 entry, d2 sell 1 95 stop");
    let case = |clauses| plan(clauses).bars("100, 100").next_day().bars("100, 100").next_day().bars("100, 100, 85");
    case("for 2d DO buy 1 @ 90").fills("");
    case("for 3d DO buy 1 @ 90").fills("d2 buy 1 90 entry");
    case("for 2d DO buy 1 ALSO buy 2 @ 90").fills("d0 buy 1 100 entry");
    case("for 3d DO buy 1 ALSO buy 2 @ 90").fills("d0 buy 1 100 entry, d2 buy 2 90 entry");
}

/// Daily bars of one price and a volume.
fn with_volumes(case: Case, rows: &str) -> Case {
    let rows =
        (4..).zip(rows.split(',')).map(|(day, row)| format!("2024-03-{day:02},{}\n", row.trim().replace(' ', ",")));
    case.file("csv", "date,close,volume\n".to_owned() + &String::from_iter(rows))
}

#[test]
fn orders_share_what_a_quote_shows() {
    let case = document("USING XYZ PLAN a budget 0.5R DO buy 8 PLAN b budget 0.5R DO buy 8")
        .quotes("19 20 10, 19 21 10, 19 22 10");
    case.fills("d0 buy 8 21 entry, d0 buy 2 21 entry, d0 buy 6 22 entry").receipt("filled_in_parts", "2 of 8");
    case.run("--participation 50%").fills("d0 buy 5 21 entry, d0 buy 3 22 entry, d0 buy 2 22 entry");
    case.run("--participation none").fills("d0 buy 8 21 entry, d0 buy 8 21 entry");
}

#[test]
fn orders_share_each_of_the_trades_of_one_time() {
    let case = document("USING XYZ PLAN a budget 0.5R DO buy 150 PLAN b budget 0.5R DO buy 150").trades("1");
    case.every(0).trades("2, 3").fills("d0 buy 100 2 entry, d0 buy 50 3 entry, d0 buy 50 3 entry");
}

#[test]
fn the_rest_of_an_order_meets_no_bar_that_began_before_its_first_part() {
    let case = plan("DO buy 10").bars("20").at(9, 31).bars("21, 23");
    // The order is sent after the first quote, and the second fills a part inside the bar at 21.
    case.at(9, 31).every(30).quotes("22 22 4, 22 22 4").fills("d0 buy 4 22 entry, d0 buy 6 23 entry");
}

#[test]
fn the_rest_of_a_stop_is_a_market_order_overnight_too() {
    with_volumes(plan("once DO buy 10 STOP 9"), "10 99, 10 99, 8 4, 11 4, 12 4")
        .fills("d1 buy 10 10 entry, d2 sell 4 8 stop, d3 sell 4 11 stop, d4 sell 2 12 stop")
        .has("trades", "1");
}

#[test]
fn a_target_that_filled_in_part_goes_on_for_its_rest() {
    with_volumes(plan("DO buy 10 TP 11 frac 0.5"), "10 99, 10 99, 12 3, 12 99, 12 99")
        .fills("d1 buy 10 10 entry, d2 sell 3 12 tp, d3 sell 2 12 tp");
}

#[test]
fn the_rest_of_a_part_is_counted_in_new_shares_after_a_split() {
    let split = |ratio: &str, price| {
        with_volumes(plan("DO buy 10 EXIT days_held >= 1 frac 0.5"), &format!("12 99, 12 99, 12 3, {price} 99"))
            .actions(&format!("07,XYZ,{ratio},"))
    };
    split("2", 6).fills("d1 buy 10 12 entry, d2 sell 3 12 exit, d3 sell 4 6 exit");
    split("1.5", 8).fills("d1 buy 10 12 entry, d2 sell 3 12 exit, d3 sell 2 8 exit");
}

#[test]
fn no_volume_fills_nothing_once_the_symbol_has_had_some() {
    with_volumes(plan("DO buy 1"), "40 5, 40 0, 52 9").fills("d2 buy 1 52 entry");
    with_volumes(plan("DO buy 1"), "40 0, 41 0").fills("d1 buy 1 41 entry");
}

#[test]
fn an_option_may_fill_inside_its_spread() {
    let case = plan("DO buy 1 100 C 1dte").quotes("100 100").at(9, 30).of("XYZ240305C00100000").quotes("1 1.4, 1 1.4");
    case.run("--spread-paid 50%").fills("d0 buy 1 1.3 entry");
    case.command("--spread-paid 0.5").exits(2).says("percent sign");
}

#[test]
fn a_window_that_flattens_at_the_last_quote_pays_the_same_share_of_the_spread() {
    let text = "USING XYZ activeWindow daily 09:30-16:00 ET onClose flatten PLAN a budget 1R DO buy 1 100 C 1dte";
    let case = document(text).quotes("100 100").at(9, 30).of("XYZ240305C00100000").quotes("1 1.4, 1 1.4");
    case.at(15, 59).quotes("1 1.4").run("--spread-paid 50%").fills("d0 buy 1 1.3 entry, d0 sell 1 1.1 flatten");
}

#[test]
fn the_last_price_fills_at_once_and_says_so() {
    plan("once DO buy 1 EXIT days_held >= 2")
        .days("10, 11, 12, 13")
        .run("--fill last-price-v1")
        .fills("d1 buy 1 10 entry, d2 sell 1 11 exit")
        .receipt("optimistic_fills", "");
}
