//! The adapter's own rules, against a server that gives set replies. `tests/alpaca` runs it against a whole stand-in.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::clock::{Backoff, Budget, Clock, Urgency};
use super::hosts::Host;
use super::terms::{Report, request};
use super::*;
use crate::live::broker::Status;
use crate::market::{Calendar, EventKind};

const ID: &str = "PKTESTKEYID";
const SECRET: &str = "testSecretOfThePaperAccount";

fn parsed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn keys(id: &str, secret: &str) -> Result<Keys, String> {
    Keys::read(|name| Some(if name.ends_with("_ID") { id } else { secret }.into()))
}

fn asset(name: &str) -> Asset {
    let steps = json!({ "symbol": name, "tradable": true, "price_increment": "0.5", "min_trade_increment": "0.0001", "min_order_size": "0.001" });
    parsed(if name.contains('/') { steps } else { json!({ "symbol": name, "tradable": true }) })
}

fn order(symbol: &str, qty: &str, mut terms: Value) -> Order {
    (terms["id"], terms["legs"]) = (json!("k-1"), json!([{ "symbol": symbol, "qty": qty }]));
    parsed(terms)
}

fn report(id: &str, status: &str, filled: &str) -> Value {
    let price = (filled != "0").then_some("100");
    json!({ "id": id, "symbol": "SPY", "side": "buy", "status": status, "filled_qty": filled, "filled_avg_price": price, "novel": [] })
}

fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

/// An adapter for one symbol whose server gives these replies and then goes, and the first line of each request.
fn served(symbol: &str, replies: Vec<(u16, Value)>) -> (Alpaca, mpsc::Receiver<String>) {
    let (listener, (heard, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let location = url.clone();
    std::thread::spawn(move || {
        for (status, body) in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<_> = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            _ = heard.send(head[0].trim_end_matches(" HTTP/1.1").to_owned());
            let body = if body.is_null() { String::new() } else { body.to_string() };
            let head = format!(
                "HTTP/1.1 {status} X\r\nConnection: close\r\nLocation: {location}\r\nContent-Length: {}",
                body.len()
            );
            stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        }
    });
    let (mut alpaca, symbol) =
        (Alpaca::with_keys(keys(ID, SECRET).unwrap(), Some(url.parse().unwrap())), Symbol::new(symbol));
    alpaca.names = Names::new(std::slice::from_ref(&symbol), symbol.as_str().ends_with("USD")).unwrap();
    alpaca.assets.insert(symbol, asset(alpaca.names.theirs()[0]));
    alpaca.rest.clock.set(time("2024-03-08T22:00:00Z"));
    (alpaca, requests)
}

#[test]
fn only_a_loopback_address_stands_in_for_the_paper_hosts() {
    for url in ["http://127.0.0.1:80", "http://127.8.0.1:9/", "http://[::1]:9", "http://localhost:9"] {
        assert!(url.parse::<Loopback>().is_ok(), "{url}");
    }
    let others = "https://api.alpaca.markets http://192.0.2.1:80 http://0.0.0.0:9 http://127.0.0.1:9@example.com \
                  http://127.0.0.1.example.com:9 http://localhost:9@example.com:9 http://127.0.0.1:9/v2 127.0.0.1:9";
    others.split(' ').for_each(|url| assert!(url.parse::<Loopback>().is_err(), "{url}"));
    let urls = |stand_in| {
        [Host::Trading, Host::Data, Host::TradingStream, Host::DataStream].map(|host| host.url(stand_in, ""))
    };
    assert!(urls("http://localhost:9".parse().ok()).iter().all(|url| url.ends_with("://127.0.0.1:9")));
    let hosts = ["https://paper-api", "https://data", "wss://paper-api", "wss://stream.data"];
    assert_eq!(urls(None), hosts.map(|host| format!("{host}.alpaca.markets")));
}

#[test]
fn both_clients_can_begin_a_tls_handshake() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, alpaca) = (listener.local_addr().unwrap(), served("SPY", Vec::new()).0);
    let first_byte = move |_| BufReader::new(listener.accept().unwrap().0).bytes().next().unwrap().unwrap();
    let server = std::thread::spawn(|| [(); 2].map(first_byte));
    assert!(alpaca.rest.agent.get(format!("https://{address}")).call().is_err());
    assert!(socket::Socket::open(&format!("wss://{address}")).is_err());
    assert_eq!(server.join().unwrap(), [0x16; 2]);
}

