//! No figure is read wrongly.

use super::*;

fn daily(rows: &[&str]) -> String {
    let rows = rows.iter().zip(4..).map(|(row, day)| format!("2024-03-0{day},{row}\n"));
    format!("date,open,high,low,close,volume\n{}", rows.collect::<String>())
}

#[test]
fn a_range_is_widened_within_one_percent() {
    let tape = daily(&["100,101,99,102,5", "98.5,101,99,100,5"]);
    assert_eq!(series("high(1d) - low(1d)", &tape, ""), "04 16:00=3, 05 16:00=2.5");
    in_each_form(&tape, &["eval", "spot", "X"]).says("widened");
    refusal(&daily(&["100,101,99,102.02,5"]), "").says("line 2: the bar's close, 102.02, is over 1% outside");
}

#[test]
fn any_bad_row_can_be_skipped_and_its_refusal_says_so() {
    let good = ["1,1,1,1,5", "2,2,2,2,5", "3,3,3,3,5"];
    let with = |bad: &str| daily(&good).replace("2024-03-06", &format!("{bad}\n2024-03-06"));
    for bad in [
        "2024-03-05,9,9,9,9,5",
        "2024-03-05,1,1,2,1,5",
        "2024-03-05,0,1,1,1,5",
        "2024-03-05,x,1,1,1,5",
        "2024-03-32,1,1,1,1,5",
        "2024-03-05,1,1,1,1,-7",
    ] {
        refusal(&with(bad), "").says("line 4").says("--skip-bad-rows");
        assert_eq!(series("spot", &with(bad), "--skip-bad-rows"), "04 16:00=1, 05 16:00=2, 06 16:00=3", "{bad}");
    }
    for bad in ["2024-03-05,1,1", "halted"] {
        let visit = Visit::new().file("X", with(bad));
        visit.run("eval spot X").exits(3).says("--skip-bad-rows");
        assert_eq!(
            visit.run("eval spot X --skip-bad-rows").exits(0).says("bad rows were dropped").stdout.lines().count(),
            4
        );
    }
}

#[test]
fn skipping_does_not_hide_a_file_that_is_misread() {
    let swapped =
        stamped(on_days(&[4], &minutes(10, 0, 30), "-05:00")).replace(":00,1", ":00,2").replace(":00,201", ":00,101");
    refusal(&swapped, "--skip-bad-rows").says("most rows are bad");
    let at_night = refusal(&stamped(on_days(&[4], "22:00 22:01", "")), "--skip-bad-rows").says("--tz");
    assert!(!at_night.stderr.contains("--skip"));
}

#[test]
fn a_volume_that_is_not_given_is_unknown() {
    assert_eq!(
        series("volume(1d)", &daily(&["1,1,1,1,", "1,1,1,1,-1", "1,1,1,1,--", "1,1,1,1,0"]), ""),
        "04 16:00=, 05 16:00=, 06 16:00=, 07 16:00=0"
    );
    let minutes = "time,open,high,low,close,volume\n2024-03-04T15:00Z,1,1,1,1,5\n2024-03-04T15:01Z,1,1,1,1,\n2024-03-04T15:02Z,1,1,1,1,5\n";
    assert_eq!(series("volume", minutes, ""), "04 10:01=5, 04 10:02=, 04 10:03=");
    assert_eq!(series("volume", "time,bid,ask\n2024-03-04T15:00Z,1,2\n", ""), "04 10:00=");
    for (headings, volume) in
        [("Volume USD,Volume BTC", "2"), ("Shares Traded,Turnover", "1"), ("Volume MA,Volume USDT", "")]
    {
        let tape = format!("date,open,high,low,close,{headings}\n2024-03-04,1,1,1,1,1,2\n");
        assert_eq!(series("volume", &tape, ""), format!("04 16:00={volume}"));
    }
}

#[test]
fn a_price_keeps_its_digits_or_is_refused() {
    let trade = |price: &str| format!("time,price\n2024-03-04T15:00:00Z,1\n2024-03-04T15:00:01Z,{price}\n");
    for lost in ["0.00000000141", "0.0000003004", "1.41e-9", "0.0000000001"] {
        refusal(&trade(lost), "--crypto").says("ninth place");
    }
    for (kept, price) in [("0.000000002", "0.000000002"), ("0.0000006004", "0.0000006")] {
        assert!(series("spot", &trade(kept), "--crypto").ends_with(price));
    }
}

#[test]
fn finer_bars_are_used_where_they_exist() {
    let bars = |times: &str| {
        stamped(on_days(&[5], times, "-05:00")).replace('\n', ",10\n").replace("close,10", "close,volume")
    };
    let days = daily(&["7,7,7,7,700", "8,8,8,8,800", "9,9,9,9,900"]);
    for files in ["X=days X=minutes", "X=minutes X=days"] {
        let closes = |minutes: &str, expression: &str| {
            let printed = Visit::new()
                .file("days", &days)
                .file("minutes", bars(minutes))
                .run(&format!("eval {expression} {files}"))
                .exits(0)
                .stdout;
            brief(&printed, "").split(", ").filter(|row| row.contains("16:00")).collect::<Vec<_>>().join(", ")
        };
        assert_eq!(closes(&minutes(9, 30, 390), "volume(1d)"), "04 16:00=700, 05 16:00=3900, 06 16:00=900");
        assert_eq!(closes(&minutes(9, 30, 390), "close(1d)"), "04 16:00=7, 05 16:00=490, 06 16:00=9");
        assert_eq!(closes("09:30 09:31", "close(1d)"), "04 16:00=7, 05 16:00=8, 06 16:00=9");
    }
}

