//! A few made-up rows in each vendor's layout, and the events that they mean.

use serde_json::Value;

use crate::visit::{Outcome, Visit};

fn convert(file: &str, content: &str, flags: &str) -> Outcome {
    Visit::new().file(file, content).run(&format!("tape convert {file} --to jsonl {flags}"))
}

/// Each event as its time, symbol, prices and sizes, with `-` for a missing side.
fn events(file: &str, content: &str, flags: &str) -> Vec<String> {
    let brief = |line: &str| {
        let event: Value = serde_json::from_str(line).unwrap();
        let keys: &[&str] = match event["kind"].as_str().unwrap() {
            "bar" => &["time", "symbol", "interval", "open", "high", "low", "close", "volume"],
            "quote" => &["time", "symbol", "bid", "ask"],
            _ => &["time", "symbol", "kind", "price", "size"],
        };
        let text = |key: &&str| match &event[*key] {
            Value::Null => "-".into(),
            value => value.to_string().replace('"', ""),
        };
        keys.iter().map(text).collect::<Vec<String>>().join(" ")
    };
    convert(file, content, flags).exits(0).stdout.lines().map(brief).collect()
}

#[test]
fn daily_downloads_give_the_same_bar() {
    let want = events("X.csv", "time,open,high,low,close,volume\n2024-03-04,2,4,1,3,62430000\n", "");
    for content in [
        "Date,Open,High,Low,Close,Adj Close,Volume\n2024-03-04,2,4,1,3,2.5,62430000\n",
        "Date,Open,High,Low,Close,Volume,Dividends,Stock Splits\n2024-03-04 00:00:00-05:00,2,4,1,3,62430000,0.0,0.0\n\
         2024-03-05 00:00:00-05:00,,,,,,0.0,0.0\n",
        "Price,Close,High,Low,Open,Volume\nTicker,X,X,X,X,X\nDate,,,,,\n2024-03-04,3,4,1,2,62430000\n",
        "Date,Close/Last,Volume,Open,High,Low\n03/04/2024, $3, 62430000, $2, $4, $1\n",
        "Date,Price,Open,High,Low,Vol.,Change %\n\"Mar 04, 2024\",3,2,4,1,62.43M,-3.4%\n,Highest:4,Lowest:1,,,,\n",
        "timestamp,open,high,low,close,adjusted_close,volume,dividend_amount,split_coefficient\n\
         2024-03-04,2,4,1,3,2.5,62430000,0.0000,1.0\n",
        "<DATE>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n2024.03.04\t2\t4\t1\t3\t7\t62430000\t9\n",
        "20240304;2;4;1;3;62430000\n",
        "ticker,volume,open,close,high,low,window_start,transactions\nX,62430000,2,3,4,1,1709528400000000000,9\n",
    ] {
        assert_eq!(events("X.csv", content, ""), want, "{content}");
    }
}

#[test]
fn minute_bars_start_at_the_same_instant() {
    let databento = "ts_event,rtype,publisher_id,instrument_id,open,high,low,close,volume,symbol\n";
    for (header, row) in [
        ("timestamp,open,high,low,close,volume,trade_count,vwap\n", "2024-03-04 14:30:00+00:00,2,4,1,3,50.0,7.0,2.5"),
        ("time,open,high,low,close,Volume,RSI\n", "1709562600,2,4,1,3,50,NaN"),
        ("", "20240304 143100;2;4;1;3;50"),
        ("", "2024.03.04,09:30,2,4,1,3,50"),
        ("<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<TICKVOL>,<VOL>\n", "2024.03.04,09:30:00,2,4,1,3,7,50"),
        ("Date,Time,Open,High,Low,Close,Volume\n", "2024-03-04,930,2,4,1,3,50"),
        ("date,open,high,low,close,volume,average,barCount\n", "20240304  09:30:00,2,4,1,3,50,2.5,7"),
        ("date,open,high,low,close,volume,average,barCount\n", "20240304 08:30:00 US/Central,2,4,1,3,50,2.5,7"),
        ("ticker,volume,open,close,high,low,window_start,transactions\n", "X,50,2,3,4,1,1709562600000000000,7"),
        ("", "1709562600000,2,4,1,3,50,1709562659999,125,7,20,50,0"),
        (databento, "1709562600000000000,33,1,7,2000000000,4000000000,1000000000,3000000000,50,X"),
        (databento, "2024-03-04T14:30:00.000000000Z,33,1,7,2.000000000,4.000000000,1.000000000,3.000000000,50,X"),
    ] {
        let is_metatrader = row.starts_with("2024.");
        let found =
            events("X.csv", &format!("{header}{row}\n"), if is_metatrader { "--bar 1m --tz ET" } else { "--bar 1m" });
        assert_eq!(found, ["2024-03-04T14:30:00Z X 1m 2 4 1 3 50"], "{row}");
    }
}

