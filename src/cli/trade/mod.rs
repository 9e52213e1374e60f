//! `kestrelc trade`: trades a document at a broker.

mod process;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish};

use super::agent::CommandLine;
use super::failure::Failure;
use super::flags::{self, AuthorFlags, SettingsFlags};
use super::interrupt::Interrupt;
use super::play::style;
use super::{document, print};
use crate::diagnostic::printable;
use crate::live::alpaca::{Alpaca, Loopback};
use crate::live::broker::Broker;
use crate::live::{LiveOptions, Told, trade};
use crate::market::{Date, Duration};
use crate::report;
use crate::tape::bar_length;

/// A longer status would scroll the terminal.
const STATUS_LINES: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The document
    file: PathBuf,
    /// A broker that is built in; its keys come from APCA_API_KEY_ID and APCA_API_SECRET_KEY
    #[arg(long, value_name = "NAME", required_unless_present = "broker_cmd", conflicts_with = "broker_cmd")]
    broker: Option<BrokerName>,
    /// Send all that is for Alpaca to a stand-in on this machine
    #[arg(long, value_name = "URL", conflicts_with = "broker_cmd")]
    broker_url: Option<Loopback>,
    /// Start this command as the broker, and exchange lines of JSON with it
    #[arg(long, value_name = "CMD")]
    broker_cmd: Option<CommandLine>,
    /// The run's folder; if it holds the run already, that goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The length of the feed's bars: 1d, or one that divides 30m
    #[arg(long, value_name = "LENGTH", default_value = "1m", value_parser = bar_length)]
    bar: Duration,
    /// Take quotes as well as bars, for `bid`, `ask` and `mid`
    #[arg(long)]
    quotes: bool,
    /// Stop after this day's close
    #[arg(long, value_name = "DATE", value_parser = flags::date)]
    to: Option<Date>,
    /// Close the run's positions at the market, and stop
    #[arg(long)]
    flatten: bool,
    /// Replace a PARAM
    #[arg(long, value_name = "NAME=VALUE", value_parser = flags::assignment)]
    set: Vec<(String, String)>,
    /// Print the result as JSON when it stops, and all else to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    author: AuthorFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BrokerName {
    AlpacaPaper,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let analysis =
        document::analyse(&arguments.file, &arguments.set)?.for_account(arguments.settings.settings().account());
    let document = document::DocumentIo::default().accept_runnable(analysis, arguments.author.is_wanted())?;
    if document.unlisted().is_some() {
        return Err(Failure::Usage(
            "`USING *` takes its symbols from tapes, and a live run has none; list them".into(),
        ));
    }
    let (zone, mut broker) = (document.calendar.zone(), arguments.broker()?);
    let interrupt = Interrupt::listen(|| {})?;
    let board = ProgressBar::no_length().with_style(style("{msg}")).with_finish(ProgressFinish::AndClear);
    let print = |text: &str| {
        let out: &mut dyn Write = if arguments.json { &mut io::stderr() } else { &mut io::stdout() };
        // A terminal that has gone is no reason to leave positions unattended.
        board.suspend(|| drop(writeln!(out, "{}", printable(text))));
    };
    let mut tell = |told| match told {
        Told::News(text) => print(&text),
        Told::Status(text) => board.set_message(printable(&Vec::from_iter(text.lines().take(STATUS_LINES)).join("\n"))),
        Told::LastStatus(text) => {
            board.finish_and_clear();
            print(&format!("\nAs the run stops\n{text}"));
        }
    };
    let author = arguments.author.author(arguments.json);
    if arguments.author.loss.has_come() {
        return Err(Failure::AgentLost("nothing is sent to the broker without the agent".into()));
    }
    let options = LiveOptions {
        document: Arc::new(document),
        settings: arguments.settings.settings(),
        folder: &arguments.out,
        bar: arguments.bar,
        quotes: arguments.quotes,
        last_day: arguments.to,
        flattens: arguments.flatten,
        author,
        must_stop: &|| interrupt.has_come(),
        tell: &mut tell,
    };
    let result = trade(options, &mut *broker)?;
    let printed = match () {
        _ if arguments.json => print::json(&result),
        _ if result.sessions.is_empty() => Ok(()),
        _ => {
            let summary = report::summary(&document::name_of(&arguments.file), &result, &zone);
            io::stdout().write_all(summary.as_bytes()).map_err(Failure::from)
        }
    };
    arguments.author.loss.verdict(printed)
}

impl Arguments {
    fn broker(&self) -> Result<Box<dyn Broker>, Failure> {
        Ok(match &self.broker_cmd {
            Some(command) => Box::new(process::start(command)?),
            None => Box::new(Alpaca::new(self.broker_url).map_err(Failure::Usage)?),
        })
    }
}