#[test]
fn faulty_keys_are_named_and_never_shown() {
    assert!(keys("", " ").err().unwrap().contains("set APCA_API_KEY_ID and APCA_API_SECRET_KEY"));
    assert!(keys(ID, "").err().unwrap().contains("set APCA_API_SECRET_KEY from"));
    let odd = keys(ID, "\"quoted\"").err().unwrap();
    assert!(odd.contains("APCA_API_SECRET_KEY") && !odd.contains("quoted"));
    assert_eq!(keys("ab", "abcd\r\n").unwrap().hide("abcd, ab\x1b"), "[key], [key]\u{fffd}");

    let echoes = vec![
        (401, json!({ "message": format!("{ID} {SECRET}") })),
        (200, json!(SECRET)),
        (200, json!([{ "qty": SECRET }])),
    ];
    let (mut alpaca, _) = served("SPY", echoes);
    for _ in 0..3 {
        let fault = format!("{:?}", alpaca.positions().unwrap_err());
        assert!(!fault.contains(ID) && !fault.contains(SECRET), "{fault}");
    }
}

#[test]
fn symbols_are_spelt_both_ways() {
    let names = |text: &str, crypto| Names::new(&Vec::from_iter(text.split(' ').map(Symbol::new)), crypto);
    let coins = names("btc-usd ETHUSD SOL/USD USDTUSD ETHBTC", true).unwrap();
    assert_eq!(coins.theirs(), ["BTC/USD", "ETH/USD", "SOL/USD", "USDT/USD", "ETH/BTC"]);
    let held = ["BTCUSD", "ETHUSD", "DOGEUSD"].map(|name| coins.of_position(name, true).to_string());
    assert_eq!(held, ["BTC-USD", "ETHUSD", "DOGE-USD"]);
    assert_eq!(names("BRK-B", false).unwrap().of_position("BRK.B", false).as_str(), "BRK-B");
    assert!(names("BTC-USD BTCUSD", true).err().unwrap().contains("are one symbol"));
}

#[test]
fn each_order_is_put_in_alpacas_terms() {
    let (pair, gtc) =
        (json!({ "limit": "101.001", "stop": "99", "standing": true }), json!({ "time_in_force": "gtc" }));
    let oco = json!({ "type": "limit", "order_class": "oco", "take_profit": { "limit_price": "101.01" }, "stop_loss": { "stop_price": "99" } });
    let stop_limit = json!({ "type": "stop_limit", "stop_price": "60000.5", "limit_price": "57000", "qty": "0.1234" });
    for (name, qty, terms, expected) in [
        ("SPY", "3", json!({ "standing": true }), json!({ "type": "market" })),
        ("SPY", "-3", json!({ "on_close": true }), json!({ "type": "market", "time_in_force": "cls" })),
        ("SPY", "3", json!({ "limit": "0.12345" }), json!({ "type": "limit", "limit_price": "0.1234" })),
        ("SPY", "3", json!({ "stop": "1.239" }), json!({ "type": "stop", "stop_price": "1.23" })),
        ("SPY", "-3", pair.clone(), with(oco, gtc.clone())),
        ("BTC/USD", "3", json!({}), with(json!({ "type": "market" }), gtc.clone())),
        ("BTC/USD", "-0.12345", json!({ "stop": "60000.1" }), with(stop_limit, gtc)),
    ] {
        let side = if qty.starts_with('-') { "sell" } else { "buy" };
        let usual =
            json!({ "client_order_id": "k-1", "symbol": name, "qty": "3", "side": side, "time_in_force": "day" });
        assert_eq!(request(&order(name, qty, terms), &asset(name)), Ok(with(usual, expected)));
    }
    assert!(request(&order("BTC/USD", "-1", pair), &asset("BTC/USD")).is_err());
    assert!(request(&order("BTC/USD", "0.0009", json!({})), &asset("BTC/USD")).unwrap_err().contains("is 0.001"));
}

