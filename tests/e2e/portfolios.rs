//! Weeks, months, ranks and `USING *`. Every row here is made up.

use crate::visit::Visit;

/// Daily bars of 2024 from rows such as `03-04 A 100`.
fn days(rows: &str) -> String {
    let row = |row: &str| {
        let [day, symbol, price] = row.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        format!("2024-{day},{symbol},{price},{price},{price},{price}\n")
    };
    format!("date,symbol,open,high,low,close\n{}", String::from_iter(rows.split("; ").map(row)))
}

fn values(visit: &Visit, expr: &str, tape: &str) -> Vec<String> {
    let printed = visit.run_with(&["eval", expr, tape, "--symbol", "A"], "").exits(0).stdout;
    printed.lines().skip(1).map(|row| row.split_once(',').unwrap().1.to_owned()).collect()
}

/// Each fill as its day, side and symbol.
fn fills(visit: &Visit, flags: &str) -> String {
    let (result, mut fills) = (visit.run(&format!("run p.kst t.csv --json {flags}")).exits(0).json(), Vec::new());
    for session in result["sessions"].as_array().unwrap() {
        for fill in session["fills"].as_array().unwrap() {
            let [date, side, symbol] =
                [&session["date"], &fill["side"], &fill["symbol"]].map(|it| it.as_str().unwrap());
            fills.push(format!("{} {side} {symbol}", &date[5..]));
        }
    }
    fills.join("; ")
}

const EASTER: &str = "03-21 A 21; 03-22 A 22; 03-25 A 25; 03-26 A 26; 03-27 A 27; 03-28 A 28; 04-01 A 29; 04-02 A 30";

#[test]
fn a_week_and_a_month_end_before_good_friday() {
    let visit = Visit::new().file("t.csv", days(EASTER));
    assert_eq!(values(&visit, "close(1w)", "t.csv").join(","), ",22,22,22,22,28,28,28");
    assert_eq!(values(&visit, "open(1w)", "t.csv").join(","), ",21,21,21,21,25,25,25");
    assert_eq!(values(&visit, "high(1mo) - low(3mo)", "t.csv").join(","), ",,,,,7,7,7");
}

#[test]
fn a_week_whose_last_day_is_missing_is_not_joined_to_the_next() {
    let visit = Visit::new().file("t.csv", days(&EASTER.replace("03-22 A 22; ", "")));
    let closes = values(&visit, "close(1w)", "t.csv");
    assert_eq!(closes[closes.len() - 6..].join(","), "21,21,21,28,28,28");
}

#[test]
fn the_calendar_tells_of_the_day_of_the_order() {
    for (trigger, day) in
        [("month_end", "03-28"), ("month_start", "04-01"), ("week_start", "03-25"), ("days_to_month_end == 2", "03-26")]
    {
        let plan = format!("USING A PLAN p budget 1R WHEN {trigger} DO buy 1");
        assert_eq!(fills(&Visit::new().file("t.csv", days(EASTER)).file("p.kst", plan), ""), format!("{day} buy A"));
    }
}

fn three_stocks() -> String {
    days(
        "03-04 C 11; 03-04 B 10; 03-05 C 11; 03-05 B 12; 03-06 A 13; 03-06 B 12; 03-06 C 11; \
         03-07 A 13; 03-07 B 12; 03-07 C 11",
    )
}

#[test]
fn a_star_ranks_each_stock_from_its_first_price_as_its_list_would() {
    const PLAN: &str = "PLAN p budget 0.3R WHEN rank(spot) == 1 DO buy 1 EXIT rank(spot) > 2";
    let visit = Visit::new().file("t.csv", three_stocks()).file("p.kst", format!("USING * {PLAN}"));
    assert_eq!(fills(&visit, ""), "03-05 buy C; 03-06 buy B; 03-07 sell C; 03-07 buy A");
    visit.write("listed.kst", format!("USING A, B, C {PLAN}"));
    let result = |name: &str| visit.run(&format!("run {name} t.csv --json")).exits(0).stdout;
    assert_eq!(result("p.kst"), result("listed.kst"));
    assert_eq!(fills(&visit, "--to 2024-03-05"), "03-05 buy C");
    visit.run("run p.kst t.csv --out saved").exits(0);
    visit.run("verify saved t.csv").exits(0);
    visit.run("grade p.kst --tape t.csv").exits(0);
    visit.run_with(&["run", "p.kst", "-"], three_stocks()).exits(3).says("list them");
}