#[test]
fn missing_days_and_hours_are_named_by_a_run_and_by_tape_info() {
    let whole = minutes(9, 30, 390);
    let with_a_hole = [
        on_days(&[4], &whole, "-05:00"),
        on_days(&[6], &format!("{} {}", minutes(9, 30, 90), minutes(13, 0, 180)), "-05:00"),
    ];
    let visit = Visit::new()
        .file("AAA.csv", stamped(on_days(&[4, 5, 6], &whole, "-05:00")))
        .file("BBB.csv", stamped(with_a_hole.concat()));
    visit.write("plan.kst", "USING AAA, BBB");
    for command in ["run plan.kst AAA.csv BBB.csv", "tape info AAA.csv BBB.csv"] {
        let printed = visit.run(command).exits(0).stdout;
        assert!(
            printed.contains("BBB (1 from 2024-03-05)") && printed.contains("BBB on 2024-03-06 from 11:00 to 13:00 ET"),
            "{printed}"
        );
    }
    assert!(!visit.run("tape info AAA.csv").exits(0).stdout.contains("missing_"));
}

#[test]
fn strikes_and_times_follow_their_vendors_rule() {
    let metrics = "date,symbol,exdate,cp_flag,strike_price,best_bid,best_offer,ticker\n2024-03-04,SPXW 240308P5000000,2024-03-08,P,5000000,2,3,SPX\n";
    assert_eq!(converted(metrics, "X"), "2024-03-04T21:00:00Z,SPXW240308P05000000,2,3,0,0\n");
    let divided = metrics.replace(",5000000,", ",12.5,");
    refusal(&divided, "").says("--columns strike=HEADING");
    in_each_form(&divided, &["tape", "convert", "X", "--columns", "strike=strike_price"])
        .exits(0)
        .stdout
        .find("P00012500")
        .unwrap();
    let theta = "root,expiration,strike,right,ms_of_day,bid_size,bid,ask_size,ask,date\nF,20240308,12000,C,34260500,4,0.2,5,0.22,20240304\n";
    assert_eq!(converted(theta, "X"), "2024-03-04T14:31:00.5Z,F240308C00012000,0.2,0.22,4,5\n");
    let closing = theta.replace("ms_of_day", "ms_of_day,ms_of_day2").replace("34260500", "62100000,0");
    assert!(converted(&closing, "X").starts_with("2024-03-04T21:00:00Z"));
}

#[test]
fn polygons_suffixes_and_indexes_are_respelled() {
    let rows = ["BCPC", "BCpC", "I:SPX", "ZIPr"].map(|name| format!("{name},1,1,1,1,1709528400000000000\n"));
    let read = converted(&format!("ticker,open,close,high,low,window_start\n{}", rows.concat()), "X");
    assert_eq!(
        read.lines().map(|row| row.split(',').nth(1).unwrap()).collect::<Vec<_>>(),
        ["BCPC", "BC.PRC", "SPX", "ZIP.RT"]
    );
}

#[test]
fn databentos_venues_make_one_market() {
    let record = |rtype: u8, venue: u8, rest: &str| {
        format!(
            r#"{{"hd":{{"ts_event":"1709562600000000000","rtype":{rtype},"publisher_id":{venue},"instrument_id":7}},{rest},"symbol":"X"}}"#
        ) + "\n"
    };
    let read = |lines: &[String]| {
        Visit::new()
            .file("t", lines.concat())
            .run("tape convert t")
            .exits(0)
            .stdout
            .split_once('\n')
            .unwrap()
            .1
            .to_owned()
    };
    let bar = |venue, [open, high, low, close]: [u8; 4], volume: u8| {
        let prices = format!(
            r#""open":"{open}000000000","high":"{high}000000000","low":"{low}000000000","close":"{close}000000000""#
        );
        record(33, venue, &format!(r#"{prices},"volume":"{volume}""#))
    };
    assert_eq!(read(&[bar(20, [3, 9, 3, 4], 1), bar(21, [5, 6, 2, 6], 8)]), "2024-03-04T14:30:00Z,X,5,9,2,6,9,1m\n");
    let quote = |venue, bid: u8, ask: u8| {
        let level = format!(r#"{{"bid_px":"{bid}000000000","ask_px":"{ask}000000000","bid_sz":1,"ask_sz":2}}"#);
        record(1, venue, &format!(r#""action":"A","price":"1000000000","size":1,"levels":[{level}]"#))
    };
    let books = read(&[quote(20, 4, 7), quote(21, 3, 7), quote(21, 5, 6), quote(30, 5, 8), quote(20, 1, 9)]);
    assert_eq!(books.replace("2024-03-04T14:30:00Z,X,", ""), "4,7,1,2\n4,7,1,4\n5,6,1,2\n5,8,1,2\n");
}

#[test]
fn options_on_the_dow_settle_in_the_morning_and_are_passed_over() {
    let rows = ["00", "01"]
        .map(|minute| format!("2024-03-04T15:{minute}Z,DJX,390,390\n2024-03-04T15:{minute}Z,DJX240315C00390000,1,2\n"));
    let visit = Visit::new().file("t", format!("time,symbol,bid,ask\n{}", rows.concat()));
    let printed =
        visit.file("plan.kst", "USING signal DJX exec DJX PLAN a budget 1R DO buy 1 ATM C 7dte").run("run plan.kst t");
    assert!((printed.stdout + &printed.stderr).contains("morning"));
}