#[test]
fn a_failure_is_a_refusal_only_if_nothing_was_done() {
    let (taken, none) = ((422, json!({ "message": "client_order_id must be unique" })), (404, Value::Null));
    for (replies, expected) in [
        (vec![(200, report("a", "a_new_status", "0"))], "Open"),
        (vec![taken.clone(), (200, report("a", "filled", "3"))], "Filled"),
        (vec![taken.clone(), none.clone()], "Unsure"),
        (vec![taken.clone(), (403, Value::Null)], "Unsure"),
        (vec![taken], "Unsure"),
        (vec![(422, json!({ "message": "sub-penny" })), none], "Refused"),
        (vec![(403, json!({ "message": "insufficient buying power" }))], "Refused"),
        (vec![(200, report("a", "filled", "0"))], "Unsure"),
        (vec![(200, json!("?"))], "Unsure"),
        (vec![(429, Value::Null)], "Unsure"),
        (vec![(503, Value::Null)], "Unsure"),
        (vec![(307, Value::Null), (200, report("a", "filled", "3"))], "Unsure"),
        (vec![(401, Value::Null)], "Broken"),
    ] {
        let outcome = served("SPY", replies.clone()).0.submit(&order("SPY", "3", json!({})));
        let told = outcome.map_or_else(|fault| format!("{fault:?}"), |state| format!("{:?}", state.status));
        assert!(told.starts_with(expected), "{replies:?} gave {told}");
    }
    let option = served("SPY", Vec::new()).0.submit(&order("SPY240304C00510000", "1", json!({})));
    assert!(matches!(option, Err(Fault::Refused(why)) if why.contains("no options")));
}

#[test]
fn a_pair_is_open_while_either_half_is_and_that_half_is_cancelled() {
    let limit = with(report("a", "canceled", "1"), json!({ "order_class": "oco" }));
    let nested = |status| (200, with(limit.clone(), json!({ "legs": [report("b", status, "2")] })));
    let (mut alpaca, requests) =
        served("SPY", vec![(200, limit.clone()), nested("partially_filled"), (204, Value::Null), nested("filled")]);
    let state = alpaca.order("k-1").unwrap().unwrap();
    assert_eq!(format!("{:?} {} {}", state.status, state.filled.qty, state.stopped.qty), "Open 1 2");
    alpaca.cancel("k-1").unwrap();
    // The stream tells of each half alone, and of others' orders.
    let told = alpaca.states_of(Vec::from(["b", "a", "z"].map(|id| parsed::<Report>(report(id, "filled", "2")))));
    assert!(matches!(&told[..], [state] if state.id == "k-1" && state.status == Status::Filled));
    let look = "GET /v2/orders:by_client_order_id?client_order_id=k-1";
    assert_eq!(
        Vec::from_iter(requests.try_iter()),
        [look, "GET /v2/orders/a?nested=true", "DELETE /v2/orders/b", look]
    );
}

#[test]
fn an_order_that_alpaca_has_replaced_is_followed() {
    let old = with(report("a", "replaced", "1"), json!({ "replaced_by": "b" }));
    let (mut alpaca, requests) = served("SPY", vec![(200, old), (200, report("b", "new", "0")), (204, Value::Null)]);
    assert_eq!(alpaca.order("k-1").unwrap().unwrap().filled.qty.to_string(), "1");
    alpaca.cancel("k-1").unwrap();
    assert_eq!(requests.try_iter().last().unwrap(), "DELETE /v2/orders/b");
}

