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
    let path = FOLDER.path().join(paths[usize::from(choice & 7) % paths.len()]);
    fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(&path, content)).expect("room");

    let mut settings = TapeSettings::default();
    (settings.sort, settings.bars_stamped_at_close) = (is_set(3), is_set(4));
    settings.day_first = is_set(5).then_some(true);
    let program = &PROGRAMS[usize::from(is_set(6))];
    let name = format!("{}{}", if is_set(7) { "SPY=" } else { "" }, path.display());
    let outcome =
        Tape::open(program, &[name], &settings).and_then(|tape| Instance::new(program, Settings::default())?.run(tape));
    if let Err(error) = outcome {
        let message = error.to_string();
        assert!(!message.chars().any(|letter| letter.is_control() && letter != '\n'), "{message:?}");
    }
}
