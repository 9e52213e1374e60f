//! Any bytes in a tape's file give a result or an error, from the reader and from the run behind it.

use std::fs;
use std::sync::LazyLock;

use kestrelc::{Instance, Program, Settings, Tape, TapeSettings};
use tempfile::TempDir;

/// A Lean file's meaning is in its path.
pub const LEAN_PATHS: &[&str] = &[
    "equity/usa/minute/spy/20131004_spy_minute_trade.csv",
    "equity/usa/minute/spy/20131004_spy_minute_quote.csv",
    "equity/usa/tick/spy/20131007_spy_trade_tick.csv",
    "equity/usa/tick/spy/20131007_spy_quote_tick.csv",
    "equity/usa/daily/spy.csv",
    "crypto/coinbase/minute/spy/20180404_spy_minute_trade.csv",
    "option/usa/minute/spy/20151223_spy_minute_quote_american_call_6000000_20151224.csv",
    "20131004_spy_second_trade.csv",
];

const PLAN: &str = "PLAN a budget 1R repeat 9 WHEN spot >= sma(2, 1d) OR spot <= vwap DO buy 0.5R STOP -1% TP +1%";

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a scratch folder"));
static PROGRAMS: LazyLock<[Program; 2]> = LazyLock::new(|| {
    ["", "crypto"].map(|calendar| kestrelc::compile(&format!("USING SPY {calendar} {PLAN}")).expect("a sound plan"))
});

/// The first byte chooses the path and the settings.
pub fn read(paths: &[&str], bytes: &[u8]) {
    let Some((&choice, content)) = bytes.split_first() else { return };
    let is_set = |bit: u8| choice >> bit & 1 == 1;
    let path = write(paths[usize::from(choice & 7) % paths.len()], content);

    let mut settings = TapeSettings::default();
    (settings.sort, settings.bars_stamped_at_close) = (is_set(3), is_set(4));
    settings.day_first = is_set(5).then_some(true);
    let program = &PROGRAMS[usize::from(is_set(6))];
    let name = format!("{}{path}", if is_set(7) { "SPY=" } else { "" });
    run(program, &[name], &settings);
}

/// The bytes are a file of splits, dividends, changes of symbol or inputs, beside sound prices.
pub fn read_beside_prices(bytes: &[u8]) {
    const PATHS: [&str; 4] =
        ["listed.csv", "listed.jsonl", "equity/usa/factor_files/spy.csv", "equity/usa/map_files/spy.csv"];
    const PRICES: &str = "20240304 00:00,1000000,1010000,990000,1000000,900\n\
                          20240305 00:00,1000000,1020000,990000,1010000,900\n\
                          20240306 00:00,505000,510000,500000,502000,900\n\
                          20240307 00:00,502000,510000,490000,500000,900\n";
    static HOLDERS: LazyLock<[Program; 2]> = LazyLock::new(|| {
        [
            "PLAN a budget 1R WHEN sma(2, 1d) > 0 DO buy 5 STOP -9%",
            "INPUT score PLAN a budget 1R WHEN score > 0 DO buy 5",
        ]
        .map(|plan| kestrelc::compile(&format!("USING SPY {plan}")).expect("a sound plan"))
    });
    let Some((&choice, content)) = bytes.split_first() else { return };
    let place = usize::from(choice & 3);
    let (prices, other) = (write("equity/usa/daily/spy.csv", PRICES.as_bytes()), write(PATHS[place], content));
    // Lean's own files are found from the prices.
    let tapes = [prices, other.clone()];
    run(&HOLDERS[usize::from(choice >> 2 & 1)], &tapes[..if place < 2 { 2 } else { 1 }], &TapeSettings::default());
    fs::remove_file(other).expect("it was written");
}

/// Futures with their rolls, currencies, and an exchange with a lunch break.
pub fn read_in_other_markets(bytes: &[u8]) {
    static MARKETS: LazyLock<[Program; 4]> = LazyLock::new(|| {
        ["ES futures", "USDJPY forex", "HSBC on XHKG", "AAA, BBB"].map(|using| {
            let plan = "PLAN a budget 0.5R repeat 9 WHEN spot >= close(1d) DO buy 1 STOP -0.1% TP +1%";
            kestrelc::compile(&format!("USING {using} {plan}")).expect("a sound plan")
        })
    });
    let Some((&choice, content)) = bytes.split_first() else { return };
    let mut settings = TapeSettings::default();
    (settings.sort, settings.bars_stamped_at_close) = (choice & 8 > 0, choice & 16 > 0);
    run(&MARKETS[usize::from(choice & 3)], &[write("prices.csv", content)], &settings);
}

fn write(name: &str, content: &[u8]) -> String {
    let path = FOLDER.path().join(name);
    fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(&path, content)).expect("room");
    path.display().to_string()
}

fn run(program: &Program, tapes: &[String], settings: &TapeSettings) {
    let outcome =
        Tape::open(program, tapes, settings).and_then(|tape| Instance::new(program, Settings::default())?.run(tape));
    if let Err(error) = outcome {
        let message = error.to_string();
        assert!(!message.chars().any(|letter| letter.is_control() && letter != '\n'), "{message:?}");
    }
}
