//! `kestrelc tape`: making up tapes, and rewriting them in the plain layout.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::IndexSet;

use super::failure::Failure;
use super::tape_flags::TapeFlags;
use crate::market::{Batch, Calendar, Contract, Date, Duration, Price, Symbol};
use crate::tape::{Expiries, Format, Listing, ParquetWriter, Synth, SynthKind, Tape, WriteError, Writer, bar_length};

#[derive(Subcommand)]
pub enum TapeCommand {
    /// Say how tapes are read, what they hold and what looks wrong
    Info(super::tape_info::Arguments),
    /// Rewrite tapes as one file in the plain layout, in time order
    Convert(ConvertArguments),
    /// Make up a tape; the same seed gives the same bytes
    Synth(SynthArguments),
}

#[derive(Args)]
pub struct ConvertArguments {
    /// A file, a folder, - for standard input, or SYMBOL=path
    #[arg(required = true, value_name = "TAPE")]
    tapes: Vec<String>,
    /// The format to write [default: jsonl or parquet if the output's name says so, else csv]
    #[arg(long, value_name = "FORMAT")]
    to: Option<FormatName>,
    /// Write to this file, gzipped if it ends in .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Use the calendar of whole UTC days, not the NYSE's
    #[arg(long)]
    crypto: bool,
    #[command(flatten)]
    flags: TapeFlags,
}

