//! `kestrelc tape`: describing tapes, rewriting them in the plain layout, making them up, and fetching them.

mod convert;
mod fetch;
mod info;
mod output;
mod synth;

use super::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say how tapes are read, what they hold and what looks wrong
    Info(info::Arguments),
    /// Rewrite tapes as one file in the plain layout, in time order
    Convert(convert::Arguments),
    /// Make up a tape; the same seed gives the same bytes
    Synth(synth::Arguments),
    /// Download bars from Alpaca, with their splits and dividends
    Fetch(fetch::Arguments),
}

pub fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Info(arguments) => info::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Synth(arguments) => synth::run(arguments),
        Command::Fetch(arguments) => fetch::run(arguments),
    }
}