#[test]
fn a_total_reads_the_position_of_each_copy() {
    let plan = "USING A, B, C PLAN p budget 0.3R WHEN total(position > 0) == 0 AND rank(spot) == 1 DO buy 1";
    assert_eq!(fills(&Visit::new().file("t.csv", three_stocks()).file("p.kst", plan), ""), "03-05 buy C");
}

#[test]
fn a_percentile_is_refused_on_daily_bars() {
    let visit =
        Visit::new().file("t.csv", days(EASTER)).file("p.kst", "USING A PLAN p budget 1R WHEN spot > p90 DO buy 1");
    visit.run("run p.kst t.csv").exits(3).says("too coarse for a percentile");
}

#[test]
fn the_new_series_are_those_of_adjusted_prices_after_a_split() {
    let dates = ["02", "03", "04", "05", "08", "09", "10", "11", "12", "16", "17", "18", "19", "22", "23", "24"];
    let closes: Vec<f64> = (0..16).map(|day| f64::from(50 + day * day * 7 % 11)).collect();
    let tape = |is_raw: bool| {
        let rows = dates.iter().zip(&closes).enumerate().map(|(day, (date, close))| {
            let (scale, split) =
                (if is_raw && day < 13 { 2.0 } else { 1.0 }, if is_raw && day == 13 { "2" } else { "" });
            let ([a, high, low], b) = ([0.0, 1.0, -2.0].map(|off| (close + off) * scale), 80 + day * 5 % 7);
            format!("2024-01-{date},A,{a},{high},{low},{a},{split}\n2024-01-{date},B,{b},{b},{b},{b},\n")
        });
        format!("date,symbol,open,high,low,close,split\n{}", String::from_iter(rows))
    };
    let visit = Visit::new().file("raw.csv", tape(true)).file("adjusted.csv", tape(false));
    let last = |expr: &str, tape| values(&visit, expr, tape).last().unwrap().parse::<f64>().unwrap();
    for expr in [
        "sum(8, 1d, close)",
        "corr(8, 1d, close, close of B)",
        "sma(8, 1d, log(close))",
        "sma(8, 1d, sqrt(close))",
        "bars_since(close > close(1d, 1) + 10%, 1d)",
        "adx(3, 1d)",
        "volatility(8)",
        "sma(2, 1w)",
        "total(close(1w))",
    ] {
        let (raw, adjusted) = (last(expr, "raw.csv"), last(expr, "adjusted.csv"));
        assert!((raw - adjusted).abs() < 1e-6, "{expr}: {raw}, not {adjusted}");
    }
    let returns: Vec<_> = closes[7..].windows(2).map(|pair| pair[1] / pair[0] - 1.0).collect();
    let mean = returns.iter().sum::<f64>() / 8.0;
    let variance = returns.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / 8.0;
    assert!((last("volatility(8)", "raw.csv") - (variance * 252.0).sqrt()).abs() < 1e-6);
}

#[test]
fn the_days_loss_of_several_symbols_sells_them_at_the_next_open() {
    let rows = |close| {
        days(&format!(
            "03-04 A 100; 03-04 B 100; 03-05 A 100; 03-05 B 100; 03-06 A 97; 03-06 B {close}; 03-07 A 96; 03-07 B 96"
        ))
    };
    let plan = "USING A, B RISK day-loss $50 -> halt PLAN a budget 0.5R once DO buy 10";
    let visit = Visit::new().file("p.kst", plan).file("t.csv", rows(99));
    assert_eq!(fills(&visit, "--r-usd 5000"), "03-05 buy A; 03-05 buy B");
    visit.write("t.csv", rows(98));
    assert_eq!(fills(&visit, "--r-usd 5000"), "03-05 buy A; 03-05 buy B; 03-07 sell A; 03-07 sell B");
    let printed = visit.run("run p.kst t.csv --r-usd 5000").stdout;
    assert!(printed.contains("the session lost $50.00") && printed.contains("-$80.00"), "{printed}");
}

#[test]
fn a_file_that_is_named_after_another_ticker_has_a_receipt() {
    let rows = "date,open,high,low,close\n2024-03-04,9,9,9,9\n2024-03-05,9,9,9,9\n";
    let visit = Visit::new().file("p.kst", "USING SPY PLAN a budget 1R DO buy 1");
    for (name, flags, is_told) in [("AAPL", "", true), ("AAPL", "SPY=", false), ("SPY", "", false), ("data", "", false)]
    {
        visit.write(&format!("{name}.csv"), rows);
        let printed = visit.run(&format!("run p.kst {flags}{name}.csv")).exits(0).stdout;
        assert_eq!(printed.contains("names no symbol, and was read as SPY; if it holds AAPL"), is_told, "{printed}");
    }
}
