//! `kestrelc tape synth`: a made-up tape.

use std::num::NonZeroU16;

use clap::{Args, ValueEnum};
use indexmap::IndexSet;

use super::output::{FormatName, Output};
use crate::cli::failure::Failure;
use crate::cli::flags::{self, CalendarFlag};
use crate::market::{Calendar, Contract, Date, Duration, Price, Symbol, Terms};
use crate::tape::{Expiries, Listing, Schedule, Synth, SynthKind, bar_length};

#[derive(Args)]
pub struct Arguments {
    /// Any whole number
    #[arg(long, value_name = "N")]
    seed: u64,
    /// A symbol to make up; may be repeated
    #[arg(long = "symbol", value_name = "SYMBOL", default_value = "SYNTH", value_delimiter = ',', value_parser = symbol)]
    symbols: Vec<Symbol>,
    #[command(flatten)]
    calendar: CalendarFlag,
    /// The first day
    #[arg(long, value_name = "DATE", default_value = "2024-03-04", value_parser = flags::date)]
    from: Date,
    /// How many market days
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    sessions: u16,
    /// What the tape holds
    #[arg(long, default_value = "bars")]
    kind: KindName,
    /// The length of bars, from 1s to 1d [default: 1m]
    #[arg(long, value_name = "LENGTH", value_parser = at_most_a_day)]
    bar: Option<Duration>,
    /// The first price [default: 100, or a usual one for a future or a pair]
    #[arg(long)]
    price: Option<Price>,
    /// Split each symbol once in so many sessions
    #[arg(long, value_name = "N", conflicts_with = "options")]
    split_every: Option<NonZeroU16>,
    /// Have each symbol pay a dividend once in so many sessions
    #[arg(long, value_name = "N")]
    dividend_every: Option<NonZeroU16>,
    /// End the prices of the last symbol after so many sessions
    #[arg(long, value_name = "N")]
    stop_after: Option<NonZeroU16>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    chain: ChainFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Option chains")]
struct ChainFlags {
    /// Quote options on each symbol too; beside bars or trades, that takes JSON Lines or Parquet
    #[arg(long, conflicts_with = "market")]
    options: bool,
    /// How many strikes to list on each side of the money
    #[arg(long, value_name = "N", default_value_t = 10, requires = "options", value_parser = clap::value_parser!(u16).range(..=500))]
    strikes: u16,
    /// The distance between strikes [default: 1, or 5 from a --price of 1000]
    #[arg(long, value_name = "PRICE", requires = "options")]
    strike_step: Option<Price>,
    /// Which days have an expiry
    #[arg(long, default_value = "weekly", requires = "options")]
    expiries: ExpiriesName,
    /// List expiries up to the first that is this many days away
    #[arg(long, value_name = "DAYS", default_value_t = 7, requires = "options", value_parser = clap::value_parser!(u16).range(..=730))]
    dte: u16,
    /// How often to quote the chain, at most once a bar; 1d is at the close alone
    #[arg(long, value_name = "LENGTH", default_value = "5m", requires = "options", value_parser = at_most_a_day)]
    quote_every: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
enum ExpiriesName {
    Daily,
    Weekly,
    Monthly,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Bars,
    Quotes,
    Trades,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let synth = arguments.checked().map_err(|fault| Failure::Usage(fault.into()))?;
    let mixes_kinds = synth.listing.is_some() && synth.kind != SynthKind::Quotes;
    let format = arguments.output.format()?.unwrap_or(if mixes_kinds { FormatName::Jsonl } else { FormatName::Csv });
    if mixes_kinds && format == FormatName::Csv {
        let mend = "end the output's name in .jsonl, or pass --kind quotes";
        return Err(Failure::Usage(format!("one CSV file cannot hold a chain beside bars or trades; {mend}")));
    }
    let label =
        format!("Synthetic data from kestrelc tape synth --seed {}. No market traded at these prices.", synth.seed);
    arguments.output.stream(|out| {
        format.write(out, Some(&label), synth.calendar, &synth.announced(), |write| {
            synth.batches().try_for_each(|batch| write(&batch))
        })
    })
}

impl Arguments {
    fn checked(&self) -> Result<Synth, &'static str> {
        let kind = match (self.kind, self.bar) {
            (KindName::Bars, Some(length)) if length < Duration::seconds(1) => return Err("--bar must be at least 1s"),
            (KindName::Bars, length) => SynthKind::Bars(length.unwrap_or(Duration::minutes(1))),
            (_, Some(_)) => return Err("--bar goes only with --kind bars"),
            (KindName::Quotes, None) => SynthKind::Quotes,
            (KindName::Trades, None) => SynthKind::Trades,
        };
        let calendar = self.calendar.get();
        if calendar.is_continuous() && self.bar.is_some_and(|length| !Duration::DAY.is_multiple_of(length)) {
            return Err("with --crypto or --forex, --bar must divide a day evenly");
        }
        let tick = Terms::of(&self.symbols[0], calendar, None).ticks[0];
        let price = self.price.unwrap_or(match calendar {
            Calendar::Futures => Price(tick.0 * 20_000),
            Calendar::Forex => Price(tick.0 * 110_000),
            _ => Price::whole(100),
        });
        if !(Price(1_000)..=Price::whole(1_000_000)).contains(&price) {
            return Err("--price must be from 0.000001 to 1000000");
        }
        let symbols = self.symbols.iter().cloned().collect::<IndexSet<_>>().into_iter().collect();
        let (seed, from, sessions) = (self.seed, self.from, self.sessions.into());
        let schedule = Schedule {
            split_every: self.split_every,
            dividend_every: self.dividend_every,
            stop_after: self.stop_after,
        };
        let mut synth = Synth { seed, symbols, calendar, from, sessions, kind, price, listing: None, schedule };
        if !(1900..2100).contains(&from.year()) || synth.days().any(|day| !calendar.hours(day).close.is_in_range()) {
            return Err("--from and --sessions must keep the tape within the years 1900 to 2099");
        }
        synth.listing = self.chain.options.then(|| self.chain.checked(&synth)).transpose()?;
        Ok(synth)
    }
}

fn at_most_a_day(text: &str) -> Result<Duration, String> {
    let length = Some(bar_length(text)?).filter(|length| *length <= Duration::DAY);
    length.ok_or_else(|| format!("{text} is longer than a day, which is the limit of a synthetic tape"))
}

impl ChainFlags {
    fn checked(&self, synth: &Synth) -> Result<Listing, &'static str> {
        match synth.kind {
            SynthKind::Bars(length) if length == Duration::DAY || Duration::minutes(30).is_multiple_of(length) => {}
            SynthKind::Bars(_) => return Err("with --options, --bar must be 1d or divide 30m, to end at the close"),
            _ if self.quote_every > Duration::minutes(180) => {
                return Err("a --quote-every above 3h goes only with --kind bars");
            }
            _ => {}
        }
        if synth.symbols.iter().any(|symbol| Contract::root_on(symbol).is_none()) {
            return Err("with --options, a --symbol has at most 6 letters, ends in no digit and is not VIX");
        }
        if !(Price::whole(5)..=Price::whole(50_000)).contains(&synth.price) {
            return Err("with --options, --price must be from 5 to 50000");
        }
        if synth.days().any(|day| !(2000..=2096).contains(&day.year())) {
            return Err("with --options, --from and --sessions must keep the tape within the years 2000 to 2096");
        }
        let strike_step =
            self.strike_step.unwrap_or(Price::whole(if synth.price < Price::whole(1000) { 1 } else { 5 }));
        let cent = Price::whole(1).0 / 100;
        if !(Price(cent)..=synth.price).contains(&strike_step) || strike_step.0 % cent != 0 {
            return Err("--strike-step must be whole cents, from 0.01 up to --price");
        }
        let expiries = match self.expiries {
            ExpiriesName::Daily => Expiries::Daily,
            ExpiriesName::Weekly => Expiries::Weekly,
            ExpiriesName::Monthly => Expiries::Monthly,
        };
        Ok(Listing { strikes: self.strikes, strike_step, expiries, days_out: self.dte, every: self.quote_every })
    }
}

fn symbol(text: &str) -> Result<Symbol, &'static str> {
    let is_word = (1..=32).contains(&text.len()) && !text.contains(|c: char| c.is_whitespace() || c.is_control());
    is_word.then(|| Symbol::new(text)).ok_or("a symbol is one word of at most 32 letters")
}
