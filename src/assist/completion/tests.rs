//! In a document, `‸` is the cursor and `~` the start of a plan.

use super::*;
use crate::assist::signature;
use crate::check::{Options, check};

fn analyse(text: &str) -> Analysis {
    check("plan.kst", text, &Options::default())
}

fn offers(marked: &str) -> (String, Vec<Completion>) {
    let marked = marked.replace('~', "USING XYZ\nPLAN a budget 0.5R");
    let text = marked.replace('‸', "");
    let offers = complete(&analyse(&text), marked.find('‸').unwrap());
    (text, offers)
}

/// The document after `label` is accepted, with its snippet if it has one.
fn accept(marked: &str, label: &str) -> String {
    let (mut text, offers) = offers(marked);
    let offer = offers.into_iter().find(|offer| offer.label == label).unwrap_or_else(|| panic!("{marked}"));
    text.replace_range(offer.replaces, &offer.snippet.unwrap_or(offer.text));
    if let Some((at, line)) = offer.also {
        text.insert_str(at, &line);
    }
    text
}

#[test]
fn each_place_offers_what_fits_and_not_what_does_not() {
    let mut faults = Vec::new();
    for (text, present, absent) in [
        ("‸", "PLAN USING IMPORT", "WHEN spot"),
        ("USING XYZ\npl‸", "PLAN", "DO"),
        ("~ ‸", "ttl WHEN DO", "budget PLAN spot"),
        ("~\n ‸\n WHEN spot > 1 DO buy 1 TP 1%", "TP STOP PLAN", "WHEN DO"),
        ("~ DO ‸", "buy sell", "spot TP"),
        ("~ DO buy 1 ‸", "ATM 25delta @ STOP", "prev C"),
        ("~ DO buy 1 +1 ‸", "C P", "ATM STOP"),
        ("~ DO buy 1 520C ‸", "0dte @", "C"),
        ("~ DO buy 1 ATM P, ‸", "sell", "ATM"),
        ("~ DO buy 1 ATM P, sell 1 (‸", "prev", "join"),
        ("~ DO buy 1 @ ‸", "mkt mid join", "peg NOT"),
        ("~ DO buy 1 @ mid peg ‸", "cap esc TP", "peg fix AND"),
        ("~ DO buy 1 RELOAD WHEN spot > 1 ‸", "buy AND", "TP"),
        ("~ DO buy 100 ‸", "WRITE ROLL", "max"),
        ("~ DO buy 100 WRITE 1 ‸", "ATM 25delta", "buy"),
        ("~ DO buy 100 WRITE 1 ATM ‸", "C", "P"),
        ("~ DO buy 100 WRITE 1 ATM C ROLL ‸", "WHEN", "sell"),
        ("~ DO buy 100 WRITE 1 ATM C ROLL WHEN ‸", "dte", "sell"),
        ("~ DO buy 100 WRITE 1 ATM C ROLL WHEN dte < 2 sell 1 ATM C ‸", "max ROLL", "@ WRITE"),
        ("~ ‸", "once for", "short"),
        ("~ DO buy 1 ‸", "once", "for"),
        ("~ DO ‸", "short", "stop"),
        ("~ DO buy 1 @ ‸", "stop moc", "STOP"),
        ("~ DO buy 1 ATM C @ ‸", "mkt", "stop moc"),
        ("~ DO short 1 @ stop ‸", "lowest LOD", "moc TP"),
        ("~ DO buy 1 @ stop HOD ‸", "STOP TP", "peg cap esc"),
        ("~ DO buy 1 EXIT T-5 @ ‸", "moc", "stop"),
        ("~ DO buy 1 EXIT T-5 ‸", "frac @", "peg"),
        ("~ DO buy 1 TP VWAP ‸", "peg fix frac", "cap"),
        ("~ DO buy 1 STOP VWAP peg ‸", "WHEN TP", "peg fix"),
        ("~ DO buy 1 TP 2 * ‸", "stop_distance", "peg"),
        ("~ WHEN plan(b).‸", "position", "spot"),
        ("RISK ‸", "day-loss shorts", "halt"),
        ("~ DO buy 1 STOP ‸", "trail atr", "join"),
        ("~ DO buy 1 TP 1% ‸", "frac @", "AND"),
        ("~ WHEN ‸ DO buy 1", "spot sma basis macd NOT", "join prev dte AND DO"),
        ("~ WHEN ‸ DO buy 1 ATM C 0dte", "iv", "prev"),
        ("~ WHEN spot ‸", "> AND held DO", "spot WHEN"),
        ("~ WHEN (spot ‸", ">", "DO"),
        ("~ WHEN spot crosses ‸", "above below", "spot"),
        ("~ WHEN sma(max(1, 2), ‸", "5m 1d tick", "spot"),
        ("~ WHEN sma(20, 1‸", "1m 15m", "5m"),
        ("~ WHEN spot of ‸", "XYZ", "spot"),
        ("~ DO buy 1 ARM ‸\nPLAN b-2 budget 1R DO buy 1", "b-2", "a TP"),
        ("~ DO buy 1 PLAN b WHEN plan(‸", "a", "spot"),
        ("~ WHEN plan(b-2).‸", "armed done", "spot"),
        ("VIEW v ‸", "budget tape show", "spot"),
        ("VIEW v show ‸", "spot pnl", "basis tape"),
        ("WAKE w ‸", "WHEN every", "DELIVER"),
        ("WAKE w every 1h PRIORITY 1 ‸", "DELIVER BUDGET", "PRIORITY every"),
        ("VIEW desk levels WAKE w every 1h DELIVER ‸", "desk", "w"),
        ("REGIME r up WHEN ‸", "spot", "pnl"),
        ("REGIME r up WHEN gap > 1% ~ regime {r: ‸", "up", "r"),
        ("activeWindow ‸", "mon-fri daily", "ET"),
        ("activeWindow daily 09:30-10:00 ‸", "ET UTC", "onClose"),
        ("activeWindow daily 09:30-10:00 ET onClose ‸", "flatten hold", "ET"),
        ("BAND ‸", "scalp swing", "spacing"),
        ("GRADE all VS ‸", "null", "BY"),
        ("IMPORT ‸ FROM std/momentum", "macd", "std/bands PLAN"),
        ("PARAM fast = 1 LET other = 2 LET f(len, k) = ‸", "len k fast other", "f"),
    ] {
        let labels: Vec<_> = offers(text).1.into_iter().map(|offer| offer.label).collect();
        let has = |word: &&str| labels.iter().any(|label| label == word);
        let wrong = present.split(' ').filter(|word| !has(word)).chain(absent.split(' ').filter(has));
        faults.extend(wrong.map(|word| format!("{text}: {word}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn nothing_is_offered_in_a_comment_a_number_or_a_new_name() {
    for text in ["# ‸", "~ WHEN # sp‸ot\n", "~ WHEN spot > 50‸", "PLAN ‸", "LET f(‸"] {
        assert!(offers(text).1.is_empty(), "{text}");
    }
}

#[test]
fn an_offer_replaces_the_whole_word_and_no_more() {
    for (text, label, expected) in [
        ("LET a = HOD-sp‸o", "spot", "LET a = HOD-spot"),
        ("LET a = fills.‸", "fills.count", "LET a = fills.count"),
        ("LET a = plan(b).fi‸", "filled", "LET a = plan(b).filled"),
        ("LET a = sm‸", "sma", "LET a = sma(${1:n}, ${2:tf})"),
        ("LET a = sm‸(1, 5m)", "ema", "LET a = ema(1, 5m)"),
        ("PLAN a cancel-‸", "CANCEL-IF", "PLAN a CANCEL-IF ${1:spot < VWAP}"),
        ("IMPORT macd FROM std/‸", "std/momentum", "IMPORT macd FROM std/momentum"),
        ("IMPORT ma‸", "macd", "IMPORT macd FROM std/momentum"),
        ("LET a = ma‸\r\n", "macd", "IMPORT macd FROM std/momentum\r\nLET a = macd(${1:tf})\r\n"),
        ("IMPORT macd FROM std/momentum LET a = ‸", "macd", "IMPORT macd FROM std/momentum LET a = macd(${1:tf})"),
    ] {
        assert_eq!(accept(text, label), expected);
    }
}

#[test]
fn every_prefix_of_a_document_gets_edits_on_the_line_of_the_cursor() {
    let document = "\u{feff}IMPORT macd FROM std/momentum # 日本 🦅\r\nUSING signal SPX exec \"SPY\" 0dte\r\
        PARAM größe = 2 LET up(n, tf) = sma(n, tf) + größe\nBAND day spacing 5m RISK day-loss 0.8R -> halt\n\
        activeWindow mon-fri 09:30-15:55 ET onClose flatten REGIME r up WHEN gap > 1%\n\
        PLAN a-1 budget 0.5R ttl +45m regime {r: up} WHEN macd(5m) > 0 AND plan(b).done held 5m\n\
        DO sell 1 16delta P, buy 1 (prev - 5) P @ lean(bid, ask, 0.5) peg esc mkt 30s TP 50% frac 0.5 ARM b\n\
        VIEW v tape 5m show up(3, 1d) WAKE w every 1h DELIVER v BUDGET 3 wakes/day GRADE all BY month )) 🦅";
    let whole = analyse(document);
    for (at, _) in document.char_indices() {
        for analysis in [&analyse(&document[..at]), &whole] {
            let text = analysis.sources.text(FileId::ROOT);
            for Completion { replaces, .. } in complete(analysis, at) {
                assert!(replaces.start <= at && at <= replaces.end && !text[replaces].contains(['\n', '\r']));
            }
            assert!(signature(analysis, at).is_none_or(|found| found.active < found.parameters.len()));
        }
    }
}

#[test]
fn a_portfolio_is_offered_its_words() {
    for (text, offered, withheld) in [
        ("~ DO ‸", "hold", "rank"),
        ("~ DO buy 1 ALSO ‸", "buy", "hold"),
        ("~ DO hold ‸", "short", "buy"),
        ("~ DO hold short ‸", "equity", "short"),
        ("~ DO hold if(‸", "rank", "EXIT"),
        ("~ DO hold 50% ‸", "EXIT", "ATM"),
        ("~ DO hold 50% @ ‸", "moc", "mid"),
        ("~ priority (‸", "rank", "DO"),
        ("~ WHEN close(‸", "1mo", "month_start"),
        ("USING XYZ RISK ‸", "per-symbol", "PLAN"),
        ("USING XYZ RISK symbols ‸", "XYZ", "PLAN"),
        ("USING XYZ RISK per-symbol 20%\n‸", "PLAN", "halt"),
    ] {
        let labels: Vec<_> = offers(text).1.into_iter().map(|offer| offer.label).collect();
        assert!(labels.iter().any(|it| it == offered) && !labels.iter().any(|it| it == withheld), "{text}: {labels:?}");
    }
}
