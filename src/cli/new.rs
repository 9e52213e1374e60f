//! `kestrelc new`: a commented starter document.

use std::io::{self, Write};

use super::failure::Failure;
use super::flags::band;
use crate::check::typed::BandKind;
use crate::check::{self, Options};
use crate::market::Symbol;

#[derive(clap::Args)]
pub struct Arguments {
    /// How long trades last: scalp and day trades are flattened, swings and positions are held
    #[arg(long, default_value = "day", value_parser = band())]
    band: BandKind,
    /// The symbol to trade [default: SPY, or BTC-USD with --crypto]
    #[arg(long)]
    symbol: Option<String>,
    /// Trade a coin, on UTC days
    #[arg(long)]
    crypto: bool,
    /// Buy calls rather than shares
    #[arg(long, conflicts_with = "crypto")]
    options: bool,
    /// Rotate the whole account among several symbols, once a month
    #[arg(long, conflicts_with_all = ["band", "symbol", "options"])]
    portfolio: bool,
}

/// What differs between bands.
struct Style {
    name: &'static str,
    header: &'static str,
    idea: &'static str,
    when: &'static str,
    stop: &'static str,
    target: &'static str,
    exit: &'static str,
    days_to_expiry: u32,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let text = if arguments.portfolio { portfolio(arguments.crypto) } else { starter(arguments) };
    // In quotes, a list would pass for one symbol.
    let is_list = arguments.symbol.as_ref().is_some_and(|symbol| symbol.trim().contains([',', ' ']));
    if is_list || check::check("starter", &text, &Options::default()).checked.is_none() {
        return Err(Failure::Usage("--symbol must be one symbol, such as AAPL, BRK.B or BTC/USDT".into()));
    }
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn portfolio(is_crypto: bool) -> String {
    let symbols = if is_crypto { "BTC-USD, ETH-USD, SOL-USD, LTC-USD crypto" } else { "SPY, EFA, AGG, GLD" };
    format!(
        "# Check this with `kestrelc check`, and trade it over daily bars with `kestrelc run`.\n\
         IMPORT roc FROM std/momentum\n\
         USING {symbols}  # or * for every symbol on the tapes\n\
         PARAM months = 12\n\
         PARAM places = 2\n\n\
         # The whole account may be invested, so gains compound.\n\
         RISK allowance 100%\n\n\
         # Each month, hold the strongest in equal parts. One that has fallen leaves its part in cash.\n\
         LET strength = roc(months, 1mo)\n\n\
         PLAN rotation budget 1R\n  WHEN month_start\n  \
         DO hold if(rank(strength, strength > 0%) <= places, 100% / places, 0%)\n"
    )
}

fn starter(arguments: &Arguments) -> String {
    let Style { name, header, idea, when, stop, target, exit, days_to_expiry } = style(arguments.band);
    let symbol = Symbol::new(arguments.symbol.as_deref().unwrap_or(if arguments.crypto { "BTC-USD" } else { "SPY" }));
    let is_plain = symbol.as_str().chars().all(|letter| letter.is_ascii_alphanumeric() || "./-".contains(letter));
    let symbol = if is_plain { symbol.to_string() } else { format!("{:?}", symbol.as_str()) };
    let (calendar, band) =
        (if arguments.crypto { " crypto" } else { "" }, format!("{:?}", arguments.band).to_lowercase());
    let is_intraday = matches!(arguments.band, BandKind::Scalp | BandKind::Day);
    let window = match (is_intraday, arguments.crypto) {
        (true, false) => "mon-fri 09:30-15:55 ET onClose flatten",
        (true, true) => "daily 00:00-23:55 UTC onClose flatten",
        (false, false) => "mon-fri 09:30-16:00 ET onClose hold",
        (false, true) => "daily 00:00-24:00 UTC onClose hold",
    };
    let at_its_end = if is_intraday { "everything is sold" } else { "positions and their stops are kept" };
    let trade = if arguments.options {
        format!(
            "  DO buy 1R ATM C {days_to_expiry}dte @ mid esc ask 30s  # as many calls as 1R pays for\n  \
             STOP -50%  # of the premium, which is the most that a call can lose\n  TP 2x frac 0.5\n"
        )
    } else {
        format!("  DO buy 0.5R  # as much as loses 0.5R at the stop\n  STOP {stop}\n  TP {target} frac 0.5\n")
    };
    let budget = if arguments.options { "1R" } else { "0.5R" };
    format!(
        "# Check this with `kestrelc check`, and trade it over a tape with `kestrelc run`.\n\
         USING {symbol}{calendar}\n\
         BAND {band}  # how often an agent is woken\n\n\
         # Plans enter only inside this window. At its end, {at_its_end}.\n\
         activeWindow {window}\n\n\
         # R is one day's risk allowance: $1,000 unless --r-usd says otherwise.\n\
         RISK day-loss 1R -> halt\n\n\
         # {idea}\n\
         PLAN {name} budget {budget}{header}\n  WHEN {when}\n{trade}  EXIT {exit}\n"
    )
}

fn style(band: BandKind) -> Style {
    match band {
        BandKind::Scalp => Style {
            name: "quick-push",
            header: " repeat 5",
            idea: "Buy a short burst of strength above VWAP, and be out within minutes.",
            when: "ema(5, 1m) crosses above ema(20, 1m) AND spot > VWAP",
            stop: "-0.2%",
            target: "+0.2%",
            exit: "time_held >= 15m",
            days_to_expiry: 0,
        },
        BandKind::Day => Style {
            name: "range-break",
            header: "",
            idea: "Buy the first break above the opening range, and leave if it loses VWAP.",
            when: "spot > or_high(15m)",
            stop: "-0.5%",
            target: "+1%",
            exit: "spot < VWAP held 10m",
            days_to_expiry: 0,
        },
        BandKind::Swing => Style {
            name: "pullback",
            header: "",
            idea: "Buy a pullback within an uptrend, and give it a week.",
            when: "sma(5, 1d) > sma(20, 1d) AND rsi(2, 1d) < 30",
            stop: "2 * atr(14, 1d)",
            target: "2 * atr(14, 1d)",
            exit: "days_held >= 5",
            days_to_expiry: 14,
        },
        BandKind::Position => Style {
            name: "trend",
            header: "",
            idea: "Buy a high of twenty days, and stay while the trend lasts.",
            when: "spot > highest(20, 1d)",
            stop: "trail 3 * atr(20, 1d)",
            target: "+15%",
            exit: "spot < lowest(20, 1d)",
            days_to_expiry: 30,
        },
    }
}