#[test]
fn flags_overrule_a_layout_and_a_lookalike_is_not_taken_for_it() {
    let row = "20240304 093000;2;4;1;3;50\n";
    let found = events("X.txt", row, "--bar 1m --tz America/New_York --bar-stamp open");
    assert_eq!(found, ["2024-03-04T14:30:00Z X 1m 2 4 1 3 50"]);
    convert("DAT_ASCII_EURUSD_M1_2024.csv", row, "--bar 1m").exits(3).says("--columns");
}

#[test]
fn binance_names_the_symbol_in_the_file_name() {
    for (file, content) in [
        ("ABCUSDT-trades-2024-03.csv", "1,2.5,4,10,1709562600000,True,True\n"),
        ("ABCUSDT-trades-2024-03.csv", "id,price,qty,quote_qty,time,is_buyer_maker\n1,2.5,4,10,1709562600000,true\n"),
        ("ABCUSDT-aggTrades-2024-03.csv", "1,2.5,4,8,9,1709562600000000,False,True\n"),
    ] {
        assert_eq!(events(file, content, ""), ["2024-03-04T14:30:00Z ABCUSDT trade 2.5 4"], "{content}");
    }
}

#[test]
fn ticks_are_timed_when_they_could_be_known() {
    let polygon = "ticker,ask_price,ask_size,bid_price,bid_size,participant_timestamp,sip_timestamp\n\
                   O:X240315C00010000,2,1,1.5,1,1709562599000000000,1709562600000000000\n";
    assert_eq!(events("t.csv", polygon, ""), ["2024-03-04T14:30:00Z X240315C00010000 1.5 2"]);
    let book = "ts_recv,ts_event,rtype,instrument_id,action,price,size,bid_px_00,ask_px_00,symbol\n\
                1709562600000000000,1709562599000000000,1,7,A,1500000000,9,1500000000,9223372036854775807,X\n\
                1709562601000000000,1709562599000000000,1,7,T,2000000000,5,1500000000,2000000000,X\n";
    let want = ["2024-03-04T14:30:00Z X 1.5 -", "2024-03-04T14:30:01Z X 1.5 2", "2024-03-04T14:30:01Z X trade 2 5"];
    assert_eq!(events("t.csv", book, ""), want);
    let unnamed = book.replace(",symbol", "").replace(",X", "").replace("7,T", "8,T");
    convert("t.csv", &unnamed, "").exits(3).says("map_symbols");
    let changes = "<DATE>,<TIME>,<BID>,<ASK>,<LAST>,<VOLUME>,<FLAGS>\n\
                   2024.03.04,14:30:00.000,1,3,,,6\n2024.03.04,14:30:01.000,,2,,,4\n";
    assert_eq!(events("X.csv", changes, "--tz UTC"), ["2024-03-04T14:30:00Z X 1 3", "2024-03-04T14:30:01Z X 1 2"]);
}

#[test]
fn a_chain_prices_its_underlier_once_at_the_close() {
    let want = [
        "2024-03-04T21:00:00Z SPX trade 5000.5 0",
        "2024-03-04T21:00:00Z SPXW240315C05000000 10 11",
        "2024-03-04T21:00:00Z SPXW240315P04000000 - 0.05",
    ];
    for content in [
        "underlying,underlying_last,type,expiration,quotedate,strike,last,bid,ask\n\
         SPXW,5000.5,call,03/15/2024,03/04/2024,5000,9,10,11\nSPXW,5000.5,put,03/15/2024,03/04/2024,4000,0,0,0.05\n",
        "date,symbol,option_symbol,underlying_price,price,bid,ask\n\
         2024-03-04,SPX,SPXW  240315C05000000,5000.5,9,10,11\n2024-03-04,SPX,SPXW  240315P04000000,5000.5,1,0,0.05\n",
    ] {
        assert_eq!(events("t.csv", content, ""), want, "{content}");
    }
    let no_right = "date,symbol,expiry,strike,bid,ask\n2024-03-04,X,2024-03-15,10,1,2\n";
    convert("t.csv", no_right, "").exits(3).says("--columns right=");
}
