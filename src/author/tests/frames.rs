use super::*;
use crate::author::tokens;
use crate::market::EventKind;
use crate::tape::{Expiries, Listing};

fn named<'a>(frames: &'a [Frame], name: &'a str) -> impl Iterator<Item = &'a Frame> {
    frames.iter().filter(move |frame| frame.names.iter().any(|its| its == name))
}

#[test]
fn shares() {
    let document = "USING SPY RISK day-loss 0.8R -> halt activeWindow daily 09:45-15:55 ET onClose flatten
        PLAN dip budget 0.5R ttl 15:30 DO buy 100 STOP trail 1% TP +1.5% frac 0.5
        PLAN low budget 0.2R DO buy 10 @ spot - 3% STOP -1%
        PLAN big budget 0.1R DO buy 50";
    let frames = frames(document, &synth("SPY", 2));
    insta::assert_snapshot!(transcript(frames.iter().take(2).chain(named(&frames, "open").skip(1))));
}

#[test]
fn spread() {
    let listing = Listing {
        expiries: Expiries::Daily,
        strikes: 10,
        strike_step: Price::whole(1),
        days_out: 2,
        every: Duration::minutes(1),
    };
    let document = "USING SPY 1dte VIEW v chain 3 plans fills WAKE w atClockET 11:00 DELIVER v
        PLAN put budget 1R WHEN atClockET 10:00 DO sell 2 ATM P, buy 2 (prev - 3) P STOP 3x TP +90%";
    let frames = frames(document, &Synth { listing: Some(listing), ..synth("SPY", 2) });
    insta::assert_snapshot!(transcript(frames.iter().take(2).chain(named(&frames, "open").skip(1))));
}

#[test]
fn watchlist() {
    let document = "USING AAPL, MSFT VIEW v levels tape 15m 3 show rsi(14, 5m) show gap plans
        WAKE w atClockET 11:10 DELIVER v PLAN up budget 0.3R repeat 2 WHEN spot > or_high(30m) DO buy 10 STOP -2%";
    insta::assert_snapshot!(transcript(named(&frames(document, &synth("AAPL MSFT", 2)), "w").skip(1)));
}

#[test]
fn tapes_finer_and_coarser_than_the_view() {
    let document = "USING SPY VIEW v tape tick 3 tape 10s 3 tape 1d 3 WAKE w atClockET 10:00 DELIVER v";
    let kinds = [SynthKind::Trades, SynthKind::Bars(Duration::minutes(30))];
    let shown = kinds.map(|kind| transcript(named(&frames(document, &Synth { kind, ..synth("SPY", 2) }), "w").skip(1)));
    let daily = frames("USING SPY", &Synth { kind: SynthKind::Bars(Duration::DAY), ..synth("SPY", 4) });
    insta::assert_snapshot!(shown.join("\n\n") + "\n\n" + &daily[3].text);
}

#[test]
fn opens_get_a_column_once_a_bar_gaps() {
    let mut batch = synth("SPY", 1).batches().next().unwrap();
    let EventKind::Bar(bar) = &mut batch.events[1].kind else { panic!("the tape is of bars") };
    (bar.open, bar.high) = (Price::whole(505), Price::whole(505));
    let document = "USING SPY VIEW v tape 1m WAKE w atClockET 09:32 DELIVER v";
    let text = dispatch(document, [batch].into_iter(), json!([])).0.frames.remove(1).text;
    assert!(text.contains("from 500: open high low close") && text.contains("\n100 100 "), "{text}");
}

#[test]
fn a_frame_keeps_to_any_budget_that_its_fixed_block_leaves_room_in() {
    let frame = |budget| {
        let view =
            format!("USING A, B VIEW v budget {budget} levels tape 1m 50 show spot WAKE w atClockET 11:00 DELIVER v");
        frames(&view, &synth("A B", 1)).remove(1).text
    };
    for budget in [80, 120, 200, 333, 700] {
        let (text, size) = (frame(budget), tokens::count(&frame(budget)));
        assert!(size <= budget && size + 50 > budget, "{size} of {budget}:\n{text}");
        assert!(text.contains(&format!("cut to fit {budget} tokens")));
    }
    assert!(!frame(5_000).contains("cut to fit"));
    insta::assert_snapshot!([1, 260].map(frame).join("\n\n"));
}

#[test]
fn a_frame_is_the_same_whatever_comes_after_it() {
    let document =
        "USING SPY VIEW v tape 5m tape 1d levels show spot WAKE w every 47m DELIVER v PLAN a budget 1R DO buy 1";
    let tape = synth("SPY", 2);
    let whole = frames(document, &tape);
    for count in [100, 390, 500] {
        let mut batch = tape.batches().next().unwrap();
        batch.events.truncate(count);
        let cut = dispatch(document, [batch].into_iter(), json!([])).0.frames;
        assert!(cut.len() > 2 && whole.starts_with(&cut));
    }
}

#[test]
fn a_receipt_asks_for_no_flag() {
    let document = "USING SPY
        PLAN big budget 0.1R DO buy 50
        PLAN tiny budget 1R DO buy 0.001R STOP -10%
        PLAN dear budget 1R DO buy 300 STOP -0.1%
        PLAN first budget 1R DO buy 50 STOP -3%
        PLAN second budget 1R DO buy 50 STOP -3%";
    let text = transcript(&frames(document, &synth("SPY", 1)));
    for mend in ["or raise the budget\n", "; raise the size\n", "is free; trade less\n", "$1,000.00; trade less\n"] {
        assert!(text.contains(mend) && !text.contains("--"), "{mend}{text}");
    }
}

#[test]
fn a_wake_that_waited_says_since_when_and_whether_it_holds() {
    let document = "USING SPY WAKE a atClockET 10:00 WAKE b atClockET 10:05 WAKE may WHEN clock >= 10:10
        WAKE d WHEN clock >= 10:15 AND clock < 10:20";
    let frames = frames(document, &synth("SPY", 1));
    assert!(!frames[1].text.contains("waited"));
    let line = "waited: b since 10:05; may since 10:10, still true; d since 10:15, no longer true";
    assert_eq!(frames[2].text.lines().nth(1), Some(line));
}

#[test]
fn many_positions_leave_room_for_the_market() {
    let symbols = "A B C D E F G H I J K L M N O Q";
    let document = format!("USING {} PLAN a budget 0.05R DO buy 1 STOP -5%", symbols.replace(' ', ", "));
    let text = frames(&document, &synth(symbols, 1)).remove(1).text;
    assert!(text.matches("\nposition ").count() == 16 && text.contains("\nlevels B: spot"), "{text}");
}

#[test]
fn the_chain_shows_a_held_strike_of_another_expiry() {
    let (strike_step, every) = (Price::whole(1), Duration::minutes(30));
    let listing = Listing { expiries: Expiries::Daily, strikes: 10, strike_step, days_out: 2, every };
    let document = "USING SPY VIEW v chain 1 WAKE w atClockET 11:00 DELIVER v
        PLAN a budget 1R WHEN spot < 1 DO buy 1 ATM C 0dte PLAN b budget 1R DO buy 1 +3 C 2dte";
    let frames = frames(document, &Synth { listing: Some(listing), ..synth("SPY", 1) });
    let text = &named(&frames, "w").next().unwrap().text;
    assert!(text.contains("chain 0dte") && text.ends_with(" at 2dte held") && text.contains(" delta 0."), "{text}");
}
