//! Options over several sessions: marks, expiry and covered calls.

use super::options::option_plan;

#[test]
fn an_option_is_carried_at_its_middle_and_gaps_to_its_next() {
    option_plan("DO buy 1 ATM C 4dte")
        .twice("100; 100C@8 2 2.2")
        .next_day()
        .chain("101; 100C@8 3 3.2, 100C@8 2.5 2.7")
        .next_day()
        .chain("105")
        .run("")
        .has("sessions/0/pnl", "-10")
        .has("sessions/1/gap_pnl", "100")
        .has("sessions/1/pnl", "50")
        .has("sessions/2/positions/0/mark", "5")
        .receipt("stale_mark", "100C 2dte");
}

#[test]
fn end_of_day_chains_trade_beside_daily_bars() {
    let mut case = option_plan("DO buy 1 ATM C 2dte EXIT dte <= 2").days("100, 105, 106");
    for (day, row) in [(4, "100C@8 2 2.2; 105C@8 1 1.1"), (5, "100C@8 6 6.2; 105C@8 2 2.1"), (6, "105C@8 2.5 2.6")] {
        case = case.close_of(day).chain(row);
    }
    case.fills("d1 buy 1 2.1 entry, d2 sell 1 2.5 exit");
}

#[test]
fn kept_shares_cover_one_call_after_another() {
    option_plan("DO buy 100 ALSO sell 1 ATM C RELOAD WHEN days_held > 0 sell 1 ATM C max 5")
        .chain("100, 100; 100C 1 1.1, 100C 1 1.1")
        .closing_at("100")
        .next_day()
        .twice("102; 102C@5 0.5 0.6")
        .closing_at("102")
        .run("--r-usd 20000")
        .fills("d0 buy 100 100 entry, d0 sell 1 1 entry, d0 buy 1 0 expiry, d1 sell 1 0.5 reload, d1 buy 1 0 expiry")
        .has("sessions/1/positions/0/qty", "100")
        .has("pnl", "350");
}

#[test]
fn an_uncovered_reload_is_refused() {
    option_plan("DO buy 100, sell 1 ATM C RELOAD WHEN position > 0 sell 1 ATM C")
        .twice("100; 100C 1 1.1")
        .run("--r-usd 20000")
        .fills("d0 buy 100 100 entry, d0 sell 1 1 entry")
        .receipt("entry_refused", "uncovered");
}

#[test]
fn a_calendar_keeps_its_far_leg_whatever_the_cash() {
    option_plan("DO buy 1 ATM C 1dte, sell 1 ATM C 0dte")
        .twice("100; 100C 1 1.1; 100C@5 1.4 1.5")
        .closing_at("110")
        .next_day()
        .closing_at("111")
        .run("--cash 50 --margin-rate 0%")
        .fills("d0 buy 1 1.5 entry, d0 sell 1 1 entry, d0 buy 1 10 expiry, d1 sell 1 11 expiry")
        .has("sessions/0/pnl", "-50")
        .has("pnl", "50");
}

#[test]
fn a_leg_that_expires_goes_into_the_basis_of_those_that_stay() {
    option_plan("DO buy 1 ATM C 4dte, sell 1 ATM C 0dte TP +25%")
        .twice("100; 100C 1 1.1; 100C@8 2.9 3")
        .closing_at("100")
        .next_day()
        .chain("100; 100C@8 2.4 2.5, 100C@8 2.6 2.7")
        .fills("d0 buy 1 3 entry, d0 sell 1 1 entry, d0 buy 1 0 expiry, d1 sell 1 2.5 tp");
}

#[test]
fn an_option_expires_at_the_early_close() {
    let quotes = ["12:00", "12:01"]
        .map(|time| format!("2024-07-03 {time},XYZ,100,100\n2024-07-03 {time},XYZ240703C00100000,1,1.1\n"));
    let tape =
        format!("time,symbol,bid,ask\n{}2024-07-03 13:00,XYZ,102,102\n2024-07-03 15:00,XYZ,109,109\n", quotes.concat());
    option_plan("DO buy 1 ATM C").file("csv", tape).fills("d0 buy 1 1.1 entry, d0 sell 1 2 expiry");
}

#[test]
fn a_missing_expiry_day_stops_the_run() {
    let case = option_plan("DO buy 1 ATM C 1dte").twice("100; 100C@5 1 1.1").close_of(6).chain("100");
    case.command("").exits(3).says("last hour of its expiry day, 2024-03-05");
}
