//! `kestrelc tape fetch`: Alpaca's bars as traded, with their splits and dividends.

use indexmap::IndexSet;

use super::output::{FormatName, Output};
use crate::cli::failure::Failure;
use crate::cli::flags::{self, CalendarFlag};
use crate::cli::print;
use crate::live::alpaca::{Download, Loopback};
use crate::live::broker::{Events, Fault};
use crate::market::{
    Action, Batch, Calendar, Contract, Date, Duration, Event, EventKind, Receipt, Symbol, SymbolId, SymbolTable,
};
use crate::tape::{Announced, TapeError, bar_length};

#[derive(clap::Args)]
#[command(after_help = "The keys come from APCA_API_KEY_ID and APCA_API_SECRET_KEY.")]
pub struct Arguments {
    /// Shares such as SPY, or with --crypto, coins such as BTC-USD
    #[arg(required = true, value_name = "SYMBOL", value_delimiter = ',', value_parser = symbol)]
    symbols: Vec<Symbol>,
    /// The length of bars: 1d, or whole minutes that divide 1h
    #[arg(long, value_name = "LENGTH", default_value = "1m", value_parser = bar_length)]
    bar: Duration,
    /// The first day
    #[arg(long, value_name = "DATE", value_parser = day)]
    from: Date,
    /// The last day [default: as late as there are bars]
    #[arg(long, value_name = "DATE", value_parser = day)]
    to: Option<Date>,
    #[command(flatten)]
    calendar: CalendarFlag,
    #[command(flatten)]
    output: Output,
    /// Ask a stand-in on this machine, and not Alpaca
    #[arg(long, value_name = "URL")]
    broker_url: Option<Loopback>,
}

/// Holds events to the rules of a tape, and numbers their symbols.
struct Sieve {
    calendar: Calendar,
    symbols: SymbolTable,
    receipts: Vec<Receipt>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { symbols, bar, from, to, output, broker_url, .. } = arguments;
    let (format, calendar) = (output.format()?.unwrap_or(FormatName::Csv), arguments.calendar.get());
    flags::period(Some(*from), *to)?;
    let mut download = Download::new(symbols, calendar, *bar, (*from, *to), *broker_url).map_err(Failure::Usage)?;
    let refusal = |fault: Fault| TapeError::new(fault.to_string());

    let mut sieve = Sieve { calendar, symbols: SymbolTable::default(), receipts: Vec::new() };
    let mut actions = sieve.events(download.start().map_err(refusal)?);
    let has = |is_of_kind: fn(&Action) -> bool| {
        actions.iter().any(|event| matches!(&event.kind, EventKind::Action(it) if is_of_kind(it)))
    };
    let (has_splits, has_dividends) =
        (has(|it| matches!(it, Action::Split(_))), has(|it| matches!(it, Action::Dividend(_))));
    let announced = Announced { has_splits, has_dividends, changes: Vec::new() };
    output.compose(|out| {
        format.write(out, None, calendar, &announced, |write| {
            let (mut named, mut barless) = (0, IndexSet::<_>::from_iter(symbols));
            while let Some(bars) = download.next_bars().map_err(refusal)? {
                let mut events = sieve.events(bars);
                let Some(last) = events.last().map(|event| event.time) else { continue };
                events.iter().for_each(|bar| _ = barless.swap_remove(sieve.symbols.name(bar.symbol)));
                events.extend(actions.drain(..actions.partition_point(|action| action.time < last)));
                events.sort_by_key(|event| event.time);
                let new = std::mem::replace(&mut named, sieve.symbols.len())..named;
                write(&Batch {
                    new_symbols: new.map(|id| sieve.symbols.name(SymbolId(id as u32)).clone()).collect(),
                    events,
                    ..Batch::default()
                })?;
            }
            if barless.is_empty() {
                return Ok(());
            }
            barless.sort();
            let names = Vec::from_iter(barless.iter().map(|symbol| symbol.as_str())).join(", ");
            let mend = if calendar.is_continuous() { "write a coin as BTC-USD" } else { "a coin needs --crypto" };
            Err(TapeError::new(format!(
                "Alpaca has no bars of {names} in those days; check the dates and the spelling, and {mend}"
            ))
            .into())
        })
    })?;
    print::receipts(&sieve.receipts);
    Ok(())
}

impl Sieve {
    fn events(&mut self, events: Events) -> Vec<Event> {
        let mut sound = Vec::with_capacity(events.len());
        for (time, event) in events {
            match event.at(time, self.calendar) {
                Ok(kind) => sound.push(Event { time, symbol: self.symbols.intern(&event.symbol), kind }),
                Err(cause) => Receipt::tally(&mut self.receipts, "bad_rows_skipped", 1, || {
                    format!("rows were dropped, the first being {cause}")
                }),
            }
        }
        sound
    }
}

fn symbol(text: &str) -> Result<Symbol, &'static str> {
    let symbol = Symbol::new(text);
    let is_plain = symbol.as_str().chars().all(|it| it.is_ascii_alphanumeric() || "-./_".contains(it));
    match () {
        _ if symbol.as_str().is_empty() || !is_plain => Err("write a symbol such as SPY, BRK.B or BTC-USD"),
        _ if Contract::parse(&symbol).is_some() => Err("options are not fetched, only shares and coins"),
        _ => Ok(symbol),
    }
}

fn day(text: &str) -> Result<Date, String> {
    let date = Some(flags::date(text)?).filter(|date| (1970..2100).contains(&date.year()));
    date.ok_or_else(|| "the year must be from 1970 to 2099".into())
}
