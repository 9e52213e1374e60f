use crate::check::testing::{analyse, rules};

rules! {
    undefined_tag "W0202" ["REGIME day up WHEN gap > 0\n~ regime {day: upp} DO buy 1 STOP -1%"]
    never "W0301" [
        "~\nWHEN spot > 110 AND spot < 100\nDO buy 1 STOP -1%",
        "LET hot = rsi(14, 5m) > 100\n~ DO buy 1 STOP -1%\nEXIT hot",
        "USING XYZ\nWAKE w WHEN VWAP > VWAP",
        "~\nWHEN iv > 30%\nDO sell 1 16delta P 45dte",
    ]
    always "W0302" ["~\nWHEN gap > 1% OR gap < 2%\nDO buy 1 STOP -1%", "~ DO buy 1 STOP -1%\nEXIT clock > 3:30"]
    budgets "W0402" [
        "~ DO buy 1 STOP -1%\nPLAN b budget 0.75R DO buy 1 STOP -1%",
        "USING A, B, C\nPLAN a budget 0.5R DO buy 1 STOP -1%",
    ]
    untimely "W0501" [
        "~ ttl 11:00\nWHEN spot > 1 AND clock > 14:00\nDO buy 1 STOP -1%",
        "~ DO buy 1 STOP -1%\nEXIT atClockET 12:00\nactiveWindow mon-fri 09:30-12:00 ET onClose hold",
        "USING XYZ\nWAKE w WHEN weekday sat",
        "USING XYZ\nWAKE w atClockET 18:00",
    ]
    captured_using "W0102" ["~ DO buy 1 STOP -1%\n\nUSING QQQ\nPLAN b budget 0.5R DO buy 1 STOP -1%", "~ DO buy 1 STOP -1%\nUSING QQQ\nWAKE w WHEN spot > HOD"]
    premium_as_spot "W0304" ["~ DO buy 1 ATM C 0dte\nEXIT spot < basis - 1%", "~ DO buy 1 ATM C 0dte\nEXIT T-5 OR 0.99 * basis > spot held 1m"]
    unsigned_loss "W0305" ["~ DO buy 1 STOP -1%\nEXIT pnl < 0.25R", "~ DO buy 1 STOP -1%\nEXIT T-5 OR $100 >= pnl"]
    night_time "W0503" [
        "~\nWHEN spot > HOD AND clock > 2:30\nDO buy 1 STOP -1%",
        "USING XYZ\nWAKE w atClockET 3:30",
        "USING XYZ\nactiveWindow mon-fri 9:30-3:55 ET onClose flatten",
    ]
    half_day "W0502" [
        "~ DO buy 1 STOP -1%\nEXIT spot < VWAP OR clock >= 15:50",
        "~ DO buy 1 STOP -1%\nEXIT atClockET 15:00\nactiveWindow mon-fri 09:30-15:30 ET onClose hold",
        "~ DO buy 1 STOP -1%\nEXIT atClockUTC 19:00",
    ]
}

