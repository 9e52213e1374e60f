//! `kestrelc mcp`: serves an agent over the Model Context Protocol.

use std::path::PathBuf;
use std::sync::Arc;

use super::document;
use super::failure::Failure;
use super::files::unwritable;
use super::flags::{SettingsFlags, TapeFlags};
use crate::market::Calendar;
use crate::mcp::{self, Launch, Shelf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The only folder that is read; each file or sub-folder in it is one tape
    #[arg(long, value_name = "DIR")]
    tapes: PathBuf,
    /// Let the agent trade tapes wake by wake, in place of backtesting on them
    #[arg(long)]
    episodes: bool,
    /// The starting document, whose RISK and activeWindow the agent can only narrow
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// Trade none of each tape's first N sessions, which only warm the series
    #[arg(long, value_name = "N", default_value_t = 0)]
    warm_up: usize,
    /// Save each episode that reaches its end in a folder below this one, as `run --out` would
    #[arg(long, value_name = "DIR", requires = "episodes")]
    out: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    tape: TapeFlags,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    if arguments.document.as_ref().is_some_and(|path| path == "-") {
        return Err(Failure::Usage("standard input carries the protocol; give --document a file".into()));
    }
    let account = arguments.settings.settings().account();
    let load = |path| {
        document::DocumentIo::default().accept_runnable(document::analyse(path, &[])?.for_account(account), true)
    };
    let envelope = arguments.document.as_deref().map(load).transpose()?;
    let options = arguments.tape.options(Calendar::Nyse.into());
    let shelf = Shelf::open(&arguments.tapes, options, envelope.as_ref().map(|envelope| envelope.calendar))
        .map_err(Failure::Refused)?;
    if let Some(out) = &arguments.out {
        std::fs::create_dir_all(out).map_err(|error| unwritable(out, &error))?;
    }
    let launch = Launch {
        shelf,
        settings: arguments.settings.settings(),
        envelope: envelope.map(Arc::new),
        has_episodes: arguments.episodes,
        warm_up: arguments.warm_up,
        out: arguments.out.clone(),
        tape_flags: arguments.tape.words(),
    };
    mcp::serve(launch).map_err(Failure::Refused)
}