#[test]
fn a_purchase_of_coins_is_net_of_its_fee() {
    let held = |qty: &str| (200, json!([{ "symbol": "BTCUSD", "asset_class": "crypto", "qty": qty }]));
    for (status, after, expected) in [
        ("filled", "6.997", "1.997 0.3"),
        ("filled", "9", "1.995 0.5"),
        ("partially_filled", "6.997", "1.9949999 0.50001"),
    ] {
        let bought = with(report("a", status, "2"), json!({ "symbol": "BTC/USD" }));
        let (mut alpaca, _) = served("BTC-USD", vec![held("5"), (200, bought), held(after)]);
        let total = alpaca.submit(&order("BTC-USD", "3", json!({}))).unwrap().filled;
        assert_eq!(format!("{} {}", total.qty, total.fee), expected);
    }
}

#[test]
fn orders_have_room_when_polls_have_none() {
    let (mut budget, now) = (Budget::default(), time("2024-03-04T15:00:00Z"));
    let mut admitted = |urgency, now| (0..300).filter(|_| budget.admits(urgency, now)).count();
    assert_eq!(admitted(Urgency::Poll, now), 150);
    assert_eq!(admitted(Urgency::Order, now + Duration::seconds(59)), 40);
    assert_eq!(admitted(Urgency::Poll, now + Duration::seconds(60)), 110);
}

#[test]
fn waits_double_up_to_half_a_minute() {
    let (mut backoff, now) = (Backoff::default(), time("2024-03-04T15:00:00Z"));
    let waits = [true, true, true, true, true, true, true, false].map(|has_failed| {
        backoff.note(has_failed, now);
        (0..).find(|seconds| backoff.is_over(now + Duration::seconds(*seconds))).unwrap()
    });
    assert_eq!(waits, [1, 2, 4, 8, 16, 30, 30, 1]);
}

#[test]
fn the_clock_never_goes_back_nor_leaps_at_a_message() {
    let (mut clock, now) = (Clock::new(), time("2024-03-04T15:00:00Z"));
    clock.note_asking();
    clock.set(now);
    clock.raise(now + MINUTE);
    clock.set(now - Duration::DAY);
    assert!(clock.now() >= now + MINUTE && !clock.is_due());
    clock.raise(now + Duration::DAY);
    assert!(clock.now() < now + Duration::DAY && clock.is_due());
}

fn bar(start: &str, price: f64) -> Value {
    json!({ "t": start, "o": price, "h": price + 1.0, "l": price - 1.0, "c": price, "v": 10, "novel": 1 })
}

fn told(events: Events, calendar: Calendar) -> Vec<String> {
    let tell = |(time, event): (Timestamp, crate::market::NamedEvent)| match event.at(time, calendar).unwrap() {
        EventKind::Bar(bar) => {
            format!("{time} {} {} {} {}", bar.open, bar.high, bar.close, bar.volume.known().unwrap())
        }
        EventKind::Action(action) => format!("{time} {} {}", action.name(), action.figure()),
        _ => format!("{time} quote"),
    };
    events.into_iter().map(tell).collect()
}

#[test]
fn bars_come_from_every_page_with_their_ends_and_only_in_market_hours() {
    let page = |bars: Value, token: Value| (200, json!({ "bars": bars, "next_page_token": token }));
    let first = json!({ "SPY": [bar("2024-03-04T14:29:00Z", 5.0), bar("2024-03-04T14:30:00Z", 6.1)] });
    let last = json!({ "SPY": [bar("2024-03-04T14:31:00Z", 7.0), bar("2024-03-04T14:32:00Z", 8.0)] });
    let (mut alpaca, requests) =
        served("SPY", vec![page(first, json!("a+=")), page(Value::Null, json!("b")), page(last, Value::Null)]);
    let series = Series::live(&alpaca.names, Calendar::Nyse, MINUTE);
    let bars = series.bars(&mut alpaca.rest, time("2024-03-04T14:00:00Z"), time("2024-03-04T14:32:30Z")).unwrap();
    assert_eq!(told(bars, Calendar::Nyse), ["2024-03-04T14:31:00Z 6.1 7.1 6.1 10", "2024-03-04T14:32:00Z 7 8 7 10"]);
    assert!(requests.iter().nth(1).unwrap().ends_with("adjustment=raw&feed=iex&symbols=SPY&page_token=a%2B%3D"));
}