fn codes(text: &str) -> String {
    analyse(text).diagnostics.iter().map(|diagnostic| diagnostic.code).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn entries_get(expected: &str, triggers: &[&str]) {
    for trigger in triggers {
        assert_eq!(codes(&format!("~ DO buy 1 STOP -1% TP 1% repeat 1 WHEN {trigger}")), expected, "{trigger:.200}");
    }
}

#[test]
fn contradictions_are_found() {
    entries_get(
        "W0301",
        &[
            "110 < spot AND NOT spot >= 100",
            "spot > 100 AND spot <= 100",
            "spot == 5 AND spot != 5",
            "(spot > 110 held 5m) AND spot < 100",
            "(spot > 110 OR spot < 90) AND (spot == 100 OR spot == 101)",
            "spot > VWAP AND VWAP > spot",
            "spot crosses above VWAP AND spot crosses below VWAP",
            "(spot > 2 AND spot < 1) within 5m",
            "spot of QQQ > 2 AND spot of QQQ < 1",
            "abs(gap) < 0 OR atr(14, 5m) < 0 OR fills.count < 0 OR volume < 0 OR sma(3, 5m, rsi(14, 5m)) > 100",
            "true EXIT pnl > 0 AND pnl < -0.5R",
            "weekday mon AND weekday tue",
            "phase open AND phase close",
            "plan(a).done AND NOT plan(a).done",
            "false",
            "1 > 2",
            "spot < basis - 1%",
            "gap > 0 AND NOT time_held > 5m",
        ],
    );
    entries_get("W0302", &["spot > VWAP OR spot <= VWAP", "rsi(14, 5m) <= 100", "clock < 17:00"]);
}

#[test]
fn times_that_never_come_are_found() {
    entries_get(
        "W0501",
        &[
            "clock > 16:00",
            "clock < 09:30",
            "atClockUTC 22:00",
            "inMinutes 400",
            "time_left > 7h",
            "phase open AND T-10",
            "T-10 ttl 15:00",
            "phase close ttl 12:00",
            "inMinutes 30 ttl +30m",
            "clock > 14:00 ttl +30m",
            "weekday tue activeWindow mon 10:00-11:00 ET onClose hold",
            "phase open activeWindow daily 16:00-18:00 UTC onClose hold",
        ],
    );
}

#[test]
fn what_can_happen_gets_no_warning() {
    entries_get(
        "",
        &[
            "true STOP -2% WHEN true",
            "spot >= 100 AND spot <= 100",
            "spot > 1 AND spot < 1.000000001",
            "(spot > 110 within 5m) AND spot < 100",
            "NOT (spot > 110 held 5m) AND spot > 110",
            "NOT spot crosses above 110 AND spot > 110",
            "spot of QQQ > 110 AND spot < 100",
            "(spot > 110) of QQQ AND spot < 100",
            "close(5m) > 110 AND close(5m, 1) < 100",
            "sma(5, 5m, spot - VWAP) < 0 AND gap < 0",
            "true EXIT pnl > $5 AND pnl < 1R",
            "position == 0 AND gap > 0",
            "gap > 0 OR pnl > 0",
            "pnl < -$5 within 5m",
            "spot < last_when(position > 0, basis)",
            "true EXIT time_held > 1h AND pnl < 0.1R",
            "true EXIT spot < basis - 1%",
            "clock > 14:30 USING QQQ",
            "on AND spot > 1 PARAM on = false",
            "mode == 2 OR mode > 0 PARAM mode = 1",
            "clock >= 09:30 AND weekday mon-fri",
            "clock >= 16:00",
            "atClockUTC 20:30",
            "phase close AND clock < 13:00",
            "T-10 ttl 12:00 activeWindow daily 10:00-11:00 ET onClose hold",
            "clock > 14:00 ttl +30m PLAN b budget 0.5R DO buy 1 STOP -1% ARM a",
            "true ttl 10:00 EXIT clock >= 13:00",
            "true EXIT clock >= 15:00 EXIT T-5",
            "true EXIT clock >= 15:00 activeWindow daily 09:30-15:55 ET onClose flatten",
        ],
    );
    let overnight =
        "USING BTC crypto activeWindow sun 23:00-02:00 UTC onClose hold PLAN a budget 1R once DO buy 1 STOP -1%";
    assert_eq!(codes(&format!("{overnight} EXIT weekday mon AND T-10")), "");
    assert_eq!(codes(&format!("{overnight} EXIT gap > 0 AND clock > 1:30")), "");
    assert_eq!(
        codes("~ DO buy 1 500 C 0dte EXIT spot > 500 + basis OR spot < last_when(position == 0, spot) - 1%"),
        ""
    );
    assert_eq!(codes("~ DO buy 100, sell 1 +2 C 7dte EXIT spot < basis - 5%"), "");
}

#[test]
fn the_search_through_cases_is_bounded() {
    let choices: String = (1..50).map(|n| format!(" AND (close(1m, {n}) > 1 OR open(1m, {n}) > 1)")).collect();
    entries_get("", &[&format!("(spot < 0 OR gap > 0){choices}")]);
    entries_get("W0301", &[&format!("spot < 0{choices}")]);
    // The contradiction lies behind 2^49 cases, so it goes unproved.
    entries_get("", &[&format!("(spot < 0 OR volume < 0){choices}")]);
}

#[test]
fn each_kind_of_unused_name_is_found() {
    assert_eq!(
        codes(
            "USING XYZ LET a = 1 PARAM b = 2 VIEW first levels VIEW c levels VIEW d levels WAKE w every 1h DELIVER d"
        ),
        "W0201 W0201 W0201"
    );
}

#[test]
fn an_error_hides_only_the_warnings_that_could_follow_from_it() {
    for (text, expected) in [
        ("~ WHEN spot < 0 DO buy 1.5 STOP -1%", "W0301 E0313"),
        ("PARAM n = 1 ~ DO buy 1 WAKE w WHEN spot > 2%", "W0201 W0401 E0301"),
        ("LET uptrend = gap > 0 ~ WHEN uptrnd DO buy 1 STOP -1%", "E0201"),
        ("~ DO buy 1 STPO -1%", "E0105"),
        (
            "~ WHEN weekday tue DO buy 1 STOP -1% activeWindow mon 10:00-11:00 ET onClose hold activeWindow tue 10:00-10:00 ET onClose hold",
            "E0504",
        ),
    ] {
        assert_eq!(codes(text), expected, "{text}");
    }
}