#[derive(Args)]
pub struct SynthArguments {
    /// Any whole number
    #[arg(long, value_name = "N")]
    seed: u64,
    /// A symbol to make up; may be repeated
    #[arg(long = "symbol", value_name = "SYMBOL", default_value = "SYNTH", value_delimiter = ',', value_parser = symbol)]
    symbols: Vec<Symbol>,
    /// Use the calendar of whole UTC days, not the NYSE's
    #[arg(long)]
    crypto: bool,
    /// The first day
    #[arg(long, value_name = "DATE", default_value = "2024-03-04")]
    from: Date,
    /// How many market days
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    sessions: u16,
    /// What the tape holds
    #[arg(long, default_value = "bars")]
    kind: KindName,
    /// The length of bars, from 1s to 1d [default: 1m]
    #[arg(long, value_name = "LENGTH", value_parser = bar_length)]
    bar: Option<Duration>,
    /// The first price
    #[arg(long, default_value = "100")]
    price: Price,
    /// Write to this file, gzipped if it ends in .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    chain: ChainFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Option chains")]
struct ChainFlags {
    /// Quote options on each symbol too; beside bars or trades, that takes JSON Lines
    #[arg(long, conflicts_with = "crypto")]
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
    #[arg(long, value_name = "LENGTH", default_value = "5m", requires = "options", value_parser = bar_length)]
    quote_every: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
enum ExpiriesName {
    Daily,
    Weekly,
    Monthly,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Csv,
    Jsonl,
    Parquet,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Bars,
    Quotes,
    Trades,
}

pub fn run(command: TapeCommand) -> Result<(), Failure> {
    match command {
        TapeCommand::Info(arguments) => super::tape_info::run(&arguments),
        TapeCommand::Convert(arguments) => convert(&arguments),
        TapeCommand::Synth(arguments) => synth(&arguments),
    }
}

fn convert(arguments: &ConvertArguments) -> Result<(), Failure> {
    let output = arguments.output.as_deref();
    let mut tape = Tape::open(&arguments.tapes, &arguments.flags.options(calendar(arguments.crypto), Vec::new()))?;
    write_whole(output, |out| match arguments.to {
        Some(FormatName::Csv) => write_text(&mut tape, out, Format::Csv),
        Some(FormatName::Jsonl) => write_text(&mut tape, out, Format::JsonLines),
        None if !names_parquet(output) => write_text(&mut tape, out, format_of(output)),
        Some(FormatName::Parquet) | None => write_parquet(&mut tape, out),
    })?;
    for receipt in tape.receipts() {
        let note = format!("{} ({}): {}", receipt.kind, receipt.count, receipt.message);
        writeln!(io::stderr(), "note: {}", note.replace(char::is_control, "\u{fffd}"))?;
    }
    Ok(())
}

fn write_text(tape: &mut Tape, out: &mut dyn Write, format: Format) -> Result<(), WriteError> {
    let (mut writer, mut batch) = (Writer::new(out, format), Batch::default());
    while tape.next_batch(&mut batch)? {
        writer.write(&batch)?;
    }
    Ok(())
}

fn write_parquet(tape: &mut Tape, out: &mut dyn Write) -> Result<(), WriteError> {
    let (mut writer, mut batch) = (ParquetWriter::new(out)?, Batch::default());
    while tape.next_batch(&mut batch)? {
        writer.write(&batch)?;
    }
    Ok(writer.finish()?)
}

fn synth(arguments: &SynthArguments) -> Result<(), Failure> {
    let synth = arguments.checked().map_err(|fault| Failure::Usage(fault.into()))?;
    let file = arguments.output.as_deref().filter(|path| *path != Path::new("-"));
    if names_parquet(file) {
        return Err(Failure::Usage(
            "synth writes CSV or JSON Lines; `kestrelc tape convert` makes Parquet of either".into(),
        ));
    }
    let mixes_kinds = synth.listing.is_some() && synth.kind != SynthKind::Quotes;
    if mixes_kinds && file.is_some() && format_of(file) == Format::Csv {
        let mend = "end the output's name in .jsonl, or pass --kind quotes";
        return Err(Failure::Usage(format!("one CSV file cannot hold a chain beside bars or trades; {mend}")));
    }
    let format = if mixes_kinds { Format::JsonLines } else { format_of(file) };
    let write = |out: &mut dyn Write| {
        let label =
            format!("Synthetic data from kestrelc tape synth --seed {}. No market traded at these prices.", synth.seed);
        let mut writer = Writer::new(out, format);
        writer.label(&label)?;
        synth.batches().try_for_each(|batch| writer.write(&batch))
    };
    if arguments.output.is_some() {
        return write_whole(arguments.output.as_deref(), write);
    }
    buffered(io::stdout().lock(), write).map_err(|error| failure(error, None))
}

impl SynthArguments {
    fn checked(&self) -> Result<Synth, &'static str> {
        let kind = match (self.kind, self.bar) {
            (KindName::Bars, Some(length)) if length < Duration::seconds(1) => return Err("--bar must be at least 1s"),
            (KindName::Bars, length) => SynthKind::Bars(length.unwrap_or(Duration::minutes(1))),
            (_, Some(_)) => return Err("--bar goes only with --kind bars"),
            (KindName::Quotes, None) => SynthKind::Quotes,
            (KindName::Trades, None) => SynthKind::Trades,
        };
        let calendar = calendar(self.crypto);
        if self.crypto && self.bar.is_some_and(|length| !Duration::DAY.is_multiple_of(length)) {
            return Err("with --crypto, --bar must divide a day evenly");
        }
        if !(Price(1_000)..=Price::whole(1_000_000)).contains(&self.price) {
            return Err("--price must be from 0.000001 to 1000000");
        }
        let symbols = self.symbols.iter().cloned().collect::<IndexSet<_>>().into_iter().collect();
        let (seed, from, sessions, price) = (self.seed, self.from, self.sessions.into(), self.price);
        let mut synth = Synth { seed, symbols, calendar, from, sessions, kind, price, listing: None };
        if !(1900..2100).contains(&from.year()) || synth.days().any(|day| !calendar.hours(day).close.is_in_range()) {
            return Err("--from and --sessions must keep the tape within the years 1900 to 2099");
        }
        synth.listing = self.chain.options.then(|| self.chain.checked(&synth)).transpose()?;
        Ok(synth)
    }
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

fn calendar(crypto: bool) -> Calendar {
    if crypto { Calendar::Crypto } else { Calendar::Nyse }
}

fn names_parquet(path: Option<&Path>) -> bool {
    path.is_some_and(|path| path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".parquet"))
}

fn format_of(path: Option<&Path>) -> Format {
    let name = path.map(|path| path.to_string_lossy().to_lowercase()).unwrap_or_default();
    let is_json = [".jsonl", ".ndjson"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
    if is_json { Format::JsonLines } else { Format::Csv }
}

/// Writes aside first, so that a refusal on the last line leaves no part of a result behind.
fn write_whole(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
) -> Result<(), Failure> {
    let path = path.filter(|path| *path != Path::new("-"));
    let written = match path {
        None => write_then_copy(io::stdout().lock(), write),
        // A device or a pipe must be written to, not replaced.
        Some(path) if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) && !path.is_file() => {
            File::create(path).map_err(WriteError::Io).and_then(|out| write_then_copy(out, write))
        }
        Some(path) => write_then_rename(path, write),
    };
    written.map_err(|error| failure(error, path))
}

fn write_then_copy(
    mut out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
) -> Result<(), WriteError> {
    let mut aside = tempfile::tempfile()?;
    buffered(&aside, write)?;
    aside.rewind()?;
    io::copy(&mut aside, &mut out)?;
    Ok(out.flush()?)
}

fn write_then_rename(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>,
) -> Result<(), WriteError> {
    // A link stays a link.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let aside = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        let mut packer = GzEncoder::new(aside.as_file(), Compression::default());
        buffered(&mut packer, write)?;
        packer.finish()?;
    } else {
        buffered(aside.as_file(), write)?;
    }
    Ok(aside.persist(&target).map(drop).map_err(|failed| failed.error)?)
}

fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> Result<(), WriteError>) -> Result<(), WriteError> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    Ok(out.flush()?)
}

fn failure(error: WriteError, path: Option<&Path>) -> Failure {
    match (error, path) {
        (WriteError::Tape(error), _) => error.into(),
        (WriteError::Io(error), Some(path)) if error.kind() != io::ErrorKind::BrokenPipe => {
            Failure::Refused(format!("cannot write {}: {error}", path.display()))
        }
        (WriteError::Io(error), _) => error.into(),
    }
}
