use proptest::prelude::*;

use super::*;
use crate::author::fence::{guard, mask};
use crate::author::tokens;
use crate::market::EventKind;
use crate::wording::number::{compact, rough};

#[test]
fn every_usual_spelling_of_a_date_is_refused_and_masked_whole() {
    let dates = "1450881000|1450881000000000000|2015-12-23|2015/12/23|2015.12.23|2015-1-2|20151223|2015-12|12/2015|\
        12/23/2015|23/12/15|23.12.2015|12-23-2015|12-23-15|Dec 23|dec. 23rd|December 23, 2015|December 2015|Dec '15|\
        23 Dec|23rd of December 2015|23-Dec-2015|27DEC24|2015-Dec-23|May 5|GOOG151224P00750000|SPY   240304C00510000";
    for date in dates.split('|') {
        assert_eq!(mask(&format!("is it {date}, or ({date})?")), "is it [date], or ([date])?", "{date}");
        assert!(guard(date).is_err(), "{date}");
    }
    assert_eq!(mask("2015-12-23T09:30 0.0000123456 2015-12-23 2015-12-24"), "[date]T09:30 0.[date] [date] [date]");
}

#[test]
fn what_a_trader_writes_passes() {
    for text in ["d3 15:30", "520C 2dte", "2015.12", "it may fall", "mark 25", "MAR long 10", "1.2/1.3", "ema-5-10-20"]
    {
        assert_eq!(guard(text), Ok(()), "{text}");
    }
}

#[test]
fn numbers_are_short() {
    let written = [510.25, -65_432.12, 0.123456789, 0.000012346, 12_345_678_901.0, 20_240_308.0, 1e18].map(compact);
    assert_eq!(written, ["510.25", "-65432.12", "0.1234568", "1.2346e-5", "12.3B", "20.2M", "1e18"]);
    assert_eq!(rough(12_345.0), "12.3K");
}

#[test]
fn the_tokenizer_survives_two_million_spaces() {
    assert_eq!(tokens::count("hello world"), 2);
    assert!(tokens::count(&" ".repeat(2_000_000)) > 1_900_000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_number_trips_it(digits in prop_oneof![Just(2.0240308), -10.0..10.0], power in -30..30_i32) {
        let number = digits * libm::pow(10.0, power.into());
        prop_assert_eq!(guard(&format!("{} {}", compact(number), rough(number))), Ok(()));
    }
}

#[test]
fn sixty_sessions_never_trip_it_even_with_months_for_names() {
    let document = "USING MAR VIEW v tape 30m tape 1d 70 levels plans fills show volume WAKE dec every 2h DELIVER v
        PLAN may budget 0.5R repeat 3 WHEN spot crosses above VWAP DO buy 10 STOP -1% TP +0.3% frac 0.5
        PLAN jan budget 0.1R DO buy 20";
    let (seen, result) = dispatch(document, synth("MAR", 60).batches(), json!([]));
    assert!(!has_receipt(&result, "stand_down"));
    assert_eq!(seen.frames.len(), result.sessions.iter().map(|session| session.wakes.len()).sum::<usize>());
    assert!(seen.frames.len() > 200 && !transcript(&seen.frames).contains("[date]"));
    insta::assert_snapshot!(seen.summary);
}

#[test]
fn a_tiny_coin_with_huge_volumes_never_trips_it() {
    let tape = Synth { calendar: Calendar::Crypto, ..synth("PEPE", 3) };
    let batches = tape.batches().map(|mut batch| {
        for event in &mut batch.events {
            let EventKind::Bar(bar) = &mut event.kind else { continue };
            for price in [&mut bar.open, &mut bar.high, &mut bar.low, &mut bar.close] {
                *price = format!("{}", price.to_f64() / 500.0 * 0.0000123456).parse().unwrap();
            }
            bar.volume.0 = bar.volume.0 * 1_234_567 + 10_i128.pow(19);
        }
        batch
    });
    let document = "USING PEPE crypto VIEW v tape 1h 3 levels fills show volume show atr(14, 5m) WAKE w every 4h
        PLAN a budget 1R repeat 3 DO buy 1R STOP -0.2% TP +1% frac 0.5 TP +2%";
    let (seen, result) = dispatch(document, batches, json!([]));
    assert!(has_receipt(&result, "size_cut") && !has_receipt(&result, "stand_down"));
    assert!(!transcript(&seen.frames).contains("[date]"));
    insta::assert_snapshot!(transcript(&seen.frames[1..3]));
}

#[test]
fn a_planted_date_is_stopped_and_the_run_stands_down() {
    let document = "USING SPY PLAN fed-2024-03-04 budget 1R DO buy 1 STOP -1%";
    let (seen, result) = dispatch(document, synth("SPY", 1).batches(), json!([]));
    assert!(seen.frames.is_empty() && result.sessions[0].fills.is_empty() && has_receipt(&result, "stand_down"));
    assert_eq!(guard(&seen.summary), Ok(()));
}