#[test]
fn a_coins_day_is_summed_from_its_hours() {
    let hours = [
        bar("2024-03-04T00:00:00Z", 5.0),
        bar("2024-03-04T09:00:00Z", 9.0),
        bar("2024-03-04T23:00:00Z", 7.0),
        bar("2024-03-05T00:00:00Z", 3.0),
    ];
    let (mut alpaca, _) = served("BTC-USD", vec![(200, json!({ "bars": { "BTC/USD": hours } }))]);
    let series = Series::live(&alpaca.names, Calendar::Crypto, Duration::DAY);
    let bars = series.bars(&mut alpaca.rest, time("2024-03-04T00:00:00Z"), time("2024-03-05T12:00:00Z")).unwrap();
    assert_eq!(told(bars, Calendar::Crypto), ["2024-03-05T00:00:00Z 5 10 7 30"]);
}

#[test]
fn a_days_actions_are_joined_and_dated_by_their_open() {
    let action = |id: &str, day: &str, figures| with(json!({ "id": id, "symbol": "SPY", "ex_date": day }), figures);
    let dividend = |id, day, rate: f64| action(id, day, json!({ "rate": rate }));
    let listed = json!({
        "cash_dividends": [dividend("a", "2024-03-05", 0.1), dividend("b", "2024-03-05", 0.2), dividend("b", "2024-03-05", 0.2), dividend("c", "2024-02-05", 9.0)],
        "reverse_splits": [action("d", "2024-03-02", json!({ "new_rate": 1, "old_rate": 4 }))],
        "stock_dividends": [dividend("e", "2024-03-05", 0.05)],
    });
    let (mut alpaca, _) = served("SPY", vec![(200, json!({ "corporate_actions": listed, "next_page_token": null }))]);
    let series = Series::live(&alpaca.names, Calendar::Nyse, MINUTE);
    let actions = series.actions(&mut alpaca.rest, time("2024-03-01T00:00:00Z"), time("2024-03-06T00:00:00Z")).unwrap();
    let expected =
        ["2024-03-04T14:30:00Z split 0.25", "2024-03-05T14:30:00Z split 1.05", "2024-03-05T14:30:00Z dividend 0.3"];
    assert_eq!(told(actions, Calendar::Nyse), expected);
}

#[test]
fn the_stream_gives_bars_and_quotes_but_no_corrections() {
    let item = |kind: &str, symbol: &str| with(bar("2024-03-04T14:30:00Z", 6.0), json!({ "T": kind, "S": symbol }));
    let quote = json!({ "T": "q", "S": "SPY", "t": "2024-03-04T14:31:01Z", "bp": 5.9, "ap": 6.1, "c": ["R"] });
    let message = json!([item("u", "SPY"), item("b", "QQQ"), { "T": "novel" }, 7, item("b", "SPY"), quote]);
    let priced = streams::prices_in(&message.to_string(), &Names::new(&[Symbol::new("SPY")], false).unwrap());
    let events = priced.into_iter().map(|priced| (priced.time, priced.event)).collect();
    assert_eq!(told(events, Calendar::Nyse), ["2024-03-04T14:31:00Z 6 7 6 10", "2024-03-04T14:31:01Z quote"]);
}

#[test]
fn a_bar_that_cannot_be_fed_is_refused_before_any_request() {
    let wanted =
        Wanted { symbols: Vec::new(), chains: Vec::new(), crypto: false, bar: Duration::minutes(5), quotes: false };
    let fault = served("SPY", Vec::new()).0.start(&wanted).unwrap_err();
    assert_eq!(fault, Fault::Refused("Alpaca has no live bars of 5m; give --bar 1m or --bar 1d".into()));
    assert_eq!(
        ["30s", "1m", "7m", "1h", "2h", "1d"].map(|bar| check_length(bar.parse().unwrap()).is_ok()),
        [false, true, false, true, false, true]
    );
}
